"""Reading a true and a predicted label image onto one grid, and counting their pairs of values.

Pixels are (height, width), or (depth, height, width) in a volume.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from iou_cli import kernels
from iou_cli.arrays import Array, distinct
from iou_cli.errors import InputError, concerning
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.formats.masks.alignment import Reorientation, find_reorientation
from iou_cli.formats.masks.colour_runs import ColourRuns, read_colour_runs
from iou_cli.formats.masks.grey_pngs import read_grey_pngs
from iou_cli.formats.masks.labelling import Mask, PixelRules
from iou_cli.formats.masks.reader import read_label_image, read_mask
from iou_cli.formats.registry import ARRAY_EXTENSION
from iou_cli.geometry.padding import PaddedPosition
from iou_cli.geometry.voxel_grid import VoxelGrid
from iou_cli.inputs.checks.grids import ground_difference, ground_findings
from iou_cli.inputs.crops import Crop, CropKind, Extent, find_crop
from iou_cli.inputs.second_look.thumbnails import Thumbnails
from iou_cli.labels.rules import Encoding
from iou_cli.limits import MAX_CLASSES
from iou_cli.measure import fingerprints, pair_counts
from iou_cli.measure.label_arrays import LOOKS_LIKE_A_SCAN, looks_like_a_scan, resize_nearest
from iou_cli.measure.pair_counts import PairCounts

if TYPE_CHECKING:
    from iou_cli.inputs.pixels.windows import ByWindow

_QUICKLY_COUNTED_PIXELS = 2**19  # up to this many, even a photograph is counted quickly, and needs no sampling
_SAMPLED_PIXELS = 20011  # at most, of a larger image, to see whether it has too many values


class LabelImage(Protocol):
    """A mask's `File`, or anything that can `paint` itself, as a `Painting` of shapes and a `PanopticImage` can."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...


class Pair(NamedTuple):
    """One image's inputs, not yet read."""

    truth: LabelImage
    pred: LabelImage | None  # None where it is missing
    within: LabelImage | None = None  # the mask of --within
    is_sampled: bool = False  # for the second look


class ReadPair(NamedTuple):
    """One image's pixels, all on the truth's grid. That is padded where the prediction reaches beyond it."""

    truth: Mask
    pred: Mask | None
    inside: Array | None  # true at the pixels that count, where --within says so
    was_turned: bool = False  # the prediction's axes were flipped or swapped
    was_resized: bool = False
    grid_findings: tuple[Finding, ...] = ()  # without the image's name, so that a data set gets each once
    crop: CropKind | None = None  # where the two were crops of one lattice
    truth_window: tuple[slice, ...] | None = None  # where they were, the part that the truth's file holds


class CountedPair(NamedTuple):
    """All that is kept of one image once its pixels have been counted."""

    counts: PairCounts
    truth_encoding: Encoding
    pred_encoding: Encoding | None
    fingerprint: str  # of the truth
    shape: tuple[int, ...]
    grid: VoxelGrid | None = None
    pixels_outside: int = 0  # the pixels that --within leaves out
    was_turned: bool = False
    was_resized: bool = False
    grid_findings: tuple[Finding, ...] = ()
    ground_findings: tuple[Finding, ...] = ()
    crop: CropKind | None = None
    has_a_3d_array: bool = False  # on either side: a volume whose file does not name its axes
    thumbnails: Thumbnails | None = None  # of a sampled pair
    by_window: "ByWindow | None" = None  # of a pair that was read so


class _Aligned(NamedTuple):
    """A mask in the truth's orientation, and what it took to get it there."""

    mask: Mask
    turn: Reorientation
    was_resized: bool = False
    crop: Crop | None = None  # how the two are still to be padded


