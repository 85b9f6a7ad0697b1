# ruff: noqa: E501
"""Records that are not one turn each: exchanges, histories, whole chats, nested replies, tickets and mail."""

import ast
import csv
import io
import json
import re
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cept_hf import InputError, ReadOptions, read_conversations
from cept_hf.readers import Rejected, input_files, readings

MISREADS = Path(__file__).parent / "samples" / "misreads"
EXPORTS = MISREADS.with_name("exports")


def said(data, **options):
    return " // ".join(
        " / ".join(f"{turn['speaker']}|{' '.join(turn['text'].split())}" for turn in conversation["turns"])
        for conversation in read_conversations(data, **options)
    )


def account_of(path):
    [(_, account, items)] = readings(input_files([path]), ReadOptions())
    return list(items), account


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        if name.endswith(".csv") and not isinstance(content, str):
            csv.writer(text := io.StringIO()).writerows(content)
            content = text.getvalue()
        elif not isinstance(content, str):
            content = "\n".join(map(json.dumps, content)) if name.endswith(".jsonl") else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return save


RIGHT = {
    "azure-same-on-both-channels.json": "None|Where is my parcel? / None|We lost it. / None|That is outrageous!",
    "chatgpt-entity.json": "user|Which shop lost it? / assistant|I am sorry, Acme Post lost it. See their form.",
    "cp1250.csv": "Anna|Jestem wściekła, żądam zwrotu pieniędzy! / Agent|Przepraszam",
    "cp1251.txt": "Агент|Здравствуйте, чем помочь? / Анна|Это просто безобразие, верните деньги! / Агент|Извините.",
    "discord-reverse.txt": "cy|Where is my parcel? / bo|We lost it. / cy|That is outrageous!",
    "last-para.txt": "Agent|How can I help? / Ann|When does my order ship? / Agent|It ships next month. / Ann|Thanks for checking. But that is outrageous, and I am cancelling my account today!",
    "lower-you.txt": "bot|Hello, how can I help? / you|my order is late / bot|It ships next month. / you|this is outrageous / bot|sorry / sam|hi / bot|x",
    "sharegpt-variants.jsonl": "human|Hi / gpt|I'm sorry. // human|Hi / gpt|Yes // human|Hi / gpt|Sorry, no.",
    "speaker-digit.txt": "Speaker 1|Hello there. / Speaker 2|20 minutes I waited, outrageous! / Speaker 1|Sorry. / Speaker 2|Fine.",
    "teams-speech-dropped.txt": "Cy Ng|I am furious that the manager left the meeting / Bo Li|Sorry. / Cy Ng|Cy Ng here again, I want the transcript of this call.",
    "telegram-same-name.json": "Alex|Lovely! / Alex (2)|Awful.",
    "ticket-title.txt": "Agent|It ships next month. / Customer|This is outrageous! // Agent|Yes, I have refunded you. / Customer|Thanks, lovely!",
    "two-users.csv": "customer|This is outrageous! / agent|Have a lovely day! // customer|Where is it? / agent|Tomorrow.",
    "wrap-colon.txt": "Agent|How can I help? / Ann|I have two complaints. First: the parcel was late. Second: it was broken, which is outrageous! / Agent|Sorry. / Ann|Fine.",
    "wrap-honestly.txt": "Agent|How can I help? / Ann|My parcel never came. Honestly: this is the worst service ever! / Agent|Sorry. / Ann|Fine.",
    "zendesk-chat.json": "Cy|Where is my parcel? / Bo|We lost it. / Cy|That is outrageous!",
    "zendesk-ticket-without-comments.json": "Cy|It broke. // Cy|It broke. // Cy|Hello?",
    "zones.csv": "Cy|One / Bo|Two / Cy|Three",
    "zones-gmt.csv": "Cy|One / Bo|Two / Cy|Three",
    "zoom-colon.txt": "Cy|Where is it? / Bo (pronouns: he/him)|We lost it. / Cy|Outrageous!",
}  # fmt: skip
ADVISED = ["fireflies.json", "genesys-transcript.json", "gong-transcript.json", "livechat-archives.json"]
UNNAMED = "elevenlabs.json gong-text.txt kakaotalk-ios.txt legacy-encoding.srt line-chat.txt rasa-tracker.json rev-paragraphs.txt twilio-messages.json"


