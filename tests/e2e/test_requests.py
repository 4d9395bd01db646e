"""How old an answer says that it is, and how few requests keep it fresh."""

import datetime
import signal

import pytest

import harm
from harm import ids, papers
from support import (BUILT_AT, answers, assert_mentions, make_bundle, make_paper, make_papers,
                     route_path, snapshot_line)

CONFIRMED = {"bundle", "state", "record", "paper_page"}


def day(ago=0):
    return str(datetime.datetime.now(datetime.timezone.utc).date() - datetime.timedelta(ago))


def load_index(pith, wanted, ago):
    """A snapshot that was complete so many days ago."""
    pith("index", "-", stdin="".join(snapshot_line(each, update_date=day(ago)) for each in wanted),
         code=0)


def load_cache(pith, registry, wanted, ago):
    """Bundles of that age, in the cache and at the registry."""
    pith.load(*(registry.add(each, built_at=f"{day(ago)}T00:00:00Z") for each in wanted))


def verbs(arxiv):
    return [request.query["verb"] for request in arxiv.log]


@pytest.fixture
def registry(pith, registry):
    """One with only the confirmed routes, as an earlier run has found."""
    first = make_paper(999)
    registry.routes = set(CONFIRMED)
    registry.add(first)
    pith.use(retries=0)("resolve", first.id, code=0)
    pith("cache", "remove", first.id, code=0)
    assert len(registry.log) == 4
    registry.forget()
    return registry


@pytest.mark.parametrize("ago, routes", [
    (None, ["paper_page", "bundle"]), (200, ["paper_page", "bundle"]), (0, ["bundle"])],
    ids=["no index", "old index", "today's index"])
def test_requests_for_a_cold_id(pith, registry, arxiv, paper, ago, routes):
    registry.add(paper)
    if ago is not None:
        load_index(pith, [paper], ago)
    row = pith.row("resolve", paper.id, code=0)
    assert registry.paths == [route_path(route, paper) for route in routes]
    assert not arxiv.log
    assert row["checked_at"].startswith(day())
    assert ago != 0 or row["checked_at"] == f"{day()}T00:00:00Z"


def test_heading_picks_the_papers_own_link(pith, registry):
    paper, *others = harm.publish(registry, papers(7))
    links = "".join(f'<a href="/pith/{each.number}">x</a>' for each in [*others, paper])
    registry.put("paper_page", paper, (heading(paper) + links).encode())
    pith("resolve", paper.id, code=0)
    assert registry.paths == [route_path("paper_page", paper), route_path("bundle", paper)]


@pytest.mark.parametrize("page", [True, False])
def test_old_index_does_not_hide_the_latest_version(pith, registry, arxiv, paper, page):
    load_index(pith, [paper], 200)
    registry.add(paper)
    registry.add(paper.but(version=2))
    arxiv.add(paper.but(version=2))
    if not page:
        registry.routes = {"bundle"}
    assert pith.row("resolve", paper.id, code=0)["version"] == 2
    assert len(arxiv.log) == (not page)


def test_answer_that_rests_on_an_old_index_has_its_date(pith, registry, paper):
    load_index(pith, [paper], 200)
    registry.routes = {"bundle"}
    registry.add(paper)
    assert pith.row("resolve", paper.id, code=0)["checked_at"] == f"{day(200)}T00:00:00Z"
    assert pith.row("resolve", paper.versioned_id)["checked_at"].startswith(day())
    registry.routes = set(CONFIRMED)
    registry.add(paper.but(version=2))
    assert pith.row("resolve", "--max-age", "1h", paper.id, code=0)["version"] == 2


def test_old_index_with_the_page_failing_gives_a_stale_answer(pith, registry, paper):
    load_index(pith, [paper], 200)
    registry.add(paper)
    registry.always(route_path("paper_page", paper), answers.status(500))
    result = pith.json("resolve", paper.id, code=0)
    assert result.row["stale"] and not result.row["checked_at"].startswith(day())
    assert_mentions(result.err, "warning", "500")


