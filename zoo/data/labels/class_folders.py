"""A folder for each class."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from zoo.data.labels.entries import Entry
from zoo.data.labels.folder import Folder, fold, split_in, words
from zoo.data.labels.shapes import Shape
from zoo.errors import DataError
from zoo.imaging import pairs

_HOLDER = re.compile(rf"images?|imgs?|photos?|pictures?|data|\d+|{pairs.VISIBLE}|{pairs.INFRARED}")


def _places(folder: Folder, photo: Path) -> list[str]:
    """Its folders, without those that only name a split or say that they hold pictures."""

    def says_nothing(name: str) -> bool:
        return not name.isdecimal() and all(_HOLDER.fullmatch(word) or split_in(word) for word in words(name))

    return [name for name in folder.folders(photo) if not says_nothing(name)]


def read(folder: Folder) -> list[Entry]:
    """An entry for each photo, whose first folder is its class."""
    places = {photo: _places(folder, photo) for photo in folder.photos}
    entries = [Entry(photo, photo, (Shape(own[0], "box"),)) for photo, own in places.items() if own]
    if len({fold(own[0]) for own in places.values() if own}) < 2:
        raise DataError(
            f"{folder.root} needs a folder of photos for each of two or more classes, such as cracked/ and sound/. "
            "Name the folder that holds them."
        )
    folder.note(
        [photo for photo, own in places.items() if not own], "photo(s) are in no class's folder, and are left out."
    )
    folder.set_photos([entry.photo for entry in entries])
    return entries


def kinship(folder: Folder, photos: Sequence[Path], blocks: int) -> list[list[str]]:
    """For each photo, names that it shares with those that must stay on its side of a split.

    They are its site, a folder within its class's, and its block, if each class is cut into `blocks` in order of name.
    """
    places, by_class = [list(map(fold, _places(folder, photo))) for photo in photos], defaultdict(list)
    names = [[f"site {own[1]}"] if len(own) > 1 else [] for own in places]
    for index, own in enumerate(places):
        by_class[own[0]].append(index)
    for name, indices in by_class.items() if blocks else ():
        for place, index in enumerate(indices):
            names[index].append(f"block {place * blocks // len(indices)} of {name}")
    return names
