import base64
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pycocotools import mask as coco

import zoo
from exports import FORMATS, HEIGHT, WIDTH, export, save, scenes
from zoo.data.labels.options import LabelOptions
from zoo.data.labels.reading import read_labelled
from zoo.data.labels.shapes import draw, outline

ROOT = Path("export")
SCENES = scenes(4)


def masks_of(path=ROOT, **options):
    data = read_labelled(path, LabelOptions(**options)).checked()
    for row in data.rows:
        assert row.pixels == tuple(row.sample.read_labels().sum(axis=(1, 2)))
    return {row.sample.photo.stem: row.sample.read_labels() for row in data.rows}


def assert_same(read, truth, share=0.0):
    assert read.shape == truth.shape
    assert (read != truth).sum() <= share * truth.sum()


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    save(path, document)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("spalling", [False, True])
def test_every_format_gives_the_same_masks(kind, spalling):
    made = scenes(4, spalling)
    data = read_labelled(export(kind, ROOT, made))
    assert (data.format, data.classes) == (kind, ("crack", "spalling")[: 1 + spalling])
    assert (data.problems, data.notes) == ([], [])
    for scene, row in zip(made, data.rows, strict=True):  # COCO rounds a polygon's corners to a fifth of a pixel
        assert_same(row.sample.read_labels(), np.stack([scene.mask(name) for name in data.classes]), 0.05)
        assert_same(row.sample.read()[1], scene.mask(), 0.05)


@pytest.mark.parametrize("kind", FORMATS[1:])
def test_label_files_saved_on_windows_among_clutter_read_the_same(kind):
    before = masks_of(export(kind, ROOT, SCENES))
    for path in [path for path in ROOT.rglob("*.*") if path.suffix != ".jpg"]:
        path.write_text(path.read_text() + "\n\n", encoding="utf-8-sig", newline="\r\n")
        save(path.with_name(f"._{path.name}"), "junk")
    save(ROOT / "images/Thumbs.db", "junk")
    (ROOT / "images/p0.jpg").rename(ROOT / "images/P0.JPG")
    after = masks_of(shutil.move(ROOT, "Brücke 橋"))
    assert [mask.tolist() for mask in after.values()] == [mask.tolist() for mask in before.values()]


def palette(mask):
    image = Image.fromarray(mask.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("masks/{}.png", lambda m: m.astype(np.uint8)),
        ("mask/{}.png", lambda m: m.astype(np.uint8) + 1),
        ("label/{}.png", lambda m: m),
        ("masks/{}.tif", lambda m: m.astype(np.uint16)),
        ("SegmentationClass/{}.png", palette),
        ("Ground Truth/{}.bmp", lambda m: m[..., None] * np.uint8([255, 0, 0])),
        ("gt/{}.png", lambda m: m[..., None] * np.uint8([0, 0, 0, 255])),
        ("labels/{}.jpg", lambda m: m * np.uint8(255)),
        ("lab/{}.jpg", lambda m: ~m * np.uint8(255)),
        ("masks/{}_mask.png", lambda m: ~m * np.uint8(255)),
        ("masks/{}.jpg.png", lambda m: m * np.uint8(255)),
        ("images/{}_mask.png", lambda m: m * np.uint8(255)),
        ("images/mask_{}.png", lambda m: m * np.uint8(255)),
        ("images/{}.png", lambda m: m * np.uint8(255)),
    ],
)
def test_masks_however_they_were_saved(name, encode):
    truths = {scene.name: scene.mask() & (scene.name != "p3") for scene in SCENES}
    for scene in SCENES:
        save(ROOT / "images" / f"{scene.name}.jpg", scene.photo)
        save(ROOT / name.format(scene.name), encode(truths[scene.name]))
    read = masks_of()
    assert read.keys() == truths.keys()
    for stem, truth in truths.items():
        assert_same(read[stem][0], truth)


