"""Our speed against the alternatives, on the same data, taking turns. Run it on a quiet machine.

python benchmarks/speed.py [commands] [explain] [emotions] [live] [slow] [training] [--rounds 3] [--released DIR]

Started through `processors.py`, it measures as on a processor with AVX2 alone.
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from baselines import papers_way
from processors import python
from transformers import pipeline

import cept_hf
from cept_hf.adapters.precision import fastest_dtype, has_native_bf16
from cept_hf.cli.scores import print_table
from cept_hf.core.conversation import without_labels
from cept_hf.core.labels import BASIC_EMOTIONS
from cept_hf.corpora import load_split
from cept_hf.pipelines.router import emotion_pipeline
from cept_hf.training.data import spread_sample

DISTILLED, BASE, LARGE = "distilbert/distilroberta-base", "FacebookAI/roberta-base", "FacebookAI/roberta-large"
SIZES = ("small", "base", "large")
ROOT = Path(__file__).parent.parent
CALL = str(ROOT / "examples/data/support-call.txt")
STOCK = str(ROOT / "benchmarks/stock_pipeline.py")

Contender = tuple[Callable[[], Any], int]  # what to run, and how many items that handles


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def at_best_batch(run: Callable[[Any, int], Any], items: Sequence[Any], sizes: Sequence[int]) -> Contender:
    trial = spread_sample(items, max(len(items) // 4, 4))
    run(trial[:2], sizes[0])
    best = min(sizes, key=lambda size: timed(functools.partial(run, trial, size))[0])
    return functools.partial(run, items, best), len(items)


def race(contenders: Mapping[str, Contender], rounds: int) -> tuple[dict[str, float], dict[str, Any]]:
    """Each contender's median items a second, and its result."""
    laps = [{name: timed(run) for name, (run, _) in contenders.items()} for _ in range(rounds)]
    rates = {name: count / statistics.median(lap[name][0] for lap in laps) for name, (_, count) in contenders.items()}
    return rates, {name: result for name, (_, result) in laps[0].items()}


def conversations_of(corpus: str, count: int | None) -> list[list[dict[str, str]]]:
    """Validation conversations without their labels."""
    records = spread_sample(load_split(corpus, "validation"), count)
    return [without_labels(record["turns"]) for record in records]


def assistant_chat(answers: int, words: int) -> list[dict[str, str]]:
    """Short questions and long answers, in the words of `written`."""
    texts = [turn["text"] for turns in conversations_of("written", None) for turn in turns]
    prose = " ".join(texts).split()
    chat = []
    for number in range(answers):
        answer = " ".join(prose[number * words : (number + 1) * words])
        chat += [{"speaker": "user", "text": texts[number]}, {"speaker": "assistant", "text": answer}]
    return chat


def emotions(args: argparse.Namespace) -> None:
    ours = {name: emotion_pipeline(name) for name in SIZES}
    fast = fastest_dtype(torch.device("cpu"))
    stock = {
        f"{name}, {dtype}": pipeline("text-classification", name, dtype=dtype)
        for name, dtype in dict.fromkeys([(DISTILLED, fast), (BASE, torch.float32), (BASE, fast)])
    }
    inputs = {
        "real": conversations_of("real", args.conversations),
        "threads": conversations_of("threads", None),
        "meld": conversations_of("meld", args.conversations),
        "chats with 200-word answers": [assistant_chat(12, 200)],
    }
    for title, conversations in inputs.items():
        texts = sorted((turn["text"] for turns in conversations for turn in turns), key=len)
        contenders: dict[str, Contender] = {
            name: (functools.partial(model, conversations), len(texts)) for name, model in ours.items()
        }
        for name, model in stock.items():
            contenders[name] = at_best_batch(
                lambda own, size, model=model: model(own, batch_size=size), texts, (8, 16, 32, 64)
            )
        print_rates(f"{len(texts)} turns of {title}", race(contenders, args.rounds)[0])


def slow(args: argparse.Namespace) -> None:
    """On so few turns, the ratios are rough."""
    dialogues = conversations_of("meld", args.conversations)
    placed = [(dialogue, index) for dialogue in dialogues for index in range(len(dialogue))]
    texts = [dialogue[index]["text"] for dialogue, index in placed]
    zero_shot = pipeline("zero-shot-classification", "facebook/bart-large-mnli")
    contenders: dict[str, Contender] = {
        **{name: (functools.partial(emotion_pipeline(name), dialogues), len(texts)) for name in SIZES},
        "paper's way, base": at_best_batch(papers_way(BASE), spread_sample(placed, 32), (256, 1024)),
        "paper's way, large": at_best_batch(papers_way(LARGE), spread_sample(placed, 12), (256, 1024)),
        "zero-shot": at_best_batch(
            lambda own, size: zero_shot(own, list(BASIC_EMOTIONS), batch_size=size), spread_sample(texts, 16), (7, 28)
        ),
    }
    print_rates(f"{len(texts)} turns of meld", race(contenders, args.rounds)[0])


