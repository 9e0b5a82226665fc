"""Which of a data set's id schemes each side uses, decided over the whole data set."""

from itertools import product

import numpy as np

from iou_cli.arrays import Array, encode
from iou_cli.errors import InputError, listed
from iou_cli.labels.colours import Side
from iou_cli.labels.rules import LabelMap, LabelRules, Preset, SideRules
from iou_cli.measure.counts import VOID, CountTable

FLAGS = {"truth": "--truth-ids", "prediction": "--pred-ids"}


def apply_map(values: Array, label_map: LabelMap) -> Array:
    """All replacements happen at once, so two labels can swap. Other values stay."""
    stored, codes = encode(values)
    return np.array([label_map.get(value, value) for value in stored.tolist()], np.int64)[codes]


def apply_schemes(truth: Side, pred: Side, table: CountTable, rules: LabelRules) -> tuple[list[str | None], list[str]]:
    """Renumber both sides to the preset's class ids. Returns the two schemes, and warnings for any guess."""
    preset = rules.preset
    assert preset
    # With --reduce-zero-label or a map, the user has said how that side is numbered.
    truth_options = _fitting(truth, rules.truth, preset, preset.truth_schemes, rules.ignored, rules.reduce_zero_label)
    pred_options = _fitting(pred, rules.pred, preset, tuple(preset.schemes), rules.ignored, False)
    totals = CountTable(table.images, table.image, truth.values, pred.values, table.pixels).totals()

    def classes(values: Array, scheme: str | None) -> Array:
        return values if scheme is None else apply_map(values, preset.schemes[scheme])

    accuracy, clean = {}, []
    for choice in product(truth_options, pred_options):
        true, predicted = classes(totals.truth, choice[0]), classes(totals.pred, choice[1])
        valid = (true != VOID) & ~np.isin(true, rules.ignored)
        accuracy[choice] = totals.pixels[valid & (true == predicted)].sum() / max(totals.pixels[valid].sum(), 1)
        if not (valid & (predicted == VOID) & (totals.pred != VOID)).any():
            clean.append(choice)
    # A scheme under which the model predicts void is unlikely. Agreement overrules that only when it is stark.
    choice = clean[0] if clean else next(iter(accuracy))
    best = max(accuracy, key=accuracy.__getitem__)
    if accuracy[best] >= 0.5 and accuracy[best] > 2 * accuracy[choice]:
        choice = best
    warnings = []
    for index, (side, options) in enumerate(((truth, truth_options), (pred, pred_options))):
        rivals = {each[index] for each in clean if each[1 - index] == choice[1 - index]}
        if len(options) > 1 and rivals != {choice[index]}:
            warnings.append(
                f"The {side.role}'s values fit more than one of {preset.name}'s id schemes "
                f"({', '.join(map(str, options))}). They were read as {choice[index]} ids; "
                f"{FLAGS[side.role]} SCHEME forces one."
            )
        side.values = classes(side.values, choice[index])
    return list(choice), warnings


def _fitting(
    side: Side, rules: SideRules, preset: Preset, schemes: tuple[str, ...], ignored: tuple[int, ...], reduced: bool
) -> list[str | None]:
    if side.is_classes or rules.label_map is not None or reduced:
        return [None]
    candidates = (rules.scheme,) if rules.scheme else schemes
    strays = {name: side.seen() - {*preset.schemes[name], *ignored} for name in candidates}
    if all(strays.values()):
        name = min(strays, key=lambda name: len(strays[name]))
        raise InputError(
            f"{side.file_holding(np.isin(side.values, list(strays[name])))}: the {side.role} holds "
            f"{listed(sorted(strays[name]))}, which {preset.name}'s {name} ids do not include. Check --dataset and "
            f"{FLAGS[side.role]}, or relabel with {FLAGS[side.role].replace('ids', 'map')}."
        )
    return [name for name in candidates if not strays[name]]
