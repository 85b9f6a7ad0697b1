"""`pipeline("emotion-flip")`: a record for each flip, and in a whole record how it ended for each speaker."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

from transformers import AutoTokenizer

from cept_hf.checkpoints import BY_LANGUAGE
from cept_hf.checkpoints import SHIPPED as EMOTION_MODELS
from cept_hf.configuration_cept import CeptConfig
from cept_hf.core.conversation import Turn
from cept_hf.core.language import names_english
from cept_hf.core.records import Fields, Flip, Record, TriggerFields, TurnRecord, is_record, whole_record
from cept_hf.core.valence import DECLARABLE, declared_valences, stored_valences, warn_of_unrated, with_valences
from cept_hf.pipeline_cept import ConversationEmotionPipeline
from cept_hf.pipelines.base import Chunk, ConversationPipeline, ModelRequest, OnFirstUse
from cept_hf.pipelines.router import emotion_pipeline
from cept_hf.prompts.windows import checked_last

from .findings import Findings, Scope
from .labelling import earlier_source, known_labels, labelled_turn, lacks_further_labels, needs_prediction
from .modeling_efr import EfrForTriggers
from .outcomes.summary import earlier_sides
from .reasoning.consistency import SelfConsistency
from .reasoning.prompts import Prompter
from .reasoning.questions import Place
from .reasoning.triggers import find_triggers
from .results.checks import as_saved

_VOTING = tuple(field.name for field in dataclasses.fields(SelfConsistency))
_SCOPE = tuple(field.name for field in dataclasses.fields(Scope))
_FOR_EMOTIONS = ("future_turns", "language")
_SAMPLE = Place(
    [
        {"speaker": "Ann", "text": "My train was cancelled, and nobody told me.", "emotion": "sadness"},
        {"speaker": "Bob", "text": "I'm sorry to hear that. Can I have your ticket number?", "emotion": "neutral"},
        {"speaker": "Ann", "text": "sure, it's 4471", "emotion": "neutral"},
        {"speaker": "Bob", "text": "Thanks. That fare can't be refunded.", "emotion": "neutral"},
        {"speaker": "Ann", "text": "What? I paid 250 pounds. That's outrageous!", "emotion": "anger"},
    ],
    index=4,
    previous_index=2,
)


@dataclasses.dataclass(frozen=True)
class FoundChunk:
    conversations: list[Findings]


def emotion_config(emotion_model: ConversationEmotionPipeline | str, **download_options: Any) -> CeptConfig:
    """An emotion model's settings, without loading its weights."""
    if isinstance(emotion_model, ConversationEmotionPipeline):
        return emotion_model.config
    return CeptConfig.from_pretrained(EMOTION_MODELS.resolve(emotion_model), **download_options)


