"""The networks of segmentation-models-pytorch, on any of its encoders."""

from functools import partial

import segmentation_models_pytorch as library
import timm
from torch import Tensor, nn

from zoo.layers import Normalise


class Smp(nn.Module):
    """Maps N×3×H×W RGB in 0..1 to N×C×H×W logits.

    Args:
        num_classes: Output channels.
        decoder: The library's name for an architecture, such as "fpn", "unetplusplus" or "upernet".
        encoder: One of its own encoders, or "tu-" and the name of a timm model.
        pretrained_backbone: Download the encoder's ImageNet weights.
    """

    def __init__(self, num_classes: int, decoder: str, encoder: str, pretrained_backbone: bool):
        super().__init__()
        from_timm = encoder.startswith("tu-") and ":" not in encoder and timm.is_model(encoder.removeprefix("tu-"))
        if not (from_timm or encoder in library.encoders.get_encoder_names()):  # timm would also take a URL
            raise ValueError(f"segmentation-models-pytorch has no encoder {encoder!r}")
        weights = "imagenet" if pretrained_backbone else None
        self.body = library.create_model(decoder, encoder, weights, classes=num_classes)
        statistics = library.encoders.get_preprocessing_params(encoder) if weights else None
        self.normalise = Normalise(statistics["mean"], statistics["std"]) if statistics else Normalise()

    @property
    def backbone(self) -> nn.Module:
        """The encoder, which may learn more slowly."""
        encoder: nn.Module = self.body.encoder
        return encoder

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.body(self.normalise(images))
        return logits


def smp(num_classes: int, decoder: str = "fpn", encoder: str = "resnet34", pretrained_backbone: bool = False) -> Smp:
    """Any of the library's architectures. The three below have names of their own."""
    return Smp(num_classes, decoder, encoder, pretrained_backbone)


unet = partial(smp, decoder="unet")
deeplabv3plus = partial(smp, decoder="deeplabv3plus")
segformer = partial(smp, decoder="segformer", encoder="mit_b0")
