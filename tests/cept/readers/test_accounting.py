"""Nothing is lost or misread in silence: it is in a turn, counted as left out, or refused with advice that works."""

import ast
import json
import logging
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cept_hf import InputError, ReadOptions, read_conversations
from cept_hf.readers import Rejected, input_files, readings, source

MISREADS = Path(__file__).parent / "samples" / "misreads"
ORDER = "Hi, I'm calling about my order.", "It was cancelled.", "This is outrageous! You took my money!"
RIGHT = {
    "dated-plain.txt": "Ann|hi / Bob|I am furious / Ann|sorry",
    "footer.txt": "Agent|Anything else? / Zoe|No, that is all. / Agent|Goodbye. / Zoe|Bye.",
    "glued.txt": "Agent|How many did you order? / Zoe|3 and none came! / Agent|Sorry / Zoe|😡 / Agent|Ok / "
    "Zoe|...whatever",
    "label-col.csv": "Ann|Hello / Bob|Hi / Ann|My bag / Bob|ok",
    "mixed.vtt": "Ann|Hello. / Bob|I am furious!",
    "multi-conv.txt": "Agent|Hello / Customer|Wonderful, thanks! // Agent|Hello / Customer|I am furious!",
    "name-role.csv": "agent|Hello / customer|I am furious / agent|Sorry",
    "numbered.txt": "Ann|{} / Bob|{} / Ann|{}".format(*ORDER),
    "oneoff.txt": "Agent|How can I help? / Zoe|My parcel is lost. Here are the details. Tracking: 1Z999 "
    "Phone: 555 0100 This is outrageous, I want my money back! / Agent|Sorry.",
    "paren.txt": "Ann|Wonderful! / Bob|It is cancelled. / Ann|I am furious!",
    "role-system.csv": "user|Book me a table / system|Sorry we are full / user|That is outrageous / system|I found one",
    "space-line.vtt": "Ann|Listen. I am furious. / Bob|Sorry.",
    "subject-first.txt": "Subject|I am furious about this. / Interviewer|Why? / Subject|I lost my job. / "
    "Interviewer|Sorry.",
    "title-drop.txt": "None|I am furious, you charged me twice! Fix it today. / Agent|I'm sorry. / Zoe|Thanks.",
    "two-speakers.srt": "Ann|Hello. / Bob|I am furious! / Ann|Sorry.",
    "whatsapp-cont.txt": "Ann|the deliveries that failed: 10/03/2025 14:00 nobody came "
    "12/03/2025 09:30 wrong parcel, I am furious / Bob|sorry",
    "whisper-brackets.txt": "SPEAKER_00|{} / SPEAKER_01|{} / SPEAKER_00|{}".format(*ORDER),
}


def said(path, **options):
    return " // ".join(
        " / ".join(f"{turn['speaker']}|{' '.join(turn['text'].split())}" for turn in conversation["turns"])
        for conversation in read_conversations(path, **options)
    )


def reading(path):
    [(_, account, items)] = readings(input_files([path]), ReadOptions())
    return list(items), account


@pytest.mark.parametrize("name", RIGHT)
def test_files_that_are_easy_to_misread(name):
    assert said(MISREADS / name) == RIGHT[name]
    assert not any("emotion" in turn for turn in next(read_conversations(MISREADS / name))["turns"])


def misread(name):
    return (MISREADS / name).read_text()


ROLL_CALL = "".join(f"{name},{name.lower()}\n" for name in "ABCDEFGH")
ROLL_CALLED = " / ".join(f"{name}|{name.lower()}" for name in "ABCDEFGH")


