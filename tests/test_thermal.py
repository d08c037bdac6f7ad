from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import zoo
from cameras import encoded, flir_jpeg, scene
from roads import voc
from zoo.data.labels.options import LabelOptions
from zoo.data.labels.reading import read_labelled
from zoo.data.synthetic import cracked_concrete
from zoo.imaging.fusion import compose, read_input, read_layers

CELSIUS, PHOTO = scene(0, True)


def test_every_pixel_of_the_e40bx_is_within_its_reference(real_data):
    expected = np.loadtxt(real_data / "flir/e40bx-celsius.csv", delimiter=",", encoding="utf-8-sig")
    celsius = zoo.read_thermal(real_data / "flir/e40bx.jpg").celsius
    assert celsius.dtype == np.float32
    np.testing.assert_allclose(celsius, expected, atol=0.002)


def test_real_cameras_give_the_range_that_they_print_and_an_aligned_photo(real_data):
    ax8 = zoo.read_thermal(real_data / "flir/ax8.jpg")
    assert (ax8.celsius.min().round(1), ax8.celsius.max().round(1)) == pytest.approx((24.3, 25.5))
    assert zoo.read_thermal(real_data / "thermal-ufersa/Positive/FLIR1896.jpg").celsius[60, 80] == pytest.approx(
        35.7, abs=0.15
    )
    cup = zoo.read_thermal(real_data / "flir/flir-one.jpg")
    assert cup.aligned_photo[cup.aligned_celsius > 50].mean() > cup.aligned_photo.mean() + 20  # the hot part is white


