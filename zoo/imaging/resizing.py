"""Resizing photos quickly, without losing hairline cracks between the samples."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray


def resize(photo: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    """An H×W×3 photo at `size` (width, height)."""
    # Halving takes OpenCV's fast path, and the remainder, under a half, skips no pixel.
    while photo.shape[1] >= 2 * size[0] and photo.shape[0] >= 2 * size[1]:
        photo = np.asarray(cv2.resize(photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_LINEAR), np.uint8)


def size_with_area(shape: tuple[int, ...], side: float, stride: int = 1) -> tuple[int, int]:
    """A width and height with about the area of a square of `side`, in the proportions of an H×W photo."""
    stretch = min(max(math.sqrt(shape[1] / shape[0]), 1 / 8), 8)
    return max(round(side * stretch / stride), 1) * stride, max(round(side / stretch / stride), 1) * stride
