"""Opening a dialogue in a model's layout, and what the user says in GAVx's later prompt variants."""

from collections.abc import Sequence

from transformers import PreTrainedTokenizerBase

from ..configuration_efr import EfrConfig
from .chat import ChatFormat
from .dialogue import CHOICE_WORDS, Answer, Dialogue, listed
from .inline_layout import InlineDialogue
from .paper_layout import PaperDialogue
from .questions import Place, Question

MAX_ROUNDS = 3

GENERAL_FEEDBACK = "Some of this may be wrong."
CHECK_REQUEST = "Check it, and retry until satisfied."

_LAYOUTS: dict[str, type[Dialogue]] = {"inline": InlineDialogue, "paper": PaperDialogue}


def choice_token_ids(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """The tokens of yes, no, right and wrong."""
    ids = [tokenizer.encode(word, add_special_tokens=False)[-1] for pair in CHOICE_WORDS for word in pair]
    if ids[0] == ids[1] or ids[2] == ids[3]:
        raise ValueError(f"The tokenizer of {tokenizer.name_or_path} cannot tell yes from no, or right from wrong.")
    return ids


class Prompter:
    """Opens dialogues in a model's layout and its tokenizer's chat format."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: EfrConfig) -> None:
        self.chat = ChatFormat(tokenizer, config.system_prompt)
        self.config = config
        self.layout = _LAYOUTS[config.layout]

    def questions(self, places: Sequence[Place]) -> list[Question]:
        return self.layout.questions(places, self.config.window_turns)

    def ask(self, question: Question) -> Dialogue:
        dialogue = self.layout(self.chat, self.config, question, list(self.chat.opening))
        dialogue.write_question()
        return dialogue

    def ask_about(self, places: Sequence[Place]) -> list[Dialogue]:
        return [self.ask(question) for question in self.questions(places)]


def specific_feedback(answer: Answer, correct: Answer) -> str:
    """The paper's feedback, which needs the known triggers and so is used in training alone."""
    missed = [number for number, (said, true) in enumerate(zip(answer, correct)) if true and not said]
    wrong = [number for number, (said, true) in enumerate(zip(answer, correct)) if said and not true]
    remarks = []
    if len(wrong) > 1 and len(wrong) == sum(answer):
        remarks.append("All of those are wrong.")
    else:
        remarks += [f"{number} is wrong." if number else "The flip did not trigger itself." for number in wrong]
    if missed:
        remarks.append(f"You missed {listed(missed)}.")
    return " ".join(remarks) or "Nothing is wrong."


def retry_request(feedback: str) -> str:
    return f"{feedback} Try again."
