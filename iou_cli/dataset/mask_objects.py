"""The objects of a mask file, after the options that say what counts as one."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, concerning, listed, require_choice
from iou_cli.files.folders import File
from iou_cli.files.image_names import stem_of
from iou_cli.formats.masks.reader import Mask, MaskOptions, read_mask
from iou_cli.geometry import instances as runs
from iou_cli.geometry.instances import Instances
from iou_cli.labels.colours import grey_palette_warning, hides_greys, warnings_about_files
from iou_cli.labels.rules import Encoding, Palette, Preset, check_binarising
from iou_cli.labels.schemes import apply_map
from iou_cli.labels.semantic import unknown_colour_error
from iou_cli.measure.counts import VOID
from iou_cli.measure.pixels import GREY_TO_COLOUR, relabel


@dataclass(frozen=True)
class ObjectRules:
    reading: MaskOptions = field(default_factory=MaskOptions)
    binary: bool = False
    ignore: tuple[int, ...] = ()
    connectivity: int | None = None  # set to split labels into connected regions
    min_area: int = 0
    palette: Palette | None = None
    preset: Preset | None = None
    ignore_unknown_colours: bool = False

    def __post_init__(self) -> None:
        check_binarising(self.binary, self.reading.cutoff, bool(self.palette or self.preset))
        require_choice("--connectivity", self.connectivity or 8, (4, 8))
        if self.min_area < 0:
            raise InputError("--min-area cannot be negative.")

    @property
    def colours(self) -> Palette | None:
        return self.palette or (self.preset.palette if self.preset else None)

    def settings(self) -> dict[str, object]:
        return {
            "components": self.connectivity is not None,
            "connectivity": self.connectivity,
            "ignore": list(self.ignore),
            "min_area": self.min_area,
            "binary": self.binary,
            "cutoff": self.reading.cutoff,
            "instance_axis": self.reading.instance_axis or "last",
            "expand_palette": self.reading.expand_palette,
            "dataset": self.preset and self.preset.name,
            "palette": self.palette is not None,
        }


class Notes(NamedTuple):
    """What a file's reading calls for saying, gathered so that a folder gets each warning once."""

    encoding: Encoding
    warning: str | None = None
    topic: str | None = None


class MaskObjects(NamedTuple):
    instances: Instances
    classes: Array | None  # of each object, where a palette or a preset names them
    crowd: Array | None
    notes: Notes

    def with_blank(self) -> Instances:
        """A blank label image is one blank object; a stack without layers has none."""
        return self.instances if self.notes.encoding.kind == "stack" else self.instances.or_blank()


def read_objects(file: File, rules: ObjectRules) -> MaskObjects:
    mask = read_mask(file.path, rules.reading)
    with concerning(file.path):
        if mask.pixels.ndim == 3:
            instances, notes = runs.from_stack(mask.pixels, rules.reading.cutoff), _stack_notes(file, mask, rules)
            class_of = None
        else:
            instances, class_of, notes = _from_label_image(file, mask, rules)
    if rules.connectivity:
        instances = runs.split_components(instances, rules.connectivity)
    if rules.min_area:
        areas = instances.areas()
        instances = instances.select((areas >= rules.min_area) | (areas == 0))
    if class_of is None:
        return MaskObjects(instances, None, None, notes)
    classes, preset, crowd = apply_map(instances.ids, class_of), rules.preset, None
    if preset and preset.instance_suffix and stem_of(file.name).endswith(preset.instance_suffix):
        # A bare class id among instance ids is a group whose members were not told apart.
        crowd = (instances.ids < (preset.instance_divisor or 0)) & (classes >= (preset.first_instance_class or 0))
    return MaskObjects(instances, classes, crowd, notes)


