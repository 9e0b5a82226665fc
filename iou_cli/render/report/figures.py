"""What the reports share: embedded images, and the spread of per-image scores."""

import base64
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from iou_cli.arrays import Array

WORST_IMAGES = 12
# With the tables and charts, this keeps a page under 5 MB whatever the images hold.
IMAGE_BYTES = 3_000_000
MOST_CLASSES = 500
_BINS = 20


def data_url(pixels: Array, palette: Array | None = None) -> str:
    """Indices into `palette` as a PNG, or a photograph as a JPEG."""
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    if palette is None:
        image.save(buffer, "JPEG", quality=82, subsampling=0)
    else:
        image.putpalette(palette.astype(np.uint8).tobytes())
        image.save(buffer, "PNG")
    return f"data:image/{'jpeg' if palette is None else 'png'};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def histogram(scores: Iterable[float | None], low: float = 0, high: float = 1) -> dict[str, Any]:
    defined = [each for each in scores if each is not None]
    counts, edges = np.histogram(defined, _BINS, (low, high))
    tallest = max(int(counts.max()), 1)
    bars = [
        {"count": count, "height": count / tallest, "low": edges[n], "high": edges[n + 1]}
        for n, count in enumerate(counts.tolist())
    ]
    return {
        "bars": bars,
        "ticks": np.linspace(low, high, 5).tolist(),
        "median": np.median(defined) if defined else None,
    }
