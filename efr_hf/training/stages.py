"""GAVx's stack: three instruction stages on one LoRA adapter."""

import copy
import json
import logging
import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list
from safetensors.torch import load_file
from transformers import set_seed
from transformers.utils import SAFE_WEIGHTS_NAME

from cept_hf.inference import merged_for_inference
from cept_hf.training.output_folder import check_output_dir, last_checkpoint, save_weights

from ..evaluation.metrics import previous_turn_rule, trigger_f1
from ..instances import Instance, marked_instances
from ..modeling_efr import EfrForTriggers
from ..reasoning.decoding import run_jobs
from ..reasoning.prompts import Answer, Prompter
from ..reasoning.sampling import Sampler
from .calibration import calibrate
from .instructions import instruction_set
from .trainer import EfrTrainer, EfrTrainingArguments

logger = logging.getLogger(__name__)

SCORES_NAME = "scores.json"


@dataclass
class StageArguments:
    stages: int = field(default=3, metadata={"help": "Stop after this stage.", "choices": [1, 2, 3]})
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


def train_stages(
    model: EfrForTriggers,
    tokenizer: Any,
    train_dataset: Iterable[Any],
    eval_dataset: Iterable[Any],
    args: EfrTrainingArguments,
    plan: StageArguments | None = None,
) -> EfrTrainer:
    """Train on conversations with marked triggers, save to `args.output_dir`, and return the last stage's trainer.

    Each stage has its own folder there. With `args.resume`, finished stages are loaded and a broken one goes on.
    """
    plan = plan or StageArguments()
    check_output_dir(args)
    training, validation = marked_instances(train_dataset), marked_instances(eval_dataset)
    training = [x for x in training if plan.max_triggers is None or len(x.triggers) <= plan.max_triggers]
    scores = {"previous_turn_rule_f1": trigger_f1(validation, previous_turn_rule(validation))}
    for stage in range(1, plan.stages + 1):
        # Transformers never uploads a `checkpoint-*` folder, and these hold the user's text.
        folder = Path(str(args.output_dir), f"checkpoint-stage-{stage}")
        if not (folder / SCORES_NAME).exists():
            rows = _instructions(stage, model, tokenizer, training, args, plan, folder)
            _train_stage(stage, model, tokenizer, rows, validation, _stage_arguments(stage, args, plan, folder))
        scores[f"stage_{stage}_f1"] = _load_stage(model, folder)
        logger.info("Validation, after stage %d: %s", stage, ", ".join(f"{k} {v:.3f}" for k, v in scores.items()))
    trainer = EfrTrainer(model, args, processing_class=tokenizer)
    trainer.finish(scores)
    return trainer


def _stage_arguments(stage: int, args: EfrTrainingArguments, plan: StageArguments, folder: Path) -> Any:
    own = copy.copy(args)
    own.output_dir, own.push_to_hub, own.half_weights, own.seed = str(folder), False, False, args.seed + stage
    own.resume_from_checkpoint = None
    if stage > 1:
        own.num_train_epochs = plan.later_stage_epochs
        own.learning_rate *= plan.later_stage_learning_rate_factor
    return own


def _instructions(
    stage: int,
    model: EfrForTriggers,
    tokenizer: Any,
    instances: list[Instance],
    args: EfrTrainingArguments,
    plan: StageArguments,
    folder: Path,
) -> list[dict[str, Any]]:
    """Built once, by the main process, and kept for a resumed run."""
    path, rows = folder / "instructions.json", None
    if args.process_index == 0:
        if not path.exists():
            if stage > 1 and plan.later_stage_instances and plan.later_stage_instances < len(instances):
                instances = random.Random(args.seed + stage).sample(instances, plan.later_stage_instances)
            logger.info("Building the instructions of stage %d from %d flips", stage, len(instances))
            prompter = Prompter(tokenizer, model.config)
            questions = [prompter.ask(instance.question(model.config.window_turns)) for instance in instances]
            correct = [instance.answer(asked.question) for instance, asked in zip(instances, questions)]
            given = _first_answers(model, questions) if stage > 1 else []
            folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps(instruction_set(stage, questions, correct, given, args.seed + stage)))
            partial.replace(path)
        rows = json.loads(path.read_text())
    return broadcast_object_list([rows])[0]


def _first_answers(model: EfrForTriggers, questions: list[Any]) -> list[Answer]:
    sampler = Sampler(model.config.yes_biases, model.config.right_bias)
    return [sample.answer for sample in run_jobs(merged_for_inference(model), questions, sampler.first_answer)]


def _train_stage(
    stage: int, model: EfrForTriggers, tokenizer: Any, rows: list[Any], validation: list[Instance], args: Any
) -> None:
    set_seed(args.seed)
    trainer = EfrTrainer(model, args, train_dataset=rows, processing_class=tokenizer)
    trainer.train(resume_from_checkpoint=last_checkpoint(args))
    if args.should_save:
        model.config.stages = stage
        fast = merged_for_inference(model)
        f1 = calibrate(fast, Prompter(tokenizer, fast.config), validation)
        model.config.yes_biases, model.config.right_bias = fast.config.yes_biases, fast.config.right_bias
        save_weights(model, tokenizer, args)
        Path(args.output_dir, SCORES_NAME).write_text(json.dumps({"f1": f1}))
    trainer.accelerator.wait_for_everyone()


def _load_stage(model: EfrForTriggers, folder: Path) -> float:
    """Put a finished stage's weights and calibration into every process's model."""
    saved = model.config_class.from_pretrained(folder)
    for name in ("stages", "yes_biases", "right_bias"):
        setattr(model.config, name, getattr(saved, name))
    model.load_state_dict(load_file(folder / SAFE_WEIGHTS_NAME), strict=False)
    return json.loads((folder / SCORES_NAME).read_text())["f1"]
