"""Cheap signs that a file or a model is no longer what it was."""

import json
import os
from pathlib import Path

from transformers.utils import CONFIG_NAME, cached_file

_MODEL_FILES = ("*config.json", "*.safetensors", "tokenizer*", "*.jinja", "adapter/*")


def file_fingerprint(path: str | Path) -> dict[str, int]:
    stat = os.stat(path)
    return {"size": stat.st_size, "modified": stat.st_mtime_ns}


def model_fingerprint(name: str | Path) -> dict[str, object]:
    """Of a folder, its files and those of a base model in another folder; of a Hub id, its commit."""
    folder = Path(name)
    try:
        if not folder.is_dir():
            return {"commit": Path(str(cached_file(name, CONFIG_NAME))).parent.name} if "/" in str(name) else {}
        base = json.loads((folder / CONFIG_NAME).read_bytes()).get("base_model_name")
    except (OSError, ValueError):  # loading the model will say what is wrong with it
        return {}
    files = [path for pattern in _MODEL_FILES for path in folder.glob(pattern)]
    own: dict[str, object] = {str(path.relative_to(folder)): file_fingerprint(path) for path in files}
    return own | ({"base": model_fingerprint(base)} if base and os.path.isdir(base) else {})
