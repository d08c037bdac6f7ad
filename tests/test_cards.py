import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import gnd_tables
import make_cards
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from PIL import Image

import zoo
from cameras import flir_jpeg, scene
from conftest import REPOSITORY
from crackzoo_hub.graph import check_self_contained
from zoo.config import ModelConfig, TrainingData
from zoo.evaluation.cards import describe, licence
from zoo.pretrained import DEFAULT_MODEL, RELEASED, WITH_GRAPH, open_model


def test_cards_readme_and_leaderboard_agree_with_the_results_files():
    files = make_cards.generated()

    # Matplotlib's pixels differ between its releases, so the plot is left out, in the page too.
    def comparable(content):
        return re.sub(rb"data:image/png;base64,[^\"]*", b"", content)

    stale = [
        p.name for p, text in files.items() if p.suffix != ".png" and comparable(p.read_bytes()) != comparable(text)
    ]
    assert not stale, "run python scripts/make_cards.py"
    assert f"{open_model(DEFAULT_MODEL).config.scores[0].metrics['f1']:.3f}".encode() in files[REPOSITORY / "README.md"]


def test_every_results_file_of_a_released_model_is_of_its_shipped_weights():
    entries = make_cards.read_results([REPOSITORY / "cards/results"])
    for name in zoo.list_pretrained():
        named = [results for results in entries if results.model.name == name]
        assert len(named) == len(make_cards.results_of(name)) == len(make_cards.benchmarks_of(name))


@pytest.mark.parametrize("name", zoo.list_pretrained("detection"))
def test_a_released_detectors_card_is_valid_and_its_usage_runs(name, cracked):
    card, config = ModelCard.load(RELEASED / name / "README.md"), open_model(name).config
    assert (card.data.pipeline_tag, config.training["recipe"]) == ("object-detection", name)
    assert card.data.eval_results[0].metric_value == round(config.scores[0].metrics["map50"], 4)
    assert all(text in card.text for text in ("Arya et al. 2022", "| pothole |", "| czech |", "| compute |"))
    Image.fromarray(cracked[0]).save("photo.jpg")
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], names := {})
    assert names["result"].classes == config.classes


@pytest.mark.parametrize("name", zoo.list_pretrained("classification"))
def test_a_released_classifiers_card_is_valid_and_its_usage_runs(name, cracked):
    card, config = ModelCard.load(RELEASED / name / "README.md"), open_model(name).config
    assert (card.data.pipeline_tag, config.training["recipe"]) == ("image-classification", name)
    opening = card.text.partition(f"# {name}\n\n")[2].splitlines()[0]
    assert ("not for use in the field" in opening) == ("ufersa" in name)
    Image.fromarray(cracked[0]).save("photo.jpg")
    Path("FLIR0001.jpg").write_bytes(flir_jpeg(*scene(0, True)))
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], names := {})
    by_torch = zoo.from_pretrained(name).predict("photo.jpg" if config.input == "rgb" else "FLIR0001.jpg")
    assert names["result"].probabilities == pytest.approx(by_torch.probabilities, abs=1e-4)


@pytest.mark.parametrize("name", zoo.list_pretrained("segmentation"))
def test_a_released_card_is_valid_and_its_usage_runs(name, cracked):
    card, config = ModelCard.load(RELEASED / name / "README.md"), open_model(name).config
    assert (card.data.pipeline_tag, card.data.license_name) == ("image-segmentation", "non-commercial")
    listed = {(result.dataset_type, result.metric_type): result.metric_value for result in card.data.eval_results}
    assert listed["deepcrack", "f1"] == round(config.scores[0].metrics["f1"], 4)
    authors = "Yang et al. 2019" if name.endswith(".crack500") else "Liu et al. 2019"
    assert all(text in card.text for text in ("Non-commercial use only", authors, "| compute |"))
    assert config.training["recipe"] == name
    assert ("cfd" in [data.name for data in config.training_data]) == name.endswith(".cfd")
    Image.fromarray(cracked[0]).save("photo.jpg")
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], names := {})
    assert names["cracks"]


