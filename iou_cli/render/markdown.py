"""A document as GitHub-flavoured Markdown, fit for a pull request or a job summary."""

import re
from collections.abc import Sequence

from iou_cli.files.text import printable
from iou_cli.render.document import LIST_STYLES, Document, Line, Table

# An underscore between two letters or digits is never emphasis, so file names stay readable.
_SPECIAL = re.compile(r"[\\`*\[\]|~$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")
_LINE_START = re.compile(r"^(?:[#+=-]|\d+(?=[.)] ))")
_SHAPES = {"headline": "## {}", "heading": "### {}", "item": "- {}", "good": "- {}", "bad": "- **{}**"}


def markdown_text(document: Document, warnings: Sequence[str]) -> str:
    blocks = document.as_text(verdict_first=True)
    if warnings:
        blocks = [*blocks, Line("Warnings", "heading"), *(Line(warning, "item") for warning in warnings)]
    text, in_list = "", False
    for block in blocks:
        part = _table(block) if isinstance(block, Table) else _SHAPES.get(block.style, "{}").format(_line(block.text))
        is_item = isinstance(block, Line) and block.style in LIST_STYLES
        text += ("\n" if text and not (in_list and is_item) else "") + part + "\n"
        in_list = is_item
    return text


def _escaped(text: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _line(text: str) -> str:
    return _LINE_START.sub(lambda found: found[0] + "\\" if found[0].isdigit() else "\\" + found[0], _escaped(text))


def _table(table: Table) -> str:
    rule = ["---" if column.is_text else "---:" for column in table.columns]
    rows = [[_escaped(column.title) for column in table.columns], rule, *(map(_escaped, row) for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
