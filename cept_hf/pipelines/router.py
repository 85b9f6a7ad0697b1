"""With no model named: English goes to one emotion model, and other languages to another."""

import functools
import os
import time
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerBase

from ..checkpoints import BY_LANGUAGE, SHIPPED, ByLanguage
from ..configuration_cept import CeptConfig
from ..core.language import UnreadableLanguage, foreign_turns, names_english
from ..core.records import Fields, Record, TurnRecord, is_record, whole_record
from ..modeling_cept import CeptForConversationEmotion
from ..pipeline_cept import ConversationEmotionPipeline, indices_to_label
from ..processing_cept import CeptProcessor
from .base import LOADING_OPTIONS, Chunk, Device, Lock, ModelRequest, OnFirstUse, Precision

OTHER_LANGUAGES = "multilingual"  # the folder beside the English model's
_RETRY_SECONDS = 60  # without a pause, each conversation of a job would wait for the network anew


class LanguageRouter(ConversationEmotionPipeline):
    """Holds two pipelines, each loaded when it is first needed. Its `model` and `processor` are the English one's."""

    def __init__(self, model: ModelRequest, device: Device = None, task: str = "", **options: Any) -> None:
        self.task, self.english_folder = task, str(model.name_or_path)
        self.options = {key: value for key, value in options.items() if key not in (*LOADING_OPTIONS, "processor")}
        self._sanitize_parameters(**self.options)
        self._failure: tuple[float, OSError] | None = None
        self._loading_other = Lock()
        folders = (self.english_folder, str(Path(self.english_folder).with_name(OTHER_LANGUAGES)))
        self.english, self.other = (OnFirstUse(functools.partial(_load, name, model, device)) for name in folders)

    @property
    def config(self) -> CeptConfig:
        """The English model's settings. Reading them loads no weights."""
        return CeptConfig.from_pretrained(self.english_folder)

    @property
    def model(self) -> CeptForConversationEmotion:  # type: ignore[override]
        return self.english().model

    @property
    def processor(self) -> CeptProcessor:  # type: ignore[override]
        return self.english().processor

    @property
    def tokenizer(self) -> PreTrainedTokenizerBase:  # type: ignore[override]
        return self.processor.tokenizer

    @property
    def device(self) -> Device:  # type: ignore[override]
        return self.english().device

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: object) -> None:
        """Save the English model."""
        self.english().save_pretrained(save_directory, **kwargs)

    def _check_future_turns(self, future_turns: int | None) -> None:
        """That is left to the two pipelines, whose processors know."""

    def run_chunk(self, chunk: Chunk, options: Fields) -> list[Record | list[TurnRecord]]:
        options = {**self.options, **options}
        wanted = indices_to_label(chunk, options.get("last"))
        in_english, live = names_english(options.get("language")), options.get("future_turns") == 0
        if in_english is None:
            foreign = [foreign_turns(turns, indices, live) for turns, indices in zip(chunk.turns, wanted)]
        else:
            foreign = [set() if in_english else set(indices) for indices in wanted]
        english = [set(indices) - others for indices, others in zip(wanted, foreign)]
        parts: list[list[Record]] = [[] for _ in wanted]
        for pipeline, indices in ((self._other_or_refusal, foreign), (self.english, english)):
            if numbers := [number for number in range(len(wanted)) if indices[number]]:
                conversations = [chunk.turns[number] for number in numbers]
                records = pipeline().label_turns(conversations, [indices[number] for number in numbers], **options)
                for number, record in zip(numbers, records):
                    parts[number].append(record)
        return [_joined(conversation, records) for conversation, records in zip(chunk.inputs, parts)]

    def _other_or_refusal(self) -> ConversationEmotionPipeline:
        """The English model would call an angry customer calm, so without the other there is no result."""
        with self._loading_other.held:
            if self._failure is None or time.monotonic() > self._failure[0] + _RETRY_SECONDS:
                try:
                    return self.other()
                except OSError as error:
                    self._failure = (time.monotonic(), error)
        raise UnreadableLanguage(
            f"a turn is in another language than English, and the model `{OTHER_LANGUAGES}` could not be loaded. "
            f"{self._failure[1]}"
        )


def _load(folder: str, request: ModelRequest, device: Device) -> ConversationEmotionPipeline:
    device = None if request.options.get("device_map") else device
    pipeline = ConversationEmotionPipeline(ModelRequest.from_pretrained(folder, **request.options), device=device)
    pipeline.warns_of_language = False
    return pipeline


def _joined(conversation: object, parts: list[Record]) -> Record | list[TurnRecord]:
    turns = sorted((turn for part in parts for turn in part["turns"]), key=lambda turn: turn["index"])
    if not is_record(conversation):
        return turns
    names = " and ".join(part["models"]["emotions"] for part in parts)
    return whole_record(conversation, turns, {"emotions": names or "none"})


class EmotionTask(ConversationEmotionPipeline):
    """What `pipeline("conversation-emotion")` calls: it gives a router, or the pipeline of the model that was named."""

    def __new__(cls, model: CeptForConversationEmotion | ModelRequest, **options: Any) -> Any:
        if isinstance(model, ModelRequest) and isinstance(model.name_or_path, ByLanguage):
            return LanguageRouter(model, **options)
        return ConversationEmotionPipeline(model, **options)


def emotion_pipeline(
    model: str | Path = BY_LANGUAGE, dtype: Precision = "auto", device: Device = None, **options: object
) -> ConversationEmotionPipeline:
    """The pipeline of a shipped checkpoint's name, a folder or a Hub id."""
    return EmotionTask.load(SHIPPED.resolve(model), dtype, device, **options)
