"""From places in conversations to their triggers."""

import functools
from collections.abc import Sequence

from ..modeling_efr import EfrForTriggers
from .consistency import SelfConsistency
from .decoding import run_jobs
from .prompts import Prompter
from .questions import Place
from .sampling import TriggerFields, vote


def find_triggers(
    model: EfrForTriggers, prompter: Prompter, places: Sequence[Place], rule: SelfConsistency, seed: int = 0
) -> list[TriggerFields]:
    """The turns that caused the emotion at each place, flip or not, in the order of `places`."""
    return run_jobs(model, prompter.ask_about(places), functools.partial(vote, rule=rule, seed=seed))
