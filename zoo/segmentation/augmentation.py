"""What happens to a training crop after it is cut: cracks drawn or faded, look-alikes added, the camera varied."""

from dataclasses import dataclass
from functools import cached_property

import albumentations
import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.data import distractors
from zoo.data.synthetic import add_crack, log_uniform, smooth_noise
from zoo.data.weathering import weather


def fade_cracks(photo: NDArray[np.float32], target: NDArray[np.float32], amount: float) -> None:
    """Move the cracks of an H×W×3 photo `amount` (0..1) of the way to the surface around them, in place."""
    crack = cv2.GaussianBlur(cv2.dilate(target, np.ones((3, 3), np.uint8)), (0, 0), 0.8)
    intact = 1.001 - np.minimum(crack, 1)
    surface = cv2.blur(photo * intact[..., None], (31, 31)) / cv2.blur(intact, (31, 31))[..., None]
    photo += (amount * crack)[..., None] * np.maximum(surface - photo, 0)


def fill_cracks(rng: np.random.Generator, photo: NDArray[np.float32], target: NDArray[np.float32]) -> None:
    """Fill parts of the wide cracks in an H×W×3 photo with the surface from elsewhere, in place. Their rims stay."""
    inside = cv2.erode(target, np.ones((rim := int(rng.integers(4, 8)), rim), np.uint8))
    patches = np.clip(2 * smooth_noise(rng, target.shape, rng.uniform(4, 40)) + rng.uniform(0, 2), 0, 1)
    cover = cv2.GaussianBlur(inside * patches, (0, 0), 0.8)
    surface = np.roll(photo, rng.integers(40, 90, 2).tolist(), (0, 1)) * rng.uniform(0.45, 1.05)
    photo += cover[..., None] * (surface - photo)


def silt_cracks(rng: np.random.Generator, photo: NDArray[np.float32], target: NDArray[np.float32]) -> None:
    """Fill the cracks of an H×W×3 photo with pale sand or lime, in place. One bank may cast a shadow."""
    spread = cv2.GaussianBlur(target, (0, 0), rng.uniform(1, 2.5))
    ragged = sum(smooth_noise(rng, target.shape, cell) for cell in (2, rng.uniform(5, 30)))
    cover = np.clip(spread * (2 + 0.6 * ragged), 0, 1)
    warmth = rng.uniform(0, 0.15)
    tint = rng.uniform(1.15, 1.45) * np.array([1 + warmth / 2, 1, 1 - warmth], np.float32)
    # The surface's own grain from nearby, softened: an even colour would be learnt as a giveaway.
    grain = np.roll(photo, rng.integers(12, 30, 2).tolist(), (0, 1))
    sand = (grain + rng.uniform(0.3, 0.7) * (cv2.blur(photo, (41, 41)) - grain)) * tint
    bank = np.maximum(np.roll(cover, rng.integers(-3, 4, 2).tolist(), (0, 1)) - cover, 0)
    photo += cover[..., None] * (sand - photo)
    photo *= 1 - rng.uniform(0.1, 0.8) * bank[..., None]


