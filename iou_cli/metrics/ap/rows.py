"""The rows of an AP result."""

import msgspec


class Errors(msgspec.Struct, frozen=True):
    """The first four add up to FP. `missed` counts the FN that none of them accounts for."""

    localisation: int
    wrong_class: int
    duplicate: int
    background: int
    missed: int


class Tally(msgspec.Struct, frozen=True):
    """Counts and rates at the operating point."""

    tp: int
    fp: int
    fn: int
    precision: float | None
    recall: float | None
    f1: float | None
    mean_iou: float | None
    errors: Errors


class Threshold(msgspec.Struct, frozen=True):
    score: float
    precision: float
    recall: float


class OperatingPoint(Tally, frozen=True):
    iou: float
    min_score: float | dict[str, float | str] | None
    best_f1: float | None
    best_f1_score: float | None


class ClassAp(Tally, frozen=True):
    id: int | None
    name: str
    ap: float | None
    ap50: float | None
    ap75: float | None
    truths: int
    detections: int
    best_f1: float | None
    best_f1_score: float | None
    threshold: Threshold | msgspec.UnsetType | None = msgspec.UNSET
    interval: list[float] | msgspec.UnsetType | None = msgspec.UNSET


class ImageAp(Tally, frozen=True):
    image: str | None
    truth_fingerprint: str
