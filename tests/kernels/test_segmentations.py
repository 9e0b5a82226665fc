"""Segmentations that are decoded in bulk, and what is measured on their runs, against pycocotools and plain arrays."""

import json
import zlib

import numpy as np
import pytest
from coco_masks import SIZE, counts_of, random_pixels, slices_of, string_of
from pycocotools import mask

from iou_cli import kernels
from iou_cli.errors import InputError
from iou_cli.execute.executor import Executor
from iou_cli.geometry import rle
from iou_cli.geometry.run_masks import RunMasks
from iou_cli.geometry.sparse_overlaps import Groups
from iou_cli.kernels.masks import ScatteredRuns

pytestmark = pytest.mark.usefixtures("both_kernels")


def decoded(texts, size=SIZE, map_blocks=map):
    """The positions of the texts that were decoded, and their masks."""
    parts = rle.decode_plain(slices_of(texts), np.array([size] * len(texts)), map_blocks)
    return np.concatenate([rows for rows, _ in parts]).tolist(), RunMasks.join([masks for _, masks in parts])


def masks_of(pixels):
    return decoded([json.dumps({"size": SIZE, "counts": string_of(each)}) for each in pixels])[1]


def with_escapes(rle_object):
    return json.dumps(rle_object).replace("<", "\\u003c").replace("O", "\\u004F").replace("\\\\", "\\u005c")


@pytest.mark.parametrize("encode", [string_of, counts_of])
@pytest.mark.parametrize("write", [json.dumps, lambda each: json.dumps(each, indent=2, sort_keys=True), with_escapes])
def test_an_rle_is_decoded_however_it_is_written(encode, write):
    pixels = random_pixels(np.random.default_rng(0), 150)
    strings = [string_of(each) for each in pixels]
    assert {"\\", "<", "O"} <= set("".join(strings))

    rows, masks = decoded([write({"size": SIZE, "counts": encode(each)}) for each in pixels])
    assert rows == list(range(len(pixels)))
    assert [each["counts"] for each in masks.as_coco()] == strings
    assert masks.areas.tolist() == pixels.sum(axis=(1, 2)).tolist()


def test_counts_of_zero_join_the_runs_around_them():
    _, masks = decoded(['{"size": [2, 5], "counts": [0, 2, 0, 3, 1, 0, 1, 3, 0]}'], (2, 5))
    assert masks.edges(0).tolist() == [0, 5, 7, 10]


@pytest.mark.parametrize(
    "text",
    [
        '{"size": [2, 5], "counts": [4, 5]}',
        '{"size": [2, 5], "counts": [4, 7]}',
        '{"size": [2, 5], "counts": [11, -1]}',
        '{"size": [2, 5], "counts": [4.0, 6]}',
        '{"size": [2, 5], "counts": [18446744073709551620, 6]}',
        '{"size": [2, 5], "counts": []}',
        '{"size": [2, 5], "counts": ""}',
        '{"size": [2, 5], "counts": "45"}',
        '{"size": [2, 5], "counts": "4 6"}',
        '{"size": [2, 5], "counts": "46\\""}',
        '{"size": [2, 5], "counts": "4\\u0136"}',
        '{"size": [2, 5], "counts": "46"',
        '{"size": [2, 5], "counts": "46", "counts": "55"}',
        '{"size": [5, 2], "counts": "46"}',
        '{"size": [2, 5]}',
        '{"counts": "46"}',
        "",
    ],
)
def test_an_unsound_rle_is_left_to_the_checks(text):
    rows, masks = decoded(['{"size": [2, 5], "counts": "46"}', text, '{"counts": [1, 2, 7], "size": [2, 5]}'], (2, 5))
    assert rows == [0, 2]
    assert [masks.edges(0).tolist(), masks.edges(1).tolist()] == [[4, 10], [1, 3]]


