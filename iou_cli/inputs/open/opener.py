"""Any input as a table of objects: a typed box, masks, or a file or folder in any format.

A "side" is an input's number: 0 for the truth or the first input, and 1 for the other.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from iou_cli.errors import InputError
from iou_cli.execute import Executor
from iou_cli.files.folders import are_small_files
from iou_cli.formats.box_rules import BoxRules
from iou_cli.formats.typed_box import is_typed_box
from iou_cli.inputs.open.masks_or_shapes import holds_masks
from iou_cli.inputs.open.settled_by_other import settled
from iou_cli.inputs.open.shape_files import pointing_to_inspect, read_shapes
from iou_cli.json_types import JsonObject
from iou_cli.objects.shapes import Outlines
from iou_cli.objects.source import Source
from iou_cli.options.declare import PathLike
from iou_cli.options.reading import AnyInputOptions

if TYPE_CHECKING:  # `mask_objects` is loaded only where an input holds masks
    from iou_cli.inputs.open.mask_objects import ObjectRules
    from iou_cli.labels.rules import LabelRules

# For each input that is a folder, the names of the only files to read, or None for all.
OnlyFiles: TypeAlias = tuple[frozenset[str] | None, frozenset[str] | None]
EVERYTHING: OnlyFiles = (None, None)


class OpenRequest(NamedTuple):
    """What a command needs of its inputs."""

    type: str | None = None  # of the shapes that will be compared; None leaves that to the inputs
    roles: tuple[str, str] = ("truth", "prediction")  # what messages call the inputs
    stack: Literal["folder", "subfolders"] = "subfolders"  # what is one image under --stack
    split: PathLike | None = None  # of the first input, so that its other splits need not be read
    prefers_masks: bool = False  # a path that could hold masks or label files is taken to hold masks
    are_scored: bool = False  # each object of a mask is expected to be one instance
    points_to_inspect: bool = True  # an error in a label file ends by suggesting `iou inspect`
    only: OnlyFiles = EVERYTHING
    with_tracks: bool = False  # as in `BoxRules`


class Opener:
    """Opens a command's one or two inputs.

    Making it tells what each path holds, and reads the files that the options name, such as a list of classes.
    """

    def __init__(self, paths: Sequence[PathLike], options: AnyInputOptions, request: OpenRequest) -> None:
        if [str(path) for path in paths] == ["-", "-"]:
            raise InputError("only one input can come from standard input.")
        self.paths = paths
        self.options = options
        self.request = request

        # Each of these lists is indexed by side. The last is empty where no input holds masks.
        sides = range(len(paths))
        self.are_masks = [self._holds_masks(side) for side in sides]
        self.box_rules = [self._read_box_rules(side) for side in sides]
        self.mask_rules = self._read_mask_rules()

    @property
    def label_rules(self) -> "LabelRules | None":
        """What the masks' values mean, if any input holds masks."""
        if not self.mask_rules:
            return None
        return self.mask_rules[0].labels

    def mask_settings(self) -> list[JsonObject]:
        """How each input's masks are read, for a result's settings."""
        return [rules.settings(self.options) for rules in self.mask_rules]

    def open_all(self, box_rules: Sequence[BoxRules] | None = None) -> list[Source]:
        """Reads all the inputs, side by side where that is quicker. `box_rules` replaces this opener's own."""
        rules = box_rules or self.box_rules
        # Two threads that each open thousands of small files would mostly hand the GIL back and forth.
        are_all_folders = all(os.path.isdir(path) for path in self.paths)
        is_quickly_done = not any(self.are_masks) and are_small_files(self.paths)
        workers = 1 if are_all_folders or is_quickly_done else self.options.workers
        sources = Executor(workers).map(lambda side: self.open(side, rules[side]), range(len(self.paths)))
        if len(sources) != 2:
            return sources
        for side in (0, 1):
            sources[side] = self._with_poses_of_the_other(side, sources, rules[side])
        return settled(sources, rules, self.request.type)

    def open(self, side: int, rules: BoxRules) -> Source:
        """Reads one input."""
        path = self.paths[side]
        if self.are_masks[side]:
            return self._open_masks(side, rules.with_masks)
        if is_typed_box(path):
            from iou_cli.inputs.open.typed_shape import typed_source

            return typed_source(str(path), rules, takes_polygons=self.request.type == "rotated")
        return self._open_label_files(side, rules)

    def _with_poses_of_the_other(self, side: int, sources: Sequence[Source], rules: BoxRules) -> Source:
        """YOLO's rows of poses can pass for polygons. They are read again if the other input has poses, to see."""
        source = sources[side]
        own = source.reading.skeleton
        other = sources[1 - side].reading.skeleton
        if other is None or source.reading.format != "yolo" or source.reading.path == "-":
            return source
        if own is None:
            may_be_misread = isinstance(source.objects.shapes, Outlines)
        else:  # of two inputs with poses, the truth is believed
            may_be_misread = side == 1 and own.point_count != other.point_count
        if not may_be_misread:
            return source

        read_again = self.open(side, replace(rules, keypoints=other))
        if read_again.reading.skeleton == own:
            return source
        return read_again.noted("Its rows were read as poses, as the other input has them.")

    def _open_masks(self, side: int, with_masks: bool) -> Source:
        from iou_cli.inputs.open.mask_images import list_mask_images
        from iou_cli.inputs.open.masks_as_table import read_mask_source

        path = self.paths[side]
        stack = self.request.stack if self.options.stack else None
        other_input = Path(self.paths[1 - side]) if len(self.paths) == 2 and all(self.are_masks) else None
        images = list_mask_images(Path(path), self.mask_rules[side], stack, other_input)
        only = self.request.only[side]
        if only is not None:
            images = images._replace(images=[image for image in images.images if image.files[0].name in only])
        executor = Executor.of(self.options)
        return read_mask_source(str(path), images, with_masks, executor, self.request.are_scored).source

    def _open_label_files(self, side: int, rules: BoxRules) -> Source:
        path = self.paths[side]
        split = None
        if side == 0 and self.request.split:
            split = str(self.request.split)

        only = self.request.only[side]
        if not self.request.points_to_inspect:
            return read_shapes(path, rules, split, only)
        with pointing_to_inspect(path):
            return read_shapes(path, rules, split, only)

    def _holds_masks(self, side: int) -> bool:
        path = self.paths[side]
        if is_typed_box(path):
            return False
        return holds_masks(path, self.options.format_of(side), self.request.prefers_masks)

    def _read_box_rules(self, side: int) -> BoxRules:
        rules = BoxRules.of(self.options, side)
        shape_type = self.request.type
        return replace(
            rules,
            with_masks=shape_type == "mask",
            with_keypoints=shape_type == "keypoints",
            is_tracked_truth=self.request.with_tracks and side == 0,
            with_tracks=self.request.with_tracks,
            workers=self.options.workers,
        )

    def _read_mask_rules(self) -> "list[ObjectRules]":
        if not any(self.are_masks):
            return []
        from iou_cli.inputs.open.mask_objects import ObjectRules

        return ObjectRules.of(self.options, self.request.roles, beside_shapes=not all(self.are_masks))