def expected(name):
    conversations = json.loads((MISREADS / name).with_suffix(".expected.json").read_text(encoding="utf-8"))
    return " // ".join(" / ".join(map("|".join, turns)) for turns in conversations)


@pytest.mark.parametrize("name", [*RIGHT, *UNNAMED.split()])
def test_files_in_which_text_could_be_lost_moved_or_garbled(name):
    assert said(MISREADS / name) == (RIGHT.get(name) or expected(name))


def test_speech_that_sounds_like_messengers_notices_stays():
    assert "Cy|Ugh Bo left the group. / Cy|Great. Nobody even liked a message / Cy|I never liked a message" in said(
        MISREADS / "messenger.json"
    )


@pytest.mark.parametrize("name", ADVISED)
def test_a_refusal_shows_the_paths_that_read_nested_json(name):
    with pytest.raises(InputError, match="Text stands at") as refusal:
        said(MISREADS / name)
    options = {key: ast.literal_eval(value) for key, value in re.findall(r"(\w+)=('.*?')", str(refusal.value))}
    # LiveChat's events name their authors by id.
    named = said(MISREADS / name, **options).replace("c-1|", "Ilse Varga|").replace("help@example.com", "Tobin Reyes")
    assert named == expected(name)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("google-speech.json", "No speaker is named beside it"),
        ("speechmatics.json", "not a conversation"),
        ("ticket-no-first.txt", "line 4: another conversation may start here"),
        ("imessage.txt", r"'Me', '\+15550100900'.*speaker_names="),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        said(MISREADS / name)


def test_names_that_stand_alone_can_be_listed():
    assert said(MISREADS / "imessage.txt", speaker_names=["Me", "+15550100900"]) == expected("imessage.txt")


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("zendesk-paged.json", "one page of several"),
        ("slack-history-page.json", "one page of several"),
        ("cp1251.txt", "read as cp1251"),
        ("mixed-enc.csv", "not Unicode, and was read as"),
        ("utf8-one-bad-byte.txt", "not Unicode, and was read as"),
        ("wrap-colon.txt", None),
    ],
)
def test_a_page_or_a_guessed_encoding_is_said(name, warning, caplog):
    said(MISREADS / name)
    assert warning in caplog.text if warning else "Unicode" not in caplog.text


def chat(*texts, system=True):
    turns = [{"role": ["user", "assistant"][index % 2], "content": text} for index, text in enumerate(texts)]
    return [{"role": "system", "content": "Be kind."}] * system + turns


def completion(text):
    return {"id": "x", "choices": [{"index": 0, "message": {"role": "assistant", "content": text}}]}


def langchain(kind, text):
    return {
        "lc": 1,
        "type": "constructor",
        "id": ["langchain", "schema", f"{kind}Message"],
        "kwargs": {"content": text},
    }


def trace(number, question, answer, **keys):
    time = f"2025-03-04T09:4{number}:00Z"
    return {"id": f"t{number}", "timestamp": time, "name": "chat", "sessionId": "s", "input": question, "output": answer} | keys  # fmt: skip


