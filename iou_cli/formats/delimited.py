"""Tables of text: CSV, TSV, MOT and YOLO's .txt, as spreadsheets and scripts save them."""

import codecs
import csv
import io
import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from iou_cli.errors import InputError, concerning, quoted
from iou_cli.files.text import as_utf8
from iou_cli.formats.objects import BoxOptions, BoxTable
from iou_cli.formats.tables.builder import TableBuilder, short_name
from iou_cli.formats.tables.cells import NumberReader
from iou_cli.formats.tables.fields import Fields, bare_fields, find_fields, positional_fields

YOLO_COLUMNS = "label,cx,cy,w,h"
_DELIMITERS = ("\t", ";", ",", "|", " ")
_TITLE_LINES = 30
_BLOCK_ROWS = 2048
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*")
csv.field_size_limit(2**31 - 1)  # an RLE or a polygon in a cell easily passes the default


@dataclass
class _Shape:
    delimiter: str
    fields: Fields
    first_line: int  # of data
    width: int
    has_header: bool = False
    format: str = "csv"


@dataclass
class _Text:
    """The file's lines; row r is `lines[starts[r]:ends[r]]`."""

    lines: list[str]
    shape: _Shape
    encoding: str
    starts: "array[int]" = field(default_factory=lambda: array("q"))
    ends: "array[int]" = field(default_factory=lambda: array("q"))

    def _raw(self, rows: list[int]) -> list[str]:
        lines, starts, ends = self.lines, self.starts, self.ends
        return [lines[at] if ends[row] == (at := starts[row]) + 1 else "".join(lines[at : ends[row]]) for row in rows]

    def records(self, rows: list[int]) -> list[dict[str, Any]]:
        fields = self.shape.fields
        if not fields.layout and not self.shape.has_header:
            return [{} for _ in rows]
        columns = [(name.strip(), at) for at, name in enumerate(fields.names) if name.strip() != "_"]
        numeric = [fields.names[at].strip() for at in (*fields.coordinates, fields.parts["score"])]
        records: list[dict[str, Any]] = []
        for cells in _split(self._raw(rows), self.shape.delimiter):
            record: dict[str, Any] = {name: cells[at] for name, at in columns if at < len(cells)}
            records.append(
                record | {name: float(record[name].replace(",", ".").replace("\u2212", "-")) for name in numeric}
            )
        return records

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        raw = self._raw(rows)
        if new_scores:
            raw = [
                self._rescored(line, new_scores[row]) if row in new_scores else line
                for row, line in zip(rows, raw, strict=True)
            ]
        return "".join([*self.lines[: self.shape.first_line], *raw]).encode(self.encoding)

    def _rescored(self, line: str, score: float) -> str:
        """Only the score's own characters change, so the other cells keep their quoting and spacing."""
        delimiter = re.escape(self.shape.delimiter)
        cell = r"\S+" if self.shape.delimiter == " " else rf' *"(?:[^"]|"")*"|[^{delimiter}\r\n]*'
        gap = r"\s+" if self.shape.delimiter == " " else delimiter
        lead = r"\s*" if self.shape.delimiter == " " else ""
        found = re.match(rf"{lead}(?:(?:{cell}){gap}){{{self.shape.fields.parts['score']}}}({cell})", line)
        assert found
        old = found[1].strip('" ')
        commas = "," in old or (self.shape.delimiter == ";" and "." not in line and "," in line)
        new = found[1].replace(old, repr(score).replace(".", "," if commas else "."))
        return line[: found.start(1)] + new + line[found.end(1) :]


def _split(lines: Any, delimiter: str) -> Any:
    if delimiter == " ":
        return map(str.split, lines)
    return csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)


def _lines(utf8: bytes) -> list[str]:
    """Split only at CR and LF, as CSV is, and in steps, between which Ctrl-C is heard."""
    file = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
    lines: list[str] = []
    while more := file.readlines(2**20):
        lines += more
    return lines


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(iter(_split([line], delimiter)), [])
    except csv.Error:
        return []


