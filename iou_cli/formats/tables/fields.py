"""Finding which field plays which part, from the fields' names and from --columns.

The value of --columns is a list of entries with commas between. It either renames fields, as in `label=species`, or
names the columns of a table without a header, as in `label,score,x,y,w,h`.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from iou_cli.errors import InputError, listed, quoted
from iou_cli.formats.tables import field_names
from iou_cli.geometry.box_layouts import QUAD

_NO_COLUMNS = ("", "auto", "none", "-")  # values of --columns that say nothing
_SKIPPED_COLUMNS = ("", "id")  # plain names that --columns may list, though they play no part. `_` becomes "".
_UNSCORED_PARTS = ("annotator",)
_SHAPE_PARTS = frozenset({"bbox", "segmentation", "keypoints", "wkt"})  # each holds a whole shape in one cell


@cache
def plain(name: str) -> str:
    """A name without its case, punctuation or unit: "X_Min (px)" gives "xmin"."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.lower())


@dataclass(eq=False, repr=False)
class Fields:
    """A table's fields, and what they mean. A field is referred to by its position in `names`."""

    names: Sequence[str]  # as the file spells them
    layout: str | None = None  # of `coordinates`. None if there are none, or they are bare numbers.
    coordinates: tuple[int, ...] = ()  # the fields that each hold one of the box's numbers
    parts: dict[str, int] = field(default_factory=dict)  # the field that plays each other part
    depth_layout: str | None = None  # for 3-D boxes, how the parts z1 and z2 are meant

    @property
    def used(self) -> list[int]:
        """The fields that are read."""
        return [*self.coordinates, *self.parts.values()]

    @property
    def unused(self) -> list[str]:
        """The names of the fields that change no score. The annotator is read, but is among them."""
        scored = set(self.used) - set(self.positions_of(*_UNSCORED_PARTS))
        return [name.strip() for position, name in enumerate(self.names) if position not in scored and plain(name)]

    @cached_property
    def doubtful(self) -> dict[int, str]:
        """The fields that are not read, but would change a score if they meant what their names suggest.

        The value for each is the part that it might play.
        """
        filled_parts = set(self.parts)
        if "image_id" in filled_parts:
            filled_parts.add("image")
        filled_parts.discard("crowd")  # a file may have both `iscrowd` and `ignore`

        unread_names = self._unread_names()
        doubtful = {}
        for part, hint in field_names.HINT_BY_PART.items():
            if part in filled_parts:
                continue
            for position, name in unread_names.items():
                if hint.search(plain(name)):
                    doubtful[position] = part
        for position, name in unread_names.items():
            if plain(name) in field_names.SLICE_NAMES:
                doubtful[position] = "image"
        return doubtful

    @cached_property
    def possible_geometry(self) -> dict[int, str]:
        """The fields that are not read, but whose names suggest a shape or an angle that no other field gives.

        The value for each is the part that would hold the same.
        """
        filled_parts = set(self.parts)
        if "wkt" in filled_parts:
            return {}
        if len(self.coordinates) == len(QUAD):
            filled_parts |= {"angle", "segmentation"}

        parts = {}
        for position, name in self._unread_names().items():
            for part, hint in field_names.GEOMETRY_HINT_BY_PART.items():
                if part not in filled_parts and hint.search(plain(name)):
                    parts[position] = part
        return parts

    @cached_property
    def spare(self) -> list[int]:
        """The fields that are not read, if none was taken for the label. Any of them might hold it."""
        if "label" in self.parts or "label_id" in self.parts:
            return []
        return [position for position, name in self._unread_names().items() if plain(name)]

    @property
    def watched(self) -> list[int]:
        """The fields whose cells a reader must pass to the builder."""
        return [*self.used, *self.doubtful, *self.possible_geometry, *self.spare]

    @property
    def names_images(self) -> bool:
        return "image" in self.parts or "image_id" in self.parts

    @property
    def is_coco(self) -> bool:
        return self._has_names("imageid", "categoryid")

    @property
    def is_open_images(self) -> bool:
        return self._has_names("imageid", "labelname", "xmin", "xmax")

    @property
    def counts_frames(self) -> bool:
        """Whether the images' ids are the numbers of frames."""
        if "image_id" not in self.parts:
            return False
        return "video" in self.parts or plain(self.name_of("image_id")).startswith("frame")

    def name_of(self, part: str) -> str:
        """The name of the field that plays `part`, without blanks around it."""
        return self.names[self.parts[part]].strip()

    def positions_of(self, *parts: str) -> list[int]:
        """The fields that play these parts. A part that no field plays is left out."""
        return [self.parts[part] for part in parts if part in self.parts]

    def follows(self, columns: str | None) -> bool:
        """Whether --columns lists these fields, or renames any of them."""
        entries = _entries(columns)
        if entries and entries == list(self.names[: len(entries)]):
            return True
        renamed = {plain(entry.partition("=")[2]) for entry in entries if "=" in entry}
        return any(plain(name) in renamed for name in self.names)

    def possible_label(self) -> str | None:
        """The name of a field that looks as if it held the class, where none was recognised."""
        if "label" in self.parts or "label_id" in self.parts:
            return None
        for name in self._unread_names().values():
            is_a_traced_value = "wkt" in self.parts and plain(name) in field_names.TRACED_VALUE_NAMES
            if is_a_traced_value or field_names.LABEL_HINT.search(plain(name)):
                return name
        return None

    def _unread_names(self) -> dict[int, str]:
        used = self.used
        return {position: name for position, name in enumerate(self.names) if position not in used}

    def _has_names(self, *plain_names: str) -> bool:
        return set(plain_names) <= set(map(plain, self.names))


