"""The CEPT paper's way of labelling turns, for `speed.py` to race against."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import AutoModelForMaskedLM

from cept_hf import CeptProcessor
from cept_hf.pipelines.batching import batches_by_length


def papers_way(backbone: str) -> Callable[[Sequence[Any], int], None]:
    """A prompt a turn, in float32, through the whole output layer."""
    model = AutoModelForMaskedLM.from_pretrained(backbone, dtype=torch.float32)
    processor = CeptProcessor.from_backbone(backbone, layout="per_turn", speakers_as_letters=False)

    @torch.inference_mode()
    def run(turns: Sequence[Any], batch_tokens: int) -> None:
        prompts = [processor.prompts(dialogue, future_turns=3)[index] for dialogue, index in turns]
        for batch in batches_by_length([len(prompt["input_ids"]) for prompt in prompts], batch_tokens):
            inputs = processor.pad([prompts[index] for index in batch])
            model(inputs["input_ids"], attention_mask=inputs["attention_mask"]).logits.softmax(-1)

    return run
