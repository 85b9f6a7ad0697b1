"""Which labels a run ends with, and what keeps a model from forgetting those that the data lacks."""

import logging
import random
from collections import Counter
from collections.abc import Collection, Sequence

from ..core.conversation import Conversation, InputError
from ..core.labels import BASIC_EMOTIONS, EMOTION, FURTHER_WORDS, NO_ANSWER, further_label, label_key
from ..corpora import load_split

logger = logging.getLogger(__name__)

LabelSets = dict[str, list[str]]  # `emotion`, and the further sets

_MAX_FURTHER_LABELS = 50


def learnable_sets(conversations: Sequence[Conversation]) -> list[str]:
    """The further sets whose columns hold labels, and neither free text nor one value throughout."""
    turns, names = [turn for conversation in conversations for turn in conversation["turns"]], []
    for name, usual in FURTHER_WORDS.items():
        labels = {label for turn in turns if (label := further_label(turn, name))}
        if labels <= usual.keys() or 2 <= len(labels) <= _MAX_FURTHER_LABELS:
            names.append(name)
        else:
            message = "the %s column is not learned: it has %d different values, and a label set has 2 to %d."
            logger.warning(message, name, len(labels), _MAX_FURTHER_LABELS)
    return names


def final_label_sets(conversations: Sequence[Conversation], earlier: LabelSets) -> LabelSets:
    """The labels in the data and, where that mostly uses them, all of the `earlier` ones."""
    turns = [turn for conversation in conversations for turn in conversation["turns"]]
    sets = {}
    for name in (EMOTION, *FURTHER_WORDS):
        spellings = [turn.get(name) if name == EMOTION else further_label(turn, name) for turn in turns]
        sets[name] = _merged(Counter(filter(None, spellings)), earlier.get(name, []))
    if len(sets[EMOTION]) < 2:
        raise InputError(f"training needs at least two labels, but the data has only {sets[EMOTION][0]!r}.")
    return {name: labels for name, labels in sets.items() if len(labels) > 1}


def _merged(counts: Counter[str], earlier: Sequence[str]) -> list[str]:
    """One spelling of each label. Data that mostly has new labels brings a set of its own."""
    spelt = {label_key(label): label for label in sorted(counts, reverse=True)}
    known = {label_key(label): label for label in earlier}
    telling = {label: count for label, count in counts.items() if label_key(label) not in ("neutral", NO_ANSWER)}
    new = sum(count for label, count in telling.items() if label_key(label) not in known)
    return sorted((spelt if 2 * new > sum(telling.values()) else spelt | known).values())


def replayed(corpus: str, turns: float, earlier: LabelSets, final: LabelSets, seed: int) -> list[Conversation]:
    """About this many turns of our own corpus, with labels only for the sets that the model has and keeps."""
    kept = [name for name, labels in earlier.items() if set(labels) <= set(final.get(name, labels))]
    usual: dict[str, Collection[str]] = {EMOTION: BASIC_EMOTIONS, **FURTHER_WORDS}
    kept = [name for name in kept if name in usual and set(usual[name]) <= set(earlier[name])]
    conversations = load_split(corpus, "train") if kept and turns else []
    chosen: list[Conversation] = []
    for conversation in random.Random(seed).sample(conversations, len(conversations)):
        if turns <= 0:
            break
        turns -= len(conversation["turns"])
        keys = ("speaker", "text", *kept)
        chosen.append(
            {"id": conversation["id"], "turns": [{k: t[k] for k in keys if k in t} for t in conversation["turns"]]}
        )
    return chosen
