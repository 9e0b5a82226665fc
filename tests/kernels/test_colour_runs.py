from collections import Counter

import numpy as np
import pytest

from iou_cli import kernels
from iou_cli.formats.masks.png import parse_png

import png_writer
from support import blocky, save_mask

pytestmark = pytest.mark.usefixtures("both_kernels")


def drawn(rng, colours, shape, cell):
    return rng.integers(256, size=(colours, 3), dtype=np.uint8)[blocky(rng, colours, shape, cell)]


def runs_of(samples, filters=None):
    return kernels.png_runs(parse_png(png_writer.encode(samples, filters=filters), 2**20), samples.size)


@pytest.mark.parametrize("width", [1, 21, 22, 130])
@pytest.mark.parametrize("cell", [1, 3, 17])
def test_runs_hold_the_pixels_under_every_filter(width, cell):
    rng = np.random.default_rng([width, cell])
    samples = drawn(rng, 4, (60, width), cell)
    ends, colours = runs_of(samples, rng.integers(5, size=60)).T
    assert colours.repeat(np.diff(ends, prepend=0)).tolist() == (samples @ [1, 256, 65536]).ravel().tolist()


@pytest.mark.parametrize(("colours", "cell"), [(3, 7), (200, 1)])
def test_pairs_are_counted_whether_few_or_many(colours, cell):
    rng = np.random.default_rng(colours)
    sides = [drawn(rng, colours, (70, 70), cell + n) for n in (0, 1)]
    expected = Counter(zip(*((each @ [1, 256, 65536]).ravel().tolist() for each in sides), strict=True))
    found = kernels.count_run_pairs(*map(runs_of, sides))
    assert np.transpose(found).tolist() == [[*pair, n] for pair, n in sorted(expected.items())]


def test_miou_gives_the_audit_engines_result_whichever_files_take_the_quick_way(iou):
    rng, palette = np.random.default_rng(0), np.array([[0, 0, 0], [9, 9, 9], [200, 0, 0], [0, 5, 250]])
    for name, (colours, cell) in {"a": (4, 20), "grey": (2, 20), "narrow": (3, 20), "noise": (4, 1)}.items():
        for side in ("truth", "pred"):
            save_mask(f"{side}/{name}.png", palette[blocky(rng, colours, (80, 80), cell)])
    quick, audited = (iou.json("miou", "truth", "pred", "--engine", engine) for engine in ("runs", "sklearn"))
    assert quick | {"settings": None} == audited | {"settings": None}
