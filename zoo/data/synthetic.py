"""Generated cracks and surfaces, for augmentation, examples and tests."""

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.imaging.thermal import Thermal

SUBPIXEL_BITS = 4  # OpenCV draws at fractional positions given as fixed-point integers
OVERSAMPLING = 3


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A number that is as likely to fall in one octave of the range as in another."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cell: float) -> NDArray[np.float32]:
    """H×W noise of about unit variance whose blobs are `cell` pixels across."""
    height, width = shape[:2]
    coarse = rng.standard_normal((int(height / cell) + 2, int(width / cell) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


def _wander(rng: np.random.Generator, count: int, period: float) -> NDArray[np.float64]:
    knots = rng.standard_normal(int(count / period) + 2)
    return np.interp(np.arange(count) / period, np.arange(len(knots)), knots)


def wandering_path(rng: np.random.Generator, heading: float, length: float, jag: float) -> NDArray[np.float64]:
    """An N×2 line from the origin, in steps of 2 px, that is rough at three scales as a fracture is."""
    count = max(int(length / 2), 2)
    angles = heading + 0.35 * _wander(rng, count, 30) + jag * (_wander(rng, count, 6) + _wander(rng, count, 1.5))
    return np.cumsum(2 * np.stack([np.cos(angles), np.sin(angles)], axis=1), axis=0)


def crack_coverage(rng: np.random.Generator, shape: tuple[int, ...], width: float) -> NDArray[np.float32]:
    """The share of each of H×W pixels that a branching crack, about `width` pixels wide, covers."""
    size = np.array(shape[1::-1])
    heading, jag = rng.uniform(0, 2 * np.pi), rng.uniform(0.25, 0.55)
    trunk = wandering_path(rng, heading, size.max() * rng.uniform(0.7, 1.8), jag)
    trunk += size * rng.uniform(0.25, 0.75, 2) - trunk[len(trunk) // 2]
    lines = [(trunk, width)]
    for _ in range(rng.choice([0, 0, 1, 2, 4])):
        turn = rng.choice([-1, 1]) * rng.uniform(0.5, 1.5)
        branch = wandering_path(rng, heading + turn, size.max() * rng.uniform(0.15, 0.7), jag)
        lines.append((trunk[rng.integers(len(trunk))] + branch, width * rng.uniform(0.5, 0.9)))
    canvas = np.zeros(size[::-1] * OVERSAMPLING, np.uint8)
    for line, typical in lines:
        points = np.round(line * OVERSAMPLING * 2**SUBPIXEL_BITS).astype(np.int32)
        widths = OVERSAMPLING * typical * np.exp(0.3 * _wander(rng, len(line), 8))
        for start in range(0, len(line) - 1, 3):
            thickness = max(round(widths[start]), 2)
            cv2.polylines(canvas, [points[start : start + 4]], False, 255, thickness, shift=SUBPIXEL_BITS)
    return cv2.resize(canvas, size.tolist(), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def add_crack(
    rng: np.random.Generator, surface: NDArray[np.uint8], width: float, darkness: float
) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Draw a crack that takes about `darkness` (0..1) of the light from an H×W×3 surface.

    Returns the photo and an H×W target in 0..1, in which even a crack thinner than a pixel is a solid line.
    """
    coverage = crack_coverage(rng, surface.shape, width)
    depth = darkness * (1 + 0.25 * smooth_noise(rng, surface.shape, 3) + 0.2 * smooth_noise(rng, surface.shape, 20))
    shade = cv2.GaussianBlur(coverage * np.clip(depth, 0, 0.95), (0, 0), rng.uniform(0.4, 0.8 + width / 10))
    spread = cv2.GaussianBlur(coverage, (0, 0), 0.7)
    target = np.clip((spread - min(0.14 * width, 0.3)) * 8 + 0.5, 0, 1) * (spread > 0.02)
    return (surface * (1 - shade)[..., None]).astype(np.uint8), target.astype(np.float32)


def concrete(rng: np.random.Generator, height: int, width: int) -> NDArray[np.uint8]:
    """An H×W×3 surface of mottled grey with grain and pores."""
    shape = (height, width)
    tone = rng.uniform(140, 180) + sum(
        amount * smooth_noise(rng, shape, cell) for cell, amount in ((150, 7), (40, 4), (9, 3), (3, 4), (1.3, 5))
    )
    tone -= 60 * np.clip(smooth_noise(rng, shape, 3) - 2.4, 0, 1)
    return np.clip(tone[..., None] * np.array([1.0, 0.98, 0.94]), 0, 255).astype(np.uint8)


def cracked_concrete(
    seed: int, height: int = 384, width: int = 544, crack_width: float = 4.0
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """An H×W×3 photo of cracked concrete and its H×W mask."""
    rng = np.random.default_rng(seed)
    photo, target = add_crack(rng, concrete(rng, height, width), crack_width, darkness=0.7)
    return photo, target > 0.5


def warm_cracks(photo: NDArray[np.uint8]) -> Thermal:
    """A thermal image for a photo, which is warmer where the photo is darker."""
    celsius = np.asarray(40 - photo[::4, ::4, 1] / 20, np.float32)
    return Thermal("a generated photo", celsius, (photo.shape[1], photo.shape[0]), None, lambda: (photo, photo))
