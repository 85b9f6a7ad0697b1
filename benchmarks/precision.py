"""How often each faster precision gives float32's label, on MELD's validation split.

python benchmarks/precision.py
"""

from typing import Any
from unittest import mock

import numpy as np
import torch
from transformers import pipeline

import cept_hf
from cept_hf.cli.scores import print_table
from cept_hf.corpora import load_split
from cept_hf.evaluation.emotions import evaluate_pipeline


def emotion_pipeline(name: str, precision: str = "auto") -> Any:
    """`int8` is the default on this processor with its bfloat16 hidden."""
    hidden = {"avx512_bf16": False, "amx_bf16": False} if precision == "int8" else {}
    with mock.patch("torch.cpu.get_capabilities", return_value={**torch.cpu.get_capabilities(), **hidden}):
        dtype = "auto" if hidden else precision
        return pipeline("conversation-emotion", model=cept_hf.checkpoint(name), dtype=dtype, device="cpu")


def main() -> None:
    dialogues, rows = load_split("meld", "validation"), []
    for name in ("base", "large"):
        runs = {x: evaluate_pipeline(emotion_pipeline(name, x), dialogues) for x in ("float32", "bfloat16", "int8")}
        plain = runs["float32"].probabilities
        for precision, run in runs.items():
            same = np.mean(run.probabilities.argmax(1) == plain.argmax(1))
            f1, moved = run.report()["scores"]["weighted_f1"], np.abs(run.probabilities - plain).max(1)
            rows.append(
                (name, precision, f"{same:.1%}", f"{100 * f1:.1f}", f"{moved.mean():.3f}", f"{moved.max():.3f}")
            )
    print_table(["Model", "Precision", "Same label", "Weighted F1", "Mean change of scores", "Largest"], rows)


if __name__ == "__main__":
    main()
