"""From options as users give them to the rules that the core applies."""

from collections.abc import Iterable
from pathlib import Path

from iou_cli.dataset.mask_objects import ObjectRules
from iou_cli.errors import require_choice
from iou_cli.files.text import portable_text
from iou_cli.formats.masks.reader import MaskOptions
from iou_cli.jobs.two_inputs import PerInput, for_each_input
from iou_cli.labels.lists import (
    ClassesOption,
    LabelsOption,
    MapOption,
    PathLike,
    names_a_file,
    read_classes,
    read_ignore,
    read_map,
)
from iou_cli.labels.palettes import read_palette
from iou_cli.labels.presets import load_preset
from iou_cli.labels.rules import LabelRules, SideRules


def label_rules(
    *,
    classes: ClassesOption | None = None,
    ignore: LabelsOption | None = None,
    exclude: LabelsOption = (),
    dataset: str | None = None,
    palette: PathLike | None = None,
    unknown_colours: str = "error",
    maps: tuple[MapOption | None, MapOption | None] = (None, None),
    schemes: tuple[str | None, str | None] = (None, None),
    cutoff: PerInput[float] = None,
    reduce_zero_label: bool = False,
    binary: bool = False,
    encoding: str = "utf-8",
) -> LabelRules:
    require_choice("--unknown-colours", unknown_colours, ("error", "ignore"))
    preset = None if dataset is None else load_preset(dataset)
    declared = None if classes is None else read_classes(classes, encoding)
    own_palette = None if palette is None else read_palette(Path(palette), encoding, declared)
    colours = own_palette or (preset.palette if preset else None)
    names = declared or (colours.names if colours else {})
    truth, pred = (
        SideRules(None if given is None else read_map(given, names, flag, encoding), scheme, level)
        for given, flag, scheme, level in zip(
            maps, ("--truth-map", "--pred-map"), schemes, for_each_input(cutoff, "--cutoff"), strict=True
        )
    )
    excluded = [exclude] if isinstance(exclude, str) or not isinstance(exclude, Iterable) else exclude
    return LabelRules(
        classes=declared,
        ignore=None if ignore is None else read_ignore(ignore, names, colours),
        exclude=tuple(portable_text(str(each)) for each in excluded),
        truth=truth,
        pred=pred,
        reduce_zero_label=reduce_zero_label,
        binary=binary,
        palette=own_palette,
        preset=preset,
        ignore_unknown_colours=unknown_colours == "ignore",
    )


def object_rules(
    reading: MaskOptions,
    *,
    binary: bool = False,
    ignore: LabelsOption = (),
    components: bool = False,
    connectivity: int = 8,
    min_area: int = 0,
    dataset: str | None = None,
    palette: PathLike | None = None,
    unknown_colours: str = "error",
    encoding: str = "utf-8",
) -> ObjectRules:
    require_choice("--connectivity", connectivity, (4, 8))
    named = label_rules(dataset=dataset, palette=palette, unknown_colours=unknown_colours, encoding=encoding)
    return ObjectRules(
        reading=reading,
        binary=binary,
        ignore=read_ignore(ignore, named.declared_classes or {}),
        connectivity=connectivity if components else None,
        min_area=min_area,
        palette=named.palette,
        preset=named.preset,
        ignore_unknown_colours=named.ignore_unknown_colours,
    )


def files_among(*options: object) -> list[str]:
    """The options that name files, which are inputs too."""
    return [str(option) for option in options if names_a_file(option)]
