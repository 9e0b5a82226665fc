"""The one error that bad input raises, and the phrases that its messages share."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input or an option cannot be used. The message names the cause and the remedy."""


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Put `subject`, usually a file, at the front of any input or file-system error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{subject}: no such file or folder. Check the path.") from None
    except OSError as error:
        raise InputError(f"{subject}: {error.strerror or error}.") from None


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not isinstance(value, Hashable) or value not in choices:
        raise InputError(f"{name} is {value!r}; choose one of {', '.join(map(str, choices))}.")


def require_fraction(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise InputError(f"{name} is {value:g}; it must be a fraction from 0 to 1.{hint}")


def listed(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    every = list(items)
    shown = ", ".join(str(item) for item in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def counted(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith(("s", "x", "ch")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def quoted(value: object, most: int = 60) -> str:
    """A user's value for a message, cut short if it is long."""
    text = repr(value)
    return text if len(text) <= most else text[:most] + "..."