def _from_label_image(file: File, mask: Mask, rules: ObjectRules) -> tuple[Instances, dict[int, int] | None, Notes]:
    pixels, cutoff, notes = mask.pixels, rules.reading.cutoff, Notes(mask.encoding._replace(palette=None))
    if rules.binary or (cutoff is not None and mask.encoding.kind != "fractions"):
        chosen = pixels != 0 if cutoff is None else pixels >= cutoff
        if cutoff is not None and cutoff > 1 and pixels.max() == 1:
            chosen = pixels == 1
            notes = Notes(notes.encoding, f"{file.name} holds only 0 and 1, so --cutoff left it as it is.", "cutoff")
        return runs.from_labels(chosen & ~np.isin(pixels, rules.ignore) if rules.ignore else chosen), None, notes
    instances = runs.from_labels(pixels, background=None if rules.colours or mask.encoding.palette else 0)
    if mask.encoding.palette and hides_greys(mask.encoding.palette, instances.ids):
        notes = Notes(notes.encoding, grey_palette_warning(file.name), "greys")
    if len(instances) > 32 and len(instances.owner) > max(pixels.size // 4, 1000):
        warning = (
            f"{file.name} looks like a photograph or a soft mask, and each of its {len(instances):,} values was read "
            "as an object. Leave it out, or use --cutoff N."
        )
        notes = Notes(notes.encoding, warning, "photograph")
    if rules.colours is None or _holds_no_classes(file, rules.preset):
        dropped = [0, *rules.ignore, *(rules.preset.ignore if rules.preset else ())]
        return instances.select(~np.isin(instances.ids, dropped)), None, notes
    values = instances.ids.tolist()
    factor = GREY_TO_COLOUR if mask.encoding.kind == "rgb-grey" else 1
    unknown = [value * factor for value in values if value * factor not in rules.colours.class_of]
    if mask.encoding.kind == "colour" or (factor > 1 and not unknown):
        if (
            unknown := [colour for colour in unknown if colour not in rules.ignore]
        ) and not rules.ignore_unknown_colours:
            raise unknown_colour_error(file.name, unknown)
        classes = np.array([rules.colours.class_of.get(value * factor, VOID) for value in values])
        # Several colours can be one class, so the runs are found anew.
        instances = runs.from_labels(relabel(pixels, instances.ids, classes), background=VOID)
        class_of = {value: value for value in instances.ids.tolist()}
        notes = Notes(notes.encoding, rules.colours.caveat, "colours")
    else:
        class_of = _classes_of_ids(file, values, rules, rules.colours)
    background = rules.preset.background if rules.preset else rules.colours.class_of.get(0)
    dropped = [VOID, *([] if background is None else [background])]
    wanted = ~np.isin(apply_map(instances.ids, class_of), dropped) & ~np.isin(instances.ids, rules.ignore)
    return instances.select(wanted), class_of, notes


def _holds_no_classes(file: File, preset: Preset | None) -> bool:
    return bool(preset and preset.classless_folder and preset.classless_folder in file.path)


def _classes_of_ids(file: File, values: list[int], rules: ObjectRules, colours: Palette) -> dict[int, int]:
    preset, divisor, ignored = rules.preset, None, rules.ignore
    scheme = {each: each for each in colours.names}
    if preset:
        named = [name for suffix, name in preset.suffixes.items() if name and stem_of(file.name).endswith(suffix)]
        scheme = dict(preset.schemes[named[0] if named else preset.truth_schemes[-1]])
        divisor, ignored = preset.instance_divisor, (*ignored, *preset.ignore)
    scheme |= dict.fromkeys(ignored, VOID)
    keys = {value: value // divisor if divisor and value >= divisor else value for value in values}
    if strays := [value for value, key in keys.items() if key not in scheme and value not in ignored]:
        raise InputError(f"no class has the id {listed(strays)}. Check --dataset or --palette, or use --ignore.")
    return {value: scheme.get(key, VOID) for value, key in keys.items()}


def _stack_notes(file: File, mask: Mask, rules: ObjectRules) -> Notes:
    layers, height, width = mask.pixels.shape
    if rules.reading.instance_axis is None and (4 * height <= min(width, layers) or height < width == layers):
        warning = (
            f"{file.name} was read as {layers} instances of {width}x{height} pixels. "
            "If its first axis counts the instances, use --instance-axis first."
        )
        return Notes(mask.encoding, warning, "axis")
    return Notes(mask.encoding)


def read_layers(files: list[File], rules: ObjectRules) -> MaskObjects:
    """One image whose objects are the foregrounds of `files`."""
    whole = replace(rules, binary=rules.reading.cutoff is None, connectivity=None, palette=None, preset=None)
    layers = [read_objects(file, whole) for file in files]
    for file, layer in zip(files, layers, strict=True):
        if len(layer.instances) > 1:
            raise InputError(f"{file.path}: with --stack each file is one instance, but this one is a stack itself.")
        if layer.instances.shape != layers[0].instances.shape:
            sizes = runs.size_text(layer.instances.shape), runs.size_text(layers[0].instances.shape)
            raise InputError(f"{file.path} is {sizes[0]} but {files[0].name} is {sizes[1]}. A stack has one size.")
    notes = max((layer.notes for layer in layers), key=lambda each: each.warning is not None or each.encoding.lossy)
    return MaskObjects(runs.stack_instances([layer.instances for layer in layers]), None, None, notes)


def warnings_from(names: list[str], notes: list[Notes], rules: ObjectRules) -> list[str]:
    files = [(name, each.encoding) for name, each in zip(names, notes, strict=True)]
    first_of_topic = {each.topic: each.warning for each in reversed(notes) if each.warning}
    return [*warnings_about_files(files, rules.reading.cutoff), *first_of_topic.values()]
