"""`images.csv` and `cracks.csv`, written a photo at a time."""

import csv
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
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


def _cell(column: str, value: object) -> object:
    decimals = {"mm": 4, "share": 6}.get(column.rpartition("_")[2], 2)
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
def open_tables(out: Path, mm_per_pixel: float | None) -> Iterator[Callable[[Finding], None]]:
    """Give a function that adds a finding's rows. The tables replace earlier ones when the block ends well."""
    with ExitStack() as stack:

        def table(name: str, columns: tuple[str, ...]) -> Callable[[str, dict[str, object]], None]:
            path = stack.enter_context(staged(out / name))
            # Excel reads UTF-8 only after a byte-order mark.
            file = stack.enter_context(path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline=""))
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            return lambda image, row: writer.writerow(
                {"image": _as_text(image)} | {k: _cell(k, v) for k, v in row.items()}
            )

        image_row, crack_row = table(IMAGES, IMAGE_COLUMNS), table(CRACKS, CRACK_COLUMNS)

        def add(finding: Finding) -> None:
            image_row(finding.name, _image_row(finding, mm_per_pixel))
            for number, crack in enumerate(finding.cracks, 1):
                crack_row(finding.name, {"crack": number, **vars(crack)})

        yield add
