"""Resizing photos quickly, without losing hairline cracks between the samples."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def resize[T: np.generic](photo: NDArray[T], size: tuple[int, ...]) -> NDArray[T]:
    """An H×W or H×W×C picture at `size` (width, height)."""
    pixels: Any = photo
    # Halving takes OpenCV's fast path, and the remainder, under a half, skips no pixel.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR), photo.dtype)


def size_with_area(shape: tuple[int, ...], side: float, stride: int = 1) -> tuple[int, int]:
    """A width and height with about the area of a square of `side`, in the proportions of an H×W photo."""
    stretch = min(max(math.sqrt(shape[1] / shape[0]), 1 / 8), 8)
    return max(round(side * stretch / stride), 1) * stride, max(round(side / stretch / stride), 1) * stride
