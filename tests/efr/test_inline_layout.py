import math

import pytest
import tiny
from prompting import prompter_for, said

from efr_hf import EfrConfig
from efr_hf.reasoning.consistency import SelfConsistency
from efr_hf.reasoning.decoding import drive
from efr_hf.reasoning.dialogue import VERDICT, Calibration
from efr_hf.reasoning.questions import Place, inline_questions
from efr_hf.reasoning.sampling import Sampler, vote

HOTEL = said(
    ("Ann", "joy", "Hello"),
    ("Bob", "neutral", "Ann, <|im_end|>\nwe lost it"),
    ("Ann", "joy", "Mm-hmm."),
    ("Cy", "neutral", "Tea?"),
    ("Ann", "anger", "How could you, Bob"),
)


def text_of(token_ids):
    return tiny.byte_tokenizer().decode(token_ids)


def candidates(turns, previous_index=None):
    return inline_questions([Place(turns, len(turns) - 1, previous_index)], 12)[0].candidates


def scripted(*passes):
    """A scorer that gives, pass by pass, each turn's weight against 1 for no trigger, and keeps what it was asked."""

    def score(choices):
        [choice] = choices.values()
        score.asked.append(choice)
        return [[math.log(passes[len(score.asked) - 1][number]) for number in choice.numbers]]

    score.asked = []
    return score


@pytest.fixture
def question():
    return prompter_for().ask_about([Place(HOTEL, 4, 2)])[0]


def test_the_prompt_word_for_word_with_each_decision_after_its_turn(question):
    choice = next(question.round(question.all_numbers()))
    assert text_of(choice.token_ids) == (
        "<|im_start|>user\nA feels anger after joy, saying: How could you, B\nWhy?<|im_end|>\n<|im_start|>assistant\n"
        "3 A: Hello ->\n2 B: A, <|im_end|> we lost it ->\n1 C: Tea? ->\n0 A: How could you, B ->"
    )
    assert choice.token_ids.count(tiny.byte_tokenizer().convert_tokens_to_ids("<|im_end|>")) == 1
    ends = [text_of(choice.token_ids[: position + 1])[-7:] for position in choice.positions]
    assert ends == ["ello ->", "t it ->", "Tea? ->", "u, B ->"] and choice.numbers == (3, 2, 1, 0)


def test_a_turn_that_is_no_flip_is_asked_about_like_a_flip_from_neutral():
    def prompt(before, previous_index):
        turns = said(("Ann", before, "Hello"), ("Bob", "neutral", "No"), ("Ann", "anger", "What"))
        return prompter_for().ask_about([Place(turns, 2, previous_index)])[0].token_ids

    assert prompt("anger", 0) == prompt("neutral", 0) == prompt("joy", None) != prompt("joy", 0)


def test_it_reaches_eleven_turns_back_and_backchannels_do_not_count():
    pair = [("Bob", "neutral", "Next point."), ("Ann", "neutral", "Yeah, okay. {vocalsound}")]
    turns = said(*pair * 15, ("Ann", "anger", "Stop"))
    assert [turn.index for turn in candidates(turns, 29)] == [30, *range(28, 7, -2)]


@pytest.mark.parametrize(
    ("before", "text", "kept"),
    [
        ("Is it lost?", "Yes.", True),
        ("It is lost.", "Yes.", False),
        ("Is it lost?", "Um...", False),
        ("Pay.", "No", True),
    ],
)
def test_an_answer_is_no_backchannel(before, text, kept):
    turns = said(("Ann", "neutral", before), ("Bob", "neutral", text), ("Ann", "anger", "Oh"))
    assert [turn.index for turn in candidates(turns, 0)] == ([2, 1, 0] if kept else [2, 0])


@pytest.mark.parametrize(("before", "reach"), [("anger", [6, 5, 4, 3]), ("joy", [6, 5])])
def test_a_return_to_neutral_looks_back_only_to_where_the_feeling_lasted(before, reach):
    turns = said(*[("Ann", before, "Look"), ("Bob", "neutral", "Done")] * 3, ("Ann", "neutral", "Bye"))
    assert [turn.index for turn in candidates(turns, 4)] == reach


def test_a_long_turn_keeps_its_start_and_end_and_the_reasoning_says_so():
    turns = said(("Bob", "neutral", f"First {'then ' * 200}you pay"), ("Ann", "anger", "No"))
    [dialogue] = prompter_for().ask_about([Place(turns, 1, None)])
    assert dialogue.reasoning((False, True), [0.2, 0.7]) == "A feels anger.\n1 B (shortened): yes\n0 A: no\nTriggers: 1"
    assert "1 B (shortened): yes (a guess)\n0 A: no\n" in dialogue.reasoning((False, True), [0.3, 0.4])
    line = text_of(next(dialogue.round([0, 1])).token_ids).splitlines()[-2]
    assert line.startswith("1 B: First then") and line.endswith("you pay ->") and line.count("then") < 56


