"""The parts of a summary, before any layout."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Line(NamedTuple):
    text: str
    style: str = ""  # headline, heading, note, or a list's item, good or bad


class Table(NamedTuple):
    headers: Sequence[str]
    align: str  # l or r for each column
    rows: Sequence[Sequence[str]]


Block: TypeAlias = Line | Table


class Detail(NamedTuple):
    """How much a summary shows."""

    rows: int | None = 30  # of a listing; None for all of it
    worst: int = 0
    per_image: bool = False
    confusion: bool = False
    is_page: bool = False


CLASS_ROWS = 200
LIST_STYLES = ("item", "good", "bad")


def score(value: object, signed: bool = False) -> str:
    return f"{value:{'+' * signed}.4f}" if isinstance(value, int | float) else "n/a"


def span(interval: object, signed: bool = False) -> str:
    return f"{score(interval[0], signed)} to {score(interval[1], signed)}" if isinstance(interval, list) else "n/a"


def share(fraction: float) -> str:
    return "under 0.1%" if fraction < 0.001 else f"{fraction:.{0 if 0.1 <= fraction < 0.995 else 1}%}"


def number(value: float) -> str:
    return f"{value:.10g}"


def rest(shown: int, total: int, what: str, how: str = "--format csv, --json or -o FILE") -> list[Block]:
    return [Line(f"Showing {shown:,} of {total:,} {what}. For all of them, use {how}.", "note")] * (shown < total)


def printable(text: str) -> str:
    """Control characters, such as escapes, newlines and direction overrides, spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)
