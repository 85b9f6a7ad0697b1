"""A track's lines of the EDiReF submission file: `0.0` or `1.0` for each turn of each instance."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from cept_hf.core.conversation import InputError

from ..corpora.instances import Instance
from .triggers import Predictions


def write_submission(path: Path, instances: Sequence[Instance], predictions: Predictions) -> None:
    marks = (turn in predicted for x, predicted in zip(instances, predictions) for turn in range(x.index + 1))
    path.write_text("".join(f"{mark:.1f}\n" for mark in marks))


def read_submission(path: Path, instances: Sequence[Instance]) -> Predictions:
    lines, expected = path.read_text().split(), sum(instance.index + 1 for instance in instances)
    if len(lines) != expected:
        raise InputError(f"{path} has {len(lines)} lines, but this data has {expected} turns. Use the same split.")
    marks = iter(lines)
    return [{turn for turn, mark in enumerate(itertools.islice(marks, x.index + 1)) if float(mark)} for x in instances]
