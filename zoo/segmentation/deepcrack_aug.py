"""DeepCrack-AUG: every training photo at eight turns of 45°, each also flipped."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from torch.utils.data import Dataset

from zoo.config import TrainingData
from zoo.data.catalog import named_set
from zoo.data.crops import turn, unpack
from zoo.data.labelled import LabelledData
from zoo.data.labels.options import LabelOptions
from zoo.data.labels.reading import read_labelled
from zoo.data.samples import Sample, Split
from zoo.segmentation.augmentation import Augmentation
from zoo.segmentation.datamodule import SegmentationDataModule
from zoo.segmentation.datasets import DecodedPhotos, Item, to_item

NAME = "deepcrack-aug"
VIEWS = 16
PAPER_SIZE = (544, 384)


class Views(Dataset[Item]):
    """All 16 views of every photo, shuffled anew for each pass, without end.

    With a `side`, an item is a square from anywhere in the view, and half of them are enlarged by up to `zoom`.
    Without, it is the whole view of the photo resized to 544×384. Corners that the turn leaves empty are mirrored.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        side: int | None,
        augmentation: Augmentation | None,
        seed: int,
        zoom: float = 1.0,
    ):
        self.samples, self.side, self.augmentation, self.seed, self.zoom = samples, side, augmentation, seed, zoom
        self._photos, self._pass, self._order = DecodedPhotos(), -1, np.arange(0)

    def __getitem__(self, index: int) -> Item:
        number, place = divmod(index, VIEWS * len(self.samples))
        if number != self._pass:
            self._pass, self._order = (
                number,
                np.random.default_rng([self.seed, 0, number]).permutation(VIEWS * len(self.samples)),
            )
        row, view = divmod(int(self._order[place]), VIEWS)
        rng, (layers,) = np.random.default_rng([self.seed, 1, index]), self._photos[self.samples[row]].layers
        size = (self.side, self.side) if self.side else PAPER_SIZE
        if not self.side:
            layers = np.asarray(cv2.resize(layers, PAPER_SIZE, interpolation=cv2.INTER_AREA))
        frame = np.array(layers.shape[1::-1])
        room = np.maximum(frame - size, 0)
        centre = np.minimum(frame, size) / 2 - 0.5 + rng.integers(room + 1)
        scale = self.zoom ** max(rng.uniform(-1, 1), 0) if self.side and self.zoom > 1 else 1.0
        turned = turn(layers, centre, size, 45 * (view // 2), scale)
        photo, marked = unpack([np.asarray(cv2.flip(turned, 1)) if view % 2 else turned], 1)
        target = (marked >= 112).astype(np.float32)  # under half, or a 1-px line would break up at 45°
        return to_item(*self.augmentation(rng, photo, target)) if self.augmentation else to_item(photo, target)


class DeepCrackAugDataModule(SegmentationDataModule):
    """The data of DeepCrack-GND's paper. Only training rows are turned, so no view of a scored photo is trained on.

    Args:
        root: The folder that holds the four public sets that stand in for the paper's, each with its own split.
        path: In their place, a folder of the authors' photos and masks, before any turning. It is split 7:3 into
            training and test rows, and a tenth of the training rows is kept for validation.
        whole: Train on whole views at 544×384, as the paper does, and not on crops.
        zoom: Enlarge half of the crops by up to this, which teaches wide cracks. The paper does not.
    """

    def __init__(
        self,
        root: str | Path | None = None,
        path: str | Path | None = None,
        whole: bool = False,
        zoom: float = 1.0,
        **loading: Any,
    ):
        super().__init__(**loading)
        self.root, self.path, self.whole, self.zoom = root, path, whole, zoom

    @cached_property
    def labelled(self) -> LabelledData | None:
        """The authors' photos, if `path` names them."""
        if self.path is None:
            return None
        options = LabelOptions(format="masks")
        return read_labelled(self.path, options).divided(self.seed, shares=(0.1, 0.3)).checked()

    @property
    def training_data(self) -> list[TrainingData]:
        """Credit and terms, which a model records when it is fitted."""
        return (self.labelled or named_set(NAME)).credits

    def _rows(self, split: Split) -> Sequence[Sample]:
        return self.labelled.samples(split) if self.labelled else named_set(NAME).samples(split, self.root)

    def crops(self, lanes: int) -> Dataset[Item]:
        side = None if self.whole else self.crop_size
        return Views(self._rows("train"), side, self.augmentation, self.seed, self.zoom)

    def scored_rows(self, split: Split) -> dict[str, Sequence[Sample]]:
        return {NAME: self._rows(split)}
