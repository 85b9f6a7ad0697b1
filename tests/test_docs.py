"""Runs the `python` and `sh` blocks of the README, the docs and the model cards, a page at a time.

A block after `<!-- not run: REASON -->` is left out. A `text` block after `<!-- output -->` is what the block before
it prints, apart from decimals, which differ a little between processors. Training and scoring are cut short.
"""

import os
import re
import shlex
import shutil

import pytest
import tiny
from helpers import launch_two_processes

import cept_hf
import efr_hf

PAGES = [tiny.ROOT / "README.md", *sorted(tiny.ROOT.glob("docs/*.md")), *tiny.ROOT.glob("*_hf/checkpoints/*/README.md")]
BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)
TRAINING = ["--max-steps", "1", "--sample", "2", "--compile-layers", "false"]
CUT_SHORT = {"train": TRAINING, "grid": TRAINING, "evaluate": ["--sample", "2"]}


def without_decimals(text):
    return re.sub(r"\d\.\d+", "#", text).split()


def run_shell(code, command):
    printed = ""
    for words in filter(None, (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())):
        if "CEPT_DATA_DIR" not in os.environ and re.search("--corpus|recipes/", " ".join(words)):
            pytest.skip("the rest of this page needs the corpora: set CEPT_DATA_DIR")
        if words[0] == "accelerate":
            assert words[:5] == ["accelerate", "launch", "--multi_gpu", "--num_processes", "2"]
            printed += launch_two_processes(*words[5:], *(TRAINING if "train" in words[5] else []))
        else:
            done = command(*words, *CUT_SHORT.get(words[1], []))
            assert done.status == 0, (words, done.err)
            printed += done.out
    return printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(tiny.ROOT)))
def test_code_blocks_run_and_links_lead_somewhere(page, command, capsys, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!http|#)([^)#]+)", text))
    shutil.copytree(tiny.ROOT / "examples", tmp_path / "examples")
    names, printed = {}, ""
    for note, language, code in BLOCK.findall(text):
        if note == "output":
            assert without_decimals(printed) == without_decimals(code)
        elif language == "python" and not note.startswith("not run: "):
            capsys.readouterr()
            exec(code, names)
            printed = capsys.readouterr().out
        elif language == "sh" and not note.startswith("not run: "):
            printed = run_shell(code, command)


@pytest.mark.parametrize("package", [cept_hf, efr_hf])
def test_every_public_name_is_in_the_reference_and_has_an_example(package):
    reference = (tiny.ROOT / "docs/reference.md").read_text(encoding="utf-8").split(f"## `{package.__name__}`")[1]
    for name in package.__all__:
        assert f"`{name}`" in reference and "Example:" in getattr(package, name).__doc__, name
