# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""All the compiled loops. They are one extension, because each further one would compile Cython's own code again."""

include "_bands.pxi"
include "_colours.pxi"
include "_convex.pxi"
include "_counts.pxi"
include "_curves.pxi"
include "_masks.pxi"
include "_matching.pxi"
include "_nearest.pxi"
include "_png.pxi"
include "_polygons.pxi"
include "_records.pxi"

# Each of these uses parts of a file above it.
include "_boxes.pxi"
include "_colour_runs.pxi"
include "_fusion.pxi"
