"""Class names, labels and label maps, typed as an option or kept in a file."""

import csv
import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from iou_cli.errors import InputError, concerning, quoted
from iou_cli.files.text import parse_json, portable_text, read_text
from iou_cli.labels.rules import Palette
from iou_cli.labels.semantic import find_class
from iou_cli.measure.counts import VOID, check_class_count

PathLike: TypeAlias = str | os.PathLike[str]
ClassesOption: TypeAlias = int | PathLike | Sequence[str] | Mapping[int, str]
LabelsOption: TypeAlias = int | str | Iterable[int | str]
MapOption: TypeAlias = PathLike | Mapping[int, int | str | None]

INTEGER = re.compile(r"[-+]?\d{1,18}")
HEX_COLOUR = re.compile(r"#[0-9a-fA-F]{6}")
_SEPARATOR = re.compile(r"[\s,;:=]+")
ID_HEADINGS = ("id", "idx", "index", "class_id", "label_id", "value")
NAME_HEADINGS = ("name", "class", "class_name", "class_names", "label", "category")
_FILE_ENDINGS = (".txt", ".names", ".csv", ".tsv", ".json", ".yaml", ".yml")


def names_a_file(option: object) -> bool:
    if isinstance(option, str):
        return option.lower().endswith(_FILE_ENDINGS) or (not INTEGER.fullmatch(option) and os.path.isfile(option))
    return isinstance(option, os.PathLike)


def read_classes(option: ClassesOption, encoding: str = "utf-8") -> dict[int, str]:
    """Names by id, from a count, `a,b,c`, a list, a mapping or a file."""
    content: Any = option
    if names_a_file(option):
        path = Path(content)
        text = read_text(path, encoding)
        with concerning(path):
            return _numbered(_names_in_file(text, path.suffix.lower()))
    if isinstance(option, str):
        content = int(option) if INTEGER.fullmatch(option.strip()) else portable_text(option).split(",")
    if not isinstance(content, Iterable):
        check_class_count(count := whole_number(content))
        content = [str(index) for index in range(count)]
    return _numbered(content)


def _numbered(content: Any) -> dict[int, str]:
    if isinstance(content, Mapping):
        if not all(INTEGER.fullmatch(str(key)) for key in content):
            content = {value: key for key, value in content.items()}
        classes = {whole_number(key): str(name).strip() for key, name in content.items()}
    else:
        classes = {index: str(name).strip() for index, name in enumerate(content)}
    if not classes or not all(classes.values()):
        raise InputError("the classes must be a count above 0, names such as road,car,sky, or a file of names.")
    check_class_count(len(classes))
    return classes


def _names_in_file(text: str, extension: str) -> Any:
    if extension in (".json", ".yaml", ".yml"):
        content = parse_json(text.encode()) if extension == ".json" else _parse_yaml(text)
        if isinstance(content, dict):
            content = next((content[key] for key in ("names", "id2label", "categories") if key in content), content)
        if isinstance(content, list) and all(
            isinstance(item, dict) and {"id", "name"} <= set(item) for item in content
        ):
            content = {str(item["id"]): item["name"] for item in content}
        names = content.values() if isinstance(content, dict) else content
        if not isinstance(content, list | dict) or not all(isinstance(name, str | int) for name in names):
            raise InputError("expected a list of names, names by id, or a `names` entry that holds either.")
        return content
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    is_table = extension in (".csv", ".tsv")
    rows = split_rows(lines) if is_table else [_SEPARATOR.split(line, 1) for line in lines]
    heading = [cell.lower() for cell in rows[0]] if rows else []
    number, name = _column(heading, ID_HEADINGS), _column(heading, NAME_HEADINGS)
    # `name tag` and `label,0` are classes, not headings.
    is_heading = number is not None or (is_table and len(heading) > 1 and not any(map(INTEGER.fullmatch, heading)))
    if is_heading and name is not None:
        rows = [row + [""] * len(heading) for row in rows[1:]]
        return [row[name] for row in rows] if number is None else _by_id([(row[number], row[name]) for row in rows])
    for number, name in ((0, 1), (1, 0)):
        is_numbered = rows and all(len(row) == 2 and INTEGER.fullmatch(row[number]) for row in rows)
        # In `Grade 1`, `Grade 2`, the number is part of the name.
        if is_numbered and (is_table or number == 0 or len({row[name] for row in rows}) == len(rows)):
            return _by_id([(row[number], row[name]) for row in rows])
    return lines


def _by_id(rows: list[tuple[str, str]]) -> dict[int, str]:
    classes = {whole_number(number): name for number, name in rows}
    if len(classes) < len(rows):
        raise InputError("an id is listed twice. Give each class one line.")
    return classes


