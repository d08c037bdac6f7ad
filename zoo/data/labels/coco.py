"""COCO JSON, with polygons and run-length masks."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zoo.data.labels.entries import Entry, parsing
from zoo.data.labels.folder import Folder
from zoo.data.labels.shapes import Shape, outline, run_lengths


def _shapes(name: str, segmentation: Any) -> list[Shape]:
    if isinstance(segmentation, dict):
        return [run_lengths(name, segmentation["counts"], segmentation["size"])]
    polygons = segmentation if not segmentation or isinstance(segmentation[0], list) else [segmentation]
    return [outline(name, polygon) for polygon in polygons or [] if polygon] or [Shape(name, "box")]


def read(folder: Folder, files: list[Path]) -> Iterator[Entry]:
    """An entry for each image of each file. A category with no label, such as Roboflow's first, is no class."""
    for path in files:
        with parsing(path, "COCO JSON"):
            document = json.loads(path.read_bytes())
            names = {str(category["id"]): str(category["name"]) for category in document["categories"]}
            shapes: dict[str, list[Shape]] = defaultdict(list)
            for label in document["annotations"]:
                shapes[str(label["image_id"])] += _shapes(names[str(label["category_id"])], label.get("segmentation"))
            if len({str(image["id"]) for image in document["images"]}) < len(document["images"]):
                raise ValueError("two of its images have the same id")
            from_cvat = any("occluded" in (label.get("attributes") or ()) for label in document["annotations"])
            missing = []
            for image in document["images"]:
                own = tuple(shapes[str(image["id"])])
                size = (int(image["width"]), int(image["height"])) if image.get("width") else None
                if photo := folder.find_photo(image["file_name"], path):
                    yield Entry(photo, path, own, size, path.stem if len(files) > 1 else "", from_cvat and not own)
                else:
                    missing.append(image["file_name"])
        folder.note(missing, f"photo(s) that {path} lists are not under {folder.root}.")
