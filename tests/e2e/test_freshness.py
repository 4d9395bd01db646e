"""A bare id asks for the latest version: what renews that answer, and what changed."""

import subprocess
import time

import pytest

import harm
from harm import LATER, ids, papers, publish
from support import answers, assert_mentions, make_bundle, paper_page, route_path

FINDERS = ("alias_bundle", "alias_record", "paper_page")


@pytest.fixture(autouse=True)
def no_retries(pith):
    pith.use(retries=0)


def is_due(pith, alias):
    """Whether --max-age would ask about it: offline, it is then stale."""
    return pith.row("resolve", "--offline", "--max-age", "1s", alias, code=0)["stale"]


def fail_arxiv(registry, arxiv, paper):
    arxiv.always("*", answers.status(500))


def fail_arxiv_behind_an_old_page(registry, arxiv, paper):
    registry.routes.add("paper_page")
    registry.put("paper_page", paper, paper_page([paper.number]))
    arxiv.always("*", answers.status(500))


def fail_the_alias_routes(registry, arxiv, paper):
    arxiv.delete(paper)
    for route in FINDERS:
        registry.always(route_path(route, paper), answers.status(500))


def fail_the_new_number(registry, arxiv, paper):
    registry.always(f"*{paper.but(version=2).number}*", answers.status(500))


def test_version_that_may_have_been_missed_makes_the_answer_stale(new_pith, new_registry, arxiv,
                                                                  paper):
    cases = []
    for fault in (fail_arxiv, fail_arxiv_behind_an_old_page, fail_the_alias_routes,
                  fail_the_new_number):
        registry = new_registry()
        pith = new_pith().use(registry=registry.url, arxiv=arxiv.endpoint, retries=0)
        registry.add(paper)
        cases.append((fault, pith, registry, pith.row("resolve", paper.id)["checked_at"]))
    time.sleep(1.05)
    for fault, pith, registry, checked_at in cases:
        arxiv.forget()
        arxiv.add(paper.but(version=2))
        registry.add(paper.but(version=2))
        registry.routes = {"bundle"}
        fault(registry, arxiv, paper)
        result = pith.json("fetch", "--refresh", "--failed", "again", paper.id, code=0)
        row = result.row
        assert (row["version"], row["stale"], row["checked_at"]) == (1, True, checked_at), result
        assert "change" not in row
        assert_mentions(result.err, "warning", paper.id, "500", "1 stale")
        assert (pith.directory / "again").read_text() == f"{paper.id}\n"
        assert is_due(pith, paper.id)
        assert pith.row("list")["checked_at"] == checked_at


def test_failure_that_can_hide_no_version_leaves_it_fresh(pith, registry, arxiv, paper):
    registry.add(paper)
    pith("resolve", paper.full_number, code=0)
    fail_the_alias_routes(registry, arxiv, paper)
    arxiv.add(paper)
    row = pith.row("resolve", "--refresh", paper.id, code=0)
    assert (row["stale"], row["change"]) == (False, "unchanged")
    registry.forget()
    arxiv.always("*", answers.status(500))
    assert pith.row("resolve", "--refresh", paper.id, code=0)["stale"] is False


def test_version_that_is_not_registered_yet_is_named_and_not_stale(pith, registry, arxiv, paper):
    registry.routes = {"bundle"}
    registry.add(paper)
    pith("resolve", paper.full_number, code=0)
    arxiv.add(paper.but(version=2))
    row = pith.row("resolve", "--refresh", paper.id, code=0)
    assert (row["version"], row["latest_known_version"], row["stale"]) == (1, 2, False)
    assert pith.row("resolve", "--offline", "--max-age", "1h", paper.id)["stale"] is False


def test_mirrors_answer_is_stale_while_the_registry_is_down(pith, registry, mirror, paper):
    mirror.add(paper)
    registry.always("*", answers.status(500))
    assert pith.row("resolve", paper.id, code=0)["stale"] is False
    assert pith.row("resolve", "--refresh", paper.id, code=0)["stale"] is True
    assert pith.row("resolve", "--refresh", paper.full_number, code=0)["stale"] is False


