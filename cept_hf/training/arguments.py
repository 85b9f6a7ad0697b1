"""The training arguments that both halves share."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import torch
from transformers import TrainingArguments
from transformers.trainer_pt_utils import AcceleratorConfig

logger = logging.getLogger(__name__)


@dataclass
class AdapterTrainingArguments(TrainingArguments):
    """`TrainingArguments`, and what every trainer of ours adds to them."""

    batch_tokens: int | None = field(
        default=None,
        metadata={"help": "Batch prompts of like length up to this many tokens. 0: use the batch size instead."},
    )
    int8_base: bool = field(
        default=False,
        metadata={"help": "On an x86 CPU, multiply by the weights under LoRA in integers, where that is faster."},
    )
    compile_layers: bool = field(
        default=False, metadata={"help": "Speed up a long run with torch.compile. On a CPU it needs a C++ compiler."}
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
        accelerator = cast(AcceleratorConfig, self.accelerator_config)
        if accelerator.dispatch_batches is None:  # a stream's batches differ in width, so none can be split off another
            accelerator.dispatch_batches = False
        if super().n_gpu > 1:
            logger.warning("Training uses one of %d GPUs. To use all, start it with accelerate launch.", super().n_gpu)

    @property
    def n_gpu(self) -> int:
        """One at most. For more, Trainer takes `DataParallel`, and then leaves out autocast."""
        return min(super().n_gpu, 1)

    @property
    def output_folder(self) -> Path:
        return Path(str(self.output_dir))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"hub_token": None}  # the stock Trainer pickles its arguments, and pushes them
