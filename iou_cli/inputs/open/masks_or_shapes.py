"""Whether a path holds masks, or label files. It is decided without loading any reader that is not needed."""

import os
from pathlib import Path

from iou_cli.errors import concerning
from iou_cli.formats.registry import IMAGE_EXTENSIONS, MASK_EXTENSIONS, shape_file_extensions
from iou_cli.formats.unsupported_masks import is_a_zarr_store
from iou_cli.options.declare import PathLike


def holds_masks(given: PathLike, input_format: str | None, prefers_masks: bool) -> bool:
    """Whether a file or a folder is to be read as masks. `input_format` is --input-format, which settles it.

    `prefers_masks` is for a command that scores pixels, and settles the two cases that the names leave open. Those are
    a file with an unknown extension, and a folder that has label files beside pictures that could be masks.
    """
    if input_format:
        return input_format == "masks"
    if os.path.isdir(given):
        return _is_a_folder_of_masks(Path(given), prefers_masks)

    name = str(given).lower()
    if name.endswith(IMAGE_EXTENSIONS):
        return True
    if name == "-" or name.endswith(shape_file_extensions()):
        return False
    return prefers_masks


def _is_a_folder_of_masks(folder: Path, prefers_masks: bool) -> bool:
    from iou_cli.inputs.open.folder_contents import DESCRIPTIONS, holds_label_files, labels_describe_photographs

    with concerning(folder):
        names = os.listdir(folder)
    if all(name.endswith(MASK_EXTENSIONS) for name in names):  # the usual case, which spares listing it in full
        return True

    if is_a_zarr_store(str(folder)):  # whose JSON would be taken for label files. It is refused as masks are listed.
        return True
    if any(description in names for description in DESCRIPTIONS):
        from iou_cli.inputs.open.ultralytics import description_in

        if description_in(folder):
            return False

    if prefers_masks:
        return not labels_describe_photographs(folder)
    return not holds_label_files(folder)
