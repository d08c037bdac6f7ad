"""`report.html`: one file, with no scripts and nothing to fetch."""

import pickle
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray

from crackzoo_hub.staging import staged
from zoo.imaging.overlay import class_colour
from zoo.inspection import grading
from zoo.inspection.findings import Finding, Totals

PAGES = {"segmentation": "cracks.html", "detection": "boxes.html", "classification": "classes.html"}
PICTURE_SIDE = 900
MOST_PICTURES = 1000  # further photos are listed without one, which keeps the file within a browser's reach
MOST_CRACKS = 12  # listed and numbered for each photo


def picture(draw: Callable[[int], NDArray[np.uint8]], found: bool) -> bytes:
    """A JPEG of what `draw` gives for a longest side. Photos in which nothing was found get a smaller one."""
    drawn = draw(PICTURE_SIDE if found else PICTURE_SIDE // 3)
    return cv2.imencode(".jpg", cv2.cvtColor(drawn, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 72])[1].tobytes()


class Report:
    """Collects findings in `spool`, a private temporary file, so that memory does not grow with the photos."""

    def __init__(self, spool: IO[bytes]):
        self._spool = spool
        self._index: list[tuple[tuple[int, float], int]] = []
        self._failures: list[Finding] = []

    def add(self, finding: Finding) -> None:
        """Keep one more photo."""
        if finding.error:
            self._failures.append(finding)
        else:
            self._index.append((finding.badness, self._spool.tell()))
            pickle.dump(finding, self._spool)

    def _worst_first(self) -> Iterator[Finding]:
        for rank, (_, position) in enumerate(sorted(self._index, key=lambda entry: entry[0], reverse=True)):
            self._spool.seek(position)
            finding: Finding = pickle.load(self._spool)
            yield finding if rank < MOST_PICTURES else replace(finding, picture=b"")

    def write(self, path: Path, totals: Totals, settings: dict[str, Any]) -> None:
        """Render the page."""
        pages = Environment(
            loader=PackageLoader("zoo.inspection"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        pages.filters["base64"] = lambda content: b64encode(content).decode()
        page = pages.get_template(PAGES[settings["task"]]).generate(
            findings=self._worst_first(),
            failures=self._failures,
            totals=totals,
            grading=grading,
            colour=class_colour,
            most_pictures=MOST_PICTURES,
            most_cracks=MOST_CRACKS,
            **settings,
        )
        with staged(path) as temporary, temporary.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(page)
