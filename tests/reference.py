"""Slow, obvious implementations that share no code with the package."""

import contextlib
import copy
import io
import itertools
import math

import numpy as np
from scipy import ndimage


def overlap(a, b, metric="iou"):
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    area_a, area_b = ((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b))
    union = area_a + area_b - shared
    iou = shared / union if union else 0
    width, height = max(a[2], b[2]) - min(a[0], b[0]), max(a[3], b[3]) - min(a[1], b[1])
    if metric == "iou":
        return iou
    if metric == "ios":
        return max(overlap(a, b, "ioa"), overlap(b, a, "ioa"))
    if metric == "ioa":
        return shared / area_a if area_a else 0
    if metric == "dice":
        return 2 * shared / (area_a + area_b) if shared else 0
    if metric == "giou":
        return iou - (1 - union / (width * height) if width * height else 0)
    distance = ((a[0] + a[2] - b[0] - b[2]) / 2) ** 2 + ((a[1] + a[3] - b[1] - b[3]) / 2) ** 2
    diou = iou - (distance / (width**2 + height**2) if distance else 0)
    v = 4 / math.pi**2 * (math.atan2(a[2] - a[0], a[3] - a[1]) - math.atan2(b[2] - b[0], b[3] - b[1])) ** 2
    return diou if metric == "diou" or not v else diou - v * v / (1 - iou + v)


def nms(boxes, scores, threshold, groups=None, metric="iou", method="hard", sigma=0.5, floor=-math.inf):
    """The kept rows, best first; every row's final score; and who removed whom."""
    scores, groups = list(scores), [0] * len(scores) if groups is None else groups
    waiting, kept, by = [n for n in range(len(scores)) if scores[n] >= floor], [], {}
    while waiting:
        best = max(waiting, key=lambda n: (scores[n], -n))
        kept.append(best)
        waiting.remove(best)
        for other in [n for n in waiting if groups[n] == groups[best]]:
            value = overlap(boxes[other], boxes[best], metric)
            if method == "soft-gaussian":
                scores[other] *= math.exp(-(max(value, 0) ** 2) / sigma)
            elif method == "soft-linear" and value > threshold:
                scores[other] *= 1 - value
            if (value > threshold) if method == "hard" else (scores[other] < floor):
                waiting.remove(other)
                by[other] = best
    return kept, scores, by


def box_of(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] if len(rows) else [0, 0, 0, 0]


def mask_iou(a, b):
    return (a & b).sum() / max((a | b).sum(), 1)


def class_ious(truths, preds, classes, ignore=255):
    true, predicted = (np.concatenate([np.ravel(image) for image in side]) for side in (truths, preds))
    true, predicted = true[true != ignore], predicted[true != ignore]
    present = [((true == k) | (predicted == k)).any() for k in range(classes)]
    return [mask_iou(true == k, predicted == k) if present[k] else None for k in range(classes)]


def mean(values):
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined)


def band(mask, steps):
    return mask & ~ndimage.binary_erosion(mask, np.ones((3, 3)), iterations=steps, border_value=0)


