"""Which version or copy answers, where it came from, and the doubts that go with it."""

import json

import pytest

import harm
from support import (answers, assert_mentions, colliding_papers, damage, make_bundle, make_paper,
                     make_record, paper_page, route_path)

DOI = "10.5555/journal.1"
CARDLESS = pytest.mark.parametrize("command", [
    ["resolve", "--json"], ["resolve", "--field", "title"], ["fetch"], ["cite"]], ids=" ".join)


def publish_versions(registry, paper, published, linked):
    """Only the paper's page and the numbers lead to them."""
    registry.routes = {"bundle", "paper_page"}
    for version in published:
        registry.add(paper.but(version=version))
    registry.put("paper_page", paper, paper_page(paper.but(version=v).number for v in linked))


@pytest.mark.parametrize("linked", [(1, 2, 3), (3, 2, 1), (2, 3, 1)], ids=str)
def test_bare_id_gets_the_latest_version_that_the_page_links(pith, registry, paper, linked):
    publish_versions(registry, paper, linked, linked)
    row = pith.row("resolve", paper.id, code=0)
    assert row["version"] == 3
    assert row["origin"] == registry.url + route_path("bundle", paper.but(version=3))


def test_refresh_reads_past_the_cached_version_on_the_page(pith, registry, paper):
    harm.store(pith, [paper])
    publish_versions(registry, paper, (1, 2), (1, 2))
    assert pith.row("resolve", "--refresh", paper.id, code=0)["version"] == 2


def test_refresh_asks_arxiv_when_the_page_links_only_an_old_version(pith, registry, arxiv, paper):
    harm.store(pith, [paper])
    publish_versions(registry, paper, (1, 2), (1,))
    arxiv.add(paper.but(version=2))
    assert pith.row("resolve", "--refresh", paper.id, code=0)["version"] == 2


def test_page_that_links_another_paper_is_a_miss_for_a_short_number_too(pith, registry, paper):
    other = make_paper(1)
    registry.add(other)
    registry.put("paper_page", paper, paper_page([other.number]))
    pith.index(paper)
    assert pith.json("resolve", paper.number[:12], paper.id).statuses == ["not_found"] * 2


@pytest.mark.parametrize("versions", [(2,), (2, 1), (1, 2)], ids=str)
def test_origin_is_the_url_that_gave_the_answer(pith, new_registry, paper, versions):
    mirrors = {version: new_registry() for version in versions}
    for version, mirror in mirrors.items():
        mirror.add(paper.but(version=version))
    pith.index(paper.but(version=3))
    row = pith.use(mirrors=[each.url for each in mirrors.values()]).row("resolve", paper.id)
    assert (row["version"], row["verified"]) == (2, "bundle")
    assert row["origin"] in [mirrors[2].url + route_path("bundle", name)
                             for name in (paper.id, paper.but(version=2))]


def test_short_number_of_another_year_is_sought_and_not_refused(pith, registry, paper):
    harm.store(pith, [paper])
    row = pith.row("resolve", f"pith:2020:{paper.number[:8]}")
    assert row["status"] == "not_found" and registry.log


@pytest.mark.parametrize("year, status", [(2015, "ambiguous"), (2020, "not_cached")])
def test_short_number_fits_only_records_of_its_year(pith, year, status):
    one, _ = harm.store(pith, colliding_papers())
    assert pith.row("resolve", f"pith:{year}:{one.number[:8]}")["status"] == status


def test_publishers_doi_with_a_stale_number_is_found_by_the_papers_id(pith, mirror, paper):
    later = paper.but(version=2)
    pith.index(paper.but(dois=(DOI,)))
    mirror.put("alias_bundle", paper, make_bundle(later))
    row = pith.row("resolve", DOI, code=0)
    assert row["pith_number"] == later.full_number
    assert row["origin"] == mirror.url + route_path("alias_bundle", paper)


def test_id_named_twice_gets_the_same_failure_twice(pith, registry, arxiv, paper):
    arxiv.add(paper)
    first, second = pith.rows("resolve", paper.id, paper.id, code=1)
    assert first == second and first["computed_number"] == paper.full_number


def export_from(pith, document, tree):
    pith.load(document)
    pith("export", tree, code=0)


@pytest.mark.parametrize("earlier", [make_bundle, make_record])
@pytest.mark.parametrize("later", [make_bundle, make_record])
def test_export_never_sets_an_alias_back(pith, new_pith, paper, later, earlier):
    tree = pith.directory / "tree"
    export_from(new_pith(), later(paper.but(version=2)), tree)
    export_from(new_pith(), earlier(paper), tree)
    for alias in (paper.id, paper.doi):
        row = new_pith().use(mirrors=tree.as_uri()).row("resolve", alias, code=0)
        assert row["version"] == 2
    pith.use(mirrors=tree.as_uri())("resolve", paper.full_number, code=0)


def test_export_does_not_give_a_short_number_to_a_second_record(pith, new_pith):
    tree = pith.directory / "tree"
    one, other = colliding_papers()
    export_from(new_pith(), make_bundle(one), tree)
    short = tree / "pith" / one.number[:8] / "bundle.json"
    assert json.loads(short.read_bytes())["pith_number"] == one.full_number
    export_from(new_pith(), make_bundle(other), tree)
    assert not short.exists()


@CARDLESS
def test_title_that_misses_its_hash_is_warned_of(pith, paper, command):
    pith.load(make_bundle(paper, fields={"events.1.payload.graph_snapshot.paper.title": "Other"}))
    assert_mentions(pith(*command, paper.id, code=0).err, "warning", paper.id, "title hash")


@CARDLESS
def test_unsigned_link_from_a_doi_is_noted(pith, paper, command):
    harm.store(pith, [paper])
    pith.index(paper.but(dois=(DOI,)))
    assert_mentions(pith(*command, DOI, code=0).err, DOI, "link", "unsigned")
    assert "link" not in pith(*command, paper.id, code=0).err


@pytest.mark.parametrize("answer, fact", [
    (answers.status(502), "502"),
    (answers.body(damage(make_bundle(make_paper()), "built_at", harm.LATER)), "bundle.json")],
    ids=["unreachable", "forged"])
def test_failed_upgrade_keeps_the_record_and_warns(pith, registry, paper, answer, fact):
    pith.load(make_record(paper))
    registry.always("*", answer)
    result = pith.json("fetch", "--retries", 0, paper.id, code=0)
    assert result.row["verified"] == "record"
    assert_mentions(result.err, "warning", paper.id, fact)


def test_bundle_that_nobody_has_needs_no_warning(pith, registry, paper):
    pith.load(make_record(paper))
    assert "warning" not in pith("fetch", paper.id, code=0).err


@pytest.mark.parametrize("make, options", [(make_record, []), (make_bundle, ["--refresh"])],
                         ids=["upgrade", "refresh"])
def test_better_copy_that_cannot_be_stored_is_a_storage_error(pith, registry, paper, make, options):
    pith.load(make(paper))
    before = pith.rows("list")
    registry.add(paper, built_at=harm.LATER)
    full_disk = harm.ulimit("-f", 2 * harm.PAGE)
    row = pith.row("fetch", *options, paper.id, wrapper=full_disk, code=6)
    assert row["status"] == "storage_error"
    assert pith.rows("list") == before
