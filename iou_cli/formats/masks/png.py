"""The PNG container. Checksums and lengths are verified here, whichever decoder then reads the pixels.

After its signature, a PNG is a series of chunks: length (4 bytes), type (4), content, and checksum (4). IHDR is the
header, PLTE the palette, tRNS the transparency and IEND the end. The IDAT chunks together are one zlib stream.
"""

import struct
import zlib
from dataclasses import dataclass
from typing import NamedTuple

import deflate
import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError
from iou_cli.formats.masks.size_limit import check_pixels

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_ENDING = b"IEND\xaeB`\x82"  # the type and the checksum of the last chunk
SIZE_BYTES = slice(16, 24)  # where a file states its width and height
PIXEL_FORMAT_BYTES = slice(24, 29)  # and its bit depth, colour type, compression, filtering and interlacing

_LENGTH_AND_TYPE = struct.Struct(">I4s")
_CHECKSUM = struct.Struct(">I")
_HEADER = struct.Struct(">IIBBBBB")
_LENGTH_BYTES = 4
_TYPE_BYTES = 4
_CHECKSUM_BYTES = 4

# The colour types.
_GREY = 0
_RGB = 2
_PALETTE = 3
_GREY_ALPHA = 4
_RGB_ALPHA = 6
_CHANNELS = {_GREY: 1, _RGB: 3, _PALETTE: 1, _GREY_ALPHA: 2, _RGB_ALPHA: 4}
_BIT_DEPTHS = {
    _GREY: (1, 2, 4, 8, 16),
    _RGB: (8, 16),
    _PALETTE: (1, 2, 4, 8),
    _GREY_ALPHA: (8, 16),
    _RGB_ALPHA: (8, 16),
}

# An interlaced image is stored as seven smaller ones. For each: first column, first row, column step, row step.
_ADAM7_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))

_PALETTE_ENTRIES = 256  # at most, of three bytes each
_BEST_DEFLATE_RATIO = 1032  # no zlib stream unpacks to more than this many times its size
_USUAL_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")  # one for each level of effort
_LONG_CHUNK_BYTES = 5000  # past this, libdeflate's faster checksum is worth handing the GIL over, which it always does


@dataclass(eq=False, repr=False)
class Png:
    """A PNG from `parse_png`, ready for a decoder in `kernels/`."""

    width: int
    height: int
    depth: int  # bits for each channel
    channels: int
    interlaced: bool
    palette: bytes | None  # R, G and B for each index
    transparency: bytes | None  # the tRNS chunk: an alpha for each index, or else the one colour that is transparent
    compressed: bytes  # the zlib stream
    filtered: bytearray  # the same, unpacked: rows that each start with a byte to name their filter


class _Chunks(NamedTuple):
    """The contents of the chunks that bear on the pixels."""

    header: bytes
    palette: bytes | None
    transparency: bytes | None
    compressed: bytes  # all the IDAT chunks, joined


def parse_png(data: bytes, max_pixels: int, checks_adler: bool = True) -> Png:
    """Check the bytes of a file that starts with `PNG_SIGNATURE`, and unpack its rows.

    Without `checks_adler`, the caller must verify the checksum that ends the zlib stream, as some kernels do more
    quickly. Spare bytes in front of that checksum then go unnoticed, which changes no pixel.
    """
    chunks = _read_chunks(data)

    width, height, depth, colour_type, compression, filtering, interlacing = _HEADER.unpack(chunks.header)
    has_valid_depth = depth in _BIT_DEPTHS.get(colour_type, ())
    has_known_methods = compression == 0 and filtering == 0 and interlacing in (0, 1)
    if width == 0 or height == 0 or not has_valid_depth or not has_known_methods:
        raise _damaged("its header is invalid")
    check_pixels(width, height, max_pixels)

    channels = _CHANNELS[colour_type]
    if depth == 16 and channels > 1:
        raise InputError("16-bit colour or alpha is not supported. Save the mask as 16-bit grey or 8-bit colour.")
    palette = _checked_palette(chunks.palette) if colour_type == _PALETTE else None

    interlaced = interlacing == 1
    if interlaced:
        unpacked_size = _interlaced_size(width, height, channels * depth)
    else:
        unpacked_size = _filtered_size(width, height, channels * depth)
    filtered = _unpack(chunks.compressed, unpacked_size, checks_adler)
    return Png(width, height, depth, channels, interlaced, palette, chunks.transparency, chunks.compressed, filtered)


