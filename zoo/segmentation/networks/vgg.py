"""The blocks that the VGG-shaped networks share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

DEPTHS = (2, 2, 3, 3, 3)  # VGG-16's 13 convolutions, by stage


def stage_widths(width: int) -> list[int]:
    """The channels of the five stages. VGG-16 has a `width` of 64."""
    if not (isinstance(width, int) and 0 < width <= 128 and width % 4 == 0):
        raise ValueError("width must be a multiple of 4, up to 128")
    return [width * factor for factor in (1, 2, 4, 8, 8)]


def convolutions(channels: Sequence[int]) -> nn.Sequential:
    """A 3×3 convolution, batch norm and ReLU from each number of channels to the next."""
    layers = nn.Sequential()
    for inputs, outputs in pairwise(channels):
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        layers += nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
    return layers


def encoder_stages(inputs: int, widths: Sequence[int]) -> nn.ModuleList:
    """VGG-16's stages with batch norm, without the pooling between them."""
    return nn.ModuleList(
        convolutions([before, *[after] * depth])
        for (before, after), depth in zip(pairwise([inputs, *widths]), DEPTHS, strict=True)
    )


def side_head(inputs: int, num_classes: int) -> nn.Conv2d:
    """A 1×1 convolution to logits, which starts out seeing few cracks."""
    head = nn.Conv2d(inputs, num_classes, 1)
    nn.init.constant_(head.get_parameter("bias"), -2.0)
    return head


def fuse_head(sides: int, num_classes: int) -> nn.Conv2d:
    """A 1×1 convolution over concatenated side outputs, which starts as their mean."""
    fuse = nn.Conv2d(sides * num_classes, num_classes, 1)
    fuse.weight.data = torch.eye(num_classes).repeat(1, sides)[..., None, None] / sides
    nn.init.zeros_(fuse.get_parameter("bias"))
    return fuse


def enlarge(logits: Tensor, level: int) -> Tensor:
    """From stride 2^level to full size, as a deconvolution with a fixed bilinear kernel does."""
    return functional.interpolate(logits, scale_factor=2.0**level, mode="bilinear") if level else logits