def test_imported_bundle_is_as_old_as_its_build(pith, registry, paper):
    pith.load(make_bundle(paper))
    registry.add(paper.but(version=2))
    assert pith.row("resolve", paper.id)["checked_at"] == BUILT_AT
    assert pith.row("resolve", "--max-age", "1h", paper.id)["version"] == 2


@pytest.mark.parametrize("route", ["bundle", "state"])
def test_one_version_says_nothing_of_which_is_the_latest(pith, registry, paper, route):
    registry.routes = {route}
    registry.add(paper)
    assert pith.row("resolve", paper.full_number)["checked_at"].startswith(day())
    assert pith.row("resolve", paper.id)["checked_at"] < BUILT_AT


def test_lone_record_that_the_page_leads_to_is_confirmed_now(pith, registry, paper):
    registry.routes = {"paper_page", "state"}
    registry.add(paper)
    row = pith.row("resolve", paper.id, code=0)
    assert row["verified"] == "record" and row["checked_at"].startswith(day())


@pytest.mark.parametrize("has_registry", [True, False])
def test_mirror_speaks_for_now_only_without_a_registry(pith, registry, mirror, paper, has_registry):
    mirror.add(paper)
    row = pith.row("resolve", *([] if has_registry else ["--registry", "off"]), paper.id, code=0)
    assert row["checked_at"].startswith(BUILT_AT if has_registry else day())


def test_max_age_holds_for_a_first_answer_from_a_mirror(pith, registry, mirror, paper):
    mirror.add(paper)
    registry.add(paper.but(version=2))
    row = pith.row("resolve", "--max-age", "1h", paper.id, code=0)
    assert (row["version"], row["change"], row["stale"]) == (2, "added", False)


def test_answer_that_stays_older_than_max_age_is_stale(pith, registry, paper):
    registry.routes = {"bundle"}
    pith.load(registry.add(paper))
    result = pith.json("resolve", "--max-age", "1h", paper.id, code=0)
    assert (result.row["stale"], result.row["checked_at"]) == (True, BUILT_AT)
    assert_mentions(result.err, "warning", "--max-age")


def test_many_cold_ids_bring_the_index_up_to_date_first(pith, registry, arxiv):
    revised, *same = wanted = harm.publish(registry, papers(20))
    load_index(pith, wanted, 3)
    revised = revised.but(version=2, updated=day(1))
    registry.add(revised)
    arxiv.add(revised, *same)
    rows = pith.rows("fetch", *ids(wanted[:-1]), code=0)
    assert [row["version"] for row in rows] == [2] + [1] * 18
    assert [request.query.get("from") for request in arxiv.log] == [day(3)]
    pith("resolve", wanted[-1].id, code=0)
    assert (len(registry.log), len(arxiv.log)) == (20, 1)


def test_list_that_hangs_does_not_hold_up_new_papers(pith, registry, arxiv):
    wanted = harm.publish(registry, papers(10))
    load_index(pith, wanted, 2)
    arxiv.always("*", answers.silence())
    rows = pith.rows("fetch", "--timeout", 3, *ids(wanted), timeout=25, code=0)
    assert not any(row["stale"] for row in rows) and verbs(arxiv) == ["ListRecords"]


def test_long_list_is_not_read_for_the_sake_of_a_few_papers(pith, registry, arxiv):
    wanted = harm.publish(registry, papers(20))
    load_index(pith, wanted, 200)
    pith("fetch", "--arxiv-delay", 3, *ids(wanted), code=0)
    assert (len(registry.log), len(arxiv.log)) == (40, 0)


@pytest.mark.parametrize("indexed, each", [(True, 1), (False, 2)], ids=["index", "no index"])
def test_refresh_a_day_later(pith, registry, arxiv, indexed, each):
    *wanted, stranger = papers(101)
    load_cache(pith, registry, wanted, 1)
    if indexed:
        load_index(pith, wanted, 1)
    revised = wanted[7].but(version=2, updated=day())
    registry.add(revised)
    arxiv.add(*wanted, revised, stranger.but(updated=day()))
    rows = pith.rows("fetch", "--all", "--refresh", "--arxiv-delay", 3, code=0)
    assert {row["arxiv"]: row["change"] for row in rows if row["change"] != "unchanged"} == {
        revised.id: "new_version"}
    assert all(row["checked_at"].startswith(day()) and not row["stale"] for row in rows)
    assert verbs(arxiv) == ["ListRecords"]
    assert len(registry.log) == each * len(wanted) - (not indexed)
    assert pith.computed(stranger.id) == [stranger.full_number if indexed else None]
    registry.forget()
    pith("fetch", "--all", "--max-age", "1h", code=0)
    assert not registry.log


