"""Pascal VOC: an XML file of boxes for each photo."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree import ElementTree

from zoo.data.labels.entries import Entry, parsing
from zoo.data.labels.folder import Folder
from zoo.data.labels.shapes import Shape, box


class Annotation(NamedTuple):
    """`size` is the width and height that the boxes were drawn on. Some tools write none, or zeros."""

    filename: str
    shapes: tuple[Shape, ...]
    size: tuple[int, int] | None


def parse(path: Path) -> Annotation:
    """Read one file."""
    with parsing(path, "Pascal VOC XML"):
        root, shapes = ElementTree.parse(path).getroot(), []
        for drawn in root.iterfind("object"):
            values = {each.tag: each.text or "" for each in (*drawn, *drawn.iterfind("bndbox/*"))}
            shapes.append(box(values["name"].strip(), [float(values[key]) for key in ("xmin", "ymin", "xmax", "ymax")]))
        width, height = (int(float(root.findtext(f"size/{side}", "").strip() or 0)) for side in ("width", "height"))
        return Annotation(
            root.findtext("filename", "").strip(), tuple(shapes), (width, height) if width and height else None
        )


def read(folder: Folder, files: list[Path]) -> Iterator[Entry]:
    """An entry for each file. Its own name counts before the name in it, which renaming leaves stale."""
    missing = []
    for path in files:
        written, shapes, size = parse(path)
        own = folder.photos_named(path.stem) and path.stem != PureWindowsPath(written).stem
        if photo := folder.find_photo(path.stem if own else written, path):
            yield Entry(photo, path, shapes, size)
        else:
            missing.append(path)
    folder.note(missing, "Pascal VOC file(s) have no photo, and are left out.")
