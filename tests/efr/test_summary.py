import json

import pytest
from helpers import read_lines, write_lines
from results import read_rows

from cept_hf import CeptConfig
from cept_hf.core.valence import checkpoint_valences
from efr_hf import find_flips
from efr_hf.outcomes.staff import find_staff
from efr_hf.outcomes.summary import summarise


def ticket(labels, name="t", agent="neutral", **columns):
    """The customer's labels, each after a turn of the agent's. That turn is the trigger of a flip marked with *.

    A label may have a `:score` and a `!signal`.
    """
    turns = []
    for word in labels.split():
        feeling, _, signal = word.rstrip("*").partition("!")
        label, _, score = feeling.partition(":")
        turns += [
            {"speaker": "Agent", "text": f"offer {len(turns)}", "label": agent, "score": None},
            {"speaker": "Ann", "text": f"said {word}", "label": label, "score": float(score) if score else None},
        ]
        if signal:
            turns[-1] |= {"signal_label": signal, "signal_score": 0.9}
    turns = [{"index": index, **turn, "truncated": False, **columns} for index, turn in enumerate(turns)]
    flips = [
        flip | {"triggers": [{"index": flip["index"] - 1, "score": 0.8}] * turns[flip["index"]]["text"].count("*")}
        for flip in find_flips(turns)
    ]
    return {"id": name, "turns": turns, "flips": flips}


def ann(labels):
    return summarise(ticket(labels))[1]


@pytest.mark.parametrize(
    ("labels", "outcome"),
    [
        ("neutral surprise* neutral*", "calm"),
        ("neutral joy neutral", "pleased"),
        ("anger anger", "upset"),
        ("anger neutral neutral", "upset"),
        ("anger surprise*", "upset"),
        ("joy sad*", "upset"),
        ("anger joy* fear* neutral", "upset"),
        ("anger neutral* neutral", "upset"),
        ("anger neutral!resolved neutral", "recovered"),
        ("anger neutral!resolved anger", "upset"),
        ("neutral neutral!resolved", "calm"),
        ("neutral!legal", "upset"),
        ("anger joy!leaving", "upset"),
        ("anger joy neutral!leaving neutral", "upset"),
        ("anger!leaving neutral!resolved", "recovered"),
        ("fear neutral Happy neutral", "recovered"),
        ("impatient neutral*", "calm"),
        ("anger impatient*", "upset"),
    ],
)
def test_a_feeling_lasts_until_something_shows_that_it_has_passed(labels, outcome):
    assert ann(labels)["outcome"] == outcome


def test_concern_ranks_what_lasts_over_what_has_passed():
    worst_first = ["anger anger", "anger", "fear", "anger:0.4", "anger anger anger joy", "anger joy", "neutral"]
    concerns = [ann(labels)["concern"] for labels in worst_first]
    assert concerns == pytest.approx([5 / 6, 3 / 4, 5 / 7, 9 / 14, 3 / 8, 1 / 4, 0], abs=1e-4)


def test_a_threat_outranks_any_amount_of_worry():
    assert ann("neutral!legal")["concern"] == 0.9 > ann("fear sadness " * 20)["concern"] == 0.875


def test_signals_are_listed_once_each_and_never_for_staff():
    record = ticket("anger!leaving anger!escalation anger!leaving")
    record["turns"][0]["signal_label"] = "legal"
    assert [(entry["signals"], entry["outcome"]) for entry in summarise(record)] == [
        ([], "calm"),
        (["leaving", "escalation"], "upset"),
    ]


@pytest.mark.parametrize(
    ("reasons", "reason"),
    [
        ([("waiting", 0.9), ("money", 0.7), ("money", 0.4)], "money"),
        ([("waiting", 0.9), ("money", 0.4), ("fault", 0.4)], "waiting"),
        ([("waiting", 0.3), ("waiting", 0.3), ("money", 0.3)], "unclear"),
        ([(None, None)] * 3, None),
    ],
)
def test_the_reason_is_the_heaviest_or_unclear(reasons, reason):
    record = ticket("anger anger anger")
    for turn, (label, score) in zip(record["turns"][1::2], reasons):
        turn |= {"reason_label": label, "reason_score": score}
    assert summarise(record)[1]["reason"] == reason


def test_arriving_upset_is_being_so_before_any_answer():
    assert ann("anger joy")["arrived_upset"] and not ann("neutral anger")["arrived_upset"]
    record = ticket("neutral anger")
    record["turns"][2]["speaker"] = "Ann"
    assert summarise(record)[1]["arrived_upset"]


