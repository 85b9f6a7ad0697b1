# ruff: noqa: E501
import json
from pathlib import Path

import docx
import pytest

from cept_hf import read_conversations

EXPORTS = Path(__file__).parent / "samples" / "exports"
SAMPLES = [path for path in sorted(EXPORTS.iterdir()) if ".expected" not in path.name]


def spoken(path):
    return [
        [[turn["speaker"], " ".join(turn["text"].split())] for turn in conversation["turns"]]
        for conversation in read_conversations(path)
    ]


def said(path):
    return [f"{speaker}|{text}" for turns in spoken(path) for speaker, text in turns]


def expected(name):
    return json.loads((EXPORTS / f"{Path(name).stem}.expected.json").read_text(encoding="utf-8"))


def sample(name):
    return json.loads((EXPORTS / name).read_text(encoding="utf-8"))


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_each_export_reads_as_stated_however_it_is_saved(path, tmp_path):
    assert spoken(path) == expected(path.name)
    if path.is_file() and path.suffix != ".docx":
        for encoding, line_end in [("utf-8-sig", "\r\n"), ("utf-16", "\r")]:
            text = f"\n{path.read_text(encoding='utf-8')}\n".replace("\n", line_end)
            (tmp_path / path.name).write_bytes(text.encode(encoding))
            assert spoken(tmp_path / path.name) == expected(path.name), encoding


@pytest.mark.parametrize(
    "name", ["amazon-call-analytics.json", "chatgpt-conversations.json", "sharegpt-system.json", "twitter-support.csv"]
)
def test_the_customer_is_known_where_the_format_knows(name):
    assert [turn["role"] for turn in next(read_conversations(EXPORTS / name))["turns"]] == ["customer", "agent"] * 2


def test_deepgram_without_utterances_or_paragraphs():
    value = sample("deepgram.json")
    del value["results"]["utterances"]
    assert spoken(value) == expected("deepgram")
    del value["results"]["channels"][0]["alternatives"][0]["paragraphs"]
    assert spoken(value) == expected("deepgram")


def test_talking_at_once_on_two_channels_cuts_no_sentence_up():
    def channel(label, *words):
        items = [
            {
                "type": "pronunciation",
                "start_time": str(at),
                "end_time": str(at + 0.4),
                "alternatives": [{"content": word}],
            }
            if at is not None
            else {"type": "punctuation", "alternatives": [{"content": word}]}
            for at, word in words
        ]
        return {"channel_label": label, "items": items}

    first = channel("ch_0", (0, "It"), (0.5, "broke"), (None, "."), (1, "Again"), (None, "!"), (3, "Well"), (None, "?"))
    second = channel("ch_1", (1.2, "So"), (2, "sorry"), (None, "."))
    value = {"results": {"transcripts": [], "channel_labels": {"channels": [first, second]}}}
    assert said(value) == ["ch_0|It broke. Again!", "ch_1|So sorry.", "ch_0|Well?"]


def test_azure_lists_one_channel_after_the_other():
    value = sample("azure-batch.json")
    for phrase in value["recognizedPhrases"]:
        phrase["channel"] = phrase.pop("speaker")
    value["recognizedPhrases"].sort(key=lambda phrase: phrase["channel"])
    assert spoken(value) == expected("azure-batch")


