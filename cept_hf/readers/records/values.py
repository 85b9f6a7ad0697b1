"""JSON values: services' exports, our own shapes, chat API logs, tickets and speech recognisers' segments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from ...core.conversation import MAX_TURNS, InputError, Turn, check_nesting, checked_turn, checked_turns
from ..columns import NAMES, column_key, column_named, find_columns
from ..nested import advice, at_path, count_unread, leaves, text_of, unwrapped, with_paths, with_replies
from ..options import ReadOptions
from ..rows import Row, as_turn, columns_of
from ..services.registry import Service, first_of, present, service_for
from ..source import InputSource, Item, Json, NoConversation, Rejected, with_details
from ..tables.conversations import check_size, read_rows
from ..text.subtitles import join_cues, turns_of_words
from ..text.transcripts import spoken_in

_RECORDS_TO_JUDGE_BY = 50
_TABLES = "data records rows traces logs tickets".split()  # lists whose rows may be of several conversations
_TURN_LISTS = "turns messages segments utterances conversation conversations dialogue dialog transcript data".split()
_REPLIES, _OTHER_LISTS = ["comments", "replies"], "chatmessages chathistory history contents events words".split()
_PAGE_HOLDERS = ("meta", "pages", "links", "paging", "pagination", "response_metadata")
_NEXT_PAGE = "next nextpage nextpageurl nextpageuri nextpagetoken nexttoken nextcursor nextrecordsurl cursor".split()
_OPENERS = ["requester", "reporter", "customer", *(name for name in NAMES["speaker"] if name != "name")]


def read_value(source: InputSource, value: Json) -> Iterator[Item]:
    """The conversations in a whole JSON file's value."""
    if isinstance(value, list) and value and not service_for("json", value):
        return read_records(source, ((f"item {number}", item) for number, item in enumerate(value, 1)))
    return read_records(source, [("", value)])


def read_records(source: InputSource, records: Iterable[tuple[str, Json]]) -> Iterator[Item]:
    """Placed values, each a conversation or a turn. Conversations stream; turns are gathered into a table."""
    options, records, rows, streamed = source.options, iter(records), list[Row](), False
    first = list(islice(records, _RECORDS_TO_JUDGE_BY))
    is_log = not options.turns and _are_requests((unwrapped(value) for _, value in first), options)
    for place, value in chain(first, records):
        try:
            check_nesting(value, place or "the record")
            flat = with_paths(source, unwrapped(value)) if isinstance(value, Mapping) else value
            if isinstance(value, Mapping) and _has_more_pages(value):
                source.warn("it is one page of several, so conversations may be cut short. Fetch the other pages too.")
            is_listed = options.turns or service_for("json", value) or is_conversation(flat)
            if isinstance(value, Rejected):
                yield value
            elif is_listed and not is_log and not (rows and _is_turn(flat, options)):
                streamed = True
                yield from _conversations_in(source, value, place)
            elif not streamed and isinstance(flat, Mapping) and (rows or is_log or _is_turn(flat, options)):
                rows += [Row(place or "line 1", message) for message in with_replies([flat])]
            else:
                keys = f"the keys {', '.join(map(repr, list(value)[:20]))}" if isinstance(value, Mapping) else None
                wanted = '"turns"' if streamed else '"turns", or a turn with "text" (--text-column names another key)'
                raise NoConversation(f"found {keys or repr(value)[:60]}, not a conversation with {wanted}.")
        except InputError as error:
            problem = f"{place}: {error}" if place and not str(error).startswith(place) else str(error)
            is_other = isinstance(error, NoConversation)
            yield source.reject(NoConversation(problem + advice(value)) if is_other else problem, value)
        check_size(rows, options)
    if rows:
        yield from read_rows(source, rows, messages=True)


def _conversations_in(source: InputSource, value: Json, place: str) -> Iterator[Item]:
    path, default_id = source.options.turns, f"{source.default_id}:{place.split()[-1]}" if place else source.default_id
    source = source.within(default_id, replace(source.options, turns=None) if path else source.options)
    if not path and (service := service_for("json", value)):
        return _read_export(source, service, value)
    value = value if path else unwrapped(value)
    key = path or _turn_list_key(value)
    items = at_path(value, path) if path else value[key] if key else value
    if path and not (items and isinstance(items, list)):
        raise NoConversation(f"--turns {path!r} leads to no list of turns.")
    first = first_of(items) if key else None
    is_record = not path and is_conversation(first) and not _is_turn(first, source.options)
    if is_record or isinstance(first, list) or service_for("json", first):
        return read_value(source, items)
    record = {name: item for name, item in value.items() if name != key} if isinstance(value, Mapping) else {}
    return read_conversation(source, items, key or "", record, f"{place}: " if place else "")


def _read_export(source: InputSource, service: Service, value: Json) -> Iterator[Item]:
    """A chat that has no turn, such as one of pictures alone, is no fault."""
    source.notes["format"], texts = service.name, list[str]()
    try:
        for chat in service.read(source, value):
            name, turns = source.default_id if chat.id is None else chat.id, list[Turn]()
            details = present(chat.details or {}, *chat.details or {})
            texts += [str(turn.pop("original", turn["text"])) for turn in chat.turns] + list(map(str, details.values()))
            try:
                for number, turn in enumerate(chat.turns, 1):
                    place = f"conversation {name}, message {number}"
                    if (reason := turn.pop("left_out", None)) or not str(turn["text"] or "").strip():
                        source.leave_out(place, reason or "no text", turn["text"])
                    else:
                        turns += spoken_in(source, checked_turn(turn, place), place)
                if turns:
                    yield with_details(source.conversation(turns, name), details)
            except InputError as error:
                yield source.reject(error)
        count_unread(source, [(source.default_id, value)], texts)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        problem = f"it has no {error}" if isinstance(error, KeyError) else error
        yield source.reject(f"{source.default_id} is not as {service.name} writes it ({problem}).", value)


