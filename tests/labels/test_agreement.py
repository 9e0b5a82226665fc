"""Every command gives a stored value the same meaning."""

import contextlib
import tempfile
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iou_cli import InputError, ap_from_files, boxes_from_files, miou_from_files, overlaps_from_files

from support import save_mask, write

COLOURS = np.array([(0, 0, 0), (255, 0, 0), (0, 0, 142), (128, 128, 128), (128, 0, 0), (9, 9, 200)])
PALETTE = "0 0 0 soil\n0 0 142 crop\n255 0 0 weed\n128 128 128 rock\n128 0 0 weed\n"
VALUES = [[0, 1], [0, 255], [0, 1, 2, 3], [0, 1, 2, 255], [7, 13, 26], [7, 26, 26001, 26002, 24000], [0, 13001, 255]]
OPTIONS = st.one_of(
    st.fixed_dictionaries({}, optional={"binary": st.just(True)}),
    st.fixed_dictionaries({"cutoff": st.sampled_from([1, 2, 128])}),
    st.fixed_dictionaries({"palette": st.just("palette.txt")}),
    st.fixed_dictionaries({"dataset": st.sampled_from(["cityscapes", "voc", "ade20k", "camvid"])}),
)


def save_random_mask(name, rng, values, storage):
    picks = rng.integers(len(values), size=(4, 6))
    pixels = np.array(values)[picks]
    if storage == "colour":
        save_mask(name, COLOURS[picks + rng.integers(2)])
    elif storage == "indexed":
        save_mask(name, picks, COLOURS[rng.permutation(5)])
    elif storage == "rgb-grey" and max(values) < 256:
        save_mask(name, np.stack([pixels] * 3, axis=-1))
    else:
        save_mask(name, pixels, dtype=np.uint16)


@settings(max_examples=250)
@given(
    seed=st.integers(0, 999),
    values=st.sampled_from(VALUES),
    storages=st.lists(st.sampled_from(["grey", "rgb-grey", "indexed", "colour"]), min_size=1, max_size=2),
    suffix=st.sampled_from(["", "_labelIds", "_instanceIds", "_instanceTrainIds"]),
    options=OPTIONS,
    ignore=st.sampled_from([[255], [255, 1], [255, 13], [255, 26], [255, "#ff0000"], [255, "#808080"]]),
    flags=st.fixed_dictionaries(
        {"unknown_colours": st.sampled_from(["error", "ignore"]), "expand_palette": st.booleans()}
    ),
)
def test_the_commands_agree_on_any_masks_and_options(seed, values, storages, suffix, options, ignore, flags):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write("palette.txt", PALETTE)
        rng, options = np.random.default_rng(seed), options | flags | {"ignore": ignore}
        for n, storage in enumerate(storages):
            save_random_mask(f"masks/{n}{suffix}.png", rng, values, storage)
            save_mask(f"nothing/{n}{suffix}.png", np.full((4, 6), 255))
        try:
            boxes = boxes_from_files("masks", **options).boxes
        except InputError:
            for command in (miou_from_files, overlaps_from_files, ap_from_files):
                with pytest.raises(InputError):
                    command("masks", "masks", **options)
            return
        pixels = Counter()
        for box in boxes:
            pixels[box.get("label", box["id"])] += box["area"]
        # An ignored prediction leaves the truth to speak for itself.
        classes = miou_from_files("masks", "nothing", **options).classes
        is_named = "dataset" in options or "palette" in options
        has_background = options.get("dataset") in (None, "voc")
        expected = {c.name if is_named else c.id: c.truth_pixels for c in classes if c.id or not has_background}
        assert +pixels == +Counter(expected)
        assert [n for image in overlaps_from_files("masks", "masks", **options).images for n in image.rows] == [
            box["id"] for box in boxes
        ]
        scored = ap_from_files("masks", "masks", type="mask", **options)
        if "classes_without_instances" not in scored.settings:
            assert sum(each.truths for each in scored.classes) == sum(box["area"] > 0 for box in boxes)


def labels(result):
    return [box["label"] for box in result["boxes"]]


@pytest.mark.parametrize("ignored", ["car", "13", "26", "#00008e"])
def test_ignoring_a_cityscapes_class_drops_that_class(iou, ignored):
    flags = save_mask("m.png", [7, 13, 26001], dtype=np.uint16), "--dataset", "cityscapes", "--ignore", ignored
    assert labels(iou.json("boxes-from-masks", *flags)) == ["road", "fence"]
    assert iou.json("ap", "m.png", *flags)["operating_point"]["tp"] == 0
    assert [c["name"] for c in iou.json("miou", "m.png", *flags)["classes"] if c["iou"]] == ["road", "fence"]


