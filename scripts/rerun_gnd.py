"""Train and score rows of DeepCrack-GND's tables: python scripts/rerun_gnd.py RUNS [ARCHITECTURE ...]

It needs CRACKZOO_DATA. A run that is already in RUNS is resumed. Run make_cards.py afterwards.
"""

import subprocess
import sys
from pathlib import Path

import torch

from zoo.evaluation.benchmark import Benchmark
from zoo.evaluation.entrants import score_model
from zoo.pretrained import open_model
from zoo.training.folder import RUN
from zoo.training.recipes import RECIPES

RESULTS = Path(__file__).parents[1] / "cards/results"
BENCHMARKS = [("deepcrack-aug", "test"), ("crack500", "test"), ("cfd", "all"), ("noncrack", "test")]

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    named = [f"{architecture}.comparison" for architecture in sys.argv[2:]]
    for recipe in named or sorted(path.stem for path in RECIPES.glob("*.comparison.yaml")):
        out = Path(sys.argv[1], recipe)
        resume = ["--resume"] if (out / RUN).exists() else []
        subprocess.run([sys.executable, "-m", "zoo", "train", recipe, "-o", out, *resume], check=True)
        for rows in BENCHMARKS:
            print(score_model(open_model(out), Benchmark(*rows), device=device).write(RESULTS))
