"""`iou overlaps`."""

from typing import Annotated

from typer import Argument

from iou_cli.cli import options as shared
from iou_cli.cli.console import progress_bar, show
from iou_cli.cli.delivery import Delivery
from iou_cli.cli.options import format_option, option, output_option, repeated
from iou_cli.limits import MAX_MATRIX_CELLS, MAX_PIXELS, MAX_TEXT_CELLS
from iou_cli.render.views.overlaps import lone_number


def command(
    a: Annotated[
        str,
        Argument(
            metavar="A",
            help="A typed box, a box file (- for standard input), a mask, or a folder of either.",
            show_default=False,
        ),
    ],
    b: Annotated[str, Argument(metavar="B", help="The same kinds as A.", show_default=False)],
    output: Annotated[list[str] | None, output_option(".npy (one matrix)", ".png (a picture)")] = None,
    form: Annotated[str | None, format_option()] = None,
    as_json: shared.Json = False,
    metric: Annotated[
        str, option("--metric", value="NAME", help="iou (the default), giou, diou, ciou, dice, or ioa (over A's area).")
    ] = "iou",
    min_iou: Annotated[
        float | None, option("--min-iou", value="T", help="List the pairs of at least T; build no matrix.")
    ] = None,
    match: Annotated[
        str | None, option("--match", value="HOW", help="Add one-to-one matches: greedy or optimal.")
    ] = None,
    image: Annotated[str | None, option("--image", value="NAME", help="Only this image.")] = None,
    inclusive: shared.Inclusive = False,
    box_format: shared.BoxFormats = None,
    columns: shared.ColumnLists = None,
    coordinates: shared.Coordinates = None,
    encoding: shared.Encodings = None,
    images: Annotated[
        str | None, option("--images", value="DIR", help="Photographs, for the sizes of normalised boxes.")
    ] = None,
    stack: Annotated[bool, option("--stack", help="Read a folder as one image, with a file an instance.")] = False,
    components: shared.Components = False,
    connectivity: shared.Connectivity = 8,
    ignore: shared.IgnoredObjects = None,
    min_area: shared.MinArea = 0,
    palette: shared.Palette = None,
    expand_palette: shared.ExpandPalette = False,
    binary: shared.Binary = False,
    cutoff: shared.Cutoffs = None,
    instance_axis: shared.InstanceAxes = None,
    max_pixels: shared.MaxPixels = MAX_PIXELS,
    workers: shared.Workers = None,
    quiet: shared.Quiet = False,
) -> None:
    """How much do they overlap? IoU of boxes or masks.

    Rows are A's objects and columns B's, image by image. Two masks are compared pixel by pixel; a mask against boxes
    uses its boxes. Two typed boxes, x1,y1,x2,y2 or [x1, y1, x2, y2], print the number alone.

    \b
    Examples:
      iou overlaps 0,0,10,10 5,5,15,15
      iou overlaps truth.json detections.csv --min-iou 0.5 --match optimal
      iou overlaps truth.png predicted.png -o picture.png
    """
    delivery = Delivery("overlaps", form, as_json, output)
    if delivery.printed == "table" and not delivery.files and not (coordinates or match or min_iou is not None):
        from iou_cli.jobs.typed_pair import typed_overlap

        if (value := typed_overlap(a, b, metric, repeated(box_format), inclusive)) is not None:
            show(lone_number(value))
            return
    as_text = delivery.printed != "table" or any(each not in ("npy", "png") for _, each in delivery.files)
    from iou_cli.operations.overlaps import overlaps_from_files

    with progress_bar("Comparing", quiet) as progress:
        result = overlaps_from_files(
            a,
            b,
            metric=metric,
            min_iou=min_iou,
            match=match,
            image=image,
            inclusive=inclusive,
            box_format=repeated(box_format),
            columns=repeated(columns),
            coordinates=repeated(coordinates),
            encoding=repeated(encoding),
            images=images,
            stack=stack,
            components=components,
            connectivity=connectivity,
            ignore=repeated(ignore),
            min_area=min_area,
            palette=palette,
            expand_palette=expand_palette,
            binary=binary,
            cutoff=repeated(cutoff),
            instance_axis=repeated(instance_axis),
            max_pixels=max_pixels,
            workers=workers,
            max_cells=MAX_TEXT_CELLS if as_text or not delivery.files else MAX_MATRIX_CELLS,
            progress=progress,
        )
    delivery.deliver(result)