def test_19_stays_a_models_void_and_is_no_label_id(iou):
    truth, pred = save_mask("a_labelIds.png", [19, 19, 26]), save_mask("p.png", [6, 19, 13])
    result = iou.json("miou", truth, pred, "--dataset", "cityscapes", "--ignore", 19, "--pred-ids", "train")
    assert result["miou"] == 0.75


def test_an_ignored_colour_goes_and_an_indexed_image_follows_the_palette(iou):
    flags = "--palette", write("p.txt", PALETTE)
    for mask in (save_mask("rgb.png", [COLOURS[:3]]), save_mask("indexed.png", [0, 1, 2], COLOURS)):
        assert labels(iou.json("boxes-from-masks", mask, *flags, "--ignore", "#ff0000")) == ["crop"]
        found = iou.json("boxes-from-masks", mask, *flags)["boxes"]
        assert [(box["label"], box["x1"]) for box in found] == [("crop", 2), ("weed", 1)]
    assert [box["id"] for box in iou.json("boxes-from-masks", "indexed.png", "--ignore", "#ff0000")["boxes"]] == [2]


@pytest.mark.parametrize(("suffix", "values"), [("Ids", [7, 23, 26000, 24001]), ("TrainIds", [0, 10, 13000, 11001])])
def test_cityscapes_instances_are_scored_without_road_and_sky(iou, suffix, values):
    save_mask(f"gt/a_000000_000001_gtFine_instance{suffix}.png", values, dtype=np.uint16)
    assert sorted(labels(iou.json("boxes-from-masks", "gt", "--dataset", "cityscapes"))) == [
        "car",
        "person",
        "road",
        "sky",
    ]
    found = [
        {"image": "a_000000_000001", "label": label, "score": 0.9, "segmentation": {"size": [1, 4], "counts": counts}}
        for label, counts in (("car", [2, 1, 1]), ("person", [3, 1]))
    ]
    arguments = "ap", "gt", write("found.json", found), "--type", "mask", "--dataset", "cityscapes"
    assert iou.json(*arguments)["ap"] == 1
    assert "not scored: road" in iou.ok(*arguments)


def test_cityscapes_colour_truth_warns_of_pole_groups(iou):
    truth, pred = save_mask("a_color.png", [[(153, 153, 153), (0, 0, 142)]]), save_mask("p.png", [5, 13])
    assert "polegroup" in iou.warnings("miou", truth, pred, "--dataset", "cityscapes")
    assert "polegroup" not in iou.warnings("miou", pred, truth, "--dataset", "cityscapes")


def test_only_a_files_own_folder_says_that_it_numbers_objects(iou):
    for folder in ("plain", "SegmentationObject_study/masks", "SegmentationObject/masks"):
        assert labels(iou.json("boxes-from-masks", save_mask(f"{folder}/a.png", [0, 7]), "--dataset", "voc")) == ["car"]
    numbered_mask = save_mask("SegmentationObject/a.png", [0, 7])
    assert "label" not in iou.json("boxes-from-masks", numbered_mask, "--dataset", "voc")["boxes"][0]
    assert "number the objects" in iou.warnings("miou", numbered_mask, "plain/a.png", "--dataset", "voc")


@pytest.mark.parametrize("command", ["overlaps", "ap", "miou"])
def test_the_remedy_for_an_unlisted_colour_works(iou, command):
    arguments = command, save_mask("m.png", [COLOURS[[1, 5]]]), "m.png", "--palette", write("p.txt", PALETTE)
    assert "--unknown-colours ignore" in iou.error(*arguments)
    assert "#0909c8" in iou.warnings(*arguments, "--unknown-colours", "ignore")


def test_a_file_read_under_a_wrong_first_guess_is_read_again(iou):
    save_mask("m/a.png", [7, 8])  # alone, these would be train ids
    save_mask("m/b.png", [26, 0])
    assert labels(iou.json("boxes-from-masks", "m", "--dataset", "cityscapes")) == ["road", "sidewalk", "car"]
    assert iou.json("overlaps", "m", "m", "--dataset", "cityscapes")["images"][1]["rows"] == [26]
