"""Learning from a larger model: its probabilities stand in for known labels."""

from collections.abc import Sequence

import numpy as np
from accelerate.utils import gather_object
from tqdm import tqdm

from ..checkpoints import SHIPPED
from ..configuration_cept import CeptConfig
from ..core.conversation import Conversation, Turn
from ..core.labels import label_key
from ..evaluation.metrics import Array
from ..pipeline_cept import ConversationEmotionPipeline
from .arguments import AdapterTrainingArguments
from .collator import TEACHER_SCORES
from .output_folder import digest


def teacher_labels(teacher: str) -> list[str]:
    return CeptConfig.from_pretrained(SHIPPED.resolve_one(teacher)).labels


def taught_by(
    teacher: str, conversations: Sequence[Conversation], args: AdapterTrainingArguments
) -> list[Conversation]:
    """The conversations, with the probabilities of the model `teacher` and its likeliest label for each turn.

    That may take as long as training, so the probabilities, which hold no text, are kept in `args.output_dir` for a
    resumed run.
    """
    keys = [digest(conversation["turns"]) for conversation in conversations]
    distinct = {key: conversation["turns"] for key, conversation in zip(keys, conversations)}
    path = args.output_folder / f"_teacher-{digest([teacher, *distinct])[:12]}.npy"
    if args.resume and path.exists():
        probabilities = np.load(path)
    else:
        probabilities = _probabilities(teacher, list(distinct.values()), args)
        if args.should_save:
            np.save(partial := path.with_name("_teacher.npy"), probabilities)
            partial.replace(path)
    labels, rows = [label_key(label) for label in teacher_labels(teacher)], iter(probabilities.tolist())
    taught = {key: [_taught(turn, dict(zip(labels, next(rows)))) for turn in turns] for key, turns in distinct.items()}
    return [{**conversation, "turns": taught[key]} for key, conversation in zip(keys, conversations)]


def _taught(turn: Turn, scores: dict[str, float]) -> Turn:
    return {**turn, "emotion": max(scores, key=scores.__getitem__), TEACHER_SCORES: scores}


def _probabilities(teacher: str, conversations: Sequence[list[Turn]], args: AdapterTrainingArguments) -> Array:
    """`[turns, labels]`. Each process labels a share of the conversations."""
    pipeline = ConversationEmotionPipeline.load(SHIPPED.resolve_one(teacher), device=args.device, top_k=None)
    numbers = range(args.process_index, len(conversations), args.world_size)
    results = tqdm(pipeline(conversations[n] for n in numbers), "Teacher", len(numbers), disable=args.disable_tqdm)
    scores = [[[turn["scores"][label] for label in pipeline.labels] for turn in turns] for turns in results]
    return np.array([row for _, rows in sorted(gather_object(list(zip(numbers, scores)))) for row in rows])
