"""The "lineup" that pairing gives: one list of images for all inputs, with their sizes and photographs.

An image has a "position" in its own input's list, and a "place" in the lineup. A "side" is an input's number: 0 for the
truth or the first input, and 1 for the other.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.inputs.pairing.image_list import ImageList
from iou_cli.inputs.pairing.split_photos import photos_of_split
from iou_cli.inputs.photos import find_photos, photos_for, size_of, unreadable_photo_finding
from iou_cli.objects.images import LEFT_OUT, ImageInfo, Size, column_of, images_at, names_or_ids
from iou_cli.options.declare import PathLike

if TYPE_CHECKING:  # a run on label images loads no table of objects, and one on shapes no rules of labels
    from iou_cli.labels.rules import Preset
    from iou_cli.objects.source import Source

NOWHERE = -1  # the place of an image that is left out


class Lineup(NamedTuple):
    """The images that a command works on. The methods that change something give a copy."""

    images: Sequence[ImageInfo]
    places: Sequence[Sequence[int]]  # `places[side][position]` is that image's place, or NOWHERE
    paired_by: str = ""  # such as "file name", for the summary
    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()  # on which of the truth's images count
    photos: Mapping[int, File] = {}  # by place
    frame_offset: int = 0  # what was added to the second input's frame numbers. `images` have the first's.
    frame_notes: Sequence[str] = ()  # on that offset

    @staticmethod
    def of_one(source: "Source") -> "Lineup":
        """The lineup of a single input: its own images, in their order."""
        images = source.objects.images
        return Lineup(images, places=[range(len(images))])

    def positions_in(self, side: int) -> list[int | None]:
        """For each place, the image's position in one input, or None where that input lacks it."""
        members: list[int | None] = [None] * len(self.images)
        for position, place in enumerate(self.places[side]):
            if place != NOWHERE:
                members[place] = position
        return members

    def files(self, side: int, image_list: ImageList) -> list[Any]:
        """For each place, the file that one input has for the image, or None. `image_list` is that input's."""
        return [None if position is None else image_list.files[position] for position in self.positions_in(side)]

    def paired(self, first: Sequence[ImageInfo], second: Sequence[ImageInfo]) -> list[tuple[ImageInfo, ImageInfo]]:
        """What each of two inputs says of the images that both have. The arguments are the inputs' own images."""
        pairs = []
        for in_first, in_second in zip(self.positions_in(0), self.positions_in(1), strict=True):
            if in_first is not None and in_second is not None:
                pairs.append((first[in_first], second[in_second]))
        return pairs

    def image_of_rows(self, side: int, source: "Source") -> Array:
        """(N,): for each of an input's objects, the place of its image, or NOWHERE."""
        place_of_image = np.array(self.places[side], np.int64)
        if np.array_equal(place_of_image, np.arange(len(place_of_image))):  # none has moved
            return source.objects.image
        return place_of_image[source.objects.image]

    def images_of_rows(self, sources: Sequence["Source"]) -> list[Array]:
        """`image_of_rows` for each input."""
        return [self.image_of_rows(side, source) for side, source in enumerate(sources)]

    def sizes(self, side: int) -> list[Size]:
        """The size of each of an input's images, in that input's order. One that has no place gives LEFT_OUT."""
        sizes = column_of(self.images, "size")
        return [LEFT_OUT if place == NOWHERE else sizes[place] for place in self.places[side]]

    def warned(self, *findings: Finding) -> "Lineup":
        """A copy with these warnings added."""
        return self._replace(findings=[*self.findings, *findings])

    def in_order(self, order: Sequence[int]) -> "Lineup":
        """The lineup rearranged, so that the image at place `order[n]` comes to place n."""
        new_place = np.full(len(self.images) + 1, NOWHERE)  # NOWHERE itself looks up the spare last entry
        new_place[np.array(order, np.int64)] = np.arange(len(order))
        return self._replace(
            images=images_at(self.images, order),
            places=[new_place[np.array(old_places, np.int64)].tolist() for old_places in self.places],
            photos={int(new_place[old]): photo for old, photo in self.photos.items() if new_place[old] != NOWHERE},
        )

    def with_stated_sizes(self, inputs: Sequence[ImageList]) -> "Lineup":
        """The lineup in which each image has its size from the first input that states one."""
        if all(column_of(self.images, "size")):
            return self
        images = list(self.images)
        for image_list, places in zip(inputs, self.places, strict=True):
            for info, place in zip(image_list.images, places, strict=False):
                if info.size and place != NOWHERE and not images[place].size:
                    images[place] = images[place]._replace(size=info.size)

        # A frame that only the predictions have is as large as the others of its video, if those have one size.
        if any(image_list.sparse_videos for image_list in inputs):
            images = _with_sizes_of_videos(images)
        return self._replace(images=images)

    def with_photos(self, photos: Sequence[File], are_asked_for: bool, preset: "Preset | None" = None) -> "Lineup":
        """The lineup with the photograph of each image that has one among `photos`.

        `are_asked_for` says that they are those of --images, and did not just lie beside the labels. Then it warns if
        none is of any use.
        """
        if not photos:
            return self
        photo_of_place = _match_photos(self.images, photos, preset)
        if are_asked_for and self.images and not photo_of_place:
            example = self.images[0].display_name or "the only one"
            message = f"No picture in --images has the name of a mask or an image, such as {example}, so none was used."
            return self.warned(Finding("photographs-unused", message))
        return self._replace(photos=photo_of_place)

    def with_sizes_of_photos(self) -> "Lineup":
        """The lineup in which an image of no stated size has that of its photograph. It opens those photographs."""
        if not self.photos:
            return self
        images = list(self.images)
        findings = []
        for place, photo in self.photos.items():
            if images[place].size is not None:
                continue
            try:
                images[place] = images[place]._replace(size=size_of(photo))
            except InputError as error:
                findings.append(unreadable_photo_finding(photo, error))
        return self._replace(images=images).warned(*findings)


def lineup_with_photos(source: "Source", folder: PathLike | None) -> Lineup:
    """The lineup of a command's only input, with its photographs. `folder` is --images."""
    photos = photos_for([source], folder)
    return Lineup.of_one(source).with_photos(photos, are_asked_for=folder is not None)


def _with_sizes_of_videos(images: Sequence[ImageInfo]) -> list[ImageInfo]:
    sizes_of_video = defaultdict(set)
    for info in images:
        if info.size and info.frame is not None:
            sizes_of_video[info.video].add(info.size)
    size_of_video = {video: sizes.pop() for video, sizes in sizes_of_video.items() if len(sizes) == 1}

    sized_images = []
    for info in images:
        takes_a_size = info.size is None and info.video in size_of_video
        sized_images.append(info._replace(size=size_of_video[info.video]) if takes_a_size else info)
    return sized_images


def _match_photos(images: Sequence[ImageInfo], photos: Sequence[File], preset: "Preset | None") -> dict[int, File]:
    """The photographs by place. It goes split by split, as several splits may each have a photograph of one name."""
    places_of_split = defaultdict(list)
    for place, split in enumerate(column_of(images, "split")):
        places_of_split[split].append(place)

    photo_of_place = {}
    for split, places in places_of_split.items():
        names = names_or_ids(images_at(images, places))
        photo_of_position = find_photos(names, photos_of_split(photos, split), preset)
        if not photo_of_position:  # a split's folder may have any name, even that of another split
            photo_of_position = find_photos(names, photos, preset)
        for position, photo in photo_of_position.items():
            photo_of_place[places[position]] = photo
    return photo_of_place
