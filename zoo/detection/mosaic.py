"""Training pictures for detectors: frames moved, scaled and recoloured, alone or four to a mosaic."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.imaging.boxes import Boxes, sides

GREY = (114, 114, 114)
NEAR_BOX = 0.6  # share of a mosaic's pieces that are cut around a box
THINNEST = 3  # px
KEPT_AREA, KEPT_WIDTH = (
    0.15,
    0.35,
)  # of a box that is cut: part of a crack's length is a crack, a sliver beside it is not

type Frame = tuple[NDArray[np.uint8], Boxes]


def quarter_turn(frame: Frame, swapped: NDArray[np.integer]) -> Frame:
    """Exchange x and y. `swapped` gives each class's new index: longitudinal cracks become transverse."""
    photo, boxes = frame
    turned = np.asarray(cv2.transpose(photo), np.uint8)
    return turned, Boxes(boxes.corners[:, [1, 0, 3, 2]], swapped[boxes.classes], boxes.scores)


def place(frame: Frame, scale: NDArray[np.floating], shift: NDArray[np.floating], size: tuple[int, int]) -> Frame:
    """The frame with x and y times `scale` plus `shift`, cut to `size` (width, height). A negative scale mirrors."""
    photo, boxes = frame
    moved = np.sort(boxes.corners.reshape(-1, 2, 2) * scale + shift, axis=1).reshape(-1, 4)
    cut = moved.clip(0, size * 2)
    kept, thin = sides(cut) / np.maximum(sides(moved), 1e-6), sides(moved).argmin(axis=1)
    shown = (kept.prod(axis=1) >= KEPT_AREA) & (kept[np.arange(len(kept)), thin] >= KEPT_WIDTH)
    shown &= (sides(cut) >= np.minimum(THINNEST, 0.9 * sides(moved))).all(axis=1)
    while (halve := np.where(np.abs(scale) <= 0.5, 0.5, 1)).min() < 1:  # sampling would skip over hairline cracks
        photo = np.asarray(cv2.resize(photo, None, fx=halve[0], fy=halve[1], interpolation=cv2.INTER_AREA), np.uint8)
        scale = scale / halve
    matrix = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])  # OpenCV counts from a pixel's centre
    picture = np.asarray(cv2.warpAffine(photo, matrix, size, borderValue=GREY), np.uint8)
    return picture, boxes._replace(corners=cut).take(shown)


@dataclass
class BoxAugmentation:
    """How a detector's training pictures vary.

    Attributes:
        mosaic: The share of pictures that are made of four frames.
        scale: The range of enlargement, drawn log-uniformly, from the size at which `predict` sees a frame.
        stretch: The most by which width and height are scaled apart.
        turns: The share of frames that look straight down which get a quarter turn.
        tilts: The share of such frames, in mosaics, that are foreshortened as a vehicle's camera would see them.
        colour: The strength of changes to exposure, contrast, white balance and saturation.
        degrade: The share of pictures that are blurred or noisy.
    """

    mosaic: float = 0.6
    scale: tuple[float, float] = (0.6, 1.6)
    stretch: float = 1.35
    turns: float = 0.3
    tilts: float = 0.25
    colour: float = 1.0
    degrade: float = 0.15

    def piece(
        self, rng: np.random.Generator, frame: Frame, side: int, size: tuple[int, int], looks_down: bool
    ) -> Frame:
        """A random view of a frame, of `size` (width, height), for a picture of `side` pixels."""
        photo, boxes = frame
        whole, extent = size == (side, side), np.array(photo.shape[1::-1])
        freedom = 0.5 if whole else 1  # a frame on its own stays nearer to what `predict` sees
        zoom = math.exp(freedom * rng.uniform(*np.log(self.scale))) * side / math.sqrt(extent.prod())
        scale = zoom * self.stretch ** (rng.uniform(-0.5, 0.5) * np.array([1, -1]))
        if looks_down and not whole and rng.random() < self.tilts:
            scale *= (rng.uniform(0.6, 0.9), rng.uniform(0.3, 0.6))
        slack = size - scale * extent
        shift = slack * rng.random(2)
        if len(boxes.corners) and rng.random() < NEAR_BOX:
            centre = boxes.corners[rng.integers(len(boxes.corners))].reshape(2, 2).mean(axis=0)
            shift = (size * rng.uniform(0.2, 0.8, 2) - scale * centre).clip(np.minimum(slack, 0), np.maximum(slack, 0))
        mirrored = rng.random(2) < (0.5, 0.5 * looks_down)
        picture, boxes = place(frame, np.where(mirrored, -scale, scale), np.where(mirrored, size - shift, shift), size)
        return self._recolour(rng, picture), boxes

    def _recolour(self, rng: np.random.Generator, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        exposure, contrast, saturation, *balance = np.exp(
            self.colour * rng.uniform(-1, 1, 6) * (0.3, 0.3, 0.6, 0.06, 0.06, 0.06)
        )
        gains = exposure * np.array(balance)[:, None]
        mixing = contrast * (saturation * np.eye(3) + (1 - saturation) / 3)
        return np.asarray(
            cv2.transform(picture, gains * np.column_stack([mixing, [120 * (1 - contrast)] * 3])), np.uint8
        )

    def finish(self, rng: np.random.Generator, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """What a poorer camera would do to the whole picture."""
        if (draw := rng.random()) < self.degrade / 2:
            return np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.0)), np.uint8)
        if draw < self.degrade:
            noise, strength = (
                np.frombuffer(rng.bytes(picture.size), np.uint8).reshape(picture.shape),
                rng.uniform(0.02, 0.1),
            )
            return np.asarray(cv2.addWeighted(picture, 1, noise, strength, -127.5 * strength), np.uint8)
        return picture
