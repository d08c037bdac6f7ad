"""Finding cracks too wide for a network to see across, in a smaller copy of the photo."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.imaging.resizing import resize

SHRINK = 4
SMALLEST = 64  # px; a narrower photo has no room for such a crack and its surroundings
# Only what this fits into is taken from the copy. A thinner crack would come back too wide, and is found at full size.
_WIDE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def add_wide_cracks(
    probability: NDArray[np.float32],
    photo: NDArray[np.uint8],
    predict: Callable[[NDArray[np.uint8]], NDArray[np.float32]],
    level: float,
) -> None:
    """Raise an H×W probability, in place, where `predict` rates a wide part of the shrunk photo `level` or more."""
    height, width = probability.shape
    if min(height, width) < SMALLEST:
        return
    small = resize(photo, (width // SHRINK, height // SHRINK))
    wide = cv2.morphologyEx(predict(small), cv2.MORPH_OPEN, _WIDE)
    if wide.max() >= level:
        enlarged = cv2.resize(cv2.convertScaleAbs(wide, alpha=255), (width, height))  # in bytes, to spare memory
        sure = enlarged >= round(255 * level)
        probability[sure] = np.maximum(probability[sure], enlarged[sure] / np.float32(255))
