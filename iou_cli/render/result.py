"""What every result has."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from iou_cli.version import SCHEMA, VERSION


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    command: ClassVar[str]
    settings: dict[str, Any] = field(repr=False)
    warnings: list[str]
    inputs: list[str] = field(default_factory=list, repr=False)  # every file read; no output may replace one

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        envelope = {"schema": SCHEMA, "command": self.command, "version": VERSION}
        return envelope | {"settings": self.settings, "warnings": self.warnings} | self._keys()

    def _keys(self) -> dict[str, Any]:
        raise NotImplementedError
