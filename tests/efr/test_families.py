"""Any chat model can be the base."""

import functools

import pytest
import tiny
import torch
import transformers as hf
from prompting import prompter_for

from efr_hf import EfrConfig, EfrForTriggers, find_flips
from efr_hf.reasoning.consistency import SelfConsistency
from efr_hf.reasoning.decoding import BRANCHING_FAMILIES, can_branch, drive, run_jobs
from efr_hf.reasoning.questions import Place
from efr_hf.reasoning.sampling import vote

OTHERS = [
    ("mistral", {"sliding_window": 8}),
    ("qwen2", {"use_sliding_window": True, "sliding_window": 8, "max_window_layers": 1}),
    ("gemma2", {"sliding_window": 8, "final_logit_softcapping": 2.0}),
    ("gemma3_text", {"sliding_window": 8}),
    ("bloom", {}),
    ("falcon", {"alibi": True}),
    ("lfm2", {"layer_types": ["conv", "full_attention"]}),
]
CASES = [(kind, {"sliding_window": None}, "inline") for kind in BRANCHING_FAMILIES]
CASES += [("llama", {}, "paper"), *((kind, settings, "inline") for kind, settings in OTHERS)]


@pytest.mark.parametrize(("kind", "settings", "layout"), CASES)
def test_each_family_answers_as_its_plain_forward_pass_does(kind, settings, layout):
    prompter = prompter_for(layout=layout, window_turns=4, score_temperature=20)  # always in doubt
    words = prompter.config.choice_token_ids
    size = tiny._SIZE | {"vocab_size": 400, "num_key_value_heads": 1, "initializer_range": 0.2, "head_dim": 16}
    size = {key: value for key, value in size.items() if (kind, key) != ("falcon", "head_dim")}
    config = hf.AutoConfig.for_model(kind, **size, **settings, pad_token_id=1, bos_token_id=0, eos_token_id=2)
    torch.manual_seed(0)
    plain = hf.AutoModelForCausalLM.from_config(config).eval()
    model = EfrForTriggers(EfrConfig(choice_token_ids=words, base_config=config.to_diff_dict())).eval()
    model.backbone.load_state_dict(plain.state_dict())
    assert can_branch(model) == ((kind, settings) not in OTHERS)

    def alone(choices):
        [choice] = choices.values()
        logits = plain(torch.tensor([choice.token_ids]), use_cache=False).logits[0, list(choice.positions)]
        return [(logits[:, words[2 * choice.kind]] - logits[:, words[2 * choice.kind + 1]]).tolist()]

    [turns] = [conversation["turns"] for conversation in tiny.conversations(1, turns=(8, 8))]
    questions = prompter.ask_about([Place(turns, x["index"], x["previous_index"]) for x in find_flips(turns)[:3]])
    job = functools.partial(vote, rule=SelfConsistency(max_samples=5, temperature_step=0.5), seed=1)
    expected, found = {}, {}
    for question in questions:
        drive({0: job(question)}, alone, expected)
    run_jobs(model, questions, job, found)
    assert len(found) > len(questions), "no dialogue branched"
    assert found == {choice: pytest.approx(odds, abs=1e-3) for choice, odds in expected.items()}


EACH = "{% for m in messages %}[{{ m.role }}]{{ m.content }}[end]{% endfor %}"
INVITE = "{% if add_generation_prompt %}[assistant]{% endif %}"
REFUSE = "{% if messages[0].role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}"
CHANNEL = EACH.replace("{{ m.content }}", "{% if m.role == 'assistant' %}[final]{% endif %}{{ m.content }}")
USUAL = "[system]Find.[end][user]"


@pytest.mark.parametrize(
    ("template", "opening", "to_assistant"),
    [
        ("{{ strftime_now('%d %b %Y') }}" + EACH + INVITE, f"26 Jul 2024{USUAL}", "[end][assistant]"),
        (EACH + INVITE.replace("]", "]<think>"), USUAL, "[end][assistant]"),
        (CHANNEL + INVITE, USUAL, "[end][assistant][final]"),
        (REFUSE + EACH + INVITE, "[user]Find.\n\n", "[end][assistant]"),
    ],
    ids=["date", "thinking", "channel", "no system role"],
)
def test_chat_templates_give_a_fixed_prompt_with_the_answer_in_its_place(template, opening, to_assistant):
    chat = prompter_for(template, system_prompt="Find.").chat
    markers = [tiny.byte_tokenizer().decode(ids) for ids in (chat.opening, chat.to_assistant, chat.to_user)]
    assert markers == [opening, to_assistant, "[end][user]"]


def test_a_template_that_drops_earlier_messages_is_refused():
    with pytest.raises(ValueError, match="drops or repeats messages"):
        prompter_for("{{ messages[-1].content }}")
