"""Making the shapes of one or more inputs comparable: of one type, decoded, and in one unit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from iou_cli.errors import InputError
from iou_cli.execute import Executor
from iou_cli.findings import Finding
from iou_cli.geometry.base import Geometry
from iou_cli.inputs.pairing.lineup import Lineup
from iou_cli.inputs.second_look.shapes import second_look
from iou_cli.objects.coordinates import in_common_units, looks_normalised, with_last_pixels
from iou_cli.objects.from_canvas import off_the_canvas
from iou_cli.objects.images import Size
from iou_cli.objects.shapes import Outlines
from iou_cli.objects.source import Source
from iou_cli.objects.to_boxes import as_boxes, with_boxes
from iou_cli.options.traits import Trait


class ShapeRules(NamedTuple):
    """How shapes are to be compared."""

    type: str  # box, rotated, mask or keypoints
    inclusive: bool = False  # a box's second corner is its last pixel
    sigmas: str | Iterable[float] | None = None  # of keypoints
    has_type_option: bool = True  # whether the command can be told to compare boxes instead
    may_stay_coded: bool = False  # as in `ShapeRequirements`


class ComparableSources(NamedTuple):
    sources: list[Source]  # the `geometry` of their shapes is what is compared
    lineup: Lineup  # with the sizes of the photographs, if those were needed
    # The first input's shapes before any scaling. Scaling may use sizes which only the second input states.
    stored_first: Geometry
    findings: Sequence[Finding]


class _Decoding(NamedTuple):
    decoded: list[Source]
    undecoded: Sequence[Source]  # while they still have their outlines and angles
    stored_first: Geometry


def box_or_rotated(given: str | None, sources: Sequence[Source], metric: str, inclusive: bool | None) -> str:
    """The type of shapes to compare. `given` is --type, which decides if there is one.

    Without it, outlines are compared where any input has angles or features and nothing is in the way, and otherwise
    boxes are. Features against features are never painted, since their exact overlaps can be had.
    """
    if given == "mask" and are_all_features(sources):
        given = "rotated"
    if given == "rotated" and (obstacle := _obstacle_to_outlines(sources, metric, inclusive)):
        raise InputError(obstacle)
    if given:
        return given

    has_outlines = any(source.reading.are_features or source.objects.shapes.count("rotated") for source in sources)
    if has_outlines and not _obstacle_to_outlines(sources, metric, inclusive):
        return "rotated"
    return "box"


def are_all_features(sources: Sequence[Source]) -> bool:
    """Whether some input is GeoJSON or WKT, and no other kind has any objects."""
    has_features = any(source.reading.are_features for source in sources)
    are_others = [source.reading.from_pixels or (len(source) and not source.reading.are_features) for source in sources]
    return has_features and not any(are_others)


def boxes_beside_polygons_findings(sources: Sequence[Source]) -> list[Finding]:
    """For two inputs whose outlines are compared by default, though one may have none."""
    plain = [source for source in sources if len(source) and not isinstance(source.objects.shapes, Outlines)]
    if not plain or not any(source.reading.are_features for source in sources):
        return []
    message = (
        f"{plain[0].reading.name} has only boxes, which were compared with the other input's exact polygons. To "
        "compare boxes with boxes, give --type box; --type rotated confirms this."
    )
    return [Finding("shapes-as-boxes", message)]


def with_maps_aligned(sources: Sequence[Source], lineup: Lineup) -> list[Source]:
    """Two inputs in one coordinate system, where either may lie on a map."""
    if not any(source.reading.are_features for source in sources):
        return list(sources)
    from iou_cli.inputs.shapes.common_ground import on_common_ground

    return on_common_ground(sources, lineup)


def _obstacle_to_outlines(sources: Sequence[Source], metric: str, inclusive: bool | None) -> str | None:
    """Why outlines cannot be compared, as an error would say it, or None if they can."""
    for source in reversed(sources):
        path = source.reading.path
        if source.objects.shapes.depths is not None:
            return f"{path} is 3-D, and outlines are 2-D. Leave out --type rotated."
        if source.reading.from_pixels:
            return f"{path} holds masks. `iou boxes-from-masks` can make rotated boxes of them."

    from iou_cli.geometry.polygons import Polygons

    if inclusive or metric not in Polygons.metrics:
        flag = "--inclusive" if inclusive else f"--metric {metric}"
        return f"{flag} is defined for upright boxes. Leave it out, or give --type box."
    return None


def make_comparable(
    sources: Sequence[Source], lineup: Lineup, rules: ShapeRules, executor: Executor
) -> ComparableSources:
    """Decodes the shapes of each input as the type that `rules` asks for, and brings them to one unit.

    Two inputs then get a second look, for another reading that would fit far better.
    """
    sizes: list[list[Size]] = [[] for _ in sources]  # for each input, those of its images
    if _needs_sizes(sources, rules.type):
        lineup = lineup.with_sizes_of_photos()
        sizes = [lineup.sizes(side) for side in range(len(sources))]
        sources = [off_the_canvas(source, of_images) for source, of_images in zip(sources, sizes, strict=True)]

    if rules.type == "mask":
        decoding = _as_masks(sources, sizes, rules, executor)
    elif rules.type == "box":
        decoding = _as_upright_boxes(sources, sizes, rules)
    else:
        decoding = _as_polygons_or_poses(sources, sizes, rules)

    findings = []
    if len(sources) == 2 and not any(source.reading.are_features for source in sources):  # which have one reading
        findings = second_look(decoding.decoded, decoding.undecoded, lineup, rules.type)
    return ComparableSources(decoding.decoded, lineup, decoding.stored_first, findings)


def reading_findings(sources: Sequence[Source]) -> list[Finding]:
    """The warnings that reading the inputs gave, with each remedy aimed at its own input."""
    findings = []
    for side, source in enumerate(sources):
        findings += [finding.on_side(side) for finding in source.reading.warnings]
    return findings


def _needs_sizes(sources: Sequence[Source], shape_type: str) -> bool:
    """Whether the images' sizes are needed: to decode masks, to find boxes in them, or to scale coordinates."""
    if shape_type == "mask" or any(source.reading.canvas for source in sources):
        return True
    return any(not source.reading.has_boxes or looks_normalised(source) for source in sources)


