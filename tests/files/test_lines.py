import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iou_cli.files import lines


@given(st.text("aé\r\n\x0c\u2028", max_size=30), st.integers(0, 9), st.integers(0, 9))
def test_lines_are_those_that_python_reads(text, first, stop):
    expected = io.StringIO(text, newline="").readlines()
    if expected and expected[-1][-1] not in "\r\n":
        expected[-1] += expected[0][len(expected[0].rstrip("\r\n")) :] or "\n"
    found = lines.Lines(text.encode())
    assert list(found) == expected and found[first:stop] == expected[first:stop]
    assert found.stretches(np.array([0]), np.array([len(found)])) == ["".join(expected)]


def test_a_line_end_may_straddle_two_blocks(monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK", 2)
    assert list(lines.Lines(b"a\r\n\rb\r\n")) == ["a\r\n", "\r", "b\r\n"]
