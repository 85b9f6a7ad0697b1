"""A whole training run, from a recipe's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import AutoTokenizer, BitsAndBytesConfig, PreTrainedTokenizerBase, TrainingArguments, set_seed
from transformers.utils import is_bitsandbytes_available

from cept_hf.checkpoints import is_checkpoint
from cept_hf.core.conversation import InputError
from cept_hf.training.data import DataArguments, load_training_data
from cept_hf.training.output_folder import check_output_dir
from cept_hf.training.recipe import parse_recipe

from ..checkpoints import SHIPPED
from ..configuration_efr import LAYOUTS, PROMPT_SETTINGS
from ..corpora import load_split
from ..corpora.instances import marked_instances
from ..modeling_efr import EfrForTriggers
from .stages import StageArguments, train_stages
from .trainer import EfrTrainer, EfrTrainingArguments


@dataclass
class TriggerModelArguments:
    """The model that training starts from. A trigger model keeps whatever is not given."""

    model: str = field(
        default="base", metadata={"help": "A shipped checkpoint's name, a trigger model, or any chat model."}
    )
    model_revision: str | None = None
    lora_rank: int = field(default=8, metadata={"help": "For a chat model; a trigger model keeps its adapter."})
    lora_layer_share: float = field(default=1.0, metadata={"help": "The top share of the layers that get LoRA."})
    quantize_bits: int | None = field(
        default=None,
        metadata={"help": "QLoRA: hold the base model in this many bits (needs bitsandbytes).", "choices": [4, 8]},
    )
    base_dtype: str | None = field(
        default=None,
        metadata={"help": "The frozen base model's (default: float32).", "choices": ["float32", "bfloat16", "float16"]},
    )
    layout: str | None = field(default=None, metadata={"help": "The prompt (default: inline).", "choices": LAYOUTS})
    window_turns: int | None = field(default=None, metadata={"help": "Turns that the model reads (default: 12)."})
    max_turn_tokens: int | None = field(default=None, metadata={"help": "Tokens read of each (default: 56)."})
    system_prompt: str | None = None


_DEFAULTS = {"learning_rate": 3e-4, "num_train_epochs": 2, "batch_tokens": 1024, "save_steps": 50}


def parse_arguments(argv: Sequence[str] | None = None) -> tuple[Any, ...]:
    """Read `[RECIPE.yaml] [--flag value ...]` into the arguments of `train`."""
    return parse_recipe((TriggerModelArguments, DataArguments, StageArguments, EfrTrainingArguments), argv, _DEFAULTS)


def load_model(
    options: TriggerModelArguments, args: EfrTrainingArguments | None = None
) -> tuple[EfrForTriggers, PreTrainedTokenizerBase]:
    """The model to train, and its tokenizer. A quantised base takes its device and precision from `args`."""
    name, revision = SHIPPED.resolve(options.model), options.model_revision
    settings = {key: value for key in PROMPT_SETTINGS if (value := getattr(options, key)) is not None}
    settings |= base_model_options(options.quantize_bits, options.base_dtype, args)
    if is_checkpoint(name, "efr", revision):
        model = EfrForTriggers.from_pretrained(name, revision=revision, **settings)
    else:
        model = EfrForTriggers.from_backbone(name, options.lora_rank, revision, options.lora_layer_share, **settings)
    return model, AutoTokenizer.from_pretrained(name, revision=revision)


def load_conversations(data: DataArguments, seed: int) -> tuple[list[Any], list[Any]]:
    """The training and validation conversations that have marked triggers."""
    training, validation = load_training_data(data, seed, load_split, marked_by="triggers")
    marked_instances(training + validation)  # bad marks are reported before a model is loaded
    return training, validation


def train(
    options: TriggerModelArguments, data: DataArguments, plan: StageArguments, args: EfrTrainingArguments
) -> EfrTrainer:
    check_output_dir(args)
    training, validation = load_conversations(data, args.seed)
    set_seed(args.seed)
    args.data_names = data.public_names()
    return train_stages(*load_model(options, args), training, validation, args, plan)


def base_model_options(bits: int | None, dtype: str | None, args: TrainingArguments | None) -> dict[str, Any]:
    """The loading options for a base model of `bits` bits (None: not quantised) and `dtype` (None: float32)."""
    options: dict[str, Any] = {"dtype": getattr(torch, dtype)} if dtype else {}
    if bits is None:
        return options
    if not is_bitsandbytes_available():
        raise InputError("a quantised base model needs bitsandbytes: pip install bitsandbytes")
    args = args or TrainingArguments()
    quantisation = BitsAndBytesConfig(
        load_in_4bit=bits == 4,
        load_in_8bit=bits == 8,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else torch.float32,
    )
    return options | {"quantization_config": quantisation, "device_map": args.device}
