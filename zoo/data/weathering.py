"""What time and people leave on a surface, short of cracks, drawn in place onto H×W×3 float photos in 0..255.

The field benchmark draws none of these, so it can tell whether training on them helps with real ones.
"""

import cv2
import numpy as np

from zoo.data.distractors import Plane, random_axes
from zoo.data.synthetic import SUBPIXEL_BITS, log_uniform, smooth_noise, wandering_path


def _ragged_noise(rng: np.random.Generator, shape: tuple[int, ...], cell: float) -> Plane:
    """Noise of about unit variance whose outlines are ragged at every scale below `cell`."""
    weights = rng.uniform(0.4, 0.7) ** np.arange(4)
    octaves = [smooth_noise(rng, shape, max(cell / 2.5**octave, 1.5)) for octave in range(len(weights))]
    return np.tensordot(weights / np.linalg.norm(weights), octaves, 1).astype(np.float32)


def _darken(rng: np.random.Generator, photo: Plane, cover: Plane, depth: float) -> None:
    """Take up to `depth` of the light, as soot, rust or moss does."""
    hue = [(-0.4, -0.1, 0.05), (-0.05, -0.3, 0.05)][rng.integers(2)]
    tint = 1 + rng.random() ** 3 * np.array(hue, np.float32)
    photo *= 1 - np.clip(cover, 0, 1)[..., None] * (depth * tint)


def worn_joint(rng: np.random.Generator, photo: Plane) -> None:
    """A straight seam whose edges have broken away and gathered dirt. The slabs on its sides may differ in tone."""
    across, _ = random_axes(rng, photo.shape)
    width = log_uniform(rng, 0.5, 4)
    chips = np.maximum(_ragged_noise(rng, photo.shape, rng.uniform(6, 30)) - rng.uniform(0, 0.8), 0)
    seam = np.clip(width / 2 + 0.5 + rng.uniform(1, 4) * chips - np.abs(across), 0, 1)
    seam *= np.clip(rng.uniform(0.7, 1.2) + 0.3 * smooth_noise(rng, photo.shape, rng.uniform(3, 30)), 0, 1)
    dirt = np.exp(-np.abs(across) / rng.uniform(3, 20)) * np.minimum(chips + 0.3, 1)
    _darken(rng, photo, dirt, rng.uniform(0, 0.5))
    light = (1 - rng.uniform(0.35, 0.9) * seam) * (1 - rng.uniform(-0.1, 0.25) * np.clip(across, 0, 1))
    photo *= cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.9))[..., None]


def streaks(rng: np.random.Generator, photo: Plane) -> None:
    """The parallel stains that water leaves as it runs down from a ledge, or the grain of formwork boards."""
    across, along = random_axes(rng, photo.shape)
    across += rng.uniform(0, 0.8) * smooth_noise(rng, photo.shape, rng.uniform(4, 20))
    width = log_uniform(rng, 1.5, 9)
    runs = _ragged_noise(rng, (96, 96), 3)
    lanes = (across / width, along / (width * rng.uniform(8, 40)))
    field = cv2.remap(runs, *lanes, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP) - rng.uniform(0.2, 1.4)
    if rng.random() < 0.5:
        field = np.where(along > 0, field + rng.uniform(0, 1.5) * np.exp(-np.abs(along) / rng.uniform(5, 60)), 0)
    grain = 1 + rng.uniform(0, 0.4) * smooth_noise(rng, photo.shape, 2)
    _darken(rng, photo, field * grain * rng.uniform(0.5, 2), rng.uniform(0.3, 0.8))


def pits(rng: np.random.Generator, photo: Plane) -> None:
    """Air holes, chips and lichen, in clusters."""
    crowding = rng.uniform(0, 0.6) * smooth_noise(rng, photo.shape, rng.uniform(30, 100))
    field = _ragged_noise(rng, photo.shape, log_uniform(rng, 3, 28)) + crowding - rng.uniform(1.3, 2.3)
    holes = np.clip(field * rng.uniform(2, 8), 0, 1)
    lit_rims = np.maximum(np.roll(holes, rng.integers(-2, 3, 2).tolist(), (0, 1)) - holes, 0)
    photo *= 1 + rng.uniform(0, 0.25) * lit_rims[..., None]
    _darken(rng, photo, holes, rng.uniform(0.4, 0.9))


def blotches(rng: np.random.Generator, photo: Plane) -> None:
    """Patches of mould or damp, or of a coat of paint that has flaked off."""
    field = _ragged_noise(rng, photo.shape, rng.uniform(20, 120)) - rng.uniform(0, 1.2)
    _darken(rng, photo, field * log_uniform(rng, 1, 20), rng.uniform(-0.3, 0.7))


def strands(rng: np.random.Generator, photo: Plane) -> None:
    """Cables, twigs or strokes of spray paint. Unlike a crack, each is smooth and of one width and colour."""
    size, width = np.array(photo.shape[1::-1]), log_uniform(rng, 1, 9)
    canvas = np.zeros(photo.shape[:2], np.uint8)
    for _ in range(rng.integers(1, 4)):
        line = wandering_path(rng, rng.uniform(0, 2 * np.pi), size.max() * rng.uniform(0.3, 1.6), jag=0)
        line += size * rng.random(2) - line[len(line) // 2]
        points = np.round(line * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(canvas, [points], False, 255, round(width), cv2.LINE_AA, shift=SUBPIXEL_BITS)
    sprayed = rng.random() < 0.4
    cover = cv2.GaussianBlur(canvas / np.float32(255), (0, 0), 0.5 + sprayed * width * rng.uniform(0.1, 0.5))
    if sprayed:
        cover = cover * np.clip(0.8 + 0.2 * smooth_noise(rng, photo.shape, 2), 0, 1)
    else:
        shade = cv2.GaussianBlur(np.roll(cover, rng.integers(-5, 6, 2).tolist(), (0, 1)), (0, 0), 1.5)
        photo *= 1 - rng.uniform(0.1, 0.6) * shade[..., None]
    colour = rng.uniform(0, 255, 3) if rng.random() < 0.5 else rng.uniform(10, 120) * np.array([1.1, 1, 0.85])
    photo += cover[..., None] * (colour.astype(np.float32) - photo)


MARKS = (worn_joint, streaks, pits, blotches, strands)


def weather(rng: np.random.Generator, photo: Plane) -> None:
    """One or two of `MARKS`."""
    for kind in rng.integers(len(MARKS), size=rng.integers(1, 3)):
        MARKS[kind](rng, photo)
