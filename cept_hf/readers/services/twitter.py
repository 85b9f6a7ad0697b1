"""Tables in the layout of Customer Support on Twitter, where a tweet names only the one that it answers."""

import html
from collections.abc import Iterable, Sequence

from ..columns import column_named
from ..rows import Row, header_of
from .chats import AGENT, CUSTOMER

NAME = "Twitter"

_ROLES = {"true": CUSTOMER, "1": CUSTOMER, "false": AGENT, "0": AGENT}


def recognises(header: Iterable[str]) -> bool:
    return all(column_named(header, [name]) for name in ("tweetid", "inresponsetotweetid"))


def in_threads(rows: Sequence[Row]) -> list[Row]:
    """The rows with a `conversation_id`, which is their thread's first tweet, and each after the one it answers."""
    header = header_of(rows)
    own, parent, inbound = (column_named(header, [name]) for name in ("tweetid", "inresponsetotweetid", "inbound"))
    text = column_named(header, ["text"])
    # pandas writes whole numbers as 12.0 in a column that has gaps.
    parents = {row.text(own).removesuffix(".0"): row.text(parent).removesuffix(".0") for row in rows}
    places: dict[str, tuple[str, int]] = {}  # a tweet's thread, and how deep in it
    threads: dict[str, list[tuple[int, Row]]] = {}
    for row in rows:
        tweet, chain = row.text(own).removesuffix(".0"), []
        while tweet not in places:
            places[tweet] = (tweet, 0)
            if parents.get(tweet):
                chain.append(tweet)
                tweet = parents[tweet]
        thread, depth = places[tweet]
        for tweet in reversed(chain):
            depth += 1
            places[tweet] = (thread, depth)
        role = {"role": _ROLES.get(row.text(inbound).lower())} if inbound else {}
        unescaped = {text: html.unescape(row.text(text))} if text else {}  # Twitter writes & as &amp;
        threads.setdefault(thread, []).append(
            (depth, row._replace(cells={"conversation_id": thread, **role, **row.cells, **unescaped}))
        )
    return [row for thread in threads.values() for _, row in sorted(thread, key=lambda pair: pair[0])]
