"""The LightningModule of segmentation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from zoo.errors import DataError, UsageError
from zoo.evaluation import scoring
from zoo.inference.predictor import Predictor
from zoo.layers import Decoded
from zoo.module import ZooModule
from zoo.pretrained import StoredModel, open_model
from zoo.segmentation.losses import CrackLoss, SegmentationLoss
from zoo.segmentation.metrics import CrackScores


class _Probabilities(Decoded):
    def forward(self, images: Tensor) -> Tensor:
        return torch.sigmoid(self.network(images))


class SegmentationModule(ZooModule):
    """Trains and scores any network that maps N×3×H×W RGB in 0..1 to N×C×H×W logits.

    A training batch is a dict of `image`, `target` and, optionally, `valid` (see `losses`). A validation or test
    item is one H×W×3 photo and its H×W or C×H×W mask; it is scored through `predict`. While fitting, each validation
    also sets the model's threshold.

    Args:
        loss: Defaults to `CrackLoss()`.
        overview: As in `ModelConfig`. It suits a model that trains on shrunk photos too.
        teacher: A trained segmenter with the same classes. Its answers make up half of each training target,
            and the terms of its training data carry over.
    """

    task = "segmentation"
    monitor = ("val/best_f1", "F1 at its best threshold")

    def __init__(
        self,
        architecture: str,
        classes: Sequence[str] = ("crack",),
        loss: SegmentationLoss | None = None,
        overview: float = 0.0,
        teacher: str | None = None,
        **settings: Any,
    ):
        super().__init__(architecture, classes, **settings)
        self.config = replace(self.config, overview=overview)
        self.loss, self._teacher_source = loss or CrackLoss(), teacher
        self._scores: dict[tuple[int, int], CrackScores] = defaultdict(CrackScores)

    def inference_network(self) -> nn.Module:
        return _Probabilities(self.network)

    @property
    def predictor(self) -> Predictor:
        """The shared prediction path around this network, on its current device."""
        return Predictor(self.config, self.run)

    def _check_classes(self, count: int) -> None:
        if count != len(self.config.classes):
            raise DataError(
                f"The data has {count} class(es), but the model has {list(self.config.classes)}. "
                "Give it a new head with model.with_classes(...)."
            )

    def setup(self, stage: str) -> None:
        if stage == "fit" and self._teacher_source:
            theirs = self._teacher.config
            if (theirs.task, theirs.classes) != (self.task, self.config.classes) or theirs.is_classical:
                raise UsageError(f"The teacher must be a network that segments {list(self.config.classes)}.")
            self.config = replace(self.config, training_data=(*self.config.training_data, *theirs.training_data))
        super().setup(stage)

    @cached_property
    def _teacher(self) -> StoredModel:
        return open_model(str(self._teacher_source))

    @cached_property
    def _teaching(self) -> nn.Module:
        """Not a submodule, so that it stays out of checkpoints and in eval mode."""
        teacher = self.from_stored(self._teacher).inference_network()
        return teacher.to(self.device).to(memory_format=torch.channels_last).requires_grad_(False)

    def training_step(self, batch: dict[str, Tensor], _: int) -> Tensor:
        images, target = self.as_input(batch["image"]), batch["target"].float()
        self._check_classes(target.shape[1])
        if self._teacher_source:
            target = (target + self._teaching(images)) / 2
        try:
            output = self(images)
        except ValueError as error:
            if "more than 1 value per channel" not in str(error):
                raise
            raise UsageError(
                f"{self.config.architecture} cannot train on one crop at a time. Raise the batch size."
            ) from error
        loss: Tensor = self.loss(output, target, batch.get("valid", torch.ones_like(target[:, :1])))
        return self.record_step(images, loss)

    def validation_step(self, item: Sequence[NDArray[Any]], _: int, dataloader_idx: int = 0) -> None:
        if not item:
            return
        photo, truth = item[0], item[1].reshape(-1, *item[0].shape[:2])
        self._check_classes(len(truth))
        predictor = self.predictor
        result = predictor.predict(photo)
        cracks = (predictor.crack_probability(result.probabilities), truth[self.config.crack_channels].any(axis=0))
        classes = zip(result.probabilities, truth, strict=True) if len(truth) > 1 else ()
        for channel, (probability, marked) in enumerate([cracks, *classes]):
            planes = (probability, marked, probability >= result.threshold)
            self._scores[dataloader_idx, channel].update(*map(torch.from_numpy, planes))

    test_step = validation_step

    def _log_scores(self, stage: str, loaders: Any) -> list[scoring.Tally]:
        """Log each set's scores for cracks as `stage/set/metric`, and each class's F1 if there are several.

        `stage/f1` is the mean over the sets and classes that have labels, whose tallies are returned.
        """
        classes = self.config.classes if len(self.config.classes) > 1 else ()
        logged: dict[str, float | None] = {}
        judged = []
        for index, name in enumerate(self.loader_names(loaders)):
            cracks, *others = (self._scores[index, c].to(self.device).pooled_tally() for c in range(1 + len(classes)))
            logged |= {f"{stage}/{name}/{metric}": value for metric, value in scoring.scores(cracks).items()}
            logged |= {f"{stage}/{name}/{c}/f1": scoring.scores(t)["f1"] for c, t in zip(classes, others, strict=True)}
            judged += [tally for tally in others or [cracks] if scoring.scores(tally)["recall"] is not None]
        self._scores.clear()
        if judged:
            logged[f"{stage}/f1"] = fmean(scoring.mask_scores(tally)["f1"] or 0 for tally in judged)
        defined = {name: value for name, value in logged.items() if value is not None}
        self.log_dict(defined, sync_dist=True, reduce_fx="max")  # already equal on every process
        return judged

    def on_validation_epoch_end(self) -> None:
        threshold, f1 = scoring.best_threshold(self._log_scores("val", self.trainer.val_dataloaders))
        self.log("val/best_f1", f1, sync_dist=True, reduce_fx="max")
        self.adopt_threshold(threshold)

    def on_test_epoch_end(self) -> None:
        self._log_scores("test", self.trainer.test_dataloaders)
