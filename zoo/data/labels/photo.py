"""A user's photo with its labels, as a sample to train on or score."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from zoo.data.labels.classes import key
from zoo.data.labels.entries import parsing
from zoo.data.labels.shapes import Shape, bounds, draw
from zoo.data.labels.tones import Legend, count_tones
from zoo.data.samples import Sample
from zoo.errors import DataError
from zoo.imaging.boxes import Boxes, sides, turn_boxes_upright
from zoo.imaging.fusion import read_input
from zoo.imaging.photos import turn_upright

MOST_BOXES = 1000


@dataclass(frozen=True)
class Reading:
    """How all the labels of a data set are read.

    Attributes:
        channels: By a shape's name.
        legend: For mask images.
        task: For detection, each shape stands for the box around it. For classification, a photo has one, its class.
        numbering: The name of each class number, in a format that has them.
    """

    classes: tuple[str, ...]
    channels: Mapping[str, int]
    legend: Legend | None
    line_width: float
    task: str = "segmentation"
    numbering: Mapping[str, str] = field(default_factory=dict)
    input: str = "rgb"


@dataclass(frozen=True, kw_only=True)
class LabelledPhoto(Sample):
    """`label` is the file that speaks of the photo, or None if it has no cracks.

    Attributes:
        shapes: None if `label` is a mask image.
        size: The width and height of the upright photo.
        orientation: The EXIF orientation that the labels still need, because they were drawn without it.
        number: What its label file calls it, if not its name.
    """

    reading: Reading = field(compare=False)
    shapes: tuple[Shape, ...] | None = field(compare=False)
    size: tuple[int, int]
    orientation: int = 1
    number: str = ""

    @property
    def has_mask(self) -> bool:
        return True

    def read_boxes(self) -> Boxes:
        """The boxes in the upright photo, cut to it. One with no area, which a stray click leaves, is dropped."""
        reading, size = self.reading, self.size[::-1] if self.orientation > 4 else self.size
        shapes = [shape for shape in self.shapes or () if key(shape.name) in reading.channels]
        with parsing(self.label or self.photo, f"the boxes of {self.photo.name}"):
            corners = [bounds(shape, size, reading.line_width) for shape in shapes]
            boxes = Boxes.labelled(corners, [reading.channels[key(shape.name)] for shape in shapes])
            boxes = boxes.take((sides(boxes.corners) > 0).all(axis=1))
            inside = boxes.corners.clip(0, size * 2)
            if (sides(inside) <= 0).any():
                raise ValueError(f"a box lies outside the photo, which is {size[0]}×{size[1]} px")
            if len(inside) > MOST_BOXES:
                raise ValueError(f"it has {len(inside):,} boxes, over the limit of {MOST_BOXES:,} for a photo")
        return boxes._replace(corners=turn_boxes_upright(inside, self.size, self.orientation))

    def read_labels(self) -> NDArray[np.bool_]:
        """The C×H×W masks of the upright photo."""
        reading, count = self.reading, len(self.reading.classes)
        size = self.size[::-1] if self.orientation > 4 else self.size
        if self.label is None:
            return np.zeros((count, *self.size[::-1]), bool)
        if reading.task == "detection":
            marked, boxes = np.zeros((count, *self.size[::-1]), bool), self.read_boxes()
            for (left, top, right, bottom), channel in zip(
                np.rint(boxes.corners).astype(int), boxes.classes, strict=True
            ):
                marked[channel, top:bottom, left:right] = True
            return marked
        if self.shapes is None and reading.legend:
            marked = reading.legend.read(self.label, count)
        else:
            marked = np.zeros((count, *size[::-1]), bool)
            with parsing(self.label, f"the labels of {self.photo.name}"):
                for channel in range(count):
                    if own := [s for s in self.shapes or () if reading.channels.get(key(s.name)) == channel]:
                        marked[channel] = draw(own, size, reading.line_width)
        if marked.shape[:0:-1] != size:
            raise DataError(f"{self.label} has changed size since it was checked. Run the command again.")
        return np.ascontiguousarray(turn_upright(marked, self.orientation))

    def count_labels(self) -> tuple[int, ...]:
        """The pixels that each class marks, or its boxes. This also finds out whether the labels can be read."""
        if self.reading.task == "classification":
            own = [self.reading.channels[key(shape.name)] for shape in self.shapes or ()]
            return tuple(own.count(channel) for channel in range(len(self.reading.classes)))
        if self.reading.task == "detection":
            return tuple(np.bincount(self.read_boxes().classes, minlength=len(self.reading.classes)).tolist())
        if self.label and (legend := self.reading.legend) and legend.background:
            return legend.count(count_tones(self.label), len(self.reading.classes))
        return tuple(int(np.count_nonzero(plane)) for plane in self.read_labels())

    def read_classes(self) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        return read_input(self.photo, self.reading.input), self.read_labels()

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        photo, marked = self.read_classes()
        return photo, np.asarray(marked[["crack" in name for name in self.reading.classes]].any(axis=0))
