"""Things that look like cracks and are not, drawn in place onto H×W×3 float photos in 0..255."""

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.data.synthetic import smooth_noise

type Plane = NDArray[np.float32]


def random_axes(rng: np.random.Generator, shape: tuple[int, ...]) -> tuple[Plane, Plane]:
    """Coordinates across and along a random direction, which is often near the frame's own, as walls are shot."""
    angle = rng.uniform(0, np.pi) if rng.random() < 0.5 else rng.integers(2) * np.pi / 2 + rng.normal(0, 0.03)
    y = np.arange(shape[0], dtype=np.float32)[:, None] - rng.uniform(0, shape[0])
    x = np.arange(shape[1], dtype=np.float32) - rng.uniform(0, shape[1])
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return x * cos + y * sin, y * cos - x * sin


def _stripes(across: Plane, period: float, width: float) -> Plane:
    distance = np.abs(across - period * np.rint(across / period))
    return np.clip(width / 2 + 0.5 - distance, 0, 1)


def joints(rng: np.random.Generator, photo: Plane) -> None:
    """Straight seams: one, a row of formwork lines, a grid of slabs or a brick bond."""
    across, along = random_axes(rng, photo.shape)
    across += rng.uniform(0, 0.45) * smooth_noise(rng, photo.shape, rng.uniform(3, 12))  # chipped edges
    period = rng.uniform(14, 120) if rng.random() < 0.65 else 4.0 * max(photo.shape)
    width = float(np.exp(rng.uniform(-0.3, np.log(min(period / 6, 9)))))
    seam = _stripes(across, period, width)
    if rng.random() < 0.5:
        length = period * rng.uniform(1, 3)
        course = np.floor(across / period)
        seam = np.maximum(seam, _stripes(along + course * (length * float(rng.choice([0, 0.5]))), length, width))
    wear = 1 + rng.uniform(0, 0.5) * smooth_noise(rng, photo.shape, rng.uniform(4, 40))
    depth = rng.uniform(0.15, 0.85) if rng.random() < 0.88 else -rng.uniform(0.1, 0.4)
    light = 1 - np.clip(depth * seam * wear, -0.5, 0.95)
    if rng.random() < 0.4:  # the lip that catches the light
        light += rng.uniform(0.05, 0.3) * _stripes(across - width, period, width)
    photo *= cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 1.0))[..., None]


def paint(rng: np.random.Generator, photo: Plane) -> None:
    """One or two worn lane markings. The surface, and any crack in it, shows through."""
    across, _ = random_axes(rng, photo.shape)
    across += rng.uniform(0, 1) * smooth_noise(rng, photo.shape, 4)
    width = rng.uniform(6, 50)
    offset = width / 2 + rng.uniform(1, 10) if rng.random() < 0.4 else 0.0
    stripe = np.clip(width / 2 - np.abs(np.abs(across) - offset), 0, 1)
    stripe *= np.clip(rng.uniform(0.6, 1.4) + 0.3 * smooth_noise(rng, photo.shape, rng.uniform(2, 8)), 0, 1)
    colour = np.array([(235, 235, 230), (230, 190, 70)][rng.integers(2)], np.float32) * rng.uniform(0.8, 1)
    painted = colour * np.minimum(photo / (photo[::8, ::8].mean() + 1), 1.1) ** 0.8
    photo += (painted - photo) * stripe[..., None]


def shadow(rng: np.random.Generator, photo: Plane, size: float = 1.0) -> None:
    """The shadow of leaves, a pole or a wall, or with a ragged edge a damp stain. `size` shrinks leaves and stains."""
    if rng.random() < 0.6:
        field = smooth_noise(rng, photo.shape, size * rng.uniform(25, 120)) - rng.uniform(0, 0.8)
        field = 20 * (field + rng.uniform(0, 0.3) * smooth_noise(rng, photo.shape, size * rng.uniform(3, 14)))
    else:
        across, _ = random_axes(rng, photo.shape)
        field = float(np.exp(rng.uniform(1, 5))) - np.abs(across)
    cover = np.clip(field / rng.uniform(1, 8) + 0.5, 0, 1)
    loss = rng.uniform(0.15, 0.6) * np.array([1, rng.uniform(0.9, 1), rng.uniform(0.75, 1)], np.float32)
    photo *= 1 - cover[..., None] * loss


def caption(rng: np.random.Generator, photo: Plane) -> Plane:
    """A time stamp, watermark or plain border. Returns the H×W share of each pixel that stays visible."""
    height, width = photo.shape[:2]
    border, text = np.zeros((2, height, width), np.uint8)
    baseline, tone = int(rng.integers(10, height)), float(rng.choice([0, 255, rng.uniform(0, 255)]))
    if rng.random() < 0.5:
        border[: (depth := int(np.exp(rng.uniform(0.5, 3.7))))] = 1
        baseline = depth * 3 // 4
    if not border.any() or baseline > 9:
        letters = "".join(map(chr, rng.integers(45, 123, rng.integers(4, 24))))
        size = baseline / 36 if border.any() else float(np.exp(rng.uniform(-1, 0.7)))
        origin = (int(rng.integers(-20, width // 2)), baseline)
        cv2.putText(text, letters, origin, cv2.FONT_HERSHEY_SIMPLEX, size, 255, int(rng.integers(1, 3)), cv2.LINE_AA)
    turns = int(rng.integers(4)) if height == width else 0
    border, ink = np.rot90(border, turns), np.rot90(text, turns) * np.float32(rng.uniform(0.3, 1) / 255)
    photo[border > 0] = 255 - tone
    photo += (tone - photo) * ink[..., None]
    return 1 - border.astype(np.float32)
