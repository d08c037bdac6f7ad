import csv
import os
import re
import shutil
import subprocess
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest

from zoo.evaluation.results import PROTOCOLS, Entrant, Results

COST = {"parameters": 1200000, "gflop": 2.0, "latency_ratio": 0.05, "threads": 2}


def add(
    name, f1, *, data="deepcrack", split="test", fingerprint="a" * 64, own=True, trained_on=("deepcrack",), **others
):
    results = Results(
        model=Entrant(name, sha256(name.encode()).hexdigest(), "model", trained_on and list(trained_on), {}),
        data={
            "name": data,
            "split": split,
            "images": 9,
            "crack_free_images": 0,
            "fingerprint": fingerprint,
            "note": "",
        },
        protocol={
            "name": PROTOCOLS["segmentation"],
            "threshold": 0.5 if own else 0.2,
            "own_threshold": own,
            "tolerance_px": 2,
        },
        metrics={"f1": f1, "f1_2px": f1, "ods": 1 - f1},
        intervals={"f1": (f1 - 0.01, f1 + 0.01)},
        false_cracks_per_image=None,
        cost=None,
        versions={},
        curve=[],
    )
    return replace(results, **others).write(Path("results"))


def table(crackzoo):
    assert crackzoo("leaderboard", "results", "-o", "board").status == 0
    with open("board/leaderboard.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_rows_are_ranked_by_their_own_threshold_and_joined_by_weights(crackzoo):
    add("second", 0.7, trained_on=("cfd",))
    add("first", 0.8)
    add("third", 0.6, trained_on=None)
    add("first", 0, data="noncrack", metrics={"clean": 0.9}, false_cracks_per_image=0.25, cost=COST)
    columns = ("rank", "model", "score", "trained_on_set", "false_cracks_per_wall", "latency_ratio")
    assert [tuple(map(row.get, columns)) for row in table(crackzoo)] == [
        ("1", "first", "0.8", "yes", "0.25", "0.05"),
        ("2", "second", "0.7", "no", "", ""),
        ("3", "third", "0.6", "not stated", "", ""),
        ("1", "first", "0.9", "no", "0.25", "0.05"),
    ]
    ours, published = Path("board/leaderboard.md").read_text(encoding="utf-8").split("## Published figures")
    assert "| 1 | first | 0.800 | 0.790 | 0.810 | 0.200 |" in ours
    assert "CT-CrackSeg" in published
    assert Path("board/leaderboard.png").is_file()


def test_rows_under_different_rules_never_share_a_ranking(crackzoo):
    add("plain", 0.5)
    add("tuned on test", 0.9, own=False)
    add("other labels", 0.9, fingerprint="b" * 64)
    add("other rules", 0.9, protocol={"name": "x", "threshold": 0.5, "own_threshold": True, "tolerance_px": 5})
    add("other rows", 0.9, split="val")
    add("unseen", 0.5, data="cfd", split="all")
    add("saw the rows", 0.9, data="cfd", split="all", trained_on=("cfd",))
    rows = table(crackzoo)
    assert len({row["benchmark"] for row in rows}) == len(rows) == 7


def test_training_on_a_part_of_the_stand_in_counts_as_training_on_it(crackzoo):
    add("saw a part", 0.8, data="deepcrack-aug", trained_on=("cracksc",))
    add("saw none", 0.7, data="deepcrack-aug", trained_on=("cfd",))
    assert [row["trained_on_set"] for row in table(crackzoo)] == ["yes", "no"]


def test_names_stay_text(crackzoo):
    name = "=1|<script>alert(1)</script>$\\frac$"
    assert add(name, 0.5, cost=COST).resolve().is_relative_to(Path("results").resolve())
    assert table(crackzoo)[0]["model"] == f"'{name}"
    for page in ("leaderboard.md", "leaderboard.html"):
        assert "<script>alert" not in Path("board", page).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 1', '"format_version": 2', "Upgrade"),
        ('"f1": 0.5', '"f1": 50', "from 0 to 1"),
        ('"split"', '"splat"', "split"),
        ("{", "", "not a results file"),
    ],
)
def test_a_bad_results_file_is_named(crackzoo, old, new, cause):
    path = add("model", 0.5)
    path.write_text(path.read_text().replace(old, new))
    done = crackzoo("leaderboard", "results")
    assert done.status == 2
    assert cause in done.err
    assert path.name in done.err


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_sorts_in_a_browser(crackzoo, tmp_path):
    for name, f1, parameters in (("blank", 0.9, None), ("small", 0.8, 900), ("large", 0.7, 10000)):
        add(name, f1, cost=parameters and COST | {"parameters": parameters})
    table(crackzoo)
    page = tmp_path / "board/leaderboard.html"
    click = '[...document.querySelectorAll("button")].find(b => b.textContent == "Parameters").click()'
    page.write_text(f"{page.read_text(encoding='utf-8')}<script>{click}</script>", encoding="utf-8")
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    quiet += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    sandbox = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", "--headless", *quiet, *sandbox, "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    assert re.findall(r">(blank|small|large)<", shown) == ["large", "small", "blank"]