def heading(paper):
    return f"<h1>arxiv: {paper.id} · v{paper.version} · pith:{paper.number[:8]}</h1>"


@pytest.mark.parametrize("page", ["absent", "heading"])
def test_list_does_not_confirm_an_import_that_was_already_outdated(pith, registry, arxiv, page):
    wanted = papers(10)
    load_cache(pith, registry, wanted, 1)
    revised = wanted[0].but(version=2, updated=day(30))
    registry.add(revised)
    arxiv.add(*wanted, revised)
    for each in (*wanted, revised):
        registry.put("paper_page", each, heading(each).encode())
    if page == "absent":
        registry.routes = {"bundle"}
    for asked in (10 if page == "absent" else 1, 0, 0):
        arxiv.forget()
        rows = pith.rows("fetch", "--all", "--refresh", code=0)
        assert sorted(row["version"] for row in rows) == [1] * 9 + [2]
        assert all(row["checked_at"].startswith(day()) and not row["stale"] for row in rows)
        assert verbs(arxiv) == ["ListRecords"] + ["GetRecord"] * asked


def test_heading_that_names_a_later_version_than_the_links(pith, registry, arxiv, paper):
    later = paper.but(version=2)
    harm.publish(registry, [paper, later])
    arxiv.add(later)
    registry.put("paper_page", paper,
                 f'{heading(later)}<a href="/pith/{paper.number}">v1</a>'.encode())
    result = pith.json("resolve", "--arxiv", "off", paper.id, code=0)
    assert (result.row["version"], result.row["stale"]) == (1, True)
    assert_mentions(result.err, route_path("paper_page", paper), "v2")
    pith("cache", "remove", paper.id, code=0)
    row = pith.row("resolve", paper.id, code=0)
    assert (row["version"], row["stale"]) == (2, False)


def test_old_index_does_not_keep_a_refresh_from_a_short_list(pith, registry, arxiv):
    wanted = papers(20)
    load_cache(pith, registry, wanted, 1)
    load_index(pith, wanted, 200)
    pith("fetch", "--all", "--refresh", "--arxiv-delay", 3, code=0)
    assert [request.query.get("from") for request in arxiv.log] == [day(1)]


def test_refresh_of_titles_reads_one_list(pith, registry, arxiv):
    wanted = papers(12)
    load_cache(pith, registry, wanted, 2)
    load_index(pith, wanted, 2)
    pith("fetch", "--refresh", "--title", *(each.title for each in wanted), code=0)
    assert (verbs(arxiv), len(registry.log)) == (["ListRecords"], 12)


def test_version_with_no_number_is_not_sought_again_within_max_age(pith, registry, paper):
    load_cache(pith, registry, [paper], 1)
    load_index(pith, [paper.but(version=2)], 0)
    for is_asked in (True, False):
        registry.forget()
        assert pith.row("resolve", "--max-age", "7d", paper.id, code=0)["version"] == 1
        assert bool(registry.log) == is_asked


def test_harvest_of_one_set_is_current_for_its_papers(pith, registry, arxiv):
    paper = make_paper(categories=("math.CO", "cs.DM"))
    arxiv.add(paper)
    registry.add(paper)
    pith("index", "--harvest", "--set", "cs", code=0)
    assert pith.row("resolve", paper.id, code=0)["checked_at"].startswith(day())
    assert registry.paths == [route_path("bundle", paper)]


