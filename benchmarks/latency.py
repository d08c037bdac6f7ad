"""Time `predict` and the command's start-up beside their rivals, in one run: python benchmarks/latency.py

Run it on an idle machine. Only the ratios carry over to another one.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import segmentation_models_pytorch as smp
import torch
from PIL import Image
from scaling import inspect, run

import zoo
from zoo.data.synthetic import cracked_concrete
from zoo.evaluation.cost import HEIGHT, WIDTH, race, reference_pass
from zoo.parallel import available_cores
from zoo.pretrained import DEFAULT_MODEL

OTHER_SIZES = ("cracknet-n.general", "cracknet-l.deepcrack", "cracknet-l.crack500")


def main() -> None:
    threads = available_cores()
    torch.set_num_threads(threads)
    photo, _ = cracked_concrete(0, HEIGHT, WIDTH)
    predictor, module = zoo.load_predictor(DEFAULT_MODEL, threads=threads), zoo.from_pretrained(DEFAULT_MODEL)
    unet = torch.inference_mode()(smp.Unet("resnet34", encoder_weights=None).eval().forward)
    batch = torch.rand(1, 3, HEIGHT, WIDTH)
    eager, onnx = "U-Net ResNet-34 forward, eager torch", "U-Net ResNet-34 forward, ONNX Runtime"
    times = race(
        {
            "load_predictor(...).predict": partial(predictor.predict, photo),
            "from_pretrained(...).predict": partial(module.predict, photo),
            **{name: partial(zoo.load_predictor(name, threads=threads).predict, photo) for name in OTHER_SIZES},
            eager: partial(unet, batch),
            onnx: reference_pass(threads),
        }
    )
    print(f"{WIDTH}×{HEIGHT} on {threads} threads\n\n| Call | ms | × eager U-Net | × ONNX U-Net |\n|---|--:|--:|--:|")
    for name, seconds in times.items():
        print(f"| {name} | {1000 * seconds:.1f} | {times[eager] / seconds:.1f} | {times[onnx] / seconds:.1f} |")

    with TemporaryDirectory() as folder:
        Image.fromarray(photo).save(Path(folder, "photo.jpg"))
        python = partial(subprocess.run, check=True, capture_output=True)
        commands = {
            "crackzoo inspect, one photo": partial(inspect, Path(folder, "photo.jpg")),
            "crackzoo --help": partial(run, "--help"),
            'python -c "import torch"': partial(python, [sys.executable, "-c", "import torch"]),
        }
        times = race(commands, rounds=3)
    print("\n| Command | Seconds |\n|---|--:|")
    for name, seconds in times.items():
        print(f"| {name} | {seconds:.2f} |")


if __name__ == "__main__":
    main()