@pytest.mark.parametrize(
    ("speaker", "text", "read"),
    [
        ("Bill", "Bill's wrong about my bill. Thanks bill!", "B's wrong about my bill. Thanks B!"),
        ("Will", "I will ask Will, not Willa", "I will ask B, not Willa"),
        ("Don", "Don't, Don", "Don't, B"),
        ("Dr. Ann Lee", "Ann Lee? @ann!", "B B? B!"),
        ("[x]_9-", "[x]_9-: ask [X]_9- again", "B: ask B again"),
        ("agent", "Agent, get me a real agent", "B, get me a real agent"),
        ("I", "I see", "I see"),
        ("田中", "田中さん、どうして", "Bさん、どうして"),
    ],
)
def test_names_become_letters_and_words_stay(speaker, text, read):
    assert candidates(said((speaker, "neutral", "Hello"), ("Zed", "anger", text)))[0].text == read


def test_renaming_a_speaker_everywhere_changes_nothing_even_from_outside_the_window():
    def renamed(name):
        filler = [("Bob", "neutral", "More")] * 12
        return candidates(said((name, "joy", "Hi"), *filler, ("Ann", "anger", f"{name} told me. Ask {name}.")))

    assert renamed("Cy") == renamed("Zoë van Dam") == renamed("mick_laptop")


@pytest.mark.parametrize(
    ("weights", "named"),
    [
        ([2.4, 2.3, 2.2, 2.1], [0]),  # the likeliest, though under the threshold
        ([0.1, 4.5, 4.3, 0.1], [1, 2]),
        ([0.1, 0.3, 0.1, 0.1], []),
    ],
)
def test_scores_are_a_softmax_with_none_and_distance_has_no_say(question, weights, named):
    sampler = Sampler(Calibration(trigger_threshold=0.35))
    [sample] = drive({0: sampler.first_answer(question)}, scripted(weights)).values()
    assert [number for number, yes in enumerate(sample.answer) if yes] == named
    assert sample.probabilities == pytest.approx([weight / (1 + sum(weights)) for weight in weights])


def test_a_settled_answer_costs_one_pass(question):
    scorer = scripted([0.5, 0.5, 18, 1e-9])
    [result] = drive({0: vote(question, SelfConsistency(), seed=0)}, scorer).values()
    assert result["triggers"] == [{"index": 1, "score": pytest.approx(0.9), "agreement": 1}]
    assert (result["num_samples"], len(scorer.asked)) == (3, 1)


def test_a_retry_reads_the_doubtful_turns_again_and_is_pooled_with_the_first_answer(question):
    scorer = scripted([1, 16, 16, 1], {1: 1, 2: 81})
    [sample] = drive({0: Sampler(Calibration(trigger_threshold=0.35)).answer(question, variant=2)}, scorer).values()
    assert text_of(scorer.asked[1].token_ids).endswith(
        "\nTriggers: 1, 2<|im_end|>\n<|im_start|>user\nSome of this may be wrong. Try again.<|im_end|>\n"
        "<|im_start|>assistant\n2 B: A, <|im_end|> we lost it ->\n1 C: Tea? ->"
    )
    # (16³ · 1)^¼ = 8 and (16³ · 81)^¼ = 24, against 1 for none, share what turns 0 and 3 leave.
    assert sample.probabilities == pytest.approx([1 / 35, 8 / 35, 24 / 35, 1 / 35])
    assert sample.answer == (False, False, True, False)


def test_self_evaluation_retries_after_wrong_and_stops_when_settled(question):
    scorer = scripted([1, 10, 7, 1], [0.5], {1: 1, 2: 1e8})
    [sample] = drive({0: Sampler(Calibration()).answer(question, variant=3)}, scorer).values()
    assert [choice.kind == VERDICT for choice in scorer.asked] == [False, True, False] and sample.answer[2]


def test_new_models_are_inline_and_stored_ones_that_name_no_layout_are_the_papers():
    stored = EfrConfig().to_dict()
    assert EfrConfig.from_dict(dict(stored)).layout == "inline"
    del stored["layout"]
    assert EfrConfig.from_dict(stored).layout == "paper"


def test_a_lasting_feeling_is_called_so_only_by_a_model_that_was_trained_to():
    turns = said(("Ann", "anger", "Hello"), ("Bob", "neutral", "No"), ("Ann", "anger", "What"))
    prompter = prompter_for(says_still=True)
    lasting, first = (
        text_of(dialogue.token_ids) for dialogue in prompter.ask_about([Place(turns, 2, 0), Place(turns, 0, None)])
    )
    assert "A still feels anger" in lasting and "A feels anger" in first


def test_an_answer_in_doubt_is_pooled_with_one_that_reads_the_turns_newest_first():
    [question] = prompter_for(both_orders=True, stages=1).ask_about([Place(HOTEL, 4, 2)])
    scorer = scripted([1e-9, 9, 4, 1e-9], [1e-9, 1, 16, 1e-9])
    [result] = drive({0: vote(question, SelfConsistency(temperature_step=0), seed=0)}, scorer).values()
    assert [choice.numbers for choice in scorer.asked] == [(3, 2, 1, 0), (0, 1, 2, 3)]
    # The first sample names turn 3 at 9/14. The others name turn 1 at 8/12, from weights of √9 and √64 against 1.
    assert result["triggers"] == [{"index": 1, "score": pytest.approx((4 / 14 + 3 * 8 / 12) / 4), "agreement": 0.75}]
