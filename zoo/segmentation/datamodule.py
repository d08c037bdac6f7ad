"""What every segmentation datamodule shares, and the one for named sets and mixtures of them."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
from lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset, DistributedSampler

from zoo.config import TrainingData
from zoo.data.catalog import named_set
from zoo.data.samples import Sample, Split
from zoo.errors import UsageError
from zoo.parallel import available_cores
from zoo.segmentation.augmentation import Augmentation
from zoo.segmentation.datasets import Crops, Item, Photos, Source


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


class SegmentationDataModule(LightningDataModule):
    """Endless crops to train on, and whole photos to score, a loader a set. Subclasses say which.

    Args:
        batch_size: Crops in a batch, for each process.
        crop_size: Their side in pixels, a multiple of 32.
        steps_per_epoch: Crops are drawn afresh without end, so this only sets how often validation runs.
        augmentation: Defaults to the subclass's own.
        workers: Loading processes for each device. 0 loads in the training process, which is the default on a CPU;
            a GPU gets its share of the cores, up to 8.
        seed: Fixes every crop. Defaults to the seed given to `lightning.seed_everything`, or 0.
    """

    def __init__(
        self,
        batch_size: int = 8,
        crop_size: int = 192,
        steps_per_epoch: int = 500,
        augmentation: Augmentation | None = None,
        workers: int | None = None,
        seed: int | None = None,
    ):
        super().__init__()
        if crop_size < 64 or crop_size % 32 or min(batch_size, steps_per_epoch) < 1:
            raise UsageError("crop_size must be 64, 96, 128, ..., and batch_size and steps_per_epoch at least 1.")
        self.batch_size, self.crop_size, self.steps_per_epoch = batch_size, crop_size, steps_per_epoch
        self.augmentation, self.workers = augmentation, workers
        self.seed = int(os.environ.get("PL_GLOBAL_SEED", 0)) if seed is None else seed

    def crops(self, lanes: int) -> Dataset[Item]:
        """The training items. `lanes` of them are being made at any time, across all processes."""
        raise NotImplementedError

    def scored_rows(self, split: Split) -> dict[str, Sequence[Sample]]:
        """The rows of a split, by the name that their scores are logged under."""
        raise NotImplementedError

    def _place(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    def train_dataloader(self) -> DataLoader[Item]:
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
            num_workers=workers,
            persistent_workers=workers > 0,
            worker_init_fn=_one_thread,
            pin_memory=on_gpu,
        )

    def _photo_loaders(self, split: Split) -> dict[str, DataLoader[Any]]:
        rank, processes = self._place()
        return {
            name: DataLoader(
                Photos(rows),
                None,
                sampler=_Share(math.ceil(len(rows) / processes), rank, processes),
                collate_fn=_unchanged,
            )
            for name, rows in self.scored_rows(split).items()
        }

    def val_dataloader(self) -> dict[str, DataLoader[Any]]:
        return self._photo_loaders("val")

    def test_dataloader(self) -> dict[str, DataLoader[Any]]:
        return self._photo_loaders("test")


class CrackDataModule(SegmentationDataModule):
    """Named sets and weighted mixtures of them.

    Args:
        sources: A set's name, or several as names or weighted `Source`s.
        root: The folder that holds the sets. Defaults to the environment's `CRACKZOO_DATA`.
    """

    def __init__(self, sources: str | Sequence[Source | str], root: str | Path | None = None, **loading: Any):
        super().__init__(**loading)
        self.sources = [
            Source(s) if isinstance(s, str) else s for s in ([sources] if isinstance(sources, str) else sources)
        ]
        if not self.sources or any(min(s.weight, *s.scale) <= 0 or s.scale[0] > s.scale[1] for s in self.sources):
            raise UsageError("Give at least one source, each with positive values and a rising scale.")
        self.root, self._sets = root, [named_set(source.name) for source in self.sources]

    @property
    def training_data(self) -> list[TrainingData]:
        """Credit and terms, which a model records when it is fitted."""
        return [credit for named in self._sets for credit in named.credits]

    def setup(self, stage: str) -> None:
        for named in self._sets:  # a missing set is reported before any work is done
            for split in ("train", "val") if stage == "fit" else ():
                named.samples(split, self.root)

    def crops(self, lanes: int) -> Dataset[Item]:
        mixture = [(s, named_set(s.name).samples("train", self.root)) for s in self.sources]
        return Crops(mixture, self.crop_size, self.augmentation or Augmentation(), self.seed)

    def scored_rows(self, split: Split) -> dict[str, Sequence[Sample]]:
        return {named.name: named.samples(split, self.root) for named in self._sets if named.has_masks}
