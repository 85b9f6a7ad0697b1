"""Giving each turn one label: its known emotion, else an earlier prediction, else a new one."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from cept_hf.core.conversation import InputError, Turn, has_words
from cept_hf.core.labels import (
    FURTHER_WORDS,
    NO_ANSWER,
    UNPLEASANT_ONLY,
    further_label,
    known_label,
    label_key,
    scores_key,
)
from cept_hf.core.records import (
    RESULT_KEYS,
    Fields,
    TurnRecord,
    Valence,
    is_predicted,
    is_record,
    is_result,
    turn_record,
)
from cept_hf.core.valence import UNPLEASANT, valence_of

from .flips import require_speakers


def needs_prediction(turn: Turn) -> bool:
    return not turn.get("emotion") and not is_predicted(turn) and has_words(turn)


def lacks_further_labels(turn: Turn) -> bool:
    """Whether the turn's emotion is known, but its reason or signal has to be predicted."""
    if not turn.get("emotion") or not has_words(turn):
        return False
    return not is_result(turn) or label_key(str(turn["label"])) != label_key(turn["emotion"])


def known_labels(turns: Sequence[Turn], model_labels: Callable[[], Sequence[str]]) -> list[str | None]:
    """Each turn's known emotion. Beside predictions it must be one of the model's, or `happy` to `joy` would flip."""
    require_speakers(turns)
    known = [turn.get("emotion") for turn in turns]
    if not any(known) or all(label or not has_words(turn) for label, turn in zip(known, turns)):
        return known
    predicts = any(map(needs_prediction, turns))
    for index, (label, turn) in enumerate(zip(known, turns)):
        # An earlier run has already matched it to the labels of the model that predicted the rest.
        matched = not predicts and is_result(turn) and turn["score"] is None
        try:
            if label and matched and label_key(label) == label_key(str(turn["label"])):
                known[index] = turn["label"]
            elif label:
                known[index] = known_label(label, model_labels())
        except InputError as error:
            raise InputError(f"turn {index}: some turns have no emotion and must be predicted, but {error}") from None
    return known


def labelled_turn(
    index: int, turn: Turn, known: str | None, predicted: Fields | None, valences: Mapping[str, Valence]
) -> TurnRecord:
    """A turn's record, with its `known` label, else its earlier prediction, else the one just `predicted`."""
    # Only a turn with nothing in it can have none of the three.
    results: Turn = {"label": known or "neutral", "score": None, "truncated": False}
    if known:
        results |= _further_labels(turn, predicted, valence_of(known, valences) == UNPLEASANT)
    elif is_predicted(turn):
        results |= {key: value for key, value in turn.items() if key in RESULT_KEYS and key != "index"}
        results["truncated"] = str(results["truncated"]).lower() == "true"  # a CSV gives it back as text
    elif predicted:
        kept = RESULT_KEYS - {"index", "scores", "reason_scores", "signal_scores"}
        results |= {key: value for key, value in predicted.items() if key in kept}
    # A turn that is already one of our records has nothing to pass through under those names.
    rest = {key: value for key, value in turn.items() if key not in RESULT_KEYS} if is_result(turn) else turn
    return turn_record(index, rest, results)


def _further_labels(turn: Turn, predicted: Fields | None, is_unpleasant: bool) -> Turn:
    """Beside a known emotion: the known reason and signal if we or the model have them, else the predicted ones."""
    results: Turn = {}
    for name, usual_labels in FURTHER_WORDS.items():
        label: str | None = further_label(turn, name)
        scores = (predicted or {}).get(scores_key(name), {})
        if label in usual_labels or label in scores:
            score = None
        elif scores:
            label, score = next(iter(scores.items()))
        elif is_result(turn) and f"{name}_label" in turn:
            label, score = turn[f"{name}_label"] or None, turn.get(f"{name}_score")
        else:
            continue
        applies = label != NO_ANSWER and (is_unpleasant or name not in UNPLEASANT_ONLY)
        results[f"{name}_label"], results[f"{name}_score"] = (label, score) if applies else (None, None)
    return results


def earlier_source(conversation: object, turns: Iterable[Fields]) -> str:
    """Where the labels came from, if no model had to run."""
    if not any(map(is_predicted, turns)):
        return "the input"
    models = conversation.get("models") if is_record(conversation) else None
    return (isinstance(models, Mapping) and models.get("emotions")) or "an earlier prediction"
