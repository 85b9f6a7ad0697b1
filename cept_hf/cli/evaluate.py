"""`cept evaluate`"""

import argparse
import json
from collections.abc import Sequence

from ..checkpoints import BY_LANGUAGE, SHIPPED
from ..configuration_cept import CeptConfig
from ..core.conversation import InputError
from ..corpora import CORPORA, load_split, usual_metric
from ..corpora.plain_text import as_plain_text
from ..evaluation.emotions import evaluate_pipeline, known_label_ids
from .arguments import add_language_flag, add_live_flag, add_model_flags, pipeline_from
from .labelled import add_data_flags, labelled_conversations
from .scores import print_report


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("cept evaluate", description="Score a model against known emotions.")
    add_data_flags(parser, CORPORA)
    add_model_flags(parser, BY_LANGUAGE)
    add_live_flag(parser)
    add_language_flag(parser)
    parser.add_argument("--plain-text", action="store_true", help="first put the text in lower case, unpunctuated")
    args = parser.parse_args(argv)
    conversations = labelled_conversations(args, load_split)
    if args.plain_text:
        conversations = [as_plain_text(conversation) for conversation in conversations]
    try:  # before the model is loaded
        known_label_ids(conversations, CeptConfig.from_pretrained(SHIPPED.resolve(args.model)).labels)
    except InputError as error:
        raise InputError(f"{args.file or args.corpus}: {error}") from None
    report = evaluate_pipeline(pipeline_from(args), conversations).report(usual_metric(args.corpus))
    if args.json:
        print(json.dumps(report))
    else:
        print_report(report)
