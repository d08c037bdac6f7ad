"""The files of an export, and finding the photo that a label belongs to."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, takewhile
from pathlib import Path, PureWindowsPath

from zoo.errors import DataError
from zoo.imaging.folders import walk
from zoo.imaging.photos import SUFFIXES

MOST_PHOTOS = 50_000
CONTACT_SHEET = "contact-sheet.jpg"
LABEL_WORDS = "masks?|labels?|lab|lbl|gts?|(?:ground)?truths?|ann(?:otation)?s?|seg(?:mentation)?(?:s|class)?|targets?"
_ROLE = re.compile(rf"{LABEL_WORDS}|images?|imgs?|jpegimages|photos?|pictures?|rgb|raw|originals?|inputs?|ground|dir")
_SPLIT = re.compile(r"(train|val|test)(?:ing|id|idation)?(?:\d*|crop|set|data)")


def fold(name: str) -> str:
    """A name as every file system would match it: macOS and Windows do not keep case, or how accents are stored."""
    return unicodedata.normalize("NFC", name).casefold()


def words(*names: str) -> list[str]:
    """The lower-case words in folder and file names."""
    return re.findall(r"[^\W_]+", fold(" ".join(names)))


def split_in(*names: str) -> str:
    """Which of "train", "val" and "test" the names say last, if any."""
    return next((found[1] for word in reversed(words(*names)) if (found := _SPLIT.fullmatch(word))), "")


class Folder:
    """Every file under `root`, but for hidden ones and what crackzoo itself wrote there.

    Attributes:
        problems: What stops the data from being used, a sentence each.
        notes: What was left out or assumed.
        numbering: The name of each class number, in a format that has them.
    """

    def __init__(self, root: Path):
        self.root = root
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.numbering: dict[str, str] = {}
        self.files = list(islice(walk(root, _is_ours), 4 * MOST_PHOTOS + 1))
        if len(self.files) > 4 * MOST_PHOTOS:
            raise DataError(f"{root} holds over {4 * MOST_PHOTOS:,} files. Name the export's own folder.")
        self.set_photos(self.with_suffix(*SUFFIXES))

    def set_photos(self, photos: list[Path]) -> None:
        """Say which pictures are photos, and so not masks."""
        self.photos, self._by_stem = photos, defaultdict(list)
        for photo in photos:
            self._by_stem[fold(photo.stem)].append(photo)

    def with_suffix(self, *suffixes: str) -> list[Path]:
        """The files of some kinds."""
        return [file for file in self.files if file.suffix.lower() in suffixes]

    def folders(self, file: Path) -> tuple[str, ...]:
        """The names of the folders between the root and a file."""
        return file.relative_to(self.root).parts[:-1]

    def _place(self, file: Path) -> list[str]:
        """Its folders without words for what they hold, so that `a/train_img` and `a/labels/train` are one place."""
        return sorted(word for word in words(*self.folders(file)) if not _ROLE.fullmatch(word))

    def photos_named(self, name: str) -> list[Path]:
        """The photos called `name`, or else those that differ only in their suffix."""
        stem, suffix = os.path.splitext(name := fold(name))
        alike = self._by_stem.get(stem, []) if suffix in SUFFIXES else []
        return [photo for photo in alike if fold(photo.name) == name] or self._by_stem.get(name) or alike

    def find_photo(self, written: str, label: Path, split: str = "") -> Path | None:
        """The photo that `label` means by `written`, a name or a path from any machine. None if there is none."""
        wanted = [fold(part) for part in PureWindowsPath(written).parts] or [""]
        split = split_in(split or label.stem) or split_in(*self.folders(label))

        def closeness(photo: Path) -> tuple[int, ...]:
            parts = [fold(part) for part in photo.parts]
            return (
                shared_start(parts[-2::-1], wanted[-2::-1]),
                self._place(photo) == self._place(label),
                split_in(*self.folders(photo)) == split,
                shared_start(photo.parts, label.parts),
            )

        candidates = sorted(self.photos_named(wanted[-1]), key=closeness, reverse=True)
        if len(candidates) > 1 and closeness(candidates[0]) == closeness(candidates[1]):
            raise DataError(
                f"{label} could belong to {candidates[0]} or to {candidates[1]}. Rename one, with its label."
            )
        return candidates[0] if candidates else None

    def note(self, files: Sequence[object], what: str) -> None:
        """Add a note on some files, if there are any, that names the first."""
        if files:
            self.notes.append(f"{len(files):,} {what} The first is {files[0]}.")


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many parts two paths have in common before they differ."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _is_ours(path: Path) -> bool:
    marks = ("model.safetensors", "run/recipe.yaml", "report.html")
    return path.name.endswith((CONTACT_SHEET, "-worst.jpg", "-curve.png", "confusion.png")) or (
        path.is_dir() and any((path / mark).exists() for mark in marks)
    )
