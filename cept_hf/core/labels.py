"""Labels, their other names, and the words that stand for them at the mask."""

from collections.abc import Collection, Mapping, Sequence

from .conversation import InputError, name_key
from .records import Fields

IGNORED = -100  # the id of a label that is not known

BASIC_EMOTIONS = ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise")

# Table 1 of the CEPT paper.
LABEL_WORDS = {
    "anger": ["anger", "frustration", "irritation", "hostility"],
    "disgust": ["disgust", "revulsion", "nausea", "aversion"],
    "fear": ["fear", "anxiety", "apprehension", "nervousness"],
    "joy": ["joy", "happiness", "contentment", "satisfaction"],
    "sadness": ["sadness", "loss", "disappointment", "grief"],
    "surprise": ["surprise", "astonishment", "amazement"],
    "excited": ["excitement", "thrill", "exhilaration"],
    "frustrated": ["frustration", "disappointment", "dissatisfaction", "annoyance"],
    "neutral": ["neutral", "no_emotion"],
}

DISSATISFIED = "dissatisfied"  # MAIA's one label beside neutral, which is wider than our anger
EMOTION = "emotion"  # the first label set's name, beside those of the further sets
NO_ANSWER = "none"  # a further set's label that records give as null

# The further sets that training looks for in its data, and the words of their usual labels.
FURTHER_WORDS = {
    "reason": {
        "waiting": ["delay", "waiting", "late"],
        "fault": ["broken", "bugs", "quality"],
        "mistake": ["lost", "missing", "mistake"],
        "money": ["price", "billing", "money"],
        "refusal": ["denied", "unavailable", "policy"],
        "unhelpful": ["misunderstood", "support", "ignored"],
        "conduct": ["rude", "attitude", "lying"],
        "effort": ["complexity", "confusing", "difficult"],
        "safety": ["security", "danger", "fraud"],
        "dispute": ["disagreement", "argument"],
        "personal": ["personal", "life", "family"],
        "other": ["other", "unknown"],
    },
    "signal": {
        "legal": ["lawsuit", "lawyer", "court"],
        "leaving": ["leaving", "quitting", "goodbye"],
        "escalation": ["manager", "complaint", "supervisor"],
        "resolved": ["solved", "fixed", "resolved"],
        NO_ANSWER: ["none", "nothing"],
    },
}
UNPLEASANT_ONLY = ("reason",)

_OTHER_NAMES = {
    "anger": ["angry", "ang", "mad"],
    "disgust": ["disgusted"],
    "fear": ["fearful", "scared", "afraid"],
    "joy": ["happiness", "happy", "hap", "joyful"],
    "sadness": ["sad"],
    "surprise": ["surprised"],
    "excited": ["excitement", "exc"],
    "frustrated": ["frustration", "fru"],
    "neutral": ["no_emotion", "no emotion", "neu"],
}
ALIASES = {alias: label for label, aliases in _OTHER_NAMES.items() for alias in aliases}


def label_key(label: str) -> str:
    """What all spellings and aliases of one label share."""
    return ALIASES.get(name_key(label), name_key(label))


def mapped_label(label: str, label_map: Mapping[str, str] | None = None) -> str:
    """`label` in lower case, or what the user's map turns it into."""
    renames = {name_key(str(old)): name_key(new) for old, new in (label_map or {}).items()}
    return renames.get(name_key(label), name_key(label))


def known_label(label: str, labels: Collection[str]) -> str:
    """The one of `labels` that `label` names."""
    for spell in (name_key, label_key):
        for known in labels:
            if spell(known) == spell(label):
                return known
    raise InputError(
        f"the model does not know the label {label!r}. It knows: {', '.join(labels)}. "
        f"Correct the label, or map it with --label-map {label}=LABEL."
    )


def words_for(labels: Collection[str], given: Mapping[str, Sequence[str]] | None = None) -> dict[str, list[str]]:
    """Each label's words, sorted by label: the user's, else Table 1's, else the label's own name."""
    chosen = {known_label(label, labels): words for label, words in (given or {}).items()}
    return {
        label: list(chosen.get(label) or LABEL_WORDS.get(label_key(label)) or [label.replace("_", " ")])
        for label in sorted(labels)
    }


def further_words_for(
    set_name: str, labels: Collection[str], given: Mapping[str, Sequence[str]] | None = None
) -> dict[str, list[str]]:
    """As `words_for`, for the labels of a further set."""
    known = {**FURTHER_WORDS.get(set_name, {}), **(given or {})}
    return {label: list(known.get(label) or [label.replace("_", " ")]) for label in sorted(labels)}


def label_ids(turns: Sequence[Fields], labels: Sequence[str]) -> list[int]:
    """The index in `labels` of each turn's known emotion, or IGNORED."""
    return [labels.index(known_label(turn["emotion"], labels)) if turn.get("emotion") else IGNORED for turn in turns]


def further_label(turn: Fields, set_name: str) -> str | None:
    """The turn's known label in a further set."""
    value = turn.get(set_name)
    return name_key(value) or None if isinstance(value, str) else None


def scores_key(set_name: str) -> str:
    """Where a turn's record has the probability of each of this set's labels."""
    return "scores" if set_name == EMOTION else f"{set_name}_scores"
