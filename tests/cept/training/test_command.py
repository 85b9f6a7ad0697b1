import json
import runpy
import sys

import numpy as np
import pytest
import tiny
import torch
from helpers import stored_weights, write_lines
from huggingface_hub import ModelCard
from transformers import pipeline

from cept_hf import CeptConfig, CeptForConversationEmotion, CeptProcessor, CeptTrainer, InputError
from cept_hf.evaluation.emotions import Evaluation
from cept_hf.training.data import DataArguments
from cept_hf.training.mix import MixArguments, labelled_epoch, load_data
from cept_hf.training.run import parse_arguments, settle_defaults
from cept_hf.training.starting_point import load_model
from cept_hf.training.validation import best_neutral_shift, share_keeping_shift

QUICK = ["--learning-rate", 1e-2, "--batch-tokens", 200, "--bf16", "false"]


@pytest.fixture
def tickets(tmp_path):
    names = {"anger": "Frustrated", "joy": "satisfied", "neutral": "CONFUSED"}
    rows = [
        f"c{number};{speaker};{tiny.PHRASES[label]};{names[label]}"
        for number, label in enumerate(list(names) * 12)
        for speaker in ("Ann", "Bob")
    ]
    (tmp_path / "tickets.csv").write_text("\n".join(["Ticket;Author;Message;Label", *rows]))
    return "tickets.csv"


def test_a_file_of_own_labels_is_all_that_training_needs(command, tickets, cept_folder, tmp_path):
    flags = ["--model", cept_folder, "--label-words", "Satisfied=joy,love", "--num-train-epochs", 12, *QUICK]
    done = command("cept", "train", "--train-file", tickets, "--output-dir", "mine", *flags)
    assert done.status == 0 and "Majority class" in done.out
    config = CeptConfig.from_pretrained("mine")
    assert config.label_words == {
        "confused": ["confused"],
        "frustrated": ["frustration", "disappointment", "dissatisfaction", "annoyance"],
        "satisfied": ["joy", "love"],
    }
    calls = [[turn, {**turn, "speaker": "Eve"}] for turn in tiny.CALL[:3]]
    labels = [turns[0]["label"] for turns in pipeline("conversation-emotion", model="mine")(calls)]
    assert labels == ["confused", "satisfied", "frustrated"]
    card = ModelCard.load(tmp_path / "mine/README.md")
    assert card.data.labels == config.labels and "macro_f1" in card.data.metrics
    assert "tickets" not in card.content and str(tmp_path.parent) not in card.content
    assert not list((tmp_path / "mine").glob("*.bin"))
    report = json.loads(command("cept", "evaluate", tickets, "--model", "mine", "--json").out)
    assert report["scores"]["macro_f1"] > 0.9


@pytest.mark.parametrize("rank", [2, 0])
def test_a_broken_run_resumes_to_the_same_weights(command, tickets, backbone, tmp_path, monkeypatch, rank):
    flags = ["--train-file", tickets, "--model", backbone("roberta"), "--lora-rank", rank, *QUICK]
    flags += ["--max-steps", 8, "--eval-strategy", "steps", "--eval-steps", 3, "--save-strategy", "steps"]
    flags += ["--save-steps", 3]
    assert command("cept", "train", *flags, "--output-dir", "whole").status == 0
    step = CeptTrainer.training_step

    def interrupted(trainer, *arguments):
        if trainer.state.global_step == 4:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(CeptTrainer, "training_step", interrupted)
        assert command("cept", "train", *flags, "--output-dir", "broken").status == 130
    assert "--resume" in command("cept", "train", *flags, "--output-dir", "broken").err
    assert command("cept", "train", *flags, "--output-dir", "broken", "--resume").status == 0
    torch.testing.assert_close(*(stored_weights(tmp_path / name) for name in ("whole", "broken")))


def test_flags_override_the_recipe_and_a_grid_is_tabulated(command, tickets, backbone, tmp_path):
    recipe = {"model": backbone("roberta"), "train_file": tickets, "max_steps": 1, "lora_rank": 4, "bf16": False}
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    done = command("cept", "grid", "recipe.yaml", "--vary", "lora_rank=1,2", "--seeds", 1, 2, "--output-dir", "grid")
    assert json.loads((tmp_path / "grid/lora_rank=2,seed=1/adapter/adapter_config.json").read_text())["r"] == 2
    scores = [json.loads((tmp_path / f"grid/lora_rank=2,seed={seed}/scores.json").read_text()) for seed in (1, 2)]
    mean = 50 * (scores[0]["weighted_f1"] + scores[1]["weighted_f1"])
    assert done.out.strip().splitlines()[-1].split()[:3] == ["2", "2", f"{mean:.2f}"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output-dir", "out"], "--train-file"),
        (["--train-file", "one.jsonl"], "--output-dir"),
        (["--train-file", "one.jsonl", "--output-dir", "out"], "two labelled conversations"),
        (["--train-file", "bare.jsonl", "--output-dir", "out"], 'bare.jsonl: no turn has a value for "emotion"'),
        (["--train-file", "flat.jsonl", "--output-dir", "out", "--skip-uniform"], "two different labels"),
        (["--corpora", "written=lots", "--output-dir", "out"], "written has the weight 'lots'"),
        (["--corpora", "one.jsonl=1", "--output-dir", "out"], "--validation-file"),
        (["--corpora", "written=1", "--repeats", 2, "--output-dir", "out"], "--repeats and --skip-uniform apply"),
        (["typo.yaml"], "unknown settings: lerning_rate"),
    ],
)
def test_bad_settings_are_explained(command, tmp_path, flags, message):
    write_lines(tmp_path / "one.jsonl", tiny.conversations(1))
    write_lines(tmp_path / "bare.jsonl", tiny.conversations(3, labelled=False))
    write_lines(tmp_path / "flat.jsonl", tiny.conversations(9, turns=(1, 1)))
    (tmp_path / "typo.yaml").write_text("lerning_rate: 1")
    done = command("cept", "train", *flags)
    assert done.status == 1 and message in done.err


