"""Masks that are measured in their JSON and decoded only where they meet another, against pycocotools and arrays."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from coco_masks import SIZE, counts_of, random_pixels, slices_of, string_of
from pycocotools import mask

import iou_cli
from iou_cli.geometry import run_masks
from iou_cli.geometry.coded_masks import CodedMasks
from iou_cli.geometry.sparse_overlaps import Groups

pytestmark = pytest.mark.usefixtures("both_kernels", "iou")  # the second gives each test a folder to work in


def measured(segmentations, size=SIZE):
    texts = slices_of([json.dumps(each) for each in segmentations])
    return CodedMasks.measure(texts, np.array([size] * len(texts)), map)


def rle_of(pixels):
    return {"size": pixels.shape, "counts": string_of(pixels)}


def coded(pixels):
    is_measured, masks = measured([rle_of(each) for each in pixels], pixels[0].shape)
    assert is_measured.all()
    return masks


def square(left, top, side=10):
    pixels = np.zeros(SIZE, bool)
    pixels[top : top + side, left : left + side] = True
    return pixels


def tight_box(pixels):
    ys, xs = np.nonzero(pixels)
    return [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1] if len(xs) else [0, 0, 0, 0]


def write_inputs(segmentations):
    """One true square, and a detection for each segmentation, by falling score."""
    images = [{"id": 1, "file_name": "a.jpg", "height": SIZE[0], "width": SIZE[1]}]
    truth = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10], "segmentation": rle_of(square(0, 0))}
    document = {"images": images, "categories": [{"id": 1, "name": "cat"}], "annotations": [truth]}
    results = [
        {"image_id": 1, "category_id": 1, "segmentation": each, "score": 0.9 - n / 10}
        for n, each in enumerate(segmentations)
    ]
    Path("truth.json").write_text(json.dumps(document))
    Path("results.json").write_text(json.dumps(results))


@pytest.fixture
def decoded_boxes(monkeypatch):
    """The box of each coded mask that gets decoded."""
    boxes = []
    decode = CodedMasks._decode
    monkeypatch.setattr(
        CodedMasks, "_decode", lambda self, rows: boxes.extend(self.bounds[rows].tolist()) or decode(self, rows)
    )
    return boxes


@pytest.mark.parametrize("window", [np.s_[:, :, :], np.s_[:, 20:21], np.s_[:, 20:23], np.s_[:, :, 20:21]])
def test_areas_and_boxes_are_those_of_the_pixels(window):
    pixels = random_pixels(np.random.default_rng(0), 200)[window]
    masks = coded(pixels)
    assert masks.areas.tolist() == pixels.sum(axis=(1, 2)).tolist()
    assert masks.bounds.tolist() == [tight_box(each) for each in pixels]


@pytest.mark.parametrize("seed", range(30))
def test_counts_of_zero_change_no_area_or_box(seed):
    edges = np.sort(np.random.default_rng(seed).integers(0, 21, seed % 12))
    code = mask.frPyObjects({"size": [4, 5], "counts": np.diff(edges, prepend=0, append=20).tolist()}, 4, 5)
    is_measured, masks = measured([{"size": [4, 5], "counts": code["counts"].decode()}], (4, 5))
    pixels = np.searchsorted(edges, np.arange(20), side="right").reshape(5, 4).T % 2
    assert is_measured.all()
    assert (masks.areas[0], masks.bounds[0].tolist()) == (pixels.sum(), tight_box(pixels))


def test_only_sound_compressed_codes_of_the_right_size_are_measured():
    sound = rle_of(square(3, 4))
    others = [
        sound | {"counts": counts_of(square(3, 4))},
        sound | {"counts": sound["counts"] + "1"},
        sound | {"counts": sound["counts"][:-1]},
        sound | {"counts": ""},
        sound | {"size": SIZE[::-1]},
        [[0, 0, 9, 0, 9, 9]],
    ]
    is_measured, masks = measured([sound, *others])
    assert is_measured.tolist() == [True] + [False] * len(others)
    assert masks.areas.tolist() == [100] + [0] * len(others)


@pytest.mark.parametrize("most_reads", [0, 10**6], ids=["searched", "pair by pair"])
@pytest.mark.parametrize("floor", [0, 0.1, 0.5])
def test_overlaps_are_those_of_the_pixels(floor, most_reads, monkeypatch):
    monkeypatch.setattr(run_masks, "_MOST_READS_OF_A_RUN", most_reads)
    rng = np.random.default_rng(1)
    a, b = random_pixels(rng, 60), random_pixels(rng, 20)
    picked = rng.permutation(60)[:50]
    groups = Groups(rng.integers(3, size=50), rng.integers(3, size=20), total=3)
    found = coded(a)[picked].overlaps(coded(b), "iou", floor, groups).dense(50, 20)

    shared = (a[picked, None] & b).sum(axis=(2, 3))
    iou = shared / np.maximum((a[picked, None] | b).sum(axis=(2, 3)), 1)
    expected = np.where((iou >= floor) & (groups.rows[:, None] == groups.columns), iou, 0)
    assert np.count_nonzero(expected) >= 3
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-15)


def test_a_pickled_copy_has_the_runs_and_not_the_file():
    pixels = random_pixels(np.random.default_rng(2), 20)
    copy = pickle.loads(pickle.dumps(coded(pixels)[np.array([7, 3, 7])]))
    assert type(copy) is run_masks.RunMasks
    assert [each["counts"] for each in copy.as_coco()] == [string_of(pixels[row]) for row in (7, 3, 7)]


def test_ap_decodes_only_the_detections_that_meet_a_truth(decoded_boxes):
    write_inputs([rle_of(square(20, 30)), rle_of(square(0, 0)), rle_of(square(10, 0))])
    result = iou_cli.ap_from_files("truth.json", "results.json", type="mask")
    assert result.ap == pytest.approx(0.5)  # the one truth is found second
    assert decoded_boxes == [[0, 0, 10, 10]]


def test_ap_is_zero_where_no_detection_meets_a_truth(decoded_boxes):
    write_inputs([rle_of(square(20, 30))])
    assert iou_cli.ap_from_files("truth.json", "results.json", type="mask").ap == 0
    assert decoded_boxes == []


def test_a_mask_that_can_no_longer_be_decoded_is_not_taken_for_blank():
    texts = slices_of([json.dumps(rle_of(square(3, 4)))])
    _, masks = CodedMasks.measure(texts, np.array([SIZE]), map)
    texts.buffer = bytes(len(texts.buffer))
    with pytest.raises(iou_cli.InputError, match="changed while it was being scored"):
        masks.edges(0)


def test_a_detection_on_an_image_that_is_left_out_has_no_other_decoded(decoded_boxes):
    write_inputs([rle_of(square(20, 30)), rle_of(square(0, 0))])
    elsewhere = {"image_id": 2, "category_id": 1, "segmentation": rle_of(np.ones((3, 3), bool)), "score": 0.95}
    Path("results.json").write_text(json.dumps([elsewhere, *json.loads(Path("results.json").read_text())]))
    result = iou_cli.ap_from_files("truth.json", "results.json", type="mask", unknown_images="skip")
    assert result.ap == pytest.approx(0.5)
    assert decoded_boxes == [[0, 0, 10, 10]]


def test_an_audit_is_the_same_whether_masks_are_decoded_at_once_or_not(iou, decoded_boxes):
    audits = []
    for encode in (counts_of, string_of):
        assert decoded_boxes == []
        write_inputs([{"size": SIZE, "counts": encode(each)} for each in (square(20, 30), square(3, 0))])
        audits.append(iou.json("audit", "truth.json", "results.json", "--type", "mask"))
    assert audits[0] == audits[1]
    assert [3, 0, 13, 10] in decoded_boxes


def test_box_ap_decodes_no_mask_to_find_its_box(decoded_boxes):
    write_inputs([rle_of(square(20, 30)), rle_of(square(0, 0))])
    assert iou_cli.ap_from_files("truth.json", "results.json").ap == pytest.approx(0.5)
    assert decoded_boxes == []


def test_a_damaged_mask_is_refused_though_it_meets_no_truth():
    far = rle_of(square(20, 30))
    write_inputs([rle_of(square(0, 0)), far | {"counts": far["counts"] + "1"}])
    with pytest.raises(iou_cli.InputError, match=r"results\.json.* 2: the RLE covers 1,861 pixels"):
        iou_cli.ap_from_files("truth.json", "results.json", type="mask")


def test_a_report_draws_a_mask_that_meets_no_truth(iou):
    pixels = [square(20, 30), square(0, 0)]
    pages = []
    for encode in (string_of, counts_of):  # the second form is decoded at once
        write_inputs([{"size": SIZE, "counts": encode(each)} for each in pixels])
        iou.ok("ap", "truth.json", "results.json", "--type", "mask", "-o", "report.html")
        pages.append(Path("report.html").read_bytes())
    assert pages[0] == pages[1]
