"""The few boxes on which other readings are tried, so that the second look costs little on inputs of any size.

A "side" is 0 for the truth or the first input, and 1 for the other. The "anchors" are the boxes of the side that has
fewer. Fits are taken for those, so that neither a detector's spare boxes nor the objects that it missed lower them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array, evenly_spaced, falling_order, rank_in_group, sum_by
from iou_cli.findings import Finding
from iou_cli.geometry.boxes import Boxes
from iou_cli.geometry.placement import boxes_to_canvas, boxes_to_pixels
from iou_cli.geometry.sparse_overlaps import Groups
from iou_cli.inputs.pairing.lineup import NOWHERE, Lineup
from iou_cli.inputs.second_look.verdict import USUAL_GAIN
from iou_cli.kernels.formulas import box_areas
from iou_cli.objects.source import Source
from iou_cli.options.canvas import FRACTIONS, Canvas

_MOST_IMAGES = 48
_FEWEST_IMAGES = 8  # however crowded they are
_MOST_ANCHORS = 400
# Among a detector's many weak boxes, one would fit each truth under any reading. So only its best are kept.
_BEST_PER_PARTNER = 2
_BEST_SPARE = 2


class SampledSide(NamedTuple):
    """N boxes of one input."""

    rows: Array  # (N,): their positions in the input
    corners: Array  # (N, 4)
    image: Array  # (N,): positions in the sample's images

    @property
    def extents(self) -> Array:
        """(N, 4): each box's width, height, width and height, against which the moves of its corners are measured."""
        return np.tile(self.corners[:, 2:] - self.corners[:, :2], 2)


class BoxSample(NamedTuple):
    """The boxes of both inputs on K images."""

    sources: Sequence[Source]
    sides: Sequence[SampledSide]
    anchor_side: int
    places: Array  # (K,): where the images are in the lineup
    places_of_rows: Sequence[Array]  # for each input, where the image of every object is in the lineup
    sizes: Array | None  # (K, 2): their widths and heights in the boxes' unit, if all are known

    def fit(self) -> Array:
        """For each anchor, its best IoU with a box of the other side."""
        anchors = self.sides[self.anchor_side]
        partners = self.sides[1 - self.anchor_side]
        same_image = Groups(anchors.image, partners.image, len(self.places))
        # No pair reaches an infinite threshold, so none is listed, and only each row's best is kept.
        _, best = Boxes(anchors.corners).search(Boxes(partners.corners), "iou", np.inf, same_image)
        return best.values

    def with_side(self, side: int, boxes: SampledSide) -> "BoxSample":
        sides = list(self.sides)
        sides[side] = boxes
        return self._replace(sides=sides)

    def with_corners(self, side: int, corners: Array) -> "BoxSample":
        return self.with_side(side, self.sides[side]._replace(corners=np.ascontiguousarray(corners)))

    def stored_corners(self, side: int) -> Array:
        """(N, 4): a side's corners in the unit that its file has them in."""
        boxes = self.sides[side]
        canvas = self._canvas_of(side)
        if canvas is None or self.sizes is None:
            return boxes.corners
        return boxes_to_canvas(boxes.corners, canvas, self.sizes[boxes.image])

    def with_stored_corners(self, side: int, corners: Array) -> "BoxSample":
        """The sample as it would be if the file had these (N, 4) corners."""
        canvas = self._canvas_of(side)
        if canvas is not None and self.sizes is not None:
            corners = boxes_to_pixels(corners, canvas, self.sizes[self.sides[side].image])
        return self.with_corners(side, corners)

    def _canvas_of(self, side: int) -> Canvas | None:
        """What a side's numbers have been scaled from, if they have."""
        reading = self.sources[side].reading
        if reading.in_fractions or not reading.normalised:
            return None
        return reading.canvas or FRACTIONS


class Trial(NamedTuple):
    """One other reading, and what to say if it wins."""

    sample: BoxSample  # as it would then be
    finding: Finding  # its message is the claim, to which the evidence and the advice are added
    advice: str
    fewest_objects: int = 1  # that must fit. A reading that could be made to fit any one box needs more.
    least_gain: float = USUAL_GAIN
    is_fitted: bool = False  # it has a number that was taken from the data, and that nothing else speaks for
    must_beat_shift: bool = False  # to fit as well as a plain shift is not enough, as the reading is never one


