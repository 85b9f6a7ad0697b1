"""One conversation on its way through `emotion-flip`: which of its turns are labelled, and which are explained."""

import bisect
import functools
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from cept_hf.core.conversation import Turn, has_words, name_key
from cept_hf.core.records import Fields, Flip, Peak, Record, TurnRecord
from cept_hf.prompts.windows import last_indices

from .flips import find_flips, name_keys, with_previous
from .outcomes.staff import Names, find_staff
from .outcomes.summary import blamed, judged, peaks, with_summary
from .reasoning.questions import Place


@dataclass(frozen=True)
class Scope:
    """What the caller wants of each conversation. The fields are the pipeline's options of those names."""

    last: int | None = None
    speakers: Collection[str] | str | None = None
    staff: Names = None
    customers: Names = None
    min_flip_score: float = 0.0  # on validation data, any filter lost more true flips than it was worth
    summary_only: bool = False
    triggers: bool = True

    def first_shown(self, turns: Sequence[Fields]) -> int:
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
        earlier_sides: who was staff, if the conversation is an earlier result.
    """

    def __init__(
        self,
        turns: Sequence[Turn],
        labelled: list[TurnRecord],
        record: Record | None,
        scope: Scope,
        live: bool,
        earlier_sides: Mapping[str, bool],
    ) -> None:
        self.turns: list[Fields] = list(turns)
        self.record, self.scope, self.live = record, scope, live
        self.earlier_sides = earlier_sides
        indices, first = [turn["index"] for turn in labelled], scope.first_shown(turns)
        for turn in labelled:
            self.turns[turn["index"]] = turn
        self._previous = {indices[now]: indices[then] for now, then in with_previous(labelled) if then is not None}
        self.flips: list[Flip] = []
        if scope.triggers and not (record and scope.summary_only):
            for flip in find_flips(labelled, scope.min_flip_score, scope.speakers):
                flip["index"], flip["previous_index"] = indices[flip["index"]], indices[flip["previous_index"]]
                if flip["index"] >= first:
                    self.flips.append(flip)
        self._beginnings: dict[int, list[Fields]] = {}

    def place(self, index: int) -> Place:
        return Place(self._known_at(index) if self.live else self.turns, index, self._previous.get(index))

    def sum_up(self) -> list[Peak]:
        """Add the summary, once the flips have their triggers. Return the shown peaks that still lack theirs."""
        if self.record is None:
            return []
        # Who is staff, and who has been answered, is told from all turns and not from the last alone.
        staff = find_staff(self.turns, self.scope.staff, self.scope.customers, self.earlier_sides)
        speakers = [name_key(turn["speaker"]) for turn in self.turns[: self.scope.first_shown(self.turns) + 1]]
        answered = {speaker for speaker, following in itertools.pairwise(speakers) if speaker != following}
        self.record["flips"] = self.flips
        self.record = with_summary(self.record, staff)
        for entry in self.record["summary"]:
            entry["arrived_upset"] &= name_key(entry["speaker"]) not in answered
        shown, wanted = self.record["summary"], name_keys(self.scope.speakers)
        if self.scope.summary_only or not self.scope.triggers:
            shown = judged(shown)[:1] if self.scope.triggers else []
            self.record["flip_speakers"] = []
        elif wanted:
            self.record["flip_speakers"] = [x["speaker"] for x in shown if name_key(x["speaker"]) in wanted]
        asked = [entry for entry in shown if not wanted or name_key(entry["speaker"]) in wanted]
        return [peak for peak in peaks(asked) if peak["triggers"] is None]

    def name_causes(self, threshold: float) -> None:
        """Say who caused each peak, once the peaks have their triggers."""
        for entry in self.record["summary"] if self.record else ():
            entry["caused_by"] = blamed(entry, self.turns, threshold)

    def _known_at(self, index: int) -> list[Fields]:
        """The turns before anyone new speaks, since the names of speakers change how earlier turns are read."""
        end = self._arrivals[bisect.bisect(self._arrivals, index)]
        if end not in self._beginnings:
            self._beginnings[end] = self.turns[:end]
        return self._beginnings[end]

    @functools.cached_property
    def _arrivals(self) -> list[int]:
        firsts = {self.turns[index]["speaker"]: index for index in reversed(range(len(self.turns)))}
        return [*sorted(firsts.values()), len(self.turns)]
