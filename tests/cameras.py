"""Radiometric JPEGs as a FLIR camera writes them, made by running its physics forward."""

import struct
import zlib
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from zoo.data.synthetic import concrete

R1, R2, B, F, OFFSET = 17000.0, 0.0125, 1440.0, 1.0, -5000


def counts_for(celsius, emissivity, reflected):
    """With no air between the surface and the camera."""

    def signal(temperature):
        return R1 / (R2 * (np.exp(B / (temperature + 273.15)) - F)) - OFFSET

    return np.rint(emissivity * signal(celsius) + (1 - emissivity) * signal(reflected)).astype(np.uint16)


def encoded(pixels, kind="JPEG", **options):
    Image.fromarray(pixels).save(file := BytesIO(), kind, **options)
    return file.getvalue()


def flir_jpeg(
    celsius,
    photo=None,
    zoom=1.0,
    offset=(0, 0),
    stored="swapped",
    emissivity=0.9,
    reflected=-10,
    orientation=1,
    checksums=True,
):
    counts, (height, width) = counts_for(celsius, emissivity, reflected), celsius.shape
    camera = bytearray(b"\2".ljust(0x400, b"\0"))
    struct.pack_into("<8f", camera, 0x20, emissivity, 0, reflected + 273.15, 293, 293, 1, 0, 0.5)
    struct.pack_into("<3f12x5f", camera, 0x58, R1, B, F, 0.0066, 0.0126, -0.0023, -0.0067, 1.9)
    struct.pack_into("<if", camera, 0x308, OFFSET, R2)
    pixels = (
        counts.tobytes() if stored == "raw" else encoded(counts.byteswap() if stored == "swapped" else counts, "PNG")
    )
    records = {0x20: bytes(camera), 0x01: struct.pack("<3H26x", 2, width, height) + pixels}
    if photo is not None:
        records |= {0x0E: b"\3".ljust(32, b"\0") + encoded(photo, quality=95), 0x2A: struct.pack("<fhh", zoom, *offset)}
    start, directory = 64 + 32 * len(records), b""
    for kind, record in records.items():
        directory += struct.pack(">H10xII8xI", kind, start, len(record), zlib.crc32(record) * checksums)
        start += len(record)
    content = struct.pack(">4s16xIII32x", b"FFF", 100, 64, len(records)) + directory + b"".join(records.values())
    parts = [content[at : at + 9000] for at in range(0, len(content), 9000)]
    segments = [
        b"\xff\xe1" + struct.pack(">H6sBB", len(part) + 10, b"FLIR\0\1", n, len(parts) - 1) + part
        for n, part in enumerate(parts)
    ]
    (exif := Image.Exif())[274] = orientation
    shown = encoded(np.zeros((2 * height, 2 * width, 3), np.uint8), exif=exif)
    return shown[:2] + b"".join(segments) + shown[2:]


def scene(seed, warm):
    """48×64 °C and a 96×128 photo. The photo says nothing of whether there is a warm spot."""
    rng = np.random.default_rng(seed)
    celsius = rng.normal(20, 0.05, (48, 64)) + rng.uniform(0, 10)
    if warm:
        celsius += cv2.circle(np.zeros((48, 64)), rng.integers(16, 32, 2).tolist(), 12, 5.0, -1)
    return celsius, concrete(rng, 96, 128)


def thermal_folders(root, count):
    for seed in range(count):
        (folder := root / ("Void" if seed % 3 == 0 else "No crack")).mkdir(parents=True, exist_ok=True)
        (folder / f"FLIR{seed:04}.jpg").write_bytes(flir_jpeg(*scene(seed, seed % 3 == 0)))
    return root
