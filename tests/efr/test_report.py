"""The page, in Chromium. Expected figures are counted here from the tickets' plans."""

import html
import random
import re
import shutil
from collections import Counter

import pytest
import tiny
from playwright.sync_api import expect, sync_playwright
from results import DEFAULT_MODELS, chat, planned_month, planned_result, result, wilson

from cept_hf import CeptConfig, checkpoint
from efr_hf import render
from efr_hf.outcomes.summary import with_summary

MARKUP = "</script><img src=https://x.invalid onerror=alert(1)> {{ 7*7 }}"
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
OUTCOMES = ("upset", "recovered", "calm", "pleased")
on_both = pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])


def call(name, customer, *said):
    turns = [turn for label, text in said for turn in [("Agent", "neutral", "Go on."), (customer, label, text)]]
    return result(name, *turns, account="secret-7")


def made_up(name, speakers, length):
    chance = random.Random(name)
    labels = ["anger", "joy", "sadness", "neutral", "neutral", "neutral"]
    return result(name, *[(chance.choice(speakers), chance.choice(labels), f"point {i}.") for i in range(length)])


RESULTS = [
    call("mended", "Zoë", ("anger", "Refund!"), ("joy", "Thanks"), ("neutral", "Bye")),
    call("quiet", MARKUP, ("neutral", MARKUP)),
    call("a&b #1", "Bob", ("joy", "Hello"), ("anger", "That’s “awful”"), ("neutral", "Order 7")),
]
PLANS = planned_month()
MONTH = [planned_result(plan) for plan in PLANS]
MEETING = made_up("meeting", ["Ann", "Bob", "Cy", "Di"], 600)
BOBS_ANGER = [flip["index"] for flip in MEETING["flips"] if (flip["speaker"], flip["label"]) == ("Bob", "anger")]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens the page of some results. It may log nothing, and ask for nothing."""
    pages, trouble = [], []

    def open_page(results, address="", device=LAPTOP, **options):
        path = tmp_path / f"{len(pages)}-report.html"
        path.write_text(render(results, **options).html, encoding="utf-8")
        pages.append(page := browser.new_page(**device))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda request: "report.html" in request.url or trouble.append(request.url))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def listed(page):
    return page.locator("#conversations tbody th a")


def numbers(page, selector):
    texts = page.locator(selector).all_inner_texts()
    return [int(number) for text in texts for number in re.findall(r"\d+", text)]


def percent(share):
    return int(100 * share + 0.5)


def count(plans, **fields):
    return sum(all(plan[name] == value for name, value in fields.items()) for plan in plans)


def upset_figures(plans):
    """How many were left upset, of how many, and the share with its range."""
    upset = count(plans, outcome="upset")
    return [upset, len(plans), percent(upset / len(plans)), *map(percent, wilson(upset, len(plans)))]


def sheets(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))


def is_uncovered(locator):
    return locator.evaluate("""node => {
        const box = node.getClientRects()[0];
        return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    }""")


@pytest.mark.parametrize("text", [True, False])
def test_the_first_screen_has_the_figures_of_all_and_then_of_an_agents_customers(opened, text):
    page = opened(MONTH, by=["agent"], text=text)
    assert all(is_uncovered(page.locator(part)) for part in ("#headline", "#trend-note", "#on-reasons", "#signals"))
    for agent in (None, "Maya"):
        plans = [plan for plan in PLANS if agent in (None, plan["agent"])]
        assert numbers(page, "#headline, #interval") == [*upset_figures(plans)[:3], 95, *upset_figures(plans)[3:]]
        outcomes = [count(plans, outcome=outcome) for outcome in OUTCOMES]
        assert numbers(page, "#totals") == [x for n in outcomes for x in (n, percent(n / len(plans)))]
        assert numbers(page, "#origins") == [sum(outcomes[:2]), count(plans, arrived=True), count(plans, became=True)]
        reasons = Counter(plan["reason"] for plan in plans if plan["reason"])
        ranked = page.locator("#reasons .pick bdi").all_inner_texts()
        assert [reasons[reason] for reason in ranked] == sorted(reasons.values(), reverse=True)
        shares = [(reasons[reason], percent(reasons[reason] / reasons.total())) for reason in ranked]
        assert numbers(page, "#reasons .pick") == [number for pair in shares for number in pair]
        surest = [[plan["id"] for plan in plans if plan["reason"] == reason][-1] for reason in ranked]
        assert re.findall(r"ticket-\d+", page.inner_text("#reasons")) == (surest if text else [])
        assert numbers(page, "#signals") == [count(plans, signal="legal"), count(plans, signal="leaving"), 0, 0]
        page.select_option("#group", label="Maya")
    expect(page.locator("#whose")).to_have_text("Maya’s customers")
    assert numbers(page, "#total") == upset_figures(PLANS)[:3] and page.is_visible("#list-card") == text


def test_the_trend_and_each_table_have_their_groups_figures(opened):
    page = opened(MONTH, by=["team", "agent"])
    weeks = [[plan for plan in PLANS if plan["week"] == week] for week in sorted({plan["week"] for plan in PLANS})]
    titles = page.locator(".period").evaluate_all("points => points.map(point => point.title)")
    for title, plans, day in zip(titles, weeks, (2, 9, 16, 23), strict=True):
        assert title == "Week of {} Mar 2026: {} of {} ({}%) left upset, 95% range {}% to {}%".format(
            day, *upset_figures(plans)
        )
    assert numbers(page, ".period b") == [upset_figures(plans)[2] for plans in weeks]
    for by, size in (("team", 2), ("agent", 4)):
        rows = page.locator(f"[data-by={by}] tbody tr").all()
        assert len(rows) == size
        for row in rows:
            name = row.locator("th").inner_text()
            plans = [plan for plan in PLANS if plan[by] == name.removesuffix(" *")]
            upset, total, share, low, high = upset_figures(plans)
            rest = [count(plans, arrived=True), count(plans, became=True), count(plans, outcome="recovered")]
            assert numbers(row, "td:not(.of-reason)") == [total, upset, share, *rest]
            assert row.locator(".range").get_attribute("title") == f"95% range: {low}% to {high}%"
            assert name.endswith("*") == (name == "Sam *")


@on_both
def test_a_click_on_a_figure_filters_the_list_and_the_total_stays_in_sight(opened, device):
    page = opened(MONTH, device=device, by="team")
    for picks, fields in [
        (["outcome=upset", "reason=money"], {"outcome": "upset", "reason": "money"}),
        (["group=team:Billing", "signal=legal"], {"team": "Billing", "signal": "legal"}),
        (["group=week:2026-03-09", "outcome=became_upset"], {"week": "2026-03-09", "became": True}),
    ]:
        for pick in picks:
            page.click(f'[data-picks="{pick}"]')
        assert set(listed(page).all_inner_texts()) == {plan["id"] for plan in PLANS if count([plan], **fields)}
        assert numbers(page, "#count") == [count(PLANS, **fields), 120]
        assert is_uncovered(page.locator("#total")) and is_uncovered(listed(page).first)
        page.click("#clear")
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]


def test_after_a_hand_over_an_agents_list_agrees_with_their_figures(opened):
    page = opened(
        [chat(1, "Ann Bot Ann:anger Agent"), chat(2, "Ann Agent")], "#group=agent:Agent&outcome=arrived_upset"
    )
    expect(listed(page)).to_have_text(["1"])
    page.select_option("#group", label="Bot")
    assert numbers(page, "#origins") == [1, 0, 1] and listed(page).count() == 0


def test_the_worst_come_first_with_their_likely_trigger_and_columns_sort(opened):
    page = opened(RESULTS)
    expect(listed(page)).to_have_text(["a&b #1", "mended", "quiet"])
    expect(page.locator("td.of-outcome")).to_have_text(["upset", "recovered", "calm"])
    expect(page.locator("td.of-peak").first.locator("> *")).to_have_text(
        ["anger Bob: That’s “awful”", "↳ Likely trigger (80%): #2 Agent: Go on.", "Likely caused by Agent"]
    )
    page.click("#sort-id")
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(["quiet", "mended", "a&b #1"])
    page.select_option("#shows", "joy")
    expect(page.locator("td.of-peak > :first-child")).to_have_text(["joy Zoë: Thanks", "joy Bob: Hello"])
    expect(page.locator("#staff")).to_have_text("Taken for staff: Agent.")
    assert not any(page.is_visible(part) for part in ("#reasons-card", "#signals-card", "#trend-card", "#reason"))


def test_nobody_is_named_as_the_cause_on_an_unsure_trigger(opened):
    record = chat(1, "Ann Agent Ann:anger")
    record["flips"][0]["triggers"][0]["score"] = 0.4
    text = opened(record).inner_text("body")
    assert "Possible trigger (40%)" in text and "caused" not in text


def test_how_often_reasons_are_right_is_said_only_of_the_model_that_was_measured():
    assert CeptConfig.from_pretrained(checkpoint("large")).base_model_name.endswith("/roberta-large")
    documented = (tiny.ROOT / "docs/accuracy.md").read_text(encoding="utf-8")
    right, answered = re.search(r"\*\*(\d+%)\*\* .*, on (\d+%) of upset customers", documented).groups()
    assert f"for {answered} of upset customers, and {right} of those" in render(MONTH).html
    other = [record | {"models": DEFAULT_MODELS | {"reasons": "mine"}} for record in MONTH[:9]]
    page = html.unescape(render(MONTH + other).html)
    assert "Reasons are a model's estimates." in page and f"{right} of those" not in page


def test_a_link_a_reload_and_back_show_the_same_view(opened):
    page = opened(RESULTS)
    page.select_option("#outcome", "upset")
    listed(page).click()
    page.select_option("#to", "anger")
    page.click(".flip-item")
    page.click("#clear-turns")
    page.locator(".flip-item").last.press("Enter")
    for same in (page, opened(RESULTS[::-1], page.url[page.url.index("#") :])):
        same.reload()
        expect(same).to_have_title("a&b #1 · Emotion report")
        expect(same.locator("#transcript .chosen")).to_have_id("turn-5")
    page.go_back()
    expect(page.locator("#transcript .trigger")).to_have_id("turn-2")
    page.click("#back")
    expect(listed(page)).to_have_text(["a&b #1"])
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_conversations_of_one_id_have_an_address_each(opened):
    page = opened([RESULTS[1], RESULTS[0] | {"id": "quiet"}], "#id=gone&outcome=nothing")
    expect(page.locator("#notices")).to_have_text("This report has no conversation gone.")
    page.click("text=quiet (2)")
    expect(page.locator("#facts")).to_have_text("6 turns · 2 speakers · 2 flips")


def test_no_conversation_and_dates_that_can_be_read_two_ways_still_make_a_page(opened):
    expect(opened(iter([])).locator("#count")).to_have_text("0 of 0")
    page = opened([chat(1, "Ann", date="01/02/2025"), chat(2, "Ann:anger", date="01/03/2025")])
    expect(page.locator("#notices")).to_contain_text("--date-order")
    expect(page.locator("#headline")).to_have_text("1 of 2 (50%) left upset")


def test_search_ignores_typography_but_no_mark_that_makes_another_word(opened):
    others = [call(word, "Ann", ("neutral", word)) for word in ("バス", "パスワード", "ไม้", "ไม่")]
    page = opened([*RESULTS, *others, MEETING])
    cases = [("THAT'S \"awful", "a&b #1"), ("zoe", "mended"), ("ﾊﾞｽ", "バス"), ("ไม้", "ไม้"), ("point 431.", "meeting")]
    for words, name in cases:
        page.fill("#search", words)
        expect(listed(page)).to_have_text([name])
    listed(page).click()
    expect(page.locator("#turn-431 mark")).to_have_text("point 431.")
    assert is_uncovered(page.locator("#turn-431"))
    page.select_option("#speaker", label=next(x for x in ("Ann", "Bob") if x != MEETING["turns"][432]["speaker"]))
    page.evaluate("window.before = document.getElementById('turn-5')")
    page.fill("#find", "point 432.")
    expect(page.locator("#transcript mark")).to_have_text(["point 432."])
    expect(page.locator("#hit-position")).to_have_text("1 hit")
    assert page.evaluate("before.isConnected")
    page.fill("#find", "point")
    expect(page.locator("#turn-431 mark")).to_have_text("point")


def test_flips_that_were_not_looked_for_are_not_counted_as_none(opened):
    page = opened({key: value for key, value in RESULTS[0].items() if key != "flips"})
    expect(page.locator("#facts")).to_have_text("6 turns · 2 speakers · flips not looked for")
    page = opened(with_summary(RESULTS[2]) | {"flip_speakers": ["bob"]})
    for name in ("Agent", "Bob"):
        page.select_option("#speaker", label=name)
        assert ("not looked for" in page.inner_text("#notices")) == (name == "Agent")


def test_own_labels_keep_their_spelling_and_each_has_its_colour(opened):
    labels = "Happy impatient anger disgust fear sadness confused frustrated worried snide".split()
    page = opened(call("own", "Ann", *[(x, "hm") for x in labels]) | {"label_valences": {"snide": "unpleasant"}})
    expect(page.locator("#notices .chip")).to_have_text(["impatient"])
    expect(page.locator(".flip-item").first).to_contain_text("Happy → impatient")
    colours = page.locator(".lane:nth-child(2) .bar").evaluate_all(
        "bars => bars.map(bar => bar.style.getPropertyValue('--colour'))"
    )
    is_green = [int(colour[3:5], 16) > int(colour[1:3], 16) + 50 for colour in colours]
    assert len(set(colours)) == len(labels) and is_green == [True] + [False] * 9
    expect(opened(chat(1, "Ann:impatient")).locator("#outcomes .outcome")).to_have_text("not rated")


@on_both
def test_a_long_meeting_is_filtered_and_stepped_through_with_all_in_reach(opened, device):
    page = opened(MEETING, "#speaker=name:bob&to=anger&turn=400", device)
    flips, later = BOBS_ANGER, [index for index in BOBS_ANGER if index > 400]
    expect(page.locator("#facts")).to_contain_text(f"{len(flips)} of {len(MEETING['flips'])} flips")
    page.click("#next")
    page.keyboard.press("j")
    expect(page.locator("#position")).to_have_text(f"Flip {flips.index(later[1]) + 1} of {len(flips)}")
    for part in (f"#turn-{later[1]}", f"#turn-{later[1] - 1}", f"#cell-{later[1]}", "#next"):
        assert is_uncovered(page.locator(part)), part
    bar = page.locator(f"#cell-{later[1]}").bounding_box()
    assert min(bar["width"], bar["height"]) > (43 if device is PHONE else 24)
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]
    page.locator("#course button").nth(2).click()
    assert int(page.locator("#transcript .chosen").get_attribute("data-turn")) in flips
    if device is PHONE:
        page.click("#fold")
    assert is_uncovered(page.locator(".flip-item[aria-pressed=true]"))
    page.fill("#find", f"point {flips[0] - 1}.")  # its trigger
    expect(page.locator(".flip-item")).to_have_count(1)
    expect(page.locator(".flip-item")).to_have_attribute("data-chooses", str(flips[0]))


def test_the_keyboard_steps_after_a_filter_and_pages_without_skipping(opened):
    page = opened(MEETING, f"#turn={BOBS_ANGER[5]}")
    page.select_option("#to", "anger")
    page.select_option("#speaker", label="Bob")
    page.press("#to", "j")
    expect(page.locator("#transcript .chosen")).to_have_id(f"turn-{BOBS_ANGER[6]}")
    page.click("#clear-turns")
    assert all(is_uncovered(page.locator(part)) for part in (".cell.chosen", ".flip-item[aria-pressed=true]"))
    page.evaluate("document.activeElement.blur(); window.paged = new Promise((done) => { onscrollend = done; }); 0")
    page.click("#transcript .chosen p")
    before = page.evaluate("scrollY")
    page.keyboard.press("PageDown")
    page.evaluate("paged")
    assert 0 < page.evaluate("scrollY") - before <= 768 - page.locator("#dock").bounding_box()["height"]
    page.click(".flip-item[aria-pressed=true]")
    assert is_uncovered(page.locator("#transcript .chosen"))


def test_turning_the_phone_keeps_the_place(opened):
    page = opened(MEETING, "#turn=400", PHONE)
    page.wait_for_function("() => reading === 400")
    page.set_viewport_size({"width": 700, "height": 375})
    expect(page.locator("#turn-400")).to_be_in_viewport()


@on_both
def test_a_long_answer_is_folded_and_a_trigger_is_quoted_and_linked(opened, device):
    answer = "def f():\n    return 1\n" + "Some more words. " * 300 + "A needle, and a needle."
    fillers = [("Bot", "neutral", answer.replace("needle", "pin"))] * 6
    said = [
        ("Ann", "neutral", "Help"),
        ("Bot", "neutral", answer, {"truncated": True}),
        *fillers,
        ("Ann", "anger", "No"),
    ]
    record = result(1, *said)
    record["flips"][0]["triggers"][0]["index"] = 1
    page = opened(record, "#turn=8", device)
    assert page.locator("#turn-1").bounding_box()["height"] < 350 and is_uncovered(page.locator(".to-trigger"))
    assert "\n    return 1" in page.inner_text("#turn-1 p") and "read only part" in page.inner_text("#turn-1")
    page.click(".to-trigger")
    assert is_uncovered(page.locator("#turn-1 .speaker"))
    page.click("text=Likely trigger (80%) of #8")
    assert is_uncovered(page.locator("#turn-8"))
    page = opened(record, "#turn=1&find=needle", device)
    assert page.locator("mark").count() == 2 and is_uncovered(page.locator("mark").first)


def test_times_and_right_to_left_names(opened):
    record = result("times", *[("مريم", label, "نعم") for label in ["neutral", "anger"] * 3])
    times = [61.5, "3725", 1741942867, "1741942867000", "2025-03-14T10:01:07.250+01:00", "Friday"]
    for turn, time in zip(record["turns"], times):
        turn["timestamp"] = time
    page = opened(record)
    expect(page.locator(".place bdi")).to_have_text(["1:01", "1:02:05", "09:01:07", "09:01:07", "10:01:07", "Friday"])
    expect(page.locator(".day")).to_have_text(["2025-03-14 UTC", "2025-03-14 UTC+01:00"])
    name, number = (page.locator(f".flip-item {part}").first.bounding_box() for part in ("b", ".note"))
    assert name["x"] + name["width"] <= number["x"] + 1


def test_the_month_and_one_flip_of_a_long_meeting_each_print_on_two_sheets_at_most(opened):
    assert sheets(opened(MONTH, by=["team", "agent", "week"])) <= 2
    meeting = made_up("meeting", list("ABCDEFGHI"), 600)
    page = opened(meeting, "#to=anger&turn=300")
    assert sheets(page) <= 2
    page.emulate_media(media="print")
    assert numbers(page, "#transcript li:visible .place") == [298, 299, 300, 301, 302]
    assert re.match("Flip to: .anger. · Printed: 5 turns", page.inner_text("#printed"))
    expect(page.locator("#outcomes li:visible")).to_have_count(9)


def test_text_stays_text_and_a_phone_needs_no_sideways_scrolling(opened):
    page = opened([record | {"team": MARKUP} for record in RESULTS], device=PHONE, by="team")
    expect(page.locator(".groups .pick bdi")).to_have_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.click("text=quiet")
    expect(page.locator("#turn-1 p")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0 and page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_notebook_shows_the_same_view(browser):
    page = browser.new_page()
    page.set_content(render(RESULTS)._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("text=mended").click()
    frame.locator("#next").click()
    expect(frame.locator("#transcript .trigger")).to_have_id("turn-2")
    frame.locator("#back").click()
    expect(frame.locator("#overview")).to_be_visible()


def test_the_page_holds_no_column_that_was_not_named(command, tmp_path):
    records = [RESULTS[0] | {"source": "ann@example.com", "agent": "secret-8"}, RESULTS[1] | {"source": "calls.csv"}]
    page = html.unescape(render(records).html)
    assert "quiet (calls.csv)" in page and not re.search("secret-|ann@", page)
    assert "secret-7" in render(records, by="account").html
    turns = '[{"speaker": "A", "text": "hi", "label": "joy", "score": 0.9}]'
    (tmp_path / "a.jsonl").write_text(f'{{"id": 1, "source": "ann-smith.txt", "turns": {turns}}}')
    done = command("efr", "report", "a.jsonl", "--format", "html")
    assert done.status == 0 and "ann-smith" not in done.out
