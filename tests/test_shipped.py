import functools

import pytest
import tiny
import torch
from huggingface_hub import ModelCard
from transformers import pipeline

import cept_hf
import efr_hf
from cept_hf.adapters.precision import has_native_bf16
from cept_hf.corpora import load_split
from cept_hf.evaluation.emotions import evaluate_pipeline
from cept_hf.training.recipe import read_recipe

[CALL] = cept_hf.read_conversations(tiny.ROOT / "examples/data/support-call.txt")


def assert_reads_the_call(turns):
    assert [turns[index]["label"] for index in (1, 3, 5, 7)] == ["neutral", "surprise", "anger", "joy"]


@functools.cache
def default_flips():
    return pipeline("emotion-flip")


def test_both_bare_pipelines_explain_the_call():
    assert_reads_the_call(pipeline("conversation-emotion")(CALL["turns"]))
    flips = {flip["index"]: flip for flip in default_flips()(CALL["turns"], speakers=["Zoë"])}
    assert list(flips) == [3, 5, 7]
    assert 2 in [trigger["index"] for trigger in flips[3]["triggers"]]


def test_a_trigger_is_the_turn_that_brought_the_news_and_not_the_filler_after_it():
    lines = ["We have upgraded you to the royal suite.", "The bar closes at one.", "Your key is in this envelope."]
    for place in range(3):
        said = [*lines[1:][:place], lines[0], *lines[1:][place:]]
        turns = [
            {"speaker": "Guest", "text": "I have a booking for tonight.", "emotion": "neutral"},
            *({"speaker": "Clerk", "text": text, "emotion": "neutral"} for text in said),
            {"speaker": "Guest", "text": "Wait, what? Seriously?", "emotion": "surprise"},
        ]
        [flip] = default_flips()(turns)
        assert [turns[trigger["index"]]["text"] for trigger in flip["triggers"]] == lines[:1]


@functools.cache
def base(dtype):
    return pipeline("conversation-emotion", model=cept_hf.checkpoint("base"), dtype=dtype)


@pytest.mark.parametrize("future_turns", [None, 0])
def test_base_reads_the_call_in_both_modes(future_turns):
    assert_reads_the_call(base("auto")(CALL["turns"], future_turns=future_turns))


@functools.cache
def validation_scores(model):
    return evaluate_pipeline(model, load_split("written", "validation")[::8]).probabilities


@pytest.mark.parametrize("hide_bf16", [False, True])
def test_the_default_precision_keeps_to_float32(request, hide_bf16):
    if hide_bf16:
        request.getfixturevalue("int8_processor")
    fast = validation_scores(pipeline("conversation-emotion", model=cept_hf.checkpoint("base")))
    plain = validation_scores(base("float32"))
    assert (fast.argmax(1) == plain.argmax(1)).mean() >= 0.97
    moved = abs(fast - plain).max(1)
    largest = 0.08 if has_native_bf16(torch.device("cpu")) else 0.25
    assert moved.mean() < 0.02 and moved.max() < largest


@pytest.mark.parametrize(
    ("package", "name"),
    [*((cept_hf, name) for name in ("small", "base", "large", "multilingual")), (efr_hf, "base"), (efr_hf, "ediref")],
)
def test_each_checkpoint_has_its_card_and_its_recipe(package, name):
    card = ModelCard.load(f"{package.checkpoint(name)}/README.md")
    recipe = read_recipe(tiny.ROOT / f"examples/recipes/shipped/{package.__name__[:-3]}-{name}.yaml")
    config = (package.CeptConfig if package is cept_hf else package.EfrConfig).from_pretrained(package.checkpoint(name))
    assert card.data.base_model == recipe["model"] == config.base_model_name
    assert recipe["model_revision"] == config.base_revision
