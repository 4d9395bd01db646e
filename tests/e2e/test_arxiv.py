"""From an arXiv id to its number with no alias route: the paper page, and arXiv's metadata."""

import re

import pytest

from support import (answers, assert_mentions, make_paper, make_papers, oai_document, oai_error,
                     oai_record, paper_page, route_path)


@pytest.fixture
def registry(registry):
    """One that serves only bundles by number."""
    registry.routes = {"bundle"}
    return registry


def publish(registry, arxiv, *papers):
    arxiv.add(*papers)
    for paper in papers:
        registry.add(paper)


def xml(data):
    return answers.body(data, "text/xml")


def get_record(paper):
    return oai_document(f"<GetRecord>{oai_record(paper)}</GetRecord>")


def gaps(server):
    return [later.time - earlier.time for earlier, later in zip(server.log, server.log[1:])]


@pytest.mark.parametrize("alias", ["id", "versioned_id", "doi"])
def test_number_is_computed_from_arxiv(pith, registry, arxiv, alias):
    papers = [make_paper(), make_paper(1, id="hep-th/9901001", license="", version=12),
              make_paper(2, title="On $a<b$ & \\\"{o}  &amp; More", version=2,
                         categories=("math-ph", "math.MP", "hep-th"),
                         submitted_at="2014-12-31T23:59:59Z")]
    publish(registry, arxiv, *papers)
    rows = pith.rows("resolve", *(getattr(paper, alias) for paper in papers), code=0)
    assert [row["pith_number"] for row in rows] == [paper.full_number for paper in papers]
    for row in rows:
        assert (row["verified"], row["matched_by"]) == ("bundle", "record")
        assert not row.get("computed_number")
    assert sorted((request.query for request in arxiv.log), key=lambda it: it["identifier"]) == [
        {"verb": "GetRecord", "identifier": f"oai:arXiv.org:{arxiv_id}",
         "metadataPrefix": "arXivRaw"} for arxiv_id in sorted(paper.id for paper in papers)]


def test_arxiv_is_the_last_resort(pith, registry, arxiv, paper):
    publish(registry, arxiv, paper)
    pith("resolve", paper.id, code=0)
    assert registry.paths == [route_path(route, paper) for route in (
        "alias_bundle", "alias_record", "paper_page", "bundle")]
    assert registry.log[2].time < arxiv.log[0].time


def test_older_version_says_that_the_number_could_not_be_found(pith, registry, arxiv, paper):
    registry.add(paper)
    publish(registry, arxiv, paper.but(version=3))
    row = pith.row("resolve", f"{paper.id}v1", code=1)
    assert row["status"] == "not_found" and not row.get("computed_number")
    assert_mentions(row["error"], "number", "v3")
    assert re.search(r"could not (be found|find)", row["error"])


def test_arxiv_is_asked_once_and_what_it_said_is_kept(pith, registry, arxiv):
    paper = make_paper(dois=("10.5555/Kept",))
    arxiv.add(paper)
    for row in pith.rows("resolve", paper.id, paper.versioned_id, paper.doi, code=1):
        assert (row["status"], row["computed_number"]) == ("not_found", paper.full_number)
        assert not row.get("pith_number") and not row.get("verified")
    assert pith.computed(paper.id, "10.5555/kept") == 2 * [paper.full_number]
    registry.add(paper)
    assert pith.row("resolve", paper.id, code=0)["pith_number"] == paper.full_number
    assert len(arxiv.log) == 1


def test_refresh_asks_arxiv_again(pith, registry, arxiv, paper):
    publish(registry, arxiv, paper)
    pith("resolve", paper.id, code=0)
    publish(registry, arxiv, paper.but(version=2))
    assert pith.row("resolve", "--refresh", paper.id, code=0)["version"] == 2


def test_stale_computed_number_is_computed_afresh(pith, registry, arxiv, paper):
    current = paper.but(categories=(*paper.categories, "q-fin.GN"), updated="2026-01-01")
    pith.index(paper)
    publish(registry, arxiv, current)
    assert pith.row("resolve", paper.id, code=0)["pith_number"] == current.full_number
    assert len(arxiv.log) == 1


def test_paper_page_that_links_other_papers_first(pith, registry, arxiv):
    paper, related, absent = make_papers(3)
    registry.routes.add("paper_page")
    registry.add(paper)
    registry.add(related)
    registry.put("paper_page", paper, paper_page(
        [*5 * [related.number], absent.number, paper.number]))
    assert pith.row("resolve", paper.id, code=0)["pith_number"] == paper.full_number
    assert registry.paths.count(route_path("bundle", related)) == 1
    assert not arxiv.log


def test_paper_page_gives_an_older_version(pith, registry, paper):
    latest = paper.but(version=2)
    registry.routes.add("paper_page")
    registry.add(paper)
    registry.add(latest)
    registry.put("paper_page", paper, paper_page([latest.number, paper.number]))
    assert pith.row("resolve", paper.versioned_id, code=0)["pith_number"] == paper.full_number


def test_links_to_other_papers_are_bounded_and_no_fault(pith, registry, arxiv):
    paper, *others = make_papers(30)
    registry.routes.add("paper_page")
    for other in others:
        registry.add(other)
    registry.put("paper_page", paper, paper_page(other.number for other in others))
    assert pith.row("resolve", paper.id, code=1)["status"] == "not_found"
    assert len(registry.log) < 12
    publish(registry, arxiv, paper)
    registry.put("paper_page", paper, paper_page(other.number for other in others))
    assert pith.row("resolve", paper.id, code=0)["pith_number"] == paper.full_number


