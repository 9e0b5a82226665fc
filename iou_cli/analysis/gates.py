"""May it merge? Limits on scores, and on how much worse than a baseline they may be."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from iou_cli.analysis.saved import Saved, load_result, require_comparable
from iou_cli.errors import InputError, listed, quoted, require_fraction
from iou_cli.files.text import composed
from iou_cli.labels.maps import named_numbers
from iou_cli.metrics.base import Figure, Metric
from iou_cli.metrics.scored import Gate, Scored, ScoredResult
from iou_cli.options.scoring import GateOptions, Limits

# A score that equals its limit on paper must not fail on the last bit of a sum.
_ROUNDING = 1e-12


class _Limit(NamedTuple):
    name: str | None  # of a class or a figure; None for the headline
    value: float
    flag: str


class Gates:
    """Making it checks all that can be checked before any scoring."""

    def __init__(self, metric: Metric, options: GateOptions) -> None:
        self.metric, self.options = metric, options
        drops = {
            "--max-drop": (options.max_drop, metric.headline),
            "--max-class-drop": (options.max_class_drop, metric.class_figure),
        }
        for flag, (drop, figure) in drops.items():
            if drop is not None:
                _require_in_range(flag, drop, figure)
                if options.baseline is None:
                    raise InputError(f"{flag} needs --baseline OLD.json, the result to fall from.")
        self.limits = [
            *_read_limits(options.fail_under, "--fail-under"),
            *_read_limits(options.fail_over, "--fail-over"),
        ]
        for limit in self.limits:
            figure = self._split(limit.name)[1]
            _require_fitting(limit, figure)
            if figure.needs and not getattr(options, figure.needs):
                raise InputError(f"{limit.flag}: {figure.key} is measured only with --{figure.needs}. Add that flag.")
        self.baseline = None if options.baseline is None else load_result(Path(options.baseline))

    def applied_to(self, result: Scored) -> Scored:
        if not self.limits and not self.baseline:
            return result
        now = Saved(self.metric, result.to_dict())
        gates = [_limit_gate(*self._named_score(limit, result, now), limit.value) for limit in self.limits]
        if self.baseline:
            gates += self._baseline_gates(self.baseline, now)
            result = replace(result, inputs=[*result.inputs, str(self.options.baseline)])
        return replace(result, gates=gates)

    def _split(self, name: str | None) -> tuple[str | None, Figure]:
        """The class that a gate names, if any, and its figure. A name is CLASS, FIGURE or CLASS.FIGURE."""
        if name is None:
            return None, self.metric.headline
        subject, _, key = name.rpartition(".")
        known = {figure.key: figure for figure in (*self.metric.figures, self.metric.class_figure)}
        if key in known and (subject or known[key] in self.metric.figures):
            return subject or None, known[key]
        return name, self.metric.class_figure

    def _named_score(self, limit: _Limit, result: ScoredResult, now: Saved) -> tuple[str, float | None, Figure]:
        figures, (subject, figure) = result.figures(), self._split(limit.name)
        if sum(composed(each.name) == composed(limit.name or "") for each in now.classes) == 1:
            subject, figure = limit.name, self.metric.class_figure  # a class may have a figure's name
        _require_fitting(limit, figure)
        if subject is None and figure.key in figures:
            return figure.key, figures[figure.key], result.with_unit(figure)
        rows, wanted = now.document["classes"], subject or figure.key
        for matches in (
            [row for row in rows if composed(row["name"]) == composed(wanted)],
            [row for row in rows if wanted.casefold() in (row["name"].casefold(), str(row["id"]))],
        ):
            if len(matches) == 1 and figure.key in matches[0]:
                name = matches[0]["name"] + ("" if subject == limit.name else f".{figure.key}")
                return name, matches[0][figure.key], result.with_unit(figure)
        raise InputError(
            f"{limit.flag}: there is no single class {quoted(limit.name)}. The classes are "
            f"{listed((each.name for each in now.classes), 25)}; the figures are {', '.join(figures)}."
        )

    def _baseline_gates(self, old: Saved, now: Saved) -> Iterator[Gate]:
        metric, options = self.metric, self.options
        require_comparable(old, now, f"the baseline {options.baseline}", "this run")
        yield _drop_gate(metric.headline.key, now.score, metric.headline, old.score, options.max_drop or 0.0)
        current = now.classes_by_identity()
        for key, before in old.classes_by_identity().items():
            if options.max_class_drop is not None and before.in_mean and before.truths:
                value = current[key].score if key in current else None
                yield _drop_gate(before.name, value, metric.class_figure, before.score, options.max_class_drop)


def _read_limits(given: Limits, flag: str) -> Iterator[_Limit]:
    return (_Limit(name, value, flag) for name, value in named_numbers(given, flag, "the fraction 0.7, or car=0.6"))


def _require_fitting(limit: _Limit, figure: Figure) -> None:
    better, fitting = ("lower", "--fail-over") if figure.lower_is_better else ("higher", "--fail-under")
    if limit.flag != fitting:
        raise InputError(f"{limit.flag}: a {better} {figure.title} is better, so its gate is {fitting}.")
    _require_in_range(limit.flag, limit.value, figure)


def _require_in_range(flag: str, value: float, figure: Figure) -> None:
    if figure.highest == 1:
        require_fraction(flag, value)
    elif not 0 <= value <= figure.highest:
        raise InputError(
            f"{flag} is {value:g}, but {figure.title} runs from 0 to {figure.with_unit(f'{figure.highest:g}')}."
        )


def _digits(gap: float) -> int:
    """Enough decimals that a failure never reads as 0.0000."""
    return next((digits for digits in range(4, 13) if not 0 < abs(gap) < 10**-digits), 4)


def _limit_gate(name: str, value: float | None, figure: Figure, limit: float) -> Gate:
    shown = figure.with_unit(f"{limit:g}")
    if value is None:
        return Gate(name, None, limit, False, None, f"{name} is undefined, so it cannot reach {shown}")
    shortfall, digits = figure.gain(limit - value), _digits(limit - value)
    within, beyond = ("at most", "above the allowed") if figure.lower_is_better else ("at least", "below the required")
    passed = shortfall <= _ROUNDING
    finding = f"{within} {shown}" if passed else f"{shortfall:.{digits}f} {beyond} {shown}"
    return Gate(name, value, limit, passed, None, f"{name} is {figure.with_unit(f'{value:.{digits}f}')}, {finding}")


def _drop_gate(name: str, value: float | None, figure: Figure, before: float | None, allowed: float) -> Gate:
    title, limit = f"{name} vs baseline", None if before is None else before - figure.gain(allowed)
    if value is None or before is None:
        where = "this run" if value is None else "the baseline"
        return Gate(title, value, limit, False, before, f"{name} is undefined in {where}, so it cannot be compared")
    loss, digits = figure.gain(before - value), _digits(before - value)
    message = (
        f"{name} {'rose' if value > before else 'fell'} by {figure.with_unit(f'{abs(loss):.{digits}f}')}, "
        f"from {before:.{digits}f} to {value:.{digits}f}"
    )
    if loss > _ROUNDING:
        message += f"; the {'rise' if figure.lower_is_better else 'drop'} allowed is {figure.with_unit(f'{allowed:g}')}"
    elif loss >= -_ROUNDING:
        message = f"{name} is unchanged at {figure.with_unit(f'{value:.4f}')}"
    return Gate(title, value, limit, loss <= allowed + _ROUNDING, before, message)
