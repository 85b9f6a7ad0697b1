import pandas as pd
import pytest
import tiny
from datasets import Dataset
from helpers import scores_of
from transformers import pipeline

from cept_hf import InputError

CHAT = [{"speaker": "user", "text": "Where is it?"}, {"speaker": "assistant", "text": "It is lost."}]
MESSAGES = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "Where is it?"},
    {"role": "tool", "content": "404"},
    {"role": "assistant", "content": [{"type": "text", "text": "It is lost."}]},
]
ROWS = [{"conversation_id": name, **turn} for name in "ab" for turn in CHAT]
GERMAN = [{"speaker": "Ann", "text": "Ich bin wütend!"}]


@pytest.fixture(scope="module")
def emotions(cept_folder):
    return pipeline("conversation-emotion", model=cept_folder, dtype="float32", top_k=None)


def same(records, expected):
    texts = [[(turn["speaker"], turn["text"]) for turn in own] for own in (records, expected)]
    return texts[0] == texts[1] and scores_of(records) == pytest.approx(scores_of(expected), abs=1e-5)


@pytest.mark.parametrize("messages", [MESSAGES, [{"id": f"m{number}", **x} for number, x in enumerate(MESSAGES)]])
def test_chat_messages_are_one_conversation(emotions, messages):
    assert same(emotions(messages), emotions(CHAT))
    assert all(same(records, emotions(CHAT)) for records in emotions([messages, messages]))
    [record] = emotions([{"id": 7, "messages": messages}])
    assert record["id"] == 7 and same(record["turns"], emotions(CHAT))


@pytest.mark.parametrize("table", [pd.DataFrame, Dataset.from_list])
def test_a_table_with_a_row_a_turn_is_many_conversations(emotions, table):
    records = emotions(table(ROWS))
    assert [record["id"] for record in records] == ["a", "b"]
    assert all(same(record["turns"], emotions(CHAT)) for record in records)


def test_several_conversation_ids_are_never_merged_in_silence(emotions):
    for rows in (ROWS, [{"chat_id": name, **message} for name in "ab" for message in MESSAGES]):
        with pytest.raises(InputError, match="2 conversation ids.*read_conversations"):
            emotions(rows)
    assert len(emotions(ROWS[:2])) == 2 and len(emotions({"turns": ROWS})["turns"]) == 4


def test_errors_name_keywords_and_no_flags(emotions):
    with pytest.raises(InputError, match="text_column=") as error:
        emotions(pd.DataFrame({"speaker": ["Ann"], "said": ["Hi"]}))
    assert "--" not in str(error.value)


def test_a_turn_with_nothing_in_it_is_neutral(emotions):
    records = emotions([{"speaker": "Ann", "text": text} for text in (tiny.PHRASES["anger"], "", " ... ", "{gap}")])
    assert [(turn["label"], turn["score"]) for turn in records[1:]] == [("neutral", 1.0)] * 3
    assert records[0]["score"] < 1


def test_last_reads_the_same_tokens_however_long_the_history(emotions):
    recent = [{"speaker": "AB"[number % 2], "text": f"turn {number} " * 40} for number in range(10)] + CHAT
    read = []
    hook = emotions.model.register_forward_pre_hook(
        lambda _, __, x: read.append(x["input_ids"].numel()), with_kwargs=True
    )
    short = emotions(recent, last=2)
    tokens = sum(read)
    long = emotions(CHAT * 1000 + recent, last=2)
    hook.remove()
    assert [turn["index"] for turn in long] == [2010, 2011] and same(long, short)
    assert sum(read) == 2 * tokens < 2 * len(recent[0]["text"]) * 2


def test_last_in_a_short_conversation_gives_its_own_scores(emotions):
    assert same(emotions(CHAT, last=1), emotions(CHAT)[1:]) and same(emotions(CHAT, last=9), emotions(CHAT))
    with pytest.raises(ValueError, match="at least 1"):
        emotions(CHAT, last=0)
