"""Remakes the docs' pictures of the page from the example month's saved results. It needs Chromium, and no model.

efr explain examples/data/month.csv -o examples/data/month-results.jsonl   # only after a model has changed
python benchmarks/report_pictures.py
"""

import base64
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Browser, sync_playwright

from cept_hf import read_conversations
from cept_hf.core.records import Fields
from efr_hf import render

ROOT = Path(__file__).parent.parent
LAPTOP_WIDTH, PHONE_WIDTH, GAP = 1240, 390, 16


def address_of_a_hand_over(records: list[Fields]) -> str:
    """The peak of the worst conversation that had two of the staff in it."""
    hand_overs = [record for record in records if sum(entry["staff"] for entry in record["summary"]) > 1]
    customers = [(record["id"], entry) for record in hand_overs for entry in record["summary"] if not entry["staff"]]
    name, entry = max(customers, key=lambda pair: pair[1]["concern"])
    return urlencode({"id": name, "turn": entry["peak"]["index"]})


def save_picture(browser: Browser, address: str, height: int, path: Path) -> None:
    """A light laptop beside a dark phone."""
    images = ""
    for width, theme in ((LAPTOP_WIDTH, "light"), (PHONE_WIDTH, "dark")):
        page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=theme)
        page.goto(address)
        images += f'<img src="data:image/png;base64,{base64.b64encode(page.screenshot()).decode()}">'
    page = browser.new_page(viewport={"width": LAPTOP_WIDTH + GAP + PHONE_WIDTH, "height": height})
    page.set_content(f'<body style="display:flex;gap:{GAP}px;margin:0;background:#888">{images}')
    page.screenshot(path=path)


def main() -> None:
    records = list(read_conversations(ROOT / "examples/data/month-results.jsonl"))
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "month.html")
        path.write_text(render(records, by=["team", "agent"]).html, encoding="utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        save_picture(browser, path.as_uri(), 1000, ROOT / "docs/overview.png")
        save_picture(browser, f"{path.as_uri()}#{address_of_a_hand_over(records)}", 980, ROOT / "docs/report.png")


if __name__ == "__main__":
    main()
