"""What the results of `miou` and `ap` share."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from iou_cli.render.result import Result


class Gate(msgspec.Struct, frozen=True):
    """It passes when `value` is defined and at least `limit`."""

    name: str
    value: float | None
    limit: float | None
    passed: bool
    baseline: float | None
    message: str


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoredResult(Result):
    truth_fingerprint: str | None = field(default=None, repr=False)
    gates: list[Gate] = field(default_factory=list, repr=False)

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)

    def figures(self) -> dict[str, float | None]:
        """The data set's scores by JSON key, the headline first."""
        raise NotImplementedError

    def _attributes(self, *names: str) -> dict[str, Any]:
        return {name: msgspec.to_builtins(getattr(self, name)) for name in names}
