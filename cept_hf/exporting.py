"""Exporting a CEPT model: merged, with its own code, or for ONNX Runtime."""

import importlib.util
import inspect
import json
import re
import shutil
import sys
from pathlib import Path

import torch

from .checkpoints import SHIPPED
from .core.conversation import InputError
from .modeling_cept import CeptForConversationEmotion
from .processing_cept import CeptProcessor

_RELATIVE_IMPORT = re.compile(r"^( *)from (\.+[\w.]+) import", re.MULTILINE)
_PROCESSOR = {"AutoProcessor": "processing_cept.CeptProcessor"}
_AUTO_MAP = {
    "AutoConfig": "configuration_cept.CeptConfig",
    "AutoModel": "modeling_cept.CeptForConversationEmotion",
    **_PROCESSOR,
}
_PIPELINES = {"conversation-emotion": {"impl": "pipeline_cept.ConversationEmotionPipeline", "pt": ["AutoModel"]}}


def export(
    model: str | Path,
    folder: str | Path,
    merge: bool = False,
    remote_code: bool = False,
    average_with: str | None = None,
    onnx: bool = False,
) -> None:
    """Write a checkpoint to a new `folder`, ready to upload.

    Args:
        merge: store all weights, so that neither the base model nor peft is needed.
        remote_code: add the code, so that it loads under `trust_remote_code=True` without this package.
        average_with: an earlier or later checkpoint of the same training; store the mean of the two.
        onnx: store `model.onnx` in place of torch's weights. It needs the extra `onnx`.

    Example:
        >>> export("base", "exported", merge=True, remote_code=True)
    """
    if onnx and remote_code:
        raise InputError("remote code runs on torch, so it cannot go with ONNX. Export each to a folder of its own.")
    if onnx and not importlib.util.find_spec("onnxscript"):
        raise InputError('exporting to ONNX needs the extra `onnx`. In a clone, run: pip install ".[onnx]"')
    name, folder = SHIPPED.resolve_one(model), new_folder(folder)
    loaded = CeptForConversationEmotion.from_pretrained(name)
    if average_with:
        _average(loaded, CeptForConversationEmotion.from_pretrained(SHIPPED.resolve_one(average_with)))
    processor = CeptProcessor.from_pretrained(name)
    if merge or onnx:
        loaded.merge_lora()
    processor.save_pretrained(folder)
    if onnx:
        _write_onnx(loaded, processor, folder)
    else:
        loaded.save_pretrained(folder)
    if Path(name, "README.md").exists():
        shutil.copyfile(Path(name, "README.md"), folder / "README.md")
    if remote_code:
        _copy_flat(f"{__package__}.pipeline_cept", folder)
        _add_to_json(folder / "config.json", auto_map=_AUTO_MAP, custom_pipelines=_PIPELINES)
        _add_to_json(folder / "processor_config.json", auto_map=_PROCESSOR)


def _write_onnx(model: CeptForConversationEmotion, processor: CeptProcessor, folder: Path) -> None:
    """Its inputs are the processor's, for any number of prompts, tokens and masks."""
    inputs = dict(processor([model.usage.example] * 2 if processor.layout == "one_pass" else model.usage.example))
    if inputs["mask_positions"].shape[1] == 1:  # torch takes a size of 1 for fixed
        inputs["mask_positions"] = inputs["mask_positions"].repeat(1, 2)
    shapes = {name: {0: "prompts", 1: "masks" if name == "mask_positions" else "tokens"} for name in inputs}
    outputs = ["logits", "further_logits"] if model.config.further_sets else ["logits"]
    path = folder / "model.onnx"
    torch.onnx.export(model.eval(), (), path, kwargs=inputs, dynamic_shapes=shapes, output_names=outputs, verbose=False)
    model.config.save_pretrained(folder)


def _copy_flat(module: str, folder: Path) -> str:
    """Copy a module, and all that it imports, side by side: remote code has no packages. Return its flat name."""
    flat_name = module.partition(".")[2].replace(".", "_")
    path = folder / f"{flat_name}.py"

    def flattened(line: re.Match[str]) -> str:
        imported = importlib.util.resolve_name(line[2], module.rpartition(".")[0])
        return f"{line[1]}from .{_copy_flat(imported, folder)} import"

    if not path.exists():
        path.touch()
        path.write_text(_RELATIVE_IMPORT.sub(flattened, inspect.getsource(sys.modules[module])), encoding="utf-8")
    return flat_name


def new_folder(name: str | Path) -> Path:
    folder = Path(name)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Export to a new folder.")
    return folder


def _average(model: CeptForConversationEmotion, other: CeptForConversationEmotion) -> None:
    kinds = [
        (
            x.config.base_model_name,
            x.config.label_word_ids,
            x.config.further_labels,
            [(key, w.shape) for key, w in x.named_parameters()],
        )
        for x in (model, other)
    ]
    if kinds[0] != kinds[1]:
        raise InputError(
            "only checkpoints with the same base model, LoRA settings, labels and template can be averaged."
        )
    for weight, other_weight in zip(model.parameters(), other.parameters(), strict=True):
        if weight.requires_grad:
            weight.data = (weight.data + other_weight.data) / 2
    model.config.calibration_temperature = (
        model.config.calibration_temperature + other.config.calibration_temperature
    ) / 2


def _add_to_json(path: Path, **entries: object) -> None:
    path.write_text(json.dumps({**json.loads(path.read_bytes()), **entries}, indent=2) + "\n")
