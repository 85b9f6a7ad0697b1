"""The plain ways of doing our two jobs, for `speed.py` to race against."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import AutoModelForMaskedLM, LogitsProcessor, LogitsProcessorList

from cept_hf import CeptProcessor
from cept_hf.batching import batches_by_length
from efr_hf.reasoning.prompts import Choice, Dialogue
from efr_hf.reasoning.sampling import Job


def papers_way(backbone: str) -> Callable[[Sequence[Any], int], None]:
    """A prompt a turn, in float32, through the whole output layer."""
    model = AutoModelForMaskedLM.from_pretrained(backbone, dtype=torch.float32)
    processor = CeptProcessor.from_backbone(backbone, layout="per_turn", speakers_as_letters=False)

    @torch.inference_mode()
    def run(turns: Sequence[Any], batch_tokens: int) -> None:
        prompts = [processor.prompts(dialogue, future_turns=3)[index] for dialogue, index in turns]
        for batch in batches_by_length([len(prompt["input_ids"]) for prompt in prompts], batch_tokens):
            inputs = processor.pad([prompts[index] for index in batch])
            model(inputs["input_ids"], attention_mask=inputs["attention_mask"]).logits.softmax(-1)

    return run


class Voter:
    """One flip's self-consistency, told the logits that generate() produces."""

    def __init__(self, question: Dialogue, job: Job[Any]) -> None:
        self.prompter, self.job, self.result = question.prompter, job, None
        self.choice: Choice | None = next(job)

    def prompt(self) -> list[int]:
        """The dialogue up to the start of the model's next message."""
        ids, marker = list(self.choice.token_ids if self.choice else ()), self.prompter.to_assistant
        return ids[: max(end for end in range(len(ids) + 1) if ids[end - len(marker) : end] == marker)]

    def next_token(self, written: list[int], prompt: list[int], logits: torch.Tensor) -> int | None:
        """The token that the template or the sampled choice puts next; None when the message is over."""
        if self.choice and tuple(written) == self.choice.token_ids:
            first, second = self.prompter.choice_ids[2 * self.choice.kind : 2 * self.choice.kind + 2]
            try:
                self.choice = self.job.send((logits[first] - logits[second]).item())
            except StopIteration as end:
                self.choice, self.result = None, end.value
        ahead = self.choice.token_ids if self.choice else ()
        goes_on = len(ahead) > len(written) and ahead[: len(written)] == tuple(written) and self.prompt() == prompt
        return ahead[len(written)] if goes_on else None


class Constrained(LogitsProcessor):
    def __init__(self, voters: list[Voter], end: int) -> None:
        self.voters, self.end = voters, end
        self.prompts = [voter.prompt() for voter in voters]
        self.written: list[list[int] | None] = [list(prompt) for prompt in self.prompts]

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        forced = torch.full_like(scores, -torch.inf)
        for row, (voter, written) in enumerate(zip(self.voters, self.written)):
            token = written and voter.next_token(written, self.prompts[row], scores[row])
            self.written[row] = None if written is None or token is None else [*written, token]
            forced[row, self.end if token is None else token] = 0
        return forced


def vote_with_generate(model: Any, tokenizer: Any, questions: Sequence[Dialogue], job: Any) -> list[Any]:
    """Each sample is one batched generate() call over all flips that have not yet converged."""
    voters = [Voter(question, job(question)) for question in questions]
    while active := [voter for voter in voters if voter.choice]:
        constraint = Constrained(active, tokenizer.eos_token_id)
        inputs = tokenizer.pad({"input_ids": constraint.prompts}, padding_side="left", return_tensors="pt")
        model.generate(**inputs, logits_processor=LogitsProcessorList([constraint]), max_new_tokens=400)
    return [voter.result for voter in voters]
