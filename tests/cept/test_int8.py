import copy

import pytest
import tiny
import torch
from helpers import scores_of
from transformers import pipeline

from cept_hf import CeptForConversationEmotion, CeptProcessor
from cept_hf.adapters import precision
from cept_hf.adapters.int8 import Int8Linear

pytestmark = pytest.mark.usefixtures("int8_processor")


@pytest.fixture(autouse=True)
def narrow_models_gain_too(monkeypatch):
    monkeypatch.setattr(precision, "_INT8_WIDTHS", range(32, 33))


def emotions(model, **options):
    return pipeline("conversation-emotion", model=model, top_k=None, device="cpu", **options)


def uses_int8(loaded):
    return any(isinstance(module, Int8Linear) for module in loaded.model.modules())


def test_a_feature_far_from_zero_costs_no_precision():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 32), torch.randn(2, 50, 64)
    inputs[..., 3] += 1000  # on one scale with this, every other feature would round to 0
    torch.testing.assert_close(Int8Linear(layer, inputs[0])(inputs[1]), layer(inputs[1]), atol=0.03, rtol=0)


def test_int8_is_for_a_model_that_the_pipeline_loaded_with_no_dtype(cept_folder):
    assert uses_int8(emotions(cept_folder))
    assert not uses_int8(emotions(cept_folder, dtype="float32"))
    own = CeptForConversationEmotion.from_pretrained(cept_folder)
    assert not uses_int8(emotions(own, processor=CeptProcessor.from_pretrained(cept_folder)))


def test_no_later_turn_leaks_into_live_mode(cept_folder):
    live = emotions(cept_folder, future_turns=0)
    hate, love = ([*tiny.CALL, {"speaker": "Bob", "text": text}] for text in ("I hate this", "I love this"))
    assert scores_of(live(hate)[:-1]) == scores_of(live(love)[:-1])


def test_an_int8_pipeline_can_be_copied_and_its_model_saved(cept_folder, tmp_path):
    fast = emotions(cept_folder)
    scores = scores_of(fast(tiny.CALL))
    assert scores_of(copy.deepcopy(fast)(tiny.CALL)) == scores
    fast.model.save_pretrained(tmp_path)
    fast.processor.save_pretrained(tmp_path)
    saved, plain = (scores_of(emotions(str(name), dtype="float32")(tiny.CALL)) for name in (tmp_path, cept_folder))
    assert saved == pytest.approx(plain, abs=1e-5)


def test_a_trigger_model_in_int8_keeps_to_its_scores_in_float32(efr_folder):
    turns = tiny.conversations(1)[0]["turns"]
    fast, plain = (pipeline("emotion-flip", model=efr_folder, max_samples=1, dtype=x) for x in ("auto", "float32"))
    assert uses_int8(fast) and not uses_int8(plain)
    scores = [[trigger["score"] for flip in flips(turns) for trigger in flip["triggers"]] for flips in (fast, plain)]
    assert scores[1] and scores[0] == pytest.approx(scores[1], abs=0.05)


def test_a_model_of_another_width_stays_in_float32(backbone, tmp_path):
    for part in tiny.emotion_model(backbone("roberta", hidden_size=16)):
        part.save_pretrained(tmp_path)
    assert not uses_int8(emotions(str(tmp_path)))
