"""`pipeline("conversation-emotion")`: a record for each turn."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from .configuration_cept import CeptConfig
from .core.conversation import Turn, has_words
from .core.labels import NO_ANSWER, label_key, scores_key
from .core.language import foreign_turns, names_english
from .core.records import Record, TurnRecord, is_record, turn_record, whole_record
from .core.valence import UNPLEASANT, checkpoint_valences, valence_of, with_valences
from .modeling_cept import CeptForConversationEmotion
from .pipelines.base import Chunk, ConversationPipeline, ModelRequest
from .pipelines.batching import batches_by_length
from .processing_cept import CeptProcessor
from .prompts.layouts import Prompt
from .prompts.windows import Excerpt, checked_last, excerpts_for, last_indices

logger = logging.getLogger(__name__)

_ENGLISH_ONLY = ("roberta-base", "roberta-large", "distilroberta-base", "all-MiniLM-L6-v2", "all-MiniLM-L12-v2")

# On a CPU, larger batches gain nothing and pad more.
_BATCH_TOKENS = {"cpu": 768}
_ACCELERATOR_BATCH_TOKENS = 16384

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


class Scored(NamedTuple):
    probabilities: list[float]
    further_probabilities: list[float]  # of all further sets, side by side
    truncated: bool


@dataclass(frozen=True)
class Work:
    """One conversation on its way through the pipeline."""

    conversation: object  # as it was given
    turns: list[Turn]
    indices: list[int]  # of the turns to label
    prompts: list[tuple[Excerpt, Prompt]]
    scored: dict[int, Scored]


@dataclass(frozen=True)
class WorkChunk:
    conversations: list[Work]
    live: bool


def indices_to_label(chunk: Chunk, last: int | None) -> list[list[int]]:
    if isinstance(chunk, ChosenTurns):
        return [sorted(indices) for indices in chunk.indices]
    return [list(last_indices(len(turns), last)) for turns in chunk.turns]


class ConversationEmotionPipeline(ConversationPipeline):
    """Labels each turn with its speaker's emotion and, if the model has them, its reason and signal.

    Its options are given when it is built or called.

    Args:
        top_k: None adds `scores`, each label's probability; a number above 1 adds those of the likeliest labels.
        future_turns: 0 is live mode, in which a turn's result depends on nothing after it.
        last: label only this many turns at the end, at a cost that doesn't grow with the turns before them.
        language: the conversations' language, such as "en" or "de", in place of detecting it.
        batch_tokens: the most tokens in a batch.

    Returns:
        For a list of turns, a record a turn. For `{"id", "turns"}`, the whole record.

    Example:
        >>> emotions = pipeline("conversation-emotion")
        >>> emotions([{"speaker": "Ann", "text": "This is outrageous!"}])[0]["label"]
        'anger'
    """

    _load_processor = None  # if pipeline() finds none, the base class says why
    model_class = CeptForConversationEmotion
    preprocessor = ("processor", CeptProcessor)
    processor: CeptProcessor

    def __init__(self, model: CeptForConversationEmotion | ModelRequest, **kwargs: Any) -> None:
        super().__init__(model, **kwargs)
        self.warns_of_language = True
        self._load_weights()

    def _run_sample(self) -> None:
        self(_SAMPLE, language="en", last=None)

    @property
    def config(self) -> CeptConfig:
        return self.model.config

    @property
    def labels(self) -> list[str]:
        return self.config.labels

    def label_turns(
        self, conversations: Sequence[list[Turn]], indices: Sequence[Collection[int]], **options: object
    ) -> list[Record]:
        """For each list of checked turns, a whole record with only the turns at its `indices`."""
        return self.run_chunk(
            ChosenTurns([{"turns": turns} for turns in conversations], conversations, indices), options
        )

    def _sanitize_parameters(self, **options: Any) -> Any:
        if options.get("top_k") is not None and options["top_k"] < 1:
            raise ValueError(f"top_k must be None or at least 1, not {options['top_k']}.")
        self._check_future_turns(options.get("future_turns"))
        names_english(options.get("language"))
        checked_last(options.get("last"))
        return self._split_options(options, ("future_turns", "last", "language"), ("batch_tokens",), ("top_k",))

    def _check_future_turns(self, future_turns: int | None) -> None:
        self.processor.checked_future_turns(future_turns)

    def preprocess(self, input_: Chunk, **options: Any) -> Any:
        future_turns = options.get("future_turns", self.processor.future_turns)
        conversations = []
        all_indices = indices_to_label(input_, options.get("last"))
        for conversation, turns, indices in zip(input_.inputs, input_.turns, all_indices):
            self._warn_of_language(turns, indices, options.get("language"))
            with self._lock.held:  # a tokenizer changes its own settings for each call
                prompts = [
                    (part, prompt)
                    for part in excerpts_for(indices)
                    for prompt in self.processor.prompts(
                        turns[part.start : part.stop], future_turns, context=part.first_scored - part.start
                    )
                ]
            conversations.append(Work(conversation, turns, indices, prompts, {}))
        return WorkChunk(conversations, live=future_turns == 0)

    def _warn_of_language(self, turns: list[Turn], indices: list[int], language: str | None) -> None:
        if not self.warns_of_language or Path(self.config.base_model_name or "").name not in _ENGLISH_ONLY:
            return
        english = names_english(language)
        if english is False or (english is None and foreign_turns(turns, indices)):
            self.warns_of_language = False
            logger.warning(
                "%s reads only English, but a conversation is in another language, so its labels are unreliable. "
                "Name no model, or the checkpoint `multilingual`.",
                self.model_name,
            )

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        chunk: WorkChunk = input_tensors
        placed = [(work, part, prompt) for work in chunk.conversations for part, prompt in work.prompts]
        budget = options.get("batch_tokens") or _BATCH_TOKENS.get(self.device.type, _ACCELERATOR_BATCH_TOKENS)
        for numbers in batches_by_length([len(prompt["input_ids"]) for *_, prompt in placed], budget):
            batch = [placed[number] for number in numbers]
            inputs = self.processor.pad([prompt for *_, prompt in batch], chunk.live)
            output = self.model(**{key: value.to(self.device) for key, value in inputs.items()})
            further = output.logits[..., :0] if output.further_logits is None else output.further_logits
            for (work, part, prompt), *rows in zip(batch, output.logits.exp().tolist(), further.exp().tolist()):
                for index, *scored in zip(prompt["turn_indices"], *rows, prompt["truncated"]):
                    if part.start + index >= part.first_scored:
                        work.scored[part.start + index] = Scored(*scored)
        return chunk

    def postprocess(self, model_outputs: Any, **options: Any) -> list[Record | list[TurnRecord]]:
        recorder, valences = Recorder(self.config, options.get("top_k", 1)), checkpoint_valences(self.config)
        results: list[Record | list[TurnRecord]] = []
        for work in model_outputs.conversations:
            turns = [recorder.record(index, work.turns[index], work.scored[index]) for index in work.indices]
            if is_record(work.conversation):
                record = whole_record(work.conversation, turns, {"emotions": self.model_name})
                results.append(with_valences(record, valences))
            else:
                results.append(turns)
        return results


class Recorder:
    """Turns a model's probabilities into turn records."""

    def __init__(self, config: CeptConfig, top_k: int | None) -> None:
        self.labels, self.top_k, self.valences = config.labels, top_k, checkpoint_valences(config)
        self.further_sets = config.further_sets or {}
        self.further_labels, self.further_columns = config.further_labels, config.further_columns

    def record(self, index: int, turn: Turn, scored: Scored) -> TurnRecord:
        probabilities, speaks = scored.probabilities, has_words(turn)
        if not speaks and any(is_neutral := [label_key(label) == "neutral" for label in self.labels]):
            probabilities = [float(neutral) for neutral in is_neutral]
        ranked = _ranked(self.labels, probabilities)
        label, score = ranked[0]
        results: dict[str, object] = {"label": label, "score": score, "truncated": scored.truncated}
        if self.top_k != 1:
            results["scores"] = dict(ranked[: self.top_k])
        is_unpleasant = valence_of(label, self.valences) == UNPLEASANT
        for name, labels in self.further_labels.items():
            ranked = _ranked(labels, scored.further_probabilities[self.further_columns[name]])
            applies = speaks and (is_unpleasant or not self.further_sets[name]["unpleasant_only"])
            answer = ranked[0] if applies and ranked[0][0] != NO_ANSWER else (None, None)
            results[f"{name}_label"], results[f"{name}_score"] = answer
            if self.top_k != 1:
                results[scores_key(name)] = dict(ranked[: self.top_k])
        return turn_record(index, turn, results)


def _ranked(labels: Sequence[str], probabilities: Sequence[float]) -> list[tuple[str, float]]:
    return sorted(zip(labels, probabilities), key=lambda pair: -pair[1])
