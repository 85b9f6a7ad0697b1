"""Blame and whole results, against values counted by hand."""

import json

import pytest
import tiny
from helpers import write_lines

from cept_hf import InputError
from efr_hf.corpora.instances import marked_instances
from efr_hf.evaluation.outcomes import outcome_report
from efr_hf.evaluation.triggers import trigger_report
from efr_hf.outcomes.summary import with_summary


def thread(last, triggers, outcome="upset", reason="waiting"):
    turns = [
        {"speaker": "Customer", "text": "Late", "emotion": "anger", "reason": "waiting", "triggers": [0]},
        {"speaker": "Agent", "text": "Sorry", "emotion": "neutral"},
        {"speaker": "Customer", "text": "Well", "emotion": last, "triggers": triggers},
    ]
    if last == "anger":
        turns[2]["reason"] = reason
    return {"id": last, "outcome": outcome, "turns": turns}


def predicted(last, trigger, score=0.99, reason_score=0.9):
    labels = {"score": 0.9, "reason_label": "waiting", "reason_score": reason_score}
    turns = [
        {"index": index, "speaker": speaker, "text": "Hi", "label": label, **labels}
        for index, (speaker, label) in enumerate([("Customer", "anger"), ("Agent", "neutral"), ("Customer", last)])
    ]
    flips = [{"index": 2, "triggers": [{"index": trigger, "score": score}]}]
    return with_summary({"id": 1, "turns": turns, "flips": flips})


def test_blame_is_counted_on_staffs_turns_and_turns_that_are_no_flips_have_their_own_lines():
    instances = marked_instances([thread("anger", [1]), thread("anger", [0]), thread("sadness", [1])])
    named = [(0, 0.9), (1, 0.95), (0, 0.9), (1, 0.55), (0, 0.9), (2, 0.7)]
    results = [{"triggers": [{"index": index, "score": score}], "num_samples": 3} for index, score in named]
    report = trigger_report(instances, results, earlier=[set()] * 6)
    blame = {row["from"]: (row["right"], row["named"], row["true"]) for row in report["blame"]}
    assert (blame[0.0], blame[0.6]) == ((1, 2, 2), (1, 1, 2))
    f1 = {name: (part["model"]["f1"], part["first_turn_rule"]["f1"]) for name, part in report["parts"].items()}
    assert f1["to_an_emotion"] == (0, 0) and f1["feelings_that_are_no_flips"] == pytest.approx((4 / 5, 4 / 5))
    assert f1["unpleasant_after_the_first_turn"] == pytest.approx((1 / 3, 1 / 3))


def test_whole_results_are_scored_against_known_ones():
    known = [
        thread("anger", [1]),
        thread("anger", [0], reason="money"),
        thread("joy", [1], "recovered"),
        thread("anger", [1]),
    ]
    records = [predicted("anger", 1), predicted("anger", 1), predicted("anger", 2), predicted("anger", 1, 0.1, 0.1)]
    report = outcome_report(known, records)
    values = {name: measure["value"] for name, measure in report["measures"].items()}
    assert values == pytest.approx(
        {
            "outcome": 3 / 4,
            "upset_f1": 6 / 7,
            "recovered_f1": 0,
            "emotion": 11 / 12,
            "emotion_f1": 14 / 16,
            "reason": 6 / 7,
            "summary_reason": 1,
            "summary_reason_given": 3 / 4,
            "blame": 1 / 2,
            "blame_found": 1 / 2,
            "staff_trigger": 2 / 3,
            "staff_trigger_found": 1,
        }
    )
    assert report["measures"]["summary_reason"]["interval"] == pytest.approx((0.4385, 1), abs=1e-4)
    assert report["upset_share"]["verdict"] == "no clear difference"
    assert outcome_report(known * 10, records * 10)["upset_share"]["verdict"] == "over-counted"


def test_an_outcome_that_is_none_of_ours_is_named():
    with pytest.raises(InputError, match="conversation joy has the outcome closed"):
        outcome_report([thread("joy", [1], "Closed")], [predicted("joy", 1)])


def test_outcomes_are_scored_from_raw_text(command, tmp_path, efr_folder, cept_folder):
    write_lines(
        tmp_path / "known.jsonl", [conversation | {"outcome": "upset"} for conversation in tiny.conversations(3)]
    )
    arguments = ("efr", "evaluate", "known.jsonl", "--outcomes", "--model", efr_folder, "--emotion-model", cept_folder)
    report = json.loads(command(*arguments, "--json").out)
    assert sum(report["confusion"][0]) == 3 and report["measures"]["emotion"]["value"] < 1
    assert "100% by the known outcomes" in command(*arguments).out


@pytest.mark.parametrize(
    "flags",
    [
        ["--from-text", "--variant", 1],
        ["--from-text", "--blank-text"],
        ["--outcomes", "--submission", "lines.txt"],
        ["--emotion-model", "base"],
        ["--variant", 1, "--max-samples", 2],
    ],
)
def test_a_flag_that_would_be_ignored_is_refused(command, flags):
    assert "has no effect" in command("efr", "evaluate", "--corpus", "written", *flags).err


def test_a_corrected_false_alarm_is_wrong_blame_and_has_no_reason():
    known = thread("anger", [1], "calm")
    for turn in known["turns"]:
        turn["emotion"] = "neutral"
    report = outcome_report([known], [predicted("anger", 1)])
    assert report["measures"]["blame"]["value"] == 0 and not {"reason", "summary_reason"} & report["measures"].keys()
    assert report["upset_share"]["verdict"] == "no clear difference"  # one conversation shows nothing
