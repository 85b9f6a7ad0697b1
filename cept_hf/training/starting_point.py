"""The model that a run starts from: one of ours, or a plain masked LM."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from ..adapters.base_models import Settings
from ..adapters.model import AdapterModel
from ..checkpoints import SHIPPED, is_checkpoint
from ..configuration_cept import CeptConfig
from ..core.conversation import Conversation, InputError
from ..core.labels import EMOTION, known_label
from ..core.language import is_english
from ..core.settings import name_value_pairs
from ..core.valence import DECLARABLE, checkpoint_valences
from ..corpora.review import model_behind
from ..modeling_cept import CeptForConversationEmotion
from ..pipelines.router import OTHER_LANGUAGES
from ..processing_cept import CeptProcessor
from .data import spread_sample
from .label_sets import LabelSets

LORA_RANK = 8
_DROPOUT = "attention_probs_dropout_prob"
_PROMPT_SETTINGS = ("layout", "template", "past_turns", "future_turns", "speakers_as_letters", "max_length", "verbatim")


@dataclass
class ModelArguments:
    """The model that an emotion model's training starts from. A CEPT model keeps whatever is not given.

    Each field is a setting of a recipe, and `cept train --help` describes it.

    Example:
        >>> ModelArguments(model="FacebookAI/roberta-base", lora_rank=16, label_words=["smug=proud,superior"])
    """

    model: str | None = field(
        default=None,
        metadata={
            "help": "A shipped checkpoint's name, a CEPT model, or any masked LM (default: the model behind a review "
            "sheet, else base, or multilingual for other languages)."
        },
    )
    model_revision: str | None = None
    lora_rank: int | None = field(
        default=None, metadata={"help": "0 trains all weights (default: a CEPT model's own, else 8)."}
    )
    label_words: list[str] | None = field(default=None, metadata={"help": "LABEL=word,word for any label."})
    label_mapping: bool = field(default=True, metadata={"help": "If false, a label's one word is its name."})
    unpleasant_labels: list[str] | None = field(default=None, metadata={"help": "Labels that count as upset."})
    pleasant_labels: list[str] | None = field(default=None, metadata={"help": "Labels that count as pleased."})
    neutral_labels: list[str] | None = field(default=None, metadata={"help": "Labels that count as neither."})
    word_pieces: str | None = field(
        default=None, metadata={"help": "What stands for a label word of several tokens.", "choices": ["mean", "first"]}
    )
    attention_dropout: float | None = field(
        default=None, metadata={"help": "Replaces a BERT-like base model's own; 0 is faster on a CPU."}
    )
    layout: str | None = field(default=None, metadata={"choices": ["one_pass", "per_turn"]})
    template: str | None = field(default=None, metadata={"help": "A template's name, or your own template."})
    past_turns: int | None = None
    future_turns: int | None = None
    speakers_as_letters: bool | None = None
    max_length: int | None = None
    verbatim: bool | None = field(
        default=None, metadata={"help": "Read emoji, links and code as they stand (default: as the model did)."}
    )
    frozen_layers: int = field(
        default=0, metadata={"help": "Train neither the soft words nor this many bottom layers, which is faster."}
    )


def starting_model(conversations: Sequence[Conversation]) -> str:
    """The model to start from, if none was named."""
    name = model_behind(conversations, "emotion_model", SHIPPED) or "base"
    sample = spread_sample(conversations, 200)
    has_other_languages = 10 * sum(not is_english(conversation["turns"]) for conversation in sample) > len(sample)
    return OTHER_LANGUAGES if name in SHIPPED.names and has_other_languages else name


def stored_config(options: ModelArguments) -> CeptConfig | None:
    """The settings of the model that the run starts from, unless that is a plain masked LM."""
    name, revision = SHIPPED.resolve_one(options.model or "base"), options.model_revision
    return (
        CeptConfig.from_pretrained(name, revision=revision or "main") if is_checkpoint(name, "cept", revision) else None
    )


def load_model(options: ModelArguments, sets: LabelSets) -> tuple[CeptForConversationEmotion, CeptProcessor]:
    """The model and processor to train, set up for these labels."""
    name, labels, words = SHIPPED.resolve_one(options.model or "base"), sets[EMOTION], _label_words(options, sets)
    further = {set_name: its_labels for set_name, its_labels in sets.items() if set_name != EMOTION}
    further_words = {label: words.pop(label) for label in set(chain(*further.values())).difference(labels) & set(words)}
    if config := stored_config(options):
        model, processor = _from_checkpoint(name, config, options)
        model.set_labels(labels, processor, words)
    else:
        model, processor = _from_masked_lm(name, options, labels, words)
    model.set_further_labels(further, processor, further_words)
    if options.past_turns is not None and processor.layout == "one_pass":
        raise InputError("--past-turns needs --layout per_turn. In one_pass a turn sees all earlier turns that fit.")
    for setting in (f"{valence}_labels" for valence in DECLARABLE):
        if named := getattr(options, setting):
            setattr(model.config, setting, [known_label(label, labels) for label in named])
    checkpoint_valences(model.config)  # refuses a label that is named twice
    if options.frozen_layers:
        _freeze_bottom(model, options.frozen_layers)
    return model, processor


def with_defaults(options: ModelArguments, model: CeptForConversationEmotion) -> ModelArguments:
    """The same options whether a default was written out or left out, to compare a resumed run's by."""
    rank = LORA_RANK if options.lora_rank is None else options.lora_rank
    return replace(options, lora_rank=rank, word_pieces=model.config.word_pieces)


