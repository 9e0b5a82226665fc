"""May it merge? Floors on scores, and limits on how far they may fall from a baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from iou_cli.errors import InputError, listed, quoted, require_fraction
from iou_cli.files.text import portable_text
from iou_cli.labels.lists import PathLike
from iou_cli.metrics.base import Gate, ScoredResult

if TYPE_CHECKING:
    from iou_cli.metrics.saved import Saved

FailUnder: TypeAlias = float | str | Iterable[float | str] | Mapping[str, float]
Scored = TypeVar("Scored", bound=ScoredResult)
# A score that equals its limit on paper must not fail on the last bit of a sum.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gates:
    floors: list[tuple[str | None, float]]  # a class or a figure (None: the headline), and its least value
    baseline: "tuple[Path, Saved] | None"
    max_drop: float
    max_class_drop: float | None

    @staticmethod
    def of(
        fail_under: FailUnder, baseline: PathLike | None, max_drop: float | None, max_class_drop: float | None
    ) -> "Gates":
        """Checks all that it can before any scoring."""
        for flag, drop in (("--max-drop", max_drop), ("--max-class-drop", max_class_drop)):
            if drop is not None:
                require_fraction(flag, drop)
                if baseline is None:
                    raise InputError(f"{flag} needs --baseline OLD.json, the result to fall from.")
        if isinstance(fail_under, Mapping):
            fail_under = [f"{name}={limit}" for name, limit in fail_under.items()]
        given = [fail_under] if isinstance(fail_under, str) or not isinstance(fail_under, Iterable) else fail_under
        floors = [_floor(str(each)) for each in given]
        if baseline is None:
            return Gates(floors, None, 0, None)
        from iou_cli.metrics.saved import load_result

        return Gates(floors, (Path(baseline), load_result(Path(baseline))), max_drop or 0.0, max_class_drop)

    def applied_to(self, result: Scored) -> Scored:
        if not self.floors and not self.baseline:
            return result
        from iou_cli.metrics.saved import as_saved, require_comparable

        now = as_saved(result)
        gates = [_floor_gate(*_named_score(name, result, now), limit) for name, limit in self.floors]
        if self.baseline:
            path, old = self.baseline
            require_comparable(old, now, f"the baseline {path}", "this run")
            gates.append(_drop_gate(now.metric, now.score, old.score, self.max_drop))
            current = now.classes_by_key()
            for key, before in old.classes_by_key().items():
                if self.max_class_drop is not None and before.in_mean and (before.truth_pixels or before.truths):
                    score = current[key].score if key in current else None
                    gates.append(_drop_gate(before.name, score, before.score, self.max_class_drop))
        return replace(result, gates=gates)


def _floor(text: str) -> tuple[str | None, float]:
    name, equals, number = text.rpartition("=")
    try:
        limit = float(number)
    except ValueError:
        raise InputError(f"--fail-under {quoted(text)}: write a fraction from 0 to 1, as in 0.7 or car=0.6.") from None
    require_fraction("--fail-under", limit)
    return portable_text(name) if equals else None, limit


def _named_score(name: str | None, result: ScoredResult, now: "Saved") -> tuple[str, float | None]:
    if name is None:
        return now.metric, now.score
    figures = result.figures()
    for matches in (
        [(each.name, each.score) for each in now.classes if each.name == name],
        [(name, figures[name])] if name in figures else [],
        [(each.name, each.score) for each in now.classes if name.casefold() in (each.name.casefold(), str(each.id))],
    ):
        if len(matches) == 1:
            return matches[0]
    raise InputError(
        f"--fail-under: there is no single class {quoted(name)}. The classes are "
        f"{listed((each.name for each in now.classes), 25)}; the figures are {', '.join(figures)}."
    )


def _digits(gap: float) -> int:
    """Enough decimals that a failure never reads as 0.0000."""
    return next((digits for digits in range(4, 13) if not 0 < abs(gap) < 10**-digits), 4)


def _floor_gate(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, None, limit, False, None, f"{name} is undefined, so it cannot reach {limit:g}")
    passed, digits = value >= limit - _ROUNDING, _digits(limit - value)
    finding = f"at least {limit:g}" if passed else f"{limit - value:.{digits}f} below the required {limit:g}"
    return Gate(name, value, limit, passed, None, f"{name} is {value:.{digits}f}, {finding}")


def _drop_gate(name: str, value: float | None, before: float | None, allowed: float) -> Gate:
    title = f"{name} vs baseline"
    if value is None or before is None:
        where = "this run" if value is None else "the baseline"
        limit = None if before is None else before - allowed
        return Gate(title, value, limit, False, before, f"{name} is undefined in {where}, so it cannot be compared")
    drop, digits = before - value, _digits(before - value)
    change = f"by {abs(drop):.{digits}f}, from {before:.{digits}f} to {value:.{digits}f}"
    if drop > _ROUNDING:
        message = f"{name} fell {change}; the drop allowed is {allowed:g}"
    else:
        message = f"{name} rose {change}" if drop < -_ROUNDING else f"{name} is unchanged at {value:.4f}"
    return Gate(title, value, before - allowed, drop <= allowed + _ROUNDING, before, message)
