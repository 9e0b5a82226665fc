"""The images on which a score is taken: the truth's, with the predictions placed on them.

This is the one place that decides on an image which only one side has. A true image without a prediction is "missing",
and a predicted image that the truth lacks is "unknown". The "chosen" images are those of the truth's that belong to the
split which is scored. Images are referred to by their positions in their input's `images`.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from iou_cli.errors import InputError, counted, listed, quoted
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.formats.image_names import match_names, stem_of
from iou_cli.inputs.pairing.frame_alignment import align_frames, with_frames_in_names
from iou_cli.inputs.pairing.image_list import ImageList
from iou_cli.inputs.pairing.lineup import NOWHERE, Lineup
from iou_cli.inputs.pairing.missing_groups import missing_group_findings, missing_groups
from iou_cli.inputs.pairing.same_images import ImageMatch, match_images, nothing_in_common
from iou_cli.inputs.pairing.splits import ChosenImages, asked_split, predicted_split, training_split_findings
from iou_cli.objects.images import ImageInfo, images_at
from iou_cli.options.declare import PathLike
from iou_cli.options.reading import PairingOptions
from iou_cli.options.scoring import UnknownImages

if TYPE_CHECKING:
    from iou_cli.labels.rules import Preset


class PairingRules(NamedTuple):
    """The options that bear on pairing."""

    split: PathLike | None  # --split
    encoding: str  # of the split's list
    missing: Literal["error", "skip", "wrong"]  # what truth without a prediction means
    unknown_images: UnknownImages  # what a prediction without truth means
    # Label images are read pair by pair. So each must have a partner, even one that is blank.
    pairs_label_images: bool = False
    preset: "Preset | None" = None  # --dataset
    frame_offset: int | None = None  # --frame-offset
    are_frames: bool = False  # whatever the formats say

    @staticmethod
    def for_label_images(options: PairingOptions, preset: "Preset | None") -> "PairingRules":
        return PairingRules(
            split=options.split or None,
            encoding=options.encoding_of(0),
            missing=options.missing,
            unknown_images="skip",
            pairs_label_images=True,
            preset=preset,
            frame_offset=options.frame_offset,
        )


class _UnknownImages(NamedTuple):
    """What becomes of the predicted images that hold objects but have no partner."""

    added: list[int]  # scored, as images without true objects
    left_out: list[int]
    photographed: set[int]  # those of `added` that a photograph shows to belong to the chosen images
    outside_split: set[int]  # neither added nor left out, as they belong to a part of the truth that is not scored


def line_up(truth: ImageList, pred: ImageList, rules: PairingRules, photos: Sequence[File] = ()) -> Lineup:
    """The images to score: the truth's, then any that only the predictions name and `photos` or `rules` admit."""
    drops_suffixes = rules.pairs_label_images or truth.are_mask_files or pred.are_mask_files
    aligned = align_frames(truth, pred, rules.frame_offset, rules.are_frames)
    pred = aligned.pred
    choice = _choose_true_images(aligned.truth, pred, rules, drops_suffixes)
    truth = choice.truth  # the split's list may have added empty images

    match, outside_split = _match_chosen(choice, pred, drops_suffixes)
    if not match.partner and not outside_split:
        _require_names_in_common(choice, pred, rules)

    unknown = _sort_unknown_images(choice, pred, match, outside_split, rules, photos)
    is_all_left_out = bool(unknown.left_out) and not match.partner and not unknown.added
    if is_all_left_out and truth.images and not rules.pairs_label_images:
        raise InputError(nothing_in_common(truth, pred))

    scored, missing_findings = _apply_missing_rule(choice, pred, match, rules)
    findings = [
        *choice.findings,
        *match.findings,
        *missing_findings,
        *_left_out_findings(truth, pred, unknown.left_out, rules),
        *_photograph_and_split_findings(truth, unknown),
    ]
    if rules.split is None:
        findings += training_split_findings(truth, match.partner.values())
    lineup = _lineup_of(truth, pred, match, scored, unknown.added)
    lineup = aligned.applied_to(lineup._replace(findings=findings))
    if not rules.pairs_label_images:
        lineup = with_frames_in_names(lineup)
    return lineup._replace(notes=[*choice.notes, *lineup.frame_notes]).with_stated_sizes([truth, pred])


def _lineup_of(truth: ImageList, pred: ImageList, match: ImageMatch, scored: list[int], added: list[int]) -> Lineup:
    """The `scored` true images, followed by the `added` predicted ones."""
    true_places = [NOWHERE] * len(truth.images)
    for place, true in enumerate(scored):
        true_places[true] = place
    predicted_places = [NOWHERE] * len(pred.images)
    for predicted, true in match.partner.items():
        predicted_places[predicted] = true_places[true]
    for place, predicted in enumerate(added, start=len(scored)):
        predicted_places[predicted] = place

    images = truth.images
    if len(scored) < len(images):  # they are rising, so otherwise nothing moves
        images = images_at(images, scored)
    if added:
        images = [*images, *images_at(pred.images, added)]
    return Lineup(images, places=[true_places, predicted_places], paired_by=match.by)