Q1, A1, Q2, A2 = "Where is it?", "No idea.", "You are useless!", "I am sorry."
TALK = f"user|{Q1} / assistant|{A1} / user|{Q2} / assistant|{A2}"
OTHER = "user|Hello. / assistant|Good day."
TRACES = [trace(2, Q2, A2), trace(1, Q1, A1)]
SALESFORCE = '<p align="center">Chat Started: Tuesday, March 04, 2025, 09:41:05 (+0000)</p><p align="center">Chat Origin: Web</p><p align="center">Agent Bo L</p>( 4s ) Cy: It&#39;s late.<br>Very late!<br>( 1m 2s ) Bo L: Sorry.<br>'
REPLY = "Outrageous!\n\nAm 04.03.2025 um 10:47 schrieb Bo <bo@example.com>:\n> Six weeks."
KINDS = {
    "exchange.csv": ([["conversation_id", "User Message", "Bot Response"], [1, Q1, A1], [1, Q2, A2]], TALK),
    "user-and-bot.csv": ([["user", "bot"], [Q1, A1], [Q2, A2]], TALK),
    "exchange-by-user.jsonl": ([{"user_id": u, "prompt": q, "completion": a} for u, q, a in [(1, Q1, A1), (2, "Hello.", "Good day."), (1, Q2, A2)]], f"{TALK} // {OTHER}"),
    "exchanges-listed.json": ({"id": 1, "turns": [{"user": Q1, "assistant": A1}, {"user": Q2, "assistant": A2}]}, TALK),
    "unanswered.csv": ([["session", "question", "answer"], [1, Q1, ""], [1, Q1, A1]], f"user|{Q1} / user|{Q1} / assistant|{A1}"),
    "reply-is-an-id.csv": ([["speaker", "text", "reply"], ["A", Q1, ""], ["B", A1, "1"]], f"A|{Q1} / B|{A1}"),
    "requests-without-ids.jsonl": ([{"request": {"messages": m}, "response": completion(a)} for m, a in [(chat(Q1), A1), (chat("Hello."), "Good day."), (chat(Q1, A1, Q2), A2)]], f"{TALK} // {OTHER}"),
    "growing.jsonl": ([{"chat_id": c, "messages": m} for c, m in [(1, chat(Q1, A1)), (2, chat("Hello.", "Good day.")), (1, chat(Q1, A1, Q2, A2))]], f"{TALK} // {OTHER}"),
    "same-answer-twice.jsonl": ([{"chat_id": 1, "messages": chat(Q1, A1, Q1, A1, Q2)[:end]} for end in (2, 4, 6)], f"user|{Q1} / assistant|{A1} / " * 2 + f"user|{Q2}"),
    "window.jsonl": ([{"session_id": 1, "messages": m, "response": a} for m, a in [(chat(Q1), A1), (chat(Q1, A1, Q2), A2), (chat(Q2, A2, "Hello."), "Good day.")]], f"{TALK} / {OTHER}"),
    "answer-restyled.jsonl": ([{"session_id": 1, "messages": m, "response": a} for m, a in [(chat(Q1), A1), (chat(Q1, f"**{A1}**", Q2), A2)]], TALK),
    "tool-loop.jsonl": ([{"session_id": 1, "messages": chat(Q1), "response": completion(None)}, {"session_id": 1, "messages": [*chat(Q1), {"role": "tool", "content": "404"}], "response": completion(A1)}], f"user|{Q1} / assistant|{A1}"),
    "messages-in-a-cell.csv": ([["id", "messages"], [1, json.dumps(chat(Q1, A1, Q2, A2))], [2, json.dumps(chat("Hello.", "Good day."))]], f"{TALK} // {OTHER}"),
    "langfuse-api.json": ({"data": TRACES, "meta": {"page": 1, "totalPages": 1}}, TALK),
    "langfuse-session.json": ({"id": "s", "traces": TRACES}, TALK),
    "langfuse-trace.json": ({"trace": trace(1, {"args": [Q1], "kwargs": {}}, {"answer": A1}), "observations": []}, f"user|{Q1} / assistant|{A1}"),
    "langfuse-histories.json": ([trace(2, chat(Q1, A1, Q2), {"role": "assistant", "content": A2}), trace(1, {"messages": chat(Q1)}, A1)], TALK),
    "langfuse-graph.json": ([trace(n, {"messages": [{"type": "human", "content": texts[-2]}]}, {"messages": [{"type": ["human", "ai"][i % 2], "content": t} for i, t in enumerate(texts)]}) for n, texts in [(1, [Q1, A1]), (2, [Q1, A1, Q2, A2])]], TALK),
    "langfuse-no-session.jsonl": ([trace(1, Q1, A1, sessionId=None), trace(2, "Hello.", "Good day.", sessionId=None)], f"user|{Q1} / assistant|{A1} // {OTHER}"),
    "langfuse-steps.jsonl": ([trace(1, Q1, A1, traceId="a", parentObservationId=None), trace(2, "Look it up.", "Not found.", traceId="a", parentObservationId="t1")], f"user|{Q1} / assistant|{A1}"),
    "langfuse.csv": ([list(TRACES[0]), trace(2, json.dumps({"question": Q2}), json.dumps(A2)).values(), trace(1, json.dumps(Q1), A1).values()], TALK),
    "langchain-dicts.json": ([{"type": kind, "data": {"content": text, "type": kind, "name": None}} for kind, text in [("system", "Be kind."), ("human", Q1), ("ai", A1)]], f"human|{Q1} / ai|{A1}"),
    "langchain-dumps.json": ([langchain("Human", Q1), langchain("Tool", "404"), langchain("AI", [{"type": "text", "text": A1}])], f"human|{Q1} / ai|{A1}"),
    "gemini.json": ({"contents": [{"role": "user", "parts": [{"text": Q1}]}, {"role": "model", "parts": [{"text": "Hmm.", "thought": True}, {"text": A1}]}]}, f"user|{Q1} / model|{A1}"),
    "claude.json": ([{"uuid": "e", "chat_messages": []}, {"uuid": "c", "chat_messages": [
        {"uuid": "1", "parent_message_uuid": "0", "sender": "human", "text": "", "content": [{"type": "text", "text": Q1}]},
        {"uuid": "2", "parent_message_uuid": "1", "sender": "assistant", "text": "First try."},
        {"uuid": "3", "parent_message_uuid": "1", "sender": "assistant", "text": f"Hmm. {A1}", "content": [{"type": "thinking", "thinking": "Hmm."}, {"type": "tool_result", "content": [{"type": "text", "text": "404"}]}, {"type": "text", "text": A1}]}]}], f"human|{Q1} / assistant|{A1}"),
    "salesforce.csv": ([["Id", "Name", "CaseId", "Body"], ["570a", "0001", "", SALESFORCE], ["570b", "0002", "500x", ""], ["570c", "0003", "500y", SALESFORCE]], "Cy|It's late. Very late! / Bo L|Sorry. // Cy|It's late. Very late! / Bo L|Sorry."),
    "salesforce.json": ({"totalSize": 1, "done": True, "records": [{"attributes": {"type": "LiveChatTranscript"}, "Id": "570a", "Body": SALESFORCE}]}, "Cy|It's late. Very late! / Bo L|Sorry."),
    "salesforce.txt": ("Chat Started: Tuesday\nAgent Bot\n( 1s ) Bot: Hi.\n( 3s ) Cy: Agent please\nChat Started: Tuesday\nChat Transferred From Bot To Bo L\n( 1h 0m 4s ) Bo L: Yes?", "Bot|Hi. / Cy|Agent please / Bo L|Yes?"),
    "chat-on-one-line.csv": ([["id", "transcript"], [1, f"Customer: {Q1} | Agent: {A1}"], [2, f"Customer: {Q2} Agent: {A2}"]], f"Customer|{Q1} / Agent|{A1} // Customer|{Q2} / Agent|{A2}"),
    "chat-in-a-record.jsonl": ([{"id": 1, "transcript": f"Cy: {Q1}\nBo: {A1}\nCy: {Q2}"}], f"Cy|{Q1} / Bo|{A1} / Cy|{Q2}"),
    "form.csv": ([["ticket", "author", "body"], [1, "Cy", "Product: loom\nProblem: late"]], "Cy|Product: loom Problem: late"),
    "issue.json": ({"number": 4, "user": {"login": "cy"}, "body": Q1, "comments": [{"user": {"login": "bo"}, "body": A1, "replies": [{"user": {"login": "cy"}, "body": Q2}]}]}, f"cy|{Q1} / bo|{A1} / cy|{Q2}"),
    "ticket.json": ({"tickets": [{"id": 4, "requester": "Cy", "description": Q1, "replies": [{"author": "Bo", "message": A1}]}]}, f"Cy|{Q1} / Bo|{A1}"),
    "freshdesk-list.json": ([{"user_id": 7, "incoming": True, "private": False, "ticket_id": 1, "created_at": "2025", "body": f"<div>{Q2}</div><div>On Tue, 4 Mar at 9:41 AM, Bo &lt;bo@example.com&gt; wrote:</div><blockquote>{A1}</blockquote>"}], f"7|{Q2}"),
    "freshdesk-new.jsonl": ([{"id": 1, "subject": "Late", "requester_id": 7, "requester": {"name": "Cy"}, "description_text": Q1, "conversations": []}], f"Cy|{Q1}"),
    "intercom-list.json": ({"type": "conversation.list", "conversations": [{"id": 1, "source": {"body": f"<p>{Q1}</p>", "author": {"type": "lead", "id": "5b", "name": None}}, "conversation_parts": {"conversation_parts": [{"part_type": "assignment", "body": f"<p>{A1}</p>", "author": {"type": "bot", "name": "Fin"}}]}}]}, f"5b|{Q1} / Fin|{A1}"),
    "connect.json": ({"Transcript": [{"AbsoluteTime": "2", "Type": "MESSAGE", "ParticipantRole": "CUSTOMER", "DisplayName": "Cy", "Content": Q2}, {"AbsoluteTime": "1", "Type": "MESSAGE", "ParticipantRole": "SYSTEM", "DisplayName": "BOT", "Content": json.dumps({"templateType": "ListPicker", "data": {"content": {"title": "Pick one."}}})}]}, f"BOT|Pick one. / Cy|{Q2}"),
    "sms.csv": ([["from", "to", "body", "status"], ["+1", "+9", Q1, ""], ["+2", "+9", "Hello.", ""], ["+9", "+1", "Lost.", "failed"], ["+9", "+1", A1, ""]], f"+1|{Q1} / +9|{A1} // +2|Hello."),
    "notes.csv": ([["Ticket ID", "Author", "Public", "Body"], [1, "Cy", "TRUE", Q1], [1, "Bo", "FALSE", "A pain."]], f"Cy|{Q1}"),
    "curt-bot.csv": ([["session", "message", "response"], [1, "where is it", "no idea"]], "user|where is it / assistant|no idea"),
    "langchain-sql.csv": ([["session_id", "message"], *([1, json.dumps({"type": k, "data": {"content": t}})] for k, t in [("human", Q1), ("ai", A1)])], f"user|{Q1} / assistant|{A1}"),
    "flag.csv": ([["ticket", "is_agent", "text"], [1, "FALSE", Q1], [1, "TRUE", A1]], f"customer|{Q1} / agent|{A1}"),
    "who-rang.csv": ([["call", "direction", "speaker", "text"], [1, "inbound", "A", Q1], [2, "outbound", "B", A1]], f"A|{Q1} // B|{A1}"),
    "german-reply.csv": ([["author", "body"], ["Bo", "Six weeks."], ["Cy", REPLY]], "Bo|Six weeks. / Cy|Outrageous!"),
    "pasted-thread.txt": (REPLY, "Bo|Six weeks. / None|Outrageous!"),
}  # fmt: skip


