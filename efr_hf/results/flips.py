"""What a record holds of its conversation: which turns, and whose flips."""

from cept_hf.core.conversation import name_key
from cept_hf.core.labels import label_key
from cept_hf.core.records import Fields, Record, has_summary

from ..flips import name_keys, with_previous


def turn_at(record: Record, index: int) -> Fields:
    """The turn with that index, or a blank one if it is before those that the record holds."""
    place = index - record["turns"][0]["index"]
    return record["turns"][place] if place >= 0 else {"index": index, "speaker": None, "text": ""}


def label_changes(record: Record) -> list[tuple[Fields, Fields]]:
    """Each turn whose label differs from its speaker's previous one, after that previous turn."""
    turns = record["turns"]
    labels = [label_key(turn["label"] or "") for turn in turns]
    pairs = [(before, now) for now, before in with_previous(turns) if before is not None]
    return [(turns[before], turns[now]) for before, now in pairs if labels[now] != labels[before]]


def unsought_speakers(record: Record) -> set[str]:
    """The `name_key` of each speaker whose flips were not looked for."""
    speakers = {name_key(turn["speaker"]) for turn in record["turns"]}
    if "flips" not in record:
        return speakers
    if has_summary(record) or "flip_speakers" in record:
        return speakers - name_keys(record.get("flip_speakers", speakers))
    # Results without a summary do not say, but the labels show who has flips.
    changed = {name_key(turn["speaker"]) for _, turn in label_changes(record)}
    return changed - {name_key(turn_at(record, flip["index"])["speaker"]) for flip in record["flips"]}


def with_unsought(record: Record, unsought: set[str]) -> Record:
    """`record`, saying that the flips of the speakers with these `name_key`s were not looked for."""
    if not unsought:
        return record
    names = {name_key(turn["speaker"]): turn["speaker"] for turn in record["turns"]}
    return {**record, "flip_speakers": [name for key, name in names.items() if key not in unsought]}
