"""Putting a data set together from an export in any format, and checking it."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from zoo.config import INPUTS
from zoo.data.duplicates import Fingerprint, fingerprint, group_copies, join_groups
from zoo.data.labelled import LabelledData
from zoo.data.labels import class_folders, tones
from zoo.data.labels.classes import choose_classes, key
from zoo.data.labels.entries import Entry, parsing
from zoo.data.labels.folder import MOST_PHOTOS, Folder, fold, split_in
from zoo.data.labels.layout import open_folder, read_entries
from zoo.data.labels.options import DrawnOn, Format, LabelOptions
from zoo.data.labels.orientation import settle
from zoo.data.labels.photo import LabelledPhoto, Reading
from zoo.data.splitting import Row
from zoo.errors import DataError, ImageError, UsageError, ZooError
from zoo.imaging.pairs import without_partners
from zoo.imaging.photos import SUFFIXES
from zoo.parallel import available_cores, map_photos, pixels_if_known

type Watch = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items through, given their number and what is being done, to show progress."""


def _each[T, R](
    folder: Folder, look: Callable[[T], R], items: dict[Path, T], watch: Watch, doing: str
) -> dict[Path, R]:
    """`look` at the item of each picture. What fails becomes one of the folder's problems."""

    def attempt(path: Path) -> tuple[Path, R | ZooError]:
        try:
            return path, look(items[path])
        except ZooError as error:
            return path, error

    results = dict(watch(map_photos(attempt, items, pixels_if_known, available_cores()), len(items), doing))
    folder.problems += [str(result) for result in results.values() if isinstance(result, ZooError)]
    return {path: result for path, result in results.items() if not isinstance(result, ZooError)}


def _by_photo(
    folder: Folder, kind: Format, entries: Sequence[Entry], options: LabelOptions
) -> dict[Path, Entry | None]:
    """The photos to use, each with its entry, or None if it has none and is taken to be free of cracks."""
    labelled: dict[Path, Entry] = {}
    for entry in entries:
        if (other := labelled.setdefault(entry.photo, entry)) is not entry:
            folder.problems.append(f"{entry.photo} has labels in both {other.label} and {entry.label}. Keep one.")
    if not labelled:
        raise DataError(" ".join([f"No label in {folder.root} has a photo.", *folder.notes, "Put the photos there."]))
    empty = options.unlabelled == "skip" and kind != "masks"
    unsure = [
        p for p in folder.photos if p not in labelled or labelled[p].doubtful or (empty and not labelled[p].shapes)
    ]
    # YOLO has no file for a clean photo. A folder with no labels at all, though, has not been labelled.
    worked_on = {photo.parent for photo in labelled} if kind == "yolo" and not options.unlabelled else set()
    clean = [photo for photo in unsure if options.unlabelled == "clean" or photo.parent in worked_on]
    left_out = set(unsure).difference(clean)
    folder.note(clean, "photo(s) have no labels, and count as free of cracks (--unlabelled skip leaves them out).")
    folder.note(
        sorted(left_out),
        "photo(s) have no labels, and are left out (--unlabelled clean counts them as free of cracks).",
    )
    return {photo: labelled.get(photo) for photo in folder.photos if photo not in left_out}


def _read_tones(folder: Folder, entries: Sequence[Entry], options: LabelOptions, watch: Watch) -> Reading:
    masks = _each(folder, tones.count_tones, {entry.label: entry.label for entry in entries}, watch, "Reading masks")
    legend, found = tones.survey(masks)
    if not found:
        return Reading(("crack",), {}, legend, options.line_width)
    names = tones.tone_names(folder, list(masks.values()))
    named = {tone: names.get(tone, tone) for tone in found}
    example = next(path for path, seen in masks.items() if found[-1] in seen.counts)
    classes, channels = choose_classes(named.values(), options.classes, example)
    by_tone = {tone: channels[key(name)] for tone, name in named.items() if key(name) in channels}
    return Reading(classes, {}, replace(legend, channels=by_tone), options.line_width)


