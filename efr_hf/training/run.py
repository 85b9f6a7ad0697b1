"""A whole training run, from a recipe's settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from transformers import AutoTokenizer, set_seed

from cept_hf.checkpoints import is_checkpoint
from cept_hf.training.data import DataArguments, load_training_data
from cept_hf.training.output_folder import check_output_dir
from cept_hf.training.recipe import parse_recipe

from .. import ediref
from ..checkpoints import SHIPPED
from ..instances import marked_instances
from ..modeling_efr import EfrForTriggers
from .stages import StageArguments, train_stages
from .trainer import EfrTrainer, EfrTrainingArguments


@dataclass
class ModelArguments:
    model: str = field(
        default="base", metadata={"help": "A shipped checkpoint's name, a trigger model, or any chat model."}
    )
    model_revision: str | None = None
    lora_rank: int = field(default=8, metadata={"help": "For a chat model; a trigger model keeps its adapter."})
    window_turns: int | None = field(default=None, metadata={"help": "Turns that the model reads (default: 5)."})
    max_turn_tokens: int | None = field(default=None, metadata={"help": "Tokens read of each (default: 40)."})
    system_prompt: str | None = None


_DEFAULTS = {"learning_rate": 3e-4, "num_train_epochs": 2, "batch_tokens": 1024, "save_steps": 50}


def parse_arguments(argv: Sequence[str] | None = None) -> tuple[Any, ...]:
    """Read `[RECIPE.yaml] [--flag value ...]` into the arguments of `train`."""
    return parse_recipe((ModelArguments, DataArguments, StageArguments, EfrTrainingArguments), argv, _DEFAULTS)


def load_model(options: ModelArguments) -> tuple[EfrForTriggers, Any]:
    name, revision = SHIPPED.resolve(options.model), options.model_revision
    given = {key: getattr(options, key) for key in ("window_turns", "max_turn_tokens", "system_prompt")}
    settings = {key: value for key, value in given.items() if value is not None}
    if is_checkpoint(name, "efr", revision):
        model = EfrForTriggers.from_pretrained(name, revision=revision, **settings)
    else:
        model = EfrForTriggers.from_backbone(name, options.lora_rank, revision, **settings)
    return model, AutoTokenizer.from_pretrained(name, revision=revision)


def load_conversations(data: DataArguments, seed: int) -> tuple[list[Any], list[Any]]:
    training, validation = load_training_data(data, seed, ediref.load_split, marked_by="triggers")
    marked_instances(training + validation)  # bad marks are reported before a model is loaded
    return training, validation


def train(options: ModelArguments, data: DataArguments, plan: StageArguments, args: EfrTrainingArguments) -> EfrTrainer:
    check_output_dir(args)
    training, validation = load_conversations(data, args.seed)
    set_seed(args.seed)
    args.data_names = data.public_names()
    return train_stages(*load_model(options), training, validation, args, plan)
