"""From the names in the labels to a model's classes."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from zoo.config import ROAD_DAMAGE
from zoo.data.labels.folder import fold
from zoo.errors import DataError

MOST_CLASSES = 32
RDD_CODES = dict(zip(("d00", "d10", "d20", "d40", "repair"), ROAD_DAMAGE, strict=True))
_NOT_A_CLASS = re.compile(r"_*(background|ignore)_*|(no|non|not|un)[ _-]?crack(s|ed)?")


def key(name: str) -> str:
    """A name as it is compared: "Crack " and "crack" are one class."""
    return " ".join(fold(name).split())


def choose_classes(names: Iterable[str], chosen: Sequence[str], root: Path) -> tuple[tuple[str, ...], dict[str, int]]:
    """The classes, cracks first, and the channel of each name's `key` that is used.

    Each of `chosen` is "name" or "name=class". With none, every name but the background is a class.
    """
    found = sorted(set(map(key, names)))
    renamed = {name: name for name in found if not _NOT_A_CLASS.fullmatch(name)}
    if chosen:
        renamed = {key(each.partition("=")[0]): key(each.rpartition("=")[2]) for each in chosen}
        if unknown := [name for name in renamed if name not in found]:
            raise DataError(f"The labels in {root} have no {unknown[0]!r}. Give --classes some of: {', '.join(found)}.")
    elif len(renamed) == 1:
        renamed = dict.fromkeys(renamed, "crack")
    if not renamed:
        raise DataError(f"Nothing is labelled in {root}. Label some cracks, and export again.")
    classes = tuple(sorted(dict.fromkeys(renamed.values()), key=lambda name: (name != "crack", "crack" not in name)))
    if "crack" not in classes[0] or not all(classes):
        first, *others = renamed
        example = ",".join([f"{first}=crack", *(f"{name}=NAME" for name in others[:2])])
        raise DataError(
            f"The labels in {root} have the classes {', '.join(found)}. Say which are cracks, and name any others "
            f'to keep, as in --classes "{example}".'
        )
    if len(classes) > MOST_CLASSES:
        raise DataError(f"{root} has {len(classes)} classes, over the limit of {MOST_CLASSES}. Choose with --classes.")
    return classes, {name: classes.index(target) for name, target in renamed.items()}
