"""How a classifier's training pictures vary: the thermal paper's three changes, and small moves."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.data.synthetic import smooth_noise
from zoo.imaging.fusion import Layers, compose

LIGHT_SCALES = ((15, 80, 150), (70, 160, 250))  # the paper's two sets of sigmas, in the px of a photo 640 across
NOISE_DB = (20, 35)
SPANS = (0.8, 1.2)
MOST_TILT = 12  # degrees; far short of the 45 at which a crack's direction would change


def uneven_light(rng: np.random.Generator, photo: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The 2-D gamma function, in which each pixel's power is 0.5 to the illumination's departure from its mean.

    It is meant to even light out. Given an illumination that is drawn at random at three scales, it does the reverse.
    """
    sigmas = LIGHT_SCALES[rng.integers(2)]
    departure = sum(sigma * smooth_noise(rng, photo.shape, max(3 * sigma * len(photo) / 640, 1)) for sigma in sigmas)
    gamma = np.exp2(np.asarray(departure, np.float32) * (-0.5 / sum(sigmas)))
    return np.asarray(255 * (photo / np.float32(255)) ** gamma[..., None] + 0.5, np.uint8)


def add_noise(rng: np.random.Generator, photo: NDArray[np.uint8], decibels: float) -> NDArray[np.uint8]:
    """Gaussian noise at a signal-to-noise ratio."""
    sigma = math.sqrt(np.square(photo, dtype=np.float32).mean()) / 10 ** (decibels / 20)
    return np.asarray((photo + sigma * rng.standard_normal(photo.shape, np.float32) + 0.5).clip(0, 255), np.uint8)


@dataclass
class ClassAugmentation:
    """Each value but `zoom` is a share of the pictures.

    Attributes:
        lighting: Get uneven light, on the visible photo.
        noise: Get Gaussian noise at 20 or 35 dB, on the visible photo.
        colour_scale: Have their temperature scale widened or narrowed by 20%.
        moved: Are zoomed, shifted and tilted a little. Half of all pictures are mirrored.
        zoom: The most enlargement.
    """

    lighting: float = 0.4
    noise: float = 0.2
    colour_scale: float = 0.5
    moved: float = 0.8
    zoom: float = 1.25

    def __call__(
        self, rng: np.random.Generator, layers: Layers, kind: str, side: int, turn: bool, upend: bool
    ) -> NDArray[np.uint8]:
        """A `side`-px input from square layers. `turn` exchanges x and y, and `upend` flips it upside down."""
        own = next(len(layer) for layer in layers if layer is not None)
        zoom, tilt, shift = 1.0, 0.0, np.zeros(2)
        if rng.random() < self.moved:
            zoom, tilt, shift = (
                self.zoom ** rng.uniform(-0.3, 1),
                rng.triangular(-1, 0, 1) * MOST_TILT,
                rng.uniform(-0.06, 0.06, 2),
            )
        linear = cv2.getRotationMatrix2D((0, 0), tilt, zoom * side / own)[:: -1 if turn else 1, :2]
        linear = linear * np.array([[rng.choice([-1, 1])], [-1 if upend else 1]])
        matrix = np.column_stack([linear, (side - 1) / 2 + side * shift - linear @ np.full(2, (own - 1) / 2)])
        moved: list[Any] = [
            None if layer is None else cv2.warpAffine(layer, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)
            for layer in layers
        ]
        photo, heat = moved
        if photo is not None and rng.random() < self.lighting:
            photo = uneven_light(rng, photo)
        if photo is not None and rng.random() < self.noise:
            photo = add_noise(rng, photo, rng.choice(NOISE_DB))
        span = float(rng.choice(SPANS)) if rng.random() < self.colour_scale else 1.0
        return np.asarray(compose(kind, Layers(photo, heat), span))
