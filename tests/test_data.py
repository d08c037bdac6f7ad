import csv
import shutil
from collections import Counter, defaultdict
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import distance_transform_edt
from skimage.measure import label

import zoo
from zoo.data.catalog import SPLIT_LISTS, named_set
from zoo.data.crops import cut
from zoo.data.samples import Sample
from zoo.data.synthetic import cracked_concrete
from zoo.data.weathering import MARKS
from zoo.segmentation import Augmentation, CrackDataModule, Source
from zoo.segmentation.augmentation import fade_cracks, fill_cracks, harshened, silt_cracks, underexposed
from zoo.segmentation.datasets import Crops

SIZES = {
    "deepcrack": (270, 30, 237),
    "crack500": (1896, 348, 1120),
    "cfd": (62, 10, 46),
    "shadow-crack": (112, 14, 84),
    "cracksc": (138, 19, 40),
    "noncrack": (119, 20, 73),
    "rdd2022": (5925, 884, 1614),
}
PLAIN = Augmentation(colour=0, degrade=0)


@pytest.mark.parametrize("name", SIZES)
def test_real_sets_have_the_published_sizes_and_sane_labels(real_data, name):
    if not (real_data / name).exists():
        pytest.skip(f"{name} is not under CRACKZOO_DATA")
    splits = [named_set(name).samples(split, real_data) for split in ("train", "val", "test")]
    assert tuple(map(len, splits)) == SIZES[name]
    share = np.mean([sample.read()[1].mean() for sample in splits[1][:30]])
    assert share == 0 if name == "noncrack" else 0.005 < share < 0.3


@pytest.mark.parametrize("name", ["cfd", "cracksc", "noncrack", "rdd2022", "shadow-crack", "deepcrack"])
def test_no_group_is_in_both_training_and_validation(name):
    splits = defaultdict(set)
    for row in csv.DictReader((SPLIT_LISTS / f"{name}.csv").read_text().splitlines()):
        splits[row["split"]].add(row["group"])
    assert splits["val"]
    assert not splits["train"] & splits["val"]


@pytest.mark.parametrize("name", [name for name in SIZES if name != "rdd2022"])
def test_a_datamodule_for_each_set(data_root, name):
    data = CrackDataModule(name, data_root, batch_size=3, crop_size=96)
    batch = next(iter(data.train_dataloader()))
    assert {key: tuple(value.shape) for key, value in batch.items()} == {
        "image": (3, 3, 96, 96),
        "target": (3, 1, 96, 96),
        "valid": (3, 1, 96, 96),
    }
    assert all(value.dtype == torch.float32 and 0 <= value.min() <= value.max() <= 1 for value in batch.values())
    assert batch["target"].any() == (name != "noncrack")
    photo, mask = next(iter(data.val_dataloader()[name]))
    assert (photo.shape, mask.shape, mask.dtype) == ((72, 100, 3), (1, 72, 100), bool)


def test_cfd_counts_only_the_segment_that_is_crack(data_root):
    expected = cracked_concrete(0, 72, 100, 3)[1]
    expected[:4, :4] = False
    np.testing.assert_array_equal(named_set("cfd").samples("all", data_root)[0].read()[1], expected)


def test_a_missing_set_says_where_it_looked_and_where_to_get_it(tmp_path, data_root):
    with pytest.raises(zoo.DataError, match=r"not found in .*deepcrack\. Get DeepCrack from https://github"):
        CrackDataModule("deepcrack", tmp_path).setup("fit")
    with pytest.raises(zoo.DataError, match=r"https://github.*--data-root ROOT or set CRACKZOO_DATA"):
        named_set("crack500").samples("test")
    shutil.copytree(data_root / "crack500", tmp_path / "crack500")
    (tmp_path / "crack500/testcrop/2.png").unlink()
    with pytest.raises(zoo.DataError, match=r"lacks 1 of its files, such as .*2\.png"):
        named_set("crack500").samples("test", tmp_path)


def test_a_mask_of_the_wrong_size_is_named(tmp_path):
    Image.new("RGB", (8, 6)).save(tmp_path / "a.jpg")
    Image.new("L", (6, 8)).save(tmp_path / "a.png")
    with pytest.raises(zoo.DataError, match=r"a\.png is 6×8, but its photo .*a\.jpg is 8×6"):
        Sample(tmp_path / "a.jpg", tmp_path / "a.png").read()


def test_boxed_frames_teach_background_only_outside_their_boxes(tmp_path):
    photo = np.full((64, 64, 3), 200, np.uint8)
    photo[:20, :30] = 0
    Image.fromarray(photo).save(tmp_path / "a.png")
    corners = "<xmin>-3</xmin><ymin>0</ymin><xmax>30.0</xmax><ymax>20</ymax>"
    (tmp_path / "a.xml").write_text(
        f"<annotation><object><name>D00</name><bndbox>{corners}</bndbox></object></annotation>"
    )
    crops = Crops([(Source("rdd2022"), [Sample(tmp_path / "a.png", tmp_path / "a.xml")])], 64, PLAIN, 0)
    for item in map(crops.__getitem__, range(20)):
        assert not item["target"].any()
        assert not item["valid"][0][item["image"][0] < 0.5].any()
    assert crops[0]["valid"].any()


def test_a_mixture_follows_its_weights(tmp_path):
    mixture = []
    for tone, weight in ((0, 3), (255, 1)):
        Image.new("L", (64, 64), tone).save(tmp_path / f"{tone}.png")
        mixture.append((Source("any", weight), [Sample(tmp_path / f"{tone}.png", None)]))
    crops = Crops(mixture, 64, PLAIN, 0)
    assert Counter(crops[i]["image"].mean().item() for i in range(600))[0] == pytest.approx(450, abs=35)


