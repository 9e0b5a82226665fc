"""Times iou beside its peers on Linux, checks that their answers agree, and prints a Markdown table."""

import argparse
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).resolve().parent
CACHE = HERE.parent / ".bench"
IOU = Path(sys.executable).with_name("iou")
CONTENDER = HERE / "contenders.py"
HEADLINE_ONLY_COMMIT = "0b38184"
NEED_PUBLIC_DATA = ("mask_ap", "miou_colours", "dice", "challenges", "pq", "poses", "lvis", "audit_ranking")


class Timing(NamedTuple):
    seconds: float
    mib: float
    output: str

    @property
    def answer(self):
        return json.loads(self.output.splitlines()[-1])


def workload(name):
    subprocess.run([sys.executable, HERE / "workloads.py", name, CACHE], check=True)
    return CACHE / name


def race(*commands, rounds=5):
    """Medians. The commands take turns, so that a slow spell of the machine hits them alike, after a warm-up."""
    runs, output = [[] for _ in commands], CACHE / "stdout"
    for _ in range(rounds + 1):
        for own, command in zip(runs, commands, strict=True):
            stopwatch = [sys.executable, "-S", HERE / "stopwatch.py", output, *map(str, command)]
            ran = subprocess.run(stopwatch, capture_output=True, text=True)
            if ran.returncode:
                sys.exit(f"{command} failed:\n{ran.stderr}")
            own.append(Timing(*map(float, ran.stdout.split()), output.read_text()))
    return [
        Timing(statistics.median(r.seconds for r in own[1:]), max(r.mib for r in own), own[-1].output) for own in runs
    ]


def in_process(*commands):
    """For contenders that time themselves."""
    return [Timing(each.answer["seconds"], 0, json.dumps(each.answer["answer"])) for each in race(*commands, rounds=1)]


def agree(ours, theirs, tolerance=1e-9):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def shown(timing):
    seconds = f"{timing.seconds:.2f} s" if timing.seconds >= 0.2 else f"{timing.seconds * 1000:.3g} ms"
    return seconds + (f", {timing.mib:.0f} MiB" if timing.mib else "")


def row(work, ours, other, outcome, target, met):
    print(f"| {work} | {shown(ours)} | {other} | {outcome} | {target}: {'met' if met else '**missed**'} |", flush=True)


def faster(work, ours, name, theirs, needed):
    ratio = theirs.seconds / ours.seconds
    row(work, ours, f"{name}: {shown(theirs)}", f"{ratio:.1f}x as fast", f"{needed:g}x", ratio >= needed)


def within(work, ours, name, theirs, allowed):
    ratio = ours.seconds / theirs.seconds
    row(work, ours, f"{name}: {shown(theirs)}", f"{ratio:.2f}x its time", f"at most {allowed:g}x", ratio <= allowed)


def memory(work, ours, allowed):
    row(work, ours, "", "", f"under {allowed} MiB", ours.mib < allowed)


def under(work, ours, seconds):
    row(work, ours, "", "", f"under {seconds} s", ours.seconds < seconds)


def miou_command(folder, classes):
    return [IOU, "miou", folder / "truth", folder / "pred", "--classes", classes, "--json"]


def hotcoco(peers, folder, classes):
    return [
        peers / "coco",
        "semantic",
        "eval",
        "--gt",
        folder / "truth",
        "--pred",
        folder / "pred",
        "--classes",
        classes,
        "--json",
    ]


def miou_of(timing):
    result = json.loads(timing.output)
    return result["miou"] if "miou" in result else result["mIoU"]


def bench_miou(peers):
    folder, work = workload("streets"), "`iou miou`, 500 pairs of 2048x1024"
    vernier = [peers / "python", CONTENDER, "vernier", folder / "truth", folder / "pred", 19]
    command = miou_command(folder, 19)
    ours, banded, first, second = race(command, [*command, "--boundary"], vernier, hotcoco(peers, folder, 19))
    agree(miou_of(ours), [first.answer, miou_of(second)])
    faster(work, ours, "vernier", first, 3.3)
    faster("the same", ours, "hotcoco", second, 2.5)
    memory("the same", ours, 100)
    within("the same with `--boundary`", banded, "the plain run", ours, 3)


