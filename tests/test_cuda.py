"""Runs only where there is a GPU."""

import lightning
import numpy as np
import pytest
import torch

import zoo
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
