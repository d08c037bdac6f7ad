"""Scoring one source of boxes on one split of RDD2022, or of a user's own labels."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from zoo.config import ROAD_DAMAGE
from zoo.data import rdd2022
from zoo.data.catalog import named_set
from zoo.data.labelled import LabelledData
from zoo.data.samples import BoxedPhoto, Split
from zoo.errors import DataError
from zoo.evaluation import box_scoring
from zoo.evaluation.benchmark import RESAMPLES, WORST
from zoo.evaluation.box_scoring import HITS, PHOTO, Matches
from zoo.evaluation.results import describe_rows
from zoo.imaging.boxes import Boxes
from zoo.imaging.photos import count_pixels
from zoo.parallel import map_photos


@dataclass(frozen=True)
class BoxOutcome:
    """How one photo went. `kept` are its boxes at the threshold, best first, and `hits` says which are right."""

    sample: BoxedPhoto
    matches: Matches
    kept: Boxes
    hits: list[bool]
    digest: bytes

    @property
    def wrong_boxes(self) -> int:
        """Misses plus false alarms."""
        return len(self.sample.boxes.scores) + len(self.hits) - 2 * sum(self.hits)


class BoxBenchmark:
    """Accumulates a row for each box, and the few worst photos. `reading` is how a user's own labels were read."""

    def __init__(self, data: str | LabelledData, split: Split = "test", root: Path | None = None):
        if isinstance(data, LabelledData):
            self.name, self.note, self.samples, self.classes = data.name, "", data.boxed(split), data.classes
        else:
            self.name, self.note = data, named_set(data).suiting("detection").note
            self.samples, self.classes = rdd2022.frames(split, root), ROAD_DAMAGE
        if not self.samples:
            raise DataError(f"{self.name} has no {split} rows. Choose another --split.")
        self.split, self.reading = split, data.rows[0].sample.reading if isinstance(data, LabelledData) else None
        self.worst: list[BoxOutcome] = []
        self._matches: list[Matches] = []
        self._false_boxes: list[int] = []
        self._digests: list[bytes] = []

    def indices_of(self, names: Sequence[str], owner: str) -> np.ndarray:
        """Each name's index among the data's classes, or -1 if the data does not label it."""
        indices = np.array([self.classes.index(n.lower()) if n.lower() in self.classes else -1 for n in names], int)
        if len(indices) and indices.max() < 0:
            raise DataError(
                f"{owner} has the classes {', '.join(dict.fromkeys(names))}, and {self.name} has "
                f'{", ".join(self.classes)}. Rename your own with --classes "{self.classes[0]}={names[0]}".'
            )
        return indices

    def run(self, predict: Callable[[BoxedPhoto], Boxes], threshold: float, workers: int = 1) -> Iterator[BoxOutcome]:
        """Score each photo in turn. Boxes of the class -1 do not count."""

        def score(place: int) -> BoxOutcome:
            sample = self.samples[place]
            found = predict(sample)
            found = box_scoring.counted(found.take(found.classes >= 0))
            matches = box_scoring.match(found, sample.boxes, place)
            kept = found.take(box_scoring.reaches(found.scores, threshold))
            labels = [self.classes[index] for index in sample.boxes.classes], sample.boxes.corners.round(2).tolist()
            digest = sha256(sample.photo.read_bytes() + repr(labels).encode()).digest()
            return BoxOutcome(sample, matches, kept, (matches[: len(kept.scores), HITS][:, 0] > 0).tolist(), digest)

        places = range(len(self.samples))
        for outcome in map_photos(score, places, lambda place: count_pixels(self.samples[place].photo), workers):
            self._matches.append(outcome.matches)
            self._digests.append(outcome.digest)
            if not len(outcome.sample.boxes.scores):
                self._false_boxes.append(len(outcome.hits))
            self.worst = heapq.nlargest(WORST, [*self.worst, outcome], key=lambda each: each.wrong_boxes)
            yield outcome

    def curves(self) -> dict[str, np.ndarray]:
        """Each labelled class's precision at `box_scoring.RECALLS`, at an IoU of 0.5."""
        classes = box_scoring.by_class(box_scoring.ranked(np.concatenate(self._matches)))
        return {
            self.classes[index]: box_scoring.precision_by_recall(boxes[:, HITS][:, 0], len(labels))
            for index, (boxes, labels) in classes.items()
        }

    def _interval(self, matches: Matches) -> list[float]:
        """mAP50's 95% percentile interval from resampling whole photos, with a fixed seed."""
        rng, count, draws = np.random.default_rng(0), len(self.samples), list[float]()
        classes = [
            (boxes[:, HITS][:, 0] > 0, boxes[:, PHOTO].astype(int), labels[:, PHOTO].astype(int))
            for boxes, labels in box_scoring.by_class(matches).values()
        ]
        while len(draws) < RESAMPLES:
            drawn = np.bincount(rng.integers(count, size=count), minlength=count)
            if curves := [
                box_scoring.precision_by_recall(hits, truths, drawn[photos])
                for hits, photos, labelled in classes
                if (truths := drawn[labelled].sum())
            ]:
                draws.append(np.mean(curves))
        return list(np.percentile(draws, [2.5, 97.5]).tolist())

    def summary(self, threshold: float) -> dict[str, Any]:
        """The `data`, `metrics`, `intervals`, `curve` and `false_cracks_per_image` of a results file."""
        matches = box_scoring.ranked(np.concatenate(self._matches))
        metrics = box_scoring.scores(matches, self.classes, threshold)
        subsets = np.array([sample.subset for sample in self.samples])
        for name in np.unique(subsets) if len(set(subsets)) > 1 else ():
            own = matches[(subsets == name)[matches[:, PHOTO].astype(int)]]
            if scores := box_scoring.scores(own, self.classes, threshold):
                metrics[f"map50/{name.lower()}"] = scores["map50"]
        if self._false_boxes:
            metrics["clean"] = self._false_boxes.count(0) / len(self._false_boxes)
        labelled = "map50" in metrics
        return {
            "data": describe_rows(self.name, self.split, self._digests, len(self._false_boxes), self.note),
            "metrics": metrics,
            "intervals": {"map50": self._interval(matches)} if labelled else {},
            "curve": np.mean(list(self.curves().values()), axis=0)[1:].round(4).tolist() if labelled else [],
            "false_cracks_per_image": float(np.mean(self._false_boxes)) if self._false_boxes else None,
        }
