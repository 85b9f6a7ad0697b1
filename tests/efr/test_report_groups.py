"""Breakdowns, lists and figures without text. Expected values are counted here from the tickets' plans."""

import json
import re
import tracemalloc
from collections import Counter

import pytest
from helpers import read_lines, write_lines
from results import chat, planned_month, planned_result, read_rows, wilson

from cept_hf import read_conversations
from cept_hf.core.conversation import InputError
from efr_hf import breakdown, pipeline_efr

PLANS = planned_month()
MONTH = [planned_result(plan) for plan in PLANS]


@pytest.fixture
def report(command, tmp_path):
    write_lines(tmp_path / "month.jsonl", MONTH)
    return lambda *flags: command("efr", "report", "month.jsonl", *flags)


def counts(groups, *fields):
    return [(group["key"], *(group[field] for field in fields)) for group in groups]


@pytest.mark.parametrize("by", ["team", "agent", "reason", "day", "week", "month"])
def test_each_figure_of_each_group(by):
    groups = breakdown(iter(MONTH), by=by)
    assert {group["key"] for group in groups} == {plan[by] for plan in PLANS}
    for group in groups:
        plans = [plan for plan in PLANS if plan[by] == group["key"]]
        outcomes = Counter(plan["outcome"] for plan in plans)
        low, high = wilson(outcomes["upset"], len(plans))
        assert group == {
            "by": by,
            "key": group["key"],
            "conversations": len(plans),
            **{outcome: outcomes[outcome] for outcome in ("upset", "recovered", "calm", "pleased")},
            "upset_share": outcomes["upset"] / len(plans),
            "upset_low": pytest.approx(low, abs=1e-4),
            "upset_high": pytest.approx(high, abs=1e-4),
            "arrived_upset": sum(plan["arrived"] for plan in plans),
            "became_upset": sum(plan["became"] for plan in plans),
            "small": len(plans) < 10,
            "reasons": {x: sum(plan["reason"] == x for plan in plans) for x in ("waiting", "money", "fault")},
            "signals": {x: sum(plan["signal"] == x for plan in plans) for x in ("legal", "leaving")},
        }


def test_two_cases_never_rank_first_and_periods_keep_their_order():
    sizes = {"tiny": (2, 0), "few": (3, 5), "bad": (30, 20), "unsure": (7, 4), "good": (1, 20), "": (50, 0)}
    records = [
        chat(team, script, team=team)
        for team, (upset, calm) in sizes.items()
        for script in ["Ann:anger"] * upset + ["Ann"] * calm
    ]
    assert [group["key"] for group in breakdown(records, "team")] == ["bad", "unsure", "good", "few", "tiny", None]
    assert [group["key"] for group in breakdown(MONTH, "week")] == [f"2026-03-{day:02}" for day in (2, 9, 16, 23)]


@pytest.mark.parametrize(
    ("script", "bot", "person"),
    [
        ("Ann Bot Ann:anger Agent Ann:joy", (0, 1, 0, 1), (1, 0, 0, 1)),
        ("Ann Bot Ann:anger Ann Agent Ann", (0, 1, 1, 0), (1, 0, 1, 0)),
        ("Ann:anger Bot Ann:joy Agent Ann", (1, 0, 0, 1), (0, 0, 0, 0)),
        ("Ann:anger Bot Ann:joy Agent Ann:anger", (1, 0, 1, 0), (0, 1, 1, 0)),
        ("Bot Agent Ann:anger Agent", (1, 0, 1, 0), (1, 0, 1, 0)),
    ],
)
def test_a_hand_over_counts_for_each_from_where_they_came_in(script, bot, person):
    groups = breakdown(chat(1, script), "agent")
    assert counts(groups, "arrived_upset", "became_upset", "upset", "recovered") == [("Agent", *person), ("Bot", *bot)]


def test_a_column_is_found_wherever_and_however_the_input_has_it():
    transferred, rated = chat(1, "Ann Agent Ann:anger Agent"), chat(2, "Ann Agent Ann:anger Agent")
    transferred["turns"][1]["Team Name"], transferred["turns"][3]["Team Name"] = "Billing", "Legal"
    rated["turns"][3]["Team Name"] = "billing "
    groups = breakdown([transferred, rated, chat(3, "Ann") | {"team_name": ["Legal", 7]}], "team name")
    assert counts(groups, "conversations", "became_upset") == [("Billing", 2, 2), ("Legal", 2, 0), ("7", 1, 0)]
    record = chat(1, "Ann:anger Agent", agent="Maya", reason="Order query", input_source="web")
    keys = [breakdown(record, by)[0]["key"] for by in ("agent", "reason", "input_reason", "source")]
    assert keys == ["Maya", None, "Order query", "web"]
    with pytest.raises(InputError, match="no conversation has a column 'taem'.*team"):
        breakdown(MONTH, "taem")


