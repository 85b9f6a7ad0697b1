"""Results as the page's script reads them. It counts nothing itself, and gets no column that was not asked for."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from cept_hf.core.conversation import InputError
from cept_hf.core.labels import label_key
from cept_hf.core.records import Record
from cept_hf.core.valence import MIXED, NEUTRAL, PLEASANT, UNPLEASANT, stored_valences, valence_of
from cept_hf.readers.formats import SUFFIXES
from cept_hf.writers.spreadsheet import Row

from ..outcomes.breakdown import AGENT, SMALL_BELOW, Group, Key, Tally
from ..outcomes.dates import fitting_period
from ..outcomes.endings import Ending, ending_of
from ..outcomes.selection import worst_first
from ..outcomes.summary import summary_of
from .conversations import packed_conversation
from .figures import Figures, View
from .provenance import Provenance

_VALENCE_ORDER = (UNPLEASANT, NEUTRAL, MIXED, None, PLEASANT)


def packed(records: Iterable[Record], view: View) -> Row:
    """The figures, and unless the view has no text the conversations, worst first. Without them it holds none."""
    figures, provenance, ids = Figures(view), Provenance(), Counter[str]()
    # These are no tables, but the trend line and the choice of an agent.
    extras = [Tally("day", view.calendar, reads_columns=False)]
    if view.text and AGENT not in view.by:
        extras.append(Tally(AGENT, reads_columns=False))
    labels: dict[str, Row] = {}
    conversations = []
    for record in records:
        summary = summary_of(record)
        provenance.add(record, summary)
        _add_labels(labels, record)
        counted = figures.add(record, summary) + [tally.add(record, summary) for tally in extras]
        if view.text:
            conversation = packed_conversation(record, summary) | {"id": _unique_id(record, ids)}
            conversations.append((worst_first(summary), conversation, ending_of(summary), counted))
    tables = [_table(tally, groups, True) for tally, groups in zip(figures.tallies, figures.tables())]
    notices = [view.selection.description()] if view.selection.narrows else []
    try:
        days = sorted(view.calendar.days([key for key in extras[0].endings if key]).values())
        # The trend line takes the first period that the user named, or else one that suits the dates.
        period = next((tally.by for tally in figures.tallies if tally.is_by_period), fitting_period(days))
        extras[0] = dataclasses.replace(extras[0], by=period)
    except InputError as error:
        notices.append(f"There is no trend line: {error}")
        days, extras[0] = [], Tally("day", reads_columns=False)
    tables += [_table(tally, tally.groups(), False) for tally in extras]
    group_keys = [tally.group_keys() for tally in (*figures.tallies, *extras)]
    return {
        "total": figures.total(),
        "tables": tables,
        "span": [day.isoformat() for day in days[:1] + days[-1:]],
        "smallBelow": SMALL_BELOW,
        "hasText": view.text,
        "isSelection": view.selection.narrows,
        "labelSets": sorted(provenance.label_sets),
        "notices": notices,
        "credit": provenance.credit(),
        "staff": provenance.staff.sentence(),
        "onReasons": provenance.on_reasons(),
        "labels": sorted(labels.values(), key=lambda label: (_VALENCE_ORDER.index(label["valence"]), label["key"])),
        "conversations": [
            conversation | {"ending": _ending(ending), "groups": _memberships(counted, group_keys, ending)}
            for _, conversation, ending, counted in sorted(conversations, key=lambda parts: parts[0])
        ],
    }


def _table(tally: Tally, groups: list[Group], is_shown: bool) -> Row:
    return {"by": tally.by, "groups": groups, "isShown": is_shown, "isByPeriod": tally.is_by_period}


def _memberships(
    counted: Sequence[Mapping[Key, Ending]], group_keys: Sequence[Mapping[Key, Key]], whole: Ending
) -> list[list[tuple[Key, Row | None]]]:
    """For each table, the groups in which a conversation counts, each with its ending if that is not the whole's."""
    return [
        [(keys[key], None if ending == whole else _ending(ending)) for key, ending in endings.items() if key in keys]
        for endings, keys in zip(counted, group_keys)
    ]


def _ending(ending: Ending) -> Row:
    return ending._asdict() | {"became_upset": ending.became_upset}


def _unique_id(record: Record, ids: Counter[str]) -> str:
    """An address names a conversation by its id, so no two may share one."""
    plain = "conversation" if record["id"] in (None, "") else str(record["id"])
    # Our `source` is a file's name. A record that came through no reader may have its own, such as an address.
    if PurePath(source := str(record.get("source"))).suffix.lower() in SUFFIXES and "://" not in source:
        plain += f" ({source})"
    name = plain
    while name in ids:
        ids[plain] += 1
        name = f"{plain} ({ids[plain]})"
    ids[name] = 1
    return name


def _add_labels(labels: dict[str, Row], record: Record) -> None:
    """Each label's spelling and valence."""
    valences = stored_valences(record)
    names = [turn["label"] for turn in record["turns"] if turn["label"]]
    names += [flip["previous_label"] for flip in record.get("flips", ())]
    for name in dict.fromkeys(names):
        label = labels.setdefault(label_key(name), {"key": label_key(name), "name": name, "valence": None})
        label["valence"] = label["valence"] or valence_of(name, valences)
