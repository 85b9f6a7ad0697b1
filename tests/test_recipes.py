import json

import pytest
import tiny
from helpers import needs_corpora
from transformers import AutoConfig


@needs_corpora
@pytest.mark.parametrize(
    "recipe", sorted(tiny.ROOT.glob("examples/recipes/*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_each_recipe_runs_for_a_few_steps_on_a_tiny_model(command, backbone, tmp_path, recipe):
    program, kind = ("efr", "llama") if recipe.stem.startswith("efr") else ("cept", "roberta")
    flags = ["--model", backbone(kind), "--max-steps", 2, "--sample", 3, "--output-dir", "run"]
    flags += ["--compile-layers", "false"]
    (tmp_path / "examples").symlink_to(tiny.ROOT / "examples")
    if "\nteacher:" in recipe.read_text():
        flags += ["--teacher", "small"]
    if "iemocap" in recipe.stem:
        (tmp_path / "iemocap").mkdir()
        dialogue = [{**turn, "label": label} for turn, label in zip(tiny.CALL, ["neu", "exc", None, "fru"])]
        for split in ("train", "dev"):
            (tmp_path / f"iemocap/{split}_data.json").write_text(json.dumps([dialogue]))
        flags += ["--data-dir", tmp_path]
    done = command(program, "train", recipe, *flags)
    assert done.status == 0, done.err
    assert AutoConfig.from_pretrained("run").model_type == program
