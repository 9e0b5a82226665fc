"""Any box source: a file, a folder or standard input. It picks the reader."""

import os
from pathlib import Path

import numpy as np

from iou_cli.dataset.box_folders import NAME_FILES, box_files_in, join_tables, name_after_file
from iou_cli.errors import InputError, concerning, listed
from iou_cli.files.folders import MASK_EXTENSIONS, single_file
from iou_cli.files.text import as_utf8, read_bytes
from iou_cli.formats.delimited import read_delimited
from iou_cli.formats.markdown import markdown_as_csv
from iou_cli.formats.objects import BoxOptions, BoxTable, Label
from iou_cli.formats.tables.builder import short_name
from iou_cli.labels.lists import PathLike, read_classes

_JSON_LINES = (".jsonl", ".ndjson")


def holds_masks(source: PathLike) -> bool:
    path = Path(source)
    return not box_files_in(path) if os.path.isdir(path) else path.suffix.lower() in MASK_EXTENSIONS


def read_boxes(source: PathLike, options: BoxOptions) -> BoxTable:
    path = Path(source)
    if str(source).lstrip().startswith(("[", "{")) and str(source).rstrip()[-1] in "]}" and not os.path.exists(path):
        table = _read_json(str(source).encode(errors="replace"), "typed boxes", options)
    elif os.path.isdir(path):
        table = _read_folder(path, options)
    else:
        if path.suffix.lower() in MASK_EXTENSIONS and os.path.exists(path):
            raise InputError(f"{path} is a mask, not a box file. `iou boxes-from-masks` makes boxes of it.")
        table = _read_file(path, options, one_of_many=False)
        table.files = [str(path)]
        if table.format in ("yolo", "voc") and str(path) != "-":
            name_after_file(table, single_file(path), in_folder=False)
    if table.format == "yolo":
        _check_yolo_order(table)
    _name_labels(table, path, options)
    if options.coordinates != "auto":
        table.normalised = options.coordinates == "normalised"
    return table


def _read_folder(folder: Path, options: BoxOptions) -> BoxTable:
    if not (files := box_files_in(folder)):
        raise InputError(f"{folder}: there is no box file in this folder. Expected a .txt or .xml file an image.")
    tables = [_read_file(folder / os.path.relpath(file.path, folder), options, one_of_many=True) for file in files]
    for table, file in zip(tables, files, strict=True):
        name_after_file(table, file, in_folder=True)
    return join_tables(str(folder), files, tables)


def _read_file(path: Path, options: BoxOptions, one_of_many: bool) -> BoxTable:
    data, source, extension = read_bytes(path), str(path), path.suffix.lower()
    start = data[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if data.startswith((b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"PAR1")):
        raise InputError(f"{source} is a picture, an archive or a workbook, not a box file. Save it as CSV or JSON.")
    if not start and not data.strip() and not (one_of_many and extension == ".txt"):
        raise InputError(f"{source}: the file is empty. For no boxes, write a header alone, or [] in JSON.")
    if extension == ".md":
        return read_delimited(markdown_as_csv(data), source, options, one_of_many)
    if extension not in (".csv", ".tsv"):
        if start == b"<" or extension == ".xml":
            from iou_cli.formats.voc import read_voc

            return read_voc(data, source, options)
        if start in (b"[", b"{") or extension in (".json", *_JSON_LINES):
            return _read_json(data, source, options)
    return read_delimited(data, source, options, one_of_many)


def _read_json(data: bytes, source: str, options: BoxOptions) -> BoxTable:
    from iou_cli.formats import coco, json_records

    with concerning(source):
        data = as_utf8(data, options.encoding)
    by_line = source.lower().endswith(_JSON_LINES) or json_records.is_json_lines(data)
    table = None if by_line or "=" in (options.columns or "") else coco.read_usual_coco(data, source)
    if table is None:
        with concerning(source):
            document = json_records.parse_document(data, by_line)
        table = json_records.read_records(document, source, options, "json-lines" if by_line else "json")
        if coco.has_catalogue(document):
            table = coco.with_catalogue(table, document.get("images"), document.get("categories"))
    if options.keep_original:
        table.original = json_records.JsonOriginal(data, by_line, table.fields.get("score"), options.encoding)
    if not options.with_masks:
        table = coco.with_boxes(table)
        table.segmentations = None
    return table


def _check_yolo_order(table: BoxTable) -> None:
    """Some tools write the score second. Read as YOLO, many of those boxes stick out of their images."""
    if table.scores is None or len(table) < 5:
        return
    centres, sizes = (table.corners[:, :2] + table.corners[:, 2:]) / 2, table.corners[:, 2:] - table.corners[:, :2]
    other_centres, other_sizes = np.c_[centres[:, 1], sizes[:, 0]], np.c_[sizes[:, 1], table.scores]
    as_read, otherwise = (
        (np.abs(c - 0.5) + s / 2 > 0.52).any(axis=1).mean() for c, s in ((centres, sizes), (other_centres, other_sizes))
    )
    if as_read > 0.25 and otherwise < as_read / 3:
        table.warnings.append(
            f"{short_name(table.source)}: read as YOLO (label cx cy w h score), {as_read:.0%} of the boxes leave their "
            "image. If the score comes second, give --columns label,score,cx,cy,w,h."
        )


def _name_labels(table: BoxTable, path: Path, options: BoxOptions) -> None:
    """Names from --names, or from the list that lies with a YOLO folder, for labels that are bare numbers."""
    if not table.labels or any(label.name for label in table.labels):
        return
    names, origin = options.names, "--names"
    folders = [path, path.parent] if os.path.isdir(path) else [path.parent]
    if table.format == "yolo" and "labels" in (path.name, path.parent.name):
        folders.append(path.parent.parent)
    lists = (folder / name for folder in folders for name in NAME_FILES if table.format == "yolo")
    if beside := next((each for each in lists if each.is_file()), None):
        table.files.append(str(beside))
        own = read_classes(beside, options.encoding)
        if names is None:
            names, origin = own, beside.name
        elif own != names:
            table.warnings.append(
                f"{short_name(table.source)} was named by --names, though {beside.name} beside it lists other names. "
                "Give --names twice to name each input separately."
            )
    if names is None:
        return
    if unnamed := sorted(label.id for label in table.labels if label.id is not None and label.id not in names):
        raise InputError(
            f"{table.source} uses class {listed(unnamed)}, but {origin} names only {min(names)} to {max(names)}. "
            "Check that the list is the model's, and whether its ids start at 0 or 1."
        )
    position = {number: index for index, number in enumerate(sorted(names))}
    table.label = np.array([position.get(label.id or 0, 0) for label in table.labels], np.int64)[table.label]
    table.labels, table.declares_labels = [Label(number, names[number]) for number in sorted(names)], True
    table.fields["names"] = origin
