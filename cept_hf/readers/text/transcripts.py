"""The turns in a text: that of a file, or of one cell or message."""

from collections.abc import Iterator

from ...core.conversation import Conversation, Turn
from ..services.chat_texts import whatsapp
from ..services.registry import service_for
from ..source import InputSource, Item
from ..times import run_backwards
from . import plain
from .lines import numbered
from .mail import mails_in, said_in, thread_in, without_html
from .speakers import label_of


def read(source: InputSource) -> Iterator[Item]:
    text = source.transcript()
    yield from read_text(source, without_html(text) if text.lstrip().startswith("<") else text)


def read_text(source: InputSource, text: str) -> Iterator[Conversation]:
    """In a service's own layout where its signature is found, else as mail, else as `Name: text`."""
    top, *quoted = mails_in(text[:5000])
    if source.options.input_format == "whatsapp":
        conversations = [source.conversation(whatsapp(source, numbered(text)))]
    elif service := service_for("text", text):
        source.notes["format"] = service.name
        conversations = [source.conversation(service.read(source, numbered(text)))]
    elif any(mail.header for mail in quoted) and not (top.lines and label_of(top.lines[0], None)):
        source.notes["format"] = "mail"
        conversations = [source.conversation(thread_in(source, text, "its text", None, {}))]
    else:
        conversations = list(plain.read(source, numbered(text)))
    for conversation in conversations:
        if run_backwards([turn.get("time", "") for turn in conversation["turns"]], source.options):
            conversation["turns"].reverse()
        yield conversation


def spoken_in(source: InputSource, turn: Turn, place: str) -> list[Turn]:
    """A row's or message's turn without HTML, quoted mail and signature; or the turns of the chat that it holds."""
    text = without_html(turn["text"])
    if "\n" in text and plain.is_chat(text, timed=bool(turn["speaker"])):
        return [spoken for conversation in read_text(source, text) for spoken in conversation["turns"]]
    top, *quoted = mails_in(text if "\n" in text else "")
    if top.lines or any(mail.header for mail in quoted):
        speech = said_in(source, top.lines, place)
        text = "\n".join(speech) if quoted or speech != top.lines else text
        for mail in quoted:
            source.leave_out(place, "quotation", " ".join(mail.lines))
    if turn["text"] and not text:
        source.leave_out(place, "no text")
        return []
    return [turn | {"text": text}]
