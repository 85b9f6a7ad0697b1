"""Exporting a trigger model as a plain causal language model."""

from pathlib import Path

from transformers import AutoTokenizer

from cept_hf.exporting import new_folder

from .checkpoints import SHIPPED
from .modeling_efr import EfrForTriggers


def export(model: str | Path, folder: str | Path, dtype: str = "float32") -> None:
    """Write the base model with the adapter merged in, and its tokenizer, for `AutoModelForCausalLM` or a server.

    The calibration is no part of a language model, so the `emotion-flip` pipeline needs the checkpoint itself.

    Args:
        model: a shipped checkpoint's name, a folder or a Hub id.
        folder: a new or empty folder.
        dtype: that of the stored weights.

    Example:
        >>> export("base", "plain-lm", dtype="bfloat16")
    """
    name, folder = SHIPPED.resolve(model), new_folder(folder)
    EfrForTriggers.from_pretrained(name, dtype=dtype).merge_lora().backbone.save_pretrained(folder)
    AutoTokenizer.from_pretrained(name).save_pretrained(folder)
