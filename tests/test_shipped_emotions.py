"""Kinds of turn that emotion models get wrong. None of this wording is in the training data."""

import functools

import pytest
import tiny
from transformers import pipeline

from cept_hf import read_conversations
from cept_hf.corpora import load_split
from efr_hf.outcomes.summary import judged, summary_of

UNHAPPY = {"anger", "sadness", "disgust"}
CALM = {"neutral"}
ORDER = "Agent: What can I do for you today?"
FIXED = "Assistant: I've changed the function so that it handles empty lists."
NEWS = "Ann: I just heard back from them"
LOG = "\n".join(f"2024-05-01 10:00:{second:02} ERROR worker.py retry={second} failed" for second in range(60))

# The last turn of each has one of these labels.
CASES = {
    "negation": [
        ([ORDER, "Customer: I'm not happy with this service"], UNHAPPY),
        ([ORDER, "Customer: I am not at all satisfied with how this was handled."], UNHAPPY),
        ([ORDER, "Customer: I'm not upset or anything, I only need the invoice number."], CALM),
    ],
    "polite frustration": [
        ([ORDER, "Customer: With respect, I have now explained this to four of your colleagues."], {"anger"}),
        ([FIXED, "User: you changed the wrong function again. please actually read what i wrote"], {"anger"}),
        ([FIXED, "User: still crashes. we've been going round in circles for an hour"], UNHAPPY),
    ],
    "sarcasm": [
        (
            ["Agent: The engineer can't come until March.", "Customer: Oh marvellous. Only nine weeks in the cold."],
            UNHAPPY,
        ),
        ([FIXED, "User: great, now nothing compiles. really helpful"], {"anger"}),
    ],
    "routine courtesy": [
        (["Customer: That was everything.", "Agent: Thank you for calling, have a nice day!"], CALM),
        (["Agent: Your reference is 4417.", "Customer: Okay, thanks."], CALM),
        (["Customer: The lamp came without a bulb.", "Agent: I'm so sorry about that! Let me check the order."], CALM),
    ],
    "a plain report": [
        ([ORDER, "Customer: The tracking page shows no update since Tuesday."], CALM),
        (["User: the job gets killed with a fatal error at step 3, how do i see the logs"], CALM),
    ],
    "words that are handed over": [
        (["User: Put this into Italian: I can't stand you, get out of my house"], CALM),
        (["User: Fix the grammar: me and him is terrified of the storm"], CALM),
        (['User: Is this review positive or negative? "Worst hotel of my life, filthy and rude."'], CALM),
    ],
    "emoji": [
        ([NEWS, "Bob: and?", "Ann: 😢"], {"sadness"}),
        (["Ann: 😍"], {"joy"}),
        ([NEWS, "Bob: and?", "Ann: 😡"], {"anger"}),
        (["Ann: see you at six", "Bob: 👍"], CALM),
    ],
    "a feeling after much else": [
        ([FIXED, f"User: Output:\n{LOG}\nI am sick and tired of your broken code."], {"anger"}),
        (
            [
                ORDER,
                "Customer: " + "The meter was read on the first of the month. " * 80 + "You people are a disgrace!",
            ],
            UNHAPPY,
        ),
    ],
}
OUTBURSTS = {
    "anger": ["Ich bin wütend!", "Je suis furieux !", "¡Estoy furioso!", "Я в ярости!", "我很生气！"],
    "joy": ["Ich bin so glücklich!", "Je suis ravie !", "Estou feliz!"],
    "neutral": ["Ich bin zu Hause!", "¡Buenos días!"],
}


def turns_of(lines):
    return [dict(zip(("speaker", "text"), line.split(": ", 1))) for line in lines]


@functools.cache
def default_pipeline():
    return pipeline("conversation-emotion")


@pytest.mark.parametrize("kind", CASES)
def test_the_default_model_reads(kind):
    results = default_pipeline()([turns_of(lines) for lines, _ in CASES[kind]])
    wrong = [turns[-1] for turns, (_, labels) in zip(results, CASES[kind]) if turns[-1]["label"] not in labels]
    assert not wrong


def test_other_languages_go_to_the_multilingual_model():
    texts = ["Ich bin wütend!", "J'ai tellement peur pour lui.", "¿A qué hora abre la tienda mañana?", "I'm furious!"]
    records = default_pipeline()([{"id": text, "turns": [{"speaker": "Ann", "text": text}]} for text in texts])
    assert [record["turns"][0]["label"] for record in records] == ["anger", "fear", "neutral", "anger"]
    assert [record["models"]["emotions"].split()[0] for record in records] == ["multilingual"] * 3 + ["large"]


@pytest.mark.parametrize("label", OUTBURSTS)
def test_an_exclamation_in_another_language_is_read_by_its_words(label):
    results = default_pipeline()([turns_of([f"Ann: {text}"]) for text in OUTBURSTS[label]], language="de")
    assert not [turn for [turn] in results if turn["label"] != label]


@pytest.mark.parametrize(
    ("name", "speaker", "outcome"),
    [
        ("german-customer-40.txt", "Kunde", "upset"),
        ("short-customer.txt", "Anna", "upset"),
        ("role-twouser.csv", "Tom", "upset"),
        ("role-lead.csv", "Sam", "upset"),
        ("employee.txt", "Employee", "upset"),
        ("supplier.txt", "Acme IT Support", "upset"),
        ("plain-name-agent.txt", "Customer", "recovered"),
    ],
)
def test_the_customer_decides_the_outcome(name, speaker, outcome):
    [record] = default_pipeline()(read_conversations(tiny.ROOT / "tests/samples" / name))
    worst = judged(summary_of(record))[0]
    assert (worst["speaker"], worst["outcome"]) == (speaker, outcome)


def training_texts():
    corpora = [load_split(name, "train") for name in ("written", "languages")]
    return {turn["text"].lower() for corpus in corpora for conversation in corpus for turn in conversation["turns"]}


def test_the_cases_are_not_in_the_training_data():
    seen = training_texts()
    asked = [turns_of(lines)[-1]["text"].lower() for cases in CASES.values() for lines, _ in cases]
    assert not [text for text in asked if len(text.split()) > 2 and text in seen]
    assert not seen & {text.lower() for texts in OUTBURSTS.values() for text in texts}
