"""The Trainer that adds CEPT's contrastive loss."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset
from transformers import EvalPrediction, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from ..core.conversation import turns_of
from ..core.labels import EMOTION, IGNORED
from ..evaluation.metrics import Array, headline_scores
from ..modeling_cept import CeptForConversationEmotion, CeptOutput, further_loss, generation_loss
from ..processing_cept import CeptProcessor
from ..prompts.live_mask import check_live_family
from .adapter_trainer import AdapterTrainer, Batch, Row
from .arguments import AdapterTrainingArguments
from .calibration import fit_class_shift, labelled_rows
from .collator import CeptCollator, encode_conversations
from .data import spread_sample
from .losses import contrastive_loss
from .streams import MappedStream

_ROWS_FOR_BIAS = 200


@dataclass
class CeptTrainingArguments(AdapterTrainingArguments):
    """`TrainingArguments`, with the settings of CEPT's loss.

    Each field is a setting of a recipe, and `cept train --help` describes it. The defaults are Transformers', where
    `parse_arguments` gives those of `cept train`.

    Example:
        >>> CeptTrainingArguments("runs/mine", learning_rate=5e-4, batch_tokens=640, live_share=0.25)
    """

    contrastive_weight: float = field(default=0.1, metadata={"help": "The paper's α: the contrastive loss's share."})
    contrastive_temperature: float = field(default=0.5, metadata={"help": "The paper's τ."})
    contrastive_reduction: str = field(
        default="mean", metadata={"help": "Over anchors; the paper sums.", "choices": ["mean", "sum"]}
    )
    live_share: float = field(
        default=0.0, metadata={"help": "The share of training batches in which no turn sees a later one."}
    )
    fit_class_bias: bool | None = field(
        default=None, metadata={"help": "Before training, fit the class biases to how common each label is."}
    )

    def __post_init__(self) -> None:
        if not 0 <= self.contrastive_weight <= 1 or not 0 <= self.live_share <= 1:
            raise ValueError("contrastive_weight and live_share must be between 0 and 1.")
        if self.contrastive_temperature <= 0 or self.contrastive_reduction not in ("mean", "sum"):
            raise ValueError("contrastive_temperature must be above 0, and contrastive_reduction 'mean' or 'sum'.")
        super().__post_init__()


class _AtFirstStep(TrainerCallback):
    """Acts once the model is final, which under `model_init` is only inside `train`. Not in a resumed run."""

    def __init__(self, act: Callable[[], None]) -> None:
        self.act = act

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: object
    ) -> None:
        if state.global_step == 0:
            self.act()


def _repeatable(data: object) -> Any:
    """A generator, such as `read_conversations` gives, would be spent after one epoch."""
    return list(data) if isinstance(data, Iterator) else data


class CeptTrainer(AdapterTrainer):
    """Trains on (1 - α)·generation loss + α·contrastive loss.

    Args:
        model: the model to train, unless `model_init` is given.
        args: its `contrastive_weight` is α.
        processing_class: the model's processor.
        train_dataset, eval_dataset: conversations whose turns have an `emotion`, or rows of `encode_conversations`.
        kwargs: the other arguments of `Trainer`.

    Example:
        >>> trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=conversations)
        >>> trainer.train()
        >>> trainer.save_model()
    """

    model: CeptForConversationEmotion
    args: CeptTrainingArguments

    def __init__(
        self,
        model: CeptForConversationEmotion | None = None,
        args: CeptTrainingArguments | None = None,
        *,
        processing_class: CeptProcessor,
        train_dataset: Iterable[object] | None = None,
        eval_dataset: Iterable[object] | None = None,
        **kwargs: Any,
    ) -> None:
        self.processor = processing_class
        args = args or CeptTrainingArguments()
        if not isinstance(args, CeptTrainingArguments):
            raise TypeError("CeptTrainer takes args=CeptTrainingArguments(...), which has all of TrainingArguments.")
        kwargs.setdefault("data_collator", CeptCollator(processing_class, live=args.live_share > 0))
        kwargs.setdefault("compute_metrics", self._scores)
        super().__init__(
            model,
            args,
            processing_class=processing_class,
            train_dataset=_repeatable(train_dataset),
            eval_dataset=_repeatable(eval_dataset),
            **kwargs,
        )
        model = self.model  # which `model_init` may have made
        if args.live_share > 0 and processing_class.layout == "one_pass":
            check_live_family(model.backbone.config)
        self.labels: list[str] = model.config.labels
        self.further_labels: dict[str, list[str]] = model.config.further_labels
        self.train_dataset, self.eval_dataset = self._encoded(self.train_dataset), self._encoded(self.eval_dataset)
        self.add_callback(_AtFirstStep(self._fit_class_bias))

    @torch.no_grad()
    def _fit_class_bias(self) -> None:
        if not self.args.fit_class_bias:
            return
        rows = self._training_rows
        rows = list(itertools.islice(rows, _ROWS_FOR_BIAS) if isinstance(rows, IterableDataset) else rows)
        for name, (log_probabilities, references) in self.labelled_scores(spread_sample(rows, _ROWS_FOR_BIAS)).items():
            self.model.shift_bias(name, fit_class_shift(log_probabilities, references))

    def labelled_scores(self, data: Iterable[object]) -> dict[str, tuple[Array, Array]]:
        """For `emotion` and each further set that `data` has labels of: its turns' log-probabilities and label ids."""
        rows = self._encoded(data)
        prediction = self.predict(rows, ignore_keys=[])
        scores = {EMOTION: labelled_rows(prediction)}
        if "further_targets" in rows[0]:
            further_logits = cast(tuple[Array, Array], prediction.predictions)[1]
            targets = np.concatenate([row["further_targets"] for row in rows])
            at_masks = np.concatenate([padded[: len(row["labels"])] for padded, row in zip(further_logits, rows)])
            for name, columns in self.model.config.further_columns.items():
                known = targets[:, columns].any(1)
                scores[name] = (at_masks[known, columns], targets[known, columns].argmax(1))
        return {name: pair for name, pair in scores.items() if len(pair[1])}

    def _encoded(self, data: object) -> Any:
        """Any kind of data set that `Trainer` takes, with rows in place of conversations."""
        items = _repeatable(data)
        if isinstance(items, dict):
            return {name: self._encoded(split) for name, split in items.items()}
        if isinstance(items, IterableDataset):
            return MappedStream(items, self._encoded_part)
        if items is None or isinstance(items, str) or (len(items) and "input_ids" in items[0]):
            return items
        return encode_conversations(items, self.processor, self.labels, self.further_labels)

    def _encoded_part(self, part: list[Row]) -> Iterable[Row]:
        has_labels = "input_ids" in part[0] or any(turn.get("emotion") for item in part for turn in turns_of(item))
        return self._encoded(part) if has_labels else []

    def _scores(self, prediction: EvalPrediction) -> dict[str, float]:
        log_probabilities, labels = labelled_rows(prediction)
        return headline_scores(log_probabilities.argmax(-1), labels, self.labels)

    def get_eval_dataloader(self, eval_dataset: object = None) -> DataLoader[Batch]:
        return super().get_eval_dataloader(self._encoded(eval_dataset))

    def get_test_dataloader(self, test_dataset: object) -> DataLoader[Batch]:
        return super().get_test_dataloader(self._encoded(test_dataset))

    def compute_loss(
        self, model: torch.nn.Module, inputs: Batch, return_outputs: bool = False, num_items_in_batch: object = None
    ) -> torch.Tensor | tuple[torch.Tensor, CeptOutput]:
        # Drawn here and not in the collator, which runs a batch ahead of the random state that a checkpoint saves.
        mixes_modes = self.args.live_share > 0 and self.processor.future_turns != 0
        if mixes_modes and not (model.training and torch.rand(()).item() < self.args.live_share):
            inputs = {key: value for key, value in inputs.items() if key != "turn_ids"}
        outputs = model(**{key: value for key, value in inputs.items() if key != "targets"})
        log_probabilities, labels = outputs.logits.flatten(0, 1), inputs["labels"].flatten()
        targets = inputs["targets"].flatten(0, 1) if "targets" in inputs else None
        if model.training and self.accelerator.num_processes > 1:
            log_probabilities, labels = self._from_all_processes(log_probabilities, labels)
            targets = None if targets is None else self._gathered(targets)
        known = labels != IGNORED
        if targets is None:
            generation = generation_loss(log_probabilities, labels)
        else:
            generation = -(targets * log_probabilities)[known].sum() / known.sum().clamp(min=1)
        contrast = contrastive_loss(
            log_probabilities[known].exp(),
            labels[known],
            self.args.contrastive_temperature,
            self.args.contrastive_reduction,
        )
        weight = self.args.contrastive_weight
        if "further_targets" in inputs:
            generation = generation + further_loss(outputs.further_logits, inputs["further_targets"], inputs["labels"])
        loss = (1 - weight) * generation + weight * contrast
        return (loss, outputs) if return_outputs else loss

    def _from_all_processes(self, scores: torch.Tensor, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        accelerator = self.accelerator
        all_labels, all_scores = self._gathered(labels, IGNORED), self._gathered(scores.detach())
        start = accelerator.process_index * len(all_labels) // accelerator.num_processes
        # Only our own rows carry a gradient, and DDP will average where we need the sum: scale it, but not the value.
        local = scores.detach() + (scores - scores.detach()) * accelerator.num_processes
        return torch.cat([all_scores[:start], local, all_scores[start + len(local) :]]), all_labels

    def _gathered(self, rows: torch.Tensor, padding: int = 0) -> torch.Tensor:
        return self.accelerator.gather(self.accelerator.pad_across_processes(rows, pad_index=padding))
