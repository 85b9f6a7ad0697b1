"""Loading a base model from Transformers, and finding where LoRA goes in it."""

import contextlib
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, PreTrainedModel
from transformers.utils import CONFIG_NAME, SAFE_WEIGHTS_NAME, cached_file

Settings = dict[str, Any]  # free-form: a config's or recipe's entries, or keyword arguments for a library
BaseModelClass = type[AutoModelForMaskedLM] | type[AutoModelForCausalLM]

# While it builds a model, Transformers patches torch for the whole process. Two loads at once leave it patched.
LOADING = threading.RLock()

_DOWNLOAD_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")


def download_options(options: Mapping[str, object], *more: str) -> Settings:
    """Those of a caller's loading options that hold for any repository, and the `more` named."""
    return {key: options[key] for key in (*_DOWNLOAD_OPTIONS, *more) if key in options}


def load_base(auto_class: BaseModelClass, name: str, revision: str | None, options: Settings) -> Any:
    """`auto_class.from_pretrained`, in float32 unless `options` name a dtype."""
    dtype = options.get("dtype") or options.get("torch_dtype") or torch.float32
    try:
        # Offline, the search for weights only says that the model has none; this says why.
        cached_file(name, CONFIG_NAME, revision=revision, **download_options(options))
        with contextlib.suppress(OSError):  # under the lock, this download would hold up every other model
            cached_file(name, SAFE_WEIGHTS_NAME, revision=revision, **download_options(options))
        with LOADING:
            return auto_class.from_pretrained(name, revision=revision, **{**options, "dtype": dtype})
    except OSError as error:
        if not isinstance(error.__cause__, LocalEntryNotFoundError) and "couldn't connect" not in str(error):
            raise
        raise ConnectionError(
            f"The base model {name} is not in the cache, and the Hub cannot be reached. On a machine with a "
            f"network run `hf download {name} --revision {revision or 'main'} config.json model.safetensors`, "
            "then copy its Hugging Face cache (HF_HOME, by default ~/.cache/huggingface) to this one."
        ) from None


def describe_base(name: str, revision: str | None, base: PreTrainedModel, options: Mapping[str, object]) -> Settings:
    """The config's entries for a base model, pinned to the commit that was loaded."""
    if os.path.isdir(name):
        name, revision = os.path.abspath(name), None
    else:
        revision = Path(str(cached_file(name, CONFIG_NAME, revision=revision, **download_options(options)))).parent.name
    of_this_load = {"dtype"} | ({"quantization_config"} if options.get("quantization_config") else set())
    base_config = {key: value for key, value in base.config.to_diff_dict().items() if key not in of_this_load}
    return {"base_model_name": name, "base_revision": revision, "base_config": base_config}


def lora_settings(base: PreTrainedModel, rank: int, layer_share: float) -> Settings:
    """PEFT's settings for LoRA on each linear layer in the top `layer_share` of the model's body."""
    body = {id(module) for module in base.base_model.modules() if isinstance(module, torch.nn.Linear)}
    # Without its layer number, a name's end matches that module in every layer.
    targets = sorted({_after_last_number(name) for name, module in base.named_modules() if id(module) in body})
    settings = {"peft_type": "LORA", "r": rank, "lora_alpha": 2 * rank, "target_modules": targets or "all-linear"}
    if layer_share < 1:
        layers = base.config.get_text_config().num_hidden_layers
        settings["layers_to_transform"] = list(range(int(layers * (1 - layer_share) + 1e-6), layers))
    return settings


def _after_last_number(module_name: str) -> str:
    parts = module_name.split(".")
    numbered = [position for position, part in enumerate(parts) if part.isdigit()]
    return ".".join(parts[numbered[-1] + 1 :] or parts) if numbered else module_name
