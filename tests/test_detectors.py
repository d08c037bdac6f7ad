"""The networks, their losses and their training pictures."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from lightning import Trainer
from PIL import Image
from torchvision import ops

import zoo
from conftest import QUIET
from roads import export_boxes, road, roads
from zoo.data.directions import turned_classes
from zoo.data.samples import BoxedPhoto
from zoo.detection import BoxAugmentation, BoxDataModule, Candidates, cells_of
from zoo.detection.datasets import Mosaics, collate
from zoo.detection.losses import assign, match_anchors
from zoo.detection.networks.yolo import SimAm
from zoo.detection.overlap import overlap
from zoo.imaging.boxes import Boxes


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [("yolov5s", {}, 7_012_822), ("yolov5s", {"bot": True}, 6_685_910), ("bt-yolo", {}, 5_298_070)],
)
def test_parameter_counts_with_one_class_and_batch_norm_folded(name, options, expected):
    network = zoo.create_model(name, classes=["crack"], **options).network
    folded = sum(layer.num_features for layer in network.modules() if isinstance(layer, torch.nn.BatchNorm2d))
    assert sum(weights.numel() for weights in network.parameters()) - folded == expected


def siou_as_printed(box, truth):
    (x, y, w, h), (tx, ty, tw, th) = (((a + c) / 2, (b + d) / 2, c - a, d - b) for a, b, c, d in (box, truth))
    angle = 1 - 2 * math.sin(math.asin(abs(ty - y) / math.hypot(tx - x, ty - y)) - math.pi / 4) ** 2
    hull = [max(box[k + 2], truth[k + 2]) - min(box[k], truth[k]) for k in (0, 1)]
    distance = sum(
        1 - math.exp(-(2 - angle) * (shift / side) ** 2) for shift, side in zip((tx - x, ty - y), hull, strict=True)
    )
    shape = sum((1 - math.exp(-abs(a - b) / max(a, b))) ** 4 for a, b in ((w, tw), (h, th)))
    return 1 - ops.box_iou(torch.tensor([box]), torch.tensor([truth])).item() + (distance + shape) / 2


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ([0, 0, 2, 2], 0),
        ([1, 1, 3, 3], 6 / 7 + 1 - math.exp(-1 / 9)),  # at 45° the angle cost is 1
        ([1, 0, 3, 2], 2 / 3 + (1 - math.exp(-2 / 9)) / 2),  # along an axis it is 0
        ([-1, 0, 3, 2], 1 / 2 + (1 - math.exp(-1 / 2)) ** 4 / 2),  # only the shape differs
    ],
)
def test_siou_on_worked_values(truth, expected):
    box = torch.tensor([0.0, 0, 2, 2], requires_grad=True)
    (loss := 1 - overlap(box, torch.tensor(truth).float(), "siou")).backward()
    assert loss.item() == pytest.approx(expected, abs=1e-6)
    assert box.grad.isfinite().all()


@given(st.integers(0, 10**6))
def test_the_overlaps_equal_torchvisions_and_the_printed_siou(seed):
    starts, sizes = np.random.default_rng(seed).uniform(1, 50, (2, 2, 2))
    box, truth = torch.from_numpy(np.hstack([starts, starts + sizes]))
    expected = {"ciou": ops.complete_box_iou_loss(box, truth), "diou": ops.distance_box_iou_loss(box, truth)}
    for kind, loss in (expected | {"siou": siou_as_printed(box.tolist(), truth.tolist())}).items():
        assert 1 - overlap(box, truth, kind).item() == pytest.approx(float(loss), abs=1e-5)


def test_simam_on_a_worked_value():
    weighted = SimAm()(torch.tensor([1.0, 1, 1, 5]).view(1, 1, 2, 2)).flatten()  # the mean is 2, the variance 3
    expected = [value / (1 + math.exp(-((value - 2) ** 2) / 12 - 0.5)) for value in (1, 1, 1, 5)]
    assert weighted.tolist() == pytest.approx(expected, abs=1e-4)


def test_a_box_takes_the_anchors_that_fit_in_its_own_and_two_nearest_cells():
    boxes, anchors = torch.tensor([[[5.0, 12, 15, 32], [0, 0, 4, 4]]]), torch.tensor([[4.0, 6], [41, 20]])
    index, counts = match_anchors(boxes, anchors, 8, (4, 5))
    taken = [{(i // 2 % 4, i // 8, i % 2) for i in index[0, box][counts[0, box]].tolist()} for box in (0, 1)]
    assert taken == [{(1, 2, 0), (0, 2, 0), (1, 3, 0)}, {(0, 0, 0)}]


def test_a_box_thinner_than_the_grid_is_still_assigned_and_padding_is_not():
    cells = cells_of(torch.zeros(1, 1, 8, 8), 8)
    output = Candidates(torch.cat([cells[:, :2] - 9, cells[:, :2] + 9], 1)[None], torch.zeros(1, 64, 2), cells)
    owner, quality = assign(output, torch.tensor([[[40.0, 40, 60, 60], [0, 13, 64, 16]]]), torch.tensor([[-1, 1]]))
    assert set(cells[quality[0] > 0, 1].tolist()) == {12}
    assert set(owner[quality > 0].tolist()) == {1}


@pytest.mark.parametrize("looks_down", [False, True])
def test_boxes_follow_their_pixels_and_a_turn_swaps_the_direction(looks_down):
    photo = np.full((300, 400, 3), 255, np.uint8)
    photo[60:240, 190:210] = 0
    Image.fromarray(photo).save("a.png")
    frames = [BoxedPhoto("a.png", Boxes.labelled([[190, 60, 210, 240]], [1]), looks_down=looks_down)]
    plain = BoxAugmentation(mosaic=0, colour=0, degrade=0, turns=0.5)
    pictures, seen = Mosaics(frames, ("transverse", "longitudinal"), 128, plain, 0, 0), set()
    for index in range(40):
        item = pictures[index]
        rows, columns = np.nonzero(item["image"][..., 0].numpy() < 100)
        ((left, top, right, bottom),), (label,) = item["boxes"].tolist(), item["labels"].tolist()
        np.testing.assert_allclose(
            [left, top, right, bottom], [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], atol=1
        )
        assert label == (bottom - top > right - left)
        seen.add(label)
    assert seen == ({0, 1} if looks_down else {1})

    mosaics = Mosaics(
        frames, ("transverse", "longitudinal"), 128, BoxAugmentation(mosaic=1, colour=0, degrade=0), 0, 1e6
    )
    batch = collate([mosaics[index] for index in range(8)])
    assert (batch["labels"] >= 0).sum(dim=1).max() == 4
    for image, boxes, labels in zip(*batch.values(), strict=True):
        for left, top, right, bottom in boxes[labels >= 0].tolist():
            assert image[0, int((top + bottom) / 2), int((left + right) / 2)] < 128
    assert torch.equal(mosaics[3]["image"].permute(2, 0, 1), batch["image"][3])


def test_no_turn_where_a_direction_has_no_counterpart():
    assert turned_classes(["Longitudinal crack", "pothole", "transverse crack"]).tolist() == [2, 1, 0]
    assert turned_classes(["longitudinal", "pothole"]) is None


def test_anchors_are_fitted_to_the_boxes():
    shapes = np.array([[10, 10], [8, 40], [60, 9], [30, 30], [20, 100], [150, 20], [80, 80], [60, 250], [280, 200]])
    network = zoo.create_model("yolov5s").network
    network.fit_anchors(np.repeat(shapes, 20, axis=0) * np.random.default_rng(0).uniform(0.98, 1.02, (180, 2)))
    np.testing.assert_allclose(network.anchors.view(9, 2), shapes, rtol=0.02)


@pytest.mark.parametrize("name", ["crackdet-s", "bt-yolo"])
def test_every_detector_trains_saves_and_exports(name, tmp_path, capfd):
    torch.manual_seed(0)
    data = BoxDataModule(export_boxes("voc", tmp_path / "export", roads(8)), crop_size=128, batch_size=2)
    model = zoo.create_model(name).with_classes(data.classes)
    for layer in model.modules():  # so that the barely trained network's output varies
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
    Trainer(accelerator="cpu", max_steps=2, limit_val_batches=0, **QUIET).fit(model, data)
    assert all(weights.grad is not None for weights in model.parameters())  # or several devices would hang
    capfd.readouterr()
    model.save_pretrained("saved")
    loaded, predictor = zoo.from_pretrained("saved"), zoo.load_predictor("saved")
    assert (loaded.config.tile, loaded.config.classes) == (128, data.classes)
    for height, width in ((1, 1), (40, 160), (128, 97)):
        expected, *others = (each.predict(road(0)[0][:height, :width], 0) for each in (model, loaded, predictor))
        for found in others if height > 1 else ():
            np.testing.assert_allclose(found.scores[:3], expected.scores[:3], rtol=2e-3)
            np.testing.assert_allclose(found.boxes[0], expected.boxes[0], atol=0.1)
    assert expected.scores.std() > 0
    assert capfd.readouterr() == ("", "")


def test_the_wrong_task_or_classes_are_refused_before_training(tmp_path):
    data = BoxDataModule(export_boxes("voc", tmp_path / "export", roads(8)))
    for name, message in (("crackdet-s", "with_classes"), ("tiny", "the data is for detection")):
        with pytest.raises(zoo.DataError, match=message):
            Trainer(accelerator="cpu", max_steps=1, **QUIET).fit(zoo.create_model(name), data)
