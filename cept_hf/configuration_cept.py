"""The settings of a CEPT model."""

from typing import Any

from .configuration_adapter import AdapterConfig


class CeptConfig(AdapterConfig):
    """
    Args:
        label_words: each label's words.
        label_word_ids: the tokens of those words, word by word.
        word_pieces: what stands for a word of several tokens: the `mean` of its pieces, or the `first`.
        num_soft_words: how many learned vectors the template has.
        calibration_temperature: divides the log-probabilities, so that a score is as often right as it says.
        unpleasant_labels, pleasant_labels, neutral_labels: how a summary counts labels whose names do not tell.
        english_model, other_model: set in a config with no weights of its own, which sends each conversation to one of
            these two checkpoints beside its folder.
    """

    model_type = "cept"

    label_words: dict[str, list[str]] | None = None
    label_word_ids: dict[str, list[list[int]]] | None = None
    word_pieces: str = "mean"
    num_soft_words: int = 0
    calibration_temperature: float = 1.0
    unpleasant_labels: list[str] | None = None
    pleasant_labels: list[str] | None = None
    neutral_labels: list[str] | None = None
    english_model: str | None = None
    other_model: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.word_pieces not in ("mean", "first"):
            raise ValueError(f"word_pieces must be 'mean' or 'first', not {self.word_pieces!r}.")
        if self.calibration_temperature <= 0:
            raise ValueError(f"calibration_temperature must be above 0, not {self.calibration_temperature}.")
        if self.label_word_ids is not None:
            self.set_label_words(self.label_words or {}, self.label_word_ids)
        super().__post_init__(**kwargs)

    @property
    def labels(self) -> list[str]:
        return sorted(self.label_word_ids or self.label_words or {})

    def set_label_words(self, words: dict[str, list[str]], word_ids: dict[str, list[list[int]]]) -> None:
        if len(word_ids) < 2:
            raise ValueError(f"A model needs at least two labels, but got {list(word_ids)}.")
        if wordless := [label for label, ids in word_ids.items() if not ids or not all(ids)]:
            raise ValueError(f"Every label needs words that are not empty; give some to {wordless}.")
        self.label_words, self.label_word_ids = words, word_ids
        self.id2label = dict(enumerate(self.labels))
        self.label2id = {label: index for index, label in enumerate(self.labels)}
