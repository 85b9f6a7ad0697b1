"""Whether a newly trained model is better than the one that it started from, on the same conversations."""

from collections.abc import Sequence
from typing import Literal, TypedDict

import numpy as np

from ..core.conversation import Conversation
from ..core.labels import EMOTION, FURTHER_WORDS, NO_ANSWER, further_label, label_key, scores_key
from ..core.records import Fields
from .metrics import Array, bootstrap_interval

Verdict = Literal["better", "perhaps better", "no better"]

_FEWEST_CONVERSATIONS = 5


class Change(TypedDict):
    before: float
    after: float
    gain_interval: tuple[float, float]


def change_between(before: Array, after: Array) -> Change:
    """Each has a row a conversation: the numerator and the denominator of a score."""

    def scores(totals: Array) -> Array:
        return totals[:, 0] / np.maximum(totals[:, 1], 1)

    both = np.stack([before, after], axis=1)
    old, new = scores(both.sum(0)).tolist()
    low, high = bootstrap_interval(both, lambda totals: float(np.diff(scores(totals))[0]))
    if len(both) < _FEWEST_CONVERSATIONS:  # resampling so few says nothing
        low, high = -old, 1 - old
    return Change(before=old, after=new, gain_interval=(low, high))


def verdict(change: Change) -> Verdict:
    if change["after"] <= change["before"]:
        return "no better"
    return "better" if change["gain_interval"][0] > 0 else "perhaps better"


def label_changes(
    conversations: Sequence[Conversation], before: Sequence[Fields], after: Sequence[Fields]
) -> dict[str, Change]:
    """Micro F1 without neutral and none, for each set with known labels. The records have all scores."""
    changes = {}
    for name in (EMOTION, *FURTHER_WORDS):
        old, new = (np.array([_counts(*pair, name) for pair in zip(conversations, x)]) for x in (before, after))
        if new[:, 1].any():
            changes[name] = change_between(old, new)
    return changes


def _counts(conversation: Conversation, record: Fields, set_name: str) -> tuple[int, int]:
    """By the labels' names, so that the two models need not have the same ones."""
    hits = mentions = 0
    for known, predicted in zip(conversation["turns"], record["turns"]):
        scores = predicted.get(scores_key(set_name))
        if scores and (label := further_label(known, set_name)):
            true, said = label_key(label), label_key(max(scores, key=scores.get))
            named = [key for key in (true, said) if key not in ("neutral", NO_ANSWER)]
            mentions += len(named)
            hits += len(named) if true == said else 0
    return hits, mentions
