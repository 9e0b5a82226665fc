"""The gates of `iou miou` and `iou ap`."""

from iou_cli.errors import counted
from iou_cli.metrics.base import ScoredResult
from iou_cli.render.document import Block, Detail, Line

_PASSES_LISTED = 10


def gates_verdict(result: ScoredResult) -> str:
    failed, total = sum(not gate.passed for gate in result.gates), counted(len(result.gates), "gate")
    return f"{failed} of {total} failed" if failed else f"{total} passed"


def with_gates(blocks: list[Block], result: ScoredResult, detail: Detail) -> list[Block]:
    """The verdict goes where the eye lands: last in a terminal, and on a page under the headline and its note."""
    if not result.gates:
        return blocks
    failed = [Line(f"FAIL  {gate.message}", "bad") for gate in result.gates if not gate.passed]
    passed = [Line(f"pass  {gate.message}", "good") for gate in result.gates if gate.passed]
    more = [Line(f"pass  {len(passed) - _PASSES_LISTED} more", "good")] * (len(passed) > _PASSES_LISTED)
    gates = [Line(gates_verdict(result), "heading"), *failed, *passed[:_PASSES_LISTED], *more]
    return [*blocks[:2], *gates, Line("Scores", "heading"), *blocks[2:]] if detail.is_page else [*blocks, *gates]
