"""Where customers write: Zendesk, Freshdesk, Intercom, Amazon Connect, Twilio and Twitter."""

import html
from collections import ChainMap
from collections.abc import Iterator, Sequence

from ..columns import NAMES, column_named, find_columns, has_columns
from ..nested import parsed
from ..rows import Row, header_of
from ..source import InputSource, Json
from ..times import run_backwards
from .registry import AGENT, CUSTOMER, Chat, first_of, has, iso_time, message, present, service

_NOTE = "internal note"
_FROM, _TO = ["from", "sender", "fromnumber", "fromemail"], ["to", "recipient", "receiver", "tonumber", "toemail"]
_TWEET, _ANSWERED = ["tweetid"], ["inresponsetotweetid"]


def _is_zendesk(value: Json) -> bool:
    comment = first_of(value) or first_of(first_of(value, "tickets") or value, "comments")
    is_comment = has(comment, "author_id", "body") and "ticket_id" not in comment
    ticket = first_of(value, "tickets") or value
    is_ticket = has(ticket, "description", "subject", "requester") and has(ticket["requester"], "role")
    return (is_ticket and not comment) or (is_comment and (has(comment, "public") or has(value, "comments")))


@service("json", "Zendesk", _is_zendesk)
def zendesk(source: InputSource, value: Json) -> Iterator[Chat]:
    value = {"comments": value} if isinstance(value, list) else value
    listed_users = {user["id"]: user for user in value.get("users", [])}
    for record in value.get("tickets") or [value]:
        ticket = record.get("ticket") or record
        people = [ticket[key] for key in ("requester", "submitter", "assignee") if has(ticket.get(key), "id")]
        users = ChainMap({user["id"]: user for user in people}, listed_users)
        requester = ticket.get("requester_id") or (ticket.get("requester") or {}).get("id")
        comments = record.get("comments") or [{"author_id": requester, "body": ticket.get("description")}]
        note_writers, turns = {item["author_id"] for item in comments if item.get("public") is False}, []
        for item in sorted(comments, key=lambda item: item.get("created_at") or ""):
            author, user = item["author_id"], users.get(item["author_id"], {})
            if user.get("role"):
                role: str | None = CUSTOMER if user["role"] == "end-user" else AGENT
            elif requester is None or author in (ticket.get("collaborator_ids") or []):  # agents open tickets too
                role = AGENT if author in note_writers else None
            else:
                role = CUSTOMER if author == requester else AGENT
            text = item.get("body") or html.unescape(item.get("plain_body") or "")
            reason = _NOTE if item.get("public") is False else None
            turns.append(message(user.get("name") or author, text, reason, role=role, time=item.get("created_at")))
        yield Chat(turns, ticket.get("id"), present(ticket, "subject", "status", "priority"))


def _is_freshdesk(value: Json) -> bool:
    ticket = value["ticket"] if has(value, "ticket") else value
    reply = first_of(value) or first_of(value, "conversations")
    return has(ticket, "description_text", "requester_id") or has(reply, "incoming", "private", "user_id")


@service("json", "Freshdesk", _is_freshdesk)
def freshdesk(source: InputSource, value: Json) -> Iterator[Chat]:
    value = {"conversations": value} if isinstance(value, list) else value
    ticket, tickets = value.get("ticket") or value, dict[Json, list[Json]]()
    replies = sorted(value.get("conversations") or ticket.get("conversations") or [], key=lambda x: x["created_at"])
    requester, name = ticket.get("requester_id"), (ticket.get("requester") or {}).get("name")
    if requester is None or len(replies) == 10:
        source.warn("messages may be missing: a ticket comes with ten at most, and their list lacks the opening one.")
    opener = ticket.get("responder_id") if ticket.get("source") == 10 else requester  # 10 is an outbound mail
    opening = {"user_id": opener, "body": ticket.get("description") or ticket.get("description_text")}
    for item in [opening | present(ticket, "created_at"), *replies] if requester else replies:
        is_requester = item["user_id"] == requester
        speaker = name if name and is_requester else item["user_id"]
        role = CUSTOMER if is_requester or item.get("incoming") else AGENT
        text = item.get("body") or item.get("body_text")  # the latter has lost the lines that show quoted mail
        turn = message(speaker, text, _NOTE if item.get("private") else None, role=role, time=item.get("created_at"))
        tickets.setdefault(ticket.get("id") or item.get("ticket_id"), []).append(turn)
    yield from (Chat(turns, key, present(ticket, "subject", "status", "priority")) for key, turns in tickets.items())


