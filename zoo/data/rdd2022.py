"""RDD2022's frames and boxes, in its publishers' layout: a folder a country."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zoo.config import ROAD_DAMAGE
from zoo.data.catalog import named_set
from zoo.data.labels import voc
from zoo.data.labels.classes import RDD_CODES, key
from zoo.data.samples import BoxedPhoto, ClassedPhoto, Split
from zoo.errors import DataError
from zoo.imaging.boxes import Boxes, sides
from zoo.imaging.photos import opened

NAME = "rdd2022"
LISTED = ("China_Drone", "China_MotorBike", "Czech", "India")  # the countries in the split
SMALLEST_CROP = 64  # px
CROP_NOTE = (
    f"A sample is the square around a box: its longer side, at least {SMALLEST_CROP} px, shifted to lie in the frame."
)
LOOKING_DOWN = ("China_Drone", "China_MotorBike")


def _frame(photo: Path) -> BoxedPhoto:
    country, label = photo.parents[2].name, named_set(NAME).label
    assert label
    shapes = [shape for shape in voc.parse(label(photo)).shapes if key(shape.name) in RDD_CODES]
    classes = [ROAD_DAMAGE.index(RDD_CODES[key(shape.name)]) for shape in shapes]
    return BoxedPhoto(
        photo, Boxes.labelled([shape.points for shape in shapes], classes), country, country in LOOKING_DOWN
    )


def frames(
    split: Split, root: str | os.PathLike[str] | None = None, countries: Sequence[str] = LISTED
) -> list[BoxedPhoto]:
    """A split's frames from some countries, with the boxes of the five classes. An unlisted country is given whole."""
    listed = [sample.photo for sample in named_set(NAME).samples(split, root)]
    photos = []
    for country in countries:
        folder = listed[0].parents[3] / country / "train" / "images"
        own = [p for p in listed if p.parent == folder] if country in LISTED else sorted(folder.glob("[!.]*.jpg"))
        if not own:
            raise DataError(f"There are no frames in {folder}. Unpack RDD2022's {country} there, or leave it out.")
        photos += own
    return list(map(_frame, photos))


def crops(split: Split, root: str | os.PathLike[str] | None = None) -> list[ClassedPhoto]:
    """The square around each box, shifted to lie in the frame, so that a box's shape does not give its class away."""
    found = []
    for frame in frames(split, root):
        if not len(frame.boxes.classes):
            continue
        with opened(frame.photo) as image:
            size = np.array(image.size)
        for corners, label in zip(frame.boxes.corners, frame.boxes.classes.tolist(), strict=True):
            side = min(max(int(sides(corners).max()), SMALLEST_CROP), int(size.min()))
            left, top = np.rint((corners[:2] + corners[2:] - side) / 2).clip(0, size - side).astype(int).tolist()
            found.append(ClassedPhoto(frame.photo, label, looks_down=frame.looks_down, window=(left, top, side)))
    return found
