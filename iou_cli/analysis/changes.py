"""The result of `iou compare`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec

from iou_cli.files.output import Content
from iou_cli.metrics.base import Figure, Metric
from iou_cli.render.charts import Change, Forest, Histogram
from iou_cli.render.csv_text import flattened, records_as_csv
from iou_cli.render.document import (
    Column,
    Detail,
    Document,
    Line,
    Section,
    Table,
    cut_short,
    score,
    score_column,
    span_column,
    text_column,
)
from iou_cli.render.result import Result

_IMAGES_IN_A_REPORT = 12


class ClassChange(msgspec.Struct, frozen=True):
    id: int | None
    name: str
    old: float | None
    new: float | None
    delta: float | None
    interval: list[float] | None


class ImageChange(msgspec.Struct, frozen=True):
    image: str | None
    old: float | None
    new: float | None
    delta: float | None


def direction_of(interval: list[float] | None, figure: Figure) -> str:
    """Whether a change is clearly "better" or "worse". It is neither where its interval holds zero."""
    if not interval or interval[0] <= 0 <= interval[1]:
        return ""
    return "better" if figure.gain(interval[0]) > 0 else "worse"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CompareResult(Result):
    command = "compare"
    caveat: ClassVar[str] = (
        "The interval measures test-set noise, not training noise: another training seed can move the score further. "
        "It takes the images as independent, so it is too narrow for frames of one video or tiles of one scene."
    )

    metric: Metric
    old: float | None
    new: float | None
    delta: float | None
    interval: list[float] | None
    interval_reason: str | None
    outcome: str  # better, worse, unchanged or unclear
    verdict: str
    classes: list[ClassChange]
    images: list[ImageChange]  # from the greatest loss to the greatest gain, undefined ones last

    def json_keys(self) -> dict[str, Any]:
        names = ("old", "new", "delta", "interval", "interval_reason", "outcome", "verdict", "caveat")
        return self._attributes(*names, "classes", "images")

    def export(self, form: str, detail: Detail) -> Content:
        if form == "csv":
            return records_as_csv([flattened(row) for row in self.json_keys()["classes"]], ("id", "name"))
        if form == "images":
            return records_as_csv(self.json_keys()["images"], ("image",))
        return super().export(form, detail)

    def describe(self, detail: Detail) -> Document:
        figure = self.metric.headline
        change = f"{score(self.old)} to {figure.with_unit(score(self.new))} ({score(self.delta, signed=True)})"
        draws = f"{self.settings['resamples']:,} paired redraws of the {len(self.images):,} images"
        method = Line(self.interval_reason or f"From {draws}, seed {self.settings['seed']}. {self.caveat}", "note")
        sections = [self._classes_section(detail)]
        if detail.with_pictures:
            deltas = [each.delta for each in self.images]
            reach = max((abs(delta or 0) for delta in deltas), default=0) or 1
            chart = Histogram(f"the change in their own {self.metric.image_figure.title}", deltas, -reach, reach)
            sections.append(Section("spread", "Change by image", [chart]))
        sections += self._most_changed(_IMAGES_IN_A_REPORT if detail.with_pictures else detail.worst)
        return Document(
            f"{figure.title} went from {change}", [Line(self.verdict)], [*sections, Section("method", "", [method])]
        )

    def _classes_section(self, detail: Detail) -> Section:
        figure = self.metric.class_figure
        scored = [each for each in self.classes if each.old is not None or each.new is not None]
        rows = sorted(scored, key=lambda each: figure.gain(each.delta or 0))[: detail.class_rows]
        note = cut_short(len(rows), len(scored), "classes")
        if detail.with_pictures:
            rows.insert(0, ClassChange(None, "overall", self.old, self.new, self.delta, self.interval))
        columns = [text_column("class", (each.name for each in rows)), *_change_columns(rows, "old", "new")]
        changes = [Change(each.delta, each.interval, direction_of(each.interval, figure)) for each in rows]
        if self.interval:
            title = f"{self.settings['confidence'] * 100:g}% interval"
            columns.append(span_column(title, [each.interval for each in rows], signed=True))
            columns.append(text_column("verdict", (each.direction for each in changes)))
        table = Forest(Table(columns), changes) if detail.with_pictures else Table(columns)
        return Section("classes", "Change by class", [table, *note], title_in_text=False)

    def _most_changed(self, count: int) -> Iterator[Section]:
        """The images that got worse, and then those that got better."""
        figure = self.metric.image_figure
        worse = [each for each in self.images if figure.gain(each.delta or 0) < 0]
        better = [each for each in reversed(self.images) if figure.gain(each.delta or 0) > 0]
        for images in (worse[:count], better[:count]):
            if images:
                word = "rose" if (images[0].delta or 0) > 0 else "fell"
                changes = _change_columns(images, f"old {figure.title}", f"new {figure.title}")
                table = Table([text_column("image", (each.image for each in images)), *changes])
                yield Section(word, f"Images that {word} most", [table], is_narrow=True)


def _change_columns(rows: Sequence[ClassChange | ImageChange], old_title: str, new_title: str) -> list[Column]:
    return [
        score_column(old_title, [each.old for each in rows]),
        score_column(new_title, [each.new for each in rows]),
        score_column("change", [each.delta for each in rows], signed=True),
    ]
