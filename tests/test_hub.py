import contextlib
import json
import os
import re
import subprocess
import threading
from types import SimpleNamespace

import pytest
import tiny
from helpers import run_python, scores_of
from hub_stand_in import TOKEN, Hub
from huggingface_hub import ModelCard

SECRET = "my-tickets"
MODEL_FILES = {"README.md", "config.json", "model.safetensors"}
ADAPTER_FILES = {"adapter/adapter_config.json", "adapter/adapter_model.safetensors"}
TOKENIZER_FILES = {"tokenizer.json", "tokenizer_config.json"}


@contextlib.contextmanager
def stand_in(folder):
    """A Hub on loopback, and a function that runs Python against it."""
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": hub.url, "HF_HOME": str(folder / "home"), "HF_HUB_CACHE": str(folder / "home/hub")}
        env |= {
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_TOKEN": "",
            "PYTHONPATH": os.pathsep.join([str(tiny.ROOT), str(tiny.ROOT / "tests")]),
        }

        def run(*arguments, **more):
            return run_python(*arguments, env=env | more, cwd=folder, stdin=subprocess.DEVNULL).splitlines()

        try:
            yield hub, run
        finally:
            hub.shutdown()


@pytest.fixture(scope="module")
def pushed(backbone, tmp_path_factory):
    with stand_in(tmp_path_factory.mktemp("hub")) as (hub, run):
        printed = run(tiny.ROOT / "tests/scripts/hub_round_trip.py", backbone("roberta"), backbone("llama"))
        yield SimpleNamespace(hub=hub, run=run, **json.loads(printed[-1]))


@pytest.fixture(scope="module")
def commits(backbone, tmp_path_factory):
    """For each repository that training pushed to, its files after each push."""
    with stand_in(tmp_path_factory.mktemp("hub")) as (hub, run):
        run(tiny.ROOT / "tests/scripts/hub_training.py", backbone("roberta"), backbone("llama"), SECRET)
    return {name.removeprefix("me/"): list(history.values())[1:] for name, history in hub.commits.items()}


@pytest.mark.parametrize(
    ("repository", "expected"),
    [
        ("cept-every-save", MODEL_FILES | ADAPTER_FILES | TOKENIZER_FILES | {"processor_config.json"}),
        ("efr-every-save", MODEL_FILES | ADAPTER_FILES | TOKENIZER_FILES | {"chat_template.jinja"}),
        ("lora", MODEL_FILES | ADAPTER_FILES),
        ("merged", MODEL_FILES),
    ],
)
def test_each_push_holds_the_models_own_files_alone(commits, repository, expected):
    assert {frozenset(files) for files in commits[repository]} == {frozenset(expected)}


def test_no_push_holds_the_users_text_or_a_files_name(commits):
    for history in commits.values():
        for files in history:
            assert not [name for name, content in files.items() if SECRET.encode() in name.encode() + content]


def test_the_hub_strategy_says_how_often_training_pushes(commits):
    assert len(commits["efr-end"]) == 1 and len(commits["efr-every-save"]) > 3
    assert len(commits["slow"]) == 1  # later saves came while the first push was running


def test_repositories_hold_safetensors_and_a_card_whose_snippet_runs(pushed):
    snippets = []
    for repository, base in [("me/cept", "base/roberta"), ("me/efr", "base/llama")]:
        files = pushed.hub.files(repository, pushed.first_commit if repository == "me/cept" else "main")[1]
        assert not [name for name in files if name.endswith((".bin", ".pt", ".py")) or "checkpoint" in name]
        assert not any(TOKEN.encode() in content for content in pushed.hub.files("me/private")[1].values())
        card = ModelCard(files["README.md"].decode())
        assert card.data.base_model == base and card.data.eval_results
        snippets += re.findall(r"```python\n(.*?)```", card.text, re.DOTALL)
    emotions, flips = pushed.run("-c", "\n".join(snippets))
    assert "'label'" in emotions and "'triggers'" in flips


def test_an_export_loads_where_the_package_cannot_be_imported(pushed):
    program = f"""
import json, sys
sys.modules["cept_hf"] = sys.modules["efr_hf"] = None
from transformers import pipeline
for name in ("me/remote-light", "me/remote-merged"):
    emotions = pipeline("conversation-emotion", model=name, trust_remote_code=True, dtype="float32")
    print(json.dumps(emotions({tiny.CALL}, top_k=None)))
"""
    light, merged = (scores_of(json.loads(line)) for line in pushed.run("-c", program))
    assert light == pytest.approx(pushed.scores, abs=1e-5) and merged == pytest.approx(pushed.scores, abs=1e-5)


def test_offline_a_cached_model_loads_and_a_missing_base_is_explained(pushed):
    program = f"""
import contextlib, json, sys, cept_hf.cli
from transformers import pipeline
emotions = pipeline("conversation-emotion", model="me/cept", revision="{pushed.first_commit}", dtype="float32")
print(json.dumps(emotions({tiny.CALL}, top_k=None)))
sys.stderr = sys.stdout
with contextlib.suppress(SystemExit):
    cept_hf.cli.main(["predict", "{tiny.FORMATS / "plain.txt"}", "--model", "base"])
"""
    requests = len(pushed.hub.requests)
    records, message = pushed.run("-c", program, HF_HUB_OFFLINE="1")
    assert scores_of(json.loads(records)) == pytest.approx(pushed.scores, abs=1e-5)
    assert "roberta-base is not in the cache" in message and "hf download" in message
    assert len(pushed.hub.requests) == requests
