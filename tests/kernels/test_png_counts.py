import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import iou_cli
from iou_cli import kernels
from iou_cli.formats.masks.png import parse_png
from iou_cli.inputs.pixels.pair_reader import PairReader

import png_writer
from support import blocky, save_mask

pytestmark = pytest.mark.usefixtures("both_kernels")

IMAGES = 40  # more than are sampled for the second look, which reads its pairs the usual way


def slanted(rng, labels, shape, cell):
    """Blocks whose rows are shifted a little, so that every row differs from the one above."""
    image = rng.integers(256, size=labels)[blocky(rng, labels, shape, cell)]
    shifts = np.cumsum(rng.integers(-2, 3, len(image)))
    return np.array([np.roll(row, shift) for row, shift in zip(image, shifts, strict=True)])


def parsed(samples, filters):
    return parse_png(png_writer.encode(samples, filters=filters), 2**20)


def write_pairs(in_colour=False):
    rng = np.random.default_rng(0)
    for number in range(IMAGES):
        for side in ("truth", "pred"):
            labels = blocky(rng, 4, (150, 200), 40)
            save_mask(f"{side}/{number:02}.png", labels[..., None] * [60, 30, 0] if in_colour else labels)


def check_counts_and_checksum(rng, truth, pred, filters):
    pngs = [parsed(side, rng.choice(filters, len(side))) for side in (truth, pred)]
    crc_so_far = int(rng.integers(2**32))
    crc, counts = kernels.count_png_pairs(*pngs, crc_so_far)
    expected = Counter(zip(truth.ravel().tolist(), pred.ravel().tolist(), strict=True))
    assert crc == zlib.crc32(truth.astype(np.uint8).tobytes(), crc_so_far)
    assert np.transpose(counts).tolist() == [[*pair, n] for pair, n in sorted(expected.items())]


@pytest.mark.parametrize("width", [1, 3, 4, 63, 64, 65, 128, 129, 700])
@pytest.mark.parametrize("cell", [1, 5, 90])
@pytest.mark.parametrize("filters", [[0], [1], [2], [3], [4], [0, 1, 2, 3, 4]])
def test_pairs_and_the_truths_checksum_under_every_filter(width, cell, filters):
    rng = np.random.default_rng([width, cell, *filters])
    truth, pred = (slanted(rng, 5, (30, width), cell) for _ in range(2))
    check_counts_and_checksum(rng, truth, pred, filters)


