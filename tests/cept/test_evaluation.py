import json

import numpy as np
import pytest
import tiny
from helpers import write_lines

from cept_hf.evaluation.metrics import roc_auc


def test_roc_auc_counts_ordered_pairs_and_half_of_the_ties():
    scores, positive = np.array([0.9, 0.5, 0.5, 0.1, 0.7]), np.array([True, True, False, False, False])
    assert roc_auc(scores, positive) == (3 + 1.5) / 6


def test_evaluate_scores_every_set_where_its_labels_are_known(command, backbone, tmp_path):
    model, processor = tiny.emotion_model(backbone("roberta"))
    model.set_further_labels({"reason": ["fault", "money"], "signal": ["leaving", "none"]}, processor)
    model.shift_bias("reason", [0, 50])
    model.shift_bias("signal", [50, 0])
    for part in (model, processor):
        part.save_pretrained(tmp_path / "model")
    labels = [
        {"emotion": "anger", "reason": "Money", "signal": "leaving"},
        {"emotion": "anger", "reason": "fault", "signal": "none"},
        {"emotion": "anger", "reason": "money", "signal": "none"},
        {"emotion": "neutral", "reason": "fault"},  # a calm report
        {"emotion": "anger", "reason": "my own"},
    ]
    write_lines(tmp_path / "known.jsonl", [{"id": 1, "turns": [turn | x for turn, x in zip(tiny.CALL, labels)]}])
    done = command("cept", "evaluate", "known.jsonl", "--model", "model", "--json")
    reason, signal = json.loads(done.out)["further_sets"].values()
    assert (reason["scores"][reason["metric"]], reason["worst_share_error"]) == pytest.approx((2 / 3, 1 / 3))
    assert signal["scores"][signal["metric"]] == 2 / (1 + 3) and "'my own'" in done.err
    assert "The signal:" in command("cept", "evaluate", "known.jsonl", "--model", "model").out
