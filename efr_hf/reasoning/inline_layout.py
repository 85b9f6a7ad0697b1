"""Our layout: the flip first, then each turn's words with its decision straight after them."""

import math
from collections.abc import Sequence

from cept_hf.core.wording import keep_ends

from .dialogue import LIKELY, TRIGGER, Answer, Calibration, Choice, Dialogue, Steps, choice_word, listed
from .questions import NEUTRAL, Candidate, inline_questions

DOUBT = 0.1  # an option that is less likely is not looked at again
MAX_IN_DOUBT = 3
RETRY_WEIGHT = 0.25  # in a geometric mean with the round before; by itself a retry is worse than a first answer
_TINY = 1e-12


class InlineDialogue(Dialogue):
    """The turns, and "no trigger", compete in a softmax. No decision is written down, so one pass makes them all."""

    writes_decisions = False
    questions = staticmethod(inline_questions)

    def write_question(self) -> None:
        encode = self.chat.encode
        self.token_ids += encode(f"{self._feeling()}, saying:") + self._words(self.question.flip)
        self.token_ids += encode("\nWhy?") + self.chat.to_assistant

    def _feeling(self) -> str:
        flip, before = self.question.flip, self.question.previous_label
        if self.config.says_still and self.question.lasts:
            return f"{flip.letter} still feels {flip.label}"
        return f"{flip.letter} feels {flip.label}" + ("" if before in (NEUTRAL, flip.label) else f" after {before}")

    def _all_words(self, turn: Candidate) -> list[int]:
        return self.chat.encode(f" {turn.text}".rstrip())

    def _words(self, turn: Candidate) -> list[int]:
        return keep_ends(self._all_words(turn), self.config.max_turn_tokens)

    def round(self, numbers: Sequence[int]) -> Steps[Answer]:
        in_order, positions = tuple(sorted(numbers, reverse=not self.newest_first)), []
        for number in in_order:
            turn = self.question.candidates[number]
            self._start_line(f"{number} {turn.letter}:")
            self.token_ids += self._words(turn) + self.chat.encode(" ->")
            positions.append(len(self.token_ids) - 1)
        values = yield Choice(TRIGGER, tuple(self.token_ids), tuple(positions), in_order)
        return self._conclude([number for number, yes in zip(in_order, values) if yes])

    def weigh(self, choice: Choice, odds: Sequence[float], calibration: Calibration) -> list[float]:
        """A turn is named if it passes the threshold, or is the likeliest of all options."""
        none_odds = (calibration.none_odds or [0.0, 0.0])[self.question.flip.label == NEUTRAL]
        logits = [value / calibration.score_temperature for value in odds] + [none_odds]
        left_out = sum(share for number, share in self.probabilities.items() if number not in choice.numbers)
        if self.probabilities:
            before = [*(self.probabilities[number] for number in choice.numbers), self._share_of_none()]
            weight = RETRY_WEIGHT if self.replies else 0.5  # the two orders count alike
            logits = [weight * new + (1 - weight) * _log_ratio(old, 1) for new, old in zip(logits, before)]
        *turns, none = (share * (1 - left_out) for share in _softmax(logits))
        self.probabilities.update(zip(choice.numbers, turns))
        threshold = calibration.trigger_threshold
        leads = [_log_ratio(share, 1 - share) - _log_ratio(threshold, 1 - threshold) for share in turns]
        best = turns.index(max(turns))
        leads[best] = max(leads[best], _log_ratio(turns[best], none))
        return leads

    def _share_of_none(self) -> float:
        return 1 - sum(self.probabilities.values())

    def in_doubt(self) -> list[int]:
        likely = [number for number, share in self.probabilities.items() if share >= DOUBT]
        options = len(likely) + (self._share_of_none() >= DOUBT)
        return sorted(likely, key=self.probabilities.__getitem__)[-MAX_IN_DOUBT:] if options > 1 else []

    def reasoning(self, answer: Answer, scores: Sequence[float]) -> str:
        """The decisions stand in place of the turns' words, which the record has already."""
        lines = [f"{self._feeling()}."]
        for number, turn in reversed(list(enumerate(self.question.candidates))):
            cut = " (shortened)" if len(self._all_words(turn)) > self.config.max_turn_tokens else ""
            guess = " (a guess)" if answer[number] and scores[number] < LIKELY else ""
            lines.append(f"{number} {turn.letter}{cut}:{choice_word(TRIGGER, answer[number])}{guess}")
        triggers = [number for number, yes in enumerate(answer) if yes]
        return "\n".join([*lines, f"Triggers: {listed(triggers) or 'none'}"])


def _softmax(values: Sequence[float]) -> list[float]:
    weights = [math.exp(value - max(values)) for value in values]
    return [weight / sum(weights) for weight in weights]


def _log_ratio(share: float, other: float) -> float:
    return math.log(max(share, _TINY) / max(other, _TINY))
