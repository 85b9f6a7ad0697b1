"""Turns conversations into the model's inputs, for training and inference alike."""

import inspect
import os
import string
from collections.abc import Sequence
from typing import Any, Self

import torch
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase, ProcessorMixin

from .adapters.base_models import download_options
from .core.conversation import Turn, speaker_letters, turns_of
from .core.records import is_one_conversation
from .core.wording import keep_ends, model_text, readable_text
from .pipelines.batching import padded
from .prompts.layouts import Prompt, TokenizedTurns, one_pass_prompts, per_turn_prompts
from .prompts.template import TEMPLATES, SpecialIds, Template
from .prompts.windows import CONTEXT_TURN_TOKENS

_DEFAULT_TEMPLATES = {"one_pass": "one_pass", "per_turn": "mixed_initialized"}
_MAX_NAME_TOKENS = 16
_LOADING_OPTIONS = ("revision", "subfolder", "code_revision", "trust_remote_code", "use_fast", "return_unused_kwargs")


class CeptProcessor(ProcessorMixin):
    """Builds CEPT's prompts.

    Args:
        layout: `one_pass` (the conversation once, with a mask a turn) or `per_turn` (the paper's: a prompt a turn).
        template: a name from `cept_hf.prompts.template.TEMPLATES`, or a template of your own.
        past_turns: earlier turns in a `per_turn` context; None for all that fit.
        future_turns: later turns that a turn may see; None for all that fit. `one_pass` takes None or 0 (live mode).
        speakers_as_letters: show the model A, B, C in place of names.
        max_length: the most tokens in a prompt.
        verbatim: read text as it stands, and a long turn from its start alone, as checkpoints that don't store this
            setting were trained to. `from_backbone` turns it off: see `cept_hf.core.wording`.

    Example:
        >>> processor = CeptProcessor.from_pretrained(cept_hf.checkpoint("base"))
        >>> log_probabilities = model(**processor([{"speaker": "Ann", "text": "I love it!"}])).logits
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        layout: str = "one_pass",
        template: str | None = None,
        past_turns: int | None = 8,
        future_turns: int | None = None,
        speakers_as_letters: bool = True,
        max_length: int = 512,
        verbatim: bool = True,
    ) -> None:
        super().__init__(tokenizer)
        if layout not in _DEFAULT_TEMPLATES:
            raise ValueError(f"layout must be 'one_pass' or 'per_turn', not {layout!r}.")
        if tokenizer.mask_token_id is None:
            raise ValueError(f"CEPT needs a masked language model, but {tokenizer.name_or_path} has no mask token.")
        if past_turns is not None and past_turns < 0:
            raise ValueError(f"past_turns must be None or at least 0, not {past_turns}.")
        self.layout = layout
        self.template = template or _DEFAULT_TEMPLATES[layout]
        self.template = TEMPLATES.get(self.template, self.template)  # a checkpoint stores its words, not its name
        self.past_turns = past_turns
        self.future_turns = self.checked_future_turns(future_turns)
        self.speakers_as_letters = speakers_as_letters
        self.verbatim = verbatim
        self.max_length = min(max_length, tokenizer.model_max_length)
        special = SpecialIds(
            tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id, tokenizer.unk_token_id
        )
        self._template = Template(self.template, lambda text: self._tokenize([text])[0], special)
        if layout == "one_pass" and "context" in self._template.pieces:
            raise ValueError(f"The template {self.template!r} has a {{context}}, so it needs layout='per_turn'.")
        self._letters = dict(zip(string.ascii_uppercase, self._tokenize_words(string.ascii_uppercase)))

    @classmethod
    def from_backbone(cls, name: str, revision: str | None = None, **options: Any) -> "CeptProcessor":
        """A processor for the masked LM `name`. `options` are those of the class, and `token` and the like.

        Example:
            >>> processor = CeptProcessor.from_backbone("FacebookAI/roberta-base", layout="per_turn", past_turns=5)
        """
        download = {key: options.pop(key) for key in download_options(options)}
        return cls(AutoTokenizer.from_pretrained(name, revision=revision, **download), **{"verbatim": False, **options})

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], **options: Any) -> Self:  # type: ignore[override]
        """A checkpoint's processor. `options` are `token` and the like, and settings that replace the stored ones."""
        settings = list(inspect.signature(cls).parameters)
        known = {*settings, *download_options(options, *_LOADING_OPTIONS)}
        unknown = [key for key in options if key not in known and not key.startswith("_")]
        if unknown and "_from_pipeline" not in options:  # pipeline() passes on the model's loading options too
            raise TypeError(f"CeptProcessor has no setting {unknown[0]!r}. It has: {', '.join(settings)}.")
        return super().from_pretrained(name, **options)

    @property
    def soft_word_ids(self) -> list[int | None]:
        """The token that each soft word starts as; None where it starts at random."""
        return self._template.soft_word_ids

    def checked_future_turns(self, future_turns: int | None) -> int | None:
        if future_turns is not None and future_turns < 0:
            raise ValueError(f"future_turns must be None or at least 0, not {future_turns}.")
        if self.layout == "one_pass" and future_turns:
            raise ValueError(
                f"In the one_pass layout future_turns is None (see all turns) or 0 (live mode), not {future_turns}."
            )
        return future_turns

    def __call__(self, conversations: Any, **options: Any) -> BatchFeature:
        """The model's inputs for one conversation or a list of them: padded torch tensors, a row a prompt.

        Args:
            options: `future_turns`, which replaces the processor's own for this call.

        Example:
            >>> live_inputs = processor(turns, future_turns=0)
        """
        future_turns = options.pop("future_turns", self.future_turns)
        if unknown := [
            f"{key}={value!r}" for key, value in options.items() if (key, value) != ("return_tensors", "pt")
        ]:
            raise TypeError(
                f"A call of CeptProcessor takes future_turns, but not {', '.join(unknown)}. It always gives padded "
                "torch tensors, and takes other settings when it is loaded: from_pretrained(NAME, max_length=256)."
            )
        batch = [conversations] if is_one_conversation(conversations) else conversations
        prompts = [prompt for conversation in batch for prompt in self.prompts(turns_of(conversation), future_turns)]
        return BatchFeature(self.pad(prompts, live=future_turns == 0))

    def prompts(self, turns: Sequence[Turn], future_turns: int | None, context: int = 0) -> list[Prompt]:
        """The prompts for checked turns. Their masks, in order, stand for each turn once.

        The first `context` turns are only there to be read: they are cut short, and get no prompt of their own.
        """
        self.checked_future_turns(future_turns)
        if not turns:
            return []
        tokenized = self._tokenize_turns(turns, context)
        if self.layout == "one_pass":
            prompts = one_pass_prompts(tokenized, self._template, self.max_length, live=future_turns == 0)
        else:
            [colon] = self._tokenize_words([":"])
            prompts = per_turn_prompts(tokenized, self._template, self.max_length, colon, self.past_turns, future_turns)
        return [prompt for prompt in prompts if not context or max(prompt["turn_indices"], default=-1) >= context]

    def pad(self, prompts: Sequence[Prompt], live: bool = False) -> dict[str, torch.Tensor]:
        batch = {
            "input_ids": padded([prompt["input_ids"] for prompt in prompts], self.tokenizer.pad_token_id),
            "attention_mask": padded([[1] * len(prompt["input_ids"]) for prompt in prompts], 0),
            "soft_ids": padded([prompt["soft_ids"] for prompt in prompts], 0),
            "mask_positions": padded([prompt["mask_positions"] for prompt in prompts], 0),
        }
        if live and self.layout == "one_pass":
            batch["turn_ids"] = padded([prompt["turn_ids"] for prompt in prompts], 0)
        return batch

    def show(self, prompt: Prompt) -> str:
        """A prompt as text, with its soft words in braces."""
        runs: list[tuple[bool, list[int]]] = []
        for token_id, soft_id in zip(prompt["input_ids"], prompt["soft_ids"]):
            if not runs or runs[-1][0] != bool(soft_id):
                runs.append((bool(soft_id), []))
            runs[-1][1].append(token_id)
        texts = [(soft, self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)) for soft, ids in runs]
        return "".join(f"{' ' * text.startswith(' ')}{{{text.strip()}}}" if soft else text for soft, text in texts)

    def _tokenize_turns(self, turns: Sequence[Turn], context: int) -> TokenizedTurns:
        texts = self._tokenize_words([turn["text"] if self.verbatim else readable_text(turn["text"]) for turn in turns])
        shorten = _keep_start if self.verbatim else keep_ends
        texts[:context] = [shorten(text, CONTEXT_TURN_TOKENS) for text in texts[:context]]
        speakers = [turn["speaker"] for turn in turns]
        if self.speakers_as_letters:
            lengths = [max(map(len, self._letters.values()))] * len(turns)

            def letters_in(shown: range) -> list[list[int]]:
                return [self._letters[letter] for letter in speaker_letters(speakers[index] for index in shown)]

            return TokenizedTurns(texts, lengths, letters_in, shorten)
        names = [ids[:_MAX_NAME_TOKENS] for ids in self._tokenize_words([name or "" for name in speakers])]
        return TokenizedTurns(texts, [len(ids) for ids in names], lambda shown: [names[i] for i in shown], shorten)

    def _tokenize_words(self, texts: Sequence[str]) -> list[list[int]]:
        return self._tokenize([f" {model_text(text)}".rstrip() for text in texts])

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        # split_special_tokens keeps a literal <mask> in the user's text from becoming a mask.
        return self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]


def _keep_start(token_ids: list[int], limit: int) -> list[int]:
    return token_ids[:limit]
