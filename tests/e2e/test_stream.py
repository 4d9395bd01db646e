"""`resolve -` as a long-lived process, and output that nobody reads."""

import signal
import subprocess

import pytest

import harm
import support
from harm import cached, ids, lines, numbers, papers, publish
from support import answers


@pytest.fixture
def resolver(pith):
    """Starts `resolve --json -`; call it once the sources are set."""
    return lambda *options: pith.start("resolve", "--json", *options, "-")


def test_each_line_is_answered_before_the_next_is_sent(pith, registry, resolver):
    cached, fresh, absent = papers(3)
    harm.store(pith, [cached])
    registry.add(fresh)
    process = resolver()
    assert process.ask(cached.id)["origin"] == "cache"
    assert process.ask(fresh.id)["origin"].startswith(registry.url)
    assert process.ask("not an alias")["status"] == "invalid"
    assert process.ask(absent.full_number)["status"] == "not_found"
    process.send("\n# a comment")
    row = process.ask(fresh.doi)
    assert (row["pith_number"], row["origin"], row["line"]) == (fresh.full_number, "cache", 7)
    result = process.finish()
    assert (result.code, result.out) == (2, "")


def test_fields_and_cards_are_flushed_too(pith, paper):
    harm.store(pith, [paper])
    process = pith.start("resolve", "--field", "arxiv,pith_number", "-")
    process.send(paper.id)
    assert process.read_line(10) == f"{paper.id}\t{paper.full_number}"
    process = pith.start("resolve", "-")
    process.send(paper.id)
    while paper.number not in process.read_line(10):
        pass


def test_line_may_come_in_pieces_and_the_last_needs_no_newline(pith, resolver):
    a, b = harm.store(pith, papers(2))
    process = resolver()
    assert process.ask(f"{a.id}\r")["pith_number"] == a.full_number
    process.popen.stdin.write(f"{a.id}\n{b.id[:6]}".encode())
    assert a.full_number in process.read_line()
    assert process.finish(b.id[6:].encode()).row["pith_number"] == b.full_number


def test_huge_or_binary_line_costs_only_itself(pith, paper):
    harm.store(pith, [paper])
    good = paper.id.encode()
    stdin = b"\n".join([good, b"9" * (3 * harm.MIB), good + b"\0x", b"\xff\xfe\x01", good])
    assert pith.json("resolve", "-", stdin=stdin, code=2).statuses == [
        "ok", "invalid", "invalid", "invalid", "ok"]


def test_answer_is_stored_while_the_process_waits(pith, registry, resolver, paper):
    registry.add(paper)
    assert resolver().ask(paper.id)["status"] == "ok"
    harm.wait_until(lambda: cached(pith) == {paper.full_number}, "the answer was committed", 10)


def test_changes_by_other_processes_are_seen(pith, resolver, paper):
    process = resolver()
    assert process.ask(paper.id)["status"] == "not_cached"
    harm.store(pith, [paper])
    assert process.ask(paper.id)["version"] == 1
    second = paper.but(version=2)
    harm.store(pith, [second])
    assert process.ask(paper.id)["version"] == 2
    pith("cache", "remove", second.full_number, code=0)
    assert process.ask(paper.id)["version"] == 1


def test_process_follows_the_cache_through_a_rebuild(pith, registry, resolver):
    before, imported, fetched = wanted = papers(3)
    harm.store(pith, [before])
    registry.add(fetched)
    process = resolver()
    assert process.ask(before.id)["status"] == "ok"
    pith("cache", "rebuild", code=0)
    harm.store(pith, [imported])
    assert [process.ask(paper.id).get("pith_number") for paper in wanted] == numbers(wanted)
    assert process.finish().code == 0
    assert cached(pith) == set(numbers(wanted))


@pytest.mark.parametrize("code, status", [(404, "not_found"), (500, "network_error")])
def test_failure_is_not_remembered(registry, resolver, paper, code, status):
    registry.add(paper)
    registry.always("*", answers.status(code))
    process = resolver("--retries", 0)
    assert process.ask(paper.id)["status"] == status
    registry.forget()
    assert process.ask(paper.id)["status"] == "ok"


def test_connection_is_kept_and_made_again_when_it_drops(registry, resolver):
    *early, late = publish(registry, papers(4))
    process = resolver()
    assert [process.ask(paper.id)["status"] for paper in early] == ["ok"] * 3
    assert registry.connections == 1
    registry.stop()
    registry.start()
    assert process.ask(late.id)["status"] == "ok"


@pytest.mark.parametrize("command", ["resolve", "fetch"])
def test_interrupt_ends_a_wait_for_input(pith, registry, paper, command):
    registry.add(paper)
    process = pith.start(command, "--json", "-")
    process.send(paper.id)
    if command == "resolve":
        process.read_line()
    else:
        harm.wait_until(lambda: catches_interrupt(process), "the signal was caught")
    process.popen.send_signal(signal.SIGINT)
    process.popen.wait(10)
    assert process.kill(signal.SIGINT).code in (-signal.SIGINT, 128 + signal.SIGINT)


def catches_interrupt(process):
    with open(f"/proc/{process.popen.pid}/status") as status:
        masks = [int(line.split()[1], 16) for line in status if line[:6] in ("SigCgt", "SigBlk")]
    return any(mask >> (signal.SIGINT - 1) & 1 for mask in masks)


@pytest.mark.parametrize("command", ["resolve", "fetch"])
def test_closed_pipe_ends_an_endless_run_quietly(pith, cleanup, paper, command):
    harm.store(pith, [paper])
    endless = cleanup.enter_context(subprocess.Popen(["yes", paper.id], stdout=subprocess.PIPE))
    cleanup.callback(endless.kill)
    process = pith.start(command, "--json", "-", stdin=endless.stdout)
    assert paper.full_number in process.read_line()
    process.close_output()
    result = process.finish(timeout=20)
    assert result.code in (0, -signal.SIGPIPE, 128 + signal.SIGPIPE) and not result.err, result


def test_closed_pipe_stops_the_fetching_and_keeps_what_was_shown(pith, registry):
    wanted = publish(registry, papers(200))
    registry.always("*", answers.delay(0.05))
    process = pith.start("fetch", "--json", "--jobs", 2, *ids(wanted))
    process.read_line()
    process.close_output()
    assert process.finish().err == ""
    assert len(registry.log) < len(wanted)
    assert wanted[0].full_number in cached(pith)


def test_stalled_reader_does_not_block_a_writer(pith, registry):
    *wanted, other = papers(201)
    publish(registry, wanted)
    process = pith.start("fetch", "--json", *ids(wanted))
    registry.wait_for_requests(100)
    pith("import", "-", stdin=harm.encoded(other), timeout=20, code=0)
    assert harm.answered(process.finish()) == numbers(wanted)


def test_full_output_is_a_storage_error(pith, paper):
    pith.load(support.make_bundle(paper))
    with open("/dev/full", "wb") as full:
        result = pith.json("resolve", "-", stdin=lines([paper.id]), stdout=full, code=6)
    assert "No space left" in result.err
