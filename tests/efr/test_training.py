import json
import math
import random

import pytest
import tiny
import torch
from helpers import needs_corpora, stored_weights, write_lines
from huggingface_hub import ModelCard
from prompting import prompter_for, said

import efr_hf
from cept_hf import InputError
from efr_hf.corpora.instances import marked_instances
from efr_hf.evaluation.metrics import previous_turn_rule, trigger_f1
from efr_hf.modeling_efr import choice_loss
from efr_hf.reasoning.dialogue import CHOICE_WORDS
from efr_hf.reasoning.questions import Place
from efr_hf.training import instructions, stages
from efr_hf.training.answering import Answerer
from efr_hf.training.calibration import fit_scores
from efr_hf.training.instructions import FirstAnswer
from efr_hf.training.run import load_model
from efr_hf.training.trainer import collate_instructions

PLACE = Place([{**turn, "emotion": label} for turn, label in zip(tiny.CALL, ["neutral", "joy", "anger"])], 2, 0)
RIGHT = (False, True, False)
WRONG = FirstAnswer((True, False, False), {0: 0.6, 1: 0.35, 2: 0.01})


def asked(layout):
    return prompter_for(layout=layout).ask_about([PLACE])[0]


def taught(dialogue):
    return "".join(CHOICE_WORDS[choice.kind][not value] for choice, values in dialogue.targets for value in values)


def requests(dialogues):
    tokenizer = tiny.byte_tokenizer()
    return {tokenizer.decode(dialogue.token_ids).split("user\n")[2].split("<|im_end|>")[0] for dialogue in dialogues}


@pytest.mark.parametrize(("layout", "words"), [("paper", " no yes no"), ("inline", " no yes no yes no")])
def test_feedback_is_general_or_specific_and_no_written_mistake_is_taught(layout, words):
    made = [instructions.feedback(asked(layout), RIGHT, WRONG, random.Random(seed)) for seed in range(20)]
    assert set(map(taught, made)) == {words}
    assert requests(made) == {
        "Some of this may be wrong. Try again.",
        "The flip did not trigger itself. You missed 1. Try again.",
    }


def test_a_trigger_that_is_not_in_doubt_comes_back_only_by_specific_feedback():
    question, correct = asked("inline"), (False, False, True)
    made = [instructions.feedback(question, correct, WRONG, random.Random(seed)) for seed in range(10)]
    assert requests(made) == {"The flip did not trigger itself. You missed 2. Try again."}
    assert set(map(taught, made)) == {" yes no no yes no no"}
    assert taught(instructions.self_evaluation(question, correct, WRONG, random.Random(0))) == " yes no no wrong"


def test_self_evaluation_teaches_verdicts_and_the_right_round_but_no_wrong_one():
    question = asked("paper")
    assert taught(instructions.self_evaluation(question, RIGHT, FirstAnswer(RIGHT, {}), random.Random(0))) == " right"
    made = [instructions.self_evaluation(question, RIGHT, WRONG, random.Random(seed)) for seed in range(100)]
    assert set(map(taught, made)) == {
        " wrong no yes no right",
        " wrong wrong no yes no right",
        " wrong wrong wrong no yes no",
    }


def test_the_turns_of_a_round_compete_with_each_other_and_with_none():
    odds = torch.tensor([[2.0, 3.0, 4.0, 9.0], [1.0, 2.0, 9.0, 9.0]]).log()
    labels = torch.tensor([[1, 1, 0, 1], [0, 0, -100, -100]])
    groups = torch.tensor([[0, 0, 0, 1], [0, 0, 0, 0]])
    expected = -((math.log(2 / 10) + math.log(3 / 10)) / 2 + math.log(9 / 10) + math.log(1 / 4)) / 3
    assert choice_loss(odds, labels, groups).item() == pytest.approx(expected)


def test_fitted_scores_are_the_shares_that_were_right():
    # To an emotion the two turns are right 6 and 2 times in 10; on a return to neutral, 3 times and once.
    outcomes = [
        [(True, False)] * a + [(False, True)] * b + [(False, False)] * (10 - a - b) for a, b in [(6, 2), (3, 1)]
    ]
    correct, neutral = (outcomes[0] + outcomes[1]) * 100, ([False] * 10 + [True] * 10) * 100
    temperature, none_odds = fit_scores([[2 * math.log(3), 0.0]] * 2000, correct, neutral)
    assert [temperature, *none_odds] == pytest.approx([2, 0, math.log(6)], abs=0.05)


def test_held_back_conversations_reach_one_later_stage_once_and_fades_are_thinned():
    def conversation(number):
        turns = said(("A", "joy", f"Hello {number}"), ("A", "anger", "No"), ("A", "neutral", "So"))
        return [turns[0], turns[1] | {"triggers": [0]}, turns[2] | {"triggers": []}]

    instances = marked_instances([conversation(number) for number in range(200)] * 2)
    shares = stages.stage_instances(instances, efr_hf.StageArguments(held_back_share=0.4, fade_share=0), seed=0)
    first, second, third = ([x.turns[0]["text"] for x in share] for share in shares)
    assert len(first) / 2 + len(second) + len(third) == len({*first, *second, *third}) == 200
    assert [len(second), len(third)] == pytest.approx([40, 40], abs=15)


