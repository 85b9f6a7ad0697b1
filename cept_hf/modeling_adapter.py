"""Loading and saving of light checkpoints: LoRA weights over a base model that is downloaded by name."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors.torch import load_file
from transformers import AutoConfig, PreTrainedModel
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file

from .configuration_adapter import AdapterConfig

_DOWNLOAD_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")
_BASE_OPTIONS = ("attn_implementation", "device_map")
# The Auto classes and pipeline() pass these to every model.
_CALLER_OPTIONS = ("_from_auto", "adapter_kwargs", "name_or_path", "trust_remote_code", "use_safetensors")


class PipelineRequest(NamedTuple):
    load_original: Callable[[], "AdapterModel"]
    dtype: torch.dtype | None


class AdapterModel(PreTrainedModel):
    """A `backbone` from Transformers plus a few weights of our own."""

    config: AdapterConfig
    config_class: Any
    backbone_class: ClassVar[Any]
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    # Set only when pipeline() loaded the model, which is then the pipeline's to merge and cast.
    pipeline_request: PipelineRequest | None = None

    def __init__(self, config: AdapterConfig, backbone: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        if backbone is None:
            backbone = self.backbone_class.from_config(AutoConfig.for_model(**(config.base_config or {})))
        self.backbone: Any = backbone

    def get_input_embeddings(self) -> Any:
        return self.backbone.get_input_embeddings()

    @classmethod
    def _load_backbone(cls, name: str, revision: str | None, **options: Any) -> Any:
        try:
            # Offline, the search for weights only says that the model has none; this says why.
            cached_file(
                name, CONFIG_NAME, revision=revision, **{k: options[k] for k in _DOWNLOAD_OPTIONS if k in options}
            )
            return cls.backbone_class.from_pretrained(name, revision=revision, **{"dtype": torch.float32, **options})
        except OSError as error:
            if not isinstance(error.__cause__, LocalEntryNotFoundError) and "couldn't connect" not in str(error):
                raise
            raise ConnectionError(
                f"The base model {name} is not in the cache, and the Hub cannot be reached. On a machine with a "
                f"network run `hf download {name} --revision {revision or 'main'} config.json model.safetensors`, "
                "then copy its Hugging Face cache (HF_HOME, by default ~/.cache/huggingface) to this one."
            ) from None

    @staticmethod
    def _describe_base(name: str, revision: str | None, backbone: PreTrainedModel) -> dict[str, Any]:
        """The config's entries for a base model, pinned to the commit that was loaded."""
        if os.path.isdir(name):
            name, revision = os.path.abspath(name), None
        else:
            revision = Path(str(cached_file(name, CONFIG_NAME, revision=revision))).parent.name
        base_config = {key: value for key, value in backbone.config.to_diff_dict().items() if key != "dtype"}
        return {"base_model_name": name, "base_revision": revision, "base_config": base_config}

    def _add_lora(self, rank: int, layer_share: float = 1.0) -> None:
        """Freeze the backbone and put LoRA on each linear layer in the top `layer_share` of its body."""
        body = {id(module) for module in self.backbone.base_model.modules()}
        linear = [(name, module) for name, module in self.backbone.named_modules() if type(module) is torch.nn.Linear]
        # Without its layer number, a name's end matches that module in every layer.
        targets = {_after_last_number(name) for name, module in linear if id(module) in body}
        self.config.lora = {
            "r": rank,
            "lora_alpha": 2 * rank,
            "target_modules": sorted(targets) or "all-linear",
        }
        if layer_share < 1:
            layers = self.backbone.config.get_text_config().num_hidden_layers
            self.config.lora["layers_to_transform"] = list(range(int(layers * (1 - layer_share) + 1e-6), layers))
        self._inject_lora()

    def _inject_lora(self) -> None:
        try:  # inside `try`, peft is no requirement of a merged checkpoint's remote code
            from peft import LoraConfig, inject_adapter_in_model
        except ImportError as error:
            raise ImportError("A light checkpoint needs peft: pip install peft") from error
        inject_adapter_in_model(LoraConfig(**(self.config.lora or {})), self.backbone)
        self._keys_to_ignore_on_save = {k for k in self.state_dict() if k.startswith("backbone.") and ".lora_" not in k}

    def merge_lora(self, dtype: torch.dtype | None = None) -> Self:
        """Fold LoRA into the backbone and cast to `dtype`, in place. The model then saves as a full checkpoint."""
        for name, module in list(self.backbone.named_modules()):
            if hasattr(module, "get_base_layer"):
                layer = module.get_base_layer()
                if dtype in (None, layer.weight.dtype):
                    module.merge()
                else:  # in place, the system would copy the mapped weights file, only for the cast to drop the copy
                    layer.weight.data = module.get_delta_weight("default").detach().add_(layer.weight.data).to(dtype)
                self.backbone.set_submodule(name, layer)
        vars(self.backbone).pop("peft_config", None)
        self.config.lora, self._keys_to_ignore_on_save = None, set()
        return self.to(dtype).requires_grad_(True)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        name = str(pretrained_model_name_or_path)
        for_pipeline = kwargs.pop("_from_pipeline", None)
        source = {key: kwargs[key] for key in (*_DOWNLOAD_OPTIONS, "revision", "subfolder") if key in kwargs}
        config = kwargs.pop("config", None)
        if config is None:
            config = cls.config_class.from_pretrained(name, **source)
            for key in config.__dataclass_fields__.keys() & kwargs.keys() - {"dtype"}:
                setattr(config, key, kwargs.pop(key))
        if config.model_type != cls.config_class.model_type or not config.base_config:
            raise ValueError(f"{name} is no checkpoint of {cls.__name__}. For a base model use from_backbone().")
        dtype = named_dtype(kwargs.get("dtype"))
        if for_pipeline:
            kwargs["dtype"] = torch.float32  # LoRA is merged in float32; the pipeline casts afterwards
        if config.lora:
            model = cls._from_light_checkpoint(name, config, source, kwargs)
        else:
            model = super().from_pretrained(name, *args, config=config, **{**kwargs, "use_safetensors": True})
        if for_pipeline:
            model.pipeline_request = PipelineRequest(functools.partial(cls.from_pretrained, name, **source), dtype)
        return model

    @classmethod
    def _from_light_checkpoint(
        cls, name: str, config: AdapterConfig, source: dict[str, Any], options: dict[str, Any]
    ) -> Self:
        if unknown := options.keys() - {*source, *_BASE_OPTIONS, *_CALLER_OPTIONS, "dtype", "code_revision"}:
            raise TypeError(f"A light checkpoint cannot be loaded with: {', '.join(sorted(unknown))}.")
        weights = load_file(str(cached_file(name, SAFE_WEIGHTS_NAME, **source)))
        # The caller's revision is the checkpoint's. The base has its own.
        forwarded = {key: options[key] for key in (*_DOWNLOAD_OPTIONS, *_BASE_OPTIONS) if key in options}
        settings = AutoConfig.for_model(**(config.base_config or {}))
        backbone = cls._load_backbone(str(config.base_model_name), config.base_revision, config=settings, **forwarded)
        model = cls(config, backbone)
        model._inject_lora()
        if differing := (model.state_dict().keys() - set(model._keys_to_ignore_on_save or ())) ^ weights.keys():
            raise ValueError(f"The weights in {name} do not fit its config.json, at {sorted(differing)[:3]}.")
        model.load_state_dict(weights, strict=False)
        model.to(backbone.device, named_dtype(options.get("dtype")) or torch.float32)
        model.name_or_path = name
        return model.eval()


def named_dtype(dtype: str | torch.dtype | None) -> torch.dtype | None:
    return None if dtype == "auto" else getattr(torch, dtype) if isinstance(dtype, str) else dtype


def _after_last_number(module_name: str) -> str:
    parts = module_name.split(".")
    numbered = [position for position, part in enumerate(parts) if part.isdigit()]
    return ".".join(parts[numbered[-1] + 1 :] or parts) if numbered else module_name
