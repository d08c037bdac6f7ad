"""Liu et al.'s DeepCrack, and the three additions that make it DeepCrack-GND. See docs/deepcrack-gnd.md."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from zoo.layers import Normalise
from zoo.segmentation.networks import vgg
from zoo.segmentation.networks.logits import Logits

SIDE_WEIGHTS = (0.5, 0.75, 1.0, 0.75, 0.5)
DEEPEST, FIRST_ATTENDED = 4, 3  # levels, at strides 16 and 8
PRIOR_GAIN = 8.0  # brings gradients of photos in 0..1 to about the spread of the normalised colours


def gradient_prior(images: Tensor) -> Tensor:
    """N×2×H×W from N×3×H×W RGB: the Sobel magnitude and the absolute Laplacian of the grey image.

    Both are 1 beside a step from 0 to 1. They are sums of slices, which mixed precision leaves in float32.
    """
    grey = 0.299 * images[:, :1] + 0.587 * images[:, 1:2] + 0.114 * images[:, 2:]
    padded = functional.pad(grey, (1, 1, 1, 1), mode="replicate")
    across, down = padded[..., 2:] - padded[..., :-2], padded[..., 2:, :] - padded[..., :-2, :]
    sobel_x = across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]
    sobel_y = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    neighbours = padded[..., 1:-1, 2:] + padded[..., 1:-1, :-2] + padded[..., 2:, 1:-1] + padded[..., :-2, 1:-1]
    return torch.cat([(sobel_x**2 + sobel_y**2 + 1e-12).sqrt() / 4, (neighbours - 4 * grey).abs()], dim=1)


class NonLocal(nn.Module):
    """Self-attention over the whole map, concatenated to its input: `inputs + width` channels come out.

    Keys and values are max-pooled by `pool`, so a tile of 1,024 px never has more than 4,096 of them.
    """

    def __init__(self, inputs: int, width: int, pool: int):
        super().__init__()
        self.query, self.key_value = nn.Conv2d(inputs, width, 1), nn.Conv2d(inputs, 2 * width, 1, bias=False)
        self.norm, self.pool = nn.BatchNorm2d(width), pool

    def forward(self, features: Tensor) -> Tensor:
        query = self.query(features)
        key, value = functional.max_pool2d(self.key_value(features), self.pool).chunk(2, dim=1)
        q, k, v = (each.flatten(2).transpose(1, 2).unsqueeze(1).contiguous() for each in (query, key, value))
        attended = functional.scaled_dot_product_attention(q, k, v).squeeze(1).transpose(1, 2).reshape(query.shape)
        return torch.cat([features, self.norm(attended.contiguous(memory_format=torch.channels_last))], dim=1)


class DeepCrack(nn.Module):
    """Maps N×3×H×W RGB in 0..1, with sides that divide by 16, to N×C×H×W logits; in training, side outputs too.

    Args:
        num_classes: Output channels.
        width: Channels of the first stage. The others have 2, 4, 8 and 8 times as many.
        gradient: Add the gradient prior to the input.
        non_local: Add self-attention at the two deepest stages.
        dense: Decode each stage together with all the deeper ones.
    """

    def __init__(self, num_classes: int, width: int = 64, *, gradient: bool, non_local: bool, dense: bool):
        super().__init__()
        widths, growth = vgg.stage_widths(width), max(width // 4, 4)
        self.gradient, self.dense = gradient, dense
        self.normalise = Normalise()
        self.stages = vgg.encoder_stages(3 + 2 * gradient, widths)
        self.blocks, self.deconvolutions, self.sides = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for level, channels in enumerate(widths):
            block, deeper = nn.Sequential(), dense * growth * (DEEPEST - level)
            channels += deeper
            if deeper:
                spread = nn.ConvTranspose2d(deeper, deeper, 2, stride=2, bias=False)
                self.deconvolutions.append(nn.Sequential(spread, nn.BatchNorm2d(deeper), nn.ReLU(inplace=True)))
            if non_local and level >= FIRST_ATTENDED:
                block.append(NonLocal(channels, width, pool=2 ** (DEEPEST - level)))
                channels += width
            if dense:
                block.append(vgg.convolutions([channels, growth]))
            self.blocks.append(block)
            self.sides.append(vgg.side_head(growth if dense else channels, num_classes))
        self.fuse = vgg.fuse_head(len(widths), num_classes)

    def forward(self, images: Tensor) -> Tensor | Logits:
        x = self.normalise(images)
        if self.gradient:
            x = torch.cat([x, PRIOR_GAIN * gradient_prior(images)], dim=1).contiguous(memory_format=torch.channels_last)
        encoded = []
        for level, stage in enumerate(self.stages):
            x = stage(functional.max_pool2d(x, 2) if level else x)
            encoded.append(x)
        sides: list[Tensor] = []
        deeper: list[Tensor] = []  # what every deeper block gave
        for level in range(DEEPEST, -1, -1):
            x = encoded.pop()
            if deeper:
                deeper = [self.deconvolutions[level](torch.cat(deeper, dim=1))]
                x = torch.cat([x, *deeper], dim=1)
            x = self.blocks[level](x)
            if self.dense:
                deeper.append(x)
            sides.insert(0, vgg.enlarge(self.sides[level](x), level))
        fused: Tensor = self.fuse(torch.cat(sides, dim=1))
        return Logits(fused, sides=tuple(zip(sides, SIDE_WEIGHTS, strict=True))) if self.training else fused


deepcrack = partial(DeepCrack, gradient=False, non_local=False, dense=False)
deepcrack_gd = partial(deepcrack, gradient=True)
deepcrack_nl = partial(deepcrack, non_local=True)
deepcrack_dc = partial(deepcrack, dense=True)
deepcrack_gnd = partial(DeepCrack, gradient=True, non_local=True, dense=True)
