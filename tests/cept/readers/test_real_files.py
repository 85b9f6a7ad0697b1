import json

import pytest

from cept_hf import InputError, ReadOptions, read_conversations
from cept_hf.readers import read_labelled


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_conversations(tmp_path / name, **options))

    return write_and_read


def texts(conversations):
    return [[turn["text"] for turn in conversation["turns"]] for conversation in conversations]


def lines(conversations):
    return [f"{turn['speaker']}|{turn['text']}" for conversation in conversations for turn in conversation["turns"]]


def test_interleaved_rows_are_grouped_and_cells_stay_text(read):
    first, second = read(
        "a.csv", "Call ID,Speaker,Text,Gold,Zip\n007,NA,None,JOY,01\n7,B,x,,\n007,B,<Media omitted>,,\n007,B,NA,,"
    )
    assert (first["id"], second["id"]) == ("007", "7")
    assert first["turns"] == [
        {"speaker": "NA", "text": "None", "emotion": "joy", "Zip": "01"},
        {"speaker": "B", "text": "NA", "emotion": None, "Zip": ""},
    ]


def test_a_label_beside_a_probability_is_a_prediction_and_otherwise_known(read):
    [predicted] = read("a.csv", "speaker,text,label,score\nA,x,joy,0.9")
    [known] = read("a.csv", "speaker,text,label,score\nA,x,joy,4")
    assert predicted["turns"] == [{"speaker": "A", "text": "x", "label": "joy", "score": 0.9}]
    assert known["turns"] == [{"speaker": "A", "text": "x", "emotion": "joy", "score": "4"}]


