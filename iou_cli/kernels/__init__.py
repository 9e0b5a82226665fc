"""The hot loops, on plain arrays. Each is written twice, and the two give the same results.

The "kernel" is in Cython, in `_name.pxi`. Its "twin" is in `name.py`, in NumPy or another library, and runs where the
extension was not built. Read the twin first: it says what is computed, and the kernel says how to do that quickly.
`_compiled.pyx` says what holds for all the Cython.

Callers write `kernels.fill_iou(...)`, and get whichever is in use. IOU_KERNELS=numpy forces the twins, and
IOU_KERNELS=compiled makes a missing extension an error.
"""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the twins give the compiled functions their types
    from iou_cli.kernels.bands import byte_bands as byte_bands
    from iou_cli.kernels.boxes import fill_iou as fill_iou
    from iou_cli.kernels.boxes import overlapping_pairs as overlapping_pairs
    from iou_cli.kernels.colour_runs import count_run_pairs as count_run_pairs
    from iou_cli.kernels.colour_runs import png_runs as png_runs
    from iou_cli.kernels.colours import count_id_pairs as count_id_pairs
    from iou_cli.kernels.colours import pack_colours as pack_colours
    from iou_cli.kernels.convex import convex_intersections as convex_intersections
    from iou_cli.kernels.counts import count_byte_pairs as count_byte_pairs
    from iou_cli.kernels.curves import sample_curves as sample_curves
    from iou_cli.kernels.fusion import chain_clusters as chain_clusters
    from iou_cli.kernels.fusion import fuse_clusters as fuse_clusters
    from iou_cli.kernels.linking import first_linked as first_linked
    from iou_cli.kernels.masks import shared_by_pairs as shared_by_pairs
    from iou_cli.kernels.masks import shared_pixels as shared_pixels
    from iou_cli.kernels.masks import summarise_runs as summarise_runs
    from iou_cli.kernels.matching import explain as explain
    from iou_cli.kernels.matching import match as match
    from iou_cli.kernels.nearest import nearest_distances as nearest_distances
    from iou_cli.kernels.number_table import scan_number_table as scan_number_table
    from iou_cli.kernels.png import png_samples as png_samples
    from iou_cli.kernels.png_counts import count_png_pairs as count_png_pairs
    from iou_cli.kernels.poses import pose_exponents as pose_exponents
    from iou_cli.kernels.ranking import best_cutoffs as best_cutoffs
    from iou_cli.kernels.ranking import sort_by_class as sort_by_class
    from iou_cli.kernels.records import read_number_lists as read_number_lists
    from iou_cli.kernels.records import scan_document as scan_document
    from iou_cli.kernels.records import scan_records as scan_records
    from iou_cli.kernels.rle_strings import checksum_runs as checksum_runs
    from iou_cli.kernels.rle_strings import decode_runs as decode_runs
    from iou_cli.kernels.rle_strings import encode_runs as encode_runs
    from iou_cli.kernels.segmentations import decode_segmentations as decode_segmentations
    from iou_cli.kernels.segmentations import measure_segmentations as measure_segmentations
    from iou_cli.kernels.suppression import suppress as suppress
    from iou_cli.kernels.weighted_counts import count_by_group as count_by_group

# For each kernel, the module of its twin.
_TWIN_MODULES = {
    "png_samples": "png",
    "count_byte_pairs": "counts",
    "count_png_pairs": "png_counts",
    "pack_colours": "colours",
    "count_id_pairs": "colours",
    "png_runs": "colour_runs",
    "count_run_pairs": "colour_runs",
    "fill_iou": "boxes",
    "overlapping_pairs": "boxes",
    "suppress": "suppression",
    "decode_runs": "rle_strings",
    "checksum_runs": "rle_strings",
    "encode_runs": "rle_strings",
    "summarise_runs": "masks",
    "shared_pixels": "masks",
    "shared_by_pairs": "masks",
    "match": "matching",
    "explain": "matching",
    "sort_by_class": "ranking",
    "best_cutoffs": "ranking",
    "sample_curves": "curves",
    "count_by_group": "weighted_counts",
    "scan_records": "records",
    "scan_document": "records",
    "read_number_lists": "records",
    "decode_segmentations": "segmentations",
    "measure_segmentations": "segmentations",
    "pose_exponents": "poses",
    "byte_bands": "bands",
    "convex_intersections": "convex",
    "fuse_clusters": "fusion",
    "chain_clusters": "fusion",
    "scan_number_table": "number_table",
    "nearest_distances": "nearest",
    "first_linked": "linking",
}


@cache
def in_use() -> str:
    """Either "compiled" or "numpy"."""
    wanted = os.environ.get("IOU_KERNELS")
    if wanted in ("compiled", "numpy"):
        return wanted
    is_built = find_spec(f"{__name__}._compiled") is not None
    return "compiled" if is_built else "numpy"


def __getattr__(name: str) -> Any:
    """Python calls this for `kernels.name`, so nothing is imported until it is used."""
    if name not in _TWIN_MODULES:
        raise AttributeError(name)
    return _load(name, in_use())


@cache
def _load(name: str, kind: str) -> Any:
    module_name = "_compiled" if kind == "compiled" else _TWIN_MODULES[name]
    return getattr(import_module(f"{__name__}.{module_name}"), name)
