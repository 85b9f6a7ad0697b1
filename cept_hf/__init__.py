"""Emotion recognition in conversation with CEPT. Importing this registers `pipeline("conversation-emotion")`."""

from typing import TYPE_CHECKING

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .checkpoints import BY_LANGUAGE, checkpoint
from .configuration_cept import CeptConfig
from .core.conversation import InputError
from .core.lazy import lazy_names
from .exporting import export
from .modeling_cept import CeptForConversationEmotion
from .pipeline_cept import ConversationEmotionPipeline
from .pipelines.base import ModelRequest
from .pipelines.router import EmotionTask
from .processing_cept import CeptProcessor
from .readers import ReadOptions, read_conversations

if TYPE_CHECKING:
    from .corpora import load_corpus
    from .evaluation.metrics import EmotionMetric
    from .training.collator import CeptCollator, encode_conversations
    from .training.data import DataArguments
    from .training.mix import MixArguments
    from .training.run import parse_arguments, train
    from .training.starting_point import ModelArguments
    from .training.trainer import CeptTrainer, CeptTrainingArguments

__version__ = "0.3.0"

AutoConfig.register(CeptConfig.model_type, CeptConfig)
AutoModel.register(CeptConfig, CeptForConversationEmotion)
AutoProcessor.register(CeptConfig, CeptProcessor)
PIPELINE_REGISTRY.register_pipeline(
    "conversation-emotion",
    pipeline_class=EmotionTask,
    pt_model=ModelRequest,
    default={"model": (checkpoint(BY_LANGUAGE), None)},
    type="text",
)

__getattr__ = lazy_names(
    __name__,
    CeptCollator="training.collator",
    CeptTrainer="training.trainer",
    CeptTrainingArguments="training.trainer",
    DataArguments="training.data",
    EmotionMetric="evaluation.metrics",
    MixArguments="training.mix",
    ModelArguments="training.starting_point",
    encode_conversations="training.collator",
    load_corpus="corpora",
    parse_arguments="training.run",
    train="training.run",
)

__all__ = [
    "CeptCollator",
    "CeptConfig",
    "CeptForConversationEmotion",
    "CeptProcessor",
    "CeptTrainer",
    "CeptTrainingArguments",
    "ConversationEmotionPipeline",
    "DataArguments",
    "EmotionMetric",
    "InputError",
    "MixArguments",
    "ModelArguments",
    "ReadOptions",
    "checkpoint",
    "encode_conversations",
    "export",
    "load_corpus",
    "parse_arguments",
    "read_conversations",
    "train",
]