@pytest.mark.parametrize(
    ("content", "advice", "expected"),
    [
        (misread("dst.csv"), "time_column='none'", "A|first / B|second / A|third"),
        (misread("duration.csv"), "time_column='none'", "A|first / B|second"),
        (misread("serial-date.csv"), "time_column='none'", "A|first / B|second"),
        ("time,speaker,text\n9,A,c\n5,B,b\n1,A,a", "time_column='time'", "A|a / B|b / A|c"),
        ("time,speaker,text\n2025-03-14 12:58,A,a\n2025-03-14 01:02,B,b", "time_column='none'", "A|a / B|b"),
        ("time,speaker,text\n12:58,A,a\n1:02,B,b", "time_column='none'", "A|a / B|b"),
        ("time,speaker,text\ngestern,A,a\nheute,B,b", "time_column='none'", "A|a / B|b"),
        ("turn,speaker,text\n1,A,a\n2,B,b\n1,A,c", "time_column='none'", "A|a / B|b / A|c"),
        ("date,speaker,text\n2025-03-15,A,c\n2025-03-14,A,a\n2025-03-14,B,b", "time_column='date'", "A|a / B|b / A|c"),
        ("date,speaker,text\n01/02/2025,A,a\n02/01/2025,B,b", "date_order='mdy'", "A|a / B|b"),
        ("date,speaker,text\n01/02/2025,A,a\n02/01/2025,B,b", "date_order='dmy'", "B|b / A|a"),
        ("Vorgang,speaker,text\nV1,A,a\nV1,B,b\nV2,A,c\nV2,B,d", "id_column='Vorgang'", "A|a / B|b // A|c / B|d"),
        ("Order No,speaker,text\n5,A,a\n6,A,b\n5,B,c", "id_column='Order No'", "A|a / B|c // A|b"),
        ("Order No,speaker,text\n5,A,a\n6,A,b\n5,B,c", "id_column='none'", "A|a / A|b / B|c"),
        ("id,reply_to,speaker,text\n1,,A,a\n2,1,B,b\n3,,A,c\n4,3,B,d", "id_column='none'", "A|a / B|b / A|c / B|d"),
        ("Wer,Was\nA,a", "text_column=|'Was'", "None|a"),
        ("speaker,message,body\nA,1,a\nB,2,b\nA,3,c", "text_column=|'body'", "A|a / B|b / A|c"),
        (f"name,text\n{ROLL_CALL}", "speaker_column='name'", ROLL_CALLED),
        (ROLL_CALL.replace(",", ": "), "speaker_names=|list", ROLL_CALLED),
        ("#1 Ann: a\n#2 Bob: b\n#3 Ann: c", "speaker_names=|['Ann', 'Bob']", "Ann|a / Bob|b / Ann|c"),
        ("a\n" * 11 + "Ann: b\nBob: c", "speaker_names='none'", "None|a / " * 11 + "None|Ann: b / None|Bob: c"),
        ("Ann: a\nBob: b\n-----\nAnn: c\nBob: d", "id_column='none'", "Ann|a / Bob|b / Ann|c / Bob|d"),
    ],
    ids=lambda value: value[:24],
)
def test_doubt_gets_advice_that_gives_the_right_result(tmp_path, content, advice, expected):
    """After a `|` stands the value that the message leaves to the user."""
    path = tmp_path / ("a.txt" if ": " in content else "a.csv")
    path.write_text(content)
    shown, _, own_value = advice.partition("|")
    keyword, _, value = shown.partition("=")
    with pytest.raises(InputError, match=re.escape(shown)) as refusal:
        said(path)
    assert "--" not in str(refusal.value)
    assert f"--{keyword.replace('_', '-')}" in reading(path)[0][0].message
    value = list("ABCDEFGH") if own_value == "list" else ast.literal_eval(own_value or value)
    assert said(path, **{keyword: value}) == expected


# Each line holds words that no other has, at `{}`.
STARTS = ["Ann: {}", "Bob:{}.", "Ann (shouting): {}!", "[0:07] Bob: {}", "3. Ann: {}", "Subject: {}", "Phone: 5 {}"]
OTHERS = ["{}", "{}.", "", " ", "*** {} ***", "Call 2 {}", "10/03/2025 14:00 {}", "- {}", "NOTE {}", "Ann  0:03\n{}"]
LINES = {
    "plain.txt": ("", STARTS + OTHERS),
    "chat.txt": ("1/3/25, 9:00 - Ann: Hi\n", ["1/3/25, 9:01 - Bob: {}", "1/3/25, 9:02 - {} left", *STARTS, *OTHERS]),
    "a.vtt": ("WEBVTT\n\n", ["\n00:01.000 --> 00:02.000\n{}", "<v Cy>{}", "[Cy] {}", *STARTS, *OTHERS]),
    "a.srt": ("", ["\n1\n00:00:01,000 --> 00:00:02,000\n{}"] * 3 + STARTS + OTHERS),
    "a.csv": (
        "Export\nrole,text,note\n",
        ["user,{},", "system,{},", "assistant,{},", ",,{}", "user,<Media omitted>,{}"],
    ),
}


