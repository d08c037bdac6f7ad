import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from lightning import Trainer
from scipy.ndimage import binary_erosion
from sklearn.metrics import f1_score
from torch.utils.data import DataLoader

import zoo
from zoo.config import ModelConfig
from zoo.data.catalog import named_set
from zoo.data.synthetic import cracked_concrete
from zoo.inference.predictor import Predictor
from zoo.segmentation import CrackDataModule, SegmentationModule


def resized(name, source, **settings):
    model = zoo.create_model(name, **settings).eval()
    model.adopt(zoo.from_pretrained(source))
    return model


@torch.no_grad()
def test_views_are_the_mean_of_the_mirrored_answers():
    images = torch.rand(2, 3, 64, 96, generator=torch.Generator().manual_seed(0))
    one, three, four = (resized("cracknet-l", "cracknet-l.deepcrack", views=n).network for n in (1, 3, 4))
    answers = [one(images.flip(axes)).flip(axes) for axes in ((), (2, 3), (3,))]
    torch.testing.assert_close(three(images), torch.stack(answers).mean(0))
    torch.testing.assert_close(four(images.flip(2)).flip(2), four(images))
    assert not torch.allclose(answers[0], answers[1], atol=0.01)


def test_a_smaller_cracknet_starts_from_a_larger_ones_blocks_and_first_channels():
    larger, smaller = zoo.from_pretrained("cracknet-s.general"), resized("cracknet-n", "cracknet-s.general")
    theirs, ours = larger.network.state_dict(), smaller.network.state_dict()
    assert torch.equal(ours["stages.4.1.pw_exp.conv.weight"], theirs["stages.4.1.pw_exp.conv.weight"])
    assert torch.equal(ours["mixers.0.0.weight"], theirs["mixers.0.0.weight"][:16, :16])
    assert smaller.config.training_data == larger.config.training_data
    smaller.save_pretrained("saved", graph=False)
    assert zoo.from_pretrained("saved").config.architecture == "cracknet-n"


def test_a_narrower_stem_keeps_the_channels_that_have_an_effect():
    larger, photo = zoo.from_pretrained("cracknet-s.general"), cracked_concrete(0, 96, 128)[0]
    larger.network.stages[1][0].conv.weight.data[:, ::2] = 0
    narrow = zoo.create_model("cracknet-s", **larger.config.options | {"stem_width": 16})
    narrow.adopt(larger)
    assert narrow.network.stages[0][0].weight.shape == (16, 3, 3, 3)
    np.testing.assert_allclose(*(model.predict(photo).probabilities for model in (narrow, larger)), atol=1e-4)
    assert larger.network.stages[0][0].weight.shape == (32, 3, 3, 3)


@pytest.mark.parametrize("name", ["cracknet-s.general", "cracknet-n.general", "cracknet-l.deepcrack"])
def test_the_same_size_inherits_every_weight(name):
    trained = zoo.from_pretrained(name)
    twin = resized(trained.config.architecture, name, **trained.config.options)
    torch.testing.assert_close(twin.network.state_dict(), trained.network.state_dict(), rtol=0, atol=0)


def test_a_head_for_other_patches_is_not_inherited():
    assert set(resized("cracknet-s", "cracknet-l.deepcrack").network.pixel_head.bias.tolist()) == {-3.5}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("cracknet-n", {"classes": ("crack", "joint")}),
        ("cracknet-s", {"backbone": "mobilenetv4_conv_medium"}),
        ("segnet", {}),
    ],
)
def test_weights_that_do_not_suit_are_refused(name, settings):
    with pytest.raises(zoo.ModelError, match="cannot start"):
        resized(name, "cracknet-s.general", **settings)


