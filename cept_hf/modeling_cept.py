"""CEPT: a masked language model whose words at the mask name the emotion."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForMaskedLM, AutoTokenizer, PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .adapters.base_models import describe_base, download_options, load_base
from .adapters.last_layer import NARROWING_FAMILIES, at_positions, narrow_last_layer
from .adapters.model import AdapterModel, Usage
from .adapters.output_rows import OutputRows
from .configuration_cept import CeptConfig, LabelSet
from .core.conversation import InputError
from .core.labels import BASIC_EMOTIONS, EMOTION, IGNORED, UNPLEASANT_ONLY, further_words_for, words_for
from .processing_cept import CeptProcessor
from .prompts.live_mask import live_mask


@dataclass
class CeptOutput(ModelOutput):
    """`logits` are the emotions' log-probabilities; `further_logits` those of each further set, side by side."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None
    further_logits: torch.Tensor | None = None


class CeptForConversationEmotion(AdapterModel):
    """Gives each mask of a prompt a distribution over the labels.

    Get one with `from_pretrained`, or an untrained one with `from_backbone`.

    Example:
        >>> model = CeptForConversationEmotion.from_pretrained(checkpoint("base"))
        >>> processor = CeptProcessor.from_pretrained(checkpoint("base"))
        >>> model(**processor([{"speaker": "Ann", "text": "I love it!"}])).logits.shape
        torch.Size([1, 1, 7])
    """

    config: CeptConfig
    config_class = CeptConfig
    backbone_class = AutoModelForMaskedLM
    usage = Usage(
        package="cept_hf",
        task="conversation-emotion",
        purpose="Labels each turn of a conversation with its speaker's emotion.",
        example=[
            {"speaker": "Ann", "text": "Has my parcel come?"},
            {"speaker": "Bob", "text": "Sorry, we lost it."},
            {"speaker": "Ann", "text": "You lost it? This is outrageous!"},
        ],
    )

    def __init__(self, config: CeptConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        width = self.get_input_embeddings().embedding_dim
        self.soft_words = nn.Parameter(torch.zeros(config.num_soft_words, width))
        self.class_bias = nn.Parameter(torch.zeros(len(config.labels)))
        self._set_further_bias([0.0 for labels in config.further_labels.values() for _ in labels])
        self.post_init()
        self._select_label_rows()
        self._narrows = self.backbone.config.model_type in NARROWING_FAMILIES
        if self._narrows:
            narrow_last_layer(self.backbone)

    def _init_weights(self, module: nn.Module) -> None:
        if module is self:
            initialization.normal_(self.soft_words, std=0.02)
            initialization.zeros_(self.class_bias)
            if self.further_bias is not None:
                initialization.zeros_(self.further_bias)

    def _set_further_bias(self, values: Sequence[float]) -> None:
        self.further_bias = nn.Parameter(self.class_bias.new_tensor(values)) if values else None

    def _select_label_rows(self) -> None:
        further_sets = self.config.further_sets or {}
        by_label = [(self.config.label_word_ids or {})[label] for label in self.config.labels]
        for name, labels in self.config.further_labels.items():
            by_label += [further_sets[name]["word_ids"][label] for label in labels]
        words = [ids for label_words in by_label for ids in label_words]
        pieces = words if self.config.word_pieces == "mean" else [ids[:1] for ids in words]
        self.backbone.set_output_embeddings(OutputRows(self.backbone.get_output_embeddings(), pieces))
        self._words_per_label = [len(label_words) for label_words in by_label]

    @classmethod
    def from_backbone(
        cls,
        name: str,
        processor: CeptProcessor | None = None,
        labels: Collection[str] = BASIC_EMOTIONS,
        label_words: Mapping[str, Sequence[str]] | None = None,
        lora_rank: int | None = None,
        word_pieces: str = "mean",
        revision: str | None = None,
        lora_layer_share: float = 1.0,
        peft_config: object = None,
        **options: Any,
    ) -> "CeptForConversationEmotion":
        """An untrained model over the masked LM `name`, for the prompts of `processor` (by default `one_pass`).

        Args:
            lora_rank: train LoRA of this rank, in the top `lora_layer_share` of the layers. None trains all weights.
            peft_config: a `peft.LoraConfig`, in place of those two.
            options: settings of `CeptConfig`; the rest go to the base model's `from_pretrained` as they are.

        Example:
            >>> model = CeptForConversationEmotion.from_backbone("FacebookAI/roberta-base", lora_rank=8)
        """
        name, settings = str(name), CeptConfig.take_settings(options)
        base, loading = load_base(cls.backbone_class, name, revision, {**options, "output_loading_info": True})
        if loading["missing_keys"] and (lora_rank or peft_config):  # they would be drawn anew at each load
            raise InputError(
                f"{name} has no trained masked-LM head, and an adapter would not store one. Train all weights: set "
                "lora_rank to 0."
            )
        if processor is None:
            processor = CeptProcessor(
                AutoTokenizer.from_pretrained(name, revision=revision, **download_options(options))
            )
        words = words_for(labels, label_words)
        config = CeptConfig(
            label_words=words,
            label_word_ids=_tokenize_words(words, processor),
            word_pieces=word_pieces,
            num_soft_words=len(processor.soft_word_ids),
            **describe_base(name, revision, base, options),
            **settings,
        )
        model = cls._around(base, config)
        for soft_word, token_id in zip(model.soft_words.data, processor.soft_word_ids):
            if token_id is not None:
                soft_word.copy_(model.get_input_embeddings()(torch.tensor(token_id, device=model.device)).detach())
        model._add_lora(lora_rank, lora_layer_share, peft_config)
        return model

    def set_labels(
        self, labels: Collection[str], processor: CeptProcessor, label_words: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        """Change the label set before fine-tuning. A label that stays keeps its words and its bias."""
        kept = {label: words for label, words in (self.config.label_words or {}).items() if label in labels}
        words = words_for(labels, {**kept, **(label_words or {})})
        biases = dict(zip(self.config.labels, self.class_bias.tolist()))
        self.config.set_label_words(words, _tokenize_words(words, processor))
        self.config.calibration_temperature = 1.0
        for group in ("unpleasant_labels", "pleasant_labels", "neutral_labels"):
            setattr(self.config, group, [x for x in getattr(self.config, group) or () if x in labels] or None)
        self.class_bias = nn.Parameter(self.class_bias.new_tensor([biases.get(x, 0.0) for x in self.config.labels]))
        self._select_label_rows()

    def set_further_labels(
        self,
        sets: Mapping[str, Collection[str]],
        processor: CeptProcessor,
        label_words: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """Add further label sets, or change their labels. Other sets stay, and a label keeps its words and its bias.

        Args:
            sets: each set's labels, by its name. A label called `none` is null in records.
            label_words: the words of any of these labels; by default ours, else the label's name.

        Example:
            >>> model.set_further_labels({"reason": ["delivery", "app", "other"]}, processor)
        """
        biases = dict(zip(self._further_pairs(), [] if self.further_bias is None else self.further_bias.tolist()))
        further_sets = dict(self.config.further_sets or {})
        for name, labels in sets.items():
            if len(labels) < 2:
                raise InputError(f"{name} needs at least two labels, but has only {', '.join(labels) or 'none'}.")
            kept = further_sets[name]["words"] if name in further_sets else {}
            words = further_words_for(name, labels, {**kept, **(label_words or {})})
            word_ids = _tokenize_words(words, processor)
            temperature = further_sets[name]["temperature"] if kept.keys() == words.keys() else 1.0
            further_sets[name] = LabelSet(
                words=words, word_ids=word_ids, temperature=temperature, unpleasant_only=name in UNPLEASANT_ONLY
            )
        self.config.further_sets = further_sets or None
        self._set_further_bias([biases.get(pair, 0.0) for pair in self._further_pairs()])
        self._select_label_rows()

    def _further_pairs(self) -> list[tuple[str, str]]:
        return [(name, label) for name, labels in self.config.further_labels.items() for label in labels]

    @torch.no_grad()
    def shift_bias(self, set_name: str, shift: Iterable[float]) -> None:
        """Add `shift`, a number for each label, to the logits of `emotion` or of a further set."""
        if self.further_bias is None or set_name == EMOTION:
            bias = self.class_bias.data
        else:
            bias = self.further_bias.data[self.config.further_columns[set_name]]
        bias += bias.new_tensor(list(shift)) * self.config.temperature_of(set_name)

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        soft_ids: torch.Tensor,
        mask_positions: torch.Tensor,
        turn_ids: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        further_targets: torch.Tensor | None = None,
    ) -> CeptOutput:
        """Return log-probabilities `[batch, masks, labels]`. With `turn_ids`, no turn sees a later one.

        `further_targets` has the shape of `further_logits`: the wanted probabilities, and zeros where a set's label
        is unknown.
        """
        embeddings = self.get_input_embeddings()(input_ids)
        if self.config.num_soft_words:
            soft = self.soft_words[(soft_ids - 1).clamp(min=0)].to(embeddings.dtype)
            embeddings = torch.where(soft_ids[..., None] > 0, soft, embeddings)
        mask: torch.Tensor | dict[str, torch.Tensor] = attention_mask
        if turn_ids is not None:
            mask = live_mask(self.backbone.config, attention_mask, turn_ids, embeddings.dtype)
        if self._narrows:
            word_logits = self.backbone(inputs_embeds=embeddings, attention_mask=mask, read_at=mask_positions).logits
        else:
            word_logits = at_positions(
                self.backbone(inputs_embeds=embeddings, attention_mask=mask).logits, mask_positions
            )
        # Equation 3: a class's probability is the sum of its words'.
        class_logits = torch.stack([words.logsumexp(-1) for words in word_logits.split(self._words_per_label, -1)], -1)
        emotions, further = class_logits[..., : len(self.class_bias)], class_logits[..., len(self.class_bias) :]
        logits = ((emotions + self.class_bias) / self.config.calibration_temperature).log_softmax(-1)
        further_logits = None if self.further_bias is None else self._per_set(further + self.further_bias)
        loss = None if labels is None else generation_loss(logits.flatten(0, 1), labels.flatten())
        if loss is not None and labels is not None and further_logits is not None and further_targets is not None:
            loss = loss + further_loss(further_logits, further_targets, labels)
        return CeptOutput(loss=loss, logits=logits, further_logits=further_logits)

    def _per_set(self, logits: torch.Tensor) -> torch.Tensor:
        columns = self.config.further_columns
        scaled = [logits[..., columns[name]] / self.config.temperature_of(name) for name in columns]
        return torch.cat([part.log_softmax(-1) for part in scaled], -1)


def further_loss(log_probabilities: torch.Tensor, targets: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """The further sets' cross-entropies, summed, per turn that has any label. So every known label weighs alike."""
    labelled = (labels != IGNORED) | targets.any(-1)
    return -(targets * log_probabilities).sum() / labelled.sum().clamp(min=1)


def generation_loss(log_probabilities: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Equation 4: the mean of -log p(label) over labelled turns, and 0 where there is none."""
    total = nn.functional.nll_loss(log_probabilities, labels, ignore_index=IGNORED, reduction="sum")
    return total / (labels != IGNORED).sum().clamp(min=1)


def _tokenize_words(words: dict[str, list[str]], processor: CeptProcessor) -> dict[str, list[list[int]]]:
    return {
        label: processor.tokenizer([f" {word}".rstrip() for word in its_words], add_special_tokens=False)["input_ids"]
        for label, its_words in words.items()
    }