def test_an_epoch_holds_the_mix_and_validation_holds_none_of_it(tmp_path):
    def labelled(name, *labels):
        return {"id": name, "turns": [{"speaker": "Ann", "text": "Hi", "emotion": label} for label in labels]}

    data = DataArguments(
        train_file=write_lines(
            tmp_path / "a.jsonl", [labelled("mixed", "joy", "anger"), labelled("flat", "joy", "Happy")]
        ),
        validation_file=write_lines(tmp_path / "b.jsonl", [labelled("held", "joy")]),
    )
    calm = labelled("calm", *["neutral"] * 9, "fear")
    extra = write_lines(tmp_path / "c.jsonl", [labelled("extra", "fear"), calm])
    halved = write_lines(tmp_path / "d.jsonl", [labelled(f"half-{number}", "joy") for number in range(4)])
    data.corpora = [f"{extra}=3", f"{halved}=0.5", "meld=0"]
    mix = MixArguments(repeats=2, skip_uniform=True, max_neutral_ratio=4)
    loaded = load_data(data, mix, seed=0)
    epoch, validation = labelled_epoch(loaded, mix, seed=0), loaded.validation
    assert [conversation["id"].split("-")[0] for conversation in epoch] == ["mixed"] * 2 + ["extra"] * 3 + ["half"] * 2
    assert [[conversation["id"] for conversation in own] for own in validation.values()] == [["held"]]
    assert data.public_names() == []


def test_an_unknown_label_lists_the_known_ones_and_can_be_mapped(command, tickets, cept_folder):
    done = command("cept", "evaluate", tickets, "--model", cept_folder)
    assert done.status == 1 and "tickets.csv: conversation c0" in done.err and "anger, joy, neutral" in done.err
    renames = ["frustrated=Angry", "Satisfied=happy", "confused=neutral"]
    assert command("cept", "evaluate", tickets, "--model", cept_folder, "--label-map", *renames).status == 0


