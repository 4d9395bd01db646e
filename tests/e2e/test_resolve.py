"""What `resolve` answers and prints: fields, statuses, exit codes and the card."""

import datetime
import os
import re
import time
from pathlib import Path

import pytest

import support
from support import (OTHER_KEY, TEST_KEY, answers, assert_mentions, make_bundle, make_paper,
                     make_papers, make_record, make_state, route_path)

UNRULY = "a\x1b[2Jb\x07c\x9bd\x7fe\x00f\tg\nh\ri"
RAW_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def test_cold_resolve_gives_every_field(pith, registry, paper):
    bundle = registry.add(paper)
    row = pith.row("resolve", paper.number, code=0)
    wanted = support.verify(bundle, [TEST_KEY.base64]).row() | {
        "input": paper.number, "status": "ok", "alias": f"pith:{paper.number}",
        "matched_by": "record", "origin": registry.url + route_path("bundle", paper)}
    assert {name: row[name] for name in wanted} == wanted
    checked = datetime.datetime.fromisoformat(row["checked_at"].replace("Z", "+00:00"))
    assert checked.timestamp() == pytest.approx(time.time(), abs=120)
    for name in ("stale", "error", "candidates", "computed_number", "latest_known_version"):
        assert not row.get(name)
    assert registry.paths == [route_path("bundle", paper)]


def test_second_look_up_comes_from_the_cache(pith, registry, paper):
    registry.add(paper)
    cold = pith.row("resolve", paper.id, code=0)
    assert cold.pop("change") == "added"
    registry.forget()
    assert pith.row("resolve", paper.id, code=0) == cold | {"origin": "cache"}
    assert registry.connections == 0


@pytest.mark.parametrize("arxiv_id", ["2502.04060", "hep-th/9901001"])
def test_every_alias_resolves_cold_and_then_offline(new_pith, new_registry, arxiv_id):
    paper, registry = make_paper(id=arxiv_id, version=2), new_registry()
    registry.add(paper)
    aliases = [*paper.aliases, paper.full_number]
    for alias in aliases:
        pith = new_pith().use(registry=registry.url)
        assert pith.row("resolve", alias, code=0)["pith_number"] == paper.full_number
    rows = pith.rows("resolve", "--offline", *aliases, code=0)
    assert {row["pith_number"] for row in rows} == {paper.full_number}
    assert [row["matched_by"] for row in rows] == 3 * ["record"] + 3 * ["prefix"] + ["record"]


def test_record_level_row_has_nulls_for_what_is_not_signed(pith, paper):
    pith.load(make_state(paper))
    row = pith.row("resolve", paper.id, code=0)
    assert (row["verified"], row["title"]) == ("record", paper.title)
    assert row["authors"] is None and row["built_at"] is None


def test_each_input_gives_one_row_in_order_and_the_highest_exit_code(pith, registry):
    slow, absent, forged, failing, quick = make_papers(5)
    registry.add(slow)
    registry.add(quick)
    registry.add(forged, key=OTHER_KEY)
    registry.script(f"*{slow.id}*", answers.delay(0.1))
    registry.always(f"*{failing.id}*", answers.status(500))
    inputs = [slow.id, absent.id, "what is this", forged.id, failing.id, quick.id, slow.id]
    result = pith.json("resolve", "--retries", 0, *inputs, code=5)
    assert [row["input"] for row in result.rows] == inputs
    assert result.statuses == [
        "ok", "not_found", "invalid", "rejected", "network_error", "ok", "ok"]
    for row in result.rows:
        assert bool(row.get("error")) == (row["status"] != "ok")
        assert bool(row.get("pith_number")) == (row["status"] == "ok")
        assert bool(row.get("alias")) == (row["status"] != "invalid")


def test_a_miss_with_no_source_is_not_cached(pith, paper):
    assert pith.row("resolve", paper.id, code=1)["status"] == "not_cached"


def test_a_cache_that_cannot_be_made_is_a_storage_error(pith, registry, paper):
    registry.add(paper)
    blocked = pith.write("plain-file", "") / "cache"
    row = pith.row("resolve", "--cache", blocked, paper.number, code=6)
    assert row["status"] == "storage_error"
    assert_mentions(row["error"], "plain-file")


@pytest.mark.parametrize("options", [[], ["--json"], ["--field", "title"]])
def test_output_that_cannot_be_written_is_a_storage_error(pith, paper, options):
    pith.load(make_bundle(paper))
    with open("/dev/full", "wb") as full:
        assert_mentions(pith("resolve", *options, paper.id, stdout=full, code=6).err, "space")


def test_standard_input_is_answered_line_by_line(pith, registry):
    cached, cold, later = make_papers(3)
    pith.load(make_bundle(cached))
    registry.add(cold)
    process = pith.start("resolve", "--json", "-")
    assert process.ask(cached.id)["pith_number"] == cached.full_number
    assert process.ask("?")["status"] == "invalid"
    assert process.ask(cold.id)["pith_number"] == cold.full_number
    assert pith.row("resolve", "--offline", cold.id)["status"] == "ok"
    pith.load(make_bundle(later))
    assert process.ask(later.id)["origin"] == "cache"
    assert process.finish().code == 2


def test_blank_lines_and_comments_are_not_inputs(pith, paper):
    pith.load(make_bundle(paper))
    text = f"\ufeff# a list\r\n\r\n{paper.id}\r\n \t\n\u200b\n  # more\n{paper.number}"
    rows = pith.rows("resolve", "-", stdin=text, code=0)
    assert [(row["input"], row["line"]) for row in rows] == [(paper.id, 3), (paper.number, 7)]


