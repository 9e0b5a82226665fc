"""Text and JSON from bytes, with errors that say where the trouble is."""

import codecs
import os
import sys
from pathlib import Path
from typing import Any

import msgspec

from iou_cli.errors import InputError, concerning, quoted


def read_bytes(path: Path) -> bytes:
    with concerning(path):
        return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()


def decode(data: bytes, encoding: str) -> str:
    """The text, without a byte-order mark."""
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding {quoted(encoding)} is unknown. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"line {line} is not {encoding} text. If this is a text file, name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16."
        ) from None
    if "\0" in text:
        raise InputError(f"this is not {encoding} text. If it is a text file, try --encoding utf-16.")
    return text


def read_text(path: Path, encoding: str) -> str:
    data = read_bytes(path)
    with concerning(path):
        return decode(data, encoding)


def as_utf8(data: bytes, encoding: str) -> bytes:
    """Checked UTF-8 without a byte-order mark. A large file is not copied unless it has to be."""
    return data if encoding == "utf-8" and data.isascii() and b"\0" not in data else decode(data, encoding).encode()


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


def portable_text(name: str) -> str:
    """A file name or an argument as valid Unicode, whatever the locale made of its bytes."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")
