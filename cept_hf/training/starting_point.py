"""The model that a run starts from: one of ours, or a plain masked LM."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..checkpoints import SHIPPED, is_checkpoint
from ..core.conversation import InputError
from ..core.labels import known_label
from ..core.valence import DECLARABLE, checkpoint_valences
from ..modeling_cept import CeptForConversationEmotion
from ..processing_cept import CeptProcessor
from ..readers import name_value_pairs

_PROMPT_SETTINGS = ("layout", "template", "past_turns", "future_turns", "speakers_as_letters", "max_length", "verbatim")


@dataclass
class ModelArguments:
    model: str = field(
        default="base", metadata={"help": "A shipped checkpoint's name, a CEPT model, or any masked LM."}
    )
    model_revision: str | None = None
    lora_rank: int = field(default=8, metadata={"help": "0 trains all weights. A CEPT model keeps its own rank."})
    label_words: list[str] | None = field(default=None, metadata={"help": "LABEL=word,word for any label."})
    label_mapping: bool = field(default=True, metadata={"help": "If false, a label's one word is its name."})
    unpleasant_labels: list[str] | None = field(default=None, metadata={"help": "Labels that count as upset."})
    pleasant_labels: list[str] | None = field(default=None, metadata={"help": "Labels that count as pleased."})
    neutral_labels: list[str] | None = field(default=None, metadata={"help": "Labels that count as neither."})
    word_pieces: str = field(default="mean", metadata={"choices": ["mean", "first"]})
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


def load_model(options: ModelArguments, labels: Sequence[str]) -> tuple[CeptForConversationEmotion, CeptProcessor]:
    """The model and processor to train, set up for `labels`."""
    model, processor = _starting_model(options, labels)
    for setting in (f"{valence}_labels" for valence in DECLARABLE):
        if named := getattr(options, setting):
            setattr(model.config, setting, [known_label(label, labels) for label in named])
    checkpoint_valences(model.config)  # refuses a label that is named twice
    if options.frozen_layers:
        _freeze_bottom(model, options.frozen_layers)
    return model, processor


def _freeze_bottom(model: CeptForConversationEmotion, layers: int) -> None:
    """The backward pass then ends above them."""
    model.soft_words.requires_grad_(False)
    for name, weight in model.backbone.named_parameters():
        number = re.search(r"\.(\d+)\.", name)
        if "embeddings" in name or (number and int(number[1]) < layers):
            weight.requires_grad_(False)


def _starting_model(options: ModelArguments, labels: Sequence[str]) -> tuple[CeptForConversationEmotion, CeptProcessor]:
    name, revision = SHIPPED.resolve_one(options.model), options.model_revision
    prompt = {key: getattr(options, key) for key in _PROMPT_SETTINGS if getattr(options, key) is not None}
    words = _label_words(options, labels)
    if not is_checkpoint(name, "cept", revision):
        processor = CeptProcessor.from_backbone(name, revision, **prompt)
        dropout = (
            {} if options.attention_dropout is None else {"attention_probs_dropout_prob": options.attention_dropout}
        )
        model = CeptForConversationEmotion.from_backbone(
            name, processor, labels, words, options.lora_rank, options.word_pieces, revision, **dropout
        )
        return model, processor
    if prompt.keys() & {"layout", "template"}:
        raise InputError(
            f"{options.model} has learned its layout and template. To choose others, start from a masked LM: "
            "--model FacebookAI/roberta-base"
        )
    processor = CeptProcessor.from_pretrained(name, revision=revision or "main", **prompt)
    model = CeptForConversationEmotion.from_pretrained(name, revision=revision)
    model.set_labels(labels, processor, words)
    return (model if options.lora_rank else model.merge_lora()), processor


def _label_words(options: ModelArguments, labels: Sequence[str]) -> Mapping[str, Any]:
    if not options.label_mapping:
        return {label: [label] for label in labels}
    given = name_value_pairs(options.label_words, "--label-words LABEL=word,word")
    return {
        label: [word.strip() for word in words.split(",")] if isinstance(words, str) else words
        for label, words in given.items()
    }
