import csv
import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import lightning
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics
from torch.utils.data import DataLoader

import zoo
from cameras import flir_jpeg, scene, thermal_folders
from conftest import QUIET, REPOSITORY
from roads import HEIGHT
from zoo.classification import ClassAugmentation, LabelOptions, ThermalDataModule
from zoo.classification.augmentation import add_noise, uneven_light
from zoo.classification.datasets import Pictures
from zoo.cli.compare import _model_names
from zoo.config import ModelConfig
from zoo.data import rdd2022
from zoo.data.labels.reading import read_labelled
from zoo.data.samples import ClassedPhoto
from zoo.data.splitting import Row, assign_folds
from zoo.data.synthetic import concrete
from zoo.evaluation import class_scoring
from zoo.inference.classifier import Classifier

BRIEF = ("--data.crop_size=64", "--model.learning_rate=0.03")


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_scores_equal_scikit_learns(pairs):
    true, predicted = zip(*pairs, strict=True)
    scores = class_scoring.scores(metrics.confusion_matrix(true, predicted, labels=range(5)), "abcde")
    expected = metrics.precision_recall_fscore_support(true, predicted, average="macro", zero_division=0)[:3]
    assert [scores[key] for key in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(true, predicted))
    assert scores.get("f1/a", 0) == pytest.approx(
        metrics.f1_score(true, predicted, labels=[0], average="macro", zero_division=0)
    )


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4)), min_size=1, max_size=60), st.integers(0, 9))
def test_folds_keep_groups_whole_and_each_class_even(groups, seed):
    rows = [
        Row(None, "", "", group, tuple(np.eye(3, dtype=int)[label]), "")
        for group, (label, size) in enumerate(groups)
        for _ in range(size)
    ]
    folds = assign_folds(rows, 5, seed)
    assert len(set(zip((row.group for row in rows), folds, strict=True))) == len(groups)
    for label in range(3):
        assert np.ptp(np.bincount(folds, [row.pixels[label] for row in rows], 5)) <= 4


