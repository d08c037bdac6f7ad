"""The scorer of boxes as a torchmetrics metric."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from zoo.evaluation import box_scoring
from zoo.imaging.boxes import Boxes


class BoxScores(Metric):
    """mAP50, mAP50-95, AP by class, precision, recall and F1, exact across processes.

    `compute` gives a dict with the keys of `docs/metrics.md`. A score that is undefined is left out.

    Args:
        classes: A name for each class index.
        threshold: The score from which a box counts toward precision, recall and F1.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    matches: list[Tensor]

    def __init__(self, classes: Sequence[str], threshold: float = 0.5, **options: Any):
        super().__init__(**options)
        self.classes, self.threshold = classes, threshold
        self.add_state("matches", [], dist_reduce_fx="cat")

    def update(self, found: Sequence[dict[str, Tensor]], truths: Sequence[dict[str, Tensor]], first: int = 0) -> None:
        """Add photos, as torchvision's dicts: xyxy `boxes`, `labels` and, in `found`, `scores`.

        Equal scores are ranked by photo. With `first`, the first photo's place in its set, any process may add it.
        """
        for photo, (boxes, truth) in enumerate(zip(found, truths, strict=True), first):
            own = Boxes(*(boxes[key].detach().cpu().double().numpy() for key in ("boxes", "labels", "scores")))
            rows = box_scoring.match(own, Boxes.labelled(truth["boxes"].tolist(), truth["labels"].tolist()), photo)
            self.matches.append(torch.from_numpy(rows).float().to(self.device))

    def _ranked(self) -> box_scoring.Matches:
        return box_scoring.ranked(dim_zero_cat(self.matches).cpu().double().numpy())

    def pooled_matches(self) -> box_scoring.Matches:
        """The ranked rows of all processes. Every process must call it."""
        self.matches.append(torch.zeros(0, box_scoring.COLUMNS, device=self.device))  # one may have had no photo
        with self.sync_context():
            return self._ranked()

    def compute(self) -> dict[str, Tensor]:
        values = box_scoring.scores(self._ranked(), self.classes, self.threshold)
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in values.items()}