def test_loss_is_on_the_choices_and_the_prompt_weight_adds_the_rest(backbone):
    model, question = tiny.trigger_model(backbone("llama"))[0], asked("paper")
    batch = collate_instructions(instructions.instruction_set(1, [question], [(False, True, False)], [], 0))
    plain = model.backbone_class.from_pretrained(backbone("llama"))
    plain.load_state_dict(model.merge_lora().backbone.state_dict())
    ids, logits = batch["input_ids"][0], plain(batch["input_ids"]).logits[0]
    yes, no = model.config.choice_token_ids[:2]
    positions = batch["choice_positions"][0].tolist()
    choices = [-logits[at, [yes, no]].log_softmax(0)[word] for at, word in zip(positions, [1, 0, 1])]
    text = [-logits[at].log_softmax(0)[ids[at + 1]] for at in range(len(ids) - 1) if at not in positions]
    expected = sum(choices) / 3
    assert model(**batch).loss.item() == pytest.approx(expected.item(), abs=1e-4)
    expected = expected + 0.5 * sum(text) / len(text)
    assert model(**batch, prompt_loss_weight=0.5).loss.item() == pytest.approx(expected.item(), abs=1e-4)


def train_on_file(command, tmp_path, backbone, output, *flags):
    data = write_lines(tmp_path / "marked.jsonl", tiny.conversations(24))
    flags = ["--learning-rate", 1e-2, "--batch-tokens", 600, "--bf16", "false", "--save-steps", 2, *flags]
    return command("efr", "train", "--train-file", data, "--model", backbone("llama"), "--output-dir", output, *flags)


def told_by_words(count, seed):
    """Of the three turns before a flip, the one that says so is its trigger, wherever it stands."""
    chance, made = random.Random(seed), []
    for number in range(count):
        trigger = chance.randrange(1, 4)
        texts = ["It is a table", *("no" if index == trigger else "yes" for index in (1, 2, 3)), "I hate this"]
        turns = [{"speaker": speaker, "text": text, "emotion": "neutral"} for speaker, text in zip("ABBBA", texts)]
        turns[4] |= {"emotion": "anger", "triggers": [trigger]}
        made.append({"id": number, "turns": turns})
    return made


def test_three_stages_train_one_adapter_and_learn_triggers_from_the_words(command, tmp_path, backbone):
    write_lines(tmp_path / "words.jsonl", told_by_words(60, seed=0))
    write_lines(tmp_path / "unseen.jsonl", told_by_words(30, seed=1))
    flags = ["--train-file", "words.jsonl", "--num-train-epochs", 20, "--both-orders", "true", "--save-steps", 500]
    assert train_on_file(command, tmp_path, backbone, "run", *flags).status == 0
    weights = [stored_weights(tmp_path / f"run/checkpoint-stage-{stage}") for stage in (1, 2, 3)]
    assert weights[0].keys() == weights[2].keys() and all(".lora_" in name for name in weights[0])
    assert all(not torch.equal(weights[1][name], weights[2][name]) for name in weights[1])
    assert efr_hf.EfrConfig.from_pretrained(tmp_path / "run").stages == 3
    scoring = ("efr", "evaluate", "unseen.jsonl", "--model", "run", "--json")
    report, blind = (json.loads(command(*scoring, *flags).out) for flags in ([], ["--blank-text"]))
    assert report["model"]["f1"] > 0.9 and max(report["previous_turn_rule"]["f1"], blind["model"]["f1"]) < 0.6


def test_later_stages_are_built_from_the_models_own_answers(command, tmp_path, backbone, monkeypatch):
    seen = []
    build = stages.instruction_set
    monkeypatch.setattr(stages, "instruction_set", lambda *given: seen.append(given) or build(*given))
    train_on_file(command, tmp_path, backbone, "run", "--max-steps", 1, "--stages", 2, "--learning-rate", 1e-5)
    _, questions, correct, given, _ = seen[1]
    model = efr_hf.EfrForTriggers.from_pretrained(tmp_path / "run/checkpoint-stage-1")
    again = Answerer(model, questions)(stages._first_answer)
    assert [x.answer for x in given] == [x.answer for x in again] != correct


def test_a_run_broken_in_stage_two_resumes_to_the_same_weights(command, tmp_path, backbone, monkeypatch):
    train_on_file(command, tmp_path, backbone, "whole", "--num-train-epochs", 1)
    step = efr_hf.EfrTrainer.training_step

    def interrupted(trainer, *arguments):
        if trainer.args.output_dir.endswith("2") and trainer.state.global_step == 3:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(efr_hf.EfrTrainer, "training_step", interrupted)
        assert train_on_file(command, tmp_path, backbone, "broken", "--num-train-epochs", 1).status == 130
    assert "--resume" in train_on_file(command, tmp_path, backbone, "broken").err
    assert train_on_file(command, tmp_path, backbone, "broken", "--num-train-epochs", 1, "--resume").status == 0
    whole, resumed = (stored_weights(tmp_path / name) for name in ("whole", "broken"))
    torch.testing.assert_close(whole, resumed)


