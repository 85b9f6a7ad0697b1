"""From labelled conversations to training batches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence

from ..core.conversation import Conversation, InputError, Turn, turns_of
from ..core.labels import EMOTION, IGNORED, further_label, known_label, label_ids, label_key
from ..pipelines.batching import padded
from ..processing_cept import CeptProcessor
from ..prompts.layouts import Prompt
from .adapter_trainer import Batch, Row

TEACHER_SCORES = "teacher_scores"  # a turn's key for the probabilities that it is trained towards, by label set


def encode_conversations(
    conversations: Iterable[Conversation | Sequence[Turn]],
    processor: CeptProcessor,
    labels: Sequence[str],
    further_labels: Mapping[str, Sequence[str]] | None = None,
) -> Dataset:
    """A row for each prompt that has a labelled turn. Turns with no label are context.

    Args:
        conversations: lists of turns, or `{"id", "turns"}`. A turn's label is its `emotion`.
        processor: the model's processor, which builds the prompts.
        labels: the model's `config.labels`.
        further_labels: its `config.further_labels`, to train those sets too, from the turns' keys of the same names.

    Returns:
        The rows, for `CeptCollator`.

    Example:
        >>> rows = encode_conversations(read_conversations("tickets.csv"), processor, model.config.labels)
    """
    rows = []
    all_turns = [turns_of(conversation) for conversation in conversations]
    has_teacher = any(turn.get(TEACHER_SCORES) for turns in all_turns for turn in turns)
    for turns in all_turns:
        ids = label_ids(turns, labels)
        for prompt in processor.prompts(turns, processor.future_turns):
            indices = prompt["turn_indices"]
            prompt_labels = [ids[index] for index in indices]
            row = {**prompt, "labels": prompt_labels}
            has_label = any(label != IGNORED for label in prompt_labels)
            if has_teacher:
                row["targets"] = [_target(turns[index], ids[index], labels) for index in indices]
            if further_labels:
                further_targets = [_further_target(turns[index], further_labels) for index in indices]
                row["further_targets"] = further_targets
                has_label = has_label or any(map(any, further_targets))
            if has_label:
                rows.append(row)
    if not rows:
        raise InputError('no turn has a known label. Give turns an "emotion" key, or tables an emotion column.')
    return Dataset.from_list(rows).remove_columns(["turn_indices", "truncated"])


def _target(turn: Turn, label_id: int, labels: Sequence[str]) -> list[float]:
    if TEACHER_SCORES in turn:
        return [turn[TEACHER_SCORES][EMOTION].get(label_key(label), 0.0) for label in labels]
    return [float(number == label_id) for number in range(len(labels))]


def _further_target(turn: Turn, further_labels: Mapping[str, Sequence[str]]) -> list[float]:
    target = []
    for set_name, labels in further_labels.items():
        if scores := turn.get(TEACHER_SCORES, {}).get(set_name):
            target += [scores.get(label_key(label), 0.0) for label in labels]
            continue
        named = further_label(turn, set_name)
        known = known_label(named, labels) if named else None
        target += [float(label == known) for label in labels]
    return target


@dataclass
class CeptCollator:
    """Pads the rows of `encode_conversations`.

    Args:
        processor: the one that encoded them.
        live: no turn sees a later one, whatever the processor's `future_turns`.

    Example:
        >>> Trainer(model, args, data_collator=CeptCollator(processor), train_dataset=rows).train()
    """

    processor: CeptProcessor
    live: bool = False

    def __call__(self, rows: Sequence[Row]) -> Batch:
        batch = self.processor.pad(cast(Sequence[Prompt], rows), live=self.live or self.processor.future_turns == 0)
        for key in rows[0].keys() & {"targets", "further_targets"}:
            batch[key] = pad_sequence([torch.tensor(row[key]) for row in rows], batch_first=True)
        return {**batch, "labels": padded([row["labels"] for row in rows], IGNORED)}
