"""Running the pith binary, cut off from the user's settings and from the network."""

import contextlib
import dataclasses
import functools
import json
import os
import pty
import re
import select
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, cast

from . import protocol
from .arxiv import snapshot_line
from .heap import HeapWatch
from .keys import TEST_KEY
from .papers import Paper
from .protocol import Json

Argument = str | bytes | int | float | Path
_PASSED_THROUGH = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS",
                   "ASAN_SYMBOLIZER_PATH", "LLVM_PROFILE_FILE")
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|:\d+: runtime error: ")
_TIMEOUT = 60.0


def assert_mentions(text: str, *facts: object) -> None:
    """Asserts that a message holds each fact, in any letter case and however it is wrapped."""
    flat = " ".join(text.split()).lower()
    missing = [fact for fact in facts if str(fact).lower() not in flat]
    assert not missing, f"{missing} not in: {text}"


@dataclasses.dataclass(repr=False)
class Result:
    """A finished run.  Its repr shows everything, so `assert result.code == 0, result` helps."""

    command: str
    code: int                           # Negative for a signal.
    stdout: bytes
    err: str
    seconds: float
    peak_heap: int                      # In bytes, if watch_heap was asked for.

    @property
    def out(self) -> str:
        return self.stdout.decode()

    @property
    def lines(self) -> list[str]:
        """Standard output, split at newlines only."""
        return self.out.removesuffix("\n").split("\n") if self.stdout else []

    @property
    def rows(self) -> list[Json]:
        return [json.loads(line) for line in self.lines]

    @property
    def row(self) -> Json:
        """The only row."""
        assert len(self.lines) == 1, self
        return self.rows[0]

    @property
    def statuses(self) -> list[str]:
        return [row["status"] for row in self.rows]

    def __repr__(self) -> str:
        return (f"{self.command}\nexit {self.code}\n--- stdout\n"
                f"{self.stdout[:4000].decode(errors='replace')}--- stderr\n{self.err[-8000:]}")


class Process:
    """A running pith, from Pith.start().  `popen` is there for anything unusual."""

    def __init__(self, argv: list[str], watch_heap: bool, **options: Any) -> None:
        self._command = shlex.join(argv)
        self._errors: IO[bytes] = tempfile.TemporaryFile("a+b")
        self._unread = b""
        self._signals_sent = {0}
        self._started = time.monotonic()
        streams: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE,
                         "stderr": self._errors}
        self.popen = cast("subprocess.Popen[bytes]",
                          subprocess.Popen(argv, bufsize=0, **streams | options))
        self._watch = HeapWatch(self.popen.pid) if watch_heap else None
        self.result: Result | None = None

    def send(self, line: str) -> None:
        assert self.popen.stdin
        self.popen.stdin.write(f"{line}\n".encode())

    def read_line(self, timeout: float = _TIMEOUT) -> str:
        """The next line of output, without its newline."""
        assert self.popen.stdout
        while b"\n" not in self._unread:
            if not select.select([self.popen.stdout], [], [], timeout)[0]:
                raise TimeoutError(f"no line in {timeout} s from {self._command}")
            data = self.popen.stdout.read(65536)
            assert data, f"the output ended: {self.finish()}"
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode()

    def ask(self, line: str) -> Json:
        """Sends one line and reads one JSON row."""
        self.send(line)
        row: Json = json.loads(self.read_line())
        return row

    def wait_for_error(self, text: str, timeout: float = 20) -> str:
        """The first line of standard error that holds the text, once it has come."""
        deadline = time.monotonic() + timeout
        while True:
            errors = os.pread(self._errors.fileno(), 1 << 20, 0).decode(errors="replace")
            for line in errors.split("\n")[:-1]:
                if text in line:
                    return line
            assert time.monotonic() < deadline, f"no {text!r} from {self._command}: {errors}"
            time.sleep(0.01)

    def close_output(self) -> None:
        """Closes the reading end of standard output; death by SIGPIPE is then in order."""
        assert self.popen.stdout
        self.popen.stdout.close()
        self.popen.stdout = None
        self._signals_sent.add(signal.SIGPIPE)

    def kill(self, number: int = signal.SIGKILL) -> Result:
        """Sends a signal, death by which is then in order, and waits for the end."""
        self._signals_sent.add(number)
        self.popen.send_signal(number)
        return self.finish()

    def finish(self, stdin: bytes | None = None, timeout: float = _TIMEOUT) -> Result:
        """Closes standard input and waits.  The result has the output not read so far.

        A hang, a sanitizer report or death by a signal that was not sent is an AssertionError.
        """
        if self.result:
            return self.result
        hung = False
        try:
            out, _ = self.popen.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            hung = True
            self.popen.kill()
            out, _ = self.popen.communicate()
        with self._errors:
            self._errors.seek(0)
            self.result = result = Result(
                self._command, self.popen.returncode, self._unread + (out or b""),
                self._errors.read().decode(errors="replace"), time.monotonic() - self._started,
                self._watch.stop() if self._watch else 0)
        assert not hung, f"still running after {timeout} s: {result}"
        assert not _SANITIZER_REPORT.search(result.err), f"sanitizer report: {result}"
        assert max(-result.code, 0) in self._signals_sent, f"killed by a signal: {result}"
        return result


