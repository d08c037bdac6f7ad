"""The two things that can be scored: a model, and another tool's predictions."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zoo.data.labels.photo import LabelledPhoto
from zoo.data.samples import Sample
from zoo.errors import DataError
from zoo.evaluation import scoring
from zoo.evaluation.benchmark import Benchmark, Outcome, Predict
from zoo.evaluation.predictions import PredictionFolder
from zoo.evaluation.results import PROTOCOL, Cost, Entrant, Protocol, Results, versions
from zoo.inference.predictor import check_threshold
from zoo.loading import build_predictor
from zoo.parallel import available_cores
from zoo.pretrained import StoredModel

type Watch = Callable[[Iterable[Outcome]], Iterable[Outcome]]
"""Passes outcomes through, to show progress."""


def _run(benchmark: Benchmark, predict: Predict, threads: int | None, watch: Watch) -> None:
    for _ in watch(benchmark.run(predict, threads or available_cores())):
        pass


def score_model(
    stored: StoredModel,
    benchmark: Benchmark,
    threshold: float | None = None,
    threads: int | None = None,
    cost: Cost | None = None,
    watch: Watch = iter,
    device: str = "cpu",
) -> Results:
    """Score a model through the same `predict` that its users call."""
    config, predictor = stored.config, build_predictor(stored, threads=1, device=device)  # a photo for each thread
    threshold = check_threshold(config.threshold if threshold is None else threshold)

    by_class: dict[str, list[NDArray[np.int64]]] = {name: [] for name in config.classes}

    def predict(sample: Sample, photo: NDArray[np.uint8]) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        result = predictor.predict(photo, threshold)
        if isinstance(sample, LabelledPhoto) and len(config.classes) > 1:
            truths = dict(zip(sample.reading.classes, sample.read_labels(), strict=True))
            for name, plane in zip(config.classes, result.probabilities, strict=True):
                if name in truths:
                    by_class[name].append(scoring.counts(scoring.count(plane >= threshold, plane, truths[name])))
        return result.mask, predictor.crack_probability(result.probabilities)

    _run(benchmark, predict, threads, watch)
    summary = benchmark.summary()
    for name, counts in by_class.items():
        if counts and (f1 := scoring.mask_scores(np.sum(counts, axis=0))["f1"]) is not None:
            summary["metrics"][f"f1/{name}"] = f1
    trained_on = [data.name for data in config.training_data]
    return Results(
        model=Entrant(stored.name, stored.weights_sha256, "model", trained_on, config.training),
        protocol=Protocol(
            name=PROTOCOL,
            threshold=threshold,
            own_threshold=threshold == config.threshold,
            tolerance_px=scoring.TOLERANCE,
        ),
        cost=cost,
        versions=versions(device),
        **summary,
    )


def score_predictions(
    folder: Path,
    benchmark: Benchmark,
    name: str | None = None,
    trained_on: list[str] | None = None,
    threshold: float | None = None,
    threads: int | None = None,
    watch: Watch = iter,
) -> Results:
    """Score a folder of masks or probability maps. `threshold`, 0.5 by default, is taken to be the tool's own."""
    threshold = check_threshold(0.5 if threshold is None else threshold)
    files = PredictionFolder(folder, benchmark.samples)

    def predict(sample: Sample, photo: NDArray[np.uint8]) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        probability = files.probability(sample, photo.shape[:2])
        return probability >= threshold, probability

    _run(benchmark, predict, threads, watch)
    scores = scoring.mask_scores(benchmark.tally)
    if (scores["accuracy"] or 0) < 0.25 and (scores["recall"] or 0) < 0.5:
        raise DataError(f"The predictions in {folder} seem to show dark cracks on white. Invert them: bright is crack.")
    return Results(
        model=Entrant(name or folder.resolve().name, files.sha256, "predictions", trained_on, {}),
        protocol=Protocol(name=PROTOCOL, threshold=threshold, own_threshold=True, tolerance_px=scoring.TOLERANCE),
        cost=None,
        versions=versions(),
        **benchmark.summary(files.graded),
    )