def test_old_index_does_not_hide_a_mirrors_new_version(pith, mirror, paper):
    pith.index(paper)
    pith.load(mirror.add(paper))
    mirror.add(paper.but(version=2))
    assert pith.row("resolve", "--refresh", paper.id, code=0)["version"] == 2


@pytest.mark.parametrize("cached_by", ["id", "full_number"])
def test_lagging_mirror_does_not_hide_the_registrys_new_events(pith, registry, mirror, paper,
                                                               cached_by):
    registry.routes = {"bundle"}
    mirror.add(paper)
    pith("resolve", getattr(paper, cached_by), code=0)
    registry.add(paper, built_at=LATER,
                 fields={"events.1.payload.graph_snapshot.paper.headline": "New."})
    row = pith.row("resolve", "--refresh", paper.id, code=0)
    assert (row["built_at"], row["change"], row["stale"]) == (LATER, "updated", False)
    # Only the mirror has said which version is the latest, and it may lag.
    assert row["checked_at"] < LATER
    mirror.add(paper.but(version=2))
    assert pith.row("resolve", "--refresh", paper.id, code=0)["change"] == "new_version"


def test_lagging_mirror_does_not_hide_another_mirrors_new_version(pith, new_registry, paper):
    lagging, current = new_registry(), new_registry()
    pith.use(mirrors=[lagging.url, current.url])
    pith.load(lagging.add(paper))
    current.add(paper.but(version=2))
    row = pith.row("resolve", "--refresh", paper.id, code=0)
    assert (row["version"], row["change"], row["stale"]) == (2, "new_version", False)
    row = pith.row("resolve", "--refresh", paper.id, code=0)
    assert (row["version"], row["change"], row["stale"]) == (2, "unchanged", False)
    lagging.add(paper.but(version=2))
    lagging.forget()
    current.always("*", answers.status(500))
    assert pith.row("resolve", "--refresh", paper.id, code=0)["stale"] is False
    assert len(lagging.log) == 1


def test_importing_no_later_version_does_not_renew_the_bare_id(pith, paper):
    later = paper.but(version=2)
    pith.load(make_bundle(later))
    time.sleep(1.05)
    pith.load(make_bundle(paper), make_bundle(later.but(categories=("q-fin.GN",))))
    assert is_due(pith, paper.id)


def test_confirming_a_version_or_a_number_does_not_renew_the_bare_id(pith, registry, paper):
    registry.add(paper)
    pith("resolve", paper.id, code=0)
    time.sleep(1.05)
    registry.add(paper.but(version=2))
    pith("resolve", "--refresh", paper.versioned_id, paper.full_number, code=0)
    pith.load(make_bundle(paper, built_at=LATER))
    assert is_due(pith, paper.id)
    assert pith.row("resolve", "--max-age", "1s", paper.id)["version"] == 2


@pytest.mark.parametrize("first", ["versioned_id", "full_number"])
@pytest.mark.parametrize("jobs", [1, 16])
def test_version_named_first_does_not_answer_for_the_bare_id(pith, registry, paper, first, jobs):
    registry.add(paper)
    registry.add(paper.but(version=2))
    inputs = ["-j", jobs, getattr(paper, first), paper.id]
    assert [row["version"] for row in pith.rows("resolve", *inputs, code=0)] == [1, 2]
    registry.add(paper.but(version=3))
    assert [row["version"] for row in pith.rows("resolve", "--refresh", *inputs)] == [1, 3]


def test_check_seeks_the_latest_version_before_it_calls_a_mismatch(pith, registry, paper):
    later = paper.but(version=2, title="Quite Another Name for the Same Work")
    registry.add(paper)
    registry.add(later)
    pith("resolve", paper.versioned_id, code=0)
    pith.write("r.bib", f"@misc{{k, title = {{{later.title}}}, eprint = {{{paper.id}}}}}\n")
    assert pith.row("check", "r.bib", code=0)["verdict"] == "match"


