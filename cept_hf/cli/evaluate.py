"""`cept evaluate`"""

import argparse
import json
from collections.abc import Sequence

from ..checkpoints import BY_LANGUAGE, SHIPPED
from ..configuration_cept import CeptConfig
from ..core.conversation import InputError
from ..corpora import CORPORA, RANKED, load_split, usual_metric
from ..corpora.plain_text import as_plain_text
from ..evaluation.emotions import evaluate_records, full_report, known_label_ids, ranking_report
from .arguments import add_language_flag, add_live_flag, add_model_flags, pipeline_from
from .labelled import add_data_flags, labelled_conversations
from .scores import print_report


def run(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "cept evaluate", description="Score a model against known emotions, reasons and signals."
    )
    add_data_flags(parser, CORPORA)
    add_model_flags(parser, BY_LANGUAGE)
    add_live_flag(parser)
    add_language_flag(parser)
    parser.add_argument("--plain-text", action="store_true", help="first put the text in lower case, unpunctuated")
    args = parser.parse_args(argv)
    conversations = labelled_conversations(args, load_split)
    if args.plain_text:
        conversations = [as_plain_text(conversation) for conversation in conversations]
    if (args.corpus or "").lower() in RANKED:
        ranking = ranking_report(conversations, pipeline_from(args)(conversations, top_k=None))
        line = "ROC AUC over {turns} turns: {roc_auc:.3f} (95% interval over dialogues: {low:.3f} to {high:.3f})"
        print(json.dumps(ranking) if args.json else line.format(**ranking))
        return
    config = CeptConfig.from_pretrained(SHIPPED.resolve(args.model))
    try:  # before the model is loaded
        known_label_ids(conversations, config.labels)
    except InputError as error:
        raise InputError(f"{args.file or args.corpus}: {error}") from None
    records = pipeline_from(args)(conversations, top_k=None)
    report = full_report(evaluate_records(config, conversations, records), usual_metric(args.corpus))
    if args.json:
        print(json.dumps(report))
    else:
        print_report(report)