def test_list_that_fails_confirms_nothing(pith, registry, arxiv):
    wanted = papers(10)
    registry.routes = {"bundle"}
    load_cache(pith, registry, wanted, 2)
    arxiv.add(*wanted, wanted[0].but(version=2))
    registry.add(wanted[0].but(version=2))
    arxiv.script("/oai", answers.login_page())
    result = pith.json("fetch", "--all", "--refresh", code=0)
    assert result.rows[0]["version"] == 2
    assert verbs(arxiv) == ["ListRecords"] + ["GetRecord"] * 10
    assert_mentions(result.err, "list of changes")


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("options", [["--refresh"], ["--max-age", "7d"], []], ids=" ".join)
def test_version_that_has_no_number_yet_is_tried_again(pith, registry, arxiv, indexed, options):
    wanted = papers(10)
    registry.routes = {"bundle"}
    load_cache(pith, registry, wanted, 1)
    if indexed:
        load_index(pith, wanted, 1)
    revised = wanted[0].but(version=2, updated=day())
    arxiv.add(*wanted, revised)
    row = pith.rows("fetch", "--all", "--refresh", code=0)[0]
    assert (row["version"], row["latest_known_version"], row["stale"]) == (1, 2, False)
    arxiv.add(revised.but(updated=day(5)))
    registry.add(revised)
    rows = pith.rows("fetch", "--all", *options, code=0)
    assert [row["arxiv"] for row in rows if row["version"] == 2] == [revised.id]


def test_interrupted_refreshes_get_through_the_cache(pith, registry):
    wanted = papers(30)
    load_cache(pith, registry, wanted, 1)
    answered = []

    def twelve_pages(exchange):
        if len(answered) >= allowed:
            return answers.silence()(exchange)
        answered.append(exchange.request.path)
        return registry.answer(exchange)

    registry.always("/paper/*", twelve_pages)
    for allowed in (12, 24, 36):
        process = pith.start("fetch", "--all", "--refresh", "--json", "-j", 1)
        for _ in range(12):
            process.read_line()
        process.kill(signal.SIGINT)
    assert set(answered) == {route_path("paper_page", each) for each in wanted}
    assert all(row["checked_at"].startswith(day()) for row in pith.rows("list"))


def test_missing_route_is_still_the_last_resort_and_is_then_trusted(pith, registry):
    one, other = harm.publish(registry, papers(2))
    registry.routes = {"alias_bundle"}
    pith("resolve", one.id, code=0)
    registry.forget()
    pith("resolve", other.id, code=0)
    assert registry.paths == [route_path("alias_bundle", other)]


def test_missing_route_is_tried_again_now_and_then(pith, registry):
    *wanted, last = harm.publish(registry, papers(270))
    registry.routes.add("alias_bundle")
    for part in (wanted[:150], wanted[150:]):
        pith("fetch", *ids(part), code=0)
    registry.forget()
    pith("resolve", last.id, code=0)
    assert registry.paths == [route_path("alias_bundle", last)]


def test_refresh_counts_one_skip_of_a_missing_route_for_each_paper(pith, registry):
    load_cache(pith, registry, papers(200), 1)
    pith("fetch", "--all", "--refresh", code=0)
    assert len(registry.log) == 2 * 200


def test_damaged_memory_of_routes_is_only_forgotten(pith, registry, paper):
    registry.add(paper)
    memory, = pith.cache.glob("routes-*")
    memory.write_bytes(b"\x01" + b"\xff" * 30)
    pith("resolve", paper.id, code=0)
    assert len(registry.log) == 4


def test_mirror_that_lacks_many_papers_is_still_asked_first(pith, registry, mirror):
    *absent, held = harm.publish(registry, papers(21))
    mirror.add(held)
    pith("fetch", *ids(absent), code=0)
    registry.forget()
    pith("resolve", held.id, code=0)
    assert not registry.log


def test_unregistered_papers_of_a_current_index_do_not_queue_at_arxiv(pith, registry, arxiv):
    wanted = make_papers(30)
    load_index(pith, wanted, 0)
    arxiv.add(*wanted)
    assert set(pith.json("fetch", *ids(wanted), code=1).statuses) == {"not_found"}
    assert len(arxiv.log) <= 4