def sample_boxes(sources: Sequence[Source], lineup: Lineup) -> BoxSample | None:
    """A sample from all over the data set. None if no image has boxes of both inputs."""
    image_count = len(lineup.images)
    places_of_rows = lineup.images_of_rows(sources)
    counts = [_counts_by_place(source, lineup.places[side], image_count) for side, source in enumerate(sources)]
    places = _choose_images(pair_counts=np.minimum(counts[0], counts[1]))
    if len(places) == 0:
        return None

    sides = []
    for side, source in enumerate(sources):
        partner_counts = counts[1 - side][places]
        sides.append(boxes_on(places, source, places_of_rows[side], partner_counts, image_count))
    anchor_side = 1 if len(sides[1].rows) < len(sides[0].rows) else 0
    anchors = sides[anchor_side]
    if len(anchors.rows) == 0:
        return None
    kept = evenly_spaced(len(anchors.rows), _MOST_ANCHORS)
    sides[anchor_side] = SampledSide(anchors.rows[kept], anchors.corners[kept], anchors.image[kept])
    return BoxSample(sources, sides, anchor_side, places, places_of_rows, _sizes_of(places, sources, lineup))


def _counts_by_place(source: Source, places: Sequence[int], image_count: int) -> Array:
    """(image_count,): how many rows an input has at each place of the lineup. `places` are those of its images."""
    count_of_image = np.bincount(source.objects.image, minlength=len(places))
    # One is added for the images that are left out, which then fall in the first bin.
    return sum_by(np.array(places, np.int64) + 1, count_of_image, image_count + 1)[1:]


def _choose_images(pair_counts: Array) -> Array:
    """Some places of the lineup. `pair_counts` has, for each, the number of boxes of the input that has fewer there."""
    shared_places = np.flatnonzero(pair_counts)
    if len(shared_places) == 0:
        return shared_places
    enough = int(_MOST_ANCHORS / pair_counts[shared_places].mean())
    count = min(max(enough, _FEWEST_IMAGES), _MOST_IMAGES)
    return shared_places[evenly_spaced(len(shared_places), count)]


def boxes_on(
    places: Array, source: Source, places_of_rows: Array, partner_counts: Array, image_count: int
) -> SampledSide:
    """An input's boxes on the images at these (K,) places, each of which is below `image_count` or is NOWHERE.

    `places_of_rows` is (N,), for all its objects. `partner_counts` is (K,): how many boxes the other input has there.
    """
    image_of_place = np.full(image_count + 1, NOWHERE)
    image_of_place[places] = np.arange(len(places))
    image_of_place[NOWHERE] = NOWHERE  # the spare last entry
    rows = np.flatnonzero((image_of_place != NOWHERE)[places_of_rows])

    objects = source.objects
    if objects.scores is not None:
        rows = rows[falling_order(np.nan_to_num(objects.scores[rows]))]
        image = image_of_place[places_of_rows[rows]]
        rows = rows[rank_in_group(image) < _BEST_PER_PARTNER * partner_counts[image] + _BEST_SPARE]

    # Where masks are compared, it is they that must fit, whatever boxes the file gives them.
    geometry = objects.shapes.geometry
    corners = geometry.bounds[rows] if geometry.is_of_pixels else objects.corners[rows]
    is_kept = (corners[:, 2:] > corners[:, :2]).all(axis=1)
    if objects.is_ignore_region is not None:
        is_kept &= ~objects.is_ignore_region[rows]
    rows = rows[is_kept]
    return SampledSide(rows, corners[is_kept].astype(np.float64), image_of_place[places_of_rows[rows]])


def _sizes_of(places: Array, sources: Sequence[Source], lineup: Lineup) -> Array | None:
    if any(source.reading.in_fractions for source in sources):
        return np.ones((len(places), 2))

    sampled = Lineup([lineup.images[place] for place in places.tolist()], places=())
    photos = {image: lineup.photos[place] for image, place in enumerate(places.tolist()) if place in lineup.photos}
    sizes = [info.size for info in sampled._replace(photos=photos).with_sizes_of_photos().images]
    if not all(size and min(size) > 0 for size in sizes):
        return None
    return np.array(sizes, np.float64)


def pairs_of_large_boxes(sample: BoxSample, most_anchors: int = 5, most_partners: int = 12) -> tuple[Array, Array]:
    """Pairs of boxes on one image that may be the same object, as (P,) positions in the first and the second side.

    Whatever their scale or place, an image's largest boxes on one side are among the largest on the other. So only so
    many of each image are paired.
    """
    large = []
    for side, boxes in enumerate(sample.sides):
        by_falling_area = falling_order(box_areas(boxes.corners))
        most = most_anchors if side == sample.anchor_side else most_partners
        large.append(by_falling_area[rank_in_group(boxes.image[by_falling_area]) < most])

    first, second = sample.sides
    rows, columns = np.nonzero(first.image[large[0], None] == second.image[large[1]])
    return large[0][rows], large[1][columns]
