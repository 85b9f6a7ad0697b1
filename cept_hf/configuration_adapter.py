"""What the configs of both halves share: a base model by name, LoRA settings and a format version."""

from typing import Any

from transformers import PreTrainedConfig

FORMAT_VERSION = 1


class AdapterConfig(PreTrainedConfig):
    """
    Args:
        base_model_name, base_revision: where the base model is downloaded from.
        base_config: the base model's config, so that a merged checkpoint needs no download.
        lora: arguments of `peft.LoraConfig`. A checkpoint with them is light: it stores no weight of the base model.
    """

    format_version: int = FORMAT_VERSION
    base_model_name: str | None = None
    base_revision: str | None = None
    base_config: dict[str, Any] | None = None
    lora: dict[str, Any] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this release of cept-hf reads up to "
                f"{FORMAT_VERSION}. Upgrade cept-hf."
            )
        super().__post_init__(**kwargs)

    def to_diff_dict(self) -> dict[str, Any]:
        # Every setting is stored, so that a later change of a default cannot change a saved model.
        own = {name: getattr(self, name) for name in self.__dataclass_fields__}
        inherited = PreTrainedConfig.__dataclass_fields__
        return {name: value for name, value in own.items() if name not in inherited} | super().to_diff_dict()
