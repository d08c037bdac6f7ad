"""Photos with mask images, in parallel folders or side by side."""

import re
from collections.abc import Iterator
from pathlib import Path

from zoo.data.labels.entries import Entry
from zoo.data.labels.folder import LABEL_WORDS, Folder, fold, words
from zoo.data.labels.tones import count_tones
from zoo.errors import ImageError

_AFFIX = re.compile(rf"^(?:{LABEL_WORDS})[ _.-]?(?=.)|(?<=.)[ _.-](?:{LABEL_WORDS})$", re.IGNORECASE)
_PHOTO_WORDS = re.compile(r"images?|imgs?|jpegimages|photos?")
_PREVIEWS = {"segmentationobject", "segmentationclassvisualization", "segmentationobjectvisualization"}


def _in_mask_folder(folder: Folder, picture: Path) -> bool:
    """By the last folder that says what it holds: `labelled_images/masks` holds masks, and `seg/images` photos."""
    for word in reversed(words(*folder.folders(picture))):
        if _PHOTO_WORDS.fullmatch(word) or re.fullmatch(LABEL_WORDS, word):
            parent = words(picture.parent.name)
            return any(re.fullmatch(LABEL_WORDS, each) for each in (parent if word in parent else [word]))
    return False


def _is_mask_beside(folder: Folder, picture: Path) -> bool:
    """Whether it is the `a_mask.png` or, with few tones, the `a.png` of a photo."""
    bare = _AFFIX.sub("", picture.stem)
    others = [other for other in folder.photos_named(bare) if other != picture]
    if bare != picture.stem:
        return bool(others) or picture.stem.lower().endswith("mask")
    if picture.suffix.lower() in (".jpg", ".jpeg") or not any(other.parent == picture.parent for other in others):
        return False
    try:
        return count_tones(picture).few
    except ImageError:
        return picture.suffix.lower() == ".png"


def label_files(folder: Folder) -> list[Path]:
    """The pictures that are masks, by their folder or else by their name."""
    in_folders = [picture for picture in folder.photos if _in_mask_folder(folder, picture)]
    if 0 < len(in_folders) < len(folder.photos):
        return in_folders
    return [picture for picture in folder.photos if _is_mask_beside(folder, picture)]


def have_photos(folder: Folder, files: list[Path]) -> bool:
    """Whether any of the masks is named after a picture that is not one."""
    masks = set(files)
    return any(set(folder.photos_named(_AFFIX.sub("", mask.stem))) - masks for mask in masks)


def read(folder: Folder, files: list[Path]) -> Iterator[Entry]:
    """An entry for each mask."""
    masks, missing = set(files), []
    previews = {picture for picture in folder.photos if _PREVIEWS & set(map(fold, folder.folders(picture)))}
    folder.set_photos([picture for picture in folder.photos if picture not in masks and picture not in previews])
    for path in files:
        bare = _AFFIX.sub("", path.stem)
        names = (path.stem, bare, *(f"{word}{gap}{bare}" for word in ("img", "image") for gap in ("_", "")))
        if photo := next(filter(None, (folder.find_photo(name, path) for name in names)), None):
            yield Entry(photo, path, None)
        else:
            missing.append(path)
    folder.note(missing, "mask(s) have no photo of the same name, and are left out.")
