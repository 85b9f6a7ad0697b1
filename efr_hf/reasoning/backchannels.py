"""Turns that only show that someone is listening. They cause nothing, and would use up the model's reach."""

import re

_ASSENT = "yes|yeah?|ye[ps]|yup|ok|okay|kay|sure|right|alright|ja|jo|oui|ouais|s[ií]|sì|sim|vale|да|ага|はい|うん|对|好"
_SOUNDS = "m+|h+m+|mm?h+m+|u+h+|u+m+|uhm|huh|a+h+|aha|o+h+|er|erm|eh|so|well|and|but|嗯+"
_FILLER = re.compile(f"{_ASSENT}|{_SOUNDS}")
_WORDS = re.compile(r"[^\s.,!?'…。、-]+")
_MAX_WORDS = 6


def is_backchannel(text: str, text_before: str) -> bool:
    """Whether a turn is only "Mm-hmm" or the like. "Yes" is an answer, and may be news, if a question came before."""
    words = _WORDS.findall(text.casefold())
    if len(words) > _MAX_WORDS or not all(map(_FILLER.fullmatch, words)):
        return False
    return not (text_before.endswith("?") and any(re.fullmatch(_ASSENT, word) for word in words))
