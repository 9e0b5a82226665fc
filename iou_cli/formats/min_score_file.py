"""A least score for each class, as `iou ap --thresholds-csv` writes it and --min-score reads it.

    label,predicted_as,score,precision,recall
    cat,0,0.45,0.9,0.8
    (all),,0.4,0.85,0.8

Only `label` and `score` are needed. The row (all) serves the classes that have none, and an empty score keeps all.
"""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, concerning, listed, quoted
from iou_cli.files.csv import records_under
from iou_cli.files.text import composed, read_text
from iou_cli.findings import Finding
from iou_cli.formats.tables.cells import as_name, is_number, parse_number
from iou_cli.objects.table import Label
from iou_cli.options.declare import PathLike
from iou_cli.options.least_score import least_score

EVERY_CLASS = "(all)"
COLUMNS = ("label", "predicted_as", "score", "precision", "recall")


class MinScores(NamedTuple):
    path: Path
    by_name: dict[str, float]
    by_number: dict[str, float]  # by what the predictions call each class, for those that have no names

    @staticmethod
    def read(given: float | PathLike | None, encoding: str) -> "MinScores | None":
        """The file that --min-score names. None if that is a number, or is not given."""
        if not isinstance(given, str | os.PathLike) or least_score(given) is not None:
            return None
        if not os.path.exists(given):
            raise InputError(
                f"--min-score is {quoted(str(given))}; write a number, or a file from `iou ap --thresholds-csv`."
            )
        path = Path(given)
        lines = read_text(path, encoding).splitlines(keepends=True)
        with concerning(given):
            return _parse_min_scores(path, lines)

    def of(self, labels: Sequence[Label]) -> tuple[Array, list[Finding]]:
        """The least score of each label, and a warning of those without a row. With no labels, there is one score."""
        default = self.by_name.get(EVERY_CLASS, -math.inf)
        scores = []
        unlisted = []
        for label in labels:
            score = self._listed_score(label)
            if score is None:
                unlisted.append(label.display_name)
                score = default
            scores.append(score)

        warnings = []
        if unlisted:
            fallback = f"that of {EVERY_CLASS}, {default:g}" if EVERY_CLASS in self.by_name else "no least score"
            message = f"{self.path.name} has no row for {listed(unlisted)}: given {fallback}."
            warnings.append(Finding("class-without-min-score", message))
        return np.array(scores or [default]), warnings

    def _listed_score(self, label: Label) -> float | None:
        if label.name is None and label.display_name in self.by_number:
            return self.by_number[label.display_name]
        return self.by_name.get(composed(label.display_name))

    @property
    def setting(self) -> dict[str, float | str]:
        """The scores as a result records them. JSON has no infinity, so that is text."""
        return {name: score if math.isfinite(score) else str(score) for name, score in self.by_name.items()}


def _parse_min_scores(path: Path, lines: list[str]) -> MinScores:
    by_name: dict[str, float] = {}
    by_number: dict[str, float] = {}
    for line, row in records_under(lines, "label", any_case=True):
        name = composed(as_name(row.get("label")))
        text = row.get("score", row.get("min_score", "?")).strip()
        is_score = is_number(text) or text in ("", "inf")
        if name in by_name or not is_score:
            raise InputError(f"line {line}: give each label one row, with a number in its column `score`.")
        score = parse_number(text) if text else -math.inf
        by_name[name] = score
        by_number[as_name(row.get("predicted_as", name))] = score
    return MinScores(path, by_name, by_number)
