"""The two things that can be scored: a model, and another tool's predictions."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.data.catalog import FIELD
from zoo.data.labelled import LabelledData
from zoo.data.labels.classes import key
from zoo.data.labels.photo import LabelledPhoto
from zoo.data.samples import BoxedPhoto, ClassedPhoto, Sample, Split
from zoo.errors import DataError
from zoo.evaluation import scoring
from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.box_benchmark import BoxBenchmark
from zoo.evaluation.box_scoring import LOWEST_SCORE
from zoo.evaluation.class_benchmark import ClassBenchmark
from zoo.evaluation.class_predictions import read_class_predictions
from zoo.evaluation.coco_results import read_coco_results
from zoo.evaluation.field_benchmark import FieldBenchmark
from zoo.evaluation.predictions import PredictionFolder
from zoo.evaluation.results import PROTOCOLS, Cost, Entrant, Protocol, Results, versions
from zoo.imaging.boxes import Boxes
from zoo.inference.classifier import Classifier, check_no_threshold
from zoo.inference.detector import Detector
from zoo.inference.predictor import Segmenter, check_threshold
from zoo.loading import build_predictor
from zoo.parallel import available_cores
from zoo.pretrained import StoredModel

type AnyBenchmark = Benchmark | BoxBenchmark | ClassBenchmark
type Watch = Callable[[Iterable[Any]], Iterable[Any]]
"""Passes outcomes through, to show progress."""


def open_benchmark(
    task: str, data: str | LabelledData, split: Split = "test", root: Path | None = None
) -> AnyBenchmark:
    """The benchmark that scores a task."""
    if task == "classification":
        return ClassBenchmark(data, split, root)
    if (task, data) == ("segmentation", FIELD):
        return FieldBenchmark(split, root)
    return (BoxBenchmark if task == "detection" else Benchmark)(data, split, root)


def _finish(outcomes: Iterable[object], watch: Watch) -> None:
    for _ in watch(outcomes):
        pass


def _protocol(task: str, threshold: float, own: bool = True) -> Protocol:
    tolerance = scoring.TOLERANCE if task == "segmentation" else 0
    return Protocol(name=PROTOCOLS[task], threshold=threshold, own_threshold=own, tolerance_px=tolerance)


def _score_segmenter(
    predictor: Segmenter, benchmark: Benchmark, threshold: float, workers: int, watch: Watch
) -> dict[str, Any]:
    classes = predictor.config.classes
    by_class: dict[str, list[NDArray[np.int64]]] = {name: [] for name in classes}
    if side := predictor.config.block:
        benchmark.blocks.add(side)

    def predict(sample: Sample, photo: NDArray[np.uint8]) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        result = predictor.predict(photo, threshold)
        if isinstance(sample, LabelledPhoto) and len(classes) > 1:
            truths = dict(zip(sample.reading.classes, sample.read_labels(), strict=True))
            for name, plane in zip(classes, result.probabilities, strict=True):
                if name in truths:
                    by_class[name].append(scoring.counts(scoring.count(plane >= threshold, plane, truths[name])))
        return result.mask, predictor.crack_probability(result.probabilities)

    _finish(benchmark.run(predict, workers), watch)
    summary = benchmark.summary()
    for name, counts in by_class.items():
        if counts and (f1 := scoring.mask_scores(np.sum(counts, axis=0))["f1"]) is not None:
            summary["metrics"][f"f1/{name}"] = f1
    return summary


def _score_detector(
    detector: Detector, benchmark: BoxBenchmark, threshold: float, workers: int, watch: Watch
) -> dict[str, Any]:
    indices = benchmark.indices_of(detector.config.classes, "The model")

    def predict(sample: BoxedPhoto) -> Boxes:
        found = detector.predict(sample.read(), min(LOWEST_SCORE, threshold)).indexed()
        return found._replace(classes=indices[found.classes])

    _finish(benchmark.run(predict, threshold, workers), watch)
    return benchmark.summary(threshold)


def _score_classifier(classifier: Classifier, benchmark: ClassBenchmark, workers: int, watch: Watch) -> dict[str, Any]:
    own = [key(name) for name in classifier.config.classes]
    if not set(own) & set(benchmark.classes):
        raise DataError(
            f"The model has the classes {', '.join(own)}, and {benchmark.name} has {', '.join(benchmark.classes)}. "
            f'Rename your own with --classes "{benchmark.classes[0]}={own[0]},...".'
        )

    def predict(sample: ClassedPhoto) -> tuple[str, float]:
        result = classifier.predict(sample.read())
        return key(result.label), float(result.probabilities.max())

    _finish(benchmark.run(predict, workers), watch)
    return benchmark.summary()


def score_model(
    stored: StoredModel,
    benchmark: AnyBenchmark,
    threshold: float | None = None,
    threads: int | None = None,
    cost: Cost | None = None,
    watch: Watch = iter,
    device: str = "cpu",
) -> Results:
    """Score a model through the same `predict` that its users call."""
    config, predictor = stored.config, build_predictor(stored, threads=1, device=device)  # a photo for each thread
    if isinstance(benchmark, ClassBenchmark):
        check_no_threshold(threshold)
    threshold, workers = (
        check_threshold(config.threshold if threshold is None else threshold),
        threads or available_cores(),
    )
    if isinstance(benchmark, BoxBenchmark):
        summary = _score_detector(predictor, benchmark, threshold, workers, watch)
    elif isinstance(benchmark, ClassBenchmark):
        summary = _score_classifier(predictor, benchmark, workers, watch)
    else:
        summary = _score_segmenter(predictor, benchmark, threshold, workers, watch)
    trained_on = [data.name for data in config.training_data]
    return Results(
        model=Entrant(stored.name, stored.weights_sha256, "model", trained_on, config.training),
        protocol=_protocol(config.task, threshold, threshold == config.threshold),
        cost=cost,
        versions=versions(device),
        **summary,
    )


def score_file(
    path: Path,
    benchmark: BoxBenchmark | ClassBenchmark,
    name: str | None = None,
    trained_on: list[str] | None = None,
    threshold: float | None = None,
    watch: Watch = iter,
) -> Results:
    """Score a file of boxes or of class names. For boxes `threshold`, 0.5 by default, is taken to be the tool's own."""
    at = check_threshold(0.5 if threshold is None else threshold)
    if isinstance(benchmark, BoxBenchmark):
        _finish(benchmark.run(read_coco_results(path, benchmark).__getitem__, at), watch)
        task, summary = "detection", benchmark.summary(at)
    else:
        check_no_threshold(threshold)
        _finish(benchmark.run(read_class_predictions(path, benchmark).__getitem__), watch)
        task, summary = "classification", benchmark.summary()
    return Results(
        model=Entrant(name or path.stem, sha256(path.read_bytes()).hexdigest(), "predictions", trained_on, {}),
        protocol=_protocol(task, at),
        cost=None,
        versions=versions(),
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
    if isinstance(benchmark, FieldBenchmark):
        raise DataError(f"The photos of {FIELD} are made as it is scored. Register your network, and name the model.")
    files = PredictionFolder(folder, benchmark.samples)

    def predict(sample: Sample, photo: NDArray[np.uint8]) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        probability = files.probability(sample, photo.shape[:2])
        return probability >= threshold, probability

    _finish(benchmark.run(predict, threads or available_cores()), watch)
    scores = scoring.mask_scores(benchmark.tally)
    if (scores["accuracy"] or 0) < 0.25 and (scores["recall"] or 0) < 0.5:
        raise DataError(f"The predictions in {folder} seem to show dark cracks on white. Invert them: bright is crack.")
    return Results(
        model=Entrant(name or folder.resolve().name, files.sha256, "predictions", trained_on, {}),
        protocol=_protocol("segmentation", threshold),
        cost=None,
        versions=versions(),
        **benchmark.summary(files.graded),
    )
