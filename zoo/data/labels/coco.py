"""COCO JSON, with boxes, polygons and run-length masks."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from zoo.data.labels.entries import Entry, parsing
from zoo.data.labels.folder import Folder
from zoo.data.labels.shapes import Shape, box, outline, run_lengths


def _shapes(name: str, segmentation: Any) -> list[Shape]:
    if isinstance(segmentation, dict):
        return [run_lengths(name, segmentation["counts"], segmentation["size"])]
    polygons = segmentation if not segmentation or isinstance(segmentation[0], list) else [segmentation]
    return [outline(name, polygon) for polygon in polygons or [] if polygon] or [Shape(name, "box")]


def _boxes(name: str, bbox: Any, shapes: list[Shape]) -> list[Shape]:
    """An object's own box, or else one around its outline."""
    if bbox and any(bbox):
        left, top, width, height = map(float, bbox)
        return [box(name, [left, top, left + width, top + height])]
    return [box(name, np.concatenate([shape.points for shape in shapes]))] if len(shapes) > 1 else shapes


def read(folder: Folder, files: list[Path]) -> Iterator[Entry]:
    """An entry for each image of each file. A category with no label, such as Roboflow's first, is no class."""
    for path in files:
        with parsing(path, "COCO JSON"):
            document = json.loads(path.read_bytes())
            names = {str(category["id"]): str(category["name"]) for category in document["categories"]}
            shapes: dict[str, list[Shape]] = defaultdict(list)
            boxes: dict[str, list[Shape]] = defaultdict(list)
            folder.numbering |= names
            for label in document["annotations"]:
                name, number = names[str(label["category_id"])], str(label["image_id"])
                shapes[number] += (drawn := _shapes(name, label.get("segmentation")))
                boxes[number] += _boxes(name, label.get("bbox"), drawn)
            if len({str(image["id"]) for image in document["images"]}) < len(document["images"]):
                raise ValueError("two of its images have the same id")
            from_cvat = any("occluded" in (label.get("attributes") or ()) for label in document["annotations"])
            missing = []
            for image in document["images"]:
                own, subset = tuple(shapes[number := str(image["id"])]), path.stem if len(files) > 1 else ""
                size = (int(image["width"]), int(image["height"])) if image.get("width") else None
                if photo := folder.find_photo(image["file_name"], path):
                    yield Entry(photo, path, own, size, subset, from_cvat and not own, tuple(boxes[number]), number)
                else:
                    missing.append(image["file_name"])
        folder.note(missing, f"photo(s) that {path} lists are not under {folder.root}.")
