"""How long a report of 1,000 conversations takes to open in Chromium.

python benchmarks/report_page.py
"""

import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from cept_hf.core.labels import BASIC_EMOTIONS
from efr_hf import find_flips, render

WORDS = "I you the order refund late thanks sorry never again today what great broken please help".split()


def made_up_result(number: int, turns: int) -> dict[str, Any]:
    chance = random.Random(number)
    records = [
        {
            "index": index,
            "speaker": f"Customer {number}" if index % 2 else "Agent",
            "text": " ".join(chance.choices(WORDS, k=20)),
            "label": chance.choice([*BASIC_EMOTIONS, *["neutral"] * 10]),
            "score": chance.uniform(0.4, 1),
        }
        for index in range(turns)
    ]
    flips = [{**flip, "triggers": [{"index": flip["index"] - 1, "score": 0.8}]} for flip in find_flips(records)]
    return {"id": f"call-{number}", "turns": records, "flips": flips}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        path.write_text(render([made_up_result(number, 50) for number in range(1000)]).html, encoding="utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        seconds = []
        for _ in range(5):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.wait_for_selector("#conversations tbody tr")
            seconds.append(time.perf_counter() - start)
            page.close()
        size = path.stat().st_size / 1e6
    print(f"50,000 turns, {size:.1f} MB: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
