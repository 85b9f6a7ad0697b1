"""The two ways to lay a conversation out as prompts: one for each turn, or all turns in one pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from .template import Template, Token
from .windows import context_window, one_pass_windows


class Prompt(TypedDict):
    input_ids: list[int]
    soft_ids: list[int]
    turn_ids: list[int]  # in live mode a token sees the tokens whose number here is no higher than its own
    mask_positions: list[int]
    turn_indices: list[int]  # the turn that each mask stands for
    truncated: list[bool]


@dataclass(frozen=True)
class TokenizedTurns:
    texts: Sequence[list[int]]
    speaker_lengths: Sequence[int]  # at most this many tokens, whichever window the turn is in
    speakers_in: Callable[[range], list[list[int]]]
    shorten: Callable[[list[int], int], list[int]]  # a text that is over the limit


def one_pass_prompts(turns: TokenizedTurns, template: Template, max_length: int, live: bool) -> list[Prompt]:
    start, sep = (template.special.start, 0), (template.special.sep, 0)
    closing = [] if template.pieces[-1] == sep else [sep]
    budget = max_length - 1 - len(closing)
    overheads = [template.overhead(length) for length in turns.speaker_lengths]
    texts = [turns.shorten(text, _room(budget, overhead)) for text, overhead in zip(turns.texts, overheads)]
    lengths = [len(text) + overhead for text, overhead in zip(texts, overheads)]
    prompts = []
    for window in one_pass_windows(lengths, budget, live):
        tokens, turn_ids, masks = [start], [0], []
        for number, (index, speaker) in enumerate(zip(window.shown, turns.speakers_in(window.shown))):
            filled = template.fill(speaker=speaker, text=texts[index])
            if index in window.scored:
                masks.append(len(tokens) + filled.index((template.special.mask, 0)))
            tokens += filled
            turn_ids += [number] * len(filled)
        turn_ids += [len(window.shown)] * len(closing)
        cut = [len(texts[index]) < len(turns.texts[index]) for index in window.scored]
        prompts.append(_prompt(tokens + closing, turn_ids, masks, list(window.scored), cut))
    return prompts


def per_turn_prompts(
    turns: TokenizedTurns, template: Template, max_length: int, colon: list[int], past: int | None, future: int | None
) -> list[Prompt]:
    special = template.special
    lengths = [name + len(colon) + len(text) for name, text in zip(turns.speaker_lengths, turns.texts)]
    prompts = []
    for target, whole_text in enumerate(turns.texts):
        room = _room(max_length - 2, template.overhead(turns.speaker_lengths[target]))
        text = turns.shorten(whole_text, room)
        context_room = room - len(text) if "context" in template.pieces else 0
        shown = context_window(lengths, target, past, future, context_room)
        speakers = turns.speakers_in(shown or range(target, target + 1))
        context = [token for index, name in zip(shown, speakers) for token in name + colon + turns.texts[index]]
        filled = template.fill(context=context, speaker=speakers[target - shown.start], text=text)
        tokens = [(special.start, 0), *filled, (special.sep, 0)]
        mask = tokens.index((special.mask, 0))
        prompts.append(_prompt(tokens, [0] * len(tokens), [mask], [target], [len(text) < len(whole_text)]))
    return prompts


def _room(budget: int, overhead: int) -> int:
    if budget <= overhead:
        raise ValueError("The template leaves no room for text. Raise max_length or shorten the template.")
    return budget - overhead


def _prompt(tokens: list[Token], turn_ids: list[int], masks: list[int], turns: list[int], cut: list[bool]) -> Prompt:
    return Prompt(
        input_ids=[token_id for token_id, _ in tokens],
        soft_ids=[soft_id for _, soft_id in tokens],
        turn_ids=turn_ids,
        mask_positions=masks,
        turn_indices=turns,
        truncated=cut,
    )
