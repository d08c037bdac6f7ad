"""Another tool's class names, as a CSV with the columns image and label."""

from collections import defaultdict
from pathlib import Path, PureWindowsPath

from zoo.data.labels.classes import key
from zoo.data.labels.entries import parsing
from zoo.data.labels.folder import fold, shared_start
from zoo.data.samples import ClassedPhoto
from zoo.data.splitting import read_table
from zoo.errors import DataError
from zoo.evaluation.class_benchmark import ClassBenchmark


def read_class_predictions(path: Path, benchmark: ClassBenchmark) -> dict[ClassedPhoto, tuple[str, float]]:
    """Each sample's label. It is that of the row whose path has the longest end in common with its own."""
    rows = defaultdict(list)
    with parsing(path, "a UTF-8 table whose first line names the columns image and label"):
        for row in read_table(path):
            parts = tuple(map(fold, PureWindowsPath(row["image"].strip()).parts))
            rows[parts[-1]].append((parts, key(row["label"])))
    found = {}
    for sample in benchmark.samples:
        own = tuple(map(fold, sample.photo.with_name(sample.name).parts))
        shared = [(shared_start(own[::-1], parts[::-1]), label) for parts, label in rows[own[-1]]]
        labels = {label for count, label in shared if count == max(shared)[0]}
        if len(labels) != 1 or not labels <= set(benchmark.classes):
            raise DataError(
                f"{path} must give {sample.photo.with_name(sample.name)} one of the labels "
                f"{', '.join(benchmark.classes)}, but gives it {', '.join(sorted(labels)) or 'none'}. "
                "Where names repeat, give their folders too."
            )
        found[sample] = labels.pop(), 1.0
    return found
