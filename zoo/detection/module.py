"""The LightningModule of detection."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoo.config import DETECTOR_SIDE, ROAD_DAMAGE
from zoo.detection.candidates import Candidates
from zoo.detection.losses import aligned_loss
from zoo.detection.metrics import BoxScores
from zoo.errors import ModelError
from zoo.evaluation import box_scoring
from zoo.inference.detector import Detector
from zoo.layers import Decoded
from zoo.module import ZooModule


class _Rows(Decoded):
    output_name = "candidates"

    def forward(self, images: Tensor) -> Tensor:
        if not isinstance(output := self.network(images), Candidates):
            raise ModelError(f"A detection network must return zoo.detection.Candidates, not {type(output).__name__}.")
        return output.rows()


class DetectionModule(ZooModule):
    """Trains and scores any network that maps N×3×H×W RGB in 0..1 to `Candidates`.

    A training batch is a dict of `image`, N×M×4 xyxy `boxes` and N×M `labels`, padded with -1. The loss is
    `aligned_loss`, unless the network has its own `loss(output, images, boxes, labels)`. A validation or test item
    is a photo, its `Boxes` and its place in the set; it is scored through `predict`. While fitting, each validation
    also sets the model's threshold.
    """

    task = "detection"
    monitor = ("val/map50", "mAP50")

    def __init__(self, architecture: str, classes: Sequence[str] = ROAD_DAMAGE, **settings: Any):
        super().__init__(architecture, classes, **settings)
        self.config = replace(self.config, tile=DETECTOR_SIDE)
        self._scores: dict[int, BoxScores] = {}

    def inference_network(self) -> nn.Module:
        return _Rows(self.network)

    @property
    def predictor(self) -> Detector:
        """The shared prediction path around this network, on its current device."""
        return Detector(self.config, self.run)

    def setup(self, stage: str) -> None:
        sizes = getattr(getattr(self.trainer, "datamodule", None), "box_sizes", None)
        fit_anchors = getattr(self.network, "fit_anchors", None)
        if stage == "fit" and sizes and fit_anchors and not self.config.training:  # trained heads need their anchors
            fit_anchors(sizes())
        super().setup(stage)

    def training_step(self, batch: dict[str, Tensor], _: int) -> Tensor:
        images, truth = self.as_input(batch["image"]), (batch["boxes"].float(), batch["labels"])
        output, own = self(images), getattr(self.network, "loss", None)
        with torch.autocast(self.device.type, enabled=False):
            loss = own(output, images, *truth) if own else aligned_loss(output, *truth)
        return self.record_step(images, loss)

    def _metric(self, loader: int) -> BoxScores:
        if loader not in self._scores:
            self._scores[loader] = BoxScores(self.config.classes)
        return self._scores[loader].to(self.device)

    def validation_step(self, item: Sequence[Any], _: int, dataloader_idx: int = 0) -> None:
        if not item:
            return
        photo, truth, place = item
        found = self.predictor.predict(photo, min(box_scoring.LOWEST_SCORE, self.config.threshold)).indexed()
        own, true = (
            dict(zip(("boxes", "labels", "scores"), map(torch.from_numpy, each), strict=True))
            for each in (found, truth)
        )
        self._metric(dataloader_idx).update([own], [true], place)

    test_step = validation_step

    def _log_scores(self, stage: str, loaders: Any) -> box_scoring.Matches:
        """Log the scores of all the loaders together as `stage/metric`, and of several as `stage/loader/map50` too."""
        names, config = self.loader_names(loaders), self.config
        parts = {name: self._metric(index).pooled_matches() for index, name in enumerate(names)}
        self._scores.clear()
        matches = box_scoring.ranked(np.concatenate(list(parts.values())))
        logged = box_scoring.scores(matches, config.classes, config.threshold)
        for name, part in parts.items() if len(parts) > 1 else ():
            if own := box_scoring.scores(part, config.classes, config.threshold):
                logged[f"{name}/map50"] = own["map50"]
        # They are already equal on every process.
        self.log_dict({f"{stage}/{name}": value for name, value in logged.items()}, sync_dist=True, reduce_fx="max")
        return matches

    def on_validation_epoch_end(self) -> None:
        self.adopt_threshold(box_scoring.best_threshold(self._log_scores("val", self.trainer.val_dataloaders)))

    def on_test_epoch_end(self) -> None:
        self._log_scores("test", self.trainer.test_dataloaders)
