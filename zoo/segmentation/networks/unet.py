"""U-Net, from segmentation-models-pytorch."""

import segmentation_models_pytorch as smp
import torch
from torch import Tensor, nn


class Normalised(nn.Module):
    """Gives a segmentation-models-pytorch network, which expects ImageNet statistics, RGB in 0..1."""

    mean: Tensor
    std: Tensor

    def __init__(self, body: nn.Module):
        super().__init__()
        self.body = body
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1))

    @property
    def backbone(self) -> nn.Module:
        """The pretrained part, which learns more slowly."""
        return self.body.get_submodule("encoder")

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.body((images - self.mean) / self.std)
        return logits


def unet(num_classes: int, encoder: str = "resnet34", pretrained_backbone: bool = False) -> nn.Module:
    """U-Net on one of segmentation-models-pytorch's own encoders."""
    if encoder not in smp.encoders.get_encoder_names():  # other names can make timm fetch a config
        raise ValueError(f"segmentation-models-pytorch has no encoder {encoder!r}")
    return Normalised(
        smp.Unet(encoder, encoder_weights="imagenet" if pretrained_backbone else None, classes=num_classes)
    )
