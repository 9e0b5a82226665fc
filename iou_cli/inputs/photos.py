"""The photographs that were annotated. They give images their sizes, and the report its backgrounds, as scans do.

They are those of --images or those that lie with an input, and they are matched to its images by name.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from iou_cli.arrays import Array
from iou_cli.errors import InputError, concerning
from iou_cli.files.folders import File, list_files, single_file
from iou_cli.files.ledger import note_inputs
from iou_cli.findings import Finding
from iou_cli.formats.image_names import with_shared_extensions
from iou_cli.formats.registry import PHOTO_EXTENSIONS, SCAN_EXTENSIONS, TIFF_EXTENSIONS, VOLUME_EXTENSIONS
from iou_cli.inputs.pairing.suffixes import match_stems, pairing_keys
from iou_cli.limits import MAX_PIXELS
from iou_cli.options.declare import PathLike

if TYPE_CHECKING:  # a run on label images loads no table of objects, and one on shapes no rules of labels
    from iou_cli.inputs.pixels.pair_reader import CountedPair
    from iou_cli.labels.rules import Preset
    from iou_cli.objects.source import Source


def photos_for(sources: Sequence["Source"], folder: PathLike | None, with_scans: bool = False) -> list[File]:
    """The photographs in `folder`, which is --images, or else those of the first source that has any.

    `with_scans` is for label images, which may be volumes. All are noted as inputs of the run, so that no output
    replaces one.
    """
    extensions = PHOTO_EXTENSIONS + SCAN_EXTENSIONS if with_scans else PHOTO_EXTENSIONS
    photos = _photos_of_sources(sources) if folder is None else _list_photos(Path(folder), extensions)
    note_inputs(photo.path for photo in photos)
    return photos


def _photos_of_sources(sources: Sequence["Source"]) -> list[File]:
    for source in sources:
        if source.reading.photos:
            return list(source.reading.photos)
    return []


def _list_photos(folder: Path, extensions: tuple[str, ...]) -> list[File]:
    if folder.is_file() and folder.name.lower().endswith(extensions):  # for a single pair
        return [single_file(folder)]
    photos = list_files(folder, extensions)
    if not photos:
        raise InputError(f"{folder}: --images found no photograph or scan in this folder.")
    return photos


def find_photos(names: Sequence[str | None], photos: Sequence[File], preset: "Preset | None" = None) -> dict[int, File]:
    """The photograph of each image that has one, by the image's position in `names`."""
    if not names or not photos:
        return {}
    is_one_nameless_image = list(names) == [None]
    if is_one_nameless_image:
        return {0: photos[0]} if len(photos) == 1 else {}

    texts = [name or "" for name in names]
    pictures = [photo for photo in photos if not _has_extension(photo, SCAN_EXTENSIONS)]
    scans = [photo for photo in photos if _has_extension(photo, SCAN_EXTENSIONS + TIFF_EXTENSIONS)]
    picture_of_image = _of_the_same_name(texts, pictures, preset)
    if not scans or (len(picture_of_image) == len(names) and len(pictures) == len(photos)):
        return picture_of_image

    from iou_cli.inputs.pairing.scan_names import first_channels, is_named_as_labels, may_be_one_case

    scans = [scan for scan in scans if not is_named_as_labels(scan.name)]
    scan_of_image = first_channels(texts, scans) | _of_the_same_name(texts, scans, preset, keeps_numbers=True)
    if len(names) == 1 and len(photos) == len(scans) == 1 and not pictures and may_be_one_case(texts[0], scans[0].name):
        scan_of_image = {0: scans[0]}
    are_volumes = all(name.lower().endswith(VOLUME_EXTENSIONS) for name in texts)
    return picture_of_image | scan_of_image if are_volumes else scan_of_image | picture_of_image


def _of_the_same_name(
    names: Sequence[str], photos: Sequence[File], preset: "Preset | None", keeps_numbers: bool = False
) -> dict[int, File]:
    """Names may differ in an ending. With `keeps_numbers` they may not in one that is a number, as a case's is."""
    if not photos:
        return {}
    photo_keys = pairing_keys([photo.name for photo in photos], preset)
    image_keys = list(with_shared_extensions(pairing_keys(names, preset), names, photo_keys))
    match = match_stems(image_keys, photo_keys)
    if keeps_numbers and match.first_suffix.lstrip("-_. ").isdigit():
        return {}
    return {image: photos[photo] for image, photo in match.partner.items()}


def _has_extension(photo: File, extensions: tuple[str, ...]) -> bool:
    return photo.name.lower().endswith(extensions)


def is_a_scan(photo: File) -> bool:
    """Whether it is read as a volume of grey values. A TIFF is if it has several pages."""
    if not _has_extension(photo, TIFF_EXTENSIONS):
        return _has_extension(photo, SCAN_EXTENSIONS)
    from iou_cli.formats.masks.tiff_glance import has_several_pages

    return has_several_pages(photo.path)


def size_of(photo: File) -> tuple[float, float]:
    """The photograph's width and height, in pixels."""
    from iou_cli.formats.masks.pillow_images import photo_size  # Pillow is slow to import

    with concerning(photo.path):
        return photo_size(photo.path)


def read_resized(photo: File, size: tuple[int, int]) -> Array:
    """The photograph at `size`, which is (width, height), as (height, width, 3) RGB pixels."""
    from iou_cli.formats.masks.pillow_images import read_photo  # Pillow is slow to import

    with concerning(photo.path):
        return read_photo(photo.path, size, MAX_PIXELS)


def unreadable_photo_findings(
    photos: Mapping[int, File], images: Iterable[int], labels: "Sequence[CountedPair]" = ()
) -> list[Finding]:
    """A warning for each of these images whose photograph or scan cannot be shown. A scan must fit any `labels`.

    It decodes each in order to find out, so `images` should be just those that a report will show first.
    """
    findings = []
    for image in images:
        if image not in photos:
            continue
        try:
            if is_a_scan(photos[image]):
                from iou_cli.inputs.scans import require_a_fit  # SciPy is slow to load

                require_a_fit(photos[image], labels[image] if labels else None)
            else:
                read_resized(photos[image], (1, 1))
        except InputError as error:
            findings.append(unreadable_photo_finding(photos[image], error))
    return findings


def unreadable_photo_finding(photo: File, error: InputError) -> Finding:
    """The error as a warning, without the absolute path, on which a result must not depend."""
    reason = str(error).removeprefix(f"{photo.path}: ")
    noun = "scan" if is_a_scan(photo) else "photograph"
    return Finding("photographs-unused", f"The {noun} {photo.name} was not used: {reason}")