def read_delimited(data: bytes, source: str, options: BoxOptions, one_of_many: bool) -> BoxTable:
    """`one_of_many` is for a folder with a file an image, where an empty file is an image without objects."""
    with concerning(source):
        lines = _lines(as_utf8(data, options.encoding))
        if lines and not lines[-1].endswith(("\n", "\r")):
            lines[-1] += lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        shape = _find_shape(lines, options, one_of_many, source.lower().endswith(".txt") or source == "-")
    has_mark = options.encoding == "utf-8" and data.startswith(codecs.BOM_UTF8)
    text = _Text(lines, shape, "utf-8-sig" if has_mark else options.encoding)

    def locate(row: int) -> str:
        return f"{source}, line {text.starts[row] + 1}"

    builder = TableBuilder(source, shape.fields, options, locate, NumberReader(shape.delimiter == ";"))
    for columns in _blocks(text, source):
        builder.add(columns, len(columns[0]))
    table = builder.finish("tsv" if shape.format == "csv" and shape.delimiter == "\t" else shape.format)
    table.original = text
    if shape.format == "yolo":
        table.normalised, table.label_kind = True, "index"
        if len(table) and not -1 <= table.corners.min() <= table.corners.max() <= 2:
            row = int(abs(table.corners - 0.5).max(axis=1).argmax())
            raise InputError(f"{locate(row)}: YOLO coordinates run from 0 to 1. For another layout, give --columns.")
    if shape.width > len(shape.fields.names):
        table.warnings.append(
            f"--columns names {len(shape.fields.names)} of the {shape.width} columns; the last ones were skipped "
            f"in {short_name(source)}. Name each with _ to confirm."
        )
    return table


def _blocks(text: _Text, source: str) -> Iterator[Sequence[Sequence[str]]]:
    """The data as columns, a block of rows at a time, while noting which lines each row came from."""
    at = text.shape.first_line
    while at < len(text.lines):
        end = min(at + _BLOCK_ROWS, len(text.lines))
        if columns := _plain_columns(text.lines[at:end], text.shape):
            text.starts.frombytes(np.arange(at, end, dtype=np.int64).tobytes())
            text.ends.frombytes(np.arange(at + 1, end + 1, dtype=np.int64).tobytes())
        else:
            rows, end = _any_rows(text, at, end, source)
            columns = list(zip(*rows, strict=True))
        if columns:
            yield columns
        at = end


def _plain_columns(lines: list[str], shape: _Shape) -> list[Sequence[str]]:
    """Lines without quotes and of the right width, as nearly all are, split in one go. Otherwise nothing."""
    block, pitch = "".join(lines).replace("\r\n", "\n"), shape.width + 1
    if '"' in block:
        return []
    # NUL, which text never holds, becomes a cell of its own at each line's end.
    marked = block.replace("\n", f"{shape.delimiter}\0{shape.delimiter}")
    cells = marked.split() if shape.delimiter == " " else marked.split(shape.delimiter)[:-1]
    if len(cells) != pitch * len(lines) or cells[shape.width :: pitch].count("\0") != len(lines):
        return []
    columns: list[Sequence[str]] = [cells[column::pitch] for column in range(shape.width)]
    return columns if all(map(str.strip, columns[shape.fields.used[0]])) else []


def _any_rows(text: _Text, begin: int, end: int, source: str) -> tuple[list[list[str]], int]:
    """The rows that start before line `end`, without the blank ones, and the line after them."""
    shape, at, rows = text.shape, begin, []
    reader = _split(map(text.lines.__getitem__, range(begin, len(text.lines))), shape.delimiter)
    needed = max(shape.fields.used)
    while at < end:
        try:
            row = next(reader)
        except csv.Error as error:
            raise InputError(f"{source}, line {at + 1}: a quote is misplaced or never closed ({error}).") from None
        start, at = at, begin + reader.line_num if shape.delimiter != " " else at + 1
        if not any(map(str.strip, row)):
            continue
        if len(row) != shape.width:
            if len(row) <= needed or any(map(str.strip, row[shape.width :])):
                raise InputError(
                    f"{source}, line {start + 1}: {len(row)} columns where {shape.width} are expected, in "
                    f"{quoted(text.lines[start].strip())}. Fix the row; quote a cell that holds the separator."
                )
            row = (row + [""] * shape.width)[: shape.width]
        text.starts.append(start)
        text.ends.append(at)
        rows.append(row)
    return rows, at


