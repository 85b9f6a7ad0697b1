"""The records that the pipelines return, and the one place that tells what kind a record is.

Beside the fields here, a turn's record and a whole record carry the keys that the user's input had.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NotRequired, TypedDict, TypeGuard, cast

Fields = Mapping[str, Any]  # a turn or a conversation, with whatever keys it has

Outcome = Literal["upset", "recovered", "calm", "pleased"]
Valence = Literal["pleasant", "unpleasant", "neutral", "mixed"]


class TurnRecord(TypedDict):
    index: int
    speaker: str | None
    text: str
    label: str
    score: float | None  # None where the label is known, and no prediction
    truncated: bool
    scores: NotRequired[dict[str, float]]
    reason_label: NotRequired[str | None]
    reason_score: NotRequired[float | None]
    signal_label: NotRequired[str | None]
    signal_score: NotRequired[float | None]


class Trigger(TypedDict):
    index: int
    score: float
    agreement: NotRequired[float]  # a CSV file does not keep it


class TriggerFields(TypedDict, total=False):
    """What the trigger model adds to a flip."""

    triggers: list[Trigger]
    converged: bool
    num_samples: int
    reasoning: str


class Flip(TriggerFields):
    index: int
    previous_index: int
    speaker: str | None
    previous_label: str
    label: str


class Peak(TypedDict):
    """A speaker's most unpleasant turn."""

    index: int
    label: str
    triggers: list[Trigger] | None  # None where they were not looked for


class Entry(TypedDict):
    """How a conversation went for one speaker."""

    speaker: str | None
    staff: bool
    outcome: Outcome
    concern: float
    peak: Peak | None
    reason: str | None
    signals: list[str]
    arrived_upset: bool
    caused_by: str | None


class Record(TypedDict):
    """A whole conversation's results."""

    id: object
    turns: list[TurnRecord]
    models: NotRequired[dict[str, str]]
    flips: NotRequired[list[Flip]]
    summary: NotRequired[list[Entry]]
    label_valences: NotRequired[dict[str, Valence]]  # those that an option or a checkpoint gave
    flip_speakers: NotRequired[list[str | None]]  # whose flips were looked for, where not everyone's were


# A turn's keys that hold results. The input's own come out as `input_NAME`.
RESULT_KEYS = frozenset({*TurnRecord.__annotations__, "reason_scores", "signal_scores"} - {"speaker", "text"})
_OLDEST_ENTRY_KEYS = {"speaker", "staff", "outcome", "concern", "peak"}


def is_record(conversation: object) -> TypeGuard[Fields]:
    """Whether a conversation is `{"id", "turns"}`, and no bare list of turns."""
    return isinstance(conversation, Mapping) and "turns" in conversation


def is_chat_record(value: object) -> bool:
    """Whether a conversation is `{"id", "messages"}`, as chat APIs have it."""
    return isinstance(value, Mapping) and isinstance(value.get("messages"), list) and not {"turns", "text"} & {*value}


def is_one_conversation(inputs: object) -> bool:
    """Tell a list of turns, or `{"id", "turns"}`, from a collection of conversations."""
    if isinstance(inputs, Mapping | str | bytes) or not isinstance(inputs, Iterable):
        return True
    if not isinstance(inputs, list | tuple):
        return False
    return not inputs or not (isinstance(inputs[0], list | tuple) or is_record(inputs[0]))


def is_predicted(turn: Fields) -> bool:
    return isinstance(turn.get("label"), str) and isinstance(turn.get("score"), int | float)


def is_result(turn: Fields) -> bool:
    """Whether a turn is one of our records: a prediction, or a known label with a null score."""
    return is_predicted(turn) or ("label" in turn and "score" in turn and turn["score"] is None)


def has_summary(record: Fields) -> bool:
    """Whether a record's `summary` is ours. A ticket may have come with its own."""
    summary = record.get("summary")
    return isinstance(summary, list) and all(isinstance(x, Mapping) and x.keys() >= _OLDEST_ENTRY_KEYS for x in summary)


def turn_record(index: int, turn: Fields, results: Fields) -> TurnRecord:
    """A turn's record. The turn's other keys pass through, as `input_NAME` where the name is taken."""
    record = {"index": index, "speaker": turn["speaker"], "text": turn["text"], **results}
    for key, value in turn.items():
        if key not in ("speaker", "text"):
            name = key
            while name in record or name in RESULT_KEYS or (name != key and name in turn):
                name = f"input_{name}"
            record[name] = value
    return cast(TurnRecord, record)


def whole_record(conversation: Fields, turns: list[TurnRecord], models: Mapping[str, str]) -> Record:
    """Flips and a summary found earlier are dropped, since they rest on the earlier labels."""
    earlier = {"flips", "models", "flip_speakers"}
    if conversation.get("summary") and has_summary(conversation):
        earlier.add("summary")
    kept = {key: value for key, value in conversation.items() if key not in earlier}
    return cast(Record, {"id": None, **kept, "turns": turns, "models": dict(models)})
