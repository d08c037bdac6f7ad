"""Predicting, inspecting and fine-tuning with a detector."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import cv2
import lightning
import numpy as np
import onnxruntime
import pytest
from PIL import Image
from pycocotools.coco import COCO

import zoo
from conftest import QUIET, REPOSITORY
from roads import CLASSES, export_boxes, road, roads
from zoo.config import ModelConfig
from zoo.data.synthetic import concrete
from zoo.detection import BoxDataModule
from zoo.evaluation.box_benchmark import BoxBenchmark
from zoo.evaluation.entrants import score_model
from zoo.evaluation.ranking import read_results
from zoo.imaging.boxes import iou
from zoo.inference.detector import Detector
from zoo.pretrained import open_model

CONFIG = ModelConfig("any", "detection", classes=("a", "b"), tile=256, overlap=32)


def dark_pieces(batch):
    """A runner that boxes each dark piece, twice."""
    stats = cv2.connectedComponentsWithStats((batch[0, 0] < 0.5).view(np.uint8))[2][1:, :4]
    rows = [[x, y, x + w + extra, y + h, 0.9 - extra / 10, 0] for x, y, w, h in stats for extra in (0, 1)]
    return np.array([[*rows, [0, 0, 9, 9, 0, 0]]], np.float32)


def drawn(size, boxes):
    photo = np.full((*size[::-1], 3), 255, np.uint8)
    for left, top, right, bottom in boxes:
        photo[top:bottom, left:right] = 0
    return photo


@pytest.mark.parametrize("size", [(100, 80), (1920, 1080), (600, 3000)])
def test_boxes_are_in_the_upright_photos_pixels_without_duplicates(size):
    box = (np.array([0.1, 0.55, 0.6, 0.8]) * (size * 2)).astype(int)
    (exif := Image.Exif())[274] = 6
    Image.fromarray(np.rot90(drawn(size, [box]))).save("a.png", exif=exif)
    found = Detector(CONFIG, dark_pieces).predict("a.png")
    assert (found.labels, found.scores.tolist()) == (["a"], [pytest.approx(0.9)])
    np.testing.assert_allclose(found.boxes[0], box, atol=max(size) / 256)
    assert json.loads(json.dumps(found.to_dict()))["labels"] == ["a"]
    assert found.plot().size == size


def test_boxes_are_joined_across_seams_and_parallel_cracks_stay_apart():
    boxes = np.array(
        [[20, 100, 980, 112], [60, 130, 900, 142], [170, 200, 180, 690], [330, 300, 700, 620], [800, 400, 820, 420]]
    )
    found = Detector(CONFIG, dark_pieces).predict(drawn((1000, 700), boxes), tile=256)
    assert len(found.boxes) == len(boxes)
    assert iou(boxes, found.boxes).max(axis=1).min() > 0.85
    assert Detector(CONFIG, dark_pieces).predict(drawn((1000, 700), []), tile=256).boxes.shape == (0, 4)


def test_a_broken_network_is_an_error_and_never_an_empty_result():
    photo = drawn((50, 50), [])
    for output, message in (
        (np.full((1, 3, 6), np.nan), "not finite"),
        (np.zeros((1, 3, 9)), "a score for each class"),
    ):
        with pytest.raises(zoo.PredictionError, match=message):
            Detector(CONFIG, lambda _, output=output: output).predict(photo)
    with pytest.raises(zoo.UsageError, match="from 128"):
        Detector(CONFIG, dark_pieces).predict(photo, tile=0)


@pytest.mark.parametrize("device", ["tensorrt", "tensorrt:1", "cuda:99", "quantum"])
def test_a_missing_device_is_an_error(device):
    with pytest.raises(zoo.UsageError, match=device):
        zoo.load_predictor(device=device)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_start_is_an_error_and_not_the_cpu(monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(zoo.UsageError, match="CUDAExecutionProvider"):
        zoo.load_predictor(device="cuda")


def test_a_fine_tuned_detector_finds_its_classes_and_says_so(trained_detector):
    config = zoo.load_predictor(trained_detector).config
    assert config.classes == CLASSES
    assert config.scores[0].metrics["map50"] > 0.8
    assert config.threshold != 0.5
    card = (trained_detector / "README.md").read_text("utf-8")
    assert all(text in card for text in ("object-detection", "| pothole |", "128×128"))
    photo, boxes = road(1000)
    found = zoo.load_predictor(trained_detector).predict([photo])[0]
    assert sorted(found.labels) == sorted(name for name, *_ in boxes)


def test_inspect_writes_boxes_that_agree_with_predict_and_can_be_scored(trained_detector, crackzoo):
    export_boxes("voc", Path("site"), made := roads(7))
    Path("site/images/r0.png").rename("site/images/=<i>.png")
    Path("site/images/bad.jpg").write_text("no")
    ended = crackzoo("inspect", "site/images", "-o", "out", "--model", trained_detector, "--mm-per-pixel", 2)
    assert (ended.status, "bad.jpg" in ended.err) == (1, True)
    images, boxes = (
        list(csv.DictReader(Path("out", name).read_text("utf-8-sig").splitlines()))
        for name in ("images.csv", "boxes.csv")
    )
    assert [(row["image"], row["status"]) for row in images[:2]] == [("./=<i>.png", "ok"), ("bad.jpg", "failed")]
    expected, own = (
        zoo.load_predictor(trained_detector).predict(made["r1"][0]),
        [r for r in boxes if r["image"] == "r1.png"],
    )
    assert [row["label"] for row in own] == expected.labels != []
    np.testing.assert_allclose(
        [float(row["width_mm"]) for row in own], 2 * (expected.boxes[:, 2] - expected.boxes[:, 0]), atol=0.01
    )
    written = COCO("out/boxes.coco.json")
    assert (len(written.imgs), len(written.anns)) == (7, len(boxes))
    page = Path("out/report.html").read_text("utf-8")
    assert ("<i>" not in page, page.count("<img"), "pothole" in page) == (True, 7, True)

    scored = crackzoo("evaluate", "--predictions", "out/boxes.coco.json", "--data", "site", "--json", "--no-plots")
    assert json.loads(scored.out)["metrics"]["map50"] > 0.6
    assert "another kind of model" in crackzoo("inspect", "site/images", "-o", "out").err
    assert "--tile is for detectors" in crackzoo("inspect", "site/images", "-o", "other", "--tile", 512).err


def test_two_processes_score_boxes_as_one_does(trained_detector):
    export_boxes("coco", Path("export"), {f"n{seed}": road(seed) for seed in range(100, 120)})
    command = (
        f"train --model {trained_detector} --data export -o out --steps 2 --devices 2 --precision 32 --looks-down "
    )
    command += "--trainer.accelerator=cpu --trainer.callbacks=null"
    spy = REPOSITORY / "tests/tiny_detector.py"
    ended = subprocess.run(
        [sys.executable, "-m", "zoo", *command.split(), "--import", spy], check=True, capture_output=True, text=True
    )
    assert "before  mAP50" in ended.stdout
    data = BoxDataModule("export")
    assert len(data.photos("val")) % 2
    (alone,) = lightning.Trainer(accelerator="cpu", **QUIET).validate(zoo.from_pretrained("out"), data, verbose=False)
    *_, logged = csv.DictReader(Path("out/run/logs/version_0/metrics.csv").read_text().splitlines())
    assert float(logged["val/map50_95"]) == alone["val/map50_95"] > 0


@pytest.mark.parametrize("name", zoo.list_pretrained("detection"))
def test_a_released_detector_scores_what_is_published(name, real_data):
    if not (real_data / "rdd2022").exists():
        pytest.skip("rdd2022 is not under CRACKZOO_DATA")
    (published,) = (each for each in read_results([REPOSITORY / "cards/results"]) if each.model.name == name)
    fresh = score_model(open_model(name), BoxBenchmark("rdd2022", "test", real_data))
    assert fresh.data == published.data
    assert fresh.metrics == pytest.approx(published.metrics, abs=2e-3)


def test_the_default_detector_tells_a_cracks_direction_on_both_runtimes():
    photo = concrete(np.random.default_rng(0), 512, 512) // 4 * 3
    rows = np.arange(40, 470)
    columns = 250 + np.random.default_rng(0).normal(0, 0.9, len(rows)).cumsum()
    cv2.polylines(photo, [np.stack([columns, rows], axis=1).astype(np.int32)], False, (45, 45, 45), 3)
    photo = cv2.GaussianBlur(photo, (0, 0), 0.8)
    runtimes = zoo.load_predictor("crackdet-s.rdd2022"), zoo.from_pretrained("crackdet-s.rdd2022")
    for picture, label in ((photo, "longitudinal"), (photo.swapaxes(0, 1), "transverse")):
        by_onnx, by_torch = (each.predict(picture) for each in runtimes)
        assert by_onnx.labels[0] == label
        np.testing.assert_allclose(by_onnx.boxes, by_torch.boxes, atol=0.05)
    assert runtimes[0].predict(concrete(np.random.default_rng(1), 512, 512)).labels == []
