"""Data set presets, each a TOML file beside this one."""

from functools import cache
from pathlib import Path

from iou_cli.errors import require_choice
from iou_cli.labels.rules import Palette, Preset
from iou_cli.measure.counts import VOID

DATASETS = ("voc", "cityscapes", "ade20k", "camvid")


@cache
def load_preset(name: str) -> Preset:
    import tomllib

    require_choice("--dataset", name, DATASETS)
    data = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
    names = dict(enumerate(data["classes"]))
    class_of: dict[int, int] = {}
    for number, colours in [*enumerate(data["classes"].values()), (VOID, data.get("void_colours", []))]:
        class_of |= {red + 256 * green + 65536 * blue: number for red, green, blue in colours}
    schemes = {}
    for scheme, rule in data["schemes"].items():
        stored = rule.get("ids") or range(rule["first"], rule["first"] + len(names))
        schemes[scheme] = dict.fromkeys(rule.get("void", []), VOID) | dict(zip(stored, names, strict=True))
    return Preset(
        name=name,
        palette=Palette(names, class_of, data.get("colour_caveat")),
        ignore=tuple(data["ignore"]),
        schemes=schemes,
        truth_schemes=tuple(data.get("truth_schemes", schemes)),
        suffixes=data.get("suffixes", {}),
        frame_pattern=data.get("frame_pattern"),
        truth_folder=data.get("truth_folder"),
        background=data.get("background"),
        instance_suffix=data.get("instance_suffix"),
        instance_divisor=data.get("instance_divisor"),
        first_instance_class=data.get("first_instance_class"),
        classless_folder=data.get("classless_folder"),
    )
