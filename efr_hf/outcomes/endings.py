"""How a conversation ended, as a whole and for each of those who had a part in it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cept_hf.core.conversation import has_words, name_key
from cept_hf.core.records import Entry, Outcome, Record, TurnRecord
from cept_hf.core.valence import VALENCES_KEY, stored_valences

from .summary import judged, summarise


class Ending(NamedTuple):
    """All that a breakdown counts of one conversation."""

    outcome: Outcome = "calm"
    arrived_upset: bool = False
    reason: str | None = None
    signals: tuple[str, ...] = ()

    @property
    def became_upset(self) -> bool:
        return self.outcome in ("upset", "recovered") and not self.arrived_upset


def ending_of(summary: Sequence[Entry]) -> Ending:
    """That of the customer who fared worst, with the signals of them all."""
    if not (customers := judged(summary)):
        return Ending()
    worst = customers[0]
    signals = dict.fromkeys(signal for entry in customers for signal in entry["signals"])
    return Ending(worst["outcome"], worst["arrived_upset"], worst["reason"], tuple(signals))


def staff_arrivals(record: Record, summary: Sequence[Entry]) -> dict[str, int]:
    """The name of each of the staff, and the index of the turn at which they came in."""
    names = {name_key(entry["speaker"]): entry["speaker"] for entry in summary if entry["staff"]}
    arrivals: dict[str, int] = {}
    for turn in record["turns"]:
        if (name := names.get(name_key(turn["speaker"]))) and name not in arrivals and has_words(turn):
            arrivals[name] = turn["index"]
    return arrivals


def endings_from(record: Record, summary: Sequence[Entry], arrivals: Mapping[str, int]) -> dict[str, Ending]:
    """For each name, the ending as from the index at which it came in: a customer who was upset by then arrived so."""
    whole = ending_of(summary)
    endings = dict.fromkeys(arrivals, whole)
    if whole.outcome not in ("upset", "recovered"):
        return endings
    customer = name_key(judged(summary)[0]["speaker"])
    turns = [turn for turn in record["turns"] if name_key(turn["speaker"]) == customer]
    for name, index in arrivals.items():
        if earlier := [turn for turn in turns if turn["index"] < index]:
            so_far = _ending_of_turns(record, earlier).outcome
            ending = _ending_of_turns(record, turns[len(earlier) :]) if so_far == "recovered" else whole
            endings[name] = ending._replace(arrived_upset=so_far == "upset")
    return endings


def _ending_of_turns(record: Record, turns: list[TurnRecord]) -> Ending:
    return ending_of(summarise({"id": None, "turns": turns, VALENCES_KEY: stored_valences(record)}, staff=[]))
