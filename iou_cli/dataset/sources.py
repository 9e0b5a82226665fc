"""Any source of boxes: a file, a folder or standard input."""

import os
from pathlib import Path

from iou_cli.dataset.box_folders import box_files_in, join_files, named_after
from iou_cli.dataset.segmentations import as_boxes
from iou_cli.errors import InputError
from iou_cli.files.folders import MASK_EXTENSIONS, single_file
from iou_cli.files.text import read_bytes
from iou_cli.formats.base import BoxRules, Format, InputFile, with_class_names
from iou_cli.formats.objects import Source
from iou_cli.formats.registry import format_of
from iou_cli.options.declare import PathLike


def holds_masks(given: PathLike) -> bool:
    path = Path(given)
    return not box_files_in(path) if os.path.isdir(path) else path.suffix.lower() in MASK_EXTENSIONS


def read_boxes(given: PathLike, rules: BoxRules) -> Source:
    path, text = Path(given), str(given).strip()
    if text.startswith(("[", "{")) and text.endswith(("]", "}")) and not os.path.exists(path):
        source, own_format = _read(InputFile("typed boxes", text.encode(errors="replace"), rules))
    elif os.path.isdir(path):
        source, own_format = _read_folder(path, rules)
    else:
        source, own_format = _read_file(path, rules)
    source = own_format.complete(source, path, rules)
    if rules.names is not None:
        source = with_class_names(source, rules.names, "--names")
    if rules.coordinates != "auto":
        source = source.with_reading(normalised=rules.coordinates == "normalised")
    return source


def _read(file: InputFile) -> tuple[Source, Format]:
    own_format = format_of(file)
    source = own_format.read(file)
    if source.objects.segmentations is not None and not file.rules.with_masks:
        source = as_boxes(source)
    return source, own_format


def _read_file(path: Path, rules: BoxRules) -> tuple[Source, Format]:
    if path.suffix.lower() in MASK_EXTENSIONS and os.path.exists(path):
        raise InputError(f"{path} is a mask, not a box file. `iou boxes-from-masks` makes boxes of it.")
    source, own_format = _read(InputFile(str(path), read_bytes(path), rules))
    if own_format.describes_one_image and str(path) != "-" and not source.objects.names_images:
        source = named_after(single_file(path), source).with_reading(named_by_file=True)
    return source.with_reading(files=(str(path),)), own_format


def _read_folder(folder: Path, rules: BoxRules) -> tuple[Source, Format]:
    files = box_files_in(folder)
    if not files:
        raise InputError(
            f"{folder}: there is no box file in this folder. Expected one .txt or .xml file for each image."
        )
    parts = []
    for file in files:
        path = folder / os.path.relpath(file.path, folder)
        source, own_format = _read(InputFile(str(path), read_bytes(path), rules, in_folder=True))
        if len(source.objects.images) == 1 and (own_format.describes_one_image or not source.objects.names_images):
            source = named_after(file, source)
        parts.append((source, own_format))
    _, own_format = next((part for part in parts if len(part[0])), parts[0])
    return join_files(str(folder), files, [source for source, _ in parts]), own_format
