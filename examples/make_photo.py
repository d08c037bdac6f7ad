"""Draw examples/concrete.jpg, which is generated and not a photograph."""

from pathlib import Path

import numpy as np
from PIL import Image

from zoo.data import distractors
from zoo.data.synthetic import add_crack, concrete

rng = np.random.default_rng(4)
surface = concrete(rng, 600, 900).astype(np.float32)
surface[:, 640:644] *= 0.45  # a joint, which is not a crack
distractors.shadow(rng, surface)
photo, _ = add_crack(rng, surface.clip(0, 255).astype(np.uint8), width=5, darkness=0.7)
Image.fromarray(photo).save(Path(__file__).with_name("concrete.jpg"), quality=85)
