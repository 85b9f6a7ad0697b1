"""What a user can tell the readers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..conversation import InputError


def _option(text: str) -> Any:
    return field(default=None, metadata={"help": text})


@dataclass
class ReadOptions:
    encoding: str | None = _option("For files that are not UTF-8, UTF-16 or Windows-1252.")
    input_format: str | None = _option("Read files as this format, whatever their names: csv, jsonl, txt, vtt, ...")
    text_column: str | None = _option("The column, or key, of the text.")
    speaker_column: str | None = _option("The column of the speaker.")
    id_column: str | None = _option("The column that tells conversations apart; `none` if all rows are one.")
    time_column: str | None = _option("The column of the time, by which turns are sorted; `none` to keep their order.")
    emotion_column: str | None = _option("The column of known emotions; `none` to ignore it.")
    date_order: str | None = _option("How to read 01/02/2025: `dmy` or `mdy`.")
    sheet: str | None = _option("The sheet of a workbook.")
    label_map: list[str] | None = _option("Rename known labels: OLD=NEW ...")

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order is dmy or mdy, not {self.date_order!r}.")
        name_value_pairs(self.label_map, "--label-map OLD=NEW")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"--encoding {self.encoding} is unknown. Try a name such as cp1250 or shift_jis."
            ) from None


def name_value_pairs(given: Mapping[str, Any] | Sequence[str] | None, usage: str) -> dict[str, Any]:
    """A mapping as a recipe gives it, or as flags do: `NAME=VALUE ...`"""
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    if malformed := [pair for pair in given if "=" not in pair]:
        raise InputError(f"{malformed[0]!r} has no '='. Write {usage}")
    return dict(pair.split("=", 1) for pair in given)
