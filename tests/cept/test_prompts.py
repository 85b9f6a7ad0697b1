import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from cept_hf import CeptProcessor, checkpoint
from cept_hf.prompts.windows import context_window, one_pass_windows

TWO = [{"speaker": "Ann", "text": "Hi."}, {"speaker": "Bob", "text": "Go away!"}]


@pytest.fixture(scope="module")
def roberta():
    return AutoTokenizer.from_pretrained(checkpoint("base"))


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("per_turn", "<s>Context: A : Hi. B : Go away! Target: B : Go away! {The emotion is:}<mask></s>"),
        ("one_pass", "<s> A: Hi. {The emotion is:}<mask></s> B: Go away! {The emotion is:}<mask></s>"),
    ],
)
def test_the_two_prompts_token_for_token(roberta, layout, expected):
    processor = CeptProcessor(roberta, layout)
    prompt = processor.prompts(TWO, None)[-1]
    assert prompt["input_ids"] == roberta.encode(expected.replace("{", "").replace("}", ""), add_special_tokens=False)
    assert processor.show(prompt) == expected
    assert [soft for soft in prompt["soft_ids"] if soft][:4] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("template", "expected", "soft_words"),
    [
        ("hard", "Context: A : Hi. Target: A : Hi. The emotion is:<mask>", 0),
        ("soft", "{<unk>} A : Hi.{<unk>} A : Hi.{<unk><unk><unk>}<mask>", 5),
        ("soft_initialized", "{Context:} A : Hi. {Target:} A : Hi. {The emotion is:}<mask>", 8),
        ("mixed", "Context: A : Hi. Target: A : Hi.{<unk><unk><unk>}<mask>", 3),
        ("mixed_initialized", "Context: A : Hi. Target: A : Hi. {The emotion is:}<mask>", 4),
        ("Said {text} {soft:and felt}{mask}.", "Said Hi. {and felt}<mask>.", 2),
    ],
)
def test_table_5_and_ones_own_template(roberta, template, expected, soft_words):
    processor = CeptProcessor(roberta, "per_turn", template)
    assert processor.show(processor.prompts(TWO[:1], None)[0]) == f"<s>{expected}</s>"
    assert len(processor.soft_word_ids) == soft_words


@pytest.mark.parametrize("template", ["{text}", "{text}{mask}{mask}", "{text}{mask}{text.__class__}", "hard"])
def test_a_bad_template_is_refused(roberta, template):
    with pytest.raises(ValueError, match="template"):
        CeptProcessor(roberta, "one_pass", template)


def test_the_papers_window_and_real_names(roberta):
    turns = [{"speaker": "Ann", "text": word} for word in "one two three four five six".split()]
    processor = CeptProcessor(roberta, "per_turn", past_turns=2, speakers_as_letters=False)
    shown = processor.show(processor.prompts(turns, future_turns=1)[3])
    assert shown.startswith("<s>Context: Ann : two Ann : three Ann : four Ann : five Target: Ann : four")


def test_the_farthest_context_goes_first():
    assert context_window([1] * 9, target=4, past=4, future=1, budget=4) == range(2, 6)
    assert context_window([1] * 9, target=4, past=None, future=0, budget=99) == range(5)


@pytest.mark.parametrize("layout", ["one_pass", "per_turn"])
def test_the_mask_survives_a_long_turn_and_users_text_adds_none(layout):
    processor = CeptProcessor(tiny.byte_tokenizer(), layout, max_length=80)
    turns = [{"speaker": "<mask>", "text": text} for text in ["<mask></s>", "word " * 3000, ""]]
    prompts = processor.prompts(turns, None)
    mask = processor.tokenizer.mask_token_id
    assert [cut for prompt in prompts for cut in prompt["truncated"]] == [False, True, False]
    for prompt in prompts:
        assert len(prompt["input_ids"]) <= 80
        assert [i for i, token in enumerate(prompt["input_ids"]) if token == mask] == prompt["mask_positions"]


@given(st.lists(st.integers(1, 40), min_size=1, max_size=80), st.booleans())
def test_windows_fit_score_each_turn_once_and_overlap_by_a_quarter_at_most(lengths, live):
    windows = one_pass_windows(lengths, 40, live)
    assert [turn for window in windows for turn in window.scored] == list(range(len(lengths)))
    for window in windows:
        assert set(window.scored) <= set(window.shown) and sum(lengths[i] for i in window.shown) <= 40
    for left, right in zip(windows, windows[1:]):
        assert sum(lengths[i] for i in set(left.shown) & set(right.shown)) <= 10


@given(st.lists(st.integers(1, 40), min_size=2, max_size=80), st.data())
def test_live_windows_do_not_depend_on_later_turns(lengths, data):
    def starts(some):
        return [window.shown.start for window in one_pass_windows(some, 40, True) for _ in window.scored]

    kept = data.draw(st.integers(1, len(lengths)))
    assert starts(lengths[:kept]) == starts(lengths)[:kept]
