"""--ignore on objects that have labels: the class is left out of every input. Masks apply it as they are read.

A "word" is one value of --ignore: the name or the id of a class. A "side" is an input's position, 0 for the truth.
"""

from collections.abc import Collection, Sequence
from numbers import Real
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, listed, quoted
from iou_cli.files.text import composed, portable_text
from iou_cli.findings import Finding
from iou_cli.formats.tables.cells import as_id
from iou_cli.inputs.classes.join import join_classes
from iou_cli.labels.ignored_words import ignored_words
from iou_cli.objects.source import Source
from iou_cli.objects.table import Label, Objects
from iou_cli.options.reading import LabelsOption

if TYPE_CHECKING:
    from iou_cli.labels.rules import LabelRules

_CLASSES_IN_A_MESSAGE = 25


class IgnoredClasses(NamedTuple):
    """What --ignore leaves out, and what a result says of that."""

    labels: Sequence[set[Label]]  # for each side
    findings: Sequence[Finding] = ()

    @property
    def names(self) -> list[str]:
        """The classes' names, sorted, as the first input that has any of them calls them."""
        for labels in self.labels:
            if labels:
                return sorted({label.display_name for label in labels})
        return []

    @property
    def settings(self) -> dict[str, list[str]]:
        if not self.names:
            return {}
        return {"ignore": self.names}

    @property
    def notes(self) -> list[str]:
        if not self.names:
            return []
        return [f"Left out of both sides: {listed(self.names)}."]

    def is_ignored(self, side: int, objects: Objects) -> Array:
        """(N,): whether each object of an input is left out. An ignore region has no class, so it stays."""
        ignored_labels = self.labels[side]
        if not ignored_labels:
            return np.zeros(len(objects), bool)
        label_is_ignored = np.array([label in ignored_labels for label in objects.labels])
        return label_is_ignored[objects.label] & ~objects.flags(objects.is_ignore_region)


def ignored_classes(
    sources: Sequence[Source], ignore: LabelsOption | None, mask_rules: "LabelRules | None"
) -> IgnoredClasses:
    """The labels that --ignore leaves out of one or two inputs, with a warning for the words that name no class.

    `mask_rules` says what the values mean in an input that holds masks, if there is one.
    """
    labels_by_side: list[set[Label]] = [set() for _ in sources]
    words = ignored_words(ignore)
    if words is None or all(source.reading.format == "masks" for source in sources):
        return IgnoredClasses(labels_by_side)

    ignored_in_masks = []
    if mask_rules:  # a number is then a value of the masks, and means a class only where they name it
        from iou_cli.labels.typed_labels import is_a_name

        ignored_in_masks = _names_ignored_in_masks(mask_rules)
        words = [word for word in words if is_a_name(word)]
    elif not words:
        finding = Finding("idle-option", "--ignore none was not used: shapes ignore nothing.")
        return IgnoredClasses(labels_by_side, [finding])

    unknown_words = []
    for word in [_as_text(word) for word in words] + ignored_in_masks:
        side, labels = _in_first_input_that_has(word, sources)
        if labels:
            labels_by_side[side].update(labels)
        elif word not in ignored_in_masks:
            unknown_words.append(word)

    if len(sources) == 2 and any(labels_by_side):
        labels_by_side = _spread_to_both_sides(sources, labels_by_side)
    return IgnoredClasses(labels_by_side, _unknown_word_findings(unknown_words, _known_classes(sources)))


def _as_text(word: object) -> str:
    if not isinstance(word, str | Real):
        raise InputError(f"--ignore has {quoted(word)}; each must be the name or the id of a class.")
    return str(word)


def ignored_among(classes: Sequence[Label], ignore: LabelsOption | None) -> IgnoredClasses:
    """As `ignored_classes`, for one list of classes that both inputs use. The result's `labels` has one set."""
    words = [str(word) for word in ignored_words(ignore) or ()]
    ignored_labels: set[Label] = set()
    unknown_words = []
    for word in words:
        labels = _labels_called(word, classes)
        ignored_labels.update(labels)
        if not labels and word not in unknown_words:
            unknown_words.append(word)
    return IgnoredClasses([ignored_labels], _unknown_word_findings(unknown_words, classes))


def _names_ignored_in_masks(mask_rules: "LabelRules") -> list[str]:
    """The names of the values that the masks ignore, for those values that have names."""
    name_of_value = mask_rules.declared_classes or {}
    ignored_values = mask_rules.ignore or ()
    return [name_of_value[value] for value in ignored_values if value in name_of_value]


def _in_first_input_that_has(word: str, sources: Sequence[Source]) -> tuple[int, list[Label]]:
    """The first side that has labels called `word`, and those labels. The list is empty if no side has any.

    Inputs may number their classes differently, so an id is the truth's wherever the truth has it.
    """
    for side, source in enumerate(sources):
        labels = _labels_called(word, source.objects.labels)
        if labels:
            return side, labels
    return 0, []


def _labels_called(word: str, labels: Sequence[Label]) -> list[Label]:
    """The labels with exactly this name; failing that, those with this name in any case, or with this id."""
    name = composed(portable_text(word).strip())
    exact_matches = [label for label in labels if composed(label.display_name) == name]
    if exact_matches:
        return exact_matches

    class_id = as_id(name)
    loose_matches = []
    for label in labels:
        has_the_name = composed(label.display_name).casefold() == name.casefold()
        has_the_id = class_id is not None and label.id == class_id
        if has_the_name or has_the_id:
            loose_matches.append(label)
    return loose_matches


def _spread_to_both_sides(sources: Sequence[Source], labels_by_side: Sequence[set[Label]]) -> list[set[Label]]:
    """The ignored labels, with every label of either input that is the same class as one of them."""
    truth, pred = sources
    join = join_classes(truth, pred, class_agnostic=None)

    ignored_positions: set[int] = set()
    for labels, position_of in zip(labels_by_side, join.positions, strict=True):
        ignored_positions.update(position_of[label] for label in labels if label in position_of)

    spread = []
    for labels, position_of in zip(labels_by_side, join.positions, strict=True):
        of_the_same_classes = {label for label, position in position_of.items() if position in ignored_positions}
        spread.append(labels | of_the_same_classes)
    return spread


def _known_classes(sources: Sequence[Source]) -> list[Label]:
    """The labels that a message offers. Where any input has names, another's bare ids are the same classes again."""
    labels: list[Label] = []
    for source in sources:
        labels += source.objects.labels
    named_labels = [label for label in labels if label.name]
    return named_labels if named_labels else labels


def _unknown_word_findings(unknown_words: Sequence[str], classes: Collection[Label]) -> list[Finding]:
    if not unknown_words:
        return []

    distinct_names = dict.fromkeys(label.display_name for label in classes)
    if distinct_names:
        hint = f"The classes are {listed(distinct_names, _CLASSES_IN_A_MESSAGE)}."
    else:
        hint = "The objects have no classes."
    words = listed(quoted(word) for word in unknown_words)
    return [Finding("idle-option", f"--ignore {words} was not used: no input has such a class. {hint}")]
