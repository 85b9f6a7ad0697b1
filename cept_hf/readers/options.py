"""What a user can tell the readers."""

import re
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from ..core.conversation import InputError
from ..core.settings import name_value_pairs


def _option(text: str) -> Any:
    return field(default=None, metadata={"help": text})


@dataclass
class ReadOptions:
    """How to read input. Each field is a keyword of `read_conversations`, and a flag of the commands.

    Example:
        >>> read_conversations("tickets.csv", ReadOptions(text_column="Body", date_order="dmy"))
    """

    encoding: str | None = _option("The files' encoding, such as cp1250 (detected).")
    input_format: str | None = _option("Read files as this format, whatever their names: csv, jsonl, txt, vtt, ...")
    text_column: str | None = _option("The column of the text. In JSON, a key or a path such as message.body.")
    speaker_column: str | None = _option("The column of the speaker.")
    id_column: str | None = _option("The column that tells conversations apart; `none` if all rows are one.")
    time_column: str | None = _option("The column of the time, by which turns are sorted; `none` to keep their order.")
    emotion_column: str | None = _option("The column of known emotions; `none` to ignore it.")
    date_order: str | None = _option("How to read 01/02/2025: `dmy` or `mdy`.")
    sheet: str | None = _option("The sheet of a workbook.")
    label_map: list[str] | None = _option("Rename known labels: OLD=NEW ...")
    speaker_names: list[str] | None = _option("Who speaks in a `Name: text` transcript; `none` if it names nobody.")
    answer_column: str | None = _option("The column of the answer, if a row holds both sides; `none` to ignore it.")
    turns: str | None = _option("The path to the list of turns in nested JSON, such as parts.items.")

    def __post_init__(self) -> None:
        if isinstance(self.speaker_names, str):
            self.speaker_names = [self.speaker_names]
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order is dmy or mdy, not {self.date_order!r}.")
        name_value_pairs(self.label_map, "--label-map OLD=NEW")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"--encoding {self.encoding} is unknown. Try a name such as cp1250 or gbk.") from None

    def is_none(self, option: str) -> bool:
        """Whether the user has said that there is no such column."""
        return (getattr(self, option) or "").lower() == "none"

    def for_labelled_data(self) -> Self:
        """With a label map, even an empty one, a `label` column holds known emotions whatever its values."""
        return replace(self, label_map=self.label_map or [])


def with_keywords(message: str) -> str:
    """`message` for a Python caller: `--id-column none` becomes `id_column='none'`."""
    flags = "|".join(option.name.replace("_", "-") for option in fields(ReadOptions))
    pattern = rf"--(?P<name>{flags})(?: (?P<quoted>'.*?'|\".*?\")| (?P<word>none|dmy|mdy|label)\b)?"

    def keyword(flag: re.Match[str]) -> str:
        value = flag["quoted"] or (repr(flag["word"]) if flag["word"] else "")
        return f"{flag['name'].replace('-', '_')}={value}"

    return re.sub(pattern, keyword, message)
