"""From labelled conversations to training batches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datasets import Dataset

from ..batching import padded
from ..conversation import InputError, Turn, turns_of
from ..label_words import known_label
from ..modeling_cept import IGNORED
from ..processing_cept import CeptProcessor


def label_ids(turns: Sequence[Turn], labels: Sequence[str]) -> list[int]:
    """The index in `labels` of each turn's known emotion, or IGNORED."""
    return [labels.index(known_label(turn["emotion"], labels)) if turn.get("emotion") else IGNORED for turn in turns]


def encode_conversations(conversations: Iterable[Any], processor: CeptProcessor, labels: Sequence[str]) -> Dataset:
    """A row for each prompt that has a labelled turn. Turns with no `emotion` are context."""
    rows = []
    for conversation in conversations:
        turns = turns_of(conversation)
        ids = label_ids(turns, labels)
        for prompt in processor.prompts(turns, processor.future_turns):
            own = [ids[index] for index in prompt["turn_indices"]]
            if any(label != IGNORED for label in own):
                rows.append({**prompt, "labels": own})
    if not rows:
        raise InputError('no turn has a known label. Give turns an "emotion" key, or tables an emotion column.')
    return Dataset.from_list(rows).remove_columns(["turn_indices", "truncated"])


@dataclass
class CeptCollator:
    """Pads the rows of `encode_conversations`.

    Args:
        live: no turn sees a later one, whatever the processor's `future_turns`.
    """

    processor: CeptProcessor
    live: bool = False

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        batch = self.processor.pad(rows, live=self.live or self.processor.future_turns == 0)
        return {**batch, "labels": padded([row["labels"] for row in rows], IGNORED)}
