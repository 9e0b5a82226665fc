"""Cells of a table or values of a JSON record as numbers, flags and names."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, quoted
from iou_cli.files.csv import without_guard

# 1,234 may be a thousand and more, or one and a bit. 0,234 and 12,5 cannot be thousands.
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}") for mark in ",."}
_ID = re.compile(r"-?[0-9]{1,18}(\.0+)?")
_WRAPPED = re.compile(r"(?:tensor|np\.\w+)\(([^(),]+)\)")
_FLAGS = dict.fromkeys(("1", "1.0", "true", "yes", "difficult"), True) | dict.fromkeys(
    ("0", "0.0", "-1", "false", "no", "", "none", "unspecified"), False
)

Where = Callable[[int], str]  # names the cell at a position


class NumberReader:
    """Reads one file's numbers. Decimal commas are fine once the file shows that they are not thousands."""

    def __init__(self, commas_are_decimal: bool = False) -> None:
        self._by_delimiter = commas_are_decimal
        self._comma_is_decimal = False
        self._doubts: dict[str, str] = {}

    def read(self, cells: Sequence[Any] | Array, where: Where, optional: bool = False) -> Array:
        """An empty cell is NaN if `optional`, and otherwise an error."""
        if isinstance(cells, np.ndarray):  # read and checked already
            return cells
        if optional and len(cells) and cells[0] is None and all(cell is None for cell in cells):
            return np.full(len(cells), np.nan)
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
            if np.isfinite(values).all() and not self._needs_a_closer_look(cells):
                return values
        except (ValueError, TypeError, OverflowError):
            pass
        return np.array([self._one(cell, index, where, optional) for index, cell in enumerate(cells)], np.float64)

    @property
    def doubts_points(self) -> bool:
        """Whether a point may be a thousands separator in this file."""
        return self._by_delimiter or self._comma_is_decimal

    def finish(self) -> None:
        comma, point = self._doubts.get(","), self._doubts.get(".")
        decimal_commas = self._comma_is_decimal or (self._by_delimiter and comma)
        doubt = point if decimal_commas else comma
        if doubt:
            raise InputError(f"{doubt} may be a decimal or have a thousands separator. Save plain numbers like 1234.5.")

    def _needs_a_closer_look(self, cells: Sequence[Any]) -> bool:
        try:
            text = "".join(cells)
        except TypeError:
            return bool in set(map(type, cells))
        return "_" in text or (self.doubts_points and "." in text)

    def _one(self, cell: Any, index: int, where: Where, optional: bool) -> float:
        text = "" if cell is None else str(cell).strip()
        if not text:
            if optional:
                return np.nan
            raise InputError(f"{where(index)} is empty. Fill it in or remove the row; 0,0,0,0 marks an empty image.")
        try:
            value = plain_number(text)
        except ValueError:
            raise InputError(f"{where(index)} is {quoted(cell)}, which is not a number. Fix or remove it.") from None
        if not np.isfinite(value):
            raise InputError(f"{where(index)} is {quoted(cell)}; NaN and infinity are not usable. Fix or remove it.")
        mark = "," if "," in text else "."
        if isinstance(cell, str) and _GROUPED[mark].fullmatch(text):
            self._doubts.setdefault(mark, f"{where(index)} is {quoted(cell)}, which")
        elif mark == ",":
            self._comma_is_decimal = True
        return value


def read_flags(cells: Sequence[Any], where: Where) -> Array:
    flags = [_FLAGS.get(str(cell).strip().lower()) for cell in cells]
    if None in flags:
        raise InputError(f"{where(flags.index(None))} is {quoted(cells[flags.index(None)])}; write 0 or 1.")
    return np.array(flags, bool)


def as_name(cell: Any) -> str:
    """Names and ids are text. The guard that `spreadsheet_safe` adds comes off again."""
    if type(cell) is int or (type(cell) is float and cell.is_integer()):
        return str(int(cell))
    return "" if cell is None else without_guard(str(cell).strip())


def as_id(text: str) -> int | None:
    """`7`, `007` and pandas' `7.0` are all the id 7."""
    return int(text.partition(".")[0]) if _ID.fullmatch(text) else None


def image_size(width: Any, height: Any) -> tuple[int, int] | None:
    """None unless both are whole numbers above 0. Tools write 0 or nothing where they do not know."""
    sides = [side if type(side) is int else as_id(as_name(side)) or 0 for side in (width, height)]
    return (sides[0], sides[1]) if min(sides) > 0 else None


def plain_number(text: str) -> float:
    """A number as people and scripts print it: 0,5 or 50%, or tensor(0.5) and np.float32(0.5)."""
    wrapped = _WRAPPED.fullmatch(text)
    text = (wrapped[1] if wrapped else text).replace(",", ".").replace("_", "?").replace("\u2212", "-")
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def is_number(text: str) -> bool:
    try:
        return math.isfinite(plain_number(text.strip()))
    except ValueError:
        return False
