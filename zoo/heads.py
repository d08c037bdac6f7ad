"""Giving a trained network a head for other classes, whatever its architecture."""

import torch
from torch import nn

from zoo.config import ModelConfig
from zoo.errors import ModelError
from zoo.registry import find_architecture


def head_of(network: nn.Module, config: ModelConfig) -> set[str]:
    """The names of the tensors that change shape with the number of classes."""
    with torch.random.fork_rng(devices=[]):
        wider, _ = find_architecture(config.architecture).build(len(config.classes) + 1, config.options, False)
    own = network.state_dict()
    return {name for name, tensor in wider.state_dict().items() if tensor.shape != own[name].shape}


def copy_weights(trained: nn.Module, old: ModelConfig, network: nn.Module, new: ModelConfig) -> None:
    """Copy a trained network into one of the same architecture, whose classes may differ.

    In the head, a class starts from the trained class of the same name, and a new kind of crack from the trained
    crack. Other classes start near their biases: on trained features, full-size random weights would mark at random.
    A network that can `inherit` may differ in size instead.
    """
    related = type(network) is type(trained) and old.options.get("backbone") == new.options.get("backbone")
    if related and old.classes == new.classes and (inherit := getattr(network, "inherit", None)):
        inherit(trained)
        return
    theirs, ours = trained.state_dict(), network.state_dict()
    head = head_of(trained, old) if old.classes != new.classes else set()
    for name in ours.keys() & theirs.keys() if (old.input == "rgbt") != (new.input == "rgbt") else ():
        if ours[name].ndim > 1 and {ours[name].shape[1], theirs[name].shape[1]} == {3, 4}:  # the temperature channel
            theirs[name] = torch.cat([theirs[name][:, :3].to(ours[name]), ours[name][:, 3:]], dim=1)
    if ours.keys() != theirs.keys() or any(ours[name].shape != theirs[name].shape for name in ours.keys() - head):
        raise ModelError(f"{old.architecture} with {old.options} cannot start {new.architecture} with {new.options}.")
    sources = (
        dict.fromkeys(new.crack_channels, old.crack_channels[0])
        if old.crack_channels and old.task == "segmentation"
        else {}
    )
    sources |= {channel: old.classes.index(name) for channel, name in enumerate(new.classes) if name in old.classes}
    for name, tensor in ours.items():
        if name not in head:
            tensor.copy_(theirs[name])
            continue
        parts, known = tensor.chunk(len(new.classes)), theirs[name].chunk(len(old.classes))
        if (len(parts), len(known)) == (len(new.classes), len(old.classes)) and parts[0].shape == known[0].shape:
            for channel, part in enumerate(parts):
                if channel in sources:
                    part.copy_(known[sources[channel]])
                elif part.ndim > 1:
                    part.mul_(0.1)