@pytest.mark.parametrize(
    "options", [{"views": 0}, {"views": 5}, {"fine_width": -1}, {"stem_width": 0}, {"depths": [3]}, {"widths": [8]}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(zoo.ModelError, match="Cannot build cracknet-n"):
        zoo.create_model("cracknet-n", **options)


@pytest.mark.parametrize("name", ["cracknet-s.general", "cracknet-n.general"])
@pytest.mark.parametrize("light", [1, 0.5, 0.2])
def test_the_general_models_find_a_crack_in_little_light(name, light):
    photo, mask = cracked_concrete(1)
    found = zoo.load_predictor(name).predict((photo * light).astype(np.uint8)).mask
    assert f1_score(np.ravel(mask), np.ravel(found)) > 0.7


def dark_parts(overview):
    """A predictor that marks what is dark, but sees no further than 10 px across."""

    def run(batch):
        dark = batch[0, 0] < 0.3
        return (0.95 * (dark & ~binary_erosion(dark, iterations=10, border_value=1)))[None, None].astype(np.float32)

    return Predictor(ModelConfig("tiny", overview=overview), run)


@pytest.mark.parametrize("shape", [(200, 320), (203, 1301)])
def test_the_overview_fills_a_wide_crack_and_does_not_widen_a_thin_one(shape):
    photo = np.full((*shape, 3), 200, np.uint8)
    photo[:, 40:100] = photo[:, 200:208] = 0
    np.testing.assert_array_equal(dark_parts(0.9).predict(photo).mask, photo[..., 0] == 0)
    for unsure in (0, 0.99):
        assert not dark_parts(unsure).predict(photo).mask[:, 50:90].any()


@pytest.mark.parametrize("name", ["cracknet-s.general", "cracknet-n.general"])
def test_the_overview_finds_real_cracks_from_close_up(real_data, name):
    if not (real_data / "crack500").exists():
        pytest.skip("crack500 is not under CRACKZOO_DATA")
    rows = [
        s for s in named_set("field").samples("val", real_data) if (s.source, s.condition) == ("crack500", "fourfold")
    ]
    photos, masks = zip(*(sample.read() for sample in rows[::2]), strict=True)
    predictor, truth = zoo.load_predictor(name), np.concatenate([mask.ravel()[::16] for mask in masks])

    def score():
        return f1_score(truth, np.concatenate([predictor.predict(photo).mask.ravel()[::16] for photo in photos]))

    with_overview, predictor.config = score(), replace(predictor.config, overview=0)
    assert with_overview > score() + 0.1


@pytest.mark.parametrize(("key", "value", "default"), [("overview", 0.9, 0), ("scales", (0.5, 1), (1,))])
def test_a_config_that_names_no_further_passes_has_none(key, value, default):
    values = json.loads(json.dumps(ModelConfig("tiny", **{key: value}).to_dict()))
    assert getattr(ModelConfig.from_dict(values), key) == value
    del values[key]
    assert getattr(ModelConfig.from_dict(values), key) == default


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (200, 320), (203, 2301)])
def test_scales_are_averaged_at_the_photos_own_size(shape):
    """The network answers with the photo's first two channels, so every scale should give the photo back."""
    y, x = np.indices(shape)
    photo = np.dstack([128 + 100 * np.sin(x / 40), 128 + 100 * np.cos(y / 40), 0 * x]).astype(np.uint8)
    heights = set()

    def run(batch):
        heights.add(batch.shape[2])
        return batch[:, :2].copy()

    result = Predictor(ModelConfig("tiny", classes=("crack", "joint"), scales=(1, 0.65, 0.4)), run).predict(photo)
    np.testing.assert_allclose(result.probabilities, photo.transpose(2, 0, 1)[:2] / 255, atol=0.015)
    assert heights == ({224, 160, 96} if shape[0] > 32 else {32})


@pytest.mark.parametrize("scales", [(), (0,), (1, 3), (float("nan"),), (1,) * 9])
def test_impossible_scales_are_refused(scales):
    with pytest.raises(zoo.UsageError, match="scales must be"):
        CrackDataModule("cracksc", scales=scales).settle(ModelConfig("tiny"))


def test_a_fitted_model_predicts_at_the_scales_of_its_data():
    halved = CrackDataModule("cracksc", scales=[0.5]).settle(ModelConfig("tiny"))
    assert (halved.scales, CrackDataModule("cracksc").settle(halved).scales) == ((0.5,), (1,))


@pytest.mark.parametrize(("share", "counted"), [(0, 4), (0.5, 2), (1, 0)])
def test_frozen_norms_stop_counting_batches_but_go_on_learning(share, counted, data_root):
    model = SegmentationModule("cracknet-n", frozen_norms=share)
    data = CrackDataModule("cracksc", data_root, batch_size=2, crop_size=64, steps_per_epoch=1)
    Trainer(max_steps=4, logger=False, enable_checkpointing=False, limit_val_batches=1).fit(model, data)
    norm = model.network.mixers[0][1]
    assert norm.num_batches_tracked == counted
    assert norm.bias.abs().max() > 0


def test_a_teacher_gives_half_the_target_and_its_terms_and_is_not_saved(cracked):
    targets, teacher = [], zoo.from_pretrained("cracknet-s.general")
    model = SegmentationModule("cracknet-n", teacher="cracknet-s.general")
    model.loss.register_forward_pre_hook(lambda _, inputs: targets.append(inputs[1]))
    images = torch.from_numpy(cracked[0][:192, :256] / np.float32(255)).permute(2, 0, 1)[None]
    labels = torch.zeros(1, 1, 192, 256)
    labels[..., :8] = 1
    Trainer(max_steps=1, logger=False, enable_checkpointing=False).fit(
        model, DataLoader([{"image": images, "target": labels}], None)
    )
    answer = teacher(images).sigmoid().detach()
    assert answer.max() > 0.9
    torch.testing.assert_close(targets[0], (labels + answer) / 2, atol=1e-3, rtol=0)
    assert set(model.config.training_data) > set(teacher.config.training_data)
    assert model.state_dict().keys() == SegmentationModule("cracknet-n").state_dict().keys()


@pytest.mark.parametrize(("teacher", "classes"), [("crackdet-s.rdd2022", 1), ("fuzzy-som", 1), ("cracknet-s.cfd", 2)])
def test_a_teacher_of_another_kind_is_refused(teacher, classes):
    with pytest.raises(zoo.UsageError, match="The teacher must"):
        SegmentationModule("cracknet-n", ("crack", "joint")[:classes], teacher=teacher).setup("fit")
