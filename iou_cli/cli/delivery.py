"""Where a result goes: planned before the work, so that a mistake costs no waiting, and delivered after it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from iou_cli.cli.console import GateFailed, print_warning, show, write_out
from iou_cli.errors import InputError, require_choice
from iou_cli.render.document import Detail
from iou_cli.render.forms import EXTENSIONS, FILE_ONLY, forms_of, render, summary

if TYPE_CHECKING:
    from iou_cli.render.result import Result


class Delivery:
    def __init__(
        self,
        command: str,
        form: str | None,
        as_json: bool,
        outputs: list[str] | None,
        tables: Mapping[str, str | None] | None = None,
        source: str | None = None,
    ) -> None:
        """`tables` maps further forms to their files. An output with the extension of `source` takes its shape."""
        form = "markdown" if form == "md" else form
        if as_json and form not in (None, "json"):
            raise InputError(f"--json and --format {form} disagree. Give one of them.")
        form, forms, paths = "json" if as_json else form, forms_of(command), [Path(each) for each in outputs or ()]
        require_choice("--format", form or "table", forms)
        extensions = {extension: each for extension, each in EXTENSIONS.items() if each in forms}
        writes_folder = source is not None and os.path.isdir(source)
        if source not in (None, "-"):
            extensions["" if writes_folder else Path(source or "").suffix.lower()] = "same"
        implied = [extensions.get(path.suffix.lower()) for path in paths]
        if form and len(paths) == 1 and (implied[0] != form or form not in ("json", "csv", "markdown")):
            if implied[0] not in (None, "table", "same", form) and form not in (
                "coco",
                "same",
                "images",
                "matches",
                "confusion",
            ):
                print_warning(f"--format overrides the extension, so {paths[0]} will hold {form}.")
            implied, form = [form], None
        if form in FILE_ONLY or (form == "same" and writes_folder):
            raise InputError(f"--format {form} cannot be printed. Give it with a single -o PATH.")
        self.printed, self.files = form or "table", []
        for path, own in zip(paths, implied, strict=True):
            if own is None:
                known = ", ".join(extension or "none (a folder)" for extension in extensions)
                raise InputError(f"{path}: `iou {command}` writes the extensions {known}. Use one, or give --format.")
            self.files.append((path, own))
        self.files += [(Path(path), own) for own, path in (tables or {}).items() if path is not None]
        for path, own in self.files:
            from iou_cli.files.output import check_destination

            check_destination(path, is_folder=own == "yolo" or (own == "same" and writes_folder))

    def deliver(self, result: "Result", detail: Detail | None = None) -> None:
        detail = detail or Detail()
        if self.files:
            from iou_cli.files.output import write_all

            write_all([(path, render(result, form, detail)) for path, form in self.files], result.inputs)
        if self.printed == "table":
            show(summary(result, detail._replace(rows=10) if self.files else detail))
        else:
            content = render(result, self.printed, detail)
            assert isinstance(content, bytes)
            write_out(content)
        # Last, where a long table cannot scroll them away.
        for warning in result.warnings:
            print_warning(warning)
        if not getattr(result, "passed", True):
            raise GateFailed
