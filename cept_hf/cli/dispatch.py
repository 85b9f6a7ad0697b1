"""Running a subcommand, with messages in place of tracebacks."""

import argparse
import contextlib
import gc
import importlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence

from transformers.utils import logging as transformers_logging

from ..jobs.job import FAILED
from ..writers.terminal import printable


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))  # messages quote users' files


@contextlib.contextmanager
def _tidy_when_terminated() -> Iterator[None]:
    """By default these signals end Python on the spot, and temporary files full of users' text would stay."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    caught = [ending for ending in endings if signal.getsignal(ending) == signal.SIG_DFL]  # not under nohup
    if threading.current_thread() is not threading.main_thread():  # only that one may handle signals
        caught = []
    for ending in caught:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for ending in caught:
            signal.signal(ending, signal.SIG_DFL)


def dispatch(program: str, package: str, commands: Mapping[str, str], argv: Sequence[str] | None) -> None:
    """Call `run(argv)` of the module of `package` that is named for the command."""
    listing = "\n".join(f"  {name:10}{purpose}" for name, purpose in commands.items())
    parser = argparse.ArgumentParser(program, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands, metavar="COMMAND", help="one of those below; each has --help")
    if argv is None:  # the process is ours, and searching torch's and Transformers' objects for garbage costs a second
        gc.freeze()
    words = list(sys.argv[1:] if argv is None else argv)
    command = parser.parse_args(words[:1]).command
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable(f"{program}: %(message)s"))
    for name in {"cept_hf", package.partition(".")[0]}:
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).setLevel(logging.INFO)
    if not sys.stderr.isatty():
        transformers_logging.disable_progress_bar()
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with _tidy_when_terminated():
            status = importlib.import_module(f"{package}.{command}").run(words[1:])
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = FAILED
    except (ValueError, OSError) as error:
        logging.getLogger("cept_hf").error("%s", error)
        status = FAILED
    except KeyboardInterrupt:
        status = 130
    if status:
        sys.exit(status)
