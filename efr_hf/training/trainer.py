"""The Trainer for one instruction stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers.modeling_outputs import TokenClassifierOutput

from cept_hf.core.labels import IGNORED
from cept_hf.pipelines.batching import padded
from cept_hf.training.adapter_trainer import AdapterTrainer, Batch, Row
from cept_hf.training.arguments import AdapterTrainingArguments

from ..modeling_efr import EfrForTriggers, count_groups


@dataclass
class EfrTrainingArguments(AdapterTrainingArguments):
    """`TrainingArguments` for the stages of a trigger model.

    Each field is a setting of a recipe, and `efr train --help` describes it. The defaults are Transformers', where
    `parse_arguments` gives those of `efr train`.

    Example:
        >>> EfrTrainingArguments("runs/mine", learning_rate=3e-4, num_train_epochs=2, batch_tokens=1024)
    """

    prompt_loss_weight: float = field(
        default=0.0, metadata={"help": "The weight of the next-token loss on everything but the choices."}
    )


def collate_instructions(rows: Sequence[Row]) -> Batch:
    keys = ("input_ids", "choice_positions", "choice_kinds", "choice_groups")
    batch = {key: padded([row[key] for row in rows], 0) for key in keys}
    batch["attention_mask"] = padded([[1] * len(row["input_ids"]) for row in rows], 0)
    batch["labels"] = padded([row["labels"] for row in rows], IGNORED)
    return batch


class EfrTrainer(AdapterTrainer):
    """Trains an `EfrForTriggers` on the rows of `instruction_set`. `train_stages` runs one for each stage.

    Args:
        model: the model to train.
        args: the settings of the optimiser, the loss and saving.
        kwargs: the other arguments of `Trainer`.

    Example:
        >>> trainer = train_stages(model, tokenizer, training, validation, args)
        >>> trainer.push_to_hub(private=True)
    """

    args: EfrTrainingArguments

    def __init__(
        self, model: EfrForTriggers | None = None, args: EfrTrainingArguments | None = None, **kwargs: Any
    ) -> None:
        kwargs.setdefault("data_collator", collate_instructions)
        super().__init__(model, args or EfrTrainingArguments(), **kwargs)

    def compute_loss(
        self, model: torch.nn.Module, inputs: Batch, return_outputs: bool = False, num_items_in_batch: object = None
    ) -> torch.Tensor | tuple[torch.Tensor, TokenClassifierOutput]:
        outputs = model(**inputs, prompt_loss_weight=self.args.prompt_loss_weight)
        loss = outputs.loss
        if model.training and self.accelerator.num_processes > 1:
            # DDP averages the processes' means; weight each by its groups to get the mean over all groups.
            count = count_groups(inputs["labels"], inputs["choice_groups"]).float()
            loss = loss * count / self.accelerator.reduce(count, "mean")
        return (loss, outputs) if return_outputs else loss
