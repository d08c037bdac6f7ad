"""Masks drawn over photos."""

import cv2
import numpy as np
from numpy.typing import NDArray

CRACK_COLOUR = (255, 30, 60)
OPACITY = 0.6


def overlay(
    photo: NDArray[np.uint8],
    mask: NDArray[np.bool_],
    longest_side: int | None = None,
    colour: tuple[int, int, int] = CRACK_COLOUR,
) -> NDArray[np.uint8]:
    """An H×W×3 photo with its mask tinted, shrunk to `longest_side` in a way that keeps hairline cracks visible."""
    height, width = mask.shape
    if longest_side and (factor := longest_side / max(height, width)) < 1:
        size = (max(round(width * factor), 1), max(round(height * factor), 1))
        step = max(min(int(1 / factor), height, width), 1)
        # Whole-number steps take OpenCV's fast path; the small remainder needs no averaging.
        blocks = cv2.resize(photo, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        picture = np.asarray(cv2.resize(blocks, size, interpolation=cv2.INTER_LINEAR), np.uint8)
        rows, columns = np.divmod(np.flatnonzero(mask), width)
        marked = np.zeros(picture.shape[:2], bool)
        marked[rows * size[1] // height, columns * size[0] // width] = True
    else:
        picture, marked = photo.copy(), mask
    picture[marked] = picture[marked] * (1 - OPACITY) + np.array(colour) * OPACITY
    return picture
