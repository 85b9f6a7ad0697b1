"""Emotion flip reasoning with GAVx. Importing this registers `pipeline("emotion-flip")`."""

from typing import TYPE_CHECKING

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from cept_hf import __version__ as __version__
from cept_hf.core.lazy import lazy_names
from cept_hf.pipelines.base import ModelRequest

from .checkpoints import checkpoint
from .configuration_efr import EfrConfig
from .exporting import export
from .flips import find_flips
from .modeling_efr import EfrForTriggers
from .outcomes.breakdown import breakdown
from .pipeline_efr import EmotionFlipPipeline
from .report import render

if TYPE_CHECKING:
    from .corpora import load_corpus
    from .evaluation.metrics import TriggerMetric
    from .training.run import DataArguments, TriggerModelArguments, parse_arguments, train
    from .training.stages import StageArguments, train_stages
    from .training.trainer import EfrTrainer, EfrTrainingArguments

AutoConfig.register(EfrConfig.model_type, EfrConfig)
AutoModel.register(EfrConfig, EfrForTriggers)
PIPELINE_REGISTRY.register_pipeline(
    "emotion-flip",
    pipeline_class=EmotionFlipPipeline,
    pt_model=ModelRequest,
    default={"model": (checkpoint(), None)},
    type="text",
)

__getattr__ = lazy_names(
    __name__,
    DataArguments="training.run",
    EfrTrainer="training.trainer",
    EfrTrainingArguments="training.trainer",
    StageArguments="training.stages",
    TriggerMetric="evaluation.metrics",
    TriggerModelArguments="training.run",
    load_corpus="corpora",
    parse_arguments="training.run",
    train="training.run",
    train_stages="training.stages",
)

__all__ = [
    "DataArguments",
    "EfrConfig",
    "EfrForTriggers",
    "EfrTrainer",
    "EfrTrainingArguments",
    "EmotionFlipPipeline",
    "StageArguments",
    "TriggerMetric",
    "TriggerModelArguments",
    "breakdown",
    "checkpoint",
    "export",
    "find_flips",
    "load_corpus",
    "parse_arguments",
    "render",
    "train",
    "train_stages",
]