class _Rename(NamedTuple):
    """An entry of --columns such as `label=species`."""

    new_name: str
    old_name: str


def find_fields(names: Sequence[str], columns: str | None = None) -> Fields | None:
    """What fields of these names mean, after any renaming by --columns. None if they hold no box or other shape."""
    keys, names_given_by_user = _keys_after_renaming(names, columns)

    # Each step takes fields, which later steps cannot have. So `width` is the image's only if it is not the box's.
    fields = Fields(names)
    _assign_coordinates(fields, keys)
    _assign_depth(fields, keys)
    _assign_parts(fields, keys, field_names.NAMES_BY_PART)
    has_a_shape = fields.layout or not _SHAPE_PARTS.isdisjoint(fields.parts)
    if "wkt" in names_given_by_user or not has_a_shape:
        fields = _fields_with_wkt(names, keys)
    if "label" not in names_given_by_user:
        _assign_label_name(fields, keys)

    if not fields.layout and _SHAPE_PARTS.isdisjoint(fields.parts):
        return None
    if "wkt" not in fields.parts:
        _check_depth(fields, keys)
    return fields


def _fields_with_wkt(names: Sequence[str], keys: list[str]) -> Fields:
    """The fields of a table whose shapes are polygons of WKT. They have no parts if there is no such field."""
    fields = Fields(names)
    position = _find_free_field(fields, keys, field_names.WKT_NAMES)
    if position is not None:
        fields.parts["wkt"] = position
        _assign_parts(fields, keys, field_names.PARTS_BESIDE_WKT)
    return fields


def _keys_after_renaming(names: Sequence[str], columns: str | None) -> tuple[list[str], set[str]]:
    """Each field's "key", which is its plain name after renaming, and those of the keys that --columns gave."""
    keys = [plain(name) for name in names]
    new_keys = {plain(rename.old_name): plain(rename.new_name) for rename in _renames(columns)}
    given_keys = {new_keys[key] for key in keys if key in new_keys}

    for position, key in enumerate(keys):
        if key in new_keys:
            keys[position] = new_keys[key]
        elif key in given_keys:
            keys[position] = ""  # its name has gone to another field
    return keys, given_keys


def _assign_coordinates(fields: Fields, keys: list[str]) -> None:
    """Take the four fields of the first layout that has all its numbers, or the eight of a quadrilateral."""
    key_set = set(keys)
    for layout, names_by_number in field_names.BOX_NAMES:
        if any(key_set.isdisjoint(candidates) for candidates in names_by_number):
            continue
        positions = [_find_free_field(fields, keys, candidates) for candidates in names_by_number]
        fields.layout = layout
        fields.coordinates = tuple(position for position in positions if position is not None)
        break

    if key_set.issuperset(QUAD):
        fields.layout = "xyxy"
        fields.coordinates = tuple(keys.index(key) for key in QUAD)


