"""Badrinarayanan et al.'s SegNet, and Zou et al.'s hierarchical DeepCrack, which is built on it."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.layers import Normalise
from zoo.segmentation.networks import vgg
from zoo.segmentation.networks.logits import Logits


def pool(features: Tensor) -> tuple[Tensor, Tensor]:
    """2×2 max pooling, and where each maximum was, for `unpool`."""
    if not torch.compiler.is_exporting():
        pooled, indices = functional.max_pool2d_with_indices(features, (2, 2))
        return pooled, indices
    # ONNX export has no max_unpool2d, so the graph keeps each maximum's corner, 0 to 3, in place of its index.
    pooled, corners = functional.pixel_unshuffle(features, 2).unflatten(1, (-1, 4)).max(dim=2)
    return pooled, corners


def unpool(features: Tensor, places: Tensor) -> Tensor:
    """Twice the size, with each value where `pool` found the maximum and 0 elsewhere."""
    if not torch.compiler.is_exporting():
        return functional.max_unpool2d(features, places, (2, 2))
    chosen = places.unsqueeze(2) == torch.arange(4).view(4, 1, 1)
    return functional.pixel_shuffle((features.unsqueeze(2) * chosen).flatten(1, 2), 2)


class SegNet(nn.Module):
    """Maps N×3×H×W RGB in 0..1, with sides that divide by 32, to N×C×H×W logits.

    Args:
        num_classes: Output channels.
        width: Channels of the first stage. The others have 2, 4, 8 and 8 times as many.
        hierarchical: Fuse the encoder's and the decoder's features at each scale into a side output, and those
            five into the answer.
    """

    def __init__(self, num_classes: int, width: int, hierarchical: bool):
        super().__init__()
        widths = vgg.stage_widths(width)
        self.normalise = Normalise()
        self.encoder = vgg.encoder_stages(3, widths)
        pairs = list(pairwise([width, *widths]))
        # Plain SegNet's last convolution is its classifier.
        depths = (vgg.DEPTHS[0] - (not hierarchical), *vgg.DEPTHS[1:])
        self.decoder = nn.ModuleList(
            vgg.convolutions([*[wide] * depth, narrow]) for (narrow, wide), depth in zip(pairs, depths, strict=True)
        )
        self.sides = nn.ModuleList(vgg.side_head(sum(pair), num_classes) for pair in pairs if hierarchical)
        self.head = vgg.fuse_head(len(pairs), num_classes) if hierarchical else nn.Conv2d(width, num_classes, 3, 1, 1)

    def forward(self, images: Tensor) -> Tensor | Logits:
        x, encoded = self.normalise(images), []
        for stage in self.encoder:
            features = stage(x)
            x, places = pool(features)
            encoded.append((features, places))
        sides: list[Tensor] = []
        for level in reversed(range(len(encoded))):
            features, places = encoded.pop()
            x = self.decoder[level](unpool(x, places))
            if self.sides:
                sides.insert(0, vgg.enlarge(self.sides[level](torch.cat([features, x], dim=1)), level))
        logits: Tensor = self.head(torch.cat(sides, dim=1) if sides else x)
        return Logits(logits, sides=tuple((side, 1.0) for side in sides)) if self.training else logits


def segnet(num_classes: int, width: int = 64) -> SegNet:
    """The plain encoder and decoder."""
    return SegNet(num_classes, width, hierarchical=False)


def hierarchical_deepcrack(num_classes: int, width: int = 64) -> SegNet:
    """With pairwise fusion."""
    return SegNet(num_classes, width, hierarchical=True)
