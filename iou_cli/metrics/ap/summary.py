"""The document of an AP result."""

from collections.abc import Mapping
from typing import Any

import msgspec

from iou_cli.errors import counted, listed
from iou_cli.metrics.ap.protocols import TITLES
from iou_cli.metrics.ap.result import ApResult, Errors
from iou_cli.render.document import (
    Block,
    Detail,
    Document,
    Figures,
    Line,
    Section,
    Table,
    count_column,
    cut_short,
    score,
    score_column,
    text_column,
)

ERROR_NAMES = {
    "localisation": ("poor localisation", "the right class, but too little overlap"),
    "wrong_class": ("wrong class", "enough overlap, with an object of another class"),
    "duplicate": ("duplicate", "on an object that a better detection found"),
    "background": ("background", "on no object"),
    "missed": ("missed", "an object with no detection near it"),
}
_KINDS = {"box": "AP", "rotated": "Rotated AP", "mask": "Mask AP", "keypoints": "Keypoint AP"}


def describe_ap(result: ApResult, detail: Detail) -> Document:
    kind = _KINDS[result.settings["type"]]
    classes = counted(sum(each.truths > 0 for each in result.classes), "class")
    headline = f"{kind} {score(result.ap)} over {classes} and {counted(len(result.images), 'image')}"
    lead, sections, values = [Line(_conventions(result), "note")], [], result.figures()
    if result.ap_reason:
        lead.append(Line(result.ap_reason))
    elif len(values) > 1:
        entries = [(each.title, score(values[each.key])) for each in result.metric.figures if each.key in values]
        sections.append(
            Section("figures", "", [Figures(entries, across=5 if len(entries) == 10 else (len(entries) + 1) // 2)])
        )
    sections += [_classes_section(result, detail), _operating_section(result), _errors_section(result)]
    if detail.with_pictures:
        from iou_cli.metrics.ap.pictures import picture_sections

        sections += picture_sections(result, detail)
    elif worst := [result.images[n] for n in result.worst_images(detail.worst)]:
        rows = [[each.image or "", score(each.f1), describe_errors(each.errors)] for each in worst]
        table = Table.of_rows(["image", "F1", "errors"], "lrl", rows)
        sections.append(Section("worst", "Images with the most errors", [table]))
    return Document(headline, lead, sections)


def _conventions(result: ApResult) -> str:
    settings, thresholds = result.settings, result.settings["iou"]
    at = ", ".join(f"{each:g}" for each in thresholds)
    if len(thresholds) > 3:
        at = f"{thresholds[0]:g} to {thresholds[-1]:g} ({len(thresholds)} thresholds)"
    pixels = "; inclusive pixels" if settings["inclusive"] else ""
    pixels += "; in 3-D, so there are no figures by size" if settings.get("dimensions") else ""
    measure = "OKS" if settings["type"] == "keypoints" else "IoU above" if settings["protocol"] == "dota" else "IoU"
    truth, pred = map(_how_read, settings["inputs"])
    labels = "one class" if settings["labels_joined_by"] == "none" else f"labels by {settings['labels_joined_by']}"
    text = (
        f"Protocol: {TITLES[settings['protocol']]}; {measure} {at}{pixels}. Truth: {truth}. Predictions: {pred}. "
        f"Images joined by {settings['images_joined_by']}, {labels}."
    )
    for role, source in zip(("Truth", "Predictions"), settings["inputs"], strict=True):
        text += f" {role}: {' '.join(source['notes'])}" if "notes" in source else ""
    if unscored := settings.get("classes_without_instances"):
        text += f" Classes without instances are not scored: {listed(unscored, 3)}."
    return text


def _how_read(source: Mapping[str, Any]) -> str:
    layout = f" as {source['box_format']}" if source["bare"] else ""
    names = f", named by {source['fields']['names']}" if "names" in source["fields"] else ""
    angle = f", angles as {source['angle']}" if "angle" in source else ""
    return source["format"] + layout + angle + names


def describe_errors(errors: Errors) -> str:
    counts = sorted(msgspec.structs.asdict(errors).items(), key=lambda item: -item[1])
    return ", ".join(f"{count:,} {ERROR_NAMES[kind][0]}" for kind, count in counts if count)


def _classes_section(result: ApResult, detail: Detail) -> Section:
    seen = [each for each in result.classes if each.truths or each.detections]
    shown = seen[: detail.class_rows]
    counts = {"truths": "truths", "TP": "tp", "FP": "fp", "FN": "fn"}
    rates = {
        "precision": "precision",
        "recall": "recall",
        "F1": "f1",
        "best F1": "best_f1",
        "at score": "best_f1_score",
    }
    columns = [
        text_column("class", (each.name for each in shown)),
        score_column("AP", [each.ap for each in shown], bar=1),
        *(count_column(title, [getattr(each, name) for each in shown]) for title, name in counts.items()),
        *(score_column(title, [getattr(each, name) for each in shown]) for title, name in rates.items()),
    ]
    return Section(
        "classes", "Classes", [Table(columns), *cut_short(len(shown), len(seen), "classes")], title_in_text=False
    )


def _operating_section(result: ApResult) -> Section:
    point = result.operating_point
    counts = {"TP": point.tp, "FP": point.fp, "FN": point.fn}
    rates = {
        "precision": point.precision,
        "recall": point.recall,
        "F1": point.f1,
        "mean IoU of matches": point.mean_iou,
    }
    entries = [(name, f"{count:,}") for name, count in counts.items()] + [
        (name, score(rate)) for name, rate in rates.items()
    ]
    blocks: list[Block] = [Figures(entries, across=len(entries))]
    if point.best_f1 is not None:
        blocks.append(Line(f"F1 is best, {score(point.best_f1)}, at --min-score {point.best_f1_score!r}."))
    which = "all detections" if point.min_score is None else f"scores of at least {point.min_score:g}"
    return Section("operating-point", f"At IoU {point.iou:g}, with {which}", blocks)


def _errors_section(result: ApResult) -> Section:
    counts = [getattr(result.operating_point.errors, kind) for kind in ERROR_NAMES]
    names, meanings = zip(*ERROR_NAMES.values(), strict=True)
    columns = (
        text_column("error", names),
        count_column("count", counts, bar=max(1, *counts)),
        text_column("meaning", meanings),
    )
    return Section("errors", "Why it is not higher", [Table(columns)], is_narrow=True)
