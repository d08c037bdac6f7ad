"""Losses for thin structures. Targets are N×C×H×W in 0..1; `valid` is N×1×H×W, 0 where there is no label."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.segmentation.networks.logits import Logits


def dice_loss(overlap: Tensor, total: Tensor, smooth: float) -> Tensor:
    """One minus the soft Dice score. With no crack in the target it still grows with the false alarms."""
    return (1 - (2 * overlap + smooth) / (total + smooth)).mean()


class CrackLoss(nn.Module):
    """Cross-entropy plus two Dice terms, and cross-entropy on the cell head where the network has one.

    Args:
        batch_dice: Weight of Dice pooled over the batch, which follows pooled F1 and so favours wide cracks.
        image_dice: Weight of Dice for each image, which gives a hairline crack an equal say.
        cells: Weight of the cell head's cross-entropy.
        strongest_cell: Weight of the same for each crop's highest cell, which is what vouches for its neighbours.
        smooth: Pixels added to both sides of each Dice ratio.
    """

    def __init__(
        self,
        batch_dice: float = 0.7,
        image_dice: float = 0.5,
        cells: float = 0.7,
        strongest_cell: float = 0.2,
        smooth: float = 32.0,
    ):
        super().__init__()
        self.batch_dice, self.image_dice, self.smooth = batch_dice, image_dice, smooth
        self.cells, self.strongest_cell = cells, strongest_cell

    def forward(self, output: Tensor | Logits, target: Tensor, valid: Tensor) -> Tensor:
        logits = (output.pixels if isinstance(output, Logits) else output).float()
        probabilities, target = torch.sigmoid(logits) * valid, target * valid
        overlap, total = (probabilities * target).sum((2, 3)), (probabilities + target).sum((2, 3))
        loss = (
            functional.binary_cross_entropy_with_logits(logits, target, valid)
            + self.batch_dice * dice_loss(overlap.sum(0), total.sum(0), self.smooth)
            + self.image_dice * dice_loss(overlap, total, self.smooth)
        )
        if isinstance(output, Logits):
            side = target.shape[-1] // output.cells.shape[-1]
            # A crack that only clips a cell's corner counts in part.
            occupied = (functional.avg_pool2d(target, side) * side * 2).clamp(max=1)
            labelled = functional.avg_pool2d(valid, side)
            cells = output.cells.float()
            loss = loss + self.cells * functional.binary_cross_entropy_with_logits(cells, occupied, labelled)
            strongest = cells.masked_fill(labelled < 1, -20).amax((2, 3))
            cracked = (occupied * (labelled == 1)).amax((2, 3))
            loss = loss + self.strongest_cell * functional.binary_cross_entropy_with_logits(strongest, cracked)
        return loss
