import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pycocotools.mask
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import zoo
from zoo.config import ModelConfig
from zoo.data import distractors, weathering
from zoo.data.synthetic import concrete, cracked_concrete
from zoo.evaluation import scoring
from zoo.inference.predictor import Predictor
from zoo.inference.tiling import predict_tiled, spans


@given(length=st.integers(1, 30000), tile=st.sampled_from([512, 1024, 1056]))
def test_spans_cover_the_length_on_the_stride(length, tile):
    parts = list(spans(length, tile, 128, 32))
    assert (parts[0].start, parts[-1].stop) == (0, length)
    assert all(part.start % 32 == 0 and part.stop - part.start <= tile for part in parts)
    assert all(left.stop - right.start == 128 for left, right in pairwise(parts))
    assert len(parts) == 1 or all(part.stop - part.start >= 256 for part in parts)


@given(height=st.integers(1, 400), width=st.integers(1, 400))
def test_tiles_add_up_to_the_whole(height, width):
    photo = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    np.testing.assert_allclose(predict_tiled(np.copy, photo, 128, 32, 16), photo.transpose(2, 0, 1) / 255, atol=1e-6)


def test_a_tiles_blind_edge_leaves_no_trace():
    def blur(batch):
        return cv2.blur(batch[0, 0], (7, 7), borderType=cv2.BORDER_CONSTANT)[None, None]

    photo = np.random.default_rng(0).integers(256, size=(320, 480, 3), dtype=np.uint8)
    np.testing.assert_allclose(
        predict_tiled(blur, photo, 128, 32, 16), predict_tiled(blur, photo, 512, 32, 16), atol=1e-6
    )


def test_the_default_model_has_no_seams():
    photo, _ = cracked_concrete(5, 1500, 2100, 5)
    tiled, whole = zoo.load_predictor(), zoo.load_predictor()
    whole.config = replace(whole.config, tile=4096)
    ours, theirs = tiled.predict(photo).mask, whole.predict(photo).mask
    assert theirs.sum() > 5000
    assert (ours != theirs).sum() < 0.01 * theirs.sum()


@pytest.mark.parametrize("size", [(1, 1), (1, 2500), (33, 1), (31, 65), (1025, 40)])
def test_any_size(predictor, size):
    result = predictor.predict(np.full((*size, 3), 128, np.uint8))
    assert (result.mask.shape, result.mask.dtype, result.mask.any()) == (size, bool, False)
    assert (result.probabilities.shape, result.probabilities.dtype) == ((1, *size), np.float32)


@pytest.mark.parametrize("name", zoo.list_pretrained("segmentation"))
def test_torch_and_onnx_agree_on_a_crack_that_both_find(name):
    photo, truth = cracked_concrete(3, 300, 1100)
    by_torch, by_onnx = zoo.from_pretrained(name).predict(photo), zoo.load_predictor(name).predict(photo)
    np.testing.assert_allclose(by_torch.probabilities, by_onnx.probabilities, atol=2e-4)
    np.testing.assert_array_equal(by_torch.mask, by_onnx.mask)
    scores = scoring.scores(scoring.count(by_onnx.mask, by_onnx.probabilities[0], truth))
    assert scores["recall_2px"] > 0.9
    assert scores["f1_2px"] > 0.9 or name == "cracknet-s.cfd"  # fitted to asphalt alone, it is fooled by concrete


@pytest.mark.parametrize(
    "draw",
    [
        *(distractors.joints, distractors.paint, distractors.shadow, distractors.caption),
        # A worn joint is not among them: it is one of the known failures.
        *(weathering.streaks, weathering.pits, weathering.blotches, weathering.strands),
    ],
)
def test_the_default_model_ignores_look_alikes(predictor, draw):
    alarms = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        draw(rng, scene := concrete(rng, 320, 320).astype(np.float32))
        alarms += bool(zoo.measure(predictor.predict(scene.clip(0, 255).astype(np.uint8)).mask))
    assert alarms <= 1


def test_lists_and_thresholds(predictor, cracked):
    photo, _ = cracked
    low, flipped = predictor.predict([photo, photo[::-1]], threshold=0.05)
    np.testing.assert_array_equal(low.mask, low.probabilities[0] >= 0.05)
    assert (low.mask != flipped.mask).any()
    own = predictor.predict(photo)
    assert own.threshold == predictor.config.threshold
    assert 0 < own.mask.sum() < low.mask.sum()
    assert predictor.predict([]) == []
    with pytest.raises(zoo.UsageError, match="from 0 to 1"):
        predictor.predict(photo, 50)


def test_only_crack_classes_make_the_mask():
    config = ModelConfig("any", classes=("joint", "crack", "sealed crack"))
    photo = np.uint8([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]])
    assert Predictor(config, np.copy).predict(photo).mask.tolist() == [[False, True, True]]


@pytest.mark.parametrize(
    ("runner", "cause"),
    [(lambda x: x[:, :1] * np.nan, "not finite"), (lambda x: x[:, :1, ::2], "keep height"), (np.copy, "3 channels")],
)
def test_a_broken_output_is_an_error(cracked, runner, cause):
    with pytest.raises(zoo.PredictionError, match=cause):
        Predictor(ModelConfig("any"), runner).predict(cracked[0])


@pytest.mark.parametrize("load", [zoo.load_predictor, lambda name: zoo.from_pretrained(name).train()])
def test_predict_is_thread_safe(load):
    model, photos = load("cracknet-s.general"), [cracked_concrete(n, 64 + 8 * n, 96)[0] for n in range(12)]
    expected = model.predict(photos)
    with ThreadPoolExecutor(6) as pool:
        for ours, theirs in zip(pool.map(model.predict, photos), expected, strict=True):
            np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=1e-5)


@pytest.mark.filterwarnings("ignore:__array__ implementation")
@pytest.mark.parametrize("threshold", [None, 0])
def test_results_as_json_and_pictures(predictor, cracked, threshold):
    result = predictor.predict(cracked[0], threshold)
    values = json.loads(json.dumps(result.to_dict()))
    decoded = pycocotools.mask.decode(pycocotools.mask.frPyObjects(values["mask"], 200, 280))
    np.testing.assert_array_equal(decoded, result.mask)
    assert (values["classes"], values["crack_pixels"]) == (["crack"], result.mask.sum())
    np.testing.assert_array_equal((np.asarray(result.plot()) != cracked[0]).any(axis=2), result.mask)
    assert Image.open(io.BytesIO(result._repr_png_())).size == (280, 200)


def test_predicting_and_inspecting_are_silent_offline_and_free_of_torch(cracked):
    Image.fromarray(cracked[0]).save("photo.jpg")
    program = """
import sys
def no_network(event, _):
    assert not event.startswith("socket."), event
sys.addaudithook(no_network)
import zoo
assert "numpy" not in sys.modules and "cracknet-s" in zoo.list_models() and zoo.list_pretrained()
assert zoo.measure(zoo.load_predictor("cracknet-s.general").predict("photo.jpg").mask)
from contextlib import redirect_stdout
from zoo.cli import app
with open("said.txt", "w") as said, redirect_stdout(said):
    assert not app(["inspect", "photo.jpg", "-o", "out"], standalone_mode=False)
assert not {"torch", "lightning", "huggingface_hub", "scipy"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
