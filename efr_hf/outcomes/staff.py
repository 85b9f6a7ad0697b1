"""Telling staff from the people whom they serve. In doubt a speaker is no staff, so that their anger counts."""

import re
from collections.abc import Collection, Mapping, Sequence

from cept_hf.core.conversation import has_words, name_key
from cept_hf.core.records import Fields

from ..flips import name_keys

Names = Collection[str | None] | str | None

STAFF_COLUMN = "speaker_is_staff"  # in our CSV files

_BOT_TITLES = frozenset("ai assistant bot chatbot chatgpt copilot gpt ivr model system voicebot".split())
_TITLES = _BOT_TITLES | frozenset(
    "admin adviser advisor agent care concierge csr desk helpdesk moderator operator receptionist rep representative "
    "service staff supervisor support teammate tech technician agente atendente berater conseiller medewerker".split()
)
# A title may have these beside it, and nothing else: `IT Support` is staff, but `Acme IT Support` may be the caller.
_BESIDE_A_TITLE = frozenset(
    "call center centre chat client customer help human it live our sales senior team technical the virtual".split()
)
_CUSTOMERS = frozenset(
    "account holder,buyer,caller,client,contact,customer,end user,guest,lead,passenger,patient,requester,shopper,user,"
    "visitor,cliente,klant,klient,kunde,kundin,клиент,客户,顧客,お客様,고객".split(",")
)
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_BEFORE_A_TITLE = re.compile(r"[(\[|,]| - | from ")  # Maya (Support), Maya from Support


def find_staff(
    turns: Sequence[Fields], staff: Names = None, customers: Names = None, earlier: Mapping[str, bool] | None = None
) -> set[str]:
    """The `name_key` of each speaker who is staff.

    Args:
        staff: more names or roles of staff. If it is empty, nobody is staff.
        customers: names or roles of those who are no staff, whatever they are called.
        earlier: who was staff in the results that these turns come from, by `name_key`.
    """
    if staff is not None and not staff:
        return set()
    roles: dict[str, str] = {}
    stated = dict(earlier or {})
    names = {name_key(turn["speaker"]): turn["speaker"] or "" for turn in turns}
    for turn in turns:
        speaker = name_key(turn["speaker"])
        if role := role_of(turn):
            roles.setdefault(speaker, role)
        if (cell := str(turn.get(STAFF_COLUMN)).lower()) in ("true", "false"):
            stated[speaker] = cell == "true"

    def named(wanted: Names) -> set[str]:
        keys = name_keys(wanted)
        return {
            speaker for speaker in names if speaker in keys or (speaker in roles and name_key(roles[speaker]) in keys)
        }

    known = {speaker: _is_staff(name, roles.get(speaker)) for speaker, name in names.items()}
    for speaker in names.keys() & stated.keys():
        # Someone who was no staff for want of a sign may turn out to be, now that others are named.
        if stated[speaker] or known[speaker] is not None or not customers:
            known[speaker] = stated[speaker]
    chosen = named(staff)
    known |= dict.fromkeys(chosen, True) | dict.fromkeys(named(customers), False)
    if chosen and all(known.values()):  # the user knows better than the names that somebody is served
        return chosen
    known_staff = {speaker for speaker, is_staff in known.items() if is_staff}
    unknown = {
        name_key(turn["speaker"]) for turn in turns if known[name_key(turn["speaker"])] is None and has_words(turn)
    }
    only_bots = all(_is_bot(names[speaker]) or _is_bot(roles.get(speaker, "")) for speaker in known_staff)
    answers_alone = len(unknown) == 1 and False in known.values() and only_bots
    return known_staff | (unknown - {""}) if answers_alone else known_staff


def role_of(turn: Fields) -> str | None:
    role = turn.get("role") or turn.get("Role")
    return role if isinstance(role, str) else None


def _is_staff(name: str, role: str | None) -> bool | None:
    """None if neither says. A stated role wins over the name."""
    for title in (role, name):
        for part in _BEFORE_A_TITLE.split(title or ""):
            words = _words(part)
            if " ".join(words) in _CUSTOMERS:
                return False
            if _is_title(words):
                return True
    return None


def _is_title(words: list[str]) -> bool:
    if len(words) > 1 and (words[0] == "agent" or words[-1] in ("bot", "chatbot", "gpt")):  # Agent Maya, HelpBot
        return True
    return not _TITLES.isdisjoint(words) and all(word in _TITLES or word in _BESIDE_A_TITLE for word in words)


def _is_bot(name: str) -> bool:
    return not _BOT_TITLES.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return _WORD.findall(_CAMEL_CASE.sub(" ", name).casefold())
