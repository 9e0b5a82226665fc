"""The options that bear on reading one input of boxes or shapes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from iou_cli.execute import Executor
from iou_cli.files.ledger import note_meaning
from iou_cli.formats.tables.fields import Fields, positional_fields
from iou_cli.geometry.box_layouts import names_in
from iou_cli.labels.ignored_words import ignored_words
from iou_cli.objects.skeleton import Skeleton
from iou_cli.options.declare import PathLike, as_list, for_input
from iou_cli.options.reading import BoxOptions, LabelOptions
from iou_cli.options.running import RunOptions
from iou_cli.read_only import read_only


class PanopticRules(NamedTuple):
    """How the PNGs of a COCO panoptic file are found and read."""

    folder: PathLike | None
    max_pixels: int
    executor: Executor


@read_only()
class BoxRules:
    """What a reader is told about one input: first the user's options, then what the command needs from it."""

    box_format: str | None = None
    columns: str | None = None
    names: Mapping[int, str] | None = None
    coordinates: str = "auto"
    shares_coordinates: bool = False  # it is the first of two inputs, and --coordinates was given once for both
    encoding: str = "utf-8"
    input_format: str | None = None
    image_size: tuple[int, int] | None = None
    angle: str | None = None
    repairs: bool = False  # --repair
    ignored: tuple[object, ...] = ()  # the words of --ignore. They are applied later, but spare some warnings.
    keypoints: Skeleton | None = None  # of its poses, where a data.yaml or the other input says
    may_be_renumbered: bool = False  # so --names is not yet applied to category ids
    with_masks: bool = False
    with_keypoints: bool = False
    with_tracks: bool = False  # their ids are needed, which the quick way through COCO truth passes over
    is_tracked_truth: bool = False  # so a column of 0s and 1s in MOT's rows is flags, whatever the file is called
    keep_original: bool = False  # so that rows can be written back in the input's own format
    workers: int | None = 1  # the threads that may read one large file. None is one for each core.
    panoptic: PanopticRules | None = None  # None for a command that reads no pixels

    @staticmethod
    def of(options: BoxOptions, side: int) -> "BoxRules":
        """The rules for the first input (0) or the second (1). This reads the list that --names gives, and notes it."""
        class_names, skeleton = _read_names(options, side)
        note_meaning("names", class_names, side)
        panoptic = _panoptic_rules(options, side)
        return BoxRules(
            box_format=options.bare_layout_of(side),
            columns=for_input(options.columns, side),
            names=class_names,
            coordinates=options.coordinates_of(side),
            shares_coordinates=side == 0 and options.has_two_inputs() and len(as_list(options.coordinates)) == 1,
            encoding=options.encoding_of(side),
            input_format=options.format_of(side),
            image_size=options.size_of_images(),
            angle=for_input(options.angle, side),
            keypoints=skeleton,
            repairs=options.repair,
            ignored=_ignored(options),
            panoptic=panoptic,
        )

    @property
    def bare_width(self) -> int:
        """How many bare numbers are a box."""
        return len(names_in(self.box_format))

    def listed_fields(self) -> Fields | None:
        """The fields that --columns lists in order, as in label,x,y,w,h. None if it is not given, or only renames."""
        return positional_fields(self.columns)


def _read_names(options: BoxOptions, side: int) -> tuple[Mapping[int, str] | None, Skeleton | None]:
    """The classes that --names lists, and the skeleton of their poses if it is a data.yaml that has one."""
    names: Any = for_input(options.names, side)
    if names is None or (isinstance(names, str) and names in ("", "auto")):
        return None, None
    from iou_cli.formats.skeleton_file import read_skeleton
    from iou_cli.labels.class_lists import read_classes

    encoding = options.encoding_of(side)
    return read_classes(names, encoding), read_skeleton(names, encoding)


def _ignored(options: BoxOptions) -> tuple[object, ...]:
    if not isinstance(options, LabelOptions):
        return ()
    return tuple(ignored_words(options.ignore) or ())


def _panoptic_rules(options: BoxOptions, side: int) -> PanopticRules | None:
    if not (isinstance(options, LabelOptions) and isinstance(options, RunOptions)):
        return None
    executor = Executor(options.workers, options.scheduler)
    return PanopticRules(options.masks_of(side), options.max_pixels, executor)
