"""Any source of objects that is not pixels: a file, a folder, a data set's description, or standard input."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from iou_cli.errors import InputError
from iou_cli.files.folders import single_file
from iou_cli.files.text import composed, map_bytes, read_bytes
from iou_cli.formats.box_rules import BoxRules
from iou_cli.formats.class_names import with_class_names
from iou_cli.formats.input_file import InputFile
from iou_cli.formats.registry import (
    DESCRIPTION_EXTENSIONS,
    JSON_EXTENSION,
    MASK_EXTENSIONS,
    format_of,
)
from iou_cli.objects.coordinates import with_stated_unit
from iou_cli.objects.images import column_of
from iou_cli.objects.source import Source
from iou_cli.objects.table import Label
from iou_cli.options.declare import PathLike
from iou_cli.options.traits import Trait
from iou_cli.tuning import is_own_process

_TRAITS_OF_ANY_SHAPES = (
    Trait.TEXT,
    Trait.SHAPES,
    Trait.BARE_NUMBERS,
    Trait.ANGLES,
    Trait.COLUMNS,
    Trait.CLASSES,
    Trait.NUMBERED_CLASSES,
    Trait.UNSIZED_IMAGES,
    Trait.SCORES,
)


def read_shapes(given: PathLike, rules: BoxRules, split: str | None = None, only: Set[str] | None = None) -> Source:
    """The objects of one input, in whatever format it has.

    `given` is a path, "-" for standard input, or JSON itself. `split` names the splits that will be used, which spares
    reading the others of an Ultralytics data set. Of a folder, `only` names the label files to read.
    """
    path = Path(given)
    text = str(given).strip()
    is_a_description = path.suffix.lower() in DESCRIPTION_EXTENSIONS
    description = path if is_a_description else None
    if not is_a_description and os.path.isdir(path):
        from iou_cli.inputs.open.ultralytics import description_in

        description = description_in(path)

    looks_like_json = text.startswith(("[", "{")) and text.endswith(("]", "}"))
    if looks_like_json and not os.path.exists(path):
        source = _read_file(InputFile("typed boxes", text.encode(errors="replace"), rules), path)
    elif description:
        from iou_cli.inputs.open.ultralytics import read_described

        source = read_described(description, rules, split)
    elif os.path.isdir(path):
        from iou_cli.inputs.open.label_folders import read_folder

        source = read_folder(path, rules, only)
    elif path.name.lower().endswith(MASK_EXTENSIONS) and os.path.exists(path):
        raise InputError(f"{path} is a mask, not a box file. `iou boxes-from-masks` makes boxes of it.")
    else:
        name = None if text == "-" else single_file(path).name
        # If a mapped file is cut short, the system ends the process, which must never be a host program's.
        may_be_mapped = path.suffix.lower() == JSON_EXTENSION and is_own_process()
        read = map_bytes if may_be_mapped else read_bytes
        # No variable holds the bytes, so that the reader of a large table can free them.
        source = _read_file(InputFile(str(path), read(path), rules, name), path)
    return _with_options_applied(_with_one_spelling(source), rules)


def read_listed_files(paths: list[Path], rules: BoxRules) -> Source:
    """Several label files as one input, as a shell's wildcard gives them."""
    from iou_cli.inputs.open.shape_folders import read_files

    files = [InputFile(str(path), read_bytes(path), rules, single_file(path).name, in_folder=True) for path in paths]
    source, file_format = read_files(files, str(paths[0].parent))
    source = file_format.complete(source, paths[0], rules)
    return _with_options_applied(_with_one_spelling(source), rules)


@contextlib.contextmanager
def pointing_to_inspect(path: PathLike) -> Iterator[None]:
    """Ends any error about reading `path` with the command that tries ways of reading it."""
    try:
        yield
    except InputError as error:
        if not os.path.exists(path):
            raise
        raise InputError(f"{error} `iou inspect` shows how a source is read, and takes the same options.") from None


# Files and folders


def _read_file(file: InputFile, path: Path) -> Source:
    file_format = format_of(file)
    source = file_format.read(file)
    if file_format.describes_one_image and file.name and not source.objects.names_images:
        from iou_cli.inputs.open.shape_folders import named_after

        source = named_after(file, source).with_reading(named_by_file=True)
    return file_format.complete(source, path, file.rules)


# What is done to a source of any format


def _with_one_spelling(source: Source) -> Source:
    """The source with labels merged that differ only in how their accents are encoded. The first spelling stays.

    macOS writes an accent as a character of its own. Such a label is the same class as its usual spelling.
    """
    labels = source.objects.labels
    if all(label.display_name.isascii() for label in labels):
        return source

    first_spelling: dict[tuple[int | None, str], Label] = {}
    respelt_labels = []
    for label in labels:
        key = (label.id, composed(label.display_name))
        if key not in first_spelling:
            first_spelling[key] = label
        respelt_labels.append(first_spelling[key])

    return source.with_labels_merged(respelt_labels)


def _with_options_applied(source: Source, rules: BoxRules) -> Source:
    """The source with its traits, and with what --names, --columns, --coordinates and --image-size say of it."""
    source = source.with_traits(*_traits_of(source, rules.names))

    # Category ids may count from 1. `numbering.py` names those, with the truth in view.
    is_named_later = rules.may_be_renumbered and source.reading.label_kind == "id"
    if rules.names is not None and not is_named_later:
        source = with_class_names(source, rules.names, "--names")
    if rules.columns and "image=" in rules.columns:
        source = source.with_reading(image_field_chosen=True)
    if source.reading.are_features:
        from iou_cli.objects.feature_systems import with_a_system

        source = with_a_system(source, rules.coordinates, has_image_size=rules.image_size is not None)
    source = with_stated_unit(source, rules.coordinates, rules.shares_coordinates)
    if rules.image_size:
        images = [info._replace(size=info.size or rules.image_size) for info in source.objects.images]
        source = source.with_objects(images=images)
    return source


def _traits_of(source: Source, names: Mapping[int, str] | None) -> set[Trait]:
    """The traits that show in the table, which tell what options apply to it. Its reader has noted any others."""
    if not len(source):  # a model that has found nothing makes no option idle
        return set(_TRAITS_OF_ANY_SHAPES)

    objects = source.objects
    has_trait = {
        Trait.TEXT: True,
        Trait.SHAPES: not source.reading.from_pixels,
        Trait.BARE_NUMBERS: source.reading.bare,
        Trait.CLASSES: bool(objects.labels),
        Trait.NUMBERED_CLASSES: _has_numbered_classes(source, names),
        Trait.UNSIZED_IMAGES: not all(column_of(objects.images, "size")),
        Trait.SCORES: objects.scores is not None,
    }
    return {trait for trait, is_present in has_trait.items() if is_present}


def _has_numbered_classes(source: Source, names: Mapping[int, str] | None) -> bool:
    """Whether --names applies. Where the file has named its numbered classes itself, the same names only confirm it."""
    labels = source.objects.labels
    if not labels:
        return False
    given_names = set(names.values()) if names else set()
    return all(label.id is not None and (label.name is None or label.name in given_names) for label in labels)
