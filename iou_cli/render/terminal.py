"""A document as aligned text. Nothing is ever cropped or wrapped, and names are never read as markup."""

from collections.abc import Callable, Iterator
from typing import TextIO

from iou_cli.files.text import printable
from iou_cli.render.document import LIST_STYLES, Document, Line, Table

_STYLES = {"headline": "bold cyan", "heading": "bold", "good": "green", "bad": "bold red", "note": "dim"}


def plain_text(document: Document, encoding: str = "utf-8") -> str:
    return "".join(f"{line.text}\n" for line in _lines(document, encoding))


def print_styled(document: Document, stream: TextIO) -> None:
    from rich.console import Console
    from rich.text import Text

    lines = (Text(line.text, _STYLES.get(line.style, "")) for line in _lines(document, stream.encoding))
    Console(file=stream).print(Text("\n").join(lines), soft_wrap=True)


def _lines(document: Document, encoding: str) -> Iterator[Line]:
    def safe(text: str) -> str:
        return printable(text).encode(encoding, "backslashreplace").decode(encoding)

    previous = None
    for block in document.as_text(verdict_first=False):
        opens_section = isinstance(block, Table) or block.style in ("heading", "headline")
        after_heading = isinstance(previous, Line) and previous.style == "heading"
        if previous and not after_heading and (opens_section or isinstance(previous, Table)):
            yield Line("")
        if isinstance(block, Line):
            indent = "  " if block.style in LIST_STYLES else ""
            yield Line(indent + safe(block.text), block.style)
        else:
            yield from _table(block, safe)
        previous = block


def _table(table: Table, safe: Callable[[str], str]) -> Iterator[Line]:
    columns = [_padded([safe(text) for text in (each.title, *each.texts)], each.is_text) for each in table.columns]
    for index, row in enumerate(zip(*columns, strict=True)):
        if text := "  ".join(row).rstrip():
            yield Line("  " + text, "" if index else "note")


def _padded(cells: list[str], align_left: bool) -> list[str]:
    width = max(map(_width, cells))
    gaps = [" " * (width - _width(cell)) for cell in cells]
    return [cell + gap if align_left else gap + cell for cell, gap in zip(cells, gaps, strict=True)]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
