import pytest
import tiny
import torch
from transformers import AutoConfig, AutoModelForMaskedLM

from cept_hf import CeptTrainer, CeptTrainingArguments
from cept_hf.prompts.live_mask import LIVE_FAMILIES, live_mask

SIZE = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 50}
OWN = {"modernbert": {"local_attention": 8}, "eurobert": {"num_key_value_heads": 2}}


@pytest.mark.parametrize("family", LIVE_FAMILIES)
def test_a_first_turn_is_read_as_the_plain_model_reads_it_alone(family):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SIZE, **OWN.get(family, {}), pad_token_id=1, initializer_range=0.2)
    model = AutoModelForMaskedLM.from_config(config).eval()
    tokens, turn_ids = torch.randint(3, 50, (1, 40)), (torch.arange(40) >= 30).long()[None]
    mask = live_mask(config, torch.ones_like(tokens), turn_ids, torch.float32)
    for attention in (config._attn_implementation, "eager"):
        model.set_attn_implementation(attention)
        live = model(inputs_embeds=model.get_input_embeddings()(tokens), attention_mask=mask).logits
        torch.testing.assert_close(live[:, :30], model(tokens[:, :30]).logits, atol=1e-4, rtol=0)


def test_live_mode_keeps_modernberts_window(backbone):
    model, processor = tiny.emotion_model(backbone("modernbert", local_attention=4), template="one_pass")
    live = processor(tiny.CALL[:1], future_turns=0)
    plain = {key: value for key, value in live.items() if key != "turn_ids"}
    torch.testing.assert_close(model(**plain, turn_ids=live["turn_ids"] * 0).logits, model(**plain).logits)


def test_a_family_that_would_leak_later_turns_is_refused_by_name(backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("convbert", embedding_size=32))
    assert model(**processor(tiny.CALL)).logits.shape == (1, 5, 3)
    with pytest.raises(ValueError, match="convbert model has no live mode"):
        model(**processor(tiny.CALL, future_turns=0))
    with pytest.raises(ValueError, match="live_share 0"):
        CeptTrainer(model, CeptTrainingArguments(tmp_path, live_share=0.1), processing_class=processor)
