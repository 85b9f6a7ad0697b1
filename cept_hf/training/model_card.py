"""The model card that training writes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

_KINDS = {
    "cept": ("cept_hf", "conversation-emotion", "Labels each turn of a conversation with its speaker's emotion."),
    "efr": ("efr_hf", "emotion-flip", "Finds the turns that triggered a change in a speaker's emotion."),
}
_SETTINGS = ("learning_rate", "num_train_epochs", "batch_tokens", "contrastive_weight", "live_share", "seed")

_BODY = """
# {name}

{purpose} Built on `{base}`{labels}.

```python
import {package}
from transformers import pipeline

turns = [
    {{"speaker": "Ann", "text": "Has my parcel come?"{calm}}},
    {{"speaker": "Bob", "text": "Sorry, we lost it."{calm}}},
    {{"speaker": "Ann", "text": "You lost it? This is outrageous!"{angry}}},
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


def model_card(config: Any, args: Any, scores: Mapping[str, float]) -> ModelCard:
    package, task, purpose = _KINDS[config.model_type]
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
        calm=', "emotion": "neutral"' if config.model_type == "efr" else "",
        angry=', "emotion": "anger"' if config.model_type == "efr" else "",
        name=name,
        purpose=purpose,
        base=config.base_model_name if on_the_hub else Path(config.base_model_name).name,
        labels=f", with the labels {', '.join(labels)}" if labels else "",
        package=package,
        task=task,
        location=args.hub_model_id or Path(args.output_dir).as_posix(),
        data=", ".join(data) or "its trainer's own",
        settings=_table("Setting", {key: getattr(args, key) for key in _SETTINGS if hasattr(args, key)}),
        scores=_table("Metric", {metric: f"{value:.4f}" for metric, value in scores.items()}),
    )
    return ModelCard(f"---\n{metadata.to_yaml()}\n---\n{body}")


def _table(heading: str, rows: Mapping[str, Any]) -> str:
    return "\n".join([f"| {heading} | Value |", "| --- | --- |", *(f"| {k} | {v} |" for k, v in rows.items())])
