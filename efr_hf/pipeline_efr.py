"""`pipeline("emotion-flip")`: a record for each flip, and in a whole record how it ended for each speaker."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from transformers import AutoTokenizer

from cept_hf.checkpoints import BY_LANGUAGE
from cept_hf.checkpoints import SHIPPED as EMOTION_MODELS
from cept_hf.configuration_cept import CeptConfig
from cept_hf.core.conversation import Turn, is_record
from cept_hf.core.language import names_english
from cept_hf.core.valence import DECLARABLE, declared_valences, stored_valences, warn_of_unrated, with_valences
from cept_hf.pipeline_cept import ConversationEmotionPipeline
from cept_hf.pipelines.base import Chunk, ConversationPipeline, ModelRequest, whole_record
from cept_hf.prompts.windows import checked_last

from .findings import Findings, Scope
from .labelling import earlier_source, known_labels, labelled_turn, needs_prediction
from .modeling_efr import EfrForTriggers
from .reasoning.consistency import SelfConsistency
from .reasoning.prompts import Prompter
from .reasoning.triggers import find_triggers

_VOTING = tuple(field.name for field in dataclasses.fields(SelfConsistency))
_SCOPE = tuple(field.name for field in dataclasses.fields(Scope))
_FOR_EMOTIONS = ("future_turns", "language")


@dataclasses.dataclass(frozen=True)
class FoundChunk:
    conversations: list[Findings]


def emotion_labels(emotion_model: ConversationEmotionPipeline | str, **download_options: Any) -> list[str]:
    """An emotion model's labels, without loading its weights."""
    if isinstance(emotion_model, ConversationEmotionPipeline):
        return emotion_model.labels
    return CeptConfig.from_pretrained(EMOTION_MODELS.resolve(emotion_model), **download_options).labels


