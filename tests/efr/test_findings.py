"""What `emotion-flip` labels and asks for a summary, for some speakers, and for the last turns."""

import json

import pytest
import tiny
from helpers import write_lines
from transformers import pipeline

from efr_hf import pipeline_efr


@pytest.fixture(scope="module")
def flips(efr_folder, cept_folder):
    return pipeline("emotion-flip", model=efr_folder, emotion_model=cept_folder, dtype="float32")


@pytest.fixture
def asked(monkeypatch):
    """The places that the trigger model is asked about. It always names the turn before."""
    places = []

    def find_triggers(model, prompter, new, **options):
        places.extend(new)
        return [{"triggers": [{"index": max(place.index - 1, 0), "score": 0.8}]} for place in new]

    monkeypatch.setattr(pipeline_efr, "find_triggers", find_triggers)
    return places


def call(*said):
    turns = [dict(zip(("speaker", "emotion"), words.split())) | {"text": "It is a table"} for words in said]
    return {"id": 1, "turns": turns}


CALL = call(
    *["Ann anger", "Maya sadness", "Ann neutral", "Maya neutral"],
    *["Ann anger", "Maya joy", "Ann anger", "Maya joy", "Ann neutral"],
)


@pytest.mark.parametrize(
    ("options", "questions"),
    [
        ({}, [2, 3, 4, 5, 8, 6, 1]),
        ({"speakers": "ann"}, [2, 4, 8, 6]),
        ({"summary_only": True}, [6]),
        ({"triggers": False}, []),
    ],
)
def test_a_peak_that_is_no_flip_is_explained_and_nothing_is_asked_in_vain(flips, asked, options, questions):
    record = flips(CALL, staff=["Maya"], **options)
    ann, maya = record["summary"]
    assert [place.index for place in asked] == questions
    assert (ann["staff"], ann["outcome"], ann["concern"], maya["staff"]) == (False, "upset", 0.875, True)
    triggers = [{"index": 5, "score": 0.8}] if questions else None
    assert ann["peak"] == {"index": 6, "label": "anger", "triggers": triggers}
    assert (maya["peak"]["triggers"] is None) == ("flip_speakers" in record) == bool(options)


def test_a_list_of_turns_has_no_summary_to_ask_for(flips, asked):
    assert [flip["index"] for flip in flips(CALL["turns"])] == [place.index for place in asked] == [2, 3, 4, 5, 8]


def test_own_labels_are_rated_by_an_option_or_named_once(flips, asked, caplog, monkeypatch):
    monkeypatch.setattr(flips, "_unrated_labels", set())
    record = flips(call("Ann impatient") | {"summary": "Late parcel"}, unpleasant="Impatient")
    assert (record["summary"][0]["outcome"], record["input_summary"], caplog.text) == ("upset", "Late parcel", "")
    assert flips(record) == record
    records = flips([call("Ann impatient")] * 2)
    assert records[0]["summary"][0]["peak"] is None and caplog.text.count("impatient") == 1


def test_last_gives_the_last_flips_of_a_whole_run(flips):
    turns = [{"speaker": "Cy", "text": "Hello", "emotion": "fear"}, *tiny.conversations(1, turns=(30, 30))[0]["turns"]]
    turns.append({"speaker": "Cy", "text": "I love this", "emotion": "joy"})
    whole, record = flips(turns), flips({"turns": turns}, last=4)
    expected = json.loads(json.dumps(whole), parse_float=lambda x: pytest.approx(float(x), abs=1e-4))
    assert record["flips"] == [flip for flip in expected if flip["index"] >= 28] and whole[-1]["previous_index"] == 0
    assert [turn["index"] for turn in record["turns"]] == [28, 29, 30, 31]


def test_last_labels_no_more_after_a_long_history_than_after_a_short_one(flips, cept_folder, asked):
    emotions, tokens = pipeline("conversation-emotion", model=cept_folder), []
    emotions.model.register_forward_pre_hook(lambda _, __, x: tokens.append(x["input_ids"].numel()), with_kwargs=True)
    costs = []
    for repeats in (10, 400):
        hello = {"speaker": "Cy", "text": "Hello"}
        flips([hello, *tiny.CALL * repeats, hello], last=2, emotion_model=emotions)
        costs.append(sum(tokens))
        tokens.clear()
    assert costs[0] == costs[1] > 0


