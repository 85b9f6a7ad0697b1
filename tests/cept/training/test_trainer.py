import math

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import Trainer, TrainingArguments

from cept_hf import CeptCollator, CeptTrainer, CeptTrainingArguments, EmotionMetric, encode_conversations
from cept_hf.corpora.plain_text import as_plain_text
from cept_hf.evaluation.metrics import calibration_error
from cept_hf.training.calibration import fit_temperature
from cept_hf.training.data import split_conversations
from cept_hf.training.losses import contrastive_loss


def equations_5_and_6(probabilities, labels, tau):
    size = len(labels)
    h, y = [*probabilities, *probabilities.detach()], [*labels, *labels]
    total = 0
    for i in range(2 * size):
        others = [a for a in range(2 * size) if a % size != i % size]
        positives = [p for p in range(2 * size) if p != i and y[p] == y[i]]
        denominator = sum(torch.exp(h[i] @ h[a] / tau) for a in others)
        total -= sum(torch.log(torch.exp(h[i] @ h[p] / tau) / denominator) for p in positives) / len(positives)
    return total


@given(st.lists(st.integers(0, 2), min_size=2, max_size=6), st.sampled_from([0.07, 0.5]))
def test_contrastive_loss_and_gradient_equal_a_plain_loop(labels, tau):
    logits = torch.randn(len(labels), 3, dtype=torch.double, generator=torch.manual_seed(0), requires_grad=True)
    ours = contrastive_loss(logits.softmax(1), torch.tensor(labels), tau, "sum")
    plain = equations_5_and_6(logits.softmax(1), labels, tau)
    torch.testing.assert_close((ours, torch.autograd.grad(ours, logits)), (plain, torch.autograd.grad(plain, logits)))
    torch.testing.assert_close(contrastive_loss(logits.softmax(1), torch.tensor(labels), tau), plain / 2 / len(labels))


def test_one_labelled_turn_has_no_contrastive_loss():
    assert contrastive_loss(torch.tensor([[0.2, 0.8]]), torch.tensor([1]), 0.1) == 0


def test_the_total_is_equation_7_over_labelled_turns_alone(backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("roberta"))
    turns = [{**turn, "emotion": label} for turn, label in zip(tiny.CALL, ["Happy", None, "anger", "joy"])]
    args = CeptTrainingArguments(tmp_path, contrastive_weight=0.3, contrastive_reduction="sum")
    trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=[turns])
    chances, labels = model(**processor(turns)).logits[0, [0, 2, 3]].exp(), [1, 0, 1]
    expected = 0.7 * -chances[range(3), labels].log().mean() + 0.3 * equations_5_and_6(chances, labels, 0.5)
    torch.testing.assert_close(trainer.compute_loss(model, next(iter(trainer.get_train_dataloader()))), expected)


@pytest.mark.parametrize("rank", [2, None])
@pytest.mark.parametrize("kind", ["roberta", "bert", "modernbert"])
def test_the_stock_trainer_moves_the_right_weights_and_no_others(backbone, tmp_path, kind, rank):
    model, processor = tiny.emotion_model(backbone(kind), rank)
    before = {name: parameter.detach().clone() for name, parameter in model.named_parameters()}
    data = encode_conversations(tiny.conversations(8), processor, model.config.labels)
    args = TrainingArguments(tmp_path, max_steps=2, learning_rate=1e-2, use_cpu=True, save_strategy="no")
    Trainer(model, args, CeptCollator(processor), data).train()
    moved = {name for name, parameter in model.named_parameters() if not torch.equal(parameter, before[name])}
    assert moved == {name for name in before if not rank or ".lora_" in name or not name.startswith("backbone.")}


def test_accumulation_keeps_the_gradients_scale(backbone, tmp_path):
    def after_one_step(size, steps):
        model, processor = tiny.emotion_model(backbone("roberta"))
        settings = {"per_device_train_batch_size": size, "gradient_accumulation_steps": steps, "max_grad_norm": 0}
        args = CeptTrainingArguments(
            tmp_path, max_steps=1, optim="sgd", learning_rate=1, contrastive_weight=0, **settings
        )
        CeptTrainer(model, args, processing_class=processor, train_dataset=tiny.conversations(4, turns=(3, 3))).train()
        return model.soft_words

    torch.testing.assert_close(after_one_step(4, 1), after_one_step(1, 4))


def test_live_share_mixes_both_masks_in_training_but_not_in_evaluation(backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("roberta"))
    seen = set()
    model.register_forward_pre_hook(lambda m, _, kw: seen.add((m.training, "turn_ids" in kw)), with_kwargs=True)
    args = CeptTrainingArguments(tmp_path, max_steps=12, live_share=0.5, per_device_eval_batch_size=1)
    trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=tiny.conversations(4))
    trainer.train()
    trainer.evaluate(tiny.conversations(12))
    assert seen == {(True, True), (True, False), (False, False)}


def test_metrics_match_values_worked_out_by_hand():
    scores = EmotionMetric().compute(
        references=[0, 0, 1, 2, 2, 2], predictions=[0, 2, 1, 2, 2, 1], labels=["anger", "joy", "neutral"]
    )
    assert scores["confusion"] == [[1, 0, 1], [0, 1, 0], [0, 1, 2]]
    assert scores["weighted_f1"] == scores["macro_f1"] == pytest.approx(2 / 3)
    scores = EmotionMetric().compute(references=[0, 1, 1, 1], predictions=[0, 0, 1, 1], labels=["joy", "no_emotion"])
    assert scores["weighted_f1"] == pytest.approx((2 / 3 + 3 * 0.8) / 4)
    assert scores["macro_f1"] == pytest.approx((2 / 3 + 0.8) / 2)
    assert scores["micro_f1_without_neutral"] == pytest.approx(2 / 3)
    assert calibration_error(np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 1])) == pytest.approx(0.45)


def test_calibration_softens_scores_that_are_too_sure():
    # Odds of 9 to 1 that are right 3 times in 4 need their square root.
    assert fit_temperature(np.array([[math.log(0.9), math.log(0.1)]] * 4), np.array([0, 0, 0, 1])) == 2


def test_validation_takes_whole_conversations():
    training, validation = split_conversations(tiny.conversations(10), 0.2, seed=1)
    assert len(validation) == 2 and sorted(training + validation, key=lambda c: c["id"]) == tiny.conversations(10)


def test_plain_text_is_as_a_speech_recogniser_writes():
    assert as_plain_text({"turns": [{"text": "What?! It’s GONE..."}]})["turns"][0]["text"] == "what it's gone"


def test_fitted_class_biases_make_each_label_as_likely_as_it_is_common(backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("roberta"))
    model.config.calibration_temperature = 2.0
    turns = [{**turn, "emotion": label} for turn, label in zip(tiny.CALL, ["joy", "joy", "anger", "joy"])]
    args = CeptTrainingArguments(tmp_path, fit_class_bias=True, learning_rate=0, max_steps=1, save_strategy="no")
    CeptTrainer(model, args, processing_class=processor, train_dataset=[turns]).train()
    chances = model.cpu().eval()(**processor(turns)).logits[0].exp().mean(0)
    assert chances.tolist() == pytest.approx([2 / 7, 4 / 7, 1 / 7], abs=1e-3)  # each count plus one
