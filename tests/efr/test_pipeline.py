import json

import pytest
import tiny
from helpers import write_lines
from transformers import pipeline

from cept_hf import InputError
from efr_hf import TriggerMetric
from efr_hf.corpora.instances import marked_instances
from efr_hf.evaluation.raw_text import raw_text_report
from efr_hf.evaluation.submission import read_submission, write_submission
from efr_hf.evaluation.triggers import trigger_report


@pytest.fixture(scope="module")
def flips(efr_folder, cept_folder):
    return pipeline("emotion-flip", model=efr_folder, emotion_model=cept_folder, dtype="float32", min_flip_score=0)


def labelled(*labels):
    return [turn | ({"emotion": label} if label else {}) for turn, label in zip(tiny.CALL, labels)]


def test_known_emotions_may_be_any_labels(flips):
    record = flips({"id": 1, "turns": labelled("calm", "calm", "cross")})
    assert [(turn["label"], turn["score"]) for turn in record["turns"]] == [("calm", None)] * 2 + [("cross", None)]
    [flip] = record["flips"]
    assert list(flip.values())[:5] == [2, 0, "Ann", "calm", "cross"]
    assert list(flip)[5:] == ["triggers", "converged", "num_samples", "reasoning"]
    assert flips(labelled("calm", "calm", "cross"), emotion_model="/nowhere") == [flip]


def test_a_partly_labelled_conversation_must_use_the_models_labels(flips):
    turns = flips({"turns": labelled("Happy", None, None)})["turns"]
    assert (turns[0]["emotion"], turns[0]["label"], turns[0]["score"]) == ("Happy", "joy", None)
    assert turns[1]["score"] > 0 and "emotion" not in turns[1]
    with pytest.raises(InputError, match="turn 0.*'calm'.*anger, joy, neutral"):
        flips(labelled("calm", None, None))


def test_output_is_valid_input_and_earlier_predictions_are_kept(flips, cept_folder):
    conversation = {"id": 1, "turns": labelled("joy", None, "anger", None, None)}
    record = flips(conversation)
    assert record["flips"] and flips(record, emotion_model="/nowhere") == record
    predicted = pipeline("conversation-emotion", model=cept_folder, dtype="float32")(conversation)
    assert flips(predicted) == record


def test_a_flips_result_depends_on_the_seed_and_on_nothing_else_in_the_batch(flips):
    def answers(conversations, seed):
        records = flips(conversations, seed=seed, temperature_step=1.0)
        return {r["id"]: [(flip["reasoning"], flip["num_samples"]) for flip in r["flips"]] for r in records}

    some = tiny.conversations(6)
    assert answers(some, 1).items() >= answers(some[:1:-1], 1).items()
    assert answers(some, 1) != answers(some, 2)


def test_turns_without_speakers_are_refused(flips):
    with pytest.raises(InputError, match="no speaker"):
        flips([{"text": "Hello"}])


def test_a_saved_pipeline_reloads_to_the_same_results(flips, tmp_path):
    flips.save_pretrained(tmp_path)
    turns = tiny.conversations(1)[0]["turns"]
    assert pipeline("emotion-flip", model=str(tmp_path), dtype="float32")(turns) == flips(turns) != []


def test_a_plain_language_model_is_not_taken_for_a_trained_one(backbone):
    with pytest.raises(ValueError, match="efr train"):
        pipeline("emotion-flip", model=backbone("llama"))


@pytest.fixture
def instances():
    turns = labelled("joy", "joy", "fear", "anger")
    turns[2]["triggers"], turns[3]["triggers"] = [1], [0, 3]
    return marked_instances([turns])


