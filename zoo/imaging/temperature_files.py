"""Temperatures that other software exported, as a CSV or a floating-point TIFF."""

import csv
import re
from itertools import dropwhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zoo.errors import ImageError

MOST_BYTES = 200 * 2**20
LIKE_KELVIN = 230  # no whole scene is this hot in °C
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)
_OTHER_UNIT = re.compile(r"°\s*F\b|fahrenheit|kelvin|[(\[][FK][)\]]", re.IGNORECASE)


def checked(values: NDArray[np.floating], name: str) -> NDArray[np.float32]:
    """H×W °C, if that is what the values can be."""
    if not (np.isfinite(values).all() and values.min() > -273.15 and values.max() < 5000):
        raise ImageError(f"Cannot read {name}: some of its values are not temperatures. Export every pixel in °C.")
    if values.min() > LIKE_KELVIN:
        raise ImageError(
            f"Cannot read {name}: its values start at {values.min():g}, as kelvins would. Export it in °C."
        )
    return np.asarray(values, np.float32)


def _numbers(cells: list[str]) -> list[str]:
    """A row without a label before it, such as "Frame 1", or a separator after it."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells[1:] if cells and not _NUMBER.fullmatch(cells[0]) else cells


def read_csv(path: Path) -> NDArray[np.float32]:
    """H×W °C from a row of numbers for each row of pixels. Lines of text above them are passed over."""
    remedy = "Export a row of temperatures in °C for each row of pixels."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it is over the limit of {MOST_BYTES // 2**20} MB")
        text = path.read_text("utf-8-sig", "replace").replace("\N{MINUS SIGN}", "-")
        if unit := _OTHER_UNIT.search(text[:4000].replace("\ufffd", "°")):
            raise ValueError(f"it is in {unit[0]}")
        lines = text.rstrip().splitlines() or [""]
        delimiter = next(
            (each for each in "\t;," if each in lines[len(lines) // 2]), " "
        )  # with ";", a comma is decimal
        rows = filter(None, map(_numbers, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
        table = list(dropwhile(lambda row: sum(bool(_NUMBER.fullmatch(cell)) for cell in row) < 8, rows))
        if table and table[0] in ([str(n) for n in range(first, first + len(table[0]))] for first in (0, 1)):
            table = [row[-len(table[0]) :] for row in table[1:]]  # its columns, and perhaps its rows, were numbered
        if len(table) < 8 or len(set(map(len, table))) > 1:
            raise ValueError("it is not a table of at least 8×8 numbers, with rows of one length")
        if wrong := [cell for row in table for cell in row if not _NUMBER.fullmatch(cell)]:
            raise ValueError(f"the value {wrong[0]!r} is not a number")
        return checked(np.array([[float(cell.replace(",", ".")) for cell in row] for row in table]), str(path))
    except ImageError:
        raise
    except (OSError, ValueError, csv.Error) as error:
        raise ImageError(f"Cannot read {path}: {str(error)[:200]}. {remedy}") from error