@dataclass(frozen=True)
class PairReader:
    """The work on one pair of files. It is sent to a cluster's workers, so it stays small."""

    truth: PixelRules
    pred: PixelRules
    resize: bool  # --resize
    same_grid: bool  # --same-grid
    expects_few_labels: bool  # each value will be a class, so a mask with very many is refused
    refuses_2d_scans: bool = False  # with `expects_few_labels`, a volume that looks like a scan is refused anyway
    tries_runs: bool = False  # for files that are likely to be RGB PNGs
    tries_grey_pngs: bool = False  # for files that are likely to be grey PNGs

    def with_pillow_only(self) -> "PairReader":
        """One that decodes with Pillow and counts with scikit-learn, and so uses none of our kernels."""
        return replace(self, truth=replace(self.truth, pillow_only=True), pred=replace(self.pred, pillow_only=True))

    # Reading

    def read(self, pair: Pair) -> ReadPair:
        """Reads the truth, and lays the prediction and any mask of --within on its grid."""
        truth, pred = self._load_both(pair)
        if pred is None or pair.pred is None:
            return ReadPair(truth, pred=None, inside=self._read_inside(pair, truth))

        with concerning(f"{pair.truth.path} and {pair.pred.path}"):
            aligned = self._align(pred, truth)
        warning = aligned.turn.warning
        masks = ReadPair(
            truth,
            aligned.mask,
            inside=self._read_inside(pair, truth, aligned.crop.padding.truth if aligned.crop else None),
            was_turned=aligned.turn.axes is not None and not warning,
            was_resized=aligned.was_resized,
            grid_findings=(warning,) if warning else (),
        )
        return _padded(masks, aligned.mask, aligned.crop) if aligned.crop else masks

    def _read_inside(self, pair: Pair, truth: Mask, placement: PaddedPosition | None = None) -> Array | None:
        """Booleans for the mask of --within, if there is one: on the truth's grid, or on the canvas of `placement`."""
        if not pair.within:
            return None
        within = _load(pair.within, replace(self.truth, cutoff=None), partner=truth)
        with concerning(f"{pair.truth.path} and --within {pair.within.path}"):
            aligned = self._align(within, truth)

        placement = placement or PaddedPosition.alone(truth.pixels.shape)
        if aligned.crop:
            placement = placement.moved_by(aligned.crop.padding.offset)
        return placement.of_pixels(aligned.mask.pixels != 0)

    def _load_both(self, pair: Pair) -> tuple[Mask, Mask | None]:
        """The truth and the prediction as they are stored. The one that may depend on the other is loaded second."""
        if pair.pred is None:
            return _load(pair.truth, self.truth, partner=None), None

        if isinstance(pair.pred, File) and self._may_depend_on_pred(pair.truth):
            pred = _load(pair.pred, self.pred, partner=None)
            truth = _load(pair.truth, self.truth, partner=pred)
        else:
            truth = _load(pair.truth, self.truth, partner=None)
            pred = _load(pair.pred, self.pred, partner=truth)
            if truth.pixels.ndim < pred.pixels.ndim:  # a TIFF's planes may then be slices
                truth = _load(pair.truth, self.truth, partner=pred)
        return truth, pred

    def _may_depend_on_pred(self, truth: LabelImage) -> bool:
        """A painting may need its partner's size, and a 3-D array may need to know that it is a volume."""
        if not isinstance(truth, File):
            return True
        is_an_array = truth.path.lower().endswith(ARRAY_EXTENSION)
        return is_an_array and read_mask(truth.path, self.truth, truth.time_point).is_stack

    def _align(self, mask: Mask, truth: Mask) -> _Aligned:
        """Turns `mask` to the truth's orientation and, under --resize, scales it unless it is a crop."""
        turn = find_reorientation(truth.grid, mask.grid, self.same_grid)
        if turn.axes is not None:
            mask = mask._replace(pixels=turn.applied_to(mask.pixels))
        shape = mask.pixels.shape
        truth_shape = truth.pixels.shape
        if shape == truth_shape and turn.offset is None:
            return _Aligned(mask, turn)

        truth_extent = Extent(truth_shape, truth.georeference)
        crop = find_crop(truth_extent, Extent(shape, mask.georeference), turn.offset, self.truth.max_pixels)
        if crop:
            return _Aligned(mask, turn, crop=crop)
        if self.resize and len(shape) == len(truth_shape):
            mask = mask._replace(pixels=resize_nearest(mask.pixels, truth_shape))
            return _Aligned(mask, turn, was_resized=True)
        raise _shapes_differ_error(truth, mask)

    # Counting

    def count(self, pair: Pair) -> CountedPair:
        """Reads a pair, and counts the pixels of each (true value, predicted value)."""
        if self.tries_runs and not pair.within:
            counted_as_runs = self._count_as_runs(pair)
            if counted_as_runs:
                return counted_as_runs
        if self.tries_grey_pngs and not pair.within and not pair.is_sampled:
            counted_while_decoded = self._count_grey_pngs(pair)
            if counted_while_decoded:
                return counted_while_decoded

        masks = self.read(pair)
        truth = masks.truth
        pred = masks.pred
        if self.expects_few_labels:
            self.refuse_a_scan(pair.truth, truth.pixels)
            if pair.pred and pred:
                self.refuse_a_scan(pair.pred, pred.pixels)

        counts = self.count_pixels(pair, truth.pixels, pred.pixels if pred else None, masks.inside)
        thumbnails = None
        if pair.is_sampled and pred and truth.pixels.size:
            thumbnails = Thumbnails.of_pixels(truth.pixels, pred.pixels)
        pred_ground = pred.georeference if pred and not masks.crop else None
        return CountedPair(
            counts,
            truth_encoding=truth.encoding,
            pred_encoding=pred.encoding if pred else None,
            fingerprint=_fingerprint(masks),
            shape=truth.pixels.shape,
            grid=truth.grid,
            pixels_outside=truth.pixels.size - int(counts.pixels.sum()),
            was_turned=masks.was_turned,
            was_resized=masks.was_resized,
            grid_findings=masks.grid_findings,
            ground_findings=tuple(ground_findings(pair.truth.name, truth.georeference, pred_ground)),
            crop=masks.crop,
            has_a_3d_array=_is_a_3d_array(truth) or _is_a_3d_array(pred),
            thumbnails=thumbnails,
        )

    def count_pixels(self, pair: Pair, truth: Array, pred: Array | None, inside: Array | None) -> PairCounts:
        """For a pair's C-contiguous labels, and the booleans of any --within. `pred` is None where it is missing."""
        if inside is not None:
            truth = truth[inside]
            pred = None if pred is None else pred[inside]
        counts = self._count_values(truth, pred)
        self.refuse_too_many_values(pair, counts)
        return counts

    def refuse_too_many_values(self, pair: Pair, counts: PairCounts) -> None:
        if self.expects_few_labels and len(counts.pixels) > MAX_CLASSES:
            _refuse_too_many_values(pair.truth, counts.truth)
            if pair.pred:
                _refuse_too_many_values(pair.pred, counts.pred)

    def _count_values(self, truth: Array, pred: Array | None) -> PairCounts:
        if pred is None:
            return pair_counts.count_unpredicted(truth)
        if self.truth.pillow_only and truth.size:
            return pair_counts.count_pairs_with_sklearn(truth, pred)
        return pair_counts.count_pairs(truth, pred)

    def refuse_a_scan(self, image: LabelImage, pixels: Array) -> None:
        """A scan or a photograph shows itself in a sample of its `pixels`, long before all its values are counted."""
        is_checked = pixels.ndim == 3 or self.refuses_2d_scans
        if is_checked and looks_like_a_scan(pixels):
            raise InputError(f"{image.path}: {LOOKS_LIKE_A_SCAN}")

        if pixels.itemsize > 1 and pixels.size > _QUICKLY_COUNTED_PIXELS:
            step = pixels.size // _SAMPLED_PIXELS + 1
            _refuse_too_many_values(image, pixels.ravel()[::step])

    def _count_grey_pngs(self, pair: Pair) -> CountedPair | None:
        """The quick way through two grey PNGs. It gives None for a pair that must be read the usual way."""
        if not isinstance(pair.truth, File) or not isinstance(pair.pred, File):
            return None
        pngs = read_grey_pngs(pair.truth.path, pair.pred.path, self.truth.max_pixels)
        if not pngs:
            return None
        truth, pred = pngs
        shape = (truth.height, truth.width)
        counted = kernels.count_png_pairs(truth, pred, fingerprints.before_pixels(shape))
        if not counted:
            return None

        checksum, counts = counted
        grey = Encoding("grey")
        return CountedPair(
            PairCounts(*counts),
            truth_encoding=grey,
            pred_encoding=grey,
            fingerprint=fingerprints.of_checksum(checksum),
            shape=shape,
        )

    def _count_as_runs(self, pair: Pair) -> CountedPair | None:
        """The quick way through two RGB PNGs. It gives None for a pair that must be read, or refused, the usual way."""
        truth = self._read_runs(pair.truth)
        pred = self._read_runs(pair.pred)
        if not truth or not pred or truth.shape != pred.shape:
            return None
        if truth.is_grey() or pred.is_grey():
            return None

        counts = PairCounts(*kernels.count_run_pairs(truth.runs, pred.runs))
        if len(counts.pixels) > MAX_CLASSES:
            return None
        thumbnails = None
        if pair.is_sampled:
            thumbnails = Thumbnails.of_runs(truth.runs, pred.runs, truth.shape)
        colour = Encoding("colour")
        return CountedPair(
            counts,
            truth_encoding=colour,
            pred_encoding=colour,
            fingerprint=fingerprints.of_pixels(truth.painted()),
            shape=truth.shape,
            thumbnails=thumbnails,
        )

    def _read_runs(self, image: LabelImage | None) -> ColourRuns | None:
        if not isinstance(image, File):
            return None
        return read_colour_runs(image.path, self.truth.max_pixels)


