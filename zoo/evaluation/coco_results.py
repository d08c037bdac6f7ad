"""Another tool's boxes, as COCO results or as a whole COCO file with scores."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from zoo.data.labels.classes import RDD_CODES, key
from zoo.data.labels.entries import parsing
from zoo.data.labels.folder import fold
from zoo.data.samples import BoxedPhoto
from zoo.errors import DataError
from zoo.evaluation.box_benchmark import BoxBenchmark
from zoo.imaging.boxes import Boxes


def _photo_finder(samples: Sequence[BoxedPhoto], by_number: bool, path: Path) -> Callable[[Any], BoxedPhoto | None]:
    """Finds a photo by its id in the labels, or else by its name with or without its suffix and folders."""
    numbered, named = defaultdict(list), defaultdict(list)
    for sample in samples:
        numbered[sample.number if by_number else ""].append(sample)
        stem = fold(sample.photo.stem)
        for name in {stem, fold(sample.photo.name), str(int(stem)) if stem.isdecimal() else stem}:
            named[name].append(sample)

    def find(written: Any) -> BoxedPhoto | None:
        parts = [fold(part) for part in PureWindowsPath(str(written)).parts] or [""]
        found = numbered.get(str(written)) or (
            [] if by_number and isinstance(written, int) else named.get(parts[-1], [])
        )
        found = [each for each in found if list(map(fold, each.photo.parts[-len(parts) :][:-1])) == parts[:-1]] or found
        if len(found) > 1:
            raise DataError(
                f"In {path}, the image {written!r} could be {found[0].photo} or {found[1].photo}. "
                "Give each image_id as a path, or score one --split."
            )
        return found[0] if found else None

    return find


def _numbering(used: set[str], known: Mapping[str, str], exact: bool, path: Path) -> Mapping[str, str]:
    """Class names by number. Unless the labels are COCO's own, tools count from 0 or from 1, and the numbers tell."""
    from_one = {str(int(number) + 1): name for number, name in known.items()} if not exact else {}
    fitting = [names for names in (known, from_one) if used <= names.keys()]
    if used and len(fitting) != 1:
        raise DataError(
            f"It is not clear which classes {path} means by the category_id {', '.join(sorted(used))}. "
            "Give each box a category_name, or save a whole COCO file with its categories."
        )
    return fitting[0]


def read_coco_results(path: Path, benchmark: BoxBenchmark) -> dict[BoxedPhoto, Boxes]:
    """The boxes for each of a benchmark's photos."""
    reading, has_ids = benchmark.reading, any(sample.number for sample in benchmark.samples)
    with parsing(path, "COCO results, a JSON list of image_id, category_id, bbox and score"):
        document = json.loads(path.read_bytes())
        whole = isinstance(document, dict)
        rows = document["annotations"] if whole else document
        if whole:
            files = {image["id"]: image["file_name"] for image in document["images"]}
            names: Mapping[str, str] = {str(each["id"]): each["name"] for each in document["categories"]}
        else:
            known = reading.numbering if reading else {str(n): name for n, name in enumerate(benchmark.classes)}
            names = _numbering({str(r["category_id"]) for r in rows if "category_name" not in r}, known, has_ids, path)
        renamed = RDD_CODES | (
            {name: reading.classes[index] for name, index in reading.channels.items()} if reading else {}
        )
        labels = [key(row.get("category_name") or names[str(row["category_id"])]) for row in rows]
        classes = benchmark.indices_of([renamed.get(label, label) for label in labels], str(path))
        values = np.array([[*row["bbox"], row["score"]] for row in rows], float).reshape(len(rows), 5)
        if not np.isfinite(values).all() or (values[:, 2:] < 0).any() or (values[:, 4] > 1).any():
            raise ValueError("a bbox must be x, y, width and height in pixels, and a score from 0 to 1")
        if len(values) and values[:, :4].max() <= 1:
            raise ValueError("its boxes are shares of the photo, and must be in pixels")
        values[:, 2:4] += values[:, :2]
        by_image: dict[Any, list[int]] = defaultdict(list, {name: [] for name in files.values()} if whole else {})
        for index, row in enumerate(rows):
            by_image[files[row["image_id"]] if whole else row["image_id"]].append(index)
    find, chosen = (
        _photo_finder(benchmark.samples, has_ids and not whole, path),
        defaultdict[BoxedPhoto | None, list[int]](list),
    )
    for written, indices in by_image.items():
        chosen[find(written)] += indices
    if chosen.keys() == {None}:
        raise DataError(
            f"{path} names none of the photos that are scored; its first is {next(iter(by_image))!r}. "
            f"Give each image_id as a file's name, such as {benchmark.samples[0].photo.stem!r}, or check --split."
        )
    boxes = Boxes(values[:, :4], classes, values[:, 4])
    return {sample: boxes.take(np.array(chosen[sample], int)) for sample in benchmark.samples}