@service("json", "Intercom", lambda x: has(x, "conversation_parts") or has(x, "source", "contacts", "state"))
def intercom(source: InputSource, value: Json) -> Iterator[Chat]:
    listing, turns = value.get("conversation_parts") or {}, []
    opening = value.get("source") or value.get("conversation_message") or {}
    parts = listing if isinstance(listing, list) else listing.get("conversation_parts", [])
    if not listing or (has(listing, "total_count") and int(listing["total_count"] or 0) > len(parts)):
        source.warn("replies are missing: Intercom lists conversations without them, and gives at most 500 of one.")
    for part in [present(value, "created_at") | opening, *parts]:
        author = part.get("author") or {}
        name = author.get("name") or author.get("email") or author.get("id")
        role = CUSTOMER if author.get("type") in ("user", "lead", "contact") else AGENT
        # A reply that also assigns or closes has the type of that act.
        reason = _NOTE if str(part.get("part_type")).startswith("note") else None
        turns.append(message(name, part.get("body"), reason, role=role, time=iso_time(part.get("created_at"))))
    yield Chat(turns, value.get("id"), present(value, "title", "state"))


@service("json", "Amazon Connect", lambda value: has(first_of(value, "Transcript"), "AbsoluteTime"))
def amazon_connect(source: InputSource, value: Json) -> Iterator[Chat]:
    turns = []
    for item in sorted(value["Transcript"], key=lambda item: item["AbsoluteTime"]):
        menu, name = parsed(item.get("Content")), item.get("DisplayName") or item.get("ParticipantRole")
        text = menu["data"]["content"].get("title") if has(menu, "templateType") else item.get("Content")
        is_notice = item.get("Type", "MESSAGE") not in ("MESSAGE", "ATTACHMENT") or name == "SYSTEM_MESSAGE"
        role = CUSTOMER if item.get("ParticipantRole") == "CUSTOMER" else AGENT
        turns.append(message(name, text, "notice" if is_notice else None, role=role, time=item["AbsoluteTime"]))
    yield Chat(turns, value.get("ContactId") or value.get("InitialContactId"))


@service("table", "Twilio", lambda header: has_columns(header, _FROM, _TO))
def twilio(source: InputSource, rows: Sequence[Row]) -> Sequence[Row]:
    """A conversation for each customer: whoever an inbound row is from, or else talks to the one who is in all."""
    header, kept = header_of(rows), []
    columns = find_columns(header, source.options)
    sender, recipient, direction, status = (column_named(header, x) for x in (_FROM, _TO, ["direction"], ["status"]))
    pairs = [{row.text(sender), row.text(recipient)} for row in rows]
    hub = set.intersection(*pairs)
    if "id" in columns or (not direction and len(hub) != 1):
        return rows
    for row, pair in zip(rows, pairs):
        is_inbound = row.text(direction).lower().startswith("in")
        customer = row.text(sender if is_inbound else recipient) if direction else min(pair - hub or hub)
        if row.text(status).lower() in ("failed", "undelivered", "canceled"):
            source.leave_out(row.place, "not delivered", row.text(columns.get("text")))
        else:
            kept.append(row.with_cells(conversation_id=customer))
    return kept[::-1] if run_backwards([row.text(columns.get("time")) for row in kept], source.options) else kept


@service("table", "Twitter", lambda header: has_columns(header, _TWEET, _ANSWERED))
def twitter(source: InputSource, rows: Sequence[Row]) -> Sequence[Row]:
    """The rows with a `conversation_id`, which is their thread's first tweet, and each after the one it answers."""
    header = header_of(rows)
    if column_named(header, NAMES["id"]):
        return rows
    tweet_id, parent, text = (column_named(header, names) for names in (_TWEET, _ANSWERED, ["text"]))
    # pandas writes whole numbers as 12.0 in a column that has gaps.
    parents = {row.text(tweet_id).removesuffix(".0"): row.text(parent).removesuffix(".0") for row in rows}
    places: dict[str, tuple[str, int]] = {}  # a tweet's thread, and how deep in it
    threads: dict[str, list[tuple[int, Row]]] = {}
    for row in rows:
        tweet, chain = row.text(tweet_id).removesuffix(".0"), []
        while tweet not in places:
            places[tweet] = (tweet, 0)
            if parents.get(tweet):
                chain.append(tweet)
                tweet = parents[tweet]
        thread, depth = places[tweet]
        for tweet in reversed(chain):
            depth += 1
            places[tweet] = (thread, depth)
        unescaped = {text: html.unescape(row.text(text))} if text else {}  # Twitter writes & as &amp;
        threads.setdefault(thread, []).append((depth, row.with_cells(conversation_id=thread, **unescaped)))
    return [row for thread in threads.values() for _, row in sorted(thread, key=lambda pair: pair[0])]
