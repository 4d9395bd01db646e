"""An index in format 1 gains its words with no download, and says what it still lacks."""

import fcntl

import pytest

import harm
from support import assert_mentions, make_bundle
from test_upgrade import INDEXED, LAYOUT_0_9, unpack

PAPER = INDEXED[-1]


@pytest.fixture(autouse=True)
def _readable(new_pith):
    runner = new_pith()
    runner.load(make_bundle(PAPER))
    if harm.records_file(runner).read_bytes()[16:24] != LAYOUT_0_9:
        pytest.skip("this LMDB cannot read the files of LMDB 0.9 on x86-64")


def assert_found(pith, **options):
    """Returns what was said on the way."""
    result = pith.json("search", PAPER.title, code=0, **options)
    assert result.rows[0]["computed_number"] == PAPER.full_number
    for title in (PAPER.title, f"{PAPER.title} revisited"):
        row = pith.row("resolve", "--offline", "--title", title, **options)
        assert row["status"] == "not_cached" and PAPER.id in str(row)
    return result.err


def test_first_search_migrates_and_names_what_needs_a_reload(pith, data, arxiv):
    unpack(pith, data)
    assert_mentions(assert_found(pith), len(INDEXED), "journal ref", "withdrawal", "pith index")
    assert assert_found(pith) == "" and not arxiv.log
    assert pith.computed(PAPER.number[:8]) == [PAPER.full_number]
    assert "reload" in pith("cache", "stats", code=0).err
    pith("cache", "check", code=0)


@pytest.mark.parametrize("command", [("search", PAPER.title), ("index", "--clear")])
def test_what_a_killed_migration_left_is_removed(pith, data, command):
    unpack(pith, data)
    left = [pith.cache / name for name in ("index.busy", "index.mdb-rebuilt",
                                           "index.mdb-rebuilt-lock")]
    for path in left:
        path.write_bytes(bytes(5000))
    pith(*command, code=0)
    assert not any(path.exists() for path in left)
    pith("cache", "check", code=0)


def test_reload_adds_the_facts(pith, data):
    unpack(pith, data)
    assert "withdrawn" not in pith.rows("search", PAPER.title)[0]
    pith.index(*INDEXED)
    assert pith.rows("search", PAPER.title)[0]["withdrawn"] is False
    assert "reload" not in pith("cache", "stats", code=0).err


def test_look_up_by_id_migrates_nothing(pith, data):
    unpack(pith, data)
    before = (pith.cache / "index.mdb").read_bytes()
    assert pith.computed(PAPER.id, PAPER.number[:8]) == 2 * [PAPER.full_number]
    assert (pith.cache / "index.mdb").read_bytes() == before


def test_read_only_index_is_scanned(data, new_pith, cleanup):
    pith, unprivileged = harm.guest(new_pith, cleanup)
    unpack(pith, data)
    harm.make_read_only(pith.cache)
    before = harm.contents(pith.cache)
    assert assert_found(pith, **unprivileged) == ""
    assert harm.contents(pith.cache) == before


def test_search_does_not_wait_for_another_migration(pith, data):
    unpack(pith, data)
    with open(pith.cache / "index.busy", "w") as load, open(pith.cache / "index.mdb") as index:
        fcntl.flock(load, fcntl.LOCK_EX)
        fcntl.flock(index, fcntl.LOCK_EX)
        assert assert_found(pith, timeout=20) == ""
