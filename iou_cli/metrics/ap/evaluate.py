"""A run of `iou ap`: read the truth and the predictions, pair them, and hand them to `scoring.py`."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from iou_cli.execute import Executor
from iou_cli.files.folders import are_small_files
from iou_cli.inputs.min_score_option import ClassMinScores
from iou_cli.inputs.shapes.opening import ShapeRequirements, open_shapes
from iou_cli.metrics.ap.options import ApOptions
from iou_cli.metrics.ap.protocols import Protocol

if TYPE_CHECKING:
    from iou_cli.metrics.ap.result import ApResult


def evaluate_ap(options: ApOptions) -> "ApResult":
    """Score the files that the options name."""
    # First what is quick, so that a mistake in a threshold costs no waiting.
    protocol = Protocol.of(options)
    min_scores = ClassMinScores.read(options.min_score, options.encoding_of(side=1))

    wanted = shape_requirements(options)
    if are_small_files([options.truth, options.pred]):
        opened = open_shapes(options, wanted)
    else:  # large files are scanned without the GIL, so the code that pairs and scores them is loaded meanwhile
        opened, _ = Executor.of(options).both(
            partial(open_shapes, options, wanted), partial(import_module, "iou_cli.metrics.ap.scoring")
        )
    from iou_cli.inputs.shapes.pairs import pair_opened
    from iou_cli.metrics.ap.scoring import evaluate_pairs

    pairs = pair_opened(opened, options, wanted)
    del opened  # what pairing has left out need not be held while the rest is scored
    return evaluate_pairs(pairs, protocol, min_scores, options)


def shape_requirements(options: ApOptions) -> ShapeRequirements:
    """The kind of shapes that the inputs must be turned into."""
    return ShapeRequirements(
        options.type,
        options.inclusive,
        options.counts_last_pixel,
        options.hulls_count_last_pixel,
        options.sigmas,
        may_stay_coded=True,
    )
