"""What both pipelines share: the forms of their input, and how they load their models."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import torch
from transformers import AutoConfig, Pipeline, PreTrainedConfig

from ..adapters.base_models import download_options
from ..adapters.model import AdapterModel, named_dtype
from ..adapters.precision import fastest_dtype, speed_up
from ..core.conversation import Turn
from .batching import chunks
from .inputs import is_one, many_conversations, one_conversation

Other = TypeVar("Other", bound="ConversationPipeline")


@dataclass(frozen=True)
class Chunk:
    """Conversations that are batched together. As a list, Transformers would search them for tensors."""

    inputs: list[Any]
    turns: list[list[Turn]]


@dataclass(frozen=True)
class ModelRequest:
    """A model by name, with the caller's loading options.

    It is registered as each task's model class, so that `pipeline()` leaves the loading to the pipeline. What a
    pipeline loads is its own to merge and cast, which a model object of the caller's never is.
    """

    name_or_path: str
    config: PreTrainedConfig = field(repr=False)
    options: dict[str, Any] = field(repr=False)  # may hold a token
    device: ClassVar[torch.device] = torch.device("cpu")

    @classmethod
    def from_pretrained(cls, name: str, config: PreTrainedConfig | None = None, **options: Any) -> Self:
        source = download_options(options, "revision", "subfolder")
        return cls(name, config or AutoConfig.from_pretrained(name, **source), options)

    def to(self, device: torch.device) -> None:
        """Transformers moves a pipeline's model. There is none yet."""


