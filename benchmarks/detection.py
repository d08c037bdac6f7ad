"""Time the default detector beside YOLOv5s, in one run: python benchmarks/detection.py

Run it on an idle machine. Only the ratios carry over to another one.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from PIL import Image

import zoo
from zoo.data.synthetic import cracked_concrete
from zoo.evaluation.cost import race
from zoo.inference.detector import detector_input
from zoo.inference.onnx_runner import OnnxRunner
from zoo.parallel import available_cores
from zoo.pretrained import DEFAULT_MODELS

NAME = DEFAULT_MODELS["detection"]


def latency(threads: int) -> None:
    """Our whole `predict` against the rival's forward pass alone, on what that `predict` gives the network."""
    detector, module = zoo.load_predictor(NAME, threads=threads), zoo.from_pretrained(NAME)
    rival = zoo.create_model("yolov5s").eval()  # random weights cost the same
    runner = OnnxRunner(rival.export_graph(), "YOLOv5s", threads)
    print("| Frame | Network input | Runtime | predict, ms | Frames a second | YOLOv5s forward, ms | Times faster |")
    print("|---|---|---|--:|--:|--:|--:|")
    for width, height in ((600, 600), (960, 540), (1920, 1080)):
        batch = detector_input(photo := cracked_concrete(0, height, width)[0], detector.config)
        for runtime, (ours, theirs) in {"ONNX Runtime": (detector, runner), "eager torch": (module, rival.run)}.items():
            own, other = race({"ours": partial(ours.predict, photo), "theirs": partial(theirs, batch)}).values()
            sizes = f"{width}×{height} | {batch.shape[3]}×{batch.shape[2]}"
            print(
                f"| {sizes} | {runtime} | {1000 * own:.1f} | {1 / own:.0f} | {1000 * other:.1f} | {other / own:.1f} |"
            )


def inspection() -> None:
    """The whole command, start-up included."""
    print("\n| Photos | Size | Options | Seconds |\n|--:|---|---|--:|")
    for count, (width, height), options in (
        (1, (600, 600), ""),
        (100, (600, 600), ""),
        (1000, (600, 600), ""),
        (10, (4000, 3000), ""),
        (10, (4000, 3000), "--tile 1024"),
    ):
        with TemporaryDirectory() as folder:
            (photos := Path(folder, "photos")).mkdir()
            Image.fromarray(cracked_concrete(0, height, width)[0]).save(first := photos / "0.jpg", quality=90)
            for number in range(1, count):
                (photos / f"{number}.jpg").write_bytes(first.read_bytes())
            command, start = f"-m zoo inspect photos -o out --model {NAME} {options}", time.perf_counter()
            subprocess.run([sys.executable, *command.split()], cwd=folder, check=True, capture_output=True)
            print(f"| {count:,} | {width}×{height} | {options} | {time.perf_counter() - start:.1f} |")


if __name__ == "__main__":
    torch.set_num_threads(available_cores())
    latency(available_cores())
    inspection()
