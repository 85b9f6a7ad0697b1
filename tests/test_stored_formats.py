"""What users stored must open in every later release. Never regenerate a fixture: add one for a new format."""

import json

import pytest
import tiny
import torch
from helpers import read_lines, scores_of, stored_weights
from safetensors.torch import load_file
from transformers import AutoModel, pipeline

FORMAT_1 = tiny.ROOT / "tests/fixtures/format-1"
# `format-2` is format 1's fixture, loaded and saved. `format-2-defaults` was made anew by 53a1636: the inline layout,
# and a processor that names emoji. All stand on format 1's base models.
RESULTS = {"format-1": "format-1", "format-2": "format-1", "format-2-defaults": "format-2-defaults"}
every_format = pytest.mark.parametrize("folder", [FORMAT_1.with_name(name) for name in RESULTS], ids=list(RESULTS))


def stored_results(folder):
    return read_lines(folder.with_name(RESULTS[folder.name]) / "results.jsonl")


@pytest.fixture
def beside_the_base_models(monkeypatch):
    monkeypatch.chdir(FORMAT_1)


def as_input(record):
    return [{key: turn[key] for key in ("speaker", "text", "emotion") if key in turn} for turn in record["turns"]]


@every_format
def test_an_emotion_checkpoint_gives_its_stored_scores(beside_the_base_models, folder):
    stored, _ = stored_results(folder)
    records = pipeline("conversation-emotion", model=folder / "cept", dtype="float32")(as_input(stored), top_k=None)
    assert scores_of(records) == pytest.approx(scores_of(stored["turns"]), abs=1e-4)


@every_format
def test_a_trigger_checkpoint_gives_its_stored_scores(beside_the_base_models, folder):
    _, stored = stored_results(folder)
    expected = json.loads(json.dumps(stored["flips"]), parse_float=lambda x: pytest.approx(float(x), abs=1e-4))
    flips = pipeline("emotion-flip", model=folder / "efr", dtype="float32")(as_input(stored))
    # The mark on a doubtful trigger is the template's, and not the checkpoint's.
    assert [flip | {"reasoning": flip["reasoning"].replace(" (a guess)", "")} for flip in flips] == expected


def test_trainer_can_resume_from_weights_of_format_1(beside_the_base_models):
    model = AutoModel.from_pretrained("cept")
    expected = {key: value.clone() for key, value in model.state_dict().items()}
    tiny.with_random_lora(model).load_state_dict(load_file("cept/model.safetensors"), False)
    torch.testing.assert_close(model.state_dict(), expected)


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_1.with_name("format-2-defaults")], ids=lambda path: path.name)
def test_a_result_file_opens_whole(command, folder):
    printed = command("efr", "report", folder / "results.jsonl").out
    assert [json.loads(line) for line in printed.splitlines()] == stored_results(folder)


@pytest.mark.parametrize("name", ["cept", "efr"])
def test_loading_and_saving_converts_format_1_without_loss(beside_the_base_models, tmp_path, name):
    model = AutoModel.from_pretrained(name)
    model.save_pretrained(tmp_path / "full")
    assert json.loads((tmp_path / "full/config.json").read_text())["format_version"] == 3
    torch.testing.assert_close(
        AutoModel.from_pretrained(tmp_path / "full").state_dict(), model.state_dict(), atol=0, rtol=0
    )
    model.save_pretrained(tmp_path / "half", adapter_dtype=torch.float16)
    assert {weight.dtype for key, weight in stored_weights(tmp_path / "half").items() if "lora" in key} == {
        torch.float16
    }
    torch.testing.assert_close(
        AutoModel.from_pretrained(tmp_path / "half").state_dict(), model.state_dict(), atol=1e-3, rtol=0
    )
