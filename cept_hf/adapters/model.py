"""A model made of a base model from Transformers, a PEFT adapter, and a few weights of our own."""

import copy
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Self

import torch
from torch.nn.modules.module import _IncompatibleKeys
from transformers import AutoConfig, PreTrainedModel

from .base_models import LOADING, BaseModelClass, download_options, load_base, lora_settings
from .config import AdapterConfig
from .migrations import current_names
from .stored_weights import StoredWeights, Weights, cast_weights, read_weights, write_weights

logger = logging.getLogger(__name__)

# These are about the checkpoint's repository. The base model has its own.
_OF_THE_CHECKPOINT = ("revision", "subfolder", "adapter_kwargs", "code_revision", "name_or_path", "_from_auto")
_PUSH_OPTIONS = ("commit_message", "commit_description", "create_pr", "max_shard_size", "private", "revision", "token")


@dataclass(frozen=True)
class Usage:
    """What a model's card says of how to use it."""

    package: str
    task: str
    purpose: str
    example: list[dict[str, str]]


class AdapterModel(PreTrainedModel):
    """Its `backbone` is a `PeftModel` while it has an adapter, and else the base model itself."""

    config: AdapterConfig
    config_class: Any
    backbone_class: ClassVar[BaseModelClass]
    usage: ClassVar[Usage]
    peft_task_type: ClassVar[str | None] = None
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    def __init__(self, config: AdapterConfig, backbone: PreTrainedModel | None = None) -> None:
        config._attn_implementation = None  # attention is the backbone's affair
        super().__init__(config)
        if backbone is None:
            backbone = self.backbone_class.from_config(AutoConfig.for_model(**(config.base_config or {})))
        self.backbone: Any = backbone
        if device_map := getattr(backbone, "hf_device_map", None):
            self.hf_device_map = device_map  # so that Trainer and pipelines leave it where it is
        # Trainer asks the outer model whether it is quantised.
        self.is_loaded_in_4bit = getattr(backbone, "is_loaded_in_4bit", False)
        self.is_loaded_in_8bit = getattr(backbone, "is_loaded_in_8bit", False)

    def get_input_embeddings(self) -> torch.nn.Embedding:
        return self.backbone.get_input_embeddings()

    def get_output_embeddings(self) -> torch.nn.Linear:
        return self.backbone.get_output_embeddings()

    @property
    def dtype(self) -> torch.dtype:
        """The base model's. The adapter and our own weights stay in float32."""
        return self.backbone.dtype

    @property
    def device(self) -> torch.device:
        """Where inputs go: the first device that holds weights of the base model."""
        devices = (weight.device for weight in self.backbone.parameters() if not weight.is_meta)
        return next(devices, torch.device("cpu"))

    @property
    def has_plain_weights(self) -> bool:
        """False if the base model is quantised, or spread over devices: it is then not ours to merge, cast or copy."""
        quantised = any(hasattr(part.config, "quantization_config") for part in (self, self.backbone))
        return not quantised and not getattr(self, "hf_device_map", None)

    def _add_lora(self, rank: int | None, layer_share: float = 1.0, peft_config: object = None) -> None:
        """Add a new adapter: `peft_config`, else LoRA of `rank` in the top `layer_share` of the layers, else none."""
        if peft_config or rank:
            settings = peft_config or _peft().get_peft_config(lora_settings(self.backbone, rank or 0, layer_share))
            self._add_adapter(copy.deepcopy(settings))

    def _add_adapter(self, peft_config: Any) -> None:
        peft_config.task_type, peft_config.inference_mode = self.peft_task_type, False
        peft_config.base_model_name_or_path = None  # PEFT warns if it differs from the name that was loaded
        if str(getattr(peft_config, "init_lora_weights", "")).startswith("pissa_niter"):
            # It takes a random estimate out of the base model's weights, and another one at each load.
            logger.warning(
                "%s cannot be repeated, so the adapter uses the exact `pissa`.", peft_config.init_lora_weights
            )
            peft_config.init_lora_weights = "pissa"
        device = self.device
        with LOADING:
            self.backbone = _peft().get_peft_model(self.backbone, peft_config)
        peft_config.base_model_name_or_path = self.config.base_model_name
        peft_config.revision = self.config.base_revision
        for module in self.backbone.modules():
            # On a CPU, bitsandbytes would repack a 4-bit layer at its first evaluation, and pass no gradient after.
            if hasattr(module, "support_avx512bf16_for_cpu"):
                module.support_avx512bf16_for_cpu = False
            # Beside an offloaded layer, PEFT makes weights that hold nothing.
            if hasattr(module, "lora_A") and any(weight.is_meta for weight in module.lora_A.parameters()):
                module.lora_A.to_empty(device=device)
                module.lora_B.to_empty(device=device)
                module.reset_lora_parameters("default", True)
        self.config.lora = True
        # Without this, Trainer lists each weight of the base model as missing from its checkpoints.
        self._keys_to_ignore_on_save = {k for k in self.state_dict() if k.startswith("backbone.") and ".lora_" not in k}

    def merge_lora(self, dtype: torch.dtype | None = None) -> Self:
        """Fold the adapter into the base model and cast that to `dtype`, in place. It then saves all its weights."""
        if self.config.lora:
            if not self.has_plain_weights:
                raise ValueError("To merge the adapter, load the model without quantization_config and device_map.")
            self.backbone, self.config.lora = self.backbone.merge_and_unload(), False
            self._keys_to_ignore_on_save = set()
        for weight in self.backbone.parameters() if dtype else ():  # not buffers: rotary angles need float32
            weight.data = weight.data.to(dtype)
        return self.requires_grad_(True)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **options: Any) -> Any:
        """Load a checkpoint, from a folder or the Hub. An adapter comes back ready to train further.

        Args:
            options: settings of the config, which replace the stored ones, and Transformers' loading options (`token`,
                `dtype`, `device_map`, `quantization_config`, ...), which also reach the base model. `revision` and
                `subfolder` name the checkpoint alone: the base model is pinned to the commit it was trained on.

        Example:
            >>> model = CeptForConversationEmotion.from_pretrained(cept_hf.checkpoint("base"), dtype="bfloat16")
        """
        name, source = str(pretrained_model_name_or_path), download_options(options, "revision", "subfolder")
        config = copy.deepcopy(options.pop("config", None)) or AutoConfig.from_pretrained(name, **source)
        if config.model_type != cls.config_class.model_type:
            raise ValueError(f"{name} is no checkpoint of {cls.__name__}. For a base model use from_backbone().")
        config.update(config.take_settings(options))
        if not config.lora:
            attention = options.pop("attn_implementation", None)
            with LOADING:
                loaded = super().from_pretrained(name, *args, config=config, **{**options, "use_safetensors": True})
            if attention:
                (loaded[0] if isinstance(loaded, tuple) else loaded).backbone.set_attn_implementation(attention)
            return loaded
        stored = read_weights(name, source)
        options = {key: value for key, value in options.items() if key not in _OF_THE_CHECKPOINT}
        options["config"] = AutoConfig.for_model(**config.base_config)
        loaded = load_base(cls.backbone_class, config.base_model_name, config.base_revision, options)
        base, *loading_info = loaded if isinstance(loaded, tuple) else [loaded]
        model = cls._around(base, config)
        model._add_adapter(_peft().PeftConfig.from_peft_type(**stored.adapter_settings))
        model._set_weights(stored, name)
        model.name_or_path = name
        return (model.eval(), *loading_info) if loading_info else model.eval()

    @classmethod
    def _around(cls, base: PreTrainedModel, config: AdapterConfig) -> Self:
        with LOADING:
            model = cls(config, base)
        for weight in model.parameters(recurse=False):
            weight.data = weight.data.to(model.device)
        return model

    def load_weights(self, folder: str | os.PathLike[str]) -> None:
        """Replace this model's weights, in place, by those of a checkpoint of the same shape."""
        if self.config.lora:
            self._set_weights(read_weights(str(folder), {}), str(folder))
        else:
            self.load_state_dict(self.from_pretrained(folder).state_dict())

    def load_state_dict(
        self, state_dict: Mapping[str, torch.Tensor], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """Trainer calls this with a checkpoint's file, which may be of format 1."""
        return super().load_state_dict(current_names(state_dict) if self.config.lora else state_dict, strict, assign)

    def _set_weights(self, stored: StoredWeights, name: str) -> None:
        peft, adapter = _peft(), stored.adapter
        if not stored.has_peft_names:
            state = self.backbone.state_dict() | adapter
            adapter = peft.get_peft_model_state_dict(self.backbone, state, save_embedding_layers=False)
        wanted = dict(self.named_parameters(recurse=False))
        wanted |= peft.get_peft_model_state_dict(self.backbone, save_embedding_layers=False)
        if differing := sorted({key for key, _ in _shapes(wanted) ^ _shapes(stored.ours | adapter)}):
            raise ValueError(f"The weights in {name} do not fit the model's settings, at {differing[:3]}.")
        peft.set_peft_model_state_dict(self.backbone, adapter)
        self.load_state_dict(stored.ours, strict=False)

    def save_pretrained(  # type: ignore[override]
        self,
        save_directory: str | os.PathLike[str],
        is_main_process: bool = True,
        state_dict: Weights | None = None,
        adapter_dtype: torch.dtype | None = None,
        push_to_hub: bool = False,
        **options: Any,
    ) -> None:
        """Save the config, our own weights and the adapter; without an adapter, all weights.

        Args:
            adapter_dtype: `torch.float16` halves the adapter's file or, without an adapter, that of all weights.
            push_to_hub: then call `push_to_hub`, which reads nothing from the folder, and writes nothing to it.

        Example:
            >>> model.save_pretrained("my-model", push_to_hub=True, repo_id="me/my-model", private=True)
        """
        folder = Path(save_directory)
        if not self.config.lora:
            if adapter_dtype:
                state_dict = cast_weights(state_dict or self.state_dict(), adapter_dtype)
            super().save_pretrained(save_directory, is_main_process, state_dict, **options)
        elif is_main_process:
            write_weights(folder, self.backbone, state_dict or self.state_dict(), adapter_dtype)
            self.config.architectures, self.config.dtype = [type(self).__name__.removeprefix("FSDP")], None
            self.config.save_pretrained(folder)
        if push_to_hub and is_main_process:
            push_options = {key: options[key] for key in _PUSH_OPTIONS if key in options}
            self.push_to_hub(options.get("repo_id") or folder.name, **push_options)


def _shapes(weights: Mapping[str, torch.Tensor]) -> set[tuple[str, torch.Size]]:
    return {(name, weight.shape) for name, weight in weights.items()}


def named_dtype(dtype: str | torch.dtype | None) -> torch.dtype | None:
    """The dtype that a caller asked for, or None if the choice is left to us."""
    if dtype == "auto":
        return None
    return getattr(torch, dtype) if isinstance(dtype, str) else dtype


def _peft() -> ModuleType:
    try:  # inside `try`, peft is no requirement of a merged checkpoint's remote code
        import peft
    except ImportError as error:
        raise ImportError("A checkpoint with an adapter needs peft: pip install peft") from error
    return peft
