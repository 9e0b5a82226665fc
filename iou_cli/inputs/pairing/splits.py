"""Which of the truth's images are scored, where it has several splits (train, val, test) or --split lists some."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from iou_cli.errors import InputError, counted, listed, quoted
from iou_cli.files.text import read_text
from iou_cli.findings import Finding
from iou_cli.formats.image_names import stem_of, stems_of, with_shared_extensions
from iou_cli.inputs.name_parts import without_folder
from iou_cli.inputs.open.folder_names import split_key
from iou_cli.inputs.pairing.frames import frames_of, telling_part
from iou_cli.inputs.pairing.image_list import ImageList
from iou_cli.inputs.pairing.suffixes import match_stems_or_time_lapses, pairing_keys
from iou_cli.objects.images import ImageInfo, column_of
from iou_cli.options.declare import PathLike

if TYPE_CHECKING:
    from iou_cli.labels.rules import Preset


_TRAINING_SPLIT = re.compile(r"train(ing)?([-_ ]?(set|data|\d+))?")  # such as train2017


class ChosenImages(NamedTuple):
    """The truth's images that count."""

    truth: ImageList  # with any images that only the split's list names
    chosen: list[int]  # positions in `truth.images`, rising
    notes: Sequence[str] = ()  # for the summary
    findings: Sequence[Finding] = ()

    @property
    def is_everything(self) -> bool:
        return len(self.chosen) == len(self.truth.images)


def asked_split(truth: ImageList, wanted: PathLike, encoding: str, preset: "Preset | None") -> ChosenImages:
    """The images that --split chooses. `wanted` is names of splits with commas between, `all`, or a file of images."""
    images_of_split = _images_by_split(truth)
    split_names = [name for name in images_of_split if name]
    wanted_keys = {split_key(name) for name in str(wanted).split(",")}

    wanted_splits = [name for name in split_names if split_key(name) in wanted_keys]
    if len(wanted_splits) >= len(wanted_keys):
        chosen = []
        for name in wanted_splits:
            chosen += images_of_split[name]
        return ChosenImages(truth, sorted(chosen), notes=[f"Split: {', '.join(wanted_splits)}."])

    if wanted_keys == {"all"} and not os.path.isfile(wanted):
        return _all_images(truth, notes=())
    if os.path.exists(wanted):
        return _images_listed_in(Path(wanted), truth, encoding, preset)

    if split_names:
        advice = f"Its splits are {listed(split_names)}."
    else:
        advice = "It has no splits; give a file that lists the images."
    raise InputError(f"--split {quoted(str(wanted))} is no file, and no split of {truth.path}. {advice}")


def predicted_split(truth: ImageList, pred: ImageList, count_pairs: Callable[[ImageList], int]) -> ChosenImages:
    """The images that count without --split: the one split that holds the predicted images, or else all.

    `count_pairs` says how many predicted images pair with those of a part of the truth.
    """
    images_of_split = _images_by_split(truth)
    split_names = [name for name in images_of_split if name]
    is_a_whole_data_set = truth.source is not None and truth.source.reading.needs_a_split

    truth_has_one_split = len(images_of_split) < 2
    if truth_has_one_split or len(set(column_of(pred.images, "split"))) > 1:
        if is_a_whole_data_set and len(split_names) == 1:
            return _all_images(truth, notes=[f"Split: {split_names[0]}."])
        return _all_images(truth, notes=[])

    pairs_in_split = {name: count_pairs(truth.only(images_of_split[name])) for name in split_names}
    most_pairs = max(pairs_in_split.values(), default=0)
    best_splits = [name for name in split_names if pairs_in_split[name] == most_pairs]
    if len(best_splits) == 1 and most_pairs >= count_pairs(truth):
        (best,) = best_splits
        return ChosenImages(truth, images_of_split[best], notes=[f"Split: {best}, which holds the predicted images."])

    if not is_a_whole_data_set:
        return _all_images(truth, notes=[f"Its splits were scored together: {listed(split_names)}."])
    counts = ", ".join(f"{count:,} in {name}" for name, count in pairs_in_split.items())
    raise InputError(
        f"{truth.path} has several splits, and no single one stands out by its predicted images ({counts}). "
        f"Name it, as in --split {split_names[-1]}, or give --split all."
    )


