"""Runs only where there is a GPU."""

from pathlib import Path

import lightning
import numpy as np
import pytest
import torch

import zoo
from roads import export_boxes, road, roads
from zoo.segmentation import CrackDataModule

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize("precision", ["32-true", "16-mixed", "bf16-mixed"])
def test_a_model_trained_on_the_gpu_predicts_the_same_on_onnx_runtime(precision, data_root, cracked):
    lightning.seed_everything(0)
    model = zoo.create_model("cracknet-s", vouch_level=0)
    data = CrackDataModule("cracksc", data_root, batch_size=16, crop_size=64, steps_per_epoch=200, workers=2)
    trainer = lightning.Trainer(
        accelerator="cuda", devices=1, precision=precision, max_steps=200, logger=False, enable_checkpointing=False
    )
    trainer.fit(model, data)
    assert trainer.test(model, data, verbose=False)[0]["test/f1"] > 0.6
    model.save_pretrained("model")
    on_gpu, on_cpu = (zoo.load_predictor("model", device=device).predict(cracked[0]) for device in ("cuda", "cpu"))
    assert np.abs(on_gpu.probabilities - on_cpu.probabilities).max() < 0.02  # convolutions on a GPU use TF32
    assert (on_gpu.mask != on_cpu.mask).mean() < 1e-3


@pytest.mark.parametrize(("name", "precision"), [("crackdet-s", "16-mixed"), ("bt-yolo", "bf16-mixed")])
def test_a_detector_trained_on_the_gpu_finds_the_same_boxes_on_onnx_runtime(name, precision, crackzoo):
    export_boxes("voc", Path("roads"), roads(60))
    options = ("--steps", 250, "--batch-size", 16, "--crop-size", 128, "--precision", precision, "--data.workers=2")
    assert crackzoo("train", "--model", name, "--data", "roads", "-o", "model", *options).status == 0
    on_gpu, on_cpu = (zoo.load_predictor("model", device=device) for device in ("cuda", "cpu"))
    assert on_gpu.config.scores[0].metrics["map50"] > 0.5
    np.testing.assert_allclose(*(each.predict(road(1000)[0], 0.01).boxes[0] for each in (on_gpu, on_cpu)), atol=0.5)