def bench_miou_colours(peers):
    sides = [workload("colours") / side for side in ("truth", "pred")]
    ours, floor = race([IOU, "miou", *sides, "--json"], [sys.executable, CONTENDER, "inflate", *sides], rounds=3)
    agree(len(json.loads(ours.output)["images"]), 5000)
    within("`iou miou`, 5,000 pairs of RGB masks", ours, "inflating them", floor, 3)


def bench_miou_small(peers):
    folder = workload("small")
    ours, theirs = race(miou_command(folder, 21), hotcoco(peers, folder, 21))
    agree(miou_of(ours), miou_of(theirs))
    faster("`iou miou`, 5,000 pairs of 500x375 palette PNGs", ours, "hotcoco", theirs, 2.5)


def bench_miou_noise(peers):
    folder = workload("noise")
    plain = [peers / "python", CONTENDER, "pillow_bincount", folder / "truth", folder / "pred", 19]
    ours, theirs = race(miou_command(folder, 19), plain)
    agree(miou_of(ours), theirs.answer)
    faster("`iou miou`, 40 pairs of pure noise", ours, "Pillow + `bincount`, threaded", theirs, 1)


def against_libraries(peers, work, function, libraries, arguments, needed):
    pythons = [(sys.executable, "iou"), *((peers / "python", library) for library in libraries)]
    ours, *others = in_process(*([python, CONTENDER, function, library, *arguments] for python, library in pythons))
    for theirs in others:
        agree(ours.answer, theirs.answer, 1e-6)
    theirs, name = min(zip(others, libraries, strict=True))
    faster(work, ours, name + " (the faster of two)" * (len(libraries) > 1), theirs, needed)


def bench_box_iou(peers):
    boxes = [workload("arrays") / name for name in ("a.npy", "b.npy")]
    against_libraries(peers, "`box_iou`, 4000 x 4000", "matrix", ("cython_bbox", "powerboxes"), boxes, 2)


def bench_nms(peers):
    folder, libraries = workload("arrays"), ("lsnms", "powerboxes")
    large = [folder / "large.npy"]
    against_libraries(peers, "`nms`, 100,000 boxes on 10,000 px", "suppress", libraries, large, 2)
    for scene in ("a few huge", "all coincide"):
        against_libraries(peers, f"the same, {scene}", "suppress", libraries, [*large, scene], 1)
    against_libraries(peers, "`nms`, 3,000 boxes on 640 px", "suppress", libraries, [folder / "small.npy"], 1)


def nms_command(folder):
    return [IOU, "nms", folder / "detections.csv", "-o", CACHE / "kept.csv"]


def bench_nms_csv(peers):
    folder = workload("detections")
    ours, theirs = race(nms_command(folder), [peers / "python", CONTENDER, "csv_reader", folder / "detections.csv"])
    agree(int(ours.output.split()[3].replace(",", "")), theirs.answer)
    within("`iou nms`, a CSV of a million rows", ours, "listing it with `csv.reader`", theirs, 4)


def boxes_command(folder):
    return [IOU, "boxes-from-masks", folder / "masks", "--format", "csv"]


def bench_boxes(peers):
    folder = workload("instances")
    ours, theirs = race(boxes_command(folder), [peers / "python", CONTENDER, "find_objects", folder / "masks"])
    agree([list(map(int, cells[2:6])) for cells in csv.reader(ours.output.splitlines()[1:])], theirs.answer)
    faster("`iou boxes-from-masks`, 500 16-bit maps of 2048x1024", ours, "Pillow + `find_objects`, threaded", theirs, 2)


def overlaps_command(folder, *flags):
    return [IOU, "overlaps", folder / "a.png", folder / "b.png", "--json", *flags]


def bench_overlaps(peers):
    (ours,) = race(overlaps_command(workload("crowded")))
    agree(np.shape(json.loads(ours.output)["images"][0]["matrix"]), (1000, 1000))
    memory("`iou overlaps`, two 2048x2048 maps of 1,000 instances", ours, 200)


def bench_typed(peers):
    ours, theirs = race(
        [IOU, "overlaps", "0,0,10,10", "5,5,15,15"], [sys.executable, HERE / "empty_command.py"], rounds=25
    )
    agree(float(ours.output), 1 / 7, 1e-6)
    within("A typed pair", ours, "an empty Typer command with NumPy", theirs, 1.3)


