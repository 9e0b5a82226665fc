"""The two inputs of `miou` and `dice` as pairs of label images, which have not been read yet.

A "side" is 0 for the truth and 1 for the predictions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from iou_cli.errors import InputError, listed
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.formats.image_names import stem_of
from iou_cli.formats.masks.labelling import PixelRules
from iou_cli.geometry.segmentation import Segment
from iou_cli.inputs.open.folder_contents import list_masks
from iou_cli.inputs.open.mask_files import list_mask_files
from iou_cli.inputs.open.masks_or_shapes import holds_masks
from iou_cli.inputs.open.slicer_headers import segments_in
from iou_cli.inputs.pairing.against_truth import PairingRules, line_up
from iou_cli.inputs.pairing.image_list import ImageList
from iou_cli.inputs.pairing.label_image_keys import pairing_traits, with_keys
from iou_cli.inputs.pairing.suffixes import match_stems_or_time_lapses
from iou_cli.inputs.photos import photos_for
from iou_cli.inputs.pixels.pair_reader import LabelImage, Pair, PairReader
from iou_cli.inputs.pixels.raster_files import may_be_a_raster
from iou_cli.labels.from_options import ignoring, rules_before_ignoring
from iou_cli.labels.ignored_words import ignored_words
from iou_cli.labels.rules import DEFAULT_IGNORE, LabelRules, SideRules
from iou_cli.labels.segment_names import SegmentClasses, segment_classes
from iou_cli.options.declare import PathLike
from iou_cli.options.scoring import LabelPairOptions
from iou_cli.options.traits import InputTraits, Trait

_NAMES_NEEDED = (
    "with --stack the files are named for their classes, and the other input has none of those names. Give --classes "
    "with the name of each of its values, spelt as the files are."
)


class LabelPairs(NamedTuple):
    """The pairs to be scored, and how to read them."""

    pairs: list[Pair]
    rules: LabelRules  # with what any shapes say of their classes
    segment_classes: SegmentClasses  # for the files that name their segments
    reader: PairReader
    photos: Mapping[int, File]  # by the pair's position
    notes: list[str]
    findings: list[Finding]
    traits: InputTraits


class _ListedInputs(NamedTuple):
    truth: ImageList
    pred: ImageList
    class_names: dict[int, str]  # by id, as any panoptic file names them
    findings: list[Finding]


def open_label_pairs(
    options: LabelPairOptions, are_stacks: bool = False, are_frames: bool = False, zero_is_background: bool = False
) -> LabelPairs:
    """Lists the images of both inputs, and pairs them by name or by ground. Shapes are made ready to be painted.

    With `are_stacks`, a subfolder is one image, which has a file for each class. With `are_frames`, images pair by the
    numbers in their names. With `zero_is_background`, --classes need not list 0.
    """
    rules = rules_before_ignoring(options)
    truth, pred, class_names, findings = _list_both(options, rules)
    if zero_is_background:
        rules = _with_zero_declared(rules, options)
    if are_stacks:
        from iou_cli.inputs.pixels.class_files import unlabelled_class_findings, with_a_background

        if rules.classes:
            rules = replace(rules, classes=with_a_background(rules.classes, (truth, pred)))
        truth, pred = _as_stacks(truth, pred, rules, options)
        findings += unlabelled_class_findings(truth, pred)
    truth, pred = with_keys(truth, pred, options, rules.preset)
    listed_inputs = (truth, pred)
    notes = list(dict.fromkeys([*truth.notes, *pred.notes]))
    has_mosaics = False
    if not are_frames and any(may_be_a_raster(file) for file in (*truth.files[:1], *pred.files[:1])):
        from iou_cli.inputs.pixels.by_ground import pair_by_ground

        trusts_names = "ground-differs" in options.allowed_codes
        paired = pair_by_ground(truth, pred, options.missing == "skip", trusts_names)
        truth, pred, ground_notes, ground_findings, has_mosaics = paired
        notes += ground_notes
        findings += ground_findings
    lists = (truth, pred)
    lineup = line_up(truth, pred, PairingRules.for_label_images(options, rules.preset)._replace(are_frames=are_frames))

    shape_sources = [image_list.source for image_list in lists if image_list.source is not None]
    photos = photos_for(shape_sources, options.images, with_scans=not shape_sources)
    photos_are_asked_for = options.images is not None

    images: Sequence[Sequence[LabelImage | None]]
    findings += [*truth.findings, *pred.findings]
    if shape_sources:
        from iou_cli.inputs.pixels.of_shapes import named_for_results, prepare_paintings

        lineup = named_for_results(lineup, truth, pred)
        lineup = lineup.with_photos(photos, photos_are_asked_for, rules.preset).with_sizes_of_photos()
        painted = prepare_paintings(lists, lineup, declared=rules.declared_classes or class_names)
        images = painted.images
        notes += painted.notes
        findings += painted.findings
        class_names = painted.class_names | class_names
        rules = _with_painted_sides(rules, truth, pred)
    else:
        lineup = lineup.with_photos(photos, photos_are_asked_for, rules.preset)
        images = [lineup.files(0, truth), lineup.files(1, pred)]

    pairs = [Pair(truth_image, pred_image) for truth_image, pred_image in zip(*images, strict=True) if truth_image]
    true_segments = [_segments_of(pair.truth) for pair in pairs]
    predicted_segments = [_segments_of(pair.pred) for pair in pairs]
    of_segments = segment_classes(true_segments, predicted_segments, rules, can_be_mapped=not are_stacks)
    if are_stacks and not any(of_segments.goes_by_name):
        raise InputError(_NAMES_NEEDED)
    notes += of_segments.notes
    findings += of_segments.findings
    if DEFAULT_IGNORE in of_segments.names and not rules.declared_classes:  # a segment is no void
        rules = replace(rules, ignores_255=False)

    # --ignore may name a class, so it is read only now that all names are known.
    rules = replace(rules, name_hints={**of_segments.names, **class_names})
    rules = ignoring(rules, ignored_words(options.ignore))

    if options.within is not None:
        pairs = _with_fields_of_view(pairs, options.within)
        notes.append("Only the pixels inside --within count.")
    if options.missing == "skip" and has_mosaics:
        pairs = _within_predicted_ground(pairs)

    of_mosaics = {Trait.PAIRED_BY_NAME} if has_mosaics else set()  # so that --missing applies to one pair too
    return LabelPairs(
        pairs=pairs,
        rules=rules,
        segment_classes=of_segments,
        reader=_pair_reader(options, rules),
        photos=lineup.photos,
        notes=notes,
        findings=[*findings, *lineup.findings],
        traits=[
            _traits(listed_inputs[0], rules, rules.truth) | pairing_traits(listed_inputs, 0) | of_mosaics,
            _traits(listed_inputs[1], rules, rules.pred) | pairing_traits(listed_inputs, 1),
        ],
    )


def _with_zero_declared(rules: LabelRules, options: LabelPairOptions) -> LabelRules:
    """For a list of structures from 1, as TotalSegmentator's is. Any option that says what 0 means has its way."""
    may_concern_zero = (
        options.truth_map or options.reduce_zero_label or "0" in map(str, ignored_words(options.ignore) or ())
    )
    if not rules.classes or 0 in rules.classes or rules.colours or may_concern_zero:
        return rules
    return replace(rules, classes={0: "background", **rules.classes})


