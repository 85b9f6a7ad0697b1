"""One self-contained page for any number of results."""

import base64
import hashlib
import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import TextIO

import jinja2

from cept_hf.core.records import Record

from ..outcomes.dates import Calendar
from ..results.checks import Results, checked_results
from .figures import View
from .packing import packed

_SCRIPTS = ("elements", "address", "search", "figures", "trend", "list", "lanes", "transcript", "conversation", "main")
_STYLES = ("base", "overview", "conversation", "print")


@dataclass(frozen=True, repr=False)
class Report:
    """The page. A notebook shows it; `html` is its source."""

    html: str

    def _repr_html_(self) -> str:
        # In a frame, its styles and the notebook's leave each other alone.
        frame = 'title="Emotion report" sandbox="allow-scripts" style="width:100%;height:720px;border:0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def render(results: Results, by: str | Sequence[str] = (), text: bool = True, date_order: str | None = None) -> Report:
    """The report on one whole record of a pipeline, or on several. A record with no `summary` gets one.

    Args:
        results: the record or records.
        by: a table for each of these, as for `breakdown`. No other column of the input enters the page.
        text: False leaves only figures, with no words, ids or customers' names.
        date_order: as for `breakdown`.

    Example:
        >>> page = render(read_conversations("examples/data/month-results.jsonl"), by=["team", "agent"]).html
    """
    view = View([by] if isinstance(by, str) else by, text, Calendar(date_order))
    return Report(_page(checked_results(results), view))


def write_html(records: Iterable[Record], stream: TextIO, view: View) -> None:
    stream.write(_page(records, view))


def _page(records: Iterable[Record], view: View) -> str:
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    environment = jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_asset("page.html")).render(
        data=packed(records, view),
        style="\n".join(_asset(f"{name}.css") for name in _STYLES),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")
