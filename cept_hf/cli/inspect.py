"""`cept inspect`"""

import argparse
import functools
from collections import Counter
from collections.abc import Callable, Sequence

from ..checkpoints import BY_LANGUAGE, SHIPPED, ByLanguage
from ..core.conversation import Conversation
from ..core.language import is_english
from ..jobs.job import FAILED
from ..pipelines.router import OTHER_LANGUAGES
from ..processing_cept import CeptProcessor
from ..readers import Rejected, input_files, readings
from ..readers.files import Reading
from ..writers.terminal import printable
from .arguments import add_live_flag, add_reading_flags, live_options, read_options

_LISTED = 12


def run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("cept inspect", description="Show what is read, and the exact prompt.")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--model", default=BY_LANGUAGE, help=f"whose prompt to show ({BY_LANGUAGE})")
    add_live_flag(parser)
    add_reading_flags(parser)
    args = parser.parse_args(argv)
    files = input_files(args.files)
    model = SHIPPED.resolve(args.model)

    @functools.cache
    def processor_for(english: bool) -> CeptProcessor:
        folder = SHIPPED.folder(OTHER_LANGUAGES) if isinstance(model, ByLanguage) and not english else model
        return CeptProcessor.from_pretrained(folder, **live_options(args))

    problems = [_describe(reading, processor_for) for reading in readings(files, read_options(args))]
    return FAILED if any(problems) else 0


def _describe(reading: Reading, processor_for: Callable[[bool], CeptProcessor]) -> list[str]:
    file, account, items = reading
    first: Conversation | None = None
    conversations, speakers, labels, problems = 0, Counter[str](), Counter[str](), []
    for item in items:
        if isinstance(item, Rejected):
            problems.append(item.message)
            continue
        first, conversations = first or item, conversations + 1
        speakers.update(turn["speaker"] or "(none)" for turn in item["turns"])
        labels.update(turn["emotion"] for turn in item["turns"] if turn.get("emotion"))
    facts = {"file": file.path, **account.notes, "conversations": conversations, "turns": speakers.total()}
    facts |= {"speakers": _counted(speakers), "labels": _counted(labels), "left out": _counted(account.reasons)}
    if first:
        english = is_english(first["turns"])
        facts["language"], processor = "English" if english else "not English", processor_for(english)
        prompts = processor.prompts(first["turns"], processor.future_turns)
        facts["prompt"] = processor.show(prompts[0])
        facts["prompts"] = f"{len(prompts)} for conversation {first['id']}; the first is shown"
    for name, value in facts.items():
        print(f"{name + ':':15}{printable(value)}")
        if name == "left out":
            for line in account.left_out:
                print(f"{'':15}{printable(f'{line.place} ({line.reason}): {line.text}')}")
    for warning in account.warnings:
        print(f"{'note:':15}{printable(warning)}")
    for problem in problems[:_LISTED]:
        print(f"{'problem:':15}{printable(problem)}")
    return problems


def _counted(counts: Counter[str]) -> str:
    more = f", and {len(counts) - _LISTED} more" if len(counts) > _LISTED else ""
    return ", ".join(f"{name} ({count})" for name, count in counts.most_common(_LISTED)) + more or "none"
