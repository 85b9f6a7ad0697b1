"""What the trainers of both halves share."""

import contextlib
import itertools
import json
import random
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import torch
from torch.utils.data import DataLoader, IterableDataset
from transformers import Trainer, TrainingArguments
from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from ..adapters.int8 import has_int8
from ..adapters.stored_weights import ADAPTER_FOLDER, Weights
from ..pipelines.batching import batches_by_length, chunks
from .lean import int8_training, lean_training
from .model_card import model_card, save_card


@dataclass
class AdapterTrainingArguments(TrainingArguments):
    """`TrainingArguments`, and what every trainer of ours adds to them."""

    batch_tokens: int | None = field(
        default=None,
        metadata={"help": "Batch prompts of like length up to this many tokens. 0: use the batch size instead."},
    )
    int8_base: bool = field(
        default=False,
        metadata={
            "help": "On an x86 CPU without bf16, multiply by the weights under LoRA in integers, which is faster."
        },
    )
    resume: bool = field(default=False, metadata={"help": "Continue the run in output_dir, if there is one."})
    half_weights: bool = field(default=False, metadata={"help": "Store the weights in float16: half the size."})
    data_names: list[str] | None = field(default=None, metadata={"help": "The data that the model card names."})

    def __post_init__(self) -> None:
        self.label_names = ["labels"]
        self.remove_unused_columns = False
        # Transformers takes bf16, and several processes, on a CPU only when it is told to use the CPU.
        self.use_cpu = self.use_cpu or not torch.accelerator.is_available()
        super().__post_init__()
        accelerator: Any = self.accelerator_config
        if accelerator.dispatch_batches is None:  # a stream's batches differ in width, so none can be split off another
            accelerator.dispatch_batches = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"hub_token": None}  # Trainer pickles its arguments into each push during training


class AdapterTrainer(Trainer):
    """A `Trainer` that batches by tokens, and writes a model card."""

    args: AdapterTrainingArguments
    loss_is_scaled_for_ga = False
    final_scores: Mapping[str, float] | None = None
    _while_training: contextlib.ExitStack | None = None

    def train(self, *args: Any, **kwargs: Any) -> Any:
        with contextlib.ExitStack() as self._while_training:
            try:
                if self.model_init is None:
                    self._ready_for_training(self.model)
                return super().train(*args, **kwargs)
            finally:
                self._while_training = None

    def call_model_init(self, trial: Any = None) -> Any:
        model = super().call_model_init(trial)
        if self._while_training:
            self._ready_for_training(model)
        return model

    def _ready_for_training(self, model: Any) -> None:
        tokenizer = getattr(self.processing_class, "tokenizer", self.processing_class)
        for name in ("bos_token_id", "eos_token_id", "pad_token_id"):  # else Trainer sets them, with a warning
            setattr(model.config, name, getattr(tokenizer, name, None))
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:
            return
        # Evaluation marks the bare model as prepared. It would then get no wrapper that shares gradients.
        if self.model_wrapped is model and vars(model).pop("_is_accelerate_prepared", False):
            self.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
        speed_ups = cast(contextlib.ExitStack, self._while_training)
        speed_ups.enter_context(lean_training(model, self.args))
        if self.args.int8_base and has_int8(self.args.device) and not self.args.bf16 and model.has_plain_weights:
            speed_ups.enter_context(int8_training(model, lambda: self._run_first_rows(model)))

    @torch.no_grad()
    def _run_first_rows(self, model: Any) -> None:
        rows: Any = self.train_dataset
        self.compute_loss(model.eval(), self.data_collator(list(itertools.islice(rows, 4))))

    def get_train_dataloader(self) -> DataLoader[Any]:
        if not self.args.batch_tokens:
            return super().get_train_dataloader()
        rows: Any = self.train_dataset
        streams, collate = isinstance(rows, IterableDataset), self.data_collator
        batches: Any = MappedStream(rows, self._batches) if streams else self._batches(list(rows))
        loader = DataLoader(batches, shuffle=not streams, collate_fn=lambda one: collate(one[0]))
        return self.accelerator.prepare(loader)

    def _batches(self, rows: list[Any]) -> list[list[Any]]:
        rows = random.Random(self.args.seed).sample(rows, len(rows))  # else a batch would hold one corpus alone
        groups = batches_by_length([len(row["input_ids"]) for row in rows], self.args.batch_tokens or 0)
        return [[rows[index] for index in group] for group in groups]

    def _save(self, output_dir: str | None = None, state_dict: Weights | None = None) -> None:
        """Save the weights that Trainer has gathered, and no pickle. Checkpoints keep their full precision."""
        if self.args.should_save:
            folder = Path(output_dir or str(self.args.output_dir))
            half = self.args.half_weights and not folder.name.startswith(f"{PREFIX_CHECKPOINT_DIR}-")
            model = self.accelerator.unwrap_model(self.model, keep_torch_compile=False)
            model.save_pretrained(folder, state_dict=state_dict, adapter_dtype=torch.float16 if half else None)
            if self.processing_class is not None:
                self.processing_class.save_pretrained(folder)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        adapter = Path(checkpoint_folder, ADAPTER_FOLDER)  # Trainer copies only the files at the top
        if self.is_world_process_zero() and adapter.exists():
            self._finish_current_push()  # it reads the files that are about to be replaced
            shutil.copytree(adapter, Path(str(self.args.output_dir), ADAPTER_FOLDER), dirs_exist_ok=True)
        super()._push_from_checkpoint(checkpoint_folder)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        if self.is_world_process_zero():
            evaluations = [entry for entry in self.state.log_history if "eval_loss" in entry] or [{}]
            latest = {k[5:]: v for k, v in evaluations[-1].items() if k.startswith("eval_") and "f1" in k}
            card = model_card(self.accelerator.unwrap_model(self.model), self.args, self.final_scores or latest)
            save_card(card, Path(str(self.args.output_dir)))

    def finish(self, scores: Mapping[str, float]) -> None:
        """Write the model, its card and its validation scores, and push them if the arguments say so."""
        self.final_scores = scores
        self.create_model_card()
        self.save_model()
        if self.args.should_save:  # last, since it marks the run as finished
            Path(str(self.args.output_dir), "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
        self.accelerator.wait_for_everyone()


_PART = 256


class MappedStream(IterableDataset[Any]):
    """What `change` makes of each part of `source`, read anew in each epoch."""

    def __init__(self, source: Iterable[Any], change: Callable[[list[Any]], Iterable[Any]]) -> None:
        self.source, self.change = source, change

    def __iter__(self) -> Iterator[Any]:
        for part in chunks(((item, 1) for item in self.source), _PART):
            yield from self.change(part)

    def set_epoch(self, epoch: int) -> None:
        if hasattr(self.source, "set_epoch"):  # a shuffled stream takes its order from this
            self.source.set_epoch(epoch)
