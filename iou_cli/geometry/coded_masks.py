"""Masks that stay in their file's JSON, and are decoded only where they meet another.

A detector gives up to a hundred masks for each image. Their runs would take several times the memory of the file, and
many of them lie far from any truth. One pass over each string checks it, and gives the area and the box. Those rule
most pairs out, and the masks of the rest are decoded when they are compared, and then dropped.
"""

from typing import Any

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, encode
from iou_cli.errors import InputError
from iou_cli.geometry.rle import MapBlocks, blocks_of
from iou_cli.geometry.run_masks import RunMasks
from iou_cli.json_types import JsonObject
from iou_cli.kernels.json_slices import JsonSlices
from iou_cli.kernels.masks import Runs, ScatteredRuns

_CHARACTERS_IN_A_RUN = 2  # as a rule


class CodedMasks(RunMasks):
    """`RunMasks` whose runs are decoded whenever they are read. That suits masks that are seldom compared."""

    def __init__(self, texts: JsonSlices, sizes: Array, areas: Array, bounds: Array) -> None:
        """Each of `texts` is a sound, compressed RLE of its entry in the (N, 2) `sizes`, unless that has zeros.

        `areas` is (N,), in pixels, and `bounds` is (N, 4): x1, y1, x2, y2.
        """
        self._texts = texts
        self.sizes = sizes
        self.areas = areas
        self.bounds = bounds

    @staticmethod
    def measure(texts: JsonSlices, sizes: Array, map_blocks: MapBlocks) -> "tuple[Array, CodedMasks]":
        """Which of the segmentations are sound, compressed RLEs, as (N,) bool, and masks in which the rest are blank.

        The arguments are those of `decode_plain`.
        """

        def measure_block(block: slice) -> tuple[Array, Array, Array]:
            return kernels.measure_segmentations(texts.buffer, texts.starts[block], texts.ends[block], sizes[block])

        blocks = list(map_blocks(measure_block, blocks_of(texts)))
        is_measured, areas, bounds = (np.concatenate(column) for column in zip(*blocks, strict=True))
        return is_measured, CodedMasks(texts, sizes, areas, bounds)

    def __getitem__(self, rows: Array) -> "CodedMasks":
        sizes = self.sizes.take(rows, axis=0)
        return CodedMasks(self._texts[rows], sizes, self.areas[rows], self.bounds.take(rows, axis=0))

    def drawings(self, rows: Array) -> list[JsonObject]:
        """As for any masks, but all are decoded in one call."""
        decoded = RunMasks(*self[rows]._as_arguments_of_run_masks())
        return decoded.drawings(np.arange(len(rows)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the runs, and not the whole file."""
        return RunMasks, self._as_arguments_of_run_masks()

    def _as_arguments_of_run_masks(self) -> tuple[Array, Array, Array, Array, tuple[Array, Array]]:
        firsts, starts, ends = self._decode(np.arange(len(self)))
        summary = (self.areas, self.bounds)
        return self.sizes, firsts, starts, ends, summary

    @property
    def runs(self) -> ScatteredRuns:  # type: ignore[override]
        """Of all the masks."""
        return self._runs_at(np.arange(len(self)))

    @property
    def _run_counts(self) -> Array:
        """An estimate, which only chooses between two ways to the same overlaps."""
        return (self._texts.ends - self._texts.starts) // _CHARACTERS_IN_A_RUN

    def _runs_at(self, rows: Array) -> ScatteredRuns:
        distinct_rows, position_of_row = encode(rows)
        firsts, starts, ends = self._decode(distinct_rows)
        return ScatteredRuns(firsts[position_of_row], firsts[position_of_row + 1], starts, ends)

    def _decode(self, rows: Array) -> Runs:
        texts = self._texts[rows]
        sizes = self.sizes.take(rows, axis=0)
        any_reach = np.ones(len(rows), np.int64)  # it and `longest` limit polygons, of which there are none
        is_decoded, firsts, starts, ends = kernels.decode_segmentations(
            texts.buffer, texts.starts, texts.ends, sizes, any_reach, longest=0
        )

        # A large file is mapped into memory, and was not copied.
        has_pixels = self.areas[rows] > 0
        if not is_decoded[has_pixels].all():
            raise InputError("a file of masks changed while it was being scored, or memory ran out. Run this again.")
        return Runs(firsts, starts, ends)