@pytest.mark.parametrize(
    ("columns", "day"),
    [
        ({"created_at": "2025-03-14T23:30:00-08:00"}, "2025-03-14"),
        ({"ts": "1741942867.000200"}, "2025-03-14"),
        ({"Timestamp": 1741942867000}, "2025-03-14"),
        ({"time": "9:01", "Date": "14/03/2025"}, "2025-03-14"),
        ({"time": "3/14/25, 9:01 PM"}, "2025-03-14"),
        ({"time": "01.03.2025 09:01"}, "2025-03-01"),
        ({"created_at": "Fri Mar 14 22:10:47 +0000 2025"}, "2025-03-14"),
        ({"start": 61.5}, None),
        ({"time": "Friday"}, None),
    ],
)
def test_a_conversations_day_is_the_one_that_its_file_writes(columns, day):
    groups = breakdown([chat(1, "Ann", **columns), chat(2, "Ann") | {"opened": "2020-01-01"}], "day")
    assert [group["key"] for group in groups] == ["2020-01-01", day]


def test_the_order_of_day_and_month_comes_from_all_dates_or_from_the_user():
    records = [chat(1, "Ann", date="01/02/2025"), chat(2, "Ann", date="02/13/2025")]
    assert [group["key"] for group in breakdown(records, "month")] == ["2025-01", "2025-02"]
    assert breakdown(records[0], "month", date_order="dmy")[0]["key"] == "2025-02"
    with pytest.raises(InputError, match="--date-order"):
        breakdown(records[0], "month")
    with pytest.raises(InputError, match="--time-column"):
        breakdown(chat(1, "Ann"), "week")


def test_the_table_csv_and_json_have_the_same_figures(report, tmp_path):
    expected = breakdown(MONTH, "agent") + breakdown(MONTH, "team")
    assert json.loads(report("--by", "agent", "--by", "team", "--format", "json").out) == expected
    report("--by", "agent", "--by", "team", "-o", "groups.csv")
    table = report("--by", "agent", "--by", "team", "--format", "table").out
    upset = sum(plan["outcome"] == "upset" for plan in PLANS)
    assert table.startswith(f"{upset} of 120 ({int(upset / 1.2 + 0.5)}%) left upset") and "Sam *" in table
    for row, group in zip(read_rows(tmp_path / "groups.csv"), expected, strict=True):
        assert (row["key"], int(row["reason_money"])) == (group["key"], group["reasons"]["money"])
        assert float(row["upset_low"]) == pytest.approx(group["upset_low"], abs=1e-4)
        line = next(line for line in table.splitlines() if line.startswith(group["key"]))
        shares = [int(100 * group[f"upset_{part}"] + 0.5) for part in ("share", "low", "high")]
        rest = [group[field] for field in ("arrived_upset", "became_upset", "recovered")]
        assert list(map(int, re.findall(r"\d+", line))) == [group["conversations"], group["upset"], *shares, *rest]


def test_a_row_a_conversation_has_what_a_pivot_table_needs(report, tmp_path):
    report("--per", "conversation", "-o", "rows.csv")
    rows = {row["conversation_id"]: row for row in read_rows(tmp_path / "rows.csv")}
    for plan in PLANS:
        cells = [rows[plan["id"]][key] or None for key in ("date", "staff", "reason", "signals", "team", "caused_by")]
        cause = plan["agent"] if plan["became"] else None
        assert cells == [plan["day"], plan["agent"], plan["reason"], plan["signal"], plan["team"], cause]


