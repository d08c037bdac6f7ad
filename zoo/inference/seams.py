"""Joining the boxes that neighbouring tiles give for one piece of damage."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from zoo.groups import Groups
from zoo.imaging.boxes import Boxes, shared_area, sides

AGREEMENT = 0.5  # of the smaller box, within the strip that both tiles see


def merge_tiles(found: Sequence[Sequence[Boxes]], down: Sequence[slice], across: Sequence[slice]) -> Boxes:
    """The boxes of a photo, best first, from those of its tiles, each in its own pixels, by row and column.

    Two boxes of a class are one if they agree where their tiles overlap. Each is joined only to its best match in a
    neighbour, so parallel cracks stay apart. A joined box spans its parts and has their best score.
    """
    places = list(product(range(len(down)), range(len(across))))
    frames = {(r, c): np.array([across[c].start, down[r].start, across[c].stop, down[r].stop]) for r, c in places}
    tiles = {(r, c): found[r][c]._replace(corners=found[r][c].corners + frames[r, c][[0, 1, 0, 1]]) for r, c in places}
    first = dict(zip(places, np.cumsum([0, *(len(tile.scores) for tile in tiles.values())]).tolist(), strict=False))
    boxes = Boxes.joined(list(tiles.values()))
    groups = Groups[int]()
    for here, step in product(places, ((0, 1), (1, -1), (1, 0), (1, 1))):
        there = (here[0] + step[0], here[1] + step[1])
        if there not in tiles or not (len(tiles[here].scores) and len(tiles[there].scores)):
            continue
        low, high = (
            np.maximum(frames[here], frames[there])[[0, 1, 0, 1]],
            np.minimum(frames[here], frames[there])[[2, 3, 2, 3]],
        )
        ours, theirs = (tiles[place].corners.clip(low, high) for place in (here, there))
        shared = shared_area(ours, theirs) * (tiles[here].classes[:, None] == tiles[there].classes)
        areas = sides(ours).prod(axis=1)[:, None], sides(theirs).prod(axis=1)
        match = shared / (areas[0] + areas[1] - shared + 1e-9) * (shared > AGREEMENT * np.minimum(*areas))
        mutual = (match > 0) & (match == match.max(axis=0)) & (match == match.max(axis=1, keepdims=True))
        for one, other in np.argwhere(mutual).tolist():
            groups.join(first[here] + one, first[there] + other)
    leaders = np.array([groups.leader(index) for index in range(len(boxes.scores))], int)
    np.minimum.at(boxes.corners[:, :2], leaders, boxes.corners[:, :2].copy())
    np.maximum.at(boxes.corners[:, 2:], leaders, boxes.corners[:, 2:].copy())
    np.maximum.at(boxes.scores, leaders, boxes.scores.copy())
    return boxes.take(np.unique(leaders)).best_first()
