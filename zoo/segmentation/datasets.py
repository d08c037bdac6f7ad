"""Torch data sets over samples: endless augmented crops to train on, whole photos to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from zoo.data.crops import cut, darkest_lines, pack, unpack
from zoo.data.samples import Sample
from zoo.data.synthetic import log_uniform
from zoo.segmentation.augmentation import Augmentation

CACHE_BYTES = 2 * 2**30  # decoded photos kept by each loading process
NEAR_CRACK = 0.75  # share of crops cut around a crack or, where there is none, around what looks most like one
UNWARPED = 0.3  # share of crops at the photo's own angle and, if allowed, scale: no resampling softens their grain
MOST_SPOTS = 20_000  # for each class of a photo

type Item = dict[str, Tensor]
"""`image` (3×S×S, 0..1), `target` (C×S×S, 0..1) and `valid` (1×S×S, 0 where nothing is labelled)."""


@dataclass
class Source:
    """One set in a mixture.

    Attributes:
        name: A named set.
        weight: Its share of the crops, relative to the other sources.
        scale: The range of enlargement, drawn log-uniformly.
    """

    name: str
    weight: float = 1.0
    scale: tuple[float, float] = (0.6, 1.6)


class Decoded(NamedTuple):
    """A photo packed with its labels, and for each class that it shows some (row, column) positions worth a crop."""

    layers: list[NDArray[np.uint8]]
    classes: int
    spots: list[NDArray[np.int32]]


class DecodedPhotos:
    """Reads samples, and keeps them until `budget` bytes are used."""

    def __init__(self, budget: int = CACHE_BYTES):
        self._kept: dict[Sample, Decoded] = {}
        self._budget = budget

    def __getitem__(self, sample: Sample) -> Decoded:
        if sample in self._kept:
            return self._kept[sample]
        photo, marked = sample.read_classes()
        focus = [darkest_lines(photo)] if sample.label is None else marked if sample.has_mask else []
        spots = [np.argwhere(plane[::3, ::3]).astype(np.int32) * 3 for plane in focus]
        spots = [each[:: len(each) // MOST_SPOTS + 1].copy() for each in spots if len(each)]
        decoded = Decoded(pack(photo, marked), len(marked), spots)
        if sample.has_mask and self._budget > 0:  # boxed frames are many, and seldom drawn
            self._kept[sample] = decoded
            self._budget -= sum(each.nbytes for each in decoded.layers) + sum(each.nbytes for each in spots)
        return decoded


def to_item(photo: NDArray[np.uint8], target: NDArray[np.float32], valid: NDArray[np.float32] | None = None) -> Item:
    """From an H×W×3 photo, its C×H×W target and, unless all of it is labelled, its H×W validity."""
    return {
        "image": torch.from_numpy(photo / np.float32(255)).permute(2, 0, 1),
        "target": torch.from_numpy(target),
        "valid": torch.ones(1, *photo.shape[:2]) if valid is None else torch.from_numpy(valid)[None],
    }


class Crops(Dataset[Item]):
    """Crops from a weighted mixture. Item `i` depends only on `i` and the arguments, whichever process makes it.

    Args:
        visit: Crops cut from a photo each time that it is decoded. Above 1, for large photos, only those crops are
            kept, so memory does not depend on the number of photos.
        lanes: A photo's crops are items `lanes` apart. With a lane for each crop that is made at one time, they land
            in different batches of the same process.
    """

    def __init__(
        self,
        mixture: Sequence[tuple[Source, Sequence[Sample]]],
        side: int,
        augmentation: Augmentation,
        seed: int,
        visit: int = 1,
        lanes: int = 1,
    ):
        self.mixture, self.side, self.augmentation, self.seed = mixture, side, augmentation, seed
        self.visit, self.lanes = visit, lanes
        weights = np.array([source.weight for source, _ in mixture])
        self._shares = weights / weights.sum()
        self._photos = DecodedPhotos(CACHE_BYTES if visit == 1 else 0)
        self._visits: dict[int, tuple[int, Sample, list[tuple[NDArray[np.uint8], NDArray[np.uint8]]]]] = {}

    def _cut(
        self, rng: np.random.Generator, source: Source, decoded: Decoded, has_mask: bool
    ) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """An S×S×3 crop and its C×S×S labels in 0..255."""
        scale, angle = min(1.0, source.scale[1]), 0.0
        if rng.random() > UNWARPED:
            scale, angle = log_uniform(rng, *source.scale), rng.uniform(-45, 45)
        if decoded.spots and rng.random() < NEAR_CRACK:
            spots = decoded.spots[rng.integers(len(decoded.spots))]  # a rare class gets as many crops as a common one
            row, column = spots[rng.integers(len(spots))] + rng.uniform(-0.4, 0.4, 2) * self.side / scale
        else:
            row, column = rng.integers(decoded.layers[0].shape[:2])
        pose = int(rng.integers(8))
        crops = [cut(layers, (int(row), int(column)), self.side, scale, angle, pose) for layers in decoded.layers]
        photo, marked = unpack(crops, decoded.classes)
        if has_mask:
            # Resampling smears a thin label: firm it up, a little more where shrinking has thinned it.
            firm = np.clip((np.arange(256) - (102 if scale < 1 else 127.5)) * 3 + 127.5, 0, 255).astype(np.uint8)
            marked = np.stack([cv2.LUT(plane, firm) for plane in marked])
        return photo, marked

    def __getitem__(self, index: int) -> Item:
        turn, lane = divmod(index, self.lanes) if self.visit > 1 else (index, 0)
        number, place = divmod(turn + lane, self.visit)  # staggered, so that the lanes do not all decode at once
        if lane not in self._visits or self._visits[lane][0] != number:
            rng = np.random.default_rng([self.seed, 0, number, lane])
            source, samples = self.mixture[rng.choice(len(self.mixture), p=self._shares)]
            sample = samples[int(rng.integers(len(samples)))]
            decoded = self._photos[sample]
            crops = [self._cut(rng, source, decoded, sample.has_mask) for _ in range(self.visit)]
            self._visits[lane] = number, sample, crops
        _, sample, crops = self._visits[lane]
        photo, marked = crops[place][0], np.divide(crops[place][1], 255, dtype=np.float32)
        target, valid = (marked, None) if sample.has_mask else (np.zeros_like(marked), 1 - marked[0])
        rng = np.random.default_rng([self.seed, 1, index])
        return to_item(*self.augmentation(rng, photo, target), valid)


class Photos(Dataset[tuple[NDArray[np.uint8], NDArray[np.bool_]] | tuple[()]]):
    """Whole H×W×3 photos with their C×H×W masks. Past the last come empty items, which keep processes in step."""

    def __init__(self, samples: Sequence[Sample]):
        self.samples = samples

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]] | tuple[()]:
        return self.samples[index].read_classes() if index < len(self.samples) else ()
