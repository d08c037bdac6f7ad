"""Checkpoints that survive a kill or a full disk."""

import os
import time
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins import TorchCheckpointIO

from crackzoo_hub.staging import staged
from zoo.errors import ModelError
from zoo.training.folder import BEST, LAST

SECONDS_BETWEEN = 30


class WholeFiles(TorchCheckpointIO):
    """Lightning stages a checkpoint in the system's temporary folder, and can swallow an error in moving it."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        torch.save(checkpoint, content := BytesIO())
        try:
            with staged(Path(path)) as temporary, temporary.open("wb") as file:
                file.write(content.getbuffer())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise ModelError(
                f"Cannot write {path}: {error.strerror}. The checkpoint before it is whole; put this right and "
                "go on with --resume."
            ) from error

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: bool | None = None) -> dict[str, Any]:
        try:
            checkpoint: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
        except Exception as error:  # torch raises nearly every type on damaged files
            raise ModelError(f"{path} is damaged or not a checkpoint. Copy it again, or train afresh.") from error
        return checkpoint


class Checkpoints(Checkpoint):
    """Keeps the latest state, and the weights that validated best.

    `history` has the step, the mean loss and the score of each validation.
    """

    def __init__(self, folder: Path):
        self.folder = folder
        self.history: list[tuple[int, float, float]] = []
        self._losses: list[torch.Tensor] = []
        self._saved_at = time.monotonic()

    @property
    def best(self) -> tuple[int, float, float] | None:
        """The best entry of `history`; of equals, the latest."""
        return max(reversed(self.history), key=lambda entry: entry[2], default=None)

    def _save_last(self, trainer: Trainer) -> None:
        trainer.save_checkpoint(self.folder / LAST, weights_only=False)
        self._saved_at = time.monotonic()

    def on_train_batch_end(
        self, trainer: Trainer, _: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        self._losses.append(outputs["loss"].detach())
        if trainer.global_step == trainer.max_steps:
            trainer.should_stop = True  # which has the last step validated, even in the middle of an epoch
        # Rank 0's clock decides, and only now and then, because asking it makes the processes wait for each other.
        due = (batch_idx + 1) % (10 * trainer.accumulate_grad_batches) == 0 and not trainer.is_last_batch
        if due and trainer.strategy.broadcast(time.monotonic() - self._saved_at > SECONDS_BETWEEN):
            self._save_last(trainer)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.sanity_checking:
            return
        if (score := trainer.callback_metrics.get(module.monitor[0])) is not None and self._losses:
            loss = torch.stack(self._losses).mean().item()
            self.history.append(entry := (trainer.global_step, loss, score.item()))
            if entry is self.best:
                trainer.save_checkpoint(self.folder / BEST, weights_only=False)
        self._losses.clear()
        self._save_last(trainer)

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.history = state_dict["history"]
