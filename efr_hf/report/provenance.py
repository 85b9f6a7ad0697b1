"""What the page says of where its figures come from, and of how far to trust them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cept_hf.core.records import Entry, Record

from .figures import StaffCount


class ReasonAccuracy(NamedTuple):
    """Of a summary's reason, on the test split of `threads`."""

    answered: float  # the share that is not `unclear`
    right: float  # the share of those that is right


DEFAULT_MODEL = "large (CEPT on roberta-large)"  # as results name it
REASON_ACCURACY = ReasonAccuracy(answered=0.72, right=0.79)  # of DEFAULT_MODEL


class Provenance:
    def __init__(self) -> None:
        self.staff = StaffCount()
        self.label_sets: set[str] = set()  # `reason` and `signal`, if the results have them
        self._models: defaultdict[str, set[str]] = defaultdict(set)
        self._reason_models: set[str | None] = set()

    def add(self, record: Record, summary: Sequence[Entry]) -> None:
        self.staff.add(summary)
        models = record["models"] if isinstance(record.get("models"), dict) else {}
        for part, name in models.items():
            self._models[part].add(str(name))
        for turn in record["turns"]:
            self.label_sets.update(name for name in ("reason", "signal") if f"{name}_label" in turn)
        if any(turn.get("reason_score") for turn in record["turns"]):
            self._reason_models.add(models.get("reasons") or models.get("emotions"))

    def credit(self) -> str:
        names = {part: ", ".join(sorted(self._models[part])) for part in ("emotions", "reasons", "triggers")}
        names["emotions"] = names["emotions"] or "model not recorded"
        return " ".join(f"{part.capitalize()}: {name}." for part, name in names.items() if name)

    def on_reasons(self) -> str:
        if not self._reason_models:
            return ""
        if self._reason_models != {DEFAULT_MODEL}:
            return "Reasons are a model's estimates."
        return (
            f"Reasons are a model's estimates. On real support threads it named one for {REASON_ACCURACY.answered:.0%} "
            f"of upset customers, and {REASON_ACCURACY.right:.0%} of those agreed with a larger model's labels."
        )
