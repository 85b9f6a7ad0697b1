"""The six public sources of the corpus `real`. A conversation's id says where its text stands."""

import functools
import json
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from .sources import Source
from .twitter import anonymised

Line = tuple[str, str]  # speaker and text

STAR = Source("star", "RasaHQ/STAR", "3058975092cdd09798e4a3a9e4ae135755824545", "dialogues")
DBDC3 = Source("dbdc3", "dbd-challenge/dbdc3", "c0927f91fc59dedfcf3d4986502d65a93e8fa28e", "docs/data")
CASINO = Source("casino", "kushalchawla/CaSiNo", "2f6ed4a6a55110152a7699fbaa8150d6036314be", "data/split")
QMSUM = Source("qmsum", "Yale-LILY/QMSum", "83d7768c1f2b4dfeb091385d3dc7e239b8e5bb7e", "data")
IRC = Source("irc", "jkkummerfeld/irc-disentanglement", "82ed04f9627a45d0d6f2ec3c8683c88eb408a0d5", "data/train")
TWEETS = Source(
    "tweets", "IBM/twitter-customer-care-document-prediction", "453470eea55a1777f798053a6ac6302a9bf80f9a", "."
)

_STAR_SPEAKERS = {"User": "User", "Wizard": "Assistant"}
_DEAL_BUTTONS = ("Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away")
_MEETING_ENTRIES = 24
_IRC_LINES, _IRC_STRIDE = 24, 300  # all of the logs would outweigh the rest ten to one
_IRC_MESSAGE = re.compile(r"\[[\d:]+\] <([^>]+)> (.*)")


class RealSources:
    def __init__(self, data_dir: str | Path | None) -> None:
        self.data_dir = data_dir
        self._irc_log = functools.cache(self._read_irc_log)  # a log has many passages
        self._tweet_sessions = functools.cache(self._read_tweet_sessions)

    def lines(self, conversation_id: str) -> list[Line]:
        source, place = conversation_id.split("/", 1)
        lines = getattr(self, f"_{source}")(place)
        return [(speaker, " ".join(text.split())) for speaker, text in lines]

    def ids_beside(self, labelled: Sequence[str]) -> list[str]:
        """Every conversation of the two sources that come as one file, and some passages of `labelled`'s chat logs."""
        ids = [f"dbdc3/{name}" for name in self._dbdc3_files] + [f"casino/{name}" for name in self._casino_chats]
        for log in dict.fromkeys(name.split(":")[0] for name in labelled if name.startswith("irc/")):
            starts = range(0, len(self._irc_log(log.removeprefix("irc/"))), _IRC_STRIDE)
            ids += [f"{log}:{start}-{start + _IRC_LINES - 1}" for start in starts]
        return ids

    def _star(self, number: str) -> list[Line]:
        events = json.loads(STAR.file(f"{number}.json", self.data_dir).read_bytes())["Events"]
        said = [event for event in events if event["Action"] in ("utter", "pick_suggestion")]
        return [(_STAR_SPEAKERS[event["Agent"]], event["Text"]) for event in said if event["Agent"] in _STAR_SPEAKERS]

    def _dbdc3(self, name: str) -> list[Line]:
        turns = json.loads(self._dbdc3_files[name])["turns"]
        return [("User" if turn["speaker"] == "U" else "Bot", turn["utterance"]) for turn in turns]

    @functools.cached_property
    def _dbdc3_files(self) -> dict[str, bytes]:
        with zipfile.ZipFile(DBDC3.file("DBDC3.zip", self.data_dir)) as archive:
            paths = [path for path in archive.namelist() if "dbdc3_revised/en/" in path and path.endswith(".json")]
            return {Path(path).name.removesuffix(".log.json"): archive.read(path) for path in paths}

    def _casino(self, number: str) -> list[Line]:
        said = [message for message in self._casino_chats[number] if message["text"] not in _DEAL_BUTTONS]
        return [("A" if message["id"] == "mturk_agent_1" else "B", message["text"]) for message in said]

    @functools.cached_property
    def _casino_chats(self) -> dict[str, list[dict[str, str]]]:
        dialogues = json.loads(CASINO.file("casino_train.json", self.data_dir).read_bytes())
        return {str(dialogue["dialogue_id"]): dialogue["chat_logs"] for dialogue in dialogues}

    def _qmsum(self, place: str) -> list[Line]:
        kind, name, start = re.split("[/:]", place)
        meeting = json.loads(QMSUM.file(f"{kind}/train/{name}.json", self.data_dir).read_bytes())
        entries = meeting["meeting_transcripts"][int(start) :][:_MEETING_ENTRIES]
        lines = [(entry["speaker"], re.sub(r"\{\w+\}", "", entry["content"])) for entry in entries]
        return [(speaker, re.sub(r" ([.,?!])", r"\1", text)) for speaker, text in lines if re.search(r"\w", text)]

    def _tweets(self, place: str) -> list[Line]:
        split, session = place.split("/")
        messages = self._tweet_sessions(split)[session]
        return [("Customer" if "client" in tweet else "Agent", anonymised(tweet["message"])) for tweet in messages]

    def _read_tweet_sessions(self, split: str) -> dict[str, list[dict[str, str]]]:
        sessions = json.loads(TWEETS.file(f"{split}.json", self.data_dir).read_bytes())
        return {session["dialogHeader"]["sessionID"]: session["dialogContent"] for session in sessions}

    def _irc(self, place: str) -> list[Line]:
        name, span = place.split(":")
        first, last = map(int, span.split("-"))
        passage = self._irc_log(name)[first : last + 1]
        return [(match[1], match[2]) for line in passage if (match := _IRC_MESSAGE.match(line))]

    def _read_irc_log(self, name: str) -> list[str]:
        path = IRC.file(f"{name.removeprefix('train/')}.ascii.txt", self.data_dir)
        return path.read_text(encoding="utf-8").split("\n")
