"""`.eml` and mbox files, and putting a thread's mails together."""

import codecs
import email
import email.policy
import re
from collections.abc import Iterable, Iterator
from datetime import UTC
from email.message import EmailMessage

from ..core.conversation import Conversation, InputError
from .source import InputSource, Item, Json
from .text.mail import thread_in, without_html

_NEXT_MAIL = re.compile(rb"^From \S+ .{0,40}\d:\d\d.{0,30}\n", re.MULTILINE)


def read(source: InputSource) -> Iterator[Item]:
    content, mails = source.content(), []
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # an editor saved it
        content = content.decode(source.encoding_of(content)).lstrip("\ufeff").encode()
    messages = list(filter(None, _NEXT_MAIL.split(re.sub(rb"\r\n?", b"\n", content).lstrip())))
    source.account.is_part = len(messages) == 1  # the rest of its thread may lie beside it
    for number, message in enumerate(messages, 1):
        try:
            mail = _mail(source, email.message_from_bytes(message, policy=email.policy.default), f"mail {number}")
            mails.append({"id": source.default_id if len(messages) == 1 else f"{source.default_id}:{number}"} | mail)
        except InputError as error:
            yield source.reject(error)
        except (LookupError, AttributeError):
            yield source.reject(f"mail {number} has no `From:` line that can be read. Save it again.")
    yield from (mail for mail in (mails if source.account.is_part else threads(mails)) if mail["turns"])


def _mail(source: InputSource, mail: EmailMessage, place: str) -> Json:
    """The mail and those that it quotes, with the `link` by which `threads` finds its thread."""
    people = [*mail["From"].addresses, *(mail["To"].addresses if mail["To"] else [])]
    names = {person.addr_spec.lower(): person.display_name or person.addr_spec for person in people}
    for attachment in mail.iter_attachments():
        source.leave_out(place, "attachment", attachment.get_filename())
    turns = thread_in(source, _body(source, mail), place, people[0].display_name or people[0].addr_spec, names)
    sent = mail["Date"].datetime if mail["Date"] else None
    time = sent.replace(tzinfo=sent.tzinfo or UTC).astimezone(UTC).isoformat() if sent else ""
    if turns and time:
        turns[-1].setdefault("time", time)
    subject = re.sub(r"^(?:\w{2,3} ?: *)+", "", str(mail["Subject"] or ""))
    ids = " ".join(str(mail[field] or "") for field in ("References", "In-Reply-To", "Message-ID")).split()
    return {"turns": turns, "subject": subject, "link": [time, *(ids or [f"{subject} {sorted(names)}"])]}


def _body(source: InputSource, mail: EmailMessage) -> str:
    part: Json = mail.get_body(("plain", "html"))
    body = part.get_payload(decode=True) if part is not None else b""
    try:
        text = body.decode(part.get_content_charset() or "utf-8") if body else ""
    except (LookupError, UnicodeError):
        text = body.decode(source.encoding_of(body), "replace")
    return without_html(f"<div>{text}</div>" if text and part.get_content_subtype() == "html" else text)


def threads(mails: Iterable[Json]) -> list[Conversation]:
    """Mails in order of time, joined by the ids that they name. A quoted mail is a turn only if it is new."""
    conversations, by_id = [], dict[str, tuple[Json, set[str]]]()
    for mail in sorted(mails, key=lambda mail: mail["link"][0]):
        _, *ids = mail.pop("link")
        thread, seen = next((by_id[name] for name in ids if name in by_id), (mail | {"turns": []}, set()))
        if not thread["turns"] and mail["turns"]:
            conversations.append(thread)
        by_id |= dict.fromkeys(ids, (thread, seen))
        for turn in mail["turns"]:
            opening = re.sub(r"\W", "", turn["text"])[:60]
            if opening not in seen or turn is mail["turns"][-1]:
                thread["turns"].append(turn)
            seen.add(opening)
    return conversations
