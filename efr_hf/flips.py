"""Finding the turns at which a speaker's emotion changes."""

from collections.abc import Collection, Iterator, Sequence

from cept_hf.core.conversation import InputError, has_words, name_key, turns_of
from cept_hf.core.labels import label_key
from cept_hf.core.records import Fields, Flip


def label_of(turn: Fields) -> str | None:
    """The turn's known emotion, else its predicted one."""
    return turn.get("emotion") or turn.get("label")


def name_keys(names: Collection[str | None] | str | None) -> set[str]:
    return {name_key(name and str(name)) for name in ([names] if isinstance(names, str) else names or ())}


def with_previous(turns: Sequence[Fields]) -> Iterator[tuple[int, int | None]]:
    """The index of each turn with words, and that of the same speaker's previous one."""
    latest: dict[str, int] = {}
    for index, turn in enumerate(turns):
        if has_words(turn):
            speaker = name_key(turn["speaker"])
            yield index, latest.get(speaker)
            latest[speaker] = index


def require_speakers(turns: Sequence[Fields]) -> None:
    for index, turn in enumerate(turns):
        if has_words(turn) and turn["speaker"] is None:
            raise InputError(
                f"turn {index} has no speaker, and a flip is a change in one speaker's emotion. Add speakers "
                "(--speaker-column names a table's column), or use `cept predict` for emotions alone."
            )


def find_flips(
    conversation: Sequence[Fields] | Fields, min_flip_score: float = 0.0, speakers: Collection[str] | str | None = None
) -> list[Flip]:
    """Each turn whose emotion differs from the same speaker's previous turn.

    Args:
        conversation: turns that have an `emotion` or a `label`.
        min_flip_score: leave out a flip if either of its turns was predicted with a lower score.
        speakers: keep only these speakers' flips.

    Returns:
        A record a flip, without triggers.

    Example:
        >>> turns = [{"speaker": "Ann", "text": "Hi", "emotion": label} for label in ("joy", "anger")]
        >>> find_flips(turns)
        [{'index': 1, 'previous_index': 0, 'speaker': 'Ann', 'previous_label': 'joy', 'label': 'anger'}]
    """
    turns = turns_of(conversation)
    require_speakers(turns)
    wanted = name_keys(speakers)
    flips = []
    for index, previous in with_previous(turns):
        turn = turns[index]
        if not label_of(turn):
            raise InputError(f'turn {index} has no "emotion" or "label". pipeline("emotion-flip") predicts them.')
        if previous is None or (wanted and name_key(turn["speaker"]) not in wanted):
            continue
        before, after = str(label_of(turns[previous])), str(label_of(turn))
        if label_key(before) != label_key(after) and min(score_of(turns[previous]), score_of(turn)) >= min_flip_score:
            speaker = turn["speaker"]
            flips.append(
                Flip(index=index, previous_index=previous, speaker=speaker, previous_label=before, label=after)
            )
    return flips


def score_of(turn: Fields) -> float:
    """The score of the turn's label: 1 if it is known."""
    return 1.0 if turn.get("emotion") or turn.get("score") is None else turn["score"]
