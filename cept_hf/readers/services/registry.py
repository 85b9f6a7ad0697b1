"""The lists of services, and what their readers share."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from ...core.conversation import Turn
from ..source import InputSource, Json

AGENT, CUSTOMER = "agent", "customer"

# A reader turns a JSON value into chats, a text's lines into turns, or a table's rows into rows with conversation ids.
Kind = Literal["json", "text", "table"]
Reader = Callable[[InputSource, Json], Iterable[Json]]


class Service(NamedTuple):
    name: str
    recognises: Callable[[Json], object]
    read: Reader


_SERVICES: dict[Kind, list[Service]] = {"json": [], "text": [], "table": []}


class Chat(NamedTuple):
    turns: list[Turn]  # oldest first, each from `message`
    id: Json = None
    details: Json = None


def service(kind: Kind, name: str, recognises: Callable[[Json], object]) -> Callable[[Reader], Reader]:
    """Register a reader. The first that recognises an input reads it."""

    def register(read: Reader) -> Reader:
        _SERVICES[kind].append(Service(name, recognises, read))
        return read

    return register


def service_for(kind: Kind, value: Json) -> Service | None:
    services = [] if has(value, "turns") else _SERVICES[kind]  # that is our own shape
    return next((service for service in services if service.recognises(value)), None)


def message(speaker: Json, text: Json, left_out: str | None = None, **keys: Json) -> Turn:
    """`left_out` says why it is no turn. An `original` is the text as the file has it, where that differs much."""
    return {"speaker": speaker, "text": text, **present(keys, *keys), "left_out": left_out}


def has(value: Json, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def first_of(value: Json, key: str | None = None) -> Json:
    """The first item of a list, or of the list under `key`; None if there is none."""
    items = value.get(key) if key and isinstance(value, dict) else None if key else value
    return items[0] if isinstance(items, list) and items else None


def present(value: Json, *keys: str) -> dict[str, Json]:
    return {key: value[key] for key in keys if value.get(key) is not None}


def iso_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
