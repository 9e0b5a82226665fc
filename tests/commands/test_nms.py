import json
import math
from pathlib import Path

import pytest

from iou_cli import nms_from_file

from support import coco_truth, write

ROWS = [
    "image,label,x1,y1,x2,y2,conf,note\n",
    "000001,3,0,0,4,4,0.50,NA\n",
    '2,3,0,0,4,4,0.9,"=1+1, ""quoted""\nover lines"\n',
    "000001,3,0,0,4,3,.75,\n",
    "000001,NA,0,0,4,4,1e-1, spaced \n",
]


def test_json_result(iou):
    result = iou.json("nms", write("d.csv", "".join(ROWS)))
    assert (result["kept"], result["suppressed"]) == ([2, 3, 1], [{"index": 0, "by": 2, "iou": 0.75}])
    row = {"image": "000001", "label": "3", "x1": 0, "y1": 0, "x2": 4, "y2": 3, "conf": 0.75, "note": "", "score": 0.75}
    assert result["boxes"][0] == row
    assert nms_from_file("d.csv").to_dict() == result


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        (["--class-agnostic"], [2, 1]),
        (["-t", 0.75], [2, 0, 3, 1]),
        (["-t", 0.75, "--inclusive"], [2, 3, 1]),
        (["-t", 0.9, "--metric", "ioa", "--min-score", 0.5], [2, 0, 1]),
        (["--max-detections", 1], [2, 1]),
        (["--method", "soft-linear"], [2, 0, 3, 1]),
        (["--method", "soft-linear", "--min-score", 0.2], [2, 1]),
    ],
)
def test_options(iou, flags, kept):
    result = iou.json("nms", write("d.csv", "".join(ROWS)), *flags)
    dropped = (
        [each["index"] for each in result["suppressed"]] + result["below_min_score"] + result["over_max_detections"]
    )
    assert result["kept"] == kept and sorted(kept + dropped) == [0, 1, 2, 3]


@pytest.mark.parametrize("start", ["", "\ufeff", "A title\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_csv_rows_pass_through_byte_for_byte(iou, start, newline):
    def text(rows):
        return (start + "".join(ROWS[n] for n in rows)).replace("\n", newline).encode()

    iou.ok("nms", write("d.csv", text(range(5))), "-o", "kept.csv")
    assert Path("kept.csv").read_bytes() == text([0, 3, 4, 2])


def test_soft_scores_are_written_in_the_files_own_style(iou):
    path = write("d.csv", 'note;score;x1;y1;x2;y2\n"a;b";0,90;0;0;4;4\n"c;d";"0,5";0;0;4;2,0\n')
    iou.ok("nms", path, "--method", "soft-gaussian", "-o", "kept.csv")
    score = repr(0.5 * math.exp(-0.25 / 0.5)).replace(".", ",")
    assert Path("kept.csv").read_text().splitlines()[1:] == ['"a;b";0,90;0;0;4;4', f'"c;d";"{score}";0;0;4;2,0']


def test_the_best_is_picked_anew_each_round(iou):
    path = write("d.json", [[0, 0, 4, 4, 0.9], [0, 0, 4, 4, 0.8], [9, 9, 10, 10, 0.5]])
    result = iou.json("nms", path, "--method", "soft-gaussian", "--sigma", 1)
    assert [box["score"] for box in result["boxes"]] == [0.9, 0.5, 0.8 * math.exp(-1)]


RECORD = '{"image_id":7,"category_id":1,"bbox":[0,0,4.50,4],"score":%s,"big":12345678901234567890123}'


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("d.json", f"[{RECORD % '0.1'},{RECORD % '9e-1'}]", f"[\n{RECORD % '9e-1'}\n]\n"),
        ("d.json", f"[\n {RECORD % '0.1'}]".replace(",", ",\n  "), f"[\n{RECORD % '0.1'}\n]\n"),
        (
            "d.json",
            '[{"image":"a b","boxes":[[0,0,1,1],[0,0,1,1]],"scores":[0.1,0.20]}]',
            '[\n{"image":"a b","boxes":[[0,0,1,1]],"scores":[0.20]}\n]\n',
        ),
        ("d.jsonl", f"{RECORD % '0.1'}\n{RECORD % '0.20'}", f"{RECORD % '0.20'}\n"),
        (
            "d.json",
            '{"size":[9,9],"boxes":[[0,0,1,1],[0,0,1,1]],"scores":[0.1,0.2],"ids":["a","b"]}',
            '{"size":[9,9],"boxes":[[0,0,1,1]],"scores":[0.2],"ids":["b"]}\n',
        ),
        ("d.txt", "0 0.5 0.5 0.2 0.2 0.3\n0  0.5 0.5 0.2 0.2 0.4", "0  0.5 0.5 0.2 0.2 0.4\n"),
        ("d.json", "[]", "[]\n"),
        ("d.csv", ROWS[0], ROWS[0]),
    ],
)
def test_other_shapes_stay_as_they_were(iou, name, before, after):
    iou.ok("nms", write(name, before), "-o", kept := Path("kept" + Path(name).suffix))
    assert kept.read_text() == after == iou.ok("nms", name, "--format", "same")


def test_a_soft_score_is_all_that_changes_in_a_json_record(iou):
    half = RECORD.replace("4.50,4", "4.50,2")
    path = write("d.json", f"[{half % '0.50'},{RECORD % '9e-1'}]")
    rewritten = iou.ok("nms", path, "--method", "soft-linear", "-t", 0.3, "--format", "same")
    assert rewritten == f"[\n{RECORD % '9e-1'},\n{half % '0.25'}\n]\n"


def test_a_coco_file_keeps_its_catalogue_and_its_order_of_images(iou):
    annotations = [(image, 1, [0, 0, 4, 4], {"score": score}) for image, score in [(2, 0.5), (1, 0.9), (2, 0.4)]]
    document = coco_truth(annotations, images=3)
    assert iou.json("nms", write("d.json", document))["kept"] == [0, 1]
    iou.ok("nms", "d.json", "-o", "kept.json")
    assert json.loads(Path("kept.json").read_text()) == document | {"annotations": document["annotations"][:2]}


def test_folders_stay_folders(iou):
    item = (
        "<object><bndbox><xmin>0</xmin><ymin>0</ymin><xmax>4</xmax><ymax>{}</ymax></bndbox><score>{}</score></object>"
    )
    write("voc/a.xml", f"<annotation><x>y</x>{item.format(3, 0.5)}{item.format(4, 0.9)}</annotation>")
    iou.ok("nms", "voc", "--method", "soft-linear", "-o", "kept")
    assert (
        Path("kept/a.xml").read_text()
        == f"<annotation><x>y</x>{item.format(4, 0.9)}{item.format(3, 0.125)}</annotation>\n"
    )
    assert iou.json("nms", "voc")["boxes"][0]["image"] == "a"
    assert "never overwritten" in iou.error("nms", "voc", "-o", "voc")


@pytest.mark.parametrize("flags", [["-o", "kept.csv"], ["--json", "-o", "kept.json"], ["-o", "kept.md"]])
def test_converted_outputs_read_back(iou, flags):
    iou.ok("nms", write("d.json", f"[{RECORD % '0.1'},{RECORD % '0.9'}]"), *flags)
    assert iou.json("overlaps", flags[-1], "0,0,4.5,4")["images"][0]["matrix"] == [[1]]


def test_scores_are_required(iou):
    assert "no scores" in iou.error("nms", write("d.csv", "x1,y1,x2,y2\n0,0,1,1\n"))
