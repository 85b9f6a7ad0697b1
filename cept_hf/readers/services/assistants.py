"""Chats with assistants: the exports of ChatGPT and Claude, ShareGPT data sets and Langfuse's traces."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..columns import column_named, has_columns
from ..nested import text_of
from ..rows import BY_MACHINE, Row, as_turn, columns_of, header_of
from ..source import InputSource, Json
from .registry import AGENT, CUSTOMER, Chat, first_of, has, iso_time, message, present, service

_ROLES = dict.fromkeys(["human", "user"], CUSTOMER) | dict.fromkeys("gpt chatgpt assistant bard bing".split(), AGENT)
_MACHINES = {"system", "tool", "function", "function_call", "function_response", "observation"}
# Of a link or a named thing, the words are shown. Citations are not.
_SHOWN = re.compile('\ue200(?:url\ue202([^\ue200-\ue202]*)|entity\ue202\\["[^"]*", ?"([^"]*)")[^\ue200\ue201]*\ue201')
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】")


@service("json", "ChatGPT", lambda value: has(value, "mapping", "current_node"))
def chatgpt(source: InputSource, value: Json) -> Iterator[Chat]:
    nodes, turns = value["mapping"], []
    branch = _shown_branch(value["current_node"], {key: node.get("parent") for key, node in nodes.items()})
    for key in sorted(nodes, key=lambda key: -branch.get(key, -1)):
        if item := nodes[key].get("message"):
            speaker, marked = item["author"]["role"], text_of(item["content"].get("parts"))
            is_hidden = (item.get("metadata") or {}).get("is_visually_hidden_from_conversation")
            by_machine = speaker not in _ROLES or is_hidden or item.get("recipient") not in (None, "all")
            reason = "abandoned branch" if key not in branch else BY_MACHINE if by_machine else None
            text, time = _CITATION.sub("", _SHOWN.sub(r"\1\2", marked)).strip(), iso_time(item.get("create_time"))
            turns.append(message(speaker, text, reason, role=_ROLES.get(speaker), time=time, original=marked))
    yield Chat(turns, value.get("conversation_id") or value.get("id"), present(value, "title"))


@service("json", "Claude", lambda value: has(value, "uuid", "chat_messages"))
def claude(source: InputSource, value: Json) -> Iterator[Chat]:
    parents = {item.get("uuid"): item.get("parent_message_uuid") for item in value["chat_messages"]}
    branch, turns = _shown_branch(value.get("current_leaf_message_uuid"), parents), []
    for item in value["chat_messages"]:
        sender, text = item["sender"], text_of(item.get("content") or item.get("text"))  # `text` has the reasoning too
        reason = "abandoned branch" if len(branch) > 1 and item["uuid"] not in branch else None
        turns.append(message(sender, text, reason, role=_ROLES.get(sender), time=item.get("created_at")))
    yield Chat(turns, value["uuid"], {"title": value.get("name")})


def _shown_branch(leaf: str | None, parents: Mapping[str, Json]) -> dict[str, int]:
    """Edits make a tree. These are the messages from `leaf`, or the last, up to its root, each with its distance."""
    branch: dict[str, int] = {}
    key = leaf or next(reversed(list(parents)), "")
    while key in parents and key not in branch:
        branch[key], key = len(branch), parents[key]
    return branch


def _is_sharegpt(value: Json) -> bool:
    is_empty = has(value, "conversations") and value["conversations"] == [] and "subject" not in value
    return is_empty or has(first_of(value, "conversations"), "from", "value")


@service("json", "ShareGPT", _is_sharegpt)
def sharegpt(source: InputSource, value: Json) -> Iterator[Chat]:
    rows = []
    for index, entry in enumerate(value["conversations"]):
        sender, cells = str(entry["from"]).lower(), present(entry, *(key for key in entry if key != "text"))
        cells |= {"role": _ROLES.get(sender), "left_out": BY_MACHINE if sender in _MACHINES else None}
        rows.append(Row(f"turn {index}", cells))
    columns = columns_of(source, rows, required=["text"]) if rows else {}
    details = {key: item for key, item in value.items() if key != "conversations"}
    yield Chat([as_turn(row, columns, source.options) for row in rows], value.get("id"), details)


@service("table", "Langfuse", lambda header: has_columns(header, ["input"], ["output"], ["sessionid"]))
def langfuse(source: InputSource, rows: Sequence[Row]) -> Iterator[Row]:
    """A trace with no session is a conversation of its own. Of the steps within one, only a model's may be turns."""
    header = header_of(rows)
    session, trace = column_named(header, ["sessionid"]) or "", column_named(header, ["traceid", "id"])
    parent, question = column_named(header, ["parentobservationid"]), column_named(header, ["input"])
    with_root = {row.text(trace) for row in rows if not row.text(parent) and row.text(question)}
    for row in rows:
        if row.text(parent) and (row.text(trace) in with_root or row.text("type") != "GENERATION"):
            source.leave_out(row.place, BY_MACHINE, row.text(question))
        else:
            cells = {"trace_name" if key == "name" else key: cell for key, cell in row.cells.items()}
            yield row._replace(cells=cells | {session: row.text(session) or row.text(trace)})