def test_a_coaching_list_has_only_the_worst_that_match(report, tmp_path):
    def ids(*flags):
        return [json.loads(line)["id"] for line in report(*flags).out.splitlines()]

    assert ids("--caused-by", "staff") == [plan["id"] for plan in PLANS if plan["became"]]
    assert ids("--caused-by", "tom") == [plan["id"] for plan in PLANS if plan["became"] and plan["agent"] == "Tom"]
    wanted = [plan for plan in PLANS if plan["reason"] in ("money", "fault") and plan["signal"] == "legal"]
    flags = ("--reason", "Money", "--reason", "fault", "--signal", "legal")
    assert ids(*flags) == [plan["id"] for plan in wanted]
    twice_angry_first = [plan["id"] for plan in sorted(wanted, key=lambda plan: not plan["arrived"])]
    assert ids(*flags, "--top", 3) == twice_angry_first[:3]
    for ending in ("html", "csv", "txt", "json"):
        assert "Only 3 of 120" in report(*flags, "--top", 3, "-o", f"list.{ending}").err
        written = (tmp_path / f"list.{ending}").read_text(encoding="utf-8")
        assert set(re.findall(r"ticket-\d+", written)) == set(twice_angry_first[:3])
    assert "no conversation has wating. These results have: fault" in report("--reason", "wating").err


@pytest.mark.parametrize("ending", ["html", "csv", "json", "jsonl", "txt"])
@pytest.mark.parametrize("flags", [(), ("--by", "team", "--by", "agent", "--by", "week")])
def test_no_text_leaves_no_words_ids_or_customers_names(report, tmp_path, ending, flags):
    done = report("--no-text", *flags, "-o", f"figures.{ending}")
    written = (tmp_path / f"figures.{ending}").read_text(encoding="utf-8")
    assert done.status == 0 and not re.search("(?i)zuzanna|ticket-|Let me look|example.com", written + done.err)
    assert "waiting" in written and ("Billing" in written) == bool(flags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--no-text", "--by", "speaker"), "customers' names"),
        (("--no-text", "--by", "email"), "addresses"),
        (("--no-text", "--by", "text"), "no conversation has a column"),
        (("--no-text", "--per", "conversation"), "Leave --per out"),
        (("--by", "agent", "--caused-by", "staff"), "too often wrong"),
        (("--top", 0), "at least 1"),
    ],
)
def test_what_would_leak_or_mislead_is_refused(report, tmp_path, flags, message):
    done = report(*flags, "-o", "out.csv")
    assert done.status == 1 and message in done.err and not (tmp_path / "out.csv").exists()


def test_no_text_refuses_a_column_that_tells_conversations_apart(command, tmp_path):
    write_lines(tmp_path / "a.jsonl", [chat(number, "Customer Maya") | {"order": f"A{number}"} for number in range(12)])
    assert "another value for most" in command("efr", "report", "a.jsonl", "--no-text", "--by", "order").err


def test_a_command_says_who_was_taken_for_staff(command, tmp_path):
    write_lines(tmp_path / "a.jsonl", [chat(1, "Customer Maya"), chat(2, "Ann Bob")])
    assert "Taken for staff: Maya; nobody in 1 conversation." in command("efr", "report", "a.jsonl").err
    assert "Nobody was taken for staff" in command("efr", "report", "a.jsonl", "--staff", "none").err


def test_explain_counts_without_the_trigger_model_and_finds_a_slip_at_once(command, efr_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline_efr.EmotionFlipPipeline, "_load_weights", lambda _: pytest.fail("it was loaded"))
    write_lines(tmp_path / "month.jsonl", MONTH)
    done = command("efr", "explain", "month.jsonl", "--model", efr_folder, "--by", "team", "-o", "teams.jsonl")
    assert read_lines(tmp_path / "teams.jsonl") == breakdown(MONTH, "team") and "Taken for staff" in done.err
    assert "Choose from" in command("efr", "explain", "month.jsonl", "--model", "/nowhere", "--by", "taem").err


def test_memory_does_not_grow_with_the_conversations(command, tmp_path):
    peaks = []
    for repeats in (1, 2, 8):  # the first run fills the caches
        write_lines(tmp_path / "many.jsonl", [record | {"note": "x" * 5000} for record in MONTH] * repeats)
        tracemalloc.start()
        command("efr", "report", "many.jsonl", "--by", "agent", "--no-text", "-o", "figures.html")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_a_tweet_has_its_own_characters(tmp_path):
    (tmp_path / "a.csv").write_text("tweet_id,author_id,text,in_response_to_tweet_id\n1,Ann,Q&amp;A &lt;3,")
    assert next(read_conversations(tmp_path / "a.csv"))["turns"][0]["text"] == "Q&A <3"
