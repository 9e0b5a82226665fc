"""From the label options, as users give them, to the `LabelRules` that a `Resolver` applies.

The files that the options name are read here. `note_meaning` puts what such a file meant into the run's record, so that
the run can be repeated without the file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from iou_cli.errors import InputError, require_choice
from iou_cli.files.ledger import note_meaning
from iou_cli.files.text import read_text
from iou_cli.labels.class_lists import names_a_file, read_classes
from iou_cli.labels.ignored_words import ignored_words
from iou_cli.labels.presets import load_preset
from iou_cli.labels.rules import LabelRules, Preset, SideRules
from iou_cli.labels.typed_labels import HEX_COLOUR, read_label, read_map
from iou_cli.measure.pair_counts import VOID
from iou_cli.options.declare import for_input
from iou_cli.options.reading import LabelOptions, MapOption

# The positions of the inputs, for options that may be given once for each.
_TRUTH = 0
_PRED = 1


def label_rules(options: LabelOptions) -> LabelRules:
    """The rules that all of the label options give, --ignore included."""
    rules = rules_before_ignoring(options)
    return ignoring(rules, ignored_words(options.ignore))


def rules_before_ignoring(options: LabelOptions, roles: tuple[str, str] = ("truth", "prediction")) -> LabelRules:
    """The rules without --ignore, which may name classes that are known only once the inputs are open.

    `roles` is what messages call the two inputs.
    """
    encoding = options.encoding_of(_TRUTH)
    preset = None if options.dataset is None else load_preset(options.dataset)
    classes = None if options.classes is None else read_classes(options.classes, encoding)
    if classes:
        note_meaning("classes", classes)
    palette = None
    if options.palette is not None:
        from iou_cli.labels.palettes import read_palette

        palette = read_palette(Path(options.palette), encoding, classes)

    truth_role, pred_role = roles
    rules = LabelRules(
        truth=SideRules(
            truth_role,
            "--truth",
            scheme=options.truth_ids,
            cutoff=for_input(options.cutoff, _TRUTH),
            reduce_zero_label=options.reduce_zero_label,
        ),
        pred=SideRules(pred_role, "--pred", scheme=options.pred_scheme, cutoff=for_input(options.cutoff, _PRED)),
        classes=classes,
        binary=options.binary,
        palette=palette,
        preset=preset,
        ignore_unknown_colours=options.unknown_colours == "ignore",
    )

    # The maps come last, because they may use the names of the classes.
    class_names = rules.declared_classes or {}
    _check_scheme(rules.truth, preset)
    truth = _with_label_map(rules.truth, options.truth_map, class_names, encoding)
    _check_scheme(rules.pred, preset)
    pred = _with_label_map(rules.pred, options.pred_map, class_names, encoding)
    return _with_nnunet_rules(replace(rules, truth=truth, pred=pred), options)


def _check_scheme(side: SideRules, preset: Preset | None) -> None:
    """Refuse a --truth-ids or --pred-ids that is not one of the data set's ways of numbering its classes."""
    if side.scheme is None:
        return
    if preset is None:
        raise InputError(f"{side.flag}-ids picks one of a data set's id schemes, so it needs --dataset.")
    require_choice(f"{side.flag}-ids for {preset.name}", side.scheme, preset.schemes)


def _with_label_map(side: SideRules, given: MapOption | None, classes: Mapping[int, str], encoding: str) -> SideRules:
    """One input's rules, with its --truth-map or --pred-map if that is given."""
    if given is None:
        return side
    label_map = read_map(given, classes, f"{side.flag}-map", encoding)
    option = "truth_map" if side.is_truth else "pred_map"
    as_option_value = {source: None if target == VOID else target for source, target in label_map.items()}
    note_meaning(option, as_option_value)
    return replace(side, label_map=label_map)


def _with_nnunet_rules(rules: LabelRules, options: LabelOptions) -> LabelRules:
    """The rules, with the ignore label and the regions of nnU-Net's dataset.json if --classes names one."""
    path = str(options.classes)
    if not names_a_file(options.classes) or not path.lower().endswith(".json"):
        return rules
    from iou_cli.files.json import parse_json
    from iou_cli.labels.nnunet import nnunet_labels

    text = read_text(Path(path), options.encoding_of(_TRUTH))
    nnunet = nnunet_labels(parse_json(text.encode()))
    if not nnunet:
        return rules

    if nnunet.ignore is not None:
        rules = replace(rules, ignore=(nnunet.ignore,))
        also_ignored = ignored_words(options.ignore) or []
        note_meaning("ignore", [nnunet.ignore, *also_ignored])
    return replace(rules, regions=nnunet.regions)


def ignoring(rules: LabelRules, words: Sequence[Any] | None) -> LabelRules:
    """The rules, with the numbers, names and colours in `words` ignored too. `words` is from `ignored_words`."""
    if words is None:
        return rules
    class_names = rules.declared_classes or rules.name_hints
    class_of_colour = rules.colours.class_of if rules.colours else {}

    class_ids = set(rules.ignore or ())
    colours_of_no_class = set()
    for word in words:
        label = read_label(word, class_names, "--ignore")
        is_colour = HEX_COLOUR.fullmatch(str(word).strip())
        if not is_colour:
            class_ids |= _classes_meant_by(label, rules.preset)
        elif class_of_colour.get(label, VOID) != VOID:
            class_ids.add(class_of_colour[label])
        else:
            colours_of_no_class.add(label)
    return replace(rules, ignore=tuple(sorted(class_ids)), ignored_colours=tuple(sorted(colours_of_no_class)))


def _classes_meant_by(number: int, preset: Preset | None) -> set[int]:
    """The ids that a number in --ignore stands for, which is usually the number itself.

    One that is no class id of the data set, such as Cityscapes' label id 26, stands for the class that is stored so.
    The first number past the classes does not, because models commonly write it for void.
    """
    if preset is None or 0 <= number <= len(preset.palette.names):
        return {number}
    stored_so = {scheme.get(number, VOID) for scheme in preset.schemes.values()} - {VOID}
    return stored_so or {number}
