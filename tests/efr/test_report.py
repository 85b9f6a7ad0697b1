import csv
import html
import shutil

import pytest
from helpers import write_lines
from playwright.sync_api import expect, sync_playwright

from efr_hf import find_flips, render

MARKUP = "</script><img src=https://x.invalid onerror=alert(1)> {{ 7*7 }}"


def result(name, customer, *said):
    """The customer's turns, each after one of the agent's, which is its trigger."""
    turns = []
    for label, text in said:
        turns += [
            {"speaker": "Agent", "text": "Go on.", "label": "neutral"},
            {"speaker": customer, "text": text, "label": label},
        ]
    turns = [
        {"index": i, **turn, "score": 0.9, "start": 61.0 * i, "account": "secret-7"} for i, turn in enumerate(turns)
    ]
    flips = [{**flip, "triggers": [{"index": flip["index"] - 1, "score": 0.8}]} for flip in find_flips(turns)]
    return {
        "id": name,
        "turns": turns,
        "flips": flips,
        "models": {"emotions": "org/feelings", "triggers": "org/causes"},
    }


RESULTS = [
    result("mended", "Ann", ("anger", "Refund!"), ("joy", "Thanks"), ("neutral", "Bye")),
    result("quiet", MARKUP, ("neutral", MARKUP)),
    result("soured", "Bob", ("joy", "Hello"), ("anger", "Awful")),
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser, command, tmp_path):
    command("efr", "report", write_lines(tmp_path / "results.jsonl", RESULTS), "-o", "report.html")
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: request.url.endswith("report.html") or trouble.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    yield page
    page.close()
    assert trouble == []


def listed(page):
    return page.locator("#conversations tbody th")


def test_bad_endings_come_first_and_columns_sort(page):
    expect(listed(page)).to_have_text(["soured", "quiet", "mended"])
    page.click("#sort-turns")
    expect(listed(page)).to_have_text(["mended", "soured", "quiet"])
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(["quiet", "soured", "mended"])
    expect(page.locator("#credit")).to_contain_text(
        "estimates, and can be wrong. Emotions: org/feelings. Triggers: org/causes"
    )


def test_an_agents_apology_is_no_bad_ending_and_their_cheer_no_good_one(browser):
    def call(name, *labels):
        return {
            "id": name,
            "turns": [{"speaker": "AB"[i % 2], "text": "x", "label": x, "score": 0.8} for i, x in enumerate(labels)],
        }

    page = browser.new_page()
    page.set_content(render([call("sorry", "sadness", "anger", "neutral", "joy"), call("cheery", "anger", "joy")]).html)
    expect(page.locator("#conversations tr:has(.bad) th")).to_have_text(["cheery"])


def test_filters_and_the_tables_that_follow_them(page):
    for choices, names in [
        ({"speaker": "Ann"}, ["mended"]),
        ({"emotion": "anger"}, ["soured", "mended"]),
        ({"speaker": "Agent", "emotion": "anger"}, []),
        ({"from": "joy", "to": "anger"}, ["soured"]),
    ]:
        for control, label in choices.items():
            page.select_option(f"#{control}", label=label)
        expect(listed(page)).to_have_text(names)
        page.click("text=Clear")
        expect(listed(page)).to_have_count(3)
    page.get_by_label("Show the 1 flip from anger to joy").click()
    expect(listed(page)).to_have_text(["mended"])
    page.click("text=Clear")
    page.fill("#search", "AWFUL")
    expect(listed(page)).to_have_text(["soured"])
    expect(page.locator("#shares tr", has_text="Bob").locator("td")).to_have_text(["50%", "·", "50%"])


def test_choosing_a_flip_by_keyboard_lights_its_triggers(page):
    page.click("text=mended")
    for position, trigger in [(0, "turn-2"), (1, "turn-4")]:
        page.locator(".flip-item").nth(position).press("Enter")
        expect(page.locator("#transcript .trigger")).to_have_id(trigger)
        expect(page.locator("#transcript .trigger")).to_contain_text("Trigger 80%")
    expect(page.locator("#turn-1")).to_contain_text("1:01")
    page.go_back()
    expect(page.locator("#overview")).to_be_visible()


def test_text_stays_text_and_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.click("text=quiet")
    expect(page.locator("#turn-1 p")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0 and page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_notebook_shows_the_same_view(browser):
    page = browser.new_page()
    page.set_content(render(RESULTS)._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("text=soured").click()
    frame.locator(".flip-item").click()
    expect(frame.locator("#transcript .trigger")).to_have_id("turn-2")


def test_the_page_holds_no_column_that_it_does_not_show():
    assert "secret-7" not in html.unescape(render(RESULTS).html)


def test_csv_has_a_row_a_turn_with_its_flip(command, tmp_path):
    command("efr", "report", write_lines(tmp_path / "results.jsonl", RESULTS[2:]), "-o", "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = [(row["label"], row["flip_from"], row["trigger_turns"], row["account"]) for row in csv.DictReader(file)]
    assert rows[1::2] == [("joy", "", "", "secret-7"), ("anger", "joy", "2", "secret-7")]


def test_the_table_fits_80_columns_and_honours_no_color(command, tmp_path, monkeypatch):
    write_lines(tmp_path / "results.jsonl", RESULTS)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("NO_COLOR", raising=False)
    table = command("efr", "report", "results.jsonl", "--format", "table").out
    assert "↳ joy → anger, trigger: #2 (0.80)" in table and max(map(len, table.splitlines())) <= 80
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[31m" in command("efr", "report", "results.jsonl", "--format", "table").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[31m" not in command("efr", "report", "results.jsonl", "--format", "table").out


@pytest.mark.parametrize(
    ("record", "message"),
    [({"turns": [{"text": "Hi"}]}, "efr explain FILE"), ({**RESULTS[1], "flips": RESULTS[0]["flips"]}, "do not fit")],
)
def test_what_is_no_result_is_explained(command, tmp_path, record, message):
    done = command("efr", "report", write_lines(tmp_path / "a.jsonl", [record]), "-o", "a.html")
    assert done.status == 1 and "a.jsonl" in done.err and message in done.err
