"""`iou miou`: count every pair of masks, then interpret the counts together."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iou_cli.analysis.bootstrap import Bootstrap
from iou_cli.analysis.gates import FailUnder, Gates
from iou_cli.arrays import Array, defined_mean, distinct, optional
from iou_cli.dataset.pairing import PairingRules, pair_masks
from iou_cli.dataset.photos import find_photos, list_photos, shrunk
from iou_cli.errors import InputError, concerning, counted, require_choice
from iou_cli.execute import Executor, Progress
from iou_cli.files.folders import File
from iou_cli.formats.masks.reader import Mask, MaskOptions, read_label_image
from iou_cli.geometry.instances import size_text
from iou_cli.jobs.two_inputs import PerInput
from iou_cli.labels.lists import ClassesOption, LabelsOption, MapOption, PathLike
from iou_cli.labels.reading import files_among, label_rules
from iou_cli.labels.rules import Encoding
from iou_cli.labels.semantic import Labelled, interpret
from iou_cli.limits import MAX_CLASSES, MAX_PIXELS
from iou_cli.measure import boundary as bands
from iou_cli.measure import counts, fingerprints
from iou_cli.measure.counts import CountTable, PairCounts
from iou_cli.measure.pixels import relabel, resize_nearest
from iou_cli.measure.segmentation import count_by_image
from iou_cli.metrics.miou.result import MiouResult, Thumbnails
from iou_cli.metrics.miou.scores import score_labelled, with_class_column

Pair = tuple[File, File | None]


def miou_from_files(
    truth: PathLike,
    pred: PathLike,
    *,
    dataset: str | None = None,
    classes: ClassesOption | None = None,
    ignore: LabelsOption | None = None,
    exclude: LabelsOption = (),
    truth_map: MapOption | None = None,
    pred_map: MapOption | None = None,
    truth_ids: str | None = None,
    pred_ids: str | None = None,
    reduce_zero_label: bool = False,
    palette: PathLike | None = None,
    unknown_colours: str = "error",
    expand_palette: bool = False,
    binary: bool = False,
    cutoff: PerInput[float] = None,
    truth_suffix: str | None = None,
    pred_suffix: str | None = None,
    split: PathLike | None = None,
    missing: str = "error",
    resize: bool = False,
    boundary: bool = False,
    interval: bool = False,
    seed: int = 0,
    resamples: int = 1000,
    confidence: float = 0.95,
    fail_under: FailUnder = (),
    baseline: PathLike | None = None,
    max_drop: float | None = None,
    max_class_drop: float | None = None,
    images: PathLike | None = None,
    engine: str = "runs",
    encoding: str = "utf-8",
    max_pixels: int = MAX_PIXELS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> MiouResult:
    """Score two masks or two folders. The keywords are the flags of `iou miou`."""
    require_choice("--engine", engine, ("runs", "sklearn"))
    gates, bootstrap = Gates.of(fail_under, baseline, max_drop, max_class_drop), Bootstrap(seed, resamples, confidence)
    rules = label_rules(
        classes=classes,
        ignore=ignore,
        exclude=exclude,
        dataset=dataset,
        palette=palette,
        unknown_colours=unknown_colours,
        maps=(truth_map, pred_map),
        schemes=(truth_ids, pred_ids),
        cutoff=cutoff,
        reduce_zero_label=reduce_zero_label,
        binary=binary,
        encoding=encoding,
    )
    split_path = None if split is None else Path(split)
    pairing = pair_masks(
        Path(truth), Path(pred), PairingRules(truth_suffix, pred_suffix, split_path, missing, rules.preset, encoding)
    )
    if pairing.truth_scheme and not rules.truth.scheme:
        rules = replace(rules, truth=replace(rules.truth, scheme=pairing.truth_scheme))
    photos = [] if images is None else list_photos(Path(images))
    reading = MaskOptions(expand_palette=expand_palette, max_pixels=max_pixels, pillow_only=engine == "sklearn")
    of_truth, of_pred = (replace(reading, cutoff=side.cutoff) for side in (rules.truth, rules.pred))
    reader = _PairReader(of_truth, of_pred, resize, few_labels=not rules.binarises)
    executor, pairs = Executor(workers, scheduler, progress), pairing.pairs
    seen = executor.map(reader.count, pairs, portable=True)

    names = [pair[0].name for pair in pairs]
    raw = CountTable.of([each.counts for each in seen])
    truth_files = names, [each.truth for each in seen]
    pred_files = [(pair[1] or pair[0]).name for pair in pairs], [each.pred for each in seen]
    labelled = interpret(raw, truth_files, pred_files, rules)
    result = score_labelled(labelled, names, [each.fingerprint for each in seen])
    warnings = pairing.warnings + result.warnings
    if resized := [name for name, each in zip(names, seen, strict=True) if each.resized]:
        warnings.append(f"{counted(len(resized), 'prediction')} resized to the truth, such as {resized[0]}.")
    photo_of = find_photos(names, photos, rules.preset)
    if photos and not photo_of:
        warnings.append(f"No picture in --images has the name of a mask, such as {names[0]}, so none is shown.")
    second_look = _SecondLook(reader, pairs, raw, labelled, photo_of)
    result = replace(
        result,
        settings=result.settings
        | {
            "expand_palette": expand_palette,
            "missing": missing,
            "resize": resize,
            "truth_suffix": truth_suffix,
            "pred_suffix": pred_suffix,
            "split": split is not None,
            "engine": engine,
            "boundary": {"diagonal_share": bands.DIAGONAL_SHARE, "ignored": "removed from both"} if boundary else None,
            "bootstrap": asdict(bootstrap) if interval else None,
        },
        warnings=warnings,
        inputs=[
            *pairing.files,
            *(photo.path for photo in photos),
            *files_among(classes, truth_map, pred_map, split_path, *(Path(p) for p in (palette, baseline) if p)),
        ],
        thumbnails=second_look.thumbnails,
    )
    if boundary:
        result = second_look.with_boundary_iou(result, executor)
    if interval:
        from iou_cli.analysis.intervals import with_interval

        result = with_interval(result, bootstrap, Executor(workers))
    return gates.applied_to(result)


class _Seen(NamedTuple):
    counts: PairCounts
    truth: Encoding
    pred: Encoding | None
    fingerprint: str
    resized: bool


class _Lookup(NamedTuple):
    """One image's stored values and their class positions, as the whole data set decided."""

    pair: Pair
    stored: CountTable
    positions: CountTable
    classes: int


