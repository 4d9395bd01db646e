"""Bulk fetching: one result for each input, totals, failures and interruptions."""

import contextlib
import fcntl
import os
import pty
import random
import re
import signal
import struct
import termios

import pytest

import harm
import support
from harm import answered, cached, ids, lines, numbers, papers, publish
from support import answers, assert_mentions, route_path


def test_rows_keep_input_order_whatever_order_answers_come_in(pith, registry):
    wanted = publish(registry, papers(60))
    rng = random.Random(1)
    rng.shuffle(wanted)
    harm.store(pith, wanted[5::7])
    for paper in wanted[::4]:
        registry.always(route_path("alias_bundle", paper), answers.delay(rng.uniform(0, 0.2)))
    pith.write("list.txt", lines(ids(wanted)))
    result = pith.json("fetch", "list.txt", code=0)
    assert answered(result) == numbers(wanted)
    assert [(row["input"], row["line"]) for row in result.rows] == [
        (paper.id, line) for line, paper in enumerate(wanted, 1)]
    assert cached(pith) == set(numbers(wanted))


def test_slow_first_input_holds_back_thousands_without_losing_any(pith, registry):
    slow, *cached = papers(11)
    publish(registry, [slow])
    registry.always("*", answers.delay(0.3))
    wanted = [slow, *harm.store(pith, cached) * 700]
    assert answered(pith.json("fetch", "-", stdin=lines(ids(wanted)), code=0)) == numbers(wanted)


def test_aliases_files_and_standard_input_mix_in_order(pith, registry):
    a, b, c, d, e = wanted = publish(registry, papers(5))
    pith.write("two.txt", lines([b.id, c.doi]))
    result = pith.json("fetch", a.id, "two.txt", "-", e.full_number, stdin=d.versioned_id, code=0)
    assert answered(result) == numbers(wanted)


def test_file_named_like_an_alias_is_read_only_with_a_path(pith, registry):
    named, listed = publish(registry, papers(2))
    pith.write(named.id, lines([listed.id]))
    assert answered(pith.json("fetch", named.id, f"./{named.id}")) == numbers([named, listed])


def test_missing_file_is_named_and_the_rest_go_on(pith, registry, paper):
    registry.add(paper)
    result = pith("fetch", "./absent.txt", paper.id)
    assert result.code in (2, 6) and "absent.txt" in result.err, result
    assert cached(pith) == {paper.full_number}


def test_bad_line_costs_only_itself_and_is_placed(pith, registry):
    a, b = publish(registry, papers(2))
    pith.write("list.txt", f"# reading\n{a.id}\n\n2513.00001\n{b.id}\n")
    result = pith("fetch", "list.txt", code=2)
    assert re.search(r"list\.txt\W+(line )?4\b", result.err) and "2513.00001" in result.err, result
    assert cached(pith) == set(numbers([a, b]))
    assert [(row["line"], row["status"]) for row in pith.rows("fetch", "list.txt", code=2)] == [
        (2, "ok"), (4, "invalid"), (5, "ok")]


def test_exit_code_is_the_highest(pith, registry):
    good, absent, forged, failing = papers(4)
    registry.add(good)
    registry.add(forged, key=support.OTHER_KEY)
    registry.always(f"*{failing.number}*", answers.status(500))
    inputs = [good.id, absent.full_number, "2513.00001", forged.full_number, failing.full_number]
    statuses = ["ok", "not_found", "invalid", "rejected", "network_error"]
    for count, code in enumerate((0, 1, 2, 4, 5), 1):
        result = pith.json("fetch", "--retries", 0, *reversed(inputs[:count]), code=code)
        assert result.statuses[::-1] == statuses[:count]


@pytest.mark.parametrize("spellings", [
    lambda paper: [paper.id] * 5,
    lambda paper: [paper.id, f"arXiv:{paper.id}", f"https://arxiv.org/abs/{paper.id}", paper.doi],
    lambda paper: [paper.full_number, paper.number, paper.number.lower()],
], ids=["same", "arxiv", "number"])
def test_paper_named_twice_is_fetched_once(pith, registry, paper, spellings):
    registry.add(paper)
    registry.always("*", answers.delay(0.05))
    inputs = spellings(paper)
    result = pith.json("fetch", *inputs, code=0)
    assert answered(result) == [paper.full_number] * len(inputs)
    assert [row["input"] for row in result.rows] == inputs
    assert len(registry.log) == 1, registry.paths


def test_paper_named_by_id_and_by_number_is_fetched_once(pith, registry, paper):
    registry.add(paper)
    result = pith.json("fetch", "--jobs", 1, paper.id, paper.full_number, paper.versioned_id)
    assert answered(result) == [paper.full_number] * 3
    assert len(registry.log) == 1, registry.paths


