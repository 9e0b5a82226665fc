import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

import reference
from support import SAMPLE, blocky, save_mask, save_pair, save_volume, write

VOLUMES = SAMPLE / "volumes/truth", SAMPLE / "volumes/pred", "--classes", SAMPLE / "volumes/dataset.json"


def test_cases_are_averaged_and_an_absent_class_is_left_out(iou):
    for name, truth, pred in (("a", [1, 1, 1, 1], [1, 1, 1, 1]), ("b", [1, 2, 0, 0], [0, 2, 2, 3]), ("c", [0], [0])):
        save_mask(f"truth/{name}.png", truth), save_mask(f"pred/{name}.png", pred)
    result = iou.json("dice", "truth", "pred")
    rows = [(c["id"], c["cases"], c["dice"], c["missed"], c["invented"]) for c in result["classes"]]
    assert rows == [(1, 2, 0.5, 1, 0), (2, 1, 2 / 3, 0, 0), (3, 1, 0, 0, 1)]
    assert result["dice"] == pytest.approx((0.5 + 2 / 3) / 3)
    assert [result["classes"][0][key] for key in ("dice_q1", "dice_median", "pooled_dice")] == [0.25, 0.5, 8 / 9]
    assert [each["dice"] for each in result["images"]] == [1, pytest.approx(2 / 9), None]
    assert [each["reason"] for each in result["images"][1]["classes"]] == ["missed", "too large", "invented"]
    assert iou.json("dice", "truth", "pred", "--exclude", 3)["dice"] == pytest.approx((0.5 + 2 / 3) / 2)


@pytest.mark.parametrize("seed", range(6))
def test_regions_with_ignored_voxels_against_brute_force(iou, seed):
    rng, spacing = np.random.default_rng(seed), (0.5, 0.75, 3)
    truth, pred = (np.dstack([blocky(rng, 4, (9, 8), 3) for _ in range(2)]).repeat(3, 2) for _ in range(2))
    truth[rng.random(truth.shape) < 0.03 * (seed % 2)] = 255
    paths = save_volume("t.nii.gz", truth, spacing), save_volume("p.nii", pred, spacing, np.float32)
    regions = "--region", "whole=1,2,3", "--region", "core=2,3", "--region", "one=1"
    (case,) = iou.json("dice", *paths, "--surface", *regions, "--tolerance", "core=0.5")["images"]
    for row, labels, tolerance in zip(case["classes"], ([1, 2, 3], [2, 3], [1]), (1, 0.5, 1), strict=True):
        true, predicted = np.isin(truth, labels), np.isin(pred, labels) & (truth != 255)
        expected = reference.surface_figures(true, predicted, spacing, tolerance)
        del expected["pooled"]
        expected |= {"dice": f1_score(true.ravel(), predicted.ravel()), "truth_volume": true.sum() * 1.125 / 1000}
        assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert case["spacing"] == list(spacing)


def test_nnunet_regions_and_ignore_label(iou):
    write("dataset.json", {"labels": {"background": 0, "whole": [1, 2], "core": 2, "ignore": 3}})
    result = iou.json("dice", *save_pair([1, 2, 3, 0], [2, 2, 1, 0]), "--classes", "dataset.json")
    assert [(each["name"], each["dice"]) for each in result["classes"]] == [("whole", 1), ("core", 2 / 3)]


@pytest.mark.parametrize("flags", [(), ("--surface",)])
def test_the_reasons_of_the_sample(iou, flags):
    reasons = [each["reason"] for each in iou.json("dice", *VOLUMES, *flags)["images"]]
    assert reasons == ["poor outline", "missed", "distant island"]


def test_a_hole_is_no_island(iou):
    truth = np.pad(np.ones((30, 30), int), 3)
    pred = np.roll(truth, 1, axis=0)
    pred[17, 17] = 0
    assert iou.json("dice", *save_pair(truth, pred), "--surface")["images"][0]["reason"] == "poor outline"


def test_spacing_follows_the_stored_axes(iou):
    truth, pred = np.zeros((2, 4, 5, 6), np.uint8)
    truth[0, 0, 0] = pred[1, 0, 0] = 2
    np.save("t.npy", truth), np.save("p.npy", pred)
    for paths in (("t.npy", "p.npy"), (save_volume("t.nii", truth), save_volume("p.nii", pred))):
        assert iou.json("dice", *paths, "--surface", "--spacing", "7,2,3")["hd"] == 7
    assert "Distances are in pixels" in iou.ok("dice", "t.npy", "p.npy", "--surface")
    assert "3-D" in iou.error("dice", "t.npy", "p.npy", "--spacing", "1,2")


