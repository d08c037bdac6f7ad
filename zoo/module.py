"""The base of every task's LightningModule: a network with its config, optimiser, saving and loading."""

import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Literal, Self

import numpy as np
import safetensors.torch
import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from numpy.typing import NDArray
from torch import Tensor, nn

from crackzoo_hub import CONFIG, GRAPH, WEIGHTS, ModelFolder
from zoo.config import CLASSICAL, IMAGENET, NEW_HEAD_SHARE, UNNAMED_DATA, ModelConfig
from zoo.errors import ModelError
from zoo.heads import copy_weights, head_of
from zoo.precision import muon_for
from zoo.pretrained import StoredModel, open_model
from zoo.publishing import card_of, push_model, save_model
from zoo.registry import find_architecture
from zoo.sync_norm import keep_activations
from zoo.tracing import export_onnx

WARM_UP, DECAY = 0.04, 0.7  # the first and the last share of a run's steps
# Predicting puts a network into eval mode for a moment. One lock for all keeps modules copyable.
_mode_lock = threading.RLock()


def _for_storage(tensor: Tensor, half: bool) -> Tensor:
    """A plain CPU copy. A tensor too large for float16, as a batch norm's variance can be, stays float32."""
    dtype = tensor.dtype
    if tensor.is_floating_point():
        dtype = torch.half if half and tensor.half().isfinite().all() else torch.float
    return tensor.to("cpu", dtype, copy=True).contiguous()


def _describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"cpu, {torch.get_num_threads()} thread(s) each" if device.type == "cpu" else device.type


