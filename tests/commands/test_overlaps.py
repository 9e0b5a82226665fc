import numpy as np
import pytest
from PIL import Image

from iou_cli import overlaps_from_files

import reference
from support import blocky, random_boxes, save_mask, write

HEADER = "image,x1,y1,x2,y2\n"


def matrices(result):
    return {image["image"]: image["matrix"] for image in result["images"]}


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["0,0,10,10", "5,5,15,15"], "0.142857"),
        (["-5,0,5,10", "[0, 0, 5, 10]"], "0.500000"),
        (["0,0,1,1", "-.5 0 1.5e0 1"], "0.500000"),
        (["0,0,1,1", "2,0,3,1", "--metric", "giou"], "-0.333333"),
        (["0,0,1,1", "1,0,2,1", "--inclusive"], "0.333333"),
        (["5,5,10,10", "0,0,10,5", "--box-format", "cxcywh", "--box-format", "xywh"], "0.500000"),
        (["0,0,0,0", "0,0,0,0"], "0.000000"),
    ],
)
def test_a_typed_pair_prints_the_number_alone(iou, arguments, printed):
    assert iou("overlaps", *arguments) == (0, printed + "\n", "")
    assert iou.ok("overlaps", *arguments, "-o", "same.json") == printed + "\n"
    assert iou.json("overlaps", *arguments)["images"][0]["matrix"] == [[pytest.approx(float(printed), abs=1e-6)]]


@pytest.mark.parametrize(
    ("box", "message"), [("2,0,0,2", "--box-format"), ("0,0,nan,1", "NaN"), ("0,0,1", "four"), ("0,,0,1,1", "four")]
)
def test_bad_typed_boxes(iou, box, message):
    assert message in iou.error("overlaps", box, "0,0,1,1")


def test_only_the_same_image_meets(iou):
    a = write("a.csv", HEADER + "x.jpg,0,0,2,2\ny.jpg,0,0,2,2\nx.jpg,0,0,2,1\n")
    b = write("b.csv", HEADER + "z,0,0,2,2\nx,0,0,2,1\n")
    result = iou.json("overlaps", a, b)
    assert result["images"] == [
        {"image": "x.jpg", "rows": [0, 2], "columns": [1], "matrix": [[0.5], [1]]}
        | {"best": [{"column": 0, "value": 0.5}, {"column": 0, "value": 1}]},
        {"image": "y.jpg", "rows": [1], "columns": [], "matrix": [[]], "best": [None]},
        {"image": "z", "rows": [], "columns": [0], "matrix": [], "best": []},
    ]
    assert overlaps_from_files(a, b).to_dict() == result
    assert matrices(iou.json("overlaps", "0,0,2,2", a)) == {"x.jpg": [[1, 0.5]], "y.jpg": [[1]]}
    assert iou.ok("overlaps", a, b, "--format", "csv").splitlines()[1:] == ["x.jpg,0,0,0.5,0,1", "x.jpg,1,0,1.0,2,1"]


def test_inputs_without_names_or_boxes(iou):
    one = '{"x1": 0, "y1": 0, "x2": 2, "y2": 2}'
    assert matrices(iou.json("overlaps", one, write("b.json", [[0, 0, 2, 1]]))) == {None: [[0.5]]}
    assert matrices(iou.json("overlaps", one, write("none.json", []))) == {None: [[]]}
    assert iou.json("overlaps", write("none.csv", HEADER), one)["images"][0]["columns"] == [0]
    assert iou.json("overlaps", "none.csv", "none.csv")["images"] == []


def test_pairs_and_matches(iou):
    a, b = write("a.json", [[0, 0, 10, 1], [0, 0, 6, 1]]), write("b.json", [[0, 0, 9, 1], [3, 0, 11, 1]])

    def cells(key, *flags):
        return [(each["row"], each["column"]) for each in iou.json("overlaps", a, b, *flags)["images"][0][key]]

    assert cells("pairs", "--min-iou", 0.65) == [(0, 0), (1, 0)]
    assert cells("matches", "--match", "greedy") == [(0, 0), (1, 1)]
    assert cells("matches", "--match", "greedy", "--min-iou", 0.5) == [(0, 0)]
    assert cells("matches", "--match", "optimal") == [(0, 1), (1, 0)]
    assert "2 matches" in iou.ok("overlaps", a, b, "--match", "optimal", "--min-iou", 0.1)


def test_a_huge_matrix_is_refused_and_its_pairs_are_not(iou):
    path = write("many.json", random_boxes(np.random.default_rng(1), 6000, 5000).tolist())
    assert "--min-iou" in iou.error("overlaps", path, path, "--json")
    assert len(iou.json("overlaps", path, path, "--min-iou", 0.999)["images"][0]["pairs"]) == 6000


