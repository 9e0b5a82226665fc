"""--min-score, below which a detection is dropped. It is one number, or a file with one for each class."""

from collections.abc import Sequence
from typing import NamedTuple

from iou_cli.arrays import Array
from iou_cli.findings import Finding
from iou_cli.formats.min_score_file import COLUMNS, EVERY_CLASS, MinScores
from iou_cli.objects.table import Label
from iou_cli.options.declare import PathLike
from iou_cli.options.least_score import least_score

# The first two are passed on for the metric that writes such a file, as a metric may not import `formats`.
__all__ = ["COLUMNS", "EVERY_CLASS", "ClassMinScores"]


class ClassMinScores(NamedTuple):
    """The option's value. At most one field is set, and neither where the option is not given."""

    for_all: float | None  # where it is a number
    by_class: MinScores | None  # where it is a file

    @staticmethod
    def read(given: float | PathLike | None, encoding: str) -> "ClassMinScores":
        """Checks the option, and reads the file if it names one."""
        return ClassMinScores(for_all=least_score(given), by_class=MinScores.read(given, encoding))

    @property
    def setting(self) -> float | dict[str, float | str] | None:
        """The option as a result's settings record it: the number, or the file's scores by class name."""
        if self.by_class is None:
            return self.for_all
        return self.by_class.setting

    def of_rows(self, labels: Sequence[Label], label: Array) -> tuple[Array | float | None, list[Finding]]:
        """The least score of each detection, and a warning of any class that the file lacks.

        `label` is (N,): each detection's position in `labels`. The scores are (N,) too, or one number for all, or None.
        """
        if self.by_class is None:
            return self.for_all, []
        min_score_of_label, findings = self.by_class.of(labels)
        return min_score_of_label[label], findings
