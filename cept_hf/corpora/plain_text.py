"""Conversations in lower case and without punctuation, to train and to score on."""

import random
import re
from collections.abc import Iterable

from ..core.conversation import Conversation
from ..core.wording import readable_text


def as_plain_text(conversation: Conversation) -> Conversation:
    """In lower case and without punctuation, as some speech recognisers write."""
    turns = [
        {**turn, "text": " ".join(re.sub(r"[^\w']", " ", readable_text(turn["text"]).lower()).split())}
        for turn in conversation["turns"]
    ]
    return {**conversation, "turns": turns}


def with_plain_text(conversations: Iterable[Conversation], share: float, seed: int) -> list[Conversation]:
    chance = random.Random(seed)
    return [as_plain_text(conversation) if chance.random() < share else conversation for conversation in conversations]
