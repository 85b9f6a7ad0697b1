"""Speed and memory on a GPU, with random base models of the shipped sizes, so that nothing is downloaded.

python benchmarks/gpu.py
"""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer, pipeline

import cept_hf
import efr_hf
from cept_hf.cli.scores import print_table
from cept_hf.training.run import parse_arguments

CONVERSATIONS = list(cept_hf.read_conversations(Path(__file__).parent.parent / "examples/data/everyday.jsonl")) * 8
TURNS = sum(len(conversation["turns"]) for conversation in CONVERSATIONS)


def over_random_base(shipped: str, model_class: Any, folder: Path) -> str:
    """A copy of a shipped checkpoint that names a random base model."""
    config = json.loads(Path(shipped, "config.json").read_text())
    base = model_class.backbone_class.from_config(AutoConfig.for_model(**config["base_config"]))
    base.save_pretrained(folder / "base")
    AutoTokenizer.from_pretrained(shipped).save_pretrained(folder)
    for path in Path(shipped).iterdir():
        (folder / path.name).write_bytes(path.read_bytes())
    config |= {"base_model_name": str(folder / "base"), "base_revision": None}
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


def rate(run: Callable[[], int]) -> list[str]:
    """The median of three runs after a warm-up, in items a second, and the peak memory."""
    torch.cuda.reset_peak_memory_stats()
    rates = []
    for _ in range(4):
        start = time.perf_counter()
        rates.append(run() / (time.perf_counter() - start))
    return [f"{statistics.median(rates[1:]):.0f}", f"{torch.cuda.max_memory_allocated() / 2**30:.1f}"]


def emotions(folder: str) -> list[str]:
    model = pipeline("conversation-emotion", model=folder)
    return rate(lambda: sum(len(record["turns"]) for record in model(CONVERSATIONS)))


def training(folder: str) -> list[str]:
    args = parse_arguments(f"--output-dir {folder}/run --batch-tokens 8192 --learning-rate 1e-4".split())[-1]
    args.num_train_epochs, args.eval_strategy, args.save_strategy, args.load_best_model_at_end = 1, "no", "no", False
    model = cept_hf.CeptForConversationEmotion.from_pretrained(folder)
    processor = cept_hf.CeptProcessor.from_pretrained(folder)
    trainer = cept_hf.CeptTrainer(model, args, processing_class=processor, train_dataset=CONVERSATIONS)
    return rate(lambda: trainer.train() and TURNS)


def triggers(folder: str) -> list[str]:
    model = pipeline("emotion-flip", model=folder)
    return rate(lambda: sum(len(record["flips"]) for record in model(CONVERSATIONS)))


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as work:
        for name in ("base", "large"):
            folder = over_random_base(cept_hf.checkpoint(name), cept_hf.CeptForConversationEmotion, Path(work, name))
            rows += [(f"{name}, turns", *emotions(folder)), (f"{name}, turns in training", *training(folder))]
        folder = over_random_base(efr_hf.checkpoint("base"), efr_hf.EfrForTriggers, Path(work, "triggers"))
        rows.append(("triggers, flips", *triggers(folder)))
    print_table([torch.cuda.get_device_name(), "A second", "Peak GiB"], rows)


if __name__ == "__main__":
    main()
