"""A user's labelled file, which may be a sheet of results that they have corrected."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..checkpoints import Shipped
from ..core.conversation import Conversation, InputError, name_key
from ..readers import ReadOptions, read_labelled

logger = logging.getLogger(__name__)

CHECKED, PREDICTED_OUTCOME = "checked", "predicted_outcome"
_NO = ("", "no", "n", "false", "0", "none", "nein", "non", "falsch", "faux")


def load_labelled(path: str, options: ReadOptions) -> list[Conversation]:
    """Of a review sheet, only the conversations that are marked as checked: the rest hold the model's own answers."""
    conversations = list(read_labelled(path, options))
    if not is_review(conversations):
        return conversations
    checked = [c for c in conversations if any(name_key(str(turn.get(CHECKED))) not in _NO for turn in c["turns"])]
    if not checked:
        raise InputError(
            f"{path}: no conversation is marked as checked. Correct one, and put yes in its first row's {CHECKED!r}."
        )
    logger.info("%s: %d of %d conversations are checked, and count.", path, len(checked), len(conversations))
    return checked


def is_review(conversations: Sequence[Conversation]) -> bool:
    return any(PREDICTED_OUTCOME in turn for conversation in conversations for turn in conversation["turns"])


def model_behind(conversations: Sequence[Conversation], column: str, shipped: Shipped) -> str | None:
    """The model that made most of a review sheet's results. Results hold only the last part of a folder's name."""
    cells = [str(turn.get(column) or "") for conversation in conversations for turn in conversation["turns"]]
    names = Counter(cell.rpartition(" (")[0].partition(" (")[0] for cell in cells if " on " in cell)
    if not names or not is_review(conversations):
        return None
    [(name, _)] = names.most_common(1)
    if name not in shipped.names and ("/" not in name or name.startswith("./")) and not Path(name).is_dir():
        raise InputError(
            f"the results were made by the model {name}, which is not in this folder. Name it with --model."
        )
    return name
