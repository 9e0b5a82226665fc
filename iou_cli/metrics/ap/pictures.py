"""The charts and pictures of the AP report."""

from collections.abc import Iterator

from iou_cli.limits import GALLERY_IMAGES
from iou_cli.metrics.ap.details import Match
from iou_cli.metrics.ap.result import ApResult
from iou_cli.metrics.ap.summary import ERROR_NAMES, describe_errors
from iou_cli.render.charts import Histogram
from iou_cli.render.document import Detail, Section, score
from iou_cli.render.gallery import Card, Gallery, Scene, Shape

_PHOTO_SIDE = 640
_MOST_TRUTHS, _MOST_WRONG = 200, 30


def picture_sections(result: ApResult, detail: Detail) -> Iterator[Section]:
    chart = Histogram("their own F1", (each.f1 for each in result.images))
    yield Section("spread", "Spread over images", [chart], is_narrow=True)
    if worst := result.worst_images(GALLERY_IMAGES):
        yield Section("worst", "Images with the most errors", [Gallery(_card(result, n) for n in worst)])


def _card(result: ApResult, index: int) -> Card:
    image, matches = result.images[index], result.details.matches(index)
    truths = [each for each in matches if each.outcome in ("tp", "missed", "mismatched")]
    wrong = [each for each in matches if each.pred_box and each.outcome in ERROR_NAMES]
    wrong.sort(key=lambda each: -(each.score or 0))
    hits = [each for each in truths[:_MOST_TRUTHS] if each.outcome == "tp"]
    shapes = [*map(_truth_shape, truths[:_MOST_TRUTHS]), *map(_found_shape, (*hits, *reversed(wrong[:_MOST_WRONG])))]
    text = f"F1 {score(image.f1)}: {describe_errors(image.errors)}"
    if left_out := len(truths[_MOST_TRUTHS:]) + len(wrong[_MOST_WRONG:]):
        text += f". Boxes not drawn, lowest scores first: {left_out:,}."
    return Card(image.image or "The image", text, scene=Scene(shapes, *result.details.backdrop(index, _PHOTO_SIDE)))


def _truth_shape(match: Match) -> Shape:
    if match.outcome == "missed":
        return Shape((match.truth_box or [])[:4], "missed", f"missed {match.truth_label}")
    return Shape((match.truth_box or [])[:4], "truth", f"truth: {match.truth_label}")


def _found_shape(match: Match) -> Shape:
    scored = f"{match.label}" if match.score is None else f"{match.label} {match.score:.2f}"
    if match.outcome == "tp":
        return Shape((match.pred_box or [])[:4], "hit", f"{scored}: found")
    return Shape((match.pred_box or [])[:4], "wrong", f"{scored}: {ERROR_NAMES[match.outcome][0]}")
