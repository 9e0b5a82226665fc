"""The file that a format is given."""

import codecs
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from mmap import mmap
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np

from iou_cli.errors import concerning
from iou_cli.files.json import has_json_lines, leading_json_object, parse_json, parse_json_lines
from iou_cli.files.text import as_utf8
from iou_cli.formats.box_rules import BoxRules
from iou_cli.formats.image_names import base_name, stem_of
from iou_cli.formats.registry import JSON_LINES_EXTENSIONS, SYNTAX_BY_EXTENSION, TEXT_EXTENSION, Syntax
from iou_cli.formats.tables.table_start import TextLines
from iou_cli.json_types import JsonObject
from iou_cli.objects.images import ImageInfo

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from iou_cli.kernels.json_slices import Utf8

Parsed = TypeVar("Parsed")

_KEYS_ONLY = msgspec.json.Decoder(dict[str, msgspec.Raw])
_PARQUET_SIGNATURE = b"PAR1"
_LEADING_BYTES = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # byte-order marks, the zeros of UTF-16, and blanks
_BYTES_THAT_SHOW_THE_SYNTAX = 200
_NOT_A_BLANK = re.compile(rb"\S")


@dataclass(eq=False, repr=False)
class InputFile:
    """A file's bytes, and each way of parsing them. A parse happens at most once, however many formats ask.

    `dataclasses.replace(file)` makes a copy without anything that was parsed.

    A large file is mapped into memory. `data` and `utf8` then copy it, and `content` and `text` do not, so whatever
    looks at every file to recognise it should use those. They can be sliced, and searched with `find` or `re`.
    """

    path: str
    content: bytes | mmap
    rules: BoxRules
    name: str | None = None  # relative to the folder that was given; None for standard input
    in_folder: bool = False  # one of many, where an empty file is an image without objects
    split: str | None = None
    _lowest_code = None  # kept by `_lowest_ascii_code`. Without a type it is no field, so `replace` forgets it.

    # Its name

    @property
    def stem(self) -> str | None:
        """The name without its extension."""
        if not self.name:
            return self.name
        return self.name.rpartition(".")[0] or self.name

    @cached_property
    def extension(self) -> str:
        return os.path.splitext(self.path)[1].lower()

    @property
    def is_txt_or_stdin(self) -> bool:
        return self.extension == TEXT_EXTENSION or self.path == "-"

    def naming(self, info: ImageInfo) -> ImageInfo:
        """The one image of this file, named after the file.

        The name that is stated inside such a file is often stale. It is used only if it has the file's stem, but is
        always kept as an alias.
        """
        name = self.stem or ""
        if info.name:
            folder = name[: name.rfind("/") + 1]
            stated_name = folder + base_name(info.name)
            if stated_name and stem_of(stated_name) == stem_of(name):
                name = stated_name
        return info._replace(name=name, alias=info.name)

    # Its bytes

    @cached_property
    def data(self) -> bytes:
        return self.content[:]

    @property
    def is_empty(self) -> bool:
        return _NOT_A_BLANK.search(self.content) is None

    @cached_property
    def syntax(self) -> Syntax:
        """The extension decides, unless it is unknown or says JSON. Then the first character has a say."""
        head = self.content[:_BYTES_THAT_SHOW_THE_SYNTAX]
        if head.startswith(_PARQUET_SIGNATURE):
            return "parquet"
        by_extension = SYNTAX_BY_EXTENSION.get(self.extension)
        if by_extension not in (None, "json"):
            return by_extension

        first_character = head.lstrip(_LEADING_BYTES)[:1]
        if first_character == b"<":
            return "xml"
        if by_extension == "json" or first_character in (b"[", b"{"):
            return "json"
        return "table"

    @cached_property
    def utf8(self) -> bytes:
        with concerning(self.path):
            return as_utf8(self.data, self.rules.encoding)

    @property
    def text(self) -> "Utf8":
        """As `utf8`, but a mapped file stays so if it is ASCII."""
        return self.content if self._lowest_ascii_code() else self.utf8

    def _lowest_ascii_code(self) -> int:
        """The lowest byte of a mapped file that is ASCII text. It is 0 for any other file.

        This one pass, without the GIL, takes the place of three: for other bytes, for NULs and for a line break.
        """
        if isinstance(self.content, bytes) or self.rules.encoding != "utf-8":
            return 0
        if self._lowest_code is None:  # `cached_property` would make two files take turns, before Python 3.12
            signed_bytes = np.frombuffer(self.content, np.int8)  # those beyond ASCII are negative
            self._lowest_code = max(int(signed_bytes.min()), 0)
        return self._lowest_code

    def encoded(self, text: str) -> bytes:
        """Text in this file's own encoding, with its byte-order mark if it has one."""
        has_mark = self.rules.encoding == "utf-8" and self.data.startswith(codecs.BOM_UTF8)
        return text.encode("utf-8-sig" if has_mark else self.rules.encoding)

    # As a table of text

    @cached_property
    def lines(self) -> TextLines:
        utf8 = self.utf8  # outside the block, since its errors name the file already
        with concerning(self.path):
            return TextLines(utf8, self.rules.columns)

    def keep_only_lines(self) -> None:
        """Move the `lines` to disk and free the bytes. Nothing else may be asked of the file's content afterwards."""
        self.lines.lines.move_to_disk()
        self.content = b""
        self.data = b""
        self.utf8 = b""

    @property
    def first_cells(self) -> list[str]:
        """The first row of a text table that has no header. Any other file gives []."""
        if self.syntax != "table" or self.lines.first_row is None:
            return []
        return self.lines.first_row.cells

    # As XML

    @cached_property
    def xml(self) -> "Element":
        from iou_cli.files.xml import parse_xml

        with concerning(self.path):
            return parse_xml(self.data, self.rules.encoding)

    # As JSON

    @cached_property
    def is_json_lines(self) -> bool:
        if self.extension in JSON_LINES_EXTENSIONS:
            return True
        is_one_line = self._lowest_ascii_code() > ord("\n")
        return not is_one_line and has_json_lines(self.text)

    @cached_property
    def json(self) -> Any:
        """The whole document. JSON Lines gives the list of its lines."""
        utf8 = self.utf8  # outside the block, since its errors name the file already
        parse = parse_json_lines if self.is_json_lines else parse_json
        with concerning(self.path):
            return parse(utf8)

    def parsed_by(self, parse: "Callable[[InputFile], Parsed]") -> Parsed:
        """What a format's own function makes of the file. It is called only once."""
        if parse not in self._parsed_by_parser:
            self._parsed_by_parser[parse] = parse(self)
        return self._parsed_by_parser[parse]

    @cached_property
    def _parsed_by_parser(self) -> dict[object, Any]:
        return {}

    @cached_property
    def json_keys(self) -> Collection[str]:
        """The keys of a JSON object, without the cost of building its values. Any other file has none."""
        if self.syntax != "json" or self.is_json_lines or not re.match(rb"\s*\{", self.text):
            return ()
        with concerning(self.path):
            return parse_json(self.utf8, _KEYS_ONLY).keys()

    @cached_property
    def first_record(self) -> JsonObject:
        """The first object of a JSON list or of JSON Lines, without parsing the rest. Any other file gives {}."""
        if self.syntax != "json":
            return {}
        up_to_the_object = rb"\s*(?=\{)" if self.is_json_lines else rb"\s*\[\s*(?=\{)"
        opening = re.match(up_to_the_object, self.text)
        if opening is None:
            return {}
        return leading_json_object(self.text, opening.end())

    @property
    def first_keys(self) -> set[str]:
        """The keys of the first record, or of the document if that is one object. Any other file has none."""
        return set(self.first_record or self.json_keys)
