"""No output misleads a later run, no input is lost, and no gate passes on what was never read."""

import csv
import io
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import IOU, save_pair, wait_until, write

ROW = "0 0.5 0.5 0.2 0.2 0.9\n"
DETECTIONS = "image,label,x1,y1,x2,y2,score\na,cat,0,0,9,9,1\nb,dog,5,5,9,9,1\n"


def names_in(folder):
    return sorted(path.name for path in Path(folder).rglob("*"))


def test_nms_carries_the_class_names_along(iou):
    write("found/a.txt", ROW)
    write("found/classes.txt", "dog\ncat\n")
    iou.ok("nms", "found", "-o", "kept")
    assert iou.json("inspect", "kept")["classes"] == iou.json("inspect", "found")["classes"]


def test_leftovers_are_counted_and_only_their_kind_is_replaced(iou):
    for name in ("good/a.txt", "good/b.txt", "good/deep/c.txt", "bad/a.txt"):
        write(name, ROW)
    iou.ok("nms", "good", "-o", "kept")
    for name in ("notes.txt", "b.jpg", "README.txt"):
        write(f"kept/{name}", "mine")
    assert "2 leftover files" in iou.warnings("nms", "bad", "-o", "kept")
    assert iou("nms", "bad", "-o", "kept", "--strict").code == 2
    assert iou.warnings("nms", "bad", "-o", "kept", "--replace") == ""
    assert names_in("kept") == ["README.txt", "a.txt", "b.jpg", "deep", "notes.txt"]
    assert "never overwritten" in iou.error("nms", "good/deep", "-o", "good", "--replace")


def test_strict_writes_nothing(iou):
    ran = iou("miou", *save_pair([0, 255], [0, 255]), "--strict", "-o", "r.json")
    assert (ran.code, ran.out, "0/255" in ran.err, Path("r.json").exists()) == (2, "", True, False)
    assert iou("miou", "truth", "pred", "--strict", "--binary").code == 0


def test_standard_input_is_not_overwritten(iou):
    with write("d.csv", DETECTIONS).open() as given:
        ran = subprocess.run([*IOU, "nms", "-", "-o", "d.csv"], stdin=given, capture_output=True)
    assert (ran.returncode, Path("d.csv").read_text()) == (2, DETECTIONS)


@pytest.mark.parametrize("failing_move", range(1, 6))
def test_a_failure_at_any_step_leaves_everything_as_it_was(iou, monkeypatch, failing_move):
    write("found/a.txt", ROW)
    write("found/deep/b.txt", ROW)
    write("kept/a.txt", "0 0.1 0.1 0.1 0.1 0.1\n")
    write("r.json", "old")
    before, moves, move = {path: path.read_bytes() for path in Path().rglob("*.*")}, [], os.replace

    def flaky(source, target):
        moves.append(target)
        if len(moves) == failing_move:
            raise OSError("the disk is full")
        move(source, target)

    monkeypatch.setattr(os, "replace", flaky)
    assert "disk is full" in iou.error("nms", "found", "-o", "kept", "-o", "r.json")
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before and names_in("kept") == ["a.txt"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_while_a_folder_is_written(iou):
    for n in range(3000):
        write(f"found/{n}.txt", ROW)
    with subprocess.Popen([*IOU, "nms", "found", "-o", "kept"], stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: process.poll() is not None or len(os.listdir()) > 1)
        process.terminate()
    assert sorted(os.listdir()) == ["found"] or (
        sorted(os.listdir()) == ["found", "kept"] and len(names_in("kept")) == 3000
    )
    assert process.returncode in (0, 143)


@pytest.mark.parametrize(
    "found", [DETECTIONS.replace("cat", "").replace("dog", ""), DETECTIONS.replace("label", "my_class")]
)
def test_no_gate_passes_on_labels_that_were_not_read(iou, found):
    arguments = "ap", write("t.csv", DETECTIONS), write("p.csv", found), "--fail-under", 0.5
    assert "--class-agnostic" in iou.error(*arguments)
    assert iou(*arguments, "--class-agnostic").code == 0
    assert iou("ap", "t.csv", write("p.csv", "image,x1,y1,x2,y2,score\na,0,0,9,9,1\n"), "--fail-under", 0.5).code == 0
    assert iou.json("ap", "t.csv", write("p.csv", DETECTIONS.replace("label", "pred_class")))["warnings"] == []


def test_a_baseline_with_two_images_swapped_is_refused(iou):
    iou.ok("ap", write("t.csv", DETECTIONS), "t.csv", "-o", "old.json")
    swapped = write("s.csv", DETECTIONS.replace("a,cat", "b,cat").replace("b,dog", "a,dog"))
    assert "2 images changed" in iou.error("ap", swapped, swapped, "--baseline", "old.json")


def test_a_carriage_return_stays_inside_its_cell(iou):
    source = write("t.json", [{"label": "x\r=1+1", "x1": 0, "y1": 0, "x2": 9, "y2": 9}])
    iou.ok("ap", source, source, "-o", "r.csv")
    assert [row[1] for row in csv.reader(io.StringIO(Path("r.csv").read_bytes().decode(), newline=""))] == [
        "name",
        "x\r=1+1",
    ]


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_odd_files_and_closed_streams(iou):
    arguments = "miou", *save_pair([0, 1], [0, 1])
    for closing in (">&-", "2>&-", "<&- >&- 2>&-"):
        assert (
            subprocess.run(["bash", "-c", f'"$@" {closing}', "-", *IOU, *arguments], capture_output=True).returncode
            == 0
        )
    os.symlink("loop.json", "loop.json")
    assert "symbolic links" in iou.error(*arguments, "-o", "loop.json")
    os.symlink("b.png", "truth/b.png")
    os.symlink("b.png", "pred/b.png")
    assert "symbolic links" in iou.error(*arguments)
    os.mkfifo("truth/c.png")
    assert "is a pipe" in iou.error(*arguments) and "is a pipe" in iou.error("boxes-from-masks", "truth/c.png")


def test_a_damaged_photograph_is_a_warning(iou):
    write("photos/a.jpg", b"\xff\xd8\xff broken")
    for arguments in (
        ("miou", *save_pair([0, 1], [0, 0])),
        ("ap", write("t.csv", DETECTIONS), write("p.csv", DETECTIONS.replace("cat", "dog"))),
    ):
        assert "a.jpg was not used" in iou.warnings(*arguments, "--images", "photos", "-o", "r.html", "-o", "r.md")


def test_junit_always_has_cases_with_names_of_their_own(iou):
    arguments = "miou", *save_pair([0, 1], [0, 1]), "-o", "r.xml"
    for gates, names in (([], ["miou"]), (["--fail-under", 0.1, "--fail-under", 0.2], ["miou", "miou (2)"])):
        iou.ok(*arguments, *gates)
        assert [case.get("name") for case in ElementTree.parse("r.xml").iter("testcase")] == names
