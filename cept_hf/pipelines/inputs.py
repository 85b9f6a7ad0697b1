"""The forms in which a pipeline takes conversations. Those that are not our own go through the readers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any

from ..core.conversation import InputError, Turn, turns_of
from ..core.records import is_chat_record, is_one_conversation, is_record

_NEEDS_THE_PACKAGE = "chat messages and tables need the package cept-hf. Pass a list of turns."


def is_one(inputs: Any) -> bool:
    """Whether `inputs` is a single conversation, in any form."""
    lists_chats = isinstance(inputs, list | tuple) and bool(inputs) and is_chat_record(inputs[0])
    return is_one_conversation(inputs) and not lists_chats


def one_conversation(inputs: Any) -> tuple[Any, list[Turn]]:
    """The conversation as a list of turns or a record, and its checked turns, in the order given."""
    if is_chat_record(inputs):
        details = {key: value for key, value in inputs.items() if key != "messages"}
        turns = one_conversation(inputs["messages"])[1]
        return {**details, "turns": turns}, turns
    items = inputs["turns"] if is_record(inputs) else inputs
    if not _has_further_keys(items):
        return inputs, turns_of(inputs)
    readers = _readers()
    if not readers:
        if any("role" in item and "speaker" not in item for item in items):
            raise InputError(_NEEDS_THE_PACKAGE)
        return inputs, turns_of(inputs)
    if not is_record(inputs) and (count := len(readers.conversation_ids(items))) > 1:
        raise InputError(
            f"a list of turns is one conversation, but these have {count} conversation ids. For a result "
            'for each, pass cept_hf.read_conversations(turns). To read them as one, pass {"turns": turns}.'
        )
    if not _has_other_names(items, readers):
        return inputs, turns_of(inputs)
    as_in_a_file = {"turns" if is_record(inputs) else "messages": list(items)}
    turns = next(readers.read_conversations(as_in_a_file, id_column="none", time_column="none"))["turns"]
    return {**inputs, "turns": turns} if is_record(inputs) else turns, turns


def many_conversations(inputs: Iterable[Any]) -> Iterator[tuple[Any, list[Turn]]]:
    """`one_conversation` of each. A data frame or data set with a row a turn is read as a table is."""
    columns, readers = getattr(inputs, "column_names", None), _readers()
    if hasattr(inputs, "iterrows") or (columns and not {"turns", "messages"} & set(columns)):
        if not readers:
            raise InputError(_NEEDS_THE_PACKAGE)
        inputs = readers.read_conversations(inputs)
    elif columns and readers:
        inputs = readers.rows_of(inputs)
    for number, conversation in enumerate(inputs):
        try:
            yield one_conversation(conversation)
        except InputError as error:
            name = conversation.get("id", number) if is_record(conversation) else number
            raise InputError(f"conversation {name}: {error}") from None


def _has_further_keys(items: object) -> bool:
    if not isinstance(items, list | tuple) or not all(isinstance(item, Mapping) for item in items):
        return False
    return any(item.keys() - {"speaker", "text"} for item in items)


def _has_other_names(turns: Sequence[Turn], readers: ModuleType) -> bool:
    """Whether the text or the speaker stands under another key than ours."""
    keys = {key: None for turn in turns for key, value in turn.items() if value is not None}
    columns = readers.find_columns(list(keys), readers.ReadOptions())
    speaker = columns.get("speaker") or columns.get("role")
    lacks_text = any(not isinstance(turn.get("text"), str) and turn.keys() & {"content", "parts"} for turn in turns)
    return lacks_text or columns.get("text", "text") != "text" or speaker not in ("speaker", None)


def _readers() -> ModuleType | None:
    try:  # inside `try`, the package is no requirement of an exported model's remote code
        import cept_hf.readers
    except ImportError:
        return None
    return cept_hf.readers