def pycocotools_eval(truth, results, kind="bbox"):
    """The twelve figures, and each category's AP by id; None where pycocotools says -1."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO()
        coco.dataset = {"info": {}} | copy.deepcopy(truth)  # 2.0.10 needs `info`
        coco.createIndex()
        run = COCOeval(coco, coco.loadRes(copy.deepcopy(results)), kind)
        run.evaluate()
        run.accumulate()
        run.summarize()
    by_class = run.eval["precision"][:, :, :, 0, -1].mean(axis=(0, 1))
    figures, by_class = ([None if value == -1 else value for value in each] for each in (run.stats, by_class))
    return figures, dict(zip(run.params.catIds, by_class, strict=True))


def voc_ap(truths, detections, threshold, eleven_points):
    """One class. Truths are (image, box, difficult); detections are (image, box, score), by image."""
    taken, outcomes = set(), []
    for image, box, _ in sorted(detections, key=lambda row: -row[2]):
        grown = [box[0], box[1], box[2] + 1, box[3] + 1]
        values = [overlap(grown, [b[0], b[1], b[2] + 1, b[3] + 1]) * (i == image) for i, b, _ in truths]
        best = int(np.argmax(values))
        if values[best] >= threshold and truths[best][2]:
            continue
        outcomes.append(values[best] >= threshold and best not in taken)
        taken |= {best} if outcomes[-1] else set()
    total, found = sum(not difficult for *_, difficult in truths), np.cumsum(outcomes)
    recall, precision = found / total, found / np.arange(1, len(found) + 1)
    if eleven_points:
        return np.mean([max(precision[recall >= level], default=0) for level in np.linspace(0, 1, 11)])
    return sum(precision[n:].max() for n, hit in enumerate(outcomes) if hit) / total


COCO_FIGURES = [
    "ap",
    "ap50",
    "ap75",
    "ap_small",
    "ap_medium",
    "ap_large",
    "ar1",
    "ar10",
    "ar100",
    "ar_small",
    "ar_medium",
    "ar_large",
]  # in the order of pycocotools' `stats`


def surface_figures(truth, pred, spacing, tolerance=1):
    """Every voxel against every other."""

    def surface(mask):
        padded, steps = np.pad(mask, 1), np.vstack([np.eye(mask.ndim, dtype=int), -np.eye(mask.ndim, dtype=int)])
        voxels = [each for each in np.argwhere(mask) if not all(padded[tuple(each + 1 + step)] for step in steps)]
        return np.array(voxels) * spacing

    if not truth.any() or not pred.any():
        diagonal = np.linalg.norm(np.multiply(truth.shape, spacing)) if (truth | pred).any() else None
        return dict.fromkeys(("hd", "hd95", "pooled", "assd"), diagonal) | {"nsd": diagonal and 0}
    gaps = np.linalg.norm(surface(truth)[:, None] - surface(pred), axis=2)
    sides = gaps.min(axis=1), gaps.min(axis=0)
    both = np.concatenate(sides)
    return {
        "hd": both.max(),
        "hd95": max(np.percentile(each, 95) for each in sides),
        "pooled": np.percentile(both, 95),
        "assd": both.mean(),
        "nsd": (both <= tolerance + 1e-9).mean(),
    }


def best_matching(truth, pred, threshold):
    """The count and the summed IoU of the matches, in each of the best one-to-one pairings of two label images."""
    masks = [[side == label for label in np.unique(side[side > 0])] for side in (truth, pred)]
    ious = np.zeros((max(map(len, masks)),) * 2)
    ious[: len(masks[0]), : len(masks[1])] = [[(a & b).sum() / (a | b).sum() for b in masks[1]] for a in masks[0]]
    pairings = [ious[range(len(ious)), order] for order in itertools.permutations(range(len(ious)))]
    merits = [((each >= threshold).sum(), round(each.sum(), 9)) for each in pairings]
    best = max(merits)
    return best[0], [
        each[each >= threshold].sum() for each, merit in zip(pairings, merits, strict=True) if merit == best
    ]


def panoptic_counts(truth, pred, truth_segments, pred_segments):
    """[TP, FP, FN, summed IoU] by category, mask by mask, after Kirillov et al. 2019."""
    counts, matched = {}, set()
    for own in truth_segments:
        for other in pred_segments:
            a, b = truth == own["id"], (pred == other["id"]) & (truth != 0)
            if not own["iscrowd"] and own["category_id"] == other["category_id"] and (a & b).sum() > (a | b).sum() / 2:
                counts.setdefault(own["category_id"], np.zeros(4))[[0, 3]] += 1, (a & b).sum() / (a | b).sum()
                matched |= {("truth", own["id"]), ("pred", other["id"])}
        if not own["iscrowd"] and ("truth", own["id"]) not in matched:
            counts.setdefault(own["category_id"], np.zeros(4))[2] += 1
    for other in pred_segments:
        crowds = [
            each["id"] for each in truth_segments if each["iscrowd"] and each["category_id"] == other["category_id"]
        ]
        if ("pred", other["id"]) not in matched and np.isin(
            truth[pred == other["id"]], [0, *crowds[-1:]]
        ).mean() <= 0.5:
            counts.setdefault(other["category_id"], np.zeros(4))[1] += 1
    return counts
