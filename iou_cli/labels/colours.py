"""Colour masks: deciding whether a side's values are colours, and what its files' encodings call for saying."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iou_cli.arrays import Array, distinct
from iou_cli.errors import counted
from iou_cli.labels.rules import Encoding, LabelRules, Palette
from iou_cli.measure.counts import VOID
from iou_cli.measure.pixels import GREY_TO_COLOUR, palette_colours


@dataclass(eq=False)
class Side:
    """The truth's or the prediction's column of a count table, while it is being interpreted."""

    role: str
    values: Array
    image: Array
    files: Sequence[str]
    encodings: Sequence[Encoding | None]  # None where the file is missing
    is_colour: bool = False
    is_classes: bool = False  # class ids by now, so no id scheme applies

    def rows_of(self, *kinds: str) -> Array:
        return np.array([each is not None and each.kind in kinds for each in self.encodings], bool)[self.image]

    def seen(self, rows: Array | slice = slice(None)) -> set[int]:
        return set(distinct(self.values[rows]).tolist()) - {VOID}

    def file_holding(self, rows: Array) -> str:
        return self.files[self.image[np.argmax(rows)]]

    def shown_colours(self) -> Array:
        """The colour that an image viewer shows for each row."""
        colours = np.where(self.rows_of("grey", "rgb-grey"), self.values * GREY_TO_COLOUR, self.values)
        numbers: dict[bytes | None, int] = {None: -1}
        palette_of = np.array([numbers.setdefault(each and each.palette, len(numbers) - 1) for each in self.encodings])
        if len(numbers) > 1:
            tables = np.stack([palette_colours(palette) for palette in numbers if palette is not None])
            rows = palette_of[self.image] >= 0
            colours[rows] = tables[palette_of[self.image[rows]], self.values[rows]]
        return colours


def settle_colours(truth: Side, pred: Side, rules: LabelRules, pixels: Array) -> list[str]:
    """Turn a side into colour ids wherever the whole data set shows that it is drawn in colours."""
    warnings = [*encoding_warnings(truth, rules.truth.cutoff), *encoding_warnings(pred, rules.pred.cutoff)]
    known = set(rules.colours.class_of) if rules.colours else set()
    if not known:
        known = truth.seen(truth.rows_of("colour")) | pred.seen(pred.rows_of("colour"))
    for side in (truth, pred):
        present = side.values != VOID
        if side.rows_of("colour").any():
            side.is_colour = True
            if (others := side.rows_of("palette", "grey") & present).any():
                warnings.append(
                    f"The {side.role} mixes colour masks with grey or palette ones, such as "
                    f"{side.file_holding(others)}. All were read by their colours."
                )
        elif known and present.any() and np.isin(side.shown_colours()[present], list(known)).all():
            if side.rows_of("rgb-grey")[present].all():
                side.is_colour = True
            elif rules.palette:
                side.is_colour = _colours_disagree(side, rules.palette)
                if side.is_colour and side.rows_of("palette").any():
                    warnings.append(
                        f"The {side.role}'s palette indices differ from the ids that --palette gives their colours. "
                        "The colours were used."
                    )
        if side.is_colour:
            side.values = side.shown_colours()
        elif (grey := grey_palette_file(side)) is not None:
            warnings.append(grey_palette_warning(grey))
    if not truth.is_colour and not pred.is_colour and _palettes_disagree(truth, pred, pixels):
        warnings.append(
            "The truth and the prediction agree far better by colour than by palette index, so their palettes are in "
            "different orders. Indices were compared; use --expand-palette to compare colours."
        )
    return warnings


def _colours_disagree(side: Side, palette: Palette) -> bool:
    """Whether the user's palette gives a shown colour another id than the stored value."""
    rows = side.values != VOID
    pairs = set(zip(side.values[rows].tolist(), side.shown_colours()[rows].tolist(), strict=True))
    return any(palette.class_of[colour] != value for value, colour in pairs)


def _palettes_disagree(truth: Side, pred: Side, pixels: Array) -> bool:
    rows = truth.rows_of("palette") & pred.rows_of("palette")
    if not rows.any() or len({each.palette for each in (*truth.encodings, *pred.encodings) if each}) == 1:
        return False
    colours = truth.shown_colours()
    same_colour = rows & (colours == pred.shown_colours())
    # A palette that draws several labels in one colour proves nothing.
    by_colour = pixels[same_colour & (truth.values != pred.values) & (colours != 0)].sum()
    by_index = pixels[rows & ~same_colour & (truth.values == pred.values)].sum()
    return bool(by_colour > by_index and len(distinct(colours[rows])) >= len(truth.seen(rows)) // 2 + 1)


def hides_greys(palette: bytes, indices: Array) -> bool:
    """Whether a palette is all greys that tell the used indices apart, yet differ from them."""
    if not palette[0::3] == palette[1::3] == palette[2::3]:
        return False
    greys = palette_colours(palette)[indices] & 255
    return len(distinct(greys)) == len(indices) and bool((greys != indices).any())


def grey_palette_file(side: Side) -> str | None:
    suspects = {
        palette
        for palette in {each.palette for each in side.encodings if each and each.palette}
        if palette[0::3] == palette[1::3] == palette[2::3] and palette[0::3] != bytes(range(len(palette) // 3))
    }
    for image, encoding in enumerate(side.encodings if suspects else ()):
        if encoding and encoding.palette and encoding.palette in suspects:
            rows = slice(*np.searchsorted(side.image, [image, image + 1]))
            if hides_greys(encoding.palette, distinct(side.values[rows])):
                return side.files[image]
    return None


def grey_palette_warning(file: str) -> str:
    return (
        f"{file} has a palette of greys that differ from their indices, as PNG optimisers write. "
        "The indices were read as labels; use --expand-palette to read the greys."
    )


def encoding_warnings(side: Side, cutoff: float | None) -> list[str]:
    return [
        f"{side.role.capitalize()}: {warning}"
        for warning in warnings_about_files(list(zip(side.files, side.encodings, strict=True)), cutoff)
    ]


def warnings_about_files(files: Sequence[tuple[str, Encoding | None]], cutoff: float | None) -> list[str]:
    present = [(name, each) for name, each in files if each]
    findings = {
        "JPEG compression invents grey levels along every edge, and each was read as a label. Use --cutoff 128.": [
            name for name, each in present if each.lossy and cutoff is None
        ],
        "The values are fractions; those above 0.5 were read as foreground. --cutoff N sets another level.": [
            name for name, each in present if each.kind == "fractions" and cutoff is None
        ],
        "Both colour and transparency vary; the colours were read and the alpha channel was dropped.": [
            name for name, each in present if each.dropped_alpha
        ],
    }
    return [f"{counted(len(names), 'file')}, such as {names[0]}: {text}" for text, names in findings.items() if names]
