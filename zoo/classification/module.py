"""The LightningModule of classification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchmetrics.classification import MulticlassConfusionMatrix

from zoo.config import PAVEMENT_FEATURES
from zoo.evaluation import class_scoring
from zoo.inference.classifier import Classifier
from zoo.layers import Decoded
from zoo.module import ZooModule


class _Probabilities(Decoded):
    def forward(self, images: Tensor) -> Tensor:
        return torch.softmax(self.network(images).float(), dim=1)


class ClassificationModule(ZooModule):
    """Trains and scores any network that maps N×3×H×W RGB in 0..1 to N×C logits.

    A training batch is a dict of `image` and `label`. A validation or test item is one picture and its label; it is
    scored through `predict`. For the input "rgbt" the architecture must take `in_channels`.

    Args:
        label_smoothing: Of the cross-entropy.
    """

    task = "classification"
    monitor = ("val/f1", "macro F1")

    def __init__(
        self,
        architecture: str,
        classes: Sequence[str] = PAVEMENT_FEATURES,
        options: dict[str, Any] | None = None,
        input: str = "rgb",
        label_smoothing: float = 0.05,
        **settings: Any,
    ):
        if input == "rgbt" or "in_channels" in (options or {}):
            options = (options or {}) | {"in_channels": 3 + (input == "rgbt")}
        super().__init__(architecture, classes, options, input=input, **settings)
        self.config = replace(self.config, tile=getattr(self.network, "input_side", 224))
        self.label_smoothing = label_smoothing
        self.confusion = MulticlassConfusionMatrix(len(classes), validate_args=False)

    def inference_network(self) -> nn.Module:
        return _Probabilities(self.network)

    @property
    def predictor(self) -> Classifier:
        """The shared prediction path around this network, on its current device."""
        return Classifier(self.config, self.run)

    def training_step(self, batch: dict[str, Tensor], _: int) -> Tensor:
        logits = self(images := self.as_input(batch["image"]))
        return self.record_step(
            images, functional.cross_entropy(logits, batch["label"], label_smoothing=self.label_smoothing)
        )

    def validation_step(self, item: Sequence[Any], _: int) -> None:
        answers = [[self.predictor.predict(item[0]).probabilities.argmax()], [item[1]]] if item else [[], []]
        self.confusion.update(*torch.tensor(answers, dtype=torch.long, device=self.device))

    test_step = validation_step

    def _log_scores(self, stage: str) -> None:
        scores = class_scoring.scores(self.confusion.compute().cpu().numpy(), self.config.classes)
        self.confusion.reset()
        # They are already equal on every process.
        self.log_dict({f"{stage}/{name}": value for name, value in scores.items()}, sync_dist=True, reduce_fx="max")

    def on_validation_epoch_end(self) -> None:
        self._log_scores("val")

    def on_test_epoch_end(self) -> None:
        self._log_scores("test")
