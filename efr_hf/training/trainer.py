"""The Trainer for one instruction stage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cept_hf.batching import padded
from cept_hf.modeling_cept import IGNORED
from cept_hf.training.adapter_trainer import AdapterTrainer, AdapterTrainingArguments


@dataclass
class EfrTrainingArguments(AdapterTrainingArguments):
    prompt_loss_weight: float = field(
        default=0.0, metadata={"help": "The weight of the next-token loss on everything but the choices."}
    )


def collate_instructions(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    batch = {key: padded([row[key] for row in rows], 0) for key in ("input_ids", "choice_positions", "choice_kinds")}
    batch["attention_mask"] = padded([[1] * len(row["input_ids"]) for row in rows], 0)
    batch["labels"] = padded([row["labels"] for row in rows], IGNORED)
    return batch


class EfrTrainer(AdapterTrainer):
    """Trains an `EfrForTriggers` on the rows of `instruction_set`."""

    args: EfrTrainingArguments

    def __init__(self, model: Any, args: EfrTrainingArguments, **kwargs: Any) -> None:
        kwargs.setdefault("data_collator", collate_instructions)
        super().__init__(model, args, **kwargs)

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs, prompt_loss_weight=self.args.prompt_loss_weight)
        loss = outputs.loss
        if model.training and self.accelerator.num_processes > 1:
            # DDP averages the processes' means; weight each by its choices to get the mean over all choices.
            choices = (inputs["labels"] != IGNORED).sum().float()
            loss = loss * choices / self.accelerator.reduce(choices, "mean")
        return (loss, outputs) if return_outputs else loss
