"""The time and memory that `efr report --by ... --no-text` takes, on the example month repeated.

python benchmarks/breakdown.py 10000 100000
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

MONTH = Path(__file__).parent.parent / "examples/data/month-results.jsonl"
FLAGS = ["--by", "team", "--by", "agent", "--by", "week", "--no-text"]


def main() -> None:
    records = [json.loads(line) for line in MONTH.read_text(encoding="utf-8").splitlines()]
    for count in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            results = Path(folder, "results.jsonl")
            with results.open("w") as file:
                for number, record in zip(range(count), itertools.cycle(records)):
                    file.write(json.dumps(record | {"id": number}) + "\n")
            command = [sys.executable, "-m", "efr_hf", "report", results, *FLAGS, "-o", Path(folder, "figures.html")]
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        if status:
            sys.exit("efr report failed")
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024  # Linux gives kilobytes
        print(f"{count:,} conversations: {seconds:.0f} s of processor time, {megabytes:.0f} MB at most")


if __name__ == "__main__":
    main()
