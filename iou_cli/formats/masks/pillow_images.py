"""TIFF, BMP, JPEG and GIF through Pillow, undoing what it does to stored samples."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from iou_cli.arrays import Array
from iou_cli.errors import InputError
from iou_cli.formats.masks.size import check_pixels

_MASK_FORMATS = ("TIFF", "BMP", "JPEG", "GIF")
_PHOTO_FORMATS = (*_MASK_FORMATS, "PNG", "WEBP", "PPM", "JPEG2000")
_BITS_PER_SAMPLE, _PHOTOMETRIC, _SAMPLE_FORMAT, _ORIENTATION = 258, 262, 339, 274
_WHITE_IS_ZERO, _UNSIGNED, _SIGNED = 0, 1, 2
_global_settings = threading.RLock()


@contextmanager
def _own_limits() -> Iterator[int | None]:
    """Pillow's size limit and the warning filters are global, so they change under a lock and only briefly."""
    with _global_settings, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield limit
        finally:
            Image.MAX_IMAGE_PIXELS = limit


@contextmanager
def _opened(path: str, formats: tuple[str, ...]) -> Iterator[Any]:
    try:
        with open(path, "rb") as file:
            with _own_limits():
                image = Image.open(file, formats=formats)
            yield image
    except UnidentifiedImageError:
        raise InputError("this is not a mask, or it is damaged. Masks are PNG, TIFF, BMP, JPEG, GIF or .npy.") from None
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        raise InputError(f"the image is damaged or cut short ({error}). Copy or export it again.") from None


def read_samples(path: str, max_pixels: int) -> tuple[Array, bytes | None, bool]:
    """The stored samples, the palette if there is one, and whether the format is lossy."""
    with _opened(path, _MASK_FORMATS) as image:
        check_pixels(image.width, image.height, max_pixels)
        with _own_limits() as usual_limit:
            pages = getattr(image, "n_frames", 1)
            if usual_limit and image.width * image.height > usual_limit:  # a TIFF checks again as it loads
                image.load()
        if pages > 1:
            raise InputError(f"this image has {pages} pages or frames. Save each on its own, or all as a .npy stack.")
        if image.mode not in ("1", "L", "P", "LA", "RGB", "RGBA", "I", "F") and not image.mode.startswith("I;"):
            raise InputError(f"{image.mode} images are not supported. Save the mask as grey, palette or RGB.")
        samples = np.asarray(image)
        samples = (samples.view(np.uint8) != 0).view(np.uint8) if image.mode == "1" else samples
        if image.format == "TIFF":
            samples = _as_stored_in_tiff(image, samples)
        palette = bytes(image.getpalette() or b"") if image.mode == "P" else None
        return samples, palette or None, image.format == "JPEG" or "jpeg" in str(image.info.get("compression"))


def _as_stored_in_tiff(image: Any, samples: Array) -> Array:
    bits, number_kind = (image.tag_v2.get(tag, (1,))[0] for tag in (_BITS_PER_SAMPLE, _SAMPLE_FORMAT))
    if samples.ndim == 3 and bits > 8:
        raise InputError("16-bit colour or alpha is not supported. Save the mask as 16-bit grey or 8-bit colour.")
    if image.mode in ("1", "L"):
        samples = samples // (255 // (2**bits - 1)) if image.mode == "L" else samples
        samples = 2**bits - 1 - samples if image.tag_v2.get(_PHOTOMETRIC) == _WHITE_IS_ZERO else samples
        return samples.view(np.int8) if number_kind == _SIGNED else samples
    return samples.view(np.uint32) if image.mode == "I" and number_kind == _UNSIGNED else samples


def photo_size(path: str) -> tuple[int, int]:
    """Width and height as a viewer shows the photograph, which is what its boxes refer to."""
    with _opened(path, _PHOTO_FORMATS) as image:
        turned = image.format in ("JPEG", "MPO") and image.getexif().get(_ORIENTATION, 1) in (5, 6, 7, 8)
        return (image.height, image.width) if turned else (image.width, image.height)


def read_photo(path: str, size: tuple[int, int], max_pixels: int) -> Array:
    """RGB pixels at (width, height)."""
    from PIL import ImageOps

    with _opened(path, _PHOTO_FORMATS) as image, _own_limits():
        check_pixels(image.width, image.height, max_pixels)
        upright = ImageOps.exif_transpose(image)
        if upright.mode in ("I", "F") or upright.mode.startswith("I;"):
            values = np.nan_to_num(np.asarray(upright, np.float32))
            upright = Image.fromarray(((values - values.min()) * (255 / (np.ptp(values) or 1))).astype(np.uint8))
        return np.asarray(upright.convert("RGB").resize(size, Image.Resampling.BILINEAR))
