import numpy as np
import pytest

from iou_cli import InputError, kernels, surface_distances
from iou_cli.measure import surfaces

import reference


@pytest.mark.parametrize("seed", range(40))
def test_distances_are_those_of_brute_force(both_kernels, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(surfaces, "_SLAB_VOXELS", [1, 150, 2**21][seed % 3])
    shape = rng.integers(1, 11, 2 + seed % 2)
    spacing = rng.choice([0.1, 0.586, 1, 3.3], len(shape))
    truth, pred = (rng.random(shape) < rng.choice([0, 0.01, 0.3, 0.9, 1]) for _ in range(2))
    found = surface_distances(truth, pred, spacing=spacing)
    figures = {"hd": found.hd, "hd95": found.hd95, "pooled": found.hd95_pooled, "assd": found.assd}
    assert figures | {"nsd": found.nsd(0.3)} == pytest.approx(reference.surface_figures(truth, pred, spacing, 0.3))


def test_both_kernels_give_the_same_bits(use_kernels):
    rng, found = np.random.default_rng(0), []
    voxels = [np.unique(rng.integers(40**3, size=size)) for size in (5000, 300)]
    for kind in ("compiled", "numpy"):
        use_kernels(kind)
        found.append(kernels.nearest_distances(*voxels, (40, 40, 40), (0.586, 0.586, 0.586)))
    np.testing.assert_array_equal(*found)


def test_two_single_voxels():
    found = surface_distances([[1, 0, 0], [0, 0, 0]], [[0, 0, 0], [0, 0, 1]], spacing=(3, 2))
    assert (found.hd, found.hd95, found.assd, found.nsd(4.9), found.nsd(5)) == (5, 5, 5, 0, 1)


@pytest.mark.parametrize(
    ("pred", "spacing"), [([[1]], None), ([[1, 0]], (1, 1, 1)), ([[1, 0]], (1, 0)), ([["a", ""]], 1)]
)
def test_bad_arguments(pred, spacing):
    with pytest.raises(InputError):
        surface_distances([[1, 0]], pred, spacing=spacing)
