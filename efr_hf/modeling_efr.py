"""A causal language model that answers the choices of GAVx's prompts."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel
from transformers.utils import ModelOutput

from cept_hf.adapters.base_models import describe_base, download_options, load_base
from cept_hf.adapters.model import AdapterModel, Usage
from cept_hf.adapters.output_rows import OutputRows
from cept_hf.core.labels import IGNORED

from .configuration_efr import EfrConfig
from .reasoning.prompts import choice_token_ids


@dataclass
class ChoiceOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None


class EfrForTriggers(AdapterModel):
    """Gives the log-odds of each choice in a prompt: yes against no, or right against wrong.

    Get one with `from_pretrained`, or an untrained one with `from_backbone`. The pipeline writes its prompts.

    Example:
        >>> model = EfrForTriggers.from_backbone("HuggingFaceTB/SmolLM2-135M-Instruct", lora_rank=16)
    """

    config: EfrConfig
    config_class = EfrConfig
    backbone_class = AutoModelForCausalLM
    peft_task_type = "CAUSAL_LM"
    usage = Usage(
        package="efr_hf",
        task="emotion-flip",
        purpose="Finds the turns that triggered a change in a speaker's emotion.",
        example=[
            {"speaker": "Ann", "text": "Has my parcel come?", "emotion": "neutral"},
            {"speaker": "Bob", "text": "Sorry, we lost it.", "emotion": "neutral"},
            {"speaker": "Ann", "text": "You lost it? This is outrageous!", "emotion": "anger"},
        ],
    )

    def __init__(self, config: EfrConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        self.post_init()
        words = [[token_id] for token_id in config.choice_token_ids or []]
        self.backbone.set_output_embeddings(OutputRows(self.backbone.get_output_embeddings(), words))

    @classmethod
    def from_backbone(
        cls,
        name: str,
        lora_rank: int | None = 8,
        revision: str | None = None,
        lora_layer_share: float = 1.0,
        peft_config: object = None,
        **options: Any,
    ) -> "EfrForTriggers":
        """An untrained model over the causal LM `name`.

        Args:
            lora_rank: train LoRA of this rank, in the top `lora_layer_share` of the layers. None trains all weights.
            peft_config: a `peft.LoraConfig`, in place of those two.
            options: settings of `EfrConfig`; the rest (`token`, `dtype`, `quantization_config`, ...) go to the base
                model's `from_pretrained` as they are.
        """
        name, settings = str(name), EfrConfig.take_settings(options)
        base = load_base(cls.backbone_class, name, revision, options)
        token_ids = choice_token_ids(
            AutoTokenizer.from_pretrained(name, revision=revision, **download_options(options))
        )
        config = EfrConfig(choice_token_ids=token_ids, **describe_base(name, revision, base, options), **settings)
        model = cls._around(base, config)
        model._add_lora(lora_rank, lora_layer_share, peft_config)
        return model

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        choice_positions: torch.Tensor,
        choice_kinds: torch.Tensor,
        labels: torch.Tensor | None = None,
        choice_groups: torch.Tensor | None = None,
        prompt_loss_weight: float = 0.0,
    ) -> ChoiceOutput:
        """Return as `logits` the log-odds `[batch, choices]` of yes, or of right.

        `labels` are 1, 0 or -100. In the loss, the choices of a row that share a number in `choice_groups` compete;
        without it each stands alone.
        """
        outputs = self.backbone(
            input_ids, attention_mask=attention_mask, use_cache=False, output_hidden_states=prompt_loss_weight > 0
        )
        logits = log_odds(outputs.logits, choice_positions, choice_kinds)
        if labels is None:
            return ChoiceOutput(logits=logits)
        if choice_groups is None:
            choice_groups = torch.arange(labels.shape[1], device=labels.device).expand_as(labels)
        loss = choice_loss(logits, labels, choice_groups)
        if prompt_loss_weight > 0:
            loss = loss + prompt_loss_weight * self._text_loss(outputs.hidden_states[-1], input_ids, attention_mask)
        return ChoiceOutput(loss=loss, logits=logits)

    def _text_loss(self, hidden: torch.Tensor, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """The next-token loss on everything but the choices, which alone needs the whole output layer."""
        following = input_ids[:, 1:]
        is_choice = torch.isin(following, following.new_tensor(self.config.choice_token_ids))
        counted = attention_mask[:, 1:].bool() & ~is_choice
        layer = self.backbone.get_output_embeddings()
        logits = nn.functional.linear(hidden[:, :-1][counted], layer.weight, layer.bias)
        return nn.functional.cross_entropy(logits.float(), following[counted])


def log_odds(word_logits: torch.Tensor, positions: torch.Tensor, kinds: torch.Tensor) -> torch.Tensor:
    """From the logits of (yes, no, right, wrong) at every token, each choice's first word against its second."""
    at_choices = word_logits.take_along_dim(positions[..., None], dim=1)
    return (at_choices[..., 0::2] - at_choices[..., 1::2]).take_along_dim(kinds[..., None], dim=-1)[..., 0]


def choice_loss(odds: torch.Tensor, labels: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    """The mean over groups of `log(1 + sum(exp(odds))) - mean(odds of the choices labelled 1)`.

    That is the cross-entropy of a softmax over a group's choices and "none of them", whose logit is 0. For a group of
    one choice it is the binary cross-entropy. All arguments are `[batch, choices]`; `labels` are 1, 0 or -100.
    """
    members = _members(labels, groups)
    rivals = odds[:, None].masked_fill(~members, -torch.inf)
    total = torch.nn.functional.pad(rivals, (0, 1)).logsumexp(-1)
    chosen = members & (labels == 1)[:, None]
    wanted = (odds[:, None] * chosen).sum(-1) / chosen.sum(-1).clamp(min=1)
    return (total - wanted).sum() / count_groups(labels, groups)


def count_groups(labels: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    return _members(labels, groups).any(-1).sum()


def _members(labels: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
    """`[batch, group, choice]`: is the choice taught, and in the group?"""
    numbers = torch.arange(groups.shape[1], device=groups.device)
    return (groups[:, None] == numbers[:, None]) & (labels != IGNORED)[:, None]