def test_missing_paper_named_twice_is_sought_once(pith, registry, paper):
    result = pith.json("fetch", *[paper.full_number] * 3, code=1)
    assert result.statuses == ["not_found"] * 3
    assert len(set(registry.paths)) == len(registry.paths)


def test_totals_add_up_and_there_are_no_rows_without_json(pith, registry):
    fresh, cached, absent = papers(11), papers(7, 11), papers(3, 18)
    publish(registry, fresh)
    harm.store(pith, cached)
    result = pith("fetch", *numbers(fresh + cached + absent), code=1)
    totals = (result.err + result.out).splitlines()[-1]
    assert all(harm.mentions(totals, count) for count in (21, 11, 7, 3)), result
    assert not any(paper.number in result.out for paper in fresh + cached)
    assert "\r" not in result.err and "\x1b" not in result.err


def test_fetch_seeks_a_bundle_for_a_lone_record_and_resolve_does_not(pith, registry):
    upgraded, lone = papers(2)
    pith.load(support.make_record(upgraded), support.make_record(lone))
    registry.add(upgraded)
    assert pith.row("resolve", upgraded.id)["verified"] == "record"
    assert not registry.log
    rows = pith.rows("fetch", upgraded.id, lone.id, code=0)
    assert [row["verified"] for row in rows] == ["bundle", "record"]
    assert harm.stored_bytes(pith, upgraded) == harm.encoded(upgraded)


def test_transfer_is_compressed_and_the_plain_bytes_are_kept(pith, registry, paper):
    registry.add(paper)
    registry.gzip = True
    pith("fetch", paper.id, code=0)
    assert "gzip" in registry.log[0].headers["accept-encoding"]
    assert harm.stored_bytes(pith, paper) == harm.encoded(paper)


def test_failed_inputs_can_be_fed_back_until_none_is_left(pith, registry):
    a, b, c, d = wanted = papers(4)
    publish(registry, [a, c])
    todo = pith.write("todo.txt", lines(ids(wanted)))
    pith("fetch", "--failed", todo, todo, code=1)
    assert pending(todo) == [b.id, d.id]
    publish(registry, [b, d])
    assert answered(pith.json("fetch", "--failed", todo, todo, code=0)) == numbers([b, d])
    assert pending(todo) == []


def pending(path):
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


def test_failed_entries_of_tables_and_bibliographies_come_back_as_they_failed(pith, registry):
    a, b, c = papers(3)
    pith.write("t.csv", f'title,arxiv\n"One, two",{a.id}\nThree,"2502,04063"\n')
    pith.write("b.bib", f"@misc{{b,\n eprint = {{{b.id}}},\n archivePrefix = {{arXiv}}}}\n")
    pith("fetch", "--failed", "again", "t.csv", "b.bib", f"pith:{c.number[:8]}", code=2)
    publish(registry, [a, b, c])
    assert answered(pith.json("fetch", "again", code=2)) == [
        a.full_number, "invalid", b.full_number, c.full_number]


def test_failed_file_that_cannot_be_written_is_a_storage_error(pith, registry, paper):
    pith.write("plain", "")
    assert "plain/failed" in pith("fetch", "--failed", "plain/failed", paper.id, code=6).err


def start_and_stall(pith, registry, *options):
    """Starts to fetch 30 papers, and returns when the 20 that get an answer have been stored."""
    wanted = publish(registry, papers(30))
    for paper in wanted[20:]:
        registry.always(route_path("alias_bundle", paper), answers.silence())
    pith.write("list.txt", lines(ids(wanted)))
    process = pith.start("fetch", *options, "list.txt")
    harm.wait_until(lambda: len(cached(pith)) == 20, "the answers so far were committed", 10)
    return wanted, process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupted_run_carries_on_from_what_was_stored(pith, registry, number):
    wanted, process = start_and_stall(pith, registry)
    result = process.kill(number)
    assert result.code in (-number, 128 + number) and result.seconds < 20, result
    registry.forget()
    assert answered(pith.json("fetch", "list.txt", code=0)) == numbers(wanted)
    assert sorted(registry.paths) == [route_path("alias_bundle", paper) for paper in wanted[20:]]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_run_drops_nothing_from_a_list_that_is_its_failed_file(pith, registry, number):
    wanted, process = start_and_stall(pith, registry, "--failed", "list.txt")
    process.kill(number)
    assert set(pending(pith.directory / "list.txt")) >= set(ids(wanted[20:]))


