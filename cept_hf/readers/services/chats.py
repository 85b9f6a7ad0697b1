"""What the readers of JSON exports share."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from ...core.conversation import Turn

AGENT, CUSTOMER = "agent", "customer"


class Chat(NamedTuple):
    turns: list[Turn]
    id: Any = None
    details: dict[str, Any] | None = None


def has(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def first_of(value: Any, key: str | None = None) -> Any:
    """The first item of a list, or of the list under `key`; None if there is none."""
    items = value.get(key) if key and isinstance(value, dict) else None if key else value
    return items[0] if isinstance(items, list) and items else None


def present(value: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value[key] for key in keys if value.get(key) is not None}


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
