"""FLIR's radiometric JPEG: an FFF file in the JPEG's APP1 segments, with sensor counts, calibration and a photo."""

import math
import struct
import zlib
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

RAW, PHOTO, CAMERA, ALIGNMENT = 0x01, 0x0E, 0x20, 0x2A  # the records that are read
ZERO_CELSIUS = 273.15
MOST_PIXELS = 4096 * 4096  # many times any thermal sensor's
_MARK = b"FLIR\0\x01"
_HEADER = 32  # bytes before an image record's pixels


@dataclass(frozen=True)
class Flir:
    """What a file holds.

    Attributes:
        celsius: H×W, at the sensor's resolution.
        photo: The visible photo, still encoded, if there is one.
        zoom: How many times wider the photo's view is than the sensor's.
        offset: From the photo's centre to that of the sensor's view, in the photo's pixels.
    """

    celsius: NDArray[np.float32]
    photo: bytes | None
    zoom: float
    offset: tuple[int, int]


def segments(image: Image.Image) -> list[bytes]:
    """The radiometric parts of an opened JPEG. Any other picture has none."""
    return [content for _, content in getattr(image, "applist", ()) if content.startswith(_MARK)]


def _records(parts: list[bytes]) -> dict[int, bytes]:
    if [part[6:8] for part in parts] != [bytes([number, len(parts) - 1]) for number in range(len(parts))]:
        raise ValueError("some of its parts are missing")
    content = b"".join(part[8:] for part in parts)
    if content[:4] not in (b"FFF\0", b"AFF\0"):
        raise ValueError("it does not start as an FFF record")
    order = ">" if 100 <= struct.unpack_from(">I", content, 0x14)[0] < 200 else "<"  # by its version number
    directory, count = struct.unpack_from(f"{order}II", content, 0x18)
    records: dict[int, bytes] = {}
    for entry in range(directory, directory + 32 * count, 32):
        kind, start, length, checksum = struct.unpack_from(f"{order}H10xII8xI", content, entry)
        if kind in (RAW, PHOTO, CAMERA, ALIGNMENT) and kind not in records:
            records[kind] = content[start : start + length]
            if len(records[kind]) < length or checksum not in (0, zlib.crc32(records[kind])):
                raise ValueError("a record is cut short, or fails its checksum")
    if not {RAW, CAMERA} <= records.keys():
        raise ValueError("it has no sensor counts or no calibration")
    return records


def _order(record: bytes) -> str:
    """A record starts with a small number, which shows its byte order."""
    return "<" if record[:1] != b"\0" else ">"


def _counts(record: bytes) -> NDArray[np.uint16]:
    width, height = struct.unpack_from(f"{_order(record)}2xHH", record)
    if not 0 < width * height <= MOST_PIXELS:
        raise ValueError(f"its sensor is said to be {width}×{height}")
    if not record.startswith(b"\x89PNG", _HEADER):
        if len(record) != _HEADER + 2 * width * height:
            raise ValueError("its counts are cut short, or compressed in a way that crackzoo does not read")
        return np.frombuffer(record, f"{_order(record)}u2", offset=_HEADER).reshape(height, width)
    if struct.unpack_from(">IIBB", record, _HEADER + 16) != (width, height, 16, 0):
        raise ValueError("its counts are not of the sensor's size")
    counts = np.asarray(Image.open(BytesIO(record[_HEADER:]), formats=["PNG"]), np.uint16)
    # Most cameras swap the bytes, against PNG's rule, and nothing says which. Neighbouring counts are close.
    rows = counts[:: height // 8 + 1]
    plain, swapped = (np.abs(np.diff(each.astype(np.int32))).sum() for each in (rows, rows.byteswap()))
    return counts if plain < swapped else counts.byteswap()


def _celsius(counts: NDArray[np.uint16], camera: bytes) -> NDArray[np.float32]:
    """Take away what the surface reflects and what the air and a window add, then invert Planck's law."""
    order = _order(camera)
    emissivity, distance, reflected, air, window, clarity, humidity = struct.unpack_from(f"{order}6f4xf", camera, 0x20)
    r1, b, f, alpha1, alpha2, beta1, beta2, share = struct.unpack_from(f"{order}3f12x5f", camera, 0x58)
    offset, r2 = struct.unpack_from(f"{order}if", camera, 0x308)
    if not (0 < emissivity <= 1 and 0 < clarity <= 1):
        raise ValueError("its emissivity or its window's transmission is not from 0 to 1")

    def signal(kelvin: float) -> float:
        return float(r1 / (r2 * (math.exp(b / kelvin) - f)) - offset)

    warmth, humidity = air - ZERO_CELSIUS, humidity / 100 if humidity > 2 else humidity  # some give per cent
    water = math.sqrt(humidity * math.exp(1.5587 + 0.06939 * warmth - 2.7816e-4 * warmth**2 + 6.8455e-7 * warmth**3))
    path = math.sqrt(distance)
    passed = share * math.exp(-path * (alpha1 + beta1 * water)) + (1 - share) * math.exp(
        -path * (alpha2 + beta2 * water)
    )
    stray = clarity * (passed * (1 - emissivity) * signal(reflected) + (1 - passed) * signal(air))
    stray += (1 - clarity) * signal(window)
    own = (counts.astype(np.float32) + np.float32(offset * emissivity * passed * clarity - stray)).clip(min=1)
    kelvin = b / np.log(np.float32(r1 / r2 * emissivity * passed * clarity) / own + np.float32(f))
    if not 0 < kelvin.min() <= kelvin.max() < 5000:
        raise ValueError("its calibration gives impossible temperatures")
    return np.asarray(kelvin - ZERO_CELSIUS, np.float32)


def parse(parts: list[bytes]) -> Flir:
    """Read `segments`. Whatever is wrong with them is a `ValueError`."""
    try:
        records = _records(parts)
        with np.errstate(all="ignore"):
            celsius = _celsius(_counts(records[RAW]), records[CAMERA])
        if PHOTO not in records or ALIGNMENT not in records:
            return Flir(celsius, None, 1, (0, 0))
        zoom, x, y = struct.unpack_from(f"{_order(records[CAMERA])}fhh", records[ALIGNMENT])
        if not 0.25 <= zoom <= 32:
            raise ValueError("its photo's alignment is impossible")
    except (struct.error, ArithmeticError, OSError, SyntaxError) as error:
        raise ValueError(error) from error
    return Flir(celsius, records[PHOTO][_HEADER:], zoom, (x, y))
