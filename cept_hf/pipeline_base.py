"""What both pipelines share: the forms of their input, and a fast copy of the model that they loaded."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from transformers import Pipeline

from .batching import chunks
from .conversation import InputError, Turn, is_one_conversation, is_record, turns_of
from .inference import speed_up


@dataclass
class Chunk:
    """Conversations that are batched together. As a list, Transformers would search them for tensors."""

    inputs: list[Any]
    turns: list[list[Turn]]
    work: Any = None


class ConversationPipeline(Pipeline):
    _load_processor: Any = False
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False
    _load_video_processor: Any = False
    _pipeline_calls_generate = False

    model: Any
    model_class: ClassVar[Any]
    preprocessor: ClassVar[tuple[str, Any]]  # its name as an argument, and its class
    chunk_turns: ClassVar[int] = 1024

    def __init__(self, model: Any, **kwargs: Any) -> None:
        kind = self.model_class.config_class.model_type
        if model.config.model_type != kind:
            raise ValueError(
                f"{type(self).__name__} needs a checkpoint of type {kind!r}, but {model.name_or_path} is a "
                f"{type(model).__name__}. Leave `model` out for the shipped one, or train with `{kind} train`."
            )
        self.request, model.pipeline_request = model.pipeline_request, None
        kwargs.pop("local_files_only", None)
        super().__init__(model, **kwargs)
        if self.tokenizer is not None:  # pipeline() hands it the model's dtype, with which it cannot be saved
            self.tokenizer.init_kwargs.pop("dtype", None)
        if self.request:
            speed_up(self.model, self.request.dtype)

    @classmethod
    def load(cls, name: str, dtype: Any = "auto", device: Any = None, **options: Any) -> Self:
        """As `pipeline(task, model=name)`, which would bury a loading error in tracebacks."""
        model = cls.model_class.from_pretrained(name, dtype=dtype, _from_pipeline=cls.__name__)
        argument, preprocessor_class = cls.preprocessor
        return cls(model, device=device, **{argument: preprocessor_class.from_pretrained(name)}, **options)

    @property
    def model_name(self) -> str:
        """The model as results name it. Of a folder, only its last part: results get passed on."""
        name = str(self.model.name_or_path)
        base = Path(self.model.config.base_model_name or "").name
        name = Path(name).resolve().name if os.path.isdir(name) else name or "unsaved"
        return f"{name} ({self.model.config.model_type.upper()} on {base})"

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """One result for a conversation; a list of them for a list or data set; a generator for a generator."""
        defaults = (self._preprocess_params, self._forward_params, self._postprocess_params)
        parameters = [{**old, **new} for old, new in zip(defaults, self._sanitize_parameters(**options))]
        if is_one_conversation(inputs):
            return self.run_single(Chunk([inputs], [turns_of(inputs)]), *parameters)[0]
        results = self._results(inputs, parameters)
        return list(results) if isinstance(inputs, Sized) else results

    def _results(self, conversations: Iterable[Any], parameters: list[dict[str, Any]]) -> Iterator[Any]:
        for chunk in chunks(((pair, len(pair[1])) for pair in _checked(conversations)), self.chunk_turns):
            yield from self.run_single(Chunk([given for given, _ in chunk], [t for _, t in chunk]), *parameters)

    def _split_options(self, options: Mapping[str, Any], *steps: tuple[str, ...]) -> Any:
        known = [name for step in steps for name in step]
        if unknown := options.keys() - {*known, "batch_size"}:  # batches are sized by tokens, whatever batch_size
            raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}. This pipeline takes: {', '.join(known)}.")
        return tuple({name: options[name] for name in step if name in options} for step in steps)

    def forward(self, model_inputs: Any, **forward_params: Any) -> Any:
        if not self.model.training:
            return super().forward(model_inputs, **forward_params)
        self.model.eval()  # the caller's model, lent in the middle of training
        try:
            return super().forward(model_inputs, **forward_params)
        finally:
            self.model.train()

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Save the model as it was loaded, not the merged and cast one that runs."""
        (self.request.load_original() if self.request else self.model).save_pretrained(save_directory, **kwargs)
        getattr(self, self.preprocessor[0]).save_pretrained(save_directory)


def whole_record(given: Any, models: Mapping[str, str], **results: Any) -> dict[str, Any]:
    """The command line's record. Flips found earlier are dropped, since they rest on the earlier labels."""
    kept = {key: value for key, value in given.items() if key not in ("flips", "models")}
    return {"id": None, **kept, **results, "models": dict(models)}


def _checked(conversations: Iterable[Any]) -> Iterator[tuple[Any, list[Turn]]]:
    for number, conversation in enumerate(conversations):
        try:
            yield conversation, turns_of(conversation)
        except InputError as error:
            name = conversation.get("id", number) if is_record(conversation) else number
            raise InputError(f"conversation {name}: {error}") from None