def _read_shapes(folder: Folder, entries: Sequence[Entry], options: LabelOptions, task: str) -> Reading:
    shapes = [(entry, shape) for entry in entries for shape in entry.shapes or ()]
    classes, channels = choose_classes((shape.name for _, shape in shapes), options.classes, folder.root, task)
    if task != "segmentation":
        if not options.classes and (others := {shape.name for _, shape in shapes if key(shape.name) not in channels}):
            folder.notes.append(f"Labels of {', '.join(sorted(others))} are left out. --classes can keep them.")
        return Reading(classes, channels, None, options.line_width, task, folder.numbering)
    if not options.classes and len(channels) == 1 and "crack" not in (name := next(iter(channels))):
        folder.notes.append(f"The only class, {name!r}, is taken to be cracks.")
    if boxed := [(e, s) for e, s in shapes if s.kind == "box" and key(s.name) in channels]:
        entry, shape = boxed[0]
        folder.problems.append(
            f"{len(boxed):,} label(s) are boxes or points, which do not say which pixels are meant, such as a "
            f"{shape.name!r} of {entry.photo.name} in {entry.label}. Outline them, "
            "leave the class out of --classes, or use a detector."
        )
    return Reading(classes, channels, None, options.line_width)


def _orient(
    folder: Folder,
    kind: Format,
    samples: dict[Path, LabelledPhoto],
    prints: dict[Path, Fingerprint],
    sizes: dict[Path, tuple[int, int]],
    options: LabelOptions,
) -> Iterator[LabelledPhoto]:
    """The samples whose labels, drawn at `sizes`, fit their photos, each with the turn that its labels need."""
    undecided, revealed = [], set[DrawnOn]()
    for photo, sample in samples.items():
        orientation, (width, height) = prints[photo].orientation, sample.size
        sideways, drawn = orientation > 4 and width != height, sizes.get(photo)
        if sideways and drawn in (sample.size, (height, width)):
            revealed.add(way := "upright" if drawn == sample.size else "stored")
            yield replace(sample, orientation=orientation if way == "stored" else 1)
        elif drawn and drawn != sample.size:
            folder.problems.append(
                f"{sample.label} is for {drawn[0]}×{drawn[1]} px, but {photo} is {width}×{height}. "
                "Use the photo that was labelled, or export the labels at its size."
            )
        elif orientation == 1:
            yield sample
        else:
            undecided.append((sample, orientation))
    # LabelMe, CVAT and YOLO tools show photos upright. Masks, COCO and VOC files come from anywhere.
    fixed: DrawnOn | None = "upright" if kind in ("labelme", "cvat", "yolo", "folders") else None
    same_size = [(sample, turn) for sample, turn in undecided if turn < 5 or sample.photo in sizes]
    usual = options.drawn_on or (revealed.pop() if len(revealed) == 1 else fixed or settle(same_size))
    yield from (replace(sample, orientation=turn if usual == "stored" else 1) for sample, turn in undecided)


def _listed_splits(folder: Folder) -> dict[str, str]:
    """The split of each stem in lists such as `train.txt`. A stem that is in several has none."""
    named: dict[str, set[str]] = {}
    for path in folder.with_suffix(".txt"):
        if path.stem.lower() in ("train", "val", "valid", "test") and not folder.photos_named(path.stem):
            with parsing(path, "a UTF-8 list of photos"):
                for line in path.read_text(encoding="utf-8-sig").splitlines():
                    for photo in folder.photos_named(line.strip().replace("\\", "/").rpartition("/")[2]):
                        named.setdefault(fold(photo.stem), set()).add(split_in(path.stem))
    return {stem: splits.pop() for stem, splits in named.items() if len(splits) == 1}


def _read_entries(
    folder: Folder, path: Path, options: LabelOptions, task: str | None
) -> tuple[Format, list[Entry], str]:
    """The format, its entries and the task, which the labels settle if it is not given."""
    thermal = options.input not in (None, "rgb")
    if task == "classification" or options.format == "folders":
        pictures = [
            file
            for file in folder.with_suffix(*SUFFIXES, *[".csv"] * thermal)
            if file.parent != folder.root or file.suffix.lower() != ".csv"
        ]
        folder.set_photos(without_partners(pictures, folder.root))
        if task not in (None, "classification"):
            raise UsageError(f"A folder for each class suits a classifier, and not {task}. Leave --format out.")
        found = class_folders.read(folder)
        if chosen := {key(name.partition("=")[0]) for name in options.classes}:
            kept = [entry for entry in found if entry.shapes and key(entry.shapes[0].name) in chosen]
            folder.set_photos([entry.photo for entry in kept or found])
        return "folders", found, "classification"
    if options.blocks:
        raise UsageError("--blocks is for a folder for each class. Leave it out, or pass --task classification.")
    folder.set_photos(without_partners(folder.photos, folder.root))
    kind, found = read_entries(folder, path, options.format, task == "detection")
    kinds = {shape.kind for entry in found for shape in entry.shapes or ()}
    if (task := task or ("detection" if kinds == {"box"} else "segmentation")) == "detection":
        if kind == "masks":
            raise DataError(f"{path} has masks, and a detector needs boxes. Export COCO, YOLO or Pascal VOC labels.")
        found = [replace(entry, shapes=entry.boxes or entry.shapes) for entry in found]
    return kind, found, task