def _assign_depth(fields: Fields, keys: list[str]) -> None:
    """Take the two fields of a 3-D box's extent along z, if there are any, as the parts z1 and z2."""
    for layout, first, second in field_names.DEPTH_NAMES:
        if first not in keys or second not in keys:
            continue
        if layout != "xyxy" and not fields.layout:  # a depth counts only beside named coordinates
            continue
        z_is_a_centre = first == "z" and fields.layout == "cxcywh"
        fields.depth_layout = "cxcywh" if z_is_a_centre else layout
        fields.parts["z1"] = keys.index(first)
        fields.parts["z2"] = keys.index(second)
        return


def _assign_parts(fields: Fields, keys: list[str], parts: Iterable[str]) -> None:
    for part in parts:
        if part == "bbox" and fields.layout:  # the box has been found already
            continue
        position = _find_free_field(fields, keys, field_names.NAMES_BY_PART[part])
        if position is not None:
            fields.parts[part] = position

    if not fields.names_images:
        position = _find_free_field(fields, keys, field_names.LAST_RESORT_IMAGE_IDS)
        if position is not None:
            fields.parts["image_id"] = position


def _assign_label_name(fields: Fields, keys: list[str]) -> None:
    """Take a field called `name` for the class's possible name, if just one other field gives the class."""
    has_one_label_field = ("label" in fields.parts) != ("label_id" in fields.parts)
    if has_one_label_field and "name" in keys:
        fields.parts["label_name"] = keys.index("name")


def _find_free_field(fields: Fields, keys: list[str], candidates: Sequence[str]) -> int | None:
    """The position of the first of the `candidates` that is among the keys, and not yet used."""
    for candidate in candidates:
        if candidate not in keys or keys.index(candidate) in fields.used:
            continue
        if keys.count(candidate) > 1:
            twins = listed(quoted(name) for name, key in zip(fields.names, keys, strict=True) if key == candidate)
            raise InputError(f"two fields have the same name: {twins}. Rename or remove one.")
        return keys.index(candidate)
    return None


def _check_depth(fields: Fields, keys: list[str]) -> None:
    """Raise for 3-D boxes that lack a number along z, or are rotated."""
    if not fields.depth_layout:
        lone_keys = field_names.NAMES_THAT_IMPLY_DEPTH.intersection(keys)
        if lone_keys:
            raise InputError(f"the field {min(lone_keys)} is half of a 3-D box. Give both z1 and z2, or remove it.")
        return

    is_quadrilateral = len(fields.coordinates) == len(QUAD)
    if is_quadrilateral or "angle" in fields.parts or field_names.YAW_NAMES.intersection(keys):
        raise InputError("these 3-D boxes are rotated, and only upright ones are supported. Give their upright hulls.")


def positional_fields(columns: str | None) -> Fields | None:
    """The fields that `--columns label,score,x,y,w,h` lists. None if the option is absent, or renames fields."""
    names = _entries(columns)
    if not names or any("=" in name for name in names):
        return None

    fields = find_fields(names)
    if fields is None:
        raise _unusable_columns(columns, "does not name a box's four numbers")
    for name in names:
        if plain(name) not in _SKIPPED_COLUMNS and names.index(name) not in fields.used:
            raise _unusable_columns(columns, f"has the unknown name {quoted(name)}")
    return fields


def _unusable_columns(columns: str | None, fault: str) -> InputError:
    return InputError(
        f"--columns {quoted(columns)} {fault}. Use x1,y1,x2,y2, x,y,w,h or cx,cy,w,h, with image, label, score, angle, "
        "z1, z2, and _ for a column to skip."
    )


def bare_fields(width: int, has_score: bool = False) -> Fields:
    """The fields of rows without names, which have a box of `width` numbers, and then perhaps a score."""
    names = [str(number) for number in range(1, width + 1)]
    parts = {}
    if has_score:
        names.append("score")
        parts["score"] = width
    return Fields(names, coordinates=tuple(range(width)), parts=parts)


def renamed_field(columns: str | None, part: str) -> str | None:
    """The field that --columns chooses for `part`: "species" for the label, given `label=species`."""
    for rename in _renames(columns):
        if plain(rename.new_name) == part:
            return rename.old_name
    return None


def _renames(columns: str | None) -> list[_Rename]:
    renames = []
    for entry in _entries(columns):
        new_name, _equals_sign, old_name = entry.partition("=")
        if old_name:
            renames.append(_Rename(new_name, old_name))
    return renames


def _entries(columns: str | None) -> list[str]:
    if columns is None or columns.strip().lower() in _NO_COLUMNS:
        return []
    return [entry.strip() for entry in columns.split(",")]
