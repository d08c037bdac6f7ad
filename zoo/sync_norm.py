"""Batch norm synchronised across GPUs, for networks with timm's fused norm-and-activation layers."""

from lightning import Trainer
from lightning.pytorch.plugins import LayerSync, TorchSyncBatchNorm
from timm.layers import convert_sync_batchnorm
from torch import nn


class SyncNorm(LayerSync):
    """Torch's own conversion takes timm's fused layer for a plain batch norm, and silently drops its activation."""

    def apply(self, model: nn.Module) -> nn.Module:
        layers = model.named_modules()
        self._originals = {name: layer for name, layer in layers if isinstance(layer, nn.BatchNorm2d)}
        converted: nn.Module = convert_sync_batchnorm(model)
        return converted

    def revert(self, model: nn.Module) -> nn.Module:
        for name, original in self._originals.items():
            original.load_state_dict(model.get_submodule(name).state_dict(), assign=True)
            model.set_submodule(name, original)
        return model


def keep_activations(trainer: Trainer) -> None:
    """Make a trainer that was given `sync_batchnorm=True` use `SyncNorm`."""
    if isinstance(getattr(trainer.strategy, "_layer_sync", None), TorchSyncBatchNorm):
        trainer.strategy._layer_sync = SyncNorm()  # type: ignore[attr-defined]