def _load(image: Any, rules: PixelRules, partner: Mask | None) -> Mask:
    """Reads or paints a `LabelImage`. `partner` is the mask that it will be compared with, if that is loaded."""
    if not isinstance(image, File):
        partner_shape = partner.pixels.shape if partner else None
        return image.paint(partner_shape, rules)

    if partner is not None and partner.pixels.ndim == 3:  # beside a volume, a 3-D array is one too
        rules = replace(rules, array_is_volume="always")
    return read_label_image(image.path, rules, image.time_point)


def _padded(masks: ReadPair, pred: Mask, crop: Crop) -> ReadPair:
    """The pair with its truth and `pred`, which is its prediction, on their common canvas."""
    truth = masks.truth
    padding = crop.padding
    grid = truth.grid if truth.pixels.size > 1 else pred.grid  # an empty segmentation has one voxel, of any size
    grid = grid and grid.padded(*padding.truth)
    return masks._replace(
        truth=truth._replace(pixels=padding.truth.of_pixels(truth.pixels), grid=grid),
        pred=pred._replace(pixels=padding.pred.of_pixels(pred.pixels)),
        crop=crop.kind,
        truth_window=padding.truth.window(truth.pixels.shape),
    )


def _fingerprint(masks: ReadPair) -> str:
    """That of the truth as its file has it, so that it does not depend on how far a prediction reaches."""
    window = masks.truth_window
    if window is None:
        return fingerprints.of_pixels(masks.truth.pixels, masks.inside)
    inside = None if masks.inside is None else masks.inside[window].copy()
    return fingerprints.of_pixels(masks.truth.pixels[window].copy(), inside)


