"""One self-contained page for any number of results."""

import base64
import hashlib
import html
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources
from typing import Any, TextIO

import jinja2

from cept_hf.core.conversation import is_one_conversation
from cept_hf.core.records import Record

from .packing import packed
from .results import checked_result

_SCRIPTS = ("elements.js", "filters.js", "overview.js", "lanes.js", "conversation.js", "main.js")


@dataclass(frozen=True, repr=False)
class Report:
    """The page. A notebook shows it; `html` is its source."""

    html: str

    def _repr_html_(self) -> str:
        # In a frame, its styles and the notebook's leave each other alone.
        frame = 'title="Emotion report" sandbox="allow-scripts" style="width:100%;height:720px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def render(results: Any) -> Report:
    """The report on one whole record of a pipeline, or on several. A record with no `summary` gets one."""
    records = [checked_result(record) for record in ([results] if is_one_conversation(results) else results)]
    script = "\n".join(map(_asset, _SCRIPTS))
    page = jinja2.Environment(autoescape=True).from_string(_asset("page.html"))
    return Report(
        page.render(
            data=packed(records),
            emotion_models=_models(records, "emotions"),
            trigger_models=_models(records, "triggers"),
            style=_asset("style.css"),
            script=script,
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def write_html(records: Iterable[Record], stream: TextIO) -> None:
    stream.write(render(list(records)).html)


def _asset(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def _models(records: Iterable[Record], part: str) -> list[str]:
    named = [record["models"] for record in records if isinstance(record.get("models"), dict)]
    return sorted({str(models[part]) for models in named if part in models})
