"""What a segmentation network may return in training, in place of a plain tensor."""

from typing import NamedTuple

from torch import Tensor


class Logits(NamedTuple):
    """The answer, and the extra outputs that only the loss sees.

    Attributes:
        pixels: N×C×H×W.
        cells: N×C×h×w on a coarser grid: does the cell hold any of the class?
        sides: Earlier answers, each N×C×H×W, with its weight in the loss.
    """

    pixels: Tensor
    cells: Tensor | None = None
    sides: tuple[tuple[Tensor, float], ...] = ()
