"""Taking saved results in, whichever format they were saved in."""

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from cept_hf.core.conversation import InputError, Turn, checked_turns, name_key
from cept_hf.core.records import Fields, Record, has_summary, is_one_conversation, is_record

from ..outcomes.summary import OUTCOMES
from .cells import is_from_csv, record_from_cells
from .edits import edits_as_emotions, with_known_labels

Results = Fields | Iterable[Fields]  # one whole record, or several


def as_saved(conversation: Fields) -> Fields:
    """If a conversation is a result of ours: the record that was saved, with each edited label as an `emotion`."""
    return edits_as_emotions(record_from_cells(conversation) if is_from_csv(conversation) else conversation)


def checked_results(results: Results) -> Iterator[Record]:
    return map(checked_result, [results] if is_one_conversation(results) else results)


def checked_result(record: object) -> Record:
    """A record of `efr explain` or `cept predict`, with the fields that the writers read."""
    if not is_record(record):
        raise InputError('results are whole records. Give the pipeline {"id": ..., "turns": turns}, not a bare list.')
    record = as_saved({**record, "turns": checked_turns(record["turns"])})
    turns, name = record["turns"], f"conversation {record.get('id')}"
    first = _first_index(turns)
    for index, turn in enumerate(turns, first):
        if "score" not in turn or not _is_share(turn["score"] or 0):
            raise InputError(f"{name}: turn {index} is no result. Run `efr explain FILE -o RESULTS.jsonl` first.")
        label = turn.get("label") or turn.get("emotion")
        turn.update(index=index, label=str(label) if label else None)
    held, flips = range(first, first + len(turns)), record.get("flips", [])
    if not isinstance(flips, list) or not all(_is_flip(flip, held) for flip in flips):
        raise InputError(f"{name}: its flips do not fit its turns. Run `efr explain` on it again.")
    if has_summary(record) and not _fits(record["summary"], turns, held):
        raise InputError(f"{name}: its summary does not fit its turns. Run `efr explain` on it again.")
    return with_known_labels(cast(Record, {"id": None, **record}))


def _first_index(turns: list[Turn]) -> int:
    """Results made with `last` start after turn 0."""
    indices = [turn.get("index") for turn in turns]
    first = indices[0] if indices and isinstance(indices[0], int) else 0
    return first if first > 0 and indices == list(range(first, first + len(turns))) else 0


def _is_share(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def _are_triggers(triggers: Iterable[Fields], held: range) -> bool:
    return all(trigger["index"] in range(held.stop) and _is_share(trigger["score"]) for trigger in triggers)


def _is_flip(flip: Fields, held: range) -> bool:
    try:
        placed = flip["index"] in held and flip["previous_index"] in range(held.stop)
        named = isinstance(flip["label"], str) and isinstance(flip["previous_label"], str)
        return placed and named and _are_triggers(flip["triggers"], held)
    except (KeyError, TypeError):
        return False


def _fits(summary: Sequence[Fields], turns: list[Turn], held: range) -> bool:
    try:
        listed = {name_key(entry["speaker"]) for entry in summary}
        speakers = {name_key(turn["speaker"]) for turn in turns}
        peaks = [entry["peak"] for entry in summary if entry["peak"]]
        return (
            (not summary or speakers - {""} <= listed <= speakers)
            and all(entry["outcome"] in OUTCOMES and _is_share(entry["concern"]) for entry in summary)
            and all(peak["index"] in held and _are_triggers(peak["triggers"] or (), held) for peak in peaks)
        )
    except (AttributeError, KeyError, TypeError):
        return False
