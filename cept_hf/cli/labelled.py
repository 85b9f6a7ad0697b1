"""The labelled conversations that an `evaluate` command scores."""

import argparse
from collections.abc import Iterable

from ..core.conversation import Conversation, InputError
from ..core.labels import mapped_label
from ..core.settings import name_value_pairs
from ..corpora import SPLITS
from ..corpora.review import load_labelled
from ..training.data import LoadSplit, spread_sample
from .arguments import add_reading_flags, read_options


def add_data_flags(parser: argparse.ArgumentParser, corpora: Iterable[str]) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="your labelled conversations")
    parser.add_argument("--corpus", help=f"in place of FILE: {', '.join(corpora)}")
    parser.add_argument("--split", default="validation", choices=SPLITS, help="of the corpus (validation)")
    parser.add_argument("--data-dir", help="the corpora's folder (CEPT_DATA_DIR, else they are downloaded)")
    parser.add_argument("--sample", type=int, metavar="N", help="score N conversations, at even steps")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_reading_flags(parser)


def labelled_conversations(args: argparse.Namespace, load_split: LoadSplit) -> list[Conversation]:
    if bool(args.file) == bool(args.corpus):
        raise InputError("say what to score: either a labelled FILE, or --corpus NAME.")
    if args.file:
        return spread_sample(load_labelled(args.file, read_options(args)), args.sample)
    conversations = spread_sample(load_split(args.corpus, args.split, args.data_dir), args.sample)
    if not conversations:
        raise InputError(f"{args.corpus} has no {args.split} split. Choose another with --split.")
    label_map = name_value_pairs(args.label_map, "--label-map OLD=NEW")
    for turn in (turn for conversation in conversations for turn in conversation["turns"]):
        turn["emotion"] = turn.get("emotion") and mapped_label(turn["emotion"], label_map)
    return conversations
