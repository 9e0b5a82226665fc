"""Results read back from JSON, as a baseline or for a comparison. Every released schema must keep opening here."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec

from iou_cli.errors import InputError, concerning, counted, listed, quoted
from iou_cli.files.text import as_utf8, parse_json, read_bytes
from iou_cli.metrics.ap.result import SavedMatches
from iou_cli.metrics.base import ScoredResult
from iou_cli.version import SCHEMA

Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class SavedClass(msgspec.Struct):
    id: int | None
    name: str
    iou: float | None = None
    ap: float | None = None
    truth_pixels: Count = 0
    truths: Count = 0
    in_mean: bool = True

    @property
    def score(self) -> float | None:
        return self.ap if self.iou is None else self.iou


class SavedImage(msgspec.Struct, kw_only=True):
    image: str | None
    truth_fingerprint: str
    miou: float | None = None
    f1: float | None = None

    @property
    def score(self) -> float | None:
        return self.f1 if self.miou is None else self.miou


class SavedMaskImage(SavedImage, kw_only=True):
    classes: list[int]
    tp: list[Count]
    fp: list[Count]
    fn: list[Count]


class _Saved(msgspec.Struct, tag_field="command", kw_only=True):
    settings: dict[str, Any]
    truth_fingerprint: str
    classes: list[SavedClass]


class SavedMiou(_Saved, tag="miou", kw_only=True):
    metric: ClassVar = "miou"
    # The settings that define the score. The others say how a model's files were found and stored.
    defining: ClassVar = (
        *("dataset", "classes", "ignore", "exclude", "reduce_zero_label", "truth_map", "pred_map", "truth_ids"),
        *("palette", "unknown_colours", "binary", "cutoff", "foreground_255", "expand_palette", "missing", "resize"),
    )
    miou: float | None
    images: list[SavedMaskImage]

    @property
    def score(self) -> float | None:
        return self.miou

    def classes_by_key(self) -> dict[Any, SavedClass]:
        return {each.id: each for each in self.classes}


class SavedAp(_Saved, tag="ap", kw_only=True):
    metric: ClassVar = "ap"
    defining: ClassVar = ("protocol", "type", "iou", "max_detections", "inclusive", "class_agnostic", "unknown_images")
    ap: float | None
    images: list[SavedImage]
    matches: SavedMatches | None = None

    @property
    def score(self) -> float | None:
        return self.ap

    def classes_by_key(self) -> dict[Any, SavedClass]:
        return {each.name: each for each in self.classes}


Saved = SavedMiou | SavedAp


def load_result(path: Path) -> Saved:
    data = read_bytes(path)
    with concerning(path):
        remedy = "Write one with `iou miou` or `iou ap` and -o FILE.json."
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise InputError(f"this is UTF-16, as some shells write with >. {remedy}")
        document = parse_json(as_utf8(data, "utf-8")) if data.strip() else None
        if not isinstance(document, dict) or "schema" not in document or document.get("command") not in ("miou", "ap"):
            raise InputError(f"this is not a result of `iou miou` or `iou ap`. {remedy}")
        if document["schema"] != SCHEMA:
            raise InputError(f"its schema is {quoted(document['schema'])}, and this iou reads {SCHEMA}. Upgrade iou.")
        try:
            return msgspec.convert(document, Saved)
        except msgspec.ValidationError as error:
            raise InputError(f"the result is incomplete or was edited: {error}. {remedy}") from None


def as_saved(result: ScoredResult) -> Saved:
    return msgspec.convert(result.to_dict(), Saved)


def require_comparable(old: Saved, new: Saved, old_name: object, new_name: object) -> None:
    """Refuse two results that do not measure the same thing, naming the difference."""
    if old.metric != new.metric:
        raise InputError(f"{old_name} is a result of `iou {old.metric}`, and {new_name} of `iou {new.metric}`.")
    differences = [
        f"{key} is {_as_json(old.settings.get(key))} in the first and {_as_json(new.settings.get(key))} in the second"
        for key in old.defining
        if old.settings.get(key) != new.settings.get(key)
    ]
    if differences:
        raise InputError(
            f"{old_name} and {new_name} were made with other settings: {'; '.join(differences)}. "
            "Use the same options, or make the older result again."
        )
    prints = [Counter(image.truth_fingerprint for image in result.images) for result in (old, new)]
    if old.truth_fingerprint != new.truth_fingerprint or prints[0] != prints[1]:
        raise InputError(
            f"{old_name} and {new_name} were made from other truth: {_truth_difference(old, new)}. "
            "Score both on the same truth."
        )


def _as_json(value: Any) -> str:
    text = msgspec.json.encode(value).decode()
    return text if len(text) <= 120 else text[:120] + "..."


def _truth_difference(old: Saved, new: Saved) -> str:
    before, after = ({image.image: image.truth_fingerprint for image in each.images} for each in (old, new))
    findings = {
        "changed": [name for name in before if after.get(name, before[name]) != before[name]],
        "only in the first": [name for name in before if name not in after],
        "only in the second": [name for name in after if name not in before],
    }
    parts = [f"{counted(len(names), 'image')} {what} ({listed(names, 3)})" for what, names in findings.items() if names]
    return "; ".join(parts) or "their fingerprints differ"
