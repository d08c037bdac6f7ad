"""CrackNet: the early stages of a mobile backbone under a thin additive pyramid."""

import copy
import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.layers import MOBILE_BACKBONE, Normalise, mobile_stages, projection, unit
from zoo.segmentation.networks.logits import Logits

CELL_LEVEL = 2  # the pyramid level at stride 16
DOUBT = 4.0  # pixel logits lost for each logit by which the best cell nearby falls short
MIRRORS = ((2, 3), (3,), (2,))  # the axes flipped in each view after the first


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


def _narrow_stem(stages: nn.ModuleList, width: int) -> None:
    """Keep only the `width` channels of the backbone's stem that have the most effect on the next layer."""
    first, norm = stages[0].children()
    second = next(layer for layer in stages[1].modules() if isinstance(layer, nn.Conv2d))
    weights = second.weight
    effect = norm.get_parameter("weight").abs() * weights.transpose(0, 1).flatten(1).norm(dim=1)
    if width < len(effect):
        kept = effect.topk(width).indices
        for tensor in (*stages[0].parameters(), *stages[0].buffers()):
            tensor.data = tensor.data[kept] if tensor.ndim else tensor.data
        weights.data = weights.data[:, kept]
        vars(first)["out_channels"] = vars(norm)["num_features"] = vars(second)["in_channels"] = width


