"""`iou ap`."""

from typing import Annotated

from typer import Argument

from iou_cli.cli import options as shared
from iou_cli.cli.console import progress_bar
from iou_cli.cli.delivery import Delivery
from iou_cli.cli.options import format_option, option, output_option, repeated
from iou_cli.limits import MAX_PIXELS
from iou_cli.render.document import Detail


def command(
    truth: Annotated[
        str,
        Argument(
            metavar="TRUTH",
            help="Any box file or folder (COCO, YOLO, VOC, CSV, JSON), or instance masks.",
            show_default=False,
        ),
    ],
    pred: Annotated[
        str, Argument(metavar="PRED", help="The same kinds, in any mix; - for standard input.", show_default=False)
    ],
    output: Annotated[list[str] | None, output_option(".html (a report)", ".xml (the gates, as JUnit)")] = None,
    form: Annotated[str | None, format_option("html", "junit")] = None,
    as_json: shared.Json = False,
    protocol: Annotated[
        str, option("--protocol", value="NAME", help="coco (the default), voc (all points) or voc07 (11 points).")
    ] = "coco",
    kind: Annotated[str, option("--type", value="KIND", help="box (the default) or mask.")] = "box",
    iou: Annotated[
        list[str] | None,
        option("--iou", value="T", help="Thresholds: 0.5, 0.5,0.75 or 0.5:0.95. Default: the protocol's."),
    ] = None,
    max_detections: Annotated[
        int | None,
        option("--max-detections", value="N", help="The cap an image and class. Default: 100 for coco, none for VOC."),
    ] = None,
    min_score: Annotated[
        float | None,
        option("--min-score", value="S", help="The score at which TP, FP, FN and errors are counted. AP ignores it."),
    ] = None,
    class_agnostic: Annotated[bool, option("--class-agnostic", help="Score all objects as one class.")] = False,
    names: Annotated[
        list[str] | None,
        option("--names", value="FILE", help="Names for class numbers: a file, or a,b,c. Given twice, for each input."),
    ] = None,
    images: Annotated[
        str | None,
        option("--images", value="DIR", help="Photographs, for the sizes of normalised boxes and for the report."),
    ] = None,
    worst: shared.Worst = 5,
    images_csv: shared.ImagesCsv = None,
    matches_csv: Annotated[
        str | None, option("--matches-csv", value="FILE", help="Write what became of every detection and truth.")
    ] = None,
    save_matches: Annotated[
        bool, option("--save-matches", help="Keep in the JSON what `iou compare` needs for an interval.")
    ] = False,
    fail_under: shared.FailUnder = None,
    baseline: shared.Baseline = None,
    max_drop: shared.MaxDrop = None,
    max_class_drop: shared.MaxClassDrop = None,
    unknown_images: Annotated[
        str,
        option(
            "--unknown-images",
            value="RULE",
            help="For an image that the truth lacks: error (the default), skip or empty.",
        ),
    ] = "error",
    inclusive: Annotated[
        bool | None, option("--inclusive/--no-inclusive", help="Add Pascal VOC's +1. Default: for the VOC protocols.")
    ] = None,
    box_format: shared.BoxFormats = None,
    columns: shared.ColumnLists = None,
    coordinates: shared.Coordinates = None,
    encoding: shared.Encodings = None,
    stack: Annotated[
        bool, option("--stack", help="Read each subfolder as one image, with a file an instance.")
    ] = False,
    dataset: shared.Dataset = None,
    components: shared.Components = False,
    connectivity: shared.Connectivity = 8,
    ignore: shared.IgnoredObjects = None,
    expand_palette: shared.ExpandPalette = False,
    binary: shared.Binary = False,
    cutoff: shared.Cutoffs = None,
    instance_axis: shared.InstanceAxes = None,
    max_pixels: shared.MaxPixels = MAX_PIXELS,
    workers: shared.Workers = None,
    quiet: shared.Quiet = False,
) -> None:
    """How good is this detector? Average precision.

    The two sources may be in different formats. Images and labels are joined by name wherever both have names.

    \b
    Examples:
      iou ap instances_val.json results.json --fail-under 0.35
      iou ap Annotations/ runs/val/labels/ --names data.yaml --protocol voc
      iou ap instances_val.json masks.json --type mask -o report.html
      iou ap truth.csv detections.csv --min-score 0.4 --matches-csv matches.csv
    """
    delivery = Delivery("ap", form, as_json, output, {"images": images_csv, "matches": matches_csv})
    from iou_cli.metrics.ap.evaluate import ap_from_files

    with progress_bar("Scoring", quiet) as progress:
        result = ap_from_files(
            truth,
            pred,
            protocol=protocol,
            type=kind,
            iou=repeated(iou),
            max_detections=max_detections,
            min_score=min_score,
            class_agnostic=class_agnostic,
            names=repeated(names),
            images=images,
            save_matches=save_matches,
            fail_under=repeated(fail_under),
            baseline=baseline,
            max_drop=max_drop,
            max_class_drop=max_class_drop,
            unknown_images=unknown_images,
            inclusive=inclusive,
            box_format=repeated(box_format),
            columns=repeated(columns),
            coordinates=repeated(coordinates),
            encoding=repeated(encoding),
            stack=stack,
            dataset=dataset,
            components=components,
            connectivity=connectivity,
            ignore=repeated(ignore),
            expand_palette=expand_palette,
            binary=binary,
            cutoff=repeated(cutoff),
            instance_axis=repeated(instance_axis),
            max_pixels=max_pixels,
            workers=workers,
            progress=progress,
        )
    delivery.deliver(result, Detail(worst=worst))
