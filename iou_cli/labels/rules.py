"""What stored values mean: the user's label options, colour tables and data set presets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from iou_cli.errors import InputError, require_choice

DEFAULT_IGNORE = 255
LabelMap = Mapping[int, int]  # stored value -> class id, or VOID


class Encoding(NamedTuple):
    """How one file stores its labels."""

    # grey, palette, colour, rgb-grey (equal channels), fractions (already cut into 0 and 1) or stack
    kind: str = "grey"
    palette: bytes | None = None
    lossy: bool = False
    dropped_alpha: bool = False


@dataclass(frozen=True)
class Palette:
    names: Mapping[int, str]
    class_of: LabelMap  # by colour id
    caveat: str | None = None  # a warning for whoever reads colours with it


@dataclass(frozen=True)
class Preset:
    """A data set's definition, from formats/presets/NAME.toml."""

    name: str
    palette: Palette
    ignore: tuple[int, ...]
    schemes: Mapping[str, LabelMap]  # the ways its classes are numbered, the usual one for predictions first
    truth_schemes: tuple[str, ...]
    suffixes: Mapping[str, str]  # file name endings by preference, and the scheme that each implies, if any
    frame_pattern: str | None
    truth_folder: str | None
    background: int | None
    instance_suffix: str | None
    instance_divisor: int | None
    first_instance_class: int | None
    classless_folder: str | None


@dataclass(frozen=True)
class SideRules:
    label_map: LabelMap | None = None
    scheme: str | None = None
    cutoff: float | None = None


@dataclass(frozen=True)
class LabelRules:
    classes: Mapping[int, str] | None = None
    ignore: tuple[int, ...] | None = None  # None: the default
    exclude: tuple[str, ...] = ()
    truth: SideRules = field(default_factory=SideRules)
    pred: SideRules = field(default_factory=SideRules)
    reduce_zero_label: bool = False
    binary: bool = False
    palette: Palette | None = None
    preset: Preset | None = None
    ignore_unknown_colours: bool = False

    def __post_init__(self) -> None:
        check_binarising(self.binary, self.truth.cutoff, bool(self.preset or self.palette))
        check_binarising(self.binary, self.pred.cutoff, bool(self.preset or self.palette))
        for flag, side in (("--truth-ids", self.truth), ("--pred-ids", self.pred)):
            if side.scheme is not None:
                if self.preset is None:
                    raise InputError(f"{flag} picks one of a data set's id schemes, so it needs --dataset.")
                require_choice(f"{flag} for {self.preset.name}", side.scheme, self.preset.schemes)

    @property
    def binarises(self) -> bool:
        return self.binary or self.truth.cutoff is not None or self.pred.cutoff is not None

    @property
    def colours(self) -> Palette | None:
        return self.palette or (self.preset.palette if self.preset else None)

    @property
    def declared_classes(self) -> Mapping[int, str] | None:
        return self.classes or (self.colours.names if self.colours else None)

    @property
    def any_given(self) -> bool:
        """Whether the user has said anything about what the values mean."""
        said = (self.declared_classes, self.ignore, self.truth.label_map, self.pred.label_map)
        return self.binarises or self.reduce_zero_label or any(option is not None for option in said)

    @property
    def ignored(self) -> tuple[int, ...]:
        if self.preset and self.ignore != ():
            return tuple(sorted({*self.preset.ignore, *(self.ignore or ())}))
        if self.ignore is None:
            return () if self.binarises else (DEFAULT_IGNORE,)
        # After the shift, 0 is the first real class.
        return tuple(sorted(set(self.ignore) - ({0} if self.reduce_zero_label else set())))


def check_binarising(binary: bool, cutoff: float | None, names_classes: bool) -> None:
    if cutoff is not None and not math.isfinite(cutoff):
        raise InputError("--cutoff must be a finite number.")
    if binary and cutoff is not None:
        raise InputError("--binary and --cutoff both say what foreground is. Give one of them.")
    if names_classes and (binary or cutoff is not None):
        raise InputError("--binary and --cutoff leave two labels, so they cannot be used with --dataset or --palette.")
