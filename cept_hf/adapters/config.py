"""What every config of ours has: a base model by name, and a format version."""

import logging
from typing import Self

from transformers import PreTrainedConfig

from .base_models import Settings
from .migrations import current_settings

logger = logging.getLogger(__name__)

FORMAT_VERSION = 3

# Transformers keeps any argument that it does not know as a setting, and saves it: a token too. These are its own.
_TRANSFORMERS_SETTINGS = set(
    "attn_implementation auto_map bos_token_id custom_pipelines eos_token_id experts_implementation model_type "
    "name_or_path num_labels output_attentions pad_token_id quantization_config torch_dtype use_cache".split()
)


class AdapterConfig(PreTrainedConfig):
    """The settings that emotion and trigger models share.

    Args:
        base_model_name, base_revision: where the base model is downloaded from.
        base_config: the base model's config, so that a merged checkpoint needs no download.
        lora: whether the checkpoint holds a PEFT adapter, in place of the base model's weights.
    """

    format_version: int = FORMAT_VERSION
    base_model_name: str | None = None
    base_revision: str | None = None
    base_config: Settings | None = None
    lora: bool = False

    def __post_init__(self, **kwargs: object) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this release of cept-hf reads up to "
                f"{FORMAT_VERSION}. Upgrade cept-hf."
            )
        self.format_version = FORMAT_VERSION
        if unknown := sorted(name for name in kwargs.keys() - _TRANSFORMERS_SETTINGS if not name.startswith("_")):
            logger.warning("%s has no such settings, and drops them: %s.", type(self).__name__, ", ".join(unknown))
        super().__post_init__(**{name: value for name, value in kwargs.items() if name in _TRANSFORMERS_SETTINGS})

    @classmethod
    def from_dict(cls, config_dict: Settings, **kwargs: object) -> Self:
        return super().from_dict(current_settings(config_dict), **kwargs)

    @classmethod
    def take_settings(cls, options: Settings) -> Settings:
        """Remove this config's own settings from `options`, and return them."""
        names = cls.__dataclass_fields__.keys() - PreTrainedConfig.__dataclass_fields__.keys()
        return {name: options.pop(name) for name in names & options.keys()}

    def to_diff_dict(self) -> Settings:
        # Every setting is stored, so that a later change of a default cannot change a saved model.
        return self.take_settings(dict(vars(self))) | super().to_diff_dict()
