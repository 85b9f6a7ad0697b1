"""The settings of a trigger model."""

from cept_hf.adapters.config import AdapterConfig

LAYOUTS = ("inline", "paper")
PROMPT_SETTINGS = (
    "layout",
    "window_turns",
    "max_turn_tokens",
    "system_prompt",
    "says_still",
    "both_orders",
    "blame_threshold",
)


class EfrConfig(AdapterConfig):
    """The prompt of a trigger model, and what was fitted for it on validation data.

    Args:
        layout: `inline` puts each decision straight after its turn's words; `paper` lists all turns first.
        window_turns: how many turns, the flip included, the model reads and may name as triggers.
        max_turn_tokens: how much of each it reads.
        system_prompt: replaces the chat template's own system message, which may be long.
        says_still: the question says "still" of a feeling that the speaker's previous turn had too (`inline`).
        both_orders: the model also reads the turns newest first, which self-consistency uses (`inline`).
        one_shot: put a worked example before the question, for a model that is not tuned (`paper`).
        choice_token_ids: the tokens of yes, no, right and wrong.
        score_temperature: divides the turns' log-odds before their softmax (`inline`).
        none_odds: what "no trigger" enters that softmax with, for an emotion and for a return to neutral (`inline`).
        trigger_threshold: the probability from which a turn is named although it is not the likeliest (`inline`).
        blame_threshold: the score from which a summary says that someone else caused a peak.
        yes_biases: added to the logit of yes for the flip itself, the turn before, and so on; the last serves for
            all earlier turns (`paper`).
        right_bias: added to the logit of the verdict "right".
        stages: how many of the three stages the model has been through, and so which prompt variants it knows.

    Example:
        >>> EfrConfig.from_pretrained(efr_hf.checkpoint("base")).window_turns
        12
    """

    model_type = "efr"

    layout: str = "inline"
    window_turns: int = 12
    max_turn_tokens: int = 56
    system_prompt: str | None = None
    says_still: bool = False
    both_orders: bool = False
    one_shot: bool = False
    choice_token_ids: list[int] | None = None
    score_temperature: float = 1.0
    none_odds: list[float] | None = None
    trigger_threshold: float = 0.35
    blame_threshold: float = 0.75
    yes_biases: list[float] | None = None
    right_bias: float = 0.0
    stages: int = 0

    def __post_init__(self, **kwargs: object) -> None:
        if self.layout not in LAYOUTS:
            raise ValueError(f"layout must be one of {', '.join(LAYOUTS)}, not {self.layout!r}.")
        if self.one_shot and self.layout != "paper":
            raise ValueError('one_shot needs layout="paper".')
        if (self.says_still or self.both_orders) and self.layout != "inline":
            raise ValueError('says_still and both_orders need layout="inline".')
        if self.window_turns < 1 or self.max_turn_tokens < 1:
            raise ValueError("window_turns and max_turn_tokens must be at least 1.")
        if self.score_temperature <= 0 or not 0 < self.trigger_threshold < 1:
            raise ValueError("score_temperature must be above 0, and trigger_threshold between 0 and 1.")
        super().__post_init__(**kwargs)
