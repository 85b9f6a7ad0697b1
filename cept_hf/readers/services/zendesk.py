"""Zendesk: a ticket's comments from the API, and the tickets of a full JSON export."""

import html
from collections.abc import Iterator
from typing import Any

from ..source import InputSource
from .chats import AGENT, CUSTOMER, Chat, first_of, has, present

NAME = "Zendesk"


def recognises(value: Any) -> bool:
    comment = first_of(value) or first_of(first_of(value, "tickets") or value, "comments")
    return (
        has(comment, "author_id", "body")
        and (has(comment, "public") or has(value, "comments"))
        and "ticket_id" not in comment
    )


def read(source: InputSource, value: Any) -> Iterator[Chat]:
    value = {"comments": value} if isinstance(value, list) else value
    for record in value.get("tickets") or [value]:
        ticket = record.get("ticket") or record
        people = [*value.get("users", []), *(ticket.get(key) for key in ("requester", "submitter", "assignee"))]
        users = {user["id"]: user for user in people if has(user, "id")}
        comments = sorted(record["comments"], key=lambda comment: comment.get("created_at") or "")
        staff = {comment["author_id"] for comment in comments if comment.get("public") is False}
        turns = []
        for comment in comments:
            author, text = comment["author_id"], comment.get("body") or html.unescape(comment.get("plain_body") or "")
            if comment.get("public") is False:
                source.leave_out(f"comment {comment.get('id')}", "internal note", text)
            elif not text.strip():
                source.leave_out(f"comment {comment.get('id')}", "no text")
            else:
                role = _role(author, users.get(author, {}), ticket) or (AGENT if author in staff else None)
                turn = {"role": role, "time": comment.get("created_at")}
                turns.append(
                    {"speaker": users.get(author, {}).get("name") or author, "text": text, **present(turn, *turn)}
                )
        yield Chat(turns, ticket.get("id"), present(ticket, "subject", "status", "priority"))


def _role(author: int, user: dict[str, Any], ticket: dict[str, Any]) -> str | None:
    """Comments alone don't say who is who, since an agent can open a ticket too."""
    if user.get("role"):
        return CUSTOMER if user["role"] == "end-user" else AGENT
    requester = ticket.get("requester_id") or (ticket.get("requester") or {}).get("id")
    if requester is None or author in (ticket.get("collaborator_ids") or []):
        return None
    return CUSTOMER if author == requester else AGENT
