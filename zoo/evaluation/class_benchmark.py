"""Scoring one source of class names on one split of a named set, or of a user's own folders."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.config import ROAD_DAMAGE
from zoo.data import rdd2022
from zoo.data.catalog import named_set
from zoo.data.labelled import LabelledData
from zoo.data.samples import ClassedPhoto, Split
from zoo.errors import DataError
from zoo.evaluation import class_scoring
from zoo.evaluation.benchmark import RESAMPLES, WORST
from zoo.evaluation.results import describe_rows
from zoo.parallel import map_photos, pixels_if_known


@dataclass(frozen=True)
class ClassOutcome:
    """What one sample was taken for, and how surely."""

    sample: ClassedPhoto
    label: str
    probability: float


class ClassBenchmark:
    """Keeps each sample's answer. `worst` are the surest mistakes."""

    def __init__(self, data: str | LabelledData, split: Split = "test", root: Path | None = None):
        if isinstance(data, LabelledData):
            self.name, self.note, self.samples, self.classes = data.name, data.note, data.classed(split), data.classes
        else:
            self.name, self.classes = named_set(data).suiting("classification").name, ROAD_DAMAGE
            self.note, self.samples = rdd2022.CROP_NOTE, rdd2022.crops(split, root)
        if not self.samples:
            raise DataError(f"{self.name} has no {split} rows. Choose another --split.")
        self.split = split
        self.outcomes: list[ClassOutcome] = []
        self._digests: list[bytes] = []

    def run(self, predict: Callable[[ClassedPhoto], tuple[str, float]], workers: int = 1) -> Iterator[ClassOutcome]:
        """Score each sample in turn, by the name and the probability that `predict` gives it."""

        def score(sample: ClassedPhoto) -> tuple[ClassOutcome, bytes]:
            digest = sha256(sample.photo.read_bytes() + repr((self.classes[sample.label], sample.window)).encode())
            return ClassOutcome(sample, *predict(sample)), digest.digest()

        for outcome, digest in map_photos(score, self.samples, lambda sample: pixels_if_known(sample.photo), workers):
            self.outcomes.append(outcome)
            self._digests.append(digest)
            yield outcome

    @property
    def worst(self) -> list[ClassOutcome]:
        """The surest mistakes, and then the least sure of the rest."""
        return heapq.nlargest(
            WORST,
            self.outcomes,
            key=lambda each: each.probability * (-1 if each.label == self.classes[each.sample.label] else 1),
        )

    @property
    def names(self) -> list[str]:
        """The data's classes, then any others that were predicted."""
        return list(dict.fromkeys([*self.classes, *sorted({each.label for each in self.outcomes})]))

    def confusion(self) -> NDArray[np.int64]:
        """Counts by true and by predicted class, in the order of `names`."""
        side = len(names := self.names)
        cells = [each.sample.label * side + names.index(each.label) for each in self.outcomes]
        return np.bincount(cells, minlength=side**2).reshape(side, side)

    def summary(self) -> dict[str, Any]:
        """The `data`, `metrics`, `intervals`, `curve` and `false_cracks_per_image` of a results file."""
        rng, confusion, names = np.random.default_rng(0), self.confusion(), self.names
        # Resampling the samples is drawing the matrix's cells in their own proportions.
        drawn = rng.multinomial(confusion.sum(), confusion.ravel() / confusion.sum(), RESAMPLES)
        f1 = [class_scoring.scores(each.reshape(confusion.shape), names)["f1"] for each in drawn]
        return {
            "data": describe_rows(self.name, self.split, self._digests, 0, self.note),
            "metrics": class_scoring.scores(confusion, names),
            "intervals": {"f1": np.percentile(f1, [2.5, 97.5]).tolist()},
            "curve": [],
            "false_cracks_per_image": None,
        }
