"""Fuzzes the compiled kernels against their twins under AddressSanitizer. Linux with gcc: `make fuzz`.

The kernels are built again in a temporary copy of the package, and this file then runs itself against that copy.
"""

import json
import os
import shutil
import struct
import subprocess
import sys
import sysconfig
import tempfile
import zlib
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from matching_inputs import kernel_calls

import iou_cli
from iou_cli import kernels
from iou_cli.formats.masks.png import parse_png
from iou_cli.geometry.instances import from_stack
from iou_cli.geometry.rle import RunLengthCode, decode_masks
from iou_cli.kernels.poses import TruePoses
from iou_cli.measure.curves import Curves, Ranking

import png_writer
from support import ROOT, blocky, random_boxes

FLAGS = "-O1 -g -fPIC -shared -fwrapv -ffp-contract=off -fsanitize=address,undefined -fno-sanitize-recover=all"
# The matcher trusts its caller, so a truth that does not exist must be caught by the sanitizer.
CANARY = """
import numpy as np
from iou_cli import kernels
from iou_cli.kernels.matching import Preferences
candidates = Preferences(np.array([0, 1]), np.array([9]), np.ones(1), None)
kernels.match(candidates, np.ones(1), np.zeros((1, 1), 'u1'), np.zeros(1, 'u1'), 0)
"""


def build(source, *flags):
    subprocess.run([sys.executable, "-m", "cython", source], check=True)
    files = source.with_suffix(".c"), "-o", source.with_suffix(".so")
    subprocess.run(["gcc", *FLAGS.split(), *flags, "-I", sysconfig.get_path("include"), *files], check=True)


def run_sanitized(rounds, seed):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "iou_cli", Path(folder, "iou_cli"), ignore=shutil.ignore_patterns("*.so", "*.c"))
        source = Path(folder, "iou_cli", "kernels", "_compiled.pyx")
        build(source)
        runtimes = [
            subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
            for name in ("libasan.so", "libstdc++.so")
        ]
        environment = os.environ | {
            "LD_PRELOAD": " ".join(runtimes),
            "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
            "PYTHONMALLOC": "malloc",
            "PYTHONPATH": folder,
            "IOU_KERNELS": "compiled",
        }
        canary = subprocess.run([sys.executable, "-P", "-c", CANARY], env=environment, capture_output=True, text=True)
        if "AddressSanitizer" not in canary.stderr:
            sys.exit(f"the sanitizer missed a planted fault:\n{canary.stderr}")
        command = [sys.executable, __file__, rounds, seed, "sanitized"]
        if failed := subprocess.run(command, env=environment).returncode:
            return failed
        print("again, with the plain C that processors without SSE2 get", flush=True)
        build(source, "-U__SSE2__")
        return subprocess.run(command, env=environment).returncode


def mutated(rng, data, alphabet=range(256)):
    data = bytearray(data)
    for _ in range(rng.integers(1, 5)):
        at = rng.integers(len(data) + 1)
        removed, added = (1, 1) if rng.random() < 0.8 else rng.integers(4, size=2)
        data[at : at + removed] = bytes(rng.choice(list(alphabet), added).tolist())
    return bytes(data)


def mutated_png(rng):
    """Damage to the rows, the header or the stream, always under correct checksums."""
    depth, channels = [(1, 1), (2, 1), (4, 1), (8, 1), (8, 1), (16, 1), (8, 2), (8, 3), (8, 4)][rng.integers(9)]
    height, width = rng.integers(1, 12), rng.integers(1, [12, 70, 600][rng.integers(3)])
    layers = [blocky(rng, 2**depth, (height, width), [1, 3, 90][rng.integers(3)]) for _ in range(channels)]
    rows = png_writer.filter_rows(np.dstack(layers) if channels > 1 else layers[0], depth, rng.integers(5, size=height))
    header = struct.pack(">IIBBBBB", width, height, depth, png_writer.COLOUR_TYPES[channels], 0, 0, 0)
    target = rng.integers(6)
    stream = zlib.compress(mutated(rng, rows, range(6) if target else range(256)) if target < 4 else rows)
    parts = {
        b"IHDR": mutated(rng, header, range(17)) if target == 4 else header,
        b"PLTE": bytes(768),
        b"IDAT": mutated(rng, stream) if target == 5 else stream,
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_writer.chunk(*part) for part in parts.items())


