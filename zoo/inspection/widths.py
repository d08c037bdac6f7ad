"""Widths from profiles taken across a centre line. Points are N×2 (x, y), with a pixel's centre at whole numbers."""

import math
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.imaging.boxes import Points

SAMPLES = 32  # on each side of the line
LEAST_CONTRAST = 4  # grey levels; below it the photo shows no crack to measure
LEVELS = (0.25, 0.5, 0.75)  # of a trough's depth, at which its width is taken
MOST_BLUR = 1.55  # px, as a Gaussian's sigma; a softer edge is taken to be the crack's own shape
LEAST_SHARPNESS = 2.2  # width over blur; below it, profiles of different widths look alike
_BAND = 2048  # rays sampled at a time
_STEPS = ((np.arange(SAMPLES) + 0.5) / SAMPLES).astype(np.float32)
_ACROSS = np.concatenate([-_STEPS[::-1], _STEPS])


def _rays(image: NDArray[np.uint8], points: Points, spans: Points, steps: NDArray[np.float32]) -> NDArray[np.float32]:
    """Bilinear values of an H×W image at each point plus each of `steps` times its span, clamped to the frame."""
    values = np.empty((len(points), len(steps)), np.float32)
    for start in range(0, len(points), _BAND):
        origin, span = (each[start : start + _BAND].astype(np.float32) for each in (points, spans))
        x, y = (origin[:, axis, None] + span[:, axis, None] * steps for axis in (0, 1))
        values[start : start + _BAND] = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values


def distance_to_edge(mask: NDArray[np.uint8], points: Points, directions: Points, reach: NDArray[Any]) -> Points:
    """How far an H×W mask of 0 and 255 runs from each point along its unit direction, up to `reach`, in pixels."""
    cover = _rays(mask, points, directions * reach[:, None], _STEPS)
    # The sum of a bilinear edge is exact. It stops where the cover gives out, before any neighbouring crack.
    cover *= np.logical_and.accumulate(cover > 12, axis=1)
    return np.asarray(cover.sum(axis=1) * reach / (255 * SAMPLES), float)


def _length_above(values: NDArray[np.float32], level: float) -> NDArray[np.float32]:
    """In samples, how much of each row lies above a level, with straight lines between the samples."""
    low, high = np.minimum(values[:, 1:], values[:, :-1]), np.maximum(values[:, 1:], values[:, :-1])
    shares = (high - level) / np.maximum(high - low, 1e-6)
    return np.asarray(shares.clip(0, 1).sum(axis=1))


def trough_widths(grey: NDArray[np.uint8], points: Points, normals: Points, mask_widths: Points) -> Points:
    """N×3 widths, at each of `LEVELS`, of the dark trough at points on a mask's axis. NaN where there is none."""
    reach, along = 0.75 * mask_widths + 6, normals[:, ::-1] * (1, -1)
    spans = normals * reach[:, None]
    # Three lines side by side, against the surface's grain.
    profile = np.mean([_rays(grey, points + shift * along, spans, _ACROSS) for shift in (-1, 0, 1)], axis=0)
    left, right = (
        np.sort(side, axis=1)[:, 2:6].mean(axis=1, keepdims=True) for side in (profile[:, :8], profile[:, -8:])
    )
    darkness = (left + right) / 2 + (right - left) / 2 * _ACROSS - profile
    darkness *= np.abs(_ACROSS) <= ((mask_widths / 2 + 3) / reach)[:, None]
    # The floor of a wide trough is flat but for noise, which its deepest sample would take for depth.
    deepest = darkness.max(axis=1)
    floor = darkness > 0.6 * deepest[:, None]
    count = floor.sum(axis=1)
    flatness = np.clip((count * reach / SAMPLES - 6) / 10, 0, 1)
    depth = deepest + flatness * ((darkness * floor).sum(axis=1) / np.maximum(count, 1) - deepest)
    darkness /= np.maximum(depth, 1e-6).astype(np.float32)[:, None]
    widths = np.stack([_length_above(darkness, level) for level in LEVELS], axis=1) * (reach / SAMPLES)[:, None]
    return np.where(deepest[:, None] >= LEAST_CONTRAST, widths, np.nan)


@cache
def _blurred_bars() -> tuple[Points, Points]:
    """Widths of dark bars, in units of their blur, and the K×3 `trough_widths` that they show."""
    bars, x = np.geomspace(0.5, 40, 60), np.linspace(0, 26, 400)
    erf = np.frompyfunc(math.erf, 1, 1)
    profiles = (erf((x + bars[:, None] / 2) / 2**0.5) - erf((x - bars[:, None] / 2) / 2**0.5)).astype(float)
    return bars, np.array([2 * np.interp(-np.array(LEVELS) * row[0], -row, x) for row in profiles])


def unblurred(troughs: Points) -> Points:
    """The widths of one crack from its N×3 `trough_widths`.

    Blur widens a narrow trough and slopes its sides. The slope, over the whole crack, says how much there is.
    """
    if np.isnan(troughs[:, 1]).all():
        return troughs[:, 1]
    (bars, shown), (foot, half, tip) = _blurred_bars(), np.nanmean(troughs, axis=0)
    sharpness = max(np.interp(tip / foot, shown[:, 2] / shown[:, 0], bars), LEAST_SHARPNESS)
    blur = min(half / np.interp(sharpness, bars, shown[:, 1]), MOST_BLUR)
    return np.asarray(troughs[:, 1] * np.interp(half / blur, shown[:, 1], bars / shown[:, 1]))


def dark_run(grey: NDArray[np.uint8], points: Points, directions: Points, lengths: Points) -> Points:
    """How far the dark runs from points inside a crack, along rays that end outside it. NaN if it does not end."""
    profile = _rays(grey, points, directions * lengths[:, None], _STEPS)
    inside, outside = profile[:, :6].mean(axis=1), profile[:, -4:].mean(axis=1)
    darkness = (outside[:, None] - profile) / np.maximum(outside - inside, 1e-6)[:, None]
    run = (_length_above(darkness, 0.5) + 0.5) * lengths / SAMPLES
    return np.where(outside - inside >= 2 * LEAST_CONTRAST, run, np.nan)
