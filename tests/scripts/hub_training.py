"""Pushes from folders that hold a user's files, and resumes from the Hub. tests/test_hub.py reads the repositories."""

import sys
import threading
from pathlib import Path
from unittest.mock import patch

import pytest
import tiny
import torch
from helpers import stored_weights, write_lines
from huggingface_hub import hf_hub_download, model_info, run_as_future
from peft import LoraConfig
from transformers import AutoModel, Trainer, TrainerCallback, TrainingArguments

import cept_hf
import efr_hf

ROBERTA, LLAMA, SECRET = sys.argv[1:]
DATA = tiny.conversations(6)
STEPS = {"max_steps": 3, "learning_rate": 1e-2, "save_steps": 1, "push_to_hub": True}


def users_folder(name):
    folder = Path(name)
    (folder / "notes").mkdir(parents=True)
    for file in ("README.md", "tokenizer_notes.txt", "notes/call.txt", "training_args.bin"):
        (folder / file).write_text(SECRET)
    write_lines(
        folder / f"{SECRET}.jsonl", [{**conversation, "id": SECRET + conversation["id"]} for conversation in DATA]
    )
    return folder


def train(package, folder, *flags):
    settings = ["--model", ROBERTA if package is cept_hf else LLAMA, "--train-file", f"mine/{SECRET}.jsonl"]
    settings += ["--max-steps", 3, "--learning-rate", 1e-2, "--bf16", "false", "--save-steps", 1]
    settings += ["--save-strategy", "steps", "--eval-strategy", "no", "--load-best-model-at-end", "false"]
    package.train(*package.parse_arguments([str(flag) for flag in [*settings, "--output-dir", folder, *flags]]))


def pushing(name, strategy):
    return ["--push-to-hub", "--hub-model-id", f"me/{name}", "--hub-strategy", strategy, "--hub-always-push"]


def interrupted(trainer, *arguments, step=Trainer.training_step):
    if trainer.state.global_step == 2 and not trainer.args.output_dir.endswith("stage-1"):
        raise KeyboardInterrupt
    return step(trainer, *arguments)


users_folder("mine")
for package, name in [(cept_hf, "cept"), (efr_hf, "efr")]:
    train(package, users_folder(name), *pushing(f"{name}-every-save", "every_save"))
    assert Path(name, "README.md").read_text() == SECRET and not list(Path(name).rglob("_upload*"))

    with patch.object(Trainer, "training_step", interrupted), pytest.raises(KeyboardInterrupt):
        train(package, users_folder(f"{name}-broken"), *pushing(f"{name}-broken", "checkpoint"))
    run_as_future(print).result()  # the uploads before it have ended
    for file in model_info(f"me/{name}-broken").siblings:
        hf_hub_download(f"me/{name}-broken", file.rfilename, local_dir=f"{name}-download")
    with pytest.raises(cept_hf.InputError, match="changed: weight_decay"):
        train(package, f"{name}-download", "--resume", "--weight-decay", 0.5)
    with patch.object(Trainer, "training_step", autospec=True, side_effect=Trainer.training_step) as steps:
        train(package, f"{name}-download", "--resume")
    assert steps.call_count == {"cept": 1, "efr": 1 + 3}[name]
    torch.testing.assert_close(stored_weights(f"{name}-download"), stored_weights(name))

train(efr_hf, "efr-end", "--stages", 1, *pushing("efr-end", "end"))

model, processor = tiny.emotion_model(ROBERTA)


class AtTheEnd(TrainerCallback):
    def on_train_end(self, *arguments, **keywords):
        trained.set()


trained = threading.Event()
slow_upload = run_as_future(trained.wait, 120)  # all uploads queue behind it
args = cept_hf.CeptTrainingArguments("slow", hub_model_id="me/slow", **STEPS)
cept_hf.CeptTrainer(model, args, processing_class=processor, train_dataset=DATA, callbacks=[AtTheEnd]).train()
assert slow_upload.result(), "training waited for an upload"

adapter = LoraConfig(r=2, target_modules=["query"], use_dora=True, modules_to_save=["lm_head.dense"])
dora = cept_hf.CeptForConversationEmotion.from_backbone(ROBERTA, processor, tiny.PHRASES, peft_config=adapter)
args = TrainingArguments("stock", hub_model_id="me/stock", use_cpu=True, hub_always_push=True, **STEPS)
rows = cept_hf.encode_conversations(DATA, processor, dora.config.labels)
Trainer(dora, args, cept_hf.CeptCollator(processor), rows).train()
torch.testing.assert_close(AutoModel.from_pretrained("me/stock").state_dict(), dora.state_dict())

model.save_pretrained(users_folder("lora"), push_to_hub=True, repo_id="me/lora")
model.merge_lora().save_pretrained(users_folder("merged"), push_to_hub=True, repo_id="me/merged")
assert Path("merged/README.md").read_text() == SECRET
