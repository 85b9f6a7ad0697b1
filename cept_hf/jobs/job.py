"""A `predict` or `explain` job: files in, records out, a chunk at a time."""

import contextlib
import itertools
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list
from tqdm import tqdm

from ..core.conversation import Conversation, InputError
from ..core.language import UnreadableLanguage
from ..core.records import Fields, Record
from ..pipelines.batching import chunks
from ..readers import REJECTS_SUFFIX, STANDARD_INPUT, InputFile, ReadOptions, Rejected, input_files, read_files
from ..readers.source import Item
from ..writers import Writer, write_json_lines
from .destination import Destination, refuse_to_overwrite
from .locks import held_alone
from .progress import Progress, file_fingerprint

logger = logging.getLogger(__name__)

# Chunks are cut the same way however a job is run, so resuming it or sharing it out changes no result.
CHUNK_TURNS = 1024
FAILED, PARTLY_REJECTED = 1, 3  # exit statuses

Process = Callable[[list[Conversation]], list[Record]]
Check = Callable[[Conversation], None]


class Job:
    """`describe_settings` gives all that the results depend on, but for the input files."""

    def __init__(
        self,
        paths: Sequence[str],
        options: ReadOptions,
        output: Path | None,
        output_format: str | None,
        writers: Mapping[str, Writer],
        resume: bool,
        describe_settings: Callable[[], Fields],
    ) -> None:
        self.files, self.options, self.resume = input_files(paths), options, resume
        self.describe_settings = describe_settings
        self.paths = [file.path for file in self.files]
        self.destination = Destination.checked(output, output_format, writers, self.paths)
        self.rejects_path = Path(f"{self.destination.path}{REJECTS_SUFFIX}") if output else None
        if self.rejects_path:
            refuse_to_overwrite(self.rejects_path, self.paths)
        self.processes = PartialState(cpu=not torch.accelerator.is_available())
        if STANDARD_INPUT in self.paths and (resume or self.processes.num_processes > 1):
            raise InputError("standard input cannot be resumed or shared among processes. Save it to a file first.")

    @property
    def device(self) -> torch.device | None:
        """This process's own device, if there are several processes."""
        return self.processes.device if self.processes.num_processes > 1 else None

    def run(self, process: Process, check: Check) -> int:
        """Return the exit status. `check` raises an InputError for a conversation that `process` cannot take."""
        # torch keeps CPU kernels for its last 1,024 shapes of batch, which grows by 400 MB over a long job.
        for cache_size in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache_size, "64")
        streams = self.destination.path is None and self.destination.format in ("jsonl", "table")
        streams = streams and self.processes.num_processes == 1
        with self._progress() as progress:
            results = self._work(process, check, progress, keep_records=not streams)
            if not streams:
                for _ in results:
                    pass
                self.processes.wait_for_everyone()
                if not self.processes.is_main_process:
                    return 0
            records = results if streams else progress.saved("records")
            if first := list(itertools.islice(records, 1)):
                self.destination.write(itertools.chain(first, records) if streams else records)
            status = self._report_rejects(progress.saved("rejects")) if first else FAILED
            progress.discard()
            return status

    @contextlib.contextmanager
    def _progress(self) -> Iterator[Progress]:
        with contextlib.ExitStack() as at_the_end:
            folder = self._start(at_the_end) if self.processes.is_main_process else None
            yield Progress(broadcast_object_list([folder])[0])

    def _start(self, at_the_end: contextlib.ExitStack) -> Path:
        """Claim the output, and return the folder for finished chunks."""
        if (output := self.destination.path) is None:
            return Path(at_the_end.enter_context(tempfile.TemporaryDirectory()))
        busy = f"another job is writing {output}. Wait for it to end, or choose another -o FILE."
        at_the_end.enter_context(held_alone(output.with_name(f".{output.name}.lock"), busy))
        progress = Progress(Path(f"{output}.partial"))
        inputs = {f"the input {path}": file_fingerprint(path) for path in self.paths if path != STANDARD_INPUT}
        progress.start({**self.describe_settings(), **inputs}, self.resume)
        at_the_end.callback(progress.discard_if_empty)
        return progress.folder

    def _work(self, process: Process, check: Check, progress: Progress, keep_records: bool) -> Iterator[Record]:
        weighted = ((pair, _turn_count(pair[1])) for pair in self._items(check))
        with tqdm(unit=" turns", leave=False, delay=1, disable=None if self.processes.is_main_process else True) as bar:
            for number, chunk in enumerate(chunks(weighted, CHUNK_TURNS)):
                if number % self.processes.num_processes == self.processes.process_index and not progress.has(number):
                    records, rejects = _processed(chunk, process)
                    for reject in rejects:
                        logger.error("%s", reject.message)
                    bad = [{"error": reject.message, "record": reject.record} for reject in rejects]
                    progress.save(number, records if keep_records else [], bad)
                    bar.clear()
                    yield from records
                bar.update(sum(_turn_count(item) for _, item in chunk))

    def _items(self, check: Check) -> Iterator[tuple[InputFile, Item]]:
        for file, item in read_files(self.files, self.options):
            if not isinstance(item, Rejected):
                try:
                    check(item)
                except InputError as error:
                    item = _rejected(file, item, error)
            yield file, item

    def _report_rejects(self, rejects: Iterable[Record]) -> int:
        path = self.rejects_path
        if not (count := sum(1 for _ in rejects)):
            if path:
                path.unlink(missing_ok=True)  # an earlier run's
            return 0
        if path is None:
            handle, name = tempfile.mkstemp(REJECTS_SUFFIX, "input-", os.curdir)
            os.close(handle)
            path = Path(name)
        Destination(path, "jsonl", write_json_lines).write(rejects)
        logger.error("records left out of the output: %d. They are in %s, each with its reason.", count, path)
        return PARTLY_REJECTED


def _turn_count(item: Item) -> int:
    return 0 if isinstance(item, Rejected) else len(item["turns"])


def _rejected(file: InputFile, conversation: Conversation, error: InputError) -> Rejected:
    which = "" if conversation["id"] == file.short_name else f" conversation {conversation['id']}:"
    return Rejected(f"{file.path}:{which} {error}", conversation)


def _processed(chunk: Sequence[tuple[InputFile, Item]], process: Process) -> tuple[list[Record], list[Rejected]]:
    """If a model refuses the chunk, its conversations are taken one at a time, so that only those at fault are lost."""
    rejects = [item for _, item in chunk if isinstance(item, Rejected)]
    good = [(file, item) for file, item in chunk if not isinstance(item, Rejected)]
    with contextlib.suppress(UnreadableLanguage):
        return process([conversation for _, conversation in good]) if good else [], rejects
    records = []
    for file, conversation in good:
        try:
            records += process([conversation])
        except UnreadableLanguage as error:
            rejects.append(_rejected(file, conversation, error))
    return records, rejects