# Choosing and matching


def _choose_true_images(truth: ImageList, pred: ImageList, rules: PairingRules, drops_suffixes: bool) -> ChosenImages:
    if truth.is_single and pred.is_single:
        return ChosenImages(truth, [0])
    if rules.split is not None:
        return asked_split(truth, rules.split, rules.encoding, rules.preset)

    def count_pairs(part_of_truth: ImageList) -> int:
        return len(match_images(part_of_truth, pred, drops_suffixes).partner)

    return predicted_split(truth, pred, count_pairs)


def _match_chosen(choice: ChosenImages, pred: ImageList, drops_suffixes: bool) -> tuple[ImageMatch, set[int]]:
    """The pairs among the chosen images, and the predicted images that pair with the truth's others."""
    truth = choice.truth
    among_all = match_images(truth, pred, drops_suffixes)
    if choice.is_everything:
        return among_all, set()

    # Splits may use the same names, which then pair only among the chosen.
    among_chosen = match_images(truth.only(choice.chosen), pred, drops_suffixes=False)
    if among_chosen.partner and truth.source is not None:
        partner = {predicted: choice.chosen[true] for predicted, true in among_chosen.partner.items()}
        match = among_chosen._replace(partner=partner)
    else:
        chosen = set(choice.chosen)
        partner = {predicted: true for predicted, true in among_all.partner.items() if true in chosen}
        match = among_all._replace(partner=partner)
    return match, set(among_all.partner) - set(partner)


def _require_names_in_common(choice: ChosenImages, pred: ImageList, rules: PairingRules) -> None:
    """Refuses inputs of which no image paired, unless the predictions could just be those of a poor model."""
    truth = choice.truth
    if rules.pairs_label_images:
        if pred.may_lack_images:
            return
        true_names = listed((info.display_name for info in truth.images), 2)
        pred_names = listed((info.display_name for info in pred.images), 2)
        raise InputError(
            f"no name in {truth.path} ({true_names}) pairs with one in {pred.path} ({pred_names}). Files pair by name; "
            "if the names end differently, give --truth-suffix and --pred-suffix, or --dataset."
        )

    has_predicted_rows = pred.source is not None and len(pred.source) > 0
    if not choice.chosen or not has_predicted_rows:
        return
    for image_list in (truth, pred):
        if not image_list.names_images:
            raise InputError(
                f"{image_list.path} names no image, but the other input has several. Add an `image` field."
            )


# Unknown images


def _sort_unknown_images(
    choice: ChosenImages,
    pred: ImageList,
    match: ImageMatch,
    outside_split: set[int],
    rules: PairingRules,
    photos: Sequence[File],
) -> _UnknownImages:
    """Decides on each unknown image. Those in `outside_split` are known already to belong to another split."""
    unknown = []
    if len(match.partner) < len(pred.images):
        placed = outside_split.union(match.partner)
        unknown = [image for image in pred.positions_with_objects() if image not in placed]
    photographed, photographed_elsewhere = _sort_by_photographs(unknown, choice, pred, photos)
    sparse_videos = _chosen_sparse_videos(choice)

    added = []
    left_out = []
    for image in unknown:
        if image in photographed_elsewhere:
            continue
        if image in photographed or rules.unknown_images == "empty" or _video_of(pred.images[image]) in sparse_videos:
            added.append(image)
        else:
            left_out.append(image)
    return _UnknownImages(added, left_out, photographed, outside_split | photographed_elsewhere)


def _sort_by_photographs(
    unknown: list[int], choice: ChosenImages, pred: ImageList, photos: Sequence[File]
) -> tuple[set[int], set[int]]:
    """The unknown images whose photographs lie among the chosen images, and those whose photographs lie elsewhere.

    Where an image without objects has no label file, only its photograph shows that it belongs to the data set.
    """
    truth = choice.truth
    if not (unknown and photos and truth.omits_empty_images):
        return set(), set()

    names = [pred.images[image].display_name or "" for image in unknown]
    partner = match_names(names, [photo.name for photo in photos])
    photo_of = {unknown[name]: photos[photo] for name, photo in partner.items()}
    photographed = set(photo_of)
    if choice.is_everything:
        return photographed, set()

    # A photograph's folders can name its split, but cannot show that it is among a part of one.
    splits = {truth.images[image].split for image in choice.chosen}
    are_whole_splits = len(choice.chosen) == sum(info.split in splits for info in truth.images)
    if not are_whole_splits:
        return set(), photographed
    inside = {image for image, photo in photo_of.items() if splits.intersection(photo.path.split(os.sep))}
    return inside, photographed - inside


def _chosen_sparse_videos(choice: ChosenImages) -> set[str]:
    """The videos that are scored, and in which a frame that the truth does not name is empty."""
    truth = choice.truth
    if choice.is_everything:
        return set(truth.sparse_videos)
    chosen_videos = {truth.images[image].video for image in choice.chosen}
    return {video for video in truth.sparse_videos if video in chosen_videos}


