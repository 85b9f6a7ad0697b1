"""Exports of named services. Each module knows one by its signature, and its order, notices, names and roles."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from ...core.conversation import InputError, Turn, checked_turn
from ..source import InputSource, Item, with_details
from ..text.lines import Line
from . import (
    amazon,
    azure,
    chatgpt,
    deepgram,
    discord,
    meet,
    messenger,
    otter,
    sharegpt,
    slack,
    speech_pipeline,
    teams,
    telegram,
    whatsapp,
    zendesk,
    zoom,
)
from .chats import Chat


class TextService(Protocol):
    NAME: str

    def has_signature(self, text: str) -> bool: ...
    def read_lines(self, source: InputSource, lines: Iterable[Line]) -> Iterator[Turn]: ...


class JsonService(Protocol):
    NAME: str

    def recognises(self, value: Any) -> bool: ...
    def read(self, source: InputSource, value: Any) -> Iterator[Chat]: ...


TEXT_SERVICES: list[TextService] = [discord, zoom, whatsapp, meet, teams, otter]
JSON_SERVICES: list[JsonService] = [
    amazon,
    azure,
    chatgpt,
    deepgram,
    discord,
    messenger,
    sharegpt,
    slack,
    speech_pipeline,
    telegram,
    zendesk,
]


def json_service(value: Any) -> JsonService | None:
    if not isinstance(value, dict | list) or (isinstance(value, dict) and "turns" in value):
        return None
    return next((service for service in JSON_SERVICES if service.recognises(value)), None)


def read_export(source: InputSource, service: JsonService, value: Any, default_id: str) -> Iterator[Item]:
    """The conversations in `value`. One that has no turn, such as a chat of pictures alone, is no fault."""
    source.notes["format"] = service.NAME
    try:
        for chat in service.read(source, value):
            name = default_id if chat.id is None else chat.id
            try:
                if chat.turns:
                    turns = (checked_turn(turn, f"turn {index}") for index, turn in enumerate(chat.turns))
                    yield with_details(source.conversation(turns, name), chat.details or {})
            except InputError as error:
                yield source.reject(f"conversation {name}: {error}")
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        problem = f"it has no {error}" if isinstance(error, KeyError) else error
        yield source.reject(f"{default_id} is not as {service.NAME} writes it ({problem}). Export it again.", value)
