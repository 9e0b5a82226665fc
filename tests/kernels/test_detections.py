import json
from decimal import Decimal

import numpy as np
import pytest

from iou_cli import kernels

RECORD = '{"image_id": 1, "category_id": 2, "bbox": [%s, 1, 2, 3], "score": 0.5}'

pytestmark = pytest.mark.usefixtures("both_kernels")


def test_numbers_round_as_python_rounds_them():
    rng = np.random.default_rng(1)
    values = (rng.normal(size=6000) * 10.0 ** rng.integers(-6, 9, 6000)).tolist()
    texts = [form(value) for value in values for form in (repr, "{:.2f}".format, lambda v: repr(float(np.float32(v))))]
    # Nineteen digits of the point midway between two doubles: the cases that rounding twice gets wrong.
    texts += [f"{(Decimal(v) + Decimal(np.nextafter(v, 1e9))) / 2:.16f}" for v in rng.uniform(100, 999, 6000)]
    texts += ["0", "-0.0", "1E5", "1e-320", "9007199254740993", "0.1" + "0" * 40, "1" + "0" * 18]
    boxes = kernels.scan_detections(f"[{','.join(RECORD % text for text in texts)}]".encode())[2]
    assert boxes[:, 0].tolist() == [float(text) for text in texts]


@pytest.mark.parametrize("style", [{"indent": "\t"}, {"separators": (",", ":")}, {"sort_keys": True}])
def test_any_spacing_and_order(style):
    records = [{"image_id": n, "category_id": 0, "bbox": [1, 2, 3, 4], "score": 1} for n in range(9)]
    images, labels, boxes, scores = kernels.scan_detections(json.dumps(records, **style).encode())
    assert np.c_[images, labels, boxes, scores].tolist() == [[n, 0, 1, 2, 3, 4, 1] for n in range(9)]


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"[{RECORD % number}]"
            for number in ("01", "1.", ".5", "-", "+1", "1e", "1e999", "NaN", "0x1", "1, 1", '"1"')
        ),
        *(f"[{RECORD % 1}{end}" for end in ("", ",]", "]]", "] x", "]\0")),
        f"[{(RECORD % 1).replace('category_id', 'image_id')}]",
        f"[{(RECORD % 1).replace(': 1,', ': 1.5,')}]",
        f"[{(RECORD % 1).replace(': 1,', ': 99999999999999999999,')}]",
        "[]",
        "",
    ],
)
def test_anything_else_is_left_to_the_general_reader(text):
    assert kernels.scan_detections(text.encode()) is None
