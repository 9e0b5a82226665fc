"""Scoring the inputs of two saved results again, so that their comparison can have pictures."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from iou_cli.analysis.saved import Saved, truth_difference
from iou_cli.errors import InputError, listed, quoted
from iou_cli.metrics.scored import ScoredResult
from iou_cli.options.declare import Options, PathLike, as_list
from iou_cli.options.scoring import CompareOptions

# Settings that change no picture, and those that record only that a file was given.
_NOT_REPEATED = ("boundary", "surface", "hd95", "tolerance", "engine", "palette", "split", "within")
_REMEDY = "Give each option that a result does not record, as in --run-with palette=FILE or --run-with split=val."


class Scorer(NamedTuple):
    """The command that made a result."""

    function: Callable[..., Any]
    options: type[Options]


def score_again(runs: tuple[Saved, Saved], options: CompareOptions, scorer: Scorer) -> list[ScoredResult]:
    function, declared = scorer
    given, results = _typed(as_list(options.run_with), declared, function.__annotations__), []
    shared = {"images": options.images, "workers": options.workers, "progress": options.progress}
    for run, pred in zip(runs, as_list(options.pred), strict=True):
        keywords = {
            name: value for name, value in (_recorded(run) | shared).items() if name in function.__annotations__
        }
        try:
            results.append(function(options.truth, pred, **keywords | given))
        except InputError as error:
            raise InputError(f"scoring {pred} again: {error} {_REMEDY}") from None
        _require_same(run, Saved(run.metric, results[-1].to_dict()), options.truth or "", pred)
    return results


def _recorded(run: Saved) -> dict[str, Any]:
    found = run.settings | run.metric.options_of(run.document)
    found = {name: value for name, value in found.items() if value is not None and name not in _NOT_REPEATED}
    if names := found.pop("classes", None):
        ids = {each.name: each.id for each in run.classes}
        is_listed_by_id = not found.get("region")  # regions have ids of their own
        if not found.get("dataset"):
            found["classes"] = {ids.get(name, n) if is_listed_by_id else n: name for n, name in enumerate(names)}
    if isinstance(found.get("cutoff"), list):
        found["cutoff"] = tuple(found["cutoff"]) if any(each is not None for each in found["cutoff"]) else None
    if found.get("ignore") == []:
        found["ignore"] = "none"
    return found


def _typed(entries: Iterable[str], declared: type[Options], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """From NAME=VALUE, or NAME alone for a switch."""
    known = {each.name: each for each in declared.declared if each.flags and each.name in keywords}
    values: dict[str, list[Any]] = {}
    for entry in entries:
        name, _, text = str(entry).partition("=")
        if not (option := known.get(name.lstrip("-").replace("-", "_"))):
            raise InputError(f"--run-with: the results' command has no option {quoted(name)}. Its --help lists them.")
        try:
            value = text or "true" if option.typed_as is bool else text
            values.setdefault(option.name, []).append(msgspec.convert(value, option.typed_as, strict=False))
        except msgspec.ValidationError:
            raise InputError(f"--run-with: {quoted(text)} is no value for {name}. Write NAME=VALUE.") from None
    return {name: each[0] if len(each) == 1 else tuple(each) for name, each in values.items()}


def _require_same(saved: Saved, again: Saved, truth: PathLike, pred: PathLike) -> None:
    if difference := truth_difference(saved, again):
        raise InputError(f"{saved.name} was made from other truth than {truth}: {difference}. {_REMEDY}")
    pairs = zip(saved.in_shared_order(), again.in_shared_order(), strict=True)
    differing = [old.image or "the image" for old, new in pairs if not _is_close(old.score, new.score)]
    if differing or not _is_close(saved.score, again.score):
        raise InputError(
            f"{pred} does not give the scores of {saved.name}, in {listed(differing, 3) or 'total'}. "
            f"Give --pred in the order of the results. {_REMEDY}"
        )


def _is_close(first: float | None, second: float | None) -> bool:
    return first is second if first is None or second is None else abs(first - second) < 1e-9
