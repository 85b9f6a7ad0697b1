"""The model's answers in the middle of training, with the work shared among all processes."""

import copy
from collections.abc import Callable, Sequence

from accelerate import PartialState
from accelerate.utils import gather_object

from cept_hf.adapters.precision import speed_up, use_int8_if_faster

from ..modeling_efr import EfrForTriggers
from ..reasoning.decoding import Memory, run_jobs
from ..reasoning.dialogue import Dialogue
from ..reasoning.sampling import Job, Result, first_odds


class Answerer:
    """Runs jobs on the weights as they are now. Every process must make the same calls, and gets all results."""

    def __init__(self, model: EfrForTriggers, questions: Sequence[Dialogue]) -> None:
        state = PartialState()
        self.model = model.eval()
        if model.device.type == "cpu" and model.has_plain_weights:  # on a GPU, a copy may not fit
            self.model = speed_up(copy.deepcopy(model))
            use_int8_if_faster(self.model, lambda: run_jobs(self.model, questions[:1], first_odds))
        self.numbers = range(state.process_index, len(questions), state.num_processes)
        self.questions = [questions[number] for number in self.numbers]
        self.memory: Memory = {}

    def __call__(self, job: Callable[[Dialogue], Job[Result]]) -> list[Result]:
        results = list(zip(self.numbers, run_jobs(self.model, self.questions, job, self.memory)))
        return [result for _, result in sorted(gather_object(results), key=lambda pair: pair[0])]
