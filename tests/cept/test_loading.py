import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
import torch
from helpers import scores_of, stored_weights
from peft import AutoPeftModel, AutoPeftModelForCausalLM, LoraConfig
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig, pipeline

from cept_hf import CeptForConversationEmotion, ConversationEmotionPipeline
from efr_hf import EfrForTriggers, EmotionFlipPipeline

SECRET = "hf_not_a_real_token"
TOKENS = torch.tensor([[20, 31, 42, 53, 64]])


def files_with_the_secret(folder):
    return [path for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def choice_logits(model):
    return model.backbone(TOKENS).logits


@pytest.mark.parametrize(("model_class", "kind"), [(EfrForTriggers, "llama"), (CeptForConversationEmotion, "roberta")])
def test_a_token_is_never_saved_and_a_misspelt_setting_is_refused(backbone, tmp_path, model_class, kind):
    model_class.from_backbone(backbone(kind), lora_rank=2, token=SECRET).save_pretrained(tmp_path)
    assert not files_with_the_secret(tmp_path)
    with pytest.raises(TypeError, match="window_turn"):
        model_class.from_backbone(backbone(kind), window_turn=3)


def test_a_token_saved_earlier_is_dropped_on_loading(efr_folder, tmp_path):
    old = shutil.copytree(efr_folder, tmp_path / "old")
    (old / "config.json").write_text(json.dumps(json.loads((old / "config.json").read_text()) | {"token": SECRET}))
    AutoModel.from_pretrained(old).save_pretrained(tmp_path / "new/model")
    pipeline("emotion-flip", model=str(old), token=SECRET).save_pretrained(tmp_path / "new/pipeline")
    assert not files_with_the_secret(tmp_path / "new")


def test_peft_alone_loads_each_adapter(efr_folder, cept_folder):
    ours = AutoModel.from_pretrained(efr_folder)
    plain = AutoPeftModelForCausalLM.from_pretrained(f"{efr_folder}/adapter")
    torch.testing.assert_close(plain(TOKENS).logits[..., ours.config.choice_token_ids], choice_logits(ours))
    ours, plain = AutoModel.from_pretrained(cept_folder), AutoPeftModel.from_pretrained(f"{cept_folder}/adapter")
    [[anger]] = ours.config.label_word_ids["anger"]
    torch.testing.assert_close(plain(TOKENS).logits[..., anger], choice_logits(ours)[..., 0])


def test_efr_export_writes_a_plain_causal_language_model(command, efr_folder):
    assert command("efr", "export", efr_folder, "plain").status == 0
    plain, ours = AutoModelForCausalLM.from_pretrained("plain"), AutoModel.from_pretrained(efr_folder)
    torch.testing.assert_close(plain(TOKENS).logits[..., ours.config.choice_token_ids], choice_logits(ours))
    assert type(plain).__name__ == "LlamaForCausalLM" and AutoTokenizer.from_pretrained("plain").chat_template
    assert "not empty" in command("efr", "export", efr_folder, "plain").err


def test_lora_can_keep_to_the_top_layers_or_follow_a_peft_config(backbone, tmp_path):
    EfrForTriggers.from_backbone(backbone("llama"), lora_layer_share=0.5).save_pretrained(tmp_path)
    trained = [name for name, weight in AutoModel.from_pretrained(tmp_path).named_parameters() if weight.requires_grad]
    assert len(trained) == 14 and all(".layers.1." in name for name in trained)
    own = LoraConfig(r=3, target_modules=["q_proj"])
    EfrForTriggers.from_backbone(backbone("llama"), peft_config=own).save_pretrained(tmp_path)
    assert sorted(tuple(weight.shape) for weight in stored_weights(tmp_path).values()) == [(3, 32)] * 2 + [(32, 3)] * 2


@pytest.mark.parametrize("merged", [False, True])
def test_an_offloaded_model_gives_the_same_results_and_leaves_the_base_alone(backbone, tmp_path, merged):
    base = shutil.copytree(backbone("llama"), tmp_path / "base")
    before = (base / "model.safetensors").read_bytes()
    model, tokenizer = tiny.trigger_model(base)
    (model.merge_lora() if merged else model).save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    places = {"model.embed_tokens": "cpu", "model.layers.0": "cpu", "model.rotary_emb": "cpu", "lm_head": "cpu"}
    places |= {"model.layers.1": "disk", "model.norm": "disk"}
    places = {"backbone." * merged + name: place for name, place in places.items()}
    options = {"device_map": places, "offload_folder": tmp_path / "offload"}
    flips = pipeline("emotion-flip", model=str(tmp_path / "model"), dtype="float32", model_kwargs=options)
    assert any(weight.is_meta for weight in flips.model.parameters())
    torch.testing.assert_close(choice_logits(flips.model), choice_logits(model))
    assert flips(tiny.conversations(1)[0]["turns"])
    assert (base / "model.safetensors").read_bytes() == before


def test_an_emotion_model_runs_wholly_from_disk(cept_folder, tmp_path):
    options = {"device_map": {"": "disk"}, "offload_folder": tmp_path}
    plain, offloaded = (
        pipeline("conversation-emotion", model=cept_folder, dtype="float32", model_kwargs=x)(tiny.CALL, top_k=None)
        for x in ({}, options)
    )
    assert scores_of(offloaded) == pytest.approx(scores_of(plain), abs=1e-5)


def test_a_quantised_base_keeps_its_adapter(quantisable_backbone, tmp_path):
    efr_folder = str(tmp_path / "model")
    for part in tiny.trigger_model(quantisable_backbone):
        part.save_pretrained(efr_folder)
    options = {"quantization_config": BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")}
    flips = pipeline("emotion-flip", model=efr_folder, dtype="float32", model_kwargs=options)
    assert sum(weight.dtype == torch.uint8 for weight in flips.model.parameters()) == 14
    exact, rounded = choice_logits(AutoModel.from_pretrained(efr_folder)), choice_logits(flips.model)
    assert torch.cosine_similarity(exact.flatten(), rounded.flatten(), 0) > 0.9
    assert flips(tiny.conversations(1)[0]["turns"])
    flips.save_pretrained(tmp_path)
    torch.testing.assert_close(choice_logits(AutoModel.from_pretrained(tmp_path)), exact)


def test_a_merged_checkpoint_can_be_quantised_too(quantisable_backbone, tmp_path):
    model = tiny.trigger_model(quantisable_backbone)[0].merge_lora()
    model.save_pretrained(tmp_path)
    rounded = AutoModel.from_pretrained(tmp_path, quantization_config=BitsAndBytesConfig(load_in_8bit=True))
    assert sum(weight.dtype == torch.int8 for weight in rounded.parameters()) == 14 and not rounded.has_plain_weights
    torch.testing.assert_close(choice_logits(rounded), choice_logits(model), atol=0.05, rtol=0)


def test_the_base_model_is_loaded_in_the_dtype_that_it_runs_in(efr_folder, monkeypatch):
    load, dtypes = EfrForTriggers.backbone_class.from_pretrained, []
    watched = lambda *args, **options: dtypes.append(options["dtype"]) or load(*args, **options)  # noqa: E731
    monkeypatch.setattr(EfrForTriggers.backbone_class, "from_pretrained", watched)
    pipeline("emotion-flip", model=efr_folder, dtype="bfloat16")
    assert dtypes == [torch.bfloat16]


def test_threads_load_the_emotion_model_once_with_the_callers_options(efr_folder, cept_folder, tmp_path, monkeypatch):
    load, loads = CeptForConversationEmotion.from_pretrained, []
    watched = lambda name, **options: loads.append(options) or load(name, **options)  # noqa: E731
    monkeypatch.setattr(CeptForConversationEmotion, "from_pretrained", watched)
    options = {"dtype": "float32", "token": SECRET, "model_kwargs": {"cache_dir": tmp_path}}
    flips = pipeline("emotion-flip", model=efr_folder, emotion_model=cept_folder, **options)
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(flips, [{"turns": tiny.CALL}] * 6))
    assert results == [flips({"turns": tiny.CALL})] * 6
    assert [(x["token"], x["cache_dir"], x["dtype"]) for x in loads] == [(SECRET, tmp_path, torch.float32)]


def test_among_several_processes_a_pipeline_keeps_its_device(cept_folder, efr_folder, tmp_path, monkeypatch):
    placed = []
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    try:
        for kind, folder in [(ConversationEmotionPipeline, cept_folder), (EmotionFlipPipeline, efr_folder)]:
            load = kind.model_class.from_pretrained
            watched = lambda name, device_map=None, load=load, **rest: placed.append(device_map) or load(name, **rest)  # noqa: E731
            monkeypatch.setattr(kind.model_class, "from_pretrained", watched)
            kind.load(folder, "float32", "cuda:1")
    finally:
        torch.distributed.destroy_process_group()
    assert placed == [torch.device("cuda:1")] * 2
