import json
import re
from pathlib import Path

import lightning
import pytest
import torch
from torch.nn import functional

import zoo
from cameras import flir_jpeg, scene
from conftest import QUIET
from zoo.config import PAVEMENT_FEATURES
from zoo.data.catalog import named_set
from zoo.pretrained import open_model
from zoo.segmentation import CrackDataModule, CrackLoss, SegmentationModule
from zoo.segmentation.networks.logits import Logits
from zoo.training.recipes import RECIPES

RECIPE = """
seed_everything: 1
model:
  class_path: zoo.segmentation.SegmentationModule
  init_args: {architecture: tiny, learning_rate: 0.03}
data:
  class_path: zoo.segmentation.CrackDataModule
  init_args: {sources: cracksc, batch_size: 2, crop_size: 64, steps_per_epoch: 4}
trainer: {max_steps: 8, accelerator: cpu}
"""


def test_the_loss_against_its_formula():
    torch.manual_seed(0)
    logits, target = torch.randn(2, 1, 32, 32), (torch.rand(2, 1, 32, 32) < 0.1).float()
    p = logits.sigmoid()
    dice = 1 - 2 * (p * target).sum() / (p.sum() + target.sum())
    loss = CrackLoss(batch_dice=1, image_dice=0, smooth=0)(logits, target, torch.ones_like(target))
    assert loss.item() == pytest.approx((functional.binary_cross_entropy(p, target) + dice).item())


def test_unlabelled_pixels_teach_nothing_and_false_alarms_always_cost():
    pixels, cells = torch.zeros(1, 1, 32, 32, requires_grad=True), torch.zeros(1, 1, 2, 2, requires_grad=True)
    valid = torch.ones(1, 1, 32, 32)
    valid[..., 16:] = 0
    CrackLoss()(Logits(pixels, cells), torch.zeros(1, 1, 32, 32), valid).backward()
    for gradient in (pixels.grad, cells.grad):
        labelled, unlabelled = gradient.chunk(2, dim=3)
        assert (labelled > 0).all()
        assert not unlabelled.any()


def test_dice_does_not_push_down_a_further_class_that_is_absent():
    logits, valid = torch.zeros(1, 2, 32, 32, requires_grad=True), torch.ones(1, 1, 32, 32)
    with_dice, without = (
        torch.autograd.grad(loss(logits, torch.zeros(1, 2, 32, 32), valid), logits)[0]
        for loss in (CrackLoss(), CrackLoss(0, 0))
    )
    assert (with_dice[:, 0] > without[:, 0]).all()
    assert torch.equal(with_dice[:, 1], without[:, 1])


def test_a_plain_trainer_learns_and_its_logs_match_evaluate(data_root, crackzoo):
    lightning.seed_everything(0)
    model = SegmentationModule("tiny", learning_rate=0.05).eval()
    data = CrackDataModule("cracksc", data_root, batch_size=4, crop_size=64, steps_per_epoch=100)
    trainer = lightning.Trainer(accelerator="cpu", max_steps=200, **QUIET)
    trainer.fit(model, data)
    assert model.network[1].num_batches_tracked == 200
    assert [each.name for each in model.config.training_data] == ["cracksc"]
    assert (model.config.training["steps"], model.config.training["samples"]) == (200, 800)
    (validated,) = trainer.validate(model, data, verbose=False)
    assert validated["val/cracksc/f1"] == pytest.approx(validated["val/cracksc/ods"], abs=0.003)  # threshold was picked
    (tested,) = trainer.test(model, data, verbose=False)
    assert tested["test/f1"] > 0.6

    model.save_pretrained("model")
    done = crackzoo("evaluate", "model", "--data", "cracksc", "--data-root", data_root, "--json", "--no-plots")
    scores = json.loads(done.out)["metrics"]
    scores = {name: value for name, value in scores.items() if "block" not in name and name != "cracks_found"}
    assert {name: tested[f"test/cracksc/{name}"] for name in scores} == pytest.approx(scores, abs=1e-4)
    trainer.save_checkpoint("last.ckpt")
    assert SegmentationModule.load_from_checkpoint("last.ckpt").config == model.config


