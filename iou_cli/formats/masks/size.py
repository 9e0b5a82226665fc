"""The limit on an image's size, checked on the header before any pixel is read."""

from iou_cli.errors import InputError


def check_pixels(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise InputError(
            f"{width}x{height} is past the limit of {max_pixels:,} pixels an image. "
            f"If that size is right, use --max-pixels {width * height}."
        )
