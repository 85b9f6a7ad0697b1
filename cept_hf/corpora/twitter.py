"""Messages to companies on Twitter: how they are anonymised, and the user's own copy of the support threads."""

import csv
import html
import re
from collections.abc import Collection
from pathlib import Path

from ..core.conversation import InputError
from .sources import data_directory

_PERSONAL = [
    (r"https?: ?\S+", "[link]"),
    (r"\S+@\S+\.\w+", "name@example.com"),
    (r"@\w+", "@user"),
    (r"\d{6,}", "123456"),
]
_PHONE_NUMBER = r"\d{3}[-. ]\d{3}[-. ]\d{4}"


def anonymised(text: str) -> str:
    """A tweet as it was labelled: without links, addresses, handles or long numbers."""
    text = html.unescape(text)
    for pattern, stand_in in _PERSONAL:
        text = re.sub(pattern, stand_in, text)
    return re.sub(_PHONE_NUMBER, "555-0100", " ".join(text.split()))


def support_tweets(tweet_ids: Collection[str], data_dir: str | Path | None) -> dict[str, tuple[str, str]]:
    """The speaker and text of these tweets of Customer Support on Twitter (Kaggle, CC BY-NC-SA)."""
    folder = data_directory(data_dir)
    if folder is None or not (path := folder / "twcs/twcs.csv").is_file():
        raise InputError(
            "threads cannot be downloaded. Get twcs.csv from Kaggle's Customer Support on Twitter, put it at "
            "DIR/twcs/twcs.csv, and pass --data-dir DIR."
        )
    with path.open(encoding="utf-8", newline="") as file:
        rows = {row["tweet_id"]: row for row in csv.DictReader(file) if row["tweet_id"] in tweet_ids}
    if missing := sorted(set(tweet_ids) - rows.keys()):
        raise InputError(f"{path} lacks {len(missing)} labelled tweets, such as {missing[0]}. Use the whole file.")
    return {
        tweet_id: ("Customer" if row["inbound"] == "True" else "Agent", anonymised(row["text"]))
        for tweet_id, row in rows.items()
    }
