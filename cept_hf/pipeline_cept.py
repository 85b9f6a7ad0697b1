"""`pipeline("conversation-emotion")`: a record for each turn."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch

from .adapters.int8 import has_native_int8, linear_layers, use_int8
from .core.conversation import Turn, has_words, is_record, turn_record
from .core.labels import label_key
from .core.language import is_english, names_english
from .core.valence import checkpoint_valences, with_valences
from .modeling_cept import CeptForConversationEmotion
from .pipelines.base import Chunk, ConversationPipeline, ModelRequest, whole_record
from .pipelines.batching import batches_by_length
from .processing_cept import CeptProcessor
from .prompts.layouts import Prompt
from .prompts.windows import Excerpt, checked_last, excerpts_for, last_indices

logger = logging.getLogger(__name__)

_ENGLISH_ONLY = ("roberta-base", "roberta-large", "distilroberta-base", "all-MiniLM-L6-v2", "all-MiniLM-L12-v2")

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
class ChosenTurns(Chunk):
    """Conversations of which only some turns are to be labelled."""

    indices: Sequence[Collection[int]]


@dataclass(frozen=True)
class Work:
    """One conversation on its way through the pipeline."""

    given: Any
    turns: list[Turn]
    indices: list[int]  # of the turns to label
    reader: "ConversationEmotionPipeline"  # the pipeline whose model reads it
    live: bool
    prompts: list[tuple[Excerpt, Prompt]]
    scored: dict[int, tuple[list[float], bool]]  # a turn's probabilities, and whether it was cut


@dataclass(frozen=True)
class WorkChunk:
    conversations: list[Work]


class ConversationEmotionPipeline(ConversationPipeline):
    """Labels each turn with its speaker's emotion.

    With no model named, English goes to `large` and other languages to `multilingual`, each loaded when first needed.

    Options, when it is built or called:
        top_k: None adds `scores`, each label's probability; a number above 1 adds those of the likeliest labels.
        future_turns: 0 is live mode, in which a turn's result depends on nothing after it.
        last: label only this many turns at the end, at a cost that doesn't grow with the turns before them.
        language: the conversations' language, such as "en" or "de", in place of detecting it.
        batch_tokens: the most tokens in a batch.

    Example:
        >>> emotions = pipeline("conversation-emotion")
        >>> emotions([{"speaker": "Ann", "text": "This is outrageous!"}])[0]["label"]
        'anger'
    """

    _load_processor = None  # if pipeline() finds none, the base class says why
    model_class = CeptForConversationEmotion
    preprocessor = ("processor", CeptProcessor)
    processor: Any

    def __init__(self, model: CeptForConversationEmotion | ModelRequest, **kwargs: Any) -> None:
        self._given_config = model.config
        self._has_warned_of_language = False
        super().__init__(model, **kwargs)
        if self.chooses_by_language:
            del self.model, self.processor, self.tokenizer  # see __getattr__
            return
        left_in_float32 = self.request and self.chosen_dtype is None and self.model.dtype == torch.float32
        # Agreement with float32 is measured for RoBERTa alone.
        is_roberta = self.model.backbone.config.model_type == "roberta"
        if left_in_float32 and is_roberta and self.model.has_plain_weights and has_native_int8(self.device):
            body = self.model.backbone.base_model
            use_int8(body, linear_layers(body), lambda: self(_SAMPLE, language="en", last=None))

    @property
    def config(self) -> Any:
        """The model's settings. With no model named, reading them loads no weights."""
        return self._given_config if self.chooses_by_language else self.model.config

    @property
    def labels(self) -> list[str]:
        return self.config.labels

    @property
    def chooses_by_language(self) -> bool:
        return getattr(self._given_config, "english_model", None) is not None

    def _has_own_model(self, model: Any) -> bool:
        return not self.chooses_by_language

    def __getattr__(self, name: str) -> Any:
        """A pipeline that chooses by language shows its English model as its own."""
        if name not in ("model", "processor", "tokenizer") or "_further" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self._beside(self.config.english_model), name)

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Save the model as it was loaded; with no model named, the English one."""
        if self.chooses_by_language:
            self._beside(self.config.english_model).save_pretrained(save_directory, **kwargs)
        else:
            super().save_pretrained(save_directory, **kwargs)

    def _beside(self, name: str) -> Self:
        assert self.request
        with self._lock:
            if (key := (type(self), name)) not in self._further:
                folder = str(Path(self.request.name_or_path).with_name(name))
                device = None if self.request.options.get("device_map") else self.device
                options = {**self.download_options, **self.request.options, "dtype": self.chosen_dtype}
                self._further[key] = type(self)(ModelRequest.from_pretrained(folder, **options), device=device)
            return self._further[key]

    def _reader_for(self, turns: Sequence[Turn], language: str | None) -> Self:
        def in_english() -> bool:
            return is_english(turns) if language is None else names_english(language)

        if self.chooses_by_language:
            return self._beside(self.config.english_model if in_english() else self.config.other_model)
        base = Path(self.config.base_model_name or "").name
        if base in _ENGLISH_ONLY and not self._has_warned_of_language and not in_english():
            self._has_warned_of_language = True
            logger.warning(
                "%s reads only English, but a conversation is in another language, so its labels are unreliable. "
                "Name no model, or the checkpoint `multilingual`.",
                self.model_name,
            )
        return self

    def label_turns(
        self, conversations: Sequence[list[Turn]], indices: Sequence[Collection[int]], **options: Any
    ) -> list[dict[str, Any]]:
        """For each list of checked turns, a whole record with only the turns at its `indices`."""
        chunk = ChosenTurns([{"turns": turns} for turns in conversations], list(conversations), indices)
        return self.run_single(chunk, *self._parameters(options))

    def _sanitize_parameters(self, **options: Any) -> Any:
        if options.get("top_k") is not None and options["top_k"] < 1:
            raise ValueError(f"top_k must be None or at least 1, not {options['top_k']}.")
        if "future_turns" in options and not self.chooses_by_language:
            self.processor.checked_future_turns(options["future_turns"])
        if options.get("language") is not None:
            names_english(options["language"])
        checked_last(options.get("last"))
        return self._split_options(options, ("future_turns", "last", "language"), ("batch_tokens",), ("top_k",))

    def preprocess(self, input_: Chunk, **options: Any) -> Any:
        conversations = []
        for number, (given, turns) in enumerate(zip(input_.inputs, input_.turns)):
            chosen = input_.indices[number] if isinstance(input_, ChosenTurns) else None
            indices = sorted(set(last_indices(len(turns), options.get("last")) if chosen is None else chosen))
            reader = self._reader_for(turns, options.get("language"))
            future_turns = options.get("future_turns", reader.processor.future_turns)
            prompts = [
                (part, prompt)
                for part in excerpts_for(indices)
                for prompt in reader.processor.prompts(
                    turns[part.start : part.stop], future_turns, context=part.first_scored - part.start
                )
            ]
            conversations.append(Work(given, turns, indices, reader, future_turns == 0, prompts, {}))
        return WorkChunk(conversations)

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        chunk: WorkChunk = input_tensors
        for reader in dict.fromkeys(work.reader for work in chunk.conversations):
            reader._score([work for work in chunk.conversations if work.reader is reader], options.get("batch_tokens"))
        return chunk

    def _score(self, conversations: list[Work], batch_tokens: int | None) -> None:
        placed = [(work, part, prompt) for work in conversations for part, prompt in work.prompts]
        budget = batch_tokens or _BATCH_TOKENS.get(self.device.type, _ACCELERATOR_BATCH_TOKENS)
        for numbers in batches_by_length([len(prompt["input_ids"]) for *_, prompt in placed], budget):
            batch = [placed[number] for number in numbers]
            inputs = self.processor.pad([prompt for *_, prompt in batch], conversations[0].live)
            logits = self.model(**{key: value.to(self.device) for key, value in inputs.items()}).logits
            for (work, part, prompt), rows in zip(batch, logits.exp().tolist()):
                for index, probabilities, truncated in zip(prompt["turn_indices"], rows, prompt["truncated"]):
                    if part.start + index >= part.first_scored:
                        work.scored[part.start + index] = (probabilities, truncated)

    def postprocess(self, model_outputs: Any, **options: Any) -> list[Any]:
        results: list[Any] = []
        for work in model_outputs.conversations:
            records = [_record(work, index, options.get("top_k", 1)) for index in work.indices]
            if is_record(work.given):
                whole = whole_record(work.given, {"emotions": work.reader.model_name}, turns=records)
                results.append(with_valences(whole, checkpoint_valences(work.reader.config)))
            else:
                results.append(records)
        return results


def _record(work: Work, index: int, top_k: int | None) -> Turn:
    turn, labels = work.turns[index], work.reader.labels
    probabilities, truncated = work.scored[index]
    if not has_words(turn) and any(is_neutral := [label_key(label) == "neutral" for label in labels]):
        probabilities = [float(neutral) for neutral in is_neutral]
    ranked = sorted(zip(labels, probabilities), key=lambda pair: -pair[1])
    scores = {} if top_k == 1 else {"scores": dict(ranked[:top_k])}
    label, score = ranked[0]
    return turn_record(index, turn, label=label, score=score, truncated=truncated, **scores)
