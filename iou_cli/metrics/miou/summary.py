"""`iou miou`."""

from iou_cli.errors import counted, listed
from iou_cli.metrics.miou.result import Confusion, ImageScore, MiouResult
from iou_cli.render.document import CLASS_ROWS, Block, Detail, Line, Table, rest, score, share, span
from iou_cli.render.views.gates import with_gates

FIGURE_NAMES = {
    "mean_dice": "mean Dice",
    "pixel_accuracy": "pixel accuracy",
    "mean_accuracy": "mean class accuracy",
    "fw_iou": "frequency-weighted IoU",
    "boundary_miou": "boundary mIoU",
    "miou_image_mean": "image-level mIoU (classes, then images)",
    "miou_class_mean": "class-level mIoU (images, then classes)",
    "miou_worst_tenth": "image-level mIoU of the worst tenth",
}
_CONFUSIONS, _MATRIX_CLASSES = 3, 25


def headline(result: MiouResult) -> str:
    in_mean = sum(each.in_mean and each.iou is not None for each in result.classes)
    text = f"mIoU {score(result.miou)} over {counted(in_mean, 'class')} and {counted(len(result.images), 'image')}"
    if result.interval:
        text += f" ({result.settings['bootstrap']['confidence'] * 100:g}% interval {span(result.interval)})"
    return text


def conventions(result: MiouResult) -> str:
    """Every choice that bears on the number, in a sentence or two."""
    settings, parts = result.settings, ["Pixels are summed over all images, then divided."]
    if settings["dataset"]:
        schemes = [(side, settings[f"{key}_ids"]) for side, key in (("truth", "truth"), ("predictions", "pred"))]
        read_as = "".join(f", {side} in {scheme} ids" for side, scheme in schemes if scheme not in (None, "class"))
        parts.append(f"Data set {settings['dataset']}{read_as}.")
    if result.ignored_pixels:
        relabelled = settings["dataset"] or settings["truth_map"] or settings["reduce_zero_label"]
        which = "void" if relabelled or not settings["ignore"] else listed(settings["ignore"])
        fraction = result.ignored_pixels / (result.ignored_pixels + result.scored_pixels)
        parts.append(f"Truth {which} is ignored ({share(fraction)} of pixels).")
    if excluded := [each.name for each in result.classes if not each.in_mean]:
        parts.append(f"Out of the mean: {listed(excluded)}.")
    if absent := sum(each.iou is None for each in result.classes):
        parts.append(f"{counted(absent, 'class')} absent from both sides (n/a): not in the mean.")
    return " ".join(parts)


def describe(error: Confusion | None, result: MiouResult) -> str:
    if error is None:
        return ""
    true, predicted = (
        next((c.name for c in result.classes if c.id == n), None) for n in (error.truth, error.predicted)
    )
    true, predicted = (name and ("class " + name if name.lstrip("-").isdigit() else name) for name in (true, predicted))
    what = "left unlabelled" if predicted is None else f"taken for {predicted}"
    return f"{true} {what}, {share(error.share)} of pixels"


def view(result: MiouResult, detail: Detail) -> list[Block]:
    figures = result.figures()
    blocks: list[Block] = [
        Line(headline(result), "headline"),
        Line(conventions(result), "note"),
        _class_table(result),
        *rest(CLASS_ROWS, len(result.classes), "classes"),
        Table(
            ["figure", "score"],
            "lr",
            [[name, score(figures[key])] for key, name in FIGURE_NAMES.items() if key in figures],
        ),
    ]
    if result.largest_confusions:
        blocks.append(Line("Largest confusions", "heading"))
        blocks += [Line(describe(each, result), "item") for each in result.largest_confusions[:_CONFUSIONS]]
    if detail.confusion:
        blocks += _confusion(result)
    if detail.worst:
        worst = [result.images[n] for n in result.worst_images(detail.worst)]
        blocks += [
            Line("Worst images", "heading"),
            _image_table(worst, result) if worst else Line("None has an error."),
        ]
    if detail.per_image:
        shown = result.images[: detail.rows]
        blocks += [Line("Images", "heading"), _image_table(shown, result)]
        blocks += rest(len(shown), len(result.images), "images", "--images-csv FILE or --json")
    return with_gates(blocks, result, detail)


def _class_table(result: MiouResult) -> Table:
    shown = result.classes[:CLASS_ROWS]
    columns = {"id": [str(each.id) for each in shown], "class": [each.name for each in shown]}
    if columns["id"] == columns["class"]:
        del columns["id"]
    columns["IoU"] = [score(each.iou) for each in shown]
    if result.interval:
        columns["interval"] = [span(each.interval) for each in shown]
    if result.settings["boundary"]:
        columns["boundary IoU"] = [score(each.boundary_iou) for each in shown]
    for title, name in (("Dice", "dice"), ("precision", "precision"), ("recall", "recall")):
        columns[title] = [score(getattr(each, name)) for each in shown]
    columns["truth pixels"] = [f"{each.truth_pixels:,}" for each in shown]
    align = "".join("l" if name == "class" else "r" for name in columns)
    return Table(list(columns), align, list(zip(*columns.values(), strict=True)))


def _image_table(images: list[ImageScore], result: MiouResult) -> Table:
    rows = [[each.image, score(each.miou), describe(each.main_error, result)] for each in images]
    return Table(["image", "mIoU", "main reason"], "lrl", rows)


def _confusion(result: MiouResult) -> list[Block]:
    names = [each.name for each in result.classes[:_MATRIX_CLASSES]]
    rows = [[name, *(f"{n:,}" for n in result.confusion[at, : len(names)].tolist())] for at, name in enumerate(names)]
    return [
        Line("Confusion matrix, in pixels", "heading"),
        Table(["truth \\ predicted", *names], "l" + "r" * len(names), rows),
        *rest(len(names), len(result.classes), "classes", "--confusion-csv FILE or --json"),
    ]
