"""CrackNet: the early stages of a mobile backbone under a thin additive pyramid."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.layers import mobile_stages, projection, unit
from zoo.segmentation.networks.logits import Logits

CELL_LEVEL = 3  # the pyramid level at stride 16
DOUBT = 4.0  # pixel logits lost for each logit by which the best cell nearby falls short


class CrackNet(nn.Module):
    """Maps N×3×H×W RGB in 0..1, with sides that divide by 32, to N×C×H×W logits.

    A second head rates 16-px cells. In eval mode a pixel keeps its logit only if a cell nearby is sure of a crack:
    faint stretches of a real crack survive, and lone look-alikes do not. This holds for the first class only, as a
    class that is learnt from a few photos is seldom that sure. In training both heads are returned.

    Args:
        num_classes: Output channels.
        backbone: One of timm's convolutional MobileNetV4s.
        widths: Pyramid channels at strides 2, 4, 8, 16 and 32. Multiples of 16 fill a CPU's vector units.
        vouch_level: The probability from which a cell vouches for its surroundings. 0 turns vouching off.
        vouch_reach: How many cells away it vouches.
        pretrained_backbone: Download the backbone's ImageNet weights.
    """

    def __init__(
        self,
        num_classes: int,
        backbone: str,
        widths: Sequence[int],
        vouch_level: float,
        vouch_reach: int,
        pretrained_backbone: bool = False,
    ):
        super().__init__()
        if not (0 <= vouch_level < 1 and 0 <= vouch_reach <= 64 and all(0 < width <= 1024 for width in widths)):
            raise ValueError("vouch_level must be from 0 to under 1, vouch_reach up to 64, and widths up to 1024")
        self.vouch_level, self.vouch_reach = vouch_level, vouch_reach
        self.stages, channels, self.normalise = mobile_stages(backbone, pretrained_backbone)
        # The pretrained stages' outputs differ 200-fold in scale; without a norm the deepest would drown the rest.
        self.laterals = nn.ModuleList(projection(c, w) for c, w in zip(channels, widths, strict=True))
        self.reducers = nn.ModuleList(
            nn.Identity() if coarse == fine else nn.Conv2d(coarse, fine, 1, bias=False)
            for fine, coarse in pairwise(widths)
        )
        self.mixers = nn.ModuleList(unit(width, width) for width in widths[:-1])
        self.pixel_head = nn.Conv2d(widths[0], 4 * num_classes, 1)
        self.cell_head = nn.Conv2d(widths[CELL_LEVEL], num_classes, 1)
        nn.init.constant_(self.pixel_head.get_parameter("bias"), -3.5)  # about 3% of pixels are crack
        nn.init.constant_(self.cell_head.get_parameter("bias"), -2.0)

    @property
    def backbone(self) -> nn.Module:
        """The pretrained part, which learns more slowly."""
        return self.stages

    def forward(self, images: Tensor) -> Tensor | Logits:
        x = self.normalise(images)
        skips = []
        for stage, lateral in zip(self.stages, self.laterals, strict=True):
            x = stage(x)
            skips.append(lateral(x))
        x = skips.pop()
        for level in reversed(range(len(skips))):
            x = self.mixers[level](skips[level] + functional.interpolate(self.reducers[level](x), scale_factor=2.0))
            if level == CELL_LEVEL:
                cells = self.cell_head(x)
        pixels = self.pixel_head(x)
        if self.training:
            return Logits(functional.pixel_shuffle(pixels, 2), cells)
        if self.vouch_level:
            best = functional.max_pool2d(cells[:, :1], 2 * self.vouch_reach + 1, 1, self.vouch_reach)
            shortfall = functional.relu(math.log(self.vouch_level / (1 - self.vouch_level)) - best)
            doubt = functional.interpolate(DOUBT * shortfall, scale_factor=2.0**CELL_LEVEL, mode="bilinear")
            first, *others = pixels.split(4, dim=1)
            pixels = torch.cat([first - doubt, *others], dim=1) if others else pixels - doubt
        return functional.pixel_shuffle(pixels, 2)


def cracknet_s(
    num_classes: int,
    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k",
    widths: Sequence[int] = (16, 32, 48, 64, 64),
    vouch_level: float = 0.8,
    vouch_reach: int = 6,
    pretrained_backbone: bool = False,
) -> CrackNet:
    """The default size."""
    return CrackNet(num_classes, backbone, widths, vouch_level, vouch_reach, pretrained_backbone)
