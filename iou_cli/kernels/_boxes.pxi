# The IoU matrix, and NMS and sparse overlaps on a tree of bounding boxes.
#
# The arithmetic follows `formulas.py` operation for operation, so that the twins agree to the bit.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, exp
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc, realloc

import numpy as np

cdef enum:
    LEAF = 16
    SAMPLES = 9
    EXTENT = 4  # a sort key beside the four coordinates: the longer side

cdef enum Metric:
    IOU, DIOU, IOA, IOS, DICE

cdef enum Method:
    HARD, LINEAR, GAUSSIAN

METRICS = {"iou": IOU, "diou": DIOU, "ioa": IOA, "ios": IOS, "dice": DICE}
METHODS = {"hard": HARD, "soft-linear": LINEAR, "soft-gaussian": GAUSSIAN}

ctypedef struct Item:
    double box[4]
    double value  # NMS: the score, or -inf once decided. Sparse overlaps: the area.
    int64_t row

ctypedef struct Node:
    double box[4]
    double least_area
    double best_value
    Py_ssize_t best, begin, end
    Py_ssize_t second  # the first child is the next node; 0 marks a leaf


cdef inline double lower(double a, double b) noexcept nogil:
    return a if a < b else b


cdef inline double higher(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double area(const double* box) noexcept nogil:
    return (box[2] - box[0]) * (box[3] - box[1])


cdef inline double intersection(const double* a, const double* b) noexcept nogil:
    cdef double left = higher(a[0], b[0]), top = higher(a[1], b[1])
    return (higher(lower(a[2], b[2]), left) - left) * (higher(lower(a[3], b[3]), top) - top)


cdef inline double area_overlap(double shared, double area_a, double area_b, Metric metric) noexcept nogil:
    if metric == IOA:
        return shared / higher(area_a, DBL_MIN)
    if metric == IOS:
        return shared / higher(lower(area_a, area_b), DBL_MIN)
    if metric == DICE:
        return 2 * shared / higher(area_a + area_b, DBL_MIN)
    return shared / higher(area_a + area_b - shared, DBL_MIN)


cdef inline double centre_penalty(const double* a, const double* b) noexcept nogil:
    cdef double width = higher(a[2], b[2]) - lower(a[0], b[0]), height = higher(a[3], b[3]) - lower(a[1], b[1])
    cdef double dx = ((a[0] + a[2]) - (b[0] + b[2])) / 2, dy = ((a[1] + a[3]) - (b[1] + b[3])) / 2
    return (dx * dx + dy * dy) / higher(width * width + height * height, DBL_MIN)


def fill_iou(const double[:, ::1] a, b, double[:, ::1] out):
    # By column, so that the inner loop vectorises.
    cdef const double[:, ::1] columns = np.vstack([b.T, (b[:, 2] - b[:, 0]) * (b[:, 3] - b[:, 1])]).copy()
    cdef Py_ssize_t i, j, count = columns.shape[1]
    cdef const double* x1 = &columns[0, 0]
    cdef const double* y1 = x1 + count
    cdef const double* x2 = y1 + count
    cdef const double* y2 = x2 + count
    cdef const double* areas = y2 + count
    cdef double* row
    cdef double ax1, ay1, ax2, ay2, own, left, top, shared, tiny = np.finfo(np.float64).tiny
    with nogil:
        for i in range(a.shape[0]):
            ax1, ay1, ax2, ay2, own = a[i, 0], a[i, 1], a[i, 2], a[i, 3], area(&a[i, 0])
            row = &out[i, 0]
            for j in range(count):
                left = higher(ax1, x1[j])
                top = higher(ay1, y1[j])
                shared = (higher(lower(ax2, x2[j]), left) - left) * (higher(lower(ay2, y2[j]), top) - top)
                row[j] = shared / higher(own + areas[j] - shared, tiny)


cdef inline double key(const Item* item, int axis) noexcept nogil:
    return item.box[axis] if axis != EXTENT else higher(item.box[2] - item.box[0], item.box[3] - item.box[1])


cdef double sample_median(const Item* items, Py_ssize_t count, int axis) noexcept nogil:
    cdef double[SAMPLES] seen
    cdef double value, smaller
    cdef int i, j
    for i in range(SAMPLES):
        value = key(items + i * count // SAMPLES, axis)
        for j in range(i):
            smaller = lower(seen[j], value)
            value = higher(seen[j], value)
            seen[j] = smaller
        seen[i] = value
    return seen[SAMPLES // 2]


cdef int widest_axis(const Item* items, Py_ssize_t count) noexcept nogil:
    """-1 where the sampled boxes all coincide."""
    cdef double low, high, value, widest = 0
    cdef int axis, i, chosen = -1
    for axis in range(4):
        low, high = INFINITY, -INFINITY
        for i in range(SAMPLES):
            value = items[i * count // SAMPLES].box[axis]
            low, high = lower(low, value), higher(high, value)
        if high - low > widest:
            widest, chosen = high - low, axis
    return chosen


cdef inline Py_ssize_t partition(Item* items, Py_ssize_t count, int axis, double pivot, bint ties) noexcept nogil:
    """Move the items below the pivot to the front, without a branch to mispredict."""
    cdef Py_ssize_t i, front = 0
    cdef Item item
    cdef double value
    for i in range(count):
        item = items[i]
        value = key(items + i, axis)
        items[i] = items[front]
        items[front] = item
        front += (value < pivot) | (ties & (value == pivot))
    return front


cdef class Tree:
    """Rebuilt for each group. Any split is correct, as a node's box comes from what it holds; good ones are fast."""

    cdef Item* items
    cdef Node* nodes
    cdef Py_ssize_t used

    def __cinit__(self):
        self.items = NULL
        self.nodes = NULL

    def __dealloc__(self):
        free(self.items)
        free(self.nodes)

    cdef reserve(self, bounds):
        cdef Py_ssize_t largest = np.diff(bounds).max(initial=0)
        self.items = <Item*>malloc((largest + 1) * sizeof(Item))
        self.nodes = <Node*>malloc((2 * largest + 1) * sizeof(Node))
        if not self.items or not self.nodes:
            raise MemoryError

    cdef void load(self, const double* boxes, const double* values, const int64_t* rows, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, k
        for i in range(count):
            for k in range(4):
                self.items[i].box[k] = boxes[4 * rows[i] + k]
            self.items[i].value = values[rows[i]]
            self.items[i].row = rows[i]
        self.used = 0
        self.build(0, count, True)

    cdef void build(self, Py_ssize_t begin, Py_ssize_t end, bint mixed_sizes) noexcept nogil:
        cdef Node* node = self.nodes + self.used
        cdef Item* items = self.items + begin
        cdef Py_ssize_t count = end - begin, split = count, i
        cdef double pivot
        cdef int axis
        self.used += 1
        node.begin, node.end, node.second = begin, end, 0
        node.box[0] = node.box[1] = node.least_area = INFINITY
        node.box[2] = node.box[3] = -INFINITY
        if count <= LEAF:
            for i in range(count):
                widen(node, items[i].box, area(items[i].box))
        else:
            if mixed_sizes and count > 256:  # huge boxes get a branch of their own, or they would inflate many
                split = partition(items, count, EXTENT, 8 * sample_median(items, count, EXTENT), True)
            mixed_sizes = split < count
            axis = -1 if mixed_sizes else widest_axis(items, count)
            if axis < 0 and not mixed_sizes:
                split = count // 2
            elif axis >= 0:
                pivot = sample_median(items, count, axis)
                split = partition(items, count, axis, pivot, False)
                if split < count // 8:
                    split = partition(items, count, axis, pivot, True)
                split = min(split, count - count // 8)
            split = max(split, count // 8)  # keeps the depth logarithmic
            self.build(begin, begin + split, False)
            node.second = self.used
            self.build(begin + split, end, mixed_sizes)
            widen(node, node[1].box, node[1].least_area)
            widen(node, self.nodes[node.second].box, self.nodes[node.second].least_area)
        self.find_best(node)

    cdef inline void find_best(self, Node* node) noexcept nogil:
        cdef Item* items = self.items
        cdef Node* winner
        cdef Node* other
        cdef Py_ssize_t i, best = node.begin
        cdef double top = -INFINITY
        if node.second:
            winner, other = node + 1, self.nodes + node.second
            if other.best_value > winner.best_value or (
                other.best_value == winner.best_value and items[other.best].row < items[winner.best].row
            ):
                winner = other
            node.best, node.best_value = winner.best, winner.best_value
            return
        for i in range(node.begin, node.end):
            top = higher(top, items[i].value)
        if top > -INFINITY:
            for i in range(node.begin, node.end):
                if items[i].value == top and (items[best].value != top or items[i].row < items[best].row):
                    best = i
        node.best, node.best_value = best, top


cdef inline void widen(Node* node, const double* box, double least_area) noexcept nogil:
    node.box[0], node.box[1] = lower(node.box[0], box[0]), lower(node.box[1], box[1])
    node.box[2], node.box[3] = higher(node.box[2], box[2]), higher(node.box[3], box[3])
    node.least_area = lower(node.least_area, least_area)


cdef class Suppressor(Tree):
    """Every node knows its best undecided box, so the root always names the next one to keep."""

    cdef Metric metric
    cdef Method method
    cdef double threshold, sigma, floor, kept_area
    cdef double* scores
    cdef double* overlap_with
    cdef int64_t* by
    cdef Py_ssize_t kept
    cdef Outlines outlines  # if it has any vertices, the boxes are only their bounds

    cdef void run(self) noexcept nogil:
        while self.nodes.best_value > -INFINITY:
            self.kept = self.nodes.best
            self.items[self.kept].value = -INFINITY
            self.kept_area = area(self.items[self.kept].box)
            if self.outlines.vertices:
                self.kept_area = self.outlines.areas[self.items[self.kept].row]
            self.visit(self.nodes)

    cdef inline bint concerns(self, const Node* node) noexcept nogil:
        cdef double least = 0 if self.outlines.vertices else node.least_area
        if self.metric != IOA:
            least = lower(least, self.kept_area) if self.metric == IOS else higher(least, self.kept_area)
        # The margin covers rounding: this bound must never prune a pair that the exact test would take.
        return (node.begin <= self.kept < node.end) or (
            node.best_value > -INFINITY
            and intersection(node.box, self.items[self.kept].box) > self.threshold * least * (1 - 1e-9)
        )

    cdef double outline_overlap(self, const Item* item, const Item* kept) noexcept nogil:
        cdef double own = self.outlines.areas[item.row]
        cdef double most = lower(intersection(item.box, kept.box), lower(own, self.kept_area))
        if item.value == -INFINITY or area_overlap(most, own, self.kept_area, self.metric) <= self.threshold * (1 - 1e-9):
            return 0
        return area_overlap(shared_area(&self.outlines, item.row, &self.outlines, kept.row), own, self.kept_area, self.metric)

    cdef void visit(self, Node* node) noexcept nogil:
        cdef const Item* kept = self.items + self.kept
        cdef Item* item
        cdef Py_ssize_t i
        cdef double value
        if node.second:
            if self.concerns(node + 1):
                self.visit(node + 1)
            if self.concerns(self.nodes + node.second):
                self.visit(self.nodes + node.second)
        else:
            for i in range(node.begin, node.end):
                item = self.items + i
                if self.outlines.vertices:
                    value = self.outline_overlap(item, kept)
                else:
                    value = area_overlap(intersection(item.box, kept.box), area(item.box), self.kept_area, self.metric)
                if self.metric == DIOU:
                    value -= centre_penalty(item.box, kept.box)
                if not ((value > self.threshold) & (item.value > -INFINITY)):
                    continue
                if self.method != HARD:
                    item.value *= 1 - value if self.method == LINEAR else exp(-(value * value) / self.sigma)
                    self.scores[item.row] = item.value
                    if item.value >= self.floor:
                        continue
                item.value = -INFINITY
                self.by[item.row], self.overlap_with[item.row] = kept.row, value
        if self.items[node.best].value != node.best_value:  # scores only fall, so the others cannot take the lead
            self.find_best(node)


def suppress(
    const double[:, ::1] corners, const int64_t[::1] order, const int64_t[::1] bounds, metric, method,
    double threshold, double sigma, double floor, double[::1] scores, int64_t[::1] by, double[::1] overlap_with,
    outlines=None,
):
    cdef Suppressor tree = Suppressor()
    cdef Py_ssize_t group
    tree.reserve(bounds)
    tree.metric, tree.method, tree.sigma, tree.floor = METRICS[metric], METHODS[method], sigma, floor
    tree.outlines = Outlines(NULL, NULL, NULL) if outlines is None else outlines_of(outlines)
    tree.threshold = 0 if tree.method == GAUSSIAN else threshold
    tree.scores, tree.by, tree.overlap_with = &scores[0], &by[0], &overlap_with[0]
    with nogil:
        for group in range(bounds.shape[0] - 1):
            tree.load(&corners[0, 0], tree.scores, &order[bounds[group]], bounds[group + 1] - bounds[group])
            tree.run()


ctypedef struct Pair:
    int64_t row, column
    double value


cdef class PairFinder(Tree):
    cdef Metric metric
    cdef double floor
    cdef Pair* pairs
    cdef Py_ssize_t found, room
    cdef bint out_of_memory

    def __dealloc__(self):
        free(self.pairs)

    cdef void visit(self, const Node* node, const double* box, double own_area, Pair* best) noexcept nogil:
        cdef const Item* item
        cdef Pair* grown
        cdef Py_ssize_t i
        cdef double value
        if not intersection(node.box, box) > 0:
            return
        if node.second:
            self.visit(node + 1, box, own_area, best)
            self.visit(self.nodes + node.second, box, own_area, best)
            return
        if self.found + LEAF > self.room:
            grown = <Pair*>realloc(self.pairs, (2 * self.room + LEAF) * sizeof(Pair))
            if not grown:
                self.out_of_memory = True
                return
            self.pairs, self.room = grown, 2 * self.room + LEAF
        for i in range(node.begin, node.end):
            item = self.items + i
            value = area_overlap(intersection(box, item.box), own_area, item.value, self.metric)
            if (value > best.value) | ((value == best.value) & (item.row < best.column)):
                best.column, best.value = item.row, value
            self.pairs[self.found] = Pair(best.row, item.row, value)
            self.found += (value > 0) & (value >= self.floor)


def overlapping_pairs(a, b, metric, double floor, Py_ssize_t limit, int64_t[::1] best_column, double[::1] best_value):
    cdef const double[:, ::1] corners_a = a[0], corners_b = b[0]
    cdef const double[::1] area_a = a[1], area_b = b[1]
    cdef const int64_t[::1] order_a = a[2], bounds_a = a[3], order_b = b[2], bounds_b = b[3]
    cdef PairFinder tree = PairFinder()
    cdef Py_ssize_t group, i
    cdef Pair best
    tree.reserve(bounds_b)
    tree.metric, tree.floor = METRICS[metric], floor
    with nogil:
        for group in range(bounds_a.shape[0] - 1):
            if bounds_b[group] == bounds_b[group + 1]:
                continue
            tree.load(&corners_b[0, 0], &area_b[0], &order_b[bounds_b[group]], bounds_b[group + 1] - bounds_b[group])
            for i in range(bounds_a[group], bounds_a[group + 1]):
                if tree.found > limit:
                    break
                best = Pair(order_a[i], 0, 0)
                tree.visit(tree.nodes, &corners_a[best.row, 0], area_a[best.row], &best)
                best_column[best.row], best_value[best.row] = best.column, best.value
    if tree.out_of_memory:
        raise MemoryError
    found = np.empty(tree.found, np.int64), np.empty(tree.found, np.int64), np.empty(tree.found)
    cdef int64_t[::1] rows = found[0], columns = found[1]
    cdef double[::1] values = found[2]
    for i in range(tree.found if tree.found <= limit else 0):  # past the limit only the count is of use
        rows[i], columns[i], values[i] = tree.pairs[i].row, tree.pairs[i].column, tree.pairs[i].value
    return found
