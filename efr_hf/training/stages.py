"""GAVx's stack: three instruction stages on one LoRA adapter."""

import copy
import json
import logging
import random
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from transformers import PreTrainedTokenizerBase, set_seed
from transformers.trainer_utils import HubStrategy

from cept_hf.adapters.stored_weights import copy_model_files
from cept_hf.core.conversation import Conversation, InputError, Turn
from cept_hf.training.model_card import PRIVATE
from cept_hf.training.output_folder import SCORES_NAME, copy_fingerprint, last_checkpoint, training_run

from ..configuration_efr import PROMPT_SETTINGS
from ..corpora.instances import Instance, marked_instances
from ..evaluation.metrics import previous_turn_rule, trigger_f1
from ..modeling_efr import EfrForTriggers
from ..reasoning.dialogue import Calibration, Dialogue
from ..reasoning.prompts import Prompter
from ..reasoning.sampling import Job, Sampler
from .answering import Answerer
from .calibration import calibrate
from .instructions import FirstAnswer, Instruction, instruction_set
from .trainer import EfrTrainer, EfrTrainingArguments

logger = logging.getLogger(__name__)

_NEWEST_FIRST_SHARE = 0.4
_STAGE_FOLDER = "checkpoint-stage-{}"


@dataclass
class StageArguments:
    """Which flips each stage trains on, and for how long.

    Each field is a setting of a recipe, and `efr train --help` describes it.

    Example:
        >>> StageArguments(stages=2, held_back_share=0.2)
    """

    stages: int = field(default=3, metadata={"help": "Stop after this stage.", "choices": [1, 2, 3]})
    held_back_share: float = field(
        default=0.0,
        metadata={"help": "The share of conversations kept for stages 2 and 3, which then meet real mistakes."},
    )
    later_stage_instances: int | None = field(
        default=None, metadata={"help": "Stages 2 and 3 each train on a sample of this many flips (default: all)."}
    )
    later_stage_epochs: float = field(default=1.0, metadata={"help": "Epochs of stages 2 and 3."})
    later_stage_learning_rate_factor: float = field(
        default=0.4, metadata={"help": "The learning rate of stages 2 and 3, as a share of stage 1's."}
    )
    max_triggers: int | None = field(
        default=None, metadata={"help": "Leave out training flips that have more triggers than this."}
    )
    fade_share: float = field(
        default=1.0, metadata={"help": "Of returns to neutral that have no trigger, the share that is trained on."}
    )
    replay: float = field(
        default=0.5,
        metadata={
            "help": "For each conversation of train_file, mix in this many of ours, so that a model forgets less."
        },
    )

    def __post_init__(self) -> None:
        if not 0 <= self.held_back_share < 1 or not 0 <= self.fade_share <= 1:
            raise InputError("held_back_share must be at least 0 and below 1, and fade_share from 0 to 1.")


def train_stages(
    model: EfrForTriggers,
    tokenizer: PreTrainedTokenizerBase,
    train_dataset: Iterable[Conversation | Sequence[Turn]],
    eval_dataset: Iterable[Conversation | Sequence[Turn]],
    args: EfrTrainingArguments,
    plan: StageArguments | None = None,
    validation_name: str = PRIVATE,
) -> EfrTrainer:
    """Train a model that is already loaded through GAVx's stages, and save it to `args.output_dir`.

    Each stage has its own folder there. With `args.resume`, finished stages are loaded and a broken one goes on.

    Args:
        model, tokenizer: the model is trained in place.
        train_dataset, eval_dataset: conversations in which every turn has an `emotion`, and a flip has `triggers`.
        args: the settings of stage 1, and of saving and pushing.
        plan: how the later stages differ from it.
        validation_name: what the model card calls `eval_dataset`.

    Returns:
        A trainer that holds the finished model. Its `final_scores` has each stage's F1 on the validation flips.

    Example:
        >>> trainer = train_stages(model, tokenizer, tickets[:40], tickets[40:], EfrTrainingArguments("runs/mine"))
        >>> f1 = trainer.final_scores["stage_3_f1"]
    """
    if args.resume_from_checkpoint:
        raise InputError("a run in stages goes on from its whole folder. Pass that as --output-dir, with --resume.")
    plan = plan or StageArguments()
    conversations = {"training_data": list(train_dataset), "validation_data": list(eval_dataset)}
    training, validation = map(marked_instances, conversations.values())
    shares = stage_instances(training, plan, args.seed)
    scores = {"previous_turn_rule_f1": trigger_f1(validation, previous_turn_rule(validation))}
    prompt = {name: getattr(model.config, name) for name in PROMPT_SETTINGS}
    start = [Path(str(model.name_or_path)).name, model.dtype, model.has_plain_weights]
    whole_plan = replace(plan, stages=3)  # a run that stopped after an earlier stage may be resumed for more
    with training_run(args, model, **conversations, starting_model=start, prompt_settings=prompt, plan=whole_plan):
        # Made first, since it moves the model to its device: a resumed run answers before it trains.
        trainer = EfrTrainer(model, args, processing_class=tokenizer)
        for stage in range(1, plan.stages + 1):
            folder = args.output_folder / _STAGE_FOLDER.format(stage)
            if not (folder / SCORES_NAME).exists():
                rows = _instructions(stage, model, tokenizer, shares[stage - 1], args.seed + stage)
                _train_stage(stage, model, tokenizer, rows, validation, _stage_arguments(stage, args, plan, folder))
            scores[f"stage_{stage}_f1"] = _load_stage(model, folder)
            logger.info("Validation, stage %d: %s", stage, ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))
        trainer.finish(scores, [(validation_name, scores)])
    return trainer


