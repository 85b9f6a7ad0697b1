"""Text inside nested JSON: getting it out, finding its paths, and counting what reached no turn."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, repeat

from ..core.conversation import InputError, check_nesting
from .columns import ANSWERS, NAMES, QUESTIONS, ROLES, column_key, column_named
from .source import InputSource, Json
from .text.lines import ends_a_sentence

_REPLIES = re.compile(r"repl(?:y|ies)|comments|children|thread", re.IGNORECASE)

_WRAPPERS = ("data", "kwargs", "message", "request", "trace", "values")
_TEXT_KEYS = [*NAMES["text"], *QUESTIONS, *ANSWERS, "choices", "args", "kwargs"]
_SPEAKER = re.compile(r"speaker|author|sender|role|participant|user|from|who|actor")
_TAG = re.compile(r"<[^<>]*>")
_NO_SPEECH = re.compile(r"tool|function|thinking|reasoning|image|file|document")


def parsed(value: Json) -> Json:
    """A cell that holds JSON, as its value."""
    if isinstance(value, str) and re.match(r'\s*(?:(?:\[\s*)?\{\s*)?"', value):
        with contextlib.suppress(ValueError, RecursionError):
            check_nesting(nested := json.loads(value), "")
            return nested
    return value


def unwrapped(record: Json) -> Json:
    """`{"type": "human", "data": {"content": "Hi"}}` and the like, as one flat record."""
    if not isinstance(record, Mapping) or "turns" in record or "text" in record:
        return record
    if record.get("lc") and isinstance(record.get("id"), list):  # LangChain's class stands for the type
        return {"type": str(record["id"][-1]).split("Message")[0].lower(), **record.get("kwargs", {})}
    key = next((key for key in _WRAPPERS if isinstance(record.get(key), Mapping)), None)
    if key and column_named(inner := unwrapped(record[key]), _TEXT_KEYS):
        return {**inner, **{name: value for name, value in record.items() if name != key}}
    return record


def with_replies(messages: Iterable[Mapping[str, Json]]) -> Iterator[Mapping[str, Json]]:
    """Each message, and after it the replies that are nested in it."""
    for message in messages:
        lists = [key for key, value in message.items() if isinstance(value, list) and _REPLIES.search(key)]
        keys = [key for key in lists if all(isinstance(x, dict) and column_named(x, _TEXT_KEYS) for x in message[key])]
        yield {key: value for key, value in message.items() if key not in keys} if keys else message
        for key in keys:
            yield from with_replies(message[key])


def text_of(content: Json) -> str:
    """What a message's content says, without its pictures, reasoning and tool calls."""
    if isinstance(content, list):  # a part that names a speaker is a message of its own
        parts = [part for part in content if not (isinstance(part, Mapping) and {"speaker", "role"} & part.keys())]
        return "\n".join(filter(None, map(text_of, parts)))
    if isinstance(content, Mapping):
        if content.get("thought") or _NO_SPEECH.search(str(content.get("type"))):
            return ""
        by_key = {column_key(key): value for key, value in content.items()}
        return next(filter(None, (text_of(by_key[key]) for key in _TEXT_KEYS if key in by_key)), "")
    return "" if content is None or content != content else str(content)


def leaves(value: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    """Each plain value with the keys that lead to it, and `[]` for each list on the way."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else zip(repeat("[]"), value):
            yield from leaves(child, (*path, str(key)))
    else:
        yield path, value


def is_prose(value: Json) -> bool:
    """Whether it reads like something said, and not like a name, a date or a code."""
    text = _TAG.sub(" ", value).strip() if isinstance(value, str) else ""
    words = [word for word in text[:300].split() if word.strip(",.?!").isalpha() and not word[0].isupper()]
    return len(words) > 2 or (ends_a_sentence(text) and text[0].isalpha() and (" " in text or not text.isascii()))


def count_unread(source: InputSource, records: Iterable[tuple[str, Json]], texts: Iterable[str]) -> None:
    """Leave out, by name, each piece of prose in the placed `records` that is in none of `texts`."""
    prose = {text: (place, path) for place, record in records for path, text in leaves(record) if is_prose(text)}
    read = {pair for text in texts for pair in _word_pairs(text)} if prose else set()
    for text, (place, path) in prose.items():
        pairs = _word_pairs(text)
        if 2 * len(pairs & read) < len(pairs):  # markup and punctuation may differ
            key = next((key for key in reversed(path) if key != "[]"), "")
            source.leave_out(place, f"text in {key!r}", text)


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *re.findall(r"\w+", _TAG.sub(" ", text.casefold()))]))


def at_path(value: Json, path: str) -> Json:
    import jmespath

    try:
        return jmespath.search(path, value)
    except jmespath.exceptions.JMESPathError:
        raise InputError(f"{path!r} is no key, and no path such as parts.items or chats[].events.") from None


def with_paths(source: InputSource, record: Mapping[str, Json]) -> Mapping[str, Json]:
    """The record with a key for each column flag that is a path into it."""
    for path in filter(None, (getattr(source.options, f"{role}_column", None) for role in ROLES)):
        key = re.split(r'[.\["]', path.lstrip('"'))[0]
        if key != path and key in record and (value := at_path({key: parsed(record[key])}, path)) is not None:
            record = {**record, path: value}
    return record


def advice(record: Json) -> str:
    """The paths that hold text, and the flags that read the likeliest of them, if a speaker stands beside it."""
    values, prose = [leaf for leaf in leaves(record) if leaf[1] is not None], Counter[tuple[str, ...]]()
    for path, value in values:
        if is_prose(value):
            prose[path] += 1 + value.endswith((".", "?", "!"))  # recognisers give it with and without punctuation
    if not prose:
        return ""
    shown = f" Text stands at {', '.join(_written(path) for path, _ in prose.most_common(5))}."
    text, paths = prose.most_common(1)[0][0], dict.fromkeys(path for path, _ in values)
    for end in [*(index + 1 for index in reversed(range(len(text))) if text[index] == "[]"), 0]:
        beside = [path[end:] for path in paths if path[:end] == text[:end] and "[]" not in path[end:] and path != text]
        if speakers := [path for path in beside if _SPEAKER.search(column_key(path))]:
            speaker = next((path for path in speakers if path[-1].lower().endswith("name")), speakers[0])
            turns = f"--turns {_written(text[: end - 1])!r} " if end > 1 else ""
            return f"{shown} Try {turns}--text-column {_written(text[end:])!r} --speaker-column {_written(speaker)!r}"
    return f"{shown} No speaker is named beside it, so export it with a speaker for each passage."


def _written(path: tuple[str, ...]) -> str:
    keys = [key if key == "[]" or re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key) for key in path]
    return ".".join(keys).replace(".[]", "[]")
