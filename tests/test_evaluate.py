import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import f1_score

import zoo
from conftest import REPOSITORY
from zoo.data.catalog import named_set
from zoo.data.field import CONDITIONS
from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.cost import measure_cost
from zoo.evaluation.entrants import score_model
from zoo.evaluation.ranking import read_results
from zoo.pretrained import DEFAULT_MODEL, open_model


@pytest.fixture
def evaluate(crackzoo, data_root):
    def run(*arguments, data="crack500", root=data_root):
        done = crackzoo("evaluate", *arguments, "--data", data, "--data-root", root, "--json")
        return json.loads(done.out) if done.status == 0 else done.err

    return run


@pytest.fixture
def samples(data_root):
    return named_set("crack500").samples("test", data_root)


def save_predictions(samples, write):
    """Each prediction is the truth moved one pixel."""
    Path("theirs").mkdir()
    for sample in samples:
        write(Path("theirs", sample.photo.stem), np.roll(sample.read()[1], 1, axis=0))


def image(convert, suffix=".png"):
    return lambda stem, mask: Image.fromarray(convert(mask)).save(f"{stem}{suffix}")


def test_a_model_is_scored_through_predict(evaluate, samples, predictor):
    results = evaluate(DEFAULT_MODEL)
    truth = np.concatenate([sample.read()[1].ravel() for sample in samples])
    masks = np.concatenate([predictor.predict(sample.photo).mask.ravel() for sample in samples])
    assert results["metrics"]["f1"] == pytest.approx(f1_score(truth, masks))
    assert results["intervals"]["f1"][0] < results["metrics"]["f1"] < results["intervals"]["f1"][1]
    assert all(0 <= value <= 1 for value in results["metrics"].values())
    assert results["model"]["sha256"] == open_model(DEFAULT_MODEL).weights_sha256
    assert (results["data"]["images"], results["protocol"]["threshold"]) == (5, predictor.config.threshold)
    (folder,) = Path("results").iterdir()
    assert json.loads((folder / "crack500-test.json").read_text()) == results
    assert all(Image.open(folder / f"crack500-test-{plot}").width > 400 for plot in ("curve.png", "worst.jpg"))


def test_the_masks_of_inspect_score_as_the_model_does(evaluate, crackzoo, data_root):
    crackzoo("inspect", *data_root.glob("crack500/testcrop/*.jpg"), "-o", "out")
    from_files, from_model = evaluate("--predictions", "out/masks"), evaluate(DEFAULT_MODEL, "--no-plots")
    assert from_files["metrics"].items() < from_model["metrics"].items()
    assert from_files["data"] == from_model["data"]


FORMS = {
    "0/255": (image(lambda m: m * np.uint8(255)), False),
    "0/1": (image(lambda m: m.astype(np.uint8)), False),
    "1-bit": (image(lambda m: m, ".BMP"), False),
    "red": (image(lambda m: m[..., None] * np.uint8([128, 0, 0])), False),
    "jpeg": (image(lambda m: m * np.uint8(255), ".jpg"), True),
    "8-bit map": (image(lambda m: np.where(m, 140, 110).astype(np.uint8)), True),
    "16-bit map": (image(lambda m: np.where(m, 36000, 30000).astype(np.uint16)), True),
    "float tiff": (image(lambda m: np.where(m, 0.55, 0.45).astype(np.float32), ".tif"), True),
    "npy": (lambda stem, m: np.save(stem, np.where(m, 0.55, 0.45)[None]), True),
}


@pytest.mark.parametrize("form", FORMS)
def test_predictions_in_any_form_score_alike(evaluate, samples, form):
    write, graded = FORMS[form]
    save_predictions(samples, write)
    truth = np.stack([sample.read()[1] for sample in samples])
    metrics = evaluate("--predictions", "theirs", "--no-plots")["metrics"]
    assert metrics["f1"] == pytest.approx(f1_score(truth.ravel(), np.roll(truth, 1, axis=1).ravel()))
    assert ("ods" in metrics) == graded


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: Path("theirs/3.png").unlink(), "no prediction for 1 of 5 photos, such as 3.jpg"),
        (lambda: Image.new("L", (256, 256)).save("theirs/3.png"), "3.png is 256×256, but its photo is 100×72"),
        (lambda: shutil.copy("theirs/3.png", "theirs/3.jpg.png"), "not clear which file"),
        (lambda: Path("theirs/3.png").write_bytes(b"?"), "3.png: it is empty, damaged"),
        (lambda: (Path("theirs/3.png").unlink(), np.save("theirs/3", np.full((72, 100), -4.0))), "not logits"),
        (lambda: [Image.fromarray(~np.asarray(Image.open(p))).save(p) for p in Path("theirs").iterdir()], "Invert"),
    ],
)
def test_bad_predictions_are_errors(evaluate, samples, spoil, cause):
    save_predictions(samples, image(lambda m: m))
    spoil()
    assert cause in evaluate("--predictions", "theirs")
    assert not Path("results").exists()


