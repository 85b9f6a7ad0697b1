"""What the default precision costs against float32, on the validation splits of `real` and `threads`.

python benchmarks/precision.py [MODEL ...]
python benchmarks/processors.py benchmarks/precision.py    # as on a processor with AVX2 alone
"""

import sys

import numpy as np

from cept_hf.cli.scores import print_table
from cept_hf.corpora import load_split
from cept_hf.evaluation.emotions import evaluate_pipeline
from cept_hf.pipelines.router import emotion_pipeline


def main() -> None:
    conversations, rows = load_split("real", "validation") + load_split("threads", "validation"), []
    for name in sys.argv[1:] or ("base", "large"):
        runs = [evaluate_pipeline(emotion_pipeline(name, dtype, "cpu"), conversations) for dtype in ("auto", "float32")]
        fast, plain = (run.probabilities for run in runs)
        scores = (f"{100 * run.scores()['micro_f1_without_neutral']:.1f}" for run in runs)
        same, moved = np.mean(fast.argmax(1) == plain.argmax(1)), np.abs(fast - plain).max(1)
        rows.append((name, f"{same:.1%}", *scores, f"{moved.mean():.3f}", f"{moved.max():.3f}"))
    print_table(["Model", "Same label", "F1", "F1 in float32", "Mean change of scores", "Largest"], rows)


if __name__ == "__main__":
    main()
