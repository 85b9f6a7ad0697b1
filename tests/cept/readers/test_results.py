"""Our own results are read back whole, and nobody else's are taken for ours."""

import json
from pathlib import Path

import pytest

from cept_hf import ReadOptions, read_conversations
from cept_hf.readers import input_files, read_labelled, read_records

MISREADS = Path(__file__).parent / "samples" / "misreads"
OUR_CSV = (
    "conversation_id,index,speaker,text,label,score,reason_label,reason_score,signal_label,signal_score,speaker_is_staff\n"
    "7,0,Ann,Late,impatient,0.5,waiting,0.25,,,False\n"
    "7,1,Bob,Sorry,calm,0.75,,,resolved,1e-05,True\n"
)
AS_IN_GERMANY = OUR_CSV.replace(",", ";").replace(".", ",").replace("False", "FALSCH").replace("True", "WAHR")


@pytest.mark.parametrize("content", [OUR_CSV, AS_IN_GERMANY])
def test_our_csv_has_its_numbers_and_nulls_again(tmp_path, content):
    (tmp_path / "out.csv").write_text(content, encoding="utf-8-sig")
    [conversation] = read_conversations(tmp_path / "out.csv")
    assert [list(turn.values())[3:] for turn in conversation["turns"]] == [
        ["impatient", 0.5, "waiting", 0.25, None, None, False],
        ["calm", 0.75, None, None, "resolved", 0.00001, True],
    ]
    (tmp_path / "worst.csv").write_text('"conversation_id";"outcome";"concern"\n7;upset;0,5')
    (tmp_path / "call.txt").write_text("Ann: Hi")
    assert [file.short_name for file in input_files([tmp_path])] == ["call.txt"]


def test_topics_or_sentiments_beside_a_score_are_no_earlier_prediction():
    sentiments = [{"text": "a", "label": label, "score": 0.9} for label in ("neutral", "neutral", "negative")]
    for data, label in [(MISREADS / "sentiment-score.csv", "refund"), (sentiments, "negative")]:
        turn = next(read_conversations(data))["turns"][-1]
        assert turn["input_label"] == label and not {"label", "score", "emotion"} & turn.keys()


def test_source_is_always_ours(tmp_path):
    [conversation] = read_conversations(MISREADS / "source-key.jsonl")
    assert "source" not in conversation and conversation["input_source"] == "ann@example.com"
    (tmp_path / "a.csv").write_text("ticket,speaker,text,source\n1,Ann,Hi,web")
    (tmp_path / "b.jsonl").write_text((MISREADS / "source-key.jsonl").read_text())
    first, second = read_conversations(tmp_path)
    assert (first["source"], second["source"]) == ("a.csv", "b.jsonl")
    assert first["turns"] == [{"speaker": "Ann", "text": "Hi", "input_source": "web"}]
    (tmp_path / "out.json").write_text(json.dumps(second | {"models": {}}))
    (tmp_path / "out.csv").write_text("conversation_id,index,speaker,text,label,score,source\n1,0,A,a,joy,1,b.jsonl")
    assert [next(read_conversations(tmp_path / name))["source"] for name in ("out.json", "out.csv")] == ["b.jsonl"] * 2


def test_known_reasons_signals_and_outcomes_have_one_spelling_only_in_labelled_data(tmp_path):
    (tmp_path / "a.csv").write_text("Text,Reason,SIGNAL,Outcome\nLate,waiting,legal,upset")
    [turn] = next(read_labelled(tmp_path / "a.csv", ReadOptions()))["turns"]
    assert turn == {"speaker": None, "text": "Late", "reason": "waiting", "signal": "legal", "outcome": "upset"}
    assert list(next(read_conversations(tmp_path / "a.csv"))["turns"][0])[2:] == ["Reason", "SIGNAL", "Outcome"]
    [record] = read_records([{"Outcome": "calm", "turns": [{"text": "Hi", "Signal": "none"}]}], "data", ReadOptions())
    assert (record["outcome"], record["turns"][0]["signal"]) == ("calm", "none")