def test_crops_are_new_each_epoch_and_the_same_in_any_worker(data_root):
    def epochs(workers):
        everything = Augmentation(*[0.5] * len(fields(Augmentation)))
        data = CrackDataModule(
            ["cfd", "noncrack"],
            data_root,
            batch_size=4,
            crop_size=64,
            steps_per_epoch=2,
            augmentation=everything,
            workers=workers,
            seed=1,
        )
        loader, images = data.train_dataloader(), []
        for epoch in range(2):
            loader.sampler.set_epoch(epoch)
            images += [batch["image"] for batch in loader]
        return torch.cat(images)

    alone = epochs(0)
    assert len(alone.unique(dim=0)) == 16
    assert torch.equal(alone, epochs(1))


def test_targets_stay_on_their_cracks(data_root):
    crops = Crops([(Source("cracksc"), named_set("cracksc").samples("train", data_root))], 64, PLAIN, 0)
    for item in map(crops.__getitem__, range(40)):
        if (crack := item["target"][0] > 0.5).sum() > 50:
            assert item["image"][1][crack].mean() < 0.75 * item["image"][1][~crack].mean()


@given(scale=st.floats(0.9, 2), angle=st.floats(-45, 45))
def test_a_1_px_line_survives_any_warp(scale, angle):
    layers = np.zeros((300, 300, 4), np.uint8)
    layers[150] = 255
    crop = cut(layers, (150, 150), 64, scale, angle, pose=5)
    assert label(crop[..., 3] > 0.4 * 255, return_num=True)[1] == 1


def test_fading_halves_a_cracks_contrast():
    photo, target = np.full((64, 64, 3), 200, np.float32), np.zeros((64, 64), np.float32)
    photo[30:34], target[30:34] = 40, 1
    fade_cracks(photo, target, 0.5)
    assert photo[31, 32] == pytest.approx(120, abs=2)
    assert photo[:29] == pytest.approx(200, abs=0.01)


def test_debris_lightens_only_the_inside_of_wide_cracks():
    photo, target = np.full((128, 128, 3), 200, np.float32), np.zeros((128, 128), np.float32)
    target[10:12] = target[20:40] = 1
    photo[target > 0] = 20
    before = photo.copy()
    fill_cracks(np.random.default_rng(0), photo, target)
    assert photo[25:35].mean() > 50
    np.testing.assert_allclose(photo[:18], before[:18], atol=0.5)


@given(st.integers(0, 2**32))
def test_an_underexposed_photo_is_darker_and_still_shows_its_crack(seed):
    photo, mask = cracked_concrete(0, 96, 96)
    dim = underexposed(np.random.default_rng(seed), photo)
    assert 0.14 < dim.mean() / photo.mean() < 0.71
    assert dim[mask].mean() / dim[~mask].mean() == pytest.approx(photo[mask].mean() / photo[~mask].mean(), abs=0.03)


def test_a_source_that_is_left_out_is_neither_trained_nor_validated_on(data_root):
    data = CrackDataModule(["cfd", "cracksc"], data_root, without="cfd")
    assert [source.name for source, _ in data.crops(1).mixture] == list(data.scored("val")) == ["cracksc"]
    with pytest.raises(zoo.UsageError, match="Cannot leave out cdf"):
        CrackDataModule(["cfd", "cracksc"], data_root, without="cdf")


@given(st.integers(0, 2**32))
def test_a_silted_crack_is_paler_and_the_surface_stays_as_it_was(seed):
    photo, mask = cracked_concrete(0, 96, 96)
    silt_cracks(np.random.default_rng(seed), scene := photo.astype(np.float32), mask.astype(np.float32))
    far = distance_transform_edt(~mask) > 16
    assert scene[mask].mean() > 1.25 * photo[mask].mean()
    assert np.abs(scene - photo)[far].max() < 1


@pytest.mark.parametrize("draw", MARKS)
def test_weathering_marks_a_part_of_a_surface_of_any_shape(draw):
    shares = []
    for seed in range(20):
        draw(np.random.default_rng(seed), scene := np.full((128, 64 + 9 * seed, 3), 150, np.float32))
        assert 0 <= scene.min() <= scene.max() < 300
        shares.append((np.abs(scene - np.median(scene, axis=(0, 1))).max(axis=2) > 25).mean())
    assert 0.002 < np.median(shares) < 0.3


def test_weathering_is_never_labelled_as_a_crack():
    photo, mask = cracked_concrete(0, 96, 96)
    for labels in (mask[None], np.zeros_like(mask[None])):
        weathered = replace(PLAIN, weathering=1, harsh=1)
        crops = [weathered(np.random.default_rng(seed), photo, labels.astype(np.float32)) for seed in range(60)]
        assert all((target == labels).all() for _, target in crops)
        changed = np.mean([(crop != photo).any() for crop, _ in crops])
        assert changed == pytest.approx(0.25 if labels.any() else 1, abs=0.12)


@given(st.integers(0, 2**32))
def test_harsh_light_raises_the_contrast_and_keeps_the_tone(seed):
    photo = np.random.default_rng(0).normal(120, 8, (64, 64, 3)).astype(np.uint8)
    harsh = harshened(np.random.default_rng(seed), photo)
    assert harsh.mean() == pytest.approx(photo.mean(), abs=1)
    assert 0.99 < harsh.std() / photo.std() < 3.01
