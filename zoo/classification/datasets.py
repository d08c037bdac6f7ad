"""Torch data sets over classed photos: endless augmented pictures to train on, whole ones to score."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from zoo.classification.augmentation import ClassAugmentation
from zoo.data.directions import turned_classes
from zoo.data.samples import ClassedPhoto
from zoo.imaging.fusion import Layers
from zoo.imaging.resizing import resize


class Pictures(Dataset[dict[str, Tensor]]):
    """Items of a uint8 `image` and its `label`. Item `i` depends only on `i` and the arguments.

    Args:
        balance: 0 draws every photo alike, and 1 every class alike.
    """

    def __init__(
        self,
        photos: Sequence[ClassedPhoto],
        classes: Sequence[str],
        side: int,
        augmentation: ClassAugmentation,
        balance: float,
        seed: int,
        cache_bytes: float,
    ):
        self.photos, self.side, self.augmentation, self.seed = photos, side, augmentation, seed
        labels = [photo.label for photo in photos]
        self._turned, self._odds = turned_classes(classes), np.cumsum(np.bincount(labels)[labels] ** -float(balance))
        self._kept: dict[int, Layers] = {}
        self._budget = cache_bytes

    def _layers(self, index: int) -> Layers:
        if index in self._kept:
            return self._kept[index]
        size = (round(1.15 * self.side),) * 2  # keeps detail for a zoom
        layers = Layers(*(None if each is None else resize(each, size) for each in self.photos[index].layers()))
        if self._budget > 0:
            self._kept[index] = layers
            self._budget -= sum(each.nbytes for each in layers if each is not None)
        return layers

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        rng = np.random.default_rng([self.seed, index])
        photo = self.photos[chosen := int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))]
        turn, upend = ((rng.random(2) < 0.5) & photo.looks_down).tolist()
        turn = turn and self._turned is not None
        picture = self.augmentation(rng, self._layers(chosen), photo.input, self.side, turn, upend)
        label = self._turned[photo.label] if turn and self._turned is not None else photo.label
        return {"image": torch.from_numpy(picture).permute(2, 0, 1), "label": torch.tensor(int(label))}


class ClassedPhotos(Dataset[tuple[Any, ...]]):
    """Whole pictures with their labels. Past the last come empty items, which keep processes in step."""

    def __init__(self, photos: Sequence[ClassedPhoto]):
        self.photos = photos

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        return (self.photos[index].read(), self.photos[index].label) if index < len(self) else ()
