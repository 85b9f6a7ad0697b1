"""`pipeline("conversation-emotion")`: a record for each turn."""

from dataclasses import dataclass
from typing import Any

import torch

from .batching import batches_by_length
from .conversation import is_record, turn_record
from .int8 import has_native_int8, use_int8
from .layouts import Prompt
from .modeling_cept import CeptForConversationEmotion
from .pipeline_base import Chunk, ConversationPipeline, whole_record
from .processing_cept import CeptProcessor

# On a CPU, larger batches gain nothing and pad more.
_BATCH_TOKENS = {"cpu": 768}
_ACCELERATOR_BATCH_TOKENS = 16384

# What int8 is fitted to. It is fixed, so that no result depends on what the pipeline read before.
_SAMPLE = [
    {"speaker": "A", "text": "Good morning, how can I help you today?"},
    {"speaker": "B", "text": "My train was cancelled, and nobody told me. That's outrageous!"},
    {"speaker": "A", "text": "I'm so sorry. You'll get all 250 pounds back."},
    {"speaker": "B", "text": "What, really? Oh, wonderful, thanks! i was scared it was gone"},
]


@dataclass(frozen=True)
class PromptedChunk:
    chunk: Chunk
    prompts: list[Prompt]
    live: bool


@dataclass(frozen=True)
class ScoredTurn:
    probabilities: list[float]
    truncated: bool


@dataclass(frozen=True)
class ScoredChunk:
    chunk: Chunk
    turns: list[ScoredTurn]  # of all its conversations, in order


class ConversationEmotionPipeline(ConversationPipeline):
    """Labels each turn with its speaker's emotion.

    Options, when it is built or called:
        top_k: None adds `scores`, each label's probability; a number above 1 adds those of the likeliest labels.
        future_turns: 0 is live mode, in which a turn's result depends on nothing after it.
        batch_tokens: the most tokens in a batch.
    """

    _load_processor = None  # if pipeline() finds none, the base class says why
    model_class = CeptForConversationEmotion
    preprocessor = ("processor", CeptProcessor)
    processor: Any

    def __init__(self, model: Any, **kwargs: Any) -> None:
        super().__init__(model, **kwargs)
        left_in_float32 = self.request and self.chosen_dtype is None and self.model.dtype == torch.float32
        # Agreement with float32 is measured for RoBERTa alone.
        is_roberta = self.model.backbone.config.model_type == "roberta"
        if left_in_float32 and is_roberta and self.model.has_plain_weights and has_native_int8(self.device):
            use_int8(self.model.backbone.base_model, lambda: self(_SAMPLE))

    def _sanitize_parameters(self, **options: Any) -> Any:
        if options.get("top_k") is not None and options["top_k"] < 1:
            raise ValueError(f"top_k must be None or at least 1, not {options['top_k']}.")
        if "future_turns" in options:
            self.processor.checked_future_turns(options["future_turns"])
        return self._split_options(options, ("future_turns",), ("batch_tokens",), ("top_k",))

    def preprocess(self, input_: Chunk, **options: Any) -> Any:
        future_turns = options.get("future_turns", self.processor.future_turns)
        prompts = [prompt for turns in input_.turns for prompt in self.processor.prompts(turns, future_turns)]
        return PromptedChunk(input_, prompts, live=future_turns == 0)

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        prompted: PromptedChunk = input_tensors
        prompts = prompted.prompts
        budget = options.get("batch_tokens") or _BATCH_TOKENS.get(self.device.type, _ACCELERATOR_BATCH_TOKENS)
        probabilities: dict[int, list[list[float]]] = {}
        for batch in batches_by_length([len(prompt["input_ids"]) for prompt in prompts], budget):
            inputs = self.processor.pad([prompts[index] for index in batch], prompted.live)
            logits: torch.Tensor = self.model(**{key: value.to(self.device) for key, value in inputs.items()}).logits
            probabilities.update(zip(batch, logits.exp().tolist()))
        scored = [
            ScoredTurn(*pair)
            for index, prompt in enumerate(prompts)
            for pair in zip(probabilities[index], prompt["truncated"])
        ]
        return ScoredChunk(prompted.chunk, scored)

    def postprocess(self, model_outputs: Any, **options: Any) -> list[Any]:
        scored: ScoredChunk = model_outputs
        labels, top_k, scored_turns = self.model.config.labels, options.get("top_k", 1), iter(scored.turns)
        results: list[Any] = []
        for given, turns in zip(scored.chunk.inputs, scored.chunk.turns):
            records = []
            for (index, turn), own in zip(enumerate(turns), scored_turns):
                ranked = sorted(zip(labels, own.probabilities), key=lambda pair: -pair[1])
                scores = {} if top_k == 1 else {"scores": dict(ranked[:top_k])}
                label, score = ranked[0]
                records.append(turn_record(index, turn, label=label, score=score, truncated=own.truncated, **scores))
            models = {"emotions": self.model_name}
            results.append(whole_record(given, models, turns=records) if is_record(given) else records)
        return results