def _stage_arguments(
    stage: int, args: EfrTrainingArguments, plan: StageArguments, folder: Path
) -> EfrTrainingArguments:
    stage_args = copy.copy(args)
    stage_args.output_dir, stage_args.half_weights, stage_args.seed = str(folder), False, args.seed + stage
    stage_args.push_to_hub = args.push_to_hub and args.hub_strategy != HubStrategy.END
    stage_args.hub_model_id = args.hub_model_id or args.output_folder.absolute().name
    stage_args.hub_token = args.hub_token  # which a copy leaves out
    if stage > 1:
        stage_args.num_train_epochs = plan.later_stage_epochs
        stage_args.learning_rate *= plan.later_stage_learning_rate_factor
    return stage_args


def stage_instances(instances: Sequence[Instance], plan: StageArguments, seed: int) -> list[list[Instance]]:
    """The flips that each stage trains on. A stage that would have none of its own takes the first stage's."""
    chance = random.Random(seed)
    shares: list[list[Instance]] = [[], [], []]
    seen = set()
    for instance in instances:
        too_many = plan.max_triggers is not None and len(instance.triggers) > plan.max_triggers
        if too_many or (instance.is_neutral and not instance.triggers and chance.random() >= plan.fade_share):
            continue
        # By its first words, so that a conversation's repeats and overlapping parts go to the same stage.
        opening = str([turn["text"] for turn in instance.turns[:3]])
        lot = random.Random(f"{seed} {opening}")
        if lot.random() >= plan.held_back_share:
            shares[0].append(instance)
        elif (key := (opening, instance.index, instance.turns[instance.index]["text"])) not in seen:
            seen.add(key)
            shares[lot.randrange(1, 3)].append(instance)
    if not shares[0]:
        raise InputError("no flip is left to train on. Lower held_back_share, or raise max_triggers or fade_share.")
    for later in (1, 2):
        flips = shares[later] or shares[0]
        shares[later] = chance.sample(flips, min(plan.later_stage_instances or len(flips), len(flips)))
    return shares


def _instructions(
    stage: int, model: EfrForTriggers, tokenizer: PreTrainedTokenizerBase, instances: Sequence[Instance], seed: int
) -> list[Instruction]:
    """They hold the user's text, so they are never stored: a resumed run builds them again."""
    logger.info("Building the instructions of stage %d from %d flips", stage, len(instances))
    questions = Prompter(tokenizer, model.config).ask_about([instance.place for instance in instances])
    if model.config.both_orders:
        chance = random.Random(seed)
        questions = [
            question.in_other_order() if chance.random() < _NEWEST_FIRST_SHARE else question for question in questions
        ]
    correct = [instance.answer(asked.question) for instance, asked in zip(instances, questions)]
    first_answers = Answerer(model, questions)(_first_answer) if stage > 1 else []
    return instruction_set(stage, questions, correct, first_answers, seed)


def _first_answer(question: Dialogue) -> Job[FirstAnswer]:
    sample = yield from Sampler(Calibration.of(question.config)).first_answer(question)
    return FirstAnswer(sample.answer, sample.dialogue.probabilities)


class _StageTrainer(EfrTrainer):
    def _gather_for_resuming(self, checkpoint: Path, repository: Path) -> None:
        """As in the run's folder. A stage's instructions are built again, from the finished stage before it."""
        stage_folder = self.args.output_folder
        super()._gather_for_resuming(checkpoint, repository / stage_folder.name)
        copy_fingerprint(stage_folder.parent, repository)
        for scores in stage_folder.parent.glob(f"{_STAGE_FOLDER.format('?')}/{SCORES_NAME}"):
            copy_model_files(scores.parent, repository / scores.parent.name)
            shutil.copy(scores, repository / scores.parent.name)


def _train_stage(
    stage: int,
    model: EfrForTriggers,
    tokenizer: PreTrainedTokenizerBase,
    rows: list[Instruction],
    validation: list[Instance],
    args: EfrTrainingArguments,
) -> None:
    set_seed(args.seed)
    trainer = _StageTrainer(model, args, train_dataset=rows, processing_class=tokenizer)
    trainer.train(resume_from_checkpoint=last_checkpoint(args))
    model.config.stages = stage
    f1 = calibrate(model, Prompter(tokenizer, model.config), validation)
    trainer.save_model()
    if args.should_save:
        (args.output_folder / SCORES_NAME).write_text(json.dumps({"f1": f1}))
    trainer.accelerator.wait_for_everyone()


def _load_stage(model: EfrForTriggers, folder: Path) -> float:
    """Put a finished stage's weights and calibration into every process's model."""
    saved = model.config_class.from_pretrained(folder)
    model.config.stages = saved.stages
    Calibration.of(saved).store(model.config)
    model.load_weights(folder)
    return json.loads((folder / SCORES_NAME).read_text())["f1"]
