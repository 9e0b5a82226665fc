"""The decorator of our classes that are never changed, and are compared by identity alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def read_only(*, kw_only: bool = False) -> Callable[[Class], Class]:
    """A dataclass that mypy holds to be frozen, and that has only `__init__`.

    Every method of a dataclass is compiled anew at each start of the program, and a frozen one has four.
    """
    return partial(dataclass, repr=False, eq=False, kw_only=kw_only)  # type: ignore[return-value]
