"""The words of --ignore, which masks and shapes each apply in their own way."""

from collections.abc import Mapping
from typing import Any

from iou_cli.errors import InputError, quoted
from iou_cli.options.declare import as_list
from iou_cli.options.reading import LabelsOption


def ignored_words(given: LabelsOption | None) -> list[Any] | None:
    """The values of --ignore, one by one. That is an empty list for `none`, and None for the default."""
    if given is None:
        return None
    if isinstance(given, Mapping):
        raise InputError(f"--ignore is {quoted(given)}; give a value or a name, or a list of them.")

    words: list[Any] = []
    for value in as_list(given):
        if isinstance(value, str):
            words.extend(value.split(","))
        else:
            words.append(value)

    says_none = any(isinstance(word, str) and word.lower() == "none" for word in words)
    if not says_none:
        return words
    if len(words) > 1:
        raise InputError("--ignore none cannot be given together with values to ignore.")
    return []
