"""The emotion models that ship with the package."""

import re
from dataclasses import dataclass
from pathlib import Path

from transformers import PreTrainedConfig
from transformers.utils import CONFIG_NAME

from ..core.conversation import InputError

BY_LANGUAGE = "auto"  # no model, but the choice between `large` and `multilingual`


class ByLanguage(str):
    """The English model's folder where no model was named, so that other languages go to the model beside it."""


@dataclass(frozen=True)
class Shipped:
    root: Path
    names: tuple[str, ...]

    def folder(self, name: str) -> str:
        if name not in self.names:
            raise InputError(f"no checkpoint named {name!r} is shipped. Choose from: {', '.join(self.names)}.")
        return ByLanguage(self.root / "large") if name == BY_LANGUAGE else str(self.root / name)

    def resolve_one(self, model: str | Path) -> str:
        """As `resolve`, where one model's weights are needed."""
        if model == BY_LANGUAGE:
            raise InputError(f"{model} is no model, but a choice between two. Name `large` or `multilingual`.")
        return self.resolve(model)

    def resolve(self, model: str | Path) -> str:
        """A shipped checkpoint's folder for its name; a folder or a Hub id as it is."""
        if isinstance(model, str) and model in self.names:
            shipped = self.folder(model)
            if model != BY_LANGUAGE and Path(model, CONFIG_NAME).is_file() and not Path(model).samefile(shipped):
                raise InputError(
                    f"{model} is both a shipped checkpoint and a model in this folder. Name yours as ./{model}, or the "
                    f"shipped one as {shipped}"
                )
            return shipped
        if not Path(model).is_dir() and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", str(model)):
            raise InputError(f"{model}: there is no such folder. A model is a folder, a Hub id or one of {self.names}.")
        return model if isinstance(model, str) else str(model)


SHIPPED = Shipped(Path(__file__).parent, (BY_LANGUAGE, "large", "multilingual", "base", "small"))


def checkpoint(name: str = "large") -> str:
    """The folder of a shipped checkpoint: `large`, `multilingual`, `base` or `small`.

    Example:
        >>> emotions = pipeline("conversation-emotion", model=checkpoint("base"))
    """
    return SHIPPED.folder(name)


def is_checkpoint(name: str, model_type: str, revision: str | None = None) -> bool:
    """Whether a folder or Hub id holds a model of ours, rather than a base model."""
    return PreTrainedConfig.get_config_dict(name, revision=revision)[0].get("model_type") == model_type
