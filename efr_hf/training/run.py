"""A whole training run, from a recipe's settings."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from transformers import AutoTokenizer, BitsAndBytesConfig, PreTrainedTokenizerBase, TrainingArguments, set_seed
from transformers.utils import is_bitsandbytes_available

from cept_hf.adapters.base_models import Settings
from cept_hf.checkpoints import is_checkpoint
from cept_hf.core.conversation import InputError
from cept_hf.corpora.review import model_behind
from cept_hf.evaluation.comparison import change_between
from cept_hf.evaluation.metrics import Array
from cept_hf.training.data import DataArguments, load_sources, weighted
from cept_hf.training.output_folder import check_output_dir
from cept_hf.training.recipe import parse_recipe
from cept_hf.training.starting_point import LORA_RANK, apply_lora_rank

from ..checkpoints import SHIPPED
from ..configuration_efr import LAYOUTS, PROMPT_SETTINGS
from ..corpora import load_split
from ..corpora.instances import Instance, is_marked, marked_instances
from ..evaluation.metrics import trigger_confusion
from ..evaluation.triggers import named_turns
from ..modeling_efr import EfrForTriggers
from ..reasoning.consistency import SelfConsistency
from ..reasoning.prompts import Prompter
from ..reasoning.sampling import vote
from .answering import Answerer
from .stages import StageArguments, train_stages
from .trainer import EfrTrainingArguments


@dataclass
class TriggerModelArguments:
    """The model that training starts from. A trigger model keeps whatever is not given.

    Each field is a setting of a recipe, and `efr train --help` describes it.

    Example:
        >>> TriggerModelArguments(model="Qwen/Qwen2.5-7B-Instruct", lora_rank=16, quantize_bits=4)
    """

    model: str | None = field(
        default=None,
        metadata={
            "help": "A shipped checkpoint's name, a trigger model, or any chat model (default: the model behind a "
            "review sheet, else base)."
        },
    )
    model_revision: str | None = None
    lora_rank: int | None = field(
        default=None, metadata={"help": "0 trains all weights (default: a trigger model's own, else 8)."}
    )
    lora_layer_share: float | None = field(
        default=None, metadata={"help": "The top share of a chat model's layers that get LoRA (default: 1)."}
    )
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
    says_still: bool | None = field(default=None, metadata={"help": "Ask why a speaker 'still' has a feeling."})
    both_orders: bool | None = field(default=None, metadata={"help": "Also read the turns newest first."})
    blame_threshold: float | None = None


_DEFAULTS = {"learning_rate": 3e-4, "num_train_epochs": 2, "batch_tokens": 1024, "save_steps": 50}


def parse_arguments(
    argv: Sequence[str] | None = None,
) -> tuple[TriggerModelArguments, DataArguments, StageArguments, EfrTrainingArguments]:
    """Read a recipe and flags as `efr train` does, with its defaults.

    Args:
        argv: `[RECIPE.yaml] [--flag value ...]`; by default the program's own.

    Returns:
        The four arguments of `train`.

    Example:
        >>> options, data, plan, args = parse_arguments(["--train-file", "tickets.csv", "--output-dir", "mine"])
    """
    return parse_recipe([TriggerModelArguments, DataArguments, StageArguments, EfrTrainingArguments], argv, _DEFAULTS)


def train(
    options: TriggerModelArguments, data: DataArguments, plan: StageArguments, args: EfrTrainingArguments
) -> dict[str, float]:
    """Train a trigger model through GAVx's stages and save it to `args.output_dir`, as `efr train` does.

    Args:
        options: the model to start from.
        data: what to train and validate on. Conversations with no marked triggers are left out.
        plan: which flips each stage trains on, and for how long.
        args: the settings of the optimiser, the loss, saving, resuming and pushing.

    Returns:
        The F1 on the validation flips of each stage, and of the rule that blames the previous turn. A trigger
        model that was trained on a file also has `before_f1`, `after_f1`, and the gain's 95% interval.

    Example:
        >>> scores = train(*parse_arguments(["--train-file", "tickets.csv", "--output-dir", "mine"]))
        >>> gain = scores["stage_3_f1"] - scores["previous_turn_rule_f1"]
    """
    check_output_dir(args)
    loaded = load_sources(data, args.seed, load_split, marked_by="triggers")
    training = loaded.main + loaded.mixed_in
    marked_instances(training + loaded.held_out)  # bad marks are reported before a model is loaded
    set_seed(args.seed)
    options = replace(options, model=options.model or model_behind(loaded.main, "trigger_model", SHIPPED) or "base")
    model, tokenizer = load_model(options, args)
    adapts, validation = bool(data.train_file and model.config.stages), marked_instances(loaded.held_out)
    if adapts:
        before = _hits_and_mentions(model, tokenizer, validation, args)
        if model.config.layout == "inline":  # whose meaning of a trigger is that of our corpus
            written = [c for c in load_split("written", "train") if any(map(is_marked, c["turns"]))]
            training += weighted(written, min(plan.replay * len(loaded.main) / len(written), 1), args.seed)
    args.data_names = args.data_names or data.public_names()
    validation_name = "+".join(map(data.public_name, loaded.validation))  # they are scored as one
    scores = dict(
        train_stages(model, tokenizer, training, loaded.held_out, args, plan, validation_name).final_scores or {}
    )
    if adapts:
        change = change_between(before, _hits_and_mentions(model, tokenizer, validation, args))
        scores |= {"before_f1": change["before"], "after_f1": change["after"]}
        scores |= dict(zip(("gain_low", "gain_high"), change["gain_interval"]))
    return scores


def _hits_and_mentions(
    model: EfrForTriggers, tokenizer: PreTrainedTokenizerBase, instances: Sequence[Instance], args: TrainingArguments
) -> Array:
    """For each conversation, the numerator and the denominator of the F1 of the model's answers."""
    if model.has_plain_weights:
        model.to(args.device)
    questions = Prompter(tokenizer, model.config).ask_about([instance.place for instance in instances])
    results = Answerer(model, questions)(lambda question: vote(question, SelfConsistency(), args.seed))
    counts: dict[Hashable, Array] = defaultdict(lambda: np.zeros(2, dtype=int))
    for instance, named in zip(instances, named_turns(results)):
        (_, false), (missed, hits) = trigger_confusion(instance, named)
        counts[instance.dialogue] += (2 * hits, 2 * hits + false + missed)
    return np.array(list(counts.values()))


