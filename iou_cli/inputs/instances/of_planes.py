"""The nuclei of arrays whose last axis has "planes", as PanNuke and CoNIC store them.

    (images, height, width, 2)        CoNIC: each pixel's instance, and then its class
    (images, height, width, 5 or 6)   PanNuke: the instances of each of five classes, and then the background
    (images, height, width)           instances without classes, only under --protocol nuclei

A file of planes without the first axis is one image.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array, distinct, prefix_sums
from iou_cli.errors import InputError, concerning, counted, listed
from iou_cli.execute import Executor
from iou_cli.files.folders import File, list_files, single_file
from iou_cli.findings import Finding
from iou_cli.formats.masks.reader import map_npy
from iou_cli.formats.masks.size_limit import check_pixels
from iou_cli.formats.registry import ARRAY_EXTENSION
from iou_cli.geometry.instances import Instances, from_labels
from iou_cli.inputs.instances.of_masks import fingerprint_of_objects
from iou_cli.inputs.instances.pairs import ONE_CLASS, InstancePairs, LabelImages, SegmentClass
from iou_cli.inputs.name_parts import without_folder
from iou_cli.inputs.open.folder_contents import list_masks
from iou_cli.inputs.pairing.against_truth import PairingRules, line_up
from iou_cli.inputs.pairing.image_list import ImageList
from iou_cli.inputs.pairing.label_image_keys import pairing_traits, with_keys
from iou_cli.inputs.photos import photos_for
from iou_cli.labels.class_lists import find_class, read_classes
from iou_cli.labels.ignored_words import ignored_words
from iou_cli.limits import MAX_CLASSES, MAX_FRAMES
from iou_cli.measure import fingerprints
from iou_cli.measure.label_arrays import as_labels
from iou_cli.measure.segments import OverlaidSegments, Segments
from iou_cli.options.scoring import InstancePairOptions
from iou_cli.options.traits import Trait

_PANNUKE_CLASSES = {1: "neoplastic", 2: "inflammatory", 3: "connective", 4: "dead", 5: "epithelial"}
_NO_PLANES = 1  # as a number of planes: just the instances
_PLANES_OF_CONIC = 2
_MOST_CLASSES_OF_NUCLEI = 30
_NAMES_OF_THE_BACKGROUND = re.compile(r"_*(back ?ground|bg|none|void|empty|unlabell?ed|0)_*", re.IGNORECASE)
_PLANE_COUNTS = (_PLANES_OF_CONIC, 5, 6)
_FILES_BESIDE = ("images.npy", "types.npy")  # the two data sets' pictures, and PanNuke's tissues
_LAYOUTS = "CoNIC's (images, height, width, 2), of instances and classes, or PanNuke's (images, height, width, 6)"


class _Image(NamedTuple):
    name: str
    path: str
    position: int | None  # in its file, unless that holds just one
    plane_count: int


class _Nuclei(NamedTuple):
    objects: Instances
    class_ids: Array  # one for each object; 0 where it has none


class _MeasuredPair(NamedTuple):
    overlaid: OverlaidSegments  # its labels are class ids
    fingerprint: str


def holds_planes(path: Path, may_be_one_image: bool) -> bool:
    """Whether a path is such an array, or a folder of them. One of three axes could as well be a volume."""
    files = list_files(path, (ARRAY_EXTENSION,)) if path.is_dir() else [single_file(path)]
    arrays = [file for file in files if file.name.lower().endswith(ARRAY_EXTENSION) and os.path.isfile(file.path)]
    first = next((file for file in arrays if not _lies_beside_labels(file, path)), None)
    if first is None:
        return False
    with concerning(first.path):
        shape = map_npy(first.path).shape
    has_many_images = len(shape) == 4 and shape[1] > 1 and shape[-1] in _PLANE_COUNTS
    return has_many_images or (may_be_one_image and len(shape) == 3)


def _lies_beside_labels(file: File, given: Path) -> bool:
    return given.is_dir() and without_folder(file.name) in _FILES_BESIDE


def pairs_of_planes(options: InstancePairOptions) -> InstancePairs:
    truth, pred = (_list_images(Path(path), options.max_pixels) for path in (options.truth, options.pred))
    are_two_arrays = all(map(_is_one_array, (truth, pred)))
    is_classless = [side.files[0].plane_count == _NO_PLANES for side in (truth, pred)]
    if any(is_classless) and not all(is_classless) and not options.class_agnostic:
        raise InputError("only one of the two arrays has classes. Give --class-agnostic.")
    class_agnostic = options.class_agnostic or any(is_classless)
    if are_two_arrays and len(truth.files) != len(pred.files):
        raise InputError(
            f"{truth.path} has {counted(len(truth.files), 'image')} and {pred.path} {len(pred.files):,}. They pair by "
            "their order, so save a prediction for each."
        )
    truth, pred = with_keys(truth, pred, options, preset=None)
    lineup = line_up(truth, pred, PairingRules.for_label_images(options, preset=None))
    lineup = lineup.with_photos(photos_for([], options.images), options.images is not None)

    pairs = list(zip(lineup.files(0, truth), lineup.files(1, pred), strict=True))
    measured = Executor.of(options).map(partial(_measure, class_agnostic), pairs)
    overlaid = OverlaidSegments.join([pair.overlaid for pair in measured])
    is_pannuke = any(side.files[0].plane_count != _PLANES_OF_CONIC for side in (truth, pred))
    notes = [f"{role}: {_layout_in_words(side.files[0])}." for role, side in (("Truth", truth), ("Predictions", pred))]

    classes = ONE_CLASS
    ignored: list[int] = []
    findings = list(lineup.findings)
    if not class_agnostic:
        findings += _misread_class_findings(overlaid)
        names = _class_names(overlaid, options, is_pannuke)
        ignored = [find_class(str(word), names, "--ignore") for word in ignored_words(options.ignore) or ()]
        classes = [SegmentClass(class_id, name) for class_id, name in sorted(names.items()) if class_id not in ignored]
        classless_count = sum(int((side.label == 0).sum()) for side in (overlaid.truth, overlaid.pred))
        if classless_count:
            notes.append(f"Left out for having the class 0: {counted(classless_count, 'object')}.")
    elif options.ignore:
        raise InputError("these arrays are scored without classes, so none can be ignored. Leave out --ignore.")

    class_ids = [each.id for each in classes]
    return InstancePairs(
        overlaid=OverlaidSegments(
            _placed(overlaid.truth, class_ids), _placed(overlaid.pred, class_ids), overlaid.shared
        ),
        classes=classes,
        names=[true.name for true, _ in pairs],
        protocol="nuclei",
        fingerprints=[pair.fingerprint for pair in measured],
        settings={"ignore": sorted(ignored)},
        notes=notes,
        findings=findings,
        traits=[frozenset([Trait.CLASSES, Trait.PLANES, *pairing_traits((truth, pred), side)]) for side in (0, 1)],
        photos=lineup.photos,
        label_images=partial(_label_images, class_agnostic, pairs),
    )


def _is_one_array(images: ImageList) -> bool:
    """Whether its images lie along the first axis of one file."""
    return images.files[0].position is not None and images.files[0].path == images.files[-1].path


def _misread_class_findings(overlaid: OverlaidSegments) -> list[Finding]:
    true_ids = set(distinct(overlaid.truth.label).tolist())
    predicted_ids = set(distinct(overlaid.pred.label).tolist())
    if max(len(true_ids), len(predicted_ids)) > _MOST_CLASSES_OF_NUCLEI:
        message = (
            f"The arrays hold {len(true_ids | predicted_ids):,} classes. If a plane of instances was read as that of "
            "classes, save the instances first."
        )
        return [Finding("instances-as-classes", message)]
    if 0 in predicted_ids - true_ids and max(predicted_ids) < max(true_ids, default=0):
        message = "Predicted nuclei have the class 0, and were left out. If their classes count from 0, add 1 to each."
        return [Finding("class-is-background", message)]
    return []


def _list_images(path: Path, max_pixels: int) -> ImageList:
    """The images of a lone array are called by their positions, from 0. Those of several have its name in front."""
    files = [file for file in list_masks(path) if not _lies_beside_labels(file, path)]
    images = []
    for file in files:
        with concerning(file.path):
            shape = _checked_shape(file, max_pixels)
        if len(shape) == 3:
            images.append(_Image(file.name, file.path, None, shape[-1]))
            continue
        prefix = "" if len(files) == 1 else f"{file.name.removesuffix(ARRAY_EXTENSION)}/"
        images += [_Image(f"{prefix}{index}", file.path, index, shape[-1]) for index in range(shape[0])]
    if not images:
        raise InputError(f"{path} has no array of labels. Give {_LAYOUTS}.")
    is_single = not path.is_dir() and images[0].position is None
    return ImageList.of_files(path, [image.name for image in images], images, is_single)


def _checked_shape(file: File, max_pixels: int) -> tuple[int, ...]:
    shape: tuple[int, ...] = ()
    if file.name.lower().endswith(ARRAY_EXTENSION):
        shape = map_npy(file.path).shape
    if len(shape) == 3 and shape[-1] not in _PLANE_COUNTS:
        shape = (*shape, _NO_PLANES)
    if (
        len(shape) not in (3, 4)
        or shape[-1] not in (_NO_PLANES, *_PLANE_COUNTS)
        or not min(shape) > 0
        or shape[0] > MAX_FRAMES
    ):
        found = f"this array is {shape}" if shape else "this is no .npy array"
        raise InputError(f"{found}, and nuclei with classes are {_LAYOUTS}. Save both inputs in one of those ways.")
    height, width = shape[-3:-1]
    check_pixels(width, height, max_pixels)
    return shape


def _layout_in_words(image: _Image) -> str:
    if image.plane_count == _NO_PLANES:
        return "images of instances, along the first axis"
    if image.plane_count == _PLANES_OF_CONIC:
        return "a plane of instances and one of classes, as in CoNIC"
    return "a plane of instances for each class, as in PanNuke"


def _read(image: _Image, class_agnostic: bool) -> _Nuclei:
    with concerning(image.path if image.position is None else f"{image.path}, image {image.position}"):
        array = map_npy(image.path)
        labels, were_fractions = as_labels(array if image.position is None else array[image.position])
        if were_fractions or labels.min() < 0:
            raise InputError(
                "its planes hold fractions or negative numbers, and not labels. Save whole numbers from 0."
            )
        if image.plane_count == _NO_PLANES:
            objects = from_labels(labels.reshape(labels.shape[:2]))
            return _Nuclei(objects, np.ones(len(objects), np.int64))
        planes = np.ascontiguousarray(np.moveaxis(labels, -1, 0))
        nuclei = _of_two_planes(planes, class_agnostic) if len(planes) == _PLANES_OF_CONIC else _of_class_planes(planes)
    return nuclei._replace(class_ids=np.ones_like(nuclei.class_ids)) if class_agnostic else nuclei


def _of_two_planes(planes: Array, class_agnostic: bool) -> _Nuclei:
    """As in CoNIC's own scoring, an instance whose pixels have two classes is an object of each."""
    instances, classes = planes
    if class_agnostic:
        objects = from_labels(instances)
        return _Nuclei(objects, np.ones(len(objects), np.int64))
    if classes.max() > MAX_CLASSES:
        raise InputError(f"its second plane reaches {classes.max()}, which is no class. Save the instances first.")
    class_ids = distinct(classes[instances > 0]).tolist()
    return _joined({each: from_labels(instances * (classes == each)) for each in class_ids}, instances.shape)


