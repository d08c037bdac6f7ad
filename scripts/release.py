"""Make a trained model folder one of the released models: python scripts/release.py RUN NAME

The weights are rounded to float16, and only two defaults keep their graph. Run make_cards.py afterwards.
"""

import sys
from pathlib import Path

import zoo
from zoo.pretrained import RELEASED, WITH_GRAPH

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    run, name = sys.argv[1:]
    model = zoo.from_pretrained(Path(run))
    if not model.config.training.get("steps") or name.partition(".")[0] != model.config.architecture:
        sys.exit(f"{run} must be a trained model, released as {model.config.architecture}.TAG")
    print(model.save_pretrained(RELEASED / name, half=True, graph=name in WITH_GRAPH).path)
