"""What a network sees: a plain photo, or a thermal image prepared as its config's `input` says."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.errors import ImageError
from zoo.imaging.photos import Photo, decode_upright, is_encoded, name_of, opened, read_photo, to_rgb
from zoo.imaging.resizing import resize
from zoo.imaging.thermal import Picture, Thermal, from_flir, read_thermal

type Source = Photo | Thermal

PERCENTILES = (0.5, 99.5)  # the ends of the colour scale, which a few hot pixels should not set
LEAST_SPAN = 2.0  # °C; a narrower scale would show only the sensor's noise
EDGE_GAIN = 2.0


class Prepared(np.ndarray):
    """An H×W×C uint8 array that is already a thermal model's input."""


class Layers(NamedTuple):
    """What any input is made of, each H×W. `heat` is 0 to 1 along the colour scale, or a false-colour picture."""

    photo: Picture | None
    heat: NDArray[Any] | None


def layers_of(thermal: Thermal, kind: str) -> Layers:
    """The layers that an input needs, at the size of the file as a viewer shows it."""
    photo = None if kind == "ir" else thermal.aligned_photo
    if kind != "ir" and photo is None:
        raise ImageError(
            f"Cannot use {thermal.name}: the input {kind} needs a visible photo, and it has none. "
            'Set the camera to save one, pair it with one, or use a model for the input "ir".'
        )
    heat: NDArray[Any] | None = None
    if kind != "rgb" and thermal.celsius is not None:
        low, high = np.percentile(thermal.celsius, PERCENTILES).tolist()
        heat = cv2.resize((thermal.celsius - (low + high) / 2) / max(high - low, LEAST_SPAN) + 0.5, thermal.size)
    elif kind != "rgb" and thermal.false_colour is not None:
        heat = resize(thermal.false_colour, thermal.size)
    return Layers(None if photo is None else resize(photo, thermal.size), heat)


def read_layers(source: Source, kind: str) -> Layers:
    """A source's layers. For "rgb", a FLIR file gives its visible photo, not the false colours of a viewer."""
    if isinstance(source, Thermal):
        return layers_of(source, kind)
    if kind != "rgb":
        if isinstance(source, np.ndarray):
            raise ImageError(
                f"The input {kind} needs a thermal image, not an array. Pass its file, or zoo.read_thermal's result."
            )
        return layers_of(read_thermal(source), kind)
    if not is_encoded(source):
        return Layers(read_photo(source), None)
    with opened(source) as image:
        if (thermal := from_flir(image, name_of(source))) and thermal.photos:
            return layers_of(thermal, kind)
        return Layers(to_rgb(decode_upright(image), name_of(source)), None)


def compose(kind: str, layers: Layers, span: float = 1.0) -> Picture:
    """The H×W×3 input, or H×W×4 for "rgbt". `span` widens or narrows the colour scale."""
    photo, heat = layers
    if heat is None:
        assert photo is not None
        return photo
    if heat.ndim == 3:
        colours, level = heat, cv2.cvtColor(heat, cv2.COLOR_RGB2GRAY)
    else:
        level = ((heat - 0.5) * (255 / span) + 128).clip(0, 255).astype(np.uint8)
        colours = cv2.cvtColor(cv2.applyColorMap(level, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
    if photo is None:
        result = colours
    elif kind == "rgbt":
        result = np.dstack([photo, level])
    elif kind == "fused":
        result = cv2.addWeighted(photo, 0.5, colours, 0.5, 0)
    else:  # MSX embosses the photo's fine detail on the false colours
        grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32)
        detail = grey - cv2.GaussianBlur(grey, (0, 0), max(grey.shape) / 160)
        result = (colours + EDGE_GAIN * detail[..., None]).clip(0, 255)
    return np.asarray(result, np.uint8).view(Prepared)


def read_input(source: Source, kind: str) -> Picture:
    """What a model with the input `kind` sees of a source."""
    return source if isinstance(source, Prepared) else compose(kind, read_layers(source, kind))
