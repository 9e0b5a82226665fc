import numpy as np
import pytest

from iou_cli import kernels

import reference
from support import blocky

pytestmark = pytest.mark.usefixtures("both_kernels")
VOID = 3


@pytest.mark.parametrize("seed", range(40))
def test_bands_of_stored_bytes_equal_repeated_erosion(seed):
    rng = np.random.default_rng(seed)
    shape, reach = (rng.integers(1, 60), rng.integers(1, 200)), int(rng.integers(1, 9))
    stored = [np.ascontiguousarray(blocky(rng, 9, shape, rng.integers(1, 40)), np.uint8) for _ in range(2)]
    tables = rng.integers(VOID + 1, size=(2, 256), dtype=np.uint8)
    truth, pred = tables[0][stored[0]], tables[1][stored[1]]
    pred[truth == VOID] = VOID
    for labels, found in zip((truth, pred), kernels.byte_bands(*stored, *tables, reach, VOID), strict=True):
        in_band = sum(reference.band(labels == label, reach) for label in range(VOID)) > 0
        assert np.array_equal(found, np.where(in_band, labels, VOID))
