"""The paired bootstrap over images: every run is rescored on the same random redraws of the test set."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from iou_cli.arrays import Array, defined_mean, ratio
from iou_cli.errors import InputError
from iou_cli.measure.curves import Curves, Ranking

# From (draws, images) counts of how often each image was drawn to (draws, classes) scores.
Rescorer = Callable[[Array], Array]
_DRAWS_A_BLOCK = 25


@dataclass(frozen=True)
class Bootstrap:
    seed: int = 0
    resamples: int = 1000
    confidence: float = 0.95

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError(f"--confidence is {self.confidence:g}; it must be a fraction between 0 and 1, like 0.95.")
        if not 10 <= self.resamples <= 1_000_000:
            raise InputError(f"--resamples is {self.resamples}; it must be from 10 to 1,000,000.")
        if self.seed < 0:
            raise InputError("--seed cannot be negative.")

    def blocks(self) -> Iterator[tuple[int, int]]:
        """(number, draws) of each block of work. A block seeds itself, so any number of threads gives one result."""
        for number, start in enumerate(range(0, self.resamples, _DRAWS_A_BLOCK)):
            yield number, min(_DRAWS_A_BLOCK, self.resamples - start)

    def draw(self, block: tuple[int, int], images: int) -> Array:
        number, draws = block
        picks = np.random.default_rng([self.seed, number]).integers(images, size=(draws, images))
        return np.stack([np.bincount(row, minlength=images) for row in picks])

    def interval(self, draws: Array) -> list[float] | None:
        """The percentile interval of the draws on which the score is defined."""
        defined = draws[~np.isnan(draws)]
        if not len(defined):
            return None
        return np.quantile(defined, [(1 - self.confidence) / 2, (1 + self.confidence) / 2]).tolist()


def iou_rescorer(image: Array, position: Array, tp: Array, union: Array, images: int, classes: int) -> Rescorer:
    from scipy.sparse import csr_array

    hits, unions = (csr_array((counts, (position, image)), (classes, images)) for counts in (tp, union))
    return lambda weights: ratio(hits @ weights.T, unions @ weights.T).T


def ap_rescorer(protocol: str, ranking: Ranking, image: Array, truth_image: Array, truth_class: Array) -> Rescorer:
    """`image` is that of each ranked detection; the truths are those that count."""
    curves = Curves(ranking)

    def rescore(counts: Array) -> Array:
        truths = np.bincount(truth_class, counts[truth_image], curves.shape[1]).astype(np.int64)
        weights = counts[image]
        return defined_mean(curves.average_precision(protocol, weights, weights, truths), axis=0)

    return lambda draws: np.stack([rescore(counts) for counts in draws])
