import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from cept_hf import CeptProcessor
from cept_hf.core.language import is_english, names_english
from cept_hf.core.wording import keep_ends, readable_text, says_something
from cept_hf.corpora import load_split

TRACEBACK = """it broke
Traceback (most recent call last):
  File "app.py", line 3, in <module>
    main(argv=None)
KeyError: 'user'
I am sick of this"""


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("😢", "(sad face with a tear)"),
        ("fine😡😡😡", "fine (enraged face)"),
        ("👍🏽 ok", "(thumbs up) ok"),
        ("Look:\n```js\nlet a = 1\n```\nwhy?!", "Look: [code] why?!"),
        (TRACEBACK, "it broke [code] I am sick of this"),
        ("See https://example.org/a?b=1. Awful.", "See [link]. Awful."),
        ("key " + "a1" * 40 + " fails", "key [code] fails"),
        ("{vocalsound} Yes [inaudible 00:12] quite [laughs]", "Yes quite [laughs]"),
        ("> You are useless\nPlease stay polite.", "Please stay polite."),
        ("n" + "o" * 90 + " 1000000", "nooooo 1000000"),
    ],
)
def test_what_the_model_reads(text, read):
    assert readable_text(text) == read


@pytest.mark.parametrize(
    "text",
    [
        "Dear team,\n  I paid on 3/4 and/or 5/4.\n  Nothing came (again).\n  I am furious;\nAnn",
        "WHY\nERROR again\nfix it",
        "so sad :/\nreally :/\nugh :[",
        "an unclosed ``` fence, and I hate it",
        "我等了三个星期还是没有收到包裹" * 9,
    ],
)
def test_prose_is_kept_whole(text):
    assert readable_text(text).split() == text.split()


@pytest.mark.parametrize(
    ("text", "says"), [("😍", True), (":(", True), ("好", True), ("{gap} ...", False), ("", False)]
)
def test_a_turn_says_something_with_a_word_or_an_emoji(text, says):
    assert says_something(text) == says


@given(st.lists(st.integers(), max_size=40), st.integers(3, 30))
def test_a_shortened_turn_keeps_both_ends(tokens, limit):
    kept = keep_ends(tokens, limit)
    assert len(kept) == min(limit, len(tokens)) and (kept[:1], kept[-1:]) == (tokens[:1], tokens[-1:])


@pytest.mark.parametrize("layout", ["one_pass", "per_turn"])
def test_only_a_verbatim_processor_loses_a_long_turns_last_line(layout):
    turns = [{"speaker": "Ann", "text": "Hello. " + "word " * 300 + "Never again 😡"}]
    for verbatim in (True, False):
        processor = CeptProcessor(tiny.byte_tokenizer(), layout, max_length=120, verbatim=verbatim)
        shown = processor.show(processor.prompts(turns, None)[0])
        assert "Hello." in shown and ("Never again (enraged face)" in shown) != verbatim


def test_a_checkpoint_that_does_not_store_the_setting_reads_verbatim(backbone):
    assert CeptProcessor.from_pretrained(tiny.ROOT / "tests/fixtures/format-1/cept").verbatim
    assert not CeptProcessor.from_backbone(backbone("roberta")).verbatim


def said(*texts, speakers=("Siobhán", "Björn")):
    return [{"speaker": speakers[number % 2], "text": text} for number, text in enumerate(texts)]


@pytest.mark.parametrize(
    "texts",
    [
        ["ok"],
        [""],
        ["😡"],
        ["¯\\_(ツ)_/¯"],
        ["Hi Björn", "Hey Siobhán"],
        ["omg lmao bruh fr fr", "nah fam"],
        ["no problemo amigo"],
        ["hahahaha", "ha ha ha", "jajaja"],
        ["Helen Achterberg", "Sørensen", "no i cannot"],
        ["Rajesh Krishnamurthy here"],
        ["sudo apt-get install libfoo2 @jürgen_k"],
    ],
)
def test_names_slang_and_few_words_stay_english(texts):
    assert is_english(said(*texts))


@pytest.mark.parametrize(
    "texts",
    [
        ["Ich bin wütend!"],
        ["Je suis furieux ! 😡"],
        ["Да"],
        ["你们的App又崩溃了，我要退款。"],
        ["Amazon最悪です。もう二度と使いません。"],
        ["¡Estoy harto!"],
        ["Mera order kahan hai"],
        ["好"],
        ["Thank you for contacting us. An agent will be with you shortly.", "Mein Paket ist immer noch nicht da."],
    ],
)
def test_other_languages_are_told(texts):
    assert not is_english(said(*texts))


@pytest.mark.parametrize(("corpus", "english"), [("written", True), ("languages", False)])
def test_validation_conversations_are_told_rightly(corpus, english):
    """A few of `written` hand over foreign text to be translated."""
    verdicts = [is_english(conversation["turns"]) for conversation in load_split(corpus, "validation")]
    assert verdicts.count(english) >= 0.98 * len(verdicts)


def test_a_language_is_named_by_code_or_name():
    assert {names_english(name) for name in ("en", "EN-gb", "English", "eng")} == {True}
    assert {names_english(name) for name in ("de", "deu", "pt_BR", "German", "Brazilian Portuguese")} == {False}
    assert names_english("auto") is None
    for slip in ("", "Englsh", "British English"):
        with pytest.raises(ValueError, match="code or name"):
            names_english(slip)
