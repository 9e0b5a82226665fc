"""`iou nms`."""

from typing import Annotated

from typer import Argument

from iou_cli.cli import options as shared
from iou_cli.cli.console import progress_bar
from iou_cli.cli.delivery import Delivery
from iou_cli.cli.options import format_option, option, output_option


def command(
    source: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="A box file with scores (- for standard input), or a folder with one an image.",
            show_default=False,
        ),
    ],
    output: Annotated[list[str] | None, output_option("or the input's own, to keep its shape")] = None,
    form: Annotated[str | None, format_option("same (the input's own shape)")] = None,
    as_json: shared.Json = False,
    threshold: Annotated[
        float, option("-t", "--threshold", value="T", help="A box goes when its overlap is above T. Default: 0.5.")
    ] = 0.5,
    class_agnostic: Annotated[
        bool, option("--class-agnostic", help="Let boxes suppress those of other labels.")
    ] = False,
    min_score: Annotated[
        float | None, option("--min-score", value="S", help="Drop scores below S. Default for soft methods: 0.001.")
    ] = None,
    max_detections: Annotated[
        int | None, option("--max-detections", value="N", help="Keep at most N an image.")
    ] = None,
    metric: Annotated[
        str, option("--metric", value="NAME", help="iou (the default), diou, or ioa (over the weaker box's area).")
    ] = "iou",
    method: Annotated[
        str, option("--method", value="NAME", help="hard (the default), soft-linear or soft-gaussian.")
    ] = "hard",
    sigma: Annotated[float, option("--sigma", value="S", help="Of soft-gaussian. Default: 0.5.")] = 0.5,
    inclusive: shared.Inclusive = False,
    box_format: shared.BoxFormat = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = "utf-8",
    workers: shared.Workers = None,
    quiet: shared.Quiet = False,
) -> None:
    """Which are duplicates? Non-maximum suppression.

    Best score first, within each image and label; of equal scores the earlier row wins. An output with the input's
    extension has the input's shape, with every other field untouched.

    \b
    Examples:
      iou nms detections.csv -t 0.5 -o kept.csv
      iou nms results.json --method soft-gaussian -o rescored.json
      iou nms det.txt --columns frame,_,x,y,w,h,score,_,_,_ --json
    """
    delivery = Delivery("nms", form, as_json, output, source=source)
    from iou_cli.operations.nms import nms_from_file

    with progress_bar("Suppressing", quiet):
        result = nms_from_file(
            source,
            threshold=threshold,
            class_agnostic=class_agnostic,
            min_score=min_score,
            max_detections=max_detections,
            metric=metric,
            method=method,
            sigma=sigma,
            inclusive=inclusive,
            box_format=box_format,
            columns=columns,
            encoding=encoding,
            workers=workers,
        )
    delivery.deliver(result)