def test_answers_behind_a_stalled_input_are_committed(pith, registry):
    stalled, *rest = wanted = publish(registry, papers(6))
    registry.always(route_path("alias_bundle", stalled), answers.silence())
    pith.start("fetch", *ids(wanted))
    harm.wait_until(lambda: cached(pith) == set(numbers(rest)), "the others were committed", 10)


def on_terminal(pith, *arguments):
    """Runs with standard error on a terminal of 80 columns; gives the result and what it showed."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    process = pith.start(*arguments, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", 0) as stream, contextlib.suppress(OSError):
        while data := stream.read(4096):
            shown += data
    return process.finish(), shown.decode()


def test_terminal_shows_progress_with_rate_and_time_left(pith, registry):
    wanted = publish(registry, papers(29))
    registry.always("*", answers.delay(0.08))
    pith.write("list.txt", lines(ids(wanted)))
    result, shown = on_terminal(pith, "fetch", "--json", "--jobs", 2, "list.txt")
    assert answered(result) == numbers(wanted)
    frames = re.split(r"[\r\n]+", re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", shown))
    bars = [frame for frame in frames if re.search(r"\d ?(/s|a second)", frame)]
    assert len(set(bars)) >= 2, shown
    assert any(re.search(r"left|ETA", bar) for bar in bars), shown
    assert max(map(len, bars)) <= 80, shown
    assert shown.endswith("\n") and harm.mentions(frames[-2], 29), shown


@pytest.mark.parametrize("line", [
    "@misc{x,", "TY  - JOUR", "title,arxiv", '{"id": 1}', "% remark", "<html>"])
def test_failed_file_reads_back_whatever_its_lines_resemble(pith, registry, line):
    good, *absent = papers(3)
    registry.add(good)
    todo = pith.write("todo.txt", lines([good.id, line, *ids(absent)]))
    pith("fetch", "--failed", todo, todo, code=2)
    written = todo.read_text()
    assert pending(todo) == [line, *ids(absent)]
    assert pith.json("fetch", "--failed", todo, todo).statuses == ["invalid", *2 * ["not_found"]]
    assert todo.read_text() == written


@pytest.mark.parametrize("name, text", [
    ("refs.bib", "@misc{a, eprint = {1501.00001}}\n"), ("t.csv", "title,arxiv\nOne,1501.00001\n"),
    ("thesis.tex", "\\documentclass{book}\nMy life's work, in one file.\n")])
def test_failed_file_never_replaces_what_is_not_a_list(pith, registry, paper, name, text):
    path = pith.write(name, text)
    for item in (name, paper.id):
        assert_mentions(pith("fetch", "--failed", name, item, code=2).err, name, "list")
    assert path.read_text() == text and not registry.log


def test_failed_inputs_may_go_to_a_pipe(pith, registry, paper):
    fifo = pith.directory / "fifo"
    os.mkfifo(fifo)
    process = pith.start("fetch", "--failed", fifo, paper.id)
    assert fifo.read_text() == f"{paper.id}\n"
    assert process.finish().code == 1 and fifo.is_fifo()


def test_failed_titles_come_back_as_titles(pith, registry, paper):
    pith("fetch", "--title", "--failed", "again", paper.title, code=1)
    harm.store(pith, [paper])
    assert answered(pith.json("fetch", "again", code=0)) == [paper.full_number]


def test_full_cache_stops_the_downloads(pith, registry):
    cached, *wanted = papers(121)
    harm.store(pith, [cached])
    publish(registry, wanted)
    registry.always("*", answers.delay(0.02))
    result = pith.json("fetch", "--jobs", 2, *ids(wanted), cached.id, code=6,
                       wrapper=harm.ulimit("-f", 2 * harm.PAGE))
    assert result.statuses == ["storage_error"] * len(wanted) + ["ok"]
    assert len(registry.log) < len(wanted) / 2


def test_entry_with_no_identifier_is_fetched_by_title_or_keeps_its_status(pith, registry):
    registered, unregistered = papers(2)
    registry.add(registered)
    pith.index(registered, unregistered)
    titles = [registered.title, unregistered.title, "Nothing of the Kind", registered.title + " II"]
    pith.write("r.bib", "".join(f"@misc{{k{i}, title = {{{title}}}}}\n"
                                for i, title in enumerate(titles)))
    result = pith.json("fetch", "--failed", "again", "r.bib", code=2)
    assert result.statuses == ["ok", "not_found", "invalid", "invalid"]
    assert (result.rows[0]["matched_by"], result.rows[0]["change"]) == ("title", "added")
    assert_mentions(result.err, "unsigned", f"did you mean arXiv:{registered.id}")
    assert pending(pith.directory / "again") == [unregistered.id]
