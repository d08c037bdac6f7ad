"""The prediction path of detection, the same around every runtime."""

from typing import Any, overload

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.config import ModelConfig
from zoo.errors import PredictionError, UsageError
from zoo.imaging.boxes import Boxes, sides
from zoo.imaging.fusion import Source, read_input
from zoo.imaging.resizing import resize, size_with_area
from zoo.inference.predictor import check_threshold
from zoo.inference.results import Detection
from zoo.inference.seams import merge_tiles
from zoo.inference.tiling import Runner, as_batch, check_finite, spans

SAME_DAMAGE = 0.5  # the IoU above which the weaker of two boxes of a class is dropped
MOST_CANDIDATES, MOST_BOXES = 2000, 300  # from one pass of the network
SMALLEST_TILE = 128


def check_tile(tile: int | None, config: ModelConfig) -> None:
    """Refuse tiles so small that they would show the network nothing, and take hours."""
    if tile is not None and config.task != "detection":
        raise UsageError("--tile is for detectors. Leave it out.")
    if tile is not None and not (isinstance(tile, int) and tile >= SMALLEST_TILE):
        raise UsageError(f"A tile is a whole number of pixels from {SMALLEST_TILE}, not {tile}.")


def detector_input(photo: NDArray[np.uint8], config: ModelConfig) -> NDArray[np.float32]:
    """The 1×3×H×W batch that a detector sees of a photo. A wide frame gets as many pixels as a square one."""
    return as_batch(resize(photo, size_with_area(photo.shape, config.tile, config.stride)))


class Detector:
    """Finds damage in photos, as boxes. `predict` is safe to call from many threads."""

    def __init__(self, config: ModelConfig, runner: Runner):
        self.config = config
        self._runner = runner

    def _find(self, photo: NDArray[np.uint8], threshold: float) -> Boxes:
        batch, classes = detector_input(photo, self.config), self.config.classes
        output = check_finite(self._runner(batch))
        if output.ndim != 3 or output.shape[2] != 4 + len(classes):
            raise PredictionError(
                f"The network gave {output.shape} for the classes {list(classes)}. "
                "Each row needs a box and a score for each class."
            )
        rows = output[0]
        cells, kinds = np.divmod(np.flatnonzero(rows[:, 4:] >= threshold), len(classes))
        size = np.array(photo.shape[1::-1] * 2, np.float32)
        corners = (rows[cells, :4] * (size / np.array(batch.shape[:1:-1] * 2, np.float32))).clip(0, size)
        found = Boxes(corners, kinds, rows[cells, 4 + kinds]).take((sides(corners) > 0).all(axis=1))
        found = found.best_first().take(slice(MOST_CANDIDATES))
        rectangles = np.hstack([found.corners[:, :2], sides(found.corners)]).astype(float)
        kept = cv2.dnn.NMSBoxesBatched(
            rectangles.tolist(), found.scores.tolist(), found.classes.tolist(), 0, SAME_DAMAGE
        )
        return found.take(np.sort(np.asarray(kept, int))[:MOST_BOXES])

    @overload
    def predict(self, photo: Source, threshold: float | None = None, *, tile: int | None = None) -> Detection: ...
    @overload
    def predict(
        self, photo: list[Any] | tuple[Any, ...], threshold: float | None = None, *, tile: int | None = None
    ) -> list[Detection]: ...
    def predict(
        self, photo: Source | list[Any] | tuple[Any, ...], threshold: float | None = None, *, tile: int | None = None
    ) -> Detection | list[Detection]:
        """Find boxes in a path, bytes, an open file, a PIL image or an H×W×3 RGB array. A list gives a list.

        `threshold` defaults to the model's own, which was picked on validation data. With `tile`, a larger photo is
        searched in overlapping pieces of up to that many pixels a side, and boxes are joined across the seams.
        """
        threshold = check_threshold(self.config.threshold if threshold is None else threshold)
        check_tile(tile, self.config)
        if isinstance(photo, list | tuple):
            return [self.predict(each, threshold, tile=tile) for each in photo]
        image = np.asarray(read_input(photo, self.config.input))
        if tile is None or max(image.shape[:2]) <= tile:
            found = self._find(image, threshold)
        else:
            down, across = (list(spans(length, tile, tile // 4, 1)) for length in image.shape[:2])
            found = merge_tiles([[self._find(image[y, x], threshold) for x in across] for y in down], down, across)
        labels = [self.config.classes[index] for index in found.classes]
        return Detection(
            image,
            found.corners.astype(np.float32),
            found.scores.astype(np.float32),
            labels,
            self.config.classes,
            threshold,
        )
