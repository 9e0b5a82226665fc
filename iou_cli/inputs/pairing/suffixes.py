"""Pairing names that differ in their endings: by a suffix, or by what follows a frame's id.

A "stem" is a name without its extension, and a "suffix" is the end of a stem, such as the _mask of a_mask.png.
"""

import re
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from iou_cli.formats.image_names import match_paths, stem_of, stems_of
from iou_cli.inputs.name_parts import without_folder
from iou_cli.inputs.time_point_names import without_time_point

if TYPE_CHECKING:
    from iou_cli.labels.rules import Preset


# Where a suffix can begin: at a separator, at a letter after a digit, or at a capital after a small letter.
_SUFFIX_START = re.compile(r"(?=[-_. ])|(?<=\d)(?=[^\W\d])|(?<=[a-z])(?=[A-Z])")
_MOST_SUFFIXES = 6  # for each list, as every suffix of one is tried with every suffix of the other


class StemMatch(NamedTuple):
    partner: dict[int, int]  # from positions in the first list to positions in the second
    first_suffix: str = ""  # what was taken off the first list's stems
    second_suffix: str = ""  # and off the second's


def match_stems(first: Sequence[str], second: Sequence[str]) -> StemMatch:
    """Pairs two lists of stems, by their paths or by their unique names.

    Where that pairs nothing, it drops from each list a suffix that all its stems share, and takes the attempt that
    pairs the most.
    """
    partner = match_paths(first, second)
    if partner:
        return StemMatch(partner)

    attempts = []
    for first_suffix, second_suffix in product(shared_suffixes(first), shared_suffixes(second)):
        first_shortened = [stem.removesuffix(first_suffix) for stem in first]
        second_shortened = [stem.removesuffix(second_suffix) for stem in second]
        partner = match_paths(first_shortened, second_shortened)
        attempts.append(StemMatch(partner, first_suffix, second_suffix))
    return max(attempts, key=lambda attempt: len(attempt.partner))


def match_stems_or_time_lapses(images: Sequence[str], stems: Sequence[str]) -> StemMatch:
    """As `match_stems`, but a stem that names a whole time-lapse goes to each of its time points among `images`."""
    by_image = match_stems(images, stems)
    if len(by_image.partner) == len(images):
        return by_image
    file_of_image = [without_time_point(image) for image in images]
    files = list(dict.fromkeys(file_of_image))
    if len(files) == len(images):
        return by_image

    by_file = match_stems(files, stems)
    stem_of_file = {files[file]: stem for file, stem in by_file.partner.items()}
    partner = {image: stem_of_file[file] for image, file in enumerate(file_of_image) if file in stem_of_file}
    return by_file._replace(partner=partner | by_image.partner)


def shared_suffixes(stems: Sequence[str]) -> list[str]:
    """The suffixes that all the stems have, from the empty one to the longest."""
    names = [without_folder(stem) for stem in stems]
    example = names[0]
    longest_first = []
    for start in _SUFFIX_START.finditer(example):
        suffix = example[start.start() :]
        if all(name.endswith(suffix) and name != suffix for name in names):
            longest_first.append(suffix)
    return ["", *reversed(longest_first[:_MOST_SUFFIXES])]


def first_suffix_present(names: Sequence[str], suffixes: Sequence[str]) -> str | None:
    """The first of `suffixes` that any of the file names has, or None."""
    for suffix in suffixes:
        if any(stem_of(name).endswith(suffix) for name in names):
            return suffix
    return None


def pairing_keys(names: Sequence[str], preset: "Preset | None") -> list[str]:
    """What stands for each file name in pairing: its stem, up to the frame's id if the data set has such ids."""
    return [up_to_frame_id(stem, preset) for stem in stems_of(names)]


def up_to_frame_id(stem: str, preset: "Preset | None") -> str:
    """The stem without what follows its frame's id, or all of it if it has none.

    With Cityscapes as the preset, aachen_000000_000019_leftImg8bit gives aachen_000000_000019.
    """
    if not preset or not preset.frame_pattern:
        return stem
    # Any folders, and then as little of the file's own name as it takes to reach the id.
    match = re.match(rf"(?:.*/)?[^/]*?{preset.frame_pattern}", stem)
    return match.group() if match else stem
