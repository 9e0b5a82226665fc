"""A document as one self-contained page. Autoescaping keeps names as text, and the page's policy allows no request."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from iou_cli.files.text import printable
from iou_cli.render.colours import css
from iou_cli.render.document import Document, score
from iou_cli.version import VERSION

_TEMPLATES = Path(__file__).with_name("templates")


def html_page(document: Document, command: str, warnings: Sequence[str], settings: Mapping[str, Any]) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"score": score, "css": css, "kind": lambda block: type(block).__name__}
    script, style = ((_TEMPLATES / name).read_text("utf-8") for name in ("report.js", "report.css"))
    page = environment.get_template("page.html").render(
        document=document,
        command=command,
        warnings=warnings,
        settings=settings,
        version=VERSION,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode()
