import datasets
import pandas
import pytest

from cept_hf import InputError, read_conversations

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