def test_live_mode_knows_no_speaker_who_comes_later(flips, asked):
    flips(call("Ann joy", "Bob joy", "Ann fear", "Bob joy", "Cy joy", "Bob fear")["turns"], future_turns=0)
    assert [{turn["speaker"] for turn in place.turns} for place in asked] == [{"Ann", "Bob"}, {"Ann", "Bob", "Cy"}]


def test_explain_writes_what_report_shows_again(command, efr_folder, tmp_path, asked):
    write_lines(tmp_path / "calls.jsonl", [CALL])
    explain = ("efr", "explain", "calls.jsonl", "--model", efr_folder, "--staff", "Maya")
    command(*explain, "-o", "all.jsonl")
    rows = command(*explain, "--per", "conversation").out
    assert rows == command("efr", "report", "all.jsonl", "--per", "conversation").out
    assert json.loads(rows)["trigger_text"] == "Maya: It is a table"
    command(*explain, "--last", 3, "-o", "last.jsonl")
    table = command("efr", "report", "last.jsonl", "--format", "table").out
    assert "↳ peak, likely trigger: #5" in table and "Ann: upset, concern 0.75, peak at #6" in table
    assert "Leave --per out" in command(*explain, "--per", "conversation", "-o", "a.html").err


def test_without_triggers_their_model_is_not_loaded_until_it_is_needed(efr_folder, cept_folder):
    flips = pipeline("emotion-flip", model=efr_folder, emotion_model=cept_folder, dtype="float32", triggers=False)
    assert flips(CALL)["summary"][0]["outcome"] == "upset" and not hasattr(flips.model, "backbone")
    assert len(flips(CALL, triggers=True)["flips"]) == 5


def test_results_keep_their_staff_when_they_are_explained_again(flips, asked):
    record = flips(CALL, staff=["Maya"])
    assert flips(record) == record
    assert [entry["staff"] for entry in flips(record, staff=[])["summary"]] == [False, False]


def test_staff_are_told_from_all_turns_and_not_the_last_alone(flips, asked):
    [entry] = flips(call("Customer anger", "Maya sadness"), last=1)["summary"]
    assert entry["staff"]


def test_known_emotions_get_reasons_and_signals_too(flips, asked, backbone):
    model, processor = tiny.emotion_model(backbone("roberta"))
    model.set_further_labels({"reason": ["fault", "money"], "signal": ["leaving", "none"]}, processor)
    model.shift_bias("reason", [0, 50])
    model.shift_bias("signal", [50, 0])
    emotions = pipeline("conversation-emotion", model=model, processor=processor)
    conversation = call("Ann anger", "Ann joy", "Ann anger", "Ann anger")
    conversation["turns"][2] |= {"reason": "Waiting", "signal": "none"}
    conversation["turns"][3] |= {"reason": "Contact about an order"}
    record = flips(conversation, emotion_model=emotions)
    assert [(turn["label"], turn["reason_label"], turn["signal_label"]) for turn in record["turns"]] == [
        ("anger", "money", "leaving"),
        ("joy", None, "leaving"),
        ("anger", "waiting", None),
        ("anger", "money", "leaving"),
    ]
    assert record["turns"][3]["reason"] == "Contact about an order" and record["models"]["emotions"] == "the input"
    assert (record["summary"][0]["reason"], record["summary"][0]["signals"]) == ("money", ["leaving"])


def test_naming_one_speaker_keeps_what_earlier_results_said_of_the_others(flips, asked):
    record = flips(call("Ann anger", "Maya sadness", "Bob joy"), staff=["Maya"])
    assert [entry["staff"] for entry in flips(record, customers=["Bob"])["summary"]] == [False, True, False]


def test_named_staff_stay_so_whatever_their_role(flips, asked):
    conversation = call("Customer anger", "Maya sadness")
    conversation["turns"][1]["role"] = "customer"
    assert [entry["staff"] for entry in flips(conversation, staff=["Maya"])["summary"]] == [False, True]


def test_someone_who_was_answered_before_the_last_turns_did_not_arrive_upset(flips, asked):
    [entry] = flips(call("Ann neutral", "Maya neutral", "Ann anger"), last=1)["summary"]
    assert (entry["outcome"], entry["arrived_upset"]) == ("upset", False)
