"""Word documents, which are read as their text would be."""

import dataclasses
import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import docx

from ...core.conversation import InputError
from ..formats import read_source
from ..source import MAX_TRANSCRIPT_BYTES, InputSource, Item

# `Document.paragraphs` would miss tables, content controls and tracked insertions.
_BLOCKS = "(.//w:p | .//w:tr)[not(ancestor::w:p or ancestor::w:tr)]"


def read(source: InputSource) -> Iterator[Item]:
    try:
        body = docx.Document(source.archive(MAX_TRANSCRIPT_BYTES)).element.body
    except (zipfile.BadZipFile, KeyError, OSError, EOFError, SyntaxError, zlib.error) as error:
        raise InputError(f"it is no Word file that can be read ({error}). Save it again as .docx or .txt.") from None
    text = "\n".join(map(_text, body.xpath(_BLOCKS)))
    options = dataclasses.replace(source.options, encoding="utf-8", input_format=None)
    # Not named .docx, or it would come back here.
    as_text = InputSource(
        f"{source.name} (its text)", source.default_id, io.BytesIO(text.encode()), options, source.account
    )
    yield from read_source(as_text)


def _text(block: Any) -> str:
    """A paragraph, or a table's row with tabs between its cells."""
    if cells := block.xpath("w:tc"):
        return "\t".join(" ".join(" ".join(map(_text, cell.xpath(".//w:p"))).split()) for cell in cells)
    return "".join(run.text for run in block.xpath(".//w:r[not(ancestor::w:r or ancestor::w:moveFrom)]"))
