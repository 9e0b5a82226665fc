"""nnU-Net's dataset.json: its labels, its regions and its ignore label."""

import re
from typing import Any, NamedTuple

from iou_cli.errors import InputError, quoted


class NnUnetLabels(NamedTuple):
    classes: dict[int, str]
    regions: dict[str, tuple[int, ...]]  # empty unless some entry lists several labels
    ignore: int | None


def nnunet_labels(content: Any) -> NnUnetLabels | None:
    """None for any other JSON."""
    if not isinstance(content, dict) or not isinstance(entries := content.get("labels"), dict):
        return None
    if all(key.isdigit() and isinstance(name, str) for key, name in entries.items()):  # as version 1 lists them
        return NnUnetLabels({int(key): name for key, name in entries.items()}, {}, None)
    members = {name: _members(name, value) for name, value in entries.items()}
    ignore = members.pop("ignore", (None,))[0]
    classes = {label: str(label) for labels in members.values() for label in labels}
    classes |= {labels[0]: name for name, labels in members.items() if len(labels) == 1}
    regions = {name: labels for name, labels in members.items() if labels != (0,)}
    has_regions = any(len(labels) > 1 for labels in regions.values())
    return NnUnetLabels({0: "background"} | classes, regions if has_regions else {}, ignore)


def _members(name: str, value: Any) -> tuple[int, ...]:
    texts = [str(each) for each in (value if isinstance(value, list) else [value])]
    if not texts or not all(re.fullmatch("[0-9]{1,18}", text) for text in texts):
        raise InputError(f"the label {quoted(name)} is {quoted(value)}. Write a whole number, or a list of them.")
    return tuple(sorted(set(map(int, texts))))