def test_mirror_has_no_paper_page(pith, mirror, arxiv, paper):
    mirror.routes = {"bundle"}
    publish(mirror, arxiv, paper)
    pith("resolve", paper.id, code=0)
    assert route_path("paper_page", paper) not in mirror.paths


def test_unknown_and_deleted_papers_are_not_found(pith, registry, arxiv):
    unknown, deleted = make_papers(2)
    arxiv.delete(deleted)
    for row in pith.rows("resolve", unknown.id, deleted.id, code=1):
        assert row["status"] == "not_found" and not row.get("computed_number")
        assert_mentions(row["error"], "arXiv")


@pytest.mark.parametrize("answer, fact", [
    (oai_error("badArgument"), "badArgument"), (answers.status(429), "429"),
    (answers.status(503, {"Retry-After": "3600"}), "503"), (answers.login_page(), "arXiv"),
    (xml(get_record(make_paper())[:700]), "arXiv"),
], ids=["error-inside-200", "429", "503", "html", "cut"])
def test_arxiv_that_fails_is_a_network_error(pith, registry, arxiv, paper, answer, fact):
    arxiv.always("/oai", answer)
    assert_mentions(pith.row("resolve", "--retries", 0, paper.id, code=5)["error"], fact)
    assert pith.computed(paper.id) == [None]


@pytest.mark.parametrize("answer, wait", [
    (answers.status(429), 0.05), (answers.status(503, {"Retry-After": "1"}), 0.95)],
    ids=["429", "503"])
def test_throttling_is_waited_out(pith, registry, arxiv, paper, answer, wait):
    publish(registry, arxiv, paper)
    arxiv.script("/oai", answer)
    pith("resolve", paper.id, code=0)
    assert gaps(arxiv)[0] >= wait


def test_metadata_of_another_paper_is_not_taken(pith, registry, arxiv):
    paper, other = make_papers(2)
    registry.add(other)
    arxiv.always("/oai", xml(get_record(other)))
    row = pith.row("resolve", "--retries", 0, paper.id)
    assert row["status"] != "ok" and not row.get("computed_number")


@pytest.mark.parametrize("entity", ['"{title}"', 'SYSTEM "{file}"', 'SYSTEM "{url}/entity"'])
def test_entities_from_a_dtd_are_never_expanded(pith, registry, arxiv, paper, entity):
    registry.add(paper)
    declared = entity.format(title=paper.title, url=arxiv.url,
                             file=pith.write("title.txt", paper.title).as_uri())
    data = get_record(paper.but(title="TITLE")).replace(b"TITLE", b"&title;").replace(
        b"<OAI-PMH", f"<!DOCTYPE OAI-PMH [<!ENTITY title {declared}>]><OAI-PMH".encode())
    arxiv.always("/oai", xml(data))
    row = pith.row("resolve", "--retries", 0, paper.id)
    assert row["status"] != "ok" and not row.get("computed_number")
    assert set(arxiv.paths) == {"/oai"}


def test_pace_is_kept_on_one_connection(pith, registry, arxiv):
    papers = make_papers(4)
    publish(registry, arxiv, *papers)
    pith("resolve", "--arxiv-delay", 0.2, *(paper.id for paper in papers), code=0)
    assert min(gaps(arxiv)) > 0.1
    assert arxiv.connections == arxiv.most_at_once == 1


def test_pace_is_kept_across_runs_in_turn_and_at_once(pith, registry, arxiv):
    papers = make_papers(4)
    publish(registry, arxiv, *papers)
    pith.use(arxiv_delay=0.5)
    pith("resolve", papers[0].id, code=0)
    processes = [pith.start("resolve", paper.id) for paper in papers[1:]]
    assert [process.finish().code for process in processes] == [0, 0, 0]
    assert len(arxiv.log) == 4 and min(gaps(arxiv)) > 0.3


def test_default_pace_is_three_seconds(pith, registry, arxiv):
    pith.use(arxiv_delay=None)("resolve", *(paper.id for paper in make_papers(2)), code=1)
    assert gaps(arxiv)[0] > 2.7


def test_long_wait_is_announced_with_the_way_round_it(pith, registry, arxiv):
    pith.write("list.txt", "".join(f"{paper.id}\n" for paper in make_papers(200)))
    process = pith.start("fetch", "--arxiv-delay", 3, "list.txt")
    notice = process.wait_for_error("pith index")
    assert re.search(r"\d+ ?(min|s)", notice)
    assert process.kill().err.count("pith index") == 1


def test_short_list_gets_no_such_notice(pith, registry, arxiv, paper):
    publish(registry, arxiv, paper)
    assert pith("resolve", "--arxiv-delay", 3, paper.id, code=0).err == ""


def test_long_run_leaves_routes_that_keep_missing_until_last(pith, registry, arxiv):
    *papers, unlisted = make_papers(91)
    publish(registry, arxiv, *papers)
    registry.add(unlisted)
    process = pith.start("resolve", "--json", "-")
    for batch in (papers[:60], papers[60:]):
        registry.forget()
        process.send("\n".join(paper.id for paper in batch))
        assert all(paper.number in process.read_line() for paper in batch)
    assert len(registry.log) <= 30 + 6
    registry.always(route_path("paper_page", unlisted),
                    answers.body(paper_page([unlisted.number]), "text/html"))
    assert process.ask(unlisted.id)["status"] == "ok"


def test_papers_that_nobody_has_do_not_condemn_a_route(pith, registry):
    *absent, paper = make_papers(61)
    registry.routes.add("alias_bundle")
    registry.add(paper)
    result = pith.json("resolve", "-j", 1, *(each.id for each in absent), paper.id, code=1)
    assert result.statuses == 60 * ["not_found"] + ["ok"]
