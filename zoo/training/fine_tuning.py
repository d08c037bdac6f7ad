"""The recipe for a model and a data set, with a schedule scaled to the data. It needs no torch."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from zoo.config import NEW_HEAD_SHARE, ROAD_DAMAGE
from zoo.data.catalog import NamedSet
from zoo.data.labelled import LabelledData
from zoo.data.labels.options import LabelOptions
from zoo.pretrained import HUB_PREFIX, StoredModel

VALIDATIONS = 5
SMALL_PHOTO = 250_000  # px
GENTLY = {"learning_rate": 1.2e-3, "backbone_share": 0.25}  # for a trained model
AUGMENTATION = {"fade": 0.1, "shadows": 0.1, "colour": 0.6, "degrade": 0.15}


def default_steps(photos: int, mean_pixels: float, trained: bool) -> int:
    """About 900 steps for 70 small photos, and ten times that for a hundred times as many. Size counts for less."""
    steps = 110 * math.sqrt(photos) * max(mean_pixels / SMALL_PHOTO, 1) ** 0.25 * (1 if trained else 3)
    return int(round(min(max(steps, 400), 30_000), -2))


def _loading(task: str, data: LabelledData | NamedSet, start: StoredModel | str) -> tuple[str, dict[str, Any]]:
    """The datamodule's class and its settings."""
    own = isinstance(data, LabelledData)
    if task == "segmentation":
        loading = {"batch_size": 6, "crop_size": 224, "augmentation": AUGMENTATION}
        sources = {"sources": [{"name": data.name, "scale": [0.7, 1.4]}]}
        return ("LabelledDataModule", loading) if own else ("CrackDataModule", loading | sources)
    size = {"crop_size": start.config.tile} if isinstance(start, StoredModel) else {}
    if task == "detection":
        return "BoxDataModule" if own else "RddDataModule", {"batch_size": 4} | size
    return "ThermalDataModule" if own else "RddCropsDataModule", {"batch_size": 16} | size


def fine_tuning(
    start: StoredModel | str,
    task: str,
    data: LabelledData | NamedSet,
    labels: LabelOptions,
    split_file: Path | None,
    root: Path | None,
    steps: int | None,
) -> list[str]:
    """Overrides for the base recipe. `start` is a trained model, or the name of an architecture."""
    values: dict[str, Any] = {"architecture": start, "learning_rate": 3e-3, "backbone_share": 1.0}
    top: dict[str, Any] = {}
    if isinstance(start, StoredModel):
        local = start.name if start.is_released else str(start.folder.path.absolute())
        top["start_from"] = HUB_PREFIX + start.name if "/" in start.name else local
        values = {"architecture": start.config.architecture, "options": start.config.options, **GENTLY}
    segments, (kind, loading) = task == "segmentation", _loading(task, data, start)
    if isinstance(data, LabelledData):
        photos, pixels, classes = len(data.samples("train")), data.mean_pixels, data.classes
        loading |= {"path": str(data.path), "labels": asdict(labels), "split_file": split_file and str(split_file)}
    else:
        photos, pixels, classes = len(data.samples("train", root)), SMALL_PHOTO, ("crack",) if segments else ROAD_DAMAGE
    values |= {"classes": classes, "input": (labels.input if isinstance(data, LabelledData) else None) or "rgb"}
    if isinstance(start, StoredModel) and classes != start.config.classes:
        values["head_share"] = NEW_HEAD_SHARE
    # The other tasks shrink every photo to one size, so a larger one holds no more to learn.
    usual = default_steps(photos, pixels if segments else SMALL_PHOTO, isinstance(start, StoredModel))
    steps = steps or (usual // 4 if task == "classification" else usual)  # a classifier's batches are larger
    if task == "classification":  # the whole network is a backbone
        values["learning_rate"] = 5e-4 if isinstance(start, StoredModel) else 1e-3
    loading["steps_per_epoch"] = max(math.ceil(steps / VALIDATIONS), 50)
    top |= {
        "model": {"class_path": f"zoo.{task}.{task.title()}Module", "init_args": values},
        "data": {"class_path": f"zoo.{task}.{kind}", "init_args": loading},
        "trainer.max_steps": steps,
    }
    return [
        f"--{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in top.items()
    ]