def test_a_run_resumes_for_more_stages_but_not_with_other_data_or_another_prompt(command, tmp_path, backbone):
    def train(*flags):
        return train_on_file(command, tmp_path, backbone, "run", "--max-steps", 1, "--resume", "--sample", 6, *flags)

    assert train("--stages", 1).status == 0
    finished = stored_weights(tmp_path / "run")
    assert "the training data" in train("--sample", 5).err and "the prompt settings" in train("--window-turns", 3).err
    assert "the starting model" in train("--base-dtype", "bfloat16").err
    assert "--output-dir, with --resume" in train("--resume-from-checkpoint", "run/checkpoint-stage-1").err
    torch.testing.assert_close(stored_weights(tmp_path / "run"), finished)
    assert train("--stages", 2).status == 0 and efr_hf.EfrConfig.from_pretrained("run").stages == 2
    assert not list(tmp_path.rglob("instructions*"))


def test_a_resumed_run_is_on_its_device_before_it_answers(command, tmp_path, backbone, monkeypatch):
    flags = ["--max-steps", 1, "--resume", "--sample", 3, "--stages"]
    train_on_file(command, tmp_path, backbone, "run", *flags, 1)
    events = []
    monkeypatch.setattr(efr_hf.EfrTrainer, "_move_model_to_device", lambda *_: events.append("moved"))
    monkeypatch.setattr(stages, "Answerer", lambda *arguments: events.append("answered") or Answerer(*arguments))
    train_on_file(command, tmp_path, backbone, "run", *flags, 2)
    assert events[:2] == ["moved", "answered"]


def test_the_card_files_its_scores_under_the_validation_data(command, tmp_path, backbone):
    flags = ["--max-steps", 1, "--stages", 1, "--sample", 6, "--data-names", "support-calls"]
    train_on_file(command, tmp_path, backbone, "run", *flags, "--validation-corpora", "written")
    card = ModelCard.load("run/README.md").data
    assert card.datasets == ["support-calls"] and {result.dataset_type for result in card.eval_results} == {"written"}


def start_from(model, *flags):
    options, _, _, args = efr_hf.parse_arguments(["--model", model, "--output-dir", "out", *flags])
    return load_model(options, args)[0]


def test_a_trigger_model_is_merged_at_rank_0_and_refuses_another_adapter(efr_folder):
    assert all(weight.requires_grad for weight in start_from(efr_folder, "--lora-rank", "0").parameters())
    for flag, value in [("--lora-rank", "8"), ("--lora-layer-share", "0.5")]:
        with pytest.raises(InputError, match=flag):
            start_from(efr_folder, flag, value)


def test_the_base_model_can_be_held_in_half_precision_under_a_float32_adapter(backbone):
    model = start_from(backbone("llama"), "--base-dtype", "bfloat16")
    assert {(x.requires_grad, x.dtype) for x in model.parameters()} == {(True, torch.float32), (False, torch.bfloat16)}


@pytest.mark.parametrize(
    ("marks", "expected"), [([0, 1], {0, 1}), ("0; 1", {0, 1}), (1, {1}), ("None", set()), ([], set())]
)
def test_triggers_may_be_marked_as_a_list_or_as_text(marks, expected):
    turns = [{**tiny.CALL[0], "emotion": "joy"}, {**tiny.CALL[2], "emotion": "anger", "triggers": marks}]
    assert marked_instances([turns])[0].triggers == expected


def test_a_trigger_after_its_flip_is_refused():
    with pytest.raises(InputError, match="conversation 7: turn 0 .* from 0 to 0"):
        marked_instances([{"id": 7, "turns": [{**tiny.CALL[0], "emotion": "joy", "triggers": [3]}]}])


@needs_corpora
@pytest.mark.parametrize(
    ("track", "sizes", "triggers", "rule"),
    [("ediref-english", [4000, 426, 1002], 1169, 0.684), ("ediref-hindi-english", [4893, 389, 385], 416, 0.792)],
)
def test_ediref_has_its_published_size_and_the_rule_its_known_score(track, sizes, triggers, rule):
    corpus = efr_hf.load_corpus(track)
    assert [len(split) for split in corpus.values()] == sizes
    instances = marked_instances(corpus["test"])
    assert sum(len(instance.triggers) for instance in instances) == triggers
    assert trigger_f1(instances, previous_turn_rule(instances)) == pytest.approx(rule, abs=5e-4)
    assert not any("\x92" in turn["text"] for instance in instances for turn in instance.turns)


@needs_corpora
def test_ecf_marks_the_causes_of_flips_counted_from_zero():
    corpus = efr_hf.load_corpus("ecf")
    assert list(corpus) == ["validation", "test"]
    # The file's first dialogue has the pairs (3,3), (6,5), (6,6), (10,8), (10,9), ...; turn 6 is a speaker's first.
    marks = [turn["triggers"] for turn in corpus["validation"][0]["turns"]]
    assert (marks[2], marks[5]) == ([2], None)
