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
from zoo.errors import DataError
from zoo.pretrained import HUB_PREFIX, StoredModel

VALIDATIONS = 5
SMALL_PHOTO = 250_000  # px
GENTLY = {"learning_rate": 1.2e-3, "backbone_share": 0.25}  # for a trained model
AUGMENTATION = {"fade": 0.1, "shadows": 0.1, "colour": 0.6, "degrade": 0.15}


def default_steps(photos: int, mean_pixels: float, trained: bool) -> int:
    """About 900 steps for 70 small photos, and ten times that for a hundred times as many. Size counts for less."""
    steps = 110 * math.sqrt(photos) * max(mean_pixels / SMALL_PHOTO, 1) ** 0.25 * (1 if trained else 3)
    return int(round(min(max(steps, 400), 30_000), -2))


def _segmentation(data: LabelledData | NamedSet) -> tuple[str, dict[str, Any]]:
    loading = {"batch_size": 6, "crop_size": 224, "augmentation": AUGMENTATION}
    if isinstance(data, LabelledData):
        return "LabelledDataModule", loading
    if not data.has_masks:
        raise DataError(f"{data.name} is labelled with boxes. Train a detector on it, or name a set with masks.")
    return "CrackDataModule", loading | {"sources": [{"name": data.name, "scale": [0.7, 1.4]}]}


def _detection(data: LabelledData | NamedSet, start: StoredModel | str) -> tuple[str, dict[str, Any]]:
    loading: dict[str, Any] = {"batch_size": 4}
    if isinstance(start, StoredModel):
        loading["crop_size"] = start.config.tile
    if isinstance(data, LabelledData):
        return "BoxDataModule", loading
    if data.has_masks:
        raise DataError(f"{data.name} is labelled with masks. Train a segmenter on it, or name a set with boxes.")
    return "RddDataModule", loading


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
    detects = task == "detection"
    kind, loading = _detection(data, start) if detects else _segmentation(data)
    if isinstance(data, LabelledData):
        photos, pixels, classes = len(data.samples("train")), data.mean_pixels, data.classes
        loading |= {"path": str(data.path), "labels": asdict(labels), "split_file": split_file and str(split_file)}
    else:
        photos, pixels, classes = len(data.samples("train", root)), SMALL_PHOTO, ROAD_DAMAGE if detects else ("crack",)
    values["classes"] = classes
    if isinstance(start, StoredModel) and classes != start.config.classes:
        values["head_share"] = NEW_HEAD_SHARE
    # A detector shrinks every photo to one size, so a larger one holds no more to learn.
    steps = steps or default_steps(photos, SMALL_PHOTO if detects else pixels, isinstance(start, StoredModel))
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
