"""Widths from profiles taken across a centre line."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLES = 32  # on each side of the line
LEAST_CONTRAST = 4  # grey levels; below it the photo shows no crack to measure


def _sample(image: NDArray[Any], points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bilinear values of an H×W image at ...×2 (row, column) points, which are clamped to the frame."""
    limit = np.array(image.shape) - 1
    points = np.clip(points, 0, limit)
    low = points.astype(np.intp)
    (top, left), (bottom, right), (down, across) = (
        np.moveaxis(a, -1, 0) for a in (low, np.minimum(low + 1, limit), points - low)
    )
    upper = image[top, left] * (1 - across) + image[top, right] * across
    lower = image[bottom, left] * (1 - across) + image[bottom, right] * across
    return np.asarray(upper * (1 - down) + lower * down)


def _rays(
    points: NDArray[np.float64], directions: NDArray[np.float64], reach: NDArray[np.float64]
) -> NDArray[np.float64]:
    """N×SAMPLES×2 positions, in the middles of equal steps out to `reach`."""
    return points[:, None] + (directions * reach[:, None])[:, None] * ((np.arange(SAMPLES) + 0.5) / SAMPLES)[:, None]


def distance_to_edge(
    mask: NDArray[np.bool_], points: NDArray[np.float64], directions: NDArray[np.float64], reach: NDArray[np.float64]
) -> NDArray[np.float64]:
    """How far the H×W mask runs from each of N points along its unit direction, up to `reach`, in pixels."""
    cover = _sample(mask, _rays(points, directions, reach))
    # The sum of a bilinear edge is exact. It stops where the cover gives out, before any neighbouring crack.
    return np.asarray((cover * np.logical_and.accumulate(cover > 0.05, axis=1)).sum(axis=1) * reach / SAMPLES)


def dark_width(
    grey: NDArray[np.uint8], points: NDArray[np.float64], normals: NDArray[np.float64], mask_width: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The width at half depth of the dark trough at each of N points on a mask's axis. NaN where there is none."""
    reach = 0.75 * mask_width + 5
    along = normals[:, ::-1] * (1, -1)
    profile = np.zeros((len(points), 2 * SAMPLES))
    for shift in (-1, 1):  # two lines side by side, against the surface's grain
        before, after = (_sample(grey, _rays(points + shift * along / 2, s * normals, reach)) for s in (-1, 1))
        profile += np.hstack([before[:, ::-1], after]) / 2
    position = (np.arange(2 * SAMPLES) + 0.5) / SAMPLES - 1
    left, right = (np.median(side, axis=1, keepdims=True) for side in (profile[:, :8], profile[:, -8:]))
    near = np.abs(position) * reach[:, None] <= mask_width[:, None] / 2 + 2
    darkness = ((left + right) / 2 + (right - left) / 2 * position - profile) * near
    deepest = darkness.max(axis=1, keepdims=True)
    # A narrow ramp around half depth, in place of a step, gives fractions of a sample.
    inside = np.clip((darkness / np.maximum(deepest, 1e-6) - 0.5) * 4 + 0.5, 0, 1)
    return np.where(deepest[:, 0] >= LEAST_CONTRAST, inside.sum(axis=1) * reach / SAMPLES, np.nan)