def test_field_prints_tab_separated_values_one_line_an_input(pith):
    one, absent, two = make_papers(3)
    pith.load(make_bundle(one), make_record(two))
    result = pith("resolve", "--field", "status,pith_number,version,built_at", one.id, absent.id,
                  two.id, code=1)
    assert [line.split("\t") for line in result.lines] == [
        ["ok", one.full_number, "1", support.BUILT_AT], ["not_cached", "", "", ""],
        ["ok", two.full_number, "1", ""]]
    assert absent.id in result.err


def test_field_takes_every_name_of_a_row(pith, paper):
    pith.load(make_bundle(paper))
    row = pith.row("resolve", paper.id)
    [line] = pith("resolve", "--field", ",".join(row), paper.id, code=0).lines
    values = dict(zip(row, line.split("\t"), strict=True))
    for name, value in row.items():
        if isinstance(value, str):
            assert values[name] == value
    assert_mentions(values["authors"], *paper.authors)
    rare = "line,stale,latest_known_version,error,candidates,computed_number"
    assert pith("resolve", "--field", rare, paper.id, code=0).out.count("\t") == 5


def test_unknown_field_is_bad_usage(pith, paper):
    result = pith("resolve", "--field", "title,colour", paper.id, code=2)
    assert_mentions(result.err, "colour", "pith_number")
    assert not result.out


@pytest.mark.parametrize("make, level", [(make_bundle, "bundle"), (make_record, "record")])
def test_card_is_short_and_shows_the_level(pith, paper, make, level):
    pith.load(make(paper))
    result = pith("resolve", paper.id, code=0)
    assert_mentions(result.out, paper.full_number, paper.title, paper.id, level)
    assert len(result.lines) <= 12
    assert (paper.signed_authors[0] in result.out) == (level == "bundle")


def test_errors_go_to_standard_error(pith, paper):
    result = pith("resolve", paper.id, "2513.00001", code=2)
    assert not result.out
    assert_mentions(result.err, paper.id, "2513.00001")


def test_colour_only_on_a_terminal_and_not_with_no_color(pith, paper):
    pith.load(make_bundle(paper))
    assert "\x1b[" in pith.on_terminal("resolve", paper.id)
    for plain in (pith("resolve", paper.id, env={"TERM": "xterm"}).out,
                  pith.on_terminal("resolve", paper.id, "?", env={"NO_COLOR": "1"}),
                  pith.on_terminal("resolve", "--json", paper.id),
                  pith.on_terminal("resolve", "--field", "pith_number", paper.id)):
        assert paper.number in plain and "\x1b" not in plain


def test_control_characters_in_a_document_are_escaped(pith):
    paper = make_paper(title=UNRULY, authors=(UNRULY,), license=UNRULY, categories=(UNRULY,),
                       abstract=UNRULY)
    event = support.make_event(paper, UNRULY, {UNRULY.replace("\0", ""): UNRULY}, target=UNRULY)
    path = pith.write("a\x1b[2J.json", make_bundle(
        paper, events=[event], aliases=[(UNRULY, UNRULY)], hints=[f"https://{UNRULY}"]))
    for command in (["import", path], ["verify", path], ["resolve", paper.id], ["list"],
                    ["show", paper.id]):
        for options in ([], ["--json"]):
            result = pith(*command, *options, code=0)
            assert not RAW_CONTROL.search(result.out + result.err), result
    row = pith.row("resolve", paper.id)
    assert row["title"] == row["license"] == UNRULY
    [line] = pith("resolve", "--field", "title,authors,license", paper.id).lines
    assert line.count("\t") == 2 and not RAW_CONTROL.search(line.replace("\t", ""))


def test_control_characters_and_bad_bytes_in_an_input_are_escaped(pith):
    unruly = UNRULY.replace("\0", "") + '"\\'
    assert pith.row("resolve", unruly, code=2)["input"] == unruly
    [line] = pith("resolve", unruly, code=2).err.rstrip("\n").split("\n")
    assert not RAW_CONTROL.search(line)
    assert pith.row("resolve", b"caf\xe9\xff", code=2)["input"].startswith("caf")


def test_nul_does_not_cut_an_input_short(pith, paper):
    pith.load(make_bundle(paper))
    assert pith.row("resolve", "-", stdin=f"{paper.id}\x007\n")["status"] == "invalid"


def test_libcurl_is_loaded_only_on_a_miss(pith, registry, paper):
    registry.add(paper)
    trace = {"LD_DEBUG": "files"}
    assert "libcurl" in pith("resolve", paper.id, env=trace, code=0).err
    for command in (["resolve", paper.id], ["show", paper.id], ["list"],
                    ["resolve", "--offline", "2502.04063"]):
        assert "libcurl" not in pith(*command, env=trace).err


def test_offline_opens_no_socket(pith, registry, mirror, arxiv, paper):
    registry.add(paper)
    process = pith.start("resolve", "--json", "--offline", "-")
    for alias in (paper.id, paper.number):
        row = process.ask(alias)
        assert row["status"] == "not_cached"
        assert_mentions(row["error"], "offline")
    opened = [os.readlink(link) for link in Path(f"/proc/{process.popen.pid}/fd").iterdir()]
    assert not [name for name in opened if name.startswith("socket:")]
    assert process.finish().code == 1
    assert registry.connections == mirror.connections == arxiv.connections == 0
