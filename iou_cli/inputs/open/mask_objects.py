"""The objects of one image's mask files. `mask_images.py` lists such images.

A file is a label image or volume, in which each value is an object, or a 3-D array with a "layer" for each object.
With --stack, each layer is a file of its own. A "resolver" says which label and class each stored value means.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from iou_cli.arrays import Array
from iou_cli.errors import InputError, concerning, quoted
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.formats.masks.alignment import find_reorientation
from iou_cli.formats.masks.labelling import Mask, PixelRules
from iou_cli.formats.masks.reader import map_npy, read_mask
from iou_cli.geometry.georeference import Georeference
from iou_cli.geometry.instances import Instances, from_stack, split_components, stack_instances
from iou_cli.geometry.run_masks import size_text
from iou_cli.geometry.voxel_grid import VoxelGrid
from iou_cli.inputs.checks.masks import axis_findings, photograph_findings, volume_findings
from iou_cli.json_types import JsonObject
from iou_cli.labels.choose_resolver import first_guess
from iou_cli.labels.from_options import ignoring, rules_before_ignoring
from iou_cli.labels.ignored_words import ignored_words
from iou_cli.labels.instances import ResolvedValues, objects_in
from iou_cli.labels.resolver import Resolver
from iou_cli.labels.rules import DEFAULT_IGNORE, LabelRules, SideRules
from iou_cli.labels.typed_labels import is_a_name
from iou_cli.measure.label_arrays import LOOKS_LIKE_A_SCAN, looks_like_a_scan
from iou_cli.options.declare import for_input
from iou_cli.options.reading import LabelOptions, ObjectOptions


@dataclass(frozen=True)
class ObjectRules:
    """The options that bear on finding the objects in one input's masks."""

    labels: LabelRules  # what the values mean, as far as both inputs agree on that
    side: SideRules  # and what is particular to this input
    pixels: PixelRules  # how its files are decoded
    connectivity: int | None  # set to split labels into connected regions
    min_area: int  # in pixels; smaller objects are dropped, unless they are blank
    same_grid: bool  # --same-grid
    keeps_background: bool = False  # the background is an object too

    @staticmethod
    def of(options: ObjectOptions, roles: tuple[str, str], beside_shapes: bool = False) -> "list[ObjectRules]":
        """The rules for each of two inputs, which messages call by their `roles`.

        `beside_shapes` says that one input holds shapes, so that --ignore may name classes which the masks lack.
        """
        labels = _label_rules(options, roles, beside_shapes)
        rules = []
        for side, side_rules in enumerate((labels.truth, labels.pred)):
            pixels = replace(PixelRules.of(options, side), instance_axis=for_input(options.instance_axis, side))
            rules.append(
                ObjectRules(
                    labels=labels,
                    side=side_rules,
                    pixels=pixels,
                    connectivity=options.connectivity if options.components else None,
                    min_area=options.min_area_on_reading,
                    same_grid=options.same_grid,
                )
            )
        return rules

    def settings(self, options: ObjectOptions) -> JsonObject:
        """How the masks are read, for a result's settings."""
        ignored = {*(self.labels.ignore or ()), *self.labels.ignored_colours}
        return options.settings(ObjectOptions, LabelOptions) | {
            "connectivity": self.connectivity,
            "ignore": sorted(ignored),
            "cutoff": self.side.cutoff,
            "instance_axis": self.pixels.instance_axis or "last",
            "palette": self.labels.palette is not None,
        }

    def without_classes(self, binary: bool = False) -> "ObjectRules":
        """The rules for masks whose values only tell objects apart, or with `binary` only mark the foreground."""
        labels = replace(self.labels, palette=None, preset=None, ignore=self.labels.ignored, binary=binary)
        return replace(self, labels=labels)


def _label_rules(options: ObjectOptions, roles: tuple[str, str], beside_shapes: bool) -> LabelRules:
    """What the masks' values mean, with --ignore applied."""
    labels = rules_before_ignoring(options, roles)
    words = ignored_words(options.ignore)
    unknown_names = [word for word in words or () if is_a_name(word) and not _names_a_class(word, labels)]
    if words and beside_shapes:
        words = [word for word in words if word not in unknown_names]
    elif unknown_names and not labels.declared_classes:
        raise InputError(
            f"--ignore: there is no class {quoted(unknown_names[0])}. These masks have only values; give one."
        )
    labels = ignoring(labels, words)

    # 255 is an object like any other, unless a palette lists the classes and it is not among them.
    ignores_255 = labels.palette is not None and DEFAULT_IGNORE not in labels.palette.names
    return replace(labels, ignores_255=ignores_255, ignore=labels.ignore or None)


def _names_a_class(word: str, labels: LabelRules) -> bool:
    classes = labels.declared_classes or {}
    return word.strip().casefold() in {name.casefold() for name in classes.values()}


class Evidence(NamedTuple):
    """What reading an image showed, by which the meaning of a whole input's values is settled."""

    files: list[ResolvedValues]  # none for a 3-D array, which has no labels
    findings: list[Finding]
    georeference: Georeference | None = None  # where a GeoTIFF lies on the ground
    grid: VoxelGrid | None = None  # where a volume's voxels lie in space
    offset: tuple[int, ...] | None = None  # where it starts in the image that it was turned onto, if either is a crop
    took_first_axis: bool = False  # an array's instances were found there, because of the other input's size