class ZooModule(LightningModule):
    """Wraps any registered network. `network` is the plain `nn.Module`; `config` is what is saved beside it.

    Args:
        architecture: A name from `zoo.list_models()`.
        classes: A name for each output channel.
        options: Keywords for the architecture.
        pretrained_backbone: Download the backbone's ImageNet weights.
        input: What the network sees of a thermal image. Fitting on a datamodule with another input changes it.
        optimizer: "muon", which uses AdamW for the weights that are not matrices, or "sgd".
        momentum: Of SGD.
        learning_rate: The peak rate. It rises over the first 4% of the steps, and falls to 0 over the last 70%.
        backbone_share: The share of that rate at which `network.backbone`, if there is one, learns.
        head_share: The same for the head. A new one on a trained body has far to go, and wants `NEW_HEAD_SHARE`.
        schedule: How the rate falls: "linear" as above, "cosine" from the start, or by a factor after each epoch.
        weight_decay: Applied to matrices and kernels.
        frozen_norms: The last share of the steps in which batch norm uses its stored statistics, as it will in
            `predict`. Those of a small batch differ from them.
    """

    task: ClassVar[str]
    monitor: ClassVar[tuple[str, str]]  # the logged score that picks the best checkpoint, and its name for people

    def __init__(
        self,
        architecture: str,
        classes: Sequence[str] = ("crack",),
        options: dict[str, Any] | None = None,
        pretrained_backbone: bool = False,
        optimizer: Literal["muon", "sgd"] = "muon",
        learning_rate: float = 2e-3,
        backbone_share: float = 0.33,
        head_share: float = 1.0,
        weight_decay: float = 0.05,
        schedule: Literal["linear", "cosine"] | float = "linear",
        momentum: float = 0.9,
        input: str = "rgb",
        frozen_norms: float = 0.0,
    ):
        super().__init__()
        entry = find_architecture(architecture)
        if architecture in CLASSICAL:
            raise ModelError(f"{architecture} is not a network. Create it with zoo.create_model.")
        if entry.task != self.task:
            raise ModelError(f"{architecture} is for {entry.task}, not {self.task}. Create it with zoo.create_model.")
        network, resolved = entry.build(len(classes), options or {}, pretrained_backbone)
        self.network: nn.Module = network
        try:
            self.config = ModelConfig(
                architecture,
                entry.task,
                resolved,
                tuple(classes),
                input,
                training_data=(IMAGENET,) * pretrained_backbone,
            )
        except ValueError as error:
            raise ModelError(f"Cannot create {architecture}: {error}.") from error
        self.optimizer_name, self.weight_decay, self.schedule = optimizer, weight_decay, schedule
        self.learning_rate, self.backbone_share, self.head_share = learning_rate, backbone_share, head_share
        self.momentum, self.frozen_norms = momentum, frozen_norms
        self._loaded_as, self._loaded_card = "", b""
        # With the resolved options and no backbone download, for `load_from_checkpoint`.
        self._set_hparams({"architecture": architecture, "classes": list(classes), "options": resolved, "input": input})

    @classmethod
    def from_stored(cls, stored: StoredModel) -> Self:
        """Rebuild a saved model, strictly, in eval mode."""
        config, path = stored.config, stored.folder.path
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random sequence
            module = cls(config.architecture, classes=config.classes, options=config.options, input=config.input)
        try:
            module.network.load_state_dict(safetensors.torch.load(stored.read(WEIGHTS)))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(
                f"{path / WEIGHTS} does not fit the network that {CONFIG} describes. Restore both from the same "
                f"model. ({' '.join(str(error).split())[:300]})"
            ) from error
        module.config = config
        module._loaded_as, module._loaded_card = module._fingerprint(), card_of(path)
        return module.eval()

    def adopt(self, trained: "ZooModule") -> None:
        """Take a trained model's weights and settings.

        It has the same architecture and any classes, or is a CrackNet of another size with the same classes.
        """
        own, theirs = self.config, trained.config
        copy_weights(trained.network, theirs, self.network, own)
        kept = {name: getattr(own, name) for name in ("architecture", "options", "classes", "input")}
        self.config = replace(theirs, **kept, overview=own.overview or theirs.overview, scores=())

    def with_classes(self, classes: Sequence[str], input: str | None = None) -> Self:
        """A copy with a head for other classes, and perhaps another input, on the same trained body."""
        module = type(self)(
            self.config.architecture, classes=classes, options=self.config.options, input=input or self.config.input
        )
        module.adopt(self)
        module.head_share = 1 if module.config.classes == self.config.classes else NEW_HEAD_SHARE
        return module

    def _fingerprint(self) -> str:
        """Changes with anything that changes a prediction, however the weights were trained or edited."""
        digest = sha256(repr(replace(self.config, scores=())).encode())
        for tensor in self.network.state_dict().values():
            digest.update(tensor.to("cpu", torch.float).contiguous().numpy())
        return digest.hexdigest()

    def forward(self, images: Tensor) -> Any:
        """The network's own output for N×3×H×W RGB in 0..1."""
        return self.network(images)

    def inference_network(self) -> nn.Module:
        """The network with the task's last step, such as a sigmoid: what is exported and what `predict` runs."""
        raise NotImplementedError

    def run(self, images: NDArray[np.float32]) -> NDArray[np.float32]:
        """`inference_network` on a NumPy batch, in eval mode whatever mode the module is in."""
        weight = next(self.network.parameters())
        with _mode_lock, torch.inference_mode(), torch.autocast(weight.device.type, enabled=False):
            in_training = [layer for layer in self.network.modules() if layer.training]
            try:
                for layer in in_training:
                    layer.training = False
                batch = torch.from_numpy(images).to(weight.device, weight.dtype, memory_format=torch.channels_last)
                output: Tensor = self.inference_network()(batch)
            finally:
                for layer in in_training:
                    layer.training = True
            return output.float().cpu().numpy()

    @property
    def predictor(self) -> Any:
        """The task's prediction path around this network, on its current device."""
        raise NotImplementedError

    def predict(self, photo: Any, threshold: float | None = None, **options: Any) -> Any:
        """Predict for a path, bytes, an open file, a PIL image or an RGB array. A list gives a list."""
        return self.predictor.predict(photo, threshold, **options)

    def export_graph(self) -> bytes:
        """`inference_network` as an ONNX file, for any batch size and any sides that divide by the stride."""
        with _mode_lock:
            return export_onnx(self.inference_network(), self.config)

    def save_pretrained(self, folder: str | os.PathLike[str], *, half: bool = False, graph: bool = True) -> ModelFolder:
        """Write a model folder: config, weights, ONNX graph and card.

        Args:
            folder: A new folder, or one that holds an earlier model.
            half: Round the weights to float16, in this module too. It halves the files.
            graph: Whether to include `model.onnx`. Without it, `load_predictor` exports one on first use.
        """
        path = Path(folder).expanduser()
        weights = {name: _for_storage(tensor, half) for name, tensor in self.network.state_dict().items()}
        if broken := [name for name, tensor in weights.items() if not tensor.isfinite().all()]:
            raise ModelError(f"Cannot save to {path}: the weights {broken[0]} are not finite. Train again.")
        if half:
            self.network.load_state_dict(weights)
        files = {WEIGHTS: safetensors.torch.save(weights)}
        if graph:
            files[GRAPH] = self.export_graph()
        if self._fingerprint() != self._loaded_as:
            self.config = replace(self.config, scores=())
        return save_model(path, self.config, files, self._loaded_card)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Save the model to the Hub repo "owner/name" in one commit, and return the commit's URL.

        A new repo is private unless `private` is false, and a private push to a public repo is refused.
        """
        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return push_model(open_model(Path(folder)), repo_id, private, token)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        backbone = getattr(self.network, "backbone", None)
        slow = {id(p) for p in backbone.parameters()} if isinstance(backbone, nn.Module) else set()
        head = head_of(self.network, self.config) if self.head_share != 1 else set()
        members: dict[tuple[float, bool], list[nn.Parameter]] = defaultdict(list)
        for name, weights in self.network.named_parameters():
            share = self.head_share if name in head else self.backbone_share if id(weights) in slow else 1
            members[share, weights.ndim > 1].append(weights)
        groups = [
            {"params": each, "lr": self.learning_rate * share, "weight_decay": self.weight_decay * is_matrix}
            for (share, is_matrix), each in members.items()
        ]
        optimizer = (
            torch.optim.SGD(groups, momentum=self.momentum)
            if self.optimizer_name == "sgd"
            else muon_for(self.device)(groups, nesterov=True)
        )
        steps = self.trainer.estimated_stepping_batches
        steps = steps if 0 < steps < float("inf") else 0  # a run with no set end keeps the peak rate

        def factor(step: int) -> float:
            if not isinstance(self.schedule, str):
                trainer = self.trainer
                return float(self.schedule ** (step * trainer.accumulate_grad_batches // trainer.num_training_batches))
            if not steps:
                return 1
            left = max(1 - step / steps, 0)
            falling = math.sin(left * math.pi / 2) ** 2 if self.schedule == "cosine" else left / DECAY
            return min((step + 1) / (WARM_UP * steps), falling, 1)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def setup(self, stage: str) -> None:
        if stage == "fit":
            self.train()  # Lightning would only warn, and train a loaded model with frozen batch norm
            self.network.to(memory_format=torch.channels_last)
            keep_activations(self.trainer)
            datamodule = getattr(self.trainer, "datamodule", None)
            if settle := getattr(datamodule, "settle", None):
                self.config = settle(self.config)
            seen = (*self.config.training_data, *getattr(datamodule, "training_data", [UNNAMED_DATA]))
            self.config = replace(self.config, training_data=tuple(dict.fromkeys(seen)), training={}, scores=())

    def on_train_start(self) -> None:
        self._clock = time.monotonic()

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        if self.frozen_norms and self.global_step >= (1 - self.frozen_norms) * self.trainer.estimated_stepping_batches:
            for layer in self.network.modules():
                if isinstance(layer, nn.BatchNorm2d | nn.SyncBatchNorm):
                    layer.eval()

    @staticmethod
    def as_input(images: Tensor) -> Tensor:
        """A training batch, of uint8 or of floats in 0..1, as the network takes it."""
        return (images / 255 if images.dtype == torch.uint8 else images).contiguous(memory_format=torch.channels_last)

    def record_step(self, images: Tensor, loss: Tensor) -> Tensor:
        """Check and log a batch's loss, and add the batch to the account of compute that the card shows."""
        if not loss.isfinite():
            raise ModelError(f"The loss is not finite at step {self.global_step}. Lower the learning rate.")
        self.log("train/loss", loss, prog_bar=True, batch_size=len(images))
        now, account, processes = time.monotonic(), self.config.training, self.trainer.world_size
        self.config = replace(
            self.config,
            training={
                "steps": self.global_step + 1,
                "samples": account.get("samples", 0) + len(images) * processes,
                "batch": f"{len(images) * processes} × {images.shape[-1]}×{images.shape[-2]} px",
                "learning_rate": self.learning_rate,
                "seconds": round(account.get("seconds", 0) + now - self._clock, 3),
                "hardware": f"{processes} × {_describe(self.device)}",
            },
        )
        self._clock = now
        return loss

    def on_validation_epoch_start(self) -> None:
        if self.trainer.world_size > 1:  # unless it is synchronised, batch norm has drifted apart between processes
            for buffer in self.network.buffers():
                torch.distributed.broadcast(buffer, 0)

    @staticmethod
    def loader_names(loaders: Any) -> list[Any]:
        """What the scores of the trainer's validation or test loaders are logged under."""
        return list(loaders if isinstance(loaders, dict) else range(len(loaders) if isinstance(loaders, list) else 1))

    def adopt_threshold(self, threshold: float | None) -> None:
        """Keep the threshold that validation found best, but only while fitting."""
        if threshold and self.trainer.state.fn == "fit" and not self.trainer.sanity_checking:
            self.config = replace(self.config, threshold=threshold)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["model_config"] = self.config.to_dict()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # The options stay those that this module's network was built with.
        self.config = replace(ModelConfig.from_dict(checkpoint["model_config"]), options=self.config.options)
