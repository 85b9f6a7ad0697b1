"""Few labelled turns of a new label set: `cept train`'s defaults against a classifier head, on EmoryNLP.

    python benchmarks/own_labels.py [--turns 200 1000] [--starts roberta-base base] [--seeds 1 2 3]

Both get the same turns, the same held-out fifth to choose their epoch, and LoRA of rank 8 on the same encoder. The
classifier also has its learning rate chosen, on EmoryNLP's whole validation split. Finished runs are kept in --work.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, set_seed

from cept_hf import CeptForConversationEmotion, ConversationEmotionPipeline, checkpoint, parse_arguments, train
from cept_hf.cli.scores import print_table
from cept_hf.corpora import load_split
from cept_hf.evaluation.metrics import headline_scores
from cept_hf.training.data import split_conversations

CORPUS = "emorynlp-without-meld"
LABELS = ["joyful", "mad", "neutral", "peaceful", "powerful", "sad", "scared"]
STARTS = {"roberta-base": "FacebookAI/roberta-base", "base": "base"}
LEARNING_RATES = {"roberta-base": (3e-4, 1e-3, 3e-3), "base": (1e-4, 3e-4, 1e-3)}


def few_scenes(turns: int, seed: int) -> list[Any]:
    scenes, chosen = load_split(CORPUS, "train"), []
    for scene in random.Random(seed).sample(scenes, len(scenes)):
        if turns > 0:
            chosen.append({**scene, "turns": scene["turns"][:turns]})
        turns -= len(scene["turns"])
    return chosen


def macro_f1(predictions: Any, references: Any) -> float:
    return 100 * headline_scores(predictions, references, LABELS)["macro_f1"]


def ours(start: str, turns: int, seed: int, split: str, *flags: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.jsonl").write_text("\n".join(map(json.dumps, few_scenes(turns, seed))))
        files = ["--train-file", f"{folder}/train.jsonl", "--output-dir", f"{folder}/model"]
        began = time.perf_counter()
        train(*parse_arguments([*files, "--model", STARTS[start], "--seed", str(seed), *flags]))
        seconds = time.perf_counter() - began
        records = ConversationEmotionPipeline.load(f"{folder}/model")(load_split(CORPUS, split))
    pairs = [(LABELS.index(turn["label"]), LABELS.index(turn["emotion"])) for r in records for turn in r["turns"]]
    return {"macro_f1": macro_f1(*zip(*pairs)), "seconds": seconds}


def classifier_model(start: str) -> Any:
    model = AutoModelForSequenceClassification.from_pretrained(STARTS["roberta-base"], num_labels=len(LABELS))
    if start == "base":
        merged = CeptForConversationEmotion.from_pretrained(checkpoint("base")).merge_lora()
        model.roberta.load_state_dict(merged.backbone.roberta.state_dict())
    model.set_attn_implementation("eager")
    targets = r"roberta\.encoder.*(query|key|value|dense)"
    return get_peft_model(model, LoraConfig(task_type="SEQ_CLS", r=8, lora_alpha=16, target_modules=targets))


def classifier(start: str, turns: int, seed: int, split: str, learning_rate: float) -> dict[str, float]:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint("base"))

    def rows(scenes: list[Any]) -> Any:
        own = sorted((turn for scene in scenes for turn in scene["turns"]), key=lambda turn: len(turn["text"]))
        return [{**tokenizer(turn["text"]), "labels": LABELS.index(turn["emotion"])} for turn in own]

    training, validation = split_conversations(few_scenes(turns, seed), 0.2, seed)
    set_seed(seed)
    with tempfile.TemporaryDirectory() as folder:
        ours_too = parse_arguments(["--output-dir", folder])[-1]
        args = TrainingArguments(
            folder,
            learning_rate=learning_rate,
            num_train_epochs=10 if turns < 500 else 4,
            per_device_train_batch_size=16,
            per_device_eval_batch_size=16,
            train_sampling_strategy="group_by_length",
            eval_strategy="epoch",
            save_strategy="epoch",
            load_best_model_at_end=True,
            metric_for_best_model="macro_f1",
            seed=seed,
            **{name: getattr(ours_too, name) for name in ("bf16", "use_cpu", "warmup_steps", "weight_decay")},
        )
        trainer = Trainer(
            classifier_model(start),
            args,
            train_dataset=rows(training),
            eval_dataset=rows(validation),
            processing_class=tokenizer,
            compute_metrics=lambda output: {"macro_f1": macro_f1(np.argmax(output.predictions, 1), output.label_ids)},
        )
        for layer in trainer.model.modules():  # the speed-up that `cept train` has; the arithmetic is the same
            if args.bf16 and hasattr(layer, "get_base_layer"):
                layer.get_base_layer().bfloat16()
        with disable_input_dtype_casting(trainer.model, active=args.bf16):
            seconds = trainer.train().metrics["train_runtime"]
            return {"macro_f1": trainer.evaluate(rows(load_split(CORPUS, split)))["eval_macro_f1"], "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[200, 1000])
    parser.add_argument("--starts", nargs="+", default=list(STARTS), choices=STARTS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--work", type=Path, default=Path("runs/own-labels"))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    def kept(method: Callable[..., dict[str, float]], *settings: Any) -> dict[str, float]:
        path = args.work / ("-".join(map(str, [method.__name__, *settings])) + ".json")
        if not path.exists():
            path.write_text(json.dumps(method(*settings)))
        return json.loads(path.read_text())

    def summary(runs: list[dict[str, float]]) -> list[str]:
        scores = [run["macro_f1"] for run in runs]
        spread = statistics.stdev(scores) if len(scores) > 1 else 0
        return [f"{statistics.mean(scores):.1f} ± {spread:.1f}", f"{max(run['seconds'] for run in runs):.0f}"]

    rows = []
    for turns in args.turns:
        for start in args.starts:
            tried = {x: kept(classifier, start, 200, 0, "validation", x)["macro_f1"] for x in LEARNING_RATES[start]}
            rate = max(tried, key=tried.__getitem__)
            rate = rate if turns < 500 else min(rate, 3e-4)  # longer runs at 1e-3 collapse to one label
            prompted = [kept(ours, start, turns, seed, "test") for seed in args.seeds]
            headed = [kept(classifier, start, turns, seed, "test", rate) for seed in args.seeds]
            rows.append([turns, start, *summary(prompted), *summary(headed), rate])
    print_table(["Turns", "From", "CEPT", "Seconds", "Classifier", "Seconds", "Its learning rate"], rows)


if __name__ == "__main__":
    main()
