"""The attention mask of live mode, in which no turn sees a later one."""

import torch
from transformers import PreTrainedConfig

# The tests hold each to its plain forward pass. Others refuse such a mask, or mix tokens where no mask reaches.
LIVE_FAMILIES = (
    "albert bert camembert data2vec-text distilbert electra ernie eurobert gte jina_embeddings_v3 megatron-bert "
    "modernbert mpnet nomic_bert rembert roberta roberta-prelayernorm roformer xlm-roberta xlm-roberta-xl"
).split()


def check_live_family(config: PreTrainedConfig) -> None:
    if config.model_type not in LIVE_FAMILIES:
        raise ValueError(
            f"A {config.model_type} model has no live mode in the one_pass layout. Leave future_turns at None and "
            f"train with live_share 0, or use the per_turn layout, or a base model of: {', '.join(LIVE_FAMILIES)}."
        )


def live_mask(
    config: PreTrainedConfig, attention_mask: torch.Tensor, turn_ids: torch.Tensor, dtype: torch.dtype
) -> torch.Tensor | dict[str, torch.Tensor]:
    """The `attention_mask` to give the base model that has `config`."""
    check_live_family(config)
    visible = (turn_ids[:, None, :] <= turn_ids[:, :, None]) & attention_mask[:, None, :].bool()
    if "sliding_attention" not in getattr(config, "layer_types", ()):
        return _additive(visible, dtype)
    # A ready-made mask replaces the model's own, so it must bring the window of the local layers along.
    near = visible.triu(-config.sliding_window).tril(config.sliding_window)
    return {"full_attention": _additive(visible, dtype), "sliding_attention": _additive(near, dtype)}


def _additive(visible: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """The only form that both sdpa and eager attention honour."""
    return torch.zeros_like(visible, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)[:, None]
