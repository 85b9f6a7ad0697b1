"""A step of plain gradient descent at rate 1 moves each weight by its gradient, so the weights show the gradients."""

import json
import re

import pytest
import tiny
import torch
from helpers import launch_two_processes, stored_weights, write_lines

STEP = ["--max-steps", 1, "--optim", "sgd", "--learning-rate", 1, "--warmup-steps", 0, "--max-grad-norm", 0]
STEP += ["--batch-tokens", 0, "--bf16", "false", "--logging-steps", 1, "--live-share", 0]


def assert_same_step(one, two, start):
    weights = [stored_weights(folder) for folder in (one, two, start)]
    torch.testing.assert_close(weights[0], weights[1], atol=1e-4, rtol=1e-4)
    assert max((weights[0][name] - weights[2][name]).abs().max() for name in weights[0]) > 0.01
    states = [json.loads((folder / "checkpoint-1/trainer_state.json").read_text()) for folder in (one, two)]
    losses = [state["log_history"][0]["loss"] for state in states]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_cept_gives_the_one_process_loss_gradient_and_scores(command, cept_folder, tmp_path):
    write_lines(tmp_path / "train.jsonl", tiny.conversations(4))
    write_lines(tmp_path / "validation.jsonl", tiny.conversations(7, seed=1))
    flags = ["--model", cept_folder, "--train-file", "train.jsonl", "--validation-file", "validation.jsonl", *STEP]
    flags += ["--contrastive-weight", 0.6]
    command("cept", "train", *flags, "--per-device-train-batch-size", 4, "--output-dir", "one")
    script = tiny.ROOT / "examples/train_cept.py"
    launch_two_processes(script, *flags, "--per-device-train-batch-size", 2, "--output-dir", "two")
    assert_same_step(tmp_path / "one", tmp_path / "two", cept_folder)
    one, two = (json.loads((tmp_path / name / "scores.json").read_text()) for name in ("one", "two"))
    assert one == pytest.approx(two)


def test_after_an_evaluation_processes_still_share_gradients_also_of_a_stream(cept_folder, tmp_path):
    (tmp_path / "train.py").write_text(f"""
import datasets, torch, cept_hf
model = cept_hf.CeptForConversationEmotion.from_pretrained({cept_folder!r})
processor = cept_hf.CeptProcessor.from_pretrained({cept_folder!r})
data = datasets.Dataset.from_list({tiny.conversations(16)!r})
args = cept_hf.CeptTrainingArguments({str(tmp_path)!r}, max_steps=2, learning_rate=1e-2, batch_tokens=150)
trainer = cept_hf.CeptTrainer(model, args, processing_class=processor, train_dataset=data.to_iterable_dataset())
start = model.soft_words.detach().clone()
trainer.evaluate(data)
trainer.train()
first, second = trainer.accelerator.gather(model.soft_words.detach()[None])
assert torch.equal(first, second) and not torch.equal(first, start)
""")
    launch_two_processes(tmp_path / "train.py")


def test_nodes_with_no_shared_folder_are_refused_unless_each_saves(cept_folder, efr_folder, tmp_path):
    data = write_lines(tmp_path / "data.jsonl", tiny.conversations(6))
    (tmp_path / "nodes.py").write_text(f"""
import os, pytest, torch, cept_hf, efr_hf
node = {str(tmp_path)!r} + "/node-" + os.environ["RANK"]
os.mkdir(node)
os.chdir(node)
os.environ.update(LOCAL_RANK="0", LOCAL_WORLD_SIZE="1")
for package, model, stages in [(cept_hf, {cept_folder!r}, []), (efr_hf, {efr_folder!r}, ["--stages", "2"])]:
    flags = ["--model", model, "--train-file", {str(data)!r}, "--max-steps", "1", "--bf16", "false", *stages]
    flags += ["--output-dir", package.__name__]
    with pytest.raises(cept_hf.InputError, match="do not see the same files"):
        package.train(*package.parse_arguments(flags))
    package.train(*package.parse_arguments([*flags, "--save-on-each-node"]))
""")
    launch_two_processes(tmp_path / "nodes.py")
    for run in ("cept_hf", "efr_hf"):
        torch.testing.assert_close(*(stored_weights(tmp_path / f"node-{node}" / run) for node in (0, 1)))


def test_efr_gives_the_one_process_loss_and_gradient_and_shares_the_answering(command, efr_folder, tmp_path):
    def flip(length):
        turns = [{**tiny.CALL[0], "emotion": "joy"}] * length
        return {"turns": [*turns, {**tiny.CALL[2], "emotion": "anger", "triggers": [length - 1]}]}

    write_lines(tmp_path / "flips.jsonl", map(flip, [1, 2, 3, 6]))
    flags = ["--model", efr_folder, "--train-file", "flips.jsonl", "--validation-file", "flips.jsonl", *STEP[:-2]]
    flags += ["--replay", 0]
    command("efr", "train", *flags, "--per-device-train-batch-size", 4, "--output-dir", "one")
    (tmp_path / "counting.py").write_text(f"""
import runpy
from efr_hf.training import answering
run = answering.run_jobs
answering.run_jobs = lambda model, own, *rest: print(f"answers {{len(own)}}.") or run(model, own, *rest)
runpy.run_path({str(tiny.ROOT / "examples/train_efr.py")!r}, run_name="__main__")
""")
    printed = launch_two_processes("counting.py", *flags, "--per-device-train-batch-size", 2, "--output-dir", "two")
    assert_same_step(tmp_path / "one/checkpoint-stage-1", tmp_path / "two/checkpoint-stage-1", efr_folder)
    assert set(re.findall(r"answers (\d+)", printed)) == {"2"}
    one, two = (json.loads((tmp_path / name / "config.json").read_text()) for name in ("one", "two"))
    assert one["none_odds"] == pytest.approx(two["none_odds"], abs=0.02)