class ConversationPipeline(Pipeline):
    """A pipeline over conversations. Threads may share one; it works on one chunk at a time."""

    _load_processor: Any = False
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False
    _load_video_processor: Any = False
    _pipeline_calls_generate = False

    model: Any
    model_class: ClassVar[type[AdapterModel]]
    preprocessor: ClassVar[tuple[str, Any]]  # its name as an argument, and its class
    chunk_turns: ClassVar[int] = 1024

    def __init__(self, model: AdapterModel | ModelRequest, device: Any = None, **kwargs: Any) -> None:
        self.request = model if isinstance(model, ModelRequest) else None
        given = {key: kwargs.pop(key) for key in ("dtype", "local_files_only") if key in kwargs}
        options = given | (self.request.options if self.request else {})
        self.download_options, self.chosen_dtype = download_options(options), named_dtype(options.get("dtype"))
        self._lock = threading.RLock()
        self._further: dict[tuple[type, str], Any] = {}
        has_own_model = self._has_own_model(model)
        if has_own_model:
            self._check_kind(model)
            kwargs[self.preprocessor[0]] = kwargs.get(self.preprocessor[0]) or self._load_preprocessor()
        super().__init__(model, device=device, **kwargs)  # type: ignore[arg-type]
        if device not in (None, -1) and torch.distributed.is_available() and torch.distributed.is_initialized():
            self.device = torch.device(device)  # among several processes, Transformers discards the argument
            model.to(self.device)
        for key in options if self.tokenizer else ():  # pipeline() hands them to the tokenizer, which would save them
            self.tokenizer.init_kwargs.pop(key, None)  # type: ignore[union-attr]
        if self.request and has_own_model:
            self.model = self._load_model(self.request)

    def _has_own_model(self, model: AdapterModel | ModelRequest) -> bool:
        """False for a pipeline that only hands its work to further ones. Its `model` then stays the request."""
        return True

    def _check_kind(self, model: AdapterModel | ModelRequest) -> None:
        kind = self.model_class.config_class.model_type
        if model.config.model_type != kind:
            raise ValueError(
                f"{type(self).__name__} needs a checkpoint of type {kind!r}, but {model.name_or_path} is of type "
                f"{model.config.model_type!r}. Leave `model` out for the shipped one, or train with `{kind} train`."
            )

    def _load_preprocessor(self) -> Any:
        argument, preprocessor_class = self.preprocessor
        if not self.request:
            raise ValueError(f"With a model object, pass its {argument} too: pipeline(..., {argument}={argument}).")
        source = download_options(self.request.options, "revision", "subfolder")
        return preprocessor_class.from_pretrained(self.request.name_or_path, **source)

    def _load_model(self, request: ModelRequest) -> AdapterModel:
        options = {**request.options, "dtype": self.chosen_dtype or fastest_dtype(self.device)}
        is_placed = options.get("device_map") is not None
        if not is_placed and self.device.type != "cpu":
            options["device_map"] = self.device
        elif is_placed and torch.accelerator.is_available():
            options["dtype"] = self.chosen_dtype or fastest_dtype(torch.device(0))
        model = self.model_class.from_pretrained(request.name_or_path, config=request.config, **options)
        self.device = model.device
        speed_up(model, options["dtype"])
        if attention := options.get("attn_implementation"):
            model.backbone.set_attn_implementation(attention)
        return model

    @classmethod
    def load(cls, name: str, dtype: Any = "auto", device: Any = None, **options: Any) -> Self:
        """As `pipeline(task, model=name)`. `options` are the pipeline's own, and `token`, `cache_dir` and the like."""
        download = {key: options.pop(key) for key in download_options(options)}
        return cls(ModelRequest.from_pretrained(name, dtype=dtype, **download), device=device, **options)

    def further_pipeline(self, pipeline_class: type[Other], name: str) -> Other:
        """The pipeline of another model, loaded on first use with this one's token, cache, dtype and device."""
        with self._lock:
            if (pipeline_class, name) not in self._further:
                loaded = pipeline_class.load(name, self.chosen_dtype, self.device, **self.download_options)
                self._further[pipeline_class, name] = loaded
            return self._further[pipeline_class, name]

    def __getstate__(self) -> dict[str, Any]:  # a lock can be neither copied nor pickled
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    @property
    def model_name(self) -> str:
        """The model as results name it. Of a folder, only its last part: results get passed on."""
        name = str(self.model.name_or_path)
        base = Path(self.model.config.base_model_name or "").name
        name = Path(name).resolve().name if os.path.isdir(name) else name or "unsaved"
        return f"{name} ({self.model.config.model_type.upper()} on {base})"

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """One result for a conversation; a list of them for a list or table; a generator for a generator."""
        parameters = self._parameters(options)
        if is_one(inputs):
            given, turns = one_conversation(inputs)
            return self.run_single(Chunk([given], [turns]), *parameters)[0]
        results = self._results(inputs, parameters)
        return list(results) if isinstance(inputs, Sized) else results

    def _parameters(self, options: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Each step's options: those of the call, over those that the pipeline was built with."""
        defaults = (self._preprocess_params, self._forward_params, self._postprocess_params)
        return [{**old, **new} for old, new in zip(defaults, self._sanitize_parameters(**options))]

    def _results(self, conversations: Iterable[Any], parameters: list[dict[str, Any]]) -> Iterator[Any]:
        for chunk in chunks(((pair, len(pair[1])) for pair in many_conversations(conversations)), self.chunk_turns):
            yield from self.run_single(Chunk([given for given, _ in chunk], [t for _, t in chunk]), *parameters)

    def run_single(self, *args: Any, **kwargs: Any) -> Any:
        with self._lock:  # a tokenizer changes its own settings for each call
            return super().run_single(*args, **kwargs)

    def _split_options(self, options: Mapping[str, Any], *steps: tuple[str, ...]) -> Any:
        known = [name for step in steps for name in step]
        if unknown := options.keys() - {*known, "batch_size"}:  # batches are sized by tokens, whatever batch_size
            raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}. This pipeline takes: {', '.join(known)}.")
        return tuple({name: options[name] for name in step if name in options} for step in steps)

    def forward(self, model_inputs: Any, **forward_params: Any) -> Any:
        if self.request or not self.model.training:
            return super().forward(model_inputs, **forward_params)
        self.model.eval()  # the caller's model, lent in the middle of training
        try:
            return super().forward(model_inputs, **forward_params)
        finally:
            self.model.train()

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Save the model as it was loaded, not the merged and cast one that runs."""
        model = self.model
        if self.request:
            source = download_options(self.request.options, "revision", "subfolder")
            model = self.model_class.from_pretrained(
                self.request.name_or_path, config=self.request.config, dtype="auto", **source
            )
        model.save_pretrained(save_directory, **kwargs)
        getattr(self, self.preprocessor[0]).save_pretrained(save_directory)


def whole_record(given: Any, models: Mapping[str, str], **results: Any) -> dict[str, Any]:
    """The command line's record. Flips found earlier are dropped, since they rest on the earlier labels."""
    earlier = {"flips", "models", "flip_speakers"}
    if "flips" in given and isinstance(given.get("summary"), list):  # any other summary is the user's own
        earlier.add("summary")
    kept = {key: value for key, value in given.items() if key not in earlier}
    return {"id": None, **kept, **results, "models": dict(models)}