def _list_both(options: LabelPairOptions, rules: LabelRules) -> _ListedInputs:
    paths = [_truth_path(options, rules), Path(options.pred)]
    suffixes = [options.truth_suffix, options.pred_suffix]

    lists = {}
    other_sides = []
    for side in (0, 1):
        masks = _list_if_masks(paths, side, suffixes[side], options)
        if masks is None:
            other_sides.append(side)
        else:
            lists[side] = masks

    class_names: dict[int, str] = {}
    findings: list[Finding] = []
    if other_sides:
        from iou_cli.inputs.pixels.of_shapes import list_other_inputs

        other_lists, class_names, findings = list_other_inputs(paths, other_sides, options)
        lists.update(other_lists)
    return _ListedInputs(lists[0], lists[1], class_names, findings)


def _truth_path(options: LabelPairOptions, rules: LabelRules) -> Path:
    """The path as it was given, or the subfolder in which the data set of --dataset keeps its truth."""
    path = Path(options.truth)
    if rules.preset and rules.preset.truth_folder:
        subfolder = path / rules.preset.truth_folder
        if subfolder.is_dir():
            return subfolder
    return path


def _list_if_masks(paths: list[Path], side: int, suffix: str | None, options: LabelPairOptions) -> ImageList | None:
    """The mask files of one input, or None if it holds something else."""
    path = paths[side]
    suffix_picks_masks = suffix and path.is_dir()  # whatever else lies in the folder
    if not suffix_picks_masks and not holds_masks(path, options.format_of(side), prefers_masks=True):
        return None

    files, notes, findings = list_mask_files(path, PixelRules.of(options, side), paths[1 - side], suffix)
    is_single = not path.is_dir() and len(files) == 1
    image_list = ImageList.of_files(path, [file.name for file in files], files, is_single)
    return image_list._replace(notes=notes, findings=findings)