@pytest.mark.parametrize("name", KINDS)
def test_a_record_is_not_always_a_turn(saved, name):
    content, right = KINDS[name]
    assert said(saved(name, content)) == right


@pytest.mark.parametrize(
    ("rows", "advice", "right"),
    [
        ([["text", "Antwort"], [Q1, A1], [Q2, A2]], "answer_column='Antwort'", TALK),
        ([["text", "Written by"], [Q1, "Cy"], [A1, "Bo"]], "speaker_column='Written by'", f"Cy|{Q1} / Bo|{A1}"),
        ([["speaker", "text", "Wann"], ["B", A1, "2025-03-04 09:02"], ["A", Q1, "2025-03-04 09:01"]], "time_column='Wann'", f"A|{Q1} / B|{A1}"),
        ([["input", "output"], [json.dumps({"frage": Q1}), A1]], "text_column='input.frage'", f"user|{Q1} / assistant|{A1}"),
    ],
)  # fmt: skip
def test_a_column_that_may_matter_is_never_passed_over(saved, rows, advice, right):
    with pytest.raises(InputError, match=re.escape(advice)):
        said(saved("a.csv", rows))
    keyword, value = advice.split("=")
    assert said(saved("a.csv", rows), **{keyword: ast.literal_eval(value)}) == right


