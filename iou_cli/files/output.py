"""Writing outputs whole or not at all, and never over an input."""

import contextlib
import os
import shutil
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from iou_cli.errors import InputError, concerning, quoted

Content = bytes | Mapping[str, bytes]  # a file, or a folder's files by name

# Held while anything on disk changes. An interrupt waits for it, and then removes what is unfinished.
_changing = threading.Lock()
_unfinished: set[Path] = set()


def check_destination(path: Path, is_folder: bool) -> None:
    """Before the work starts, so that a mistyped path costs no waiting."""
    with concerning(path):
        with contextlib.suppress(FileNotFoundError):
            os.stat(path)  # for the error of a link that points to itself
        if not _real(path).parent.is_dir():
            raise InputError(f"the folder {path.parent} does not exist. Create it first.")
        if path.exists() and path.is_dir() != is_folder:
            raise InputError("this form is a folder of files." if is_folder else "this is a folder. Name a file.")


def write_all(outputs: Sequence[tuple[Path, Content]], inputs: Iterable[str], to_delete: Sequence[Path] = ()) -> None:
    """Everything is written beside its destination first, and moved into place only when all of it is there."""
    files: dict[Path, bytes] = {}
    for path, content in outputs:
        for target, data in [(path, content)] if isinstance(content, bytes) else _inside(path, content):
            # A device or a pipe keeps its name: it is written to, not replaced.
            target = target if _is_stream(target) else _real(target)
            if target in files:
                raise InputError(f"{target} would be written twice. Give each output its own name.")
            files[target] = data
    _refuse_inputs([*files, *to_delete], inputs)
    try:
        staged = {
            target: _stage(target, data, n) for n, (target, data) in enumerate(files.items()) if not _is_stream(target)
        }
        for target in files.keys() - staged.keys():
            with concerning(target):
                target.write_bytes(files[target])
        with _changing:
            _commit(staged, to_delete)
    finally:
        with _changing:
            _discard_unfinished()


def abandon() -> None:
    """For a process that is about to end: nothing unfinished stays, and nothing more is written."""
    _changing.acquire()
    _discard_unfinished()


def _commit(staged: Mapping[Path, Path], to_delete: Sequence[Path]) -> None:
    """Old files are moved aside first, so that every step can be undone if a later one fails."""
    with contextlib.ExitStack() as undo:
        for n, target in enumerate([*to_delete, *staged]):
            with concerning(target):
                for folder in reversed([parent for parent in target.parents if not parent.exists()]):
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                if os.path.lexists(target):
                    old = target.with_name(f".iou-{os.getpid()}-{n}.old")
                    os.replace(target, old)
                    _unfinished.add(old)
                    undo.callback(os.replace, old, target)
                if target in staged:
                    os.replace(staged[target], target)
                    undo.callback(target.unlink)
        undo.pop_all()


def _discard_unfinished() -> None:
    for path in _unfinished:
        with contextlib.suppress(OSError):
            path.unlink()
    _unfinished.clear()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_stream(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _stage(target: Path, data: bytes, number: int) -> Path:
    with concerning(target), _changing:
        if target.is_dir():
            raise InputError("this is a folder. Name a file.")
        temporary = next(parent for parent in target.parents if parent.exists()) / f".iou-{os.getpid()}-{number}.tmp"
        _unfinished.add(temporary)
        with open(temporary, "xb") as file:
            file.write(data)
        if target.exists():
            shutil.copymode(target, temporary)
    return temporary


def _inside(folder: Path, files: Mapping[str, bytes]) -> list[tuple[Path, bytes]]:
    for name in files:
        if not _real(folder / name).is_relative_to(_real(folder)):
            raise InputError(f"the name {quoted(name)} leads out of {folder}. Rename the image.")
    return [(folder / name, data) for name, data in files.items()]


def _refuse_inputs(targets: Iterable[Path], inputs: Iterable[str]) -> None:
    existing = {_identity(target): target for target in targets if os.path.isfile(target)}
    for path in inputs if existing else ():
        try:  # standard input may be a file that the shell has opened
            identity = _identity(sys.stdin.fileno() if path == "-" else path)
        except OSError:
            continue
        if identity in existing:
            raise InputError(
                f"{existing[identity]} is an input, and inputs are never overwritten. Choose another name."
            )


def _identity(path: Path | str | int) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino
