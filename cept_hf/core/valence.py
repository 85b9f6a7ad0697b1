"""Whether a label is pleasant. One that nothing speaks for has no valence, and nothing is rated by it."""

import logging
from collections.abc import Collection, Mapping
from typing import Final, Protocol

from .conversation import InputError, name_key
from .labels import label_key
from .records import Fields, Record, Valence

logger = logging.getLogger(__name__)

PLEASANT: Final = "pleasant"
UNPLEASANT: Final = "unpleasant"
NEUTRAL: Final = "neutral"
MIXED: Final = "mixed"  # a feeling that can go either way, such as surprise
DECLARABLE: tuple[Valence, ...] = (UNPLEASANT, PLEASANT, NEUTRAL)

# A whole record's key for the valences that an option or a checkpoint gave.
VALENCES_KEY: Final = "label_valences"

HOSTILE_WORDS = frozenset(
    "aggressive anger annoyance annoyed contempt disgust enraged exasperated exasperation frustrated furious fury hate "
    "hostile hostility indignant irate irritated irritation outrage outraged rage resentful resentment".split()
)
_WORDS: dict[Valence, frozenset[str]] = {
    UNPLEASANT: HOSTILE_WORDS.union(
        "anxiety anxious apprehension apprehensive ashamed bored boredom confused confusion depressed despair "
        "devastated disappointed disappointment disapproval discouraged displeased dissatisfaction dissatisfied "
        "distress distressed embarrassed embarrassment fear grief guilt guilty hurt jealous lonely negative nervous "
        "nervousness panic regret remorse sadness shame stress stressed terrified unhappy unpleasant unsatisfied upset "
        "worried worry".split()
    ),
    PLEASANT: frozenset(
        "admiration amused amusement appreciation appreciative approval caring cheerful confident content contentment "
        "delight delighted enthusiasm enthusiastic excited glad grateful gratitude hope hopeful impressed joy love "
        "optimism optimistic peaceful pleasant pleased pleasure positive powerful pride proud reassured relief "
        "relieved satisfaction satisfied thankful".split()
    ),
    NEUTRAL: frozenset("calm neutral none".split()),
    MIXED: frozenset("amazement anticipation astonishment curiosity curious mixed realization surprise".split()),
}
_KNOWN = {word: valence for valence, words in _WORDS.items() for word in words}


class HasLabelWords(Protocol):
    label_words: dict[str, list[str]] | None


def valence_of(label: str | None, declared: Mapping[str, Valence]) -> Valence | None:
    """`pleasant`, `unpleasant`, `neutral`, `mixed`, or None if neither `declared` nor a known emotion word says."""
    key = label_key(label or NEUTRAL)
    return declared.get(key) or _KNOWN.get(key)


def declared_valences(**labels: Collection[str] | str | None) -> dict[str, Valence]:
    """Each label's valence, from lists such as `unpleasant=["impatient"]`."""
    declared: dict[str, Valence] = {}
    for valence in DECLARABLE:
        named = labels.get(valence)
        for label in [named] if isinstance(named, str) else named or ():
            if (first := declared.setdefault(label_key(label), valence)) != valence:
                raise InputError(f"the label {label!r} is named as both {first} and {valence}. Name it once.")
    return declared


def checkpoint_valences(config: HasLabelWords) -> dict[str, Valence]:
    """What a `CeptConfig` adds to the known words: by its own lists, else by a label's words where they agree."""
    by_words = {}
    for label, words in (config.label_words or {}).items():
        valences = {_KNOWN[key] for key in map(label_key, words) if key in _KNOWN}
        if label_key(label) not in _KNOWN and len(valences) == 1:
            by_words[label_key(label)] = valences.pop()
    named = declared_valences(**{valence: getattr(config, f"{valence}_labels", None) for valence in DECLARABLE})
    return {key: valence for key, valence in (by_words | named).items() if _KNOWN.get(key) != valence}


def stored_valences(record: Fields) -> dict[str, Valence]:
    stored = record.get(VALENCES_KEY)
    pairs = stored.items() if isinstance(stored, Mapping) else ()
    return {label_key(str(label)): valence for label, valence in pairs if valence in (*DECLARABLE, MIXED)}


def with_valences(record: Record, declared: Mapping[str, Valence]) -> Record:
    """`record` with `declared` over the valences that it holds, so that saved results keep their meaning."""
    valences = stored_valences(record) | dict(declared)
    return {**record, VALENCES_KEY: valences} if valences else record


def unrated_labels(record: Fields) -> list[str]:
    """The labels of a whole record that have no valence, as it spells them."""
    declared = stored_valences(record)
    labels = {name_key(turn["label"]): turn["label"] for turn in record["turns"] if turn["label"]}
    return [label for label in labels.values() if valence_of(label, declared) is None]


def warn_of_unrated(record: Fields, said: set[str]) -> None:
    """Say which of a record's labels have no valence. `said` gathers them, so that each is named once."""
    if new := [label for label in unrated_labels(record) if name_key(label) not in said]:
        said.update(map(name_key, new))
        logger.warning(
            "nothing says whether these labels are pleasant, so no outcome counts them: %s. Name each with "
            "--unpleasant, --pleasant or --neutral (in Python: unpleasant=, pleasant=, neutral=).",
            ", ".join(new),
        )
