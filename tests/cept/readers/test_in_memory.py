import json
from pathlib import Path

import datasets
import pandas
import pytest

from cept_hf import InputError, read_conversations
from cept_hf.pipelines.inputs import many_conversations, one_conversation

SKEWED = Path(__file__).parent / "samples" / "misreads" / "alert-skew.json"
ROWS = {
    "Ticket": [7, 8, 7],
    "Author": ["Bob", "Cy", "Ann"],
    "Message": ["Sorry", "Hi", "It broke"],
    "Sent at": pandas.to_datetime(["2025-03-14 09:02", "2025-03-14 09:05", "2025-03-14 09:01"]),
    "Emotion": [None, "Joy", "anger"],
}


def test_messages_are_one_conversation_of_what_people_and_the_assistant_said(caplog):
    messages = [
        {"role": "system", "content": "Be kind"},
        {"role": "developer", "name": "ops", "content": "Be brief"},
        {
            "role": "user",
            "content": [{"type": "text", "text": "Hi"}, {"type": "image"}, {"type": "text", "text": "you"}],
        },
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": "{}"},
        {"role": "assistant", "content": "Hello"},
    ]
    turns = [
        {"speaker": "user", "text": "Hi\nyou", "role": "user"},
        {"speaker": "assistant", "text": "Hello", "role": "assistant"},
    ]
    assert list(read_conversations(messages)) == [{"id": "input", "turns": turns}]
    assert list(read_conversations({"id": 3, "messages": messages})) == [{"id": 3, "turns": turns}]
    assert [conversation["turns"] for conversation in read_conversations([messages, messages])] == [turns, turns]
    assert messages[2]["content"][1] == {"type": "image"}
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize(
    "make",
    [
        lambda frame: frame,
        lambda frame: frame.set_index("Ticket"),
        lambda frame: datasets.Dataset.from_pandas(frame).with_format("numpy"),
        lambda frame: frame.astype({"Sent at": str}).to_dict("records"),
    ],
    ids=["frame", "indexed", "dataset", "list"],
)
def test_a_row_a_turn_is_read_as_a_table_is(make):
    assert [
        (conversation["id"], [tuple(turn.values()) for turn in conversation["turns"]])
        for conversation in read_conversations(make(pandas.DataFrame(ROWS)))
    ] == [
        ("7", [("Ann", "It broke", "2025-03-14 09:01:00", "anger"), ("Bob", "Sorry", "2025-03-14 09:02:00", None)]),
        ("8", [("Cy", "Hi", "2025-03-14 09:05:00", "joy")]),
    ]


def test_a_data_set_may_have_a_conversation_a_row():
    data = datasets.Dataset.from_list([{"messages": [{"role": "user", "content": text}]} for text in "ab"])
    assert [conversation["turns"][0]["text"] for conversation in read_conversations(data)] == ["a", "b"]


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (pandas.DataFrame(ROWS), {"speaker_column": "Who"}, "no column 'Who' among 'Ticket'.* speaker_column="),
        (pandas.DataFrame({"Wer": ["A"], "Was": ["a"]}), {}, "'Wer', 'Was'.*text_column="),
        (pandas.DataFrame(ROWS), {"date_order": "ymd"}, "date_order"),
        (pandas.DataFrame(ROWS)[:0], {}, "no turns"),
        ([], {}, "no turns"),
        ([{"role": "system", "content": "Be kind"}], {}, "no turns"),
        (5, {}, "not int"),
    ],
)
def test_errors_name_keywords(data, settings, message):
    with pytest.raises(InputError, match=message) as refusal:
        list(read_conversations(data, **settings))
    assert "--" not in str(refusal.value)


def said(turns):
    return [(turn["speaker"], turn["text"]) for turn in turns]


@pytest.mark.parametrize("more", [{}, {"session_id": "s1"}])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 2]])
def test_a_list_keeps_its_order_whatever_its_clocks_say(more, order):
    messages = json.loads(SKEWED.read_text())["messages"]
    messages = [messages[index] | more | {"id": index} for index in order]
    expected = [(message["role"], message["content"]) for message in messages]
    assert said(one_conversation(messages)[1]) == said(one_conversation({"messages": messages})[1]) == expected
    assert said(next(read_conversations(messages))["turns"]) == expected


def test_a_chats_messages_keep_their_order_in_a_file_too():
    assert next(read_conversations(SKEWED))["turns"][-1]["text"] == "Still wrong, you idiot!"


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "text": "Hi"},
        {"role": "user", "parts": [{"text": "Hi"}]},
        {"role": "user", "parts": [{"type": "text", "content": "Hi"}]},
        {"Speaker": "user", "text": "Hi"},
        {"Speaker": "user", "Text": "Hi"},
        {"speaker": "user", "text": None, "content": "Hi"},
    ],
)
def test_pipelines_know_the_same_keys_as_the_readers(message):
    for inputs in ([message], {"id": 1, "turns": [message]}, {"messages": [message]}):
        assert said(one_conversation(inputs)[1]) == [("user", "Hi")]


def test_text_under_a_second_key_never_becomes_an_empty_turn():
    with pytest.raises(InputError, match='turn 1 has no "content", but "parts"'):
        one_conversation([{"role": "user", "content": "Hi"}, {"role": "model", "parts": ["No"]}])


def test_class_labels_are_read_by_name():
    names = {
        "speaker": datasets.ClassLabel(names=["Ann", "Bob"]),
        "emotion": datasets.ClassLabel(names=["joy", "fear"]),
    }
    features = datasets.Features({"text": datasets.Value("string"), **names})
    rows = [{"text": "a", "speaker": 1, "emotion": 0}, {"text": "b", "speaker": 0, "emotion": -1}]
    nested = datasets.Features({"turns": datasets.List(features)})
    for data in (datasets.Dataset.from_list(rows, features), datasets.Dataset.from_list([{"turns": rows}], nested)):
        [(_, turns)] = many_conversations(data)
        assert [(turn["speaker"], turn["emotion"]) for turn in turns] == [("Bob", "joy"), ("Ann", None)]


@pytest.mark.parametrize("names", [None, ["day", None]])
def test_frames_joined_with_keys_stay_apart(names):
    frame = pandas.DataFrame({"speaker": ["Ann", "Bob"], "text": ["a", "b"]})
    for part, ids in [(frame, ["mon", "tue"]), (frame.assign(ticket=1), ["1", "1"])]:
        conversations = list(read_conversations(pandas.concat([part, part], keys=["mon", "tue"], names=names)))
        assert [(conversation["id"], len(conversation["turns"])) for conversation in conversations] == [
            (name, 2) for name in ids
        ]
