"""A document as one self-contained page. Autoescaping keeps names as text, and the page's policy allows no request."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from iou_cli.files.text import printable
from iou_cli.limits import REPORT_BYTES
from iou_cli.render.document import Detail, Document, score
from iou_cli.render.explorer import Explorer
from iou_cli.version import VERSION

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPT = Path(__file__).with_name("script")


def html_page(
    document: Document, command: str, warnings: Sequence[str], settings: Mapping[str, Any], detail: Detail
) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"score": score, "kind": lambda block: type(block).__name__}
    script = _joined_modules()
    render = partial(
        environment.get_template("page.html").render,
        document=document,
        command=command,
        sources=detail.sources,
        warnings=warnings,
        settings=settings,
        version=VERSION,
        style=Markup((_TEMPLATES / "report.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    for block in (block for section in document.sections for block in section.blocks):
        if isinstance(block, Explorer):
            block.add_pictures(REPORT_BYTES - len(render().encode()), detail)
    return render().encode()


def _joined_modules() -> str:
    """One script, since a page in one file cannot import. So no two modules may have the same top-level name."""
    sources = {path.name: path.read_text("utf-8") for path in sorted(_SCRIPT.glob("*.js"))}
    order = TopologicalSorter({name: re.findall(r'from "\./(.+)";', text) for name, text in sources.items()})
    joined = "\n".join(sources[name] for name in order.static_order())
    return re.sub(r"^import [^;]*;\n|^export ", "", joined, flags=re.MULTILINE)
