"""Another tool's masks or probability maps, as files in a folder."""

import os
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zoo.data.samples import Sample
from zoo.errors import DataError
from zoo.imaging.photos import SUFFIXES, open_upright


def _read(path: Path) -> NDArray[Any]:
    """H×W values as they are stored. In a colour or palette image, the brightest channel counts."""
    if path.suffix.lower() == ".npy":
        try:
            values = np.load(path, mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise DataError(f"{path} is not a NumPy array of numbers ({error}). Save it again.") from error
        return np.asarray(values if values.ndim == 2 else values.squeeze())
    image = open_upright(path)
    if image.mode in ("1", "L", "F") or image.mode.startswith("I"):
        return np.asarray(image)
    colours = np.asarray(image.convert("RGBA"))
    return np.asarray(colours[..., :3].max(axis=2) * (colours[..., 3] > 0))


class PredictionFolder:
    """One file for each sample, named as its photo with any image suffix or `.npy`, in place of or after its own.

    Bright is crack. Floats are probabilities; whole numbers run to 1, 255 or 65535, whichever is the least
    that holds the whole folder. `graded` says whether there are values between no and yes.
    """

    def __init__(self, folder: Path, samples: Sequence[Sample]):
        if not folder.is_dir():
            raise DataError(f"{folder} is not a folder. Name the folder of predicted masks with --predictions.")
        by_stem: dict[str, list[Path]] = {}
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(parent, name) for name in sorted(names)):
                if path.suffix.lower() in {*SUFFIXES, ".npy"}:
                    by_stem.setdefault(path.stem, []).append(path)
        repeats = Counter(sample.photo.stem for sample in samples)
        self._files: dict[Sample, Path] = {}
        missing = []
        for sample in samples:
            photo = sample.photo
            found = by_stem.get(photo.stem, []) + by_stem.get(photo.name, [])
            if len(found) > 1 or repeats[photo.stem] > 1:  # then the subfolder must match too
                found = [path for path in found if path.parent.name == photo.parent.name] or found * repeats[photo.stem]
            if len(found) > 1:
                raise DataError(
                    f"It is not clear which file is the prediction for {photo}: {', '.join(map(str, set(found)))}. "
                    f"Keep one, in a subfolder {photo.parent.name} if names repeat."
                )
            if found:
                self._files[sample] = found[0]
            else:
                missing.append(photo)
        if missing:
            raise DataError(
                f"{folder} has no prediction for {len(missing)} of {len(samples)} photos, such as {missing[0].name}. "
                f"Save it as {missing[0].stem}.png; a photo with no cracks needs a black one."
            )
        digest, self._peak, self.graded = sha256(), 0.0, False
        for path in self._files.values():
            digest.update(path.read_bytes())
            values = _read(path)
            if values.dtype.kind not in "biuf" or values.ndim != 2 or not values.size:
                raise DataError(f"{path} holds {values.dtype} {values.shape}. Save one height × width map of numbers.")
            peak = values.max()
            self._peak = max(self._peak, float(peak))
            self.graded = self.graded or bool(((values != 0) & (values != peak)).any())
        self.sha256 = digest.hexdigest()

    def probability(self, sample: Sample, shape: tuple[int, ...]) -> NDArray[np.float32]:
        """The H×W probabilities for a sample whose photo has that shape."""
        path = self._files[sample]
        values = _read(path)
        if values.shape != shape:
            raise DataError(
                f"{path} is {'×'.join(map(str, values.shape[::-1]))}, but its photo is {shape[1]}×{shape[0]}. "
                "Save predictions at the photo's own size."
            )
        full = 1 if values.dtype.kind in "bf" or self._peak <= 1 else 255 if self._peak <= 255 else 65535
        if not 0 <= values.min() <= values.max() <= full:
            raise DataError(f"{path} has values outside 0 to {full}. Save probabilities, not logits.")
        return np.asarray(values / np.float32(full), np.float32)
