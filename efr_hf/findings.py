"""One conversation on its way through `emotion-flip`: which of its turns are labelled, and which are explained."""

import bisect
import functools
import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cept_hf.core.conversation import Turn, has_words, name_key
from cept_hf.prompts.windows import last_indices

from .flips import Flip, find_flips, name_keys, with_previous
from .outcomes.summary import SPEAKERS_KEY, Peak, judged, peaks, possible_recoveries, summarise, with_summary
from .reasoning.questions import Place


@dataclass(frozen=True)
class Scope:
    """What the caller wants of each conversation. The fields are the pipeline's options of those names."""

    last: int | None = None
    speakers: Collection[str] | str | None = None
    staff: Collection[str] | str | None = None
    min_flip_score: float = 0.0  # on validation data, any filter lost more true flips than it was worth
    summary_only: bool = False

    def first_shown(self, turns: Sequence[Turn]) -> int:
        return last_indices(len(turns), self.last).start

    def turns_to_label(self, turns: Sequence[Turn], context: int) -> list[int]:
        """Those that are shown, the `context` turns with words before them, and each speaker's previous turn."""
        first = self.first_shown(turns)
        needed = set(itertools.islice(_with_words_before(turns, first), context))
        unmet = {name_key(turn["speaker"]) for turn in turns[first:] if has_words(turn)}
        for index in itertools.takewhile(lambda _: unmet, _with_words_before(turns, first)):
            if (speaker := name_key(turns[index]["speaker"])) in unmet:
                unmet.remove(speaker)
                needed.add(index)
        return [*sorted(needed), *range(first, len(turns))]


def _with_words_before(turns: Sequence[Turn], index: int) -> Iterator[int]:
    return (earlier for earlier in range(index - 1, -1, -1) if has_words(turns[earlier]))


class Findings:
    """A conversation's flips and summary, whose triggers the pipeline fills in: first the flips', then the peaks'.

    Args:
        turns: all its turns.
        labelled: the records of those that `Scope.turns_to_label` chose.
        record: the rest of its whole record, or None if only flips are wanted.
        live: whether a turn's triggers may depend on nothing after it.
    """

    def __init__(
        self, turns: Sequence[Turn], labelled: list[Turn], record: dict[str, Any] | None, scope: Scope, live: bool
    ) -> None:
        self.turns, self.scope, self.live = list(turns), scope, live
        indices, first = [turn["index"] for turn in labelled], scope.first_shown(turns)
        for turn in labelled:
            self.turns[turn["index"]] = turn
        self._previous = {indices[now]: indices[then] for now, then in with_previous(labelled) if then is not None}
        self.flips: list[Flip] = [
            flip | {key: indices[flip[key]] for key in ("index", "previous_index")}
            for flip in find_flips(labelled, scope.min_flip_score, scope.speakers)
            if indices[flip["index"]] >= first
        ]
        self.record = record and record | {"turns": self.turns[first:]}
        if self.record and scope.summary_only:
            self.flips = possible_recoveries(self.record, self.flips, summarise(self.record, scope.staff))
        self._beginnings: dict[int, list[Turn]] = {}

    def place(self, index: int) -> Place:
        return Place(self._known_at(index) if self.live else self.turns, index, self._previous.get(index))

    def sum_up(self) -> list[Peak]:
        """Add the summary, once the flips have their triggers. Return the shown peaks that still lack theirs."""
        if self.record is None:
            return []
        self.record = with_summary(self.record | {"flips": self.flips}, self.scope.staff)
        shown, wanted = self.record["summary"], name_keys(self.scope.speakers)
        if self.scope.summary_only:
            shown = judged(shown)[:1]
            self.record |= {"flips": [], SPEAKERS_KEY: []}
        elif wanted:
            self.record[SPEAKERS_KEY] = [entry["speaker"] for entry in shown if name_key(entry["speaker"]) in wanted]
        asked = [entry for entry in shown if not wanted or name_key(entry["speaker"]) in wanted]
        return [peak for peak in peaks(asked) if peak["triggers"] is None]

    def _known_at(self, index: int) -> list[Turn]:
        """The turns before anyone new speaks, since the names of speakers change how earlier turns are read."""
        end = self._arrivals[bisect.bisect(self._arrivals, index)]
        if end not in self._beginnings:
            self._beginnings[end] = self.turns[:end]
        return self._beginnings[end]

    @functools.cached_property
    def _arrivals(self) -> list[int]:
        firsts = {self.turns[index]["speaker"]: index for index in reversed(range(len(self.turns)))}
        return [*sorted(firsts.values()), len(self.turns)]
