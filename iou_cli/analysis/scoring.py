"""Running a metric with all that the shared options add to it."""

from collections.abc import Callable
from typing import TypeVar

from iou_cli.execute import Executor
from iou_cli.metrics.base import Metric
from iou_cli.metrics.scored import Scored
from iou_cli.options.scoring import ScoreOptions

Given = TypeVar("Given", bound=ScoreOptions)


def score_and_judge(metric: Metric, evaluate: Callable[[Given], Scored], options: Given) -> Scored:
    gates = None
    if options.has_gates:
        from iou_cli.analysis.gates import Gates

        gates = Gates(metric, options)  # first, so that a mistake in a gate costs no waiting
    result = evaluate(options)
    if options.interval:
        from iou_cli.analysis.intervals import with_intervals

        result = with_intervals(result, options, Executor(options.workers))
    return gates.applied_to(result) if gates else result
