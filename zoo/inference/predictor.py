"""The prediction path of segmentation, the same around every runtime."""

import math
from functools import reduce
from operator import iadd
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from zoo.config import ModelConfig
from zoo.errors import PredictionError, UsageError
from zoo.imaging.fusion import Source, read_input
from zoo.imaging.resizing import resize
from zoo.inference.overview import add_wide_cracks
from zoo.inference.results import Segmentation
from zoo.inference.tiling import Runner, predict_tiled


def check_threshold(threshold: float) -> float:
    """The threshold as a float, if it is a probability."""
    if not 0 <= threshold <= 1:
        raise UsageError(f"The threshold is a probability from 0 to 1, not {threshold}.")
    return float(threshold)


class Segmenter:
    """Finds cracks in photos. `predict` is safe to call from many threads."""

    config: ModelConfig

    def _probabilities(self, image: NDArray[np.uint8]) -> NDArray[np.float32]:
        """C×H×W for an H×W×3 photo."""
        raise NotImplementedError

    def _result(self, *values: Any) -> Segmentation:
        return Segmentation(*values)

    @overload
    def predict(self, photo: Source, threshold: float | None = None) -> Segmentation: ...
    @overload
    def predict(self, photo: list[Any] | tuple[Any, ...], threshold: float | None = None) -> list[Segmentation]: ...
    def predict(
        self, photo: Source | list[Any] | tuple[Any, ...], threshold: float | None = None
    ) -> Segmentation | list[Segmentation]:
        """Segment a path, bytes, an open file, a PIL image or an H×W×3 RGB array. A list gives a list.

        `threshold` defaults to the model's own, which was picked on validation data.
        """
        config = self.config
        threshold = check_threshold(config.threshold if threshold is None else threshold)
        if isinstance(photo, list | tuple):
            return [self.predict(each, threshold) for each in photo]
        image = np.asarray(read_input(photo, self.config.input))
        probabilities = self._probabilities(image)
        if len(probabilities) != len(config.classes):
            raise PredictionError(
                f"The network gave {len(probabilities)} channels for the classes {list(config.classes)}. "
                "It needs one channel a class."
            )
        if config.overview:
            crack = config.crack_channels[0]
            add_wide_cracks(probabilities[crack], image, lambda part: self._probabilities(part)[crack], config.overview)
        mask = self.crack_probability(probabilities) >= threshold
        return self._result(image, probabilities, mask, config.classes, threshold)

    def crack_probability(self, probabilities: NDArray[np.float32]) -> NDArray[np.float32]:
        """The H×W probability of the likeliest crack class, from C×H×W."""
        return reduce(np.maximum, (probabilities[channel] for channel in self.config.crack_channels))


class Predictor(Segmenter):
    """A segmenter that runs a network in tiles."""

    def __init__(self, config: ModelConfig, runner: Runner):
        self.config = config
        self._runner = runner

    def _at_scale(self, image: NDArray[np.uint8], scale: float) -> NDArray[np.float32]:
        size = image.shape[1::-1]
        seen = image if scale == 1 else resize(image, tuple(math.ceil(side * scale) for side in size))
        planes = predict_tiled(self._runner, seen, self.config.tile, self.config.overlap, self.config.stride)
        return planes if scale == 1 else np.stack([resize(plane, size) for plane in planes])

    def _probabilities(self, image: NDArray[np.uint8]) -> NDArray[np.float32]:
        scales = self.config.scales
        total = reduce(iadd, (self._at_scale(image, scale) for scale in scales))
        return total if len(scales) == 1 else np.divide(total, len(scales), out=total)
