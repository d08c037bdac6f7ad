"""A thermal image with its visible photo, from any of the files that hold one."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from zoo.errors import ImageError
from zoo.imaging import flir, pairs, temperature_files
from zoo.imaging.photos import Encoded, Photo, name_of, open_upright, opened, read_photo, to_rgb, turn_upright

type Picture = NDArray[np.uint8]


@dataclass(frozen=True, eq=False, repr=False)
class Thermal:
    """One thermal image, upright. Its photo is decoded on first use.

    Attributes:
        celsius: H×W at the sensor's resolution. None for an infrared picture, which has only `false_colour`.
        size: The width and height of the file as a viewer shows it, on which labels are drawn.
    """

    name: str
    celsius: NDArray[np.float32] | None
    size: tuple[int, int]
    false_colour: Picture | None = None
    photos: Callable[[], tuple[Picture, Picture]] | None = field(default=None)

    @cached_property
    def _decoded(self) -> tuple[Picture, Picture] | tuple[None, None]:
        return self.photos() if self.photos else (None, None)

    @property
    def photo(self) -> Picture | None:
        """The whole visible photo, H×W×3 RGB, if there is one."""
        return self._decoded[0]

    @property
    def aligned_photo(self) -> Picture | None:
        """The part of the photo that the thermal sensor saw, at the photo's resolution."""
        return self._decoded[1]

    @property
    def aligned_celsius(self) -> NDArray[np.float32] | None:
        """`celsius` enlarged to `aligned_photo`, pixel for pixel."""
        if self.celsius is None or self.aligned_photo is None:
            return None
        return np.asarray(cv2.resize(self.celsius, self.aligned_photo.shape[1::-1]), np.float32)

    def __repr__(self) -> str:
        if self.celsius is None:
            return f"Thermal({self.size[0]}×{self.size[1]} in false colour)"
        height, width = self.celsius.shape
        return f"Thermal({width}×{height}, {self.celsius.min():.1f} to {self.celsius.max():.1f} °C)"


def _upright[T: np.generic](pixels: NDArray[T], orientation: int) -> NDArray[T]:
    planes = turn_upright(np.atleast_3d(pixels).transpose(2, 0, 1), orientation)
    return np.ascontiguousarray(planes[0] if pixels.ndim == 2 else planes.transpose(1, 2, 0))


def from_flir(image: Image.Image, name: str) -> Thermal | None:
    """The thermal image in a JPEG whose header has been read, or None if it is not radiometric."""
    if not (parts := flir.segments(image)):
        return None
    problem = f"Cannot read {name}: its FLIR record is damaged ({{}}). Copy it from the camera again."
    try:
        record = flir.parse(parts)
    except ValueError as error:
        raise ImageError(problem.replace("{}", str(error))) from error
    tag = image.getexif().get(ExifTags.Base.Orientation, 1)
    orientation = int(tag) if tag in range(1, 9) else 1

    def photos() -> tuple[Picture, Picture]:
        try:
            with opened(record.photo or b"") as embedded:
                whole = to_rgb(embedded, name)
        except ImageError as error:
            raise ImageError(problem.replace("{}", "its photo cannot be decoded")) from error
        (height, width), (rows, columns) = whole.shape[:2], record.celsius.shape
        view = round(width / record.zoom), round(width / record.zoom * rows / columns)
        centre = (width - 1) / 2 + record.offset[0], (height - 1) / 2 + record.offset[1]
        if not (
            0 < min(view) <= max(view) <= 4 * max(width, height) and 0 <= centre[0] < width and 0 <= centre[1] < height
        ):
            raise ImageError(problem.replace("{}", "its photo does not show what the sensor saw"))
        return _upright(whole, orientation), _upright(
            np.asarray(cv2.getRectSubPix(whole, view, centre), np.uint8), orientation
        )

    size = image.size[::-1] if orientation > 4 else image.size
    return Thermal(name, _upright(record.celsius, orientation), size, None, photos if record.photo else None)


def is_radiometric(source: Encoded) -> bool:
    """Whether a picture is a FLIR JPEG with temperatures, by its header alone."""
    with opened(source) as image:
        return bool(flir.segments(image))


def _read_one(source: Encoded | Image.Image) -> Thermal | None:
    """None for a picture that holds no temperatures."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike) and name.lower().endswith(".csv"):
        celsius = temperature_files.read_csv(Path(source).expanduser())
    else:
        with opened(source) as image:
            if image.mode != "F":
                return from_flir(image, name)
            celsius = temperature_files.checked(np.asarray(open_upright(image)), name)
    return Thermal(name, celsius, (celsius.shape[1], celsius.shape[0]))


def read_thermal(source: Encoded | Image.Image, photo: Photo | None = None) -> Thermal:
    """Read a radiometric FLIR JPEG, a floating-point TIFF or a CSV in °C, or either file of a pair.

    A pair is a visible photo and an infrared file of the same name in parallel folders, or `source` with the `photo`
    that is given. The two must show the same view. Its infrared file may also be a false-colour picture.
    """
    name, thermal = name_of(source), _read_one(source)
    if thermal and thermal.photos and photo is None:
        return thermal
    if photo is None and isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not thermal and (infrared := pairs.partner(path, pairs.VISIBLE, pairs.INFRARED)):
            return read_thermal(infrared, path)
        photo = pairs.partner(path, pairs.INFRARED, pairs.VISIBLE)
    if photo is None:
        if thermal:
            return thermal
        raise ImageError(
            f"Cannot read {name} as a thermal image: it has no radiometric data. Use the camera's own file, not an "
            "edited copy or a screenshot; a floating-point TIFF or a CSV in °C; or a pair in folders called visible "
            "and infrared."
        )
    visible, picture = read_photo(photo), None
    if not thermal:
        if (image := open_upright(source)).mode.startswith("I"):
            raise ImageError(
                f"Cannot read {name}: whole numbers could be counts or kelvins. Export it as floats in °C."
            )
        picture = to_rgb(image, name)
    celsius = thermal.celsius if thermal else None
    height, width = (celsius if celsius is not None else np.asarray(picture)).shape[:2]
    if not 0.95 < width / height * visible.shape[0] / visible.shape[1] < 1.05:
        raise ImageError(f"Cannot pair {name} with {name_of(photo)}: their proportions differ. Crop both to one view.")
    return Thermal(name, celsius, (visible.shape[1], visible.shape[0]), picture, lambda: (visible, visible))
