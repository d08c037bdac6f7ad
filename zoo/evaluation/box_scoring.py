"""The one scorer of detection, by COCO's rules. It keeps a row for each box, so results join exactly, in any order."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from zoo.imaging.boxes import Boxes, iou

IOUS, RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)
MOST_BOXES = 100  # of a class in a photo
LOWEST_SCORE = 0.001  # from which a model's boxes are ranked for AP
PHOTO, CLASS, SCORE, HITS = 0, 1, 2, slice(3, None)
COLUMNS = 3 + len(IOUS)
TRUTH = -1.0

type Matches = NDArray[np.float64]
"""A row for each box: its photo, class and score, and whether it is a hit at each of `IOUS`. A label scores `TRUTH`."""


def counted(found: Boxes) -> Boxes:
    """The boxes that are scored, best first."""
    found = found.best_first()
    same = found.classes[:, None] == np.unique(found.classes)
    return found.take((same.cumsum(axis=0) * same).sum(axis=1) <= MOST_BOXES)


def reaches(scores: NDArray[np.floating], threshold: float) -> NDArray[np.bool_]:
    """Which scores are at or above a threshold, compared in float32 as `predict` does."""
    return scores.astype(np.float32) >= threshold


def match(found: Boxes, truth: Boxes, photo: int = 0) -> Matches:
    """Match one photo's `counted` boxes, in turn, each to the free label of its class that it overlaps most."""
    found = counted(found)
    overlaps = iou(found.corners.astype(float), truth.corners) * (found.classes[:, None] == truth.classes)
    rows = np.zeros((len(found.scores) + len(truth.scores), COLUMNS))
    rows[:, PHOTO], rows[:, CLASS] = photo, np.concatenate([found.classes, truth.classes])
    rows[:, SCORE] = np.concatenate([found.scores, np.full(len(truth.scores), TRUTH)])
    free, levels = np.ones((len(IOUS), len(truth.scores)), bool), np.arange(len(IOUS))
    for box in np.flatnonzero(overlaps.max(axis=1, initial=0) >= IOUS[0]):
        offers = overlaps[box] * free
        best = -1 - offers[:, ::-1].argmax(axis=1)  # of equals, COCO takes the last
        rows[box, HITS] = hit = offers[levels, best] >= IOUS
        free[levels[hit], best[hit]] = False
    return rows


def ranked(matches: Matches) -> Matches:
    """Best first, and equals by photo, as the functions below need them."""
    return matches[np.lexsort((matches[:, PHOTO], -matches[:, SCORE]))]


def precision_by_recall(
    hits: NDArray[np.floating | np.bool_], truths: float, weights: NDArray[np.integer] | None = None
) -> NDArray[np.float64]:
    """At each of `RECALLS`, the best precision that reaches it, for one class's ranked hits, each `weights` times."""
    at, weights = np.flatnonzero(hits), np.ones(len(hits), int) if weights is None else weights
    true = np.cumsum(weights[at])
    taken = np.cumsum(weights)[at]
    precision = true / taken.clip(min=1)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return np.asarray(np.append(envelope, 0)[np.searchsorted(true / truths, RECALLS)], np.float64)


def by_class(matches: Matches) -> dict[int, tuple[Matches, Matches]]:
    """The boxes and the labels of each class that has labels."""
    labels = matches[:, SCORE] == TRUTH
    own = {int(index): matches[:, CLASS] == index for index in np.unique(matches[labels, CLASS])}
    return {index: (matches[rows & ~labels], matches[rows & labels]) for index, rows in own.items()}


def _at_threshold(matches: Matches, threshold: float) -> dict[str, float]:
    kept = matches[reaches(matches[:, SCORE], threshold)]
    hits, truths = int(kept[:, HITS][:, 0].sum()), int((matches[:, SCORE] == TRUTH).sum())
    ratios = {"precision": (hits, len(kept)), "recall": (hits, truths), "f1": (2 * hits, len(kept) + truths)}
    return {name: float(part / whole) for name, (part, whole) in ratios.items() if whole}


def scores(matches: Matches, classes: Sequence[str], threshold: float) -> dict[str, float]:
    """Every metric that is defined, in 0..1, from `ranked` matches. `docs/metrics.md` has the definitions."""
    areas = {
        classes[index]: [float(precision_by_recall(hits, len(labels)).mean()) for hits in boxes[:, HITS].T]
        for index, (boxes, labels) in by_class(matches).items()
    }
    if not areas:
        return {}
    return {
        "map50": fmean(each[0] for each in areas.values()),
        "map50_95": fmean(map(fmean, areas.values())),
        **_at_threshold(matches, threshold),
        **{f"ap50/{name}": each[0] for name, each in areas.items()},
        **{f"ap50_95/{name}": fmean(each) for name, each in areas.items()},
    }


def best_threshold(matches: Matches) -> float | None:
    """The hundredth, from 0.01 to 0.95, with the highest pooled F1. None if that is 0."""
    candidates = np.arange(1, 96) / 100
    matches = matches[(matches[:, SCORE] >= candidates[0] / 2) | (matches[:, SCORE] == TRUTH)]
    f1 = np.array([_at_threshold(matches, each).get("f1", 0) for each in candidates.tolist()])
    best = candidates[f1 == f1.max()]
    return float(best[len(best) // 2]) if f1.any() else None