@pytest.mark.parametrize(("new", "turns", "rate"), [(True, 200, 1.5e-3), (True, 800, 5e-4), (False, 200, 5e-4)])
def test_the_higher_learning_rate_is_for_a_new_adapter_in_a_short_run(backbone, cept_folder, new, turns, rate):
    options, data, mix, args = parse_arguments(["--output-dir", "out"])
    options.model = backbone("roberta") if new else cept_folder
    model, _ = load_model(options, {"emotion": list(tiny.PHRASES)})
    settle_defaults(args, model, tiny.conversations(turns // 5, turns=(5, 5)), data)
    assert (args.learning_rate, args.fit_class_bias) == (rate, True)


def test_a_mix_is_scored_on_each_corpus_and_frozen_layers_stay(command, cept_folder, tmp_path):
    flags = ["--corpora", "written=1", "languages=2", "--sample", 4, "--max-steps", 2, "--frozen-layers", 1, *QUICK]
    done = command("cept", "train", *flags, "--model", cept_folder, "--warmup-steps", 0, "--output-dir", "run")
    assert done.status == 0, done.err
    scores = json.loads((tmp_path / "run/scores.json").read_text())
    own = [scores[f"{name}_micro_f1_without_neutral"] for name in ("written", "languages")]
    assert scores["mean"] == pytest.approx(sum(own) / 2)
    before, after = (CeptForConversationEmotion.from_pretrained(name).state_dict() for name in (cept_folder, "run"))
    moved = {name for name in before if name != "class_bias" and not torch.equal(before[name], after[name])}
    assert moved and all(".layer.1." in name for name in moved)


def test_a_card_files_each_score_under_the_corpus_that_it_is_of(command, cept_folder, tmp_path):
    write_lines(tmp_path / "tickets.jsonl", tiny.conversations(4))
    flags = ["--corpus", "written", "--validation-corpora", "languages", "tickets.jsonl", "--sample", 3, *QUICK]
    command("cept", "train", *flags, "--max-steps", 1, "--model", cept_folder, "--output-dir", "run")
    scores, card = json.loads((tmp_path / "run/scores.json").read_text()), ModelCard.load("run/README.md")
    filed = {(result.dataset_type, result.metric_type): result.metric_value for result in card.data.eval_results}
    assert {corpus for corpus, _ in filed} == {"languages", "private"} and card.data.datasets == ["written"]
    metric = "micro_f1_without_neutral"
    assert filed["languages", metric] == round(scores[f"languages_{metric}"], 4)
    assert filed["private", metric] == round(scores[f"tickets.jsonl_{metric}"], 4) and "tickets" not in card.content


def test_a_grid_on_a_mix_is_tested_on_its_validation_corpora(command, cept_folder, tmp_path):
    recipe = {"model": cept_folder, "corpora": {"written": 1, "languages": 1}, "sample": 20, "max_steps": 1}
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    done = command("cept", "grid", "recipe.yaml", "--test", "--bf16", "false", "--output-dir", "grid")
    scoring = ["--model", "grid/run", "--split", "test", "--sample", 20, "--json"]
    reports = [json.loads(command("cept", "evaluate", "--corpus", name, *scoring).out) for name in recipe["corpora"]]
    mean = 50 * sum(report["scores"]["micro_f1_without_neutral"] for report in reports)
    assert done.out.split()[-1] == f"{mean:.2f}"
    done = command("cept", "grid", "recipe.yaml", "--test", "--train-file", "mine.csv", "--output-dir", "other")
    assert "--test needs a corpus" in done.err and not (tmp_path / "other").exists()


def start_from(model, *flags):
    return load_model(
        parse_arguments(["--model", model, "--output-dir", "out", *flags])[0], {"emotion": list(tiny.PHRASES)}
    )[0]


def test_a_checkpoint_takes_the_settings_that_it_can(cept_folder, tmp_path):
    model = start_from(cept_folder, "--word-pieces", "first", "--attention-dropout", "0.25", "--lora-rank", "2")
    assert set(model.get_output_embeddings().word_lengths) == {1}
    assert 0.25 in {module.p for module in model.modules() if isinstance(module, torch.nn.Dropout)}
    for part in (model, CeptProcessor.from_pretrained(cept_folder)):
        part.save_pretrained(tmp_path)
    assert start_from(str(tmp_path)).config.word_pieces == "first"


@pytest.mark.parametrize(("flag", "message"), [("--lora-rank", "cannot change to 8"), ("--past-turns", "per_turn")])
def test_a_checkpoint_refuses_the_settings_that_it_cannot_take(cept_folder, flag, message):
    with pytest.raises(InputError, match=message):
        start_from(cept_folder, flag, "8")


def test_a_processor_refuses_unknown_keywords(cept_folder):
    with pytest.raises(TypeError, match="no setting 'future_turn'.*future_turns"):
        CeptProcessor.from_pretrained(cept_folder, future_turn=0)
    processor = CeptProcessor.from_pretrained(cept_folder)
    assert "turn_ids" in processor(tiny.CALL, future_turns=0, return_tensors="pt")
    with pytest.raises(TypeError, match="not future_turn=0"):
        processor(tiny.CALL, future_turn=0)


def test_the_example_script_does_not_resume_with_changed_settings(tickets, cept_folder, tmp_path, monkeypatch):
    def run_script(*flags):
        flags += ("--train-file", tickets, "--model", cept_folder, "--max-steps", 1, "--output-dir", "run", *QUICK)
        monkeypatch.setattr(sys, "argv", ["train_cept.py", *map(str, flags)])
        runpy.run_path(str(tiny.ROOT / "examples/train_cept.py"), run_name="__main__")

    monkeypatch.chdir(tmp_path)
    run_script()
    with pytest.raises(InputError, match="max_length"):
        run_script("--resume", "--max-length", 64)


def test_the_neutral_bias_is_the_smallest_that_gives_the_best_score():
    # Anger is right at odds of 1 to 1.5 (a shift of 0.41), and wrong at 1 to 3 (1.10).
    probabilities = np.array([[0.4, 0.6], [0.25, 0.75]])
    evaluation = Evaluation(["anger", "neutral"], probabilities, np.array([0, 1]), np.array([0, 0]))
    assert best_neutral_shift({"a": evaluation}, {"a": "micro_f1_without_neutral"}).tolist() == [0, -0.5]


def test_feelings_are_named_as_often_as_the_model_expects_them():
    # 10 turns at 40% and 30 at 20% add up to 10 with anger. Odds of 1 to 1.5 need a shift of 0.41.
    probabilities = np.array([[0.4, 0.6]] * 10 + [[0.2, 0.8]] * 30)
    evaluation = Evaluation(["anger", "neutral"], probabilities, np.zeros(40), np.zeros(40))
    assert share_keeping_shift([evaluation]).tolist() == [0, -0.5]
