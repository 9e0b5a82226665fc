import numpy as np
import pytest
import shapely
from shapely import affinity

from iou_cli import InputError, box_iou, nms
from iou_cli.geometry.instances import from_stack
from iou_cli.geometry.polygons import Polygons
from iou_cli.geometry.rotation import smallest_rotated_boxes


def outline(cx, cy, w, h, angle):
    return affinity.rotate(shapely.box(cx - w / 2, cy - h / 2, cx + w / 2, cy + h / 2), angle)


def exact(shapes, metric="iou"):
    a, b = np.array(shapes)[:, None], np.array(shapes)
    shared, areas = shapely.area(shapely.intersection(a, b)), (shapely.area(a), shapely.area(b))
    return shared / (np.minimum(*areas) if metric == "ios" else areas[0] + areas[1] - shared)


def awkward_boxes(rng):
    """Copies, near copies, quarter turns, neighbours that share an edge, and slivers."""
    boxes = np.c_[rng.uniform(0, 30, (6, 2)), rng.uniform(2, 30, (6, 2)), rng.choice([0, 45, 90, -17.3, 180], 6)]
    along = np.c_[np.cos(np.radians(boxes[:, 4])), np.sin(np.radians(boxes[:, 4])), np.zeros((6, 3))] * boxes[:, 2:3]
    near = [boxes + rng.normal(0, scale, boxes.shape) for scale in (0, 1e-13, 1e-7, 0.3)]
    turned = [boxes + np.array([0, 0, 0, 0, angle]) for angle in (90, 180)]
    return np.vstack([boxes, *near, *turned, boxes + along, boxes + along / 2, boxes * [1, 1, 1, 1e-3, 1]])


def by_clipping(a, b):
    """In exact fractions, because shapely itself can fail on edges that nearly coincide."""
    from fractions import Fraction

    def area(points):
        return sum(p[0] * q[1] - p[1] * q[0] for p, q in zip(points, points[1:] + points[:1], strict=True)) / 2

    a, b = ([tuple(map(Fraction, point)) for point in each.tolist()] for each in (a, b))
    cut = a
    for p, q in zip(b, b[1:] + b[:1], strict=True):
        sides, points, cut = [area([p, q, each]) for each in cut], cut, []
        for u, v, s, t in zip(points, points[1:] + points[:1], sides, sides[1:] + sides[:1], strict=True):
            cut += [u] if s >= 0 else []
            cut += [tuple(u[n] + (v[n] - u[n]) * s / (s - t) for n in (0, 1))] if s * t < 0 else []
    return float(area(cut) / (area(a) + area(b) - area(cut)))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("offset", [0, 1e7])
def test_awkward_quads_in_either_direction(both_kernels, seed, offset):
    rng = np.random.default_rng(seed)
    quads = np.array([outline(*box).exterior.coords[:4] for box in awkward_boxes(rng)]) + offset
    found = box_iou(quads, quads[:, ::-1], box_format="quad")
    for row in range(6):
        np.testing.assert_allclose(found[row], [by_clipping(quads[row], each) for each in quads], rtol=0, atol=1e-9)
    assert (found.diagonal() == 1).all() and found.max() == 1


@pytest.mark.parametrize("metric", ["iou", "ios"])
def test_angles_against_shapely(both_kernels, metric):
    rng = np.random.default_rng(0)
    boxes = np.c_[rng.uniform(0, 60, (80, 2)), rng.uniform(1, 40, (80, 2)), rng.uniform(-400, 400, 80)]
    expected = exact([outline(*box) for box in boxes], metric)
    for angle, factor in (("degrees", 1), ("ccw-radians", -np.pi / 180)):
        given = boxes * [1, 1, 1, 1, factor]
        np.testing.assert_allclose(
            box_iou(given, given, box_format="cxcywha", metric=metric, angle=angle), expected, atol=1e-9
        )


def test_any_simple_polygon(both_kernels):
    rng, rings = np.random.default_rng(0), []
    for corners in rng.integers(3, 22, 40):
        angles = (np.arange(corners) + rng.uniform(0, 0.4, corners)) * 2 * np.pi / corners * rng.choice([-1, 1])
        radii = rng.uniform(rng.choice([2, 10]), 10, (corners, 1))
        rings.append(rng.uniform(0, 12, 2) + radii * np.c_[np.cos(angles), np.sin(angles)])
    shapes = Polygons.of_rings(rings, str)
    np.testing.assert_allclose(shapes.matrix(shapes, "iou"), exact(list(map(shapely.Polygon, rings))), atol=1e-9)
    star = np.exp(4j * np.pi * np.arange(5) / 5)
    with pytest.raises(InputError, match="1: the outline crosses itself"):
        Polygons.of_rings([rings[0], np.c_[star.real, star.imag]], str)


@pytest.mark.parametrize("seed", range(4))
def test_nms_of_clustered_near_duplicates(both_kernels, seed):
    rng = np.random.default_rng(seed)
    boxes = awkward_boxes(rng)
    scores, overlaps, kept = rng.integers(9, size=len(boxes)), box_iou(boxes, boxes, box_format="cxcywha"), []
    for row in np.argsort(-scores, kind="stable"):
        kept += [row] if (overlaps[row, kept] <= 0.4).all() else []
    assert nms(boxes, scores, 0.4, box_format="cxcywha").tolist() == kept


@pytest.mark.parametrize("box", [[0, 0, 4, 4, 4, 0, 0, 4], [0, 0, 4, 0, 4, np.nan, 0, 4], [0, 0, -1, 1, 0]])
def test_bad_shapes(box):
    with pytest.raises(InputError, match=r"a\[0\]"):
        box_iou(box, box, box_format="quad" if len(box) == 8 else "cxcywha")


def test_the_smallest_rotated_box_against_shapely():
    rng = np.random.default_rng(0)
    stack = rng.random((30, 9, 12)) < rng.choice([0.02, 0.06, 1], (30, 1, 1))
    stack[:, 4, 4] = True
    for box, mask in zip(smallest_rotated_boxes(from_stack(stack).as_masks()), stack, strict=True):
        pixels = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for y, x in np.argwhere(mask)])
        assert outline(*box).buffer(1e-6).contains(pixels)
        assert box[2] * box[3] == pytest.approx(shapely.oriented_envelope(pixels).area)