def test_the_speech_pipelines_output(tmp_path):
    words = [(" It", 0, 0.4), (" broke.", 0.4, 1), (" Oh", 2, 2.5), (" no.", 2.5, None)]
    value = {"text": " It broke. Oh no.", "chunks": [{"text": text, "timestamp": tuple(at)} for text, *at in words]}
    assert said(value) == said(saved(tmp_path / "a.json", value)) == ["None|It broke.", "None|Oh no."]
    assert said([chunk | {"speaker": index // 2} for index, chunk in enumerate(value["chunks"])]) == [
        "0|It broke.",
        "1|Oh no.",
    ]


def test_a_slack_channels_days_are_one_conversation(tmp_path):
    def message(at, text, **keys):
        return {"type": "message", "ts": str(at), "user": "U1", "text": text, **keys}

    saved(tmp_path / "users.json", [{"id": "U1", "name": "ann", "profile": {"real_name": "Ann Lee"}}])
    saved(
        tmp_path / "help/1970-01-01.json",
        [message(2, "See <https://a.example|this> in <#C1|shop>"), message(1, "<!here>")],
    )
    saved(
        tmp_path / "help/1970-01-02.json", [message(90_000, "Done", user=None, subtype="bot_message", username="Bot")]
    )
    saved(tmp_path / "shop/1970-01-01.json", [message(5, "1 &lt; 2")])
    assert [conversation["id"] for conversation in read_conversations(tmp_path)] == ["help", "shop"]
    assert said(tmp_path) == ["Ann Lee|@here", "Ann Lee|See this in #shop", "Bot|Done", "Ann Lee|1 < 2"]


def test_a_long_messenger_chat_is_put_together_from_its_files(tmp_path):
    value = sample("messenger-text.json")
    liked = {"sender_name": "Tomas Reyl", "timestamp_ms": 1741942990000, "content": "Liked a message"}
    saved(tmp_path / "zoe/message_1.json", value | {"messages": [liked, *value["messages"][:2]]})
    saved(tmp_path / "zoe/message_2.json", value | {"messages": value["messages"][2:]})
    assert spoken(tmp_path) == expected("messenger-text")


def test_zendesk_tickets_keep_internal_notes_out_and_know_the_requester(tmp_path):
    comments = sample("zendesk-comments.json")["comments"]
    note = comments[1] | {"public": False, "body": "Difficult customer"}
    ticket = {
        "id": 7,
        "subject": "Kiln",
        "requester": {"id": 3107, "name": "Nora"},
        "comments": [note, *comments[::-1]],
    }
    [read] = read_conversations(saved(tmp_path / "tickets.jsonl", ticket))
    assert (read["id"], read["subject"]) == (7, "Kiln")
    assert [(turn["speaker"], turn["role"]) for turn in read["turns"]] == [("Nora", "customer"), ("8842", "agent")] * 2


def test_chatgpts_tool_calls_and_empty_chats_are_no_turns():
    [chat] = sample("chatgpt-conversations.json")
    chat["mapping"]["n1"]["message"]["recipient"] = "python"
    empty = {"mapping": {"root": {"message": None, "parent": "root"}}, "current_node": "root"}
    assert [speaker for speaker, _ in spoken([empty, chat])[0]] == ["user", "user", "assistant"]


def test_twitter_threads_survive_pandas_missing_parents_and_loops(tmp_path):
    rows = ["3,A,c,2.0", "2,B,b,1.0", "9,A,x,8.0", "8,B,y,9.0"]
    path = saved(tmp_path / "a.csv", "\n".join(["tweet_id,author_id,text,in_response_to_tweet_id", *rows]))
    first, loop = spoken(path)
    assert first == [["B", "b"], ["A", "c"]] and sorted(loop) == [["A", "x"], ["B", "y"]]


@pytest.mark.parametrize(
    "content",
    [
        "0:0:0.0 --> 0:0:3.5\nAnn Lee\nHi at 10:30\n0:0:3.5 --> 0:0:4.0\nDr. Bob\nNote: yes",
        "Call\n14 March 2025, 9:01\nAnn Lee started transcription\nAnn Lee 0:03\nHi at 10:30\nDr. Bob 1:00:09\nNote: yes",
        "Call-20250314_090112-Aufnahme\nAnn Lee   0:03\nHi at 10:30\nDr. Bob   0:09\nNote: yes\nAnn Lee hat die Transkription beendet",
        "Call\nFri, Mar 14, 2025 9:01AM • 3:41\nSUMMARY KEYWORDS\nkiln\nSPEAKERS\nAnn Lee, Dr. Bob\nAnn Lee  00:03\nHi at 10:30\nDr. Bob  00:09\nNote: yes",
        "Call: weekly - Transcript\nAttendees\nAnn Lee\nTranscript\nAnn Lee: Hi at 10:30\nDr. Bob: Note: yes\nMeeting ended after 00:03:41 👋",
        '00:00:03\tAnn Lee:\tHi at 10:30\n00:00:05\tCy:\tRemoved a 👍 reaction from "Hi"\n00:00:09\tDr. Bob:\tNote: yes',
        "2025-03-14 09:01:07 From Ann Lee To Everyone:\n\tHi at 10:30\n\n2025-03-14 09:01:09 From Dr. Bob to Ann Lee(Privately) : Note: yes",
        "14.03.25, 9:01 nachm. - Ann Lee: Hi at 10:30\n14.03.25, 9:02 nachm. - Ann Lee: <Medien ausgeschlossen>\n14.03.25, 9:03 abends - Dr. Bob: Note: yes",
        "[2025/3/14 下午9:01:00] Ann Lee: Hi at 10:30\n\u200e[2025/3/14 下午9:02:00] Ann Lee: \u200e图像已忽略\n[2025/3/14 下午9:03:00] Dr. Bob: Note: yes",
    ],
    ids=["teams-old", "teams", "teams-de", "otter", "meet", "zoom-cloud", "zoom", "whatsapp-de", "whatsapp-zh"],
)
def test_other_layouts_of_the_same_services(tmp_path, content):
    assert said(saved(tmp_path / "a.txt", content)) == ["Ann Lee|Hi at 10:30", "Dr. Bob|Note: yes"]


def test_a_table_in_word_is_read_as_a_table(tmp_path):
    document = docx.Document()
    document.add_paragraph("Interview")
    table = document.add_table(0, 2)
    for row in [("Speaker", "Text"), ("Ann", "Hi\nthere"), ("Bob", "Yes")]:
        for cell, text in zip(table.add_row().cells, row):
            cell.text = text
    document.save(tmp_path / "a.docx")
    assert said(tmp_path / "a.docx") == ["Ann|Hi there", "Bob|Yes"]


def test_zendesks_stated_role_wins_over_a_private_comment():
    [ticket] = read_conversations(EXPORTS.parent / "misreads" / "zendesk-private-end-user.json")
    assert [(turn["speaker"], turn["role"]) for turn in ticket["turns"]] == [("Bo", "agent"), ("Cy", "customer")]
