"""What both pipelines share: the forms of their input, and how they load their models."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import torch
from transformers import AutoConfig, Pipeline, PreTrainedConfig

from ..adapters.base_models import Settings, download_options
from ..adapters.model import AdapterModel, named_dtype
from ..adapters.precision import fastest_dtype, speed_up, use_int8_if_faster
from ..core.conversation import Turn
from ..core.records import Fields
from .batching import chunks
from .inputs import is_one, many_conversations, one_conversation

Loaded = TypeVar("Loaded")
Device = torch.device | str | int | None
Precision = torch.dtype | str | None

LOADING_OPTIONS = ("dtype", "local_files_only")  # pipeline() hands these to the pipeline too


@dataclass(frozen=True)
class Chunk:
    """Conversations that are batched together. As a list, Transformers would search them for tensors."""

    inputs: Sequence[object]
    turns: Sequence[list[Turn]]


@dataclass(frozen=True)
class ModelRequest:
    """A model by name, with the caller's loading options.

    It is registered as each task's model class, so that `pipeline()` leaves the loading to the pipeline. What a
    pipeline loads is its own to merge and cast, which a model object of the caller's never is.
    """

    name_or_path: str
    config: PreTrainedConfig = field(repr=False)
    options: Settings = field(repr=False)  # may hold a token
    device: ClassVar[torch.device] = torch.device("cpu")

    @classmethod
    def from_pretrained(cls, name: str, config: PreTrainedConfig | None = None, **options: Any) -> Self:
        source = download_options(options, "revision", "subfolder")
        return cls(name, config or AutoConfig.from_pretrained(name, **source), options)

    def to(self, device: torch.device) -> None:
        """Transformers moves a pipeline's model. There is none yet."""


class Lock:
    """A lock that may be part of a pipeline, which can be copied and pickled. The copy is a new lock."""

    def __init__(self) -> None:
        self.held = threading.RLock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lock, ()


class OnFirstUse(Generic[Loaded]):
    """Something slow to load. Only the threads that need it wait for it."""

    def __init__(self, load: Callable[[], Loaded]) -> None:
        self._load, self._lock = load, Lock()
        self._loaded: Loaded | None = None

    def __call__(self) -> Loaded:
        with self._lock.held:
            if self._loaded is None:
                self._loaded = self._load()
            return self._loaded


class ConversationPipeline(Pipeline):
    """A pipeline over conversations. Threads may share one; its model works on one chunk at a time."""

    _load_processor: Any = False
    _load_tokenizer: Any = False
    _load_image_processor = _load_feature_extractor = _load_video_processor = False  # type: ignore[assignment]
    _pipeline_calls_generate = False

    model: Any
    model_class: ClassVar[type[AdapterModel]]
    preprocessor: ClassVar[tuple[str, Any]]  # its name as an argument, and its class
    chunk_turns: ClassVar[int] = 1024

    def __init__(self, model: AdapterModel | ModelRequest, device: Device = None, **kwargs: Any) -> None:
        self.request = model if isinstance(model, ModelRequest) else None
        loading = {key: kwargs.pop(key) for key in LOADING_OPTIONS if key in kwargs}
        options = loading | (self.request.options if self.request else {})
        self.download_options, self.chosen_dtype = download_options(options), named_dtype(options.get("dtype"))
        self._lock = Lock()
        self._check_kind(model)
        kwargs[self.preprocessor[0]] = kwargs.get(self.preprocessor[0]) or self._load_preprocessor()
        super().__init__(model, device=device, **kwargs)  # type: ignore[arg-type]
        if device not in (None, -1) and torch.distributed.is_available() and torch.distributed.is_initialized():
            self.device = torch.device(device)  # among several processes, Transformers discards the argument
            model.to(self.device)
        for key in options if self.tokenizer else ():  # pipeline() hands them to the tokenizer, which would save them
            self.tokenizer.init_kwargs.pop(key, None)  # type: ignore[union-attr]

    def _load_weights(self) -> None:
        """Until this is called, the `model` of a pipeline that was given a name is only the request for it."""
        if isinstance(self.model, ModelRequest):
            self.model = self._load_model(self.model)
            if self.chosen_dtype is None:
                use_int8_if_faster(self.model, self._run_sample)

    def _run_sample(self) -> None:
        """Run the model on what int8 is fitted to. That is fixed, so that no result depends on an earlier input."""
        raise NotImplementedError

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
    def load(cls, name: str, dtype: Precision = "auto", device: Device = None, **options: Any) -> Self:
        """As `pipeline(task, model=name)`. `options` are the pipeline's own, and `token`, `cache_dir` and the like."""
        download = {key: options.pop(key) for key in download_options(options)}
        return cls(ModelRequest.from_pretrained(name, dtype=dtype, **download), device=device, **options)

    @property
    def model_name(self) -> str:
        """The model as results name it. Of a folder, only its last part, since results get passed on.

        A folder that is called as a shipped checkpoint is, but is another, gets `./` in front.
        """
        name = str(self.model.name_or_path)
        base = Path(self.model.config.base_model_name or "").name
        kind = self.model.config.model_type
        if os.path.isdir(name):
            folder = Path(name).resolve()
            namesake = Path(__file__).parent.parent.with_name(f"{kind}_hf") / "checkpoints" / folder.name
            name = f"./{folder.name}" if namesake.is_dir() and not namesake.samefile(folder) else folder.name
        return f"{name or 'unsaved'} ({kind.upper()} on {base})"

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """One result for a conversation; a list of them for a list or table; a generator for a generator."""
        self._sanitize_parameters(**options)  # a generator would say what is wrong only later
        if is_one(inputs):
            conversation, turns = one_conversation(inputs)
            return self.run_chunk(Chunk([conversation], [turns]), options)[0]
        results = self._results(inputs, options)
        return list(results) if isinstance(inputs, Sized) else results

    def _results(self, conversations: Iterable[object], options: Fields) -> Iterator[object]:
        for pairs in chunks(((pair, len(pair[1])) for pair in many_conversations(conversations)), self.chunk_turns):
            inputs, turns = zip(*pairs)
            yield from self.run_chunk(Chunk(inputs, turns), options)

    def run_chunk(self, chunk: Chunk, options: Fields) -> list[Any]:
        """A result for each conversation. The call's `options` replace those that the pipeline was built with."""
        defaults = (self._preprocess_params, self._forward_params, self._postprocess_params)
        return self.run_single(
            chunk, *({**old, **new} for old, new in zip(defaults, self._sanitize_parameters(**options)))
        )

    def _split_options(self, options: Fields, *steps: tuple[str, ...]) -> tuple[Fields, ...]:
        known = [name for step in steps for name in step]
        if unknown := options.keys() - {*known, "batch_size"}:  # batches are sized by tokens, whatever batch_size
            raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}. This pipeline takes: {', '.join(known)}.")
        return tuple({name: options[name] for name in step if name in options} for step in steps)

    def forward(self, model_inputs: Any, **forward_params: Any) -> Any:
        with self._lock.held:
            if self.request or not self.model.training:
                return super().forward(model_inputs, **forward_params)
            self.model.eval()  # the caller's model, lent in the middle of training
            try:
                return super().forward(model_inputs, **forward_params)
            finally:
                self.model.train()

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Save the model as it was loaded, not the merged and cast one that runs."""
        model = self.model
        if self.request:
            source = download_options(self.request.options, "revision", "subfolder")
            model = self.model_class.from_pretrained(
                self.request.name_or_path, config=self.request.config, dtype="auto", **source
            )
        model.save_pretrained(save_directory, **kwargs)
        getattr(self, self.preprocessor[0]).save_pretrained(save_directory)
