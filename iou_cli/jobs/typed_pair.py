"""The overlap of two typed boxes, kept apart from `overlaps` so that it loads no file reader."""

from iou_cli.errors import require_choice
from iou_cli.formats.typed_box import is_typed_box, typed_corners
from iou_cli.geometry.boxes import METRICS, overlap, with_last_pixel
from iou_cli.jobs.two_inputs import PerInput, for_each_input


def typed_overlap(a: str, b: str, metric: str, box_format: PerInput[str], inclusive: bool) -> float | None:
    """None unless both are typed boxes."""
    if not is_typed_box(a) or not is_typed_box(b):
        return None
    require_choice("--metric", metric, METRICS)
    boxes = map(typed_corners, (a, b), for_each_input(box_format, "--box-format"))
    first, second = map(with_last_pixel, boxes) if inclusive else boxes
    return float(overlap(first, second, metric)[0])
