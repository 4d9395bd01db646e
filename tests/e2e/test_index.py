"""`index FILE`, and what the computed index does for a look-up."""

import gzip
import json
import time

import pytest

from support import (answers, assert_mentions, colliding_papers, make_bundle, make_paper,
                     make_papers, route_path, snapshot_line)

DOI = "10.5555/made-up.1"
PAPERS = make_papers(20)
SNAPSHOT = "".join(map(snapshot_line, PAPERS)).encode()
HALF = len(SNAPSHOT) // 2


def assert_indexed(pith, papers):
    assert pith.computed(*(each.id for each in papers)) == [each.full_number for each in papers]


@pytest.mark.parametrize("data", [
    SNAPSHOT, gzip.compress(SNAPSHOT),
    gzip.compress(SNAPSHOT[:HALF]) + gzip.compress(SNAPSHOT[HALF:]),
    b"\xef\xbb\xbf" + SNAPSHOT.replace(b"}\n", b"}\r\n\r\n").rstrip(),
], ids=["plain", "gzip", "gzip-members", "bom-crlf"])
@pytest.mark.parametrize("name", ["snapshot", "-"])
def test_snapshot_is_read_by_content(pith, data, name):
    pith.write("snapshot", data)
    result = pith("index", name, stdin=data if name == "-" else b"", code=0)
    assert_mentions(result.out + result.err, len(PAPERS))
    assert "\r" not in result.err and "\x1b" not in result.err
    assert_indexed(pith, PAPERS)


def test_optional_fields_may_be_absent(pith, paper):
    line = json.loads(snapshot_line(paper))
    needed = ("id", "title", "abstract", "categories", "license", "versions")
    pith("index", "-", stdin=json.dumps({name: line[name] for name in needed}), code=0)
    assert_indexed(pith, [paper])


def test_bad_lines_are_reported_by_number_and_skipped(pith):
    one, bad, two = PAPERS[:3]
    pith.write("snap", "".join([
        snapshot_line(one), snapshot_line(bad)[:200] + "\n", "[]\n", snapshot_line(bad, id="15.1"),
        snapshot_line(bad, versions=[]), snapshot_line(bad, title=None),
        snapshot_line(bad, versions=[{"version": "v1", "created": "spring"}]), snapshot_line(two)]))
    errors = pith("index", "snap").err
    assert [line for line in range(1, 9) if f"snap:{line}:" in errors] == [2, 3, 4, 5, 6, 7]
    assert pith.computed(one.id, bad.id, two.id) == [one.full_number, None, two.full_number]


def test_cut_gzip_is_an_error_that_keeps_what_was_read(pith):
    result = pith("index", pith.write("cut.gz", gzip.compress(SNAPSHOT)[:-400]))
    assert result.code != 0 and "cut.gz" in result.err
    assert_indexed(pith, PAPERS[:10])


@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04\0\0", b"1501.00001\n"],
                         ids=["missing", "empty", "zip", "list"])
def test_file_with_no_papers_is_an_error(pith, content):
    if content is not None:
        pith.write("wrong-file", content)
    result = pith("index", "wrong-file")
    assert result.code != 0 and "wrong-file" in result.err


def test_progress_is_drawn_on_a_terminal(pith):
    path = pith.write("snapshot", "".join(
        snapshot_line(PAPERS[0], id=f"1501.{serial:05}") for serial in range(1, 3001)))
    assert "\r" in pith.on_terminal("index", path, code=0).replace("\r\n", "\n")


def test_again_updates_and_an_older_snapshot_undoes_nothing(pith):
    old, kept = make_paper(dois=("10.5555/old",)), PAPERS[1]
    new = old.but(categories=("q-fin.GN",), dois=(DOI,), updated="2026-01-01")
    pith.index(old, kept)
    for paper in (new, old):
        pith.index(paper)
        assert_indexed(pith, [new, kept])
        assert pith.computed(DOI, new.number[:8], "10.5555/old", old.number[:8]) == [
            new.full_number, new.full_number, None, None]


def test_undated_older_version_undoes_nothing(pith, paper):
    newer = paper.but(version=2)
    for each in (newer, paper):
        pith("index", "-", stdin=snapshot_line(each, update_date=None), code=0)
    assert_indexed(pith, [newer])


def test_clear_empties_the_index_and_spares_verified_records(pith):
    pith("index", "--clear", code=0)
    pith.index(*PAPERS)
    pith.load(make_bundle(PAPERS[0]))
    pith("index", "--clear", code=0)
    assert pith.computed(PAPERS[1].id) == [None]
    assert pith.cached() == [PAPERS[0].full_number]


