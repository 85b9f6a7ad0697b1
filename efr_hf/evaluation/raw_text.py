"""Scoring what users run: predicted emotions, then flips, then triggers."""

from collections.abc import Hashable, Sequence, Set

from cept_hf.core.conversation import Turn, has_words, without_labels

from ..corpora.instances import Instance
from ..flips import find_flips
from ..pipeline_efr import EmotionFlipPipeline

THRESHOLDS = (0.0, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6)


def raw_text_report(
    pipeline: EmotionFlipPipeline, instances: Sequence[Instance], unmarked: Sequence[list[Turn]] = ()
) -> list[dict[str, float]]:
    """For each `min_flip_score`, how well flips and (flip, trigger) pairs are found with no known emotion.

    Of the `unmarked` conversations, those with emotions count too: a flip found in a calm one is a false alarm.
    """
    dialogues = _whole_dialogues(instances)
    known = [group[0].turns for group in dialogues]
    known += [turns for turns in unmarked if all(turn.get("emotion") for turn in turns if has_words(turn))]
    unlabelled = [{"id": number, "turns": without_labels(turns)} for number, turns in enumerate(known)]
    records = pipeline(unlabelled, min_flip_score=0.0)
    true_flips = {(number, flip["index"]) for number, turns in enumerate(known) for flip in find_flips(turns)}
    marked = {(number, x.index): x.triggers for number, group in enumerate(dialogues) for x in group if x.is_flip}
    true_pairs = {(flip, turn) for flip, triggers in marked.items() for turn in triggers}
    triggers = {(r["id"], flip["index"]): flip["triggers"] for r in records for flip in r["flips"]}
    rows = []
    for threshold in THRESHOLDS:
        flips = {(r["id"], flip["index"]) for r in records for flip in find_flips(r["turns"], threshold)}
        scorable = flips - (true_flips - marked.keys())  # a true flip that nobody marked has no known triggers
        pairs = {(flip, trigger["index"]) for flip in scorable for trigger in triggers[flip]}
        rows.append(
            {
                "min_flip_score": threshold,
                "flips": len(flips),
                "flip_precision": len(flips & true_flips) / max(len(flips), 1),
                "flip_f1": _f1(flips, true_flips),
                "pair_f1": _f1(pairs, true_pairs),
                "rule_pair_f1": _f1({(flip, flip[1] - 1) for flip in scorable}, true_pairs),
            }
        )
    return rows


def _whole_dialogues(instances: Sequence[Instance]) -> list[list[Instance]]:
    """Groups of instances, each led by the one whose turns start with all the others'."""
    dialogues: dict[Hashable, list[list[Instance]]] = {}
    for instance in sorted(instances, key=lambda instance: -len(instance.turns)):
        groups = dialogues.setdefault(instance.dialogue, [])
        texts = [turn["text"] for turn in instance.turns]
        for group in groups:
            if [turn["text"] for turn in group[0].turns[: len(texts)]] == texts:
                group.append(instance)
                break
        else:
            groups.append([instance])
    return [group for groups in dialogues.values() for group in groups]


def _f1(found: Set[Hashable], true: Set[Hashable]) -> float:
    return 2 * len(found & true) / max(len(found) + len(true), 1)
