"""Average precision, batch by batch.

The objects of each image are checked and kept. `result` makes two tables of them, which are scored as files would be.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

from iou_cli.api.accumulator import Accumulator
from iou_cli.api.arguments import require_box_format
from iou_cli.api.image_ids import distinct_images
from iou_cli.api.image_objects import ImagePair, SideReader, require_one_mask_size
from iou_cli.api.object_sources import as_source
from iou_cli.api.wording import errors_in_python_words
from iou_cli.errors import InputError, counted, require_choice
from iou_cli.findings import Finding
from iou_cli.formats.tables.cells import as_id, as_name
from iou_cli.geometry.box_layouts import ROTATED_LAYOUTS
from iou_cli.inputs.min_score_option import ClassMinScores
from iou_cli.inputs.shapes.pairs import ShapePairs, pair_sources
from iou_cli.labels.class_lists import read_classes
from iou_cli.labels.ignored_words import ignored_words
from iou_cli.metrics.ap.evaluate import shape_requirements
from iou_cli.metrics.ap.options import ApOptions, ProtocolName
from iou_cli.metrics.ap.protocols import Protocol
from iou_cli.metrics.ap.result import ApResult
from iou_cli.metrics.ap.scoring import evaluate_pairs
from iou_cli.metrics.thresholds import read_thresholds
from iou_cli.objects.images import ImageInfo, Size
from iou_cli.options.declare import PerInput, as_list, for_input
from iou_cli.options.reading import ClassesOption, LabelsOption

ImageMappings: TypeAlias = Mapping[str, Any] | Iterable[Mapping[str, Any]]


class MeanAP(Accumulator[ImagePair]):
    """`iou ap` for a training loop: `update` with each batch, `+` to merge workers, `result` at any time, and `reset`.

    `classes` names the labels' numbers, and `ignore=-1` says that the rows with that label are padding. The other
    keywords are the command's flags. `box_format` and `angle` may be a tuple: the truth's, then the predictions'.
    """

    @errors_in_python_words()
    def __init__(
        self,
        *,
        type: Literal["box", "mask"] = "box",
        box_format: PerInput[str] = "xyxy",
        angle: PerInput[str] = None,
        image_size: str | Sequence[int] | None = None,
        classes: ClassesOption | None = None,
        ignore: LabelsOption | None = None,
        protocol: ProtocolName = "coco",
        iou: float | str | Iterable[float | str] = (),
        max_detections: int | None = None,
        min_score: float | None = None,
        class_agnostic: bool = False,
        strict: bool = False,
        allow: str | Iterable[str] = (),
    ) -> None:
        require_choice("type", type, ("box", "mask"))
        reads_masks = type == "mask"
        padding_labels, ignored_classes = _split_ignored(ignore)
        self._readers = []
        for side, role in enumerate(("truth", "pred")):
            side_format = _for_side("box_format", box_format, side) or "xyxy"
            side_angle = _for_side("angle", angle, side)
            require_box_format(side_format, side_angle or "degrees")
            self._readers.append(SideReader(role, reads_masks, side_format, side_angle, padding_labels))

        shape_type: Literal["box", "rotated", "mask"] = type
        if not reads_masks and any(reader.box_format in ROTATED_LAYOUTS for reader in self._readers):
            shape_type = "rotated"

        self._class_names = None if classes is None else read_classes(classes)
        self._options = ApOptions(
            protocol=protocol,
            type=shape_type,
            iou=read_thresholds(iou),
            max_detections=max_detections,
            min_score=min_score,
            class_agnostic=class_agnostic,
            image_size=image_size,
            ignore=ignored_classes or None,
        )
        super().__init__(self._readers, self._class_names, vars(self._options), strict=strict, allow=allow)

    @errors_in_python_words()
    def update(self, truth: ImageMappings, pred: ImageMappings) -> None:
        """Add one image's two mappings, or two lists of them.

        Each has `labels`, and `boxes` or `masks`, and `pred` has `scores`. The truth may have `iscrowd`, `difficult`,
        `area` and `image_id`.
        """
        truth_images = _as_list_of_images(truth)
        pred_images = _as_list_of_images(pred)
        if len(truth_images) != len(pred_images):
            raise InputError(f"truth has {counted(len(truth_images), 'image')} but pred has {len(pred_images)}.")

        truth_reader, pred_reader = self._readers
        batch = []
        for index, (truth_image, pred_image) in enumerate(zip(truth_images, pred_images, strict=True)):
            pair = ImagePair(truth_reader.read(truth_image, index), pred_reader.read(pred_image, index))
            require_one_mask_size(pair, index)
            batch.append(pair)
        self._images += batch  # all at once, so that a batch with a bad image adds nothing

    @errors_in_python_words()
    def result(self) -> ApResult:
        """The scores of all the images so far."""
        distinct = distinct_images(self._images)
        images = []
        for image_id, pair in zip(distinct.ids, distinct.pairs, strict=True):
            images.append(ImageInfo(id=image_id, size=self._size_of(pair)))
        truth_reader, pred_reader = self._readers
        truth = as_source(truth_reader, [pair.truth for pair in distinct.pairs], images, self._class_names)
        pred = as_source(pred_reader, [pair.pred for pair in distinct.pairs], images, self._class_names)

        options = self._options
        pairs = pair_sources(truth, pred, options, shape_requirements(options))
        min_scores = ClassMinScores.read(options.min_score, "utf-8")
        result = evaluate_pairs(_without_angle_setting(pairs), Protocol.of(options), min_scores, options)
        findings = [self._with_whole_keyword(finding) for finding in result.warned_of]
        return self._concluded(result, [*distinct.findings, *findings])

    def _size_of(self, pair: ImagePair) -> Size:
        """That of the image's masks, or else `image_size`."""
        for side in pair:
            if side.masks:
                height, width = side.masks.sizes[0].tolist()
                return width, height
        return self._options.size_of_images()

    def _with_whole_keyword(self, finding: Finding) -> Finding:
        """A remedy for one input is added to a command line. A keyword is replaced, so it must name the other's too."""
        for change in finding.changes:
            if change.option in ("box_format", "angle") and change.side is not None:
                values = [getattr(reader, change.option) or "degrees" for reader in self._readers]
                values[change.side] = change.value
                message = finding.message.replace(change.flags_for_two_inputs, f"{change.option}={tuple(values)}")
                return finding._replace(message=message)
        return finding


def _for_side(keyword: str, value: PerInput[str], side: int) -> str | None:
    if isinstance(value, tuple) and len(value) > 2:
        raise InputError(f"{keyword} has {len(value)} values. Give one, or the truth's and the predictions'.")
    return for_input(value, side)


def _split_ignored(ignore: LabelsOption | None) -> tuple[list[int], list[Any]]:
    """The negative labels, which mark padding and are no classes, and then the classes that `ignore` names."""
    padding_labels = []
    classes = []
    for word in ignored_words(ignore) or ():
        number = as_id(as_name(word))
        if number is not None and number < 0:
            padding_labels.append(number)
        else:
            classes.append(word)
    return padding_labels, classes


def _as_list_of_images(images: ImageMappings) -> list[Any]:
    if isinstance(images, Mapping):
        return [images]
    return as_list(images)


def _without_angle_setting(pairs: ShapePairs) -> ShapePairs:
    """The second look needs the unit of the angles, but the released settings of an accumulator do not list it."""
    inputs = [{key: value for key, value in each.items() if key != "angle"} for each in pairs.settings["inputs"]]
    return replace(pairs, settings=pairs.settings | {"inputs": inputs})