def test_a_merged_set_of_masks_with_several_habits():
    export("masks", ROOT, SCENES)
    save(ROOT / "masks/p0.png", SCENES[0].mask().astype(np.uint8))
    save(ROOT / "masks/p1.png", ~SCENES[1].mask())
    for scene, read in zip(SCENES, masks_of().values(), strict=True):
        assert_same(read[0], scene.mask())


def test_several_tones_need_names():
    made = scenes(3, spalling=True)
    (export("masks", ROOT, made) / "class_names.txt").unlink()
    with pytest.raises(zoo.DataError, match=r'p0\.png have the classes 1, 2.*--classes "1=crack,2=NAME"'):
        masks_of()
    assert_same(masks_of(classes=["2=spall", "1=crack"])["p1"], np.stack([made[1].mask(), made[1].mask("spalling")]))
    assert_same(masks_of(classes=["2=crack"])["p1"][0], made[1].mask("spalling"))
    colours = np.uint8([[0, 0, 0], [255, 0, 0], [0, 0, 255]])
    for path in ROOT.glob("masks/*"):
        save(path, colours[np.asarray(Image.open(path))])
    save(
        ROOT / "labelmap.txt", "# label:color_rgb:parts:actions\nbackground:0,0,0::\nJoint:255,0,0::\nCrack:0,0,255::\n"
    )
    assert_same(masks_of()["p1"], np.stack([made[1].mask("spalling"), made[1].mask()]))
    for path in list(ROOT.glob("masks/*")):
        save(path.with_suffix(".jpg"), Image.open(path))
        path.unlink()
    with pytest.raises(zoo.DataError, match="several colours with blurred edges"):
        masks_of()


@given(st.floats(0, 180), st.integers(1, 12))
def test_a_line_covers_its_length_times_its_width(degrees, width):
    reach = 80 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    ends = np.array([100.37, 100.41]) + np.array([-reach, reach])
    marked = draw([outline("crack", ends, closed=False)], (200, 200), width)
    centres = np.argwhere(np.ones_like(marked))[:, ::-1] + 0.5 - ends.mean(axis=0)
    along = np.clip(centres @ reach / 80**2, -1, 1)
    distance = np.hypot(*(centres - along[:, None] * reach).T).reshape(marked.shape)
    assert marked[distance < width / 2 - 0.3].all()
    assert not marked[distance > width / 2 + 0.3].any()


def test_a_polygon_thinner_than_a_pixel_does_not_vanish():
    assert draw([outline("crack", [2, 5.6, 30, 5.6, 30, 5.8, 2, 5.8])], (40, 10), 3)[5, 2:30].all()


def one_photo(name="a.jpg"):
    save(ROOT / name, SCENES[0].photo)
    truth = np.zeros((1, HEIGHT, WIDTH), bool)
    truth[0, 10:15, 20:60] = truth[0, 15, 20] = True
    return truth


