import functools
import os
import signal
from types import SimpleNamespace

os.environ.update(HF_UPDATE_DOWNLOAD_COUNTS="0", HF_EVALUATE_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")

import pytest  # noqa: E402
import tiny  # noqa: E402
import torch  # noqa: E402
from hypothesis import settings  # noqa: E402

import cept_hf.cli  # noqa: E402
import efr_hf.cli  # noqa: E402
from cept_hf.adapters.int8 import has_int8

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts its background jobs deaf to Ctrl-C


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """The folder of a tiny base model of the given kind."""
    return functools.cache(lambda kind, **settings: tiny.save_backbone(kind, tmp_path_factory.mktemp(kind), **settings))


def saved(parts, folder):
    for part in parts:
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def cept_folder(backbone, tmp_path_factory):
    return saved(tiny.emotion_model(backbone("roberta")), tmp_path_factory.mktemp("cept"))


@pytest.fixture(scope="session")
def efr_folder(backbone, tmp_path_factory):
    return saved(tiny.trigger_model(backbone("llama")), tmp_path_factory.mktemp("efr"))


@pytest.fixture(scope="session")
def quantisable_backbone(backbone):
    """A chat model that is wide enough for bitsandbytes' blocks."""
    pytest.importorskip("bitsandbytes")
    return backbone("llama", hidden_size=64, intermediate_size=64, initializer_range=0.05)


@pytest.fixture
def int8_processor(monkeypatch):
    """This processor, as if it had no bfloat16."""
    if not has_int8(torch.device("cpu")):
        pytest.skip("needs a processor with AVX2")
    features = {**torch.cpu.get_capabilities(), "avx512_bf16": False, "amx_bf16": False}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `cept` or `efr` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(program, *arguments):
        capsys.readouterr()
        status = 0
        try:
            {"cept": cept_hf.cli, "efr": efr_hf.cli}[program].main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
