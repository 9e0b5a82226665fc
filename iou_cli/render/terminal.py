"""Blocks as aligned text. Nothing is ever cropped or wrapped, and names are never read as markup."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from iou_cli.render.document import LIST_STYLES, Block, Line, Table, printable

_STYLES = {"headline": "bold cyan", "heading": "bold", "good": "green", "bad": "bold red", "note": "dim"}


def plain_text(blocks: Sequence[Block], encoding: str = "utf-8") -> str:
    return "".join(f"{line.text}\n" for line in _lines(blocks, encoding))


def print_styled(blocks: Sequence[Block], stream: TextIO) -> None:
    from rich.console import Console
    from rich.text import Text

    lines = (Text(line.text, _STYLES.get(line.style, "")) for line in _lines(blocks, stream.encoding))
    Console(file=stream).print(Text("\n").join(lines), soft_wrap=True)


def _lines(blocks: Sequence[Block], encoding: str) -> Iterator[Line]:
    def safe(text: str) -> str:
        return printable(text).encode(encoding, "backslashreplace").decode(encoding)

    previous = None
    for block in blocks:
        opens_section = isinstance(block, Table) or block.style in ("heading", "headline")
        after_heading = isinstance(previous, Line) and previous.style == "heading"
        if previous and not after_heading and (opens_section or isinstance(previous, Table)):
            yield Line("")
        if isinstance(block, Line):
            yield Line("  " * (block.style in LIST_STYLES) + safe(block.text), block.style)
        else:
            yield from _table([[safe(cell) for cell in row] for row in (block.headers, *block.rows)], block.align)
        previous = block


def _table(rows: list[list[str]], align: str) -> Iterator[Line]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for index, row in enumerate(rows):
        cells = (
            cell + " " * (width - _width(cell)) if side == "l" else " " * (width - _width(cell)) + cell
            for cell, width, side in zip(row, widths, align, strict=True)
        )
        if text := "  ".join(cells).rstrip():
            yield Line("  " + text, "" if index else "note")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