def test_masks_are_compared_pixel_by_pixel(iou):
    a, b = (blocky(np.random.default_rng(seed), 5) * 3 for seed in (1, 2))
    paths = save_mask("a.png", a), save_mask("b.png", b)
    (image,) = iou.json("overlaps", *paths)["images"]
    assert (image["image"], image["rows"]) == (None, [3, 6, 9, 12])
    assert image["matrix"] == [[reference.mask_iou(a == i, b == j) for j in image["columns"]] for i in image["rows"]]
    (sparse,) = iou.json("overlaps", *paths, "--min-iou", 0.1)["images"]
    assert sparse["best"] == image["best"] and len(sparse["pairs"]) == (np.array(image["matrix"]) >= 0.1).sum()
    iou.ok("overlaps", *paths, "-o", "matrix.npy")
    assert np.load("matrix.npy").tolist() == image["matrix"]
    assert "defined for boxes" in iou.error("overlaps", *paths, "--metric", "giou")


def test_blank_empty_and_mismatched_masks(iou):
    blank, empty = save_mask("blank.png", np.zeros((2, 3))), save_mask("empty.npy", np.zeros((2, 3, 0)))
    assert matrices(iou.json("overlaps", blank, blank)) == {None: [[0]]}
    assert matrices(iou.json("overlaps", empty, blank)) == {None: []}
    assert "3x2 and 2x3" in iou.error("overlaps", blank, save_mask("tall.png", np.zeros((3, 2))))


def test_mask_folders_and_stacks(iou):
    save_mask("a/x.png", [1, 1, 0]), save_mask("a/y.png", [0, 255, 255]), save_mask("b/x.npy", [0, 5, 5])
    assert matrices(iou.json("overlaps", "a", "b")) == {"x.png": [[1 / 3]], "y.png": [[]]}
    (image,) = iou.json("overlaps", "a", "b/x.npy", "--stack")["images"]
    assert (image["rows"], image["matrix"]) == (["x.png", "y.png"], [[1 / 3], [1]])
    assert "--image" in iou.error("overlaps", "a", "b", "-o", "one.npy")


def test_a_mask_against_boxes_uses_its_boxes(iou):
    mask = save_mask("m.png", [[1, 0], [0, 1]])
    assert matrices(iou.json("overlaps", mask, "0,0,2,1")) == {None: [[0.5]]}
    assert matrices(iou.json("overlaps", mask, "0,0,1,1", "--inclusive")) == {None: [[1]]}
    boxes = write("b.csv", HEADER + "m.jpg,0,0,2,2\nother.jpg,0,0,2,2\n")
    assert matrices(iou.json("overlaps", mask, boxes)) == {"m.jpg": [[1]], "other.jpg": []}


class TestDiagnoses:
    PIXELS = "a,10,20,40,70\na,5,8,55,30\n"

    @pytest.mark.parametrize(
        ("text", "remedy"),
        [
            (HEADER + "a,0.1,0.2,0.4,0.7\n", "--images"),
            ("10,20,30,50\n5,8,50,22\n", "--box-format xywh"),
            (HEADER + PIXELS.replace("a,", "b,"), "no image in common"),
        ],
    )
    def test_the_cause_is_named(self, iou, text, remedy):
        assert remedy in iou.warnings("overlaps", write("a.csv", HEADER + self.PIXELS), write("b.csv", text))

    def test_photographs_give_normalised_boxes_their_size(self, iou):
        save_mask("photos/a.jpg", np.zeros((50, 100)))
        paths = write("a.csv", HEADER + "a,10,10,40,35"), write("yolo/a.txt", "0 0.25 0.45 0.3 0.5").parent
        assert "--images" in iou.error("overlaps", *paths)
        assert matrices(iou.json("overlaps", *paths, "--images", "photos")) == {"a": [[pytest.approx(1)]]}

    def test_unrelated_boxes_raise_none(self, iou):
        rng = np.random.default_rng(2)
        for count in (1, 2, 5, 40, 300) * 4:
            paths = [write(name, random_boxes(rng, count, 100, 60).tolist()) for name in ("a.json", "b.json")]
            assert iou.warnings("overlaps", *paths) == ""


@pytest.mark.parametrize("as_masks", [False, True])
def test_the_picture_shades_the_intersection(iou, as_masks):
    masks = save_mask("a.png", [1, 1, 0]), save_mask("b.png", [0, 1, 1])
    iou.ok("overlaps", *(masks if as_masks else ("0,0,2,1", "1,0,3,1")), "-o", "picture.png")
    picture = Image.open("picture.png")
    only_a, both, only_b = (picture.getpixel((picture.width * n // 6, 100)) for n in (1, 3, 5))
    assert only_a[2] > only_a[0] and only_b[0] > only_b[2] and sum(both) < min(sum(only_a), sum(only_b))
