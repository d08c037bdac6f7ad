"""Pictures of an evaluation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zoo.evaluation import box_scoring, scoring
from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.box_benchmark import BoxBenchmark
from zoo.evaluation.class_benchmark import ClassBenchmark
from zoo.imaging.overlay import class_colour, draw_boxes, overlay, shrunk
from zoo.imaging.sheets import PANEL, save_sheet

HIT, MISS, FALSE_ALARM = (0, 200, 80), (0, 110, 255), (255, 30, 60)

type Panel = tuple[NDArray[np.uint8], str]


def plot_precision_recall(benchmark: Benchmark | BoxBenchmark, title: str, path: Path) -> None:
    """A curve for each class of box, or the pooled curve of pixels with a dot where the model's own masks fall."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    if isinstance(benchmark, BoxBenchmark):
        for name, curve in benchmark.curves().items():
            colour = np.divide(class_colour(benchmark.classes.index(name)), 255)
            axes.plot(box_scoring.RECALLS, curve, color=colour, label=f"AP50 {curve.mean():.3f}: {name}")
    else:
        false, true = scoring.curves(benchmark.tally)
        some, own = true > 0, scoring.mask_scores(benchmark.tally)
        axes.plot(true[some] / true[0], true[some] / (true + false)[some], label="every threshold")
        axes.plot(own["recall"] or 0, own["precision"] or 0, "o", label=f"its threshold: F1 {own['f1']:.3f}")
    axes.set_title(title, parse_math=False, fontsize=10)
    axes.grid(alpha=0.3)
    for label in axes.legend(loc="best").get_texts():
        label.set_parse_math(False)
    figure.savefig(path, dpi=120)


def plot_confusion(matrices: Mapping[str, NDArray[np.int64]], classes: Sequence[str], path: Path) -> None:
    """A panel for each titled matrix, shaded by the share of each true class."""
    from matplotlib.figure import Figure

    columns, side = min(len(matrices), 3), 2.8 + 0.38 * len(classes)
    rows = math.ceil(len(matrices) / columns)
    figure = Figure(figsize=(side * columns, side * rows), layout="constrained")
    for index, (title, counts) in enumerate(matrices.items(), 1):
        axes, shares = (
            figure.add_subplot(rows, columns, index),
            counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        )
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set(xlabel="Predicted", ylabel="Labelled")
        axes.set_title(title, parse_math=False, fontsize=10)
        axes.set_xticks(range(len(classes)), classes, rotation=40, ha="right", parse_math=False)
        axes.set_yticks(range(len(classes)), classes, parse_math=False)
        for (row, column), count in np.ndenumerate(counts):
            axes.text(
                column,
                row,
                f"{count:,}",
                ha="center",
                va="center",
                color="white" if shares[row, column] > 0.5 else "black",
            )
    figure.savefig(path, dpi=100, metadata={"Software": None})


def _class_panels(benchmark: ClassBenchmark) -> Iterator[Panel]:
    for outcome in benchmark.worst:
        sample = outcome.sample
        picture = shrunk(np.ascontiguousarray(sample.read()[..., :3]), PANEL)
        yield (
            picture,
            f"{sample.photo.name}: {benchmark.classes[sample.label]} as {outcome.label} {outcome.probability:.2f}",
        )


def _mask_panels(benchmark: Benchmark) -> Iterator[Panel]:
    for outcome in benchmark.worst:
        picture, mask, truth = outcome.photo, outcome.mask, outcome.truth
        for pixels, colour in ((mask & truth, HIT), (truth & ~mask, MISS), (mask & ~truth, FALSE_ALARM)):
            picture = overlay(picture, pixels, colour=colour)
        yield picture, f"{outcome.sample.photo.name}: {outcome.wrong_pixels:,} px wrong"


def _box_panels(benchmark: BoxBenchmark) -> Iterator[Panel]:
    for outcome in benchmark.worst:
        sample, kept = outcome.sample, outcome.kept
        colours = [HIT if hit else FALSE_ALARM for hit in outcome.hits] + [MISS] * len(sample.boxes.scores)
        corners = np.concatenate([kept.corners, sample.boxes.corners])
        names = [benchmark.classes[index] for index in (*kept.classes, *sample.boxes.classes)]
        picture = draw_boxes(sample.read(), corners, colours, names, PANEL)
        yield picture, f"{sample.photo.name}: {outcome.wrong_boxes:,} wrong"


def plot_worst(benchmark: Benchmark | BoxBenchmark | ClassBenchmark, path: Path) -> None:
    """The photos with the worst mistakes, each beside its name, under a key to the colours."""
    if isinstance(benchmark, ClassBenchmark):
        save_sheet(list(_class_panels(benchmark)), {}, path)
    elif isinstance(benchmark, BoxBenchmark):
        save_sheet(list(_box_panels(benchmark)), {"found": HIT, "label": MISS, "false alarm": FALSE_ALARM}, path)
    else:
        save_sheet(list(_mask_panels(benchmark)), {"found": HIT, "missed": MISS, "false alarm": FALSE_ALARM}, path)