def _video_of(info: ImageInfo) -> str | None:
    """The video that an image is a frame of. One that is named by a bare number is a frame of its folder's video."""
    if info.frame is not None:
        return info.video
    folder, _, name = (info.display_name or "").rpartition("/")
    return folder if stem_of(name).isdigit() else None


def _left_out_findings(truth: ImageList, pred: ImageList, left_out: list[int], rules: PairingRules) -> list[Finding]:
    """A warning of the unknown images that are not scored, or an error if --unknown-images asks for one."""
    if not left_out:
        return []
    if rules.pairs_label_images and truth.is_single:  # a single true file may be scored against a whole folder
        return []

    names = [pred.images[image].display_name for image in left_out]
    examples = listed((quoted(name) for name in names), 3)
    if rules.unknown_images == "error":
        message = (
            f"{pred.place_of(left_out[0])}: the truth has no image {examples}. "
            "Use --unknown-images empty if such images hold no object, or --unknown-images skip to leave them out."
        )
        unknown_frame = pred.images[left_out[0]]
        if rules.frame_offset:
            message += f" --frame-offset has added {rules.frame_offset} to the number in each name."
        elif unknown_frame.frame is not None and any(info.video == unknown_frame.video for info in truth.images):
            message += " If the inputs count their frames differently, give --frame-offset."
        raise InputError(message)
    if rules.pairs_label_images:
        message = f"{counted(len(names), 'prediction')} without truth ({listed(names)}): left out."
    else:
        message = f"Detections on {counted(len(names), 'unknown image')} ({examples}) were left out."
    return [Finding("unknown-images", message)]


def _photograph_and_split_findings(truth: ImageList, unknown: _UnknownImages) -> list[Finding]:
    findings = []
    if unknown.photographed:
        message = f"{counted(len(unknown.photographed), 'image')} with a photograph but no truth file: taken as empty."
        findings.append(Finding("taken-as-empty", message))
    # Mask files get no warning, as a list of them is usually a part of one folder for all splits.
    if unknown.outside_split and truth.source is not None:
        message = f"Predictions on {counted(len(unknown.outside_split), 'image')} outside --split were left out."
        findings.append(Finding("outside-split", message))
    return findings


# Missing images


def _apply_missing_rule(
    choice: ChosenImages, pred: ImageList, match: ImageMatch, rules: PairingRules
) -> tuple[list[int], list[Finding]]:
    """The true images that are scored under --missing, and a warning of those that have no prediction."""
    truth = choice.truth
    paired = set(match.partner.values())
    if len(paired) == len(choice.chosen):
        return choice.chosen, []
    missing = _missing_images(choice, pred, paired, rules)

    # There is nothing to miss in a folder without objects.
    expected = sorted(paired.union(truth.positions_with_objects()).intersection(choice.chosen))
    expected_images = images_at(truth.images, expected)
    had = [position for position, image in enumerate(expected) if image in paired]
    if not missing:
        return choice.chosen, missing_group_findings(pred, expected_images, had)
    whole_groups = missing_groups(pred, expected_images, had)
    ending = f" {whole_groups}." if whole_groups else ""

    noun = "truth mask" if rules.pairs_label_images else "true image"
    names = listed(truth.images[image].display_name for image in missing)
    problem = f"{counted(len(missing), noun)} without a prediction ({names})"
    if rules.missing == "error":
        raise InputError(
            f"{pred.path}: {problem}. Use --missing skip to leave such images out, --missing wrong to count them "
            "as missed, or --split LIST to name the images to score."
        )

    if rules.missing == "wrong":
        missed_part = "pixel" if rules.pairs_label_images else "object"
        message = f"{problem}: every {missed_part} counted as a miss.{ending}"
        if not rules.pairs_label_images:  # with label images it is never the default, so the user has asked for it
            message += " If they were not meant to be scored, list the others with --split."
        return choice.chosen, [Finding("missing-predictions", message)]

    if not paired:
        raise InputError(f"{pred.path}: no image of the split has a prediction. Check --split.")
    scored = [image for image in choice.chosen if image in paired]
    return scored, [Finding("missing-predictions", f"{problem}: left out.{ending}")]


def _missing_images(choice: ChosenImages, pred: ImageList, paired: set[int], rules: PairingRules) -> list[int]:
    """The chosen images that the predictions ought to list, and do not."""
    needs_every_image = not pred.may_lack_images if rules.pairs_label_images else pred.should_list_every_image
    if not needs_every_image:
        return []
    missing = [image for image in choice.chosen if image not in paired]

    are_shapes = not pred.are_mask_files and not rules.pairs_label_images
    if missing and rules.missing == "wrong" and are_shapes:  # there is nothing to miss in an image without objects
        return sorted(set(missing).intersection(choice.truth.positions_with_objects()))
    return missing