def test_stream_is_refreshed_each_time_that_it_asks(pith, registry, paper):
    process = pith.start("resolve", "--json", "--refresh", "-")
    for version in (1, 2, 3):
        registry.add(paper.but(version=version))
        assert process.ask(paper.id)["version"] == version


@pytest.mark.parametrize("name", ["id", "full_number"])
def test_time_in_the_future_is_no_freshness(pith, registry, paper, name):
    shim = pith.write("ahead.c", """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <time.h>
        int clock_gettime(clockid_t clock, struct timespec *t) {
            int rc = ((int (*)(clockid_t, struct timespec *))
                dlsym(RTLD_NEXT, "clock_gettime"))(clock, t);
            t->tv_sec += clock == CLOCK_REALTIME ? 3600 : 0;
            return rc;
        }""")
    if pith.sanitized or subprocess.run(["cc", "-shared", "-fPIC", "-o", "ahead.so", shim],
                                        cwd=pith.directory).returncode:
        pytest.skip("the clock cannot be set ahead")
    pith("import", "-", stdin=harm.encoded(paper), code=0,
         env={"LD_PRELOAD": str(pith.directory / "ahead.so")})
    registry.add(paper, built_at=LATER)
    assert pith.row("resolve", "--max-age", "7d", getattr(paper, name))["built_at"] == LATER
    registry.forget()
    pith("resolve", "--max-age", "7d", getattr(paper, name), code=0)
    assert not registry.log


def test_number_gives_the_latest_known_version(pith, paper):
    harm.store(pith, [paper, paper.but(version=4)])
    rows = pith.rows("resolve", paper.full_number, paper.number[:8], paper.versioned_id, paper.id)
    assert [row.get("latest_known_version") for row in rows] == [4, 4, 4, None]


def test_all_says_what_changed(pith, registry):
    revised, renumbered, edited, resigned, *same = wanted = publish(registry, papers(9))
    result = pith.json("fetch", *ids(wanted))
    assert {row["change"] for row in result.rows} == {"added"}
    assert_mentions(result.err, "9 inputs: 9 fetched, 0 cached, 0 failed in ", "; 9 added")
    registry.add(revised.but(version=2))
    registry.add(renumbered.but(categories=(*renumbered.categories, "q-fin.GN")), created_at=LATER)
    registry.add(edited, built_at=LATER,
                 fields={"events.1.payload.graph_snapshot.paper.headline": "New."})
    registry.add(resigned, built_at=LATER)
    result = pith.json("fetch", "--all", "--refresh", code=0)
    assert sorted(row["input"] for row in result.rows) == sorted(ids(wanted))
    assert {row["arxiv"]: row["change"] for row in result.rows} == {
        revised.id: "new_version", renumbered.id: "updated", edited.id: "updated",
        resigned.id: "unchanged", **dict.fromkeys(ids(same), "unchanged")}
    assert_mentions(result.err, "9 inputs: 3 fetched, 6 cached, 0 failed in ",
                    "; 1 new_version, 2 updated, 6 unchanged")
    registry.forget()
    rows = pith.rows("fetch", "--all", "--max-age", "1h", code=0)
    assert len(rows) == 9 and not any("change" in row for row in rows) and not registry.log


def test_paper_added_through_two_versions_is_added(pith, registry, paper):
    registry.routes = {"bundle", "paper_page"}
    versions = [paper, paper.but(version=2)]
    publish(registry, versions)
    registry.put("paper_page", paper, paper_page(each.number for each in versions))
    assert pith.row("resolve", paper.id)["change"] == "added"
    assert pith.row("resolve", "--offline", "--max-age", "1h", paper.id)["stale"] is False


def test_all_of_an_empty_cache_is_nothing_and_fetch_needs_something(pith):
    assert pith("fetch", "--all", "--refresh", code=0).out == ""
    assert "--all" in pith("fetch", code=2).err
