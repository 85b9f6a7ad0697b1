import hashlib
import json
from collections import Counter

import pytest
from helpers import needs_corpora

from cept_hf import InputError, load_corpus
from cept_hf.corpora import load_split, sources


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
    splits = [load_split("real", split) for split in ("train", "validation", "test")]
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
    assert len(unlabelled) == 811 and not unlabelled & (sources("real", "validation") | sources("real", "test"))
