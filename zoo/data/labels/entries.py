"""What each format's reader gives."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from zoo.data.labels.shapes import Shape
from zoo.errors import DataError


@dataclass(frozen=True)
class Entry:
    """What one label file says of one photo.

    Attributes:
        shapes: None if `label` is a mask image.
        size: The width and height that the labels were drawn on, if the format records them.
        split: The name of its subset, if the format records one.
        doubtful: It is empty, in a format that exports photos that no one has looked at the same way.
        boxes: One for each object, if the format records them apart from the shapes.
        number: What the format calls the photo, if not its name.
    """

    photo: Path
    label: Path
    shapes: tuple[Shape, ...] | None
    size: tuple[int, int] | None = None
    split: str = ""
    doubtful: bool = False
    boxes: tuple[Shape, ...] | None = None
    number: str = ""


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Raise whatever a malformed file causes in the block as a `DataError` that names it."""
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        SyntaxError,
        RecursionError,
        csv.Error,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise DataError(f"{path} cannot be read as {kind}: {cause}. Export it again, or take it out.") from error
