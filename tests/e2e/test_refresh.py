"""--refresh and --max-age: asking again, and never going back."""

import time

import pytest

import harm
import support
from harm import EARLIER, LATER, papers, publish
from support import BUILT_AT, answers


@pytest.fixture(params=["resolve", "fetch"])
def command(request):
    return request.param


@pytest.fixture
def fetched(pith, registry, paper):
    """The row of `paper`, fetched from the registry, whose log is empty again."""
    registry.add(paper)
    row = pith.row("fetch", paper.full_number, code=0)
    registry.forget()
    return row


def test_cached_record_is_not_asked_for(pith, registry, paper, fetched, command):
    registry.add(paper, built_at=LATER)
    row = pith.row(command, paper.id, code=0)
    assert (row["built_at"], row["origin"], row["stale"]) == (BUILT_AT, "cache", False)
    assert registry.connections == 0


def test_refresh_takes_a_later_build(pith, registry, paper, fetched, command):
    later = registry.add(paper, built_at=LATER)
    row = pith.row(command, "--refresh", paper.full_number, code=0)
    assert (row["built_at"], row["stale"]) == (LATER, False)
    assert harm.stored_bytes(pith, paper) == support.encode(later)


@pytest.mark.parametrize("name", ["full_number", "id"])
def test_refresh_is_conditional(pith, registry, paper, name):
    registry.add(paper)
    alias = getattr(paper, name)
    pith("fetch", alias, code=0)
    for built_at, statuses in ((BUILT_AT, [304]), (LATER, [200]), (LATER, [304])):
        registry.forget()
        registry.add(paper, built_at=built_at)
        row = pith.row("fetch", "--refresh", alias, code=0)
        assert (row["built_at"], row["stale"]) == (built_at, False)
        assert [request.status for request in registry.log] == statuses


def test_etag_goes_only_to_the_source_that_gave_it(pith, paper, fetched, new_registry):
    other = new_registry()
    other.add(paper)
    pith("fetch", "--refresh", "--registry", other.url, paper.full_number, code=0)
    assert "if-none-match" not in other.log[0].headers


def test_304_that_was_not_asked_for_proves_nothing(pith, registry, paper):
    registry.always("*", answers.status(304))
    assert pith.row("fetch", "--retries", 0, paper.full_number)["status"] != "ok"
    assert harm.cached(pith) == set()


def test_refresh_finds_a_new_version_for_a_bare_id_only(pith, registry, paper, fetched, command):
    registry.add(paper.but(version=2))
    for alias in (paper.versioned_id, paper.full_number):
        assert pith.row(command, "--refresh", alias, code=0)["version"] == 1
    assert pith.row(command, "--refresh", paper.id, code=0)["version"] == 2
    rows = pith.rows("resolve", "--offline", paper.id, paper.versioned_id, code=0)
    assert [row["version"] for row in rows] == [2, 1]


def test_refresh_computes_the_number_afresh(pith, registry, arxiv, paper):
    registry.routes = {"bundle"}
    for version in (paper, paper.but(version=2)):
        registry.add(version)
        arxiv.add(version)
        assert pith.row("fetch", "--refresh", paper.id)["pith_number"] == version.full_number


def test_refresh_never_goes_back_a_version(pith, registry, paper):
    harm.store(pith, [paper.but(version=2)])
    registry.add(paper)
    assert pith.row("resolve", "--refresh", paper.id, code=0)["version"] == 2


def test_refresh_asks_the_registry_before_mirrors(pith, registry, mirror, paper):
    pith.load(mirror.add(paper))
    registry.add(paper, built_at=LATER)
    assert pith.row("fetch", "--refresh", paper.full_number)["built_at"] == LATER
    assert not mirror.log


def test_refresh_passes_over_a_lagging_source(pith, registry, mirror, paper):
    harm.store(pith, [paper])
    registry.add(paper, built_at=EARLIER)
    mirror.add(paper, built_at=LATER)
    assert pith.row("fetch", "--refresh", paper.full_number)["built_at"] == LATER


def test_paper_named_twice_is_refreshed_once(pith, registry, paper, fetched):
    assert pith.json("fetch", "--refresh", *[paper.full_number] * 3).statuses == ["ok"] * 3
    assert len(registry.log) == 1


@pytest.mark.parametrize("option", [["--refresh"], ["--refresh", "--offline"]], ids=" ".join)
def test_failed_refresh_gives_the_cached_answer_as_stale(pith, registry, paper, fetched, option):
    registry.stop()
    before = pith.row("resolve", paper.id)
    result = pith.json("resolve", "--retries", 0, *option, paper.id, code=0)
    assert (result.row["pith_number"], result.row["stale"]) == (paper.full_number, True)
    assert result.row["checked_at"] == before["checked_at"]
    assert result.err
    assert pith.row("resolve", paper.id)["stale"] is False


def test_not_found_does_not_withdraw_a_record(pith, registry, paper, fetched):
    registry.clear()
    assert pith.row("fetch", "--refresh", paper.id, code=0)["pith_number"] == paper.full_number
    assert harm.cached(pith) == {paper.full_number}


@pytest.mark.parametrize("age", ["90s", "30m", "12h", "7d"])
def test_max_age_leaves_a_young_record_alone(pith, registry, paper, age):
    registry.add(paper)
    pith("fetch", paper.id, code=0)
    registry.forget()
    for alias in (paper.id, paper.full_number):
        assert pith.row("resolve", "--max-age", age, alias, code=0)["stale"] is False
    assert registry.connections == 0


def test_max_age_asks_again_for_old_records_and_notes_the_time(pith, registry):
    same, rebuilt, failing = wanted = publish(registry, papers(3))
    aliases = harm.numbers(wanted)
    before = pith.rows("fetch", *aliases, code=0)
    time.sleep(2.05)
    registry.forget()
    pith("fetch", "--max-age", "1m", *aliases, code=0)
    assert not registry.log
    registry.add(rebuilt, built_at=LATER)
    registry.always(f"*{failing.number}*", answers.status(500))
    after = pith.rows("fetch", "--max-age", "1s", "--retries", 0, *aliases, code=0)
    assert [(row["built_at"], row["stale"]) for row in after] == [
        (BUILT_AT, False), (LATER, False), (BUILT_AT, True)]
    kept = pith.rows("resolve", "--offline", *aliases)
    assert [row["checked_at"] for row in kept] == [row["checked_at"] for row in after]
    assert [new["checked_at"] > old["checked_at"] for old, new in zip(before, after)] == [
        True, True, False]


@pytest.mark.parametrize("age", ["", "d", "-1d", "7 years", "1.2.3h", "9" * 30 + "d"])
def test_bad_age_is_bad_usage(pith, paper, age):
    assert "--max-age" in pith("fetch", "--max-age", age, paper.id, code=2).err