@pytest.mark.parametrize("compressed", [False, True])
def test_coco_run_lengths(compressed):
    truth = one_photo()
    counts = coco.encode(np.asfortranarray(truth[0], np.uint8))["counts"].decode()
    if not compressed:
        changes = np.flatnonzero(np.diff(truth[0].ravel("F"), prepend=False))
        counts = np.diff(changes, prepend=0, append=truth.size).tolist()
    label = {"image_id": 7, "category_id": 1, "segmentation": {"counts": counts, "size": [HEIGHT, WIDTH]}}
    images = [{"id": 7, "file_name": "C:\\survey\\a.jpg"}]
    path = save(ROOT / "c.json", {"images": images, "annotations": [label], "categories": [{"id": 1, "name": "Riss"}]})
    assert_same(masks_of(path)["a"], truth)
    assert "'riss', is taken to be cracks" in read_labelled(path).notes[0]
    edit_json(path, lambda d: d["annotations"][0]["segmentation"].update(counts=counts[: len(counts) // 2]))
    with pytest.raises(zoo.DataError, match=r"c\.json cannot be read"):
        masks_of()


def test_cvat_masks_lines_and_tracks():
    truth = one_photo("images/a.jpg")
    mask = '<mask label="crack" rle="0, 201, 39" left="20" top="10" width="40" height="6"/>'
    save(ROOT / "annotations.xml", f'<annotations><image name="a" width="128" height="96">{mask}</image></annotations>')
    assert_same(masks_of()["a"], truth)

    shutil.rmtree(ROOT)
    for frame in range(3):
        save(ROOT / f"images/frame_{frame:06}.PNG", SCENES[frame].photo)
    lines = "".join(f'<polyline frame="{n}" outside="{n}" points="10,20.5;100,20.5"/>' for n in (0, 1))
    save(ROOT / "annotations.xml", f'<annotations><track label="crack">{lines}</track></annotations>')
    assert list(masks_of()) == ["frame_000000"]
    read = masks_of(unlabelled="clean", line_width=5)
    assert np.flatnonzero(read["frame_000000"][0, :, 50]).tolist() == [18, 19, 20, 21, 22]
    assert not read["frame_000001"].any()


def test_labelme_lines_circles_and_painted_masks():
    truth = one_photo()
    Image.fromarray(truth[0, 10:16, 20:60].astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    shapes = [
        {
            "label": "Crack ",
            "shape_type": "mask",
            "points": [[20, 10], [59, 15]],
            "mask": base64.b64encode(file.getvalue()).decode(),
        },
        {"label": "crack", "shape_type": "linestrip", "points": [[70.5, 30], [70.5, 60], [100, 80]]},
        {"label": "spalling", "shape_type": "circle", "points": [[30, 60], [30, 80]]},
        {"label": "no crack", "shape_type": "rectangle", "points": [[0, 0], [9, 9]]},
    ]
    save(ROOT / "a.json", {"shapes": shapes, "imagePath": "its old name.jpg"})
    crack, spalling = masks_of()["a"]
    assert_same(crack[:25], truth[0, :25])
    assert np.flatnonzero(crack[45]).tolist() == [69, 70, 71]
    assert spalling.sum() == pytest.approx(np.pi * 20**2, rel=0.01)


@pytest.mark.parametrize(("kind", "kept"), [("masks", 3), ("coco", 4), ("labelme", 4), ("cvat", 3), ("yolo", 5)])
def test_photos_without_labels_are_clean_only_where_the_format_says_so(kind, kept):
    made = scenes(4)
    made[3].polygons = []
    export(kind, ROOT, made)
    (ROOT / "masks/p3.png").unlink(missing_ok=True)
    save(ROOT / "images/unlisted.jpg", scenes(5)[4].photo)
    data = read_labelled(ROOT)
    assert len(data.rows) == kept
    assert "--unlabelled" in data.notes[0]
    assert (len(masks_of(unlabelled="skip")), len(masks_of(unlabelled="clean"))) == (3, 5)


def store_turned(scene, orientation):
    """Save a photo so that EXIF turns it upright, and give the labels as they lie on its stored pixels."""
    exif = Image.Exif()

    def stored(pixels):
        image = Image.fromarray(pixels)
        image.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
        return np.asarray(ImageOps.exif_transpose(image))

    exif[274] = orientation
    save(ROOT / f"images/{scene.name}.jpg", stored(scene.photo), exif=exif, quality=95)
    return stored(scene.mask())


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("drawn_on", ["upright", "stored"])
def test_masks_drawn_on_either_orientation(orientation, drawn_on):
    for scene in SCENES:
        stored = store_turned(scene, orientation)
        save(ROOT / f"masks/{scene.name}.png", stored if drawn_on == "stored" else scene.mask())
    for scene, read in zip(SCENES, masks_of().values(), strict=True):
        assert_same(read[0], scene.mask())


@pytest.mark.parametrize("kind", FORMATS[1:])
@pytest.mark.parametrize("orientation", [3, 6])
def test_shapes_drawn_on_upright_photos(kind, orientation):
    export(kind, ROOT, SCENES)
    store_turned(SCENES[0], orientation)
    assert_same(masks_of()["p0"][0], SCENES[0].mask(), 0.05)


def test_a_half_turn_that_nothing_settles_is_asked_about():
    (scene,) = scenes(1)
    scene.photo = np.random.default_rng(0).integers(100, 160, scene.photo.shape, np.uint8)
    save(ROOT / "masks/p0.png", store_turned(scene, 3))
    with pytest.raises(zoo.DataError, match=r"p0\.jpg is turned.*--drawn-on"):
        masks_of()
    assert_same(masks_of(drawn_on="stored")["p0"][0], scene.mask())


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


@pytest.mark.parametrize(
    ("kind", "damage", "cause"),
    [
        ("masks", lambda: save(ROOT / "masks/p1.png", np.ones((9, 9), bool)), r"p1\.png is for 9×9 px"),
        ("masks", lambda: cut_short(ROOT / "masks/p1.png"), r"p1\.png: it is damaged"),
        ("masks", lambda: cut_short(ROOT / "images/p1.jpg"), r"p1\.jpg: it is damaged"),
        ("masks", lambda: save(ROOT / "images/p1.png", SCENES[0].photo), r"p1\.png could belong to"),
        ("masks", lambda: save(ROOT / "masks/p1.bmp", SCENES[1].mask()), r"p1\.jpg has labels in both"),
        ("masks", lambda: shutil.rmtree(ROOT / "masks"), "no known labels"),
        ("masks", lambda: export("cvat", ROOT, SCENES), "several kinds.*--format"),
        ("coco", lambda: cut_short(ROOT / "annotations/instances.json"), r"instances\.json cannot be read as COCO"),
        ("coco", lambda: shutil.rmtree(ROOT / "images"), "No label in .* has a photo"),
        ("coco", lambda: save(ROOT / "images/p1.jpg", SCENES[1].photo[:50]), "is for 128×96 px, but .* is 128×50"),
        ("labelme", lambda: save(ROOT / "labels/p1.json", ""), r"p1\.json cannot be read as LabelMe"),
        ("cvat", lambda: cut_short(ROOT / "annotations.xml"), r"annotations\.xml cannot be read"),
        ("yolo", lambda: save(ROOT / "labels/p1.txt", "0 .5 .5 .2 .2"), r"boxes or points.*p1\.txt"),
        ("yolo", lambda: save(ROOT / "labels/p1.txt", "0 10 10 50 10 50 14"), r"p1\.txt.*from 0 to 1"),
        ("yolo", lambda: save(ROOT / "labels/p1.txt", "4 .1 .1 .5 .1 .5 .2"), r"p1\.txt.*class 4"),
    ],
)
def test_what_is_wrong_is_named(kind, damage, cause):
    export(kind, ROOT, SCENES)
    damage()
    with pytest.raises(zoo.DataError, match=cause):
        masks_of()


def test_classes_are_chosen_merged_and_renamed():
    made = scenes(3, spalling=True)
    export("yolo", ROOT, made)
    (ROOT / "data.yaml").unlink()
    save(ROOT / "labels/classes.txt", "Riss\nAbplatzung\n")
    with pytest.raises(zoo.DataError, match=r"classes abplatzung, riss\. Say which are cracks"):
        masks_of()
    with pytest.raises(zoo.DataError, match="have no 'ris'"):
        masks_of(classes=["Ris=crack"])
    assert read_labelled(ROOT, LabelOptions(classes=["Abplatzung", "Riss=crack"])).classes == ("crack", "abplatzung")
    merged = masks_of(classes=["Abplatzung=crack", "Riss=crack"])["p0"]
    assert_same(merged[0], made[0].mask() | made[0].mask("spalling"), 0.05)


def splits_of(data):
    return {row.name: row.split for row in data.rows}


@pytest.mark.parametrize("kind", FORMATS)
def test_their_own_split_is_kept_without_leaks(kind):
    made = scenes(7)
    for scene, name in zip(made, "abcab", strict=False):  # the same names recur in each split
        scene.name = name
    made[5].name, made[6].name = "wall_jpg.rf." + "1" * 32, "wall_jpg.rf." + "2" * 32
    for split, part in {"train": [*made[:3], made[5]], "valid": made[3:5], "test": made[6:]}.items():
        export(kind, ROOT / split, part)
    data = read_labelled(ROOT).divided().checked()
    assert sorted(splits_of(data).values()) == ["none", "test", "train", "train", "train", "val", "val"]
    assert_same(data.samples("val")[0].read()[1], made[3].mask(), 0.05)
    assert any("have a copy in a split that is scored" in note for note in data.notes)


def test_a_seeded_split_keeps_copies_together_and_is_saved():
    export("masks", ROOT, made := scenes(20))
    changes = (np.fliplr, np.rot90, lambda pixels: pixels.repeat(2, 0).repeat(2, 1))
    for n, scene in enumerate(made):
        save(ROOT / f"images/=copy{n}.jpg", changes[n % 3](scene.photo), quality=70)
        save(ROOT / f"masks/=copy{n}.png", changes[n % 3](scene.mask()))
    data = read_labelled(ROOT)
    first, second = splits_of(data.divided(0)), splits_of(data.divided(1))
    assert first == splits_of(data.divided(0)) != second
    assert all(first[f"images/p{n}.jpg"] == first[f"images/=copy{n}.jpg"] for n in range(20))
    assert [list(first.values()).count(split) for split in ("train", "val", "test")] == [28, 6, 6]
    Path("split.csv").write_bytes(data.divided(1).split_list())
    (ROOT / "images").rename(ROOT / "photos")
    assert list(splits_of(read_labelled(ROOT).divided(0, Path("split.csv"))).values()) == list(second.values())


@pytest.mark.parametrize("header", ["image,split", "Image; Split", "image\tsplit"])
def test_a_split_list_as_a_spreadsheet_saves_it(header):
    rows = [header, *(f"images\\p{n}.jpg{header[5]}{split}" for n, split in enumerate(["Test", "train", "val"]))]
    Path("split.csv").write_text("\n".join(rows), encoding="utf-8-sig", newline="\r\n")
    data = read_labelled(export("masks", ROOT, SCENES)).divided(listed=Path("split.csv"))
    assert list(splits_of(data).values()) == ["test", "train", "val", "train"]


def test_other_pictures_are_taken_neither_for_clean_photos_nor_for_masks():
    export("yolo", ROOT / "annotations", SCENES)
    (ROOT / "annotations/images").rename(ROOT / "annotations/all")
    save(ROOT / "runs/train_batch0.jpg", SCENES[0].photo)
    assert list(masks_of()) == ["p0", "p1", "p2", "p3"]


def test_too_few_photos_are_refused():
    with pytest.raises(zoo.DataError, match="at least three different photos"):
        read_labelled(export("masks", ROOT, scenes(1))).divided().checked()


def test_data_check_reports_everything_and_draws_a_sheet(crackzoo):
    export("masks", ROOT, made := scenes(8))
    for _ in range(2):  # its own sheet is not taken for a photo
        done = crackzoo("data", "check", ROOT, "-o", ROOT)
        assert (done.status, "Note" in done.out) == (0, False)
    share = np.mean([scene.mask().mean() for scene in made])
    assert all(text in done.out for text in ("8 photos", "6 train, 1 val, 1 test", "128×96 (8)", f"{share:.2%}"))
    red, green, _ = np.moveaxis(np.asarray(Image.open(ROOT / "contact-sheet.jpg"), int), 2, 0)
    assert (red - green > 80).mean() > share / 2
    (ROOT / "images/p0.jpg").unlink()
    (ROOT / "masks/p1.png").unlink()
    save(ROOT / "masks/p2.png", np.ones((9, 9), bool))
    cut_short(ROOT / "images/p3.jpg")
    done = crackzoo("data", "check", ROOT)
    assert done.status == 1
    assert all(name in done.out for name in ("p0.png", "p1.jpg", "p2.png", "p3.jpg", "2 problem(s)"))
