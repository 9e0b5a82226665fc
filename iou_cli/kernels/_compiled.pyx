# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""All the compiled loops. They are one extension, because each further one would compile Cython's own code again.

The included files share one namespace, so their top-level names must differ. The line at the top holds for them all:

- No index is checked, and a negative one does not count from the end. So each kernel says what it assumes of its
  input, and may read or write out of bounds if that is untrue. Cython does check the dtype of each typed array, and
  that one declared with `::1` is C-contiguous.
- `//` and `%` on C integers round toward zero, as in C, and dividing by zero raises nothing.

A `def` without a leading underscore is a kernel. `__init__.py` lists each with its twin, which gives the same results.
"""

include "_adler.pxi"
include "_bands.pxi"
include "_box_formulas.pxi"
include "_colours.pxi"
include "_convex.pxi"
include "_counts.pxi"
include "_curves.pxi"
include "_linking.pxi"
include "_matching.pxi"
include "_nearest.pxi"
include "_number_table.pxi"
include "_png.pxi"
include "_polygons.pxi"
include "_ranking.pxi"
include "_records.pxi"
include "_running_checksum.pxi"
include "_weighted_counts.pxi"

# Each of these uses parts of a file above it.
include "_box_tree.pxi"
include "_boxes.pxi"
include "_colour_runs.pxi"
include "_fusion.pxi"
include "_masks.pxi"
include "_png_counts.pxi"
include "_poses.pxi"
include "_rle_strings.pxi"
include "_segmentations.pxi"
include "_suppression.pxi"