def print_rates(title: str, rates: Mapping[str, float]) -> None:
    print_table(
        [title, "Turns/s", *(f"{size} is x" for size in SIZES)],
        [(name, f"{x:.1f}", *(f"{rates[size] / x:.2f}" for size in SIZES)) for name, x in rates.items()],
    )


def live(args: argparse.Namespace) -> None:
    turns = [turn for own in conversations_of("real", None) for turn in own][:2001]
    as_messages = [
        {"role": ("user", "assistant")[number % 2], "content": turn["text"]} for number, turn in enumerate(turns)
    ]
    histories = {
        "after 60 turns": turns[-61:],
        "after 2,000 turns": turns,
        "after 60 messages": as_messages[-61:],
        "after 2,000 messages": as_messages,
        "after ten 500-word answers": [*assistant_chat(10, 500), {"speaker": "user", "text": "That's still wrong."}],
    }
    columns = []
    for name in SIZES:
        newest = functools.partial(emotion_pipeline(name), last=1, future_turns=0)
        contenders = {title: (functools.partial(newest, own), 1) for title, own in histories.items()}
        columns.append([f"{1000 / rate:.0f}" for rate in race(contenders, 3 * args.rounds)[0].values()])
    print_table(["One new turn, ms", *SIZES], zip(histories, *columns))


def training(args: argparse.Namespace) -> None:
    dialogues = spread_sample(load_split("meld", "train"), 60)
    for name in ("base", "large"):
        model = cept_hf.CeptForConversationEmotion.from_pretrained(cept_hf.checkpoint(name))
        processor = cept_hf.CeptProcessor.from_pretrained(cept_hf.checkpoint(name))
        with tempfile.TemporaryDirectory() as folder:
            bf16 = has_native_bf16(model.device)
            settings = cept_hf.CeptTrainingArguments(folder, num_train_epochs=1, batch_tokens=640, bf16=bf16)
            settings.save_strategy, settings.disable_tqdm = "no", True
            trainer = cept_hf.CeptTrainer(model, settings, processing_class=processor, train_dataset=dialogues)
            tokens = sum(len(row["input_ids"]) for row in trainer.train_dataset)
            print(f"training {name}: {tokens / trainer.train().metrics['train_runtime']:.0f} tokens a second")


def peak_gib(*arguments: str, code: Path = ROOT) -> float:
    """Run Python with the packages in `code`, and return its peak memory."""
    quiet: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*python(), *arguments], cwd=code, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def commands(args: argparse.Namespace) -> None:
    for name, backbone in (("base", BASE), ("large", LARGE)):
        runs = {"ours": ("-m", "cept_hf", "predict", CALL, "--model", name), "stock": (STOCK, backbone, CALL)}
        rates, _ = race({who: (functools.partial(peak_gib, *run), 1) for who, run in runs.items()}, args.rounds)
        print(f"first result, {name}: {1 / rates['ours']:.1f} s, {rates['stock'] / rates['ours']:.2f} times stock")
    print(f"peak memory of efr explain: {peak_gib('-m', 'efr_hf', 'explain', CALL):.2f} GiB")


def explain(args: argparse.Namespace) -> None:
    """Whole commands, start-up included. The other version is given the nearest job that it has."""
    conversations = conversations_of("threads", None)
    turns = sum(map(len, conversations))
    jobs = {"": "", "--model base": "--model base", "--by agent": "--per conversation"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "threads.jsonl")
        path.write_text("".join(json.dumps({"id": n, "turns": own}) + "\n" for n, own in enumerate(conversations)))
        run = functools.partial(peak_gib, "-m", "efr_hf", "explain", str(path))
        contenders: dict[str, Contender] = {}
        for flags, released_flags in jobs.items():
            contenders[f"this {flags}"] = (functools.partial(run, *flags.split()), turns)
            if args.released:
                job = functools.partial(run, *released_flags.split(), code=args.released)
                contenders[f"released {released_flags}"] = (job, turns)
        rates, memory = race(contenders, args.rounds)
    print_table(
        [f"efr explain, {turns} turns of threads", "Seconds", "Turns/s", "Peak GiB"],
        [(name, f"{turns / rate:.1f}", f"{rate:.1f}", f"{memory[name]:.2f}") for name, rate in rates.items()],
    )


def main() -> None:
    # A child's peak memory starts from its parent's, so the commands go before this process loads a model.
    parts = {part.__name__: part for part in (commands, explain, emotions, live, slow, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--conversations", type=int, default=30, help="of each validation split")
    parser.add_argument("--released", type=Path, help="a checkout of another version, for `explain` to race")
    args = parser.parse_args()
    for name, part in parts.items():
        if name in (args.parts or parts):
            part(args)


if __name__ == "__main__":
    main()