@pytest.mark.parametrize(
    "times",
    [
        ("09:02", "09:01", "09:00"),
        ("10.5", "9", "1"),
        ("00:01", "23:59", "23:58"),
        ("1:00 PM", "11:00 AM", "9:00 AM"),
        ("2025-03-14T09:00:00Z", "2025-03-14T09:30:00+01:00", "2025-03-13"),
        ("01.04.2025 09:00", "31.03.2025 09:00", "02.03.2025 09:00"),
        ("4/1/25 9:00", "3/31/25 9:00", "3/2/25 9:00"),
        ("1 Apr 2025", "March 31 2025", "2 Mar 2025"),
    ],
)
def test_a_newest_first_export_is_turned_round_and_an_oldest_first_one_is_not(read, times):
    rows = [f"{time},A,{text}" for time, text in zip(times, "cba")]
    for order in (rows, rows[::-1]):
        assert texts(read("a.csv", "\n".join(["Timestamp,speaker,text", *order]))) == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("date,time,speaker,text\n2025-03-14,17:00,A,a\n2025-03-15,09:00,A,b", [["a", "b"]]),
        ("time,speaker,text\n2025-03-14 09:01,A,b\n2025-03-14 09:00,A,a\n2025-03-14 09:02,A,c", [["a", "b", "c"]]),
        ("speaker,role,text\nAnn,Manager,a\nBob,Developer,b\nEve,System,c", [["a", "b", "c"]]),
        ("ticket,type,via,kind,body\n1,comment,chat,user,a", [["a"]]),
        ("Transcript,\nspeaker,text\nA,a", [["a"]]),
        ("start,speaker,text\n59:50,A,a\n1:00:05,A,b", [["a", "b"]]),
        ("start,speaker,text\n0:30,A,a\n22:10,A,b", [["a", "b"]]),
        ("utterance_id,speaker,text\n900,A,a\n120,A,b\n500,A,c", [["a", "b", "c"]]),
        ("call,time,text\n1,9:03,c\n1,9:02,b\n1,9:01,a\n2,9:00,e\n2,9:00,d", [["a", "b", "c"], ["d", "e"]]),
        ("chat,session_id,text\nweb,1,a\nweb,2,b", [["a"], ["b"]]),
        ("conversation_id,text,label,score,truncated,source\n1,a,joy,1e-5,False,x\n1,b,joy,1,False,y", [["a"], ["b"]]),
        ('speaker\ttext\nA\t"Great\nB\tb\nA\t27"', [['"Great', "b", '27"']]),
        ("role,text\nsystem,Be kind\nuser,a\nassistant,b", [["a", "b"]]),
        ("speaker,text\nA,'=1", [["'=1"]]),
        ("conversation_id,index,speaker,text\n1,0,A,'=1;'-2", [["=1;-2"]]),
        ("role,content\nuser,a\nsystem,b", [["a", "b"]]),
        ("Sender Type,text\ncustomer,a\nsystem,Transferred\nagent,b", [["a", "b"]]),
        ("time,text\n2025-11-02T01:58:00-04:00,a\n2025-11-02T01:02:00-05:00,b", [["a", "b"]]),
        ("team_id,speaker,text\n1,A,a\n2,B,b\n1,A,c\n3,B,d", [["a", "b", "c", "d"]]),
        ("turn,speaker,text\n10,A,b\n9,A,a", [["a", "b"]]),
        ("ticket,speaker,text\n1,A,a\n,B,b\n2,A,c\n,B,d", [["a", "b"], ["c", "d"]]),
        ("id,speaker,text\n1,A,a\n1,B,b\n2,A,c", [["a", "b"], ["c"]]),
        ("id,speaker,text\n1,A,a\n2,B,b", [["a", "b"]]),
        ("user_id,speaker,text\n7,A,a\n8,B,b\n7,A,c", [["a", "b", "c"]]),
        ("sep=;\nspeaker;text\nA;a, b, c\n;\nspeaker;text\nB;d", [["a, b, c", "d"]]),
        ('speaker\ttext\nA\t"Hi" she said\nB\tb', [['"Hi" she said', "b"]]),
    ],
)
def test_tables_as_people_save_them(read, content, expected):
    assert texts(read("a.csv", content)) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Call with Acme\nDate: 14 March\n\nAnn: Hi\nBob: Yes", ["Ann|Hi", "Bob|Yes"]),
        (
            "Ann: Look\nhere is what I found: a bug\nhttps://x.example\nat 10:30",
            ["Ann|Look here is what I found: a bug https://x.example at 10:30"],
        ),
        ("[0:01] Ann: Read this\nNote: late\n[0:05] Bob: Ok", ["Ann|Read this Note: late", "Bob|Ok"]),
        ("support agent:Hi\n**Bob:** Yes\nDr. Jo Lee : No", ["support agent|Hi", "Bob|Yes", "Dr. Jo Lee|No"]),
        ("Ann Lee  0:03\nHi there\n\nBob (0:09): Yes", ["Ann Lee|Hi there", "Bob|Yes"]),
        ("Ann: Hi\n\x1b[32mAnn: Yes\x1b[0m", ["Ann|Hi", "Ann|Yes"]),
        ("3/14/25, 9:01 - Ann: Hi\n3/14/25,\xa09:02\xa0-\xa0Bob:\xa0Yes", ["Ann|Hi", "Bob|Yes"]),
        ("Ann: Hi\nSupport agent: Yes\nJo's iPhone: No", ["Ann|Hi", "Support agent|Yes", "Jo's iPhone|No"]),
        ("Ann: Hi\nError: 504\nBob: Oh", ["Ann|Hi Error: 504", "Bob|Oh"]),
        ("Ann: Your name, date, message\nBob: No, no, no", ["Ann|Your name, date, message", "Bob|No, no, no"]),
        ("14/03/2025 10:00 Call with Acme\nAnn: Hi\nBob: Yes", ["Ann|Hi", "Bob|Yes"]),
        ("[0:01] Ann: Hi\n[0:02] Bob: Yes\nAnn: No\n(0:04) *** Ann left ***", ["Ann|Hi", "Bob|Yes", "Ann|No"]),
        (
            "09:01:07 From Ann to Everyone:\n\tHi\n09:01:09 From Ann to Bob(Direct Message):\n\tYes",
            ["Ann|Hi", "Ann|Yes"],
        ),
        ("[Ann Lee] 09:01:07\nHi\n\n[Bob] 09:01:09\nYes", ["Ann Lee|Hi", "Bob|Yes"]),
        ("Ann: Faults:\n1. Price: high\n2. Box: torn\nBob: Oh", ["Ann|Faults: 1. Price: high 2. Box: torn", "Bob|Oh"]),
        ("Ticket: 4471\n- Ann: Hi\n- Bob: Yes\n--- Chat ended ---", ["Ann|Hi", "Bob|Yes"]),
        (
            "Ann: Hi?\nBob: Lost.\nCarrier: DHL\nFix it!\nAnn: Oh.\nBob: So.\nChat Agent 2: Hi!",
            ["Ann|Hi?", "Bob|Lost. Carrier: DHL Fix it!", "Ann|Oh.", "Bob|So.", "Chat Agent 2|Hi!"],
        ),
        ("Ticket: 12\nAnn: Which?\nBob: This\n\nTicket: 12\nAnn: Ok", ["Ann|Which?", "Bob|This Ticket: 12", "Ann|Ok"]),
        ("Ann: How many?\nBob: 3", ["Ann|How many?", "Bob|3"]),
        ("Ann: Thanks\nsee you:)\nBob: Ticket 12\nAnn: ok", ["Ann|Thanks see you:)", "Bob|Ticket 12", "Ann|ok"]),
        ("Sam (Sales): Hi\nSam (Support): Yes", ["Sam (Sales)|Hi", "Sam (Support)|Yes"]),
        ("Ann: One\n\nTwo\nBob: Three\n\nFour", ["Ann|One Two", "Bob|Three Four"]),
        ("[Fri 9:01 AM] Ann: Hi\nMar 14, 2025 9:02 AM Bob: Yes\nCy (3/14 9:03): No", ["Ann|Hi", "Bob|Yes", "Cy|No"]),
        ("[3/14/25, 9:03:00] Bob: It is broken! \u200eimage omitted", ["Bob|It is broken!"]),
        ("Ann: I sent it twice (file attached)", ["Ann|I sent it twice (file attached)"]),
        ("Hi there\nWarning: hot\nOuch", ["None|Hi there", "None|Warning: hot", "None|Ouch"]),
        (
            '3/14/25, 9:00 - Ann changed the subject to "Plan: B"\n3/14/25, 9:01 - Ann: <Media omitted>\n'
            "3/14/25, 9:02 - Ann: One\nBob: two <This message was edited>\n[3/14/25, 9:03:00] Bob: \u200eimage omitted",
            ["Ann|One\nBob: two"],
        ),
    ],
)
def test_text_files_as_people_type_them(read, content, expected):
    assert lines(read("a.txt", content)) == expected


