"""With no model named, each turn goes to the model of its language."""

import json
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import read_lines, scores_of, write_lines
from transformers import pipeline

from cept_hf import ConversationEmotionPipeline, InputError
from cept_hf.checkpoints import SHIPPED, ByLanguage, Shipped
from cept_hf.core.language import foreign_turns
from cept_hf.pipelines import router

CHAT = [{"speaker": "Ann", "text": "Where is it?"}, {"speaker": "Bot", "text": "It is lost, and we are sorry."}]
GERMAN = [{"speaker": "Ann", "text": "Das ist eine Frechheit, ich bin wütend!"}]


@pytest.fixture
def shipped(cept_folder, tmp_path, monkeypatch):
    """Tiny models in place of the shipped two."""
    for name in ("large", "multilingual"):
        shutil.copytree(cept_folder, tmp_path / "shipped" / name)
    monkeypatch.setitem(vars(SHIPPED), "root", tmp_path / "shipped")
    return tmp_path / "shipped"


@pytest.fixture
def either(shipped):
    return pipeline("conversation-emotion", model=ByLanguage(shipped / "large"), dtype="float32", top_k=None)


def models_of(records):
    return [
        [name.split()[0].removeprefix("./") for name in record["models"]["emotions"].split(" and ")]
        for record in records
    ]


def test_no_model_named_is_a_router_that_loads_nothing_yet():
    emotions = pipeline("conversation-emotion")
    assert (
        isinstance(emotions, router.LanguageRouter) and emotions.english._loaded is None and "anger" in emotions.labels
    )


def test_each_conversation_goes_to_its_languages_model(either, cept_folder):
    conversations = [{"turns": turns} for turns in (CHAT, CHAT + GERMAN, CHAT * 20 + GERMAN)]
    records = either(conversations)
    assert models_of(records) == [["large"], ["multilingual"], ["multilingual", "large"]]
    assert [turn["index"] for turn in records[2]["turns"]] == list(range(41))
    named = pipeline("conversation-emotion", model=cept_folder, dtype="float32", top_k=None)
    assert scores_of(records[1]["turns"]) == pytest.approx(scores_of(named(CHAT + GERMAN)), abs=1e-5)
    assert models_of(either(conversations, language="fr")) == [["multilingual"]] * 3
    assert models_of(either(conversations, language="auto", last=1)) == [["large"], ["multilingual"], ["multilingual"]]
    assert records[0]["models"]["emotions"].startswith("./large ")  # it is not the shipped one
    assert either.model.name_or_path.endswith("large") and either([]) == []


def test_a_router_can_be_pickled(either):
    assert models_of([pickle.loads(pickle.dumps(either))({"turns": GERMAN})]) == [["multilingual"]]


@pytest.mark.parametrize("pairs", [1, 20, 39, 100])
def test_a_brief_second_speaker_is_seen_at_any_length(pairs):
    turns = [{"speaker": "Bot", "text": "Thank you for reaching out to us. " * 9}, {"speaker": "Anna", "text": "Ужас!"}]
    assert foreign_turns(turns * pairs, range(2 * pairs)) == set(range(2 * pairs))


def test_in_live_mode_no_later_turn_chooses_the_model():
    assert foreign_turns(CHAT + GERMAN + CHAT, range(5), live=True) == {2, 3, 4}


def test_a_model_is_loaded_only_when_needed(shipped, command, tmp_path):
    shutil.rmtree(shipped / "large/adapter")
    write_lines(tmp_path / "chat.jsonl", [{"id": 1, "turns": CHAT}])
    done = command("cept", "predict", "chat.jsonl", "--language", "de")
    assert models_of([json.loads(done.out)]) == [["multilingual"]]
    assert "Englsh" in command("cept", "predict", "chat.jsonl", "--language", "Englsh").err


def test_without_the_other_model_its_conversations_alone_are_rejected(shipped, command, tmp_path, efr_folder):
    shutil.rmtree(shipped / "multilingual/adapter")
    write_lines(tmp_path / "chats.jsonl", [{"id": n, "turns": turns} for n, turns in enumerate([CHAT, GERMAN, CHAT])])
    for program in (["cept", "predict"], ["efr", "explain", "--model", efr_folder]):
        done = command(*program, "chats.jsonl", "-o", "out.jsonl")
        assert done.status == 3 and [record["id"] for record in read_lines(tmp_path / "out.jsonl")] == [0, 2]
        [reject] = read_lines(tmp_path / "out.jsonl.rejects.jsonl")
        assert "conversation 1: a turn is in another language" in reject["error"] and "adapter" in reject["error"]


def test_a_download_holds_no_other_request_up(either, efr_folder, monkeypatch):
    started, finish = threading.Event(), threading.Event()

    def slow_download():
        started.set()
        finish.wait(60)
        raise ConnectionError("no network")

    monkeypatch.setattr(either.other, "_load", slow_download)
    flips = pipeline("emotion-flip", model=efr_folder, emotion_model=either)
    with ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(flips, GERMAN)
        started.wait(60)
        assert len(flips({"turns": CHAT})["turns"]) == 2 and not waiting.done()
        finish.set()
        with pytest.raises(InputError, match="no network"):
            waiting.result()


def test_an_english_model_says_once_that_it_was_given_another_language(cept_folder, caplog):
    english = ConversationEmotionPipeline.load(cept_folder)
    english.model.config.base_model_name = "FacebookAI/roberta-base"
    english([CHAT, CHAT])
    assert "only English" not in caplog.text
    english([GERMAN, GERMAN])
    english(GERMAN)
    assert caplog.text.count("reads only English") == 1


def test_a_name_that_is_also_a_model_in_this_folder_is_refused(cept_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped = Shipped(SHIPPED.root, ("small",))
    (tmp_path / "small").mkdir()
    assert shipped.resolve("small") == str(SHIPPED.root / "small")
    shutil.copytree(cept_folder, tmp_path / "small", dirs_exist_ok=True)
    with pytest.raises(InputError, match=r"\./small"):
        shipped.resolve("small")
    assert shipped.resolve("./small") == "./small"
