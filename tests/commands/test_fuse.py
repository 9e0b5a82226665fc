import json
from pathlib import Path

import numpy as np
import pytest

import iou_cli

from support import SAMPLE, coco_results, coco_truth, random_boxes, write

HEADER = "image,label,x1,y1,x2,y2,score\n"


def table(result):
    return [list(box.values()) for box in result["boxes"]]


def test_weighted_fusion_by_hand(iou, both_kernels):
    a, b = (
        write("a.csv", HEADER + "i,cat,0,0,10,10,0.6\ni,dog,0,0,10,10,0.9\n"),
        write("b.csv", HEADER + "i.jpg,cat,2,0,12,10,0.4\n"),
    )
    expected = [["i", "dog", 0, 0, 10, 10, 0.6, 1], ["i", "cat", 0.5, 0, 10.5, 10, 1.6 / 3, 2]]
    assert table(iou.json("fuse", a, b, "--weights", "2,1")) == [pytest.approx(row) for row in expected]
    assert [row[6] for row in table(iou.json("fuse", a, b, "--score", "max"))] == [0.9, 0.6]
    assert [(row[1], row[7]) for row in table(iou.json("fuse", a, b, "--class-agnostic"))] == [("dog", 3)]
    assert "each of the 2 inputs" in iou.error("fuse", a, b, "--weights", "1,2,3")


def test_the_union_of_tiles(iou):
    tiles = write("a.csv", HEADER + "i,a,0,0,10,5,0.5\ni,a,4,0,30,5,0.7\ni,a,23,0,33,6,0.6\ni,a,50,0,60,5,0.1\n")
    result = iou.json("fuse", tiles, "--method", "union", "--metric", "ios", "--score", "max")
    assert [row[2:] for row in table(result)] == [[0, 0, 33, 6, 0.7, 3], [50, 0, 60, 5, 0.1, 1]]


def test_both_kernels_give_the_same_bits(iou, use_kernels):
    rng, results = np.random.default_rng(0), []
    np.savetxt("a.csv", np.c_[random_boxes(rng, 400, 30, whole=True), rng.integers(5, size=400) / 4], delimiter=",")
    for kind in ("compiled", "numpy"):
        use_kernels(kind)
        results.append(iou_cli.fuse_files("a.csv", threshold=0.3).boxes)
    assert results[0] == results[1] and sum(box["members"] for box in results[0]) == 400 > len(results[0])


@pytest.mark.parametrize("form", ["csv", "json", "coco", "yolo"])
def test_a_mix_of_formats_in_and_any_form_out(iou, form):
    write("yolo/scene_01.txt", "0 0.5 0.5 0.1 0.1 0.01\n")
    flags = "--names", "car,person", "--images", SAMPLE / "photos"
    iou.ok(
        "fuse", "yolo", SAMPLE / "detections.csv", SAMPLE / "annotations.json", *flags, "--format", form, "-o", "out"
    )
    direct = iou.ok("fuse", "yolo", SAMPLE / "detections.csv", SAMPLE / "annotations.json", *flags, "--format", "csv")
    scores = [iou.json("ap", SAMPLE / "annotations.json", each)["ap"] for each in ("out", write("direct.csv", direct))]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3) and scores[0] > 0.8


def test_coco_results_keep_their_ids(iou):
    found = write("a.json", coco_results([(42, 7, [0, 0, 10, 10], 0.5)]))
    iou.ok("fuse", found, found, write("none.json", []), "--score", "max", "--format", "coco", "-o", "out.json")
    assert json.loads(Path("out.json").read_text()) == json.loads(found.read_text())
    assert iou.json("fuse", "none.json", write("t.json", coco_truth([])))["boxes"] == []
    assert iou.json("fuse", "none.json", "--method", "union")["boxes"] == []


def test_public_detections_give_the_boxes_of_ensemble_boxes(iou, data):
    folder = data / "wbf-voc100"
    for run in json.loads((folder / "expected.json").read_text())["runs"]:
        result = iou_cli.fuse_files(sorted(folder.glob("*.csv")), weights=run["weights"], score=run["conf_type"])
        ours = [[box[key] for key in ("image", "label", "score", "x1", "y1", "x2", "y2")] for box in result.boxes]
        for found, expected in zip(
            *(sorted(each, key=lambda row: (row[:2], round(row[2], 4), row[3])) for each in (ours, run["boxes"])),
            strict=True,
        ):
            assert found == pytest.approx(expected, abs=1e-3) and found[2] == pytest.approx(expected[2], abs=1e-6)
