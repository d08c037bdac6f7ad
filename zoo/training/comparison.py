"""Cross-validating classifiers on one data set, for several inputs or architectures."""

import csv
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from io import StringIO
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from crackzoo_hub.staging import staged
from zoo.data.labelled import LabelledData
from zoo.data.labels.options import LabelOptions
from zoo.errors import UsageError
from zoo.evaluation import class_scoring
from zoo.evaluation.markup import markdown_text
from zoo.evaluation.plots import plot_confusion
from zoo.inspection.tables import as_cell
from zoo.pretrained import open_model
from zoo.registry import find_architecture, list_models
from zoo.training.fine_tuning import fine_tuning

PAGE, TABLE, FOLDS = "comparison.md", "comparison.csv", "folds"
METRICS = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}


@dataclass
class Entrant:
    """A model and an input, with the confusion matrix of each fold's test rows."""

    model: str
    input: str
    folds: list[NDArray[np.int64]] = field(default_factory=list)


class Comparison:
    """Every model with every input, on the same folds. Finished folds are kept in `out`, and are not trained again.

    Args:
        data: Read for the input that needs the most of each file.
        folds: Each is the test rows once, with the next as the validation rows. 1 is the data's own split.
        overrides: For the fine-tuning recipe.
    """

    def __init__(
        self,
        data: LabelledData,
        labels: LabelOptions,
        models: Sequence[str],
        inputs: Sequence[str],
        folds: int,
        seed: int,
        steps: int | None,
        overrides: Sequence[str],
        out: Path,
    ):
        self._starts = {name: name if name in list_models() else open_model(name) for name in models}
        for name, start in self._starts.items():
            if (find_architecture(start) if isinstance(start, str) else start.config).task != "classification":
                raise UsageError(f"{name} is not a classifier. Choose from {', '.join(list_models('classification'))}.")
        self.splits = [each.checked() for each in (data.folded(folds, seed) if folds > 1 else [data.divided(seed)])]
        self.entrants = [Entrant(model, kind) for model, kind in product(models, inputs)]
        self._labels, self._steps, self._overrides, self.out = (
            labels,
            steps,
            [f"--seed_everything={seed}", *overrides],
            out,
        )
        if not (out / FOLDS).is_dir() and (held := [name for name in (PAGE, TABLE) if (out / name).exists()]):
            raise UsageError(f"{out} holds {held[0]}, which no comparison wrote. Choose another folder with -o.")
        (out / FOLDS).mkdir(parents=True, exist_ok=True)

    def _train(self, entrant: Entrant, data: LabelledData) -> NDArray[np.int64]:
        from zoo.training import recipes, runs

        with TemporaryDirectory(prefix=".", dir=self.out) as folder:
            (listed := Path(folder, "split.csv").absolute()).write_bytes(data.split_list())
            labels = replace(self._labels, input=entrant.input)
            overrides = fine_tuning(
                self._starts[entrant.model], "classification", data, labels, listed, None, self._steps
            )
            quiet = ["--logger=none", "--trainer.enable_progress_bar=false"]
            request = runs.Request(
                recipes.BASES / "fine-tune.yaml", [*overrides, *quiet, *self._overrides], "comparison", graph=False
            )
            done = runs.start(request, Path(folder, "model"))
        assert done
        confusion = np.zeros((len(data.classes),) * 2, np.int64)
        for photo in data.classed("test"):
            confusion[
                photo.label, done.model.predict(replace(photo, input=entrant.input).read()).probabilities.argmax()
            ] += 1
        return confusion

    def run(self) -> Iterator[tuple[Entrant, int]]:
        """Train and test each entrant on each fold, and then write the tables."""
        for entrant, (fold, data) in product(self.entrants, enumerate(self.splits, 1)):
            start = self._starts[entrant.model]
            settings = (
                getattr(start, "weights_sha256", start),
                entrant.input,
                self._steps,
                self._overrides,
                asdict(replace(self._labels, input=None)),
            )
            path = self.out / FOLDS / f"{sha256(repr(settings).encode() + data.split_list()).hexdigest()[:16]}.json"
            if not path.exists():
                record = {"model": entrant.model, "input": entrant.input, "fold": fold, "classes": data.classes}
                text = json.dumps(record | {"confusion": self._train(entrant, data).tolist()})
                with staged(path) as temporary:
                    temporary.write_text(f"{text}\n", encoding="ascii")
            entrant.folds.append(np.array(json.loads(path.read_bytes())["confusion"]))
            yield entrant, fold
        for name, content in tables(self.entrants, self.splits[0].classes, self.splits[0].note).items():
            with staged(self.out / name) as temporary:
                temporary.write_bytes(content)
        panels = {
            f"{Path(each.model).name}, {each.input}": sum(each.folds[1:], each.folds[0]) for each in self.entrants
        }
        plot_confusion(panels, self.splits[0].classes, self.out / "confusion.png")


def tables(entrants: Sequence[Entrant], classes: Sequence[str], note: str = "") -> dict[str, bytes]:
    """The scores of each entrant's folds pooled, as Markdown and as CSV."""
    header = [
        "Model",
        "Input",
        *METRICS.values(),
        "Worst fold's F1",
        "Best fold's F1",
        *(f"Recall: {name}" for name in classes),
    ]
    rows = []
    for each in entrants:
        pooled = class_scoring.scores(sum(each.folds[1:], each.folds[0]), classes)
        by_fold = [class_scoring.scores(fold, classes)["f1"] for fold in each.folds]
        values = [
            *(pooled[key] for key in METRICS),
            min(by_fold),
            max(by_fold),
            *(pooled.get(f"recall/{name}") for name in classes),
        ]
        rows.append([Path(each.model).name, each.input, *("" if value is None else f"{value:.3f}" for value in values)])
    csv.writer(sheet := StringIO(), lineterminator="\n").writerows([map(as_cell, row) for row in (header, *rows)])
    first, count = entrants[0].folds, sum(int(fold.sum()) for fold in entrants[0].folds)
    lines = [
        *[f"**{note}**", ""] * bool(note),
        f"Pooled over {count:,} test photos in {len(first)} fold(s). Precision, recall and F1 are macro means.",
        "",
        *(
            f"| {' | '.join(map(markdown_text, row))} |"
            for row in (header, ["---"] * 2 + ["--:"] * (len(header) - 2), *rows)
        ),
    ]
    return {PAGE: "\n".join([*lines, ""]).encode(), TABLE: sheet.getvalue().encode("utf-8-sig")}
