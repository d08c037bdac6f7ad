"""CrackDet: an anchor-free detector for long, thin boxes, built of what a CPU runs fastest."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.detection.candidates import Candidates, by_cell, cells_of
from zoo.layers import MOBILE_BACKBONE, Depthwise, mobile_stages, projection, unit

STRIDES = (8, 16)
REACH = 2.0  # in strides, from a cell to each side of its box before training


class _Strips(nn.Module):
    """Looks far along the row and the column, where a crack's two ends are, at the cost of a small square kernel."""

    def __init__(self, width: int, length: int):
        super().__init__()
        self.along, self.down = (
            Depthwise(width, width, shape, padding=(shape[0] // 2, shape[1] // 2), groups=width, bias=False)
            for shape in ((1, length), (length, 1))
        )
        self.mix = nn.Sequential(unit(width, 2 * width, 1), projection(2 * width, width))

    def forward(self, x: Tensor) -> Tensor:
        mixed: Tensor = self.mix(x + self.along(x) + self.down(x))
        return x + mixed


class CrackDet(nn.Module):
    """Maps N×3×H×W RGB in 0..1, with sides that divide by 32, to a box for each cell at strides 8 and 16.

    A cell gives the logarithm of its distance to each side, so a box may be any length at either stride.

    Args:
        num_classes: Kinds of damage.
        backbone: One of timm's convolutional MobileNetV4s.
        depths: How many of its blocks to keep at strides 16 and 32. Time saved there buys a larger input.
        widths: Channels at strides 8, 16 and 32.
        strip: The length, in cells, of the kernels that look along rows and columns.
        pretrained_backbone: Download the backbone's ImageNet weights.
    """

    def __init__(
        self,
        num_classes: int,
        backbone: str,
        depths: Sequence[int],
        widths: Sequence[int],
        strip: int,
        pretrained_backbone: bool = False,
    ):
        super().__init__()
        if not (0 < strip < 64 and strip % 2 and all(0 < width <= 1024 for width in widths)):
            raise ValueError("strip must be odd and under 64, and widths up to 1024")
        fine, middle, coarse = widths
        self.stages, channels = mobile_stages(backbone, depths, pretrained_backbone)
        self.laterals = nn.ModuleList(projection(c, w) for c, w in zip(channels[2:], widths, strict=True))
        self.coarse = nn.Sequential(_Strips(coarse, strip), _Strips(coarse, strip), projection(coarse, middle))
        self.middle = nn.Sequential(unit(middle, middle), _Strips(middle, strip), unit(middle, middle))
        self.reduce, self.fine = projection(middle, fine), unit(fine, fine)
        self.box_heads = nn.ModuleList(nn.Conv2d(width, 4, 1) for width in (fine, middle))
        self.class_heads = nn.ModuleList(nn.Conv2d(width, num_classes, 1) for width in (fine, middle))
        for head in self.class_heads:
            nn.init.constant_(head.get_parameter("bias"), -6.0)  # few cells hold damage
        for head in self.box_heads:
            nn.init.normal_(head.get_parameter("weight"), std=0.01)

    @property
    def backbone(self) -> nn.Module:
        """The pretrained part, which learns more slowly."""
        return self.stages

    def forward(self, images: Tensor) -> Candidates:
        x, stages = images, []
        for stage in self.stages:
            stages.append(x := stage(x))
        fine, middle, coarse = (lateral(x) for lateral, x in zip(self.laterals, stages[2:], strict=True))
        middle = self.middle(middle + functional.interpolate(self.coarse(coarse), scale_factor=2.0))
        fine = self.fine(fine + functional.interpolate(self.reduce(middle), scale_factor=2.0))
        levels = (fine, middle)
        cells = torch.cat([cells_of(level, stride) for level, stride in zip(levels, STRIDES, strict=True)])
        sides, logits = (
            torch.cat([by_cell(head(level)) for head, level in zip(heads, levels, strict=True)], dim=1)
            for heads in (self.box_heads, self.class_heads)
        )
        reach = sides.clamp(max=6).exp() * (REACH * cells[:, 2:])
        return Candidates(torch.cat([cells[:, :2] - reach[..., :2], cells[:, :2] + reach[..., 2:]], 2), logits, cells)


def crackdet_s(
    num_classes: int,
    backbone: str = MOBILE_BACKBONE,
    depths: Sequence[int] = (4, 4),
    widths: Sequence[int] = (32, 64, 128),
    strip: int = 11,
    pretrained_backbone: bool = False,
) -> CrackDet:
    """The default size."""
    return CrackDet(num_classes, backbone, depths, widths, strip, pretrained_backbone)
