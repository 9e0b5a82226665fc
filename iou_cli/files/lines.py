"""The lines of a text, as offsets into its bytes. A string for each would take three times the memory."""

import io
import re
from collections.abc import Sequence
from typing import overload

import numpy as np

from iou_cli.arrays import Array

_BLOCK = 2**22
_LF, _CR = b"\n\r"


class Lines(Sequence[str]):
    """Split only at CR and LF, as CSV is. Each line keeps its end, and the last is given one."""

    def __init__(self, utf8: bytes) -> None:
        if utf8 and not utf8.endswith((b"\n", b"\r")):
            first_end = re.search(rb"\r\n?|\n", utf8)
            utf8 += first_end[0] if first_end else b"\n"
        data, starts, has_returns = np.frombuffer(utf8, np.uint8), [np.zeros(1, np.int64)], b"\r" in utf8
        for at in range(0, len(data), _BLOCK):
            block = data[at : at + _BLOCK]
            is_end = block == _LF
            if has_returns:
                returns = np.flatnonzero(block == _CR)
                is_end[returns] = data.take(at + returns + 1, mode="clip") != _LF
            starts.append(at + 1 + np.flatnonzero(is_end))
        self._utf8, self._starts = utf8, np.concatenate(starts)

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, which: int) -> str: ...
    @overload
    def __getitem__(self, which: slice) -> list[str]: ...
    def __getitem__(self, which: int | slice) -> str | list[str]:
        chosen = range(len(self))[which]
        if isinstance(chosen, int):
            return self._utf8[self._starts[chosen] : self._starts[chosen + 1]].decode()
        text = self._utf8[self._starts[chosen.start] : self._starts[chosen.stop]]
        return io.StringIO(text.decode(), newline="").readlines()[:: chosen.step]

    def stretches(self, firsts: Array, stops: Array) -> list[str]:
        """For each n, the lines from `firsts[n]` up to `stops[n]` as one text."""
        offsets = zip(self._starts[firsts].tolist(), self._starts[stops].tolist(), strict=True)
        return [self._utf8[begin:end].decode() for begin, end in offsets]
