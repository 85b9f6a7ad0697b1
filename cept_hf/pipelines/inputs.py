"""The forms in which a pipeline takes conversations. Those that are not our own go through the readers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..core.conversation import InputError, Turn, is_one_conversation, is_record, turns_of


def is_one(inputs: Any) -> bool:
    """Whether `inputs` is a single conversation, in any form."""
    lists_chats = isinstance(inputs, list | tuple) and bool(inputs) and _is_chat_record(inputs[0])
    return is_one_conversation(inputs) and not lists_chats


def one_conversation(given: Any) -> tuple[Any, list[Turn]]:
    """The conversation as a list of turns or a record, and its checked turns."""
    if _is_chat_record(given):
        rest = {key: value for key, value in given.items() if key != "messages"}
        turns = one_conversation(given["messages"])[1]
        return {**rest, "turns": turns}, turns
    first = given[0] if isinstance(given, list | tuple) and given else None
    if isinstance(first, Mapping) and "role" in first and "text" not in first:
        found = list(_readers().read_conversations(given))
        _refuse_several(len(found))
        return found[0]["turns"], found[0]["turns"]
    turns = turns_of(given)
    if isinstance(first, Mapping) and first.keys() - {"speaker", "text"}:
        _refuse_several(_count_ids(turns))
    return given, turns


def many_conversations(inputs: Iterable[Any]) -> Iterator[tuple[Any, list[Turn]]]:
    """`one_conversation` of each. A data frame or data set with a row a turn is read as a table is."""
    columns = getattr(inputs, "column_names", None)
    if hasattr(inputs, "iterrows") or (columns and not {"turns", "messages"} & set(columns)):
        inputs = _readers().read_conversations(inputs)
    for number, conversation in enumerate(inputs):
        try:
            yield one_conversation(conversation)
        except InputError as error:
            name = conversation.get("id", number) if is_record(conversation) else number
            raise InputError(f"conversation {name}: {error}") from None


def _is_chat_record(given: Any) -> bool:
    return isinstance(given, Mapping) and isinstance(given.get("messages"), list) and not {"turns", "text"} & {*given}


def _count_ids(turns: list[Turn]) -> int:
    readers = _readers(required=False)
    key = readers and readers.columns.column_named(turns[0], readers.columns.NAMES["id"])
    return len({str(turn[key]) for turn in turns if turn.get(key) is not None}) if key else 1


def _refuse_several(conversations: int) -> None:
    if conversations > 1:
        raise InputError(
            f"a list of turns is one conversation, but these have {conversations} conversation ids. For a result "
            'for each, pass cept_hf.read_conversations(turns). To read them as one, pass {"turns": turns}.'
        )


def _readers(required: bool = True) -> Any:
    try:  # inside `try`, the package is no requirement of an exported model's remote code
        import cept_hf.readers
    except ImportError:
        if required:
            raise InputError("chat messages and tables need the package cept-hf. Pass a list of turns.") from None
        return None
    return cept_hf.readers