def test_only_a_sure_trigger_of_someone_elses_names_a_cause():
    record = ticket("neutral anger*")
    [trigger] = record["flips"][0]["triggers"]
    causes = []
    for change in ({"score": 0.99}, {"score": 0.4}, {"score": 0.99, "index": 1}):
        trigger |= change
        causes.append(summarise(record)[1]["caused_by"])
    assert causes == ["Agent", None, None]


def test_the_peak_is_the_most_unpleasant_turn_and_the_later_of_two_alike():
    assert ann("neutral anger:0.9* fear:0.99 anger:0.6")["peak"] == {
        "index": 3,
        "label": "anger",
        "triggers": [{"index": 2, "score": 0.8}],
    }
    assert ann("anger:0.98 anger:0.96")["peak"] == {"index": 3, "label": "anger", "triggers": None}
    assert ann("joy surprise")["peak"] is None


@pytest.mark.parametrize(
    ("speakers", "named", "staff"),
    [
        ("Customer, AGENT 2, Maya (Support), HelpBot, Customer Service, AI", None, [1, 2, 3, 4, 5]),
        ("Talbot, Ai Tanaka, Rep. Smith, Claude", None, []),
        ("Ann=customer, Bob=technician, Support Fan=end-user", None, [1]),
        ("Ann=Project Manager, Bob=Designer, Cy=assistant", None, [2]),
        ("Employee, HR", None, []),
        ("Maya, Acme IT Support, Estate Agent", None, []),
        ("Ann, IT Support, Agent Maya, Tom from Support", None, [1, 2, 3]),
        ("Ann=customer, Maya=agent, Tom=father", None, [1]),
        ("Pat=patient, Dr Lee=doctor, Sam=family member", None, []),
        ("Customer, Maya", None, [1]),
        ("Kunde, HelpBot, Maya", None, [1, 2]),
        ("Caller, Agent, Maya", None, [1]),
        ("User 1, User 2", None, []),
        ("Ann, Maya, Bot", "maya", [1, 2]),
        ("Ann=member, Bob=coach", ["Coach"], [1]),
        ("Customer, Agent", ["Customer"], [0]),
        ("Customer, Agent", [], []),
    ],
)
def test_who_is_staff(speakers, named, staff):
    turns = [dict(zip(("speaker", "role"), speaker.split("=")), text="Hi") for speaker in speakers.split(", ")]
    assert find_staff(turns, named) == {turns[place]["speaker"].lower() for place in staff}


def test_a_named_customer_is_judged_and_whoever_alone_answers_is_staff(command, tmp_path):
    write_lines(tmp_path / "results.jsonl", [ticket("anger", agent="sadness")])
    done = command("efr", "report", "results.jsonl", "--customer", "agent")
    assert [(entry["speaker"], entry["staff"]) for entry in json.loads(done.out)["summary"]] == [
        ("Agent", False),
        ("Ann", True),
    ]


def test_a_checkpoint_says_what_its_own_labels_are():
    words = {"cx1": ["annoyance", "fuming"], "cx2": ["joy", "grief"], "impatient": ["impatient"], "joy": ["anger"]}
    config = CeptConfig(label_words=words, unpleasant_labels=["Impatient"])
    assert checkpoint_valences(config) == {"cx1": "unpleasant", "impatient": "unpleasant"}


def test_a_row_a_conversation_has_the_worst_first_and_its_own_columns(command, tmp_path):
    tickets = [
        ticket("neutral joy*", "delighted", agent="sadness", plan="gold"),
        ticket("anger joy*", "mended", plan="basic") | {"summary": "Late parcel", "outcome": "closed"},
        ticket("neutral anger* neutral neutral", "thieves", agent="joy", plan="gold"),
    ]
    tickets[0]["turns"][0]["sent"], tickets[0]["turns"][1]["sent"], tickets[1]["turns"][0]["sent"] = "a", "b", "c"
    write_lines(tmp_path / "results.jsonl", tickets)
    command("efr", "report", "results.jsonl", "--per", "conversation", "-o", "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    assert [list(row.values())[:9] for row in rows] == [
        ["thieves", "upset", "0.75", "Ann", "3", "anger", "said anger*", "2", "Agent: offer 2"],
        ["mended", "recovered", "0.25", "Ann", "1", "anger", "said anger", "not looked for", ""],
        ["delighted", "pleased", "0.0", "Ann", "", "", "", "", ""],
    ]
    assert list(rows[0].values())[9:16] == ["0.80", "Agent", "", "", "False", "", "Agent"]
    assert dict(list(rows[1].items())[16:]) == {"plan": "basic", "summary": "Late parcel", "input_outcome": "closed"}
    table = command("efr", "report", "results.jsonl", "--per", "conversation", "--format", "table").out
    assert table.index("thieves") < table.index("↳ likely trigger (0.80): Agent: offer 2") < table.index("mended")
    everyone = command("efr", "report", "results.jsonl", "--per", "conversation", "--staff", "none").out
    assert [json.loads(line)["speaker"] for line in everyone.splitlines()] == ["Agent", "Ann", "Ann"]


