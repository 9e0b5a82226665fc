"""From counts of stored values to counts of classes, with the whole data set in view."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, listed, quoted
from iou_cli.labels.colours import Side, settle_colours
from iou_cli.labels.diagnoses import diagnose
from iou_cli.labels.rules import DEFAULT_IGNORE, Encoding, LabelMap, LabelRules, SideRules
from iou_cli.labels.schemes import apply_map, apply_schemes
from iou_cli.measure.counts import VOID, CountTable, check_class_count
from iou_cli.measure.pixels import colour_name

# For each image, a file's name and how it stores its labels (None where it is missing).
Sources = tuple[Sequence[str], Sequence[Encoding | None]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """`table` has the raw table's rows, with positions in `ids` for values; `len(ids)` stands for no class."""

    table: CountTable
    ids: list[int]
    names: list[str]
    included: Array  # in the mean
    settings: dict[str, Any]
    warnings: list[str]


def interpret(raw: CountTable, truth_files: Sources, pred_files: Sources, rules: LabelRules) -> Labelled:
    truth = Side("truth", raw.truth, raw.image, *truth_files)
    pred = Side("prediction", raw.pred, raw.image, *pred_files)
    sides = ((truth, rules.truth), (pred, rules.pred))
    warnings = settle_colours(truth, pred, rules, raw.pixels)
    for side, side_rules in sides:
        warnings += _binarise(side, side_rules, rules) + _look_up_colours(side, side_rules, rules)
    schemes: list[str | None] = [None, None]
    if rules.preset:
        schemes, guesses = apply_schemes(truth, pred, raw, rules)
        warnings += guesses
    ignored = rules.ignored
    white_is_foreground = not rules.any_given and _are_black_and_white(truth, pred)
    if white_is_foreground:
        truth.values, pred.values, ignored = apply_map(truth.values, {255: 1}), apply_map(pred.values, {255: 1}), ()
        warnings.append(
            "These are 0/255 masks, so 255 was read as foreground (class 1) and nothing was ignored. "
            "--binary says so explicitly; --ignore 255 treats 255 as void."
        )
    if rules.reduce_zero_label:
        stays = (truth.values < 0) | ((truth.values >= DEFAULT_IGNORE) & np.isin(truth.values, ignored))
        truth.values = np.where(truth.values == 0, VOID, truth.values - ~stays)
    for side, side_rules in sides:
        if side_rules.label_map is not None and (rules.colours or not side.is_classes):
            side.values = apply_map(side.values, side_rules.label_map)
    stored = truth.seen(), pred.seen()
    for side in (truth, pred):
        if not side.is_colour or rules.ignore is not None:  # as a colour, 255 is pure red
            side.values = np.where(np.isin(side.values, ignored), VOID, side.values)
    table = CountTable(raw.images, raw.image, truth.values, pred.values, raw.pixels)
    diagnoses = diagnose(table.totals(), stored, (truth.is_colour, pred.is_colour), rules, ignored)
    classes = _classes(truth, pred, rules, diagnoses)
    ids, names = sorted(classes), [classes[each] for each in sorted(classes)]
    excluded = sorted({find_class(each, classes, "--exclude") for each in rules.exclude})
    settings = {
        "dataset": rules.preset and rules.preset.name,
        "classes": names if rules.declared_classes else None,
        "ignore": [] if truth.is_colour and pred.is_colour and rules.ignore is None else list(ignored),
        "exclude": excluded,
        "reduce_zero_label": rules.reduce_zero_label,
        "truth_map": _map_setting(rules.truth.label_map),
        "pred_map": _map_setting(rules.pred.label_map),
        "truth_ids": schemes[0],
        "pred_ids": schemes[1],
        "palette": rules.palette and _map_setting(rules.palette.class_of, colours=True),
        "unknown_colours": "ignore" if rules.ignore_unknown_colours else "error",
        "binary": rules.binary,
        "cutoff": [rules.truth.cutoff, rules.pred.cutoff],
        "foreground_255": white_is_foreground,
    }
    return Labelled(
        CountTable(raw.images, raw.image, _positions(truth.values, ids), _positions(pred.values, ids), raw.pixels),
        ids,
        names,
        ~np.isin(ids, excluded),
        settings,
        warnings + diagnoses,
    )


