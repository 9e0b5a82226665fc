import csv
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from iou_cli import ap_from_files

import reference
from support import SAMPLE, coco_results, coco_truth, random_boxes, save_mask, write

BOX = [10, 10, 20, 20]
HEADER = "image,label,x1,y1,x2,y2"


def score(iou, truth, results, *flags):
    return iou.json("ap", write("truth.json", truth), write("found.json", results), *flags)


def random_case(seed, with_masks=False):
    """Coarse coordinates and scores make ties of every kind; some images are empty, and one has over 100 boxes."""
    rng, step = np.random.default_rng(seed), [8, 0.1][seed % 2]

    def box():
        return (np.round(np.r_[rng.uniform(0, 60, 2), rng.choice([16, 32, 32, 48, 96, 112], 2)] / step) * step).tolist()

    annotations = [(int(rng.integers(1, 6)), int(rng.integers(1, 4)), box(), {}) for _ in range(40)]
    annotations += annotations[:3]
    near = [(i, c, (b + step * rng.integers(0, 2 + 60 * (seed % 2), 4)).tolist()) for i, c, b, _ in annotations * 2]
    strays = [(int(rng.integers(1, 8)), int(rng.integers(1, 5)), box()) for _ in range(60)]
    rows = near + strays + [(1, 1, box()) for _ in range(100 * (seed % 3 == 0))]
    results = coco_results([(*rows[n], rng.integers(1, 12) / 12) for n in rng.permutation(len(rows))])
    truth = coco_truth(annotations, images=8, categories="abcd", size=(200, 190))
    rng.shuffle(truth["images"])
    for record in truth["annotations"]:
        record["iscrowd"], record["area"] = int(rng.random() < 0.15), record["area"] * rng.choice([1, 0.6])
    for record in truth["annotations"] + results if with_masks else ():
        x, y, w, h = record["bbox"]
        record["segmentation"] = [[x, y, x + w, y, x + w / 2, y + h]]
        if "score" in record:
            (encoded,) = coco_mask.frPyObjects(record["segmentation"], 190, 200)
            record["segmentation"] = {"size": encoded["size"], "counts": encoded["counts"].decode()}
            if seed % 2:
                del record["bbox"]
    return truth, results


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("kind", "name"), [("box", "bbox"), ("mask", "segm")])
def test_random_cases_equal_pycocotools(iou, both_kernels, seed, kind, name):
    truth, results = random_case(seed, with_masks=kind == "mask" or seed == 7)
    result, (figures, by_class) = (
        score(iou, truth, results, "--type", kind),
        reference.pycocotools_eval(truth, results, name),
    )
    assert [result[key] for key in reference.COCO_FIGURES] == pytest.approx(figures, abs=1e-12)
    assert {each["id"]: each["ap"] for each in result["classes"]} == pytest.approx(by_class, abs=1e-12)
    assert all("past the cap" in warning for warning in result["warnings"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("protocol", ["voc", "voc07"])
def test_voc_equals_the_reference(iou, both_kernels, seed, protocol):
    rng = np.random.default_rng(seed)
    truths = [(rng.integers(3), box, int(rng.random() < 0.2)) for box in random_boxes(rng, 25, 10, 12, whole=True)]
    found = [(n // 30, box, rng.integers(1, 9) / 9) for n, box in enumerate(random_boxes(rng, 90, 10, 12, whole=True))]
    for name, last, rows in (("t.csv", "difficult", truths), ("p.csv", "score", found)):
        write(name, f"{HEADER},{last}\n" + "".join(f"{i},a,{','.join(map(str, b))},{v}\n" for i, b, v in rows))
    result = iou.json("ap", "t.csv", "p.csv", "--protocol", protocol, "--iou", 0.3)
    assert result["ap"] == pytest.approx(reference.voc_ap(truths, found, 0.3, protocol == "voc07"), abs=1e-12)
    assert "ap50" not in result


def test_seven_of_ten_found(iou):
    truth = coco_truth([(n, 1, BOX) for n in range(1, 11)], images=10)
    assert score(iou, truth, coco_results([(n, 1, BOX, 0.5) for n in range(1, 8)]))["ap"] == pytest.approx(70 / 101)


def test_1024_is_both_small_and_medium(iou):
    result = score(iou, coco_truth([(1, 1, BOX, {"area": 1024})]), coco_results([(1, 1, BOX, 0.5)]))
    assert [result[key] for key in ("ap_small", "ap_medium", "ap_large")] == [1, 1, None]


class TestWherePycocotoolsGoesWrong:
    def test_annotation_ids_play_no_part(self, iou):
        truth = coco_truth([(1, 1, BOX, {"id": 0}), (2, 1, [0, 0, 5, 5], {"id": 0})], images=2)
        assert score(iou, truth, coco_results([(1, 1, BOX, 0.5), (2, 1, [0, 0, 5, 5], 0.5)]))["ap"] == 1

    def test_no_results(self, iou):
        result = score(iou, coco_truth([(1, 1, BOX)], images=2), [])
        assert (result["ap"], result["operating_point"]["fn"], result["warnings"]) == (0, 1, [])

    def test_another_cap(self, iou):
        results = coco_results([(1, 1, [50, 50, 5, 5], 0.9)] * 149 + [(1, 1, BOX, 0.5)])
        result = score(iou, coco_truth([(1, 1, BOX)]), results, "--max-detections", 1000)
        assert (result["ap"], result["ar100"]) == (pytest.approx(1 / 150), 0)
        assert score(iou, coco_truth([(1, 1, BOX)]), results[-1:], "--max-detections", 1000)["ap"] == 1

    @pytest.mark.parametrize(
        ("segmentation", "message"),
        [
            ({"size": [50, 50], "counts": [2500]}, "50x50 but its image is 100x100"),
            ({"size": [100, 100], "counts": [5, 5]}, "covers 10 pixels"),
            ({"size": [100, 100], "counts": "55"}, "covers 10 pixels"),
            ({"size": [100, 100], "counts": "5é"}, "damaged"),
            ({"size": [100, 100], "counts": [10001, -1]}, "not negative"),
            ([[0, 0, 1e9, 0, 5, 5]], "far outside"),
            ([[0, 0, float("nan"), 0, 5, 5]], "NaN"),
            ([[0, 0, 5, 0, 5]], "flat list"),
            (None, "no polygon or RLE"),
        ],
    )
    def test_unsound_masks_are_errors(self, iou, segmentation, message):
        truth = write("truth.json", coco_truth([(1, 1, BOX, {"segmentation": [[1, 1, 9, 1, 9, 9]]})]))
        found = write("found.json", [{"image_id": 1, "category_id": 1, "score": 1, "segmentation": segmentation}])
        assert message in iou.error("ap", truth, found, "--type", "mask")

    def test_polygons(self, iou):
        shapes = [[[1, 1, 4, 1, 4, 4, 1, 4]], [[1, 1, 4, 4]]]
        truth = write("t.json", coco_truth([(1, 1, BOX, {"segmentation": shape}) for shape in shapes], size=(6, 6)))
        result = iou.json("ap", truth, save_mask("m/1.png", np.pad(np.ones((3, 3)), (1, 2))).parent, "--type", "mask")
        assert [result["operating_point"][key] for key in ("tp", "fn", "mean_iou")] == [1, 1, 1]
        assert "fewer than three points" in result["warnings"][0]

    def test_category_ids_off_by_one(self, iou):
        boxes = [[n * 25, 0, 20, 20] for n in range(3)]
        truth = coco_truth([(1, n + 1, box) for n, box in enumerate(boxes)], categories="abcd")
        for shift in (0, 2):
            results = coco_results([(1, n + shift, box, 0.5) for n, box in enumerate(boxes)])
            assert "off by one" in "".join(score(iou, truth, results)["warnings"])


class TestJoining:
    TRUTH = coco_truth([(2, 2, BOX)], images=2, categories=["cat", "Traffic Light"])

    @pytest.mark.parametrize("image", ["2", "2.jpg", "images/2.png", "C:\\data\\2.JPG", "0002"])
    @pytest.mark.parametrize("label", ["Traffic Light", "traffic_light", "2"])
    def test_csv_against_coco(self, iou, image, label):
        found = write("found.csv", f"{HEADER},score\n{image},{label},10,10,30,30,0.5\n")
        assert iou.json("ap", write("truth.json", self.TRUTH), found)["ap"] == 1

    def test_coco_files_join_by_name_not_by_id(self, iou):
        found = coco_truth([(1, 1, BOX, {"score": 1})], categories=["Traffic Light"])
        found["images"][0]["file_name"] = "2.jpg"
        assert score(iou, self.TRUTH, found)["ap"] == 1

    def test_yolo_indices(self, iou):
        paths = write("truth.json", self.TRUTH), write("labels/2.txt", "1 0.2 0.2 0.2 0.2 0.9").parent
        guessed = iou.json("ap", *paths)
        assert guessed["ap"] == 1 and "k-th COCO category" in guessed["warnings"][0]
        named = iou.json("ap", *paths, "--names", "dog,Traffic Light")
        assert (named["ap"], named["warnings"]) == (1, [])
        assert "names only 0 to 0" in iou.error("ap", *paths, "--names", "dog")

    def test_numbers_against_names_need_a_list(self, iou):
        paths = write("t.csv", f"{HEADER}\na,cat,0,0,5,5"), write("p.csv", f"{HEADER},score\na,0,0,0,5,5,1")
        assert "--names" in iou.error("ap", *paths)
        assert iou.json("ap", *paths, "--names", "cat")["ap"] == iou.json("ap", *paths, "--class-agnostic")["ap"] == 1
        assert "no label in common" in iou.warnings("ap", *paths, "--names", "dog")

    def test_unknown_images(self, iou):
        results = coco_results([(9, 2, BOX, 0.9), (2, 2, BOX, 0.5)])
        assert score(iou, self.TRUTH, results, "--unknown-images", "skip")["ap"] == 1
        assert score(iou, self.TRUTH, results, "--unknown-images", "empty")["ap"] == 0.5
        assert "record 1: the truth has no image '9'" in iou.error("ap", "truth.json", "found.json")
        assert "no image in common" in iou.error("ap", "truth.json", write("found.json", results[:1]))

    def test_an_all_zero_row_is_an_image_without_objects(self, iou):
        truth = write("t.csv", f"{HEADER}\na,cat,0,0,5,5\nb,,0,0,0,0\nc,dog,0,0,0,0\n")
        result = iou.json("ap", truth, write("p.csv", f"{HEADER},score\na,cat,0,0,5,5,0.5\nb,cat,0,0,5,5,0.9\n"))
        assert (result["ap"], len(result["images"]), len(result["classes"])) == (0.5, 3, 1)

    def test_normalised_on_both_sides_has_no_sizes(self, iou):
        paths = write("t/a.txt", "0 0.5 0.5 0.2 0.2").parent, write("p/a.txt", "0 0.5 0.5 0.2 0.2 0.9").parent
        result = iou.json("ap", *paths)
        assert (result["ap"], result["ap_small"], result["warnings"]) == (1, None, [])
        assert "--images" in iou.warnings("ap", *paths, "--protocol", "voc")
        save_mask("photos/a.jpg", np.zeros((100, 100))), save_mask("photos/b.jpg", np.zeros((9, 9)))
        write("p/b.txt", "0 0.5 0.5 0.2 0.2 0.1")
        result = iou.json("ap", *paths, "--images", "photos")
        assert (result["ap_small"], result["operating_point"]["fp"]) == (1, 1)

    def test_corners_in_a_coco_bbox_are_noticed(self, iou):
        boxes = [[40, 40, 20, 20], [60, 10, 15, 30]]
        results = coco_results([(1, 1, [x, y, x + w, y + h], 0.5) for x, y, w, h in boxes])
        assert "as xyxy" in score(iou, coco_truth([(1, 1, box) for box in boxes]), results)["warnings"][0]


class TestOperatingPoint:
    TRUTH = coco_truth([(1, 1 + (n == 2), [n * 20, 0, 10, 10]) for n in range(4)], images=2, categories="ab")
    RESULTS = coco_results(
        [
            (1, 1, [0, 0, 10, 8], 0.9),
            (1, 1, [0, 0, 10, 10], 0.8),
            (1, 1, [20, 0, 10, 3], 0.7),
            (1, 1, [40, 0, 10, 10], 0.6),
            (2, 1, [0, 0, 10, 10], 0.5),
            (1, 1, [60, 0, 10, 10], 0.1),
        ]
    )

    def test_one_error_of_each_kind(self, iou):
        result = score(iou, self.TRUTH, self.RESULTS, "--min-score", 0.5)
        assert result["operating_point"] == {
            **{"tp": 1, "fp": 4, "fn": 3, "precision": 0.2, "recall": 0.25, "f1": 2 / 9, "mean_iou": 0.8},
            "errors": dict.fromkeys(["localisation", "wrong_class", "duplicate", "background", "missed"], 1),
            **{"iou": 0.5, "min_score": 0.5, "best_f1": 0.4, "best_f1_score": 0.9},
        }
        assert [image["errors"]["background"] for image in result["images"]] == [0, 1]
        assert result["ap"] == score(iou, self.TRUTH, self.RESULTS)["ap"]
        assert ap_from_files("truth.json", "found.json", min_score=0.5).to_dict() == result

    def test_every_match_is_exported(self, iou):
        score(iou, self.TRUTH, self.RESULTS, "--min-score", 0.5, "--matches-csv", "m.csv")
        rows = list(csv.DictReader(Path("m.csv").read_text().splitlines()))
        assert [(row["outcome"], row["pred_row"], row["truth_row"]) for row in rows] == [
            *[("tp", "0", "0"), ("duplicate", "1", "0"), ("localisation", "2", "1"), ("wrong_class", "3", "2")],
            *[("below_score", "5", "3"), ("mismatched", "", "1"), ("mismatched", "", "2"), ("missed", "", "3")],
            ("background", "4", ""),
        ]

    def test_the_best_f1_is_the_best_of_all_minimum_scores(self, iou):
        truth, results = random_case(2)
        best = score(iou, truth, results)["operating_point"]
        tried = {
            n / 12: score(iou, truth, results, "--min-score", n / 12)["operating_point"]["f1"] for n in range(1, 12)
        }
        assert best["best_f1"] == max(tried.values()) == tried[best["best_f1_score"]]

    def test_without_scores(self, iou):
        result = score(iou, self.TRUTH, [{k: v for k, v in row.items() if k != "score"} for row in self.RESULTS])
        assert result["ap"] is None and "no scores" in result["ap_reason"]
        assert [result["operating_point"][key] for key in ("tp", "fp", "mean_iou", "best_f1")] == [2, 4, 1, None]


def test_folders_of_instance_masks(iou):
    save_mask("truth/a.png", [1, 1, 2, 2, 0, 3]), save_mask("pred/a.png", [9, 9, 0, 4, 4, 0])
    point = iou.json("ap", "truth", "pred", "--type", "mask")["operating_point"]
    assert [point[key] for key in ("tp", "fp", "fn")] == [1, 1, 2]
    save_mask("stacks/a/masks/1.png", [255, 255, 0, 0, 0, 0]), save_mask("stacks/a/masks/2.png", [0] * 5 + [255])
    write("stacks/a/masks/notes.md", "not a mask")
    assert iou.json("ap", "stacks", "stacks", "--type", "mask", "--stack")["operating_point"]["tp"] == 2
    save_mask("pred/a.png", [1, 1])
    assert "2x1 but its image is 6x1" in iou.error("ap", "truth", "pred", "--type", "mask")


def test_the_worst_images_are_listed_by_file_name(iou):
    iou.ok("nms", SAMPLE / "detections.csv", "-o", "kept.csv")
    assert "scene_07.jpg" in iou.ok("ap", SAMPLE / "annotations.json", "kept.csv", "--worst", 1).splitlines()[-1]


@pytest.mark.parametrize(("given", "expected"), [(["0.75", "0.5"], [0.5, 0.75]), (["0.5:0.6"], [0.5, 0.55, 0.6])])
def test_thresholds(iou, given, expected):
    flags = [part for each in given for part in ("--iou", each)]
    result = score(iou, coco_truth([(1, 1, BOX)]), coco_results([(1, 1, [10, 10, 20, 10], 0.5)]), *flags)
    assert (result["settings"]["iou"], result["ap50"], result["ap"]) == (expected, 1, 1 / len(expected))
    assert "--iou '50'" in iou.error("ap", "truth.json", "found.json", "--iou", 50)
