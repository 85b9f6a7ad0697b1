#!/usr/bin/env bash
# Installs the committed code, from a wheel or a git URL, into a new environment outside the checkout, and runs it.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

if [ "$1" = wheel ]; then
    git clone --quiet "$checkout" source
    "$checkout/.venv/bin/python" -m build --outdir dist source >build.log
    package="$(echo dist/*.whl)"
else
    package="git+file://$checkout"
fi
"$checkout/.venv/bin/python" -m venv env
env/bin/pip install --quiet --no-compile torch==2.13.0
env/bin/pip install --quiet --no-compile --constraint "$checkout/.constraints.txt" "$package"

cp "$checkout/examples/data/support-call.txt" call.txt
env/bin/cept predict call.txt --model base -o emotions.jsonl
env/bin/efr explain emotions.jsonl -o report.html
grep --quiet outrageous report.html
env/bin/python - <<'END'
import cept_hf, efr_hf
from transformers import pipeline

assert "site-packages" in cept_hf.__file__
[call] = cept_hf.read_conversations("call.txt")
emotions, flips = pipeline("conversation-emotion"), pipeline("emotion-flip")
assert (len(emotions.tokenizer), len(flips.tokenizer)) == (50265, 49152)
turns = emotions(call["turns"])
assert turns[5]["label"] == "anger"
assert any(flip["triggers"] for flip in flips(turns))
END
echo "The install from $1 works."
