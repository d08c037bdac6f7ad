"""What the tones in a set of mask images mean. A tone is a grey value, "3", a colour, "#ff0000", or "clear"."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zoo.data.labels.entries import parsing
from zoo.data.labels.folder import Folder
from zoo.data.labels.memo import by_file
from zoo.data.labels.yolo import class_names
from zoo.errors import DataError
from zoo.imaging.masks import MOSTLY, read_mask
from zoo.imaging.photos import open_upright

FEW = 32  # more tones than this are JPEG ringing or smoothed edges, not classes
CLEAR = "clear"


def _name(red: int, green: int, blue: int, alpha: int = 255) -> str:
    return CLEAR if alpha < 128 else str(red) if red == green == blue else f"#{red:02x}{green:02x}{blue:02x}"


def _indexed(image: Image.Image) -> tuple[NDArray[np.integer], dict[int, tuple[str, int]]] | None:
    """H×W codes, with the tone and the count of each. None if there are too many to list."""
    if image.mode.startswith(("I", "F")):
        codes = np.rint(np.asarray(image)).astype(np.int32)
        found = dict(zip(*(each.tolist() for each in np.unique(codes, return_counts=True)), strict=True))
        return codes, {code: (str(code), count) for code, count in found.items()}
    if image.mode in ("1", "L", "P"):
        image = image.convert("L") if image.mode == "1" else image
        ramp = image.crop((0, 0, 256, 1))
        ramp.putdata(range(256))
        colours = np.asarray(ramp.convert("RGBA"))[0].tolist()
        return np.asarray(image), {code: (_name(*colours[code]), n) for code, n in enumerate(image.histogram()) if n}
    image = image.convert("RGBA")
    if not (listed := image.getcolors(256)):
        return None
    tones = {
        int(np.array(colour, np.uint8).view(np.uint32)[0]): (_name(*np.array(colour).tolist()), n)
        for n, colour in listed
    }
    return np.asarray(image).view(np.uint32)[..., 0], tones


@dataclass(frozen=True)
class Tones:
    """One mask's pixels by tone, if it has `few`. `palette` has its tones by index; `hues` counts strong colours."""

    size: tuple[int, int]
    counts: Counter[str]
    few: bool
    light: bool
    hues: int
    palette: dict[int, str]


@by_file
def count_tones(path: Path) -> Tones:
    """Look at one mask."""
    image = open_upright(path)
    tones = indexed[1] if (indexed := _indexed(image)) else {}
    counts: Counter[str] = Counter()
    for tone, count in tones.values():
        counts[tone] += count
    few = 0 < len(counts) <= FEW and path.suffix.lower() not in (".jpg", ".jpeg")
    side = 16 if few or image.mode == "L" else 256
    sparse = (
        np.asarray(image.resize((side, side), Image.Resampling.NEAREST).convert("RGB"), int).reshape(-1, 3).T.copy()
    )
    strong = sparse[:, np.ptp(sparse, axis=0) > 100]
    hues = np.bincount([1, 2, 4] @ (strong > (strong.max(axis=0) + strong.min(axis=0)) / 2))
    palette = {code: tone for code, (tone, _) in tones.items()} if image.mode in ("L", "P") else {}
    return Tones(
        image.size,
        counts,
        few,
        bool((sparse > 127).mean() > 0.5),
        int((hues > max(hues.sum() / 20, 10)).sum()),
        palette,
    )


def tone_names(folder: Folder, seen: Sequence[Tones]) -> dict[str, str]:
    """Class names by tone, from CVAT's `labelmap.txt` or from a list of names by index."""
    for path in folder.files:
        if path.name.lower() == "labelmap.txt":
            with parsing(path, "a label map, with name:red,green,blue on each line"):
                lines = [line.split(":") for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
                return {_name(*map(int, rgb.split(","))): name for name, rgb, *_ in lines if not name.startswith("#")}
    names = class_names(folder)
    return {tone: names[index] for tones in seen for index, tone in tones.palette.items() if index in names}


@dataclass(frozen=True)
class Legend:
    """How to read a set's masks.

    Attributes:
        background: The set's commonest tone. Empty if some masks are blurred, so that tones cannot be matched.
        light: Whether most of its masks are light.
        channels: The channel of each tone that is a class. None if there is one class, whatever its tone.
    """

    background: str
    light: bool
    channels: Mapping[str, int] | None = None

    def _channel(self, tone: str) -> int | None:
        return self.channels.get(tone) if self.channels else None if tone == self.background else 0

    def _is_inverted(self, marked: int, pixels: int) -> bool:
        return not self.channels and marked > MOSTLY * pixels

    def count(self, tones: Tones, classes: int) -> tuple[int, ...]:
        """The pixels that `read` would mark in each class, for a set with a `background`."""
        counts = [sum(n for tone, n in tones.counts.items() if self._channel(tone) == c) for c in range(classes)]
        pixels = tones.counts.total()
        return (pixels - counts[0],) if self._is_inverted(counts[0], pixels) else tuple(counts)

    def read(self, path: Path, classes: int) -> NDArray[np.bool_]:
        """C×H×W masks."""
        indexed = _indexed(open_upright(path)) if self.background else None
        if indexed is None:
            return read_mask(path, self.light)[None]
        codes, tones = indexed
        marked = np.zeros((classes, *codes.shape), bool)
        for code, (tone, _) in tones.items():
            if (channel := self._channel(tone)) is not None:
                marked[channel] |= codes == code
        return ~marked if self._is_inverted(int(np.count_nonzero(marked)), marked.size) else marked


def survey(masks: Mapping[Path, Tones]) -> tuple[Legend, list[str]]:
    """The legend for a set with one class, and its tones but the background if it has several."""
    light = sum(tones.light for tones in masks.values()) > len(masks) / 2
    soft = [path for path, tones in masks.items() if not tones.few]
    total = sum((tones.counts for tones in masks.values() if tones.few), Counter[str]())
    (background, _), *others = total.most_common() or [("", 0)]
    if soft:
        if masks[worst := max(soft, key=lambda path: masks[path].hues)].hues > 1:
            raise DataError(f"{worst} has several colours with blurred edges. Save the masks as PNG, a tone a class.")
        return Legend("", light), []
    tones = [tone for tone, _ in others]
    # Sets that were merged mark cracks as 1 in some files and 255 in others.
    one_class = len(tones) < 2 or (set(tones) == {"1", "255"} and all(len(each.counts) < 3 for each in masks.values()))
    return Legend(background, light), [] if one_class else tones
