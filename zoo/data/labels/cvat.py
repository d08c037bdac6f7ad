"""CVAT's own XML, for images and for video whose frames were exported with it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from zoo.data.labels.entries import Entry, parsing
from zoo.data.labels.folder import Folder
from zoo.data.labels.shapes import Shape, box, ellipse, outline, patch
from zoo.imaging.photos import MAX_PIXELS


def _shape(name: str, drawn: ElementTree.Element) -> Shape:
    values = drawn.attrib
    match drawn.tag:
        case "polygon" | "polyline":
            points = [float(number) for number in values["points"].replace(";", ",").split(",")]
            return outline(name, points, closed=drawn.tag == "polygon")
        case "ellipse":
            x, y, *radii = (float(values[key]) for key in ("cx", "cy", "rx", "ry"))
            return ellipse(name, (x, y), radii, float(values.get("rotation", 0)))
        case "box":
            first, last = (complex(float(values[f"x{end}"]), float(values[f"y{end}"])) for end in ("tl", "br"))
            half, turn = (last - first) / 2, np.exp(1j * np.radians(float(values.get("rotation", 0))))
            corners = first + half + turn * np.array([half, -half, half.conjugate(), -half.conjugate()])
            return box(name, np.stack([corners.real, corners.imag], axis=1))
        case "mask":
            runs = [int(run) for run in values["rle"].split(",")]  # by rows, background first
            left, top, width, height = (int(float(values[key])) for key in ("left", "top", "width", "height"))
            if not sum(runs) == width * height <= MAX_PIXELS:
                raise ValueError(f"the runs of a mask of {name!r} do not add up to {width}×{height}")
            return patch(name, np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width), (left, top))
    return Shape(name, "box")


def _frames(root: ElementTree.Element) -> Iterator[tuple[str, list[Shape], tuple[int, int] | None, str]]:
    """Each frame's name, shapes, size and subset."""
    for image in root.iterfind("image"):
        shapes = [_shape(drawn.attrib["label"], drawn) for drawn in image if drawn.tag != "tag"]
        size = int(image.attrib["width"]), int(image.attrib["height"])
        yield image.attrib["name"], shapes, size, image.get("subset", "")
    tracked: dict[tuple[int, str], list[Shape]] = defaultdict(list)
    for track in root.iterfind("track"):
        for drawn in track.iterfind("*[@frame]"):
            if drawn.get("outside") != "1":  # the last place of something that has left the picture
                tracked[int(drawn.attrib["frame"]), track.get("subset", "")].append(
                    _shape(track.attrib["label"], drawn)
                )
    for (frame, subset), shapes in tracked.items():
        yield f"frame_{frame:06}", shapes, None, subset


def read(folder: Folder, files: list[Path]) -> Iterator[Entry]:
    """An entry for each frame of each file."""
    for path in files:
        missing = []
        with parsing(path, "CVAT XML"):
            for name, shapes, size, subset in _frames(ElementTree.parse(path).getroot()):
                if photo := folder.find_photo(name, path, subset):
                    yield Entry(photo, path, tuple(shapes), size, subset, doubtful=not shapes)
                else:
                    missing.append(name)
        folder.note(missing, f"photo(s) that {path} lists are not under {folder.root}; export with Save images.")
