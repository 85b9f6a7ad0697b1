"""Labels that a user has corrected in our results. Such a label is known, and has no score."""

from collections.abc import Iterator, Mapping
from typing import cast

from cept_hf.core.conversation import Turn, name_key
from cept_hf.core.labels import label_key
from cept_hf.core.records import Fields, Record, has_summary, is_predicted, is_result
from cept_hf.core.valence import UNPLEASANT, stored_valences, valence_of

from ..outcomes.summary import with_summary
from .flips import label_changes, unsought_speakers, with_unsought


def edit_as_emotion(turn: Turn, saved_label: str | None) -> Turn:
    """`turn` with the label that it was saved with. If that was changed, the new one is its known `emotion`."""
    if not _differ(turn.get("label"), saved_label or ""):
        return {**turn, "label": turn.get("label") or saved_label}
    emotion = turn["emotion"] if _differ(turn.get("emotion"), saved_label or "") else turn["label"]
    return {**turn, "label": saved_label or emotion, "emotion": emotion, "score": None}


def edits_as_emotions(record: Fields) -> Fields:
    """`edit_as_emotion` for each turn whose `scores`, flips or peak show which label it was saved with."""
    saved_labels = dict(_labels_named(record))
    turns = []
    for place, turn in enumerate(record["turns"]):
        index = turn.get("index", place)
        saved_label = _scored_label(turn) or (isinstance(index, int) and saved_labels.get(index))
        turns.append(edit_as_emotion(turn, saved_label) if saved_label and is_result(turn) else turn)
    return {**record, "turns": turns}


def with_known_labels(record: Record) -> Record:
    """`record` with each `emotion` in place of a label that differs, and without the results that rested on that."""
    # `cept predict` keeps a known emotion beside its prediction, so there it is no edit while the score stands.
    is_explained = "flips" in record or has_summary(record)
    differing = [turn for turn in record["turns"] if _differ(turn.get("emotion"), turn["label"] or "")]
    edited = {turn["index"] for turn in differing if is_explained or turn["score"] is None}
    if not edited:
        return record
    unsought = unsought_speakers(record)
    turns = [_known(turn, record) if turn["index"] in edited else turn for turn in record["turns"]]
    record = cast(Record, {**record, "turns": turns})
    if "flips" in record:
        record["flips"] = [flip for flip in record["flips"] if not edited & {flip["index"], flip["previous_index"]}]
        # Only the trigger model could explain the flips that the edits make.
        new_flips = [turn for previous, turn in label_changes(record) if edited & {previous["index"], turn["index"]}]
        record = with_unsought(record, unsought | {name_key(turn["speaker"]) for turn in new_flips})
    if not has_summary(record):
        return record
    record["summary"] = [
        {**entry, "peak": None} if entry["peak"] and entry["peak"]["index"] in edited else entry
        for entry in record["summary"]
    ]
    return with_summary(record)


def _known(turn: Fields, record: Record) -> Turn:
    known = {key: value for key, value in turn.items() if key != "scores"} | {"label": turn["emotion"], "score": None}
    if "reason_label" in turn and valence_of(turn["emotion"], stored_valences(record)) != UNPLEASANT:
        known |= {"reason_label": None, "reason_score": None}
    return known


def _differ(label: object, saved_label: str) -> bool:
    return bool(label) and label_key(str(label)) != label_key(saved_label)


def _scored_label(turn: Turn) -> str | None:
    """The label to which the turn's `scores` give its `score`, if that is not its own."""
    scores = turn["scores"] if isinstance(turn.get("scores"), dict) and is_predicted(turn) else {}
    labels = [label for label, score in scores.items() if score == turn["score"]]
    return labels[0] if labels and turn["label"] not in labels else None


def _labels_named(record: Fields) -> Iterator[tuple[int, str]]:
    """The index and label of each turn that a flip or a peak names. Nothing has checked them yet."""
    flips = record["flips"] if isinstance(record.get("flips"), list) else []
    peaks = [entry["peak"] for entry in record["summary"]] if has_summary(record) else []
    for result in (*flips, *peaks):
        for prefix in ("", "previous_") if isinstance(result, Mapping) else ():
            index, label = result.get(f"{prefix}index"), result.get(f"{prefix}label")
            if isinstance(index, int) and isinstance(label, str):
                yield index, label