def apply_lora_rank(model: AdapterModel, rank: int | None, name: str) -> None:
    """A checkpoint of ours keeps its adapter, or at rank 0 merges it. It cannot take another."""
    stored_rank = getattr(model.backbone.peft_config["default"], "r", None) if model.config.lora else 0
    if rank == 0:
        model.merge_lora()
    elif rank not in (None, stored_rank):
        raise InputError(
            f"{name} was trained with --lora-rank {stored_rank}, and cannot change to {rank}. Leave the setting out, "
            f"or start from its base model: --model {model.config.base_model_name}"
        )


def _freeze_bottom(model: CeptForConversationEmotion, layers: int) -> None:
    """The backward pass then ends above them."""
    model.soft_words.requires_grad_(False)
    for name, weight in model.backbone.named_parameters():
        number = re.search(r"\.(\d+)\.", name)
        if "embeddings" in name or (number and int(number[1]) < layers):
            weight.requires_grad_(False)


def _from_masked_lm(
    name: str, options: ModelArguments, labels: Sequence[str], words: Mapping[str, Sequence[str]]
) -> tuple[CeptForConversationEmotion, CeptProcessor]:
    processor = CeptProcessor.from_backbone(name, options.model_revision, **_prompt_settings(options))
    rank = LORA_RANK if options.lora_rank is None else options.lora_rank
    pieces = options.word_pieces or "mean"
    model = CeptForConversationEmotion.from_backbone(
        name, processor, labels, words, rank, pieces, options.model_revision, **_base_settings(options)
    )
    return model, processor


def _from_checkpoint(
    name: str, config: CeptConfig, options: ModelArguments
) -> tuple[CeptForConversationEmotion, CeptProcessor]:
    if options.layout or options.template:
        raise InputError(
            f"{options.model} has learned its layout and template. To choose others, start from a masked LM: "
            "--model FacebookAI/roberta-base"
        )
    revision = options.model_revision or "main"
    config.word_pieces = options.word_pieces or config.word_pieces
    base_config = config.base_config or {}
    if options.attention_dropout is not None and _DROPOUT not in base_config:
        raise InputError(
            f"--attention-dropout needs a BERT-like base model, and {options.model} has none. Leave it out."
        )
    config.base_config = base_config | _base_settings(options)
    processor = CeptProcessor.from_pretrained(name, revision=revision, **_prompt_settings(options))
    model = CeptForConversationEmotion.from_pretrained(name, config=config, revision=revision)
    apply_lora_rank(model, options.lora_rank, str(options.model))
    return model, processor


def _prompt_settings(options: ModelArguments) -> Settings:
    return {key: getattr(options, key) for key in _PROMPT_SETTINGS if getattr(options, key) is not None}


def _base_settings(options: ModelArguments) -> Settings:
    return {} if options.attention_dropout is None else {_DROPOUT: options.attention_dropout}


def _label_words(options: ModelArguments, sets: LabelSets) -> dict[str, Sequence[str]]:
    if not options.label_mapping:
        return {label: [label] for label in chain(*sets.values())}
    pairs = name_value_pairs(options.label_words, "--label-words LABEL=word,word")
    return {
        label: [word.strip() for word in words.split(",")] if isinstance(words, str) else words
        for label, words in pairs.items()
    }
