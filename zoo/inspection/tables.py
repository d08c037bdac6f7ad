"""`images.csv` and `cracks.csv`, written a photo at a time."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from crackzoo_hub.staging import staged
from zoo.inspection.cracks import Crack
from zoo.inspection.findings import Finding
from zoo.inspection.outputs import CRACKS, IMAGES

IMAGE_COLUMNS = (
    "image",
    "status",
    "width_px",
    "height_px",
    "cracks",
    "length_px",
    "max_width_px",
    "length_mm",
    "max_width_mm",
    "cracked_share",
    "severity",
    "error",
)
CRACK_COLUMNS = ("image", "crack", *(field.name for field in fields(Crack)))


def as_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _cell(column: str, value: object) -> object:
    if column == "label":
        return as_cell(value)
    decimals = {"mm": 4, "score": 4, "share": 6}.get(column.rpartition("_")[2], 2)
    return f"{value:.{decimals}f}" if isinstance(value, float) else value


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula. With "./" in front it is text, and the same path."""
    return f"./{name}" if name.lstrip().startswith(("=", "+", "-", "@")) or name[:1].isspace() else name


def _image_row(finding: Finding, scale: float | None) -> dict[str, object]:
    if finding.error:
        return {"status": "failed", "error": finding.error}
    length, widest = finding.length_px, finding.max_width_px
    return {
        "status": "ok",
        "width_px": finding.width,
        "height_px": finding.height,
        "cracks": len(finding.cracks),
        "length_px": length,
        "max_width_px": widest,
        "length_mm": scale and length * scale,
        "max_width_mm": scale and widest and widest * scale,
        "cracked_share": finding.cracked_share,
        "severity": finding.severity,
    }


@contextmanager
def open_table(path: Path, columns: Sequence[str]) -> Iterator[Callable[[str, Mapping[str, object]], None]]:
    """Give a function that adds a row for a photo. The table replaces an earlier one when the block ends well."""
    # Excel reads UTF-8 only after a byte-order mark.
    with staged(path) as new, new.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writerow({column: as_cell(column) for column in columns})
        yield lambda image, row: writer.writerow({"image": _as_text(image)} | {k: _cell(k, v) for k, v in row.items()})


@contextmanager
def open_tables(out: Path, mm_per_pixel: float | None) -> Iterator[Callable[[Finding], None]]:
    """Give a function that adds a segmenter's finding to both tables."""
    with open_table(out / IMAGES, IMAGE_COLUMNS) as image_row, open_table(out / CRACKS, CRACK_COLUMNS) as crack_row:

        def add(finding: Finding) -> None:
            image_row(finding.name, _image_row(finding, mm_per_pixel))
            for number, crack in enumerate(finding.cracks, 1):
                crack_row(finding.name, {"crack": number, **vars(crack)})

        yield add


@contextmanager
def open_class_table(out: Path, classes: Sequence[str]) -> Iterator[Callable[[Finding], None]]:
    """Give a function that adds a classifier's finding."""
    columns = (
        "image",
        "status",
        "width_px",
        "height_px",
        "label",
        "score",
        *(f"{name}_score" for name in classes),
        "error",
    )
    with open_table(out / IMAGES, columns) as image_row:

        def add(finding: Finding) -> None:
            scores = {f"{name}_score": value for name, value in finding.probabilities.items()}
            found = {"label": finding.label, "score": max(scores.values(), default=None), **scores}
            size = {"status": "ok", "width_px": finding.width, "height_px": finding.height}
            image_row(finding.name, {"status": "failed", "error": finding.error} if finding.error else size | found)

        yield add
