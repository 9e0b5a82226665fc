"""Random masks, and their forms in COCO's JSON by way of pycocotools."""

import numpy as np
from pycocotools import mask

from iou_cli.kernels.json_slices import JsonSlices

SIZE = (50, 37)


def random_pixels(rng, count):
    """(count, height, width) bool: speckled rectangles, and among them a blank mask and a full one."""
    pixels = np.zeros((count, *SIZE), bool)
    for each in pixels[2:]:
        top, left = rng.integers(-5, SIZE).clip(0)
        height, width = rng.integers(1, SIZE)
        patch = each[top : top + height, left : left + width]
        patch[:] = rng.random(patch.shape) < rng.choice([0.5, 0.97, 1])
    pixels[1] = True
    return rng.permutation(pixels)


def string_of(pixels):
    return mask.encode(np.asfortranarray(pixels, np.uint8))["counts"].decode()


def counts_of(pixels):
    edges = np.flatnonzero(np.diff(pixels.T.ravel(), prepend=False))
    return np.diff(edges, prepend=0, append=pixels.size).tolist()


def slices_of(texts):
    """The texts lie apart, among other JSON."""
    ends = np.cumsum([len(text) + 2 for text in texts])
    starts = ends - [len(text) for text in texts]
    return JsonSlices("".join("]}" + text for text in texts).encode(), starts, ends)
