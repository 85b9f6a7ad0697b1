"""What the trainers of both halves share."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import torch
from torch.utils.data import DataLoader
from transformers import Trainer, TrainingArguments

from ..batching import batches_by_length
from .model_card import model_card
from .output_folder import lean_training, save_weights


@dataclass
class AdapterTrainingArguments(TrainingArguments):
    batch_tokens: int | None = field(
        default=None,
        metadata={"help": "Batch prompts of like length up to this many tokens. 0: use the batch size instead."},
    )
    resume: bool = field(default=False, metadata={"help": "Continue the run in output_dir, if there is one."})
    half_weights: bool = field(default=False, metadata={"help": "Store LoRA in float16: half the file size."})
    data_names: list[str] | None = field(default=None, metadata={"help": "The data that the model card names."})

    def __post_init__(self) -> None:
        self.label_names = ["labels"]
        self.remove_unused_columns = False
        # Transformers takes bf16, and several processes, on a CPU only when it is told to use the CPU.
        self.use_cpu = self.use_cpu or not torch.accelerator.is_available()
        super().__post_init__()


class AdapterTrainer(Trainer):
    args: AdapterTrainingArguments
    loss_is_scaled_for_ga = False
    final_scores: Mapping[str, float] | None = None

    def __init__(self, model: Any, args: AdapterTrainingArguments, **kwargs: Any) -> None:
        super().__init__(model, args, **kwargs)
        tokenizer = getattr(self.processing_class, "tokenizer", self.processing_class)
        for name in ("bos_token_id", "eos_token_id", "pad_token_id"):  # else Trainer sets them, with a warning
            setattr(model.config, name, getattr(tokenizer, name, None))

    def train(self, *args: Any, **kwargs: Any) -> Any:
        with lean_training(self.model, self.args):
            return super().train(*args, **kwargs)

    def get_train_dataloader(self) -> DataLoader[Any]:
        if not self.args.batch_tokens:
            return super().get_train_dataloader()
        rows = list(cast(Any, self.train_dataset))
        groups = batches_by_length([len(row["input_ids"]) for row in rows], self.args.batch_tokens)
        batches: Any = [[rows[index] for index in group] for group in groups]
        collate = self.data_collator
        return self.accelerator.prepare(DataLoader(batches, shuffle=True, collate_fn=lambda one: collate(one[0])))

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save the model and its processor, and no pickle. Checkpoints to resume from keep full precision."""
        if self.args.should_save:
            target = copy.copy(self.args)
            if output_dir is not None:
                target.output_dir, target.half_weights = output_dir, self.args.half_weights and not _internal_call
            save_weights(self.model, self.processing_class, target)
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub(commit_message="Model save")

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        if self._stores_an_adapter():
            cast(Any, self.model).load_weights(resume_from_checkpoint)
        else:
            super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        if self._stores_an_adapter():
            cast(Any, self.model).load_weights(self.state.best_model_checkpoint)
        else:
            super()._load_best_model()

    def _stores_an_adapter(self) -> bool:
        """Trainer does not look in `adapter/`. FSDP and DeepSpeed restore from files of their own."""
        return cast(Any, self.model).config.lora and not (self.is_fsdp_enabled or self.is_deepspeed_enabled)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        if self.is_world_process_zero():
            evaluations = [entry for entry in self.state.log_history if "eval_loss" in entry] or [{}]
            latest = {k[5:]: v for k, v in evaluations[-1].items() if k.startswith("eval_") and "f1" in k}
            model: Any = self.model
            card = model_card(model.config, self.args, self.final_scores or latest)
            card.save(Path(str(self.args.output_dir), "README.md"))

    def finish(self, scores: Mapping[str, float]) -> None:
        """Write the model, its card and its validation scores, and push them if the arguments say so."""
        self.final_scores = scores
        self.create_model_card()
        self.save_model()
        if self.args.should_save:  # last, since it marks the run as finished
            Path(str(self.args.output_dir), "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
        self.accelerator.wait_for_everyone()
