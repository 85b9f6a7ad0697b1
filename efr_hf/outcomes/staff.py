"""Telling staff from the people whom they serve."""

import re
from collections.abc import Collection, Sequence

from cept_hf.core.conversation import Turn, name_key

from ..flips import name_keys

# Anywhere in a name or role: "Agent 2", "Maya (Support)", "HelpBot".
_STAFF_WORDS = frozenset(
    "adviser advisor agent assistant bot chatbot chatgpt concierge copilot csr employee gpt helpdesk ivr moderator "
    "operator receptionist representative staff support supervisor teammate voicebot".split()
)
# Only as all of it, or with a number: "Ai Tanaka" and "Rep. Smith" are people.
_STAFF_NAMES = frozenset(
    "admin,ai,customer care,customer service,help desk,model,rep,service,service desk,system,tech".split(",")
)
_CUSTOMER_ROLES = frozenset(
    "buyer,caller,client,contact,customer,end user,guest,patient,requester,user,visitor".split(",")
)
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


def find_staff(turns: Sequence[Turn], named: Collection[str] | str | None = None) -> set[str]:
    """The `name_key` of each speaker who is staff, by their role, else by their name.

    Args:
        turns: a conversation's turns.
        named: more names or roles of staff. If it is empty, nobody is staff.
    """
    if named is not None and not named:
        return set()
    names: dict[str, str] = {}
    roles: dict[str, str] = {}
    for turn in turns:
        speaker, role = name_key(turn["speaker"]), role_of(turn)
        names.setdefault(speaker, turn["speaker"] or "")
        if role:
            roles.setdefault(speaker, role)
    customers = {speaker for speaker, role in roles.items() if _words(role) in _CUSTOMER_ROLES}
    # Beside a customer, any other role is staff's. Without one, roles may be colleagues' job titles.
    usual = {
        speaker
        for speaker, name in names.items()
        if _means_staff(name) or (speaker in roles and (customers or _means_staff(roles[speaker])))
    } - customers
    wanted = name_keys(named)
    chosen = {speaker for speaker in names if speaker in wanted or name_key(roles.get(speaker)) in wanted}
    return chosen if chosen and chosen | usual == names.keys() else chosen | usual


def role_of(turn: Turn) -> str | None:
    role = turn.get("role") or turn.get("Role")
    return role if isinstance(role, str) else None


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).casefold()


def _means_staff(name: str) -> bool:
    words = _words(_CAMEL_CASE.sub(" ", name))
    return words in _STAFF_NAMES or not _STAFF_WORDS.isdisjoint(words.split())
