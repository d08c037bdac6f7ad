"""One generated data set, written as each labelling tool exports it."""

import json
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from skimage.measure import points_in_poly

from zoo.data.synthetic import concrete

WIDTH, HEIGHT = 128, 96
FORMATS = ("masks", "coco", "labelme", "cvat", "yolo")


@dataclass
class Scene:
    name: str
    photo: np.ndarray
    polygons: list  # of (class, N×2 points)

    def mask(self, name="crack"):
        """The pixels whose centres are inside the class's polygons, by scikit-image."""
        height, width = self.photo.shape[:2]
        centres = np.mgrid[:height, :width].reshape(2, -1)[::-1].T + 0.5
        inside = [points_in_poly(centres, points) for own, points in self.polygons if own == name]
        return np.any([np.zeros(len(centres), bool), *inside], axis=0).reshape(height, width)


def scenes(count, spalling=False):
    made = []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        x = np.linspace(rng.uniform(2, 20), WIDTH - rng.uniform(2, 50), 9)
        y = rng.uniform(15, 35) + np.cumsum(rng.normal(0, 4, 9)).clip(-10, 25)
        polygons = [("crack", np.round(np.r_[np.c_[x, y - 2.3], np.c_[x, y + 2.3][::-1]], 2))]
        if spalling:
            corners = np.array([(0, 0), (24, 3), (20, 20), (-2, 17)])
            polygons.append(("spalling", np.round(corners + np.array([rng.uniform(5, 95), 70.2]), 2)))
        scene = Scene(f"p{seed}", concrete(rng, HEIGHT, WIDTH), polygons)
        scene.photo[scene.mask()] //= 3
        scene.photo[scene.mask("spalling")] = (220, 150, 90)
        made.append(scene)
    return made


def save(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray | Image.Image):
        (content if isinstance(content, Image.Image) else Image.fromarray(content)).save(path, **options)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def export(kind, root, made):
    names = sorted({name for scene in made for name, _ in scene.polygons})
    for scene in made:
        save(root / "images" / f"{scene.name}.jpg", scene.photo, quality=95)
    match kind:
        case "masks":
            for scene in made:
                tones = sum(scene.mask(name) * (n if len(names) > 1 else 255) for n, name in enumerate(names, 1))
                save(root / "masks" / f"{scene.name}.png", tones.astype(np.uint8))
            if len(names) > 1:
                save(root / "class_names.txt", "\n".join(["_background_", *names]))
        case "coco":
            images = [
                {"id": n, "file_name": f"{s.name}.jpg", "width": WIDTH, "height": HEIGHT} for n, s in enumerate(made)
            ]
            labels = [
                {"image_id": n, "category_id": names.index(name) + 1, "segmentation": [points.ravel().tolist()]}
                for n, scene in enumerate(made)
                for name, points in scene.polygons
            ]
            categories = [{"id": n, "name": name} for n, name in enumerate(["roboflow-dummy", *names])]
            save(
                root / "annotations/instances.json", {"images": images, "annotations": labels, "categories": categories}
            )
        case "labelme":
            for scene in made:
                shapes = [{"label": name, "points": p.tolist(), "shape_type": "polygon"} for name, p in scene.polygons]
                size = {"imageWidth": WIDTH, "imageHeight": HEIGHT}
                save(
                    root / f"labels/{scene.name}.json",
                    {"shapes": shapes, "imagePath": f"..\\images\\{scene.name}.jpg"} | size,
                )
        case "cvat":
            document = ElementTree.Element("annotations")
            for scene in made:
                image = ElementTree.SubElement(
                    document, "image", name=f"{scene.name}.jpg", width=f"{WIDTH}", height=f"{HEIGHT}"
                )
                for name, points in scene.polygons:
                    ElementTree.SubElement(image, "polygon", label=name, points=";".join(f"{x},{y}" for x, y in points))
            save(root / "annotations.xml", ElementTree.tostring(document, "unicode"))
        case "yolo":
            for scene in made:
                lines = [[names.index(name), *(p / (WIDTH, HEIGHT)).ravel().round(6)] for name, p in scene.polygons]
                save(root / f"labels/{scene.name}.txt", "\n".join(" ".join(map(str, line)) for line in lines))
            save(root / "data.yaml", f"names: {names}")
    return root
