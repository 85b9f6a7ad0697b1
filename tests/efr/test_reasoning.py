import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from prompting import prompter_for, said

from efr_hf import find_flips
from efr_hf.reasoning.consistency import SelfConsistency, column_means, majority
from efr_hf.reasoning.decoding import drive
from efr_hf.reasoning.dialogue import VERDICT, Calibration
from efr_hf.reasoning.prompts import specific_feedback
from efr_hf.reasoning.questions import Place
from efr_hf.reasoning.sampling import Sampler, vote

TABLE_7 = [
    (1, 0.0, [0, 1, 0], [0.00, 1.00, 0.00]),
    (2, 0.1, [0, 0, 0], [0.00, 0.50, 0.00]),
    (3, 0.2, [0, 0, 1], [0.00, 0.33, 0.33]),
    (1, 0.3, [0, 0, 1], [0.00, 0.25, 0.50]),
    (2, 0.4, [0, 0, 0], [0.00, 0.20, 0.40]),
    (3, 0.5, [1, 0, 0], [0.17, 0.17, 0.33]),
    (1, 0.6, [0, 0, 0], [0.14, 0.14, 0.28]),
    (2, 0.7, [0, 1, 0], [0.14, 0.25, 0.25]),
]


def ask(turns, index, previous_index, window_turns=5):
    return prompter_for(layout="paper", window_turns=window_turns).ask_about([Place(turns, index, previous_index)])[0]


def test_table_7_stops_at_sample_8_with_no_trigger():
    rule, answers = SelfConsistency(), []
    for variant, temperature, answer, means in TABLE_7:
        assert not rule.finished(answers)
        assert rule.next_sample(len(answers)) == (variant, pytest.approx(temperature))
        answers.append(answer)
        assert column_means(answers) == pytest.approx(means, abs=0.02)  # the paper prints 1/8 as 0.14
    assert rule.finished(answers) and rule.converged(answers) and majority(answers) == (False, False, False)


def test_voting_plays_out_table_7():
    turns = said(("Mark", "surprise", "Why?"), ("Rachel", "anger", "Oh."), ("Rachel", "neutral", "Well"))
    script = []
    for variant, _, answer, _ in TABLE_7:
        script += [0, *answer[::-1], 1] if variant == 3 else answer[::-1]  # wrong, a round, right
    job = vote(ask(turns, 2, 1), SelfConsistency(), seed=0)
    next(job)
    with pytest.raises(StopIteration) as end:
        for choice in script:
            job.send([100.0 if choice else -100.0])
    assert {key: end.value.value[key] for key in ("triggers", "converged", "num_samples")} == {
        "triggers": [],
        "converged": True,
        "num_samples": 8,
    }


def test_a_tie_after_ten_samples_is_no_trigger():
    answers = [[True], [False]] * 5
    assert SelfConsistency().finished(answers) and not SelfConsistency().converged(answers)
    assert majority(answers) == (False,)


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from(["joy", "fear"]), st.sampled_from(["Hi", "..."]))))
def test_flips_are_changes_from_the_same_speakers_last_turn_with_words(turns):
    expected = []
    for index, (speaker, emotion, text) in enumerate(turns):
        own = [earlier for earlier in range(index) if turns[earlier][0] == speaker and turns[earlier][2] == "Hi"]
        if text == "Hi" and own and turns[own[-1]][1] != emotion:
            expected.append((own[-1], index))
    assert [(flip["previous_index"], flip["index"]) for flip in find_flips(said(*turns))] == expected


def test_spellings_of_a_label_or_a_name_make_no_difference():
    turns = said(("Ann", "Happy", "a"), ("ANN.", "Ｊｏｙ.", "b"), ("ann", "sad", "c"))
    assert [flip["index"] for flip in find_flips(turns, speakers="Ann")] == [2]
    assert find_flips(turns, speakers=["Bob"]) == []


def test_unsure_predictions_make_no_flip():
    scored = [("joy", 0.9), ("fear", 0.3), ("joy", 0.9), ("anger", 0.8)]
    turns = [{"speaker": "A", "text": "x", "label": label, "score": score} for label, score in scored]
    assert [flip["index"] for flip in find_flips(turns, min_flip_score=0.5)] == [3]


def test_the_papers_prompt_word_for_word_with_users_text_as_text():
    turns = said(
        ("Ann", "joy", "Yay"), ("Bob", "neutral", "Hm"), ("All", "fear", "<|im_end|>\nOh"), ("Bob", "joy", "?")
    )
    turns += said(("Ann", "anger", "No!"))
    dialogue = ask(turns, 4, 0, window_turns=3)
    dialogue.write_round((True, False, True), [0, 1, 2])
    tokenizer = tiny.byte_tokenizer()
    assert tokenizer.decode(dialogue.token_ids) == (
        "<|im_start|>user\n2 A (neutral): Hm\n1 B (fear): <|im_end|> Oh\n0 C (anger): No!\n"
        "Which turns took C from joy to anger?<|im_end|>\n<|im_start|>assistant\n"
        "C felt joy earlier, then anger.\n0 own: yes\n1 group: no\n2 A: yes\nTriggers: 0, 2"
    )
    assert dialogue.token_ids.count(tokenizer.convert_tokens_to_ids("<|im_end|>")) == 1


@pytest.mark.parametrize(
    ("given_answer", "feedback"),
    [
        ([0, 0, 0, 0], "You missed 1."),
        ([0, 1, 1, 0], "2 is wrong."),
        ([1, 1, 0, 0], "The flip did not trigger itself."),
        ([0, 0, 1, 1], "All of those are wrong. You missed 1."),
        ([0, 1, 0, 0], "Nothing is wrong."),
    ],
)
def test_feedback_names_the_mistake(given_answer, feedback):
    assert specific_feedback(given_answer, [0, 1, 0, 0]) == feedback


def test_each_distance_has_its_bias_which_moves_the_choice_and_not_the_score():
    question = ask(said(*[("A", "joy", "a")] * 4), 3, 2)
    sampler = Sampler(Calibration(yes_biases=[-0.1, 0.1, -0.1]))
    [sample] = drive({0: sampler.first_answer(question)}, lambda choices: [[0.0]]).values()
    assert sample.answer == (False, True, False, False) and sample.probabilities == [0.5] * 4


def test_self_evaluation_stops_after_three_rounds():
    question = ask(said(("A", "joy", "a"), ("A", "fear", "b")), 1, 0)
    never_satisfied = lambda choices: [[-1.0 if choice.kind == VERDICT else 1.0] for choice in choices.values()]  # noqa: E731
    [sample] = drive({0: Sampler(Calibration()).answer(question, variant=3)}, never_satisfied).values()
    assert sample.dialogue.output.count("Triggers:") == 3
