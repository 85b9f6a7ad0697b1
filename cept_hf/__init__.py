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
    from .training.mix import load_conversations, with_teacher_labels
    from .training.output_folder import last_checkpoint, training_run
    from .training.run import parse_arguments, settle_defaults
    from .training.starting_point import load_model
    from .training.trainer import CeptTrainer, CeptTrainingArguments
    from .training.validation import calibrate, validation_scores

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
    EmotionMetric="evaluation.metrics",
    calibrate="training.validation",
    encode_conversations="training.collator",
    last_checkpoint="training.output_folder",
    load_conversations="training.mix",
    load_corpus="corpora",
    load_model="training.starting_point",
    parse_arguments="training.run",
    settle_defaults="training.run",
    training_run="training.output_folder",
    validation_scores="training.validation",
    with_teacher_labels="training.mix",
)

__all__ = [
    "CeptCollator",
    "CeptConfig",
    "CeptForConversationEmotion",
    "CeptProcessor",
    "CeptTrainer",
    "CeptTrainingArguments",
    "ConversationEmotionPipeline",
    "EmotionMetric",
    "InputError",
    "ReadOptions",
    "calibrate",
    "checkpoint",
    "encode_conversations",
    "export",
    "last_checkpoint",
    "load_conversations",
    "load_corpus",
    "load_model",
    "parse_arguments",
    "read_conversations",
    "settle_defaults",
    "training_run",
    "validation_scores",
    "with_teacher_labels",
]
