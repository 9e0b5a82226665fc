import contextlib
import io
import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from support import coco_results, coco_truth, write

POSE_FIGURES = ("ap", "ap50", "ap75", "ap_medium", "ap_large", "ar", "ar50", "ar75", "ar_medium", "ar_large")


def poses(rng, has_boxes):
    annotations, results = [], []
    for image in rng.integers(1, 4, 14).tolist():
        box = np.r_[rng.uniform(0, 200, 2), rng.uniform(30, 200, 2)]
        points = np.c_[box[:2] + rng.random((17, 2)) * box[2:], rng.integers(3, size=17) * (rng.random() < 0.8)]
        more = {
            "keypoints": points.ravel().tolist(),
            "num_keypoints": int((points[:, 2] > 0).sum()),
            "iscrowd": int(rng.random() < 0.15),
        }
        annotations.append((image, 1, box.tolist(), more))
        for _ in range(rng.integers(9)):
            found = {"keypoints": (points + rng.normal(0, rng.uniform(1, 14), points.shape)).ravel().tolist()}
            results.append(
                {"image_id": image, "category_id": 1, "score": rng.random()}
                | found
                | ({"bbox": box.tolist()} if has_boxes else {})
            )
    return write("t.json", coco_truth(annotations, 3) | {"info": {}}), write("p.json", results)


@pytest.mark.parametrize("seed", range(8))
def test_keypoints_against_pycocotools(iou, both_kernels, seed):
    truth, found = poses(np.random.default_rng(seed), seed % 2)
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(truth)
        run = COCOeval(coco, coco.loadRes(str(found)), "keypoints")
        run.evaluate(), run.accumulate(), run.summarize()
    result = iou.json("ap", truth, found, "--type", "keypoints")
    assert [-1 if result[key] is None else result[key] for key in POSE_FIGURES] == pytest.approx(run.stats, abs=1e-12)


def test_yolo_poses_with_their_own_sigmas(iou):
    write("truth/a.txt", "0 0.5 0.5 0.5 0.5 0.4 0.4 2 0.6 0.6 1 0 0 0\n")
    write("pred/a.txt", "0 0.5 0.5 0.5 0.5 0.45 0.4 0.9 0.6 0.6 0.8 0.3 0.3 0.1 0.7\n")
    flags = "ap", "truth", "pred", "--type", "keypoints", "--input-format", "yolo-pose"
    assert "--image-size" in iou.error(*flags, "--sigmas", 0.1)
    assert "3 keypoints" in iou.error(*flags, "--image-size", "200x100")
    assert "--sigmas has 2" in iou.error(*flags, "--image-size", "200x100", "--sigmas", "0.1,0.1")
    oks = (1 + np.exp(-(10**2) / (2 * 0.53 * 100 * 50 * 0.2**2))) / 2
    assert iou.json(*flags, "--image-size", "200x100", "--sigmas", 0.1)["operating_point"]["mean_iou"] == pytest.approx(
        oks
    )


def test_a_wrong_number_of_keypoints(iou):
    truth, found = poses(np.random.default_rng(0), True)
    records = json.loads(found.read_text())
    del records[2]["keypoints"][-3:]
    assert "record 3: `keypoints` has 48 numbers" in iou.error(
        "ap", truth, write("p.json", records), "--type", "keypoints"
    )


def test_lvis_judges_only_the_classes_that_were_checked(iou):
    box, far = [0, 0, 10, 10], [50, 50, 10, 10]
    truth = coco_truth([(1, 1, box), (2, 1, box), (1, 2, box)], images=4, categories="ab")
    for image, absent, partial in zip(truth["images"], ([], [], [1], []), ([], [1], [], []), strict=True):
        image |= {"neg_category_ids": absent, "not_exhaustive_category_ids": partial}
    truth["categories"][0]["frequency"], truth["categories"][1]["frequency"] = "r", "f"
    found = coco_results(
        [(4, 1, far, 0.9), (2, 1, far, 0.8), (3, 1, far, 0.7), (1, 1, box, 0.6), (2, 1, box, 0.5), (1, 2, box, 0.1)]
    )
    paths = write("t.json", truth), write("p.json", found), "--protocol", "lvis"
    result = iou.json("ap", *paths)
    assert (result["ap_rare"], result["ap_common"], result["ap_frequent"]) == (pytest.approx(2 / 3), None, 1)
    assert (result["operating_point"]["fp"], result["warnings"]) == (1, [])
    assert iou.json("ap", *paths, "--max-detections", 1)["ap_frequent"] == 0
    assert "neg_category_ids" in iou.error("ap", write("t.json", coco_truth([], 4, "ab")), *paths[1:])


def test_public_keypoints_and_lvis(iou, data):
    folder = data / "coco-keypoints"
    files = {"xtcocoapi": ("example_coco_val", "example_coco_preds"), "faster_coco_eval": ("gt_dataset", "dt_dataset")}
    for name, stems in files.items():
        result = iou.json("ap", *(folder / name / f"{stem}.json" for stem in stems), "--type", "keypoints")
        expected = json.loads((folder / "expected.json").read_text())[name]["stats"]
        assert [result[key] for key in POSE_FIGURES] == pytest.approx(expected, abs=1e-12)
    folder = data / "lvis-val100"
    result = iou.json("ap", folder / "lvis_val_100.json", folder / "synthetic_results.json", "--protocol", "lvis")
    expected = json.loads((folder / "expected.json").read_text())["results"]
    assert list(result.values())[5:18] == pytest.approx(list(expected.values()), abs=1e-12)