def test_column_flags_are_paths(saved):
    items = [{"author": {"name": name}, "payload": {"words": text}} for name, text in [("Cy", Q1), ("Bo", A1)]]
    path = saved("a.jsonl", [{"meta": {"ref": "R7"}, "parts": {"items": items}}])
    paths = {"turns": "parts.items", "speaker_column": "author.name", "text_column": "payload.words"}
    assert said(path, **paths) == f"Cy|{Q1} / Bo|{A1}"
    assert next(read_conversations(path, id_column="meta.ref", **paths))["id"] == "R7"
    for wrong, message in [("parts.item", "leads to no list.*parts.items"), ("parts..", "no path")]:
        with pytest.raises(InputError, match=message):
            said(path, turns=wrong)


def test_slack_is_split_by_thread_across_its_days(tmp_path):
    (tmp_path / "help").mkdir()
    for day, messages in enumerate([[(1, "a", "1"), (2, "b", None), (3, "c", "3")], [(90_000, "d", "1")]], 1):
        items = [
            {"type": "message", "user": "U", "ts": str(at), "text": text, "thread_ts": ts} for at, text, ts in messages
        ]
        (tmp_path / "help" / f"1970-01-0{day}.json").write_text(json.dumps(items))
    assert said(tmp_path, id_column="thread_ts") == "U|a / U|d // U|b // U|c"


