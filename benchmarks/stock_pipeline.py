"""A stock classifier's first result, for `speed.py commands` to time: python benchmarks/stock_pipeline.py MODEL FILE"""

import sys
from pathlib import Path

from transformers import pipeline

print(pipeline("text-classification", sys.argv[1])(Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()))