@pytest.mark.parametrize("stored", ["raw", "swapped", "plain"])
def test_temperatures_come_back_through_emissivity_and_reflection(stored):
    content = flir_jpeg(CELSIUS, PHOTO, stored=stored, emissivity=0.6)
    for source in (content, BytesIO(content), Image.open(BytesIO(content))):
        np.testing.assert_allclose(zoo.read_thermal(source).celsius, CELSIUS, atol=0.01)


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_the_photo_is_aligned_by_its_zoom_and_offset_and_both_are_upright(orientation):
    celsius, photo = np.full((48, 64), 20.0), np.zeros((240, 320, 3), np.uint8)
    celsius[8:16, 40:60] = 30
    left, top = 160 + 10 - 64, 120 - 6 - 48  # a view of 128×96, which is 2 px to each of the sensor's
    photo[top + 16 : top + 32, left + 80 : left + 120] = 255
    thermal = zoo.read_thermal(flir_jpeg(celsius, photo, 2.5, (10, -6), orientation=orientation))
    np.testing.assert_allclose(thermal.celsius, np.rot90(celsius, {1: 0, 3: 2, 6: -1}[orientation]), atol=0.01)
    assert ((thermal.aligned_celsius > 25) != (thermal.aligned_photo[..., 0] > 127)).sum() <= 4


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.integers(0, 1300) | st.integers(0, 30_000), st.integers(0, 255)), max_size=4),
    st.integers(0, 30),
    st.sampled_from(["raw", "swapped"]),
)
def test_a_corrupt_file_gives_sane_temperatures_or_an_image_error(changes, cut, stored):
    content = bytearray(flir_jpeg(CELSIUS, PHOTO, stored=stored, checksums=False))
    for place, value in changes:
        content[place % len(content)] = value
    with suppress(zoo.ImageError):
        thermal = zoo.read_thermal(content[: len(content) * cut // 10] if cut < 10 else content)
        assert -273.15 < thermal.celsius.min() <= thermal.celsius.max() < 5000
        assert read_input(thermal, "rgbt").shape[2] == 4


def test_plain_cut_and_changed_files_are_named():
    whole = flir_jpeg(CELSIUS, PHOTO, stored="raw")
    second = whole.index(b"\xff\xe1", 9000)
    for content, message in (
        (encoded(PHOTO), "no radiometric data"),
        (whole[:5000], "damaged"),
        (whole[:2] + whole[second:], "parts are missing"),
        (whole[:3000] + b"\7\7" + whole[3002:], "checksum"),
    ):
        Path("a.jpg").write_bytes(content)
        with pytest.raises(zoo.ImageError, match=rf"a\.jpg.*{message}"):
            zoo.read_thermal("a.jpg")


def table(delimiter=",", point=".", start=""):
    return "\n".join(start + delimiter.join(f"{value:.2f}".replace(".", point) for value in row) for row in CELSIUS)


@pytest.mark.parametrize(
    "text",
    [
        table(),
        "\ufeff" + table(";", ",").replace("\n", ";\r\n") + "\r\n\r\n",
        table("\t"),
        "File: a.jpg\nEmissivity,0.95\n\nFrame 1" + table(start=","),
        ","
        + ",".join(map(str, range(64)))
        + "\n"
        + "\n".join(f"{n},{row}" for n, row in enumerate(table().splitlines())),
    ],
    ids=["plain", "european", "tabs", "flir tools", "pandas"],
)
def test_a_csv_of_temperatures_as_people_save_it(text):
    Path("a.CSV").write_bytes(text.encode())
    np.testing.assert_allclose(zoo.read_thermal("a.CSV").celsius, CELSIUS, atol=0.006)


def test_temperature_files_that_are_not_celsius_or_not_whole_are_refused():
    Image.fromarray(CELSIUS.astype(np.float32)).save("a.tif")
    np.testing.assert_allclose(zoo.read_thermal("a.tif").celsius, CELSIUS, rtol=1e-6)
    Image.fromarray(CELSIUS.astype(np.float32) + 273.15).save("a.tif")
    with pytest.raises(zoo.ImageError, match="kelvins"):
        zoo.read_thermal("a.tif")
    for text, message in (
        (f"Unit: °F\n{table()}", "°F"),
        (table()[:-40], "rows of one length"),
        (table().replace(",", ",NaN", 1), "NaN.* is not a number"),
        ("NaN" + table()[5:], "rows of one length"),
        ("", "8×8"),
    ):
        Path("a.csv").write_text(text, "utf-8")
        with pytest.raises(zoo.ImageError, match=rf"a\.csv.*{message}"):
            zoo.read_thermal("a.csv")


def test_the_five_inputs():
    thermal = zoo.read_thermal(flir_jpeg(CELSIUS, PHOTO))
    rgb, ir, msx, fused, rgbt = (
        np.asarray(read_input(thermal, kind), float) for kind in ("rgb", "ir", "msx", "fused", "rgbt")
    )
    warm = thermal.aligned_celsius > CELSIUS.min() + 4.5
    assert np.abs(rgb - PHOTO).mean() < 3
    assert ir[warm].mean() > 150 > 30 > np.median(ir[~warm])
    assert np.abs(fused - (rgb + ir) / 2).max() <= 0.5
    assert np.corrcoef((msx - ir)[warm, 2], rgb[warm, 1])[0, 1] > 0.5
    assert (rgbt[..., :3] == rgb).all()
    assert np.corrcoef(rgbt[..., 3].ravel(), thermal.aligned_celsius.ravel())[0, 1] > 0.999
    wider = np.asarray(compose("rgbt", read_layers(thermal, "rgbt"), 1.2), float)
    assert wider[..., 3].std() == pytest.approx(rgbt[..., 3].std() / 1.2, rel=0.02)
    with pytest.raises(zoo.ImageError, match="needs a visible photo"):
        read_input(flir_jpeg(CELSIUS), "fused")


def test_a_model_for_plain_photos_looks_at_a_flir_files_photo(predictor):
    photo, truth = cracked_concrete(3, 192, 256)
    mask = predictor.predict(flir_jpeg(np.full((96, 128), 20.0), photo)).mask
    assert (mask & truth).sum() > 0.6 * truth.sum()


@pytest.fixture
def ir_crack():
    for seed in range(8):
        photo, mask = cracked_concrete(seed, 64, 96)
        files = {"01-Visible images": photo, "02-Infrared images": 255 - photo, "03-Fusion(50IRT) images": photo // 2}
        for folder, pixels in (files | {"04-Ground truth": mask.astype(np.uint8) * 255}).items():
            Path("set", folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(Path("set", folder, f"LAB{seed}.{'jpg' if 'truth' in folder else 'png'}"))
    return Path("set")


def test_either_file_of_a_pair_gives_both(ir_crack):
    for folder in ("01-Visible images", "02-Infrared images"):
        thermal = zoo.read_thermal(ir_crack / folder / "LAB1.png")
        assert (thermal.celsius, (thermal.photo + thermal.false_colour == 255).all()) == (None, True)
    assert len(read_labelled(ir_crack, LabelOptions(input="msx")).checked().rows) == 8
    (ir_crack / "02-Infrared images/LAB1.png").unlink()
    assert "LAB1.png as a thermal image" in read_labelled(ir_crack, LabelOptions(input="msx")).problems[0]


def test_a_segmenter_trains_on_pairs_and_then_needs_them(ir_crack, crackzoo):
    done = crackzoo(
        "train",
        "--model",
        "tiny",
        "--data",
        ir_crack,
        "--input",
        "fused",
        "-o",
        "model",
        "--steps",
        2,
        "--crop-size",
        64,
    )
    assert done.status == 0, done.err
    predictor = zoo.load_predictor("model")
    assert np.abs(predictor.predict(ir_crack / "01-Visible images/LAB0.png").image - 127.5).max() == 0.5
    for plain in (encoded(PHOTO), PHOTO):
        with pytest.raises(zoo.ImageError, match="thermal image"):
            predictor.predict(plain)
    (ir_crack / "04-Ground truth").rename("truth")
    assert "of 8 photo(s)." in crackzoo("inspect", ir_crack, "-o", "out", "--model", "model").out


def test_a_detector_trains_on_flir_files(crackzoo):
    Path("set").mkdir()
    for seed in range(8):
        Path(f"set/{seed}.jpg").write_bytes(flir_jpeg(*scene(seed, True)))
        Path(f"set/{seed}.xml").write_text(voc([("void", 20, 20, 70, 70)], size=(128, 96)))
    done = crackzoo(
        "train",
        "--model",
        "tiny-detector",
        "--data",
        "set",
        "--input",
        "msx",
        "-o",
        "model",
        "--steps",
        2,
        "--crop-size",
        128,
    )
    assert done.status == 0, done.err
    assert (zoo.load_predictor("model").predict("set/0.jpg").image == read_input("set/0.jpg", "msx")).all()