def underexposed(rng: np.random.Generator, photo: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """An H×W×3 photo at 15% to 70% of its brightness, with noise that is larger the darker it is."""
    gain = log_uniform(rng, 0.15, 0.7)
    noise = rng.standard_normal(photo.shape, np.float32) * rng.uniform(0, 3.5 * (1 - gain))
    return np.asarray((photo * np.float32(gain) + noise).round().clip(0, 255), np.uint8)


def harshened(rng: np.random.Generator, photo: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """An H×W×3 photo with more contrast, most of all where it has little, as raking light or an editor gives it."""
    mean, spread = cv2.meanStdDev(photo[..., 1])
    gain = log_uniform(rng, 1, float(np.clip(45 / (spread.item() + 1), 1.2, 3)))
    return np.asarray(cv2.addWeighted(photo, gain, photo, 0, (1 - gain) * mean.item()), np.uint8)


@dataclass
class Augmentation:
    """The chance, 0..1, of each change to a crop.

    Attributes:
        drawn_cracks: A generated crack on a crop that has none, so that a kind of surface never implies "no crack".
        fade: Real cracks faded toward the surface, which teaches faint ones.
        joints: Straight seams, grids and brick bonds.
        paint: Lane markings.
        shadows: Shadows and stains.
        captions: Time stamps, watermarks and borders.
        colour: Exposure, contrast, gamma and colour cast.
        degrade: Blur, sharpening, sensor noise or JPEG artefacts.
        debris: Wide cracks partly filled, as with sand and stones, which teaches that they are not always dark.
        defocus: A stronger blur, as from a missed focus.
        dim: Up to three stops too little light, with the sensor's noise.
        silt: Cracks filled to the brim, so that they are paler than the surface.
        dapples: Shadows at a quarter of their size, as a model's overview sees them.
        weathering: Worn joints, streaks, pits, blotches, cables and spray paint on a crop that has no crack. One that
            has gets them a quarter as often.
        harsh: Up to three times the contrast on a crop that has no crack, before one is drawn on it.
    """

    drawn_cracks: float = 0.0
    fade: float = 0.0
    joints: float = 0.0
    paint: float = 0.0
    shadows: float = 0.0
    captions: float = 0.0
    colour: float = 0.7
    degrade: float = 0.2
    debris: float = 0.0
    defocus: float = 0.0
    dim: float = 0.0
    silt: float = 0.0
    dapples: float = 0.0
    weathering: float = 0.0
    harsh: float = 0.0

    @cached_property
    def _camera(self) -> albumentations.Compose:
        return albumentations.Compose(
            [
                albumentations.RandomBrightnessContrast(0.12, (-0.35, 0.25), p=self.colour),
                albumentations.RandomGamma((70, 140), p=self.colour / 2),
                albumentations.MultiplicativeNoise((0.9, 1.1), per_channel=True, p=self.colour / 2),
                albumentations.ToGray(p=self.colour / 10),
                albumentations.OneOf(
                    [
                        albumentations.GaussianBlur(sigma_limit=(0.4, 1.2), p=1),
                        albumentations.Downscale(
                            (0.5, 0.9), {"downscale": cv2.INTER_AREA, "upscale": cv2.INTER_CUBIC}, p=0.5
                        ),
                        albumentations.Sharpen((0.1, 0.4), (0.9, 1.1), p=0.3),
                        albumentations.GaussNoise((0.008, 0.035), per_channel=False, p=0.7),
                    ],
                    p=self.degrade,
                ),
                albumentations.ImageCompression(quality_range=(35, 95), p=self.degrade / 2),
            ]
        )

    def __call__(
        self, rng: np.random.Generator, photo: NDArray[np.uint8], target: NDArray[np.float32]
    ) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """Change an H×W×3 crop and its C×H×W target in 0..1, whose first class is cracks, in place."""
        cracked = target[0].max() > 0.5
        intact = target.max() <= 0.5
        if intact and self.harsh and rng.random() < self.harsh:
            photo = harshened(rng, photo)
        if intact and rng.random() < self.drawn_cracks:
            # A crack must stand out from the surface's own grain, or its label would be noise.
            grey = photo[..., 1].astype(np.float32)
            grain = float(np.abs(grey - cv2.blur(grey, (7, 7))).mean() / (grey.mean() + 1))
            darkness = rng.uniform(min(0.15 + 3.5 * grain, 0.7), 0.85)
            photo, target[0] = add_crack(rng, photo, float(np.exp(rng.uniform(0, 1.7))), darkness)
        scene = photo.astype(np.float32)
        if cracked and rng.random() < self.debris:
            fill_cracks(rng, scene, target[0])
        if cracked and rng.random() < self.silt:
            silt_cracks(rng, scene, target[0])
        elif cracked and rng.random() < self.fade:
            fade_cracks(scene, target[0], rng.uniform(0.15, 0.6))
        for chance, draw in (
            (self.joints, distractors.joints),
            (self.paint, distractors.paint),
            (self.shadows, distractors.shadow),
        ):
            if rng.random() < chance:
                draw(rng, scene)
        if self.weathering and rng.random() < self.weathering / (1 if intact else 4):
            weather(rng, scene)
        if self.dapples and rng.random() < self.dapples:
            distractors.shadow(rng, scene, 1 / 4)
        if rng.random() < self.captions:
            target *= distractors.caption(rng, scene)
        self._camera.set_random_seed(int(rng.integers(2**31)))  # or every worker and epoch repeats one sequence
        photo = self._camera(image=np.clip(scene, 0, 255).astype(np.uint8))["image"]
        if rng.random() < self.defocus:
            photo = np.asarray(cv2.GaussianBlur(photo, (0, 0), rng.uniform(1, 2.5)), np.uint8)
        return underexposed(rng, photo) if rng.random() < self.dim else photo, target