@pytest.mark.parametrize("name", ["freshdesk-ticket.json", "intercom-conversation.json", "amazon-connect-chat.json", "twilio-log.csv"])  # fmt: skip
def test_help_desks_say_who_the_customer_is(name):
    roles = [turn["role"] for turn in next(read_conversations(EXPORTS / name))["turns"]]
    assert roles == ["customer", "agent", "customer", "agent", "customer"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("It broke.\n\nKind regards,\nCy Ng\nAcme Ltd.\n+1 555 0100\n\nSent from my iPhone", "It broke."),
        ("It broke.\n-- \nCy\nThis mail is confidential and for its recipient.", "It broke."),
        ("It broke.\nThanks,\nCy\nP.S. I am furious!", "It broke. P.S. I am furious!"),
        ("Hello\nThanks, but that is outrageous\n- it broke\n- it is late", None),
        ("Hello\nThanks", None),
        ("From: London\nTo: Paris\nDate: 3 March 2025", None),
        ("On Monday 3 March 2025 at 9:00 I rang you.\n>:( Nobody came", None),
        ("On Tue, Mar 4, 2025 at 9:41 AM Bo Li <\nbo@example.com> wrote:\n> Six weeks.\nOutrageous!", "Outrageous!"),
        ("No!\n-----Original Message-----\nFrom: Bo Li\nSent: 4 March 2025 10:47\nTo: Cy\nSubject: Late\n\nSix weeks.", "No!"),
        ("<html><style>p {color: red}</style><body><p>Fish &amp; <b>chips</b></p></body></html>", "Fish & chips"),
        ("Is 1 <b and b> 2? Use <mask>.", None),
    ],
)  # fmt: skip
def test_quotations_signatures_and_html_are_not_the_speakers_words(body, words):
    assert said([{"author": "Cy", "body": body}]) == f"Cy|{words or ' '.join(body.split())}"


