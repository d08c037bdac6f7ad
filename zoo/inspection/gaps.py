"""Bridging the small gaps that a mask leaves in a crack."""

import numpy as np
from numpy.typing import NDArray

from zoo.imaging.boxes import Points

GAP_WIDTHS, GAP_PX = 3, (12, 60)  # the longest gap: in widths of the mask, within these bounds
_BAND = 1024  # tips looked from at a time
_TURNS = np.exp(1j * np.radians([0, 8, -8, 16, -16, 24, -24, 32, -32]))


def bridges(
    labels: NDArray[np.int32],
    usable: NDArray[np.bool_],
    tips: Points,
    outward: Points,
    owners: NDArray[np.int32],
    widths: Points,
) -> list[tuple[int, int, Points]]:
    """For each tip that points at another `usable` piece nearby, nearest first: its index, that piece and the place.

    `labels` numbers the pieces of an H×W mask, and `owners` and `widths` give each tip's piece and that one's width.
    """
    gaps, found = np.clip(GAP_WIDTHS * widths, *GAP_PX), []
    for start in range(0, len(tips), _BAND):
        own = slice(start, start + _BAND)
        steps = np.arange(1, gaps[own].max() + 1).repeat(len(_TURNS))
        fan = steps * np.resize(_TURNS, len(steps))
        rays = (tips[own] @ (1, 1j))[:, None] + (outward[own] @ (1, 1j))[:, None] * fan
        x, y = (
            np.rint(axis).astype(np.intp).clip(0, side - 1)
            for axis, side in zip((rays.real, rays.imag), labels.shape[::-1], strict=True)
        )
        met = labels[y, x]
        hits = usable[met] & (met != owners[own, None]) & (steps <= gaps[own, None])
        for tip in np.flatnonzero(hits.any(axis=1)).tolist():
            at = int(hits[tip].argmax())
            found.append((at, start + tip, int(met[tip, at]), np.array([x[tip, at], y[tip, at]], float)))
    return [bridge[1:] for bridge in sorted(found)]