def bench_start_up(peers):
    sample = HERE.parent / "sample_data"
    inputs = {"ap": ("annotations.json", "detections.csv"), "miou": ("truth", "pred")}
    commands = ([IOU, name, sample / truth, sample / pred] for name, (truth, pred) in inputs.items())
    floor, *runs = race([sys.executable, "-c", "import numpy, typer"], *commands, rounds=25)
    for name, ours in zip(inputs, runs, strict=True):
        beyond = ours.seconds - floor.seconds
        beside = f"importing NumPy and Typer: {shown(floor)}"
        row(f"`iou {name}` on the sample data", ours, beside, f"{beyond:+.3f} s", "at most 0.06 s more", beyond <= 0.06)


def ap_command(folder):
    return [IOU, "ap", folder / "truth.json", folder / "results.json", "--json"]


def against_coco_evaluators(peers, work, folder, kind, needed, libraries=("ultrafast_pycocotools", "hotcoco")):
    files = [folder / "truth.json", folder / "results.json"]
    flags = {"segm": ["--type", "mask"], "keypoints": ["--type", "keypoints"], "lvis": ["--protocol", "lvis"]}
    commands = ([peers / "python", CONTENDER, "coco_ap", library, *files, kind] for library in libraries)
    ours, *others = race([*ap_command(folder), *flags.get(kind, [])], *commands)
    for theirs in others:
        agree(list(json.loads(ours.output).values())[5 : 5 + len(theirs.answer)], theirs.answer, 1e-12)
    theirs, name = min(zip(others, libraries, strict=True))
    faster(work, ours, name + " (the faster of two)" * (len(libraries) > 1), theirs, needed)


def bench_ap(peers):
    against_coco_evaluators(peers, "`iou ap`, 5,000 images and 500,000 detections", workload("coco"), "bbox", 1.5)


def bench_mask_ap(peers):
    against_coco_evaluators(peers, "`iou ap --type mask`, 5,000 images", workload("coco-masks"), "segm", 1.3)
    against_coco_evaluators(peers, "the same, with 100 detections in each image", workload("many-masks"), "segm", 1.3)


def bench_poses(peers):
    against_coco_evaluators(
        peers, "`iou ap --type keypoints`, 5,000 images", workload("poses"), "keypoints", 1.1, ["hotcoco"]
    )
    work = "`iou ap --type keypoints`, 1,000 images with 100 detections each"
    against_coco_evaluators(peers, work, workload("many-poses"), "keypoints", 1.1, ["hotcoco"])


def bench_lvis(peers):
    against_coco_evaluators(peers, "`iou ap --protocol lvis`, 5,000 images", workload("lvis"), "lvis", 1.1, ["hotcoco"])


def bench_rotated(peers):
    a, b, large = (workload("rotated") / f"{name}.npy" for name in ("a", "b", "large"))
    against_libraries(peers, "`box_iou`, 3000 x 3000 rotated boxes", "rotated_matrix", ["powerboxes"], [a, b], 1.5)
    against_libraries(peers, "`nms`, 100,000 rotated boxes", "rotated_suppress", ["powerboxes"], [large], 1.5)


def bench_fuse(peers):
    files = sorted(workload("three-models").iterdir())
    ours, theirs = race(
        [IOU, "fuse", *files, "--format", "csv"], [peers / "python", CONTENDER, "ensemble_boxes", *files], rounds=3
    )
    scores = [float(row["score"]) for row in csv.DictReader(ours.output.splitlines())]
    agree([len(scores), sum(scores)], theirs.answer, 1)  # it works in 32 bits, which can tip a threshold
    faster("`iou fuse`, 300,000 boxes of three models", ours, "ensemble-boxes", theirs, 20)


def ap_of(timing):
    return json.loads(timing.output)["ap"]


def bench_ap_styles(peers):
    truth, files = workload("coco") / "truth.json", [workload("coco") / "results.json"]
    files += sorted(workload("coco-styles").iterdir())
    plain, *others = race(*([IOU, "ap", truth, file, "--json"] for file in files), rounds=3)
    for file, ours in zip(files[1:], others, strict=True):
        agree(ap_of(ours), ap_of(plain), 0)
        growth = file.stat().st_size / files[0].stat().st_size
        work = f"`iou ap`, results as `{file.stem}` ({growth:.2f}x the bytes)"
        within(work, ours, "the plain form", plain, round(1.3 * growth, 2))


