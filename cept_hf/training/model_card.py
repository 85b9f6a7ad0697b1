"""The model card that training writes."""

import hashlib
import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..adapters.model import AdapterModel

logger = logging.getLogger(__name__)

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


def model_card(model: AdapterModel, args: Any, scores: Mapping[str, float]) -> ModelCard:
    config: Any = model.config
    task = model.usage.task
    name = Path(args.hub_model_id or args.output_dir).name
    data = args.data_names or []
    labels = getattr(config, "labels", None)
    on_the_hub = not os.path.isabs(config.base_model_name)
    results = [
        EvalResult(
            task,
            data[0] if data else "private",
            data[0] if data else "private",
            metric,
            round(value, 4),
            dataset_split="validation",
        )
        for metric, value in scores.items()
    ]
    metadata = ModelCardData(
        library_name="transformers",
        base_model=config.base_model_name if on_the_hub else None,
        datasets=data or None,
        metrics=list(scores) or None,
        tags=[task, config.model_type],
        model_name=name,
        eval_results=results or None,
        labels=labels,
    )
    body = _BODY.format(
        turns="\n".join(f"    {json.dumps(turn)}," for turn in model.usage.example),
        name=name,
        purpose=model.usage.purpose,
        base=config.base_model_name if on_the_hub else Path(config.base_model_name).name,
        labels=f", with the labels {', '.join(labels)}" if labels else "",
        package=model.usage.package,
        task=task,
        location=args.hub_model_id or Path(args.output_dir).as_posix(),
        data=", ".join(data) or "its trainer's own",
        settings=_table("Setting", {key: getattr(args, key) for key in _SETTINGS if hasattr(args, key)}),
        scores=_table("Metric", {metric: f"{value:.4f}" for metric, value in scores.items()}),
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


def _table(heading: str, rows: Mapping[str, Any]) -> str:
    return "\n".join([f"| {heading} | Value |", "| --- | --- |", *(f"| {k} | {v} |" for k, v in rows.items())])
