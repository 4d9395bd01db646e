"""Running the contenders under equal conditions, timing them, and checking their work."""

import contextlib
import dataclasses
import json
import operator
import os
import shlex
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from support import Authority, Json, Pith
from support.heap import HeapWatch

Command = Sequence[str | Path]


class Failure(Exception):
    """A contender did not do the work, so its time means nothing."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


@dataclasses.dataclass
class Cost:
    seconds: float
    heap: int = 0
    disk: int = 0


def disk_use(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.iterdir())


def warm(folder: Path) -> None:
    """Reads the files back into the page cache, which may have let them go since they were made."""
    for path in folder.iterdir():
        with open(path, "rb") as file:
            while file.read(1 << 20):
                pass


def emptied(folder: Path) -> Path:
    """Also flushes the disks, so that no run pays for the writes of the one before."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.sync()
    return folder


class Harness:
    """Owns the scratch folder.  Every command gets the same environment and writes to `output`."""

    def __init__(self, binary: Path, scratch: Path, repeats: int) -> None:
        self.scratch = scratch
        self.output = scratch / "output"
        self.authority = Authority(scratch / "tls")
        self._repeats = repeats
        self._binary = binary.resolve()
        self.env = Pith(binary, scratch, self.authority.ca).env | {
            "PYTHONPATH": str(Path(__file__).resolve().parent.parent)}

    def pith(self, cache: Path, *arguments: str | Path) -> Command:
        return [self._binary, "--cache", cache, *arguments]

    def script(self, cache: Path, *arguments: str | Path) -> Command:
        return [sys.executable, "-m", "bench.rival", cache / "rival.db", *arguments]

    def script_query(self, cache: Path, query: str, *values: object) -> object:
        """One value from the script's database."""
        with contextlib.closing(sqlite3.connect(cache / "rival.db")) as db:
            return db.execute(query, values).fetchone()[0]

    def listing(self, lines: Iterable[str]) -> Path:
        """A file of these lines, good until the next call."""
        path = self.scratch / "input"
        path.write_text("".join(f"{line}\n" for line in lines))
        return path

    def run(self, command: Command, stdin: Path = Path(os.devnull), code: int = 0,
            watch_heap: bool = False) -> Cost:
        """The wall time of a whole process, which must exit with `code`."""
        errors = self.scratch / "errors"
        with open(stdin, "rb") as source, open(self.output, "wb") as out, open(errors, "wb") as err:
            started = time.perf_counter()
            process = subprocess.Popen(command, stdin=source, stdout=out, stderr=err, env=self.env)
            watch = HeapWatch(process.pid) if watch_heap else None
            process.wait()
            cost = Cost(time.perf_counter() - started, watch.stop() if watch else 0)
        require(process.returncode == code, f"{shlex.join(map(str, command))}: exit "
                f"{process.returncode}\n{errors.read_text(errors='replace')[-2000:]}")
        return cost

    def rows(self) -> Iterator[Json]:
        """The last run's output as JSON Lines."""
        with open(self.output, "rb") as file:
            yield from map(json.loads, file)

    def contest(self, first: Callable[[bool], Cost], *others: Callable[[bool], Cost]) -> list[Cost]:
        """Runs the contenders in turn, several times, and gives the best run of each.

        Before that the first one runs untimed, with True for "watch the heap": sampling costs
        time, and this run also brings the input into the page cache for everyone.
        """
        heap = first(True).heap
        rounds = [[contender(False) for contender in (first, *others)]
                  for _ in range(self._repeats)]
        best = [min(costs, key=operator.attrgetter("seconds")) for costs in zip(*rounds)]
        best[0].heap = heap
        return best

    def spawn_medians(self, rounds: Iterable[Sequence[Command]], code: int = 0) -> list[float]:
        """The median time of each column of commands, run row by row with posix_spawn."""
        times = [[self._spawn(command, code) for command in row] for row in rounds]
        return [statistics.median(column) for column in zip(*times)]

    def _spawn(self, command: Command, code: int) -> float:
        argv = list(map(str, command))
        with open(os.devnull, "wb") as null:
            quiet = [(os.POSIX_SPAWN_DUP2, null.fileno(), stream) for stream in (1, 2)]
            started = time.perf_counter()
            _, status = os.waitpid(os.posix_spawn(argv[0], argv, self.env, file_actions=quiet), 0)
            seconds = time.perf_counter() - started
        require(os.waitstatus_to_exitcode(status) == code, f"{shlex.join(argv)}: status {status}")
        return seconds