def _read_chunks(data: bytes) -> _Chunks:
    """Go through the chunks up to IEND, checking each."""
    header = None
    palette = None
    transparency = None
    compressed_pieces = []

    view = memoryview(data)  # whose slices are not copies
    chunk_start = len(PNG_SIGNATURE)
    while True:
        type_start = chunk_start + _LENGTH_BYTES
        content_start = type_start + _TYPE_BYTES
        if content_start > len(data):
            raise _damaged("the file is cut short")
        length, chunk_type = _LENGTH_AND_TYPE.unpack_from(data, chunk_start)
        content_end = content_start + length
        chunk_end = content_end + _CHECKSUM_BYTES
        if chunk_end > len(data):
            raise _damaged("the file is cut short")

        crc32 = deflate.crc32 if length > _LONG_CHUNK_BYTES else zlib.crc32
        (stated_checksum,) = _CHECKSUM.unpack_from(data, content_end)
        if crc32(view[type_start:content_end]) != stated_checksum:
            raise _damaged(f"the checksum of its {chunk_type.decode('ascii', 'replace')} chunk is wrong")

        if header is None:
            if chunk_type != b"IHDR" or length != _HEADER.size:
                raise _damaged("it does not start with a header")
            header = data[content_start:content_end]
        elif chunk_type == b"IDAT":
            compressed_pieces.append(view[content_start:content_end])
        elif chunk_type == b"PLTE":
            palette = data[content_start:content_end]
        elif chunk_type == b"tRNS":
            transparency = data[content_start:content_end]
        elif chunk_type == b"IEND":
            return _Chunks(header, palette, transparency, b"".join(compressed_pieces))
        elif chunk_type == b"fdAT":
            raise InputError("this PNG is animated. Save each frame as a file of its own.")
        elif chunk_type[:1].isupper():  # a capital marks a chunk that no reader may skip
            raise _damaged(f"it has an unexpected {chunk_type.decode('ascii', 'replace')} chunk")
        chunk_start = chunk_end


def _checked_palette(palette: bytes | None) -> bytes:
    if not palette or len(palette) % 3 != 0 or len(palette) > 3 * _PALETTE_ENTRIES:
        raise _damaged("its palette is missing or invalid")
    return palette


def _filtered_size(width: int, height: int, bits_per_pixel: int) -> int:
    """The bytes in an image's unpacked rows. Each row has one for its filter, and is padded to a whole byte."""
    pixel_bytes = (width * bits_per_pixel + 7) // 8
    return height * (1 + pixel_bytes)


def _interlaced_size(width: int, height: int, bits_per_pixel: int) -> int:
    """The bytes in the unpacked rows of all seven passes."""
    size = 0
    for first_column, first_row, column_step, row_step in _ADAM7_PASSES:
        pass_width = len(range(first_column, width, column_step))
        pass_height = len(range(first_row, height, row_step))
        if pass_width > 0:  # an empty pass has no filter bytes either
            size += _filtered_size(pass_width, pass_height, bits_per_pixel)
    return size


def _unpack(compressed: bytes, size: int, checks_adler: bool) -> bytearray:
    """The content of a zlib stream, which must be exactly `size` bytes."""
    if size > _BEST_DEFLATE_RATIO * len(compressed):  # known before any memory is taken
        raise _damaged("it holds fewer rows than its header says")
    if size >= 2**32:
        raise InputError("a PNG of 4 GiB or more, unpacked, is not supported. Save it as .npy, or in tiles.")

    try:
        if not checks_adler and compressed.startswith(_USUAL_ZLIB_HEADERS):
            filtered = deflate.deflate_decompress(compressed[2:-4], size)
        else:
            filtered = deflate.zlib_decompress(compressed, size)
    except deflate.DeflateError:
        raise _damaged("its pixel data does not unpack to the size in its header") from None
    if len(filtered) != size:
        raise _damaged("it holds fewer rows than its header says")
    return filtered


def _damaged(fault: str) -> InputError:
    return InputError(f"the PNG is damaged: {fault}. Copy or export it again.")


def varying_alpha(png: Png, samples: Array) -> Array | None:
    """(height, width) uint8: the alpha that a tRNS chunk gives each pixel. None if it is the same everywhere.

    `samples` is the decoded image, (height, width) or (height, width, channels).
    """
    if not png.transparency:
        return None

    if png.palette:
        # Indices past the end of the chunk are opaque.
        alpha_by_index = png.transparency[:_PALETTE_ENTRIES].ljust(_PALETTE_ENTRIES, b"\xff")
        alpha = np.frombuffer(alpha_by_index, np.uint8)[samples]
    elif len(png.transparency) == 2 * png.channels:  # one colour, in two bytes for each channel
        transparent_colour = np.frombuffer(png.transparency, ">u2")
        is_opaque = samples != transparent_colour
        if is_opaque.ndim == 3:
            is_opaque = is_opaque.any(axis=2)
        alpha = is_opaque.astype(np.uint8) * np.uint8(255)
    else:
        return None
    return alpha if alpha.min() < alpha.max() else None
