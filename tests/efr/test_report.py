"""The page, in Chromium. Expected figures are counted here from the results."""

import html
import random
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from efr_hf import find_flips, render
from efr_hf.outcomes.summary import with_summary

MARKUP = "</script><img src=https://x.invalid onerror=alert(1)> {{ 7*7 }}"
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
LAPTOP = {"viewport": {"width": 1280, "height": 720}}


def result(name, *said, **columns):
    """From (speaker, label, text). A flip's trigger is the turn before, but a return to neutral has none."""
    turns = [
        {"index": index, "speaker": speaker, "text": text, "label": label, "score": 0.9, **columns}
        for index, (speaker, label, text) in enumerate(said)
    ]
    flips = [
        flip | {"triggers": [{"index": flip["index"] - 1, "score": 0.8}] * (flip["label"] != "neutral")}
        for flip in find_flips(turns)
    ]
    return {"id": name, "turns": turns, "flips": flips, "models": {"emotions": "org/feelings", "triggers": "org/why"}}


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
TICKETS = [with_summary(made_up(f"t{number}", ["Agent", f"C{number % 3}"], 8)) for number in range(40)]
MEETING = made_up("meeting", ["Ann", "Bob", "Cy", "Di"], 600)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens the page of some results. It may log nothing, and ask for nothing."""
    pages, trouble = [], []

    def open_page(results, address="", **device):
        path = tmp_path / f"{len(pages)}-report.html"
        path.write_text(render(results).html, encoding="utf-8")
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
    return page.locator("#conversations tbody th")


def tiles(page):
    return page.locator("#totals b").all_inner_texts()


def is_uncovered(locator):
    return locator.evaluate("""node => {
        const box = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
    }""")


def test_the_worst_come_first_with_their_cause_and_columns_sort(opened):
    page = opened(RESULTS)
    expect(listed(page)).to_have_text(["a&b #1", "mended", "quiet"])
    expect(page.locator("td.of-outcome")).to_have_text(["upset", "recovered", "calm"])
    expect(page.locator("td.of-peak").first).to_have_text("anger Bob: That’s “awful”↳ #2 Agent: Go on.")
    page.click("#sort-id")
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(["quiet", "mended", "a&b #1"])
    expect(page.locator("#credit")).to_contain_text("can be wrong. Emotions: org/feelings. Triggers: org/why")


def test_every_figure_follows_the_same_filters(opened):
    page = opened(TICKETS, "#shown=40")
    for choice, names in [("All customers", {"C0", "C1", "C2"}), ("Agent", {"Agent"}), ("C1", {"C1"})]:
        page.select_option("#speaker", label=choice)
        page.select_option("#to", "anger")
        flips = {
            ticket["id"]: own
            for ticket in TICKETS
            if (own := [flip for flip in ticket["flips"] if flip["speaker"] in names and flip["label"] == "anger"])
        }
        outcomes = {
            t["id"]: x["outcome"] for t in TICKETS if t["id"] in flips for x in t["summary"] if x["speaker"] in names
        }
        count, ends = sum(map(len, flips.values())), list(outcomes.values())
        assert tiles(page) == [str(x) for x in (len(flips), ends.count("upset"), ends.count("recovered"), count, count)]
        assert sum(map(int, page.locator("#matrix button").all_inner_texts())) == count
        assert set(page.locator("#shares th[scope=row]").all_inner_texts()) == names
        cells = [page.locator(f"tbody .of-{key}").all_inner_texts() for key in ("id", "outcome", "flips")]
        assert set(zip(*cells)) <= {(name, outcomes[name], str(len(own))) for name, own in flips.items()}
    page.select_option("#outcome", "upset")
    assert set(listed(page).all_inner_texts()) == {name for name, outcome in outcomes.items() if outcome == "upset"}
    page.click("#clear")
    page.check("#fades")
    assert tiles(page)[3] == str(sum(bool(flip["triggers"]) for ticket in TICKETS for flip in ticket["flips"]))


def test_a_link_a_reload_and_back_show_the_same_view(opened):
    page = opened(RESULTS)
    page.get_by_label("Show the 1 flip from joy to anger").click()
    listed(page).locator("a").click()
    page.click("#clear")
    page.locator(".flip-item").last.press("Enter")
    for same in (page, opened(RESULTS[::-1], page.url[page.url.index("#") :])):
        same.reload()
        expect(same.locator("#name")).to_have_text("a&b #1")
        expect(same.locator("#transcript .chosen")).to_have_id("turn-5")
    page.go_back()
    expect(page.locator("#transcript .trigger")).to_have_id("turn-2")
    expect(page.locator("#transcript .trigger")).to_contain_text("Trigger 80%")
    page.go_back()
    page.go_back()
    expect(listed(page)).to_have_text(["a&b #1"])
    expect(page.locator("#to")).to_have_value("anger")
    page.go_back()
    expect(listed(page)).to_have_count(3)
    expect(page.locator("#to")).to_have_value("")


def test_conversations_of_one_id_have_an_address_each(opened):
    page = opened([RESULTS[1], RESULTS[0] | {"id": "quiet"}], "#id=gone&to=nothing")
    expect(page.locator("#notices")).to_have_text("This report has no conversation gone.")
    page.click("text=quiet (2)")
    expect(page.locator("#facts")).to_have_text("6 turns · 2 speakers · 2 flips")


def test_search_ignores_typography_finds_speakers_and_opens_at_the_hit(opened):
    page = opened([*RESULTS, MEETING])
    for words, name in [("THAT'S \"awful", "a&b #1"), ("zoe", "mended"), ("point 431.", "meeting")]:
        page.fill("#search", words)
        expect(listed(page)).to_have_text([name])
    listed(page).locator("a").click()
    expect(page.locator("#turn-431 mark")).to_have_text("point 431.")
    assert is_uncovered(page.locator("#turn-431"))


def test_flips_that_were_not_looked_for_are_not_counted_as_none(opened):
    predicted = [{key: value for key, value in record.items() if key != "flips"} for record in RESULTS]
    page = opened(predicted)
    expect(page.locator("#total-flips")).to_have_text("–flips not looked for")
    page.click("text=mended")
    expect(page.locator("#facts")).to_have_text("6 turns · 2 speakers · flips not looked for")
    one_speaker = MEETING | {"flips": [flip for flip in MEETING["flips"] if flip["speaker"] == "Ann"]}
    page = opened([one_speaker, with_summary(RESULTS[2]) | {"flip_speakers": ["bob"]}])
    for name, count in [("Agent", "–"), ("Cy", "–"), ("Ann", str(len(one_speaker["flips"])))]:
        page.select_option("#speaker", label=name)
        assert tiles(page)[3] == count and ("not looked for" in page.inner_text("#notices")) == (count == "–")


def test_own_labels_keep_their_spelling_and_are_coloured_by_valence_alone(opened):
    record = call("own", "Ann", ("Happy", "a"), ("impatient", "b"), ("disgust", "c"), ("snide", "d"))
    page = opened(record | {"label_valences": {"snide": "unpleasant"}})
    expect(page.locator("#notices .chip")).to_have_text(["impatient"])
    expect(page.locator(".flip-item").first).to_contain_text("Happy → impatient")
    colours = page.locator(".lane:nth-child(2) .bar").evaluate_all(
        "bars => bars.map(bar => bar.style.getPropertyValue('--colour'))"
    )
    greener = [round((int(colour[3:5], 16) - int(colour[1:3], 16)) / 100) for colour in colours]
    assert greener == [1, 0, -1, -2]


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_long_meeting_is_filtered_and_stepped_through_with_all_in_reach(opened, device):
    page = opened(MEETING, "#speaker=name:bob&to=anger&turn=400", **device)
    flips = [flip["index"] for flip in MEETING["flips"] if (flip["speaker"], flip["label"]) == ("Bob", "anger")]
    later = [index for index in flips if index > 400]
    expect(page.locator("#facts")).to_contain_text(f"{len(flips)} of {len(MEETING['flips'])} flips")
    page.click("#next")
    page.keyboard.press("j")
    expect(page.locator("#position")).to_have_text(f"Flip {flips.index(later[1]) + 1} of {len(flips)}")
    for part in (f"#turn-{later[1]}", f"#turn-{later[1] - 1}", f"#cell-{later[1]}", "#next"):
        assert is_uncovered(page.locator(part)), part
    bar = page.locator(f"#cell-{later[1]}").bounding_box()
    assert min(bar["width"], bar["height"]) > (43 if device is PHONE else 24)
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]
    if device is PHONE:
        page.click("#fold")
    assert is_uncovered(page.locator(".flip-item[aria-pressed=true]"))
    page.fill("#search", f"point {flips[0] - 1}.")  # its trigger
    expect(page.locator(".flip-item")).to_have_attribute("data-chooses", str(flips[0]))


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


def test_many_labels_fit_a_printed_sheet(opened):
    labels = [f"disappointment{number}" for number in range(28)]
    page = opened(
        [call(name, "Ann", *[(x, "hm") for x in labels]) for name in "ab"], viewport={"width": 700, "height": 990}
    )
    page.emulate_media(media="print")
    assert sorted(page.locator("#shares .label").all_inner_texts()) == sorted([*labels, "neutral"])
    for _ in range(2):
        assert page.evaluate(
            "[...document.querySelectorAll('body *')].every(x => x.getBoundingClientRect().right < 701)"
        )
        page.evaluate("location.hash = 'id=a'")
        expect(page.locator("#lanes")).to_be_visible()


def test_text_stays_text_and_a_phone_needs_no_sideways_scrolling(opened):
    page = opened(RESULTS, **PHONE)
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


def test_the_page_holds_no_column_that_it_does_not_show():
    assert "secret-7" not in html.unescape(render(RESULTS).html)
