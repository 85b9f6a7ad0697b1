"""Our own corpora, model-labelled throughout. `written` and `languages` are model-written too."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.conversation import Conversation, InputError
from ..core.records import Fields
from .real_sources import Line, RealSources
from .twitter import support_tweets

_FOLDER = Path(__file__).with_name("data")


def load_written(split: str, data_dir: str | Path | None) -> list[Conversation]:
    return _records("written", split)


def load_languages(split: str, data_dir: str | Path | None) -> list[Conversation]:
    return _records("languages", split)


def load_real(split: str, data_dir: str | Path | None) -> list[Conversation]:
    return load_real_without_tweets(split, data_dir) + load_tweets(split, data_dir)


def load_real_without_tweets(split: str, data_dir: str | Path | None) -> list[Conversation]:
    sources = RealSources(data_dir)
    return [_joined(labels, sources.lines(labels["id"])) for labels in _records("real", split)]


def load_tweets(split: str, data_dir: str | Path | None) -> list[Conversation]:
    sources = RealSources(data_dir)
    return [_joined(labels, sources.lines(labels["id"])) for labels in _records("tweets", split)]


def load_threads(split: str, data_dir: str | Path | None) -> list[Conversation]:
    """Real support threads, for measuring alone: there is no training split."""
    records = [] if split == "train" else _records("threads", split)
    tweets = support_tweets({tweet_id for labels in records for tweet_id in labels["tweet_ids"]}, data_dir)
    return [_joined(labels, [tweets[tweet_id] for tweet_id in labels["tweet_ids"]]) for labels in records]


def _joined(labels: Fields, lines: Sequence[Line]) -> Conversation:
    """Our labels on the text of a public source. A turn that they don't list is neutral."""
    if text_digest(lines) != labels["digest"]:
        raise InputError(
            f"the source of {labels['id']} does not have the text that was labelled. Replace it with the "
            "published file, or leave out --data-dir and CEPT_DATA_DIR to download it."
        )
    turns = [
        {"speaker": speaker, "text": text, "emotion": "neutral", **labels["turns"].get(str(index), {})}
        for index, (speaker, text) in enumerate(lines)
    ]
    conversation: Conversation = {"id": labels["id"], "turns": turns}
    if "outcome" in labels:
        conversation["outcome"] = labels["outcome"]
    return conversation


def load_real_unlabelled(split: str, data_dir: str | Path | None) -> list[Conversation]:
    """More of `real`'s sources, for a teacher to label. It is all for training, and has nothing of the other splits."""
    if split != "train":
        return []
    sources = RealSources(data_dir)
    labelled = {part: [labels["id"] for labels in _records("real", part)] for part in ("train", "validation", "test")}
    taken = {name for ids in labelled.values() for name in ids}
    passages = {name: sources.lines(name) for name in sources.ids_beside(labelled["train"]) if name not in taken}
    return [
        {"id": name, "turns": [{"speaker": speaker, "text": text} for speaker, text in lines]}
        for name, lines in passages.items()
        if lines
    ]


def text_digest(lines: Sequence[Line]) -> str:
    return hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:16]


def _records(name: str, split: str) -> list[Any]:
    return [json.loads(line) for line in (_FOLDER / f"{name}-{split}.jsonl").read_bytes().splitlines()]