def read_labelled(
    path: str | os.PathLike[str],
    options: LabelOptions | None = None,
    watch: Watch = lambda items, *_: items,
    task: str | None = "segmentation",
) -> LabelledData:
    """Read and check an export, from its folder or its label file. Rows have the export's own split, if any.

    With no `task`, labels that are all boxes are for detection, and any others for segmentation.
    """
    options, path = options or LabelOptions(), Path(os.path.abspath(os.path.expanduser(path)))
    if not 1 <= options.line_width <= 200:
        raise UsageError(f"The line width must be from 1 to 200 px, not {options.line_width}.")
    if (
        options.input not in (None, *INPUTS)
        or options.blocks < 0
        or (options.input == "rgbt" and task not in (None, "classification"))
    ):
        raise UsageError(
            f"The input must be one of {', '.join(INPUTS)}, with rgbt for classifiers only, and blocks from 0."
        )
    folder = open_folder(path)
    kind, found, task = _read_entries(folder, path, options, task)
    entries = _by_photo(folder, kind, found, options)
    if len(entries) > MOST_PHOTOS:
        raise DataError(f"{path} has {len(entries):,} photos, over the limit of {MOST_PHOTOS:,}. Name a part of it.")
    reading = (
        _read_tones(folder, found, options, watch) if kind == "masks" else _read_shapes(folder, found, options, task)
    )
    reading = replace(reading, input=options.input or "rgb")
    look = partial(fingerprint, kind=reading.input)
    prints: dict[Path, Fingerprint] = _each(folder, look, {p: p for p in entries}, watch, "Reading photos")
    samples, sizes = {}, {}
    for photo, seen in prints.items():
        entry = entries[photo]
        label, shapes = (entry.label, entry.shapes) if entry and entry.shapes != () else (None, ())
        samples[photo] = LabelledPhoto(
            photo, label, reading=reading, shapes=shapes, size=seen.size, number=entry.number if entry else ""
        )
        if entry and label:
            with suppress(ImageError):  # already among the problems
                if size := tones.count_tones(label).size if shapes is None else entry.size:
                    sizes[photo] = size
    fitting = {sample.photo: sample for sample in _orient(folder, kind, samples, prints, sizes, options)}
    fitting = {photo: fitting[photo] for photo in prints if photo in fitting}
    pixels = _each(folder, LabelledPhoto.count_labels, fitting, watch, "Reading labels")
    problems, listed, rows = list(dict.fromkeys(folder.problems)), _listed_splits(folder), []
    if not pixels:
        return LabelledData(path, folder.root, kind, reading.classes, [], problems, folder.notes).checked()
    photos, seen_photos = list(pixels), [prints[photo] for photo in pixels]
    groups = copy_groups = group_copies(photos, seen_photos)
    if kind == "folders":
        kin = class_folders.kinship(folder, photos, options.blocks)
        groups = join_groups([[f"copy {group}", *names] for group, names in zip(copy_groups, kin, strict=True)])
    for photo, group in zip(photos, groups, strict=True):
        entry, name = entries[photo], photo.relative_to(folder.root).as_posix()
        split = listed.get(fold(photo.stem)) or split_in(*folder.folders(photo))
        if entry and not split:
            split = split_in(*folder.folders(entry.label), entry.split)
        rows.append(Row(fitting[photo], name, prints[photo].sha256, group, pixels[photo], split))
    copies = Counter(copy_groups)
    folder.note(
        [row.name for row, group in zip(rows, copy_groups, strict=True) if copies[group] > 1],
        "photos are copies of each other, and stay on one side of a split.",
    )
    return LabelledData(path, folder.root, kind, reading.classes, rows, problems, folder.notes)
