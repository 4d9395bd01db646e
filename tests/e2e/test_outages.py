"""Transient failures cost no answer, a failing source delays no other, and signals get through."""

import os
import select
import signal
import time

import pytest

import harm
from harm import answered, ids, numbers, papers, publish
from support import answers, make_paper, paper_page, route_path
from support.packs import FolderServer, PackMirror

SIGNALS = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])


def test_time_outs_of_one_moment_do_not_fail_the_list(pith, registry):
    """The process is suspended for longer than its time-out, with every job in flight."""
    wanted = publish(registry, papers(30))
    registry.script("*", *[answers.silence()] * 8)
    process = pith.start("fetch", "--json", "--jobs", 8, "--timeout", 1, *numbers(wanted))
    registry.wait_for_requests(8)
    process.popen.send_signal(signal.SIGSTOP)
    time.sleep(1.2)
    process.popen.send_signal(signal.SIGCONT)
    assert answered(process.finish()) == numbers(wanted)


def outage(code, seconds):
    """Fails every request for so long, counted from the first."""
    began = []

    def answer(exchange):
        began.append(exchange.request.time)
        is_over = exchange.request.time - began[0] > seconds
        (answers.normal() if is_over else answers.status(code))(exchange)
    return answer


def test_brief_outage_in_the_middle_of_a_list_costs_nothing(pith, registry):
    wanted = publish(registry, papers(100))
    registry.script("*", *[answers.normal()] * 20)
    registry.always("*", outage(502, 0.7))
    assert answered(pith.json("fetch", *numbers(wanted))) == numbers(wanted)
    assert 502 in {request.status for request in registry.log}


def test_errors_at_inferred_routes_do_not_block_the_confirmed_one(pith, registry, arxiv):
    wanted = publish(registry, papers(12))
    arxiv.add(*wanted)
    registry.routes = {"bundle"}
    registry.always("*/1501.*", answers.status(500))
    assert answered(pith.json("resolve", "--retries", 1, *ids(wanted))) == numbers(wanted)


@pytest.mark.parametrize("alias", ["id", "full_number"])
@pytest.mark.parametrize("fault", [
    answers.status(503), answers.status(503, {"Retry-After": "60"}), answers.silence()],
    ids=["busy", "come-back-later", "silent"])
def test_failing_mirror_is_asked_once_before_a_good_registry(pith, registry, mirror, paper, fault,
                                                             alias):
    registry.add(paper)
    mirror.always("*", fault)
    row = pith.row("resolve", "--timeout", 1, getattr(paper, alias), timeout=30, code=0)
    assert row["origin"].startswith(registry.url + "/")
    assert len(mirror.log) == 1, mirror.paths


def test_list_does_not_wait_for_a_mirror_that_asks_for_a_pause(pith, registry, mirror):
    wanted = publish(registry, papers(20))
    mirror.always("*", answers.status(503, {"Retry-After": "60"}))
    assert answered(pith.json("fetch", "--jobs", 2, *ids(wanted), timeout=30)) == numbers(wanted)
    assert len(mirror.log) <= 2, mirror.paths


@pytest.mark.parametrize("alias", ["id", "full_number"])
@pytest.mark.parametrize("code", [502, 503])
def test_mirror_that_fails_once_and_alone_has_the_paper_is_asked_again(pith, registry, mirror,
                                                                       paper, code, alias):
    mirror.add(paper)
    mirror.script("*", answers.status(code))
    row = pith.row("resolve", getattr(paper, alias), code=0)
    assert row["verified"] == "bundle" and row["origin"].startswith(mirror.url + "/")


def test_mirror_that_keeps_failing_is_not_taken_to_lack_the_paper(pith, registry, mirror, paper):
    mirror.always("*", answers.status(502))
    assert "502" in pith.row("resolve", "--retries", 1, paper.full_number, code=5)["error"]
    assert mirror.paths.count(route_path("bundle", paper)) == 2


def test_failure_at_another_papers_link_does_not_bar_the_state(pith, registry, paper):
    other = make_paper(1)
    registry.add(paper)
    registry.routes = {"paper_page", "state"}
    registry.put("paper_page", paper, paper_page([other.number, paper.number]))
    registry.always(route_path("bundle", other), answers.status(500))
    assert pith.row("resolve", "--retries", 0, paper.id, code=0)["verified"] == "record"


def is_blocked(process):
    """Whether it sleeps with its signal handlers in place."""
    with open(f"/proc/{process.popen.pid}/status") as status:
        fields = dict(line.split(":", 1) for line in status)
    return "sleeping" in fields["State"] and int(fields["SigCgt"], 16) >> signal.SIGTERM - 1 & 1


def assert_ended_by(process, number):
    """Its pipes are left alone until it has gone, since touching them would wake it."""
    harm.wait_until(lambda: is_blocked(process), "it was blocked")
    process.popen.send_signal(number)
    process.popen.wait(10)
    assert process.kill(number).code in (-number, 128 + number)


@SIGNALS
@pytest.mark.parametrize("command", ["verify", "import"])
def test_signal_ends_a_wait_for_documents(pith, command, number):
    assert_ended_by(pith.start(command, "-"), number)


@SIGNALS
def test_signal_ends_a_wait_for_room_in_the_output(pith, cleanup, paper, number):
    harm.store(pith, [paper])
    reader, writer = os.pipe()
    cleanup.callback(os.close, reader)
    cleanup.callback(os.close, writer)
    process = pith.start("resolve", "--json", *[paper.id] * 1000, stdout=writer)
    harm.wait_until(lambda: not select.select([], [writer], [], 0)[1], "the pipe was full")
    assert_ended_by(process, number)


def test_documents_from_a_stalled_named_pipe_are_committed(pith, cleanup):
    sent = papers(2)
    path = pith.directory / "pipe"
    os.mkfifo(path)
    pipe = cleanup.enter_context(open(path, "r+b", buffering=0))
    process = pith.start("import", path)
    pipe.write(harm.json_lines(sent))
    harm.wait_until(lambda: harm.cached(pith) == set(numbers(sent)), "they were committed", 10)
    assert_ended_by(process, signal.SIGTERM)


@pytest.mark.parametrize("first, second", [("cut", "range"), ("stall", "whole"), ("slow", None)])
def test_download_goes_on_from_where_it_broke(pith, new_pith, authority, cleanup, first, second):
    harm.store(pith, papers(5))
    lab = PackMirror(pith.directory / "lab")
    pith("export", "--packs", lab.root, code=0)
    data = lab.paths()[0].read_bytes()
    half = len(data) // 2

    def begin(exchange):
        exchange.head(200, {"Content-Length": str(len(data))}, data[:half])
        exchange.keep_alive = False
        if first == "stall":
            exchange.pause(3600)
        for at in range(4 if first == "slow" else 0):
            exchange.pause(0.3)
            exchange.connection.sendall(data[half + at:half + at + 1 if at < 3 else None])

    def rest(exchange):
        exchange.send(206, data[half:],
                      headers={"Content-Range": f"bytes {half}-{len(data) - 1}/{len(data)}"})

    server = cleanup.enter_context(FolderServer(authority, lab.root))
    server.script(f"*/{lab.paths()[0].name}", begin,
                  rest if second == "range" else answers.body(data))
    client = new_pith()
    client("sync", "--timeout", 1, server.url, code=0)
    assert len(client.rows("list")) == 5
    assert [request.headers.get("range") for request in server.log[2:]] == (
        [f"bytes={half}-"] if second else [])
