"""Telling an export's format from its files."""

import re
from pathlib import Path

from zoo.data.labels import coco, cvat, labelme, mask_files, voc, yolo
from zoo.data.labels.entries import Entry
from zoo.data.labels.folder import Folder
from zoo.data.labels.options import Format
from zoo.errors import DataError

_READERS = {"masks": mask_files, "coco": coco, "labelme": labelme, "cvat": cvat, "yolo": yolo, "voc": voc}
_SIGNS: dict[Format, tuple[str, bytes]] = {
    "labelme": (".json", rb'"shapes"\s*:\s*\['),
    "coco": (".json", rb'"annotations"\s*:\s*\[|"file_name"\s*:'),
    "cvat": (".xml", rb"<annotations[\s>]"),
    "voc": (".xml", rb"<annotation[\s>/]"),
}


def open_folder(path: Path) -> Folder:
    """The folder of an export, from itself or from its label file, which may be in a subfolder."""
    if path.is_dir():
        return Folder(path)
    if path.suffix.lower() not in (".json", ".xml", ".yaml", ".yml") or not path.exists():
        cause = (
            "Unpack it, and name its folder"
            if path.exists()
            else "It does not exist. Name a folder of photos and labels"
        )
        raise DataError(f"Cannot read labels from {path}. {cause}.")
    return folder if (folder := Folder(path.parent)).photos else Folder(path.parent.parent)


def _label_files(folder: Folder, only: Path | None) -> dict[Format, list[Path]]:
    found: dict[Format, list[Path]] = {}
    for path in [only] if only else folder.with_suffix(".json", ".xml"):
        content = path.read_bytes().replace(b"\0", b"")  # so that the signs show in UTF-16 too
        signed = [
            name for name, (end, sign) in _SIGNS.items() if path.suffix.lower() == end and re.search(sign, content)
        ]
        # An empty or cut file beside its photo is LabelMe's or VOC's, whose reader will say what is wrong with it.
        if not signed and len(content) < 64 and folder.photos_named(path.stem):
            signed = ["labelme" if path.suffix.lower() == ".json" else "voc"]
        if signed:
            found.setdefault(signed[0], []).append(path)
        elif not content.strip():
            raise DataError(f"{path} is empty. Export it again, or take it out.")
    if only and found:
        return found
    found["yolo"] = yolo.label_files(folder)
    masks = [] if only else mask_files.label_files(folder)
    # Beside other labels, pictures in a folder called "annotations" may well be the photos.
    found["masks"] = masks if not any(found.values()) or mask_files.have_photos(folder, masks) else []
    return {name: files for name, files in found.items() if files}


def read_entries(folder: Folder, path: Path, chosen: Format | None, for_boxes: bool) -> tuple[Format, list[Entry]]:
    """The format, and an entry for each label that has a photo."""
    found = _label_files(folder, path if path.is_file() else None)
    if not found or (chosen and chosen not in found):
        raise DataError(
            f"{path} has {len(folder.photos):,} picture(s), but no {chosen or 'known'} labels. crackzoo reads masks "
            "(in a folder such as masks/, or named as a_mask.png), COCO JSON, LabelMe, CVAT XML, YOLO and Pascal VOC. "
            "Name the folder that holds both the photos and the labels. For classes, pass --task classification."
        )
    if not chosen and "voc" in found and len(found) == 2 and not for_boxes:  # boxes are often exported beside outlines
        chosen = next(name for name in found if name != "voc")
    if not chosen and "masks" in found and len(found) == 2 and for_boxes:
        chosen = next(name for name in found if name != "masks")
    if not chosen and len(found) > 1:
        kinds = ", ".join(f"{name} ({files[0]})" for name, files in found.items())
        raise DataError(f"{path} has labels of several kinds: {kinds}. Choose one with --format.")
    name = chosen or next(iter(found))
    if name != "masks" and (masks := set(found.get("masks", []))):
        folder.set_photos([picture for picture in folder.photos if picture not in masks])
    return name, list(_READERS[name].read(folder, found[name]))
