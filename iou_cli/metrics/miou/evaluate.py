"""mIoU from files: count every pair of masks, and then interpret the counts together."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from iou_cli.arrays import defined_mean, optional
from iou_cli.dataset.pairing import pair_masks
from iou_cli.dataset.photos import find_photos, list_photos
from iou_cli.errors import counted
from iou_cli.execute import Executor
from iou_cli.formats.masks.reader import PixelRules
from iou_cli.labels.reading import label_files, label_rules
from iou_cli.labels.semantic import interpret
from iou_cli.measure.boundary import DIAGONAL_SHARE
from iou_cli.measure.counts import CountTable
from iou_cli.metrics.miou.options import MiouOptions
from iou_cli.metrics.miou.pixels import ClassMaps, PairReader
from iou_cli.metrics.miou.result import MiouResult
from iou_cli.metrics.miou.scores import score_labelled
from iou_cli.options.reading import LabelOptions, PairingOptions


def evaluate_miou(options: MiouOptions) -> MiouResult:
    rules, executor = label_rules(options), Executor.of(options)
    pairing = pair_masks(Path(options.truth), Path(options.pred), options, rules.preset)
    pairs, photos = pairing.pairs, [] if options.images is None else list_photos(Path(options.images))
    truth_names, pred_names = [truth.name for truth, _ in pairs], [(pred or truth).name for truth, pred in pairs]
    of_truth, of_pred = (replace(PixelRules.of(options, n), pillow_only=options.engine == "sklearn") for n in (0, 1))
    reader = PairReader(of_truth, of_pred, options.resize, few_labels=not rules.binarises)
    seen = executor.map(reader.count, pairs, portable=True)

    raw = CountTable.of([each.counts for each in seen])
    rules = rules.for_files(truth_names[0], pred_names[0])
    truth_files, pred_files = (truth_names, [each.truth for each in seen]), (pred_names, [each.pred for each in seen])
    labelled = interpret(raw, truth_files, pred_files, rules)
    result = score_labelled(labelled, options.exclude, truth_names, [each.fingerprint for each in seen])

    warnings = pairing.warnings + result.warnings
    if resized := [name for name, each in zip(truth_names, seen, strict=True) if each.resized]:
        warnings.append(f"{counted(len(resized), 'prediction')} resized to the truth, such as {resized[0]}.")
    if rules.preset and rules.preset.holds_no_classes(pairs[0][0].path):
        warnings.append(
            f"The masks in {rules.preset.classless_folder} number the objects, but were read as classes. "
            f"Score {rules.preset.truth_folder} instead."
        )
    photo_of = find_photos(truth_names, photos, rules.preset)
    if photos and not photo_of:
        warnings.append(f"No picture in --images has the name of a mask, such as {truth_names[0]}, so none is shown.")
    settings = {
        "split": options.split is not None,
        "boundary": {"diagonal_share": DIAGONAL_SHARE, "ignored": "removed from both"} if options.boundary else None,
        "bootstrap": None,
    }
    inputs = [*pairing.files, *(photo.path for photo in photos), *label_files(options)]
    class_maps = ClassMaps(reader, pairs, raw, labelled, photo_of)
    result = replace(
        result,
        settings=result.settings | options.settings(LabelOptions, PairingOptions, MiouOptions) | settings,
        warnings=warnings,
        inputs=inputs if options.split is None else [*inputs, str(options.split)],
        class_maps=class_maps,
    )
    if not options.boundary:
        return result
    iou = class_maps.boundary_iou(executor)
    mean = optional(defined_mean(iou[np.array([each.in_mean for each in result.classes], bool)]))
    return replace(result, boundary_miou=mean).with_class_column("boundary_iou", [optional(value) for value in iou])