def find_class(wanted: str, classes: Mapping[int, str], option: str) -> int:
    """A class's id, from its name or its id."""
    for matches in (
        [each for each, name in classes.items() if name == wanted],
        [each for each, name in classes.items() if wanted.casefold() in (name.casefold(), str(each))],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{option}: {quoted(wanted)} names classes {listed(matches)}. Give the id.")
    known = f"The classes are {listed(classes.values(), 25)}." if classes else "Name the classes with --classes."
    raise InputError(f"{option}: there is no class {quoted(wanted)}. {known}")


def _binarise(side: Side, side_rules: SideRules, rules: LabelRules) -> list[str]:
    cutoff = side_rules.cutoff
    if not rules.binary and cutoff is None:
        return []
    stays = (side.values == VOID) | np.isin(side.values, rules.ignored) | side.rows_of("fractions")
    seen, warnings = side.seen(~stays), []
    if cutoff is not None and seen and max(seen) < cutoff and max(seen) > 0:
        if max(seen) == 1:
            return [f"The {side.role} holds only 0 and 1, so it was left as it is instead of cut at {cutoff:g}."]
        warnings.append(
            f"No {side.role} value reaches --cutoff {cutoff:g}, so it is all background. "
            "Give --cutoff twice for a level on each side."
        )
    side.values = np.where(stays, side.values, side.values != 0 if cutoff is None else side.values >= cutoff)
    side.is_colour = False
    return warnings


def _look_up_colours(side: Side, side_rules: SideRules, rules: LabelRules) -> list[str]:
    class_of = rules.colours.class_of if rules.colours else side_rules.label_map
    if not side.is_colour or class_of is None:
        return []
    unknown = sorted(side.seen() - {*class_of, *(rules.ignore or ())})
    warnings = [rules.colours.caveat] if rules.colours and rules.colours.caveat else []
    if unknown:
        where = side.file_holding(side.values == unknown[0])
        if not rules.ignore_unknown_colours:
            raise unknown_colour_error(where, unknown)
        warnings.append(f"The {side.role}'s unknown colours were ignored: {listed(map(colour_name, unknown))}.")
    side.values = apply_map(side.values, dict.fromkeys(side.seen(), VOID) | dict(class_of))
    side.is_colour, side.is_classes = False, True
    return warnings


def unknown_colour_error(file: str, colours: list[int]) -> InputError:
    first = colours[0]
    others = f" Also unknown: {listed(map(colour_name, colours[1:]))}." if colours[1:] else ""
    return InputError(
        f"{file}: the colour {colour_name(first)} ({first & 255}, {first >> 8 & 255}, {first >> 16}) is not in the "
        f"palette.{others} Add it, or use --unknown-colours ignore."
    )


def _are_black_and_white(truth: Side, pred: Side) -> bool:
    seen = truth.seen(), pred.seen()
    return (
        not (truth.is_colour or pred.is_colour)
        and all(side <= {0, 1} or side <= {0, 255} for side in seen)
        and any(255 in side for side in seen)
    )


def _classes(truth: Side, pred: Side, rules: LabelRules, diagnoses: list[str]) -> Mapping[int, str]:
    valid = truth.values != VOID
    declared = rules.declared_classes
    if declared is None:
        seen = [side.seen(valid) for side in (truth, pred)]
        check_class_count(len(seen[0] | seen[1]))
        return {
            value: colour_name(value) if side.is_colour else str(value)
            for side, values in ((pred, seen[1]), (truth, seen[0]))
            for value in values
        }
    for side, flag in ((truth, "--truth-map"), (pred, "--pred-map")):
        if strays := sorted(side.seen(valid) - set(declared)):
            where = side.file_holding(valid & (side.values == strays[0]))
            shown = listed(map(colour_name, strays) if side.is_colour else strays)
            remedy = "Give --palette FILE to say which colour is which class." if side.is_colour else None
            remedy = remedy or " ".join(diagnoses) or f"Check --classes, or use --ignore {strays[0]} or {flag}."
            raise InputError(
                f"{where}: the {side.role} holds {shown}, outside the {len(declared)} classes "
                f"({min(declared)} to {max(declared)}). {remedy}"
            )
    return declared


def _positions(values: Array, ids: list[int]) -> Array:
    position = np.searchsorted(ids, values)
    return np.where(np.array([*ids, VOID])[position] == values, position, len(ids))


def _map_setting(label_map: LabelMap | None, colours: bool = False) -> dict[str, int | str] | None:
    if label_map is None:
        return None
    return {
        colour_name(source) if colours else str(source): "ignore" if target == VOID else target
        for source, target in sorted(label_map.items())
    }