def load_model(
    options: TriggerModelArguments, args: EfrTrainingArguments
) -> tuple[EfrForTriggers, PreTrainedTokenizerBase]:
    """The model to train, and its tokenizer. A quantised base takes its device and precision from `args`."""
    name, revision = SHIPPED.resolve(options.model or "base"), options.model_revision
    settings = {key: value for key in PROMPT_SETTINGS if (value := getattr(options, key)) is not None}
    settings |= base_model_options(options.quantize_bits, options.base_dtype, args)
    if is_checkpoint(name, "efr", revision):
        if options.lora_layer_share is not None:
            raise InputError(f"{options.model} keeps its adapter's layers. Leave out --lora-layer-share.")
        model = EfrForTriggers.from_pretrained(name, revision=revision, **settings)
        apply_lora_rank(model, options.lora_rank, str(options.model))
    else:
        rank = LORA_RANK if options.lora_rank is None else options.lora_rank
        share = 1.0 if options.lora_layer_share is None else options.lora_layer_share
        model = EfrForTriggers.from_backbone(name, rank, revision, share, **settings)
    return model, AutoTokenizer.from_pretrained(name, revision=revision)


def base_model_options(bits: int | None, dtype: str | None, args: TrainingArguments) -> Settings:
    """The loading options for a base model of `bits` bits (None: not quantised) and `dtype` (None: float32)."""
    options: Settings = {"dtype": getattr(torch, dtype)} if dtype else {}
    if bits is None:
        return options
    if not is_bitsandbytes_available():
        raise InputError("a quantised base model needs bitsandbytes: pip install bitsandbytes")
    quantisation = BitsAndBytesConfig(
        load_in_4bit=bits == 4,
        load_in_8bit=bits == 8,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else torch.float32,
    )
    return options | {"quantization_config": quantisation, "device_map": args.device}
