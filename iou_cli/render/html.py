"""Filling the templates. Autoescaping keeps names as text, and the page's policy allows no request at all."""

import base64
import hashlib
from importlib import import_module
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from iou_cli.render import document as blocks
from iou_cli.render.colours import css
from iou_cli.render.result import Result
from iou_cli.version import VERSION

_CONTEXTS = {
    "miou": "iou_cli.metrics.miou.pictures",
    "ap": "iou_cli.metrics.ap.pictures",
    "compare": "iou_cli.render.report.compare",
}
_TEMPLATES = Path(__file__).with_name("templates")


def html(result: Result) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters |= {"score": blocks.score, "span": blocks.span, "share": blocks.share, "css": css}
    environment.filters["count"] = "{:,}".format
    script, style = ((_TEMPLATES / name).read_text("utf-8") for name in ("report.js", "report.css"))
    page = environment.get_template(f"{result.command}.html").render(
        result=result,
        version=VERSION,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **import_module(_CONTEXTS[result.command]).context(result),
    )
    return page.encode()


def _visible(value: Any) -> Any:
    return blocks.printable(value) if type(value) is str else value
