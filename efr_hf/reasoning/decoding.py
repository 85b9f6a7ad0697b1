"""Runs many flips' jobs through the model in batches, encoding no token twice."""

from collections.abc import Callable, Mapping, Sequence

import torch
from transformers import DynamicCache

from cept_hf.pipelines.batching import batches_by_length, padded

from ..modeling_efr import EfrForTriggers, log_odds
from .dialogue import Choice, Dialogue
from .sampling import Job, Result

Scorer = Callable[[dict[int, Choice]], list[list[float]]]
Memory = dict[Choice, Sequence[float]]

# Of first answers. On a CPU, larger batches only pad more.
_BATCH_TOKENS = {"cpu": 1600}
_ACCELERATOR_BATCH_TOKENS = 6144

# These take order from position_ids and visibility from the mask alone. Others have a recurrent state, ALiBi or
# local attention, which a tree in the cache would get wrong.
BRANCHING_FAMILIES = ("granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")


def run_jobs(
    model: EfrForTriggers,
    questions: Sequence[Dialogue],
    job: Callable[[Dialogue], Job[Result]],
    memory: Memory | None = None,
) -> list[Result]:
    """The result of `job` for each question, in order. `memory` keeps the model's log-odds for a later call."""
    results: dict[int, Result] = {}
    budget = _BATCH_TOKENS.get(model.device.type, _ACCELERATOR_BATCH_TOKENS)
    for batch in batches_by_length([_first_pass_length(question) for question in questions], budget):
        scorer: Scorer = TreeScorer(model) if can_branch(model) else PlainScorer(model)
        results.update(drive({index: job(questions[index]) for index in batch}, scorer, memory))
    return [results[index] for index in range(len(questions))]


def _first_pass_length(question: Dialogue) -> int:
    return len(next(question.branch().round(question.all_numbers())).token_ids)


def can_branch(model: EfrForTriggers) -> bool:
    config = model.backbone.config
    takes_a_mask = config._attn_implementation in ("eager", "sdpa")
    return config.model_type in BRANCHING_FAMILIES and takes_a_mask and not getattr(config, "sliding_window", None)


@torch.inference_mode()
def drive(jobs: Mapping[int, Job[Result]], scorer: Scorer, memory: Memory | None = None) -> dict[int, Result]:
    """Advance all jobs a choice at a time. A choice that was met before costs no pass."""
    results = {}
    known = {} if memory is None else memory
    waiting = {row: next(job) for row, job in jobs.items()}
    while True:
        for row in list(waiting):
            try:
                while waiting[row] in known:
                    waiting[row] = jobs[row].send(known[waiting[row]])
            except StopIteration as end:
                results[row] = end.value
                del waiting[row]
        if not waiting:
            return results
        known.update(zip(waiting.values(), scorer(waiting)))


def _odds_of(choices: Sequence[Choice], word_logits: torch.Tensor, starts: Sequence[int]) -> list[list[float]]:
    """Each row of `word_logits` begins at that row's position in `starts`."""
    positions = padded([[at - start for at in choice.positions] for choice, start in zip(choices, starts)], 0)
    kinds = torch.tensor([[choice.kind] for choice in choices]).expand_as(positions)
    odds = log_odds(word_logits.cpu(), positions, kinds).tolist()
    return [row[: len(choice.positions)] for row, choice in zip(odds, choices)]


class PlainScorer:
    """Reads each dialogue from its start, which is right for any model."""

    def __init__(self, model: EfrForTriggers) -> None:
        self.model = model

    def __call__(self, choices: dict[int, Choice]) -> list[list[float]]:
        texts, device = [choice.token_ids for choice in choices.values()], self.model.device
        mask = padded([[1] * len(text) for text in texts], 0)
        outputs = self.model.backbone(padded(texts, 0).to(device), attention_mask=mask.to(device), use_cache=False)
        return _odds_of(list(choices.values()), outputs.logits, [0] * len(texts))


class TreeScorer:
    """Keeps all branches of a flip's dialogue in one row of the cache; the mask shows a token its own branch."""

    def __init__(self, model: EfrForTriggers) -> None:
        self.model = model
        self.cache = DynamicCache()
        self.rows: list[int] = []
        # For each row, a tree of the tokens read so far: (slot of the token before, token) gives its cache slot.
        self.slots: dict[int, dict[tuple[int, int], int]] = {}

    def __call__(self, choices: dict[int, Choice]) -> list[list[float]]:
        device, dtype = self.model.device, self.model.dtype
        if len(choices) < len(self.rows):
            self.cache.batch_select_indices(torch.tensor([self.rows.index(row) for row in choices], device=device))
        self.rows = list(choices)
        used = self.cache.get_seq_length()
        paths, fresh = zip(*(self._extend(row, choice, used) for row, choice in choices.items()))
        width = max(map(len, fresh))
        mask = torch.full((len(paths), 1, width, used + width), torch.finfo(dtype).min, dtype=dtype)
        mask[..., used:].triu_(1)
        for row_mask, path in zip(mask, paths):
            row_mask[..., path] = 0
        positions = [range(len(path), len(path) + len(tokens)) for path, tokens in zip(paths, fresh)]
        outputs = self.model.backbone(
            padded(fresh, 0).to(device),
            attention_mask=mask.to(device),
            position_ids=padded(positions, 0).to(device),
            cache=self.cache,
            use_cache=True,
        )
        return _odds_of(list(choices.values()), outputs.logits, [len(path) for path in paths])

    def _extend(self, row: int, choice: Choice, used: int) -> tuple[list[int], Sequence[int]]:
        """The slots of the tokens already read, and the remaining tokens, which are given the next slots."""
        slots = self.slots.setdefault(row, {})
        path = [-1]
        for token in choice.token_ids[: choice.positions[0]]:
            if (path[-1], token) not in slots:
                break
            path.append(slots[path[-1], token])
        fresh, parent = choice.token_ids[len(path) - 1 :], path[-1]
        for slot, token in enumerate(fresh, used):
            slots[parent, token] = slot
            parent = slot
        return path[1:], fresh
