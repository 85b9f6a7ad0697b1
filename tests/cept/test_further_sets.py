"""Reasons, signals and any other label set at the emotion's mask."""

import pytest
import tiny
import torch
from transformers import AutoModel, AutoModelForMaskedLM, pipeline

from cept_hf import CeptCollator, CeptTrainer, CeptTrainingArguments, encode_conversations

SETS = {"reason": ["table", "this"], "signal": ["hate", "love", "none"]}


@pytest.fixture
def parts(backbone):
    model, processor = tiny.emotion_model(backbone("roberta"))
    model.set_further_labels(SETS, processor, {"none": ["no"]})
    return model, processor


def test_each_set_is_a_softmax_over_its_own_words_and_leaves_the_emotions_alone(parts, backbone):
    model, processor = parts
    inputs = processor(tiny.CALL)
    torch.testing.assert_close(model(**inputs).logits, tiny.emotion_model(backbone("roberta"))[0](**inputs).logits)
    embeddings = model.get_input_embeddings()(inputs["input_ids"])
    with model.backbone.disable_adapter():
        further = model(**inputs).further_logits[0]
    plain = AutoModelForMaskedLM.from_pretrained(backbone("roberta"))
    words = plain(inputs_embeds=embeddings).logits[0, inputs["mask_positions"][0]]
    ids = [
        processor.tokenizer.encode(f" {word}", add_special_tokens=False)[0]
        for word in "table this hate love no".split()
    ]
    expected = torch.cat([words[:, ids[:2]].log_softmax(-1), words[:, ids[2:]].log_softmax(-1)], -1)
    torch.testing.assert_close(further, expected, atol=1e-5, rtol=0)


def test_a_turn_adds_to_the_loss_only_for_the_sets_that_it_has_a_label_of(parts):
    model, processor = parts
    labels = [{"emotion": "joy"}, {"emotion": "anger", "reason": "This"}, {"signal": "none"}, {}, {"reason": ""}]
    turns = [turn | known for turn, known in zip(tiny.CALL, labels)]
    rows = encode_conversations([turns], processor, model.config.labels, model.config.further_labels)
    output = model(**CeptCollator(processor)(list(rows)))
    emotions, further = output.logits[0], output.further_logits[0]
    expected = -(emotions[0, 1] + emotions[1, 0]) / 2 - (further[1, 1] + further[2, 4]) / 3
    assert output.loss.item() == pytest.approx(expected.item(), abs=1e-5)


def test_a_reason_is_given_on_unpleasant_turns_and_none_is_null(parts, tmp_path):
    model, processor = parts
    model.shift_bias("reason", [50, 0])
    answers = []
    for emotions, signals in (([50, 0, 0], [0, 0, 50]), ([0, 99, 0], [0, 99, 0])):
        model.shift_bias("emotion", emotions)
        model.shift_bias("signal", signals)
        model.save_pretrained(tmp_path)
        processor.save_pretrained(tmp_path)
        [turn] = pipeline("conversation-emotion", model=tmp_path)([tiny.CALL[0] | {"reason": "mine"}])
        answers.append([turn[key] for key in ("label", "reason_label", "reason_score", "signal_label", "signal_score")])
        assert turn["reason"] == "mine"
    assert answers == [["anger", "table", 1.0, None, None], ["joy", None, None, "love", 1.0]]


def test_merged_weights_keep_the_sets(parts, tmp_path):
    model, processor = parts
    model.shift_bias("signal", [1, 2, 3])
    expected = model(**processor(tiny.CALL)).further_logits
    model.merge_lora().save_pretrained(tmp_path)
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path)(**processor(tiny.CALL)).further_logits, expected)


def test_training_learns_a_set_from_the_words(parts, tmp_path):
    model, processor = parts
    data = tiny.conversations(60)
    for turn in (turn for conversation in data for turn in conversation["turns"]):
        turn["signal"] = {"anger": "love", "joy": "none", "neutral": "hate"}[turn["emotion"]]
    args = CeptTrainingArguments(
        tmp_path, learning_rate=1e-2, num_train_epochs=25, save_strategy="no", fit_class_bias=True
    )
    trainer = CeptTrainer(
        model.merge_lora(), args, processing_class=processor, train_dataset=[c["turns"][:1] for c in data]
    )
    trainer.train()
    scores, references = trainer.labelled_scores([c["turns"][:1] for c in data])["signal"]
    assert (scores.argmax(1) == references).all() and set(references) == {0, 1, 2}
