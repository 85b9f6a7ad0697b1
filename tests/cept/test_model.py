import json
import shutil

import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoModelForMaskedLM, AutoProcessor

from cept_hf import CeptForConversationEmotion, CeptProcessor
from cept_hf.core.labels import words_for

KINDS = ["roberta", "bert", "modernbert"]


@pytest.mark.parametrize("pieces", ["mean", "first"])
@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_are_equation_3_over_the_plain_models_vocabulary(backbone, kind, pieces):
    processor = CeptProcessor.from_backbone(backbone(kind))
    words = {"good": ["joy", "love this"], "bad": ["anger", "joy"]}
    model = CeptForConversationEmotion.from_backbone(backbone(kind), processor, words, words, word_pieces=pieces).eval()
    inputs = processor(tiny.CALL)
    plain = AutoModelForMaskedLM.from_pretrained(backbone(kind))(inputs["input_ids"]).logits[0]

    def weight(logits, word):
        ids = processor.tokenizer.encode(f" {word}", add_special_tokens=False)
        return logits[ids if pieces == "mean" else ids[:1]].mean().exp()

    for mask, got in zip(inputs["mask_positions"][0], model(**inputs).logits[0].exp(), strict=True):
        sums = torch.stack([sum(weight(plain[mask], word) for word in words[label]) for label in ("bad", "good")])
        torch.testing.assert_close(got, sums / sums.sum())


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("kind", KINDS)
def test_in_live_mode_later_turns_change_nothing(backbone, kind, attention):
    model, processor = tiny.emotion_model(backbone(kind), template="one_pass_short")
    model.backbone.set_attn_implementation(attention)

    def first_two(turns, **options):
        return model(**processor(turns, **options)).logits[0, :2]

    torch.testing.assert_close(first_two(tiny.CALL, future_turns=0), first_two(tiny.CALL[:2], future_turns=0))
    assert not torch.allclose(first_two(tiny.CALL), first_two(tiny.CALL[:2]), atol=1e-4)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_reloads_to_the_same_scores(backbone, tmp_path, kind, merged):
    model, processor = tiny.emotion_model(backbone(kind), layout="per_turn", template="mixed", past_turns=1)
    expected = model(**processor(tiny.CALL)).logits
    (model.merge_lora() if merged else model).save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    reloaded = AutoModel.from_pretrained(tmp_path)(**AutoProcessor.from_pretrained(tmp_path)(tiny.CALL)).logits
    torch.testing.assert_close(reloaded, expected, atol=1e-4, rtol=0)
    assert any("embeddings" in name for name in load_file(tmp_path / "model.safetensors")) == merged


def test_words_come_from_the_user_then_table_1_then_the_name_in_no_order_of_sight():
    assert list(words_for(["on_hold", "Happy", "sad"], {"SAD": ["blue"]}).items()) == [
        ("Happy", ["joy", "happiness", "contentment", "satisfaction"]),
        ("on_hold", ["on hold"]),
        ("sad", ["blue"]),
    ]


def test_loading_honours_dtype_and_refuses_what_it_cannot_honour(cept_folder, backbone):
    assert AutoModel.from_pretrained(cept_folder, dtype="bfloat16").backbone.dtype == torch.bfloat16
    with pytest.raises(TypeError, match="misspelt"):
        AutoModel.from_pretrained(cept_folder, misspelt=True)
    with pytest.raises(ValueError, match="from_backbone"):
        CeptForConversationEmotion.from_pretrained(backbone("roberta"))


def test_missing_weights_are_an_error_not_a_random_model(cept_folder, tmp_path):
    shutil.copytree(cept_folder, tmp_path, dirs_exist_ok=True)
    weights = {name: value.clone() for name, value in load_file(tmp_path / "model.safetensors").items()}
    del weights["soft_words"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match="soft_words"):
        AutoModel.from_pretrained(tmp_path)


def test_a_newer_format_is_refused(cept_folder, efr_folder, tmp_path):
    for folder in (cept_folder, efr_folder):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
        config = json.loads((tmp_path / "config.json").read_text())
        assert config["format_version"] == 3
        (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 4}))
        with pytest.raises(ValueError, match="format version 4.*Upgrade"):
            AutoModel.from_pretrained(tmp_path)


def test_an_export_can_average_two_checkpoints(backbone, cept_folder, tmp_path, command):
    model, processor = tiny.emotion_model(backbone("roberta"))
    model.class_bias.data += 1
    model.save_pretrained(tmp_path / "later")
    assert command("cept", "export", cept_folder, "mean", "--average-with", "later").status == 0
    torch.testing.assert_close(AutoModel.from_pretrained("mean").class_bias, model.class_bias - 0.5)
    tiny.emotion_model(backbone("roberta"), lora_rank=3)[0].save_pretrained(tmp_path / "other")
    assert "same base model" in command("cept", "export", cept_folder, "bad", "--average-with", "other").err
