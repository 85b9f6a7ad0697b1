"""Results built without a model, whose outcomes are known from how they were built."""

import csv
import random
from datetime import date, timedelta

from efr_hf import find_flips

DEFAULT_MODELS = {"emotions": "large (CEPT on roberta-large)", "triggers": "org/why"}
LABELS = {
    ("upset", True): ("anger", "anger"),
    ("upset", False): ("neutral", "anger"),
    ("recovered", True): ("anger", "joy"),
    ("calm", False): ("neutral", "neutral"),
    ("pleased", False): ("neutral", "joy"),
}


def result(name, *said, **columns):
    """From (speaker, label, text, more fields). A flip's trigger is the turn before; a return to neutral has none."""
    turns = [
        {"index": index, "speaker": speaker, "text": text, "label": label, "score": 0.9, "truncated": False}
        | columns
        | dict(*more)
        for index, (speaker, label, text, *more) in enumerate(said)
    ]
    flips = [
        flip | {"triggers": [{"index": flip["index"] - 1, "score": 0.8}] if flip["label"] != "neutral" else []}
        for flip in find_flips(turns)
    ]
    return {"id": name, "turns": turns, "flips": flips, "models": DEFAULT_MODELS}


def chat(name, script, **columns):
    """From `Ann:anger Agent Ann:joy`. A turn without a label is neutral."""
    parts = [word.partition(":") for word in script.split()]
    return result(
        name, *[(who, label or "neutral", f"words {i}") for i, (who, _, label) in enumerate(parts)], **columns
    )


def planned_month(count=120):
    """What is to be true of each ticket."""
    chance, plans = random.Random(0), []
    for number in range(count):
        outcome, arrived = chance.choice(list(LABELS))
        was_upset = outcome in ("upset", "recovered")
        day = date(2026, 3, 2) + timedelta(chance.randrange(28))
        plans.append(
            {
                "id": f"ticket-{number}",
                "outcome": outcome,
                "arrived": arrived,
                "became": was_upset and not arrived,
                "reason": chance.choice(["waiting", "waiting", "money", "fault"]) if was_upset else None,
                "signal": chance.choice(["legal", "leaving", None]) if outcome == "upset" else None,
                "team": chance.choice(["Billing", "Delivery"]),
                "agent": "Sam" if number < 2 else chance.choice(["Maya", "Tom", "Lena"]),
                "day": day.isoformat(),
                "week": f"2026-03-{2 + (day.day - 2) // 7 * 7:02}",
                "month": "2026-03",
                "sureness": 0.7 + number / 1000,
            }
        )
    return plans


def planned_result(plan):
    def fields(label, signal=None):
        reason = plan["reason"] if label == "anger" else None
        reasons = {"reason_label": reason, "reason_score": reason and plan["sureness"]}
        return reasons | {"signal_label": signal, "signal_score": signal and 0.9}

    first, last = LABELS[plan["outcome"], plan["arrived"]]
    return result(
        plan["id"],
        ("Zuzanna", first, f"Opening of {plan['id']}", fields(first) | {"role": "customer"}),
        (plan["agent"], "neutral", "Let me look.", fields("neutral") | {"role": "agent"}),
        ("Zuzanna", last, f"Closing of {plan['id']}", fields(last, plan["signal"]) | {"role": "customer"}),
        team=plan["team"],
        sent=f"{plan['day']} 23:30",
        email=f"{plan['id']}@example.com",
    )


def wilson(count, total):
    """The shares that a score test at 5% does not reject, found by search and not by the formula."""
    shares = (step / 20_000 for step in range(20_001))
    kept = [share for share in shares if (count - total * share) ** 2 <= 3.8415 * total * share * (1 - share)]
    return kept[0], kept[-1]


def read_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
