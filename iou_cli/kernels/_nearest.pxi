# Exact distances to the nearest voxel of a set, through a k-d tree. `nearest.py` describes the arguments.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    LEAF_VOXELS = 48

ctypedef struct Voxel:
    int32_t[3] at

ctypedef struct Branch:  # its voxels lie in a box, and its first half is the next branch
    Voxel low
    Voxel high
    int32_t first
    int32_t stop
    int32_t second_half  # 0 for a leaf

ctypedef struct VoxelSearch:
    Voxel start
    Voxel nearest
    double best  # squared
    double[3] spacing


cdef inline Voxel voxel_at(int64_t index, int64_t height, int64_t width) noexcept nogil:
    cdef Voxel voxel
    cdef int64_t row = <int64_t>(index / <double>width), z = <int64_t>(row / <double>height)  # exact, and quicker
    voxel.at[0], voxel.at[1], voxel.at[2] = z, row - z * height, index - row * width
    return voxel


cdef inline double squared_gap(const VoxelSearch* search, const Voxel* low, const Voxel* high) noexcept nogil:
    """To a box. Rounding never reverses an order here, so no voxel inside is nearer."""
    cdef double total = 0, gap
    cdef int axis
    for axis in range(3):
        gap = max(low.at[axis] - search.start.at[axis], search.start.at[axis] - high.at[axis], 0) * search.spacing[axis]
        total += gap * gap
    return total


cdef inline double squared_distance(const VoxelSearch* search, const Voxel* voxel) noexcept nogil:
    cdef double z = (voxel.at[0] - search.start.at[0]) * search.spacing[0]
    cdef double y = (voxel.at[1] - search.start.at[1]) * search.spacing[1]
    cdef double x = (voxel.at[2] - search.start.at[2]) * search.spacing[2]
    return z * z + y * y + x * x


cdef inline void enclose(Branch* branch, const Voxel* low, const Voxel* high) noexcept nogil:
    cdef int axis
    for axis in range(3):
        branch.low.at[axis] = min(branch.low.at[axis], low.at[axis])
        branch.high.at[axis] = max(branch.high.at[axis], high.at[axis])


cdef int32_t grow_branch(
    Branch* tree, int32_t own, Voxel* voxels, int32_t first, int32_t stop, Voxel low, Voxel high, const double* spacing
) noexcept nogil:
    """Halves the box from `low` to `high` across its longest side, again and again. Gives the next free branch."""
    cdef Branch* branch = tree + own
    cdef Voxel voxel, below = high, above = low
    cdef int32_t n, split = first, following = own + 1
    cdef int axis, longest = 0
    for axis in range(1, 3):
        if (high.at[axis] - low.at[axis]) * spacing[axis] > (high.at[longest] - low.at[longest]) * spacing[longest]:
            longest = axis
    branch[0] = Branch(voxels[first], voxels[first], first, stop, 0)
    if stop - first <= LEAF_VOXELS or low.at[longest] == high.at[longest]:
        for n in range(first, stop):
            enclose(branch, voxels + n, voxels + n)
        return following
    below.at[longest] = low.at[longest] + (high.at[longest] - low.at[longest]) // 2
    above.at[longest] = below.at[longest] + 1
    for n in range(first, stop):
        voxel = voxels[n]
        voxels[n] = voxels[split]
        voxels[split] = voxel
        split += voxel.at[longest] <= below.at[longest]
    if split == first or split == stop:
        return grow_branch(tree, own, voxels, first, stop, low if split == stop else above, below if split == stop else high, spacing)
    branch.second_half = grow_branch(tree, following, voxels, first, split, low, below, spacing)
    following = grow_branch(tree, branch.second_half, voxels, split, stop, above, high, spacing)
    enclose(branch, &branch[1].low, &branch[1].high)
    enclose(branch, &tree[branch.second_half].low, &tree[branch.second_half].high)
    return following


cdef void search_branch(const Branch* tree, int32_t own, const Voxel* voxels, VoxelSearch* search) noexcept nogil:
    cdef int32_t n, near = own + 1, far = tree[own].second_half
    cdef double near_gap, far_gap
    if not far:
        for n in range(tree[own].first, tree[own].stop):
            near_gap = squared_distance(search, voxels + n)
            if near_gap < search.best:
                search.best, search.nearest = near_gap, voxels[n]
        return
    near_gap = squared_gap(search, &tree[near].low, &tree[near].high)
    far_gap = squared_gap(search, &tree[far].low, &tree[far].high)
    if far_gap < near_gap:
        near, far, near_gap, far_gap = far, near, far_gap, near_gap
    if near_gap < search.best:
        search_branch(tree, near, voxels, search)
    if far_gap < search.best:
        search_branch(tree, far, voxels, search)


def nearest_distances(const int64_t[::1] starts, const int64_t[::1] targets, shape, spacing):
    cdef int64_t height = shape[1], width = shape[2]
    cdef Py_ssize_t count = targets.shape[0], n, twin = 0
    if not 0 < count < 2**30 or not 0 < min(shape) <= max(shape) < 2**31:
        raise ValueError("there are no targets, or too many")
    result = np.zeros(starts.shape[0])
    cdef double[::1] distances = result
    cdef int32_t[:, ::1] voxel_memory = np.empty((count, 3), np.int32)
    cdef int32_t[:, ::1] tree_memory = np.empty((2 * count, 9), np.int32)  # pages that stay unused cost nothing
    cdef Voxel* voxels = <Voxel*>&voxel_memory[0, 0]
    cdef Branch* tree = <Branch*>&tree_memory[0, 0]
    cdef VoxelSearch search
    search.spacing = spacing
    with nogil:
        tree.low = tree.high = voxel_at(targets[0], height, width)
        for n in range(count):
            voxels[n] = voxel_at(targets[n], height, width)
            enclose(tree, voxels + n, voxels + n)
        grow_branch(tree, 0, voxels, 0, count, tree.low, tree.high, search.spacing)
        search.nearest = voxels[0]
        for n in range(starts.shape[0]):
            while twin + 1 < count and targets[twin] < starts[n]:
                twin += 1
            if targets[twin] != starts[n]:
                search.start = voxel_at(starts[n], height, width)
                search.best = squared_distance(&search, &search.nearest)  # the last answer is nearly right
                search_branch(tree, 0, voxels, &search)
                distances[n] = sqrt(search.best)
    return result
