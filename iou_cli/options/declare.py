"""How an option is declared, and the checks that follow from its declaration.

Options come in groups. A group is a subclass of `Options` whose fields are made by `option` or `argument`:

    class SuppressionOptions(Options):
        max_detections: int | None = option(None, "Keep at most N boxes in each image.", "N", least=1)

That one line gives the flag --max-detections, its help, and the check of its value. A command's options inherit from
the groups that it uses. Where a command has two inputs, their `side` is 0 for the first and 1 for the second.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar, dataclass_transform, get_origin

from iou_cli.errors import InputError, quoted
from iou_cli.json_types import JsonObject
from iou_cli.options.annotations import admits_a_path, alternatives, fits, literal_values
from iou_cli.options.traits import Trait

Value = TypeVar("Value")
Keywords: TypeAlias = Mapping[str, Any]  # the values of options by their names, as a command's function takes them
PathLike: TypeAlias = str | os.PathLike[str]
# One value for both inputs, or a tuple with a value for each.
PerInput: TypeAlias = Value | tuple[Value | None, ...] | None

# What a word of the command line can be read as, and what messages call that. The first that an option admits is used.
_TYPE_NAMES = {str: "text or a path", float: "a number", int: "a whole number", bool: "True or False"}
# With these, one input keeps the default while the other gets a value: --box-format auto --box-format xywh.
LEFT_OPEN = ("", "auto")


class Declaration(NamedTuple):
    """All that `option` and `argument` say of a field."""

    default: Any
    help: str
    placeholder: str | None = None  # what stands for the value in `--help`
    flags: tuple[str, ...] | None = None  # None: from the field's name. Empty: for Python only.
    is_argument: bool = False
    repeats: bool = False  # it may be given several times
    least: float | None = None  # the lowest value allowed
    is_setting: bool = False  # recorded, as given, in a result's `settings`
    applies_to: tuple[Trait, ...] = ()  # it is idle where no input has any of these. Empty: it always applies.
    side: int | None = None  # where it is for only one of the two inputs
    shows_in: Trait | None = None  # the only kind of output that it changes
    takes_a_folder: bool = False
    is_recorded: bool = True  # in `settings.options`, from which a result's inputs are scored again


def option(default: Any, help: str, placeholder: str | None = None, **details: Any) -> Any:
    """Declare a flag. `details` are further fields of `Declaration`."""
    return Declaration(default, help, placeholder, **details)


def reworded(inherited: Any, help: str) -> Any:
    """Declare a flag of another group again, with only its help changed."""
    return inherited._replace(help=help)


def argument(placeholder: str, help: str, repeats: bool = False, default: Any = None) -> Any:
    """Declare a positional argument. One with a `default` may be left out."""
    return Declaration(default, help, placeholder, flags=(), is_argument=True, repeats=repeats)


class Option(NamedTuple):
    """One field of a group: its name, its type and its declaration. It holds no value."""

    name: str
    annotation: Any
    group: "type[Options]"  # the class that declares it
    declared: Declaration

    @property
    def flags(self) -> tuple[str, ...]:
        """Its spellings on the command line, the longest last."""
        if self.declared.flags is not None:
            return self.declared.flags
        return ("--" + self.name.replace("_", "-"),)

    @property
    def key(self) -> str:
        """Its long flag without the dashes in front, as a settings file names it."""
        flag, _, _ = self.flags[-1].partition("/")  # a switch may be declared as --on/--off
        return flag.removeprefix("--")

    @property
    def is_per_input(self) -> bool:
        """Whether it is annotated as `PerInput`, which is the only use of a tuple in an option's type."""
        return any(get_origin(alternative) is tuple for alternative in alternatives(self.annotation))

    @property
    def takes_a_path(self) -> bool:
        return admits_a_path(self.annotation)

    @property
    def choices(self) -> list[Any]:
        """Its only values, or an empty list where it takes any of its type."""
        return literal_values(self.annotation)

    @property
    def typed_as(self) -> type:
        """What a word of the command line is read as."""
        admitted = [*alternatives(self.annotation), *(type(choice) for choice in self.choices)]
        for word_type in _TYPE_NAMES:
            if word_type in admitted:
                return word_type
        return str

    def files_in(self, value: Any) -> list[str]:
        """The existing files that a value of this option names."""
        if not self.takes_a_path:
            return []
        values = value if isinstance(value, tuple) else [value]
        paths = [path for path in values if isinstance(path, str | os.PathLike)]
        return [os.fspath(path) for path in paths if os.path.isfile(path)]

    def is_given(self, value: Any) -> bool:
        """Whether `value` says anything that the default does not."""
        if value is self.declared.default:
            return False
        if self.is_per_input and isinstance(value, tuple):
            return any(self.is_given(for_one_input) for for_one_input in value)
        if self.is_per_input and isinstance(value, str) and value in LEFT_OPEN:
            return False
        if isinstance(value, str | Real | tuple):
            return value != self.declared.default
        return value is not None  # it may be an array, which cannot be compared with the default

    def parsed(self, word: str) -> Any:
        """A word of the command line as this option's value. One of the wrong kind is left for `checked` to refuse."""
        try:
            return self.typed_as(word)
        except ValueError:
            return word

    def checked(self, value: Any) -> Any:
        """The value as it is stored. It raises `InputError` for one that the declaration does not admit."""
        if value is self.declared.default and not self.declared.is_argument:  # as most are, in any run
            return value
        if isinstance(value, Iterator):  # it will be read more than once
            value = list(value)
        if self.choices or self.typed_as is float:
            value = self._with_blanks_as_none(value)

        shown = self.flags[-1] if self.flags else self.name
        if not fits(value, self.annotation):
            raise InputError(f"{shown} is {quoted(value)}; {self._what_is_expected(value)}.")
        if self.is_per_input and isinstance(value, tuple) and len(value) > 2:
            raise InputError(f"{shown} is given {len(value)} times. Give it once for both inputs, or once for each.")
        least = self.declared.least
        if least is not None and value is not None and value < least:
            raise InputError(f"{shown} is {value}; it must be at least {least}.")

        if self.typed_as is int and isinstance(value, float) and value.is_integer():
            return int(value)
        return value

    def _what_is_expected(self, wrong_value: Any) -> str:
        if self.choices:
            expected = "choose one of " + ", ".join(str(choice) for choice in self.choices)
        else:
            expected = f"it must be {_TYPE_NAMES[self.typed_as]}"
        if self.is_per_input and isinstance(wrong_value, list):
            expected += ", or a tuple with one for each input"
        return expected

    def _with_blanks_as_none(self, value: Any) -> Any:
        """An empty word, as an unset shell variable gives, leaves a choice open. So does auto, for one input."""
        if isinstance(value, tuple):
            return tuple(self._with_blanks_as_none(for_one_input) for for_one_input in value)
        blanks = LEFT_OPEN if self.is_per_input else ("",)
        is_blank = isinstance(value, str) and value in blanks and value not in self.choices
        if is_blank and fits(None, self.annotation):
            return None
        return value


