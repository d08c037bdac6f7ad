"""One bar for the whole run, and a line for each validation."""

from typing import Any

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


class StepBar(ProgressBar):
    """Lightning's own bars count epochs, which mean nothing where crops are drawn without end."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: Progress | None = None
        self._enabled = True

    def disable(self) -> None:
        self._enabled = False

    def on_train_start(self, trainer: Trainer, _: LightningModule) -> None:
        if self._enabled:
            console = Console(stderr=True, highlight=False)
            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
            self._task = self._bar.add_task(
                "Training", total=trainer.estimated_stepping_batches, completed=trainer.global_step
            )
            self._bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if self._bar:
            self._bar.update(self._task, completed=trainer.global_step)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        key, title = module.monitor
        if self._bar and (score := trainer.callback_metrics.get(key)) is not None:
            self._bar.console.print(f"Step {trainer.global_step:,}: validation {title}, {score:.3f}")

    def on_train_end(self, *_: Any) -> None:
        if self._bar:
            self._bar.stop()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()
