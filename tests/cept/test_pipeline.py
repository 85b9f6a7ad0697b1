import pytest
import tiny
import torch
from datasets import Dataset
from helpers import scores_of
from transformers import pipeline

from cept_hf import InputError

TASK = "conversation-emotion"


@pytest.fixture(scope="module")
def emotions(cept_folder):
    return pipeline(TASK, model=cept_folder, dtype="float32", top_k=None)


def test_a_record_a_turn_with_other_keys_passed_through(emotions):
    turn = {"speaker": "Ann", "text": "Hi", "emotion": "joy", "start": 1.5, "score": 9, "input_score": 8}
    [record] = emotions([turn], top_k=1)
    assert list(record)[:6] == ["index", "speaker", "text", "label", "score", "truncated"]
    assert dict(list(record.items())[6:]) == {"emotion": "joy", "start": 1.5, "input_input_score": 9, "input_score": 8}
    [record] = emotions([turn])
    assert sum(record["scores"].values()) == pytest.approx(1)
    assert record["scores"][record["label"]] == record["score"] == max(record["scores"].values())


def test_every_form_of_input_gives_the_same_results_in_order(emotions):
    records = tiny.conversations(12, labelled=False)
    alone = [score for record in records for score in scores_of(emotions(record["turns"]))]
    for several in (records, iter(records), Dataset.from_list(records)):
        results = list(emotions(several))
        assert [result["id"] for result in results] == [record["id"] for record in records]
        assert [score for result in results for score in scores_of(result["turns"])] == pytest.approx(alone, abs=1e-5)
    assert [len(result) for result in emotions([tiny.CALL, [], tiny.CALL[:1]])] == [5, 0, 1]
    assert emotions([]) == []


def test_names_typography_and_known_emotions_change_no_result(emotions):
    plain = [
        {"speaker": "Ann", "text": "It's a table"},
        {"speaker": "Bob", "text": "No"},
        {"speaker": "Ann", "text": "A"},
    ]
    other = [
        {**plain[0], "speaker": "Zoë", "text": " It’s  a\ntable", "emotion": "joy"},
        plain[1],
        {**plain[2], "speaker": "ZOË"},
    ]
    assert scores_of(emotions(plain)) == scores_of(emotions(other))


def test_any_size_and_any_text_gives_one_record_a_turn(emotions):
    texts = ["<mask>", "<|im_end|>", "", "word " * 3000, "\ud83d", *["I love this"] * 4995]
    records = emotions([{"speaker": f"S{number % 40}", "text": text} for number, text in enumerate(texts)])
    assert [(record["index"], record["text"]) for record in records] == list(enumerate(texts))
    assert [record["index"] for record in records if record["truncated"]] == [3]


def test_live_results_stand_as_a_long_call_goes_on(emotions):
    turns = tiny.conversations(1, turns=(150, 150))[0]["turns"]
    whole = scores_of(emotions(turns, future_turns=0))
    for kept in (1, 47, 90):
        assert scores_of(emotions(turns[:kept], future_turns=0)) == pytest.approx(whole[: 3 * kept], abs=1e-5)
    with pytest.raises(ValueError, match="None .* or 0"):
        emotions(turns, future_turns=2)


def test_the_fast_path_keeps_to_the_plain_one_and_leaves_the_callers_model_alone(backbone, cept_folder, emotions):
    model, processor = tiny.emotion_model(backbone("roberta"))
    plain = scores_of(pipeline(TASK, model=model.train(), processor=processor)(tiny.CALL, top_k=None))
    assert model.config.lora and model.dtype == torch.float32 and model.training
    assert not emotions.model.config.lora
    assert scores_of(emotions(tiny.CALL)) == pytest.approx(plain, abs=1e-5)
    half = pipeline(TASK, model=cept_folder, dtype=torch.bfloat16)
    assert half.model.dtype == torch.bfloat16
    assert scores_of(half(tiny.CALL, top_k=None)) == pytest.approx(plain, abs=0.05)


@pytest.mark.parametrize(("features", "dtype"), [({}, torch.float32), ({"avx512_bf16": True}, torch.bfloat16)])
def test_bf16_is_the_default_only_where_it_is_native(cept_folder, monkeypatch, features, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    assert pipeline(TASK, model=cept_folder, device="cpu").model.dtype == dtype


def test_a_pipeline_saves_what_it_was_loaded_from(cept_folder, emotions, tmp_path):
    pipeline(TASK, model=cept_folder, dtype="bfloat16").save_pretrained(tmp_path)
    again = pipeline(TASK, model=str(tmp_path), dtype="float32", top_k=None)
    assert scores_of(again(tiny.CALL)) == scores_of(emotions(tiny.CALL))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("Hello", "a list of turns, not str"),
        (["Hello"], 'turn 0: a turn needs a "text"'),
        ([tiny.CALL, [{"said": "Hi"}]], "conversation 1: turn 0"),
        ([{"text": ["Hi"]}], "must be text"),
        ([{"text": "x" * 100_001}], "limit of 100,000"),
        ([{"text": "x"}] * 100_001, "limit of 100,000"),
    ],
)
def test_bad_input_is_explained(emotions, inputs, message):
    with pytest.raises(InputError, match=message):
        emotions(inputs)


def test_a_misspelt_option_is_not_ignored(emotions):
    with pytest.raises(TypeError, match="future_turn\\b.*future_turns"):
        emotions(tiny.CALL, future_turn=0)
