"""Check the results on your own conversations, correct them, and train on the corrections."""

import csv
import json
import shutil
import subprocess

import openpyxl
import pytest
import tiny
from helpers import write_lines

from cept_hf import CeptConfig, ReadOptions
from cept_hf.checkpoints import SHIPPED
from cept_hf.corpora.review import load_labelled

ODD_TEXTS = ["=1+1", "007", "1/2", "-so, no; @you\nline two", "<Media omitted>", "TRUE"]
CORRECT = {text: label for label, text in tiny.PHRASES.items()}


@pytest.fixture
def results(command, tmp_path, backbone, efr_folder):
    """Of 40 conversations, by a model that finds everyone angry about money."""
    model, processor = tiny.emotion_model(backbone("roberta"))
    model.set_further_labels({"reason": ["fault", "money"], "signal": ["leaving", "none"]}, processor)
    for name, shift in {"emotion": [9, 0, 0], "reason": [0, 9], "signal": [0, 9]}.items():
        model.shift_bias(name, shift)
    for part in (model, processor):
        part.save_pretrained(tmp_path / "emotions")
    shutil.copytree(efr_folder, tmp_path / "triggers")
    write_lines(tmp_path / "calls.jsonl", tiny.conversations(40, turns=(2, 2), labelled=False))
    command(
        "efr", "explain", "calls.jsonl", "--model", "triggers", "--emotion-model", "emotions", "-o", "results.jsonl"
    )
    return "results.jsonl"


def correct(row):
    row["emotion"] = CORRECT[row["text"]]
    row["reason"] = "app" if row["emotion"] == "anger" else None
    row["triggers"] = str(row["index"]) if row["emotion"] == "anger" else "none"
    if row["outcome"]:
        row["outcome"], row["checked"] = "calm", None if row["conversation_id"] in ("c0", "c1") else "Yes"
    return row


def edit(path, change):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [change(row) for row in csv.DictReader(file)]
        with path.open("w", encoding="cp1252", newline="") as file:  # as a European Excel saves it
            csv.writer(file, delimiter=";").writerows([list(rows[0]), *(row.values() for row in rows)])
        return
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.active.rows
    for cells in rows:
        before = {heading.value: cell.value for heading, cell in zip(header, cells)}
        for cell, value in zip(cells, change(before).values()):
            if value != cell.value:
                cell.value = value
    workbook.save(path)


@pytest.mark.parametrize("sheet", ["review.xlsx", "review.csv"])
def test_the_whole_loop(command, tmp_path, results, sheet):
    assert command("efr", "report", results, "--sample", 40, "-o", sheet).status == 0
    assert "no conversation is marked as checked" in command("efr", "evaluate", sheet).err
    edit(tmp_path / sheet, correct)
    assert "may hold your corrections" in command("efr", "report", results, "--sample", 40, "-o", sheet).err

    report = json.loads(command("efr", "evaluate", sheet, "--json").out)
    angry = sum(turn["emotion"] == "anger" for c in tiny.conversations(40, turns=(2, 2))[2:] for turn in c["turns"])
    values = {name: measure["value"] for name, measure in report["measures"].items()}
    assert (report["conversations"], values["outcome"], values["emotion"], values["reason"]) == (38, 0, angry / 76, 0)
    assert "over-counted" in command("efr", "evaluate", sheet).out

    quick = ["--train-file", sheet, "--learning-rate", 1e-2, "--bf16", "false"]
    done = command("cept", "train", *quick, "--num-train-epochs", 20, "--batch-tokens", 200, "--output-dir", "mine")
    assert CeptConfig.from_pretrained("mine").base_config["hidden_size"] == 32, done.err
    assert [line.split()[-1] for line in done.out.splitlines() if line.startswith("emotion ")] == ["better"]
    done = command("efr", "train", *quick, "--max-steps", 1, "--replay", 0, "--output-dir", "my-triggers")
    assert done.status == 0 and "Before" in done.out, done.err


def test_training_says_when_it_gained_nothing(command, tmp_path, results):
    command("efr", "report", results, "--sample", 20, "-o", "review.xlsx")
    edit(tmp_path / "review.xlsx", lambda row: row | {"checked": "yes"})
    done = command("cept", "train", "--train-file", "review.xlsx", "--max-steps", 1, "--output-dir", "mine")
    assert "The new model is no better" in done.out and CeptConfig.from_pretrained("mine").labels == sorted(
        tiny.PHRASES
    )


def test_a_model_may_be_saved_under_the_name_of_the_shipped_one_that_it_started_from(
    command, cept_folder, tmp_path, monkeypatch
):
    shutil.copytree(cept_folder, tmp_path / "shipped/base")
    monkeypatch.setitem(vars(SHIPPED), "root", tmp_path / "shipped")
    data = write_lines(tmp_path / "known.jsonl", tiny.conversations(4))
    assert "Before" in command("cept", "train", "--train-file", data, "--max-steps", 1, "--output-dir", "base").out


def test_results_that_were_not_corrected_do_not_train(command, results):
    assert "--sample 50" in command("cept", "train", "--train-file", results, "--output-dir", "mine").err


def test_a_sample_is_seeded(command, tmp_path, results):
    for name, seed in [("a.csv", 1), ("b.csv", 1), ("c.csv", 2)]:
        command("efr", "report", results, "--sample", 5, "--seed", seed, "-o", name)
    first, again, other = ((tmp_path / name).read_text() for name in ("a.csv", "b.csv", "c.csv"))
    assert first == again != other and len(first.splitlines()) == 11


@pytest.mark.parametrize("saved_by", ["csv", "xlsx", "libreoffice"])
def test_text_stays_text(command, tmp_path, saved_by):
    turns = [
        {"index": n, "speaker": "Ann", "text": text, "label": "joy", "score": 0.9} for n, text in enumerate(ODD_TEXTS)
    ]
    path = tmp_path / ("review.csv" if saved_by == "csv" else "review.xlsx")
    command(
        "efr",
        "report",
        write_lines(tmp_path / "results.jsonl", [{"id": "001", "turns": turns}]),
        "--sample",
        1,
        "-o",
        path,
    )
    edit(path, lambda row: row | {"checked": "yes"})
    if saved_by == "libreoffice":
        if not shutil.which("soffice"):
            pytest.skip("needs LibreOffice")
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        subprocess.run(
            ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", path], check=True
        )
        path = tmp_path / "saved/review.xlsx"
    if path.suffix == ".xlsx":
        sheet = openpyxl.load_workbook(path).active
        assert {cell.data_type for cell in sheet["D"]} == {"s"} and len(sheet.data_validations.dataValidation) == 5
    [conversation] = load_labelled(str(path), ReadOptions())
    assert (conversation["id"], [turn["text"] for turn in conversation["turns"]]) == ("001", ODD_TEXTS)
    assert json.loads(command("efr", "evaluate", path, "--json").out)["measures"]["outcome"]["value"] == 1