def _of_class_planes(planes: Array) -> _Nuclei:
    if planes[len(_PANNUKE_CLASSES) :].max(initial=0) > 1:
        raise InputError(
            "its sixth plane numbers instances, but in PanNuke that is the background. For other classes, save a "
            "plane of instances and one of classes."
        )
    return _joined({each: from_labels(planes[each - 1]) for each in _PANNUKE_CLASSES}, planes.shape[1:])


def _joined(objects_by_class: Mapping[int, Instances], shape: tuple[int, ...]) -> _Nuclei:
    parts = [Instances.none(shape), *objects_by_class.values()]
    counts = np.array([len(part) for part in parts])
    owners = [part.owner + start for part, start in zip(parts, prefix_sums(counts).tolist(), strict=False)]
    objects = Instances(
        shape,
        ids=np.concatenate([part.ids for part in parts]),
        owner=np.concatenate(owners),
        row=np.concatenate([part.row for part in parts]),
        left=np.concatenate([part.left for part in parts]),
        right=np.concatenate([part.right for part in parts]),
    )
    return _Nuclei(objects, np.repeat([0, *objects_by_class], counts))


def _read_pair(class_agnostic: bool, pair: tuple[_Image, _Image | None]) -> tuple[_Nuclei, _Nuclei]:
    """A missing prediction is empty."""
    true_image, predicted_image = pair
    truth = _read(true_image, class_agnostic)
    return truth, _read(predicted_image, class_agnostic) if predicted_image else _joined({}, truth.objects.shape)