def _shapes_differ_error(first: Mask, second: Mask) -> InputError:
    from iou_cli.geometry.run_masks import size_text

    first_shape = first.pixels.shape
    second_shape = second.pixels.shape
    has_a_volume = len(first_shape) == 3 or len(second_shape) == 3
    axes = "width x height x depth" if has_a_volume else "width x height"
    sizes = f"the first is {size_text(first_shape)} but the second is {size_text(second_shape)} ({axes})"
    if len(first_shape) != len(second_shape):
        return InputError(f"{sizes}. Give two images or two volumes.")
    return InputError(f"{sizes}. {_remedy_for_sizes(first, second)}")


def _remedy_for_sizes(first: Mask, second: Mask) -> str:
    """Scaling is right only for two masks that show the same region, so it is advised only where they may."""
    if first.georeference and second.georeference:
        difference = ground_difference(first.georeference, second.georeference)
        if difference:
            return f"They {difference}. Warp it to the truth's grid."
        return "--resize scales it to the truth."

    spacings = [mask.grid.spacing for mask in (first, second) if mask.grid and not mask.grid.is_unplaced]
    has_one_voxel_size = len(spacings) == 2 and spacings[0] == spacings[1]
    if has_one_voxel_size:
        return "Their voxels have one size, so one is a crop. Pad it to the other's size."
    if first.pixels.ndim == 3 or first.georeference or second.georeference:
        return "If it is a crop, pad it to the truth's size. Otherwise resample it onto the truth's grid."
    return "--resize scales it to the truth."


def _refuse_too_many_values(image: LabelImage, values: Array) -> None:
    """`values` is (N,), with some or all of the image's values, which may repeat."""
    with concerning(image.path):
        pair_counts.check_class_count(len(distinct(values)))


def _is_a_3d_array(mask: Mask | None) -> bool:
    if not mask or not mask.grid:
        return False
    return not mask.grid.names_axes or mask.grid.is_of_channels