def test_cases_with_and_without_a_spacing(iou):
    save_pair([1, 0], [1, 0])
    save_volume("truth/b.nii", np.ones((2, 2, 2))), save_volume("pred/b.nii", np.ones((2, 2, 2)))
    assert "counts of voxels" in iou.warnings("dice", "truth", "pred")
    assert "--spacing" in iou.error("dice", "truth", "pred", "--surface")
    assert iou.json("dice", "truth", "pred", "--surface", "--spacing", 2)["hd"] == 0


@pytest.mark.parametrize("command", ["dice", "miou"])
def test_within(iou, command):
    paths = save_pair([1, 1, 0, 0], [1, 0, 1, 0])
    assert iou.json(command, *paths, "--within", save_mask("fov.png", [255, 0, 0, 255]))[command] == 1


@pytest.mark.parametrize("scale", [1, 255])
def test_each_point_of_a_sweep_is_the_run_at_that_cutoff(iou, scale):
    rng = np.random.default_rng(0)
    for name in "ab":
        truth = blocky(rng, 2)
        levels = (0.3 * truth + 0.5 * rng.random(truth.shape)) * scale
        save_mask(f"truth/{name}.png", truth * 255)
        save_mask(f"pred/{name}.{'npy' if scale == 1 else 'png'}", levels, dtype=np.float32 if scale == 1 else np.uint8)
    result = iou.json("dice", "truth", "pred", "--sweep")
    for point in result["sweep"][4::3]:
        assert iou.json("dice", "truth", "pred", "--cutoff", 1, "--cutoff", point["cutoff"])["dice"] == point["dice"]
    assert (result["dice"], result["warnings"]) == (result["sweep"][9]["dice"], [])
    assert result["best_dice"] == max(each["dice"] for each in result["sweep"]) > result["dice"]
    np.save("logits.npy", rng.normal(size=truth.shape))
    assert "sigmoid" in iou.error("dice", "truth/a.png", "logits.npy", "--sweep")


def test_gates(iou):
    ran = iou("dice", *VOLUMES, "--surface", "--fail-over", "hd95=5", "--fail-over", "organ.hd95=9", "--json")
    gates = json.loads(ran.out)["gates"]
    assert (ran.code, [each["passed"] for each in gates]) == (1, [False, True])
    assert "above the allowed 5 mm" in gates[0]["message"]
    assert "--surface" in iou.error("dice", *VOLUMES, "--fail-over", "hd95=5")
    assert "--fail-over" in iou.error("dice", *VOLUMES, "--surface", "--fail-under", "hd95=5")


def test_baseline_compare_and_outputs(iou):
    iou.ok("dice", *VOLUMES, "--interval", "-o", "old.json", "-o", "report.html", "--images-csv", "cases.csv")
    iou.ok("dice", VOLUMES[0], VOLUMES[0], *VOLUMES[2:], "-o", "new.json", "--baseline", "old.json")
    assert iou("dice", *VOLUMES, "--baseline", "new.json").code == 1
    assert "regions" in iou.error("dice", *VOLUMES, "--baseline", "new.json", "--region", "all=organ,lesion")
    assert iou.json("compare", "old.json", "new.json")["outcome"] == "better"
    rows = list(csv.DictReader(Path("cases.csv").read_text().splitlines()))
    assert [(row["image"], row["name"]) for row in rows[:2]] == [
        ("case_1.nii.gz", "organ"),
        ("case_1.nii.gz", "lesion"),
    ]
    assert len(rows) == 6


def test_nothing_but_background(iou):
    result = iou.json("dice", *save_pair([0, 0], [0, 0]), "--surface", "-o", "report.html", "-o", "out.json")
    assert (result["dice"], result["hd"]) == (None, None) and "only background" in result["warnings"][0]


@pytest.mark.parametrize("pooled", [False, True])
def test_the_spine_gives_the_figures_of_metrics_reloaded_and_medpy(iou, data, pooled):
    folder = data / "spine-mri-nifti"
    expected = json.loads((folder / "expected.json").read_text())
    paths = (
        folder / "semantic/ref.nii.gz",
        folder / "semantic/pred.nii.gz",
        "--surface",
        "--hd95",
        "pooled" if pooled else "max",
    )
    regions = [f"--region={name}={','.join(map(str, each['labels']))}" for name, each in expected["regions"].items()]
    result = iou.json("dice", *paths)
    assert result["dice"] == pytest.approx(expected["mean_foreground_dice"], abs=1e-12)
    for row in result["classes"] + iou.json("dice", *paths, *regions)["classes"]:
        known = (expected["labels"] | expected["regions"])[row["name"]]
        theirs = known["medpy" if pooled else "metrics_reloaded"]
        ours = [row[key] for key in ("dice", "hd", "hd95", "assd", "nsd")]
        wanted = known["dice"], theirs["hd"], theirs["hd95"], theirs["assd"], known["metrics_reloaded"]["nsd_1mm"]
        assert ours == pytest.approx(wanted, abs=1e-6)
