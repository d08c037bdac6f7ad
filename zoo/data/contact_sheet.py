"""Labels drawn over their photos, to see that they were read as they were meant."""

from pathlib import Path

import numpy as np

from zoo.data.labelled import LabelledData
from zoo.data.splitting import Row
from zoo.imaging.overlay import CRACK_COLOUR, overlay
from zoo.imaging.sheets import PANEL, Colour, save_sheet

SHOWN = 16
COLOURS: tuple[Colour, ...] = (CRACK_COLOUR, (0, 110, 255), (0, 180, 70), (235, 160, 0), (170, 60, 230), (0, 190, 200))


def _choose(data: LabelledData) -> list[Row]:
    """The most heavily marked photo of each class, one that EXIF turns, and then an even spread."""
    rows = data.rows
    heaviest = [max(rows, key=lambda row: row.pixels[channel]) for channel in range(len(data.classes))]
    turned = [row for row in rows if row.sample.orientation > 1][:1]
    spread = [rows[index] for index in np.linspace(0, len(rows) - 1, SHOWN).astype(int)]
    return list({row.name: row for row in (*heaviest, *turned, *spread)}.values())[:SHOWN]


def save_contact_sheet(data: LabelledData, path: Path) -> None:
    """Write a JPEG of some of the photos, with a colour for each class."""
    key = {name: COLOURS[channel % len(COLOURS)] for channel, name in enumerate(data.classes)}
    panels = []
    for row in _choose(data):
        photo, marked = row.sample.read_classes()
        for plane, colour in zip(marked[1:], list(key.values())[1:], strict=True):
            photo = overlay(photo, plane, colour=colour)
        panels.append((overlay(photo, marked[0], PANEL), f"{row.name} ({row.split})"))
    save_sheet(panels, key, path)
