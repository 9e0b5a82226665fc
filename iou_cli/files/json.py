"""Parsing JSON and JSON Lines, with errors that say where the trouble is, and laying out the JSON that we write."""

import codecs
import contextlib
from collections.abc import Iterable
from mmap import mmap
from typing import Any

import msgspec

from iou_cli.errors import InputError, quoted
from iou_cli.json_types import JsonObject

# How much of the file an error quotes around a fault: bytes before it, bytes after it, and characters in all.
_QUOTED_BEFORE = 40
_QUOTED_AFTER = 20
_LONGEST_QUOTE = 90

_BLANKS_AT_A_LINE_END = 80  # how far to look for a bracket on either side of the first line break
_LIKELY_OBJECT_BYTES = (2**12, 2**20)  # tried in turn, so that a huge file is seldom decoded for one object

_encoder = msgspec.json.Encoder()


def parse_json(data: bytes, decoder: msgspec.json.Decoder[Any] | None = None) -> Any:
    """The value that the UTF-8 `data` holds. JSON that is not valid raises an `InputError`.

    If `decoder` has a type and the value does not fit it, `msgspec.ValidationError` is left for the caller to explain.
    """
    decode = msgspec.json.decode if decoder is None else decoder.decode
    try:
        return decode(data.removeprefix(codecs.BOM_UTF8))
    except msgspec.ValidationError as error:
        if decoder is not None and decoder.type is not Any:
            raise
        raise InputError(f"the JSON holds an unusable value: {error}.") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply (the limit is about 1,000 levels).") from None
    except msgspec.DecodeError as error:
        raise InputError(_explain_malformed(data, str(error))) from None


def _explain_malformed(data: bytes, reason: str) -> str:
    """Our message for msgspec's `reason`, which reads like "JSON is malformed: invalid character (byte 12)"."""
    if "(byte " not in reason:
        return "the JSON ends early, so the file is cut short. Write or copy it again."

    description, _, offset_text = reason.rpartition(" (byte ")
    offset = int(offset_text.rstrip(")"))
    line = data.count(b"\n", 0, offset) + 1
    column = offset - data.rfind(b"\n", 0, offset)
    place = f"line {line}, column {column}"

    surroundings = data[max(offset - _QUOTED_BEFORE, 0) : offset + _QUOTED_AFTER]
    excerpt = quoted(surroundings.decode(errors="replace"), _LONGEST_QUOTE)
    if data.startswith((b"NaN", b"Infinity"), offset):
        return f"{place}: NaN and Infinity are not usable numbers (near {excerpt}). Fix or remove the record."
    fault = description.removeprefix("JSON is malformed: ")
    return f"{place}: this is not valid JSON: {fault} (near {excerpt})."


def has_json_lines(data: bytes | mmap) -> bool:
    """Whether the text looks like JSON Lines: its first line closes a value, and its second opens another."""
    line_break = data.find(b"\n")
    if line_break <= 0:
        return False
    before = data[max(line_break - _BLANKS_AT_A_LINE_END, 0) : line_break]
    after = data[line_break : line_break + _BLANKS_AT_A_LINE_END]
    return before.rstrip().endswith((b"]", b"}")) and after.lstrip().startswith((b"[", b"{"))


def parse_json_lines(data: bytes, decoder: msgspec.json.Decoder[Any] | None = None) -> list[Any]:
    """The value on each line that is not blank."""
    values = []
    for line_number, line in enumerate(data.splitlines(), start=1):
        if not line.strip():
            continue
        try:
            values.append(parse_json(line, decoder))
        except InputError as error:
            fault = str(error).removeprefix("line 1, ")  # `parse_json` saw this line alone
            raise InputError(f"line {line_number}: {fault}") from None
    return values


def leading_json_object(data: bytes | mmap, start: int) -> JsonObject:
    """The object that opens at byte `start`, whatever follows it.

    It is {} if the object is not valid. Reading the whole file will then say why.
    """
    import json  # only it can stop at the object's end, and a run that only writes JSON need not load it

    for size in (*_LIKELY_OBJECT_BYTES, len(data)):
        text = data[start : start + size].decode(errors="replace")
        with contextlib.suppress(ValueError, RecursionError):
            json_object, _end = json.JSONDecoder().raw_decode(text)
            "".join(json_object).encode()  # `json` allows half of a character in a key, which no later step does
            return json_object
    return {}


def json_bytes(document: JsonObject) -> bytes:
    """The document as JSON with one line for each class, image or box, so that a committed result diffs cleanly.

    The document and its own members are spread over lines. Anything deeper stays on one.
    """
    members = ((key, _spread_over_lines(value)) for key, value in document.items())
    return _member_on_each_line(members, indent=b"") + b"\n"


def _spread_over_lines(value: Any) -> bytes:
    """One of the document's own members as JSON. A list of numbers, and whatever is empty, takes a single line."""
    if isinstance(value, dict) and value:
        members = ((key, _encoder.encode(member)) for key, member in value.items())
        return _member_on_each_line(members, indent=b"  ")
    if isinstance(value, list) and value and isinstance(value[0], dict | list | str):
        return b"[\n    " + _item_on_each_line(value) + b"\n  ]"
    return _encoder.encode(value)


def _member_on_each_line(members: Iterable[tuple[str, bytes]], indent: bytes) -> bytes:
    """A JSON object, from its keys and their values, which are JSON already. `indent` is that of its closing brace."""
    lines = (indent + b"  " + _encoder.encode(key) + b": " + value for key, value in members)
    return b"".join([b"{\n", b",\n".join(lines), b"\n", indent, b"}"])


def _item_on_each_line(items: list[Any]) -> bytes:
    """What goes between a list's brackets. One call encodes it all, since there may be millions of items."""
    lines = _encoder.encode_lines(items).removesuffix(b"\n")
    return lines.replace(b"\n", b",\n    ")