@pytest.mark.parametrize(
    "heading", ["Conversation {}:", "\n=== Ticket #{} ===", "-----\nCall {}: refund\n", "Chat ID: {}"]
)
def test_headings_start_conversations(read, heading):
    content = f"{heading.format(1)}\nAnn: a\nBob: b\n{heading.format(2)}\nAnn: c\nBob: d"
    assert texts(read("a.txt", content)) == [["a", "b"], ["c", "d"]]


def test_cues_that_continue_a_sentence_are_joined(read):
    cues = [(0, "Ann: I think that"), (2, "Ann: it <i>broke</i>."), (4, "Ann: Well"), (6, "Bob: so"), (20, "Bob: yes")]
    content = "".join(f"1\n00:00:{at:02},000 --> 00:00:{at + 2:02},000\n{text}\n\n" for at, text in cues)
    [conversation] = read("a.srt", content)
    assert [tuple(turn.values()) for turn in conversation["turns"]] == [
        ("Ann", "I think that it broke.", 0, 4),
        ("Ann", "Well", 4, 6),
        ("Bob", "so", 6, 8),
        ("Bob", "yes", 20, 22),
    ]


@pytest.mark.parametrize("key", ["messages", "data"])
def test_a_table_wrapped_in_json_is_still_grouped(read, key):
    rows = [{"conversation_id": number, "speaker": "A", "text": text} for number, text in zip([1, 2, 1], "abc")]
    assert texts(read("a.json", json.dumps({key: rows}))) == [["a", "c"], ["b"]]