def bench_ap_files(peers):
    folder = workload("coco-files")
    flags = [folder / "pred", "--names", folder / "names.txt", "--image-size", "640x480", "--json"]
    commands = ([IOU, "ap", folder / side, *flags] for side in ("truth", "voc"))
    plain, yolo, voc = race(ap_command(workload("coco")), *commands, rounds=3)
    agree(ap_of(yolo), ap_of(voc), 1e-4)
    agree(ap_of(yolo), ap_of(plain), 0.01)
    within("`iou ap`, the same boxes as 10,000 YOLO files", yolo, "as JSON", plain, 2.5)
    within("the same with VOC XML for the truth", voc, "as JSON", plain, 3)


def table_command(folder):
    return [IOU, "ap", folder / "truth.csv", folder / "pred.csv", "--json"]


def bench_ap_coinciding(peers):
    (ours,) = race(table_command(workload("coinciding")), rounds=1)
    agree(json.loads(ours.output)["ar100"], 100 / 5000, 1e-3)
    under("`iou ap`, one image of 5,000 x 5,000 coinciding boxes", ours, 5)
    memory("the same", ours, 1024)


def bench_compare(peers):
    runs = {
        "mIoU on 5,000 images": (miou_command(workload("small"), 21), 5),
        "AP with 400 classes and 1,600 detections": ([*table_command(workload("many-classes")), "--save-matches"], 2),
        "AP with 500,000 detections": ([*ap_command(workload("coco")), "--save-matches"], 10),
    }
    for work, (command, seconds) in runs.items():
        result = CACHE / "result.json"
        result.write_text(race(command, rounds=1)[0].output)
        (ours,) = race([IOU, "compare", result, result, "--json"], rounds=3)
        agree(json.loads(ours.output)["interval"], [0, 0])
        under(f"`iou compare`, {work}", ours, seconds)


def earlier_release():
    """The `iou` of the last commit that gave an interval for the headline alone. It is built from the git history."""
    venv = CACHE / "headline-only"
    if not (venv / "bin/iou").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        source = f"git+{HERE.parent.as_uri()}@{HEADLINE_ONLY_COMMIT}"
        subprocess.run([venv / "bin/python", "-m", "pip", "install", "--quiet", source], check=True)
    return venv / "bin/iou"


def bench_intervals(peers):
    runs = {
        "miou": ("5,000 images", miou_command(workload("small"), 21)),
        "ap": ("500,000 detections", ap_command(workload("coco"))),
    }
    for name, (size, command) in runs.items():
        earlier = [earlier_release(), *command[1:]]
        ours, theirs = race([*command, "--interval"], [*earlier, "--interval"], rounds=3)
        agree(json.loads(ours.output)["interval"], json.loads(theirs.output)["interval"])
        work = f"`iou {name} --interval`, {size}, {len(json.loads(ours.output)['intervals'])} figures"
        within(work, ours, f"the headline alone, at {HEADLINE_ONLY_COMMIT}", theirs, 2)


def bench_slices(peers):
    runs = {"miou": (miou_command(workload("streets"), 19), 5), "ap": (ap_command(workload("coco")), 12)}
    for name, (command, digits) in runs.items():
        table = CACHE / "slices.csv"
        table.write_text("image,site\n" + "".join(f"{n:0{digits}},site {n % 20}\n" for n in range(5001)))
        plain, sliced = race(command, [*command, "--by", f"{table}:site"])
        agree(len(json.loads(sliced.output)["slices"]), 20)
        within(f"`iou {name} --by`, 20 slices", sliced, "the plain run", plain, 1.2)


def bench_many_slices(peers):
    commands = []
    for name, images in (("coco", 5000), ("coco-x10", 50_000)):
        table = CACHE / f"videos-{images}.csv"
        table.write_text("image,video\n" + "".join(f"{n:012},video {n // 5}\n" for n in range(images + 1)))
        commands.append([*ap_command(workload(name)), "--by", f"{table}:video"])
    once, tenfold = race(*commands, rounds=1)
    agree(len(json.loads(tenfold.output)["slices"]), 10_000, 1)
    within("`iou ap --by`, 50,000 images in slices of five", tenfold, "5,000 images", once, 12)


