"""Our own results say the same when they are read back, and a label that was edited in them is known."""

import csv
import json

import pytest
from helpers import write_lines
from results import chat, planned_month, planned_result, read_rows
from transformers import pipeline

from cept_hf import read_conversations
from efr_hf import pipeline_efr
from efr_hf.outcomes.summary import with_summary

# As 0.2.0 wrote it: with no staff, no scores for a peak's triggers, and a recovery that rests on a trigger.
RELEASED_CSV = """\
conversation_id,index,speaker,text,label,score,flip_from,flip_previous_index,trigger_turns,trigger_scores,\
speaker_outcome,peak_trigger_turns,truncated
7,0,Ann,You charged me twice.,anger,0.9,,,,,recovered,0,False
7,1,Agent,I have refunded it.,neutral,0.9,,,,,calm,,False
7,2,Ann,That resolves it.,neutral,0.9,anger,0,1,0.91,recovered,,False
"""


def varied_results():
    named = with_summary(chat("named", "Ann:anger Maya:sadness Ann:anger"), staff=["Maya"])
    named["summary"][0]["peak"]["triggers"] = [{"index": 1, "score": 0.7}, {"index": 0, "score": 0.25}]
    named["summary"][0]["caused_by"] = "Maya"  # by a model with a lower threshold
    rated = chat("rated", "Ann Agent Ann:snide") | {"label_valences": {"snide": "unpleasant"}}
    nobody = with_summary(chat("nobody", "Customer Agent:anger"), staff=[])
    partly = with_summary(chat("partly", "Ann Bob Ann:joy Bob:fear"))
    partly |= {"flips": partly["flips"][1:], "flip_speakers": ["Bob"]}
    last = chat("last", "Ann Agent Ann:anger Agent Ann:joy", sent="2026-01-01")
    last["turns"] = last["turns"][2:]
    last["turns"][1]["sent"] = "2025-01-01"  # out of order
    return [named, with_summary(rated), nobody, partly, with_summary(last)]


def findings(record):
    summary = with_summary(record)["summary"] if "summary" not in record else record["summary"]
    labels = [(turn["index"], turn["label"], turn["score"]) for turn in record["turns"]]
    return labels, summary, record["flips"], record.get("flip_speakers"), record.get("label_valences")


def edit(path, index, **cells):
    rows = read_rows(path)
    rows[index] |= cells
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[index]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def report(command):
    def run(*arguments):
        done = command("efr", "report", *arguments)
        assert done.status == 0, done.err
        return [json.loads(line) for line in done.out.splitlines()]

    return run


@pytest.fixture
def flips(efr_folder, cept_folder, monkeypatch):
    def find_triggers(model, prompter, places, **options):
        return [{"triggers": [{"index": max(place.index - 1, 0), "score": 0.8}]} for place in places]

    monkeypatch.setattr(pipeline_efr, "find_triggers", find_triggers)
    return pipeline("emotion-flip", model=efr_folder, emotion_model=cept_folder, dtype="float32")


@pytest.mark.parametrize("records", [varied_results(), list(map(planned_result, planned_month(12)))])
def test_csv_gives_the_same_results_and_the_same_csv_again(report, tmp_path, records):
    report(write_lines(tmp_path / "a.jsonl", records), "-o", "a.csv")
    assert list(map(findings, report("a.csv"))) == list(map(findings, records))
    report("a.csv", "-o", "b.csv")
    assert read_rows(tmp_path / "b.csv") == read_rows(tmp_path / "a.csv")


