"""The end of a run: its curves and, after fine-tuning, the score before and after."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from zoo.data.labelled import LabelledData
from zoo.data.samples import Split
from zoo.evaluation.class_benchmark import ClassBenchmark
from zoo.evaluation.entrants import open_benchmark, score_model
from zoo.evaluation.plots import plot_confusion, plot_worst
from zoo.evaluation.ranking import METRIC_TITLES
from zoo.evaluation.results import Results
from zoo.pretrained import open_model
from zoo.publishing import record_scores

LEAST_GAIN = 0.005  # to count as better
# The main score, how its scores by class start, and a second score with its title.
REPORTED = {
    "segmentation": ("f1", "f1/", "f1_2px", "within 2 px"),
    "detection": ("map50", "ap50/", "f1", "F1"),
    "classification": ("f1", "f1/", "accuracy", "accuracy"),
}


def plot_history(history: Sequence[tuple[int, float, float]], score: str, path: Path) -> None:
    """The loss and the validation score, from each validation's (step, mean loss, score)."""
    steps, *series = zip(*history, strict=True)
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    titles = ("Training loss, averaged between validations", f"Validation {score}")
    for axes, values, title in zip(figure.subplots(1, 2), series, titles, strict=True):
        axes.plot(steps, values, "o-")
        axes.set(title=title, xlabel="Step", xlim=(0, None))
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def _line(title: str, results: Results) -> str:
    key, by_class, second, second_title = REPORTED[results.task]
    metrics, (low, high) = results.metrics, results.intervals[key]
    classes = [
        f"{name.removeprefix(by_class)} {value:.3f}" for name, value in metrics.items() if name.startswith(by_class)
    ]
    line = f"  {title:<7} {METRIC_TITLES[key]} {metrics[key]:.3f} (95%: {low:.3f} to {high:.3f})"
    line += f", {second_title} {metrics[second]:.3f}"
    return f"{line}; by class: {', '.join(classes)}" if classes else line


def score_run(
    out: Path, run: Path, data: LabelledData | str, root: Path | None, start: str | None, device: str
) -> Iterator[str]:
    """Score the model in `out` on the rows that it did not train on, put that in its card, and say how it went."""
    split: Split = "val" if isinstance(data, LabelledData) and not data.samples("test") else "test"
    model = open_model(out)
    task = model.config.task
    key, subject = (
        REPORTED[task][0],
        {"segmentation": "cracks", "detection": "damage", "classification": "classes"}[task],
    )
    after = score_model(model, benchmark := open_benchmark(task, data, split, root), device=device)
    record_scores(model, [after.score])
    after.write(run / "results")
    plot_worst(benchmark, run / "worst.jpg")
    if isinstance(benchmark, ClassBenchmark):
        plot_confusion({f"The {split} photos": benchmark.confusion()}, benchmark.names, run / "confusion.png")
    if key not in after.metrics:
        yield f"The {split} photos have no labelled {subject}, so there is no {METRIC_TITLES[key]}. Add some that do."
        return
    rows = "test photo(s), which training never saw" if split == "test" else "validation photo(s)"
    yield f"{subject.title()} on the {after.data['images']:,} {rows}:"
    earlier, before = open_model(start) if start else None, None
    known = earlier and (task == "segmentation" or set(earlier.config.classes) & set(model.config.classes))
    if earlier and known and earlier.config.input == model.config.input:
        yield _line("before", before := score_model(earlier, open_benchmark(task, data, split, root), device=device))
    yield _line("after", after)
    if side := model.config.block:
        shown = (f"{name} {after.metrics.get(f'{name}_block{side}', 0):.3f}" for name in ("precision", "recall", "f1"))
        yield f"  by its blocks of {side} px, which is the fair measure of it: {', '.join(shown)}"
    if split == "val" and not model.config.is_classical:
        yield "The checkpoint and the threshold were picked on these photos, so this flatters. A test folder would not."
    if before and after.metrics[key] < before.metrics[key] + LEAST_GAIN:
        yield f"On {subject}, the result is no better than the start, {start}. More photos or more --steps may help."
