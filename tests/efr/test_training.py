import json
import random

import pytest
import tiny
import torch
from helpers import needs_corpora, write_lines
from safetensors.torch import load_file

import efr_hf
from cept_hf import InputError
from efr_hf import ediref
from efr_hf.evaluation.metrics import previous_turn_rule, trigger_f1
from efr_hf.instances import marked_instances
from efr_hf.reasoning.prompts import Prompter
from efr_hf.training import instructions, stages
from efr_hf.training.trainer import collate_instructions


@pytest.fixture
def asked(backbone):
    model, tokenizer = tiny.trigger_model(backbone("llama"))
    turns = [{**turn, "emotion": label} for turn, label in zip(tiny.CALL, ["neutral", "joy", "anger"])]
    turns[-1]["triggers"] = [1]
    [instance] = marked_instances([turns])
    return model, tokenizer, Prompter(tokenizer, model.config).ask(instance.question(5))


def taught(dialogue, tokenizer):
    return [tokenizer.decode(dialogue.token_ids[position + 1]) for position, _, _ in dialogue.targets]


def test_feedback_teaches_the_second_round_alone_and_is_general_or_specific(asked):
    _, tokenizer, question = asked
    made = [
        instructions.feedback(question, (False, True, False), (True, False, False), random.Random(seed))
        for seed in range(20)
    ]
    assert {tuple(taught(dialogue, tokenizer)) for dialogue in made} == {(" no", " yes", " no")}
    requests = {tokenizer.decode(dialogue.token_ids).split("user\n")[2].split("<|im_end|>")[0] for dialogue in made}
    assert requests == {
        "Some of this may be wrong. Try again.",
        "The flip did not trigger itself. You missed 1. Try again.",
    }


def test_self_evaluation_teaches_verdicts_and_the_right_round_but_no_wrong_one(asked):
    _, tokenizer, question = asked
    right, wrong = (False, True, False), (True, False, False)
    assert taught(instructions.self_evaluation(question, right, right, random.Random(0)), tokenizer) == [" right"]
    made = [instructions.self_evaluation(question, right, wrong, random.Random(seed)) for seed in range(100)]
    assert {"".join(taught(dialogue, tokenizer)) for dialogue in made} == {
        " wrong no yes no right",
        " wrong wrong no yes no right",
        " wrong wrong wrong no yes no",
    }


def test_loss_is_on_the_choices_and_the_prompt_weight_adds_the_rest(asked, backbone):
    model, _, question = asked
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


def test_three_stages_train_one_adapter_and_learn_the_users_triggers(command, tmp_path, backbone):
    assert train_on_file(command, tmp_path, backbone, "run", "--num-train-epochs", 10).status == 0
    weights = [load_file(tmp_path / f"run/checkpoint-stage-{stage}/model.safetensors") for stage in (1, 2, 3)]
    assert weights[0].keys() == weights[2].keys() and all(".lora_" in name for name in weights[0])
    assert all(not torch.equal(weights[1][name], weights[2][name]) for name in weights[1])
    assert efr_hf.EfrConfig.from_pretrained(tmp_path / "run").stages == 3
    report = json.loads(command("efr", "evaluate", "marked.jsonl", "--model", "run", "--json").out)
    assert report["model"]["f1"] > 0.9 and report["previous_turn_rule"]["f1"] == 1


def test_later_stages_are_built_from_the_models_own_answers(command, tmp_path, backbone, monkeypatch):
    seen = []
    build = stages.instruction_set
    monkeypatch.setattr(stages, "instruction_set", lambda *given: seen.append(given) or build(*given))
    train_on_file(command, tmp_path, backbone, "run", "--max-steps", 1, "--stages", 2, "--learning-rate", 1e-5)
    _, questions, correct, given, _ = seen[1]
    model = efr_hf.EfrForTriggers.from_pretrained(tmp_path / "run/checkpoint-stage-1")
    assert given == stages._first_answers(model, questions) != correct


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
    whole, resumed = (load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(whole, resumed)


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
    corpus = ediref.load_corpus(track)
    assert [len(split) for split in corpus.values()] == sizes
    instances = marked_instances(corpus["test"])
    assert sum(len(instance.triggers) for instance in instances) == triggers
    assert trigger_f1(instances, previous_turn_rule(instances)) == pytest.approx(rule, abs=5e-4)
    assert not any("\x92" in turn["text"] for instance in instances for turn in instance.turns)
