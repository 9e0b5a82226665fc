"""The options that several commands share."""

from typing import Annotated, Any

from typer import Option

_TWICE = " Given twice, it applies to each input in turn."
_BOX_FORMAT = "How four bare numbers are read: xyxy (the default), yxyx, xywh or cxcywh."
_COLUMNS = "The columns of a table without a header, as in label,score,x,y,w,h (_ skips one), or label=FIELD to rename."
_CUTOFF = "Make every pixel of N or more foreground, for JPEG masks and soft predictions."
_AXIS = "Which axis of a 3-D array counts the instances: last (the default) or first."
_ENCODING = "The encoding of text files, if it is not UTF-8."


def option(*names: str, value: str | None = None, help: str) -> Any:
    """An option whose default the help text explains in words."""
    return Option(*names, metavar=value, help=help, show_default=False)


def format_option(*forms: str) -> Any:
    every = ", ".join(("table (the default)", "json", "csv", "markdown", *forms))
    return option("--format", value="FORM", help=f"What to print, or to write to a single -o: {every}.")


def output_option(*extensions: str) -> Any:
    every = ", ".join((".json", ".csv", ".md", *extensions))
    return option("-o", "--output", value="FILE", help=f"Write a file, by its extension: {every}. Repeatable.")


def repeated(values: list[Any] | None) -> tuple[Any, ...]:
    return tuple(values or ())


Json = Annotated[bool, option("--json", help="Short for --format json.")]
Quiet = Annotated[bool, option("-q", "--quiet", help="Show no progress bar.")]
Workers = Annotated[int | None, option("-j", "--workers", value="N", help="Threads. Default: the cores available.")]
Scheduler = Annotated[
    str | None, option("--scheduler", value="ADDRESS", help="Run on a Dask cluster that shares the file system.")
]
Encoding = Annotated[str, option("--encoding", value="NAME", help=_ENCODING)]
Encodings = Annotated[list[str] | None, option("--encoding", value="NAME", help=_ENCODING + _TWICE)]

BoxFormat = Annotated[str | None, option("--box-format", value="ORDER", help=_BOX_FORMAT)]
BoxFormats = Annotated[list[str] | None, option("--box-format", value="ORDER", help=_BOX_FORMAT + _TWICE)]
Columns = Annotated[str | None, option("--columns", value="LIST", help=_COLUMNS)]
ColumnLists = Annotated[list[str] | None, option("--columns", value="LIST", help=_COLUMNS + _TWICE)]
Coordinates = Annotated[
    list[str] | None, option("--coordinates", value="UNIT", help="auto (the default), pixels or normalised." + _TWICE)
]
Inclusive = Annotated[bool, option("--inclusive", help="The second corner is the last pixel, as in Pascal VOC (+1).")]

Dataset = Annotated[str | None, option("--dataset", value="NAME", help="A preset: voc, cityscapes, ade20k or camvid.")]
Palette = Annotated[str | None, option("--palette", value="FILE", help="The class of each colour: CSV, JSON or lines.")]
UnknownColours = Annotated[
    str, option("--unknown-colours", value="RULE", help="A colour outside the palette: error (the default) or ignore.")
]
ExpandPalette = Annotated[
    bool, option("--expand-palette", help="Read a palette image's greys or colours instead of its indices.")
]
Binary = Annotated[bool, option("--binary", help="Make every non-zero pixel 1.")]
Cutoff = Annotated[float | None, option("--cutoff", value="N", help=_CUTOFF)]
Cutoffs = Annotated[list[float] | None, option("--cutoff", value="N", help=_CUTOFF + _TWICE)]
InstanceAxis = Annotated[str | None, option("--instance-axis", value="AXIS", help=_AXIS)]
InstanceAxes = Annotated[list[str] | None, option("--instance-axis", value="AXIS", help=_AXIS + _TWICE)]
Components = Annotated[bool, option("--components", help="Split each label into its connected regions.")]
Connectivity = Annotated[int, option("--connectivity", value="4|8", help="Of those regions. Default: 8.")]
IgnoredObjects = Annotated[
    list[str] | None, option("--ignore", value="V", help="A label that is no object. Repeatable.")
]
MinArea = Annotated[int, option("--min-area", value="N", help="Drop objects of fewer than N pixels.")]
MaxPixels = Annotated[int, option("--max-pixels", value="N", help="The largest image to open. Default: 2^30 pixels.")]

FailUnder = Annotated[
    list[str] | None,
    option(
        "--fail-under",
        value="[NAME=]X",
        help="Exit 1 if the score, or a class's or a figure's, is below X. Repeatable.",
    ),
]
Baseline = Annotated[
    str | None, option("--baseline", value="OLD.json", help="Exit 1 if the score fell from this result.")
]
MaxDrop = Annotated[float | None, option("--max-drop", value="D", help="How far it may fall. Default: 0.")]
MaxClassDrop = Annotated[float | None, option("--max-class-drop", value="D", help="How far any one class may fall.")]
Worst = Annotated[int, Option("--worst", metavar="N", min=0, help="List the N worst images, each with its reason.")]
ImagesCsv = Annotated[str | None, option("--images-csv", value="FILE", help="Write each image's figures as CSV.")]
Seed = Annotated[int, option("--seed", value="N", help="Of the bootstrap. Default: 0.")]
Resamples = Annotated[int, option("--resamples", value="N", help="Of the bootstrap. Default: 1000.")]
Confidence = Annotated[float, option("--confidence", value="C", help="Of the interval. Default: 0.95.")]
