"""Listing the files of a folder, the same way on every machine."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from iou_cli.errors import InputError, concerning
from iou_cli.files.text import portable_text

_SMALL_FILE_BYTES = 2**20


class File(NamedTuple):
    """An input file that has been found, and not yet opened."""

    name: str  # relative to the folder that the user gave, with forward slashes
    path: str  # absolute, so that a cluster's workers find it
    time_point: int | None = None  # from 0, where it stands for one image of a time-lapse


def single_file(path: Path) -> File:
    """The `File` for a path that the user gave directly, and not by its folder."""
    return File(name=portable_text(path.name), path=os.path.abspath(path))


def list_files(folder: Path, extensions: Collection[str]) -> list[File]:
    """The files at any depth below `folder` that have one of the lower-case `extensions`, sorted by name.

    Hidden files and folders are left out. Symbolic links are followed.
    """
    files = _files_below(os.path.abspath(folder), tuple(extensions), name_prefix="", ancestors=frozenset())
    return sorted(files)


def _files_below(folder: str, extensions: tuple[str, ...], name_prefix: str, ancestors: frozenset[str]) -> list[File]:
    """The matching files of `folder` and its subfolders. `ancestors` has the real paths of the folders above it."""
    real_folder = os.path.realpath(folder)
    if real_folder in ancestors:  # a link that loops
        return []
    with concerning(folder):
        entries = list(os.scandir(folder))

    files = []
    for entry in entries:
        # macOS adds __MACOSX to zip archives, with a file of metadata for each real one.
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        name = name_prefix + entry.name

        # The entry knows its own type without a system call, but would raise for a link that points to itself.
        is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
        if is_folder:
            files += _files_below(entry.path, extensions, name + "/", ancestors | {real_folder})
        elif entry.name.lower().endswith(extensions):
            if not entry.is_file(follow_symlinks=False):
                refuse_a_pipe(entry.path)
            files.append(File(portable_text(name), entry.path))
    return files


def refuse_a_pipe(path: str) -> None:
    """Raise if `path` exists and is no regular file. Opening a pipe would wait for ever if nothing writes to it."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{path} is a pipe or a device, not a file. Remove it, or save its content as a file.")


def are_small_files(paths: Iterable[str | os.PathLike[str]]) -> bool:
    """Whether each is a file that is read so quickly that a second thread would cost more than it saves."""
    return all(os.path.isfile(path) and os.path.getsize(path) < _SMALL_FILE_BYTES for path in paths)
