"""From labelled conversations to training batches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence

from ..core.conversation import InputError, Turn, turns_of
from ..core.labels import IGNORED, further_label, known_label, label_ids, label_key
from ..pipelines.batching import padded
from ..processing_cept import CeptProcessor

TEACHER_SCORES = "teacher_scores"  # a turn's key for the probabilities that it is trained towards


def encode_conversations(
    conversations: Iterable[Any],
    processor: CeptProcessor,
    labels: Sequence[str],
    further_labels: Mapping[str, Sequence[str]] | None = None,
) -> Dataset:
    """A row for each prompt that has a labelled turn. Turns with no label are context.

    Args:
        labels: the model's `config.labels`.
        further_labels: its `config.further_labels`, to train those sets too, from the turns' keys of the same names.
    """
    rows = []
    all_turns = [turns_of(conversation) for conversation in conversations]
    has_teacher = any(turn.get(TEACHER_SCORES) for turns in all_turns for turn in turns)
    for turns in all_turns:
        ids = label_ids(turns, labels)
        for prompt in processor.prompts(turns, processor.future_turns):
            indices = prompt["turn_indices"]
            row: dict[str, Any] = {**prompt, "labels": [ids[index] for index in indices]}
            if has_teacher:
                row["targets"] = [_target(turns[index], ids[index], labels) for index in indices]
            if further_labels:
                row["further_targets"] = [_further_target(turns[index], further_labels) for index in indices]
            if any(label != IGNORED for label in row["labels"]) or any(map(any, row.get("further_targets", ()))):
                rows.append(row)
    if not rows:
        raise InputError('no turn has a known label. Give turns an "emotion" key, or tables an emotion column.')
    return Dataset.from_list(rows).remove_columns(["turn_indices", "truncated"])


def _target(turn: Turn, label_id: int, labels: Sequence[str]) -> list[float]:
    if scores := turn.get(TEACHER_SCORES):
        return [scores.get(label_key(label), 0.0) for label in labels]
    return [float(number == label_id) for number in range(len(labels))]


def _further_target(turn: Turn, further_labels: Mapping[str, Sequence[str]]) -> list[float]:
    target = []
    for set_name, labels in further_labels.items():
        named = further_label(turn, set_name)
        known = known_label(named, labels) if named else None
        target += [float(label == known) for label in labels]
    return target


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
        for key in rows[0].keys() & {"targets", "further_targets"}:
            batch[key] = pad_sequence([torch.tensor(row[key]) for row in rows], batch_first=True)
        return {**batch, "labels": padded([row["labels"] for row in rows], IGNORED)}
