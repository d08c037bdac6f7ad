"""GeoTIFF orthomosaics, read and written a window at a time. All but `is_map` needs the extra "geo"."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from crackzoo_hub.staging import staged
from zoo.errors import ImageError
from zoo.imaging.boxes import Points
from zoo.imaging.photos import bit_depth, read_photo

MAX_MAP_PIXELS = 50 * 10**9
COARSEST_MM = 1000  # a pixel; past it, the georeferencing is wrong or the picture can show no crack
CACHE_BYTES, MOST_CACHE_BYTES = 2**27, 2**30
_GEO_KEYS, _PIXEL_SCALE, _TRANSFORMATION = 34735, 33550, 34264
_WGS84 = "EPSG:4326"

type Area = tuple[slice, slice]
"""Rows and columns."""


def is_map(path: Path) -> bool:
    """Whether a file is a TIFF with a coordinate system and a place in it."""
    if path.suffix.lower() in (".tif", ".tiff"):
        with suppress(Exception), path.open("rb") as file:  # a damaged one fails by name when it is read as a photo
            header = file.read(16)
            tags = ImageFileDirectory_v2(header if header[2] == 43 else header[:8])  # BigTIFF's is longer
            file.seek(tags.next or 0)
            tags.load(file)
            return _GEO_KEYS in tags and (_PIXEL_SCALE in tags or _TRANSFORMATION in tags)
    return False


class Map:
    """An open GeoTIFF. Points are N×2 (x, y), with a pixel's centre at whole numbers. Threads may share it."""

    def __init__(self, dataset: Any, path: Path):
        self._dataset, self._path, self._lock = dataset, path, threading.Lock()
        self.shape: tuple[int, int] = dataset.shape
        if math.prod(self.shape) > MAX_MAP_PIXELS:
            raise ImageError(f"Cannot read {path}: it is over the limit of 50 gigapixels. Cut it into parts.")
        roles = [role.name for role in dataset.colorinterp]
        colours = [roles.index(name) + 1 for name in ("red", "green", "blue") if name in roles]
        others = [number for number, role in enumerate(roles, 1) if role != "alpha"]
        self._bands = colours if len(colours) == 3 else others[:3] if len(others) >= 3 else others[:1]
        self._palette = None
        if roles[0] == "palette":
            self._palette = np.array([colour[:3] for _, colour in sorted(dataset.colormap(1).items())], np.uint8)
        crs = dataset.crs
        self.is_on_earth = bool(crs and (crs.is_geographic or crs.is_projected))

    @cached_property
    def _spare_bits(self) -> int:
        """Of 16-bit values. It is settled once, or a dark window would be brightened and its neighbour not."""
        size = [max(side // math.ceil(max(self.shape) / 2048), 1) for side in self.shape]
        sample = self._dataset.read(self._bands, out_shape=(len(self._bands), *size), masked=True)
        return bit_depth(int(sample.filled(0).max())) - 8

    def read(self, area: Area) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """H×W×3 RGB, and the H×W pixels that hold data. The others take the mean colour, as black would be a crack."""
        window = tuple((span.start, span.stop) for span in area)
        with self._lock:
            valid = self._dataset.dataset_mask(window=window) > 0
            if not valid.any():
                return np.zeros((*valid.shape, 3), np.uint8), valid
            bands = self._dataset.read(self._bands, window=window)
            if self._palette is None and bands.dtype == np.uint16:
                bands = np.minimum(bands >> self._spare_bits, 255).astype(np.uint8)
        if bands.dtype.kind == "f":
            valid &= np.isfinite(bands).all(axis=0)
        if bands.dtype != np.uint8:
            bands[:, ~valid] = 0
        try:
            photo = read_photo(cv2.merge(list(bands)) if self._palette is None else self._palette[bands[0]])
        except (ImageError, cv2.error) as error:
            raise ImageError(
                f"Cannot read {self._path}: its {bands.dtype} values are no colours. Export it as 8-bit RGB."
            ) from error
        if not valid.all():
            photo[~valid] = cv2.mean(photo, valid.view(np.uint8))[:3]
        return photo, valid

    def _placed(self, points: Points, crs: Any = None) -> Points:
        from rasterio.warp import transform

        matrix = np.reshape(self._dataset.transform, (3, 3))
        own = (points + 0.5) @ matrix[:2, :2].T + matrix[:2, 2]
        return np.asarray(np.transpose(transform(self._dataset.crs, crs, *own.T)) if crs else own, float)

    def to_degrees(self, points: Points) -> Points:
        """Longitude and latitude on WGS 84."""
        return self._placed(points, _WGS84)

    @cached_property
    def _middle(self) -> Points:
        return np.array([self.shape[::-1]]) / 2

    def mm_matrix(self) -> Points:
        """2×2, from a step in pixels to millimetres east and south on the ground, whatever the projection distorts."""
        steps = self._middle + np.array([[0, 0], [100, 0], [0, 100]])
        if self.is_on_earth:
            longitude, latitude = self.to_degrees(self._middle)[0].tolist()
            metres = self._placed(steps, f"+proj=aeqd +lon_0={longitude!r} +lat_0={latitude!r} +datum=WGS84")
        else:
            metres = self._placed(steps) * (self._dataset.crs.units_factor[1] if self._dataset.crs else math.nan)
        matrix = ((metres[1:] - metres[0]) * (10, -10)).T
        if not 0 < abs(np.linalg.det(matrix)) < COARSEST_MM**2:
            raise ImageError(
                f"Cannot read {self._path}: its georeferencing gives no size for a pixel, or one over a metre. "
                "Export it again with its coordinate system."
            )
        return np.asarray(matrix)

    def drawing_plane(self) -> tuple[str, float, Callable[[Points], Points]]:
        """For CAD: a system's name, its unit in metres, and the way to it. It is the map's own, or for degrees UTM."""
        crs = self._dataset.crs
        if not crs.is_geographic:
            return crs.to_string(), crs.units_factor[1], self._placed
        longitude, latitude = self.to_degrees(self._middle)[0]
        zone = f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60}"
        return zone, 1.0, lambda points: self._placed(points, zone)

    @contextmanager
    def write_mask(self, path: Path) -> Iterator[Callable[[Area, NDArray[np.bool_], NDArray[np.bool_]], None]]:
        """Give a function that writes an area's cracks, and where it has data, to a GeoTIFF on this one's grid."""
        import rasterio

        place = {name: getattr(self._dataset, name) for name in ("height", "width", "crs", "transform")}
        layout = {
            "count": 1,
            "dtype": "uint8",
            "tiled": True,
            "compress": "deflate",
            "zlevel": 1,
            "bigtiff": "if_safer",
        }
        with staged(path) as new, rasterio.open(new, "w", "GTiff", **place, **layout) as file:

            def write(area: Area, mask: NDArray[np.bool_], valid: NDArray[np.bool_]) -> None:
                window = rasterio.windows.Window.from_slices(*area)
                with self._lock:  # GDAL's one cache flushes any file's blocks from any thread
                    file.write(mask.view(np.uint8) * np.uint8(255), 1, window=window)
                    file.write_mask(valid, window=window)

            yield write

    @contextmanager
    def read_mask(self, path: Path) -> Iterator[Callable[[Area], NDArray[np.bool_]]]:
        """Give a function that reads an area of what `write_mask` wrote."""
        import rasterio

        with rasterio.open(path, driver="GTiff") as file:
            yield lambda area: file.read(1, window=tuple((span.start, span.stop) for span in area)) > 0


@contextmanager
def open_map(path: Path, rows: int) -> Iterator[Map]:
    """Open a GeoTIFF that will be read `rows` at a time. GDAL's errors in the block become `ImageError`."""
    try:
        import rasterio
        from rasterio._err import CPLE_BaseError
    except ImportError:
        raise ImageError(f'{path} is a map. To read it, install the extra: pip install ".[geo]"') from None
    try:
        with ExitStack() as stack:
            dataset = stack.enter_context(rasterio.open(path, driver="GTiff"))
            # A file in strips is decoded at its full width, so a row of windows must stay in the cache.
            row = rows * dataset.block_shapes[0][1] * (dataset.count * np.dtype(dataset.dtypes[0]).itemsize + 1)
            cache = min(CACHE_BYTES + row, MOST_CACHE_BYTES)
            stack.enter_context(rasterio.Env(GDAL_CACHEMAX=cache, GDAL_TIFF_INTERNAL_MASK=True, GDAL_PAM_ENABLED=False))
            yield Map(dataset, path)
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError, CPLE_BaseError, UnicodeError) as error:
        raise ImageError(
            f"Cannot inspect {path}: {error.__cause__ or error}. Copy or export it again, and check the disk's room."
        ) from error
