"""Shared fixtures. Every picture here is generated, and no test reaches beyond the loopback address."""

import csv
import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

os.environ["HF_HUB_OFFLINE"] = "1"  # the Hub tests lift it for their own server
os.environ.pop("HF_HUB_ETAG_TIMEOUT", None)  # a very long one overflows the HTTP client's wait

import numpy as np
import pytest
import torch
from hypothesis import settings
from PIL import Image
from scipy.io import savemat

import tiny_classifier  # noqa: F401 (it registers itself)
import tiny_detector  # noqa: F401 (it registers itself)
import zoo
from roads import export_boxes, road, roads, voc
from zoo.cli import main
from zoo.data.catalog import NAMED_SETS, SPLIT_LISTS
from zoo.data.rdd2022 import LISTED
from zoo.data.synthetic import concrete, cracked_concrete

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

REPOSITORY = Path(__file__).parents[1]
QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}
DATA_ROOT = os.environ.get("CRACKZOO_DATA")


def _loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost", None):
        pytest.fail(f"a test tried to reach {arguments[0]}")


sys.addaudithook(_loopback_only)


@zoo.register_model("tiny")
def tiny(num_classes, kernel=3):
    return torch.nn.Sequential(
        torch.nn.Conv2d(3, 8, kernel, padding=kernel // 2),
        torch.nn.BatchNorm2d(8),
        torch.nn.ReLU(),
        torch.nn.Conv2d(8, num_classes, 1),
    )


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(tmp_path_factory.mktemp("cache"))):
        # Only the tests that ask for `real_data` see it. Hidden any earlier, it would not reach parallel workers.
        os.environ.pop("CRACKZOO_DATA", None)
        yield


@pytest.fixture(autouse=True)
def _private_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):  # Lightning leaves its seed there
        yield


@pytest.fixture(scope="session")
def real_data():
    if not DATA_ROOT:
        pytest.skip("CRACKZOO_DATA is not set")
    return Path(DATA_ROOT)


@pytest.fixture(scope="session")
def cracked():
    """A photo and its mask."""
    return cracked_concrete(3, 200, 280)


@pytest.fixture
def put(cracked):
    def save(name, photo=None):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(cracked[0] if photo is None else photo).save(name)

    return save


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def predictor():
    return zoo.load_predictor()


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """A saved model that tests may copy but not change."""
    torch.manual_seed(0)
    return zoo.create_model("tiny").save_pretrained(tmp_path_factory.mktemp("models") / "tiny").path


@pytest.fixture(scope="session")
def crackzoo():
    """Runs the command in this process."""

    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.object(sys, "argv", ["crackzoo", *map(str, arguments)]),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return SimpleNamespace(status=ended.value.code, out=out.getvalue(), err=err.getvalue())

    return run


def _write_sample(name, photo_path, seed):
    label = NAMED_SETS[name].label and NAMED_SETS[name].label(photo_path)
    photo, mask = (
        cracked_concrete(seed, 72, 100, 3) if label else (concrete(np.random.default_rng(seed), 72, 100), None)
    )
    for path in filter(None, (photo_path, label)):
        path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(photo).save(photo_path, quality=95)
    if name == "cfd":
        segments = mask.astype(np.uint8) + 1
        segments[:4, :4] = 3
        savemat(label, {"groundTruth": {"Segmentation": segments}})
    elif label:
        Image.fromarray(mask).save(label)


@pytest.fixture(scope="session")
def data_root(tmp_path_factory):
    """Small generated stand-ins for every set with masks, under the real file names."""
    root = tmp_path_factory.mktemp("data")
    for name, named in NAMED_SETS.items():
        if name == "crack500":
            listed = [f"{part}crop/{n}.jpg" for part in ("train", "val", "test") for n in range(5)]
        elif named.has_masks and name not in ("deepcrack-aug", "field"):
            listed = [row["image"] for row in csv.DictReader((SPLIT_LISTS / f"{name}.csv").read_text().splitlines())]
        else:
            continue
        for seed, image in enumerate(listed):
            _write_sample(name, root / name / image, seed)
    return root


@pytest.fixture(scope="session")
def trained_detector(tmp_path_factory, crackzoo):
    """A user's own detector, trained from the command line on generated roads."""
    folder = tmp_path_factory.mktemp("detector")
    export_boxes("yolo", folder / "roads", roads(60))
    options = ("--steps", 400, "--batch-size", 8, "--crop-size", 128, "--lr", 0.01, "--data.augmentation.mosaic=0")
    with mock.patch.dict(os.environ):
        ended = crackzoo(
            "train", "--model", "tiny-detector", "--data", folder / "roads", "-o", folder / "model", *options
        )
    assert ended.status == 0, ended.err
    return folder / "model"


@pytest.fixture
def rdd_root(tmp_path, monkeypatch):
    """A generated stand-in for RDD2022 with its own short split list, and a country that the list lacks."""
    rows, codes = ["image,split"], {"longitudinal": "D00", "transverse": "D10", "pothole": "D40"}
    frames = [(country, split) for country in LISTED for split in ("train", "val", "test") * 2] + [("Norway", "")] * 3
    for seed, (country, split) in enumerate(frames):
        photo, boxes = road(seed)
        path = tmp_path / "root/rdd2022" / (image := f"{country}/train/images/{country}_{seed}.jpg")
        for file in (path, label := NAMED_SETS["rdd2022"].label(path)):
            file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(photo).save(path)
        label.write_text(voc([*((codes[name], *corners) for name, *corners in boxes), ("D44", 1, 1, 9, 9)]))
        rows += [f"{image},{split}"] * bool(split)
    (tmp_path / "root/rdd2022.csv").write_text("\n".join(rows))
    monkeypatch.setattr("zoo.data.catalog.SPLIT_LISTS", tmp_path / "root")
    return tmp_path / "root"
