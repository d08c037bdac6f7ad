"""The scorer as a torchmetrics metric."""

import math
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from zoo.evaluation import scoring


class CrackScores(Metric):
    """Every segmentation score, from one state of counts that sums exactly across processes.

    `compute` gives a dict with the keys of `docs/metrics.md`; a score that is undefined is NaN.

    Args:
        threshold: The probability from which a pixel counts as crack, where `update` is given no mask.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    tally: Tensor

    def __init__(self, threshold: float = 0.5, **options: Any):
        super().__init__(**options)
        self.threshold = threshold
        self.add_state("tally", torch.zeros(scoring.TALLY_SIZE, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, probabilities: Tensor, target: Tensor, mask: Tensor | None = None) -> None:
        """Add images. Each argument is H×W, with any leading dimensions; `target` is 0 for background."""
        if probabilities.shape != target.shape:
            raise ValueError(f"The probabilities are {probabilities.shape} but the target is {target.shape}.")
        probabilities = probabilities.detach().float()
        low, high = probabilities.aminmax()
        if not 0 <= low <= high <= 1:
            raise ValueError("Probabilities must be from 0 to 1. Apply a sigmoid to logits.")
        mask = probabilities >= self.threshold if mask is None else mask
        planes = (t.reshape(-1, *t.shape[-2:]).cpu().numpy() for t in (mask.bool(), probabilities, target.bool()))
        for image in zip(*planes, strict=True):
            self.tally += torch.from_numpy(scoring.count(*image)).to(self.tally.device)

    def pooled_tally(self) -> scoring.Tally:
        """The counts of all processes. Every process must call it."""
        with self.sync_context():
            return self.tally.cpu().numpy().copy()

    def compute(self) -> dict[str, Tensor]:
        values = scoring.scores(self.tally.cpu().numpy())
        return {name: torch.tensor(math.nan if v is None else v, dtype=torch.float64) for name, v in values.items()}
