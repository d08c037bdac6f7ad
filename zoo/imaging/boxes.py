"""Boxes, as K×4 arrays of left, top, right and bottom, in pixels from the photo's top left corner."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Points = NDArray[np.float64]
"""N×2: x and y."""


class Boxes(NamedTuple):
    """K boxes, each with the index of its class and a score, which is 1 for a label."""

    corners: NDArray[np.floating]
    classes: NDArray[np.integer]
    scores: NDArray[np.floating]

    @classmethod
    def labelled(cls, corners: object, classes: object) -> "Boxes":
        """From any sequences, which may be empty."""
        indices = np.asarray(classes, np.int64)
        return cls(np.asarray(corners, np.float64).reshape(-1, 4), indices, np.ones(len(indices)))

    @classmethod
    def joined(cls, parts: "list[Boxes]") -> "Boxes":
        """All of one or more parts, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: NDArray[np.bool_ | np.integer] | slice) -> "Boxes":
        """Some of them."""
        return Boxes(self.corners[chosen], self.classes[chosen], self.scores[chosen])

    def best_first(self) -> "Boxes":
        """Sorted by score. Equals keep their order."""
        return self.take(np.argsort(-self.scores, kind="stable"))


def sides(corners: NDArray[np.floating]) -> NDArray[np.floating]:
    """…×2 widths and heights."""
    extent: NDArray[np.floating] = corners[..., 2:] - corners[..., :2]
    return extent


def shared_area(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.floating]:
    """The K×M areas in which K boxes overlap M others."""
    # In steps: mypy takes minutes over NumPy's overloads when these are one expression.
    rows = first[:, None]
    ends, starts = np.minimum(rows, second), np.maximum(rows, second)
    extent = ends[..., 2:] - starts[..., :2]
    return np.asarray(extent.clip(min=0).prod(axis=2))


def iou(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.floating]:
    """The K×M intersections over unions."""
    shared = shared_area(first, second)
    union = sides(first).prod(axis=1)[:, None] + sides(second).prod(axis=1) - shared
    return np.asarray(shared / np.maximum(union, 1e-12))


def turn_boxes_upright(corners: NDArray[np.floating], size: tuple[int, int], orientation: int) -> NDArray[np.floating]:
    """Boxes on a photo's stored pixels, moved as its EXIF orientation turns it. `size` is the upright one."""
    points = corners.reshape(-1, 2, 2)[..., :: -1 if orientation > 4 else 1]
    mirrored = ((False, False), (True, False), (True, True), (False, True))[(orientation - 1) % 4]
    return np.sort(np.where(mirrored, np.subtract(size, points), points), axis=1).reshape(-1, 4)
