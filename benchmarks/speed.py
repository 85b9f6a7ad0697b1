"""Our speed against the alternatives, on the same data, taking turns. Run it on a quiet machine.

python benchmarks/speed.py [commands] [emotions] [triggers] [training] [--rounds 3] [--dialogues 100]
"""

import argparse
import functools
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
from baselines import papers_way, vote_with_generate
from precision import emotion_pipeline
from transformers import AutoModelForCausalLM, pipeline

import cept_hf
from cept_hf.cli.scores import print_table
from cept_hf.corpora import load_split
from cept_hf.evaluation.metrics import headline_scores
from cept_hf.inference import has_native_bf16
from cept_hf.label_words import BASIC_EMOTIONS
from cept_hf.training.data import spread_sample
from efr_hf import ediref
from efr_hf.instances import marked_instances
from efr_hf.reasoning.consistency import SelfConsistency
from efr_hf.reasoning.decoding import run_jobs
from efr_hf.reasoning.sampling import vote

BASE, LARGE = "FacebookAI/roberta-base", "FacebookAI/roberta-large"
CALL = str(Path(__file__).parent.parent / "examples/data/support-call.txt")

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


def weighted_f1(labels: Sequence[str], turns: Sequence[Any]) -> str:
    ids = [[BASIC_EMOTIONS.index(label) for label in own] for own in (labels, [turn["emotion"] for turn in turns])]
    return f"{100 * headline_scores(ids[0], ids[1], BASIC_EMOTIONS)['weighted_f1']:.1f}"


def matmul_peak(dtype: torch.dtype) -> float:
    matrix = torch.randn(2048, 2048).to(dtype)
    return 2 * 2048**3 / min(timed(lambda: matrix @ matrix)[0] for _ in range(10))


def emotions(args: argparse.Namespace) -> None:
    dialogues = [record["turns"] for record in spread_sample(load_split("meld", "test"), args.dialogues)]
    turns = [turn for dialogue in dialogues for turn in dialogue]
    texts = sorted((turn["text"] for turn in turns), key=len)
    placed = [(dialogue, index) for dialogue in dialogues for index in range(len(dialogue))]
    base, large = emotion_pipeline("base"), emotion_pipeline("large")
    full, int8 = emotion_pipeline("base", "float32"), emotion_pipeline("base", "int8")
    stock, cast = (pipeline("text-classification", BASE, dtype=dtype) for dtype in (torch.float32, base.model.dtype))
    zero_shot = pipeline("zero-shot-classification", "facebook/bart-large-mnli")

    def zero_shot_labels(own: Sequence[Any], size: int) -> list[str]:
        results = zero_shot([turn["text"] for turn in own], list(BASIC_EMOTIONS), batch_size=size)
        return [result["labels"][0] for result in results]

    spoken = base.tokenizer.encode(" ".join(turn["text"] for turn in turns), add_special_tokens=False) * 20
    call = [{"speaker": "AB"[i % 2], "text": base.tokenizer.decode(spoken[40 * i : 40 * i + 40])} for i in range(500)]
    rates, results = race(
        {
            "base": (lambda: base(dialogues), len(turns)),
            "base, float32": (lambda: full(dialogues), len(turns)),
            "base, int8": (lambda: int8(dialogues), len(turns)),
            "large": (lambda: large(dialogues), len(turns)),
            "base, 500-turn call": (lambda: base(call), 500),
            "classifier, float32": at_best_batch(lambda x, size: stock(x, batch_size=size), texts, (8, 16, 32)),
            "classifier, our precision": at_best_batch(lambda x, size: cast(x, batch_size=size), texts, (8, 16, 32)),
            "paper's way, base": at_best_batch(papers_way(BASE), spread_sample(placed, 32), (256, 1024)),
            "paper's way, large": at_best_batch(papers_way(LARGE), spread_sample(placed, 12), (256, 1024)),
            "zero-shot": at_best_batch(zero_shot_labels, spread_sample(turns, 16), (7, 28)),
        },
        args.rounds,
    )
    ours = ("base", "base, float32", "base, int8", "large")
    scores = {name: weighted_f1([turn["label"] for own in results[name] for turn in own], turns) for name in ours}
    print_table(
        [f"{len(turns)} turns, {base.model.dtype}", "Turns/s", "base is x", "large is x", "Weighted F1"],
        [
            (name, f"{rate:.1f}", f"{rates['base'] / rate:.2f}", f"{rates['large'] / rate:.2f}", scores.get(name, ""))
            for name, rate in rates.items()
        ],
    )
    sample = spread_sample([turn for own in results["base"] for turn in own], 100)
    theirs, own = weighted_f1(zero_shot_labels(sample, 7), sample), weighted_f1([t["label"] for t in sample], sample)
    print(f"weighted F1 on {len(sample)} of these turns: zero-shot {theirs}, base {own}")

    def tokens_a_turn(own: Sequence[Any]) -> float:
        return statistics.mean(len(ids) for ids in base.processor._tokenize_words([turn["text"] for turn in own]))

    on_call, on_meld = rates["base, 500-turn call"] * tokens_a_turn(call), rates["base"] * tokens_a_turn(turns)
    print(f"text tokens a second: {on_call:.0f} in the long call, {on_call / on_meld:.2f} of the rate on MELD")
    tokens = sum(len(prompt["input_ids"]) for own in dialogues for prompt in base.processor.prompts(own, None))
    weights = sum(weight.numel() for weight in base.model.backbone.base_model.encoder.parameters())
    peak = matmul_peak(base.model.dtype)
    print(f"share of the {peak / 1e9:.0f} GFLOP/s peak: {2 * weights * tokens * rates['base'] / len(turns) / peak:.0%}")
    for name, model in (("base", base), ("large", large)):
        seconds = [timed(functools.partial(model, turns[i : i + 10], future_turns=0))[0] for i in range(0, 50, 10)]
        print(f"live mode, {name}: {1000 * statistics.median(seconds):.0f} ms for a turn after nine others")


