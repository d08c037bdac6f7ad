"""LabelMe: a JSON file for each photo."""

import json
import math
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from zoo.data.labels.entries import Entry, parsing
from zoo.data.labels.folder import Folder
from zoo.data.labels.shapes import Shape, box, ellipse, outline, patch
from zoo.imaging.photos import open_upright


def _shape(drawn: dict[str, Any]) -> Shape:
    name, points = str(drawn["label"]), drawn["points"]
    match drawn.get("shape_type") or "polygon":
        case "polygon":
            return outline(name, points)
        case "line" | "linestrip":
            return outline(name, points, closed=False)
        case "rectangle":
            return box(name, points)
        case "circle":
            return ellipse(name, points[0], [math.dist(*points)] * 2)
        case "mask":
            pixels = np.asarray(open_upright(b64decode(drawn["mask"])).convert("L")) > 0
            return patch(name, pixels, (int(points[0][0]), int(points[0][1])))
    return Shape(name, "box")


def read(folder: Folder, files: list[Path]) -> Iterator[Entry]:
    """An entry for each file. Its own name counts before the path in it, which renaming leaves stale."""
    missing = []
    for path in files:
        with parsing(path, "LabelMe JSON"):
            document = json.loads(path.read_bytes())
            written = document.get("imagePath") or ""
            renamed = folder.photos_named(path.stem) and path.stem != PureWindowsPath(written).stem
            size = (int(document["imageWidth"]), int(document["imageHeight"])) if document.get("imageWidth") else None
            if photo := folder.find_photo(path.stem if renamed else written, path):
                yield Entry(photo, path, tuple(map(_shape, document["shapes"])), size)
            else:
                missing.append(path)
    folder.note(missing, "LabelMe file(s) have no photo, and are left out.")
