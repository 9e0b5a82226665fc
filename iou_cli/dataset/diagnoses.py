"""Signs that two box sources disagree because of how they were read, and not because of the model."""

from collections import Counter

import numpy as np

from iou_cli.arrays import Array, best_in_group
from iou_cli.formats.objects import BoxTable, Label
from iou_cli.formats.tables.builder import short_name
from iou_cli.geometry.boxes import LAYOUTS, from_corners, to_corners
from iou_cli.geometry.pairs import Pairs, overlapping_pairs

_SAMPLE_BOXES = 500
_GOOD_FIT = 0.5


def layout_warning(tables: list[BoxTable], image: list[Array]) -> list[str]:
    """Would one side fit the other far better with its four numbers read another way?

    `image` has each side's codes in the common list of images, negative for a row that is left out.
    """
    if not all(map(len, tables)) or any(table.format == "typed" for table in tables):
        return []
    fewer = int(len(tables[1]) < len(tables[0]))
    count = max(int(side.max()) for side in image) + 1
    sampled = np.zeros(count + 1, bool)
    sampled[image[fewer][:_SAMPLE_BOXES]], sampled[-1] = True, False
    rows = [np.flatnonzero(sampled[side]) for side in image]
    rows[fewer] = rows[fewer][:_SAMPLE_BOXES]
    corners = [table.corners[own] for table, own in zip(tables, rows, strict=True)]

    def fit(boxes: list[Array]) -> float:
        groups = image[fewer][rows[fewer]], image[1 - fewer][rows[1 - fewer]], count
        return float(overlapping_pairs(boxes[fewer], boxes[1 - fewer], 2.0, groups=groups)[1].values.mean())

    if not all(map(len, rows)) or (as_read := fit(corners)) >= 0.6:
        return []
    # A few boxes can fit by chance, so they must fit very well.
    needed = max(_GOOD_FIT if len(rows[fewer]) > 4 else 0.85, 1.5 * as_read)
    for side in sorted((1, 0), key=lambda side: not tables[side].bare):
        table = tables[side]
        for layout in LAYOUTS if table.mask_areas is None else ():
            other = to_corners(from_corners(corners[side], table.layout), layout)
            if layout == table.layout or (other[:, 2:] < other[:, :2]).any():
                continue
            if (better := fit([other if each == side else corners[each] for each in (0, 1)])) >= needed:
                return [
                    f"{short_name(table.source)} was read as {table.layout}, but as {layout} its boxes fit the other "
                    f"input far better (mean best IoU {better:.2f} against {as_read:.2f}). "
                    f"{_remedy(table, layout, side)}"
                ]
    return []


def _remedy(table: BoxTable, layout: str, side: int) -> str:
    if table.bare:
        twice = f"--box-format xyxy --box-format {layout}" if side else f"--box-format {layout} --box-format xyxy"
        return f"Give --box-format {layout}; for that input alone, {twice}."
    if table.format in ("columns", "yolo"):
        return f"Name them {','.join(LAYOUTS[layout])} in --columns."
    return f"--box-format does not override named fields or COCO's bbox, so write them as {table.layout}."


def label_warning(overlaps: Pairs, truth: Array, found: Array, scores: Array, labels: list[Label]) -> list[str]:
    """Are well-placed detections consistently given one other class? A merely poor model errs in many ways."""
    close = overlaps[overlaps.values >= _GOOD_FIT].in_reading_order()
    close = close[best_in_group(close.columns, scores[close.rows])]
    true, predicted = truth[close.columns], found[close.rows]
    if not len(close) or (true == predicted).mean() > 0.25:
        return []
    pairs = Counter(zip(predicted.tolist(), true.tolist(), strict=True))
    usual = {ours: theirs for (ours, theirs), _ in reversed(pairs.most_common())}
    if len(set(usual.values())) < max(2, 0.7 * len(usual)) or sum(map(pairs.__getitem__, usual.items())) < 0.7 * len(
        close
    ):
        return []
    ours, theirs = next(pair for pair, _ in pairs.most_common() if pair[0] != pair[1])
    example = f"well-placed {labels[ours].shown} predictions lie on {labels[theirs].shown} truths, and so on"
    steps = Counter((labels[b].id or 0) - (labels[a].id or 0) for a, b in pairs.elements())
    step, times = steps.most_common(1)[0]
    if abs(step) == 1 and times >= 0.7 * len(close):
        return [f"The category ids look off by one: {example}. Give --names with the model's own list of classes."]
    if len(close) >= 3 * len(usual):
        return [f"The inputs seem to number their classes differently: {example}. Give --names with the model's list."]
    return []
