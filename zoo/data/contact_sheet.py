"""Labels drawn over their photos, to see that they were read as they were meant."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zoo.data.labelled import LabelledData
from zoo.data.labels.photo import LabelledPhoto
from zoo.data.splitting import Row
from zoo.imaging.fusion import read_input
from zoo.imaging.overlay import class_colour, draw_boxes, overlay, shrunk
from zoo.imaging.sheets import PANEL, save_sheet

SHOWN = 16


def _choose(data: LabelledData) -> list[Row]:
    """The most heavily marked photo of each class, one that EXIF turns, and then an even spread."""
    rows = data.rows
    heaviest = [max(rows, key=lambda row: row.pixels[channel]) for channel in range(len(data.classes))]
    turned = [row for row in rows if row.sample.orientation > 1][:1]
    spread = [rows[index] for index in np.linspace(0, len(rows) - 1, SHOWN).astype(int)]
    return list({row.name: row for row in (*heaviest, *turned, *spread)}.values())[:SHOWN]


def _picture(sample: LabelledPhoto) -> NDArray[np.uint8]:
    if sample.reading.task == "classification":
        return shrunk(np.ascontiguousarray(read_input(sample.photo, sample.reading.input)[..., :3]), PANEL)
    if sample.reading.task == "detection":
        boxes = sample.read_boxes()
        return draw_boxes(
            read_input(sample.photo, sample.reading.input),
            boxes.corners,
            list(map(class_colour, boxes.classes)),
            (),
            PANEL,
        )
    photo, marked = sample.read_classes()
    for channel in range(1, len(marked)):
        photo = overlay(photo, marked[channel], colour=class_colour(channel))
    return overlay(photo, marked[0], PANEL)


def save_contact_sheet(data: LabelledData, path: Path) -> None:
    """Write a JPEG of some of the photos, with a colour for each class."""
    key = {name: class_colour(channel) for channel, name in enumerate(data.classes) if data.task != "classification"}
    save_sheet([(_picture(row.sample), f"{row.name} ({row.split})") for row in _choose(data)], key, path)
