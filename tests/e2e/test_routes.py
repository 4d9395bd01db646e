"""The last ways to a number, and which refusals say nothing of the paper."""

import time

import pytest

from support import answers, assert_mentions, make_paper, make_papers, paper_page, route_path


@pytest.fixture(autouse=True)
def no_retries(pith):
    pith.use(retries=0)


@pytest.mark.parametrize("length", [8, 12, 16])
def test_page_of_a_short_number_links_to_it(pith, registry, length):
    paper, *others = make_papers(9)
    registry.routes = {"bundle", "paper_page"}
    registry.add(paper)
    registry.put("paper_page", paper.number[:8],
                 paper_page(each.number for each in [*others, paper]))
    row = pith.row("resolve", f"pith:{paper.number[:length]}", code=0)
    assert (row["pith_number"], row["matched_by"]) == (paper.full_number, "prefix")
    assert len(registry.log) == 4


@pytest.mark.parametrize("arxiv_id", ["1501.00001", "hep-th/9901001"])
@pytest.mark.parametrize("heading", [
    "<h1>arxiv: {id} · v1 · pith:{short}</h1>",
    '<p>See arXiv:1501.00002.</p><div>arXiv:&nbsp;<a href="/x">{id}v1</a> · pith:{short}</div>',
    "<h1>arxiv:\n {id} · v1</h1>"])
def test_heading_of_the_page_leads_to_arxiv(pith, registry, arxiv, arxiv_id, heading):
    paper = make_paper(id=arxiv_id)
    registry.routes = {"bundle", "paper_page"}
    registry.add(paper)
    arxiv.add(paper)
    registry.put("paper_page", paper.number[:8],
                 heading.format(id=paper.id, short=paper.number[:8]).encode())
    assert pith.row("resolve", f"pith:{paper.number[:8]}", code=0)["arxiv"] == paper.id
    assert pith.json("doctor", f"pith:{paper.number[:12]}", code=0).rows


def test_heading_that_names_another_paper_gives_nothing(pith, registry, arxiv):
    paper, other = make_papers(2)
    registry.add(other)
    arxiv.add(other)
    registry.put("paper_page", paper.number[:8], f"<h1>arxiv: {other.id} · v1</h1>".encode())
    row = pith.row("resolve", f"pith:{paper.number[:8]}", code=1)
    assert row["status"] == "not_found" and not row.keys() & {"arxiv", "computed_number"}
    assert pith.cached() == []


@pytest.mark.parametrize("indexed", [False, True])
def test_number_is_tried_with_an_empty_licence(pith, registry, arxiv, paper, indexed):
    registered = paper.but(license="")
    assert registered.number != paper.number
    registry.routes = {"bundle"}
    registry.add(registered)
    arxiv.add(paper)
    if indexed:
        pith.index(paper.but(updated=time.strftime("%Y-%m-%d", time.gmtime())))
    assert pith.row("resolve", paper.id, code=0)["pith_number"] == registered.full_number
    assert len(arxiv.log) == (not indexed)
    row = pith.row("resolve", "--refresh", paper.id, code=0)
    assert (row["change"], row["stale"]) == ("unchanged", False)


@pytest.mark.parametrize("source", ["registry", "mirror"])
@pytest.mark.parametrize("answer, fact", [
    (answers.status(401), "401"), (answers.status(408), "408"), (answers.status(451), "451"),
    (answers.status(418), "418"),
    (answers.status(403, {"cf-mitigated": "challenge"}, b"<html>"), "challenge"),
], ids=["401", "408", "451", "418", "challenge"])
def test_refusal_is_not_a_miss(pith, request, paper, source, answer, fact):
    request.getfixturevalue(source).always("*", answer)
    assert_mentions(pith.row("resolve", paper.id, code=5)["error"], fact)


@pytest.mark.parametrize("code", [400, 405, 414, 422])
def test_bad_request_is_a_miss_only_at_an_inferred_route(pith, mirror, paper, code):
    mirror.always("*", answers.status(code))
    assert pith.json("resolve", paper.id, paper.number).statuses == ["not_found", "network_error"]


@pytest.mark.parametrize("doi", ["10.5555/ends/", "10.1037//0022-3514.1"])
def test_doi_with_an_empty_segment_is_asked_for(pith, registry, paper, doi):
    registry.add(paper, aliases=[("doi", doi)])
    assert pith.row("resolve", doi, code=0)["matched_by"] == "signed_alias"
    assert registry.paths == [route_path("alias_bundle", doi)]


def test_index_is_advised_only_until_one_is_loaded(pith, registry):
    indexed, absent = make_papers(2)
    commands = [["resolve", absent.id], ["resolve", f"pith:{absent.number[:8]}"],
                ["resolve", "10.5555/absent"], ["doctor", absent.id]]
    for advised in (True, False):
        for command in commands:
            result = pith(*command, code=1)
            assert ("pith index" in result.out + result.err) == advised, result
        pith.index(indexed)


def test_offline_is_not_advised_for_a_paper_that_is_not_cached(pith, registry, paper):
    registry.stop()
    assert "--offline" not in pith("resolve", paper.id, code=5).err