def _parse_yaml(text: str) -> Any:
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)  # builds only strings, lists and dicts, so a class `no` stays text
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"this is not valid YAML: {' '.join(str(error).split())[:200]}") from None


def split_rows(lines: list[str]) -> list[list[str]]:
    lines = [line for line in lines if not line.lower().startswith("sep=")]
    delimiter = max(",;\t", key="".join(lines).count)
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
    return [row for row in rows if any(row)]


def _column(heading: list[str], names: Sequence[str]) -> int | None:
    return next((heading.index(name) for name in names if name in heading), None)


def whole_number(value: Any) -> int:
    if isinstance(value, str) and INTEGER.fullmatch(value.strip()):
        return int(value)
    if hasattr(value, "__index__") and abs(operator.index(value)) < 2**62:
        return operator.index(value)
    raise InputError(f"{quoted(value)} is not a whole number.")


def read_colour(value: Any) -> int:
    if isinstance(value, str) and HEX_COLOUR.fullmatch(value):
        value = list(bytes.fromhex(value[1:]))
    channels = [whole_number(channel) for channel in value] if isinstance(value, list) else []
    if len(channels) != 3 or not all(0 <= channel <= 255 for channel in channels):
        raise InputError(f"{quoted(value)} is not a colour: #rrggbb, or three numbers from 0 to 255.")
    return channels[0] + 256 * channels[1] + 65536 * channels[2]


def read_label(value: Any, classes: Mapping[int, str], option: str) -> int:
    """A label typed as a number, a #rrggbb colour or a class name."""
    if not isinstance(value, str) or INTEGER.fullmatch(value := value.strip()):
        with concerning(option):
            return whole_number(value)
    return read_colour(value) if HEX_COLOUR.fullmatch(value) else find_class(portable_text(value), classes, option)


def read_ignore(option: LabelsOption, classes: Mapping[int, str], colours: Palette | None = None) -> tuple[int, ...]:
    """`none` ignores nothing."""
    given = [option] if isinstance(option, str) or not isinstance(option, Iterable) else list(option)
    values = [part for each in given for part in (each.split(",") if isinstance(each, str) else [each])]
    if any(isinstance(value, str) and value.lower() == "none" for value in values):
        if len(values) > 1:
            raise InputError("--ignore none cannot be given together with values to ignore.")
        return ()
    labels = [read_label(value, classes, "--ignore") for value in values]
    class_of = colours.class_of if colours else {}
    found = {
        class_of.get(label, label) if str(value).startswith("#") else label
        for value, label in zip(values, labels, strict=True)
    }
    return tuple(sorted(found - {VOID}))


def read_map(option: MapOption, classes: Mapping[int, str], flag: str, encoding: str = "utf-8") -> dict[int, int]:
    """From `7=0,8=1,3=ignore`, a mapping, or a file of such entries, two columns or a JSON object."""
    content: Any = option
    if names_a_file(option):
        flag, content = str(option), read_text(Path(content), encoding)
        if content.lstrip().startswith("{"):
            with concerning(flag):
                content = parse_json(content.encode())
    entries = list(content.items()) if isinstance(content, Mapping) else _map_entries(content, flag)
    label_map: dict[int, int] = {}
    for source, target in entries:
        is_void = target is None or (isinstance(target, str) and target.strip().lower() == "ignore")
        new = VOID if is_void else read_label(target, classes, flag)
        if label_map.setdefault(read_label(source, classes, flag), new) != new:
            raise InputError(f"{flag}: {quoted(source)} is mapped twice, to different labels.")
    if not label_map:
        raise InputError(f"{flag}: the map is empty. Write it as 7=0,8=1,3=ignore.")
    return label_map


def _map_entries(text: str, flag: str) -> list[tuple[str, str]]:
    lines = [line.strip() for line in text.splitlines() if not line.startswith(("# ", "sep="))]
    pieces = [piece.strip() for line in lines for piece in (line.split(",") if "=" in line else [line])]
    entries = []
    for index, piece in enumerate(piece for piece in pieces if piece.strip(",;")):
        parts = [part.strip('" ') for part in re.split(r"\s*[=:,;]\s*|\s+", piece, maxsplit=1)]
        if len(parts) != 2:
            raise InputError(f"{flag}: {quoted(piece)} is not a file or an entry such as 7=0 or 3=ignore.")
        if index or "=" in piece or re.search(r"[\d#]", piece):  # else a header
            entries.append((parts[0], parts[1]))
    return entries