def test_chat_logs_keep_what_people_and_the_assistant_said(read):
    messages = [
        {"role": "system", "content": "Be kind"},
        {"role": "user", "name": "Ann", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": [{}]},
        {"role": "tool", "name": "search", "content": "{}"},
        {"role": "assistant", "content": "Hello"},
    ]
    assert lines(read("a.jsonl", json.dumps({"messages": messages}))) == ["Ann|Hi", "assistant|Hello"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", " \n", "it is empty"),
        ("a.csv", "speaker,text\n", "no turns"),
        ("a.csv", 'speaker,text\nA,ok\nB,"open\nA,more', "line 3: .*Close each quoted cell"),
        ("a.csv", "speaker,text\nA,one, two", "line 2 has more cells"),
        ("a.csv", "ticket,speaker,text\n1,A,a\n1,B,b\n,A,c", "line 4 has no ticket"),
        ("a.json", '[\n{"text": "a"},\n]', "line [23], column"),
        ("a.json", "[" * 100_000, "nested over 32"),
        ("a.jsonl", '{"turns": [{"text": "a", "x": ' + "[" * 40 + "]" * 40 + "}]}", "line 1: .*nested over 32"),
        ("a.jsonl", '{"turns": [{"text": "a"}]}\n{"turns": [{"text": "a"}, {"speaker": "B"}]}', "line 2: turn 1"),
        ("a.jsonl", '{"turns": []}', "line 1: it holds no turns"),
        ("a.txt", "A: ok\nB: " + "x" * 100_001, "line 2: .*limit of 100,000"),
        ("a.vtt", "WEBVTT\n\n00:01 --> 00:02\nA: Hi", "line 3: .*no pair of times"),
        ("a.jsonl", '{"text": "a"}\n{"message": "b"}', 'line 2 has no "text"'),
        ("a.csv", "speaker,text,triggers\nA,<Media omitted>,\nB,b,\nA,c,1", "line 2 is no turn"),
        ("a.srt", "1\n99999999999999:00:00,000 --> 0:00:01,000\nHi", "line 2: .*no pair of times"),
        ("a.xlsx", "text", "no workbook"),
        ("a.parquet", "text", "no Parquet file"),
        ("a.txt", b"%PDF-1.7", "a PDF"),
        ("a.txt", b"A: \x81\x8d\x00\xff", "encoding="),
        ("a.wav", b"RIFF\x24\0\0\0WAVEfmt ", "a recording.*whisperx FILE --diarize"),
        ("a.m4a", b"\0\0\0\x20ftypM4A ", "a recording"),
        ("a.zip", b"PK\3\4", "an archive"),
        ("a.html", "<!DOCTYPE html>", "as JSON or text"),
        ("a.docx", "text", "no Word file"),
        ("a.json", '{"mapping": {"a": {"message": {"id": 1}}}, "current_node": "a"}', "ChatGPT.*no 'author'"),
        ("a.srt", "1\n" + "1" * 40_000, "no turns"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named_with_the_place_and_the_fix(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(name, content)


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["Ann: No.", "Ann: No.", "Bob: 42"], ["Ann|No.", "Ann|No.", "Bob|42"]),
        (
            ["[Ann] Well,\nno.", "[laughs] Really.", "[MUSIC PLAYING] Oh."],
            ["Ann|Well, no.", "Ann|[laughs] Really.", "Ann|[MUSIC PLAYING] Oh."],
        ),
        (["- Ann: Late?\n- Yes."], ["Ann|Late?", "None|Yes."]),
        (
            ["<v Ann>Look.\nBob: he said.</v>", "<v Bob>A &amp; B.</v> <v Cy>Oh.</v>"],
            ["Ann|Look. Bob: he said.", "Bob|A & B.", "Cy|Oh."],
        ),
        (["<v Ann>Hi.\n\nNOTE checked\nby Jo", "<v Bob>Yes."], ["Ann|Hi.", "Bob|Yes."]),
    ],
)
def test_who_speaks_in_subtitles(read, cues, expected):
    content = "".join(f"\ncue-{at}\n00:0{at}.000 --> 00:0{at + 1}.000 line:0\n{cue}\n" for at, cue in enumerate(cues))
    assert lines(read("a.vtt", f"WEBVTT\n{content}")) == expected


def test_a_tables_role_column_is_kept_under_one_name(read):
    [named] = read("a.csv", "Author,Author Role,text\nTom,Agent,a\nZoe,End-user,b")
    assert named["turns"][1] == {"speaker": "Zoe", "text": "b", "role": "End-user"}


def test_a_label_column_is_known_only_if_it_holds_emotions_or_the_user_says_so(read, tmp_path):
    def known(conversations):
        return [turn.get("emotion") for conversation in conversations for turn in conversation["turns"]]

    assert known(read("a.csv", "text,label\na,Happy\nb,impatient")) == ["happy", "impatient"]
    topics = "text,label\na,billing\nb,other"
    assert known(read("a.csv", topics)) == [None, None]
    assert known(read("a.csv", topics, emotion_column="label")) == ["billing", "other"]
    assert known(read_labelled(tmp_path / "a.csv", ReadOptions())) == ["billing", "other"]


def test_a_late_accent_still_decides_the_encoding(read):
    content = "text\n" + f"{'a' * 999}\n" * 1100 + "Zoë’s"
    assert texts(read("a.csv", content.encode("cp1252")))[0][-1] == "Zoë’s"
