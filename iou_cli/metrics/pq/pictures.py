"""The charts and pictures of the panoptic quality report."""

from collections.abc import Iterator

from iou_cli.metrics.pq.result import PqResult
from iou_cli.render.charts import Histogram
from iou_cli.render.document import Section


def picture_sections(result: PqResult) -> Iterator[Section]:
    chart = Histogram("their own PQ", (each.pq for each in result.images))
    yield Section("spread", "Spread over images", [chart], is_narrow=True)
