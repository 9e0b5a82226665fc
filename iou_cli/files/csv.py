"""Python's CSV reader, and names that a spreadsheet will not run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec, module_from_spec
from typing import Any

from iou_cli.errors import InputError

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


@cache
def _private_csv() -> Any:
    """A polygon in a cell easily passes the limit on a field's size. That limit is global, so this copy has its own."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


def split_cells(lines: Iterable[str], delimiter: str, strict: bool = True) -> Any:
    """A `csv.reader`. With a space for a delimiter, any run of blanks separates cells and quotes mean nothing."""
    if delimiter == " ":
        return map(str.split, lines)
    return _private_csv().reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)


def csv_error() -> type[Exception]:
    """What `split_cells` raises for a misplaced quote."""
    return _private_csv().Error


def spreadsheet_safe(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return "'" + text if _FORMULA_START.match(text) and not _NUMBER.fullmatch(text) else text


def without_guard(text: str) -> str:
    """Undoes `spreadsheet_safe`."""
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text, 1) else text


def records_under(lines: Sequence[str], heading: str, any_case: bool = False) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells by name, below the first line that holds `heading`."""
    spelled = str.lower if any_case else str
    start = next((at for at, line in enumerate(lines) if heading in spelled(line)), None)
    if start is None:
        raise InputError(f"there is no column {heading}. Check the format.")
    reader = split_cells(lines[start:], max(",;\t", key=lines[start].count))
    try:
        names = [spelled(name.strip()) for name in next(reader)]
        for cells in reader:
            if any(map(str.strip, cells[len(names) :])):
                raise InputError(
                    f"line {start + reader.line_num} has more cells than the header. Quote those with separators."
                )
            if any(map(str.strip, cells)):
                yield start + reader.line_num, dict(zip(names, [*cells, *[""] * len(names)], strict=False))
    except csv_error() as error:
        raise InputError(f"line {start + reader.line_num}: a quote is misplaced or never closed ({error}).") from None
