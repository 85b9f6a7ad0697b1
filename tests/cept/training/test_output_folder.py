import json
import shutil

import pytest
import tiny
from helpers import write_lines

from cept_hf import CeptTrainer, CeptTrainingArguments, InputError
from cept_hf.training.output_folder import training_run

DATA = tiny.conversations(3)


@pytest.fixture
def parts(backbone):
    return tiny.emotion_model(backbone("roberta"))


def train(folder, model, processor, data=DATA, **settings):
    args = CeptTrainingArguments(folder, **{"max_steps": 1, **settings})
    with training_run(args, model, training_data=data):
        trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=data)
        trainer.train()
        trainer.finish({"f1": 0.5})
    return trainer


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_second_run_in_one_folder_is_refused_until_the_first_ends(parts, tmp_path):
    args = CeptTrainingArguments(tmp_path, resume=True)
    with training_run(args, parts[0]), pytest.raises(InputError, match="another run"):
        train(tmp_path, *parts, resume=True)
    train(tmp_path, *parts)


def test_a_resumed_run_must_be_the_same_run(parts, tmp_path):
    train(tmp_path, *parts)
    train(tmp_path, *parts, resume=True)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="changed: the training data[.]"):
        train(tmp_path, *parts, DATA[1:], resume=True)
    with pytest.raises(InputError, match=r"max_steps \(was 1, is 2\)"):
        train(tmp_path, *parts, resume=True, max_steps=2)
    parts[0].set_labels(["anger", "calm", "joy"], parts[1])
    with pytest.raises(InputError, match="the labels .*neutral.*calm"):
        train(tmp_path, *parts, resume=True)
    assert contents(tmp_path) == before
    assert "hate" not in json.dumps(json.loads((tmp_path / "_run.json").read_text()))


@pytest.mark.parametrize("program", ["cept", "efr"])
def test_neither_command_resumes_with_other_data(command, cept_folder, efr_folder, tmp_path, program):
    own = {"cept": ["--model", cept_folder], "efr": ["--model", efr_folder, "--stages", 1]}[program]
    flags = [*own, "--train-file", "data.jsonl", "--output-dir", "run", "--max-steps", 1, "--bf16", "false", "--resume"]
    write_lines(tmp_path / "data.jsonl", tiny.conversations(8))
    assert [command(program, "train", *flags).status for _ in range(2)] == [0, 0]
    before = contents(tmp_path / "run")
    write_lines(tmp_path / "data.jsonl", tiny.conversations(8, seed=1))
    done = command(program, "train", *flags)
    assert done.status == 1 and "the training data" in done.err and contents(tmp_path / "run") == before


def test_a_model_that_no_run_describes_is_never_resumed_over(parts, cept_folder, tmp_path):
    with pytest.raises(InputError, match="finished model"):
        train(shutil.copytree(cept_folder, tmp_path / "model"), *parts, resume=True)
    shutil.copytree(cept_folder, tmp_path / "unfinished/checkpoint-1")
    parts[0].set_labels(["anger", "calm", "joy"], parts[1])
    with pytest.raises(InputError, match="changed: the labels"):
        train(tmp_path / "unfinished", *parts, resume=True)


def test_no_file_of_the_users_is_overwritten(parts, tmp_path):
    for name in ("README.md", "scores.json"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="would overwrite .*scores.json"):
        train(tmp_path, *parts)
    (tmp_path / "scores.json").unlink()
    trainer = train(tmp_path, *parts)
    trainer.finish({"f1": 0.75})
    card = tmp_path / "MODEL_CARD.md"
    assert (tmp_path / "README.md").read_text() == "mine" and "0.7500" in card.read_text()
    card.write_text(card.read_text().replace("## Limits", "## My limits"))
    trainer.finish({"f1": 0.25})
    assert "My limits" in card.read_text()
