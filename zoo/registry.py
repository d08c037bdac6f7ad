"""Architectures by name. Built-in entries are import paths, so listing them loads nothing."""

from __future__ import annotations

import inspect
import json
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from zoo.config import CLASSICAL, TASKS, ModelConfig
from zoo.errors import ModelError, UsageError

if TYPE_CHECKING:
    from torch import nn

    from zoo.module import ZooModule

ENTRY_POINTS = "crackzoo.models"  # the group in which an installed package names its module


@dataclass(frozen=True)
class Architecture:
    """A named way to build a network. `factory` is a callable, or its `module:name`."""

    name: str
    task: str
    factory: str | Callable[..., nn.Module]

    def build(self, num_classes: int, options: dict[str, Any], pretrained_backbone: bool) -> tuple[Any, dict[str, Any]]:
        """The network or the classical method, and its options with the defaults filled in."""
        factory = resolve_name(self.factory) if isinstance(self.factory, str) else self.factory
        parameters = inspect.signature(factory).parameters
        supplied: dict[str, Any] = {} if self.name in CLASSICAL else {"num_classes": num_classes}
        if "pretrained_backbone" in parameters:
            supplied["pretrained_backbone"] = pretrained_backbone
        elif pretrained_backbone:
            raise ModelError(f"{self.name} has no pretrained backbone. Leave pretrained_backbone out.")
        defaults = {n: p.default for n, p in parameters.items() if p.default is not p.empty and n not in supplied}
        try:
            # Through JSON, so that the network is built from what a later load will see.
            resolved = json.loads(json.dumps(defaults | options))
            return factory(**supplied, **resolved), resolved
        except (TypeError, ValueError, LookupError, RuntimeError) as error:
            raise ModelError(f"Cannot build {self.name} with the options {options}: {error}") from error
        except OSError as error:
            raise ModelError(
                f"Cannot fetch the backbone of {self.name} ({error}). Go online, or leave pretrained_backbone out."
            ) from error

    @property
    def module_class(self) -> type[ZooModule]:
        """The LightningModule of its task."""
        module_class: type[ZooModule] = resolve_name(f"zoo.{self.task}.module:{self.task.title()}Module")
        return module_class


_FAMILIES = {
    ("segmentation", "cracknet"): ("cracknet-n", "cracknet-s", "cracknet-l"),
    ("segmentation", "deepcrack"): ("deepcrack", "deepcrack-dc", "deepcrack-gd", "deepcrack-gnd", "deepcrack-nl"),
    ("segmentation", "segnet"): ("hierarchical-deepcrack", "segnet"),
    ("segmentation", "smp"): ("deeplabv3plus", "segformer", "smp", "unet"),
    ("detection", "crackdet"): ("crackdet-s",),
    ("detection", "yolo"): ("bt-yolo", "yolov5s"),
    ("classification", "efficientnet"): (*(f"efficientnet-b{size}" for size in range(8)), "timm-classifier"),
}
_BUILT_IN = tuple(
    Architecture(name, task, f"zoo.{task}.networks.{family}:{name.replace('-', '_')}")
    for (task, family), names in _FAMILIES.items()
    for name in names
) + tuple(Architecture(name, "segmentation", f"zoo.classical.{place}") for name, place in CLASSICAL.items())
_ARCHITECTURES = {entry.name: entry for entry in _BUILT_IN}


def check_task(task: str | None) -> None:
    """Refuse a mistyped task, which would otherwise list nothing."""
    if task is not None and task not in TASKS:
        raise UsageError(f"There is no task {task!r}. Choose from {', '.join(TASKS)}.")


def import_models(module: str) -> None:
    """Import a `.py` file, or a module by name, for the networks that it registers."""
    path = Path(module).expanduser()
    is_file = path.suffix == ".py"
    if is_file and not path.is_file():
        raise UsageError(f"{module} does not exist. Name the file that registers your network.")
    # As `python file.py` and `python -m module` would, so that it finds the files beside it.
    sys.path.append(str(path.absolute().parent if is_file else Path.cwd()))
    try:
        runpy.run_path(str(path), run_name=path.stem) if is_file else import_module(module)
    except (ImportError, SyntaxError) as error:
        raise UsageError(f"Cannot import {module}: {error}. Name a .py file or an installed module.") from error


@cache
def _import_entry_points() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        import_models(entry.module)


def find_architecture(name: str) -> Architecture:
    """Look an architecture up by name."""
    if name not in _ARCHITECTURES and name not in list_models():
        raise ModelError(
            f"There is no architecture named {name!r}. Choose from {', '.join(list_models())}, or import the file "
            "that registers it (--import FILE). For trained weights use from_pretrained."
        )
    return _ARCHITECTURES[name]


def register_model[F: Callable[..., nn.Module]](name: str, task: str = "segmentation") -> Callable[[F], F]:
    """Register a function that takes `num_classes`, and any JSON-safe keywords, and returns an `nn.Module`.

    A segmentation network maps N×3×H×W RGB in 0..1, with sides that divide by 32, to N×C×H×W logits.
    A detection network maps the same to `zoo.detection.Candidates`, and a classifier to N×C logits.
    """
    check_task(task)
    if any(entry.name == name for entry in _BUILT_IN):
        raise UsageError(f"{name} is a built-in architecture. Register yours under another name.")

    def register(factory: F) -> F:
        _ARCHITECTURES[name] = Architecture(name, task, factory)
        return factory

    return register


def list_models(task: str | None = None) -> list[str]:
    """The names of the architectures, for one task or all."""
    check_task(task)
    _import_entry_points()
    return sorted(name for name, entry in _ARCHITECTURES.items() if task in (None, entry.task))


def create_model(
    name: str,
    *,
    classes: Sequence[str] | None = None,
    input: str = "rgb",
    pretrained_backbone: bool = False,
    **options: Any,
) -> Any:
    """An untrained LightningModule, or for a classical method its predictor.

    `pretrained_backbone` downloads ImageNet weights; `options` go to the network or the method.

    `classes` defaults to "crack" for a segmenter, to RDD2022's five for a detector, and to the thermal paper's nine for
    a classifier. `input` is what it sees of a thermal image.
    """
    if name in CLASSICAL:
        if tuple(classes or ("crack",)) != ("crack",):
            raise ModelError(f"{name} finds only the class crack. Leave classes out.")
        method, resolved = find_architecture(name).build(1, options, pretrained_backbone)
        try:
            method.config = ModelConfig(name, options=resolved, input=input)
        except ValueError as error:
            raise ModelError(f"Cannot create {name}: {error}.") from error
        return method
    named: dict[str, Any] = {"input": input} | ({} if classes is None else {"classes": classes})
    return find_architecture(name).module_class(name, pretrained_backbone=pretrained_backbone, options=options, **named)
