"""The table of a Markdown file, so that boxes written as Markdown read back too."""

import re

_RULE = re.compile(rb"[|:\-\s]+")
_CELL = re.compile(rb"\|((?:\\.|[^|\\])*)(?=\|)")
_ENTITIES = ((b"&lt;", b"<"), (b"&gt;", b">"), (b"&amp;", b"&"))


def markdown_as_csv(data: bytes) -> bytes:
    """Line for line, so that errors still name the right one."""
    rows = (_CELL.findall(line) if line[:1] == b"|" and not _RULE.fullmatch(line) else [] for line in data.splitlines())
    return b"".join(b",".join(map(_quoted, row)) + b"\n" for row in rows)


def _quoted(cell: bytes) -> bytes:
    cell = re.sub(rb"\\(.)", rb"\1", cell.strip())
    for entity, character in _ENTITIES:
        cell = cell.replace(entity, character)
    return b'"' + cell.replace(b'"', b'""') + b'"'