class CrackNet(nn.Module):
    """Maps N×3×H×W RGB in 0..1, with sides that divide by 32, to N×C×H×W logits.

    A second head rates 16-px cells. In eval mode a pixel keeps its logit only if a cell nearby is sure of a crack:
    faint stretches of a real crack survive, and lone look-alikes do not. This holds for the first class only, as a
    class that is learnt from a few photos is seldom that sure. In training both heads are returned.

    Args:
        num_classes: Output channels.
        depths: The blocks kept of the backbone's stages at strides 16 and 32.
        widths: Pyramid channels at strides 4, 8, 16 and 32. Multiples of 16 fill a CPU's vector units.
        fine_width: Channels of one more level, at stride 2. With 0, the head rates 4×4 pixels at once from stride 4.
        stem_width: The most channels kept of the backbone's stem, where each costs the most time.
        views: In eval mode, how many mirror images of the input are averaged, from 1 to 4. Each takes as long again.
        backbone: One of timm's convolutional MobileNetV4s.
        vouch_level: The probability from which a cell vouches for its surroundings. 0 turns vouching off.
        vouch_reach: How many cells away it vouches.
        pretrained_backbone: Download the backbone's ImageNet weights.
    """

    def __init__(
        self,
        num_classes: int,
        depths: Sequence[int],
        widths: Sequence[int],
        fine_width: int = 0,
        stem_width: int = 32,
        views: int = 1,
        backbone: str = MOBILE_BACKBONE,
        vouch_level: float = 0.8,
        vouch_reach: int = 6,
        pretrained_backbone: bool = False,
    ):
        super().__init__()
        if not (0 <= vouch_level < 1 and 0 <= vouch_reach <= 64 and 1 <= views <= 1 + len(MIRRORS)):
            raise ValueError("vouch_level must be from 0 to under 1, vouch_reach up to 64, and views from 1 to 4")
        if not (0 <= fine_width <= 1024 and all(0 < width <= 1024 for width in (*widths, stem_width))):
            raise ValueError("widths, stem_width and fine_width must be up to 1024")
        self.vouch_level, self.vouch_reach, self.mirrors = vouch_level, vouch_reach, MIRRORS[: views - 1]
        self.stages, channels = mobile_stages(backbone, depths, pretrained_backbone)
        _narrow_stem(self.stages, stem_width)
        self.stem_width = min(channels[0], stem_width)
        # The pretrained stages' outputs differ 200-fold in scale; without a norm the deepest would drown the rest.
        self.laterals = nn.ModuleList(projection(c, w) for c, w in zip(channels[1:], widths, strict=True))
        self.reducers = nn.ModuleList(
            nn.Identity() if coarse == fine else nn.Conv2d(coarse, fine, 1, bias=False)
            for fine, coarse in pairwise(widths)
        )
        self.mixers = nn.ModuleList(unit(width, width) for width in widths[:-1])
        self.patch = 2 if fine_width else 4
        if fine_width:
            self.normalise = Normalise()
            self.fine_lateral, self.fine_mixer = projection(self.stem_width, fine_width), unit(fine_width, fine_width)
            self.fine_reducer = nn.Conv2d(widths[0], fine_width, 1, bias=False)
        else:  # straight from the photo, so that a hairline's place within a patch need not survive the backbone
            self.detail = projection(3, widths[0], kernel=5, stride=4)
        self.pixel_head = nn.Conv2d(fine_width or widths[0], self.patch**2 * num_classes, 1)
        self.cell_head = nn.Conv2d(widths[CELL_LEVEL], num_classes, 1)
        by_class = self.pixel_head.weight.data.view(num_classes, self.patch**2, -1)
        by_class[:, 1:] = by_class[:, :1]  # a patch's pixels start alike, with no chequered pattern to unlearn
        nn.init.constant_(self.pixel_head.get_parameter("bias"), -3.5)  # about 3% of pixels are crack
        nn.init.constant_(self.cell_head.get_parameter("bias"), -2.0)

    @property
    def backbone(self) -> nn.Module:
        """The pretrained part, which learns more slowly."""
        return self.stages

    def inherit(self, larger: "CrackNet") -> None:
        """Start from the blocks and the first channels of a trained CrackNet, as far as this one has them."""
        larger = copy.deepcopy(larger)
        _narrow_stem(larger.stages, self.stem_width)
        theirs = larger.state_dict()
        for name, tensor in self.state_dict().items():
            if name in theirs and (self.patch == larger.patch or not name.startswith("pixel_head")):
                shared = tuple(slice(min(sizes)) for sizes in zip(tensor.shape, theirs[name].shape, strict=True))
                tensor[shared] = theirs[name][shared]

    def _heads(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of each patch's pixels, as channels, and those of the cells."""
        fine = self.patch == 2
        x = stem = self.stages[0](self.normalise(images) if fine else images)
        skips = [lateral(x := stage(x)) for stage, lateral in zip(self.stages[1:], self.laterals, strict=True)]
        if not fine:
            skips[0] = skips[0] + self.detail(images)
        x = skips.pop()
        for level in reversed(range(len(skips))):
            x = self.mixers[level](skips[level] + _doubled(self.reducers[level](x)))
            if level == CELL_LEVEL:
                cells = self.cell_head(x)
        if fine:
            x = self.fine_mixer(self.fine_lateral(stem) + _doubled(self.fine_reducer(x)))
        return self.pixel_head(x), cells

    def _vouched(self, images: Tensor) -> Tensor:
        pixels, cells = self._heads(images)
        if self.vouch_level:
            best = functional.max_pool2d(cells[:, :1], 2 * self.vouch_reach + 1, 1, self.vouch_reach)
            shortfall = functional.relu(math.log(self.vouch_level / (1 - self.vouch_level)) - best)
            doubt = functional.interpolate(DOUBT * shortfall, scale_factor=16 / self.patch, mode="bilinear")
            first, *others = pixels.split(self.patch**2, dim=1)
            pixels = torch.cat([first - doubt, *others], dim=1) if others else pixels - doubt
        return functional.pixel_shuffle(pixels, self.patch)

    def forward(self, images: Tensor) -> Tensor | Logits:
        if self.training:
            pixels, cells = self._heads(images)
            return Logits(functional.pixel_shuffle(pixels, self.patch), cells)
        logits = self._vouched(images)
        for axes in self.mirrors:
            logits = logits + self._vouched(images.flip(axes)).flip(axes)
        return logits / (1 + len(self.mirrors)) if self.mirrors else logits


cracknet_n = partial(CrackNet, depths=(2, 2), widths=(16, 32, 48, 48), stem_width=16)
cracknet_s = partial(CrackNet, depths=(5, 4), widths=(32, 48, 64, 64))
cracknet_l = partial(CrackNet, depths=(6, 6), widths=(32, 48, 64, 64), fine_width=16, views=3)