class EmotionFlipPipeline(ConversationPipeline):
    """Finds where each speaker's emotion changes, and the turns that triggered it.

    A list of turns gives its flips. `{"id", "turns"}` gives the whole record, whose `summary` says how it ended.

    Options, when it is built or called:
        emotion_model: for turns with no label: a shipped checkpoint's name, a folder, a Hub id or a pipeline.
            By default `large` for English, and `multilingual` for other languages.
        future_turns, language: the emotion model's. `future_turns=0` is live mode.
        last: keep to this many turns at the end, at a cost that doesn't grow with the turns before them.
        min_flip_score: leave out a flip if either of its turns was predicted with a lower score.
        speakers: explain only these speakers' flips and peaks.
        staff: names or roles of staff, beside those that a role or a usual name shows. Empty means nobody.
        unpleasant, pleasant, neutral: labels of your own that are so.
        summary_only: leave `flips` empty, and ask only what decides the outcome and the worst peak's triggers.
        seed: with a flip's own content, seeds its sampling.
        min_samples, max_samples, agreement_threshold, temperature_step: see `SelfConsistency`.

    Example:
        >>> turns = [{"speaker": "Agent", "text": "No refunds."}, {"speaker": "Ann", "text": "This is outrageous!"}]
        >>> [entry["outcome"] for entry in pipeline("emotion-flip")({"id": 1, "turns": turns})["summary"]]
        ['calm', 'upset']
    """

    _load_tokenizer = None  # if pipeline() finds none, the base class says why
    model_class = EfrForTriggers
    preprocessor = ("tokenizer", AutoTokenizer)

    def __init__(self, model: EfrForTriggers | ModelRequest, **kwargs: Any) -> None:
        super().__init__(model, **kwargs)
        assert self.tokenizer is not None  # the base class has loaded it
        self.prompter = Prompter(self.tokenizer, self.model.config)
        self._unrated_labels: set[str] = set()

    def _sanitize_parameters(self, **options: Any) -> Any:
        SelfConsistency(**_only(options, _VOTING))
        declared_valences(**_only(options, DECLARABLE))
        checked_last(options.get("last"))
        if options.get("language") is not None:
            names_english(options["language"])
        if not 0 <= options.get("min_flip_score", 0) <= 1:
            raise ValueError(f"min_flip_score must be between 0 and 1, not {options['min_flip_score']}.")
        finding = ("emotion_model", *_FOR_EMOTIONS, *_SCOPE, *DECLARABLE)
        return self._split_options(options, finding, ("seed", *_VOTING), ())

    def preprocess(self, input_: Chunk, **options: Any) -> Any:
        scope, valences = Scope(**_only(options, _SCOPE)), declared_valences(**_only(options, DECLARABLE))
        emotion_model = options.get("emotion_model") or BY_LANGUAGE
        model_labels = functools.cache(lambda: emotion_labels(emotion_model, **self.download_options))
        all_known = [known_labels(turns, model_labels) for turns in input_.turns]
        # Only the paper's layout shows the model the labels of the turns before a flip.
        context = self.model.config.window_turns - 1 if self.model.config.layout == "paper" else 0
        all_needed = [scope.turns_to_label(turns, context) for turns in input_.turns]
        predictions = self._predictions(input_.turns, all_needed, emotion_model, **_only(options, _FOR_EMOTIONS))
        found = []
        for given, turns, known, needed, predicted in zip(
            input_.inputs, input_.turns, all_known, all_needed, predictions
        ):
            new = {turn["index"]: turn for turn in predicted.get("turns", ())}
            labelled = [labelled_turn(index, turns[index], known[index], new.get(index)) for index in needed]
            record = None
            if is_record(given):
                source = predicted["models"]["emotions"] if predicted else earlier_source(given, labelled)
                record = whole_record(given, {"emotions": source, "triggers": self.model_name}, flips=[])
                record = with_valences(record, stored_valences(predicted) | stored_valences(given) | valences)
            found.append(Findings(turns, labelled, record, scope, live=options.get("future_turns") == 0))
        return FoundChunk(found)

    def _predictions(
        self,
        conversations: list[list[Turn]],
        needed: list[list[int]],
        emotions: ConversationEmotionPipeline | str,
        **options: Any,
    ) -> list[dict[str, Any]]:
        """The emotion pipeline's record of each conversation's needed turns, or `{}` if they all have labels."""
        unlabelled = {
            number: indices
            for number, (turns, indices) in enumerate(zip(conversations, needed))
            if any(needs_prediction(turns[index]) for index in indices)
        }
        records = {}
        if unlabelled:
            if not isinstance(emotions, ConversationEmotionPipeline):
                emotions = self.further_pipeline(ConversationEmotionPipeline, EMOTION_MODELS.resolve(emotions))
            chosen, indices = [conversations[number] for number in unlabelled], list(unlabelled.values())
            records = dict(zip(unlabelled, emotions.label_turns(chosen, indices, **options)))
        return [records.get(number, {}) for number in range(len(conversations))]

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        chunk: FoundChunk = input_tensors
        rule, seed = SelfConsistency(**_only(options, _VOTING)), options.get("seed", 0)
        ask = functools.partial(find_triggers, self.model, self.prompter, rule=rule, seed=seed)
        flips = [(flip, found.place(flip["index"])) for found in chunk.conversations for flip in found.flips]
        for (flip, _), answer in zip(flips, ask([place for _, place in flips])):
            flip.update(answer)
        peaks = [(peak, found.place(peak["index"])) for found in chunk.conversations for peak in found.sum_up()]
        for (peak, _), answer in zip(peaks, ask([place for _, place in peaks])):
            peak["triggers"] = answer["triggers"]
        return chunk

    def postprocess(self, model_outputs: Any, **options: Any) -> list[Any]:
        chunk: FoundChunk = model_outputs
        for found in chunk.conversations:
            if found.record:
                warn_of_unrated(found.record, self._unrated_labels)
        return [found.record or found.flips for found in chunk.conversations]


def _only(options: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}