@pytest.mark.parametrize("recipe", sorted(path.stem for path in RECIPES.glob("*.yaml")))
def test_every_shipped_recipe_runs(recipe, data_root, crackzoo, monkeypatch, request):
    name, tag = recipe.split(".")
    masks, thermal = name in zoo.list_models("segmentation"), name.startswith("efficientnet") and tag != "rdd2022"
    data_root = data_root if masks else request.getfixturevalue("rdd_root")
    for seed in range(45) if thermal else ():
        folder = (
            Path("pavement", PAVEMENT_FEATURES[seed % 9])
            if tag == "paper"
            else data_root / "thermal-ufersa" / ("Positive", "Negative")[seed % 2]
        )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{seed}.jpg").write_bytes(flir_jpeg(*scene(seed, False)))
    monkeypatch.setattr("zoo.module.export_onnx", lambda *_: b"")  # slow, and tested with each architecture
    monkeypatch.setattr("zoo.training.summary.score_run", lambda *_: [])
    monkeypatch.setattr("zoo.segmentation.datamodule.named_set", lambda n: named_set(n.replace("rdd2022", "noncrack")))
    text = (RECIPES / f"{recipe}.yaml").read_text()
    start = re.search(r"start_from: (?!null)(\S+)", text)
    brief = [
        "--steps=1",
        "--batch-size=2",
        f"--crop-size={64 if masks else 128}",
        "--precision=32",
        "--trainer.limit_val_batches=1",
    ]
    brief += ['--model.options={"width": 4}'] * ("deepcrack" in recipe.split(".")[0] or "segnet" in recipe)
    if start and start[1].startswith("runs/"):  # in place of its own first run
        brief.append(f"--start_from={'cracknet-l.deepcrack' if masks else recipe}")
    brief += ["--model.teacher=cracknet-s.general"] * ("teacher: runs/" in text)
    done = crackzoo("train", recipe, "-o", "out", "--data-root", data_root, "--model.pretrained_backbone=false", *brief)
    assert done.status == 0, done.err
    assert (" crops in " in open_model("out").config.training.get("after", "")) == bool(start)
    config = open_model("out").config
    assert (config.architecture, config.training["steps"]) == (recipe.split(".")[0], 1)
    assert ("cfd" in [each.name for each in config.training_data]) == recipe.endswith(".cfd")


def test_a_stopped_run_resumes_to_the_same_weights(data_root, crackzoo, monkeypatch):
    monkeypatch.setattr("zoo.module.export_onnx", lambda *_: b"")
    Path("recipe.yaml").write_text(RECIPE)
    train = ("train", "recipe.yaml", "--data-root", data_root, "-o")
    assert crackzoo(*train, "whole").status == 0
    record = SegmentationModule.record_step

    def stop_at_six(model, *arguments):
        if model.global_step == 6:
            raise OSError("power cut")
        return record(model, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(SegmentationModule, "record_step", stop_at_six)
        assert crackzoo(*train, "parts").status == 2
    refused = crackzoo(*train, "parts")
    assert (refused.status, "--resume" in refused.err) == (2, True)
    assert crackzoo(*train, "parts", "--resume").status == 0
    assert Path("parts/model.safetensors").read_bytes() == Path("whole/model.safetensors").read_bytes()
    assert zoo.from_pretrained("parts").config.training["samples"] == 16


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("batch_size", "batchsize", "batchsize"),
        ("max_steps: 8, ", "", "has no length"),
        ("tiny", "huge", "no architecture named 'huge'"),
        ("cracksc", "crackz", "no data set named 'crackz'"),
        ("trainer: {", "trainer: {{", "not a valid recipe"),
        ("0.03", "1.0e+30", "not finite"),
    ],
)
def test_a_bad_recipe_is_explained(old, new, cause, data_root, crackzoo):
    Path("recipe.yaml").write_text(RECIPE.replace(old, new))
    done = crackzoo("train", "recipe.yaml", "-o", "out", "--data-root", data_root)
    assert done.status == 2
    assert cause in done.err
    assert not Path("out/config.json").exists()


@pytest.mark.parametrize(("option", "cause"), [("--stpes=5", "--stpes"), ("--data.crop_size=wide", "wide")])
def test_a_wrong_option_is_not_blamed_on_a_shipped_recipe(option, cause, data_root, crackzoo):
    done = crackzoo("train", "--data", "cracksc", "-o", "out", "--data-root", data_root, option)
    assert (done.status, "An option is wrong" in done.err, cause in done.err) == (2, True, True)
    assert ".yaml" not in done.err
