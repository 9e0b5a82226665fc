"""JSON from bytes and back, with errors that say where the trouble is."""

import codecs
import contextlib
import json
from typing import Any

import msgspec

from iou_cli.errors import InputError, quoted

_encoder = msgspec.json.Encoder()


def parse_json(data: bytes, decoder: msgspec.json.Decoder[Any] | None = None) -> Any:
    """A value of the wrong type raises `msgspec.ValidationError`, for the caller to explain."""
    try:
        return (decoder or msgspec.json).decode(data.removeprefix(codecs.BOM_UTF8))
    except msgspec.ValidationError as error:
        if decoder is not None and decoder.type is not Any:
            raise
        raise InputError(f"the JSON holds an unusable value: {error}.") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply (the limit is about 1,000 levels).") from None
    except msgspec.DecodeError as error:
        raise InputError(_explain(data, str(error))) from None


def _explain(data: bytes, reason: str) -> str:
    if "(byte " not in reason:
        return "the JSON ends early, so the file is cut short. Write or copy it again."
    offset = int(reason.rpartition("(byte ")[2].rstrip(")"))
    near = data[max(offset - 40, 0) : offset + 20].decode(errors="replace")
    place = f"line {data.count(10, 0, offset) + 1}, column {offset - data.rfind(10, 0, offset)}"
    if data[offset:].startswith((b"NaN", b"Infinity")):
        return f"{place}: NaN and Infinity are not usable numbers (near {quoted(near, 90)}). Fix or remove the record."
    fault = reason.removeprefix("JSON is malformed: ").rpartition(" (byte")[0]
    return f"{place}: this is not valid JSON: {fault} (near {quoted(near, 90)})."


def has_json_lines(data: bytes) -> bool:
    """Whether the first line closes a value, and the second opens another."""
    end = data.find(b"\n")
    if end <= 0:
        return False
    before, after = data[max(end - 80, 0) : end].rstrip(), data[end : end + 80].lstrip()
    return before.endswith((b"]", b"}")) and after.startswith((b"[", b"{"))


def parse_json_lines(data: bytes, decoder: msgspec.json.Decoder[Any] | None = None) -> list[Any]:
    values = []
    for number, line in enumerate(data.splitlines(), 1):
        if line.strip():
            try:
                values.append(parse_json(line, decoder))
            except InputError as error:
                raise InputError(f"line {number}: {str(error).removeprefix('line 1, ')}") from None
    return values


def leading_json_object(data: bytes, start: int) -> dict[str, Any]:
    """The object that opens at `start`, or {} if it is not valid. Reading the whole file will then say why."""
    for size in (2**12, 2**20, len(data)):
        with contextlib.suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(data[start : start + size].decode(errors="replace"))[0]
    return {}


def json_bytes(document: dict[str, Any]) -> bytes:
    """With one line for each class, image or box, so that a committed result diffs cleanly."""
    return _object(document, b"") + b"\n"


def _object(content: dict[str, Any], indent: bytes) -> bytes:
    inner = indent + b"  "
    members = (inner + _encoder.encode(key) + b": " + _value(value, inner) for key, value in content.items())
    return b"{\n" + b",\n".join(members) + b"\n" + indent + b"}"


def _value(value: Any, indent: bytes) -> bytes:
    if isinstance(value, dict) and value and indent == b"  ":
        return _object(value, indent)
    if isinstance(value, list) and value and isinstance(value[0], dict | list | str) and indent == b"  ":
        return b"[\n    " + _encoder.encode_lines(value)[:-1].replace(b"\n", b",\n    ") + b"\n  ]"
    return _encoder.encode(value)
