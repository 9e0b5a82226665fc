"""One volume, saved in every way, and what goes wrong with volumes."""

import gzip
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile

from support import save_volume, write

LABELS = np.zeros((6, 5, 4), np.uint8)  # x, y, z
LABELS[1:4, 0:2, 1:4], LABELS[5, 4, 0] = 1, 2
SPACING = (0.5, 0.75, 2.0)
AFFINE = np.diag([*SPACING, 1]) + np.outer([10, 20, 30, 0], [0, 0, 0, 1])
BOXES = [[1, 0, 1, 4, 2, 4, 18], [5, 4, 0, 6, 5, 1, 1]]


def scaled_nifti():
    image = nibabel.Nifti1Image(LABELS.astype(float), AFFINE)
    image.set_data_dtype(np.int16)
    image.to_filename("a.nii")


def nifti_in_microns_with_a_qform():
    image = nibabel.Nifti2Image(LABELS[..., None], None)
    image.set_qform(AFFINE * [[1000], [1000], [1000], [1]], 1)
    image.header.set_xyzt_units("micron")
    image.to_filename("a.nii.gz")


LPS = {
    "space": "left-posterior-superior",
    "space directions": np.diag(SPACING) * [-1, -1, 1],
    "space origin": [-10, -20, 30],
}
OME = {"axes": "ZYX", "PhysicalSizeX": 500, "PhysicalSizeY": 750, "PhysicalSizeZ": 2000}
IMAGEJ = {"imagej": True, "resolution": (2, 4 / 3), "metadata": {"axes": "ZYX", "spacing": 2, "unit": "mm"}}
WRITERS = {
    "floats": lambda: save_volume("a.nii.gz", LABELS, AFFINE, np.float64),
    "scaled": scaled_nifti,
    "microns": nifti_in_microns_with_a_qform,
    "nrrd": lambda: nrrd.write("a.seg.nrrd", LABELS, LPS),
    "imagej": lambda: tifffile.imwrite("a.tif", LABELS.T, **IMAGEJ),
    "ome": lambda: tifffile.imwrite("a.ome.tif", LABELS.T, photometric="minisblack", metadata=OME),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_voxels_and_spacing(iou, kind):
    WRITERS[kind]()
    (path,) = Path().glob("a.*")
    save_volume("pred/a.nii.gz", LABELS, AFFINE)
    result = iou.json("dice", path, "pred")
    assert (result["dice"], result["classes"][0]["truth_volume"]) == (1, pytest.approx(18 * 0.75 / 1000))
    boxes = iou.json("boxes-from-masks", path)["boxes"]
    assert [[box[key] for key in ("x1", "y1", "z1", "x2", "y2", "z2", "area")] for box in boxes] == BOXES


@pytest.mark.parametrize("command", ["dice", "miou"])
def test_flipped_and_swapped_axes_are_turned(iou, command):
    truth = save_volume("t.nii.gz", LABELS, AFFINE)
    nibabel.load(truth).as_reoriented([[2, -1], [0, 1], [1, -1]]).to_filename("p.nii.gz")
    result = iou.json(command, truth, "p.nii.gz")
    assert (result[command], result["warnings"]) == (1, [])


def test_other_grids(iou):
    truth, moved = save_volume("t.nii", LABELS, AFFINE), save_volume("p.nii", LABELS, SPACING)
    error = iou.error("dice", truth, moved)
    assert "(10, 20, 30)" in error and "(0, 0, 0)" in error and "--same-grid" in error
    assert iou.json("dice", truth, moved, "--same-grid")["dice"] == 1
    np.save("p.npy", LABELS)
    for bare in (save_volume("identity.nii", LABELS, (1, 1, 1)), "p.npy"):
        result = iou.json("dice", truth, bare)
        assert result["dice"] == 1 and "no geometry" in result["warnings"][0]


def test_bad_files(iou):
    good = save_volume("good.nii.gz", LABELS)
    header = nibabel.load(good).header
    header.set_data_shape((30000, 30000, 30000))
    faults = {
        "4-D": save_volume("series.nii", np.stack([LABELS] * 2, axis=-1)),
        "scan": save_volume("ct.nii", np.random.default_rng(0).integers(900, size=(40, 40, 9)), dtype=np.int16),
        "cut short": write("cut.nii.gz", Path(good).read_bytes()[:-20]),
        "--max-pixels": write("huge.nii.gz", gzip.compress(header.binaryblock + bytes(99))),
    }
    for cause, path in faults.items():
        assert cause in iou.error("dice", path, path) and cause in iou.error("boxes-from-masks", path)


def test_an_array_is_a_volume_on_request(iou):
    np.save("a.npy", LABELS.T)
    assert "--volume" in iou.error("miou", "a.npy", "a.npy")
    assert iou.json("miou", "a.npy", "a.npy", "--volume")["scored_pixels"] == LABELS.size
    assert iou.json("overlaps", "a.npy", "a.npy", "--volume")["images"][0]["matrix"] == [[1, 0], [0, 1]]


def test_3d_boxes_in_overlaps_nms_and_ap(iou):
    iou.ok("boxes-from-masks", save_volume("a.nii.gz", LABELS), "-o", "truth.csv")
    rows = "a.nii.gz,1,0,1,4,2,3,0.9\na.nii.gz,1,0,3,4,2,4,0.8\na.nii.gz,1,0,1,4,2,4,0.7\n"
    write("found.csv", "image,x1,y1,z1,x2,y2,z2,score\n" + rows)
    assert iou.json("overlaps", "truth.csv", "found.csv")["images"][0]["matrix"] == [[2 / 3, 1 / 3, 1], [0, 0, 0]]
    assert iou.json("nms", "found.csv")["kept"] == [0, 1]
    for truth in ("truth.csv", "a.nii.gz"):
        assert iou.json("ap", truth, "found.csv", "--iou", 0.6)["ap"] == pytest.approx(51 / 101)
    assert "2-D" in iou.error("ap", "truth.csv", write("flat.csv", "image,x1,y1,x2,y2,score\na.nii.gz,1,0,4,2,1\n"))
