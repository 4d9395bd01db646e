"""Bulk material for the tests, and ways to harm a run or a cache."""

import functools
import os
import re
import socket
import time

import lmdb
import pytest

import support

LONG = os.environ.get("PITH_TEST_LONG") == "1"
PAGE = os.sysconf("SC_PAGE_SIZE")
MIB = 1 << 20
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


def held(pith):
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


def open_lmdb(path, **options):
    return lmdb.open(str(path), subdir=False, lock=False, max_dbs=16, **options)


def stored_documents(path):
    """Each document of a sound cache, framed and compressed as it lies in the file."""
    with open_lmdb(path, readonly=True) as env:
        table = env.open_db(b"documents", create=False)
        with env.begin(table) as txn:
            return [value for _, value in txn.cursor()]


def set_format(path, number):
    with open_lmdb(path, map_size=64 * MIB) as env, env.begin(write=True) as txn:
        txn.put(b"pith-format", (number << 32 | number ^ 0xFFFFFFFF).to_bytes(8, "big"))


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
    return [page for page in range(len(data) // PAGE) if data[page * PAGE + 10] in (1, 2, 8)]


def choose_page(data, rng):
    return rng.choice(rng.choice((range(len(data) // PAGE), tree_pages(data))))
