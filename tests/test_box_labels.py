from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import zoo
from exports import export, scenes
from roads import CLASSES, HEIGHT, WIDTH, export_boxes, road, roads, voc
from zoo.data import rdd2022
from zoo.data.labels.options import LabelOptions
from zoo.data.labels.reading import read_labelled
from zoo.detection import RddDataModule

ROOT = Path("export")


def boxes_in(path=ROOT, **options):
    data = read_labelled(path, LabelOptions(**options), task="detection").checked()
    return {
        each.photo.stem: [
            (data.classes[index], *corners)
            for corners, index in zip(each.boxes.corners.round(2).tolist(), each.boxes.classes, strict=True)
        ]
        for each in data.boxed("all")
    }


@pytest.mark.parametrize("kind", ["voc", "yolo", "coco", "cvat", "labelme"])
def test_every_format_gives_the_boxes_that_were_drawn(kind, crackzoo):
    export_boxes(kind, ROOT, made := roads(9))
    expected = {name: boxes for name, (_, boxes) in made.items() if boxes or kind != "cvat"}
    assert boxes_in() == expected
    checked = crackzoo("data", "check", ROOT)
    assert checked.status == 0
    assert [line.split(":")[0].strip() for line in checked.out.splitlines() if "boxes, in" in line] == list(CLASSES)
    assert Path("contact-sheet.jpg").exists()


@pytest.mark.parametrize("kind", ["coco", "labelme", "cvat", "yolo"])
def test_an_outline_stands_for_the_box_around_it(kind):
    export(kind, ROOT, made := scenes(4))
    found = boxes_in()
    for scene, boxes in zip(made, found.values(), strict=False):
        if boxes:
            rows, columns = np.nonzero(scene.mask())
            corners = np.array([box[1:] for box in boxes])
            hull = [*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)]
            np.testing.assert_allclose(hull, [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], atol=1.6)
    assert any(found.values())


def test_voc_as_it_is_really_written():
    export_boxes("voc", ROOT, roads(3))
    drawn = [(" Pothole\n", "10.5", -4, 200, "30.25"), ("pothole", 50, 60, 20, 40), ("pothole", 5, 5, 5, 9)]
    (ROOT / "Annotations/r0.xml").write_text(voc(drawn, r"C:\old\name.jpg", (0, 0)), "utf-8-sig")
    assert boxes_in()["r0"] == [("pothole", 10.5, 0, WIDTH, 30.25), ("pothole", 20, 40, 50, 60)]


def test_a_turned_cvat_box_gives_the_box_around_it():
    export_boxes("cvat", ROOT, {"a": (road(0)[0], [("pothole", 60, 50, 100, 70)])})
    path = ROOT / "annotations.xml"
    path.write_text(path.read_text().replace("<box", '<box rotation="90"'))
    assert boxes_in()["a"] == [("pothole", 70, 40, 90, 80)]


@pytest.mark.parametrize(
    ("kind", "file", "text", "message"),
    [
        ("voc", "Annotations/r1.xml", voc([("pothole", 300, 5, 400, 9)]), r"r1\.xml.*outside the photo"),
        ("voc", "Annotations/r1.xml", voc([("pothole", "nan", 5, 40, 9)]), r"r1\.xml"),
        ("voc", "Annotations/r1.xml", voc([("pothole", 1, 5, 40, 9)], size=(600, 600)), r"r1\.xml is for 600×600"),
        ("voc", "Annotations/r1.xml", voc([("pothole", 1, 5, 40, 9)])[:90], r"r1\.xml cannot be read as Pascal VOC"),
        ("voc", "Annotations/r1.xml", "", r"r1\.xml cannot be read as Pascal VOC"),
        ("yolo", "labels/r1.txt", "0 40 50 20 20", r"r1\.txt.*from 0 to 1"),
        ("yolo", "labels/r1.txt", "0 .5 .5 .1 .1\n" * 1001, "over the limit of 1,000"),
    ],
    ids=range(7),
)
def test_a_bad_label_is_named(kind, file, text, message):
    (export_boxes(kind, ROOT, roads(3)) / file).write_text(text)
    with pytest.raises(zoo.DataError, match=message):
        boxes_in()


def test_masks_are_refused_for_a_detector_and_boxes_for_a_segmenter(crackzoo):
    export("masks", Path("masked"), scenes(3))
    assert "a detector needs boxes" in crackzoo("data", "check", "masked", "--task", "detection").err
    export_boxes("voc", ROOT, roads(3))
    assert (
        "use a detector" in crackzoo("data", "check", ROOT, "--task", "segmentation", "--classes", "pothole=crack").out
    )


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_drawn_on_stored_pixels_turn_with_the_photo(orientation):
    photo = np.full((HEIGHT, WIDTH, 3), 200, np.uint8)
    photo[10:30, 20:90] = 0
    export_boxes("voc", ROOT, {"a": (photo, [("pothole", 20, 10, 90, 30)])})
    (exif := Image.Exif())[274] = orientation
    Image.fromarray(photo).save(ROOT / "images/a.png", exif=exif)
    rows, columns = np.nonzero(np.asarray(ImageOps.exif_transpose(Image.open(ROOT / "images/a.png")))[..., 0] == 0)
    assert boxes_in(drawn_on="stored")["a"] == [
        ("pothole", columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    ]


def test_any_country_of_rdd2022_reads_as_it_was_published():
    for seed, part in enumerate(("train", "train", "test")):
        (folder := ROOT / "Japan" / part / "images").mkdir(parents=True, exist_ok=True)
        Image.fromarray(road(seed)[0]).save(folder / f"Japan_{seed}.jpg")
    (labels := ROOT / "Japan/train/annotations/xmls").mkdir(parents=True)
    (labels / "Japan_0.xml").write_text(voc([("D40", 1, 2, 30, 40), ("D44", 5, 5, 9, 9), ("D00", 7, 8, 20, 90)]))
    (labels / "Japan_1.xml").write_text(voc([("D0w0", 5, 5, 9, 9)]))
    assert boxes_in() == {"Japan_0": [("pothole", 1, 2, 30, 40), ("longitudinal", 7, 8, 20, 90)], "Japan_1": []}


def test_countries_beyond_the_split_are_trained_on_whole_and_never_scored(rdd_root):
    data = RddDataModule(rdd_root, ["Czech", "Norway"])
    assert {each.subset for each in data.photos("train")} == {"Czech", "Norway"}
    assert sum(each.subset == "Norway" for each in data.photos("train")) == 3
    assert [(each.subset, each.looks_down) for each in data.photos("val")][::2] == [
        ("China_Drone", True),
        ("China_MotorBike", True),
        ("Czech", False),
        ("India", False),
    ]
    with pytest.raises(zoo.DataError, match="Unpack RDD2022's Japan"):
        RddDataModule(rdd_root, ["Japan"]).photos("train")


def test_the_real_rdd2022_has_the_published_counts(real_data):
    if not (real_data / "rdd2022").exists():
        pytest.skip("rdd2022 is not under CRACKZOO_DATA")
    assert [len(rdd2022.frames(split, real_data)) for split in ("train", "val", "test")] == [5925, 884, 1614]
