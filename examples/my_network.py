"""Your own network, for every command:

crackzoo train --import examples/my_network.py --model my-net --data LABELLED_PHOTOS -o my-model
"""

from torch import nn

import zoo


@zoo.register_model("my-net", task="segmentation")
def my_net(num_classes: int, width: int = 16) -> nn.Module:
    """Maps N×3×H×W RGB in 0..1 to N×C×H×W logits, through ever wider dilations."""
    layers = nn.Sequential(nn.Conv2d(3, width, 3, padding=1))
    for dilation in (1, 2, 4):
        layers.extend(
            [nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)]
        )
    return layers.extend([nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, num_classes, 1)])
