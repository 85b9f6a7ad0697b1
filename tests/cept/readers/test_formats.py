import csv
import html
import io
import json
import sys
from types import SimpleNamespace

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from cept_hf import read_conversations

SAMPLES = sorted(tiny.FORMATS.iterdir())
EIGHT = [(turn["speaker"], turn["text"]) for turn in json.loads((tiny.FORMATS / "turns.json").read_text())]


def spoken(path, **options):
    return [
        [(turn["speaker"], " ".join(turn["text"].split())) for turn in conversation["turns"]]
        for conversation in read_conversations(path, **options)
    ]


def sample_text(path):
    return path.read_text(encoding="cp1252" if "excel" in path.name else "utf-8")


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_each_sample_is_the_same_eight_turns_however_it_is_saved(path, tmp_path, monkeypatch):
    assert spoken(path) == [EIGHT]
    text = sample_text(path).replace("\u202f", " ")
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        for line_end in ("\n", "\r\n", "\r"):
            saved = tmp_path / path.name.upper()
            saved.write_bytes(f"{text}\n\n".replace("\n", line_end).encode(encoding))
            assert spoken(saved) == [EIGHT], (encoding, line_end)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(path.read_bytes())))
    assert spoken("-") == [EIGHT]


def test_a_folder_gives_each_files_conversations_and_says_whose_they_are():
    conversations = list(read_conversations(tiny.FORMATS))
    assert [conversation.get("source", conversation["id"]).split(":")[0] for conversation in conversations] == [
        path.name for path in SAMPLES
    ]


def test_times_are_kept():
    def last(name):
        return next(read_conversations(tiny.FORMATS / name))["turns"][-1]

    for name in ("teams.vtt", "zoom.vtt", "whisperx.srt", "whisperx.json"):
        assert (last(name)["start"], last(name)["end"]) == (28, 31.5)
    assert (last("timestamps.txt")["start"], last("whatsapp-ios.txt")["time"]) == ("00:00:28", "14.03.25, 09:08:07")


def clock(seconds, comma="."):
    return f"00:{seconds // 60:02}:{seconds % 60:02}{comma}000"


def as_table(turns, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["Export"], [], ["SPEAKER", " Text "], *turns])
    return text.getvalue()


def as_workbook(turns):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Calls")
    for row in [["Export"], [], ["Author", "Message"], *turns]:
        sheet.append(row)
    book.save(content)
    return content.getvalue()


def as_parquet(turns):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(keyed(turns)), content)
    return content.getvalue()


def keyed(turns, speaker="speaker", text="text"):
    return [{speaker: name, text: words} for name, words in turns]


def each(turns, line):
    return "".join(line(number, *turn) for number, turn in enumerate(turns))


WRITERS = {
    "plain.txt": lambda turns: each(turns, lambda i, name, text: f"{name}: {text}\n"),
    "timed.txt": lambda turns: each(turns, lambda i, name, text: f"[0:{i:02}] {name}: {text}\n\n"),
    "android.txt": lambda turns: each(turns, lambda i, name, text: f"14/03/2025, 21:{i:02} - {name}: {text}\n"),
    "ios.txt": lambda turns: each(turns, lambda i, name, text: f"[3/14/25, 9:{i:02}:00 PM] {name}: {text}\n"),
    "teams.vtt": lambda turns: (
        "WEBVTT\n\n"
        + each(turns, lambda i, name, text: f"{clock(i)} --> {clock(i + 1)}\n<v {name}>{html.escape(text)}</v>\n\n")
    ),
    "zoom.vtt": lambda turns: (
        "WEBVTT\n\n"
        + each(turns, lambda i, name, text: f"{i}\n{clock(i)} --> {clock(i + 1)}\n{name}: {html.escape(text)}\n\n")
    ),
    "a.srt": lambda turns: each(
        turns, lambda i, name, text: f"{i + 1}\n{clock(i, ',')} --> {clock(i + 1, ',')}\n[{name}]: {text}\n\n"
    ),
    "turns.json": lambda turns: json.dumps(keyed(turns), indent=1, ensure_ascii=False),
    "segments.json": lambda turns: json.dumps({"segments": keyed(turns)}),
    "messages.jsonl": lambda turns: json.dumps({"messages": keyed(turns, "name", "content")}),
    "conversations.jsonl": lambda turns: json.dumps({"id": 1, "turns": keyed(turns)}, ensure_ascii=False),
    "turns.jsonl": lambda turns: "\n".join(map(json.dumps, keyed(turns))),
    "comma.csv": lambda turns: as_table(turns, ","),
    "semicolon.csv": lambda turns: as_table(turns, ";"),
    "a.tsv": lambda turns: as_table(turns, "\t"),
    "a.xlsx": as_workbook,
    "a.parquet": as_parquet,
}
WORDS = [
    "NA",
    "None",
    "007",
    "é",
    "€5",
    "Ça",
    "日本語",
    "😀😀",
    '"so"',
    "a,b",
    "x;y",
    "Note:",
    "10:30",
    "<mask>",
    "&",
    "|",
]
TURNS = st.tuples(
    st.sampled_from(["Ann", "Zoë O'Neil", "SPEAKER_01", "Lee, Jo (Sales)", "NA", "田中"]),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(lambda words: " ".join(words) + "."),
)


@pytest.mark.parametrize("name", WRITERS)
@given(turns=st.lists(TURNS, min_size=1, max_size=8))
def test_random_conversations_read_back(tmp_path_factory, name, turns):
    path, content = tmp_path_factory.getbasetemp() / name, WRITERS[name](turns)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    assert spoken(path) == [turns]


@pytest.mark.parametrize("text", ["é", "Zoë", "€€€ £", "😀😀😀😀", "“…”", "ÀÉÎ ÕÜ", "½ × ¾ ±", "ok\x07 é"])
def test_short_or_odd_unicode_is_never_taken_for_anything_else(tmp_path, text):
    for encoding in ("utf-8", "utf-16"):
        (tmp_path / "a.txt").write_bytes(f"A: {text}".encode(encoding))
        assert spoken(tmp_path / "a.txt") == [[("A", text)]], encoding


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_json_lines_longer_than_the_encoding_sample(tmp_path, encoding):
    line = json.dumps({"turns": [{"speaker": "Zoë", "text": "é€" * 3000}]}, ensure_ascii=False, separators=",:")
    (tmp_path / "a.jsonl").write_bytes("\n".join([line] * 200).encode(encoding))
    assert spoken(tmp_path / "a.jsonl") == [[("Zoë", "é€" * 3000)]] * 200


def test_another_encoding_can_be_named(tmp_path):
    (tmp_path / "a.txt").write_bytes("Иван: Привет".encode("cp1251"))
    assert spoken(tmp_path / "a.txt", encoding="cp1251") == [[("Иван", "Привет")]]
