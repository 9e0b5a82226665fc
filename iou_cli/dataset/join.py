"""Lining up two box sources: which images and which labels are the same."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, listed, quoted
from iou_cli.files.image_names import comparable, match_names, match_unique, stem_of
from iou_cli.formats.objects import BoxTable, ImageInfo, Label
from iou_cli.formats.tables.builder import short_name
from iou_cli.formats.tables.cells import as_id


@dataclass
class ImageJoin:
    partner: dict[int, int]  # the second source's images to the first's
    by: str
    warnings: list[str] = field(default_factory=list)


def join_images(first: list[ImageInfo], second: list[ImageInfo]) -> ImageJoin:
    """By file name where both have one, as ids differ between files; otherwise by the key that pairs the most."""
    sides = (second, first)
    named = [all(info.name is not None for info in side) for side in sides]
    numbered = [all(info.id is not None for info in side) for side in sides]
    ids = [[info.id or "" for info in side] for side in sides]
    shown = [[info.shown or "" for info in side] for side in sides]
    attempts: dict[str, dict[int, int]] = {}
    if all(numbered) and not all(named):
        attempts["id"] = match_unique(*ids)
    if len(attempts.get("id", ())) < len(second):
        attempts["file name"] = match_names(*shown)
        if all(numbered) and all(named):  # several images of one name are told apart by their ids
            attempts["file name"] |= match_unique(*([f"{i.name}\0{i.id}" for i in side] for side in sides))
        if any(info.alias for side in sides for info in side):
            aliases = [[info.alias or info.shown or "" for info in side] for side in sides]
            attempts["stated file name"] = match_names(*aliases)
        if not all(named) or numbered[0] != numbered[1]:
            # COCO results, and tables made from them, hold 42 for the image 000000000042.jpg.
            stems = [[stem_of(name).rpartition("/")[2] for name in side] for side in shown]
            if any(numbered):
                attempts["id and name"] = _match_numbers(*(ids[n] if numbered[n] else stems[n] for n in (0, 1)))
            attempts["number in the name"] = _match_numbers(*stems)
    by = max(attempts, key=lambda key: len(attempts[key]), default="file name")
    join = ImageJoin(attempts.get(by, {}), by)
    if rival := next((k for k, v in attempts.items() if len(v) == len(join.partner) and v != join.partner), None):
        join.warnings.append(f"Images were joined by {by}; joining them by {rival} would pair them differently.")
    for ours, theirs in join.partner.items():
        a, b = (comparable(name).rpartition("/")[0] for name in (shown[0][ours], shown[1][theirs]))
        if by == "file name" and not a.endswith(b) and not b.endswith(a):
            join.warnings.append(
                f"Images in different folders were joined by their names alone, such as {shown[1][theirs]} "
                f"and {shown[0][ours]}."
            )
            break
    return join


def _match_numbers(ours: list[str], theirs: list[str]) -> dict[int, int]:
    return match_unique(*([text if (n := as_id(text)) is None else str(n) for text in side] for side in (ours, theirs)))


def display_names(images: list[ImageInfo]) -> list[str | None]:
    times = Counter(info.shown for info in images)
    return [f"{info.shown} (id {info.id})" if times[info.shown] > 1 else info.shown for info in images]


def nothing_in_common(first: list[ImageInfo], second: list[ImageInfo]) -> str:
    ours, theirs = (listed((quoted(info.shown) for info in side), 2) for side in (first, second))
    return (
        f"The inputs have no image in common: the first names {ours}, the second {theirs}. Check that they belong "
        "together; if the names are in another field, give --columns image=FIELD."
    )


@dataclass
class LabelJoin:
    labels: list[Label]  # the truth's, then those that only the predictions have
    truth: Array  # each row's position in `labels`
    found: Array
    by: str
    warnings: list[str] = field(default_factory=list)


def join_labels(truth: BoxTable, found: BoxTable, class_agnostic: bool) -> LabelJoin:
    ours, theirs = _in_use(truth), sorted(_in_use(found), key=_label_order)
    if class_agnostic or (len(truth) and not truth.labels) or (len(found) and not found.labels) or not (ours or theirs):
        return _as_one_class(truth, found, ours, theirs, class_agnostic)
    labels = sorted(truth.labels if truth.declares_labels else ours, key=_label_order)
    by, keys, their_keys, warnings = _label_keys(labels, theirs, truth, found)
    position: dict[object, int] = {}
    home = {label: position.setdefault(key, len(position)) for label, key in zip(labels, keys, strict=True)}
    joined = list({index: label for label, index in home.items()}.values())
    extra = [(label, key) for label, key in zip(theirs, their_keys, strict=True) if key not in position]
    for label, key in extra:
        if position.setdefault(key, len(position)) == len(joined):
            joined.append(label if by == "id" else Label(None, label.shown))
    strangers = listed(quoted(label.shown) for label, _ in extra)
    if ours and theirs and len(extra) == len(theirs):
        warnings.append(
            f"The inputs have no label in common: the truth has {listed(quoted(label.shown) for label in ours)}, the "
            f"predictions {strangers}. If ids are off by one or stand for names, give --names; "
            "--class-agnostic scores without labels."
        )
    elif extra and truth.declares_labels:
        warnings.append(
            f"The truth has no category {strangers}, so those predictions are in no class's AP. "
            "If the ids are off by one or index another list, give --names."
        )
    their_home = dict(zip(theirs, map(position.__getitem__, their_keys), strict=True))
    codes = [
        np.array([homes.get(label, 0) for label in table.labels] or [0], np.int64)[table.label]
        for table, homes in ((truth, home), (found, their_home))
    ]
    return LabelJoin(joined, codes[0], codes[1], by, warnings)


def _in_use(table: BoxTable) -> list[Label]:
    """An all-zero row's label is a placeholder too."""
    used = np.bincount(table.label[~table.placeholders], minlength=len(table.labels))
    return [label for label, count in zip(table.labels, used.tolist(), strict=False) if count]