def _find_shape(lines: list[str], options: BoxOptions, one_of_many: bool, may_be_yolo: bool) -> _Shape:
    filled = list(islice((at for at, line in enumerate(lines) if line.strip(" \t\r\n,;")), _TITLE_LINES))
    delimiters: tuple[str, ...] = _DELIMITERS
    if filled and (declared := re.fullmatch(r'"?sep=(.)"?[\r\n]+', lines[filled[0]], re.IGNORECASE)):
        delimiters, filled = (declared[1],), filled[1:]
    if not filled:
        if one_of_many:
            return _Shape(" ", bare_fields(4), len(lines), 4, format="yolo")
        raise InputError("the file is empty. A table without boxes still needs its header.")
    for at in filled:
        last_four = re.split(r"[\s,;]+", lines[at].strip())[-4:]
        if len(last_four) == 4 and all(map(_NUMBER.fullmatch, last_four)):
            break  # data already, so no header follows
        for delimiter in delimiters:
            cells = _cells(lines[at].removeprefix("# "), delimiter)
            fields = find_fields(cells, options.columns)
            # A title such as "bbox results" is words too, but names only one field.
            if fields and (fields.layout or ("bbox" in fields.parts and _heads_a_list(lines, at, fields, delimiter))):
                return _Shape(delimiter, fields, at + 1, len(cells), has_header=True)
    rows = [at for at in filled if not lines[at].startswith("#")] or filled
    return _headerless(lines, rows, delimiters, options, one_of_many, may_be_yolo)


def _heads_a_list(lines: list[str], header: int, fields: Fields, delimiter: str) -> bool:
    return delimiter != " " and (len(fields.used) > 1 or lines[header].strip('" \r\n') == fields.names[0])


def _headerless(
    lines: list[str], rows: list[int], delimiters: tuple[str, ...], options: BoxOptions, many: bool, may_be_yolo: bool
) -> _Shape:
    first = lines[rows[0]]
    delimiter = next((each for each in delimiters if len(_cells(first, each)) >= 4), delimiters[-1])
    if delimiter == "\t" and not any(" " in cell.strip() for cell in first.split("\t")) and may_be_yolo:
        delimiter = " "
    cells = _cells(first, delimiter)
    while cells and not cells[-1].strip() and len(cells) > 4:
        cells.pop()
    width, named = len(cells), positional_fields(options.columns)
    is_yolo = may_be_yolo and width in (5, 6) and _looks_like_yolo(cells, many)
    if named and not (is_yolo and width < len(named.names)):
        # One column too many is usually a score, which would shift the coordinates.
        if width < len(named.names) or (width == len(named.names) + 1):
            raise InputError(
                f"line {rows[0] + 1} has {width} columns, but --columns names {len(named.names)}. Name each one "
                "(_ skips one); give --columns twice if two inputs differ."
            )
        is_header = bool(named.coordinates) and all(cells[at].strip()[:1].isalpha() for at in named.coordinates)
        return _Shape(delimiter, named, rows[0] + is_header, width, format="columns")
    if is_yolo and (yolo := positional_fields(YOLO_COLUMNS + ",score" * (width - 5))):
        return _Shape(delimiter, yolo, rows[0], width, format="yolo")
    bare = width == 4 or (width == 5 and (options.box_format or not (many and may_be_yolo)))
    if bare and sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= 3 and _NUMBER.fullmatch(cells[0]):
        return _Shape(delimiter, bare_fields(width), rows[0], width)
    raise InputError(
        f"no box was found in line {rows[0] + 1}, {quoted(first.strip())}. It is not a header that names the corners "
        "(x1,y1,x2,y2 or x,y,w,h), four bare numbers or a YOLO row. Name the columns, as in --columns "
        "label,score,x,y,w,h."
    )


def _looks_like_yolo(cells: list[str], in_folder: bool) -> bool:
    if not all(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    label, *numbers = (float(cell.replace(",", ".")) for cell in cells)
    fractional = in_folder or any(number % 1 for number in numbers[:2])
    return label.is_integer() and fractional and all(-0.5 <= number <= 1.5 for number in numbers[:4])
