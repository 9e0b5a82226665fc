"""The pictures of single images in a page."""

import base64
import io
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from iou_cli.arrays import Array
from iou_cli.kernels.formulas import box_intersections
from iou_cli.render.colours import Colour
from iou_cli.render.document import Chart

# With the tables and charts, this keeps a page under 5 MB whatever the images hold.
_GALLERY_BYTES = 3_000_000
_SCENE_WIDTH, _LETTER_WIDTH, _LINE_HEIGHT = 600, 8, 16

Legend: TypeAlias = Sequence[tuple[str, Colour]]


class Picture(NamedTuple):
    caption: str
    url: str
    legend: Legend = ()


class Shape(NamedTuple):
    box: Sequence[float]
    kind: Literal["truth", "missed", "hit", "wrong"]
    text: str


class Scene:
    """Boxes over a photograph, if there is one. `size` is the image's width and height in the boxes' units."""

    def __init__(self, shapes: Sequence[Shape], size: Sequence[float] | None, photo: Array | None) -> None:
        width, height = size or (max(shape.box[axis] for shape in shapes) * 1.05 for axis in (2, 3))
        aspect = height / max(width, 1e-9) if photo is None else photo.shape[0] / photo.shape[1]
        view = _SCENE_WIDTH, _SCENE_WIDTH * min(max(aspect, 0.1), 3)
        scale = np.tile(np.divide(view, [width or 1, height or 1]), 2)
        self.shapes = [shape._replace(box=np.round(shape.box * scale, 1).tolist()) for shape in shapes]
        self.height, self.url = round(view[1], 1), "" if photo is None else data_url(photo)

    def labels(self) -> list[tuple[float, float, Shape]]:
        """Where each error's text goes: above its box, or else below it. One without room has only its tooltip."""
        labels, taken = [], np.zeros((0, 4))
        for shape in [each for kind in ("missed", "wrong") for each in reversed(self.shapes) if each.kind == kind]:
            width = _LETTER_WIDTH * len(shape.text)
            x = max(2, min(shape.box[0], _SCENE_WIDTH - width))
            for y in (shape.box[1] - 4, shape.box[3] + _LINE_HEIGHT - 2):
                frame = np.array([x, y - _LINE_HEIGHT, x + width, y])
                if _LINE_HEIGHT - 4 <= y <= self.height and not box_intersections(taken, frame).any():
                    labels.append((round(x, 1), round(y, 1), shape))
                    taken = np.vstack([taken, frame])
                    break
        return labels


class Card(NamedTuple):
    title: str
    text: str
    pictures: Sequence[Picture] = ()
    scene: Scene | None = None


class Gallery(Chart):
    """As many of the cards as the page has room for. Later ones are never made."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self.cards, size = [], 0
        for card in cards:
            size += sum(len(each.url) for each in (*card.pictures, card.scene) if each)
            if size > _GALLERY_BYTES:
                break
            self.cards.append(card)


def data_url(pixels: Array, palette: Array | None = None) -> str:
    """Indices into `palette` as a PNG, or a photograph as a JPEG."""
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    if palette is None:
        image.save(buffer, "JPEG", quality=82, subsampling=0)
    else:
        image.putpalette(palette.astype(np.uint8).tobytes())
        image.save(buffer, "PNG")
    return f"data:image/{'jpeg' if palette is None else 'png'};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def overlay_url(indices: Array, palette: Array, photo: Array | None, opacity: Array) -> str:
    """Indices into `palette`, drawn over the photograph if there is one."""
    if photo is None:
        return data_url(indices, palette)
    # A grey photograph leaves the colours their meaning.
    under, opacity = photo.mean(axis=2, keepdims=True), opacity[..., None]
    return data_url((palette[indices] * opacity + under * (1 - opacity)).astype(np.uint8))