def write_photos(paths):
    for seed, path in enumerate(map(Path, paths)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(concrete(np.random.default_rng(seed), 64, 64)).save(path)


def test_the_split_is_60_20_20_in_each_class_with_sites_and_blocks_whole():
    write_photos(f"plain/{name}/{n}.jpg" for name, count in (("Joint", 20), ("no crack", 10)) for n in range(count))
    data = read_labelled("plain", LabelOptions(blocks=5), task="classification").divided().checked()
    assert data.classes == ("joint", "no crack")
    assert Counter((row.pixels, row.split) for row in data.rows)[(1, 0), "train"] == 12
    assert [len(data.classed(split)) for split in ("train", "val", "test")] == [18, 6, 6]
    assert all(len({row.split for row in data.rows[start : start + 4]}) == 1 for start in range(0, 20, 4))
    folds = data.folded(5)
    assert sorted(row.name for fold in folds for row in fold.rows if row.split == "test") == sorted(
        row.name for row in data.rows
    )

    write_photos(f"sites/{name}/site {site}/images/{n}.png" for name in "ab" for site in range(5) for n in range(2))
    data = read_labelled("sites", task="classification").divided()
    assert len({(row.name.split("/")[1], row.split) for row in data.rows}) == 5


def test_folders_own_split_chosen_classes_and_too_few_photos(crackzoo):
    write_photos(f"own/{split}/{name}/{n}.png" for split in ("train", "Test") for name in "abc" for n in range(5))
    data = read_labelled("own", LabelOptions(classes=["a=x", "b"]), task="classification").divided().checked()
    assert (data.classes, [len(data.classed(split)) for split in ("train", "val", "test")]) == (("x", "b"), [8, 2, 10])
    write_photos(["few/a/1.png", "few/b/1.png", "few/b/2.png"])
    assert "too few photos" in crackzoo("data", "check", "few", "--task", "classification").out
    assert "two or more classes" in crackzoo("data", "check", "few/b", "--task", "classification").err
    assert "--task classification" in crackzoo("data", "check", "few").err


@pytest.mark.parametrize("decibels", [20, 35])
def test_noise_has_its_signal_to_noise_ratio(decibels):
    photo = np.full((200, 200, 3), 120, np.uint8)
    noise = add_noise(np.random.default_rng(0), photo, decibels) - photo.astype(float)
    assert 20 * np.log10(120 / noise.std()) == pytest.approx(decibels, abs=0.15)


def test_uneven_light_is_smooth_and_leaves_black_and_white():
    photo = np.full((128, 128, 3), (0, 128, 255), np.uint8)
    lit = uneven_light(np.random.default_rng(0), photo).astype(int)
    assert (lit[..., ::2] == photo[..., ::2]).all()
    assert np.ptp(lit[..., 1]) > 3 * np.abs(np.diff(lit[..., 1])).max() > 0


@pytest.mark.parametrize("looks_down", [False, True])
def test_no_turn_leaves_a_crack_under_its_old_label_and_rare_classes_are_drawn_more(looks_down):
    photo = np.full((80, 80, 3), 200, np.uint8)
    photo[10:70, 38:42] = 0
    Image.fromarray(photo).save("a.png")
    photos = [ClassedPhoto(Path("a.png"), label, looks_down=looks_down) for label in [0] * 9 + [2]]
    pictures = Pictures(
        photos, ("longitudinal crack", "transverse crack", "joint"), 64, ClassAugmentation(0, 0), 1, 0, 1e6
    )
    seen = Counter()
    for item in (pictures[index] for index in range(200)):
        rows, columns = np.nonzero(item["image"][0].numpy() < 100)
        seen[item["label"].item(), rows.std() > 2 * columns.std(), columns.std() > 2 * rows.std()] += 1
    cracks = {key for key in seen if key[0] < 2}
    assert cracks == {(0, True, False), *[(1, False, True)] * looks_down}
    assert 75 < sum(seen[key] for key in cracks) < 125


def test_rdd2022s_samples_are_squares_in_the_frame_around_their_boxes(rdd_root):
    boxes = [corners for frame in rdd2022.frames("test", rdd_root) for corners in frame.boxes.corners]
    for crop, corners in zip(rdd2022.crops("test", rdd_root), boxes, strict=True):
        left, top, side = crop.window
        assert crop.read().shape[:2] == (side, side) == (max(64, *(corners[2:] - corners[:2])),) * 2
        assert 0 <= top <= corners[1] < corners[3] <= top + side <= HEIGHT
        assert left <= corners[0] < corners[2] <= left + side


def test_the_heat_map_shows_what_the_answer_rests_on():
    def sees_one_corner(batch):
        odds = np.exp(batch[:, 0, :16, 48:].std(axis=(1, 2)) * 10)
        return np.stack([1 / (1 + odds), odds / (1 + odds)], axis=1)

    photo = np.random.default_rng(0).integers(0, 255, (128, 256, 3), np.uint8)
    config = ModelConfig("any", "classification", classes=("a", "b"), tile=64)
    result = Classifier(config, sees_one_corner).predict(photo)
    assert (result.label, result.heat_map.shape, result.plot().size) == ("b", (128, 256), (256, 128))
    assert result.heat_map[:32, 192:].max() == pytest.approx(1)
    assert max(result.heat_map[64:].max(), result.heat_map[:, :128].max()) < 0.01
    with pytest.raises(zoo.UsageError, match="no threshold"):
        Classifier(config, sees_one_corner).predict(photo, 0.5)


@pytest.mark.parametrize(
    ("name", "options"), [("efficientnet-b0", {"input": "rgbt"}), ("timm-classifier", {"backbone": "test_vit"})]
)
def test_a_timm_model_trains_saves_and_exports(name, options):
    torch.manual_seed(0)
    model, source = zoo.create_model(name, **options), flir_jpeg(*scene(0, True))
    assert len(model.config.classes) == 9
    model.config = replace(model.config, tile=64 if "input" in options else 160)
    images = torch.rand(2, 3 + ("input" in options), model.config.tile, model.config.tile)
    batches = DataLoader([{"image": image, "label": 3} for image in images], batch_size=2)
    lightning.Trainer(accelerator="cpu", max_steps=3, limit_val_batches=0, **QUIET).fit(model, batches)
    assert all(weights.grad is not None for weights in model.parameters())
    model.save_pretrained("saved")
    expected = model.predict(source)
    assert expected.label == "manhole"
    for each in (zoo.from_pretrained("saved"), zoo.load_predictor("saved")):
        np.testing.assert_allclose(each.predict(source).probabilities, expected.probabilities, atol=1e-5)


def test_efficientnets_have_their_published_sizes():
    with torch.device("meta"):
        networks = [
            zoo.create_model(f"efficientnet-b{n}", classes=list(map(str, range(1000)))).network for n in range(8)
        ]
    millions = [sum(weights.numel() for weights in network.parameters()) / 1e6 for network in networks]
    assert millions == pytest.approx([5.3, 7.8, 9.2, 12, 19, 30, 43, 66], rel=0.03)


def test_the_papers_rate_falls_by_a_factor_each_epoch(tmp_path):
    data = ThermalDataModule(thermal_folders(tmp_path / "set", 15), crop_size=64, batch_size=2, steps_per_epoch=2)
    model = zoo.classification.ClassificationModule(
        "tiny-classifier", data.classes, optimizer="sgd", learning_rate=1, schedule=0.6
    )
    rates = []
    watch = lightning.pytorch.callbacks.LambdaCallback(
        on_train_batch_start=lambda trainer, *_: rates.append(trainer.optimizers[0].param_groups[0]["lr"])
    )
    lightning.Trainer(accelerator="cpu", max_steps=6, callbacks=[watch], **QUIET).fit(model, data)
    assert rates == pytest.approx([1, 1, 0.6, 0.6, 0.36, 0.36])


def test_from_a_cameras_files_to_a_trained_exported_classifier(crackzoo):
    thermal_folders(Path("set"), 30)
    done = crackzoo(
        "train", "--model", "tiny-classifier", "--data", "set", "--input", "rgbt", "-o", "model", "--steps", 100, *BRIEF
    )
    assert "after   F1 1.000" in done.out, done.err
    assert Path("model/run/confusion.png").exists()
    scored = json.loads(crackzoo("evaluate", "model", "--data", "set", "--json").out)
    assert (scored["data"]["images"], scored["metrics"]["f1/void"]) == (6, 1)
    assert crackzoo("leaderboard", "results").status == 0

    Path("new").mkdir()
    Path("new/warm.jpg").write_bytes(flir_jpeg(*scene(99, True)))
    Image.new("RGB", (9, 9)).save("new/plain.jpg")
    assert crackzoo("inspect", "new", "-o", "out", "--model", "model", "--heat-maps").status == 1
    plain, warm = csv.DictReader(Path("out/images.csv").read_text("utf-8-sig").splitlines())
    assert (warm["label"], warm["score"], "no radiometric data" in plain["error"]) == ("void", warm["void_score"], True)
    assert Path("out/report.html").read_text("utf-8").count("<img") == 1
    assert crackzoo("export", "model", "-o", "model.pt2", "--images", "set").status == 0

    again = zoo.from_pretrained("model").with_classes(["void", "other"], "fused")
    assert again.predict("new/warm.jpg").image.shape[2] == 3


def test_another_tools_labels_are_scored(crackzoo):
    write_photos(f"set/{name}/{n}.png" for name in "ab" for n in range(4))
    rows = [f"C:\\data\\set\\{name}\\{n}.png;{'B' if n == 0 else name}" for name in "ab" for n in range(4)]
    Path("theirs.csv").write_text("\n".join(["Image;Label", *rows]))
    scored = json.loads(crackzoo("evaluate", "--predictions", "theirs.csv", "--data", "set", "--json").out)
    assert (scored["metrics"]["accuracy"], scored["metrics"]["recall/a"]) == (7 / 8, 3 / 4)
    Path("theirs.csv").write_text("image,label\n0.png,a")
    assert "gives it none" in crackzoo("evaluate", "--predictions", "theirs.csv", "--data", "set").err


def test_compare_takes_any_range_of_efficientnets():
    assert _model_names("b3-b2") == _model_names("b2-b3") == _model_names("efficientnet-b2, efficientnet-b3")
    assert len(_model_names("b0-b7")) == 8


def test_compare_finds_the_input_that_holds_the_answer_and_reuses_its_folds(crackzoo, monkeypatch):
    thermal_folders(Path("set"), 24)
    command = (
        "compare",
        "--data",
        "set",
        "-o",
        "out",
        "--models",
        "tiny-classifier",
        "--inputs",
        "rgb,ir",
        "--folds",
        3,
        "--steps",
        100,
        *BRIEF,
    )
    done = crackzoo(*command)
    assert "Pooled over 24 test photos in 3 fold(s)" in done.out, done.err
    rgb, ir = csv.DictReader(Path("out/comparison.csv").read_text("utf-8-sig").splitlines())
    assert float(rgb["F1"]) < 0.8 < float(ir["F1"])
    monkeypatch.delattr("zoo.training.runs.start")
    assert crackzoo(*command).out == done.out


def test_two_processes_score_classes_as_one_does():
    thermal_folders(Path("set"), 25)
    command = "train --model tiny-classifier --data set --input ir -o out --steps 30 --devices 2 --precision 32 "
    command += "--trainer.accelerator=cpu --trainer.callbacks=null"
    subprocess.run(
        [sys.executable, "-m", "zoo", *command.split(), *BRIEF, "--import", REPOSITORY / "tests/tiny_classifier.py"],
        check=True,
    )
    data = ThermalDataModule("set", LabelOptions(input="ir"))
    assert len(data.photos("val")) % 2
    (alone,) = lightning.Trainer(accelerator="cpu", **QUIET).validate(zoo.from_pretrained("out"), data, verbose=False)
    *_, logged = csv.DictReader(Path("out/run/logs/version_0/metrics.csv").read_text().splitlines())
    assert {name: float(logged[name]) for name in alone} == alone
