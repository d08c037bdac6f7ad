"""Losses for thin structures. Targets are N×C×H×W in 0..1; `valid` is N×1×H×W, 0 where there is no label."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.segmentation.networks.logits import Logits


class SegmentationLoss(nn.Module):
    """Applies a subclass's `pixel_loss` to the answer and to any side outputs, and trains a cell head if there is one.

    Args:
        cells: Weight of the cell head's cross-entropy.
        strongest_cell: Weight of the same for each crop's highest cell, which is what vouches for its neighbours.
    """

    def __init__(self, cells: float, strongest_cell: float):
        super().__init__()
        self.cells, self.strongest_cell = cells, strongest_cell

    def pixel_loss(self, logits: Tensor, target: Tensor, valid: Tensor) -> Tensor:
        """The loss of one N×C×H×W output."""
        raise NotImplementedError

    def _cell_loss(self, cells: Tensor, target: Tensor, valid: Tensor) -> Tensor:
        side = target.shape[-1] // cells.shape[-1]
        # A crack that only clips a cell's corner counts in part.
        occupied = (functional.avg_pool2d(target, side) * side * 2).clamp(max=1)
        labelled = functional.avg_pool2d(valid, side)
        strongest = cells.masked_fill(labelled < 1, -20).amax((2, 3))
        cracked = (occupied * (labelled == 1)).amax((2, 3))
        entropy = functional.binary_cross_entropy_with_logits
        return self.cells * entropy(cells, occupied, labelled) + self.strongest_cell * entropy(strongest, cracked)

    def forward(self, output: Tensor | Logits, target: Tensor, valid: Tensor) -> Tensor:
        output, target = output if isinstance(output, Logits) else Logits(output), target * valid
        loss = self.pixel_loss(output.pixels.float(), target, valid)
        for side, weight in output.sides:
            loss = loss + weight * self.pixel_loss(side.float(), target, valid)
        return loss if output.cells is None else loss + self._cell_loss(output.cells.float(), target, valid)


class CrackLoss(SegmentationLoss):
    """Cross-entropy plus two Dice terms. For the first class, they grow with its false alarms even where it is absent.

    Args:
        batch_dice: Weight of Dice pooled over the batch, which follows pooled F1 and so favours wide cracks.
        image_dice: Weight of Dice for each image, which gives a hairline crack an equal say.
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
        super().__init__(cells, strongest_cell)
        self.batch_dice, self.image_dice, self.smooth = batch_dice, image_dice, smooth

    def _dice_loss(self, overlap: Tensor, found: Tensor, true: Tensor) -> Tensor:
        """From sums of pixels, with the classes last."""
        # Where a class is absent, Dice drives it toward 0 so hard that a rare, new one never recovers.
        counted = (true > 0) | (torch.arange(true.shape[-1], device=true.device) == 0)
        return (counted * (1 - (2 * overlap + self.smooth) / (found + true + self.smooth))).mean()

    def pixel_loss(self, logits: Tensor, target: Tensor, valid: Tensor) -> Tensor:
        probabilities = torch.sigmoid(logits) * valid
        sums = torch.stack([each.sum((2, 3)) for each in (probabilities * target, probabilities, target)])
        return (
            functional.binary_cross_entropy_with_logits(logits, target, valid)
            + self.batch_dice * self._dice_loss(*sums.sum(1))
            + self.image_dice * self._dice_loss(*sums)
        )


class FocalLoss(SegmentationLoss):
    """The focal loss as DeepCrack-GND's paper has it, averaged over pixels.

    It is about a tenth the size of `CrackLoss`, and so are the default weights of a cell head.

    Args:
        alpha: The weight of the background. Cracks get 1 - alpha.
        gamma: How fast a pixel that is already right stops counting.
    """

    def __init__(self, alpha: float = 0.25, gamma: float = 2.0, cells: float = 0.07, strongest_cell: float = 0.02):
        super().__init__(cells, strongest_cell)
        self.alpha, self.gamma = alpha, gamma

    def pixel_loss(self, logits: Tensor, target: Tensor, valid: Tensor) -> Tensor:
        log_crack, log_background = functional.logsigmoid(logits), functional.logsigmoid(-logits)
        on_cracks = (1 - self.alpha) * torch.exp(self.gamma * log_background) * log_crack
        on_background = self.alpha * torch.exp(self.gamma * log_crack) * log_background
        return -(valid * (target * on_cracks + (1 - target) * on_background)).mean()
