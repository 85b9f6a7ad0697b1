"""Learning from a larger model: its probabilities stand in for known labels."""

import functools
from collections.abc import Sequence

import numpy as np
from accelerate.utils import gather_object
from tqdm import trange

from ..checkpoints import SHIPPED
from ..configuration_cept import CeptConfig
from ..core.conversation import Conversation, Turn, without_labels
from ..core.labels import EMOTION, further_label, label_key, scores_key
from ..core.valence import UNPLEASANT, checkpoint_valences, valence_of
from ..evaluation.metrics import Array
from ..pipeline_cept import ConversationEmotionPipeline
from ..pipelines.router import emotion_pipeline
from .arguments import AdapterTrainingArguments
from .collator import TEACHER_SCORES
from .output_folder import digest

_SAVED_AT_A_TIME = 500  # conversations


def teacher_config(teacher: str) -> CeptConfig:
    return CeptConfig.from_pretrained(SHIPPED.resolve_one(teacher))


def taught_by(
    teacher: str, conversations: Sequence[Conversation], share: float, args: AdapterTrainingArguments
) -> list[Conversation]:
    """The conversations, with the probabilities of the model `teacher`. They are `share` of a known label's target.

    That may take as long as training, so the probabilities, which hold no text, are kept in `args.output_dir` for a
    resumed run.
    """
    config = teacher_config(teacher)
    keys = [digest(without_labels(conversation["turns"])) for conversation in conversations]
    distinct = sorted({key: conversation["turns"] for key, conversation in zip(keys, conversations)}.items())
    pipeline = functools.cache(lambda: emotion_pipeline(teacher, device=args.device, top_k=None))
    rows: dict[str, Array] = {}
    for start in trange(0, len(distinct), _SAVED_AT_A_TIME, desc="Teacher", disable=args.disable_tqdm):
        part = dict(distinct[start : start + _SAVED_AT_A_TIME])
        path = args.output_folder / f"_teacher-{digest([teacher, *part])[:12]}.npy"
        if args.resume and path.exists():
            probabilities = np.load(path)
        else:
            probabilities = _probabilities(pipeline(), list(part.values()), args)
            if args.should_save:
                np.save(partial := path.with_name("_teacher.npy"), probabilities)
                partial.replace(path)
        rows.update(zip(part, np.split(probabilities, np.cumsum([len(turns) for turns in part.values()]))))
    teaching = _Teaching(config, share)
    return [
        {**conversation, "turns": [teaching.taught(*pair) for pair in zip(conversation["turns"], rows[key].tolist())]}
        for key, conversation in zip(keys, conversations)
    ]


class _Teaching:
    def __init__(self, config: CeptConfig, share: float) -> None:
        self.sets, self.share, self.valences = config.label_sets, share, checkpoint_valences(config)
        self.unpleasant_only = [name for name, x in (config.further_sets or {}).items() if x["unpleasant_only"]]

    def taught(self, turn: Turn, row: list[float]) -> Turn:
        """`row` has the probabilities of all sets, side by side."""
        probabilities, targets = iter(row), {}
        for name, labels in self.sets.items():
            scores = {label_key(label): next(probabilities) for label in labels}
            if (known := label_key(further_label(turn, name) or "")) in scores:
                scores = {label: self.share * score for label, score in scores.items()}
                scores[known] += 1 - self.share
            targets[name] = scores
        emotion = max(targets[EMOTION], key=targets[EMOTION].__getitem__)
        if valence_of(emotion, self.valences) != UNPLEASANT:
            targets = {name: x for name, x in targets.items() if name not in self.unpleasant_only or turn.get(name)}
        return {"speaker": turn["speaker"], "text": turn["text"], "emotion": emotion, TEACHER_SCORES: targets}


def _probabilities(
    pipeline: ConversationEmotionPipeline, conversations: Sequence[list[Turn]], args: AdapterTrainingArguments
) -> Array:
    """`[turns, the labels of all sets]`. Each process labels a share of the conversations."""
    numbers = range(args.process_index, len(conversations), args.world_size)
    columns = [(scores_key(name), label) for name, labels in pipeline.config.label_sets.items() for label in labels]
    results = pipeline([conversations[number] for number in numbers]) if numbers else []
    scores = [[[turn[key][label] for key, label in columns] for turn in turns] for turns in results]
    return np.array([row for _, rows in sorted(gather_object(list(zip(numbers, scores)))) for row in rows])
