"""Writing outputs whole or not at all, and never over an input."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from iou_cli.errors import InputError, concerning, quoted

Content = bytes | Mapping[str, bytes]  # a file, or a folder's files by name

_unfinished: set[Path] = set()


def check_destination(path: Path, is_folder: bool) -> None:
    """Before the work starts, so that a mistyped path costs no waiting."""
    with concerning(path):
        if not path.resolve().parent.is_dir():
            raise InputError(f"the folder {path.parent} does not exist. Create it first.")
        if path.exists() and path.is_dir() != is_folder:
            raise InputError("this form is a folder of files." if is_folder else "this is a folder. Name a file.")


def write_all(outputs: Sequence[tuple[Path, Content]], inputs: Iterable[str]) -> None:
    """Everything is written beside its destination first, and moved into place only when all of it is there."""
    files: dict[Path, bytes] = {}
    for path, content in outputs:
        for target, data in [(path, content)] if isinstance(content, bytes) else _inside(path, content):
            # A device or a pipe keeps its name: it is written to, not replaced.
            target = target if _is_stream(target) else target.resolve()
            if target in files:
                raise InputError(f"{target} would be written twice. Give each output its own name.")
            files[target] = data
    _refuse_inputs(files, inputs)
    staged: dict[Path, Path] = {}
    try:
        for number, (target, data) in enumerate(files.items()):
            if not _is_stream(target):
                with concerning(target):
                    staged[target] = _stage(target, data, number)
        for target, data in files.items():
            with concerning(target):
                if target in staged:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    os.replace(staged[target], target)
                else:
                    target.write_bytes(data)
    finally:
        discard_unfinished()


def discard_unfinished() -> None:
    for path in list(_unfinished):
        with contextlib.suppress(OSError):
            path.unlink()
    _unfinished.clear()


def _is_stream(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _stage(target: Path, data: bytes, number: int) -> Path:
    if target.is_dir():
        raise InputError("this is a folder. Name a file.")
    folder = next(parent for parent in target.parents if parent.exists())
    _unfinished.add(temporary := folder / f".iou-{os.getpid()}-{number}.tmp")
    with open(temporary, "xb") as file:
        file.write(data)
    if target.exists():
        shutil.copymode(target, temporary)
    return temporary


def _inside(folder: Path, files: Mapping[str, bytes]) -> list[tuple[Path, bytes]]:
    for name in files:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"the name {quoted(name)} leads out of {folder}. Rename the image.")
    return [(folder / name, data) for name, data in files.items()]


def _refuse_inputs(targets: Iterable[Path], inputs: Iterable[str]) -> None:
    def identity(path: Path | str) -> tuple[int, int]:
        status = os.stat(path)
        return status.st_dev, status.st_ino

    if existing := {identity(target): target for target in targets if os.path.isfile(target)}:
        for path in inputs:
            if os.path.isfile(path) and (target := existing.get(identity(path))):
                raise InputError(f"{target} is an input, and inputs are never overwritten. Choose another name.")
