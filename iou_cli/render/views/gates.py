"""The gates of `iou miou` and `iou ap`."""

from iou_cli.errors import counted
from iou_cli.render.blocks import Block, Line
from iou_cli.results.scored import ScoredResult

_PASSES_LISTED = 10


def gates_verdict(result: ScoredResult) -> str:
    failed, total = sum(not gate.passed for gate in result.gates), counted(len(result.gates), "gate")
    return f"{failed} of {total} failed" if failed else f"{total} passed"


def gate_blocks(result: ScoredResult) -> list[Block]:
    if not result.gates:
        return []
    failed = [Line(f"FAIL  {gate.message}", "bad") for gate in result.gates if not gate.passed]
    passed = [Line(f"pass  {gate.message}", "good") for gate in result.gates if gate.passed]
    more = [Line(f"pass  {len(passed) - _PASSES_LISTED} more", "good")] * (len(passed) > _PASSES_LISTED)
    return [Line(gates_verdict(result), "heading"), *failed, *passed[:_PASSES_LISTED], *more]
