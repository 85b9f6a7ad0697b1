"""Prompts without a model."""

import functools

import tiny

from efr_hf import EfrConfig
from efr_hf.reasoning.prompts import Prompter, choice_token_ids


def said(*turns):
    return [{"speaker": speaker, "emotion": emotion, "text": text} for speaker, emotion, text in turns]


@functools.cache
def prompter_for(template=tiny._CHAT, **settings):
    tokenizer = tiny.byte_tokenizer()
    tokenizer.chat_template = template
    return Prompter(tokenizer, EfrConfig(choice_token_ids=choice_token_ids(tokenizer), **{"stages": 3, **settings}))
