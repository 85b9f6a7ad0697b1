"""How `cept predict`'s time and peak memory grow with its input, on a tiny model so that the plumbing shows.

python benchmarks/scaling.py
"""

import json
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from transformers import RobertaConfig, RobertaForMaskedLM

from cept_hf import CeptForConversationEmotion, CeptProcessor, checkpoint
from cept_hf.cli import main as cept
from cept_hf.cli.scores import print_table

WORDS = "I you the order refund late thanks sorry never again today what great broken please help".split()
CASES = [(1_000, 10), (10_000, 10), (1, 500), (1, 5_000)]  # conversations, and turns in each


def save_tiny_model(folder: Path) -> None:
    size = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    RobertaForMaskedLM(RobertaConfig(vocab_size=50265, max_position_embeddings=514, **size)).save_pretrained(folder)
    processor = CeptProcessor.from_pretrained(checkpoint("base"))
    processor.save_pretrained(folder)
    CeptForConversationEmotion.from_backbone(str(folder), processor).save_pretrained(folder / "model")
    processor.save_pretrained(folder / "model")


def write_input(path: Path, conversations: int, turns: int) -> None:
    chance = random.Random(0)
    with path.open("w") as file:
        for number in range(conversations):
            texts = [" ".join(chance.choices(WORDS, k=chance.randint(3, 20))) for _ in range(turns)]
            own = [{"speaker": "AB"[index % 2], "text": text} for index, text in enumerate(texts)]
            file.write(json.dumps({"id": number, "turns": own}) + "\n")


def measure(folder: Path, repeats: int) -> tuple[float, float]:
    """Seconds beyond those of a one-turn job, which are start-up, and this process's peak memory in MB."""

    def seconds(name: str) -> float:
        start = time.perf_counter()
        cept(["predict", str(folder / name), "-o", str(folder / "out.jsonl"), "--model", str(folder / "model")])
        return time.perf_counter() - start

    start_up = min(seconds("one.jsonl") for _ in range(5))
    elapsed = min(seconds("in.jsonl") for _ in range(repeats)) - start_up
    return elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_tiny_model(folder)
        write_input(folder / "one.jsonl", 1, 1)
        for conversations, turns in CASES:
            write_input(folder / "in.jsonl", conversations, turns)
            with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
                elapsed, memory = fresh.submit(measure, folder, 1 if conversations > 1 else 5).result()
            each = 1000 * elapsed / (conversations * turns)
            rows.append((conversations, conversations * turns, f"{elapsed:.2f}", f"{each:.3f}", f"{memory:.0f}"))
    print_table(["Conversations", "Turns", "Seconds", "ms a turn", "Peak MB"], rows)


if __name__ == "__main__":
    main()