def mutated_label_png(rng):
    """A grey or RGB label image of several stretches, unchecked: it may have damaged rows or a wrong Adler sum."""
    channels = rng.choice([1, 3])
    height, width = [(rng.integers(1, 150), rng.integers(1, 700)), (3, rng.integers(1, 40_000))][rng.random() < 0.1]
    colours = rng.choice([0, 0, 1, 200], (5, channels))
    samples = colours[blocky(rng, 5, (height, width), rng.choice([2, 30, 90]))]
    filters = rng.choice([[1, 2, 4], [0, 1, 2, 3, 4]][rng.integers(2)], height)
    rows = png_writer.filter_rows(samples if channels > 1 else samples[..., 0], 8, filters)
    rows = mutated(rng, rows, range(6)) if rng.random() < 0.5 else rows
    colour_type = png_writer.COLOUR_TYPES[channels]
    png = parse_png(png_writer.assemble(width, height, 8, colour_type, rows), 2**22, checks_adler=False)
    if rng.random() < 0.1:
        png.compressed = png.compressed[:-4] + rng.bytes(4)
    return png


def cases(rng):
    """Calls to make with either kind of kernel: a PNG in every round, the others now and then."""
    png = mutated_png(rng)
    yield "png", lambda: [kernels.png_samples(parse_png(png, 2**22))]
    yield "colour runs", lambda: runs_and_counts(parse_png(png, 2**22))
    yield "png pairs", lambda: counts_with_a_partner(parse_png(png, 2**22))
    lines = mutated(rng, b"1,-2.5, 3e2\r\n\n0,0.125,-0\n", b"0123456789.,-e \t\r\n\0")
    yield "numbers", lambda: kernels.scan_number_table(lines, ",", 3)
    if rng.random() < 0.8:
        return
    seed = rng.integers(2**32)
    yield "large colour runs", lambda: runs_and_counts(mutated_label_png(np.random.default_rng(seed)))
    yield "large png pairs", lambda: counts_with_a_partner(mutated_label_png(np.random.default_rng(seed)))
    records = [
        {"id": n, "name": "a\\é", "bbox": box, "score": 0.5, "extra": {"a": [None, 1]}, "kept": [True]}
        for n, box in enumerate(random_boxes(rng, rng.integers(1, 4)).round(rng.integers(18)).tolist())
    ]
    text = mutated(rng, json.dumps(records).encode(), b'0123456789-.eE" ,]}\0\\u[{')[: rng.integers(1, 2000)]
    yield "records", lambda: scanned_records(text)
    document = mutated(rng, json.dumps({"a": [1.5], "list": records, "b": {}}).encode(), b'019-.e" ,:]}\0\\u[{')
    yield "records", lambda: scanned_document(document[: len(text) * 9])
    outline = json.dumps(rng.uniform(-9, 40, (rng.integers(1, 4), 2 * rng.integers(3, 60))).round(1).tolist()).encode()
    outline = mutated(rng, outline, b"0123456789-.e ,[]") if rng.random() < 0.6 else outline
    sizes = rng.integers(1, 40, (1, 2))
    yield "polygons", lambda: decoded_segmentation(outline, sizes)
    rle = mutated_rle(rng)
    yield "RLE objects", lambda: decoded_segmentation(rle, np.array([[12, 9]]))
    yield "measured RLEs", lambda: measured_segmentation(rle, np.array([[12, 9]]))
    yield "poses", partial(pose_exponents, rng.uniform(-9, 40, (2, 5, rng.integers(1, 20), 3)).round(1), rng.random())
    fates, weights = rng.integers(3, size=(2, 50)), rng.integers(3, size=50)
    hits, absorbed = ([np.flatnonzero(row == fate) for row in fates] for fate in (0, 1))
    curves, truths = (
        Curves(Ranking(np.r_[0, np.sort(rng.integers(50, size=3)), 50], hits, absorbed)),
        rng.integers(1, 30, 4),
    )
    yield "curves", lambda: [curves.average_precision("coco", weights, weights, truths)]
    for name, arguments in kernel_calls(rng).items():
        yield name, lambda name=name, arguments=arguments: [*map(np.nan_to_num, getattr(kernels, name)(*arguments))]
    draws, groups = rng.integers(5, size=(rng.integers(1, 30), 7)), rng.integers(4, size=rng.integers(60))
    holders = rng.integers(7, size=len(groups))
    yield "weighted counts", lambda: [kernels.count_by_group(holders, groups, 4, draws)]
    shape, reach = rng.integers(1, [30, 200]), int(rng.integers(1, 9))
    images = [np.ascontiguousarray(blocky(rng, 9, shape, rng.integers(1, 40)), np.uint8) for _ in range(2)]
    tables = rng.integers(4, size=(2, 256), dtype=np.uint8)
    yield "bands", lambda: kernels.byte_bands(*images, *tables, reach, 3)
    sizes_3d, spacing = rng.integers(1, 14, 3).tolist(), rng.choice([0.1, 0.586, 1, 3.3], 3).tolist()
    voxels = [np.unique(rng.integers(np.prod(sizes_3d), size=rng.integers(1, 400))) for _ in range(2)]
    yield "nearest", lambda: [kernels.nearest_distances(*voxels, sizes_3d, spacing)]
    node_count = int(rng.integers(1, 60))
    links = rng.integers(node_count, size=(2, rng.integers(60)))
    yield "linking", lambda: [kernels.first_linked(*links, node_count)]
    stack = np.stack([blocky(rng, 2, (12, 9), rng.integers(1, 14)) for _ in range(rng.integers(1, 9))])
    codes = [each["counts"].encode() for each in from_stack(stack).as_masks().as_coco()]
    codes[-1] = mutated(rng, codes[-1], range(40, 120)) if rng.random() < 0.7 else codes[-1]
    yield "masks", lambda: mask_measures(codes)
    if rng.random() < 0.8:
        return
    pixels = blocky(rng, 9, (1, rng.integers(1, 20000)), [1, 40][rng.integers(2)])[0].astype(np.uint8)
    yield "counts", lambda: kernels.count_byte_pairs(pixels, pixels[::-1].copy())
    ids = pixels.astype(np.uint32) << rng.integers(25, size=len(pixels) if rng.random() < 0.3 else 1).astype(np.uint32)
    samples = rng.integers(256, size=(rng.integers(1, 99), rng.integers(3, 5)), dtype=np.uint8)
    yield "colours", lambda: [*kernels.count_id_pairs(ids, ids[::-1].copy()), kernels.pack_colours(samples)]
    boxes = random_boxes(rng, rng.integers(1, 400), field=[0, 30, 900][rng.integers(3)], whole=True)
    boxes[rng.random(len(boxes)) < 0.05] *= 40
    scores, threshold = rng.integers(9, size=len(boxes)), rng.random()
    yield "boxes", lambda: [iou_cli.nms(boxes, scores, threshold), iou_cli.box_iou(boxes[:9], boxes)]
    bounds, shares = np.array([0, len(boxes) // 3, len(boxes)]), scores + 1.0
    yield "fusion", lambda: kernels.fuse_clusters(boxes, shares, bounds, "ios", threshold)
    yield "chains", lambda: [kernels.chain_clusters(boxes, bounds, "iou", threshold / 2)]
    turned = np.c_[boxes[:40, :2] / 9, boxes[:40, 2:] - boxes[:40, :2], rng.choice([0, 90, 31.7], len(boxes[:40]))]
    yield (
        "outlines",
        lambda: [
            iou_cli.box_iou(turned, turned, box_format="cxcywha"),
            iou_cli.nms(turned, scores[:40], threshold, box_format="cxcywha"),
        ],
    )
    yield "pairs", lambda: sparse_pairs(boxes, boxes[::-1].copy(), threshold)


def runs_and_counts(png):
    is_rgb = (png.depth, png.channels, png.interlaced) == (8, 3, False)
    if not is_rgb or (runs := kernels.png_runs(png, png.width * png.height // 2)) is None:
        return None
    other = np.stack([runs[-1, 0] - np.r_[0, runs[:-1, 0]][::-1], runs[:, 1]], axis=1).astype(np.int32)
    return [runs, *kernels.count_run_pairs(runs, other)]


def counts_with_a_partner(png):
    if (png.depth, png.channels, png.interlaced) != (8, 1, False):
        return None
    rng = np.random.default_rng(png.width)
    other = png_writer.encode(blocky(rng, 3, (png.height, png.width), 20), filters=rng.integers(5, size=png.height))
    decoded = kernels.count_png_pairs(*[png, parse_png(other, 2**22)][:: rng.choice([1, -1])], png.height)
    return decoded and [decoded[0], *decoded[1]]


def scanned_records(text):
    kinds = {"id": "whole", "name": "cell", "bbox": 4, "score": "number", "extra": "skip", "kept": "raw"}
    if not text.isascii() or not (records := kernels.scan_records(text, kinds, ["name", "kept"], piece_count=3)):
        return None
    columns = list(records.columns.values())
    cells = [[str(values[code]) for code in codes] for values, codes in columns[:2]]
    return [*cells, *columns[2:4], [bytes(each) for each in columns[5]], records.other_keys]


def scanned_document(text):
    if not text.isascii() or not (document := kernels.scan_document(text, "list", {"bbox": "raw"}, ["bbox"])):
        return None
    members, records = document
    numbers = kernels.read_number_lists(records.columns["bbox"])
    return numbers and [list(members), [bytes(each) for each in members.values()], *numbers]


def mask_measures(codes):
    masks = decode_masks([RunLengthCode((12, 9), bytes(code)) for code in codes], str)
    pairs = np.divmod(np.arange(len(masks) ** 2), len(masks))
    return [masks.bounds, masks.checksums()[0], masks.matrix(masks, "ioa"), masks.intersections(masks, *pairs)]


def mutated_rle(rng):
    masks = from_stack(blocky(rng, 2, (12, 9), rng.integers(1, 14))[None]).as_masks()
    counts = [masks.as_coco()[0]["counts"], np.diff(masks.edges(0), prepend=0, append=108).tolist()][rng.integers(2)]
    members = [("size", [12, 9]), ("counts", counts)][:: rng.choice([1, -1])]
    text = json.dumps(dict(members)).replace("O", ["O", "\\u004f"][rng.integers(2)]).encode()
    return mutated(rng, text, b'0123456789-.O`f" ,]}\0\\u[{') if rng.random() < 0.7 else text


def decoded_segmentation(text, sizes):
    return kernels.decode_segmentations(text, np.array([0]), np.array([len(text)]), sizes, np.array([99]), 1e6)


def measured_segmentation(text, sizes):
    return kernels.measure_segmentations(text, np.array([0]), np.array([len(text)]), sizes)


def pose_exponents(points, floor):
    pred, truth = points
    corners = np.tile([5.0, 5, 9, 12], (len(truth), 1))
    poses = TruePoses(truth, truth[..., 2] > 0, corners, truth[:, 0, 0] * 99 + 0.5, np.full(truth.shape[1], 0.2))
    return kernels.pose_exponents(pred, poses, *np.divmod(np.arange(len(pred) * len(truth)), len(truth)), floor)


def sparse_pairs(a, b, floor):
    sides = [(s, (s[:, 2] - s[:, 0]) * (s[:, 3] - s[:, 1]), np.arange(len(s)), np.array([0, len(s)])) for s in (a, b)]
    best = np.zeros(len(a), np.int64), np.zeros(len(a))
    pairs = kernels.overlapping_pairs(*sides, "iou", floor, 10**6, *best)
    return [*(column[np.lexsort(pairs[:2])] for column in pairs), *best]


def outcome(call, kind):
    kernels.in_use = lambda: kind
    try:
        return call()
    except iou_cli.InputError:
        return None


def fuzz(rounds, seed):
    tally = Counter()
    for number in range(rounds):
        for name, call in cases(np.random.default_rng([seed, number])):
            compiled, twin = outcome(call, "compiled"), outcome(call, "numpy")
            tally[name, "refused" if compiled is None else "agreed"] += 1
            # The scanner may leave a valid file to the general reader, but never accept one that its twin refuses.
            if compiled is None and (twin is None or name in ("records", "numbers")):
                continue
            agree = partial(np.allclose, rtol=0, atol=1e-9) if name == "outlines" else np.array_equal
            if compiled is None or twin is None or not all(map(agree, compiled, twin)):
                sys.exit(f"{name} differs from its twin in round {number} of seed {seed}")
    print("fuzzed:", ", ".join(f"{name} {how} {count}" for (name, how), count in sorted(tally.items())))


if __name__ == "__main__":
    rounds, seed, *sanitized = sys.argv[1:]
    sys.exit(fuzz(int(rounds), int(seed)) if sanitized else run_sanitized(rounds, seed))