class MaskImage(NamedTuple):
    """One image's mask file, or with --stack its files, one for each instance. It holds no pixels."""

    name: str | None
    files: list[File]
    rules: ObjectRules
    is_stack: bool = False
    resolver: Resolver | None = None  # once it is settled; until then, reading makes a guess
    scores: tuple[float, ...] | None = None  # of a stack's files, where they come with any

    def read(self, onto: VoxelGrid | None = None) -> tuple[Instances, Evidence]:
        """Decodes the files. A volume is turned `onto` the grid of the image that it will be compared with."""
        if self.is_stack:
            return self._read_stack(onto)
        return self._read_file(self.files[0], onto)

    def object_names(self, ids: Array) -> list[int] | list[str]:
        """What to call the objects that have these (N,) ids: the ids themselves, or in a stack the files' names."""
        if self.scores is not None:  # Segment Anything numbers its files
            return [int(Path(file.name).stem) for file in self.files]
        if self.is_stack:
            return [file.name for file in self.files]
        return ids.tolist()

    def has_unstated_axis(self) -> bool:
        """For an array of layers: whether neither --instance-axis nor its shape says which axis counts them."""
        return not self.rules.pixels.instance_axis and map_npy(self.files[0].path).ndim == 3

    def with_instances_first(self) -> "MaskImage":
        """The same image, to be read as under --instance-axis first."""
        pixel_rules = replace(self.rules.pixels, instance_axis="first")
        return self._replace(rules=replace(self.rules, pixels=pixel_rules))

    def _read_stack(self, onto: VoxelGrid | None) -> tuple[Instances, Evidence]:
        layers = []
        evidence_of_layers = []
        for file in self.files:
            layer, evidence = self._read_file(file, onto)
            layers.append(layer)
            evidence_of_layers.append(evidence)
        self._require_one_stack(layers)

        resolved_values = []
        findings = []
        for evidence in evidence_of_layers:
            resolved_values += evidence.files
            findings += evidence.findings
        first = evidence_of_layers[0]
        return stack_instances(layers), Evidence(resolved_values, findings, grid=first.grid, offset=first.offset)

    def _require_one_stack(self, layers: list[Instances]) -> None:
        """Refuses files that hold several objects, or that differ in size."""
        first_shape = layers[0].shape
        for file, layer in zip(self.files, layers, strict=True):
            if len(layer) > 1:
                raise InputError(
                    f"{file.path}: with --stack each file is one instance, but this one is a stack itself."
                )
            if layer.shape != first_shape:
                raise InputError(
                    f"{file.path} is {size_text(layer.shape)} but {self.files[0].name} is {size_text(first_shape)}. "
                    "A stack has one size."
                )

    def _read_file(self, file: File, onto: VoxelGrid | None) -> tuple[Instances, Evidence]:
        rules = self.rules
        pixel_rules = rules.pixels
        is_beside_a_volume = onto is not None and len(onto.sizes) == 3
        if is_beside_a_volume:
            pixel_rules = replace(pixel_rules, array_is_volume="always")
        mask = read_mask(file.path, pixel_rules, file.time_point)

        with concerning(file.path):
            if mask.is_stack:
                objects, evidence = self._objects_of_layers(file, mask)
            else:
                objects, evidence = self._objects_of_labels(file, mask, onto)

        if rules.connectivity:
            objects = split_components(objects, rules.connectivity)
        if rules.min_area:
            areas = objects.areas()
            objects = objects.select((areas >= rules.min_area) | (areas == 0))
        return objects, evidence

    def _objects_of_layers(self, file: File, mask: Mask) -> tuple[Instances, Evidence]:
        """One object for each layer of a 3-D array."""
        objects = from_stack(mask.pixels, self.rules.side.cutoff)
        findings = []
        if self.has_unstated_axis():
            findings += axis_findings(file.name, mask.pixels)
        if not self.rules.labels.binarises:
            findings += volume_findings(file.name, mask.pixels)
        return objects, Evidence(files=[], findings=findings)

    def _objects_of_labels(self, file: File, mask: Mask, onto: VoxelGrid | None) -> tuple[Instances, Evidence]:
        """One object for each label of a label image or volume."""
        rules = self.rules
        resolver = self.resolver or first_guess(rules.labels, rules.side, mask.encoding)
        turn = find_reorientation(onto, mask.grid, rules.same_grid)
        if mask.pixels.ndim == 3 and not resolver.binarises and looks_like_a_scan(mask.pixels):
            raise InputError(LOOKS_LIKE_A_SCAN)

        pixels = turn.applied_to(mask.pixels)
        objects, resolved_values = objects_in(pixels, file.name, mask.encoding, resolver, rules.keeps_background)
        findings = photograph_findings(file.name, objects)
        if turn.warning:
            findings.append(turn.warning.after(f"In {file.name}, "))
        return objects, Evidence([resolved_values], findings, mask.georeference, mask.grid, turn.offset)