def test_a_spreadsheet_in_another_language_may_save_it(report, tmp_path):
    records = varied_results()[:1]
    report(write_lines(tmp_path / "a.jsonl", records), "-o", "a.csv")
    local = {"True": "WAHR", "False": "FALSCH", "0.9": "0,9"}
    rows = read_rows(tmp_path / "a.csv")
    with open(tmp_path / "a.csv", "w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *([local.get(x, x) for x in r.values()] for r in rows)])
    assert findings(report("a.csv")[0]) == findings(records[0])


def test_the_pipeline_keeps_staff_and_valences_and_gains_no_columns(report, flips, tmp_path):
    records = flips(varied_results()[:3])
    report(write_lines(tmp_path / "a.jsonl", records), "-o", "a.csv")
    again = list(flips(read_conversations(tmp_path / "a.csv")))
    assert list(map(findings, again)) == list(map(findings, records))
    report(write_lines(tmp_path / "b.jsonl", again), "-o", "b.csv")
    assert read_rows(tmp_path / "b.csv") == read_rows(tmp_path / "a.csv")


def test_a_csv_of_the_released_version_opens_whole(report, command, tmp_path):
    (tmp_path / "old.csv").write_text(RELEASED_CSV, encoding="utf-8-sig")
    [record] = report("old.csv")
    ann, agent = record["summary"]
    assert (ann["outcome"], ann["concern"], agent["staff"]) == ("recovered", 0.2368, True)
    assert [flip["triggers"] for flip in record["flips"]] == [[{"index": 1, "score": 0.91}]]
    assert "peak, likely trigger: #0 " in command("efr", "report", "old.csv", "--format", "table").out


@pytest.mark.parametrize("column", ["label", "emotion"])
@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_an_edited_label_is_known_and_what_rested_on_it_goes(report, flips, tmp_path, ending, column):
    record = with_summary(chat("1", "Ann Agent Ann:anger Agent:joy"))
    record["turns"][2] |= {"reason_label": "money", "reason_score": 0.9}
    path = tmp_path / f"edited.{ending}"
    if ending == "csv":
        report(write_lines(tmp_path / "a.jsonl", [record]), "-o", path)
        edit(path, 2, **{column: "joy"})
    else:
        record["turns"][2][column] = "joy"
        write_lines(path, [record])
    [shown], [explained] = report(path), flips(list(read_conversations(path)))
    for result in (shown, explained):
        turn, ann = result["turns"][2], result["summary"][0]
        assert (turn["label"], turn["emotion"], turn["score"], turn["reason_label"]) == ("joy", "joy", None, None)
        assert (ann["outcome"], ann["peak"], ann["caused_by"], result["turns"][0]["score"]) == (
            "pleased",
            None,
            None,
            0.9,
        )
    assert ([flip["index"] for flip in shown["flips"]], shown["flip_speakers"]) == ([3], ["Agent"])
    assert [(flip["index"], flip["label"]) for flip in explained["flips"]] == [(2, "joy"), (3, "joy")]


def test_a_peak_that_was_edited_loses_its_triggers(report, tmp_path):
    record = with_summary(chat("1", "Ann Agent Ann:anger"))
    record["turns"][2]["label"] = "fear"
    [ann, _] = report(write_lines(tmp_path / "a.jsonl", [record]))[0]["summary"]
    assert (ann["peak"], ann["caused_by"]) == ({"index": 2, "label": "fear", "triggers": None}, None)


def test_an_edit_shows_in_the_results_of_predict_too(command, report, cept_folder, tmp_path):
    (tmp_path / "a.txt").write_text("Ann: Hello\nAgent: Hello\nAnn: It is a table")
    command("cept", "predict", "a.txt", "--model", cept_folder, "--all-scores", "-o", "a.csv")
    [saved] = report("a.csv")
    edit(tmp_path / "a.csv", 2, label="worried")
    saved["turns"][2]["label"] = "worried"
    for path in ("a.csv", write_lines(tmp_path / "a.jsonl", [saved])):
        first, _, last = report(path)[0]["turns"]
        assert first["score"] == max(first["scores"].values())
        assert (last["label"], last["score"], "scores" in last) == ("worried", None, False)


def test_triggers_are_dropped_where_rows_were_taken_out_and_a_broken_cell_is_named(report, command, tmp_path):
    lines = RELEASED_CSV.splitlines()
    (tmp_path / "cut.csv").write_text("\n".join([*lines[:2], lines[3]]))
    [record] = report("cut.csv")
    assert "flips" not in record and record["summary"][0]["peak"]["triggers"] is None
    (tmp_path / "broken.csv").write_text(RELEASED_CSV.replace("anger,0,1,", "anger,0,one,"))
    assert "broken.csv: conversation 7: a cell of its flips" in command("efr", "report", "broken.csv").err


def test_predictions_beside_known_emotions_are_no_edits(command, report, cept_folder, tmp_path):
    turns = [{"speaker": "Ann", "text": "Hello", "emotion": "worried"}]
    command(
        "cept",
        "predict",
        write_lines(tmp_path / "a.jsonl", [{"id": 1, "turns": turns}]),
        "--model",
        cept_folder,
        "-o",
        "b.jsonl",
    )
    [turn] = report("b.jsonl")[0]["turns"]
    assert turn["label"] != turn["emotion"] and turn["score"] > 0
