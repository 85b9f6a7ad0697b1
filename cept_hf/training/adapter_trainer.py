"""What the trainers of both halves share."""

import contextlib
import itertools
import random
from collections.abc import Iterable
from typing import Any, cast

import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset
from transformers.trainer_utils import TrainOutput

from ..adapters.int8 import has_int8
from ..adapters.model import AdapterModel
from ..pipelines.batching import batches_by_length
from .lean import compiled_layers, int8_training, lean_training
from .output_folder import check_shared_folder
from .saving import SavingTrainer
from .streams import MappedStream

Row = dict[str, Any]  # one prompt's token ids, positions and labels, by name
Batch = dict[str, torch.Tensor]


class AdapterTrainer(SavingTrainer):
    """A `Trainer` that batches by tokens, and speeds up an adapter's training."""

    model: AdapterModel
    loss_is_scaled_for_ga = False
    _while_training: contextlib.ExitStack | None = None

    def train(self, *args: Any, **kwargs: Any) -> TrainOutput:
        if self.args.load_best_model_at_end:
            check_shared_folder(self.args)
        with contextlib.ExitStack() as self._while_training:
            try:
                if self.model_init is None:
                    self._ready_for_training(self.model, self._while_training)
                return super().train(*args, **kwargs)
            finally:
                self._while_training = None

    def call_model_init(self, trial: Any = None) -> AdapterModel:
        model = cast(AdapterModel, super().call_model_init(trial))
        if self._while_training:
            self._ready_for_training(model, self._while_training)
        return model

    def _ready_for_training(self, model: AdapterModel, speed_ups: contextlib.ExitStack) -> None:
        tokenizer = getattr(self.processing_class, "tokenizer", self.processing_class)
        for name in ("bos_token_id", "eos_token_id", "pad_token_id"):  # else Trainer sets them, with a warning
            setattr(model.config, name, getattr(tokenizer, name, None))
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:
            return
        # Evaluation marks the bare model as prepared. It would then get no wrapper that shares gradients.
        if self.model_wrapped is model and vars(model).pop("_is_accelerate_prepared", False):
            self.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
        args = self.args
        int8 = args.int8_base and has_int8(args.device) and model.has_plain_weights
        int8 = int8 and (args.compile_layers or not args.bf16)  # else bfloat16 is as fast
        speed_ups.enter_context(lean_training(model, args.device, bf16_base=args.bf16 and not int8))
        if int8:
            speed_ups.enter_context(int8_training(model, lambda: self._run_first_rows(model)))
        if args.compile_layers:
            speed_ups.enter_context(compiled_layers(model))

    @property
    def _training_rows(self) -> Iterable[Row]:
        return cast(Iterable[Row], self.train_dataset)

    @torch.no_grad()
    def _run_first_rows(self, model: AdapterModel) -> None:
        self.compute_loss(model.eval(), self.data_collator(list(itertools.islice(self._training_rows, 4))))

    def get_train_dataloader(self) -> DataLoader[Batch]:
        if not self.args.batch_tokens:
            return super().get_train_dataloader()
        rows, collate = self._training_rows, self.data_collator
        streams = isinstance(rows, IterableDataset)
        batches = MappedStream(rows, self._batches) if streams else self._batches(list(rows))
        loader = DataLoader(
            cast(Dataset[list[Row]], batches), shuffle=not streams, collate_fn=lambda one: collate(one[0])
        )
        return self.accelerator.prepare(loader)

    def _batches(self, rows: list[Row]) -> list[list[Row]]:
        rows = random.Random(self.args.seed).sample(rows, len(rows))  # else a batch would hold one corpus alone
        groups = batches_by_length([len(row["input_ids"]) for row in rows], self.args.batch_tokens or 0)
        return [[rows[index] for index in group] for group in groups]
