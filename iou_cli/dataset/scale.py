"""Bringing two box sources to one scale, where either is in fractions of the image's size."""

from collections.abc import Callable, Sequence

import numpy as np

from iou_cli.arrays import distinct
from iou_cli.errors import InputError
from iou_cli.formats.objects import BoxTable
from iou_cli.formats.tables.builder import short_name
from iou_cli.geometry import boxes

Size = tuple[float, float] | None


def looks_normalised(table: BoxTable) -> bool:
    if table.normalised is not None:
        return table.normalised
    corners = table.corners
    return len(corners) > 0 and corners.max() <= 1.5 and corners.min() >= -0.5 and bool((corners % 1).any())


def to_one_scale(tables: Sequence[BoxTable], sizes: Callable[[int], list[Size]]) -> list[str]:
    """Scale to pixels if the sizes allow; `sizes(n)` has one for each image of table n. Returns warnings.

    Afterwards `in_fractions` is set on a table that is still normalised.
    """
    fractional = [n for n, table in enumerate(tables) if len(table) and looks_normalised(table)]
    known = {n: sizes(n) for n in fractional}
    unsized = {n: [image for image in distinct(tables[n].image).tolist() if not known[n][image]] for n in fractional}
    warnings = []
    if not any(unsized.values()):
        for n in fractional:
            table = tables[n]
            if table.normalised is None:
                warnings.append(
                    f"{short_name(table.source)}: every coordinate is between 0 and 1, so they were read as normalised "
                    "and scaled by the image sizes. --coordinates normalised or pixels says which they are."
                )
            table.corners = table.corners * np.tile([size or (0, 0) for size in known[n]], 2)[table.image]
            table.areas, table.stated_areas, table.normalised = boxes.areas(table.corners), None, True
        return warnings
    if len(fractional) == sum(map(bool, map(len, tables))):
        for n in fractional:
            tables[n].in_fractions = tables[n].normalised = True
        return []
    table, missing = tables[fractional[0]], unsized[fractional[0]][0]
    image = table.images[missing].shown
    problem = (
        f"{short_name(table.source)} {'has' if table.normalised else 'seems to have'} normalised coordinates (0 to 1) "
        f"and the other input has pixels, but the size of {f'image {image}' if image else 'the image'} is unknown. "
        "Give --images DIR"
    )
    if table.normalised:
        raise InputError(f"{problem}, the folder of the photographs.")
    return [f"{problem}, or --coordinates pixels if they are pixels too. They were compared as they are."]
