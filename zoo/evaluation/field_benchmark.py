"""Scoring a segmenter under each of the field's conditions."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.data.catalog import FIELD
from zoo.data.field import CONDITIONS, FieldSample
from zoo.data.samples import Split
from zoo.evaluation import scoring
from zoo.evaluation.benchmark import Benchmark, Outcome, Predict


class FieldBenchmark(Benchmark):
    """Each set and each condition has an equal say, whatever its number of pixels."""

    def __init__(self, split: Split = "val", root: Path | None = None):
        super().__init__(FIELD, split, root)
        self._by_set: dict[str, dict[str, list[NDArray[np.int64]]]] = defaultdict(lambda: defaultdict(list))
        self._clean: dict[str, list[bool]] = defaultdict(list)

    def run(self, predict: Predict, workers: int = 1) -> Iterator[Outcome]:
        for outcome in super().run(predict, workers):
            sample = outcome.sample
            assert isinstance(sample, FieldSample)
            if sample.label is None:
                self._clean[sample.condition].append(not outcome.false_cracks)
            else:
                self._by_set[sample.condition][sample.source].append(scoring.counts(outcome.tally))
            yield outcome

    def summary(self, graded: bool = True) -> dict[str, Any]:
        summary = super().summary(graded)
        f1 = {
            name: {source: scoring.mask_scores(np.sum(rows, axis=0))["f1"] or 0 for source, rows in sets.items()}
            for name, sets in self._by_set.items()
        }
        by_condition = {f"field/{name}": fmean(f1[name].values()) for name in CONDITIONS}
        by_set = {f"set/{source}": fmean(each[source] for each in f1.values()) for source in f1["unchanged"]}
        own = {"field": fmean(by_condition.values())} | by_condition | by_set
        summary["metrics"] = (
            own | {f"clean/{name}": fmean(self._clean[name]) for name in CONDITIONS} | summary["metrics"]
        )
        return summary
