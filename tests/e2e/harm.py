"""Bulk material for the tests, and ways to harm a run or a cache."""

import functools
import os
import re
import shutil
import socket
import sys
import tempfile
import time
from pathlib import Path

import pytest

import support

LONG = os.environ.get("PITH_TEST_LONG") == "1"
PAGE = os.sysconf("SC_PAGE_SIZE")
MIB = 1 << 20
NOBODY = 65534
EARLIER = "2026-08-10T12:00:00Z"
LATER = "2026-08-20T12:00:00Z"


@functools.cache
def _paper(seed):
    return support.make_paper(seed)


def papers(count, first=0):
    return [_paper(seed) for seed in range(first, first + count)]


@functools.cache
def bundle(paper):
    """The paper's usual bundle, made once.  Do not change it."""
    return support.make_bundle(paper)


@functools.cache
def encoded(paper):
    return support.encode(bundle(paper))


def publish(server, chosen):
    for paper in chosen:
        server.publish(bundle(paper), encoded(paper))
    return chosen


def json_lines(chosen):
    return b"".join(encoded(paper) + b"\n" for paper in chosen)


def store(pith, chosen):
    pith("import", "-", stdin=json_lines(chosen), code=0)
    return chosen


def lines(items):
    return "".join(f"{item}\n" for item in items)


def ids(chosen):
    return [paper.id for paper in chosen]


def numbers(chosen):
    return [paper.full_number for paper in chosen]


def answered(result):
    """The number in each row, or its status if it has none."""
    return [row["pith_number"] if row["status"] == "ok" else row["status"] for row in result.rows]


def cached(pith):
    return {row["pith_number"] for row in pith.rows("list", code=0)}


def stored_bytes(pith, paper):
    """What `show --bundle` prints, less any final newline."""
    return pith("show", "--offline", "--bundle", paper.full_number, code=0).stdout.rstrip(b"\n")


def mentions(text, count):
    """Whether the count stands in the text as a number of its own."""
    return re.search(rf"(?<![\w.:/-]){count}(?![\w:]|\.\d)", text) is not None


def wait_until(condition, what, timeout=20):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"waited {timeout} s until {what}"
        time.sleep(0.01)


def is_sanitized(pith):
    return os.environ.get("PITH_SANITIZED") == "1" or pith.sanitized


def ulimit(option, size):
    """A wrapper that limits the size of files ("-f") or of the address space ("-v"), in bytes."""
    unit = {"-f": 512, "-v": 1024}[option]
    return ["sh", "-c", f'ulimit {option} {size // unit} && exec "$@"', "sh"]


class Tripwire:
    """A loopback port that answers nothing, and tells whether anyone connected."""

    def __init__(self, cleanup):
        self._listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._listener.setblocking(False)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"

    def assert_untouched(self):
        with pytest.raises(BlockingIOError):
            self._listener.accept()[0].close()


def records_file(pith):
    return pith.cache / "records.mdb"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.mdb")}


def guest(new_pith, cleanup):
    """A runner in a folder that anyone may enter, and options to run it without root's rights."""
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    folder.chmod(0o755)
    runner = new_pith(folder).use(cacert=None)
    if os.geteuid() != 0:
        return runner, {}
    runner.binary = Path(shutil.copy(runner.binary, folder))
    return runner, {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def make_read_only(folder):
    for path in folder.iterdir():
        path.chmod(0o444)
    folder.chmod(0o555)


def stored_documents(path):
    """Each document that lies in the file, framed and compressed, once."""
    data = path.read_bytes()
    return list(dict.fromkeys(data[found.start():found.end() + 8 + int.from_bytes(found[1], "big")]
                              for found in re.finditer(rb"\x89PTHD(....)", data, re.DOTALL)))


def set_format(path, number):
    def stamp(value):
        return (value << 32 | value ^ 0xFFFFFFFF).to_bytes(8, "big")
    path.write_bytes(re.sub(rb"(pith-format.?)" + re.escape(stamp(2)),
                            lambda found: found[1] + stamp(number), path.read_bytes(), flags=re.S))


def page_header(data):
    """The size of a page's header, which LMDB's magic number follows: 16 in 0.9, and 24 in 1.0."""
    return data.index((0xBEEFC0DE).to_bytes(4, sys.byteorder))


def _span(page):
    return slice(page * PAGE, (page + 1) * PAGE)


def swapped(sound, one, other):
    data = bytearray(sound)
    data[_span(one)], data[_span(other)] = sound[_span(other)], sound[_span(one)]
    return bytes(data)


def _zeros(data, page, _):
    data[_span(page)] = bytes(PAGE)


def _noise(data, page, rng):
    data[_span(page)] = rng.randbytes(PAGE)


def _flips(data, page, rng):
    """Half of them fall near the start of the page, where LMDB keeps its header and offsets."""
    for _ in range(rng.randint(1, 8)):
        data[page * PAGE + rng.randrange(rng.choice((160, PAGE)))] ^= 1 << rng.randrange(8)


def _swap(data, page, rng):
    other = rng.choice([each for each in range(len(data) // PAGE) if each != page])
    data[:] = swapped(data, page, other)


PAGE_DAMAGE = {"zeros": _zeros, "noise": _noise, "flips": _flips, "swap": _swap}


def damage_page(sound, kind, page, rng):
    data = bytearray(sound)
    PAGE_DAMAGE[kind](data, page, rng)
    return bytes(data)


def tree_pages(data):
    """LMDB's branch, leaf and header pages, known by their flags; the rest hold documents."""
    flags = page_header(data) - 6
    return [page for page in range(len(data) // PAGE) if data[page * PAGE + flags] in (1, 2, 8)]


def choose_page(data, rng):
    return rng.choice(rng.choice((range(len(data) // PAGE), tree_pages(data))))