def triggers(args: argparse.Namespace) -> None:
    instances = spread_sample(marked_instances(ediref.load_split("ediref-english", "validation")), args.flips)
    fast, full = (pipeline("emotion-flip", dtype=dtype) for dtype in ("auto", "float32"))
    plain = AutoModelForCausalLM.from_config(full.model.backbone.config, dtype=torch.float32).eval()
    plain.load_state_dict(full.model.backbone.state_dict())
    questions = [fast.prompter.ask(instance.question(fast.model.config.window_turns)) for instance in instances]
    job = functools.partial(vote, rule=SelfConsistency(), seed=0)
    runs = {
        "default": lambda: run_jobs(fast.model, questions, job),
        "float32": lambda: run_jobs(full.model, questions, job),
        "generate(), float32": lambda: vote_with_generate(plain, full.tokenizer, questions, job),
    }
    rates, results = race({name: (run, len(questions)) for name, run in runs.items()}, args.rounds)
    answers = {name: [result["reasoning"] for result in own] for name, own in results.items()}
    same = {name: sum(map(str.__eq__, own, answers["generate(), float32"])) for name, own in answers.items()}
    print_table(
        [f"{len(questions)} flips", "Flips/s", "Default is x", "Same answers as generate()"],
        [(name, f"{rate:.2f}", f"{rates['default'] / rate:.1f}", same[name]) for name, rate in rates.items()],
    )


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


def peak_gib(*arguments: str) -> float:
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def commands(args: argparse.Namespace) -> None:
    for name, backbone in (("base", BASE), ("large", LARGE)):
        stock = (
            f"from transformers import pipeline; pipeline('text-classification', '{backbone}')(list(open('{CALL}')))"
        )
        runs = {"ours": ("-m", "cept_hf", "predict", CALL, "--model", name), "stock": ("-c", stock)}
        rates, _ = race({who: (functools.partial(peak_gib, *run), 1) for who, run in runs.items()}, args.rounds)
        print(f"first result, {name}: {1 / rates['ours']:.1f} s, {rates['stock'] / rates['ours']:.2f} times stock")
    print(f"peak memory of efr explain: {peak_gib('-m', 'efr_hf', 'explain', CALL):.2f} GiB")


def main() -> None:
    # A child's peak memory starts from its parent's, so the commands go before this process loads a model.
    parts = {"commands": commands, "emotions": emotions, "triggers": triggers, "training": training}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--dialogues", type=int, default=100, help="of MELD's 280 test dialogues")
    parser.add_argument("--flips", type=int, default=32, help="of EDiReF's 426 validation flips")
    args = parser.parse_args()
    for name, part in parts.items():
        if name in (args.parts or parts):
            part(args)


if __name__ == "__main__":
    main()
