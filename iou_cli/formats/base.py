"""The interface of a format, and the file that it is given."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal
from xml.etree.ElementTree import Element

import msgspec
import numpy as np

from iou_cli.errors import InputError, concerning, listed
from iou_cli.files.json import has_json_lines, leading_json_object, parse_json, parse_json_lines
from iou_cli.files.output import Content
from iou_cli.files.text import as_utf8
from iou_cli.formats.objects import Label, Objects, Source
from iou_cli.formats.tables.lines import TextLines
from iou_cli.labels.class_lists import read_classes
from iou_cli.options.declare import for_input
from iou_cli.options.reading import BoxOptions

_JSON_LINES = (".jsonl", ".ndjson")
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])


@dataclass(frozen=True)
class BoxRules:
    """The options that bear on reading one input."""

    box_format: str | None = None
    columns: str | None = None
    names: Mapping[int, str] | None = None
    coordinates: str = "auto"
    encoding: str = "utf-8"
    with_masks: bool = False
    keep_original: bool = False

    @staticmethod
    def of(options: BoxOptions, side: int) -> "BoxRules":
        names: Any = for_input(options.names, side)
        is_open = names is None or (isinstance(names, str) and names in ("", "auto"))
        return BoxRules(
            for_input(options.box_format, side),
            for_input(options.columns, side),
            None if is_open else read_classes(names, options.encoding_of(side)),
            for_input(options.coordinates, side) or "auto",
            options.encoding_of(side),
        )


@dataclass(eq=False)
class InputFile:
    """A file's bytes, and each way of parsing them. A parse happens at most once, however many formats ask."""

    path: str
    data: bytes
    rules: BoxRules
    in_folder: bool = False  # one of many, where an empty file is an image without objects

    @cached_property
    def extension(self) -> str:
        return os.path.splitext(self.path)[1].lower()

    @cached_property
    def syntax(self) -> Literal["json", "xml", "markdown", "table"]:
        start = self.data[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
        if self.extension == ".md":
            return "markdown"
        if self.extension in (".csv", ".tsv"):
            return "table"
        if start == b"<" or self.extension == ".xml":
            return "xml"
        return "json" if start in (b"[", b"{") or self.extension in (".json", *_JSON_LINES) else "table"

    @cached_property
    def utf8(self) -> bytes:
        with concerning(self.path):
            return as_utf8(self.data, self.rules.encoding)

    @cached_property
    def lines(self) -> TextLines:
        utf8 = self.utf8
        with concerning(self.path):
            return TextLines(utf8, self.rules.columns)

    @cached_property
    def xml(self) -> "Element":
        from iou_cli.files.xml import parse_xml

        with concerning(self.path):
            return parse_xml(self.data, self.rules.encoding)

    @cached_property
    def is_json_lines(self) -> bool:
        return self.extension in _JSON_LINES or has_json_lines(self.utf8)

    @cached_property
    def json(self) -> Any:
        """JSON Lines gives the list of its lines."""
        utf8, by_line = self.utf8, self.is_json_lines
        with concerning(self.path):
            return parse_json_lines(utf8) if by_line else parse_json(utf8)

    @cached_property
    def json_keys(self) -> Collection[str]:
        """The keys of a JSON object, without the cost of building its values. Any other file has none."""
        if self.syntax != "json" or self.is_json_lines or not re.match(rb"\s*\{", self.utf8):
            return ()
        with concerning(self.path):
            return parse_json(self.utf8, _MEMBERS).keys()

    @cached_property
    def first_record(self) -> dict[str, Any]:
        """The first object of a JSON list or of JSON Lines, without parsing the rest. Any other file gives {}."""
        if self.syntax != "json":
            return {}
        start = re.match(rb"\s*(?=\{)" if self.is_json_lines else rb"\s*\[\s*(?=\{)", self.utf8)
        return leading_json_object(self.utf8, start.end()) if start else {}


class Format(ABC):
    """One way of keeping objects in files. `registry.py` lists the formats."""

    name: ClassVar[str]
    extensions: ClassVar[tuple[str, ...]]  # by which a folder is searched for its files
    describes_one_image: ClassVar[bool] = False  # so that a file's own name names the image
    writes: ClassVar[Literal["file", "folder"] | None] = None

    @abstractmethod
    def recognises(self, file: InputFile) -> bool:
        """Whether the file is of this format. It should be quick, and need not check the whole file."""

    @abstractmethod
    def read(self, file: InputFile) -> Source:
        """The objects of one file."""

    def complete(self, source: Source, path: Path, rules: BoxRules) -> Source:
        """What is done once for a whole input, be it one file or a folder of them."""
        return source

    def write(self, objects: Objects) -> Content:
        """For a format that sets `writes`. The objects have named images with sizes, and named labels."""
        raise NotImplementedError


def with_class_names(source: Source, names: Mapping[int, str], origin: str) -> Source:
    """Name the labels, if they are bare numbers. `origin` is where the names come from."""
    labels = source.objects.labels
    if not labels or any(label.name for label in labels):
        return source
    if unnamed := sorted(label.id for label in labels if label.id is not None and label.id not in names):
        raise InputError(
            f"{source.reading.path} uses class {listed(unnamed)}, but {origin} names only "
            f"{min(names)} to {max(names)}. Check that the list is the model's, and whether its ids start at 0 or 1."
        )
    position = {number: index for index, number in enumerate(sorted(names))}
    source = source.with_objects(
        label=np.array([position.get(label.id or 0, 0) for label in labels], np.int64)[source.objects.label],
        labels=[Label(number, names[number]) for number in sorted(names)],
    )
    return source.with_reading(declares_labels=True, fields={**source.reading.fields, "names": origin})
