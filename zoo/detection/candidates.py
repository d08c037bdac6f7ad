"""What a detection network returns."""

from typing import NamedTuple

import torch
from torch import Tensor


class Candidates(NamedTuple):
    """A box for each of A places in N pictures.

    Attributes:
        boxes: N×A×4, as left, top, right and bottom in pixels.
        logits: N×A×C, one for each class.
        cells: A×3, the centre (x, y) and the stride of the cell that proposes each box, from `cells_of`.
        objectness: N×A logits, if the network has them. A score is then the product of the two probabilities.
    """

    boxes: Tensor
    logits: Tensor
    cells: Tensor
    objectness: Tensor | None = None

    def rows(self) -> Tensor:
        """N×A×(4+C): each box, then its score for each class."""
        scores = self.logits.sigmoid()
        if self.objectness is not None:
            scores = scores * self.objectness.sigmoid()[..., None]
        return torch.cat([self.boxes, scores], dim=2)


def cells_of(features: Tensor, stride: int) -> Tensor:
    """The (x, y, stride) of each cell of N×C×H×W features, row by row."""
    rows, columns = (torch.arange(side, device=features.device).float() for side in features.shape[2:])
    y, x = torch.meshgrid((rows + 0.5) * stride, (columns + 0.5) * stride, indexing="ij")
    return torch.stack([x, y, torch.full_like(x, stride)], dim=2).flatten(0, 1)


def by_cell(features: Tensor) -> Tensor:
    """N×C×H×W as N×HW×C, in float32: half precision cannot hold a position to the pixel."""
    return features.flatten(2).transpose(1, 2).float()
