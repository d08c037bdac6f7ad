import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from conftest import rows
from zoo.data.synthetic import cracked_concrete
from zoo.inference.predictor import Predictor

RESULTS = ("images.csv", "cracks.csv", "report.html", "masks/3.png.png")


@pytest.fixture
def survey(put):
    for seed in range(7):
        put(f"in/{seed}.png", cracked_concrete(seed, 120, 160)[0])


@pytest.fixture
def passes(monkeypatch, crackzoo):
    """Runs an inspection, and gives the number of photos that went through the network."""
    calls, real = [], Predictor.predict
    monkeypatch.setattr(Predictor, "predict", lambda *arguments: calls.append(1) or real(*arguments))

    def run(*options):
        calls.clear()
        assert crackzoo("inspect", "in", "-o", "out", *options).status == 0
        return len(calls)

    return run


def results(out):
    return [Path(out, name).read_bytes() for name in RESULTS]


@pytest.mark.usefixtures("survey")
def test_only_what_changed_is_redone(passes, put, crackzoo):
    assert (passes(), passes()) == (7, 0)
    os.utime("in/0.png")
    put("in/1.png")
    put("in/new.png")
    Path("in/2.png").unlink()
    Path("out/masks/3.png.png").unlink()
    assert passes() == 3
    graded = ("--mm-per-pixel", 0.1, "--standard", "aashto-reinforced", "--travel-deg", 90)
    assert passes(*graded) == 0
    crackzoo("inspect", "in", "-o", "fresh", *graded)
    assert results("out") == results("fresh")
    assert passes("--threshold", 0.9) == 7
    for record in Path("out/crackzoo-records").glob("*.json"):
        record.write_bytes(b"\0" * 9)  # as a power cut leaves them
    assert passes("--threshold", 0.9) == 7


def test_a_change_that_keeps_the_size_and_the_time_is_seen(passes, put, cracked):
    put("in/a.bmp")
    before = os.stat("in/a.bmp")
    passes()
    put("in/a.bmp", cracked[0][::-1])
    os.utime("in/a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert passes() == 1


def test_a_killed_run_goes_on(passes, put, crackzoo):
    for seed in range(40):
        put(f"in/{seed}.png", cracked_concrete(seed % 4, 200, 280)[0])
    with subprocess.Popen([sys.executable, "-m", "zoo", "inspect", "in", "-o", "out", "--threads", "1"]) as process:
        while process.poll() is None and len(list(Path("out").glob("crackzoo-records/*.json"))) < 4:
            time.sleep(0.005)
        process.kill()
    done = len(list(Path("out").glob("crackzoo-records/*.json")))
    assert 0 < passes("--threads", 1) == 40 - done < 40
    crackzoo("inspect", "in", "-o", "fresh", "--threads", 1)
    assert results("out") == results("fresh")
    assert not list(Path("out").rglob("*.partial"))


@pytest.mark.usefixtures("survey")
@pytest.mark.parametrize("folders", [["out"] * 3, ["a", "b", "c"]])
def test_merged_shards_equal_one_run(folders, crackzoo):
    Path("in/bad.jpg").write_bytes(b"")
    crackzoo("inspect", "in", "-o", "whole")
    for number in (3, 1, 2):
        refused = crackzoo("merge", *set(folders), "-o", "out")
        assert (refused.status, Path("out/images.csv").exists()) == (2, False)
        crackzoo("inspect", "in", "-o", folders[number - 1], "--shard", f"{number}/3")
    assert "Shard(s) 2 of 3 have not finished" in refused.err
    merged = crackzoo("merge", *set(folders), "-o", "out")
    assert (merged.status, results("out")) == (1, results("whole"))


@pytest.mark.usefixtures("survey")
def test_shards_of_different_surveys_are_not_merged(crackzoo, put):
    crackzoo("inspect", "in", "-o", "out", "--shard", "1/2")
    crackzoo("inspect", "in", "-o", "out", "--shard", "2/2", "--mm-per-pixel", 1)
    assert "other inputs or settings" in crackzoo("merge", "out").err
    put("in/late.png")
    crackzoo("inspect", "in", "-o", "out", "--shard", "2/2")
    assert "other inputs or settings" in crackzoo("merge", "out").err
    crackzoo("inspect", "in", "-o", "out", "--shard", "1/2")
    assert (crackzoo("merge", "out").status, len(rows("out/images.csv"))) == (0, 8)
    assert "--array=1-N" in crackzoo("inspect", "in", "-o", "out", "--shard", "0/2").err
