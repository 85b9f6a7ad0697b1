from unittest.mock import Mock

import numpy as np
import pytest
import tiny
import torch
from helpers import scores_of, write_lines
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer, pipeline

from cept_hf import CeptTrainer, CeptTrainingArguments, encode_conversations
from cept_hf.training import distillation
from cept_hf.training.mix import MixArguments, with_teacher_labels


def teaching(teacher, **settings):
    return MixArguments(teacher=teacher, teacher_corpora=["raw.jsonl=1"], **settings)


@pytest.fixture
def headless(backbone, tmp_path):
    """An encoder saved without its masked-LM head, as sentence encoders are."""
    for loader in (AutoModel, AutoTokenizer):
        loader.from_pretrained(backbone("bert")).save_pretrained(tmp_path / "encoder")
    return "./encoder"


@pytest.fixture
def files(tmp_path):
    write_lines(tmp_path / "known.jsonl", tiny.conversations(6))
    write_lines(tmp_path / "raw.jsonl", tiny.conversations(6, seed=1, labelled=False))
    return ["--train-file", "known.jsonl", "--output-dir", "student", "--max-steps", 2, "--bf16", "false"]


def test_the_loss_is_the_cross_entropy_with_the_teacher_or_the_known_label(backbone, cept_folder, tmp_path):
    model, processor = tiny.emotion_model(backbone("bert"))
    known = {"id": "known", "turns": [{**tiny.CALL[2], "emotion": "anger"}]}
    args = CeptTrainingArguments(tmp_path, contrastive_weight=0, batch_tokens=0, per_device_train_batch_size=2)
    data = [known] + with_teacher_labels([{"id": "raw", "turns": tiny.CALL}], teaching(cept_folder), args)
    trainer = CeptTrainer(model, args, processing_class=processor, train_dataset=data)
    taught = torch.tensor(scores_of(pipeline("conversation-emotion", model=cept_folder)(tiny.CALL, top_k=None)))
    soft = -(taught * model(**processor(tiny.CALL)).logits.flatten()).sum()
    hard = -model(**processor(known["turns"])).logits[0, 0, 0]
    loss = trainer.compute_loss(model, next(iter(trainer.get_train_dataloader())))
    assert data[0] == known and loss.item() == pytest.approx((soft + hard).item() / 6, abs=0.02)


def test_a_plain_copy_is_taught_what_the_teacher_read_in_the_original(cept_folder, tmp_path):
    turns = [{"speaker": "Ann", "text": "You LOST it?!"}, {"speaker": "Bob", "text": "Yes, sorry."}]
    mix, args = teaching(cept_folder, plain_text_share=1), CeptTrainingArguments(tmp_path)
    [taught] = with_teacher_labels([{"id": "raw", "turns": turns}], mix, args)
    original = pipeline("conversation-emotion", model=cept_folder)(turns, top_k=None)
    assert [turn["text"] for turn in taught["turns"]] == ["you lost it", "yes sorry"]
    assert [turn["teacher_scores"]["emotion"] for turn in taught["turns"]] == [turn["scores"] for turn in original]


def test_conversations_that_the_teacher_finds_calm_are_left_out(cept_folder, tmp_path, monkeypatch):
    anger, neutral = [0.8, 0.1, 0.1], [0.1, 0.1, 0.8]
    monkeypatch.setattr(
        distillation,
        "_probabilities",
        lambda *_: np.array([anger if turn["text"] == "heated" else neutral for turns in _[1] for turn in turns]),
    )
    raw = [{"id": name, "turns": [{"speaker": "Ann", "text": name}] * 2} for name in ("calm", "heated")]
    taught = with_teacher_labels(raw, teaching(cept_folder, max_neutral_ratio=1), CeptTrainingArguments(tmp_path))
    assert [conversation["id"] for conversation in taught] == ["heated"]


def test_a_resumed_run_asks_the_teacher_only_about_other_text(cept_folder, tmp_path, monkeypatch):
    args, raw = CeptTrainingArguments(tmp_path, resume=True), tiny.conversations(3, labelled=False)
    first = with_teacher_labels(raw, teaching(cept_folder), args)
    teacher = Mock(wraps=distillation._probabilities)
    monkeypatch.setattr(distillation, "_probabilities", teacher)
    assert with_teacher_labels(raw, teaching(cept_folder), args) == first and not teacher.called
    with_teacher_labels(raw[1:], teaching(cept_folder), args)
    assert teacher.called


def test_a_student_with_no_head_is_stored_whole_in_half_precision(command, headless, files, cept_folder, tmp_path):
    flags = ["--teacher", cept_folder, "--teacher-corpora", "raw.jsonl=1", "--lora-rank", 0, "--half-weights"]
    done = command("cept", "train", "--model", headless, *files, *flags)
    assert done.status == 0, done.err
    assert {weight.dtype for weight in load_file(tmp_path / "student/model.safetensors").values()} == {torch.float16}
    loads = [pipeline("conversation-emotion", model="student", dtype="float32") for _ in range(2)]
    assert loads[0].model.dtype == torch.float32
    assert loads[0](tiny.CALL, top_k=None) == loads[1](tiny.CALL, top_k=None)  # no weight is drawn anew


def test_lora_is_refused_on_a_base_with_no_head(command, headless, files):
    done = command("cept", "train", "--model", headless, *files)
    assert done.status and "no trained masked-LM head" in done.err and "lora_rank to 0" in done.err


def test_a_teacher_must_know_the_labels(command, files, cept_folder, tmp_path):
    known = tmp_path / "known.jsonl"
    known.write_text(known.read_text().replace('"joy"', '"smug"'))
    done = command("cept", "train", *files, "--teacher", cept_folder, "--teacher-corpora", "raw.jsonl=1")
    assert done.status and "does not know the labels smug" in done.err


def test_a_teacher_gives_reasons_on_unpleasant_turns_and_shares_the_target_with_a_known_label(
    backbone, tmp_path, monkeypatch
):
    model, processor = tiny.emotion_model(backbone("roberta"))
    model.set_further_labels({"reason": ["fault", "money"]}, processor)
    for part in (model, processor):
        part.save_pretrained(tmp_path / "teacher")
    rows = [[0.6, 0.2, 0.2, 0.75, 0.25]] * 3
    monkeypatch.setattr(distillation, "_probabilities", lambda *_: np.array(rows))
    turns = [tiny.CALL[0], tiny.CALL[1] | {"emotion": "joy"}, tiny.CALL[2] | {"emotion": "anger", "reason": "money"}]
    mix = teaching(str(tmp_path / "teacher"), teacher_share=0.5)
    taught = with_teacher_labels([{"id": 1, "turns": turns}], mix, CeptTrainingArguments(tmp_path))
    [row] = encode_conversations(taught, processor, model.config.labels, model.config.further_labels)
    assert np.array(row["targets"]) == pytest.approx(np.array([[0.6, 0.2, 0.2], [0.3, 0.6, 0.1], [0.8, 0.1, 0.1]]))
    assert row["further_targets"] == [[0.75, 0.25], [0, 0], [0.375, 0.625]]