def _as_masks(sources: Sequence[Source], sizes: list[list[Size]], rules: ShapeRules, executor: Executor) -> _Decoding:
    from iou_cli.objects.to_masks import require_masks, with_masks

    remedy = "For boxes, use --type box." if rules.has_type_option else "`iou ap` scores boxes."
    for source in sources:
        require_masks(source, remedy)

    def decode(side: int) -> Source:
        may_stay_coded = rules.may_stay_coded and side == 1  # a truth's pixels also go into its fingerprint
        return with_masks(sources[side], sizes[side], Executor(executor.workers).map, may_stay_coded)

    decoded = Executor(executor.workers).map(decode, range(len(sources)))
    return _Decoding(decoded, undecoded=sources, stored_first=_geometry(decoded[0]))


def _as_upright_boxes(sources: Sequence[Source], sizes: list[list[Size]], rules: ShapeRules) -> _Decoding:
    stored = [as_boxes(source, of_images) for source, of_images in zip(sources, sizes, strict=True)]

    scaled = []
    for source in in_common_units(stored, sizes):
        if source.objects.shapes.pixel_areas is None:  # its boxes were not measured on masks
            source = source.with_traits(Trait.UPRIGHT_BOXES)
        scaled.append(source)
    if rules.inclusive and any(source.reading.system is not None for source in sources):
        raise InputError("a map has no last pixel to add. Give --no-inclusive to `iou ap`, or leave out --inclusive.")
    if rules.inclusive:
        scaled = with_last_pixels(scaled)
    return _Decoding(scaled, undecoded=sources, stored_first=_geometry(stored[0]))


def _as_polygons_or_poses(sources: Sequence[Source], sizes: list[list[Size]], rules: ShapeRules) -> _Decoding:
    stored = [with_boxes(source, of_images) for source, of_images in zip(sources, sizes, strict=True)]
    scaled = in_common_units(stored, sizes)
    decoded = _decode_polygons_or_poses(scaled, rules)

    stored_first = decoded[0]
    first_was_scaled = scaled[0].objects.shapes is not stored[0].objects.shapes
    if first_was_scaled:
        stored_first = _decode_polygons_or_poses(stored, rules)[0]
    return _Decoding(decoded, undecoded=scaled, stored_first=_geometry(stored_first))


def _decode_polygons_or_poses(sources: Sequence[Source], rules: ShapeRules) -> list[Source]:
    if rules.type == "rotated":
        from iou_cli.objects.to_polygons import with_polygons

        return [with_polygons(source) for source in sources]

    if any(source.reading.in_fractions for source in sources):
        raise InputError("OKS needs pixels, and the keypoints are normalised. Give --images DIR or --image-size WxH.")
    from iou_cli.objects.to_poses import with_poses

    return with_poses(sources, rules.sigmas)


def _geometry(source: Source) -> Geometry:
    return source.objects.shapes.geometry