@dataclass_transform(kw_only_default=True)
class Options:
    """The base of every group. An instance holds a checked value for each option, and cannot be changed.

    It acts as a frozen dataclass. A real one would compile code for every group, at every start of the program.
    """

    heading: ClassVar[str] = "Options"  # under which --help lists the group
    declared: ClassVar[list[Option]] = []  # the class's own options, and then those of each group that it inherits

    def __init_subclass__(cls) -> None:
        by_name: dict[str, Option] = {}
        for group in cls.__mro__:
            for name, value in vars(group).items():
                if isinstance(value, Declaration) and name not in by_name:  # a subclass may declare one again
                    by_name[name] = Option(name, group.__annotations__[name], group, value)
        cls.declared = list(by_name.values())

    def __init__(self, **given: Any) -> None:
        values = vars(self)  # which gets round `__setattr__`
        for field in self.declared:
            if field.name in given:
                values[field.name] = field.checked(given.pop(field.name))
            else:
                values[field.name] = field.declared.default
        if given:
            raise TypeError(f"{type(self).__name__} has no option {', '.join(given)}")

        for group in self._groups_that_define("check"):
            group.check(self)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("options cannot be changed")

    def changed(self, **values: Any) -> Self:
        """A copy with these values, which are not checked."""
        copied = object.__new__(type(self))
        vars(copied).update(vars(self), **values)
        return copied

    @classmethod
    def taken_from(cls, other: "Options") -> Self:
        """With the values of the options that `other` has too."""
        shared = {field.name: getattr(other, field.name) for field in cls.declared if other.declares(field.name)}
        return cls(**shared)

    def check(self) -> None:
        """A group's own rules, such as those between two options. Each group's are run, so none calls `super`."""

    def traits(self) -> set[Trait]:
        """What a group's values make true of a run, for other options to apply to. As with `check`, each is run."""
        return set()

    def all_traits(self) -> set[Trait]:
        """The `traits` of every group."""
        traits: set[Trait] = set()
        for group in self._groups_that_define("traits"):
            traits |= group.traits(self)
        return traits

    @classmethod
    def _groups_that_define(cls, method: str) -> "list[type[Options]]":
        return [group for group in cls.__mro__ if method in vars(group)]

    @classmethod
    def declares(cls, name: str) -> bool:
        return any(field.name == name for field in cls.declared)

    @classmethod
    def has_two_inputs(cls) -> bool:
        arguments = [field for field in cls.declared if field.declared.is_argument]
        return len(arguments) == 2

    def settings(self, *groups: "type[Options]") -> JsonObject:
        """The values of the options that `groups` themselves declare with `is_setting`, for a result's `settings`."""
        return {
            field.name: getattr(self, field.name)
            for field in self.declared
            if field.group in groups and field.declared.is_setting
        }


def for_input(value: PerInput[Value], side: int) -> Value | None:
    """Of a `PerInput` option, the value that applies to the first input (0) or to the second (1)."""
    if not isinstance(value, tuple):
        return value
    if not value:
        return None
    return value[min(side, len(value) - 1)]


def as_list(value: Any) -> list[Any]:
    """The values of a repeatable option, which in Python may also be a single one."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [value]
