"""Runs that share a pipe, and the signals that end one."""

import json
import os
import select
import signal
import socket

import pytest

from support import make_bundle, make_paper, make_papers


def test_each_write_is_whole_lines_that_fit(pith):
    papers = make_papers(40)
    pith.load(*map(make_bundle, papers))
    try:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    except OSError:
        pytest.skip("no socket here keeps the bounds of each write")
    with ours:
        with theirs:
            process = pith.start("--json", "resolve", *(paper.id for paper in papers), "1501.0999",
                                 stdout=theirs, stderr=theirs)
        writes = list(iter(lambda: ours.recv(1 << 20), b""))
    assert process.finish().code == 2
    assert all(each.endswith(b"\n") and len(each) <= select.PIPE_BUF for each in writes)
    assert b"".join(writes).count(b"\n") == len(papers) + 2


@pytest.mark.parametrize("authors", [3, 900], ids=["short", "long"])
def test_rows_do_not_tear_on_a_shared_pipe(pith, authors):
    if authors > 3 and os.uname().sysname != "Linux":
        pytest.skip("a line longer than PIPE_BUF needs a pipe that can be locked")
    paper = make_paper(authors=tuple(f"Ada Example{each}" for each in range(authors)))
    pith.load(make_bundle(paper))
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as pipe:
        processes = [pith.start("--json", "resolve", *200 * [paper.id], stdout=writing)
                     for _ in range(6)]
        os.close(writing)
        lines = b"".join(iter(lambda: pipe.read(1000), b"")).splitlines()
    assert [process.finish().code for process in processes] == 6 * [0]
    assert [json.loads(line)["arxiv"] for line in lines] == 1200 * [paper.id]


def test_sighup_is_caught_like_sigterm(pith, registry, paper):
    registry.add(paper)
    process = pith.start("--json", "resolve", "-")
    assert process.ask(paper.id)["status"] == "ok"
    if os.path.exists(status := f"/proc/{process.popen.pid}/status"):
        with open(status, encoding="utf-8") as file:
            caught = next(int(line.split()[1], 16) for line in file if line.startswith("SigCgt"))
        assert caught >> (signal.SIGHUP - 1) & 1
    assert process.kill(signal.SIGHUP).code == -signal.SIGHUP
    assert [row["arxiv"] for row in pith.rows("list")] == [paper.id]
