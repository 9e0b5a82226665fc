"""Running a metric with all that the shared options add to it."""

from collections.abc import Callable
from typing import TypeVar

from iou_cli.analysis.gates import Gates
from iou_cli.analysis.intervals import Scored, with_intervals
from iou_cli.execute import Executor
from iou_cli.metrics.base import Metric
from iou_cli.options.scoring import ScoreOptions

Given = TypeVar("Given", bound=ScoreOptions)


def score_and_judge(metric: Metric, evaluate: Callable[[Given], Scored], options: Given) -> Scored:
    gates = Gates(metric, options)  # first, so that a mistake in a gate costs no waiting
    result = evaluate(options)
    if options.interval:
        result = with_intervals(result, options, Executor(options.workers))
    return gates.applied_to(result)
