"""CSV, TSV and other tables of text: with a header, with columns that --columns names, or of bare numbers."""

from iou_cli.errors import InputError, concerning, quoted
from iou_cli.formats.base import Format, InputFile
from iou_cli.formats.objects import Source
from iou_cli.formats.tables.fields import Fields, bare_fields, positional_fields
from iou_cli.formats.tables.lines import NUMBER, TableShape
from iou_cli.formats.tables.rows import read_rows


class Delimited(Format):
    name = "csv"
    extensions = (".txt", ".csv", ".tsv")

    def recognises(self, file: InputFile) -> bool:
        return file.syntax == "table"

    def read(self, file: InputFile) -> Source:
        shape, named = file.lines.header, positional_fields(file.rules.columns) if file.lines.first_row else None
        with concerning(file.path):
            shape = shape or _shape_without_header(file, named)
        if not named:
            return read_rows(file, shape, "tsv" if shape.delimiter == "\t" else "csv")
        source = read_rows(file, shape, "columns").with_reading(by_position=True)
        if shape.width == len(named.names):
            return source
        return source.warned(
            f"--columns names {len(named.names)} of the {shape.width} columns; the last ones were skipped "
            f"in {source.reading.name}. Name each with _ to confirm."
        )


def _shape_without_header(file: InputFile, named: Fields | None) -> TableShape:
    if file.lines.first_row is None:
        if file.in_folder:
            return TableShape(" ", bare_fields(4), len(file.lines.lines), 4)
        raise InputError("the file is empty. A table without boxes still needs its header.")
    line, delimiter, cells = file.lines.first_row
    width, is_txt = len(cells), file.extension == ".txt" or file.path == "-"
    if delimiter == "\t" and is_txt and not any(" " in cell.strip() for cell in cells):
        delimiter = " "  # scripts mix tabs and spaces freely
    if named:
        # One column too many is usually a score, which would shift the coordinates.
        if width < len(named.names) or width == len(named.names) + 1:
            raise InputError(
                f"line {line + 1} has {width} columns, but --columns names {len(named.names)}. Name each one "
                "(_ skips one); give --columns twice if two inputs differ."
            )
        is_header = bool(named.coordinates) and all(cells[at].strip()[:1].isalpha() for at in named.coordinates)
        return TableShape(delimiter, named, line + 1 if is_header else line, width)
    # In a folder of .txt files, the first of five numbers is more likely a class than a corner.
    is_bare = width == 4 or (width == 5 and (file.rules.box_format or not (file.in_folder and is_txt)))
    if is_bare and sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= 3 and NUMBER.fullmatch(cells[0]):
        return TableShape(delimiter, bare_fields(width), line, width)
    raise InputError(
        f"no box was found in line {line + 1}, {quoted(file.lines.lines[line].strip())}. It is not a header that names "
        "the corners (x1,y1,x2,y2 or x,y,w,h), four bare numbers or a YOLO row. Name the columns, as in --columns "
        "label,score,x,y,w,h."
    )
