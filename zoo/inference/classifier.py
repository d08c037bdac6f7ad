"""The prediction path of classification, the same around every runtime."""

from functools import partial
from typing import Any, overload

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.config import ModelConfig
from zoo.errors import PredictionError, UsageError
from zoo.imaging.fusion import Source, read_input
from zoo.imaging.resizing import resize
from zoo.inference.results import Classification
from zoo.inference.tiling import Runner, as_batch, check_finite

CELLS = 8  # across a heat map; a cover hides two by two of them


def check_no_threshold(threshold: float | None) -> None:
    """Refuse what would otherwise be ignored."""
    if threshold is not None:
        raise UsageError("A classifier gives its likeliest class, and has no threshold. Leave it out.")


def classifier_input(picture: NDArray[np.uint8], config: ModelConfig) -> NDArray[np.float32]:
    """The batch of one that a classifier sees: the whole picture, resized to a square."""
    return as_batch(resize(picture, (config.tile, config.tile)))


class Classifier:
    """Names what a photo shows. `predict` is safe to call from many threads."""

    def __init__(self, config: ModelConfig, runner: Runner):
        self.config = config
        self._runner = runner

    def _run(self, batch: NDArray[np.float32]) -> NDArray[np.float32]:
        output = check_finite(self._runner(batch))
        if output.shape != (len(batch), len(self.config.classes)):
            raise PredictionError(
                f"The network gave {output.shape} for {list(self.config.classes)}. It needs one output a class."
            )
        return output

    def _heat_map(self, picture: NDArray[np.uint8], index: int) -> NDArray[np.float32]:
        """How far the odds of a class fall when each part of the picture is covered. This works for any network."""
        batch, cell = classifier_input(picture, self.config), self.config.tile // CELLS

        def log_odds(pictures: NDArray[np.float32]) -> NDArray[np.float32]:
            output = self._run(pictures) + np.float32(1e-30)
            return np.asarray(np.log(output[:, index] / np.delete(output, index, axis=1).sum(axis=1)))

        whole, falls = log_odds(batch)[0], np.zeros((2, CELLS, CELLS), np.float32)
        for row in range(CELLS - 1):
            covered = batch.repeat(CELLS - 1, axis=0)
            for column in range(CELLS - 1):
                part = covered[column, :, row * cell : (row + 2) * cell, column * cell : (column + 2) * cell]
                part[:] = part.mean(axis=(1, 2), keepdims=True)
            for column, fall in enumerate(whole - log_odds(covered)):
                falls[:, row : row + 2, column : column + 2] += np.array([fall, 1])[:, None, None]
        heat = (falls[0] / falls[1]).clip(min=0)
        return np.asarray(cv2.resize(heat / max(float(heat.max()), 1e-6), picture.shape[1::-1]), np.float32)

    @overload
    def predict(self, photo: Source, threshold: None = None) -> Classification: ...
    @overload
    def predict(self, photo: list[Any] | tuple[Any, ...], threshold: None = None) -> list[Classification]: ...
    def predict(
        self, photo: Source | list[Any] | tuple[Any, ...], threshold: None = None
    ) -> Classification | list[Classification]:
        """Classify a path, bytes, an open file, a PIL image or an H×W×3 RGB array. A list gives a list."""
        check_no_threshold(threshold)
        if isinstance(photo, list | tuple):
            return [self.predict(each) for each in photo]
        picture = np.asarray(read_input(photo, self.config.input))
        probabilities = self._run(classifier_input(picture, self.config))[0]
        return Classification(
            picture, probabilities, self.config.classes, partial(self._heat_map, picture, int(probabilities.argmax()))
        )
