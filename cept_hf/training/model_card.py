"""The model card that training writes."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..adapters.model import AdapterModel
from .arguments import AdapterTrainingArguments

logger = logging.getLogger(__name__)

PRIVATE = "private"  # what a card calls data that has no public name
CorpusScores = Sequence[tuple[str, Mapping[str, float]]]  # each validation corpus's name, and its scores by metric

_SETTINGS = ("learning_rate", "num_train_epochs", "batch_tokens", "contrastive_weight", "live_share", "seed")

_BODY = """
# {name}

{purpose} Built on `{base}`{labels}.

```python
import {package}
from transformers import pipeline

turns = [
{turns}
]
print(pipeline("{task}", model="{location}")(turns))
```

## Training

Data: {data}.

{settings}

## Validation scores

{scores}

## Limits

Its results are estimates from text alone, and are less reliable on conversations unlike its training data.
"""


def model_card(model: AdapterModel, args: AdapterTrainingArguments, scores: CorpusScores, location: str) -> ModelCard:
    """The card of a trained model, which users will load from `location`: a folder or a Hub id."""
    config, task, name = model.config, model.usage.task, Path(location).name
    data = args.data_names or []
    labels = getattr(config, "labels", None)
    base = str(config.base_model_name)
    on_the_hub = not os.path.isabs(base)
    rows = [(corpus, metric, value) for corpus, by_metric in scores for metric, value in by_metric.items()]
    results = [
        EvalResult(task, corpus, corpus, metric, round(value, 4), dataset_split="validation")
        for corpus, metric, value in rows
    ]
    metadata = ModelCardData(
        library_name="transformers",
        base_model=base if on_the_hub else None,
        datasets=data or None,
        metrics=list(dict.fromkeys(metric for _, metric, _ in rows)) or None,
        tags=[task, config.model_type],
        model_name=name,
        eval_results=results or None,
        labels=labels,
    )
    body = _BODY.format(
        turns="\n".join(f"    {json.dumps(turn)}," for turn in model.usage.example),
        name=name,
        purpose=model.usage.purpose,
        base=base if on_the_hub else Path(base).name,
        labels=f", with the labels {', '.join(labels)}" if labels else "",
        package=model.usage.package,
        task=task,
        location=location,
        data=", ".join(data) or "its trainer's own",
        settings=_table(["Setting", "Value"], [(key, getattr(args, key)) for key in _SETTINGS if hasattr(args, key)]),
        scores=_table(
            ["Data", "Metric", "Value"], [(corpus, metric, f"{value:.4f}") for corpus, metric, value in rows]
        ),
    )
    return ModelCard(f"---\n{metadata.to_yaml()}\n---\n{body}")


def save_card(card: ModelCard, folder: Path) -> None:
    """Write README.md, or MODEL_CARD.md if that is the user's. A card that was edited is the user's too."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / "README.md", folder / "MODEL_CARD.md"):
        if not path.exists() or _is_untouched_card(path.read_bytes()):
            path.write_bytes(_signed(str(card).encode()))
            return
        logger.warning("%s is your own, so the model card does not replace it.", path)


def _signed(text: bytes) -> bytes:
    return text + f"\n<!-- generated: {hashlib.sha256(text).hexdigest()[:12]} -->\n".encode()


def _is_untouched_card(content: bytes) -> bool:
    return content == _signed(content.rpartition(b"\n<!-- generated: ")[0])


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
