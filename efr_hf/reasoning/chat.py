"""A tokenizer's chat format, as the tokens that go between messages."""

import datetime
import functools
import re
from collections.abc import Callable, Sequence

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

_SLOT = "@CONTENT@"
# Some templates print today's date, with which a saved model's answers would change from day to day.
_TODAY = re.compile(r"""strftime_now\(\s*["'](.*?)["']\s*\)""")
_FIXED_DAY = datetime.date(2024, 7, 26)


class ChatFormat:
    """Our words and the user's are encoded apart from the chat markers, so that no text can become a marker."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, system_prompt: str | None) -> None:
        if not tokenizer.chat_template:
            raise ValueError(f"{tokenizer.name_or_path} has no chat template. Choose an instruction-tuned model.")
        self.encode: Callable[[str], list[int]] = functools.lru_cache(maxsize=4096)(
            lambda text: tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        )
        try:
            markers, lead_in = _markers(tokenizer, system_prompt), ""
        except TemplateError:  # it has no system role
            markers, lead_in = _markers(tokenizer, None), f"{system_prompt}\n\n"
        opening, self.to_assistant, self.to_user = (tokenizer.encode(x, add_special_tokens=False) for x in markers)
        self.opening = opening + self.encode(lead_in)


def _markers(tokenizer: PreTrainedTokenizerBase, system_prompt: str | None) -> tuple[str, str, str]:
    """What comes before the first question, before an answer, and before a later question."""
    template = _TODAY.sub(lambda call: repr(_FIXED_DAY.strftime(call[1])), tokenizer.get_chat_template())

    def around(roles: Sequence[str]) -> list[str]:
        messages = [{"role": "system", "content": system_prompt}] if system_prompt else []
        text = tokenizer.apply_chat_template(
            messages + [{"role": role, "content": _SLOT} for role in roles],
            chat_template=template,
            tokenize=False,
            add_generation_prompt=roles[-1] == "user",
            enable_thinking=False,
        )
        if len(pieces := str(text).split(_SLOT)) != len(roles) + 1:
            raise ValueError(f"The chat template of {tokenizer.name_or_path} drops or repeats messages.")
        return pieces

    opening, invitation = around(["user"])
    # An invitation to answer may open a thinking block, or lack the marker of the answer's channel.
    before_answer = around(["user", "assistant"])[1]
    to_assistant = invitation if invitation.strip() == before_answer.strip() else before_answer
    return opening, to_assistant, around(["user", "assistant", "user"])[2]
