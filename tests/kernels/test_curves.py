import numpy as np
import pytest

from iou_cli.measure.curves import RECALL_POINTS, Curves, Ranking

pytestmark = pytest.mark.usefixtures("both_kernels")


def one_at_a_time(detections, hits, absorbed, weights, miss_weights, truths, points):
    tp, fp, peaks = 0, 0, []
    for detection in detections:
        if detection in hits:
            tp += weights[detection]
            peaks.append((tp / truths, tp / max(tp + fp, 1)))
        elif detection not in absorbed:
            fp += miss_weights[detection]
    return np.mean([max((precision for recall, precision in peaks if recall >= point), default=0) for point in points])


@pytest.mark.parametrize("protocol", RECALL_POINTS)
@pytest.mark.parametrize("seed", range(5))
def test_weighted_ap_equals_a_plain_loop_to_the_bit(protocol, seed):
    rng = np.random.default_rng(seed)
    bounds = np.r_[0, np.sort(rng.integers(120, size=7)), 120]
    fates = rng.integers(3, size=(2, 120))
    hits, absorbed = ([np.flatnonzero(row == fate) for row in fates] for fate in (0, 1))
    weights, truths = rng.integers(3, size=120), rng.integers(25, size=8)
    misses = weights * rng.integers(2, size=120)
    found = Curves(Ranking(bounds, hits, absorbed)).average_precision(protocol, weights, misses, truths)
    for (threshold, label), value in np.ndenumerate(found):
        curve = range(bounds[label], bounds[label + 1]), hits[threshold], absorbed[threshold]
        if truths[label]:
            assert value == one_at_a_time(*curve, weights, misses, truths[label], RECALL_POINTS[protocol])
        else:
            assert np.isnan(value)
