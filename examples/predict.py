"""Find and measure the cracks in a photo: python examples/predict.py [PHOTO]"""

import sys
from pathlib import Path

import zoo

photo = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("concrete.jpg")
result = zoo.load_predictor("cracknet-s.general").predict(photo)
for crack in zoo.measure(result.mask, image=result.image, mm_per_pixel=0.2):
    print(f"{crack.length_mm:.0f} mm long, {crack.mean_width_mm:.1f} mm wide, {crack.type}")
result.plot().save("overlay.png")
