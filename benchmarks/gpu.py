"""CrackNet beside U-Net ResNet-34 on a GPU: python benchmarks/gpu.py

The weights are random, which costs the same.
"""

from collections.abc import Callable

import torch

import zoo
from zoo.data.synthetic import cracked_concrete
from zoo.evaluation.cost import HEIGHT, WIDTH, race

BATCH = 32


def calls(architecture: str) -> dict[str, Callable[[], object]]:
    model = zoo.create_model(architecture).eval().to("cuda", memory_format=torch.channels_last)
    small, large = cracked_concrete(0, HEIGHT, WIDTH)[0], cracked_concrete(0, 750, 1000)[0].repeat(4, 0).repeat(4, 1)
    batch = torch.rand(BATCH, 3, HEIGHT, WIDTH, device="cuda").contiguous(memory_format=torch.channels_last)

    def forward() -> None:
        with torch.inference_mode(), torch.autocast("cuda", torch.bfloat16):
            model(batch)
        torch.cuda.synchronize()

    return {
        f"predict, {WIDTH}×{HEIGHT}": lambda: model.predict(small),
        "predict, 12 megapixels": lambda: model.predict(large),
        f"forward pass of {BATCH} such small photos in bfloat16": forward,
    }


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    ours, theirs = calls("cracknet-s"), calls("unet")
    for job in ours:
        times = race({"ours": ours[job], "theirs": theirs[job]}, rounds=3)
        ratio = times["theirs"] / times["ours"]
        print(f"{job}: {times['ours'] * 1e3:.1f} ms, U-Net {times['theirs'] * 1e3:.1f} ms, {ratio:.1f}× faster")