@pytest.mark.parametrize("shape", [(100, 1023), (90, 1500), (4, 40_000)])
def test_an_image_of_several_stretches_of_which_one_is_noise(shape):
    rng = np.random.default_rng(shape)
    truth, pred = (slanted(rng, 5, shape, 90) for _ in range(2))
    middle = slice(len(truth) // 2, len(truth) * 3 // 4)
    truth[middle] = rng.integers(256, size=truth[middle].shape)
    check_counts_and_checksum(rng, truth, pred, [1, 2, 4])
    check_counts_and_checksum(rng, pred, truth, [1, 2, 4])


@pytest.mark.parametrize("width", [1, 21, 22, 63, 64, 65, 400])
@pytest.mark.parametrize("filters", [[0], [1], [2], [3], [4], [0, 1, 2, 3, 4]])
def test_mended_rgb_rows_give_the_longest_runs(width, filters):
    rng = np.random.default_rng([width, *filters])
    colours = rng.choice([0, 0, 1, 128, 255], (256, 3))  # many are black, or share channels
    samples = colours[slanted(rng, 9, (30, width), 11)]
    ids = (samples @ [1, 256, 65536]).ravel().tolist()
    expected = [[n + 1, ids[n]] for n in range(len(ids)) if (n + 1) % width == 0 or ids[n] != ids[n + 1]]
    assert kernels.png_runs(parsed(samples, rng.choice(filters, 30)), len(ids)).tolist() == expected


def test_miou_gives_the_audit_engines_result_whichever_pairs_take_the_quick_way(iou, monkeypatch):
    write_pairs()
    rng = np.random.default_rng(1)
    save_mask("pred/01.png", blocky(rng, 4, (150, 200), 1))  # noise
    save_mask("pred/02.png", blocky(rng, 4, (75, 100), 20))
    save_mask("pred/05.png", blocky(rng, 4, (150, 200), 40), transparency=0)
    save_mask("pred/06.png", blocky(rng, 4, (150, 200), 40), dtype=np.uint16)

    read_as_usual = []
    read = PairReader.read
    monkeypatch.setattr(PairReader, "read", lambda self, pair: read_as_usual.append(pair) or read(self, pair))
    quick = iou.json("miou", "truth", "pred", "--resize")
    assert 4 <= len(read_as_usual) < IMAGES / 2
    audited = iou.json("miou", "truth", "pred", "--resize", "--engine", "sklearn")
    assert quick | {"settings": None} == audited | {"settings": None}


@pytest.mark.parametrize("side", ["truth", "pred"])
def test_an_unknown_filter_names_its_file(iou, side):
    write_pairs()
    rows = png_writer.filter_rows(np.zeros((150, 200)), 8, [0] * 150)
    Path(side, "01.png").write_bytes(png_writer.assemble(200, 150, 8, 0, b"\5" + rows[1:]))
    with pytest.raises(iou_cli.InputError, match=rf"{side}.01\.png: a row of the PNG has an unknown filter"):
        iou_cli.miou_from_files("truth", "pred")


def with_stream(path, change):
    """Write a PNG again with its zlib stream changed, in chunks whose own checksums are right."""
    png = parse_png(path.read_bytes(), 2**20)
    header = path.read_bytes()[:33]
    path.write_bytes(header + png_writer.chunk(b"IDAT", change(png.compressed)) + png_writer.chunk(b"IEND", b""))


@pytest.mark.parametrize("side", ["truth", "pred"])
@pytest.mark.parametrize("at", [0, 1, -4, -1], ids=["method", "flags", "sum of sums", "sum of bytes"])
@pytest.mark.parametrize("in_colour", [False, True])
def test_a_damaged_zlib_wrapper_names_its_file(iou, side, at, in_colour):
    def flipped(stream):
        damaged = bytearray(stream)
        damaged[at] ^= 1
        return bytes(damaged)

    write_pairs(in_colour)
    with_stream(Path(side, "01.png"), flipped)
    with pytest.raises(iou_cli.InputError, match=rf"{side}.01\.png: the PNG is damaged"):
        iou_cli.miou_from_files("truth", "pred")


@pytest.mark.parametrize("cell", [1, 40], ids=["noise", "blocks"])
@pytest.mark.parametrize("filters", [[0], [1], [2], [3], [4], [0, 1, 2, 3, 4]])
def test_a_wrong_adler_checksum_is_found_under_every_filter(cell, filters):
    rng = np.random.default_rng([cell, *filters])
    labels = slanted(rng, 3, (40, 200), cell)
    labels[:5] = 0
    grey, other = (parsed(labels, rng.choice(filters, 40)) for _ in range(2))
    rgb = parsed(rng.integers(256, size=(256, 3))[labels] * (labels[..., None] > 0), rng.choice(filters, 40))
    assert kernels.count_png_pairs(grey, other, 0) is not None
    assert kernels.png_runs(rgb, labels.size) is not None

    for png in (grey, rgb):
        png.compressed = png.compressed[:-1] + bytes([png.compressed[-1] ^ 1])
    assert kernels.count_png_pairs(grey, other, 0) is None
    assert kernels.count_png_pairs(other, grey, 0) is None
    assert kernels.png_runs(rgb, labels.size) is None


@pytest.mark.parametrize("in_colour", [False, True])
def test_bytes_after_the_zlib_stream_change_nothing(iou, in_colour):
    write_pairs(in_colour)
    clean = iou.json("miou", "truth", "pred")
    with_stream(Path("truth", "01.png"), lambda stream: stream + b"\0\0\0")
    assert iou.json("miou", "truth", "pred") == clean


@pytest.mark.parametrize("in_colour", [False, True])
def test_of_two_damaged_files_the_truth_is_named(iou, in_colour):
    write_pairs(in_colour)
    with_stream(Path("truth", "01.png"), lambda stream: stream[:-4] + bytes(4))
    with_stream(Path("pred", "01.png"), lambda stream: stream[:-20])
    with pytest.raises(iou_cli.InputError, match=r"truth.01\.png: the PNG is damaged"):
        iou_cli.miou_from_files("truth", "pred")
