"""The settings of a trigger model."""

from typing import Any

from cept_hf.configuration_adapter import AdapterConfig


class EfrConfig(AdapterConfig):
    """
    Args:
        window_turns: how many turns, the flip included, the model reads and may name as triggers.
        max_turn_tokens: how much of each it reads.
        system_prompt: replaces the chat template's own system message, which may be long.
        one_shot: put a worked example before the question, for a model that is not tuned.
        choice_token_ids: the tokens of yes, no, right and wrong.
        yes_biases: added to the logit of yes for the flip itself, the turn before, and so on; the last serves for
            all earlier turns. Fitted on validation data, as is right_bias for the verdict.
        stages: how many of the three stages the model has been through, and so which prompt variants it knows.
    """

    model_type = "efr"

    window_turns: int = 5
    max_turn_tokens: int = 40
    system_prompt: str | None = None
    one_shot: bool = False
    choice_token_ids: list[int] | None = None
    yes_biases: list[float] | None = None
    right_bias: float = 0.0
    stages: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.window_turns < 1 or self.max_turn_tokens < 1:
            raise ValueError("window_turns and max_turn_tokens must be at least 1.")
        super().__post_init__(**kwargs)
