"""What `cept train` gains, on its defaults, from a team's own labels.

    python benchmarks/own_labels.py maia [--conversations 40 110] [--seed 42]
    python benchmarks/own_labels.py forgetting

`maia` trains on the English side of MAIA's Portuguese chats, whose dissatisfied turns become anger, and scores its
German chats. A classifier head gets the same turns, encoder and LoRA, and the same held-out fifth to choose its epoch
and its threshold. `forgetting` trains on the validation split of `threads`, and scores that of `written`.
No model is kept.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import numpy as np
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, set_seed

from cept_hf import CeptForConversationEmotion, ConversationEmotionPipeline, checkpoint, parse_arguments, train
from cept_hf.core.conversation import Conversation
from cept_hf.core.labels import DISSATISFIED
from cept_hf.corpora import load_split
from cept_hf.evaluation.emotions import evaluate_pipeline
from cept_hf.evaluation.metrics import Array, bootstrap_interval
from cept_hf.training.data import split_conversations

DISSATISFACTION = ("anger", "disgust", "sadness")


def maia(language: str) -> list[Conversation]:
    chats = load_split("maia-english", "validation") + load_split("maia-english", "test")
    return [chat for chat in chats if chat["id"].startswith(f"en_{language}")]


def f1_text(chats: list[Conversation], said: Array) -> str:
    """`said` tells for each labelled turn whether it was called dissatisfied."""
    labelled = [
        (number, turn["emotion"]) for number, chat in enumerate(chats) for turn in chat["turns"] if turn["emotion"]
    ]
    counts = np.zeros((len(chats), 2))
    for (number, emotion), named in zip(labelled, said, strict=True):
        true = emotion == DISSATISFIED
        counts[number] += (200 * (true and named), int(true) + int(named))
    low, high = bootstrap_interval(counts, lambda total: total[0] / total[1])
    return f"{counts[:, 0].sum() / counts[:, 1].sum():.1f} ({low:.1f} to {high:.1f})"


def trained(chats: list[Conversation], seed: int, *flags: str) -> ConversationEmotionPipeline:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.jsonl").write_text("\n".join(map(json.dumps, chats)))
        files = ["--train-file", f"{folder}/train.jsonl", "--output-dir", f"{folder}/model", "--model", "base"]
        train(*parse_arguments([*files, "--seed", str(seed), *flags]))
        return ConversationEmotionPipeline.load(f"{folder}/model")


def dissatisfied(emotions: ConversationEmotionPipeline, chats: list[Conversation]) -> Array:
    turns = [turn for record in emotions(chats, language="en") for turn in record["turns"]]
    return np.array([turn["label"] in DISSATISFACTION for turn in turns if turn["emotion"]])


def by_classifier(chats: list[Conversation], scored: list[Conversation], seed: int) -> Array:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint("base"))

    def rows(conversations: list[Conversation]) -> list[dict[str, object]]:
        turns = [turn for chat in conversations for turn in chat["turns"] if turn["emotion"]]
        return [{**tokenizer(x["text"], truncation=True), "labels": int(x["emotion"] == DISSATISFIED)} for x in turns]

    def best_cut(logits: Array, labels: Array) -> tuple[float, float]:
        leads = logits[:, 1] - logits[:, 0]
        return max(
            (2 * labels[leads > cut].sum() / ((leads > cut).sum() + labels.sum()), cut)
            for cut in np.arange(-3, 1, 0.25)
        )

    set_seed(seed)
    merged = CeptForConversationEmotion.from_pretrained(checkpoint("base")).merge_lora()
    model = AutoModelForSequenceClassification.from_pretrained(merged.config.base_model_name, num_labels=2)
    model.roberta.load_state_dict(merged.backbone.roberta.state_dict())
    lora = LoraConfig(
        task_type="SEQ_CLS", r=8, lora_alpha=16, target_modules=r"roberta\.encoder.*(query|key|value|dense)"
    )
    training, held_out = map(rows, split_conversations(chats, 0.2, seed))
    with tempfile.TemporaryDirectory() as folder:
        args = TrainingArguments(
            folder,
            learning_rate=3e-4,
            num_train_epochs=3,
            warmup_steps=0.06,
            train_sampling_strategy="group_by_length",
            eval_strategy="epoch",
            save_strategy="epoch",
            load_best_model_at_end=True,
            metric_for_best_model="f1",
            seed=seed,
        )
        trainer = Trainer(
            get_peft_model(model, lora),
            args,
            train_dataset=training,
            eval_dataset=held_out,
            processing_class=tokenizer,
            compute_metrics=lambda output: {"f1": best_cut(output.predictions, output.label_ids)[0]},
        )
        trainer.train()
        _, cut = best_cut(*trainer.predict(held_out)[:2])
        logits = trainer.predict(rows(scored)).predictions
    return logits[:, 1] - logits[:, 0] > cut


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["maia", "forgetting"])
    parser.add_argument("--conversations", type=int, nargs="+", default=[40, 110])
    parser.add_argument("--seed", type=int, default=42)
    args = parser.parse_args()
    base = ConversationEmotionPipeline.load(checkpoint("base"))
    if args.part == "forgetting":
        for name, emotions in (("Before", base), ("After", trained(load_split("threads", "validation"), args.seed))):
            report = evaluate_pipeline(emotions, load_split("written", "validation")).report()
            f1, fear = report["scores"]["micro_f1_without_neutral"], report["class_f1"]["fear"]
            print(f"{name}: {100 * f1:.1f}, fear {100 * fear:.1f}")
        return
    pool, scored = maia("pt"), maia("de")
    random.Random(args.seed).shuffle(pool)
    print(f"Before: {f1_text(scored, dissatisfied(base, scored))}")
    for size in args.conversations:
        emotions = trained(pool[:size], args.seed, "--label-map", f"{DISSATISFIED}=anger")
        print(f"cept train on {size}: {f1_text(scored, dissatisfied(emotions, scored))}")
        print(f"Classifier on {size}: {f1_text(scored, by_classifier(pool[:size], scored, args.seed))}")


if __name__ == "__main__":
    main()
