"""The files that pith 0.2.0 wrote still give everything they hold.

data/pith-0.2.0.tar.gz is from commit a3c130d, with LMDB 0.9 on x86-64:

    cache/          after importing documents(), indexing INDEXED, and asking catalogs about
                    LINKED_DOI, RETRACTED_DOI, LINKED_TITLE and a DOI that they did not know
    paper.pack      `pack` of that cache
    mirror/         `export --packs`, run once before the last document came and once after
    list.jsonl      its output for `list --json`
"""

import json

import pytest

import harm
from harm import answered, ids, numbers, records_file
from support import make_bundle, make_paper
from test_upgrade import INDEXED, LAYOUT_0_9, PAPERS, documents, unpack

LINKED_DOI, RETRACTED_DOI = "10.5555/linked.3", "10.5555/retracted.4"
LINKED_TITLE = make_paper(30).title
# What says when a record was confirmed, or where this run found it, and not what it is.
CIRCUMSTANCES = ("checked_at", "origin")


@pytest.fixture
def listed(pith, data):
    """Unpacks the old files, and gives the rows that 0.2.0 printed for them."""
    unpack(pith, data, "0.2.0")
    return [json.loads(line) for line in (pith.directory / "list.jsonl").read_text().splitlines()]


@pytest.fixture
def old(listed, new_pith):
    fresh = new_pith()
    fresh.load(documents()[0])
    if records_file(fresh).read_bytes()[16:24] != LAYOUT_0_9:
        pytest.skip("this LMDB cannot read the files of LMDB 0.9 on x86-64")
    return listed


def assert_keeps(rows, listed, but=()):
    assert len(rows) == len(listed) == len(documents())
    for row, before in zip(rows, listed):
        kept = {name: before[name] for name in before.keys() - {*CIRCUMSTANCES, *but}}
        assert row | kept == row


def assert_index_is_whole(pith):
    assert pith.computed(*ids(INDEXED[10:])) == numbers(INDEXED[10:])
    assert pith.row("cache", "stats")["index_papers"] == len(INDEXED)
    found = pith.rows("search", *INDEXED[-1].title.split(), code=0)
    assert [row["arxiv"] for row in found] == [INDEXED[-1].id]


def assert_links_are_kept(pith, **options):
    result = pith.json("resolve", "--offline", LINKED_DOI, code=0, **options)
    assert answered(result) == numbers([PAPERS[3]]) and result.row["via"] == "openalex"
    row = pith.row("resolve", "--offline", "--title", LINKED_TITLE, **options)
    assert make_paper(30).id in json.dumps(row)


def test_cache_gives_what_it_gave(pith, old):
    assert_keeps(pith.rows("list", code=0), old)
    assert pith.row("cache", "check", code=0)["verified"] == len(old)
    assert harm.stored_bytes(pith, PAPERS[2]) == harm.encoded(PAPERS[2])


def test_index_opens_whole(pith, old):
    assert_index_is_whole(pith)
    assert_links_are_kept(pith)


def test_retraction_is_kept(pith, old):
    pith.write("refs.bib", f"@article{{key, doi = {{{RETRACTED_DOI}}}}}")
    problems = pith.row("check", "--offline", "refs.bib")["problems"]
    assert "retracted" in [problem["kind"] for problem in problems]


def test_both_files_take_more(pith, old):
    more = make_paper(20)
    pith.load(make_bundle(more))
    pith.index(more)
    assert pith.cached() == sorted([more.full_number, *(row["pith_number"] for row in old)])
    assert pith.computed(*ids(INDEXED[10:])) == numbers(INDEXED[10:])
    assert_links_are_kept(pith)
    pith("cache", "check", code=0)


def test_read_only_cache_answers(old, data, new_pith, cleanup):
    pith, unprivileged = harm.guest(new_pith, cleanup)
    unpack(pith, data, "0.2.0")
    harm.make_read_only(pith.cache)
    before = harm.contents(pith.cache)
    assert_keeps(pith.rows("list", code=0, **unprivileged), old)
    assert_links_are_kept(pith, **unprivileged)
    for paper in (PAPERS[2], INDEXED[-1]):
        row = pith.row("search", *paper.title.split(), code=0, **unprivileged)
        assert row["arxiv"] == paper.id
    assert harm.contents(pith.cache) == before


def test_pack_is_imported_whole(pith, listed):
    pith.use(cache=pith.directory / "restored")
    pith("import", "paper.pack", code=0)
    from_index = ("publisher_dois", "journal_ref", "withdrawn", "latest_known_version")
    assert_keeps(pith.rows("list", code=0), listed, but=from_index)


def test_mirror_is_synced_whole(pith, listed):
    pith.use(cache=pith.directory / "restored")
    pith("sync", "--index", "mirror", code=0)
    assert_keeps(pith.rows("list", code=0), listed)
    assert_index_is_whole(pith)
    assert_links_are_kept(pith)


def test_export_carries_on_in_the_mirror(pith, old):
    more = make_paper(20)
    pith.load(make_bundle(more))
    pith("export", "--packs", "mirror", code=0)
    wanted = pith.cached()
    pith.use(cache=pith.directory / "restored")
    pith("sync", "--index", "mirror", code=0)
    assert pith.cached() == wanted and more.full_number in wanted
    assert_index_is_whole(pith)