def bench_ranking(peers):
    runs = {
        "mIoU": (miou_command(workload("small"), 21), 5),
        "AP": ([*ap_command(workload("coco")), "--save-matches"], 60),
    }
    for work, (command, seconds) in runs.items():
        result = CACHE / "result.json"
        result.write_text(race(command, rounds=1)[0].output)
        (ours,) = race([IOU, "compare", *[result] * 10, "--json"], rounds=1)
        agree([each["chance_best"] for each in json.loads(ours.output)["ranking"]], 0.1)
        under(f"`iou compare`, ten {work} results of 5,000 images", ours, seconds)


def bench_report(peers):
    def table_only(name, classes):
        return [each for each in miou_command(workload(name), classes) if each != "--json"]

    report, command = CACHE / "report.html", table_only("streets", 19)
    plain, ours = race(command, [*command, "-o", report])
    assert 'id="picture-' in report.read_text()
    work = f"`iou miou -o report.html`, 500 pairs of 2048x1024 ({report.stat().st_size / 1e6:.1f} MB)"
    within(work, ours, "the plain run", plain, 4)
    if shutil.which("chromium"):
        race([*table_only("small-x10", 21), "-o", report], rounds=1)
        (opened,) = in_process([peers / "python", CONTENDER, "open_report", report])
        assert "All 50,000 images" in opened.answer
        under(f"Opening a report of 50,000 images ({report.stat().st_size / 1e6:.1f} MB) in Chromium", opened, 2)


def bench_dice(peers):
    works = {
        "spines": ("`iou dice --surface`, 4 cases of 512x512x170 with 14 labels", 10),
        "spine-pieces": ("one such case, with 100 labels", 1),
        "spine-islands": ("one such case, shifted and with 300 distant islands", 1),
    }
    for name, (work, needed) in works.items():
        sides = [workload(name) / side for side in ("truth", "pred")]
        (ours,) = race([IOU, "dice", *sides, "--surface", "--json"], rounds=3)
        classes = json.loads(ours.output)["classes"]
        (theirs,) = race([peers / "python", CONTENDER, "mikan", *sides, [each["id"] for each in classes]], rounds=1)
        # mikan-rs does not interpolate its percentile.
        for (key, tolerance), values in zip(
            {"dice": 1e-9, "hd95": 0.3, "assd": 1e-6}.items(), np.transpose(theirs.answer), strict=True
        ):
            agree([each[key] for each in classes], values, tolerance)
        faster(work, ours, "mikan-rs", theirs, needed)
        memory("the same", ours, 400)


def bench_challenges(peers):
    sides = [workload("spines") / side for side in ("truth", "pred")]
    (ours,) = race([IOU, "dice", *sides, "--surface", "--surfaces", "area", "--json"], rounds=3)
    classes = json.loads(ours.output)["classes"]
    (theirs,) = race([peers / "python", CONTENDER, "by_area", *sides, [each["id"] for each in classes]], rounds=1)
    agree([[each["hd95"], each["nsd"]] for each in classes], theirs.answer, 1e-6)
    faster("`iou dice --surfaces area`, 4 cases of 512x512x170 with 14 labels", ours, "surface-distance", theirs, 10)
    memory("the same", ours, 500)

    sides = [workload("tumours") / side for side in ("truth", "pred")]
    (ours,) = race([IOU, "dice", *sides, "--protocol", "brats", "-j", 1, "--json"], rounds=3)
    under("`iou dice --protocol brats`, 20 cases on one thread", ours, 20)

    sides = [workload("organ-files") / side for side in ("truth", "pred")]
    (ours,) = race([IOU, "dice", *sides, "--stack", "--json"], rounds=1)
    agree(len(json.loads(ours.output)["classes"]), 117)
    memory("`iou dice --stack`, one case of 117 files of 512x512x170 a side, each 42 MiB", ours, 400)


