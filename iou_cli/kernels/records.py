"""A JSON list of like records into columns, by typed decoding: the twin of `_records.pxi`."""

from itertools import chain
from operator import attrgetter
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np

from iou_cli.arrays import encode_as_met

Kind: TypeAlias = Literal["whole", "number", "cell", "raw", "skip"] | int
_TYPES: dict[Kind, Any] = {"whole": int, "number": float, "cell": Any, "raw": msgspec.Raw, "skip": msgspec.Raw}


def scan_records(data: bytes, kinds: dict[str, Kind]) -> list[Any] | None:
    """A column for each key, or None unless every record has just these keys, with values of these kinds.

    number        an (N,) array
    a count K     an (N, K) array, of lists of that many numbers
    whole, cell   a list of values (integers, or anything), and each record's position in it
    raw           a list of `msgspec.Raw`
    skip          None
    """
    names = {f"field_{n}": key for n, key in enumerate(kinds)}
    fields: list[Any] = [(name, _TYPES.get(kinds[key], list[float])) for name, key in names.items()]
    try:
        record: Any = msgspec.defstruct("Record", fields, rename=names, gc=False, forbid_unknown_fields=True)
        records = msgspec.json.decode(data, type=list[record])
        columns = [_column(kinds[key], list(map(attrgetter(name), records))) for name, key in names.items()]
    except (msgspec.DecodeError, OverflowError, RecursionError, ValueError):
        return None
    return columns if records else None


def _column(kind: Kind, values: list[Any]) -> Any:
    if kind == "whole":
        distinct, codes = encode_as_met(np.array(values, np.int64))
        return distinct.tolist(), codes
    if isinstance(kind, int):
        if set(map(len, values)) - {kind}:
            raise ValueError("a list has another length")
        return np.fromiter(chain.from_iterable(values), np.float64, kind * len(values)).reshape(-1, kind)
    if kind == "number":
        return np.array(values, np.float64)
    return (values, np.arange(len(values))) if kind == "cell" else values if kind == "raw" else None
