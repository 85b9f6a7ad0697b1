import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file

needs_corpora = pytest.mark.skipif(
    not os.environ.get("CEPT_DATA_DIR"), reason="needs the corpora: set CEPT_DATA_DIR (see docs/training.md)"
)


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def stored_weights(folder):
    """A checkpoint's own weights, and its adapter's if it has one."""
    paths = [Path(folder, "model.safetensors"), *Path(folder).glob("adapter/*.safetensors")]
    return {name: weight for path in paths for name, weight in load_file(path).items()}


def run_python(*arguments, env=(), **options):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, env=os.environ | dict(env), **options
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def launch_two_processes(*arguments):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2, "--main_process_port", port]
    return run_python(*launch, *arguments, env={"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}, timeout=400)


def scores_of(records):
    return [score for record in records for _, score in sorted(record["scores"].items())]