def bench_maps(peers):
    def pair(name, extension="tif"):
        return [workload(name) / f"{side}.{extension}" for side in ("truth", "pred")]

    sides = pair("rasters")
    ours, tenth, inflating = race(
        [IOU, "miou", *sides, "--json"],
        [IOU, "miou", *pair("rasters-tenth"), "--json"],
        [sys.executable, CONTENDER, "inflate_tiles", *sides],
        rounds=2,
    )
    (theirs,) = race([peers / "python", CONTENDER, "windowed_bincount", *sides], rounds=1)
    agree(json.loads(ours.output)["confusion"], theirs.answer)
    work = "`iou miou`, one pair of 40,960 px square in tiles of 512"
    faster(work, ours, "rasterio and bincount", theirs, 1)
    within("the same", ours, "zlib on one thread, only inflating", inflating, 1)
    memory("the same", ours, 400)
    growth = ours.mib / tenth.mib
    row(
        "the same",
        ours,
        f"a tenth of the area: {shown(tenth)}",
        f"{growth:.2f}x its memory",
        "at most 1.1x",
        growth <= 1.1,
    )
    (in_strips,) = race([IOU, "miou", *pair("rasters-in-strips"), "--json"], rounds=1)
    agree(json.loads(in_strips.output)["confusion"], theirs.answer)
    memory("the same in strips", in_strips, 400)

    sides = pair("footprints", "geojson")
    ours, theirs = race([IOU, "pq", *sides, "--json"], [sys.executable, CONTENDER, "exact_matches", *sides], rounds=1)
    agree(json.loads(ours.output)["thresholds"][0]["tp"], theirs.answer)
    work = "`iou pq`, 200,000 footprints a side as GeoJSON"
    row(work, ours, f"shapely and its STRtree: {shown(theirs)}", "", "under 10 s", ours.seconds < 10)


def bench_pq(peers):
    truth, pred = (workload("panoptic") / f"{side}.json" for side in ("truth", "pred"))
    peer = [peers / "coco", "panoptic", "eval", "--gt", truth, "--pred", pred, "--json"]
    ours, theirs = race([IOU, "pq", truth, pred, "--json"], peer, rounds=3)
    agree(json.loads(ours.output)["pq"], json.loads(theirs.output)["All"]["pq"])
    faster("`iou pq`, 5,000 pairs of COCO panoptic PNGs", ours, "hotcoco", theirs, 1.8)


def bench_pq_tissue(peers):
    folder = workload("tissue")
    (ours,) = race([IOU, "pq", folder / "a.npy", folder / "b.npy", "--iou", "0.1,0.3,0.5", "--json"], rounds=1)
    agree(json.loads(ours.output)["thresholds"][0]["precision"], 1, 0.01)
    under("`iou pq`, one image of 100,000 touching instances, at three thresholds", ours, 10)
    memory("the same", ours, 1024)


def tenfold_time(work, once, tenfold):
    within(f"{work}, at ten times the size", tenfold, "itself", once, 12)


def bench_fuse_one_image(peers):
    def command(name, method):
        return [IOU, "fuse", *sorted(workload(name).iterdir()), "--method", method, "--format", "csv"]

    def members(timing):
        return sum(int(row["members"]) for row in csv.DictReader(timing.output.splitlines()))

    for method in ("wbf", "union"):
        once, tenfold = race(command("one-image", method), command("one-image-x10", method), rounds=3)
        agree([members(once), members(tenfold)], [6000, 60_000])
        tenfold_time(f"`iou fuse --method {method}`, 6,000 boxes on one image", once, tenfold)
    (heap,) = race(command("one-heap", "union"), rounds=1)
    agree(members(heap), 10_000)
    memory("`iou fuse --method union`, 10,000 boxes that overlap", heap, 100)


def bench_ap_videos(peers):
    folders = [workload("videos"), workload("videos-x10")]
    once, tenfold = race(*([IOU, "ap", folder / "truth", folder / "pred", "--json"] for folder in folders), rounds=3)
    agree(ap_of(once), ap_of(tenfold), 0.03)
    tenfold_time("`iou ap`, two crowded MOT videos of 429 frames", once, tenfold)


def track_command(folder, *options):
    return [IOU, "track", folder / "truth", folder / "pred", "--json", *options]