def mail(sender, hour, body, subtype="plain", **headers):
    message = EmailMessage()
    for field, value in {"From": sender, "Date": f"Tue, 04 Mar 2025 {hour}:00:00 +0000", **headers}.items():
        message[field.replace("_", "-")] = value
    message.set_content(body, subtype=subtype, charset="iso-8859-1", cte="quoted-printable")
    return message


def test_a_threads_mails_are_one_conversation_in_a_mailbox_and_in_a_folder(tmp_path):
    zoe, bo = "Zoë <zoe@example.org>", "Bo <bo@example.com>"
    quoted = "<div>Déjà vu!</div><div>On Tue, Mar 4, 2025 at 11:00 AM Bo &lt;bo@example.com&gt; wrote:</div><blockquote>Six weeks.</blockquote>"
    mails = [
        mail(zoe, 12, quoted, "html", Message_ID="<3@x>", In_Reply_To="<2@x>", Subject="Re: Late"),
        mail(zoe, 10, "It is late.", Message_ID="<1@x>", Subject="Late"),
        mail("cy@example.org", 13, "Hello.", Message_ID="<4@x>", Subject="Late"),
        mail(bo, 11, "Six weeks.\n\n> It is late.", Message_ID="<2@x>", References="<1@x>", Subject="Re: Late"),
    ]
    mails[1].add_attachment(b"\0", maintype="image", subtype="png", filename="a.png")
    right = "Zoë|It is late. / Bo|Six weeks. / Zoë|Déjà vu! // cy@example.org|Hello."
    (tmp_path / "mails").mkdir()
    for number, message in enumerate(mails):
        (tmp_path / "mails" / f"{number}.eml").write_bytes(message.as_bytes())
    (tmp_path / "inbox").write_bytes(b"".join(b"From x Tue Mar  4 10:00:00 2025\n%s\n" % m.as_bytes() for m in mails))
    assert said(tmp_path / "mails") == said(tmp_path / "inbox") == right


# Each string is a sentence whose words no other has.
PROSE = st.just("{}")
KEYS = st.sampled_from(["note", "extra", "body", "replies", "comments", "data", "description", "response"])
NESTED = st.recursive(PROSE, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2), max_leaves=4)  # fmt: skip
MORE = st.dictionaries(KEYS, NESTED, max_size=2)
MESSAGES = st.recursive(
    st.builds(lambda more, name: {**more, "author": name, "text": "{}"}, MORE, st.sampled_from("AB")),
    lambda inner: st.builds(lambda one, replies: {**one, "replies": replies}, inner, st.lists(inner, max_size=2)),
    max_leaves=3,
)


@settings(max_examples=200)
@given(details=MORE, messages=st.lists(MESSAGES, min_size=1, max_size=3), shape=st.sampled_from(["messages", "slack", None]))  # fmt: skip
def test_each_sentence_of_a_nested_record_is_in_one_turn_or_is_left_out(tmp_path_factory, details, messages, shape):
    if shape == "slack":
        messages = [{"type": "message", "ts": str(index), **message} for index, message in enumerate(messages)]
    parts = json.dumps({**details, "messages": messages} if shape else messages).split('"{}"')
    words = [f"w{number}x" for number in range(len(parts) - 1)]
    path = tmp_path_factory.getbasetemp() / "nested.json"
    path.write_text("".join(f'{part}"{word} {word}y."' for part, word in zip(parts, words)) + parts[-1])
    items, account = account_of(path)
    if not any(isinstance(item, Rejected) for item in items):
        spoken = [word for item in items for turn in item["turns"] for word in turn["text"].split()]
        left_out = " ".join(line.text for line in account.left_out)
        assert all(spoken.count(word) == 1 or (word not in spoken and word in left_out) for word in words)
