import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import zoo
from roads import export_boxes, roads
from zoo.deployment import formats
from zoo.deployment.agreement import agreement


def run_export(path, batch):
    """As a user would, with the runtime alone."""
    if path.suffix == ".pt2":
        return torch.export.load(path).module()(torch.from_numpy(batch)).detach().numpy()
    if path.suffix == ".xml":
        return formats.import_openvino().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(batch)[0]
    return onnxruntime.InferenceSession(path).run(None, {"images": batch})[0]


@pytest.mark.parametrize(
    ("kind", "precision", "error"),
    [
        ("onnx", "fp16", 0.02),
        ("onnx", "int8", 0.15),
        ("torch", "fp32", 1e-4),
        ("torch", "fp16", 0.02),
        ("openvino", "fp16", 0.01),
        ("openvino", "int8", 0.15),
    ],
)
def test_an_export_runs_at_other_sizes_without_crackzoo(kind, precision, error, trained_detector, crackzoo):
    if kind == "openvino":
        try:
            formats.import_openvino()
        except zoo.UsageError:
            pytest.skip("OpenVINO is not installed")
    export_boxes("voc", Path("site"), made := roads(12))
    ended = crackzoo(
        "export", trained_detector, "-o", "out", "--format", kind, "--precision", precision, "--images", "site"
    )
    assert (ended.status, ended.err) == (0, "")
    (description,) = Path("out").glob("*.json")
    assert json.loads(description.read_text())["classes"] == ["longitudinal", "transverse", "pothole"]
    batch = np.stack([photo[:96].transpose(2, 0, 1) for photo, _ in made.values()])[:3] / np.float32(255)
    expected, found = zoo.from_pretrained(trained_detector).run(batch), run_export(description.with_suffix(""), batch)
    assert (found.dtype, expected[..., 4:].max() > 0.4) == (np.float32, True)
    assert np.abs(found - expected)[..., 4:].max() < error
    if kind == "onnx":
        stored = {tensor.data_type for tensor in onnx.load("out/model.onnx").graph.initializer}
        assert {"fp16": onnx.TensorProto.FLOAT16, "int8": onnx.TensorProto.INT8}[precision] in stored


def test_a_segmenter_exports_to_a_named_file_which_is_replaced_only_by_force(tiny_folder, crackzoo):
    assert crackzoo("export", tiny_folder, "-o", "a.onnx").status == 0
    batch = np.random.default_rng(0).random((1, 3, 32, 160), np.float32)
    np.testing.assert_allclose(
        run_export(Path("a.onnx"), batch), zoo.from_pretrained(tiny_folder).run(batch), atol=1e-5
    )
    for options, message in (
        (["-o", "a.onnx"], "--force"),
        (["-o", tiny_folder, "--force"], "is a model folder"),
        (["-o", "b.onnx", "--format", "torch"], "End it with .pt2"),
        (["-o", "b.onnx", "--precision", "int8"], "needs --images"),
    ):
        assert message in crackzoo("export", tiny_folder, *options).err


def test_an_export_that_disagrees_is_not_kept(tiny_folder, crackzoo, monkeypatch):
    def swaps_the_colours(network, stride, precision, batches, path):
        run = formats.write_onnx(network, stride, precision, batches, path)
        return lambda batch: run(1 - batch[:, ::-1])

    Path("a.onnx").write_text("earlier")
    monkeypatch.setitem(formats.WRITERS, "onnx", swaps_the_colours)
    ended = crackzoo("export", tiny_folder, "-o", "a.onnx", "--force")
    assert (ended.status, "was not kept" in ended.err) == (2, True)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.onnx", "earlier")]


def test_agreement_counts_scores_and_places():
    rows = np.array([[[0, 0, 10, 10, 0.8]]], np.float32)
    changes = {1: 1, 0.25: [1, 1, 1, 1, 0.5], 0.5: [1, 1, 2, 1, 1], 0: np.nan}
    for expected, change in changes.items():
        assert agreement([(rows, rows * change)], "detection") == pytest.approx(expected)


def test_importing_openvino_leaves_its_telemetry_unloaded():
    Path("openvino").mkdir()
    Path("openvino/__init__.py").write_text("try:\n import openvino_telemetry\nexcept ImportError:\n quiet = True")
    Path("openvino_telemetry.py").write_text("")
    check = "from zoo.deployment.formats import import_openvino; assert import_openvino().quiet"
    subprocess.run([sys.executable, "-c", check], check=True)
