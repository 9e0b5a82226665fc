"""`iou boxes-from-masks`."""

from typing import Annotated

from typer import Argument

from iou_cli.cli import options as shared
from iou_cli.cli.console import progress_bar
from iou_cli.cli.delivery import Delivery
from iou_cli.cli.options import format_option, option, output_option, repeated
from iou_cli.limits import MAX_PIXELS


def command(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Mask files, or folders searched recursively.", show_default=False)
    ],
    output: Annotated[list[str] | None, output_option()] = None,
    form: Annotated[str | None, format_option("coco", "yolo")] = None,
    as_json: shared.Json = False,
    components: shared.Components = False,
    connectivity: shared.Connectivity = 8,
    ignore: shared.IgnoredObjects = None,
    min_area: shared.MinArea = 0,
    box_format: Annotated[
        str,
        option("--box-format", value="ORDER", help="The columns written: xyxy (the default), yxyx, xywh or cxcywh."),
    ] = "xyxy",
    labels_are: Annotated[
        str | None,
        option(
            "--labels-are",
            value="KIND",
            help="For COCO and YOLO: instances of one class (the default), or classes (with --components).",
        ),
    ] = None,
    rle: Annotated[bool, option("--rle", help="With --format coco, include each object's mask.")] = False,
    dataset: shared.Dataset = None,
    palette: shared.Palette = None,
    unknown_colours: shared.UnknownColours = "error",
    expand_palette: shared.ExpandPalette = False,
    binary: shared.Binary = False,
    cutoff: shared.Cutoff = None,
    instance_axis: shared.InstanceAxis = None,
    encoding: shared.Encoding = "utf-8",
    max_pixels: shared.MaxPixels = MAX_PIXELS,
    scheduler: shared.Scheduler = None,
    workers: shared.Workers = None,
    quiet: shared.Quiet = False,
) -> None:
    """Where are the objects? Tight boxes from masks.

    Each non-zero label of an image, or each layer of a .npy stack, gives one box. Edges are half-open: the pixel at
    row 1, column 4 is 4,1,5,2. A blank mask gives 0,0,0,0.

    \b
    Examples:
      iou boxes-from-masks masks/ -o boxes.csv
      iou boxes-from-masks cells.png --components --min-area 20
      iou boxes-from-masks masks/ --format coco --rle -o instances.json
      iou boxes-from-masks gtFine/val --dataset cityscapes --format yolo -o labels
    """
    delivery = Delivery("boxes-from-masks", form, as_json, output)
    from iou_cli.operations.boxes_from_masks import boxes_from_files

    with progress_bar("Reading masks", quiet) as progress:
        result = boxes_from_files(
            paths,
            components=components,
            connectivity=connectivity,
            ignore=repeated(ignore),
            min_area=min_area,
            box_format=box_format,
            labels_are=labels_are,
            rle=rle,
            dataset=dataset,
            palette=palette,
            unknown_colours=unknown_colours,
            expand_palette=expand_palette,
            binary=binary,
            cutoff=cutoff,
            instance_axis=instance_axis,
            encoding=encoding,
            max_pixels=max_pixels,
            scheduler=scheduler,
            workers=workers,
            progress=progress,
        )
    delivery.deliver(result)
