"""From labelled conversations to training batches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence

from ..batching import padded
from ..conversation import InputError, Turn, turns_of
from ..label_words import known_label, label_key
from ..modeling_cept import IGNORED
from ..processing_cept import CeptProcessor

TEACHER_SCORES = "teacher_scores"  # a turn's key for the probabilities that it is trained towards


def label_ids(turns: Sequence[Turn], labels: Sequence[str]) -> list[int]:
    """The index in `labels` of each turn's known emotion, or IGNORED."""
    return [labels.index(known_label(turn["emotion"], labels)) if turn.get("emotion") else IGNORED for turn in turns]


def encode_conversations(conversations: Iterable[Any], processor: CeptProcessor, labels: Sequence[str]) -> Dataset:
    """A row for each prompt that has a labelled turn. Turns with no `emotion` are context."""
    rows = []
    all_turns = [turns_of(conversation) for conversation in conversations]
    has_teacher = any(turn.get(TEACHER_SCORES) for turns in all_turns for turn in turns)
    for turns in all_turns:
        ids = label_ids(turns, labels)
        for prompt in processor.prompts(turns, processor.future_turns):
            own = [ids[index] for index in prompt["turn_indices"]]
            if any(label != IGNORED for label in own):
                rows.append({**prompt, "labels": own})
                if has_teacher:
                    rows[-1]["targets"] = [_target(turns[i], ids[i], labels) for i in prompt["turn_indices"]]
    if not rows:
        raise InputError('no turn has a known label. Give turns an "emotion" key, or tables an emotion column.')
    return Dataset.from_list(rows).remove_columns(["turn_indices", "truncated"])


def _target(turn: Turn, label_id: int, labels: Sequence[str]) -> list[float]:
    if scores := turn.get(TEACHER_SCORES):
        return [scores.get(label_key(label), 0.0) for label in labels]
    return [float(number == label_id) for number in range(len(labels))]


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
        if "targets" in rows[0]:
            batch["targets"] = pad_sequence([torch.tensor(row["targets"]) for row in rows], batch_first=True)
        return {**batch, "labels": padded([row["labels"] for row in rows], IGNORED)}