def test_false_cracks_on_walls(evaluate, data_root):
    Path("theirs").mkdir()
    for number, sample in enumerate(named_set("noncrack").samples("val", data_root)):
        mask = np.zeros((72, 100), bool)
        mask[5, 5] = True  # a speck is no crack
        mask[20, 10:90] = mask[40, 10:90] = number < 5
        Image.fromarray(mask).save(f"theirs/{sample.photo.stem}.png")
    results = evaluate("--predictions", "theirs", "--split", "val", data="noncrack")
    assert (results["metrics"]["clean"], results["false_cracks_per_image"]) == (15 / 20, 10 / 20)
    assert "f1" not in results["metrics"]


def test_the_fingerprint_follows_the_labels_and_not_their_place(evaluate, data_root, tiny_folder):
    def fingerprint(root):
        return evaluate(tiny_folder, "--no-plots", root=root)["data"]["fingerprint"]

    shutil.copytree(data_root / "crack500", "moved/crack500")
    assert fingerprint("moved") == fingerprint(data_root)
    shutil.copy("moved/crack500/testcrop/0.png", "moved/crack500/testcrop/1.png")
    assert fingerprint("moved") != fingerprint(data_root)


def test_scores_go_on_a_users_card_only_when_asked(evaluate, tiny_folder):
    shutil.copytree(tiny_folder, "mine")
    evaluate("mine", "--no-plots")
    assert open_model("mine").config.scores == ()
    f1 = evaluate("mine", "--no-plots", "--card")["metrics"]["f1"]
    assert f"| crack500 | test | 5 | no | {f1:.3f} |" in Path("mine/README.md").read_text(encoding="utf-8")
    assert "of your own" in evaluate(DEFAULT_MODEL, "--card")


@pytest.mark.parametrize(
    ("arguments", "data", "cause"),
    [([], "cfd", "either a model or"), ([DEFAULT_MODEL], "rdd2022", "boxes"), ([DEFAULT_MODEL], "cdf", "choose from")],
)
def test_wrong_calls(evaluate, arguments, data, cause):
    assert cause in evaluate(*arguments, data=data)


def test_cost_counts_against_arithmetic(tiny_folder, monkeypatch):
    monkeypatch.setattr("zoo.evaluation.cost.reference_pass", lambda _: None)
    monkeypatch.setattr("zoo.evaluation.cost.race", lambda _: {"model": 1, "reference": 8})
    cost = measure_cost(open_model(tiny_folder), 1)
    assert cost["parameters"] == (27 + 1) * 8 + 2 * 8 + 8 + 1
    assert cost["gflop"] == pytest.approx(2 * (27 * 8 + 8) * 544 * 384 / 1e9, abs=1e-3)
    assert cost["latency_ratio"] == 1 / 8


@pytest.mark.parametrize("data", ["deepcrack", "cfd", "noncrack"])
@pytest.mark.parametrize("name", zoo.list_pretrained("segmentation"))
def test_the_published_results_are_what_the_shipped_weights_score(real_data, name, data):
    on_file = {(r.model.name, r.data["name"], r.data["split"]): r for r in read_results([REPOSITORY / "cards/results"])}
    published, fresh = on_file[name, data, "test"], score_model(open_model(name), Benchmark(data, "test", real_data))
    assert fresh.data == published.data
    assert fresh.metrics == pytest.approx(published.metrics, abs=1e-4)


def test_the_field_benchmark_gives_each_set_and_condition_an_equal_say(crackzoo, data_root):
    call = ("--data", "field", "--data-root", data_root, "--no-plots")
    metrics = json.loads(crackzoo("evaluate", "adaptive-threshold", *call, "--json").out)["metrics"]
    method, by_set = zoo.load_predictor("adaptive-threshold"), []
    for name in ("deepcrack", "crack500", "shadow-crack", "cracksc"):
        photos, masks = zip(*(sample.read() for sample in named_set(name).samples("val", data_root)), strict=True)
        by_set.append(f1_score(np.ravel(masks), np.ravel([method.predict(photo).mask for photo in photos])))
    assert metrics["field/unchanged"] == pytest.approx(np.mean(by_set))
    assert metrics["field"] == pytest.approx(np.mean([metrics[f"field/{name}"] for name in CONDITIONS]))
    assert metrics["field"] == pytest.approx(np.mean([value for name, value in metrics.items() if "set/" in name]))
    assert metrics["field/dim"] < 0.1 < 0.5 < metrics["field/fourfold"]  # it needs 40 grey levels of contrast
    assert metrics["clean/joints"] < metrics["clean/unchanged"]
    assert "only validation rows" in crackzoo("evaluate", "fuzzy-som", *call, "--split", "test").err
    crackzoo("leaderboard", "results", "-o", "board")
    assert f"| {metrics['field/quarter']:.3f} |" in Path("board/leaderboard.md").read_text(encoding="utf-8")
