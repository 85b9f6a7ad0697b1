"""Runs many flips' jobs through the model in batches, encoding no token twice."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from cept_hf.batching import batches_by_length, padded

from ..modeling_efr import EfrForTriggers, log_odds
from .prompts import Choice, Dialogue
from .sampling import Job, Result

# Of questions. On a CPU, larger batches only pad more.
_BATCH_TOKENS = {"cpu": 1200}
_ACCELERATOR_BATCH_TOKENS = 4096


def run_jobs(
    model: EfrForTriggers,
    questions: Sequence[Dialogue],
    job: Callable[[Dialogue], Job[Result]],
    batch_tokens: int | None = None,
) -> list[Result]:
    """The result of `job` for each question, in order."""
    results: dict[int, Result] = {}
    budget = batch_tokens or _BATCH_TOKENS.get(model.device.type, _ACCELERATOR_BATCH_TOKENS)
    for batch in batches_by_length([len(question.token_ids) for question in questions], budget):
        scorer = TreeScorer(model) if _attends_only(model) else PlainScorer(model)
        results.update(drive({index: job(questions[index]) for index in batch}, scorer))
    return [results[index] for index in range(len(questions))]


def _attends_only(model: EfrForTriggers) -> bool:
    """A recurrent or convolutional layer has one state for a row, so its dialogues cannot branch."""
    config = model.backbone.config.get_text_config()
    kinds = getattr(config, "layer_types", None) or ["full_attention"]
    return hasattr(config, "num_attention_heads") and set(kinds) <= {"full_attention", "sliding_attention"}


@torch.inference_mode()
def drive(jobs: dict[int, Job[Result]], scorer: Callable[[dict[int, Choice]], list[float]]) -> dict[int, Result]:
    """Advance all jobs a choice at a time. A choice that a job has met before is answered from memory."""
    results = {}
    seen: dict[int, dict[Choice, float]] = {row: {} for row in jobs}
    waiting = {row: next(job) for row, job in jobs.items()}
    while waiting:
        for (row, choice), odds in zip(list(waiting.items()), scorer(waiting)):
            seen[row][choice] = odds
            try:
                while waiting[row] in seen[row]:
                    waiting[row] = jobs[row].send(seen[row][waiting[row]])
            except StopIteration as end:
                results[row] = end.value
                del waiting[row]
    return results


class PlainScorer:
    """Reads each dialogue from its start."""

    def __init__(self, model: EfrForTriggers) -> None:
        self.model = model

    def __call__(self, choices: dict[int, Choice]) -> list[float]:
        texts = [choice.token_ids for choice in choices.values()]
        inputs = (
            padded(texts, 0),
            padded([[1] * len(text) for text in texts], 0),
            torch.tensor([[len(text) - 1] for text in texts]),
            torch.tensor([[choice.kind] for choice in choices.values()]),
        )
        return self.model(*(tensor.to(self.model.device) for tensor in inputs)).logits[:, 0].tolist()


class TreeScorer:
    """Keeps all branches of a flip's dialogue in one row of the cache; the mask shows a token its own branch."""

    def __init__(self, model: EfrForTriggers) -> None:
        self.model = model
        self.cache = DynamicCache()
        self.rows: list[int] = []
        # For each row, a tree of the tokens read so far: (slot of the token before, token) gives its cache slot.
        self.slots: dict[int, dict[tuple[int, int], int]] = {}

    def __call__(self, choices: dict[int, Choice]) -> list[float]:
        device, dtype = self.model.device, self.model.dtype
        if len(choices) < len(self.rows):
            self.cache.batch_select_indices(torch.tensor([self.rows.index(row) for row in choices], device=device))
        self.rows = list(choices)
        used = self.cache.get_seq_length()
        paths, fresh = zip(*(self._extend(row, choice.token_ids, used) for row, choice in choices.items()))
        width = max(map(len, fresh))
        mask = torch.full((len(paths), 1, width, used + width), torch.finfo(dtype).min, dtype=dtype)
        mask[..., used:].triu_(1)
        for row_mask, path in zip(mask, paths):
            row_mask[..., path] = 0
        positions = [range(len(path), len(path) + len(tokens)) for path, tokens in zip(paths, fresh)]
        outputs: Any = self.model.backbone(
            padded(fresh, 0).to(device),
            attention_mask=mask.to(device),
            position_ids=padded(positions, 0).to(device),
            cache=self.cache,
            use_cache=True,
        )
        last = torch.tensor([[len(tokens) - 1] for tokens in fresh], device=device)
        kinds = torch.tensor([[choice.kind] for choice in choices.values()], device=device)
        return log_odds(outputs.logits, last, kinds)[:, 0].tolist()

    def _extend(self, row: int, token_ids: Sequence[int], used: int) -> tuple[list[int], Sequence[int]]:
        """The slots of the tokens already read, and the remaining tokens, which are given the next slots."""
        slots = self.slots.setdefault(row, {})
        path = [-1]
        for token in token_ids[:-1]:
            if (path[-1], token) not in slots:
                break
            path.append(slots[path[-1], token])
        fresh, parent = token_ids[len(path) - 1 :], path[-1]
        for slot, token in enumerate(fresh, used):
            slots[parent, token] = slot
            parent = slot
        return path[1:], fresh