def read_conversation(source: InputSource, items: Json, key: str, record: Json, prefix: str) -> Iterator[Item]:
    """The turns that are listed under `key`, with the rest of their `record` as details."""
    if not isinstance(items, list) or not 0 < len(items) <= MAX_TURNS or not all(isinstance(v, Mapping) for v in items):
        source.conversation(checked_turns(items))  # which says what is wrong
    options, kind, details = source.options, column_key(key), dict(with_paths(source, record))
    details.pop(key.split(".")[0].split("[")[0], None)  # where a path to the turns starts
    id_key = column_named(details, [column_key(options.id_column)] if options.id_column else ["id", *NAMES["id"]])
    if (name := details.pop(id_key or "", None)) is not None:
        source = source.within(name, options)
    messages = items if kind == "turns" else with_replies(map(unwrapped, items))
    rows = [Row(f"{prefix}turn {index}", with_paths(source, message)) for index, message in enumerate(messages)]
    columns = columns_of(source, rows, required=["text", "speaker"])
    is_ours = kind == "turns" and "answer" not in columns and columns["text"] not in ("content", "parts")
    if is_ours or kind in ("segments", "words"):
        yield with_details(source.conversation(_as_listed(source, rows, columns, kind)), details if is_ours else {})
        return
    rows[:0] = _opening(details, rows[0], columns)
    for item in read_rows(source, rows, messages=True, is_one=kind not in _TABLES):
        yield item if isinstance(item, Rejected) or kind in _TABLES else with_details(item, details)
    texts = (leaf for _, leaf in leaves([items, rows[0].cells]) if isinstance(leaf, str))
    count_unread(source, [(f"{prefix}the record", record)], texts)


def _as_listed(source: InputSource, rows: Sequence[Row], columns: dict[str, str], kind: str) -> list[Turn]:
    """Our own `turns`, with which results must line up, or recognised speech."""
    columns.pop("id", None)
    if missing := next((row for row in rows if columns["text"] not in row.cells), None):
        raise InputError(f'{missing.place} has no "{columns["text"]}". Add it.')
    turns = [as_turn(row, columns, source.options) for row in rows]
    if kind == "words":
        return turns_of_words([[turn for turn in turns if turn["text"].strip()]])
    return join_cues(turns) if kind == "segments" else turns


def _opening(details: dict[str, Json], reply: Row, columns: Mapping[str, str]) -> list[Row]:
    """A ticket's first message, where it stands apart from the replies. It is taken out of `details`."""
    text, speaker = column_named(details, ["description", *NAMES["text"]]), column_named(details, _OPENERS)
    if not (text and speaker and "speaker" in columns) or details[text] in (None, "", reply.text(columns["text"])):
        return []
    cells = present(details, *columns.values()) | present(reply.cells, columns.get("id", ""))
    return [Row("its opening", cells | {columns["text"]: details.pop(text), columns["speaker"]: details[speaker]})]


def _turn_list_key(value: Json) -> str | None:
    """The key of the list of turns, or of conversations. A message's own words or events are none."""
    if not isinstance(value, Mapping):
        return None
    lists = [key for key, item in value.items() if isinstance(item, list) or key == "turns"]
    columns = find_columns(list(value), ReadOptions())
    is_message = "text" in columns and (columns.keys() & {"role", "answer"} or columns.get("speaker", "name") != "name")
    of_records = [key for key in lists if isinstance(first_of(value, key), dict)]
    other_names = _REPLIES if is_message else _REPLIES + _OTHER_LISTS + _TABLES
    return column_named(lists, _TURN_LISTS) or column_named(of_records, other_names)


def is_conversation(value: Json) -> bool:
    return isinstance(value, list) or _turn_list_key(value) is not None


def _is_turn(value: Json, options: ReadOptions) -> bool:
    columns = find_columns(list(value), options) if isinstance(value, Mapping) else {}
    content = value[columns["text"]] if "text" in columns else {}
    return "answer" in columns or not isinstance(content, list | Mapping) or bool(text_of(content) or "role" in columns)


def _are_requests(records: Iterable[Json], options: ReadOptions) -> bool:
    """Whether each record is one request to a chatbot: an answer stands beside its messages, or they grow."""
    histories: dict[str, list[Json]] = {}
    for record in records:
        if _turn_list_key(record) == "messages" and (columns := find_columns(list(record), options)):
            session, messages = str(record.get(columns.get("id", "id"))), record["messages"]
            earlier, histories[session] = histories.get(session, []), messages
            if "answer" in columns or (0 < len(earlier) < len(messages) and messages[: len(earlier)] == earlier):
                return True
    return False


def _has_more_pages(value: Mapping[str, Json]) -> bool:
    holders = [value, *(value[key] for key in _PAGE_HOLDERS if isinstance(value.get(key), Mapping))]
    fields = {column_key(key): item for holder in holders for key, item in holder.items()}
    if "hasmore" in fields or "endofstream" in fields:
        return fields.get("hasmore") is True or fields.get("endofstream") is False
    return any(fields.get(key) for key in _NEXT_PAGE) or fields.get("totalpages") not in (None, 0, 1)
