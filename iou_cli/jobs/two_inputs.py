"""Options that describe an input: given once they apply to both, given twice to each in order."""

from typing import TypeAlias, TypeVar

from iou_cli.errors import InputError

Value = TypeVar("Value")
PerInput: TypeAlias = Value | tuple[Value | None, ...] | None


def for_each_input(option: PerInput[Value], flag: str) -> tuple[Value | None, Value | None]:
    if not isinstance(option, tuple):
        return option, option
    if len(option) > 2:
        raise InputError(f"{flag} is given {len(option)} times. Give it once for both inputs, or once for each.")
    return (option[0], option[-1]) if option else (None, None)
