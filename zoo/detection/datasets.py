"""Torch data sets over boxed photos: endless augmented pictures to train on, whole photos to score."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset, default_collate

from zoo.data.directions import turned_classes
from zoo.data.samples import BoxedPhoto
from zoo.detection.mosaic import BoxAugmentation, Frame, quarter_turn
from zoo.imaging.boxes import Boxes
from zoo.imaging.resizing import resize, size_with_area

CLEAN_WEIGHT = 0.35  # how often a frame without damage is drawn, beside one with
RAREST_WEIGHT = 3.0
AHEAD_WEIGHT = 1.5  # of a frame that looks ahead, where damage is smaller and harder, beside one that looks down


def draw_weights(photos: Sequence[BoxedPhoto]) -> NDArray[np.float64]:
    """How often to draw each photo: more if it shows a class that few others do."""
    shown = [np.unique(photo.boxes.classes) for photo in photos]
    counts = np.bincount(np.concatenate([[0], *shown]))
    rarity = np.minimum(np.sqrt(counts.max() / np.maximum(counts, 1)), RAREST_WEIGHT)
    views = np.where([photo.looks_down for photo in photos], 1, AHEAD_WEIGHT)
    return np.asarray(views * [rarity[classes].max(initial=CLEAN_WEIGHT) for classes in shown])


class Mosaics(Dataset[dict[str, Tensor]]):
    """Items of a uint8 `image`, its `boxes` and its `labels`. Item `i` depends only on `i` and the arguments."""

    def __init__(
        self,
        photos: Sequence[BoxedPhoto],
        classes: Sequence[str],
        side: int,
        augmentation: BoxAugmentation,
        seed: int,
        cache_bytes: float,
    ):
        self.photos, self.side, self.augmentation, self.seed = photos, side, augmentation, seed
        self._turned, self._odds = turned_classes(classes), np.cumsum(draw_weights(photos))
        self._kept: dict[int, Frame] = {}
        self._budget = cache_bytes

    def _frame(self, index: int) -> Frame:
        if index in self._kept:
            return self._kept[index]
        photo, boxes = np.asarray(self.photos[index].read()), self.photos[index].boxes
        needed = self.side * max(self.augmentation.scale[1], 1)
        if math.prod(photo.shape[:2]) > (1.2 * needed) ** 2:  # no view shows more detail than this
            size = size_with_area(photo.shape, needed)
            photo, boxes = (
                resize(photo, size),
                boxes._replace(corners=boxes.corners * np.tile(np.divide(size, photo.shape[1::-1]), 2)),
            )
        if self._budget > 0:
            self._kept[index], self._budget = (photo, boxes), self._budget - photo.nbytes
        return photo, boxes

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        rng, side, augmentation = np.random.default_rng([self.seed, index]), self.side, self.augmentation
        cuts = rng.integers(side // 4, side - side // 4, (2, int(rng.random() < augmentation.mosaic))).tolist()
        picture, parts = np.empty((side, side, 3), np.uint8), []
        for (left, right), (top, bottom) in product(*(pairwise([0, *cut, side]) for cut in cuts)):
            chosen = int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))
            frame, looks_down = self._frame(chosen), self.photos[chosen].looks_down
            if looks_down and self._turned is not None and rng.random() < augmentation.turns:
                frame = quarter_turn(frame, self._turned)
            picture[top:bottom, left:right], boxes = augmentation.piece(
                rng, frame, side, (right - left, bottom - top), looks_down
            )
            parts.append(boxes._replace(corners=boxes.corners + np.array([left, top] * 2)))
        boxes = Boxes.joined(parts)
        return {
            "image": torch.from_numpy(augmentation.finish(rng, picture)),
            "boxes": torch.from_numpy(boxes.corners).float(),
            "labels": torch.from_numpy(boxes.classes).long(),
        }


def collate(items: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    """A batch, whose boxes are padded to one length, of at least 1, with the label -1."""
    batch = {"image": default_collate([item["image"] for item in items]).permute(0, 3, 1, 2)}
    for key, blank, padding in (("boxes", torch.zeros(1, 4), 0), ("labels", torch.zeros(1).long(), -1)):
        batch[key] = pad_sequence([blank, *(item[key] for item in items)], batch_first=True, padding_value=padding)[1:]
    return batch


class BoxedPhotos(Dataset[tuple[Any, ...]]):
    """Whole photos with their boxes and places. Past the last come empty items, which keep processes in step."""

    def __init__(self, photos: Sequence[BoxedPhoto], first: int):
        self.photos, self.first = photos, first

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        if index >= len(self):
            return ()
        return self.photos[index].read(), self.photos[index].boxes, self.first + index