@pytest.mark.parametrize(
    ("ods", "miou", "expected"),
    [
        (0.8, 0.9, "yes | ODS +10.00 on `a`; mIoU +5.00 on `b`"),
        (0.8, 0.8, "in part | ODS +10.00 on `a`; mIoU -5.00 on `b`"),
        (0.7, 0.1, "no | ODS +0.00 on `a`; mIoU -75.00 on `b`"),
    ],
)
def test_a_claim_holds_only_against_the_best_rival_on_every_metric(ods, miou, expected):
    scores = {"ours": (ods, miou), "a": (0.7, 0.6), "b": (0.5, 0.85)}
    rows = {name: {"set": SimpleNamespace(metrics={"ods": x, "miou": y})} for name, (x, y) in scores.items()}
    assert gnd_tables.verdict(rows, "ours", ["a", "b"], ["set"], ["ods", "miou"]) == expected


def test_the_shipped_files_keep_to_their_budget():
    assert sum(path.stat().st_size for path in RELEASED.glob("cracknet-[sn].*/*")) < 14e6
    assert sum(path.stat().st_size for path in RELEASED.glob("*/*")) < 95e6
    assert sum(path.stat().st_size for path in RELEASED.glob("crackdet-s.*/*")) < 10e6
    assert sum(path.stat().st_size for path in RELEASED.glob("efficientnet-*/*")) < 17e6
    graphs = list(RELEASED.glob("*/model.onnx"))
    assert {graph.parent.name for graph in graphs} == set(WITH_GRAPH)
    for graph in graphs:
        check_self_contained(graph.read_bytes(), graph)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ([], "unknown"),
        (["MIT"], "MIT"),
        (["MIT", "CC BY-SA 4.0"], "CC BY-SA 4.0"),
        (["MIT", "none stated"], "unknown"),
        (["none stated", "non-commercial"], "non-commercial"),
    ],
)
def test_the_licence_is_the_strictest_of_the_training_data(terms, expected):
    assert licence(ModelConfig("any", training_data=tuple(TrainingData("", "", "", t) for t in terms))).name == expected


@pytest.mark.parametrize("saved_as", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_a_persons_text_survives_new_saves_wherever_it_was_typed(saved_as):
    model = zoo.create_model("tiny")
    model.save_pretrained("mine", graph=False)
    card = Path("mine/README.md")
    text = card.read_text(encoding="utf-8").replace("license: unknown", "license: apache-2.0\nlanguage: de")
    text = text.replace("<!-- Generated", "Für Brücken.\n\n<!-- Generated").replace(
        "## Usage", "Typed inside.\n\n## Usage"
    )
    card.write_text(f"{text}\n## Contact\n\nAda\n", **{"encoding": "utf-8"} | saved_as)
    for tile in (512, 768):
        model.config = replace(model.config, tile=tile)
        model.save_pretrained("mine", graph=False)
    zoo.from_pretrained("mine").save_pretrained("copy", graph=False)
    for folder in ("mine", "copy"):
        saved = ModelCard.load(f"{folder}/README.md")
        assert (saved.data.license, saved.data.language) == ("apache-2.0", "de")
        counts = [saved.text.count(part) for part in ("Für Brücken.", "Typed inside.", "## Contact\n\nAda", "## Usage")]
        assert counts == [1, 1, 1, 1]
        assert re.findall(r"up to (\d+) px", saved.text) == ["768"]


def test_a_card_that_cannot_be_parsed_is_left_as_it_is():
    Path("mine").mkdir()
    Path("mine/README.md").write_text(text := "---\ntags: [open\n---\nMine.")
    with pytest.raises(zoo.ModelError, match=r"README\.md is not UTF-8 text with valid YAML"):
        zoo.create_model("tiny").save_pretrained("mine", graph=False)
    assert Path("mine/README.md").read_text() == text


def test_names_stay_text_in_a_card():
    name = "a|b\n```\n<script>[x](y) '*c*' {{7}}"
    page = (
        MarkdownIt("commonmark").enable("table").render(describe(name, ModelConfig("any", classes=("crack", name)))[1])
    )
    assert "<td>crack, a|b ``` &lt;script&gt;[x](y) '*c*' {{7}}</td>" in page
    assert "<script" not in page
    assert page.count("<pre>") == 1


def test_the_models_command(crackzoo):
    table = crackzoo("models").out
    score = open_model(DEFAULT_MODEL).config.scores[0].metrics["f1"]
    assert all(text in table for text in (*zoo.list_pretrained(), "segmentation", "non-commercial", f"{score:.3f}"))
