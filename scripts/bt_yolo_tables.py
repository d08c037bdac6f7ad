"""BT-YOLO's ablation and claims, from the results files. make_cards.py writes them."""

from collections.abc import Sequence

from zoo.evaluation.results import Results

PAGE = "bt-yolo-tables.md"
# Each recipe, with the paper's name for its row and the mAP that the paper reports on its own data.
ROWS = {
    "yolov5s.ablation-plain": ("YOLOv5s", 0.867),
    "yolov5s.ablation-bot": ("+BoT", 0.949),
    "yolov5s.ablation-dw-bot": ("+DW+BoT", 0.928),
    "yolov5s.ablation-simam": ("+DW+BoT+SimAM", 0.932),
    "yolov5s.ablation-diou": ("+DW+BoT+SimAM+DIoU", 0.930),
    "yolov5s.ablation-siou": ("+DW+BoT+SimAM+SIoU", 0.947),
}
# A change, as the rows before and after it.
CHANGES = {
    "BoT": (0, 1),
    "Depthwise convolutions": (1, 2),
    "SimAM": (2, 3),
    "DIoU": (3, 4),
    "SIoU": (3, 5),
    "All four": (0, 5),
}


def build(entries: Sequence[Results]) -> dict[str, bytes]:
    """The page, by name, once every row has results."""
    by_name = {results.model.name: results for results in entries}
    if not ROWS.keys() <= by_name.keys():
        return {}
    rows = [by_name[name] for name in ROWS]
    ((steps, batch),) = {(row.model.training["steps"], row.model.training["batch"]) for row in rows}
    lines = [
        "# BT-YOLO's ablation, rerun",
        "",
        f"Each row trained from scratch on the same **short budget**, {steps:,} steps of {batch}, with one seed. "
        "Scores are on RDD2022's test rows. The paper trained pretrained networks for 300 epochs on its own "
        "unpublished labels, so only the direction of a change compares. "
        "[The method](../docs/bt-yolo.md) has the rest.",
        "",
        "| Row | Precision | Recall | mAP50 (95%) | mAP50-95 | Parameters | GFLOP | The paper's mAP |",
        "|---|--:|--:|--:|--:|--:|--:|--:|",
    ]
    for row, (title, published) in zip(rows, ROWS.values(), strict=True):
        assert row.cost
        scores, (low, high) = row.metrics, row.intervals["map50"]
        lines.append(
            f"| {title} | {scores['precision']:.3f} | {scores['recall']:.3f} | {scores['map50']:.3f} ({low:.3f} to "
            f"{high:.3f}) | {scores['map50_95']:.3f} | "
            f"{row.cost['parameters']:,} | {row.cost['gflop']:.2f} | {published:.3f} |"
        )
    lines += ["", "| Change in mAP50 from | The paper | Here | Do the intervals part? |", "|---|--:|--:|---|"]
    published = [score for _, score in ROWS.values()]
    for title, (before, after) in CHANGES.items():
        lower, upper = sorted(rows[index].intervals["map50"] for index in (before, after))
        here = rows[after].metrics["map50"] - rows[before].metrics["map50"]
        apart = "yes" if lower[1] < upper[0] else "no"
        lines.append(f"| {title} | {published[after] - published[before]:+.3f} | {here:+.3f} | {apart} |")
    return {PAGE: "\n".join([*lines, ""]).encode()}
