import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from zoo import ImageError
from zoo.imaging.masks import read_mask
from zoo.imaging.photos import read_photo

# How a camera stores an upright photo under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def encoded(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG"])
def test_exif_orientation_is_undone(cracked, orientation, kind):
    photo, _ = cracked
    content = encoded(
        Image.fromarray(STORED[orientation](photo)), kind, exif=exif(orientation), lossless=True, quality=98
    )
    for source in (content, Image.open(io.BytesIO(content))):
        assert np.abs(read_photo(source).astype(int) - photo).mean() <= (1.5 if kind == "JPEG" else 0)


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_heic_is_turned_once(cracked, orientation):
    photo, _ = cracked
    heif = pillow_heif.from_pillow(Image.fromarray(STORED[orientation](photo)))
    heif.save(file := io.BytesIO(), quality=-1, chroma=444, matrix_coefficients=0, exif=exif(orientation).tobytes())
    np.testing.assert_array_equal(read_photo(file.getvalue()), photo)


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "PNG"), ("CMYK", "TIFF"), ("RGB", "BMP"), ("RGBA", "TIFF")])
def test_colour_modes(cracked, mode, kind):
    photo, _ = cracked
    np.testing.assert_array_equal(read_photo(encoded(Image.fromarray(photo).convert(mode), kind)), photo)


def test_cmyk_jpeg_is_not_inverted(cracked):
    photo, _ = cracked
    content = encoded(Image.fromarray(photo).convert("CMYK"), "JPEG", quality=98)
    assert np.abs(read_photo(content).astype(int) - photo).mean() < 1.5


@pytest.mark.parametrize("mode", ["L", "LA", "P"])
def test_grey_and_palette(cracked, mode):
    grey = cracked[0][..., 1]
    np.testing.assert_array_equal(read_photo(encoded(Image.fromarray(grey).convert(mode))), np.dstack([grey] * 3))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_16_bit_colour(cracked, suffix):
    photo, _ = cracked
    content = cv2.imencode(suffix, photo[..., ::-1].astype(np.uint16) * 257)[1].tobytes()
    np.testing.assert_array_equal(read_photo(content), photo)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("gain", [257, 256, 16, 4, 1])
def test_16_bit_grey_at_any_sensor_depth(cracked, suffix, gain):
    grey = cracked[0][..., 1]
    content = cv2.imencode(suffix, grey.astype(np.uint16) * gain)[1].tobytes()
    np.testing.assert_array_equal(read_photo(content), np.dstack([grey] * 3))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_12_bit_colour_in_16(cracked, suffix):
    photo, _ = cracked
    content = cv2.imencode(suffix, photo[..., ::-1].astype(np.uint16) * 16)[1].tobytes()
    np.testing.assert_array_equal(read_photo(content), photo)


def test_what_lies_under_transparency_is_not_seen(cracked):
    photo, mask = cracked
    seen = read_photo(encoded(Image.fromarray(np.dstack([photo, ~mask * np.uint8(255)]))))
    np.testing.assert_array_equal(seen[~mask], photo[~mask])
    assert np.abs(seen[mask] - photo[~mask].mean(axis=0)).max() <= 1


def test_every_kind_of_source(cracked, tmp_path):
    photo, _ = cracked
    Image.fromarray(photo).save(path := tmp_path / "трещина 裂缝.PNG")
    with path.open("rb") as used:
        used.read()
        sources = [path, str(path), path.read_bytes(), used, Image.fromarray(photo), photo, photo / 255]
        for source in [*sources, photo.astype(np.uint16) * 257, np.asfortranarray(photo)]:
            np.testing.assert_array_equal(read_photo(source), photo)


def test_the_callers_image_is_left_alone(cracked):
    image = Image.open(io.BytesIO(encoded(Image.fromarray(cracked[0]), exif=exif(6))))
    read_photo(image)
    assert image.size == (280, 200)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.full((8, 8, 3), 200.0), "floats must be from 0 to 1"),
        (np.full((8, 8, 3), np.nan), "floats must be from 0 to 1"),
        (np.zeros((3, 8, 8), np.uint8), "channels last"),
        (np.zeros((2, 8, 8, 3), np.uint8), "as a list"),
        (np.zeros((8, 8, 3), np.int64), "ambiguous"),
        (np.zeros((0, 8, 3), np.uint8), "no pixels"),
        (b"", "not a photo"),
        ("nowhere.jpg", "nowhere.jpg: No such file"),
        (7, "Cannot read a int"),
    ],
)
def test_refusals_name_the_cause(source, cause):
    with pytest.raises(ImageError, match=cause):
        read_photo(source)


@given(kind=st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP", "BMP"]), share=st.floats(0, 0.95))
def test_a_cut_file_is_never_half_read(cracked, kind, share):
    content = encoded(Image.fromarray(cracked[0]), kind)
    with pytest.raises(ImageError):
        read_photo(content[: int(len(content) * share)])


def test_a_200_megapixel_photo_is_read_and_pillow_keeps_its_limit(recwarn):
    limit = Image.MAX_IMAGE_PIXELS
    content = cv2.imencode(".jpg", np.full((12240, 16320), 90, np.uint8))[1].tobytes()
    assert read_photo(content).shape == (12240, 16320, 3)
    assert limit == Image.MAX_IMAGE_PIXELS
    assert not recwarn


def test_an_oversized_image_is_refused_from_its_header():
    content = bytearray(encoded(Image.new("L", (1, 1))))
    content[16:24] = struct.pack(">II", 20000, 20000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(ImageError, match="20000×20000 is over the limit of 300 megapixels"):
        read_photo(content)


def palette(mask):
    image = Image.fromarray(mask.astype(np.uint8)).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


MASKS = {
    "0-1.png": lambda m: Image.fromarray(m.astype(np.uint8)),
    "0-255.png": lambda m: Image.fromarray(m * np.uint8(255)),
    "1-bit.png": Image.fromarray,
    "16-bit.png": lambda m: Image.fromarray(m.astype(np.uint16)),
    "palette.png": palette,
    "red-on-black.png": lambda m: Image.fromarray(m[..., None] * np.uint8([255, 0, 0])),
    "red-on-white.png": lambda m: Image.fromarray(255 - m[..., None] * np.uint8([0, 255, 255])),
    "black-on-white.png": lambda m: Image.fromarray(~m),
    "black-on-clear.png": lambda m: Image.fromarray(m[..., None] * np.uint8([0, 0, 0, 255])),
    "ringing.jpg": lambda m: Image.fromarray(m * np.uint8(255)),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_save_them(cracked, tmp_path, name):
    for mask in (cracked[1], np.zeros((9, 9), bool)):
        MASKS[name](mask).save(tmp_path / name)
        np.testing.assert_array_equal(read_mask(tmp_path / name), mask)
