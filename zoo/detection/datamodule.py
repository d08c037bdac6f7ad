"""What every detection datamodule shares, and the one for RDD2022."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import Dataset

from zoo.config import DETECTOR_SIDE
from zoo.data import rdd2022
from zoo.data.samples import BoxedPhoto, Split
from zoo.datamodule import RddLabels, ZooDataModule
from zoo.detection.datasets import BoxedPhotos, Mosaics, collate
from zoo.detection.mosaic import BoxAugmentation
from zoo.errors import UsageError
from zoo.imaging.boxes import sides
from zoo.imaging.photos import count_pixels

ANCHOR_PHOTOS = 2000  # enough to fit anchors to


class DetectionDataModule(ZooDataModule):
    """Endless mosaics to train on, and whole photos to score, a loader a subset. Subclasses say which photos.

    Args:
        crop_size: The side of the training pictures, from 128, which becomes the model's input size.
        augmentation: Defaults to `BoxAugmentation()`.
        cache_gb: Decoded photos that each loading process keeps.
    """

    task = "detection"
    collate = staticmethod(collate)

    def __init__(
        self,
        crop_size: int = DETECTOR_SIDE,
        augmentation: BoxAugmentation | None = None,
        cache_gb: float = 2.0,
        **loading: Any,
    ):
        super().__init__(crop_size=crop_size, **loading)
        if crop_size < 128:
            raise UsageError("A detector's crop_size must be 128, 160, 192, ...")
        self.augmentation, self.cache_gb = augmentation or BoxAugmentation(), cache_gb

    def photos(self, split: Split) -> Sequence[BoxedPhoto]:
        """The rows of a split, with each subset's together."""
        raise NotImplementedError

    def box_sizes(self) -> NDArray[np.floating]:
        """K×2 widths and heights of training boxes, as the network sees them."""
        photos = [photo for photo in self.photos("train") if len(photo.boxes.corners)]
        spread = photos[:: len(photos) // ANCHOR_PHOTOS + 1]
        return np.concatenate([sides(p.boxes.corners) * self.crop_size / count_pixels(p.photo) ** 0.5 for p in spread])

    def crops(self, lanes: int) -> Dataset[Any]:
        return Mosaics(
            self.photos("train"), self.classes, self.crop_size, self.augmentation, self.seed, self.cache_gb * 2**30
        )

    def scored(self, split: Split) -> dict[str, BoxedPhotos]:
        subsets, first = {}, 0
        for name, photos in groupby(self.photos(split), lambda photo: photo.subset):
            subsets[name] = BoxedPhotos(list(photos), first)
            first += len(subsets[name])
        return subsets


class RddDataModule(RddLabels, DetectionDataModule):
    """RDD2022, in the split that keeps each place whole.

    Args:
        root: The folder that holds `rdd2022`. Defaults to the environment's `CRACKZOO_DATA`.
        countries: The folders to train on. Every frame of one that the split does not list, such as Japan, is a
            training frame. Scores are always on the split's own rows.
    """

    def __init__(self, root: str | Path | None = None, countries: Sequence[str] = rdd2022.LISTED, **loading: Any):
        super().__init__(**loading)
        self.root, self.countries = root, countries
        self._photos: dict[Split, list[BoxedPhoto]] = {}

    def photos(self, split: Split) -> Sequence[BoxedPhoto]:
        if split not in self._photos:
            self._photos[split] = rdd2022.frames(
                split, self.root, self.countries if split == "train" else rdd2022.LISTED
            )
        return self._photos[split]
