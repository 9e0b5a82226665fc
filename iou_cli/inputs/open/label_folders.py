"""A folder of label files: which of its files are read, and what is said of the rest. `shape_folders.py` reads them."""

import os
from collections.abc import Set
from pathlib import Path

from iou_cli.errors import InputError, counted, listed
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.formats.box_rules import BoxRules
from iou_cli.formats.registry import PHOTO_EXTENSIONS
from iou_cli.inputs.name_parts import before_last_dot, extension_of, folder_of
from iou_cli.inputs.open.folder_contents import is_about_the_folder, photos_beside, sort_folder
from iou_cli.inputs.open.folder_names import splits_of
from iou_cli.inputs.open.shape_folders import load_files, read_files
from iou_cli.inputs.open.unread_formats import unread_format_findings
from iou_cli.objects.source import Source

_MOST_UNUSED_FILES = 20  # that `iou inspect` is told of


def read_folder(folder: Path, rules: BoxRules, only: Set[str] | None) -> Source:
    """The objects of all its label files, or of those that `only` names."""
    label_files, others = sort_folder(folder, rules.input_format)
    if not label_files:
        raise InputError(
            f"{folder}: there is no box file in this folder. Expected one .txt, .xml or .json file for each image."
        )

    if only is not None:
        label_files = [file for file in label_files if file.name in only]

    splits = splits_of([file.name for file in label_files])
    source, file_format = read_files(load_files(folder, label_files, splits, rules), str(folder))

    source = source.with_reading(needs_a_split=any(splits))
    if not all(info.size for info in source.objects.images):
        source = source.with_reading(photos=tuple(photos_beside(folder, others)))

    source = file_format.complete(source, folder, rules)

    used = {os.path.abspath(path) for path in source.reading.companions}  # such as classes.txt
    unread = [file for file in others if file.path not in used]
    unread_names = [file.name for file in unread if not file.name.lower().endswith(PHOTO_EXTENSIONS)]
    source = source.with_unused(*(f"file {name}" for name in unread_names[:_MOST_UNUSED_FILES]))
    source = source.warned(*_unread_file_findings(source, label_files, unread_names))
    return source.warned(*unread_format_findings(folder, label_files))


def _unread_file_findings(source: Source, label_files: list[File], unread_names: list[str]) -> list[Finding]:
    """A warning of label files in another format than the one that was read, whose images may now be missing."""
    has_a_file_for_each_image = len(source.objects.images) == len(label_files)
    if not unread_names or not has_a_file_for_each_image:
        return []

    _, read_extension = os.path.splitext(label_files[0].name)
    read_stems = {before_last_dot(file.name) for file in label_files}
    read_folders = {folder_of(file.name) for file in label_files}
    left_out = []
    for name in unread_names:
        is_of_an_unread_image = not name.endswith(read_extension) and before_last_dot(name) not in read_stems
        if is_of_an_unread_image and folder_of(name) in read_folders and not is_about_the_folder(name):
            left_out.append(name)
    if not left_out:
        return []

    message = (
        f"{source.reading.name}: its {extension_of(label_files[0].name)} files were read, and "
        f"{counted(len(left_out), 'file')} of another kind "
        f"left out ({listed(left_out, 3)}). Keep each format in a folder of its own."
    )
    return [Finding("other-files-left-out", message)]
