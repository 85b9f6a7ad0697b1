"""Prompt templates: parsed once into token pieces, then filled with the tokens of each turn."""

import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

# The first five are Table 5 of the CEPT paper, in its order.
TEMPLATES = {
    "hard": "Context:{context} Target: {speaker} : {text} The emotion is:{mask}",
    "soft": "{soft}{context}{soft} {speaker} : {text}{soft}{soft}{soft}{mask}",
    "soft_initialized": "{soft:Context:}{context} {soft:Target:} {speaker} : {text} {soft:The emotion is:}{mask}",
    "mixed": "Context:{context} Target: {speaker} : {text}{soft}{soft}{soft}{mask}",
    "mixed_initialized": "Context:{context} Target: {speaker} : {text} {soft:The emotion is:}{mask}",
    "no_prompt": " {text}{mask}",
    "one_pass": " {speaker}: {text} {soft:The emotion is:}{mask}{sep}",
    "one_pass_short": " {speaker}: {text} {soft:Feeling}{mask}",
}

_SLOTS = ("context", "speaker", "text")

# A token id, and the number (from 1) of the soft word that replaces it, or 0.
Token = tuple[int, int]


def hard_tokens(ids: Sequence[int]) -> list[Token]:
    return [(token_id, 0) for token_id in ids]


@dataclass(frozen=True)
class SpecialIds:
    start: int
    sep: int
    mask: int
    blank: int  # shown in place of a soft word that has no initial text


class Template:
    """Literal words, with `{context}`, `{speaker}`, `{text}`, `{mask}`, `{sep}`, `{soft}` and `{soft:words}`."""

    def __init__(self, source: str, tokenize: Callable[[str], list[int]], special: SpecialIds) -> None:
        self.special = special
        self.pieces: list[str | Token] = []
        self.soft_word_ids: list[int | None] = []
        fields = []
        for literal, field, words, _ in string.Formatter().parse(source):
            # The space before a field belongs to the field's first word.
            self.pieces += hard_tokens(tokenize(literal.rstrip(" ")))
            fields.append(field)
            if field in _SLOTS:
                self.pieces.append(field)
            elif field in ("mask", "sep"):
                self.pieces.append((getattr(special, field), 0))
            elif field == "soft":
                space = " " if literal.endswith(" ") else ""
                self._add_soft_words(tokenize(space + words) if words else [None])
            elif field is not None:
                raise ValueError(f"Unknown field {{{field}}} in the template {source!r}. {Template.__doc__}")
        if fields.count("mask") != 1 or fields.count("text") != 1 or fields.count("context") > 1:
            raise ValueError(
                f"The template {source!r} needs one {{text}}, one {{mask}} and at most one {{context}}, "
                f"or must be one of: {', '.join(TEMPLATES)}."
            )

    def _add_soft_words(self, token_ids: Sequence[int | None]) -> None:
        for token_id in token_ids:
            self.soft_word_ids.append(token_id)
            self.pieces.append((self.special.blank if token_id is None else token_id, len(self.soft_word_ids)))

    def fill(self, **slots: Sequence[int]) -> list[Token]:
        return [token for piece in self.pieces for token in self._expand(piece, slots)]

    @staticmethod
    def _expand(piece: str | Token, slots: Mapping[str, Sequence[int]]) -> list[Token]:
        return hard_tokens(slots.get(piece, ())) if isinstance(piece, str) else [piece]

    def overhead(self, speaker_length: int) -> int:
        """The tokens of a filled template that are neither text nor context."""
        fixed = sum(not isinstance(piece, str) for piece in self.pieces)
        return fixed + speaker_length * self.pieces.count("speaker")
