"""How often the customer's outcome is right, from raw text, in the conversations of `written` that have one.

python benchmarks/outcomes.py validation test
"""

import argparse
from collections import Counter
from collections.abc import Sequence

from transformers import pipeline

import efr_hf
from cept_hf import load_corpus
from cept_hf.core.conversation import without_labels
from efr_hf.outcomes.summary import OUTCOMES, judged


def report(name: str, pairs: Sequence[tuple[str, str]]) -> None:
    """`pairs` are (known, predicted) outcomes."""
    counts, known = Counter(pairs), Counter(outcome for outcome, _ in pairs)
    right = sum(counts[outcome, outcome] for outcome in OUTCOMES)
    print(f"\n{name}: {right} of {len(pairs)} right ({right / len(pairs):.0%})")
    print(f"{counts['upset', 'recovered']} of {known['upset']} upset are called recovered")
    print(f"{'known / called':16}" + "".join(f"{outcome:>10}" for outcome in OUTCOMES))
    for outcome in OUTCOMES:
        print(f"{outcome:16}" + "".join(f"{counts[outcome, called]:10}" for called in OUTCOMES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("splits", nargs="+", choices=["train", "validation", "test"])
    parser.add_argument("--model", default=efr_hf.checkpoint())
    parser.add_argument("--emotion-model")
    args = parser.parse_args()
    flips = pipeline("emotion-flip", model=args.model, emotion_model=args.emotion_model, summary_only=True)
    corpus, together = load_corpus("written"), []
    for split in args.splits:
        conversations = [conversation for conversation in corpus[split] if conversation.get("outcome")]
        records = flips([{"id": own["id"], "turns": without_labels(own["turns"])} for own in conversations])
        pairs = [
            (own["outcome"], judged(record["summary"])[0]["outcome"]) for own, record in zip(conversations, records)
        ]
        report(split, pairs)
        together += pairs
    if len(args.splits) > 1:
        report("together", together)


if __name__ == "__main__":
    main()
