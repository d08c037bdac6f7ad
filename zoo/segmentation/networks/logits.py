"""What a segmentation network may return in training, in place of a plain tensor."""

from typing import NamedTuple

from torch import Tensor


class Logits(NamedTuple):
    """`pixels` is N×C×H×W. `cells` is N×C×h×w on a coarser grid: does the cell hold any of the class?"""

    pixels: Tensor
    cells: Tensor
