"""The datamodules of classification: a folder a class, and squares around RDD2022's boxes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch.utils.data import Dataset

from zoo.classification.augmentation import ClassAugmentation
from zoo.classification.datasets import ClassedPhotos, Pictures
from zoo.data import rdd2022
from zoo.data.labels.options import LabelOptions
from zoo.data.samples import ClassedPhoto, Split
from zoo.datamodule import OwnLabels, RddLabels, ZooDataModule


class ClassificationDataModule(ZooDataModule):
    """Endless pictures to train on, and whole ones to score. Subclasses say which photos.

    Args:
        crop_size: The side of the training pictures, which becomes the model's input size.
        augmentation: Defaults to `ClassAugmentation()`. It never touches validation or test rows.
        balance: How far rare classes are drawn more often: 0 not at all, 1 until all classes are drawn alike.
        cache_gb: Decoded pictures that each loading process keeps.
    """

    task = "classification"

    def __init__(
        self,
        crop_size: int = 224,
        augmentation: ClassAugmentation | None = None,
        balance: float = 0.5,
        cache_gb: float = 2.0,
        **loading: Any,
    ):
        super().__init__(crop_size=crop_size, **loading)
        self.augmentation, self.balance, self.cache_gb = augmentation or ClassAugmentation(), balance, cache_gb

    def photos(self, split: Split) -> Sequence[ClassedPhoto]:
        """The rows of a split."""
        raise NotImplementedError

    def crops(self, lanes: int) -> Dataset[Any]:
        photos, budget = self.photos("train"), self.cache_gb * 2**30
        return Pictures(photos, self.classes, self.crop_size, self.augmentation, self.balance, self.seed, budget)

    def scored(self, split: Split) -> dict[str, ClassedPhotos]:
        return {"all": ClassedPhotos(self.photos(split))}


class ThermalDataModule(OwnLabels, ClassificationDataModule):
    """A folder for each class, of plain photos, FLIR files, temperature files or pairs.

    Args:
        path: The folder that holds the classes' folders, or the name of such a named set.
        labels: Its `input` says what the model sees of each file, and `blocks` keeps consecutive frames together.
        split_file: A CSV with the columns `image` and `split`, as a run saves one. Without it the folders' own split
            is used, or else a seeded 60:20:20 that is even over the classes and keeps groups whole.
        looks_down: The camera looks straight down, so photos may also be turned and flipped upside down.
    """

    def __init__(
        self,
        path: str | Path,
        labels: LabelOptions | None = None,
        split_file: str | Path | None = None,
        looks_down: bool = False,
        **loading: Any,
    ):
        super().__init__(**loading)
        self.path, self.labels, self.split_file, self.looks_down = path, labels, split_file, looks_down

    def photos(self, split: Split) -> Sequence[ClassedPhoto]:
        return [replace(photo, looks_down=self.looks_down) for photo in self.having(split).classed(split)]


class RddCropsDataModule(RddLabels, ClassificationDataModule):
    """The square around each of RDD2022's boxes, in the split that keeps each place whole.

    Args:
        root: The folder that holds `rdd2022`. Defaults to the environment's `CRACKZOO_DATA`.
    """

    def __init__(self, root: str | Path | None = None, **loading: Any):
        super().__init__(**loading)
        self.root = root

    def photos(self, split: Split) -> Sequence[ClassedPhoto]:
        return rdd2022.crops(split, self.root)
