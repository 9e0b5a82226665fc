"""`iou miou`."""

from typing import Annotated

from typer import Argument

from iou_cli.cli import options as shared
from iou_cli.cli.console import progress_bar
from iou_cli.cli.delivery import Delivery
from iou_cli.cli.options import format_option, option, output_option, repeated
from iou_cli.limits import MAX_PIXELS
from iou_cli.render.document import Detail


def command(
    truth: Annotated[str, Argument(metavar="TRUTH", help="A mask, or a folder of masks.", show_default=False)],
    pred: Annotated[
        str, Argument(metavar="PRED", help="The predicted mask or folder. Files pair by name.", show_default=False)
    ],
    output: Annotated[list[str] | None, output_option(".html (a report)", ".xml (the gates, as JUnit)")] = None,
    form: Annotated[str | None, format_option("html", "junit")] = None,
    as_json: shared.Json = False,
    dataset: shared.Dataset = None,
    classes: Annotated[
        str | None,
        option(
            "--classes", value="SPEC", help="A count, names as a,b,c, or a file of names. Default: the values seen."
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        option("--ignore", value="V", help="A truth label that counts nowhere, or none. Default: 255. Repeatable."),
    ] = None,
    exclude: Annotated[
        list[str] | None, option("--exclude", value="CLASS", help="Leave a class out of the mean only. Repeatable.")
    ] = None,
    worst: shared.Worst = 0,
    per_image: Annotated[bool, option("--per-image", help="List every image's mIoU.")] = False,
    confusion: Annotated[bool, option("--confusion", help="Show the confusion matrix.")] = False,
    images_csv: shared.ImagesCsv = None,
    confusion_csv: Annotated[
        str | None, option("--confusion-csv", value="FILE", help="Write the confusion matrix as CSV.")
    ] = None,
    images: Annotated[
        str | None, option("--images", value="DIR", help="Photographs, to show in the HTML report.")
    ] = None,
    boundary: Annotated[bool, option("--boundary", help="Add Boundary IoU.")] = False,
    interval: Annotated[bool, option("--interval", help="Add a bootstrap interval over the images.")] = False,
    seed: shared.Seed = 0,
    resamples: shared.Resamples = 1000,
    confidence: shared.Confidence = 0.95,
    fail_under: shared.FailUnder = None,
    baseline: shared.Baseline = None,
    max_drop: shared.MaxDrop = None,
    max_class_drop: shared.MaxClassDrop = None,
    truth_map: Annotated[
        str | None, option("--truth-map", value="MAP", help="Relabel the truth: 7=0,8=1,3=ignore, or a file.")
    ] = None,
    pred_map: Annotated[str | None, option("--pred-map", value="MAP", help="Relabel the predictions likewise.")] = None,
    reduce_zero_label: Annotated[
        bool, option("--reduce-zero-label", help="Ignore truth 0, and lower the other truth labels by one.")
    ] = False,
    pred_ids: Annotated[
        str | None,
        option(
            "--pred-ids",
            value="SCHEME",
            help="Force the ids: train or label (cityscapes), 0-based or 1-based (ade20k).",
        ),
    ] = None,
    truth_ids: Annotated[str | None, option("--truth-ids", value="SCHEME", help="The same, for the truth.")] = None,
    palette: shared.Palette = None,
    unknown_colours: shared.UnknownColours = "error",
    expand_palette: shared.ExpandPalette = False,
    binary: shared.Binary = False,
    cutoff: shared.Cutoffs = None,
    truth_suffix: Annotated[
        str | None,
        option("--truth-suffix", value="END", help="Use only the truth files that end so, and pair without it."),
    ] = None,
    pred_suffix: Annotated[
        str | None, option("--pred-suffix", value="END", help="The same, for the predictions.")
    ] = None,
    split: Annotated[
        str | None, option("--split", value="LIST", help="A file of the images to score, one a line.")
    ] = None,
    missing: Annotated[
        str, option("--missing", value="RULE", help="Truth without a prediction: error (the default), skip, or wrong.")
    ] = "error",
    resize: Annotated[bool, option("--resize", help="Scale predictions to the truth, nearest neighbour.")] = False,
    engine: Annotated[
        str, option("--engine", value="NAME", help="runs (the default), or sklearn: slow and independent, for audits.")
    ] = "runs",
    encoding: shared.Encoding = "utf-8",
    max_pixels: shared.MaxPixels = MAX_PIXELS,
    scheduler: shared.Scheduler = None,
    workers: shared.Workers = None,
    quiet: shared.Quiet = False,
) -> None:
    """How good is this segmentation? Mean IoU.

    Pixels are counted over the whole data set, and each class gets IoU = TP / (TP + FP + FN). A class that neither side
    has is left out of the mean.

    \b
    Examples:
      iou miou truth/ preds/ --classes road,car,sky --worst 5
      iou miou gtFine/val preds/ --dataset cityscapes -o result.json -o report.html
      iou miou truth/ preds/ --baseline main.json --max-drop 0.005 --fail-under car=0.6
    """
    delivery = Delivery("miou", form, as_json, output, {"images": images_csv, "confusion": confusion_csv})
    from iou_cli.metrics.miou.evaluate import miou_from_files

    with progress_bar("Counting", quiet) as progress:
        result = miou_from_files(
            truth,
            pred,
            dataset=dataset,
            classes=classes,
            ignore=ignore or None,
            exclude=repeated(exclude),
            images=images,
            boundary=boundary,
            interval=interval,
            seed=seed,
            resamples=resamples,
            confidence=confidence,
            fail_under=repeated(fail_under),
            baseline=baseline,
            max_drop=max_drop,
            max_class_drop=max_class_drop,
            truth_map=truth_map,
            pred_map=pred_map,
            reduce_zero_label=reduce_zero_label,
            pred_ids=pred_ids,
            truth_ids=truth_ids,
            palette=palette,
            unknown_colours=unknown_colours,
            expand_palette=expand_palette,
            binary=binary,
            cutoff=repeated(cutoff),
            truth_suffix=truth_suffix,
            pred_suffix=pred_suffix,
            split=split,
            missing=missing,
            resize=resize,
            engine=engine,
            encoding=encoding,
            max_pixels=max_pixels,
            scheduler=scheduler,
            workers=workers,
            progress=progress,
        )
    delivery.deliver(result, Detail(worst=worst, per_image=per_image, confusion=confusion))
