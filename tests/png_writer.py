"""PNGs built by hand, with any filter on any row, and with any damage."""

import struct
import zlib

import numpy as np

COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by channels


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def assemble(width, height, depth, colour_type, filtered, extra=b"", interlace=0):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlace))
    return b"\x89PNG\r\n\x1a\n" + header + extra + chunk(b"IDAT", zlib.compress(filtered)) + chunk(b"IEND", b"")


def filter_rows(samples, depth, filters):
    height, channels = len(samples), samples.shape[2] if samples.ndim == 3 else 1
    if depth < 8:
        bits = np.unpackbits(samples.astype(np.uint8)[..., None], axis=2)[..., 8 - depth :]
        rows = np.packbits(bits.reshape(height, -1), axis=1)
    else:
        rows = np.frombuffer(samples.astype(f">u{depth // 8}").tobytes(), np.uint8).reshape(height, -1)
    step = max(1, channels * depth // 8)
    padded = np.pad(rows.astype(int), ((1, 0), (step, 0)))
    left, up, corner = padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]
    nearest = np.argmin([abs(left + up - corner - each) for each in (left, up, corner)], axis=0)
    guesses = [0 * left, left, up, (left + up) // 2, np.choose(nearest, [left, up, corner])]
    return b"".join(bytes([f]) + (rows[y] - guesses[f][y]).astype(np.uint8).tobytes() for y, f in enumerate(filters))


def encode(samples, depth=8, filters=None, extra=b""):
    samples = np.asarray(samples)
    filtered = filter_rows(samples, depth, [0] * len(samples) if filters is None else filters)
    colour_type = COLOUR_TYPES[samples.shape[2] if samples.ndim == 3 else 1]
    return assemble(samples.shape[1], len(samples), depth, colour_type, filtered, extra)
