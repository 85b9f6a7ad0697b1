"""Text files: a service's own layout where its signature is found, else `Name: text`."""

from collections.abc import Iterator

from ..services import TEXT_SERVICES, whatsapp
from ..source import InputSource, Item
from . import plain
from .lines import numbered


def read(source: InputSource) -> Iterator[Item]:
    text = source.transcript()
    service = next((service for service in TEXT_SERVICES if service.has_signature(text)), None)
    if source.options.input_format == "whatsapp":
        service = whatsapp
    if service:
        source.notes["format"] = service.NAME
        yield source.conversation(service.read_lines(source, numbered(text)))
    else:
        yield from plain.read(source, numbered(text))
