from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from scipy import ndimage
from torch.nn import functional
from torchvision.models import vgg16_bn
from torchvision.ops import sigmoid_focal_loss

import zoo
from exports import export, save, scenes
from zoo.data.samples import Sample
from zoo.segmentation import DeepCrackAugDataModule, FocalLoss
from zoo.segmentation.deepcrack_aug import Views
from zoo.segmentation.networks import segnet
from zoo.segmentation.networks.deepcrack import gradient_prior


def network(name, **options):
    torch.manual_seed(0)
    return zoo.create_model(name, **{"width": 8} | options).network


def count(module):
    return sum(weights.numel() for weights in module.parameters())


def test_with_every_switch_off_it_is_vgg_16_with_five_sides_and_a_fuse():
    with torch.device("meta"):
        plain, vgg = network("deepcrack-gnd", width=64, gradient=False, non_local=False, dense=False), vgg16_bn()
    shapes = [
        [m.weight.shape for m in each.modules() if isinstance(m, torch.nn.Conv2d)] for each in (plain.stages, vgg)
    ]
    assert shapes[0] == shapes[1]
    assert count(plain) - count(plain.stages) == (64 + 128 + 256 + 512 + 512 + 5) + (5 + 1)


def test_the_gradient_prior_finds_known_edges_and_matches_scipy():
    step = torch.zeros(1, 3, 6, 8)
    step[..., 4:] = 1
    for prior in gradient_prior(step)[0]:
        np.testing.assert_allclose(prior, np.tile([0, 0, 0, 1, 1, 0, 0, 0], (6, 1)), atol=1e-5)
    photo = np.random.default_rng(0).random((20, 30, 3), np.float32)
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    with torch.autocast("cpu"):
        sobel, laplacian = gradient_prior(torch.from_numpy(photo).permute(2, 0, 1)[None])[0]
    np.testing.assert_allclose(
        sobel, np.hypot(*(ndimage.sobel(grey, a, mode="nearest") for a in (0, 1))) / 4, atol=1e-5
    )
    np.testing.assert_allclose(laplacian, np.abs(ndimage.laplace(grey, mode="nearest")), atol=1e-5)


@pytest.mark.parametrize("name", ["deepcrack", "deepcrack-gd", "deepcrack-nl", "deepcrack-dc", "deepcrack-gnd"])
def test_each_switch_changes_what_it_should(name):
    net, images = network(name), torch.rand(1, 3, 32, 640, requires_grad=True)
    seen = []
    net.stages[0].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    output = net(images)
    assert [weight for _, weight in output.sides] == [0.5, 0.75, 1, 0.75, 0.5]
    assert seen[0].shape[1] == (5 if name.endswith(("gd", "gnd")) else 3)

    # The deepest stage reaches the shallowest side output only through dense connections.
    (deep,) = torch.autograd.grad(output.sides[0][0].sum(), net.stages[4][0].weight, allow_unused=True)
    assert (deep is not None) == name.endswith(("dc", "gnd"))

    # A pixel 600 px away, past the convolutions' reach, counts only through attention.
    (influence,) = torch.autograd.grad(net.eval()(images)[..., :8].sum(), images)
    assert bool(influence[..., 600:].any()) == name.endswith(("nl", "gnd"))


def test_attention_stays_bounded_on_a_12_megapixel_photo(monkeypatch):
    pairs, attend = [], functional.scaled_dot_product_attention

    def counted(query, key, value):
        pairs.append(query.shape[-2] * key.shape[-2])
        return attend(query[..., :1, :], key, value).expand_as(query)

    monkeypatch.setattr(functional, "scaled_dot_product_attention", counted)
    model = zoo.create_model("deepcrack-nl", width=4)
    assert model.predict(np.zeros((3000, 4000, 3), np.uint8)).mask.shape == (3000, 4000)
    assert 0 < 4 * max(pairs) <= 2**28  # bytes, for a runtime that holds all the weights at once


def test_the_focal_loss_matches_torchvision_with_cracks_weighted_three_to_one():
    net, target = network("deepcrack"), (torch.rand(2, 1, 32, 32) < 0.1).float()
    output = net(torch.rand(2, 3, 32, 32))
    terms = [(output.pixels, 1), *output.sides]
    expected = sum(weight * sigmoid_focal_loss(logits, target, 0.75, 2, "mean") for logits, weight in terms)
    assert FocalLoss()(output, target, torch.ones_like(target)).item() == pytest.approx(expected.item())


def test_the_exported_unpooling_is_torchs_own(monkeypatch):
    features, values = torch.randn(2, 3, 6, 8).relu(), torch.randn(2, 3, 3, 4)  # with ties at 0
    expected = segnet.unpool(values, segnet.pool(features)[1])
    monkeypatch.setattr(torch.compiler, "is_exporting", lambda: True)
    assert torch.equal(segnet.unpool(values, segnet.pool(features)[1]), expected)


def test_a_pass_shows_each_of_the_sixteen_views_once():
    mask = np.zeros((64, 64), np.uint8)
    mask[31:33, 32:56] = mask[22:31, 54:56] = 255  # an arm to the right, with a hook that tells a mirror image
    sample = Sample(save(Path("a.png"), np.dstack([mask] * 3)), save(Path("b.png"), mask))
    views, poses = Views([sample], 64, None, seed=0), []
    for item in (views[index] for index in range(16)):
        assert item["image"][0][item["target"][0] > 0].min() > 0.4
        points = (np.argwhere(item["target"][0].numpy()) - 31.5) @ [1j, 1]
        points = points[abs(points) < 27]
        arm = points[abs(points) < 15].mean()
        poses.append((round(np.angle(arm, deg=True) / 45) % 8, (points / arm).imag.mean() > 0))
    assert len(set(poses)) == 16


def test_zoom_enlarges_about_half_of_the_crops_with_their_labels():
    mask = np.zeros((64, 64), np.uint8)
    mask[27:37, 27:37] = 255
    sample = Sample(save(Path("a.png"), np.dstack([mask] * 3)), save(Path("b.png"), mask))
    views = Views([sample], 64, None, seed=0, zoom=3)
    items = [views[index] for index in range(100)]
    scales = np.array([item["target"].sum().sqrt() / 10 for item in items])
    assert 0.35 < (scales > 1.1).mean() < 0.65
    assert 2.6 < scales.max() < 3.1
    assert all(item["image"][0][item["target"][0] > 0].min() > 0.4 for item in items)


def test_the_stand_in_keeps_each_parts_split_and_trains_on_whole_views(data_root):
    data = DeepCrackAugDataModule(data_root, whole=True, batch_size=1)
    assert [len(*data.scored_rows(split).values()) for split in ("train", "val", "test")] == [639, 83, 434]
    assert next(iter(data.train_dataloader()))["target"].shape == (1, 1, 384, 544)


def test_the_authors_photos_are_split_seven_to_three_before_they_are_turned():
    data = DeepCrackAugDataModule(path=export("masks", Path("authors"), scenes(30)))
    assert [len(*data.scored_rows(split).values()) for split in ("train", "val", "test")] == [19, 2, 9]
    assert data.crops(1).samples == data.labelled.samples("train")
