"""The LightningModule of segmentation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from zoo.errors import DataError, ModelError
from zoo.evaluation import scoring
from zoo.module import ZooModule
from zoo.segmentation.losses import CrackLoss
from zoo.segmentation.metrics import CrackScores


class _Probabilities(nn.Module):
    def __init__(self, network: nn.Module):
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        return torch.sigmoid(self.network(images))


class SegmentationModule(ZooModule):
    """Trains and scores any network that maps N×3×H×W RGB in 0..1 to N×C×H×W logits.

    A training batch is a dict of `image`, `target` and, optionally, `valid` (see `CrackLoss`). A validation or test
    item is one H×W×3 photo and its H×W mask; it is scored through `predict`. While fitting, each validation
    also sets the model's threshold.

    Args:
        loss: Defaults to `CrackLoss()`.
    """

    def __init__(
        self, architecture: str, classes: Sequence[str] = ("crack",), loss: CrackLoss | None = None, **settings: Any
    ):
        super().__init__(architecture, classes, **settings)
        self.loss = loss or CrackLoss()
        self._scores: dict[int, CrackScores] = defaultdict(CrackScores)

    def inference_network(self) -> nn.Module:
        return _Probabilities(self.network)

    def training_step(self, batch: dict[str, Tensor], _: int) -> Tensor:
        images, target = batch["image"].contiguous(memory_format=torch.channels_last), batch["target"].float()
        if target.shape[1] != len(self.config.classes):
            raise DataError(f"The data has {target.shape[1]} class(es), but the model has {list(self.config.classes)}.")
        loss: Tensor = self.loss(self(images), target, batch.get("valid", torch.ones_like(target[:, :1])))
        if not loss.isfinite():
            raise ModelError(f"The loss is not finite at step {self.global_step}. Lower the learning rate.")
        self.log("train/loss", loss, prog_bar=True, batch_size=len(images))
        self.record_step(images)
        return loss

    def validation_step(
        self, item: tuple[NDArray[np.uint8], NDArray[np.bool_]], _: int, dataloader_idx: int = 0
    ) -> None:
        photo, truth = item
        predictor = self.predictor
        result = predictor.predict(photo)
        planes = (predictor.crack_probability(result.probabilities), truth, result.mask)
        self._scores[dataloader_idx].update(*map(torch.from_numpy, planes))

    test_step = validation_step

    def _log_scores(self, stage: str, loaders: Any) -> list[scoring.Tally]:
        """Log each set's scores as `stage/set/metric`, and their mean F1 as `stage/f1`."""
        names = list(loaders) if isinstance(loaders, dict) else range(len(loaders) if isinstance(loaders, list) else 1)
        tallies = [self._scores[index].to(self.device).pooled_tally() for index in range(len(names))]
        self._scores.clear()
        scores = [scoring.scores(tally) for tally in tallies]
        logged = {
            f"{stage}/{name}/{metric}": value
            for name, values in zip(names, scores, strict=True)
            for metric, value in values.items()
            if value is not None
        }
        if cracked := [values["f1"] or 0 for values in scores if values["recall"] is not None]:
            logged[f"{stage}/f1"] = sum(cracked) / len(cracked)
        self.log_dict(logged, sync_dist=True, reduce_fx="max")  # already equal on every process
        return tallies

    def on_validation_epoch_end(self) -> None:
        threshold = scoring.best_threshold(self._log_scores("val", self.trainer.val_dataloaders))
        if threshold and self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            self.config = replace(self.config, threshold=threshold)

    def on_test_epoch_end(self) -> None:
        self._log_scores("test", self.trainer.test_dataloaders)
