"""YOLO: a text file for each photo, with a class number and a box or a polygon on each line."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from zoo.data.labels.entries import Entry, parsing
from zoo.data.labels.folder import Folder
from zoo.data.labels.shapes import Shape, box, outline

NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "class_names.txt")


def class_names(folder: Folder) -> dict[int, str]:
    """Names by number, from `data.yaml` or a list with a name on each line. Empty if there is neither."""
    for path in folder.with_suffix(".yaml", ".yml"):
        with parsing(path, "YOLO's data.yaml"):
            try:
                values = yaml.load(path.read_bytes(), yaml.BaseLoader)  # all text: a class may be called "no"
            except yaml.YAMLError as error:
                raise ValueError(error) from error
            if isinstance(values, dict) and isinstance(names := values.get("names"), dict | list):
                return {
                    int(n): str(name) for n, name in (names.items() if isinstance(names, dict) else enumerate(names))
                }
    for path in folder.files:
        if path.name.lower() in NAME_LISTS:
            with parsing(path, "a UTF-8 list of class names"):
                return dict(enumerate(path.read_text(encoding="utf-8-sig").strip().splitlines()))
    return {}


def label_files(folder: Folder) -> list[Path]:
    """The text files that are named after a photo."""
    return [f for f in folder.with_suffix(".txt") if f.name.lower() not in NAME_LISTS and folder.photos_named(f.stem)]


def _shape(line: str, names: dict[int, str]) -> Shape:
    number, *values = map(float, line.split())
    if names and number not in names:
        raise ValueError(f"it uses class {number:g}, but the list of names has only {len(names)}")
    name = names.get(int(number), f"{number:g}")
    if (len(values) % 2 and len(values) != 5) or not all(-0.5 <= value <= 1.5 for value in values):
        raise ValueError("each line must be a class and then a box, or pairs of x and y, from 0 to 1")
    if len(values) in (4, 5):  # a fifth is the confidence of the model that made the label
        x, y, width, height = values[:4]
        return box(name, [x - width / 2, y - height / 2, x + width / 2, y + height / 2], relative=True)
    return outline(name, values, relative=True)


def read(folder: Folder, files: list[Path]) -> Iterator[Entry]:
    """An entry for each file."""
    names, places, paired = class_names(folder), {path.parent for path in files} - {folder.root}, set(files)
    folder.numbering = {str(number): name for number, name in names.items()}
    others = [path for path in folder.with_suffix(".txt") if path.parent in places and path not in paired]
    folder.note([path for path in others if path.name.lower() not in NAME_LISTS], "label file(s) have no photo.")
    for path in files:
        with parsing(path, "YOLO labels in UTF-8"):
            lines = path.read_text(encoding="utf-8-sig").splitlines()
            if photo := folder.find_photo(path.stem, path):
                yield Entry(photo, path, tuple(_shape(line, names) for line in lines if line.strip()))
