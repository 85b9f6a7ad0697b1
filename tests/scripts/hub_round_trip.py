"""Trains, pushes and loads by id. HF_ENDPOINT is read at import, so this needs a process of its own."""

import json
import os
import sys

import pytest
import tiny
import torch
from helpers import scores_of
from hub_stand_in import TOKEN
from huggingface_hub import HfApi
from transformers import AutoModel, AutoProcessor, pipeline

import cept_hf
import efr_hf

api = HfApi()
for repository, folder in zip(["base/roberta", "base/llama"], sys.argv[1:]):
    api.upload_folder(repo_id=api.create_repo(repository).repo_id, folder_path=folder)
data = tiny.conversations(6)
settings = {"max_steps": 2, "learning_rate": 1e-2, "save_strategy": "no"}


def emotions(model, **options):
    return scores_of(pipeline("conversation-emotion", model=model, dtype="float32", **options)(tiny.CALL, top_k=None))


def triggers(model, **options):
    flips = pipeline("emotion-flip", model=model, dtype="float32", **options)([record["turns"] for record in data])
    return [trigger["score"] for own in flips for flip in own for trigger in flip["triggers"]]


model, processor = tiny.emotion_model("base/roberta")
args = cept_hf.CeptTrainingArguments("cept", hub_model_id="me/cept", **settings)
trainer = cept_hf.CeptTrainer(model, args, processing_class=processor, train_dataset=data, eval_dataset=data)
trainer.train()
trainer.evaluate()
first_commit = trainer.push_to_hub().oid
scores = emotions(model, processor=processor)
trained = pytest.approx(scores, abs=1e-5)

# A push in the middle of training is a whole checkpoint.
pushing = settings | {"save_strategy": "steps", "save_steps": 1, "max_steps": 1, "push_to_hub": True}
args = cept_hf.CeptTrainingArguments("midway", hub_model_id="me/midway", hub_token=TOKEN, **pushing)
midway = tiny.emotion_model("base/roberta")[0]
cept_hf.CeptTrainer(midway, args, processing_class=processor, train_dataset=data).train()
assert emotions("me/midway", token=TOKEN) == pytest.approx(emotions(midway, processor=processor), abs=1e-5)
midway.save_pretrained("saved", push_to_hub=True, repo_id="me/saved")
assert AutoModel.from_pretrained("me/saved").config.lora

llm, tokenizer = tiny.trigger_model("base/llama")
args = efr_hf.EfrTrainingArguments("efr", hub_model_id="me/efr", push_to_hub=True, **settings)
efr_hf.train_stages(llm, tokenizer, data, data, args)
reasoned = triggers(llm, tokenizer=tokenizer)
assert reasoned

# The base models move on; the checkpoints stay pinned to the commits that they were trained on.
for repository in ("base/roberta", "base/llama"):
    api.upload_file(repo_id=repository, path_in_repo="model.safetensors", path_or_fileobj=b"broken")
assert emotions("me/cept") == trained
assert triggers("me/efr") == pytest.approx(reasoned, abs=1e-4)
assert AutoModel.from_pretrained("me/efr", dtype=torch.bfloat16).dtype == torch.bfloat16

pipeline("conversation-emotion", model="me/cept").push_to_hub("me/private", token=TOKEN)
assert emotions("me/private", token=TOKEN) == trained
with pytest.raises(OSError):
    AutoModel.from_pretrained("me/private", cache_dir="another-cache")
# The flip pipeline loads its emotion model later, and still with the caller's token and cache.
options = {"emotion_model": "me/private", "token": TOKEN, "model_kwargs": {"cache_dir": "own-cache"}}
assert pipeline("emotion-flip", model="me/efr", **options)({"turns": tiny.CALL})["turns"][0]["score"]
assert {"models--me--private", "models--base--roberta"} <= set(os.listdir("own-cache"))
pipeline("emotion-flip", model="me/efr").push_to_hub("me/efr-copy")
assert triggers("me/efr-copy") == pytest.approx(reasoned, abs=1e-4)

for name, merge in [("light", False), ("merged", True)]:
    cept_hf.export("me/cept", name, merge=merge, remote_code=True)
    api.upload_folder(repo_id=api.create_repo(f"me/remote-{name}").repo_id, folder_path=name)

model.merge_lora().push_to_hub("me/merged")
processor.push_to_hub("me/merged")
assert emotions("me/merged") == trained
assert AutoProcessor.from_pretrained("me/merged").template == processor.template
llm.merge_lora().push_to_hub("me/efr-merged")
tokenizer.push_to_hub("me/efr-merged")
assert triggers("me/efr-merged") == pytest.approx(reasoned, abs=1e-4)

model.class_bias.data[0] += 5
model.push_to_hub("me/cept")
assert emotions("me/cept") != trained
assert emotions("me/cept", revision=first_commit) == trained

print(json.dumps({"scores": scores, "first_commit": first_commit}))
