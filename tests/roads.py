"""Generated road frames with boxes, and exports of them as labelling tools write them."""

import json

import cv2
import numpy as np
from PIL import Image

from zoo.data.synthetic import concrete

WIDTH, HEIGHT = 160, 128
CLASSES = ("longitudinal", "transverse", "pothole")


def road(seed, count=2):
    """A photo and its (name, left, top, right, bottom) boxes, one in each half."""
    rng = np.random.default_rng(seed)
    photo, boxes = concrete(rng, HEIGHT, WIDTH), []
    for half in range(count):
        name = CLASSES[(seed + half) % 3]
        width, height = {"longitudinal": (16, 80), "transverse": (64, 16), "pothole": (32, 32)}[name]
        left, top = 80 * half + int(rng.integers(80 - width)), int(rng.integers(HEIGHT - height))
        axes = (
            (width // 2, height // 2)
            if name == "pothole"
            else (width // 2 - 5 * (width < 20), height // 2 - 5 * (height < 20))
        )
        cv2.ellipse(photo, (left + width // 2, top + height // 2), axes, 0, 0, 360, (40, 40, 40), -1)
        boxes.append((name, left, top, left + width, top + height))
    return photo, boxes


def roads(count):
    return {f"r{seed}": road(seed, 2 * (seed % 7 != 6)) for seed in range(count)}


def voc(boxes, name="", size=(WIDTH, HEIGHT)):
    objects = "".join(
        f"<object><name>{label}</name><difficult>0</difficult><bndbox><xmin>{a}</xmin><ymin>{b}</ymin>"
        f"<xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
        for label, a, b, c, d in boxes
    )
    dimensions = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{name}</filename>{dimensions}{objects}</annotation>"


def coco(made):
    """Its ids count down from 90, and its first category is Roboflow's dummy."""
    labels = [(90 - n, box) for n, (_, boxes) in enumerate(made.values()) for box in boxes]
    return {
        "info": {},
        "images": [
            {"id": 90 - n, "file_name": f"{name}.png", "width": WIDTH, "height": HEIGHT} for n, name in enumerate(made)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(("damage", *CLASSES[::-1]))],
        "annotations": [
            {
                "id": n,
                "image_id": image,
                "category_id": 3 - CLASSES.index(name),
                "bbox": [a, b, c - a, d - b],
                "area": 1,
                "iscrowd": 0,
                "segmentation": [],
            }
            for n, (image, (name, a, b, c, d)) in enumerate(labels, 1)
        ],
    }


def export_boxes(kind, root, made):
    def write(path, text):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")

    (root / "images").mkdir(parents=True, exist_ok=True)
    frames = []
    for name, (photo, boxes) in made.items():
        Image.fromarray(photo).save(root / f"images/{name}.png")
        if kind == "voc":
            write(f"Annotations/{name}.xml", voc(boxes, f"{name}.png"))
        elif kind == "yolo" and boxes:
            shares = [
                (CLASSES[::-1].index(n), (a + c) / 2 / WIDTH, (b + d) / 2 / HEIGHT, (c - a) / WIDTH, (d - b) / HEIGHT)
                for n, a, b, c, d in boxes
            ]
            write(f"labels/{name}.txt", "".join(" ".join(map(str, line)) + "\n" for line in shares))
        elif kind == "labelme":
            shapes = [{"label": n, "shape_type": "rectangle", "points": [[c, b], [a, d]]} for n, a, b, c, d in boxes]
            write(f"images/{name}.json", json.dumps({"shapes": shapes, "imagePath": f"{name}.png"}))
        drawn = "".join(f'<box label="{n}" xtl="{a}" ytl="{b}" xbr="{c}" ybr="{d}"/>' for n, a, b, c, d in boxes)
        frames.append(f'<image name="{name}.png" width="{WIDTH}" height="{HEIGHT}">{drawn}</image>')
    if kind == "yolo":
        write("data.yaml", f"names: {list(CLASSES[::-1])}\n")
    elif kind == "coco":
        write("instances.json", json.dumps(coco(made)))
    elif kind == "cvat":
        write("annotations.xml", f"<annotations>{''.join(frames)}</annotations>")
    return root
