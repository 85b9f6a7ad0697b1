"""Giving each turn one label: its known emotion, else an earlier prediction, else a new one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from cept_hf.core.conversation import InputError, Turn, has_words, is_record, turn_record
from cept_hf.core.labels import known_label, label_key

from .flips import require_speakers

_RESULT_KEYS = ("index", "label", "score", "truncated", "scores")


def is_predicted(turn: Turn) -> bool:
    return isinstance(turn.get("label"), str) and isinstance(turn.get("score"), int | float)


def _is_result(turn: Turn) -> bool:
    return is_predicted(turn) or ("label" in turn and "score" in turn and turn["score"] is None)


def needs_prediction(turn: Turn) -> bool:
    return not turn.get("emotion") and not is_predicted(turn) and has_words(turn)


def known_labels(turns: Sequence[Turn], model_labels: Callable[[], Sequence[str]]) -> list[str | None]:
    """Each turn's known emotion. Beside predictions it must be one of the model's, or `happy` to `joy` would flip."""
    require_speakers(turns)
    known = [turn.get("emotion") for turn in turns]
    if not any(known) or all(label or not has_words(turn) for label, turn in zip(known, turns)):
        return known
    predicts = any(map(needs_prediction, turns))
    for index, (label, turn) in enumerate(zip(known, turns)):
        # An earlier run has already matched it to the labels of the model that predicted the rest.
        matched = not predicts and _is_result(turn) and turn["score"] is None
        try:
            if label and matched and label_key(label) == label_key(str(turn["label"])):
                known[index] = turn["label"]
            elif label:
                known[index] = known_label(label, model_labels())
        except InputError as error:
            raise InputError(f"turn {index}: some turns have no emotion and must be predicted, but {error}") from None
    return known


def labelled_turn(index: int, turn: Turn, known: str | None, predicted: Turn | None) -> Turn:
    """A turn's record, with its `known` label, else its earlier prediction, else the one just `predicted`."""
    # Only a turn with nothing in it can have none of the three.
    results: dict[str, Any] = {"label": known or "neutral", "score": None, "truncated": False}
    if not known and (source := turn if is_predicted(turn) else predicted):
        results |= {key: source[key] for key in _RESULT_KEYS[1:] if key in source}
        results["truncated"] = str(results["truncated"]).lower() == "true"  # a CSV gives it back as text
    # A turn that is already one of our records has nothing to pass through under those names.
    rest = {key: value for key, value in turn.items() if key not in _RESULT_KEYS} if _is_result(turn) else turn
    return turn_record(index, rest, **results)


def earlier_source(given: Any, turns: Iterable[Turn]) -> str:
    """Where the labels came from, if no model had to run."""
    if not any(map(is_predicted, turns)):
        return "the input"
    models = given.get("models") if is_record(given) else None
    return (isinstance(models, Mapping) and models.get("emotions")) or "an earlier prediction"
