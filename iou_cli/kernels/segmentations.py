"""COCO's segmentations, from their JSON to runs of pixels, by way of pycocotools: the twin of `_segmentations.pxi`."""

import re

import msgspec
import numpy as np
from pycocotools import mask

from iou_cli.arrays import Array, prefix_sums
from iou_cli.kernels.json_slices import Utf8
from iou_cli.kernels.masks import Runs, summarise_runs
from iou_cli.kernels.rle_strings import FaultyString, decode_runs

_FEWEST_COORDINATES = 6  # of a triangle
_ONE_BLANK_PIXEL = b"1"  # as a run-length string
_COMPRESSED_COUNTS = re.compile(rb'"counts"\s*:\s*"')


class _Rle(msgspec.Struct, forbid_unknown_fields=True):
    size: tuple[int, int]
    counts: str | list[int]


_SEGMENTATION = msgspec.json.Decoder(list[list[float]] | _Rle)


def decode_segmentations(
    text: Utf8, text_starts: Array, text_ends: Array, sizes: Array, reach: Array, longest: float
) -> tuple[Array, Array, Array, Array]:
    """Which masks were decoded, as (N,) bool, and then the three arrays of the `Runs` of all.

    Mask n is the JSON in `text[text_starts[n]:text_ends[n]]`, on an image of `sizes[n]` (height, width; 0 if unknown).
    It is decoded if it is one of these, and any other is left blank:

    - A list of polygons, each with three vertices or more, all within `reach[n]` of 0, and too few for the outline to
      pass `longest`.
    - An object of just `size` and `counts`, compressed or not, that covers the image exactly.
    """
    masks = zip(text_starts.tolist(), text_ends.tolist(), sizes.tolist(), reach.tolist(), strict=True)
    strings = [_string_of(bytes(text[start:end]), size, mask_reach, longest) for start, end, size, mask_reach in masks]
    pixels = sizes.prod(axis=1)

    runs = _runs_of(strings, pixels)
    if isinstance(runs, FaultyString):  # there may be more, so each is tried alone
        for n in range(len(strings)):
            if isinstance(_runs_of(strings[n : n + 1], pixels[n : n + 1]), FaultyString):
                strings[n] = b""
        runs = _runs_of(strings, pixels)
    assert isinstance(runs, Runs)
    is_decoded = np.array([bool(string) for string in strings], bool)
    return is_decoded, runs.firsts, runs.starts, runs.ends


def measure_segmentations(text: Utf8, text_starts: Array, text_ends: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """Which masks were measured, as (N,) bool, and then the areas and boxes of all, as `summarise_runs` gives them.

    Of the masks that `decode_segmentations` decodes, the compressed RLEs are measured. Any other is left blank.
    """
    bounds = zip(text_starts.tolist(), text_ends.tolist(), strict=True)
    is_compressed = np.array([bool(_COMPRESSED_COUNTS.search(text, start, end)) for start, end in bounds], bool)
    sizes_of_compressed = sizes * is_compressed[:, None]
    any_reach = np.ones(len(sizes), np.int64)  # only polygons have one
    is_measured, firsts, starts, ends = decode_segmentations(
        text, text_starts, text_ends, sizes_of_compressed, any_reach, longest=0
    )
    areas, corners = summarise_runs(firsts, starts, ends, heights=sizes[:, 0])
    return is_measured, areas, corners


def _runs_of(strings: list[bytes], pixels: Array) -> Runs | FaultyString:
    """The runs of strings that must cover these (N,) numbers of pixels. An empty string gives a blank mask."""
    pixels = np.where([bool(string) for string in strings], pixels, 1)
    strings = [string or _ONE_BLANK_PIXEL for string in strings]
    lengths = np.array([len(string) for string in strings], np.int64)
    return decode_runs(b"".join(strings), prefix_sums(lengths), pixels)


def _string_of(text: bytes, size: list[int], reach: int, longest: float) -> bytes:
    """One mask's run-length string, which is not yet checked. It is empty if the mask is not to be decoded."""
    height, width = size
    if not height:
        return b""
    try:
        segmentation = _SEGMENTATION.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return b""
    if isinstance(segmentation, list):
        return _painted(segmentation, size, reach, longest)

    # msgspec also reads keys that are escaped or repeated, and -0.
    is_plainly_written = text.count(b'"size"') == 1 and text.count(b'"counts"') == 1 and b"-" not in text
    if not is_plainly_written or segmentation.size != (height, width):
        return b""
    counts = segmentation.counts
    if isinstance(counts, str):
        return counts.encode()
    if sum(counts) != height * width:
        return b""
    return mask.frPyObjects({"size": size, "counts": counts}, height, width)["counts"]


def _painted(polygons: list[list[float]], size: list[int], reach: int, longest: float) -> bytes:
    """As `_string_of`, for polygons."""
    if not polygons:
        return b""
    for coordinates in polygons:
        if len(coordinates) % 2 or not _FEWEST_COORDINATES <= len(coordinates) <= longest / reach:
            return b""
        if max(map(abs, coordinates)) > reach:
            return b""
    return mask.merge(mask.frPyObjects(polygons, *size))["counts"]
