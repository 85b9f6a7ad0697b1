"""Reasons, signals and outcomes from the default model. None of this wording is in the training data."""

import functools

import pytest
import tiny
from test_shipped_emotions import ORDER, training_texts, turns_of
from transformers import pipeline

from cept_hf import read_conversations
from efr_hf.outcomes.summary import judged, summary_of

COMPLAINT = ["Customer: The boiler you fitted has died on us again. I'm sick of it.", "Agent: Can I book you a visit?"]

# The customer says each after COMPLAINT.
SIGNALS = {
    "legal": [
        "Any further contact will be through my solicitor.",
        "I'll be speaking to a lawyer in the morning.",
        "I am filing a complaint with the ombudsman and asking my bank for a chargeback.",
    ],
    "leaving": [
        "Don't bother, I'm moving to another supplier next week.",
        "That was the last thing I'll ever buy from your shop.",
    ],
    "escalation": ["Put me through to whoever is in charge there.", "I want your supervisor on this chat right away."],
    "resolved": ["Already sorted, thank you.", "Never mind, the reset did it and we have hot water again."],
    None: [
        "Thursday morning would suit me.",
        "I can't do Monday, I'm a lawyer and will be in the office all day.",
        "Okay, I'll try the reset tonight.",
    ],
}
REASONS = {
    "waiting": "Fifty minutes on hold and still nobody picks up. Ridiculous.",
    "fault": "This rubbish app crashes every single time I open the camera.",
    "mistake": "You sent me two left shoes in the wrong colour. How hard can it be?",
    "money": "Why on earth have you billed me an extra forty pounds this month?!",
    "conduct": "Your driver swore at my mother and laughed in her face. Appalling.",
    "safety": "Someone has got into my account and changed the password, I'm really scared.",
}
# How the customer goes on after COMPLAINT.
ENDINGS = {
    "upset": [
        ["I'm switching to a firm that knows its job.", "No, thanks."],
        ["We are taking our business elsewhere.", "Thanks anyway, have a good one."],
        ["You will be hearing from my attorney."],
    ],
    "recovered": [
        ["Already sorted, thank you."],
        ["Wednesday, if you can.", "He came by and it all works now. Thanks."],
    ],
}


@functools.cache
def default_pipeline():
    """In float32 every processor gives the same answers. "Already sorted" is a near tie, which int8 loses."""
    return pipeline("conversation-emotion", dtype="float32")


def last_turn(*lines):
    return default_pipeline()(turns_of(lines))[-1]


@pytest.mark.parametrize("signal", SIGNALS)
def test_the_signal_is_what_a_turn_says_outright(signal):
    said = {text: last_turn(*COMPLAINT, f"Customer: {text}")["signal_label"] for text in SIGNALS[signal]}
    assert said == dict.fromkeys(SIGNALS[signal], signal)


def test_the_reason_is_what_went_wrong():
    assert [last_turn(ORDER, f"Customer: {text}")["reason_label"] for text in REASONS.values()] == list(REASONS)


@pytest.mark.parametrize(("outcome", "texts"), [(outcome, x) for outcome in ENDINGS for x in ENDINGS[outcome]])
def test_a_threat_outlasts_courtesy_and_a_fix_ends_the_trouble(outcome, texts):
    lines = [*COMPLAINT]
    for text in texts:
        lines += [f"Customer: {text}", "Agent: Is there anything else that I can do?"]
    record = default_pipeline()({"id": 1, "turns": turns_of(lines)})
    assert judged(summary_of(record))[0]["outcome"] == outcome


def test_a_customer_whose_known_emotion_ends_neutral_recovers_by_what_she_says():
    [record] = default_pipeline()(read_conversations(tiny.ROOT / "tests/samples/calmed.csv"))
    assert judged(summary_of(record))[0]["outcome"] == "recovered"


def test_the_cases_are_not_in_the_training_data():
    endings = [texts[0] for cases in ENDINGS.values() for texts in cases]
    asked = [*REASONS.values(), *(text for texts in SIGNALS.values() for text in texts), *endings]
    assert not training_texts() & {text.lower() for text in asked}