def test_a_label_of_unknown_valence_is_named_until_a_flag_rates_it_and_the_file_remembers(command, tmp_path):
    write_lines(tmp_path / "results.jsonl", [ticket("neutral impatient*") | {"summary": "Late parcel"}] * 2)
    done = command("efr", "report", "results.jsonl", "--per", "conversation")
    row = json.loads(done.out.splitlines()[0])
    assert (row["concern"], row["unrated_labels"], done.err.count("impatient")) == (0, "impatient", 1)
    done = command("efr", "report", "results.jsonl", "--unpleasant", "Impatient,x", "-o", "rated.jsonl")
    assert "impatient" not in done.err
    assert read_lines(tmp_path / "rated.jsonl")[0]["input_summary"] == "Late parcel"
    done = command("efr", "report", "rated.jsonl", "--per", "conversation", "--staff", "Eve")
    assert json.loads(done.out.splitlines()[0])["outcome"] == "upset"
    assert "impatient" not in done.err and "--staff Eve matches nobody" in done.err
    assert "both" in command("efr", "report", "rated.jsonl", "--pleasant", "x", "--unpleasant", "X").err


def test_csv_has_a_row_a_turn_with_its_flip_and_its_speakers_outcome(command, tmp_path):
    write_lines(tmp_path / "results.jsonl", [ticket("joy anger*", account="7")])
    command("efr", "report", "results.jsonl", "-o", "out.csv")
    columns = ("label", "flip_from", "trigger_turns", "speaker_outcome", "peak_trigger_turns", "account")
    assert [tuple(row[name] for name in columns) for row in read_rows(tmp_path / "out.csv")][1:] == [
        ("joy", "", "", "upset", "", "7"),
        ("neutral", "", "", "calm", "", "7"),
        ("anger", "joy", "2", "upset", "2", "7"),
    ]


@pytest.mark.parametrize("per", ["turn", "conversation"])
def test_the_table_calls_a_trigger_under_even_odds_only_possible(command, tmp_path, per):
    record = ticket("joy anger*")
    record["flips"][0]["triggers"][0]["score"] = 0.4
    write_lines(tmp_path / "results.jsonl", [record])
    table = command("efr", "report", "results.jsonl", "--per", per, "--format", "table").out
    assert "possible trigger" in table.split("↳")[1] and "likely" not in table.split("↳")[1]


def test_the_table_fits_80_columns_lets_fades_recede_and_honours_no_color(command, tmp_path, monkeypatch):
    write_lines(tmp_path / "results.jsonl", [ticket("joy anger* neutral")])
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("NO_COLOR", raising=False)
    table = command("efr", "report", "results.jsonl", "--format", "table").out
    assert "↳ joy → anger, likely trigger: #2 (0.80)" in table and "(anger → neutral: fades)" in table
    assert table.endswith("Ann: upset, concern 0.75, peak at #3, likely caused by Agent\n")
    assert max(map(len, table.splitlines())) <= 80
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    coloured = command("efr", "report", "results.jsonl", "--format", "table").out
    assert "\x1b[31manger" in coloured and "\x1b[32mjoy" in coloured
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[31m" not in command("efr", "report", "results.jsonl", "--format", "table").out


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"turns": [{"text": "Hi"}]}, "efr explain FILE"),
        (ticket("joy") | {"flips": ticket("joy anger")["flips"]}, "flips do not fit"),
        (ticket("joy") | {"summary": summarise(ticket("joy anger"))}, "summary does not fit"),
    ],
)
def test_what_is_no_result_is_explained(command, tmp_path, record, message):
    done = command("efr", "report", write_lines(tmp_path / "a.jsonl", [record]), "-o", "a.html")
    assert done.status == 1 and "a.jsonl" in done.err and message in done.err
