"""`iou compare`."""

from typing import Annotated

from typer import Argument, Option

from iou_cli.cli import options as shared
from iou_cli.cli.console import progress_bar
from iou_cli.cli.delivery import Delivery
from iou_cli.cli.options import format_option, output_option
from iou_cli.render.document import Detail


def command(
    old: Annotated[str, Argument(metavar="OLD.json", help="A result of `iou miou` or `iou ap`.", show_default=False)],
    new: Annotated[
        str, Argument(metavar="NEW.json", help="A later one, from the same truth and settings.", show_default=False)
    ],
    output: Annotated[list[str] | None, output_option(".html (a report)")] = None,
    form: Annotated[str | None, format_option("html")] = None,
    as_json: shared.Json = False,
    worst: Annotated[
        int, Option("--worst", metavar="N", min=0, help="List the N images that changed most, each way.")
    ] = 5,
    images_csv: shared.ImagesCsv = None,
    seed: shared.Seed = 0,
    resamples: shared.Resamples = 1000,
    confidence: shared.Confidence = 0.95,
    workers: shared.Workers = None,
    quiet: shared.Quiet = False,
) -> None:
    """Is the change real? Two results, with intervals.

    A paired bootstrap over the images measures test-set noise, not training noise, and takes the images as independent.
    An AP result needs --save-matches for it. This is no gate: it exits 0 whatever the verdict.

    \b
    Examples:
      iou compare main.json branch.json
      iou compare main.json branch.json --confidence 0.99 -o change.html
    """
    delivery = Delivery("compare", form, as_json, output, {"images": images_csv})
    from iou_cli.analysis.comparison import compare_files

    with progress_bar("Resampling", quiet) as progress:
        result = compare_files(
            old,
            new,
            seed=seed,
            resamples=resamples,
            confidence=confidence,
            workers=workers,
            progress=progress,
        )
    delivery.deliver(result, Detail(worst=worst))
