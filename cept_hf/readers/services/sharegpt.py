"""ShareGPT data sets: `conversations`, each entry with `from` and `value`."""

from collections.abc import Iterator
from typing import Any

from ..rows import BY_MACHINE, Row, as_turn, columns_of
from ..source import InputSource
from .chats import AGENT, CUSTOMER, Chat, first_of, has

NAME = "ShareGPT"

_ROLES = dict.fromkeys(["human", "user"], CUSTOMER) | dict.fromkeys(
    ["gpt", "chatgpt", "assistant", "bard", "bing"], AGENT
)
_MACHINES = {"system", "tool", "function", "function_call", "function_response", "observation"}


def recognises(value: Any) -> bool:
    return has(first_of(value, "conversations"), "from", "value")


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    rows = []
    for index, entry in enumerate(value["conversations"]):
        sender = str(entry["from"]).lower()
        if sender in _MACHINES:
            source.leave_out(f"turn {index}", BY_MACHINE, entry["value"])
        else:
            rows.append(Row(f"turn {index}", {"role": _ROLES[sender], **entry} if sender in _ROLES else entry))
    columns = columns_of(source, rows, required=("text",)) if rows else {}
    details = {key: item for key, item in value.items() if key != "conversations"}
    yield Chat([as_turn(row, columns, source.options) for row in rows], value.get("id"), details)
