import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import tiny
import torch
from helpers import launch_two_processes, read_lines, write_lines
from transformers import AutoModel

from cept_hf import ConversationEmotionPipeline
from cept_hf.jobs.destination import Destination

CALL = tiny.FORMATS / "plain.txt"
HOSTILE = ["=1+1", " @SUM(A1)", "-2+3", "\x1b[2J\x9b31m[bold red]hi[/] :smile:", "Zoë"]


@pytest.fixture
def predict(command, cept_folder):
    return lambda *arguments: command("cept", "predict", *arguments, "--model", cept_folder)


@pytest.fixture
def hostile(tmp_path):
    turns = [{"speaker": text, "text": text, "=note": text} for text in HOSTILE]
    return write_lines(tmp_path / "hostile.jsonl", [{"id": HOSTILE[3], "turns": turns}])


def test_piped_output_is_json_lines_and_valid_input(predict, tmp_path):
    done = predict(CALL, tiny.FORMATS / "teams.vtt")
    records = [json.loads(line) for line in done.out.splitlines()]
    assert done.status == 0 and [record["id"] for record in records] == ["plain.txt", "teams.vtt"]
    again = json.loads(predict(write_lines(tmp_path / "again.jsonl", records[1:])).out)
    for old, new in zip(records[1]["turns"], again["turns"], strict=True):
        assert (new["input_label"], new["start"]) == (old["label"], old["start"]) and "emotion" not in new


def test_one_bad_record_costs_only_itself(predict, tmp_path):
    good = [json.dumps(conversation) for conversation in tiny.conversations(2)]
    (tmp_path / "in.jsonl").write_text("\n".join(["{broken", good[0], '{"turns": 5}', good[1]]))
    done = predict("in.jsonl", "-o", "out.jsonl")
    assert done.status == 3 and "in.jsonl: line 1" in done.err and "out.jsonl.rejects.jsonl" in done.err
    assert [record["id"] for record in read_lines(tmp_path / "out.jsonl")] == ["c0", "c1"]
    assert [reject["record"] for reject in read_lines(tmp_path / "out.jsonl.rejects.jsonl")] == [
        "{broken",
        {"turns": 5},
    ]
    assert predict(CALL, "-o", "out.jsonl").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize("name", ["empty.txt", "missing.txt"])
def test_with_no_good_record_no_model_is_loaded_and_no_output_written(command, tmp_path, name):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "out.jsonl").write_text("precious")
    done = command("cept", "predict", name, "-o", "out.jsonl", "--model", "/nowhere")
    assert done.status == 1 and name in done.err and "nowhere" not in done.err
    assert (tmp_path / "out.jsonl").read_text() == "precious" and len(list(tmp_path.iterdir())) == 2


def test_an_input_is_never_overwritten(predict, tmp_path):
    (tmp_path / "calls").mkdir()
    path = write_lines(tmp_path / "calls/a.jsonl", tiny.conversations(1))
    os.link(path, tmp_path / "link.jsonl")
    for source, output in [(path, path), ("calls", path), (path, "link.jsonl")]:
        assert "also an input" in predict(source, "-o", output).err
    assert read_lines(path) == tiny.conversations(1)


def test_without_speakers_predict_says_so_and_explain_refuses(command, predict, tmp_path):
    (tmp_path / "a.csv").write_text("text\nHello\nGoodbye")
    done = predict("a.csv")
    assert done.status == 0 and "no speakers" in done.err and len(json.loads(done.out)["turns"]) == 2
    done = command("efr", "explain", "a.csv", "--model", "/nowhere")
    assert done.status == 1 and "a.csv: turn 0 has no speaker" in done.err