def test_blocks_on_threads_keep_their_order_and_make_room_for_many_runs(monkeypatch):
    """A wide triangle has far more runs than characters, and the many squares of one mask have to be merged."""
    monkeypatch.setattr(rle, "_BYTES_IN_A_BLOCK", 150)
    rng = np.random.default_rng(1)
    size = (20, 900)
    segmentations = [[[0, 0, int(width), 9, 0, 19]] for width in rng.integers(1, 900, 40)]
    segmentations.append([[x, y, x + 9, y, x + 9, y + 4, x, y + 4] for x, y in rng.integers(30, size=(70, 2)).tolist()])
    expected = [mask.merge(mask.frPyObjects(each, *size))["counts"].decode() for each in segmentations]
    texts = [json.dumps(each) for each in segmentations]
    texts[::3] = [json.dumps({"size": size, "counts": string}) for string in expected[::3]]

    rows, masks = decoded(texts, size, Executor(3).map)
    assert rows == list(range(len(texts)))
    assert [each["counts"] for each in masks.as_coco()] == expected


def test_picked_masks_keep_their_strings_and_checksums():
    rng = np.random.default_rng(2)
    pixels = random_pixels(rng, 60)
    masks = masks_of(pixels)
    for rows in (np.arange(60), np.arange(20, 30), rng.integers(60, size=99), np.r_[30:60, 0:20], np.arange(0)):
        strings = [string_of(each) for each in pixels[rows]]
        joined = RunMasks.join([masks[rows], masks[rows]])
        assert [each["counts"] for each in joined.as_coco()] == 2 * strings
        assert masks[rows].checksums()[0].tolist() == [zlib.crc32(string.encode()) for string in strings]


@pytest.mark.parametrize("floor", [0.1, 0.5, 1])
@pytest.mark.parametrize("metric", ["iou", "ioa", "ios", "dice"])
@pytest.mark.parametrize("image_count", [1, 25])
def test_overlaps_from_a_floor_are_those_of_the_pixels(metric, floor, image_count):
    """On one image the pairs are so many that all runs are searched at once. On many they are measured one by one."""
    rng = np.random.default_rng(3)
    pixels = random_pixels(rng, 70)
    masks = masks_of(pixels)
    order = rng.permutation(70)
    images = rng.integers(image_count, size=70)

    flat = pixels.reshape(70, -1).astype(float)
    shared = flat[order] @ flat.T
    a, b = np.meshgrid(flat[order].sum(axis=1), flat.sum(axis=1), indexing="ij")
    divisor = {"iou": a + b - shared, "ioa": a, "ios": np.minimum(a, b), "dice": (a + b) / 2}[metric]
    expected = shared / np.maximum(divisor, 0.5)
    expected[(expected < floor) | (images[order, None] != images)] = 0

    found = masks[order].overlaps(masks, metric, floor, Groups(images[order], images, image_count))
    assert len(found) == np.count_nonzero(expected) > 0
    assert np.array_equal(found.dense(70, 70), expected)


def test_masks_of_two_sizes_are_refused_even_if_their_boxes_are_apart():
    _, left = decoded(["[[0, 0, 4, 0, 0, 4]]"], (9, 20))
    _, right = decoded(["[[10, 0, 14, 0, 10, 4]]"], (9, 21))
    with pytest.raises(InputError, match="differ in size: 20x9 and 21x9"):
        left.overlaps(right, "iou", 0.5, Groups.single(1, 1))


def test_pairs_are_measured_past_the_pixels_that_an_int32_holds():
    wide = ScatteredRuns(np.array([0, 0]), np.array([2, 2]), np.array([3, 2**33]), np.array([9, 2**34]))
    narrow = ScatteredRuns(np.array([0, 1]), np.array([1, 1]), np.array([5], np.int32), np.array([99], np.int32))
    assert kernels.shared_by_pairs(wide, narrow).tolist() == [4, 0]
    assert kernels.shared_by_pairs(wide, wide).tolist() == [6 + 2**33] * 2
