"""Listing the files of a folder, the same way on every machine."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from iou_cli.errors import InputError, concerning
from iou_cli.files.text import portable_text

MASK_EXTENSIONS = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg", ".gif", ".npy")
PHOTO_EXTENSIONS = (*MASK_EXTENSIONS[:-1], ".webp", ".ppm", ".pgm", ".jp2", ".jfif", ".avif")


class File(NamedTuple):
    name: str  # relative to the folder given, with forward slashes
    path: str  # absolute, so that a cluster's workers find it


def single_file(path: Path) -> File:
    return File(portable_text(path.name), os.path.abspath(path))


def list_files(folder: Path, extensions: Collection[str]) -> list[File]:
    """Everything below `folder` with one of the extensions, by name. Hidden files and folders are left out."""
    found: list[File] = []
    endings = tuple(extensions)

    def walk(path: str, prefix: str, ancestors: frozenset[str]) -> None:
        if (real := os.path.realpath(path)) in ancestors:  # a link that loops
            return
        with concerning(path):
            entries = list(os.scandir(path))
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                walk(entry.path, f"{prefix}{entry.name}/", ancestors | {real})
            elif entry.name.lower().endswith(endings):
                found.append(File(portable_text(prefix + entry.name), entry.path))

    walk(os.path.abspath(folder), "", frozenset())
    return sorted(found)


def list_masks(path: Path) -> list[File]:
    """A folder's masks, or the one file given."""
    if not path.is_dir():
        with concerning(path):
            path.stat()
        return [single_file(path)]
    if files := list_files(path, MASK_EXTENSIONS):
        return files
    raise InputError(f"{path}: there is no mask in this folder. Masks end in {', '.join(MASK_EXTENSIONS)}.")
