"""A causal language model that answers the choices of GAVx's prompts."""

from typing import Any

import torch
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel
from transformers.modeling_outputs import TokenClassifierOutput

from cept_hf.modeling_adapter import AdapterModel
from cept_hf.modeling_cept import IGNORED
from cept_hf.output_rows import OutputRows

from .configuration_efr import EfrConfig
from .reasoning.prompts import choice_token_ids


class EfrForTriggers(AdapterModel):
    config: EfrConfig
    config_class = EfrConfig
    backbone_class = AutoModelForCausalLM

    def __init__(self, config: EfrConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config, backbone)
        words = [[token_id] for token_id in config.choice_token_ids or []]
        self.backbone.set_output_embeddings(OutputRows(self.backbone.get_output_embeddings(), words))
        self.post_init()

    @classmethod
    def from_backbone(
        cls,
        name: str,
        lora_rank: int | None = 8,
        revision: str | None = None,
        lora_layer_share: float = 1.0,
        **settings: Any,
    ) -> "EfrForTriggers":
        """An untrained model over the causal LM `name`. `settings` are those of `EfrConfig`."""
        name = str(name)
        backbone = cls._load_backbone(name, revision)
        token_ids = choice_token_ids(AutoTokenizer.from_pretrained(name, revision=revision))
        config = EfrConfig(choice_token_ids=token_ids, **cls._describe_base(name, revision, backbone), **settings)
        model = cls(config, backbone)
        if lora_rank:
            model._add_lora(lora_rank, lora_layer_share)
        return model

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        choice_positions: torch.Tensor,
        choice_kinds: torch.Tensor,
        labels: torch.Tensor | None = None,
        prompt_loss_weight: float = 0.0,
    ) -> TokenClassifierOutput:
        """Return as `logits` the log-odds `[batch, choices]` of yes, or of right. `labels` are 1, 0 or -100."""
        outputs = self.backbone(
            input_ids, attention_mask=attention_mask, use_cache=False, output_hidden_states=prompt_loss_weight > 0
        )
        logits: Any = log_odds(outputs.logits, choice_positions, choice_kinds)
        if labels is None:
            return TokenClassifierOutput(logits=logits)
        taught = labels != IGNORED
        loss: Any = nn.functional.binary_cross_entropy_with_logits(logits[taught], labels[taught].float())
        if prompt_loss_weight > 0:
            loss = loss + prompt_loss_weight * self._text_loss(outputs.hidden_states[-1], input_ids, attention_mask)
        return TokenClassifierOutput(loss=loss, logits=logits)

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