def _measure(class_agnostic: bool, pair: tuple[_Image, _Image | None]) -> _MeasuredPair:
    truth, pred = _read_pair(class_agnostic, pair)
    with concerning(" and ".join(image.path for image in pair if image)):
        overlaid = OverlaidSegments.of(truth.objects, pred.objects)
    sides = (replace(overlaid.truth, label=truth.class_ids), replace(overlaid.pred, label=pred.class_ids))
    checksum = fingerprints.of_text(f"{fingerprint_of_objects(truth.objects)} {truth.class_ids.tolist()}")
    return _MeasuredPair(OverlaidSegments(*sides, overlaid.shared), f"{checksum:08x}")


def _label_images(class_agnostic: bool, pairs: Sequence[tuple[_Image, _Image | None]], image: int) -> LabelImages:
    truth, pred = _read_pair(class_agnostic, pairs[image])
    return LabelImages(truth.objects.painted(), pred.objects.painted())


def _class_names(overlaid: OverlaidSegments, options: InstancePairOptions, is_pannuke: bool) -> dict[int, str]:
    """By their ids, from 1: those of --classes, or else PanNuke's, or else the numbers that occur."""
    seen = distinct(np.concatenate([overlaid.truth.label, overlaid.pred.label])).tolist()
    names = {class_id: str(class_id) for class_id in seen}
    if options.classes is not None:
        names = read_classes(options.classes, options.encoding_of(0))
        if not _NAMES_OF_THE_BACKGROUND.fullmatch(names.get(0, "0")):  # the list starts with the first class
            names = {class_id + 1: name for class_id, name in names.items()}
    elif is_pannuke:
        names = _PANNUKE_CLASSES

    unnamed = [class_id for class_id in seen if class_id and class_id not in names]
    if unnamed:
        raise InputError(
            f"the arrays hold the class {listed(unnamed)}, which has no name. List all with --classes, in the order "
            "of their numbers."
        )
    return {class_id: name for class_id, name in names.items() if class_id}


def _placed(segments: Segments, class_ids: list[int]) -> Segments:
    """The segments with their classes' positions for labels. One of any other class has no area, and does not count."""
    areas = np.where(np.isin(segments.label, class_ids), segments.area, 0)
    return replace(segments, label=np.searchsorted(class_ids, segments.label), area=areas)
