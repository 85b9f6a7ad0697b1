"""`pipeline("emotion-flip")`: a record for each flip."""

import dataclasses
import functools
from typing import Any

from transformers import AutoTokenizer

from cept_hf.checkpoints import SHIPPED as EMOTION_MODELS
from cept_hf.configuration_cept import CeptConfig
from cept_hf.conversation import Turn, is_record
from cept_hf.pipeline_base import Chunk, ConversationPipeline, whole_record
from cept_hf.pipeline_cept import ConversationEmotionPipeline

from .flips import find_flips
from .labelling import is_predicted, known_labels, labelled_turns, needs_prediction
from .modeling_efr import EfrForTriggers
from .reasoning.consistency import SelfConsistency
from .reasoning.decoding import run_jobs
from .reasoning.prompts import Prompter
from .reasoning.questions import question_about
from .reasoning.sampling import vote

MIN_FLIP_SCORE = 0.0  # on validation data, any filter lost more true flips than it was worth

_VOTING = tuple(field.name for field in dataclasses.fields(SelfConsistency))


@dataclasses.dataclass(frozen=True)
class Findings:
    """One conversation's results. Its flips get their triggers in the forward step."""

    given: Any
    turns: list[Turn]
    flips: list[dict[str, Any]]
    models: dict[str, str]


@dataclasses.dataclass(frozen=True)
class FoundChunk:
    conversations: list[Findings]


def emotion_labels(emotion_model: Any, **download_options: Any) -> list[str]:
    """An emotion model's labels, without loading its weights."""
    if isinstance(emotion_model, ConversationEmotionPipeline):
        return emotion_model.model.config.labels
    return CeptConfig.from_pretrained(EMOTION_MODELS.resolve(emotion_model), **download_options).labels


class EmotionFlipPipeline(ConversationPipeline):
    """Finds where each speaker's emotion changes, and the turns that triggered it.

    Options, when it is built or called:
        emotion_model: for turns with no label: a shipped checkpoint's name, a folder, a Hub id or a pipeline.
        future_turns: the emotion model's; 0 is live mode.
        min_flip_score: leave out a flip if either of its turns was predicted with a lower score.
        speakers: explain only these speakers' flips.
        seed: with a flip's own content, seeds its sampling.
        min_samples, max_samples, agreement_threshold, temperature_step: see `SelfConsistency`.
    """

    _load_tokenizer = None  # if pipeline() finds none, the base class says why
    model_class = EfrForTriggers
    preprocessor = ("tokenizer", AutoTokenizer)

    def __init__(self, model: Any, **kwargs: Any) -> None:
        super().__init__(model, **kwargs)
        self.prompter = Prompter(self.tokenizer, self.model.config)

    def _sanitize_parameters(self, **options: Any) -> Any:
        SelfConsistency(**{name: options[name] for name in _VOTING if name in options})
        if not 0 <= options.get("min_flip_score", 0) <= 1:
            raise ValueError(f"min_flip_score must be between 0 and 1, not {options['min_flip_score']}.")
        finding = ("emotion_model", "future_turns", "min_flip_score", "speakers")
        return self._split_options(options, finding, ("seed", *_VOTING), ())

    def _emotion_pipeline(self, model: Any) -> ConversationEmotionPipeline:
        if isinstance(model, ConversationEmotionPipeline):
            return model
        return self.further_pipeline(ConversationEmotionPipeline, EMOTION_MODELS.resolve(model))

    def preprocess(self, input_: Chunk, **options: Any) -> Any:
        emotion_model = options.get("emotion_model") or "large"
        model_labels = functools.cache(lambda: emotion_labels(emotion_model, **self.download_options))
        known = [known_labels(turns, model_labels) for turns in input_.turns]
        unlabelled = [number for number, turns in enumerate(input_.turns) if needs_prediction(turns)]
        predicted = {}
        if unlabelled:
            emotions = self._emotion_pipeline(emotion_model)
            live = {key: options[key] for key in ("future_turns",) if key in options}
            predicted = dict(zip(unlabelled, emotions([input_.turns[number] for number in unlabelled], **live)))
        found = []
        for number, (given, turns) in enumerate(zip(input_.inputs, input_.turns)):
            records = labelled_turns(turns, known[number], predicted.get(number))
            flips = find_flips(records, options.get("min_flip_score", MIN_FLIP_SCORE), options.get("speakers"))
            source = emotions.model_name if number in predicted else _earlier_source(given, records)
            found.append(Findings(given, records, flips, {"emotions": source, "triggers": self.model_name}))
        return FoundChunk(found)

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        chunk: FoundChunk = input_tensors
        seed, window = options.pop("seed", 0), self.model.config.window_turns
        placed = [(found.turns, flip) for found in chunk.conversations for flip in found.flips]
        questions = [
            self.prompter.ask(question_about(turns, flip["index"], flip["previous_index"], window))
            for turns, flip in placed
        ]
        job = functools.partial(vote, rule=SelfConsistency(**options), seed=seed)
        for (_, flip), result in zip(placed, run_jobs(self.model, questions, job)):
            flip.update(result)
        return chunk

    def postprocess(self, model_outputs: Any, **options: Any) -> list[Any]:
        chunk: FoundChunk = model_outputs
        return [
            whole_record(x.given, x.models, turns=x.turns, flips=x.flips) if is_record(x.given) else x.flips
            for x in chunk.conversations
        ]


def _earlier_source(given: Any, turns: list[Any]) -> str:
    if not any(map(is_predicted, turns)):
        return "the input"
    models = given.get("models") if is_record(given) else None
    return (isinstance(models, dict) and models.get("emotions")) or "an earlier prediction"
