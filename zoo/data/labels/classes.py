"""From the names in the labels to a model's classes."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from zoo.config import ROAD_DAMAGE
from zoo.data.labels.folder import fold
from zoo.errors import DataError

MOST_CLASSES = 32
RDD_CODES = dict(zip(("d00", "d10", "d20", "d40", "repair"), ROAD_DAMAGE, strict=True))
_RDD_NAME = re.compile(r"d\d\w{1,2}|repair|block crack")
_NOT_A_CLASS = re.compile(r"_*(background|ignore)_*|(no|non|not|un)[ _-]?crack(s|ed)?")


def key(name: str) -> str:
    """A name as it is compared: "Crack " and "crack" are one class."""
    return " ".join(fold(name).split())


def choose_classes(
    names: Iterable[str], chosen: Sequence[str], root: Path, task: str = "segmentation"
) -> tuple[tuple[str, ...], dict[str, int]]:
    """The classes, and the channel of each name's `key` that is used. For segmentation, cracks come first.

    Each of `chosen` is "name" or "name=class". With none, every name but the background is a class, and RDD2022's
    codes become its five classes.
    """
    found, boxes, masks = sorted(set(map(key, names))), task == "detection", task == "segmentation"
    renamed = {name: name for name in found if task == "classification" or not _NOT_A_CLASS.fullmatch(name)}
    if chosen:
        renamed = {key(each.partition("=")[0]): key(each.rpartition("=")[2]) for each in chosen}
        if unknown := [name for name in renamed if name not in found]:
            raise DataError(f"The labels in {root} have no {unknown[0]!r}. Give --classes some of: {', '.join(found)}.")
    elif boxes and all(map(_RDD_NAME.fullmatch, found)) and (RDD_CODES.keys() - {"repair"}) & set(found):
        renamed = {code: name for code, name in RDD_CODES.items() if code in found}
    elif len(renamed) == 1 and masks:
        renamed = dict.fromkeys(renamed, "crack")
    if not renamed:
        raise DataError(f"Nothing is labelled in {root}. Label some cracks, and export again.")
    classes = tuple(sorted(dict.fromkeys(renamed.values()), key=lambda name: (name != "crack", "crack" not in name)))
    if not masks:
        known = set(classes) <= set(ROAD_DAMAGE)
        classes = tuple(name for name in (ROAD_DAMAGE if known else dict.fromkeys(renamed.values())) if name in classes)
        if not all(classes):
            raise DataError(f"A class in {root} has no name. Name it, or choose the others with --classes.")
    elif "crack" not in classes[0] or not all(classes):
        first, *others = renamed
        example = ",".join([f"{first}=crack", *(f"{name}=NAME" for name in others[:2])])
        raise DataError(
            f"The labels in {root} have the classes {', '.join(found)}. Say which are cracks, and name any others "
            f'to keep, as in --classes "{example}".'
        )
    if len(classes) > MOST_CLASSES:
        raise DataError(f"{root} has {len(classes)} classes, over the limit of {MOST_CLASSES}. Choose with --classes.")
    return classes, {name: classes.index(target) for name, target in renamed.items()}
