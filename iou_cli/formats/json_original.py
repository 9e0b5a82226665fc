"""Writing a JSON file back with only some of its boxes, and perhaps new scores, as NMS does."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from iou_cli.files.json import parse_json, parse_json_lines
from iou_cli.formats.input_file import InputFile
from iou_cli.formats.tables.json_blocks import BARE_KEY, JsonBlock, flat_records, holds_boxes
from iou_cli.json_types import JsonObject
from iou_cli.objects.source import Original, Source

if TYPE_CHECKING:
    from iou_cli.formats.json_records import JsonRecords

# Floats are kept as written, so that 0.50 and 1e-3 pass through as they were.
_VERBATIM = msgspec.json.Decoder(float_hook=msgspec.Raw)
_LIST_OF_TEXTS = msgspec.json.Decoder(list[msgspec.Raw])
_STARTS_A_LIST_OF_OBJECTS = rb"\s*\[\s*\{"


def with_json_original(source: Source, file: InputFile, dialect: "JsonRecords") -> Source:
    """Keep the file's text with the source, if the command will write rows back."""
    if not file.rules.keep_original:
        return source
    original = _JsonOriginal(
        dialect=dialect,
        utf8=file.utf8,
        is_json_lines=file.is_json_lines,
        score_key=source.reading.fields.get("score"),
        encoding=file.rules.encoding,
        bare_width=file.rules.bare_width,
    )
    return source.with_reading(original=original)


@dataclass(eq=False, repr=False)
class _JsonOriginal(Original):
    dialect: "JsonRecords"
    utf8: bytes
    is_json_lines: bool
    score_key: str | None
    encoding: str
    bare_width: int

    def records(self, rows: list[int]) -> list[JsonObject]:
        texts = self._record_texts()
        if texts:
            block = JsonBlock([msgspec.json.decode(texts[row]) for row in rows])
            records = flat_records([block])
        else:
            all_records = flat_records(self.dialect.find_blocks(self._parse()), self.bare_width)
            records = [all_records[row] for row in rows]
        return [{key: value for key, value in record.items() if key != BARE_KEY} for record in records]

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        texts = self._record_texts()
        if texts:
            return self._in_file_encoding(self._rewrite_list(texts, rows, new_scores))
        return self._in_file_encoding(self._rewrite_document(rows, new_scores))

    def _in_file_encoding(self, utf8: bytes) -> bytes:
        if self.encoding == "utf-8":
            return utf8
        return utf8.decode().encode(self.encoding)

    def _parse(self, decoder: msgspec.json.Decoder[Any] | None = None) -> Any:
        if self.is_json_lines:
            return parse_json_lines(self.utf8, decoder)
        return parse_json(self.utf8, decoder)

    def _record_texts(self) -> list[Any] | None:
        """If the file is one list of records, as large ones are, the unparsed text of each."""
        if self.is_json_lines or self.dialect.is_dialect or not re.match(_STARTS_A_LIST_OF_OBJECTS, self.utf8):
            return None
        texts: list[Any] = parse_json(self.utf8, _LIST_OF_TEXTS)
        is_list_of_images = holds_boxes(parse_json(bytes(texts[0])))
        return None if is_list_of_images else texts

    def _rewrite_list(self, records: list[Any], rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        """`records` has the text of each. Only those with a new score are parsed."""
        block = JsonBlock(records)
        for row, score in new_scores.items():
            records[row] = _VERBATIM.decode(records[row])
            self._set_score(block, row, score)
        return _one_record_a_line([records[row] for row in rows])

    def _rewrite_document(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        """The blocks hold the document's own lists, so pruning those in place prunes the document."""
        document = self._parse(_VERBATIM)
        blocks = self.dialect.find_blocks(document)
        place_of_row = [(number, index) for number, block in enumerate(blocks) for index in range(len(block.items))]

        kept_in_block: list[list[int]] = [[] for _ in blocks]
        for row in rows:
            block_number, index = place_of_row[row]
            kept_in_block[block_number].append(index)
            if row in new_scores:
                self._set_score(blocks[block_number], index, new_scores[row])

        for block, kept in zip(blocks, kept_in_block, strict=True):
            document_is_one_box = block.items and block.items[0] is document
            if document_is_one_box and not kept:
                document = []
            for values in (block.items, *block.parallel.values()):
                values[:] = [values[index] for index in kept]
        return self._encode(document)

    def _set_score(self, block: JsonBlock, index: int, score: float) -> None:
        item = block.items[index]
        if isinstance(item, list) and len(item) == self.bare_width + 1:
            item[-1] = score
        elif isinstance(item, dict) and self.score_key in item:
            item[self.score_key] = score
        elif self.score_key in block.parallel:
            block.parallel[self.score_key][index] = score
        else:  # the score is beside the corners, in an object of their own
            box = next(value for value in item.values() if isinstance(value, dict) and self.score_key in value)
            box[self.score_key] = score

    def _encode(self, document: Any) -> bytes:
        if self.is_json_lines:
            return b"".join(msgspec.json.encode(line) + b"\n" for line in document)
        if isinstance(document, list):
            return _one_record_a_line(document)
        return msgspec.json.encode(document) + b"\n"


def _one_record_a_line(records: list[Any]) -> bytes:
    if not records:
        return b"[]\n"
    lines = [msgspec.json.format(msgspec.json.encode(record), indent=-1) for record in records]
    return b"[\n" + b",\n".join(lines) + b"\n]\n"