def test_computed_number_is_never_shown_as_verified(pith):
    paper = make_paper(version=2, dois=(DOI, "10.5555/Erratum"))
    pith.index(paper)
    for row in pith.rows("resolve", "--offline", *paper.aliases, paper.number, *paper.dois, code=1):
        assert (row["status"], row["computed_number"]) == ("not_cached", paper.full_number)
        assert not any(row.get(name) for name in ("pith_number", "verified", "title", "authors"))
    result = pith("resolve", paper.id, code=1)
    assert not result.out
    assert_mentions(result.err, paper.number, "computed")
    assert pith("resolve", "--field", "pith_number", paper.id).lines == [""]
    assert pith.computed(f"{paper.id}v1") == [None]
    assert not [row for row in pith.rows("list") if row["status"] == "ok"]


def test_paper_in_todays_index_costs_one_request(pith, registry, arxiv):
    papers = [*PAPERS[:4], PAPERS[4].but(dois=(DOI,))]
    pith.index(*papers, PAPERS[5].but(updated=time.strftime("%Y-%m-%d", time.gmtime())))
    for paper in papers:
        registry.add(paper)
    rows = pith.rows("resolve", papers[0].id, papers[1].versioned_id, papers[2].doi,
                     papers[3].number[:8], DOI, code=0)
    assert [row["pith_number"] for row in rows] == [paper.full_number for paper in papers]
    assert [row["matched_by"] for row in rows] == 3 * ["record"] + ["prefix", "arxiv_metadata"]
    assert not any(row.get("computed_number") for row in rows)
    assert sorted(registry.paths) == sorted(route_path("bundle", paper) for paper in papers)
    assert not arxiv.log


def test_link_from_a_publishers_doi_is_said_to_be_unsigned(pith):
    paper = make_paper(dois=(DOI,))
    pith.index(paper)
    pith.load(make_bundle(paper))
    assert pith.row("resolve", DOI, code=0)["matched_by"] == "arxiv_metadata"
    result = pith("resolve", DOI, code=0)
    assert_mentions(result.out + result.err, "arXiv", "unsigned")


def test_signed_doi_beats_the_index(pith):
    signed, claimed = PAPERS[0], PAPERS[1].but(dois=(DOI,))
    pith.index(signed.but(dois=(DOI,)))
    pith.load(make_bundle(signed, aliases=[("doi", DOI)]), make_bundle(claimed))
    assert pith.row("resolve", DOI, code=0)["matched_by"] == "signed_alias"


@pytest.mark.parametrize("options", [[], ["--offline"]])
def test_unknown_publishers_doi_points_to_the_index(pith, registry, arxiv, options):
    assert_mentions(pith.row("resolve", *options, DOI, code=1)["error"], "pith index")
    assert not arxiv.log


@pytest.mark.parametrize("alias, route", [
    (PAPERS[0].id, "alias_bundle"), (PAPERS[0].id, "paper_page"), (DOI, "paper_page")])
def test_other_steps_run_if_the_registry_lacks_the_computed_number(pith, registry, paper, alias,
                                                                   route):
    pith.index(paper.but(categories=("q-fin.GN",), dois=(DOI,)))
    registry.routes = {"bundle", route}
    registry.add(paper)
    assert pith.row("resolve", alias, code=0)["pith_number"] == paper.full_number


def test_index_does_not_excuse_the_wrong_bundle(pith, registry):
    paper = make_paper(dois=(DOI,))
    pith.index(paper)
    registry.always("*.json", answers.body(make_bundle(PAPERS[1])))
    assert pith.json("resolve", paper.id, DOI, code=4).statuses == ["rejected", "rejected"]


def test_computed_numbers_count_towards_ambiguity(pith):
    papers = [paper.but(dois=(DOI,)) for paper in colliding_papers()]
    pith.index(*papers)
    for _ in range(2):
        for row in pith.rows("resolve", papers[0].number[:8], DOI, code=3):
            assert sorted(row["candidates"]) == sorted(paper.full_number for paper in papers)
        pith.load(make_bundle(papers[0]))
    pith("resolve", papers[0].number[:12], code=0)


def test_later_version_in_the_index_is_noted(pith, paper):
    pith.load(make_bundle(paper))
    pith.index(paper.but(version=3))
    for row in pith.rows("resolve", paper.id, paper.number, code=0):
        assert (row["version"], row["latest_known_version"]) == (1, 3)
    result = pith("resolve", paper.id)
    assert "v3" in result.out + result.err


@pytest.mark.parametrize("published, version", [(True, 2), (False, 1)])
def test_later_version_is_sought_before_a_mirrors_older_one(pith, registry, mirror, paper,
                                                            published, version):
    later = paper.but(version=2)
    pith.index(later)
    mirror.add(paper)
    if published:
        registry.add(later)
    assert pith.row("resolve", paper.id, code=0)["version"] == version