def bench_track(peers):
    folder = workload("videos-x10")
    peer = [peers / "python", CONTENDER, "motrics", folder / "truth", folder / "pred"]
    ours, theirs = race(track_command(folder), peer, rounds=3)
    # Where rivals overlap, motrics matches a few objects otherwise than TrackEval does.
    agree(
        [[each[key] for key in ("hota", "mota", "idf1")] for each in json.loads(ours.output)["videos"]],
        theirs.answer,
        2e-3,
    )
    faster("`iou track`, 20 crowded videos of 429 frames", ours, "motrics", theirs, 3)

    (tenfold,) = race(track_command(workload("videos-x100")), rounds=1)
    growth = tenfold.mib / ours.mib
    row(
        "the same with 200 videos",
        tenfold,
        f"itself: {shown(ours)}",
        f"{growth:.1f}x the memory",
        "at most 1.5x",
        growth <= 1.5,
    )

    folder = workload("many-ids")
    (ours,) = race([IOU, "track", folder / "truth.txt", folder / "pred.txt", "--json"], rounds=1)
    agree(json.loads(ours.output)["predicted_tracks"], 20_000)
    memory("`iou track`, one video of 10,000 true and 20,000 predicted ids", ours, 500)


def bench_davis(peers):
    folder = workload("masks-in-video")
    peer = [peers / "python", CONTENDER, "vos_benchmark", folder / "truth", folder / "pred"]
    ours, theirs = race(track_command(folder, "--protocol", "davis"), peer, rounds=1)
    agree([json.loads(ours.output)[key] for key in "jf"], theirs.answer)
    faster("`iou track --protocol davis`, 30 videos of 67 frames of 854x480", ours, "vos-benchmark", theirs, 5)


def bench_audit(peers):
    ap = ap_command(workload("coco"))
    ours, scoring = race([IOU, "audit", *ap[2:]], ap)
    within("`iou audit`, 500,000 detections", ours, "`iou ap`", scoring, 2)


def bench_audit_ranking(peers):
    """Its figures are average precisions, and no times."""
    for name, least in (("tooth", 0.65), ("voc", 0), ("leaves", 0)):
        ran = subprocess.run(
            [peers / "python", HERE / "audit_ranking.py", IOU, name], stdout=subprocess.PIPE, check=True
        )
        by_tool = json.loads(ran.stdout)
        means = {tool: statistics.mean(values) for tool, values in by_tool.items()}
        spreads = {tool: f"{means[tool]:.2f} ± {statistics.stdev(values):.2f}" for tool, values in by_tool.items()}
        ours = spreads.pop("iou")
        theirs = ", ".join(f"{tool}: {spread}" for tool, spread in spreads.items())
        is_met = means["iou"] >= max(least, *means.values())
        target = f"ahead{f', and {least}' if least else ''}: {'met' if is_met else '**missed**'}"
        print(f"| `iou audit`, synthetic errors in {name} | {ours} | {theirs} | | {target} |", flush=True)


def bench_growth(peers):
    commands = {
        "`iou miou`": ("streets", lambda folder: miou_command(folder, 19)),
        "`iou boxes-from-masks`": ("instances", boxes_command),
        "`iou overlaps --min-iou`": ("crowded", lambda folder: overlaps_command(folder, "--min-iou", 0.1)),
        "`iou nms`": ("detections", nms_command),
        "`iou ap`": ("coco", ap_command),
    }
    for work, (name, command) in commands.items():
        once, tenfold = race(command(workload(name)), command(workload(f"{name}-x10")), rounds=3)
        growth = tenfold.seconds / once.seconds, tenfold.mib / once.mib
        outcome = f"{growth[0]:.1f}x the time, {growth[1]:.1f}x the memory"
        row(
            f"{work} at ten times the size",
            tenfold,
            f"itself: {shown(once)}",
            outcome,
            "at most 11x",
            max(growth) <= 11,
        )
        if name == "detections":
            memory("the same, ten million rows", tenfold, 1228)


if __name__ == "__main__":
    benches = {name.removeprefix("bench_"): bench for name, bench in globals().items() if name.startswith("bench_")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="a venv that has peers.txt installed")
    parser.add_argument("only", nargs="*", help=f"any of: {' '.join(benches)}")
    options = parser.parse_args()
    CACHE.mkdir(exist_ok=True)
    print("| Work | iou | Beside | Outcome | Target |\n|---|---|---|---|---|")
    for name in options.only or benches:
        if name in NEED_PUBLIC_DATA and "IOU_TEST_DATA" not in os.environ:
            print(f"{name} is left out, because IOU_TEST_DATA is not set", file=sys.stderr)
            continue
        benches[name](options.peers.absolute() / "bin")