def test_no_cell_starts_a_formula_and_the_file_reads_back(predict, hostile, tmp_path):
    predict(hostile, "-o", "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert len(rows) == 6 and not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)
    assert [turn["text"] for turn in json.loads(predict("out.csv").out)["turns"]] == HOSTILE


def test_a_terminal_gets_no_control_code_or_markup_from_the_text(command, predict, hostile, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    table = predict(hostile, "--format", "table").out
    assert "[bold red]hi[/] :smile:" in table
    for shown in (table, predict(hostile).out, command("cept", "inspect", hostile, "--model", "base").out):
        assert "\x1b" not in shown and "\x9b" not in shown


def test_inspect_shows_what_was_read_and_the_prompt(command, cept_folder):
    shown = command("cept", "inspect", tiny.FORMATS / "excel-europe.csv", "--model", cept_folder).out
    for fact in ("csv", "cp1252", "text = Message", "Agent (4), Zoë (4)", "<s> A: Good morning, how can I help? {The"):
        assert fact in shown


def test_a_stopped_job_is_not_mixed_with_another_or_thrown_away(predict, tmp_path, monkeypatch):
    write_lines(tmp_path / "in.jsonl", tiny.conversations(300))
    call = ConversationEmotionPipeline.__call__

    def first_chunk_only(pipeline, conversations):
        if conversations[0]["id"] != "c0":
            raise KeyboardInterrupt
        return call(pipeline, conversations)

    with monkeypatch.context() as patch:
        patch.setattr(ConversationEmotionPipeline, "__call__", first_chunk_only)
        assert predict("in.jsonl", "-o", "out.csv").status == 130
    assert "--resume" in predict("in.jsonl", "-o", "out.csv").err
    changed = predict("in.jsonl", "-o", "out.csv", "--resume", "--future-turns", 0).err
    assert "--future-turns (was None, is 0)" in changed
    assert predict("in.jsonl", "-o", "out.csv", "--resume").status == 0


def test_a_job_is_not_resumed_with_a_model_that_has_changed(command, cept_folder, tmp_path, monkeypatch):
    write_lines(tmp_path / "in.jsonl", tiny.conversations(2))
    shutil.copytree(cept_folder, "mine")
    arguments = ["cept", "predict", "in.jsonl", "-o", "out.jsonl", "--model", "mine"]
    with monkeypatch.context() as patch:
        patch.setattr(Destination, "write", lambda *_: signal.raise_signal(signal.SIGINT))
        assert command(*arguments).status == 130
    AutoModel.from_pretrained("mine").save_pretrained("mine", adapter_dtype=torch.float16)
    done = command(*arguments, "--resume")
    assert done.status == 1 and "the model mine" in done.err and list(tmp_path.glob("out.jsonl.partial/*.chunk"))


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_second_job_for_one_output_is_refused(predict, tmp_path, monkeypatch, flags):
    call, second = ConversationEmotionPipeline.__call__, []

    def meanwhile(pipeline, conversations):
        monkeypatch.setattr(ConversationEmotionPipeline, "__call__", call)
        second.append(predict(tiny.FORMATS / "teams.vtt", "-o", "out.jsonl", *flags))
        return call(pipeline, conversations)

    monkeypatch.setattr(ConversationEmotionPipeline, "__call__", meanwhile)
    assert predict(CALL, "-o", "out.jsonl").status == 0
    assert second[0].status == 1 and "another job" in second[0].err
    assert [record["id"] for record in read_lines(tmp_path / "out.jsonl")] == ["plain.txt"]


def test_a_terminated_job_leaves_no_results_in_a_temporary_folder(predict, tmp_path, monkeypatch):
    def terminated(*_):
        assert list(tmp_path.rglob("*.chunk")) and signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(Destination, "write", terminated)
    assert predict(CALL, "--format", "csv").status == 128 + signal.SIGTERM
    assert not list(tmp_path.rglob("*.chunk"))


def test_a_killed_job_resumes_to_the_output_of_an_unbroken_one(predict, cept_folder, tmp_path):
    write_lines(tmp_path / "in.jsonl", [*tiny.conversations(50), {"turns": 5}, *tiny.conversations(2000)])
    predict("in.jsonl", "-o", "whole.jsonl")
    (tmp_path / "out.jsonl").write_text("earlier")
    arguments = ["-m", "cept_hf", "predict", "in.jsonl", "-o", "out.jsonl", "--model", cept_folder]
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL) as job:
        while job.poll() is None and not list(tmp_path.glob("out.jsonl.partial/*.chunk")):
            time.sleep(0.005)
        job.kill()
    assert job.returncode == -signal.SIGKILL and (tmp_path / "out.jsonl").read_text() == "earlier"
    assert predict("in.jsonl", "-o", "out.jsonl", "--resume").status == 3
    assert read_lines(tmp_path / "out.jsonl") == read_lines(tmp_path / "whole.jsonl")
    assert len(read_lines(tmp_path / "out.jsonl.rejects.jsonl")) == 1


@pytest.mark.parametrize(("program", "verb"), [("cept", "predict"), ("efr", "explain")])
def test_two_processes_write_the_output_of_one(command, cept_folder, efr_folder, tmp_path, program, verb):
    calm = [{"id": number, "turns": [{**tiny.CALL[0], "emotion": "joy"}] * 1024} for number in range(3)]
    write_lines(tmp_path / "in.jsonl", [record for pair in zip(tiny.conversations(3), calm) for record in pair])
    arguments = [verb, "in.jsonl", "--model", {"cept": cept_folder, "efr": efr_folder}[program], "--dtype", "float32"]
    if program == "efr":  # else the default model would read all those turns for their reasons
        arguments += ["--emotion-model", cept_folder]
    command(program, *arguments, "-o", "one.jsonl")
    launch_two_processes("-m", f"{program}_hf", *arguments, "-o", "two.jsonl")
    lines = (tmp_path / "one.jsonl").read_text().splitlines()
    expected = [json.loads(line, parse_float=lambda x: pytest.approx(float(x), abs=1e-5)) for line in lines]
    assert read_lines(tmp_path / "two.jsonl") == expected and len(expected) == 6
