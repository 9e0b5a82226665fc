"""mIoU from files: count every pair of masks, and then interpret the counts together."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from iou_cli.arrays import defined_mean, optional
from iou_cli.dataset.kinds import holds_shapes
from iou_cli.dataset.pairing import Pairing, list_label_images, pair_masks
from iou_cli.dataset.photos import find_photos, list_photos, shrunk, unreadable_photo_warning
from iou_cli.errors import InputError, counted
from iou_cli.execute import Executor
from iou_cli.files.folders import File
from iou_cli.formats.masks.colour_runs import is_in_colour
from iou_cli.formats.masks.reader import PixelRules
from iou_cli.labels.reading import label_files, label_rules
from iou_cli.labels.rules import LabelRules
from iou_cli.labels.semantic import interpret
from iou_cli.limits import GALLERY_IMAGES
from iou_cli.measure.boundary import DIAGONAL_SHARE
from iou_cli.measure.counts import CountTable
from iou_cli.metrics.miou.options import MiouOptions
from iou_cli.metrics.miou.pixels import ClassMaps, PairReader
from iou_cli.metrics.miou.result import MiouResult
from iou_cli.metrics.miou.scores import score_labelled
from iou_cli.options.reading import LabelOptions, PairingOptions


def evaluate_miou(options: MiouOptions) -> MiouResult:
    rules, executor = label_rules(options), Executor.of(options)
    pairing, rules, notes = _pair_inputs(options, rules)
    pairs, photos = pairing.pairs, [] if options.images is None else list_photos(Path(options.images))
    truth_names, pred_names = [truth.name for truth, _ in pairs], [(pred or truth).name for truth, pred in pairs]
    of_truth, of_pred = (replace(PixelRules.of(options, n), pillow_only=options.engine == "sklearn") for n in (0, 1))
    reader = PairReader(of_truth, of_pred, options.resize, few_labels=not rules.binarises)
    if not rules.binarises and not of_truth.pillow_only:
        in_colour = (isinstance(each, File) and is_in_colour(each.path, options.max_pixels) for each in pairs[0])
        reader = replace(reader, tries_runs=all(in_colour))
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
    warnings += [warning for each in seen for warning in each.warnings][:1]
    warnings += _drop_unreadable(photo_of, result.worst_images(GALLERY_IMAGES) if photo_of else [])
    settings: dict[str, Any] = {
        "split": options.split is not None,
        "boundary": {"diagonal_share": DIAGONAL_SHARE, "ignored": "removed from both"} if options.boundary else None,
        "bootstrap": None,
    }
    if notes:
        settings["notes"] = notes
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


def _pair_inputs(options: MiouOptions, rules: LabelRules) -> tuple[Pairing, LabelRules, list[str]]:
    """The pairs, the rules with what any shapes say of their classes, and notes on how those were painted."""
    paths, preset = [Path(options.truth), Path(options.pred)], rules.preset
    if preset and preset.truth_folder and (paths[0] / preset.truth_folder).is_dir():
        paths[0] /= preset.truth_folder
    suffixes = options.truth_suffix, options.pred_suffix
    is_painted = [not suffixes[n] and holds_shapes(path, options.format_of(n)) for n, path in enumerate(paths)]
    if not any(is_painted):
        truth, pred = map(list_label_images, paths, suffixes)
        return pair_masks(truth, pred, options, preset), rules, []
    from iou_cli.dataset.painting import list_with_paintings

    painted = list_with_paintings(paths, is_painted, options, rules.declared_classes)
    pairing = pair_masks(painted.listings[0], painted.listings[1], options, preset)
    pairing.warnings[:0], pairing.files = painted.warnings, pairing.files + painted.files
    sides = [
        replace(side, holds_class_ids=own) for side, own in zip((rules.truth, rules.pred), is_painted, strict=True)
    ]
    return pairing, replace(rules, truth=sides[0], pred=sides[1], name_hints=painted.class_names), painted.notes


def _drop_unreadable(photos: dict[int, File], shown: list[int]) -> Iterator[str]:
    for image in set(shown) & set(photos):
        try:
            shrunk(photos[image], (1, 1))
        except InputError as error:
            yield unreadable_photo_warning(photos.pop(image), error)
