"""The base of every task's datamodule: loaders that give the same samples however a run is split or resumed."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import cv2
from lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset, DistributedSampler, default_collate

from zoo.config import ROAD_DAMAGE, ModelConfig, TrainingData
from zoo.data import rdd2022
from zoo.data.catalog import named_set
from zoo.data.labelled import LabelledData
from zoo.data.labels.options import LabelOptions
from zoo.data.opening import open_labelled
from zoo.data.samples import Split
from zoo.errors import DataError, UsageError
from zoo.parallel import available_cores


class _Share(DistributedSampler[int]):
    """`count` indices for each process, none shared. `first` gives an epoch's first index."""

    def __init__(self, count: int, rank: int, processes: int, first: Callable[[int], int] = lambda _: 0):
        super().__init__(range(count), processes, rank, shuffle=False)  # type: ignore[arg-type]
        self._indices, self._first = range(rank, count * processes, processes), first

    def __iter__(self) -> Iterator[int]:
        first = self._first(self.epoch)
        yield from (first + index for index in self._indices)

    def __len__(self) -> int:
        return len(self._indices)


def _unchanged(item: Any) -> Any:
    return item


def _one_thread(_: int) -> None:
    cv2.setNumThreads(0)  # each worker would otherwise start a thread for every core


class ZooDataModule(LightningDataModule):
    """Endless crops to train on, and whole photos to score, a loader a set. Subclasses say which.

    Args:
        batch_size: Crops in a batch, for each process.
        crop_size: Their side in pixels, a multiple of 32.
        steps_per_epoch: Crops are drawn afresh without end, so this only sets how often validation runs.
        workers: Loading processes for each device. 0 loads in the training process, which is the default on a CPU;
            a GPU gets its share of the cores, up to 8.
        seed: Fixes every crop. Defaults to the seed given to `lightning.seed_everything`, or 0.
    """

    task: ClassVar[str]
    collate = staticmethod(default_collate)

    def __init__(
        self,
        batch_size: int = 8,
        crop_size: int = 192,
        steps_per_epoch: int = 500,
        workers: int | None = None,
        seed: int | None = None,
    ):
        super().__init__()
        if crop_size < 64 or crop_size % 32 or min(batch_size, steps_per_epoch) < 1:
            raise UsageError("crop_size must be 64, 96, 128, ..., and batch_size and steps_per_epoch at least 1.")
        self.batch_size, self.crop_size, self.steps_per_epoch = batch_size, crop_size, steps_per_epoch
        self.workers = workers
        self.seed = int(os.environ.get("PL_GLOBAL_SEED", 0)) if seed is None else seed

    @property
    def classes(self) -> tuple[str, ...]:
        """For `model.with_classes`."""
        return ("crack",)

    @property
    def input(self) -> str | None:
        """What a network sees of its files. None is plain photos."""
        return None

    def settle(self, config: ModelConfig) -> ModelConfig:
        """The config of a model that is about to be fitted on this data, if the two suit each other."""
        if config.task != self.task:
            raise DataError(f"{config.architecture} is for {config.task}, but the data is for {self.task}.")
        kind = self.input or "rgb"
        if self.task == "segmentation":  # whose tiles do not depend on its crops
            return replace(config, input=kind)
        if config.classes != self.classes or (config.input == "rgbt") != (kind == "rgbt"):
            raise DataError(
                f"The data has the classes {list(self.classes)} in {kind}, but the model has {list(config.classes)} in "
                f"{config.input}. Give it a new head with model.with_classes(datamodule.classes, datamodule.input)."
            )
        return replace(config, input=kind, tile=self.crop_size)

    def crops(self, lanes: int) -> Dataset[Any]:
        """The training items. `lanes` of them are being made at any time, across all processes."""
        raise NotImplementedError

    def scored(self, split: Split) -> Mapping[str, Any]:
        """A split's data sets, by the name that their scores are logged under. Past its length, each gives ()."""
        raise NotImplementedError

    def _place(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    def train_dataloader(self) -> DataLoader[Any]:
        rank, processes = self._place()
        trainer, crops_per_step = self.trainer, self.batch_size * processes
        on_gpu = trainer is not None and trainer.strategy.root_device.type == "cuda"
        spare = min(available_cores() // trainer.num_devices - 1, 8) if trainer and on_gpu else 0
        workers = max(spare, 0) if self.workers is None else self.workers

        def first(epoch: int) -> int:
            # By steps, because Lightning hands a resumed run's sampler the wrong epoch.
            steps = trainer.global_step * trainer.accumulate_grad_batches if trainer else epoch * self.steps_per_epoch
            return steps * crops_per_step

        return DataLoader(
            self.crops(crops_per_step * max(workers, 1)),
            self.batch_size,
            sampler=_Share(self.steps_per_epoch * self.batch_size, rank, processes, first),
            collate_fn=self.collate,
            num_workers=workers,
            persistent_workers=workers > 0,
            worker_init_fn=_one_thread,
            pin_memory=on_gpu,
        )

    def _photo_loaders(self, split: Split) -> dict[str, DataLoader[Any]]:
        rank, processes = self._place()
        return {
            name: DataLoader(
                rows,
                None,
                sampler=_Share(math.ceil(len(rows) / processes), rank, processes),
                collate_fn=_unchanged,
            )
            for name, rows in self.scored(split).items()
        }

    def val_dataloader(self) -> dict[str, DataLoader[Any]]:
        return self._photo_loaders("val")

    def test_dataloader(self) -> dict[str, DataLoader[Any]]:
        return self._photo_loaders("test")


class RddLabels:
    """What the datamodules for RDD2022 share."""

    @property
    def classes(self) -> tuple[str, ...]:
        """For `model.with_classes`."""
        return ROAD_DAMAGE

    @property
    def training_data(self) -> list[TrainingData]:
        """Credit and terms, which a model records when it is fitted."""
        return named_set(rdd2022.NAME).credits


class OwnLabels:
    """What the datamodules for a user's own labelled photos share."""

    task: ClassVar[str]
    path: str | Path
    labels: LabelOptions | None
    split_file: str | Path | None
    seed: int

    @cached_property
    def labelled(self) -> LabelledData:
        """The photos, read, checked and split."""
        listed = Path(self.split_file).expanduser() if self.split_file else None
        return open_labelled(self.path, self.labels or LabelOptions(), self.task).divided(self.seed, listed).checked()

    @property
    def classes(self) -> tuple[str, ...]:
        """For `model.with_classes`."""
        return self.labelled.classes

    @property
    def input(self) -> str | None:
        """What a network sees of its files."""
        return self.labels.input if self.labels else None

    @property
    def training_data(self) -> list[TrainingData]:
        """What a model records when it is fitted."""
        return self.labelled.credits

    def having(self, split: Split) -> LabelledData:
        """The data, if it has rows in a split."""
        if not self.labelled.samples(split):
            raise DataError(f"{self.path} has no {split} rows. Put some photos in a folder called {split}.")
        return self.labelled
