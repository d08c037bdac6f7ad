import contextlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from roads import CLASSES, coco, export_boxes, roads
from zoo.data import rdd2022
from zoo.detection import BoxScores
from zoo.evaluation import box_scoring
from zoo.imaging.boxes import Boxes


def by_pycocotools(labels, results):
    """Precision by IoU, recall and category."""
    with contextlib.redirect_stdout(io.StringIO()):
        (truth := COCO()).dataset = labels
        truth.createIndex()
        scorer = COCOeval(truth, truth.loadRes([dict(row) for row in results]), "bbox")
        scorer.evaluate()
        scorer.accumulate()
    return scorer.eval["precision"][..., 0, -1]


def random_photo(rng):
    """Whole-number boxes and coarse scores, so that overlaps and scores tie. Some photos pass the limit of 100."""
    starts = rng.integers(0, 30, (rng.integers(5), 2))
    truth = Boxes.labelled(
        np.hstack([starts, starts + rng.integers(4, 20, starts.shape)]), rng.integers(2, size=len(starts))
    )
    pool = np.vstack([truth.corners, [[5, 5, 25, 25]]])
    corners = pool[rng.integers(len(pool), size=rng.choice([0, 3, 12, 350]))]
    corners = corners + rng.integers(-1, 2, corners.shape)
    return Boxes(corners, rng.integers(3, size=len(corners)), rng.integers(1, 20, len(corners)) / 20), truth


def as_dicts(boxes):
    return dict(zip(("boxes", "labels", "scores"), map(torch.from_numpy, boxes), strict=True))


@given(st.integers(0, 10**6))
def test_average_precision_equals_pycocotools_in_any_order_of_photos(seed):
    rng = np.random.default_rng(seed)
    photos = [random_photo(rng) for _ in range(6)]
    found, true = (
        [
            {"image_id": n, "category_id": int(c), "bbox": [a, b, x - a, y - b], "score": s, "area": 1, "iscrowd": 0}
            for n, photo in enumerate(photos)
            for (a, b, x, y), c, s in zip(*photo[side], strict=True)
        ]
        for side in (0, 1)
    )
    if not (found and true):
        return
    labels = {"info": {}, "images": [{"id": n} for n in range(6)], "categories": [{"id": n} for n in range(3)]}
    expected = by_pycocotools(labels | {"annotations": [row | {"id": n} for n, row in enumerate(true, 1)]}, found)
    metric = BoxScores("abc")
    for place in rng.permutation(6):
        metric.update(*([as_dicts(side)] for side in photos[place]), first=place)
    scores = {name: value.item() for name, value in metric.compute().items()}
    assert scores["map50"] == pytest.approx(expected[0][expected[0] > -1].mean(), abs=1e-12)
    assert scores["map50_95"] == pytest.approx(expected[expected > -1].mean(), abs=1e-12)
    for index, name in enumerate("abc"):
        assert scores.get(f"ap50/{name}", -1) == pytest.approx(expected[0, :, index].mean(), abs=1e-12)


def test_precision_recall_and_the_threshold_on_a_worked_example():
    truth = Boxes.labelled([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]], [0, 0, 1])
    corners = np.array([[0, 0, 10, 10], [0, 0, 10, 9], [20, 0, 30, 5], [40, 0, 50, 10.0]])
    matches = box_scoring.ranked(
        box_scoring.match(Boxes(corners, np.zeros(4, int), np.array([0.9, 0.8, 0.6, 0.2])), truth)
    )
    scores = box_scoring.scores(matches, "ab", 0.8)  # a hit, its duplicate, a hit at exactly 0.5, and the wrong class
    assert [scores[key] for key in ("precision", "recall", "f1")] == [1 / 2, 1 / 3, 2 / 5]
    assert box_scoring.best_threshold(matches) == 0.41  # the middle of 0.21 to 0.60, where F1 is 2/3


@pytest.fixture
def rival():
    """COCO labels, and results for them that are off by a few pixels, with some missing and some false."""
    rng, labels = np.random.default_rng(0), coco(made := roads(12))
    results = [
        {
            "image_id": row["image_id"],
            "category_id": row["category_id"],
            "score": rng.random(),
            "bbox": np.add(row["bbox"], rng.uniform(0, 6, 4)).tolist(),
        }
        for row in labels["annotations"][2:] * 2
    ]
    expected = by_pycocotools(labels, results)
    return made, labels, results, expected[expected > -1].mean()


def evaluate(crackzoo, results, data="export", *options):
    Path("theirs.json").write_text(json.dumps(results))
    return crackzoo("evaluate", "--predictions", "theirs.json", "--data", data, "--json", *options)


@pytest.mark.parametrize("form", ["ids", "whole", "from 0", "from 1", "named"])
def test_another_tools_results_score_as_pycocotools_scores_them(form, rival, crackzoo):
    made, labels, results, expected = rival
    export_boxes({"ids": "coco", "whole": "voc", "named": "voc"}.get(form, "yolo"), Path("export"), made)
    if form == "whole":
        results = labels | {"annotations": results}
    elif form != "ids":
        for row in results:
            row |= {"category_name": CLASSES[3 - row["category_id"]].title()} if form == "named" else {}
            row |= {"image_id": f"r{90 - row['image_id']}", "category_id": row["category_id"] - (form == "from 0")}
    scored = json.loads(evaluate(crackzoo, results).out)
    assert scored["metrics"]["map50_95"] == pytest.approx(expected, abs=1e-6)
    low, high = scored["intervals"]["map50"]
    assert 0 < low < scored["metrics"]["map50"] < high
    assert {path.name for path in Path("results").glob("*/*")} == {
        f"own-export-all{end}" for end in (".json", "-curve.png", "-worst.jpg")
    }
    assert crackzoo("leaderboard", "results").status == 0
    assert f"| theirs | {scored['metrics']['map50']:.3f} |" in Path("leaderboard/leaderboard.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"category_id": 1}, "not clear which classes"),
        ({"image_id": "elsewhere"}, "names none of the photos"),
        ({"bbox": [0.5, 0.5, 0.1, 0.1]}, "must be in pixels"),
        ({"score": 93}, "a score from 0 to 1"),
        ({"category_name": "cat"}, "has the classes cat"),
    ],
)
def test_unclear_results_are_refused(change, message, crackzoo):
    export_boxes("yolo", Path("export"), roads(3))
    ended = evaluate(crackzoo, [{"image_id": "r0", "category_id": 0, "bbox": [1, 2, 30, 40], "score": 0.5} | change])
    assert (ended.status, message in ended.err, "theirs.json" in ended.err) == (2, True, True)


def test_rdd2022_is_scored_by_class_and_by_subset(rdd_root, crackzoo):
    results = [
        {
            "image_id": frame.photo.name,
            "category_name": ("D00", "D10", "", "D40")[index],
            "bbox": [a, b, c - a, d - b],
            "score": 0.9,
        }
        for frame in rdd2022.frames("test", rdd_root)
        for (a, b, c, d), index in zip(frame.boxes.corners.tolist(), frame.boxes.classes, strict=True)
        if frame.subset != "India"
    ]
    metrics = json.loads(evaluate(crackzoo, results, "rdd2022", "--data-root", rdd_root, "--no-plots").out)["metrics"]
    assert [metrics[key] for key in ("map50/czech", "map50/india", "precision", "recall")] == [1, 0, 1, 0.75]
    assert "ap50/pothole" in metrics
    assert "ap50/repair" not in metrics