def training_split_findings(truth: ImageList, predicted: Iterable[int]) -> list[Finding]:
    """A warning, for a run without --split, if any of the true images at these positions is one to train on."""
    splits = column_of(truth.images, "split")
    count_of_split = Counter(map(splits.__getitem__, predicted))
    names = [name for name in count_of_split if name and _TRAINING_SPLIT.fullmatch(split_key(name))]
    if not names:
        return []
    image_count = sum(count_of_split[name] for name in names)
    is_pooled = image_count < count_of_split.total()
    meant = "all" if is_pooled else ",".join(names)
    if " " in meant:
        meant = f'"{meant}"'  # Windows' cmd knows no single quotes
    message = (
        f"Predictions on {counted(image_count, 'image')} of the split {listed(names)} were scored. A model does better "
        f"on what it was trained on. Score another split, or give --split {meant} if this is meant."
    )
    return [Finding("training-split", message)]


def _images_by_split(truth: ImageList) -> dict[str | None, list[int]]:
    """The positions of each split's images. Those that are in no split are under None."""
    splits = column_of(truth.images, "split")
    if len(set(splits)) == 1:
        return {splits[0]: list(range(len(splits)))}
    images_of_split = defaultdict(list)
    for position, split in enumerate(splits):
        images_of_split[split].append(position)
    return images_of_split


def _all_images(truth: ImageList, notes: Sequence[str]) -> ChosenImages:
    return ChosenImages(truth, list(range(len(truth.images))), notes)


def _images_listed_in(path: Path, truth: ImageList, encoding: str, preset: "Preset | None") -> ChosenImages:
    """The images that a text file lists, one on each line."""
    true_keys = list(truth.keys) if truth.keys else stems_of(truth.shown_names())
    lines = read_distinct_lines(path, encoding)
    line_of_image = _match_lines(true_keys, truth.shown_names(), lines, preset)
    of_videos = _frames_of_listed_videos(path, truth, lines) if len(line_of_image) < len(lines) else None
    if of_videos:
        return ChosenImages(truth, of_videos, ["Only the videos that --split lists."])
    chosen = sorted(line_of_image)
    notes = ["Only the images that --split lists."]

    matched_lines = set(line_of_image.values())
    absent = [line for position, line in enumerate(lines) if position not in matched_lines]
    if not absent:
        return ChosenImages(truth, chosen, notes)
    if not (truth.omits_empty_images and chosen):
        problem = "no single truth mask" if truth.source is None else "the truth has no single image"
        raise InputError(f"{path}: {problem} for {listed(absent)}. Check the list.")

    # In this format an image without objects has no file, so the truth gains those that the list names.
    images = list(truth.images)
    for name in absent:
        chosen.append(len(images))
        images.append(ImageInfo(name))
        true_keys.append(stem_of(name))
    message = f"{counted(len(absent), 'image')} of --split without a truth file: taken as empty."
    findings = [Finding("taken-as-empty", message)]
    return ChosenImages(truth._replace(images=images, keys=true_keys), chosen, notes, findings)


def _frames_of_listed_videos(path: Path, truth: ImageList, lines: list[str]) -> list[int] | None:
    """The positions of their frames, if the lines name videos."""
    frames = frames_of(truth, truth) or []
    video_of_frame = [without_folder(telling_part(frame.video)) for frame in frames]
    videos = {*video_of_frame, *map(without_folder, truth.sparse_videos)}
    wanted = videos_in_lines(lines, videos)
    if videos.isdisjoint(wanted):
        return None
    absent = [name for name in wanted if name not in videos]
    if absent:
        raise InputError(f"{path}: the truth has no video {listed(absent)}. Check the list.")
    return [position for position, video in enumerate(video_of_frame) if video in wanted]


def videos_in_lines(lines: Sequence[str], videos: Container[str]) -> list[str]:
    """The names in a list of videos. MOTChallenge's starts with the heading "name", and KITTI's has more words."""
    names = [line if line in videos else line.split()[0] for line in lines]
    return names[1:] if names[0] == "name" and "name" not in videos else names


def read_distinct_lines(path: Path, encoding: str) -> list[str]:
    stripped_lines = [line.strip() for line in read_text(path, encoding).splitlines()]
    lines = list(dict.fromkeys(line for line in stripped_lines if line))
    if not lines:
        raise InputError(f"{path}: the split is empty. List one image's name on each line.")
    return lines


def _match_lines(
    true_keys: list[str], true_names: list[str], lines: list[str], preset: "Preset | None"
) -> dict[int, int]:
    """From the positions of true images to those of the lines that name them.

    Some lists give the photograph and its mask on each line. So whole lines, last words and first words are all tried.
    """
    last_words = [line.split()[-1] for line in lines]
    first_words = [line.split()[0] for line in lines]
    attempts = []
    for names in (lines, last_words, first_words):
        line_keys = pairing_keys(names, preset)
        image_keys = with_shared_extensions(true_keys, true_names, line_keys)
        listed_keys = with_shared_extensions(line_keys, names, true_keys)
        attempts.append(match_stems_or_time_lapses(image_keys, listed_keys).partner)
    return max(attempts, key=len)
