"""GAVx's self-consistency: sample answers at rising temperatures until they agree."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class SelfConsistency:
    """The defaults are the paper's; `agreement_threshold` is its α."""

    min_samples: int = 3
    max_samples: int = 10
    agreement_threshold: float = 0.75
    temperature_step: float = 0.1

    def __post_init__(self) -> None:
        if self.min_samples < 1 or self.max_samples < 1 or self.temperature_step < 0:
            raise ValueError("min_samples and max_samples must be at least 1, and temperature_step at least 0.")
        if not 0.5 <= self.agreement_threshold <= 1:
            raise ValueError(f"agreement_threshold must be between 0.5 and 1, not {self.agreement_threshold}.")

    def next_sample(self, taken: int, variants: int = 3) -> tuple[int, float]:
        """The prompt variant (from 1) and temperature of the sample after `taken` others."""
        return taken % variants + 1, taken * self.temperature_step

    def converged(self, answers: Sequence[Sequence[bool]]) -> bool:
        votes = [max(sum(column), len(column) - sum(column)) / len(column) for column in zip(*answers)]
        return all(share >= self.agreement_threshold for share in votes)

    def finished(self, answers: Sequence[Sequence[bool]]) -> bool:
        return len(answers) >= self.max_samples or (len(answers) >= self.min_samples and self.converged(answers))


def column_means(rows: Sequence[Sequence[float]]) -> list[float]:
    return [sum(column) / len(column) for column in zip(*rows)]


def majority(answers: Sequence[Sequence[bool]]) -> tuple[bool, ...]:
    """A tie is no trigger."""
    return tuple(mean > 0.5 for mean in column_means(answers))