def _as_stacks(
    truth: ImageList, pred: ImageList, rules: LabelRules, options: LabelPairOptions
) -> tuple[ImageList, ImageList]:
    from iou_cli.inputs.pixels.class_files import as_cases

    true_cases = as_cases(truth, pred, rules.declared_classes, PixelRules.of(options, 0), options.same_grid)
    predicted_cases = as_cases(pred, truth, rules.declared_classes, PixelRules.of(options, 1), options.same_grid)
    if true_cases is truth and predicted_cases is pred:
        raise InputError("--stack is for a folder that has a file for each class, and neither input is. Leave it out.")
    for cases, listed_files, side_rules in ((true_cases, truth, rules.truth), (predicted_cases, pred, rules.pred)):
        if cases is not listed_files and side_rules.label_map is not None:
            raise InputError(f"{cases.path}: with --stack its files go by their names, so leave out its map of values.")
    return true_cases, predicted_cases


def _segments_of(image: LabelImage | None) -> tuple[Segment, ...]:
    if isinstance(image, File):
        return segments_in(image.path)
    return getattr(image, "named_segments", ())  # which `ClassFiles` have


def _with_painted_sides(rules: LabelRules, truth: ImageList, pred: ImageList) -> LabelRules:
    """The rules, told that an input of shapes is painted with the class ids themselves."""
    truth_rules = replace(rules.truth, holds_class_ids=truth.source is not None)
    pred_rules = replace(rules.pred, holds_class_ids=pred.source is not None)
    return replace(rules, truth=truth_rules, pred=pred_rules)


def _with_fields_of_view(pairs: list[Pair], within: PathLike) -> list[Pair]:
    """Each pair with its mask of --within: the one file, or the file of a folder that has the truth's name."""
    files = list_masks(Path(within))
    if not Path(within).is_dir():
        return [pair._replace(within=files[0]) for pair in pairs]

    truth_names = [pair.truth.name for pair in pairs]
    truth_stems = [stem_of(name) for name in truth_names]
    file_stems = [stem_of(file.name) for file in files]
    file_of_pair = match_stems_or_time_lapses(truth_stems, file_stems).partner

    unmatched = [name for position, name in enumerate(truth_names) if position not in file_of_pair]
    if unmatched:
        raise InputError(
            f"--within {within} has no mask for {listed(unmatched)}. Add them, or leave them out with --split."
        )
    return [pair._replace(within=files[file_of_pair[position]]) for position, pair in enumerate(pairs)]


def _within_predicted_ground(pairs: list[Pair]) -> list[Pair]:
    """For predictions that were laid together from tiles: only the pixels that some tile covers count."""
    from iou_cli.inputs.pixels.mosaic import Mosaic

    narrowed = []
    for pair in pairs:
        if isinstance(pair.pred, Mosaic) and pair.pred.has_gaps:
            if pair.within:
                raise InputError("--missing skip and --within both say which ground counts. Give one of them.")
            pair = pair._replace(within=replace(pair.pred, shows_cover=True))
        narrowed.append(pair)
    return narrowed


def _pair_reader(options: LabelPairOptions, rules: LabelRules) -> PairReader:
    return PairReader(
        truth=PixelRules.of(options, 0),
        pred=PixelRules.of(options, 1),
        resize=options.resize,
        same_grid=options.same_grid,
        expects_few_labels=not rules.binarises,
    )


def _traits(image_list: ImageList, rules: LabelRules, side_rules: SideRules) -> frozenset[Trait]:
    """The traits of one input, which holds shapes, mask files or else COCO panoptic images."""
    if image_list.source is not None:
        return image_list.source.reading.traits | {Trait.PAINTED}

    if isinstance(image_list.files[0], File) or _segments_of(image_list.files[0]):
        traits = {Trait.MASKS}
        if rules.colours or side_rules.label_map:
            traits.add(Trait.COLOUR_TABLE)
    else:
        traits = {Trait.PANOPTIC, Trait.PAINTED, Trait.TEXT}
    if rules.preset:
        traits.add(Trait.ID_SCHEMES)
    return frozenset(traits)
