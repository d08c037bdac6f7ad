"""Torch data sets over samples: endless augmented crops to train on, whole photos to score."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from zoo.data.crops import cut, darkest_lines
from zoo.data.samples import Sample
from zoo.segmentation.augmentation import Augmentation

CACHE_BYTES = 3 * 2**30  # decoded photos kept by each loading process
NEAR_CRACK = 0.75  # share of crops cut around a crack or, where there is none, around what looks most like one
UNWARPED = 0.3  # share of crops at the photo's own scale and angle, whose grain no resampling has softened


@dataclass
class Source:
    """One set in a mixture.

    Attributes:
        name: A named set.
        weight: Its share of the crops, relative to the other sources.
        scale: The range of enlargement, drawn log-uniformly.
        every: Train on every nth row only, for sets whose neighbouring frames show one place.
    """

    name: str
    weight: float = 1.0
    scale: tuple[float, float] = (0.6, 1.6)
    every: int = 1


class Crops(Dataset[dict[str, Tensor]]):
    """Crops from a weighted mixture. Item `i` depends only on `i` and the seed, whichever process makes it.

    An item has `image` (3×S×S, 0..1), `target` (1×S×S, 0..1) and `valid` (1×S×S, 0 where nothing is labelled).
    """

    def __init__(
        self, mixture: Sequence[tuple[Source, list[Sample]]], side: int, augmentation: Augmentation, seed: int
    ):
        self.mixture, self.side, self.augmentation, self.seed = mixture, side, augmentation, seed
        weights = np.array([source.weight for source, _ in mixture])
        self._shares = weights / weights.sum()
        self._cache: dict[Sample, tuple[NDArray[np.uint8], NDArray[np.intp]]] = {}
        self._cached_bytes = 0

    def _load(self, sample: Sample) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        """The photo with its label as a fourth channel, and some (row, column) positions worth a crop."""
        if sample in self._cache:
            return self._cache[sample]
        photo, marked = sample.read()
        layers = np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA), np.uint8)
        layers[..., 3] = marked.view(np.uint8) * np.uint8(255)
        focus = darkest_lines(photo) if sample.label is None else marked & sample.has_mask
        spots = np.argwhere(focus[::3, ::3]) * 3
        if sample.has_mask and self._cached_bytes < CACHE_BYTES:  # boxed frames are many, and seldom drawn
            self._cache[sample] = layers, spots
            self._cached_bytes += layers.nbytes + spots.nbytes
        return layers, spots

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        rng = np.random.default_rng([self.seed, index])
        source, samples = self.mixture[rng.choice(len(self.mixture), p=self._shares)]
        sample = samples[rng.integers(len(samples))]
        layers, spots = self._load(sample)
        scale, angle = 1.0, 0.0
        if rng.random() > UNWARPED:
            scale, angle = float(np.exp(rng.uniform(*np.log(source.scale)))), rng.uniform(-45, 45)
        if len(spots) and rng.random() < NEAR_CRACK:
            row, column = spots[rng.integers(len(spots))] + rng.uniform(-0.4, 0.4, 2) * self.side / scale
        else:
            row, column = rng.integers(layers.shape[:2])
        crop = cut(rng, layers, (int(row), int(column)), self.side, scale, angle)
        marked = crop[..., 3].astype(np.float32) / 255
        if sample.has_mask:
            # Resampling smears a thin label: firm it up, a little more where shrinking has thinned it.
            target, valid = np.clip((marked - (0.4 if scale < 1 else 0.5)) * 3 + 0.5, 0, 1), np.ones_like(marked)
        else:
            target, valid = np.zeros_like(marked), 1 - marked
        photo, target = self.augmentation(rng, np.asarray(cv2.cvtColor(crop, cv2.COLOR_RGBA2RGB)), target)
        return {
            "image": torch.from_numpy(photo / np.float32(255)).permute(2, 0, 1),
            "target": torch.from_numpy(target)[None],
            "valid": torch.from_numpy(valid)[None],
        }


class Photos(Dataset[tuple[NDArray[np.uint8], NDArray[np.bool_]]]):
    """Whole H×W×3 photos with their H×W masks."""

    def __init__(self, samples: Sequence[Sample]):
        self.samples = samples

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        return self.samples[index].read()