def test_the_report_matches_counts_by_hand(instances):
    named = [{1: 0.85}, {1: 0.45, 3: 0.55}]
    results = [{"triggers": [{"index": i, "score": own[i]} for i in own], "num_samples": 3} for own in named]
    report = trigger_report(instances, results, earlier=[{0, 1}, {0}])
    assert report["model"]["confusion"] == [[3, 1], [1, 2]] and report["model"]["f1"] == pytest.approx(2 / 3)
    assert report["previous_turn_rule"]["f1"] == pytest.approx(2 / 5)
    assert report["previous_turn_and_flip_rule"]["f1"] == pytest.approx(4 / 7)
    assert {name: part["model"]["confusion"][1] for name, part in report["parts"].items()} == {
        "unpleasant_after_the_first_turn": [1, 2],
        "to_an_emotion": [1, 2],
        "earlier_turns_only": [1, 1],
        "two_or_more_turns_back": [1, 0],
    }
    assert [list(row.values()) for row in report["by_score"]] == [[0.4, 0.6, 2, 0.5, 0.5], [0.8, 0.9, 1, 0.85, 1]]
    assert [list(row.values()) for row in report["by_flip"]] == [["joy", "anger", 1, 0], ["joy", "fear", 1, 1]]
    assert report["error_changes"] == dict.fromkeys(
        ["false_positives", "false_negatives"], {"errors": 1, "removed": 1, "introduced": 1}
    )
    assert TriggerMetric().compute(predictions=[1, 1, 0], references=[1, 0, 0])["f1"] == pytest.approx(2 / 3)


def test_a_submission_has_a_line_a_turn(instances, tmp_path):
    write_submission(tmp_path / "lines", instances, [{1}, {0, 3}])
    assert (tmp_path / "lines").read_text().split() == "0.0 1.0 0.0 1.0 0.0 0.0 1.0".split()
    assert read_submission(tmp_path / "lines", instances) == [{1}, {0, 3}]


def test_from_raw_text_a_missed_flip_loses_its_triggers(instances):
    def finds_only_the_first_flip(conversations, min_flip_score):
        assert "emotion" not in conversations[0]["turns"][0]
        turns = [{**turn, "label": x, "score": 0.45} for turn, x in zip(tiny.CALL, ["joy", "joy", "fear", "joy"])]
        return [{"id": 0, "turns": turns, "flips": [{"index": 2, "triggers": [{"index": 1}]}]}]

    rows = {row["min_flip_score"]: row for row in raw_text_report(finds_only_the_first_flip, instances)}
    assert (rows[0]["flip_f1"], rows[0]["pair_f1"], rows[0.5]["flips"]) == (pytest.approx(2 / 3), 0.5, 0)


def test_from_raw_text_a_flip_found_in_a_calm_conversation_counts_against_it(instances):
    def always_flips(conversations, min_flip_score):
        turns = [{**turn, "label": x, "score": 1} for turn, x in zip(tiny.CALL, ["joy", "joy", "fear", "joy"])]
        return [{"id": c["id"], "turns": turns, "flips": [{"index": 2, "triggers": []}]} for c in conversations]

    unmarked = [labelled("joy", "joy", "joy", "joy"), labelled(None, None)]
    assert raw_text_report(always_flips, instances, unmarked)[0]["flip_precision"] == 0.5


def test_evaluate_prints_the_rule_beside_even_an_untuned_model(command, backbone, tmp_path):
    write_lines(tmp_path / "marked.jsonl", tiny.conversations(3))
    done = command("efr", "evaluate", "marked.jsonl", "--model", backbone("llama"), "--variant", 1, "--blank-text")
    assert "previous-turn rule 1.000" in " ".join(done.out.split())


def test_explain_keeps_to_one_speaker_and_says_when_there_is_no_such(command, efr_folder, tmp_path):
    write_lines(tmp_path / "calls.jsonl", tiny.conversations(1, turns=(12, 12)))
    done = command("efr", "explain", "calls.jsonl", "--model", efr_folder, "--speaker", "bob", "--speaker", "Eve")
    assert {flip["speaker"] for flip in json.loads(done.out)["flips"]} == {"Bob"}
    assert "--speaker Eve matches nobody" in done.err
