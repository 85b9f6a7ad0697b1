"""Finding speakers' names in what is said, so that they can become the speakers' letters."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from cept_hf.core.conversation import name_key
from cept_hf.core.wording import model_text

# A speaker may be called by one of these, but in the text it is a word: "Get me a real agent".
_ROLES = set(
    "advisor agent assistant bot caller chatbot client customer doctor guest host human manager operator "
    "participant patient person service speaker staff support system team user mrs miss prof the".split()
)
_DETERMINER = re.compile(r"\b(?:the|an?|my|your|our) $", re.IGNORECASE)
_BEFORE_ADDRESS = re.compile(r"(?:,|\b(?:hi|hey|hello|thanks|thank you|sorry|bye)) $", re.IGNORECASE)
# Chinese and Japanese have no spaces, so a name may touch their letters.
_LETTER = r"[^\W\u3040-\u30ff\u4e00-\u9fff]"


class Mentions:
    """The names of one conversation's speakers: whole, or a part such as a first name that only one of them has."""

    def __init__(self, speakers: Iterable[str | None]) -> None:
        spellings = {model_text(speaker) for speaker in set(speakers) if speaker}
        self.in_lower_case = {name_key(name) for name in spellings if name.islower()}
        whole = {name_key(name) for name in spellings} - {""}
        owners = defaultdict(set)
        for name in whole:
            for part in re.split(r"[\s,()]+", name):
                if len(part) > 2 and part.isalpha() and part not in _ROLES:
                    owners[part].add(name)
        self.speaker_of = {part: min(keys) for part, keys in owners.items() if len(keys) == 1} | {x: x for x in whole}
        names = "|".join(map(re.escape, sorted(self.speaker_of, key=len, reverse=True))) or "(?!)"
        self.pattern = re.compile(rf"(?<!{_LETTER})(@?)({names})(?!{_LETTER}|'t\b)", re.IGNORECASE)

    def replaced(self, text: str, letter_of: Callable[[str], str]) -> str:
        """`text` with each name replaced by the letter of its speaker's `name_key`."""

        def replace(match: re.Match[str]) -> str:
            speaker = self.speaker_of.get(match[2].casefold())
            return letter_of(speaker) if speaker and self._is_name(match) else match[0]

        return self.pattern.sub(replace, text)

    def _is_name(self, match: re.Match[str]) -> bool:
        """Many names are words too: "my bill" is not Bill, and "I will" is not Will."""
        name, key = match[2], match[2].casefold()
        before = match.string[max(match.start() - 12, 0) : match.start()]
        after = match.string[match.end() : match.end() + 1]
        if match[1] or (not before and after in (":", ",")):
            return True
        if key in _ROLES or len(key) == 1 or key.isdigit() or _DETERMINER.search(before):
            return False
        addressed = _BEFORE_ADDRESS.search(before) is not None and after in ("", ".", ",", "!", "?")
        return addressed or not name.islower() or key in self.in_lower_case
