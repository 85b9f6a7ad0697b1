"""The settings of a CEPT model."""

from typing import TypedDict

from .adapters.config import AdapterConfig
from .core.labels import EMOTION


class LabelSet(TypedDict):
    """A further question that the emotion's mask answers, by a softmax over words of its own."""

    words: dict[str, list[str]]
    word_ids: dict[str, list[list[int]]]
    temperature: float
    unpleasant_only: bool  # whether records give its answer on unpleasant turns alone


class CeptConfig(AdapterConfig):
    """
    Args:
        label_words: each label's words.
        label_word_ids: the tokens of those words, word by word.
        word_pieces: what stands for a word of several tokens: the `mean` of its pieces, or the `first`.
        num_soft_words: how many learned vectors the template has.
        calibration_temperature: divides the log-probabilities, so that a score is as often right as it says.
        unpleasant_labels, pleasant_labels, neutral_labels: how a summary counts labels whose names do not tell.
        further_sets: the label sets beside the emotions, by name. The shipped ones are `reason` and `signal`.

    Example:
        >>> CeptConfig.from_pretrained(cept_hf.checkpoint("base")).labels
        ['anger', 'disgust', 'fear', 'joy', 'neutral', 'sadness', 'surprise']
    """

    model_type = "cept"
    keys_to_ignore_at_inference = ["further_logits"]

    label_words: dict[str, list[str]] | None = None
    label_word_ids: dict[str, list[list[int]]] | None = None
    word_pieces: str = "mean"
    num_soft_words: int = 0
    calibration_temperature: float = 1.0
    unpleasant_labels: list[str] | None = None
    pleasant_labels: list[str] | None = None
    neutral_labels: list[str] | None = None
    further_sets: dict[str, LabelSet] | None = None

    def __post_init__(self, **kwargs: object) -> None:
        if self.word_pieces not in ("mean", "first"):
            raise ValueError(f"word_pieces must be 'mean' or 'first', not {self.word_pieces!r}.")
        if self.calibration_temperature <= 0:
            raise ValueError(f"calibration_temperature must be above 0, not {self.calibration_temperature}.")
        if self.label_word_ids is not None:
            self.set_label_words(self.label_words or {}, self.label_word_ids)
        for name, label_set in (self.further_sets or {}).items():
            _check_words(label_set["word_ids"], f"The label set {name!r}")
        super().__post_init__(**kwargs)

    @property
    def labels(self) -> list[str]:
        return sorted(self.label_word_ids or self.label_words or {})

    @property
    def further_labels(self) -> dict[str, list[str]]:
        """Each further set's labels, in the order of the model's `further_logits`."""
        return {name: sorted(label_set["words"]) for name, label_set in sorted((self.further_sets or {}).items())}

    @property
    def label_sets(self) -> dict[str, list[str]]:
        """The labels of `emotion`, and then of each further set."""
        return {EMOTION: self.labels, **self.further_labels}

    @property
    def further_columns(self) -> dict[str, slice]:
        """Where each further set stands in `further_logits`."""
        columns, start = {}, 0
        for name, labels in self.further_labels.items():
            columns[name] = slice(start, start + len(labels))
            start += len(labels)
        return columns

    def temperature_of(self, set_name: str) -> float:
        further_sets = self.further_sets or {}
        return further_sets[set_name]["temperature"] if set_name in further_sets else self.calibration_temperature

    def set_temperature(self, set_name: str, temperature: float) -> None:
        if self.further_sets and set_name in self.further_sets:
            self.further_sets[set_name]["temperature"] = temperature
        else:
            self.calibration_temperature = temperature

    def set_label_words(self, words: dict[str, list[str]], word_ids: dict[str, list[list[int]]]) -> None:
        _check_words(word_ids, "A model")
        self.label_words, self.label_word_ids = words, word_ids
        self.id2label = dict(enumerate(self.labels))
        self.label2id = {label: index for index, label in enumerate(self.labels)}


def _check_words(word_ids: dict[str, list[list[int]]], owner: str) -> None:
    if len(word_ids) < 2:
        raise ValueError(f"{owner} needs at least two labels, but got {list(word_ids)}.")
    if wordless := [label for label, ids in word_ids.items() if not ids or not all(ids)]:
        raise ValueError(f"Every label needs words that are not empty; give some to {wordless}.")
