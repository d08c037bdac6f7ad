"""How closely an export's outputs follow the original's."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

LEAST = {"fp32": 0.999, "fp16": 0.97, "int8": 0.7}


def _box_overlap(first: NDArray[np.float32], second: NDArray[np.float32]) -> NDArray[np.float32]:
    """The IoU of each …×4 box with its counterpart."""
    shared = (np.minimum(first, second)[..., 2:] - np.maximum(first, second)[..., :2]).clip(min=0).prod(axis=-1)
    areas = sum((boxes[..., 2:] - boxes[..., :2]).prod(axis=-1) for boxes in (first, second))
    return np.asarray(shared / np.maximum(areas - shared, 1e-9))


def agreement(outputs: Iterable[tuple[NDArray[np.float32], NDArray[np.float32]]], task: str) -> float:
    """From pairs of outputs, 1 if they are the same and 0 if they share nothing: an IoU that needs no threshold.

    It is the sum of the lesser of each two probabilities over the sum of the greater, both squared so that the
    confident few outweigh the background. A detector's score counts only as far as its two boxes overlap.
    """
    shared = total = 0.0
    for original, exported in outputs:
        if original.shape != exported.shape or not np.isfinite(exported).all():
            return 0.0
        placed: NDArray[np.float32] | float = 1.0
        if task == "detection":
            placed = _box_overlap(original[..., :4], exported[..., :4])[..., None]
            original, exported = original[..., 4:], exported[..., 4:]
        shared += float((np.square(np.minimum(original, exported), dtype=float) * placed).sum())
        total += float(np.square(np.maximum(original, exported), dtype=float).sum())
    return shared / total if total else 1.0