@dataclass(frozen=True)
class _PairReader:
    """The work on one pair of files. It is sent to a cluster's workers, so it stays small."""

    truth: MaskOptions
    pred: MaskOptions
    resize: bool
    few_labels: bool

    def read(self, pair: Pair) -> tuple[Mask, Mask | None, bool]:
        truth = read_label_image(pair[0].path, self.truth)
        if pair[1] is None:
            return truth, None, False
        pred = read_label_image(pair[1].path, self.pred)
        if pred.pixels.shape == truth.pixels.shape:
            return truth, pred, False
        if not self.resize:
            raise InputError(
                f"{pair[0].path} is {size_text(truth.pixels.shape)} but {pair[1].path} is "
                f"{size_text(pred.pixels.shape)} (width x height). --resize scales the prediction to the truth."
            )
        return truth, pred._replace(pixels=resize_nearest(pred.pixels, truth.pixels.shape)), True

    def count(self, pair: Pair) -> _Seen:
        truth, pred, resized = self.read(pair)
        if self.few_labels:
            for file, mask in zip(pair, (truth, pred), strict=True):
                if file and mask and mask.pixels.itemsize > 1:
                    with concerning(file.path):
                        # A photograph shows itself in a sample, long before all its colours are counted.
                        counts.check_class_count(len(distinct(mask.pixels.ravel()[:: mask.pixels.size // 20011 + 1])))
        count = counts.count_pairs_with_sklearn if self.truth.pillow_only else counts.count_pairs
        found = count(truth.pixels, pred.pixels) if pred else counts.count_unpredicted(truth.pixels)
        if self.few_labels and len(found.pixels) > MAX_CLASSES:
            for file, values in zip(pair, found, strict=False):
                with concerning(file and file.path):
                    counts.check_class_count(len(distinct(values)))
        return _Seen(found, truth.encoding, pred and pred.encoding, fingerprints.of_pixels(truth.pixels), resized)

    def class_maps(self, lookup: _Lookup) -> tuple[Array, Array]:
        truth, pred, _ = self.read(lookup.pair)
        kind = np.min_scalar_type(lookup.classes)
        true = relabel(truth.pixels, lookup.stored.truth, lookup.positions.truth.astype(kind))
        if pred is None:
            return true, np.full_like(true, lookup.classes)
        return true, relabel(pred.pixels, lookup.stored.pred, lookup.positions.pred.astype(kind))

    def count_bands(self, lookup: _Lookup) -> PairCounts:
        return bands.count_band_pairs(*self.class_maps(lookup), void=lookup.classes)


@dataclass(frozen=True)
class _SecondLook:
    """What needs the pixels again, once their classes are known."""

    reader: _PairReader
    pairs: Sequence[Pair]
    raw: CountTable
    labelled: Labelled
    photos: dict[int, File]

    def lookup(self, image: int) -> _Lookup:
        positions = self.labelled.table.of_image(image)
        return _Lookup(self.pairs[image], self.raw.of_image(image), positions, len(self.labelled.ids))

    def with_boundary_iou(self, result: MiouResult, executor: Executor) -> MiouResult:
        classes = len(self.labelled.ids)
        table = CountTable.of(
            executor.map(self.reader.count_bands, [self.lookup(n) for n in range(len(self.pairs))], portable=True)
        )
        iou = count_by_image(table, classes).class_iou()
        mean = optional(defined_mean(iou[self.labelled.included]))
        return with_class_column(result, "boundary_iou", [optional(value) for value in iou], boundary_miou=mean)

    def thumbnails(self, image: int, longest_side: int) -> Thumbnails:
        maps = self.reader.class_maps(self.lookup(image))
        scale = min(1.0, longest_side / max(maps[0].shape))
        height, width = (max(1, round(side * scale)) for side in maps[0].shape)
        photo = shrunk(self.photos[image], (width, height)) if image in self.photos else None
        return Thumbnails(resize_nearest(maps[0], (height, width)), resize_nearest(maps[1], (height, width)), photo)
