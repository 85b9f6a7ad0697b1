"""Run a benchmark or a command as on a processor with AVX2 alone: no bfloat16, VNNI or AVX-512.

python benchmarks/processors.py benchmarks/speed.py emotions
python benchmarks/processors.py -m cept_hf predict FILE
"""

import os
import runpy
import sys
from unittest import mock

# The libraries read these as they load.
_AVX2_KERNELS = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
_HIDDEN = ("avx512", "amx", "avx_vnni")


def python() -> list[str]:
    """What starts a child process on the same kind of processor as this one."""
    return [sys.executable, __file__] if _AVX2_KERNELS.items() <= os.environ.items() else [sys.executable]


def main() -> None:
    os.environ.update(_AVX2_KERNELS)
    import torch

    features = {name: False if name.startswith(_HIDDEN) else x for name, x in torch.cpu.get_capabilities().items()}
    with mock.patch("torch.cpu.get_capabilities", return_value=features):
        if sys.argv[1] == "-m":
            sys.argv, sys.path[0] = sys.argv[2:], os.getcwd()
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            sys.argv = sys.argv[1:]
            runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