@pytest.mark.parametrize("name", LINES)
@settings(max_examples=100)
@given(data=st.data())
def test_each_line_is_in_one_turn_or_is_left_out_with_a_reason(tmp_path_factory, name, data):
    top, kinds = LINES[name]
    lines = data.draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=12))
    content = top + "\n".join(line.format(f"word{chr(ord('a') + number)}") for number, line in enumerate(lines))
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(content)
    items, account = reading(path)
    if not any(isinstance(item, Rejected) for item in items):
        found = json.dumps([items, [line.text for line in account.left_out if line.reason]])
        assert Counter(re.findall("word.", found)) == Counter(re.findall("word.", content))


def test_commands_say_how_much_was_left_out_and_inspect_lists_it(command, cept_folder):
    done = command("cept", "predict", MISREADS / "footer.txt", "--model", cept_folder)
    assert done.status == 0 and "left out as no turns: 1 (footer 1)" in done.err
    shown = command("cept", "inspect", MISREADS / "footer.txt", "--model", cept_folder).out
    assert "line 6 (footer): Thanks for chatting with us!" in shown


def test_a_folder_skips_our_results_and_what_is_no_conversation(command, cept_folder, tmp_path):
    others = {
        "LICENSE.txt": "Ann: Hi",
        "notes.txt": "Buy clay.",
        "a.json": '{"debug": true}',
        "prices.csv": "kg,eur\n1,2",
    }
    for name, content in {"call.txt": "Ann: Hi\nBob: Yes", **others}.items():
        (tmp_path / name).write_text(content)
    outputs = ["out.jsonl", "out.csv", "out.txt", "out.json"]
    for output in [*outputs, "out.jsonl"]:
        done = command("cept", "predict", ".", "-o", output, "--model", cept_folder)
        assert done.status == 0
    assert said(tmp_path / "out.jsonl") == "Ann|Hi / Bob|Yes"
    assert all(name in done.err for name in [*others, *outputs])
    assert sorted(file.short_name for file in input_files([tmp_path], results=True)) == sorted(outputs)


def test_a_folder_with_nothing_better_is_read_all_the_same_and_a_broken_file_is_never_skipped(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("Hello")
    (tmp_path / "requirements.txt").write_text("torch")
    with caplog.at_level(logging.WARNING):
        assert said(tmp_path) == "None|Hello"
    assert "requirements.txt" in caplog.text
    (tmp_path / "b.json").write_text('{"turns": [')
    with pytest.raises(InputError, match="b.json: line 1"):
        said(tmp_path)


@pytest.mark.parametrize(
    ("name", "top", "line"),
    [("a.txt", "", "Ann: Hi\n"), ("a.txt", "", "1/3/25, 9:00 - Ann: Hi\n"), ("a.csv", "speaker,text\n", "Ann,Hi\n")],
)
def test_reading_stops_at_the_first_turn_too_many(tmp_path, monkeypatch, name, top, line):
    for module in ("source", "text.plain", "tables.conversations"):
        monkeypatch.setattr(f"cept_hf.readers.{module}.MAX_TURNS", 100)
    (tmp_path / name).write_text(top + line * 2000 + 'Ann,"' + "x" * 100_001)  # refused for itself, if it is reached
    with pytest.raises(InputError, match="limit of [\\d,]+ turns"):
        said(tmp_path / name)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "a.csv", "w+b") as file:
        file.truncate(source.MAX_LOADED_BYTES + 1)
        with pytest.raises(InputError, match="limit of 1,000,000,000 bytes"):
            source.InputSource(file.name, "a", file, ReadOptions()).content()
        assert file.tell() < 2_000_000


def test_inspect_shows_the_prompt_of_the_model_for_the_language(command, tmp_path):
    (tmp_path / "a.txt").write_text("Ann: Мой заказ так и не пришёл.", encoding="utf-8")
    done = command("cept", "inspect", "a.txt")
    assert done.status == 0 and "not English" in done.out and "prompt:" in done.out
