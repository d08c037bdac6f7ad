"""Telling a network of cracks, such as alligator cracking, by the cells that it encloses."""

from collections.abc import Sequence

import cv2
import numpy as np

from zoo.imaging.boxes import Points
from zoo.inspection.traces import length_of

FEWEST_CELLS = 3
SMALLEST_CELL = 3  # widths of the mask a side; a smaller one is a stone between two strands
ENCLOSING = 0.5  # the cells' outlines together, as a share of the crack's length
CANVAS = 4096  # px


def cells_of(lines: Sequence[Points], mask_width: float) -> list[Points]:
    """The N×2 outline of each cell that a crack's lines enclose, or nothing if it is no network."""
    if len(lines) < FEWEST_CELLS:
        return []
    points = np.concatenate(lines)
    corner, zoom = points.min(axis=0), min(CANVAS / (np.ptp(points, axis=0).max() + 1), 1)
    canvas = np.zeros((np.ptp(points, axis=0)[::-1] * zoom).astype(int) + 6, np.uint8)
    cv2.polylines(canvas, [np.rint((line - corner) * zoom + 2).astype(np.int32) for line in lines], False, 1)
    outlines = cv2.findContours(canvas, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    least = (SMALLEST_CELL * max(mask_width, 3) * zoom) ** 2
    cells = [
        np.asarray((each[:, 0] - 2) / zoom + corner, float) for each in outlines if cv2.contourArea(each, True) >= least
    ]
    encloses = sum(map(length_of, cells)) >= ENCLOSING * sum(map(length_of, lines))
    return cells if len(cells) >= FEWEST_CELLS and encloses else []


def area_of(outline: Points) -> float:
    """Within N×2 points."""
    x, y = (outline - outline[0]).T
    return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2
