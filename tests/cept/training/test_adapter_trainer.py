import copy
import pickle
from types import SimpleNamespace

import pytest
import tiny
import torch
from datasets import Dataset
from helpers import stored_weights, write_lines
from peft import LoraConfig
from transformers import AutoModel, Trainer, TrainingArguments

from cept_hf import CeptCollator, CeptForConversationEmotion, CeptTrainer, CeptTrainingArguments, encode_conversations
from cept_hf.adapters.int8 import Int8Linear, has_int8
from cept_hf.training.recipe import parse_recipe
from efr_hf import EfrForTriggers, EfrTrainer, EfrTrainingArguments
from efr_hf.training.run import base_model_options

DATA = tiny.conversations(6)
STEPS = {"max_steps": 2, "learning_rate": 1e-2, "save_strategy": "no"}


def test_model_init_trains_as_the_model_itself_does(backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("roberta"))
    args = CeptTrainingArguments(tmp_path, fit_class_bias=True, bf16=True, **STEPS)
    shared = {"args": args, "processing_class": processor, "train_dataset": DATA}
    CeptTrainer(model, **shared).train()
    trainer = CeptTrainer(model_init=lambda: tiny.emotion_model(backbone("roberta"))[0], **shared)
    trainer.train()
    torch.testing.assert_close(trainer.model.state_dict(), model.state_dict(), atol=1e-3, rtol=0)


@pytest.mark.parametrize("batch_tokens", [0, 200])
def test_an_endless_stream_trains_and_a_stream_scores_as_a_list(backbone, tmp_path, batch_tokens):
    model, processor = tiny.emotion_model(backbone("roberta"))
    start, stream = model.soft_words.detach().clone(), Dataset.from_list(DATA).to_iterable_dataset()
    args = CeptTrainingArguments(tmp_path, batch_tokens=batch_tokens, **STEPS)
    trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=stream.repeat(None))
    assert trainer.train().global_step == 2 and not torch.equal(model.soft_words, start)
    losses = [trainer.evaluate(data)["eval_loss"] for data in (DATA, stream, iter(DATA))]
    assert losses == pytest.approx([losses[0]] * 3)


def test_even_the_stock_trainer_restores_the_adapter_of_its_best_checkpoint(backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("roberta"))
    settings = STEPS | {"save_strategy": "steps", "save_steps": 1, "eval_strategy": "steps", "eval_steps": 1}
    args = TrainingArguments(tmp_path, **settings, use_cpu=True, load_best_model_at_end=True, metric_for_best_model="x")
    rows, falling = encode_conversations(DATA, processor, model.config.labels), iter([{"x": 1}, {"x": 0}])
    Trainer(model, args, CeptCollator(processor), rows, rows, compute_metrics=lambda _: next(falling)).train()
    torch.testing.assert_close(model.state_dict(), AutoModel.from_pretrained(tmp_path / "checkpoint-1").state_dict())


def test_under_fsdp_the_gathered_weights_are_saved(backbone, tmp_path, monkeypatch):
    model, processor = tiny.emotion_model(backbone("roberta"))
    trainer = CeptTrainer(model, CeptTrainingArguments(tmp_path), processing_class=processor)
    gathered = {key: torch.full_like(value, 7) for key, value in model.state_dict().items()}
    monkeypatch.setattr(trainer, "is_fsdp_enabled", True)
    monkeypatch.setattr(trainer.accelerator, "get_state_dict", lambda _: gathered)
    plugin = SimpleNamespace(state_dict_type="FULL_STATE_DICT")
    monkeypatch.setattr(trainer.accelerator.state, "fsdp_plugin", plugin, raising=False)
    trainer.save_model()
    weights = stored_weights(tmp_path)
    assert len(weights) == 26 and all((weight == 7).all() for weight in weights.values())


@pytest.mark.parametrize(("flags", "expected"), [([], (True, False)), (["--fp16"], (False, True))])
def test_fp16_replaces_the_default_of_bf16(monkeypatch, tmp_path, flags, expected):
    monkeypatch.setattr("cept_hf.training.recipe.has_native_bf16", lambda device: True)
    [args] = parse_recipe([CeptTrainingArguments], ["--output-dir", str(tmp_path), *flags], {})
    assert (args.bf16, args.fp16) == expected


def test_with_two_gpus_and_no_launcher_bf16_trains_on_one(backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("roberta"))
    args = CeptTrainingArguments(tmp_path, bf16=True, **STEPS)
    args._n_gpu = 2  # as Transformers sets it there
    trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=DATA)
    assert trainer.train().global_step == 2 and trainer.model_wrapped is model


def test_the_stock_trainer_does_not_copy_a_quantised_model_to_a_second_gpu(quantisable_backbone, tmp_path):
    options = base_model_options(4, None, EfrTrainingArguments(tmp_path))
    model = EfrForTriggers.from_backbone(quantisable_backbone, 2, **options)
    args = TrainingArguments(tmp_path, use_cpu=True)
    args._n_gpu = 2
    assert Trainer(model, args)._wrap_model(model) is model


def test_a_randomised_initialisation_reloads_to_the_same_scores(backbone, tmp_path):
    processor = tiny.emotion_model(backbone("roberta"))[1]
    adapter = LoraConfig(r=2, target_modules=["query", "value"], init_lora_weights="pissa_niter_4")
    model = CeptForConversationEmotion.from_backbone(backbone("roberta"), processor, peft_config=adapter).eval()
    model.save_pretrained(tmp_path)
    inputs = processor(tiny.CALL)
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path)(**inputs).logits, model(**inputs).logits)


@pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs a processor with AVX2")
def test_int8_base_steps_as_float32_does_and_puts_the_layers_back(backbone, tmp_path):
    def one_step(int8):
        """Plain gradient descent at rate 1 moves each weight by its gradient."""
        model, processor = tiny.emotion_model(backbone("roberta"))
        modules, start = dict(model.named_modules()), copy.deepcopy(model.state_dict())
        kinds = set()
        model.register_forward_pre_hook(lambda *_: kinds.update(map(type, model.modules())))
        settings = {"max_steps": 1, "optim": "sgd", "learning_rate": 1, "max_grad_norm": 0, "save_strategy": "no"}
        args = CeptTrainingArguments(tmp_path, int8_base=int8, use_cpu=True, **settings)
        CeptTrainer(model, args, processing_class=processor, train_dataset=DATA).train()
        assert (Int8Linear in kinds) == int8 and dict(model.named_modules()) == modules
        return {name: (weight - start[name]).flatten() for name, weight in model.state_dict().items()}

    exact, rounded = one_step(int8=False), one_step(int8=True)
    moved = [name for name in exact if exact[name].any()]
    assert moved == [name for name in rounded if rounded[name].any()] and "soft_words" in moved
    assert min(torch.cosine_similarity(exact[name], rounded[name], 0) for name in moved) > 0.9
    lengths = [torch.cat(list(step.values())).norm().item() for step in (exact, rounded)]
    assert lengths[1] == pytest.approx(lengths[0], rel=0.1)


@pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs a processor with AVX2")
def test_compiled_layers_step_as_plain_ones_do(backbone, tmp_path, monkeypatch):
    graphs, real_compile = [], torch.compile

    def uncompiled(graph, inputs):
        """In place of the C++ compiler, which takes a minute."""
        graphs.append(graph.print_readable(print_output=False))
        return graph

    monkeypatch.setattr(
        torch, "compile", lambda layer, options, **rest: real_compile(layer, backend=uncompiled, **rest)
    )

    def one_step(compile_layers):
        model, processor = tiny.emotion_model(backbone("roberta", num_hidden_layers=3))
        args = CeptTrainingArguments(tmp_path, int8_base=True, compile_layers=compile_layers, optim="sgd", **STEPS)
        CeptTrainer(model, args, processing_class=processor, train_dataset=DATA).train()
        assert not any("forward" in vars(layer) for layer in model.modules() if type(layer).__name__ == "RobertaLayer")
        return model.state_dict()

    torch.testing.assert_close(one_step(compile_layers=True), one_step(compile_layers=False))
    assert graphs and all("int8_product" in graph for graph in graphs)


def test_the_arguments_that_trainer_pickles_and_pushes_hold_no_token(tmp_path):
    args = CeptTrainingArguments(tmp_path, hub_token="hf_secret")
    assert b"hf_secret" not in pickle.dumps(args) and args.hub_token == "hf_secret"


def test_an_evaluation_does_not_change_a_quantised_models_gradients(quantisable_backbone, tmp_path):
    options = base_model_options(4, None, EfrTrainingArguments(tmp_path))
    model, tokens = EfrForTriggers.from_backbone(quantisable_backbone, 2, **options), torch.tensor([[20, 31, 42]])
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    before = torch.autograd.grad(model.train().backbone(tokens).logits.sum(), trained)
    with torch.no_grad():
        model.eval().backbone(tokens)
    torch.testing.assert_close(torch.autograd.grad(model.train().backbone(tokens).logits.sum(), trained), before)


def test_efr_train_takes_qlora_through_all_stages(command, quantisable_backbone, tmp_path):
    write_lines(tmp_path / "data.jsonl", DATA)
    flags = ["--model", quantisable_backbone, "--quantize-bits", 4, "--max-steps", 2, "--learning-rate", 1e-2]
    done = command("efr", "train", *flags, "--train-file", "data.jsonl", "--output-dir", "run")
    assert done.status == 0, done.err
    stages = [stored_weights(f"run/checkpoint-stage-{stage}") for stage in (1, 2, 3)]
    assert all(not torch.equal(a[key], b[key]) for a, b in zip(stages, stages[1:]) for key in a)
    assert AutoModel.from_pretrained("run").has_plain_weights


@pytest.mark.parametrize("bits", [4, 8])
def test_qlora_trains_an_adapter_that_loads_on_the_plain_base(quantisable_backbone, tmp_path, bits):
    args = EfrTrainingArguments(tmp_path, **STEPS | {"max_steps": 8})
    model = EfrForTriggers.from_backbone(quantisable_backbone, 2, **base_model_options(bits, None, args))
    assert sum(not weight.is_floating_point() for weight in model.parameters()) == 14
    row = {"input_ids": [20, 31, 42], "choice_positions": [1, 2], "choice_kinds": [0, 0], "labels": [1, 0]}
    row["choice_groups"] = [0, 1]
    trainer = EfrTrainer(model, args, train_dataset=[row])
    trainer.evaluate([row])
    trainer.train()
    trainer.save_model()
    inputs = trainer.data_collator([row])
    untrained = EfrForTriggers.from_backbone(quantisable_backbone)(**inputs).loss
    assert AutoModel.from_pretrained(tmp_path)(**inputs).loss < untrained - 0.1
