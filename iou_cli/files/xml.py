"""XML from bytes. Entities are never expanded."""

from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from iou_cli.errors import InputError
from iou_cli.files.text import decode


def parse_xml(data: bytes, encoding: str) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate(namespace_separator="}")
    parser.StartElementHandler = lambda tag, attributes: builder.start("{" + tag if "}" in tag else tag, attributes)
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    parser.EntityDeclHandler, parser.buffer_text = _refuse_entity, True
    try:
        # Given bytes, expat follows the file's own declaration.
        parser.Parse(data.lstrip() if encoding == "utf-8" else decode(data, encoding).lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(
            f"this is not valid XML: {error}. Fix it; for text that is not UTF-8, give --encoding."
        ) from None
    return builder.close()


def _refuse_entity(name: str, *_: Any) -> None:
    raise InputError(f"the XML declares an entity ({name}). Entities are never expanded; write the text itself.")