def _label_order(label: Label) -> tuple[bool, int, str]:
    return label.id is None, label.id or 0, label.shown


def _as_one_class(truth: BoxTable, found: BoxTable, ours: list[Label], theirs: list[Label], asked: bool) -> LabelJoin:
    named = ours or theirs
    label = named[0] if len(named) == 1 and not asked else Label(None, "object")
    join = LabelJoin([label], np.zeros(len(truth), np.int64), np.zeros(len(found), np.int64), "none")
    if len(named) > 1 and not asked:
        join.warnings.append(
            f"{short_name((found if ours else truth).source)} has no labels, so all objects were scored as one class. "
            "--class-agnostic says so explicitly."
        )
    return join


def _label_keys(
    ours: list[Label], theirs: list[Label], truth: BoxTable, found: BoxTable
) -> tuple[str, list[object], list[object], list[str]]:
    """How to join, the key of each label on each side, and any assumption made."""
    sides, tables = (ours, theirs), (truth, found)
    named = [all(label.name is not None for label in side) for side in sides]
    numbered = [all(label.id is not None for label in side) for side in sides]
    shown = [[label.shown for label in side] for side in sides]
    numbers_are_names = any(
        not named[n] and named[1 - n] and tables[n].label_kind != "id" and set(shown[n]) & set(shown[1 - n])
        for n in (0, 1)
    )
    repeats_a_name = len(set(shown[0])) < len(ours)
    if all(numbered) and not numbers_are_names and (not all(named) or (repeats_a_name and set(theirs) <= set(ours))):
        ids: list[list[object]] = [[label.id for label in side] for side in sides]
        for n in (0, 1):
            listing = sorted(label.id or 0 for label in tables[1 - n].labels)
            if tables[n].label_kind == "index" and tables[1 - n].format == "coco" and listing[:1] > [0]:
                ids[n] = [listing[i] if 0 <= (i := each.id or 0) < len(listing) else f"#{i}" for each in sides[n]]
                note = (
                    f"YOLO class k was taken as the k-th COCO category by id, so 0 is category {listing[0]}. "
                    "Give --names with the model's classes to be sure."
                )
                return "position", ids[0], ids[1], [note]
        return "id", ids[0], ids[1], []
    if ours and theirs and named[0] != named[1] and not set(shown[0]) & set(shown[1]):
        bare = named.index(False)
        raise InputError(
            f"the inputs have no label in common: {tables[bare].source} has class numbers ({listed(shown[bare], 3)}) "
            f"and {tables[1 - bare].source} has names ({listed(shown[1 - bare], 3)}). Give --names FILE to say which "
            "number is which, or --class-agnostic."
        )
    # Spelling is forgiven only where it cannot merge two of the truth's classes.
    loose = {_loosely(name): name for name in shown[0]}
    forgiving = len(loose) == len(set(shown[0]))
    keys = [loose.get(_loosely(name), name) if forgiving else name for name in shown[1]]
    changed = [f"{quoted(name)} as {quoted(key)}" for name, key in zip(shown[1], keys, strict=True) if name != key]
    notes = [f"Labels that differ only in case or spacing were joined: {listed(changed, 3)}."] if changed else []
    return "name", list(shown[0]), list(keys), notes


def _loosely(name: str) -> str:
    return "".join(comparable(name).casefold().replace("_", " ").replace("-", " ").split())
