import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from support import SAMPLE, coco_results, coco_truth, save_mask, save_pair, write

CLASSES = "--classes", "road,car,sky"
TRUTH, GOOD, WORSE = [0, 0, 0, 1, 1], [0, 0, 0, 1, 1], [0, 0, 0, 0, 1]  # WORSE: road 3/4, car 1/2


@pytest.mark.parametrize(
    ("gate", "code", "said"),
    [
        ("0.625", 0, "pass  miou is 0.6250"),
        ("0.7", 1, "miou is 0.6250, 0.0750 below the required 0.7"),
        ("car=0.6", 1, "car is 0.5000, 0.1000 below"),
        ("1=0.5", 0, "car is 0.5000"),
        ("pixel_accuracy=0.80001", 1, "0.000010 below"),
        ("sky=0", 1, "sky is undefined"),
        ("bus=0.5", 2, "no single class 'bus'"),
        ("70", 2, "write 0.7"),
        ("70%", 2, "fraction"),
        ("nan", 2, "fraction"),
    ],
)
def test_floors(iou, gate, code, said):
    ran = iou("miou", *save_pair(TRUTH, WORSE), *CLASSES, "--fail-under", gate, "-o", "result.json")
    assert ran.code == code and said in ran.out + ran.err
    assert Path("result.json").exists() == (code != 2)


@pytest.fixture
def baseline(iou):
    iou.ok("miou", *save_pair(TRUTH, GOOD), *CLASSES, "-o", "old.json")
    return "miou", *save_pair(TRUTH, WORSE), "--baseline", "old.json"


def test_drops(iou, baseline):
    ran = iou(*baseline, *CLASSES)
    assert ran.code == 1 and "miou fell by 0.3750, from 1.0000 to 0.6250" in ran.out
    assert iou(*baseline, *CLASSES, "--max-drop", 0.375).code == 0
    gates = json.loads(iou(*baseline, *CLASSES, "--max-drop", 1, "--max-class-drop", 0.3, "--json").out)["gates"]
    assert [[gate[key] for key in ("name", "value", "limit", "passed")] for gate in gates] == [
        ["miou vs baseline", 0.625, 0, True],
        ["road vs baseline", 0.75, 0.7, True],
        ["car vs baseline", 0.5, 0.7, False],
    ]


def test_markdown_and_junit(iou, baseline):
    assert iou(*baseline, *CLASSES, "--fail-under", 0.5, "-o", "summary.md", "-o", "gates.xml").code == 1
    suite = ElementTree.parse("gates.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "fell by 0.3750" in suite.find("testcase/failure").get("message")
    assert "### 1 of 2 gates failed\n\n- **FAIL  miou fell" in Path("summary.md").read_text().partition("|")[0]


def test_a_baseline_of_something_else_is_refused(iou, baseline):
    assert "exclude is [] in the first and [1] in the second" in iou.error(*baseline, *CLASSES, "--exclude", "car")
    assert "never overwritten" in iou.error(*baseline, *CLASSES, "-o", "old.json")
    assert "`iou miou`" in iou.error("ap", SAMPLE / "annotations.json", SAMPLE / "detections.csv", *baseline[-2:])
    save_mask("truth/a.png", TRUTH[::-1])
    assert "1 image changed (a.png)" in iou.error(*baseline, *CLASSES)
    assert "--baseline" in iou.error(*baseline[:3], "--max-drop", 0.1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a result"),
        ("[1]", "not a result"),
        ({"schema": 2, "command": "miou"}, "Upgrade"),
        ({"schema": 1, "command": "ap"}, "incomplete"),
    ],
)
def test_unusable_baselines(iou, content, message):
    assert message in iou.error("miou", *save_pair(TRUTH, GOOD), "--baseline", write("old.json", content))


def test_results_do_not_depend_on_where_or_how_the_truth_is_stored(iou):
    original = iou.ok("miou", SAMPLE / "truth", SAMPLE / "pred", "--json", "--interval")
    shutil.copytree(SAMPLE / "pred", "elsewhere/pred")
    for path in (SAMPLE / "truth").iterdir():
        save_mask(f"moved/{path.name}", Image.open(path), dtype=np.uint16, compress_level=1)
    assert iou.ok("miou", "moved", "elsewhere/pred", "--json", "--interval", "-j", 3) == original


def test_ap_truth_is_the_same_in_any_format_and_order(iou):
    truth = write("t.json", coco_truth([(1, 1, [0.1, 0.2, 5.2, 5.1]), (1, 1, [9, 9, 5, 5])]))
    found = write("p.json", coco_results([(1, 1, [9, 9, 5, 5], 0.5)]))
    iou.ok("ap", truth, found, "-o", "old.json")
    rows = "image_id,category_id,label,x1,y1,x2,y2\n1,1,a,9,9,14,14\n1,1,a,0.1,0.2,5.3,5.3\n"
    assert iou("ap", write("t.csv", rows), found, "--baseline", "old.json", "--fail-under", "ap50=0.5").code == 0
    assert "other truth" in iou.error("ap", write("t.csv", rows.replace("14", "15")), found, "--baseline", "old.json")
    assert "protocol" in iou.error("ap", truth, found, "--baseline", "old.json", "--protocol", "voc")
    assert iou("ap", truth, write("p.json", []), "--baseline", "old.json").code == 1