class EmotionFlipPipeline(ConversationPipeline):
    """Finds where each speaker's emotion changes, and the turns that triggered it.

    A list of turns gives its flips. `{"id", "turns"}` gives the whole record, whose `summary` says how it ended.

    Its options are given when it is built or called.

    Args:
        emotion_model: for turns with no label: a shipped checkpoint's name, a folder, a Hub id or a pipeline.
            By default `large` for English, and `multilingual` for other languages.
        future_turns, language: the emotion model's. `future_turns=0` is live mode.
        last: keep to this many turns at the end, at a cost that doesn't grow with the turns before them.
        min_flip_score: leave out a flip if either of its turns was predicted with a lower score.
        speakers: explain only these speakers' flips and peaks.
        staff: names or roles of staff, beside those that a role or a usual name shows. Empty means nobody.
        customers: names or roles of those who are no staff, whatever they are called.
        unpleasant, pleasant, neutral: labels of your own that are so.
        summary_only: leave `flips` empty, and ask only for the worst peak's triggers.
        triggers: False leaves `flips` empty and asks for no trigger at all, so the trigger model is not loaded.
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
        self._emotion_pipelines: dict[str, OnFirstUse[ConversationEmotionPipeline]] = {}
        if kwargs.get("triggers", True):
            self._load_weights()

    def _run_sample(self) -> None:
        find_triggers(self.model, self.prompter, [_SAMPLE], SelfConsistency(min_samples=1, max_samples=1))

    def _sanitize_parameters(self, **options: Any) -> Any:
        SelfConsistency(**_only(options, _VOTING))
        declared_valences(**_only(options, DECLARABLE))
        checked_last(options.get("last"))
        names_english(options.get("language"))
        if not 0 <= options.get("min_flip_score", 0) <= 1:
            raise ValueError(f"min_flip_score must be between 0 and 1, not {options['min_flip_score']}.")
        finding = ("emotion_model", *_FOR_EMOTIONS, *_SCOPE, *DECLARABLE)
        return self._split_options(options, finding, ("seed", *_VOTING), ())

    def preprocess(self, input_: Chunk, **options: Any) -> Any:
        input_ = _as_saved(input_)
        scope, valences = Scope(**_only(options, _SCOPE)), declared_valences(**_only(options, DECLARABLE))
        emotion_model = options.get("emotion_model") or BY_LANGUAGE
        config = functools.cache(lambda: emotion_config(emotion_model, **self.download_options))
        all_known = [known_labels(turns, lambda: config().labels) for turns in input_.turns]
        # Only the paper's layout shows the model the labels of the turns before a flip.
        context = self.model.config.window_turns - 1 if self.model.config.layout == "paper" else 0
        all_needed = [scope.turns_to_label(turns, context) for turns in input_.turns]
        to_predict = _to_predict(input_, all_needed, config)
        predictions = self._predictions(to_predict, emotion_model, _only(options, _FOR_EMOTIONS))
        live, findings = options.get("future_turns") == 0, []
        for number, (conversation, turns, known) in enumerate(zip(input_.inputs, input_.turns, all_known)):
            predicted, earlier = predictions.get(number), conversation if is_record(conversation) else {}
            declared = stored_valences(predicted or {}) | stored_valences(earlier) | valences
            new = {turn["index"]: turn for turn in predicted["turns"]} if predicted else {}
            labelled = [labelled_turn(i, turns[i], known[i], new.get(i), declared) for i in all_needed[number]]
            record = None
            if earlier:
                shown = [turn for turn in labelled if turn["index"] >= scope.first_shown(turns)]
                models = self._models(earlier, turns, labelled, predicted, scope)
                record = with_valences(whole_record(earlier, shown, models), declared)
            findings.append(Findings(turns, labelled, record, scope, live, earlier_sides(earlier)))
        return FoundChunk(findings)

    def _models(
        self, earlier: Fields, turns: list[Turn], labelled: list[TurnRecord], predicted: Record | None, scope: Scope
    ) -> dict[str, str]:
        models = {"emotions": earlier_source(earlier, labelled)}
        if predicted:
            new_emotions = any(needs_prediction(turns[turn["index"]]) for turn in labelled)
            models["emotions" if new_emotions else "reasons"] = predicted["models"]["emotions"]
        return models | {"triggers": self.model_name} if scope.triggers else models

    def _predictions(
        self,
        conversations: dict[int, tuple[list[Turn], list[int]]],
        emotions: ConversationEmotionPipeline | str,
        options: Fields,
    ) -> dict[int, Record]:
        """For each conversation's number, turns and needed indices: the emotion pipeline's record of those turns."""
        if not conversations:
            return {}
        if not isinstance(emotions, ConversationEmotionPipeline):
            load = functools.partial(
                emotion_pipeline, emotions, self.chosen_dtype, self.device, **self.download_options
            )
            emotions = self._emotion_pipelines.setdefault(str(emotions), OnFirstUse(load))()
        turns, indices = zip(*conversations.values())
        return dict(zip(conversations, emotions.label_turns(turns, indices, top_k=None, **options)))

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        chunk: FoundChunk = input_tensors
        rule, seed = SelfConsistency(**_only(options, _VOTING)), options.get("seed", 0)

        def ask(places: list[Place]) -> list[TriggerFields]:
            if not places:
                return []
            self._load_weights()
            return find_triggers(self.model, self.prompter, places, rule=rule, seed=seed)

        flips = [(flip, each.place(flip["index"])) for each in chunk.conversations for flip in each.flips]
        for (flip, _), answer in zip(flips, ask([place for _, place in flips])):
            flip.update(answer)
        peaks = [(peak, each.place(peak["index"])) for each in chunk.conversations for peak in each.sum_up()]
        for (peak, _), answer in zip(peaks, ask([place for _, place in peaks])):
            peak["triggers"] = answer["triggers"]
        return chunk

    def postprocess(self, model_outputs: Any, **options: object) -> list[Record | list[Flip]]:
        chunk: FoundChunk = model_outputs
        for findings in chunk.conversations:
            findings.name_causes(self.model.config.blame_threshold)
            if findings.record:
                warn_of_unrated(findings.record, self._unrated_labels)
        return [findings.record or findings.flips for findings in chunk.conversations]


def _to_predict(
    chunk: Chunk, all_needed: Sequence[list[int]], config: Callable[[], CeptConfig]
) -> dict[int, tuple[list[Turn], list[int]]]:
    """By their numbers, the conversations whose needed turns lack an emotion, or a reason that the model could give."""
    to_predict = {}
    for number, (conversation, turns, needed) in enumerate(zip(chunk.inputs, chunk.turns, all_needed)):
        chosen = [turns[index] for index in needed]
        wants_reasons = is_record(conversation) and any(map(lacks_further_labels, chosen))
        if any(map(needs_prediction, chosen)) or (wants_reasons and config().further_sets):
            to_predict[number] = (turns, needed)
    return to_predict


def _as_saved(chunk: Chunk) -> Chunk:
    """Our own results keep their staff and valences, and a label that was edited in them is known."""
    pairs = list(zip(chunk.inputs, chunk.turns))
    records = [as_saved({**(input_ if is_record(input_) else {}), "turns": turns}) for input_, turns in pairs]
    inputs = [record if is_record(input_) else input_ for input_, record in zip(chunk.inputs, records)]
    return Chunk(inputs, [record["turns"] for record in records])


def _only(options: Fields, names: Sequence[str]) -> Fields:
    return {name: options[name] for name in names if name in options}