class Pith:
    """Runs the binary in `directory`, with a home and a cache of its own below it.

        pith.use(registry=registry.url)
        result = pith("resolve", paper.id)      # .code, .out, .err
        row = pith.row("resolve", paper.id)     # with --json

    At first the registry, arXiv, catalogs and hints are off, TEST_KEY and `ca` are trusted, and
    there is no rate limit or arXiv delay.  All of that is in `env`, so a flag overrides it.
    """

    def __init__(self, binary: Path, directory: Path, ca: Path) -> None:
        self.binary = binary.resolve()
        self.directory = directory
        self.home = directory / "home"
        self.cache = directory / "cache"
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = {name: os.environ[name] for name in _PASSED_THROUGH if name in os.environ}
        self.env |= {"HOME": str(self.home), "LC_ALL": "C.UTF-8"}
        self.use(cache=self.cache, registry="off", arxiv="off", hints="off", cacert=ca,
                 trust_keys=TEST_KEY.base64, rate=0, arxiv_delay=0,
                 openalex="off", semantic_scholar="off", arxiv_search="off", crossref="off",
                 datacite="off")
        self._processes: list[Process] = []

    def use(self, **settings: object) -> "Pith":
        """Sets PITH_* variables for later runs: use(mirrors=[a.url, b.url], retries=0).

        None unsets one.  Never unset registry, arxiv or hints: their defaults are live hosts.
        """
        for name, value in settings.items():
            variable = f"PITH_{name.upper()}"
            if value is None:
                self.env.pop(variable, None)
            else:
                self.env[variable] = " ".join(value) if isinstance(value, list) else str(value)
        return self

    @functools.cached_property
    def sanitized(self) -> bool:
        """Whether a sanitizer makes figures for memory, and `ulimit -v`, meaningless."""
        return re.search(rb"__[at]san_init", self.binary.read_bytes()) is not None

    def start(self, *arguments: Argument, env: Mapping[str, str | None] | None = None,
              wrapper: Sequence[str] = (), watch_heap: bool = False, **options: Any) -> Process:
        """Starts a run and returns at once.

        env       variables to add for this run, or with None to remove
        wrapper   a command to run it under, such as ["prlimit", "--fsize=65536"]
        options   for subprocess.Popen: cwd, stdin, stdout, stderr, user and so on
        """
        argv = [*wrapper, str(self.binary), *(
            os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in arguments)]
        wanted: Json = {**self.env, **(env or {})}
        merged = {name: value for name, value in wanted.items() if value is not None}
        process = Process(argv, watch_heap, **{"cwd": self.directory, "env": merged} | options)
        self._processes.append(process)
        return process

    def __call__(self, *arguments: Argument, stdin: str | bytes = b"", timeout: float = _TIMEOUT,
                 code: int | None = None, **options: Any) -> Result:
        """Runs to the end, and asserts the exit code if given.  The options are start()'s."""
        data = stdin.encode() if isinstance(stdin, str) else stdin
        result = self.start(*arguments, **options).finish(data, timeout)
        assert code in (None, result.code), f"wanted exit {code}: {result}"
        return result

    def json(self, *arguments: Argument, **options: Any) -> Result:
        """Runs with --json; see the result's rows, row and statuses."""
        return self("--json", *arguments, **options)

    def rows(self, *arguments: Argument, **options: Any) -> list[Json]:
        return self.json(*arguments, **options).rows

    def row(self, *arguments: Argument, **options: Any) -> Json:
        return self.json(*arguments, **options).row

    def on_terminal(self, *arguments: Argument, streams: Sequence[str] = ("stdout", "stderr"),
                    **options: Any) -> str:
        """Runs with those streams on a terminal, and returns what the terminal was sent."""
        screen, device = pty.openpty()
        shown = bytearray()

        def read() -> None:
            with contextlib.suppress(OSError):
                while data := os.read(screen, 65536):
                    shown.extend(data)

        reader = threading.Thread(target=read)
        reader.start()
        options["env"] = {"TERM": "xterm", **options.get("env", {})}
        try:
            self(*arguments, **{**options, **dict.fromkeys(streams, device)})
        finally:
            os.close(device)
            reader.join()
            os.close(screen)
        return shown.decode()

    def write(self, name: str, content: Json | str | bytes) -> Path:
        """Saves a document, text or bytes under the working directory."""
        if isinstance(content, dict):
            content = protocol.encode(content)
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, *documents: Json) -> None:
        """Imports documents that must all verify."""
        self("import", "-", stdin=b"".join(protocol.encode(each) + b"\n" for each in documents),
             code=0)

    def index(self, *papers: Paper) -> None:
        """Puts the papers in the computed index."""
        self("index", "-", stdin="".join(map(snapshot_line, papers)), code=0)

    def cached(self) -> list[str]:
        """The full numbers of the verified records in the cache, sorted."""
        return sorted(row["pith_number"] for row in self.rows("list", code=0))

    def computed(self, *aliases: str) -> list[str | None]:
        """The number that the index gives for each alias, if any."""
        rows = self.rows("resolve", "--offline", *aliases)
        return [row.get("computed_number") for row in rows]

    def close(self) -> None:
        """Kills the runs that were never finished, and checks them like the others."""
        with contextlib.ExitStack() as stack:
            for process in self._processes:
                stack.callback(process.kill)
