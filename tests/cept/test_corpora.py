import hashlib
import json
from collections import Counter

import pytest
from helpers import needs_corpora

from cept_hf import InputError, load_corpus
from cept_hf.corpora import load_split, sources
from cept_hf.corpora.twitter import anonymised


@needs_corpora
@pytest.mark.parametrize(
    ("name", "turns"),
    [("meld", [9989, 1109, 2610]), ("dailydialog", [87170 + 1, 8069, 7740]), ("masac", [8506, 1354, 1580])],
)
def test_corpora_have_their_published_sizes(name, turns):
    """DailyDialog's published count leaves out its one turn with no label."""
    assert [sum(map(len, split["turns"])) for split in load_corpus(name).values()] == turns


@needs_corpora
def test_melds_test_classes_are_those_of_the_papers_table_3():
    counts = Counter(turn["emotion"] for dialogue in load_split("meld", "test") for turn in dialogue["turns"])
    assert counts == {
        "anger": 345,
        "disgust": 68,
        "fear": 50,
        "joy": 402,
        "neutral": 1256,
        "sadness": 208,
        "surprise": 281,
    }


@needs_corpora
def test_quirks_are_mended():
    unlabelled = [c["id"] for c in load_split("dailydialog", "train") if c["turns"][0]["emotion"] is None]
    assert unlabelled == ["train-7851"]
    scenes = load_split("emorynlp", "test")
    assert not any("[" in turn["speaker"] for scene in scenes for turn in scene["turns"])
    assert 0 < len(load_split("emorynlp-without-meld", "test")) < len(scenes)
    assert len({turn["emotion"] for c in load_split("goemotions", "validation") for turn in c["turns"]}) == 7


def test_iemocap_is_the_users_copy_and_unlabelled_turns_are_context(tmp_path):
    with pytest.raises(InputError, match="Put your copy"):
        load_corpus("iemocap", tmp_path)
    (tmp_path / "iemocap").mkdir()
    dialogue = [{"speaker": "M", "text": "Hi", "label": "fru"}, {"speaker": "F", "text": "Hm"}]
    (tmp_path / "iemocap/dev_data.json").write_text(json.dumps([dialogue]))
    [conversation] = load_split("iemocap", "validation", tmp_path)
    assert [turn["emotion"] for turn in conversation["turns"]] == ["frustrated", None]


def test_a_download_is_kept_only_if_its_digest_is_right(tmp_path, monkeypatch):
    monkeypatch.delenv("CEPT_DATA_DIR", raising=False)
    monkeypatch.setattr(sources, "cached_assets_path", lambda *_: tmp_path)
    served = tmp_path / "owner/repo/commit/Task A"
    served.mkdir(parents=True)
    for name in ("good", "bad"):
        (served / name).write_text(name)
    digests = dict.fromkeys(["good", "bad"], hashlib.sha256(b"good").hexdigest())
    source = sources.Source("corpus", "owner/repo", "commit", "Task A", digests, host=tmp_path.as_uri())
    assert source.file("good", None).read_text() == "good"
    with pytest.raises(InputError, match="digest"):
        source.file("bad", None)
    assert not (tmp_path / "bad").exists()


@needs_corpora
def test_real_is_joined_to_its_sources_and_no_source_file_is_in_two_splits():
    splits = [load_split("real-without-tweets", split) for split in ("train", "validation", "test")]
    assert [sum(len(conversation["turns"]) for conversation in own) for own in splits[1:]] == [2897, 4296]
    assert Counter(turn["emotion"] for conversation in splits[2] for turn in conversation["turns"])["anger"] == 254
    files = [{conversation["id"].split(":")[0] for conversation in own} for own in splits]
    assert sum(map(len, files)) == len(set.union(*files))


def test_labels_are_never_joined_to_other_text(tmp_path):
    (tmp_path / "star").mkdir()
    events = [{"Agent": "User", "Action": "utter", "Text": "Something else"}]
    (tmp_path / "star/3841.json").write_text(json.dumps({"Events": events}))
    with pytest.raises(InputError, match="star/3841 does not have the text that was labelled"):
        load_split("real", "validation", tmp_path)


@pytest.mark.parametrize("name", ["written", "languages"])
def test_our_written_corpora_need_no_download(name, monkeypatch):
    monkeypatch.delenv("CEPT_DATA_DIR", raising=False)
    splits = load_corpus(name)
    ids = [name for split in splits.values() for name in split["id"]]
    assert len(ids) == len(set(ids))
    assert len({turn["emotion"] for turns in splits["test"]["turns"] for turn in turns}) == 7
    assert any(turn["triggers"] for turns in splits["train"]["turns"] for turn in turns)


@needs_corpora
def test_the_unlabelled_text_has_nothing_of_the_validation_and_test_splits():
    def sources(name, split):
        return {conversation["id"].split(":")[0] for conversation in load_split(name, split)}

    unlabelled = sources("real-unlabelled", "train")
    assert {name.split("/")[0] for name in unlabelled} == {"casino", "dbdc3", "irc"}
    assert not unlabelled & (sources("real", "validation") | sources("real", "test"))


@needs_corpora
@pytest.mark.parametrize(
    ("name", "sizes"), [("tweets", [838, 88, 99]), ("threads", [0, 112, 125]), ("maia", [0, 89, 89])]
)
def test_the_support_corpora_have_their_sizes_and_two_are_for_measuring_alone(name, sizes):
    assert [split.num_rows for split in load_corpus(name).values()] == sizes


@needs_corpora
def test_maia_gives_each_side_in_one_language():
    texts = [
        [turn["text"] for turn in load_split(name, "validation")[0]["turns"][:2]] for name in ("maia", "maia-english")
    ]
    assert all("ü" in text for text in texts[0]) and all(text.isascii() for text in texts[1])


def test_tweets_are_anonymised_as_they_were_labelled():
    tweet = "@Shop42  me &amp; a.b@mail.org wait for 1234567, call 555 123\n4567 https://t.co/x"
    assert anonymised(tweet) == "@user me & name@user.com wait for 123456, call 555-0100 [link]"


def test_threads_are_the_users_copy(tmp_path):
    with pytest.raises(InputError, match="twcs.csv"):
        load_split("threads", "test", tmp_path)
