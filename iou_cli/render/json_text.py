"""JSON with one line for each class, image or box, so that a committed result diffs cleanly."""

from typing import Any

import msgspec

_encoder = msgspec.json.Encoder()


def json_bytes(document: dict[str, Any]) -> bytes:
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
