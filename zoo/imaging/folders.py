"""Walking a user's folder as a person sees it."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "$recycle.bin", "system volume information"}


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that an operating system leaves behind."""
    return name.startswith(".") or name.lower() in CLUTTER


def _natural(path: Path) -> list[str]:
    """Sorts IMG_9 before IMG_10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.casefold()), path.name]


def walk(folder: Path, skip: Callable[[Path], bool], visited: set[str] | None = None) -> Iterator[Path]:
    """The files under a folder, in natural order, following links once. A folder that cannot be listed is yielded."""
    visited = set() if visited is None else visited
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(folder.iterdir(), key=_natural)
    except OSError:
        yield folder
        return
    for path in entries:
        if is_clutter(path.name) or skip(path):
            continue
        if path.is_dir():
            yield from walk(path, skip, visited)
        elif path.is_file() or not path.exists():  # reading a pipe would never end
            yield path
