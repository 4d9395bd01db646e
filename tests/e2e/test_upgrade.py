"""The files of an earlier release, and of another LMDB, still give everything they hold.

data/pith-0.1.0.tar.gz is what pith 0.1.0 wrote with LMDB 0.9 on x86-64: cache/ after importing
documents() and indexing INDEXED, export/, and list.jsonl, its output for `list --json`.
"""

import fcntl
import json
import struct
import sys
import tarfile

import pytest

import harm
from harm import answered, ids, numbers, records_file
from support import OTHER_KEY, TEST_KEY, assert_mentions, make_bundle, make_paper, make_record

PAPERS = [make_paper(n) for n in range(10)]
INDEXED = [PAPERS[0].but(version=2), *PAPERS[1:], *map(make_paper, range(10, 20))]
FLAGGED = PAPERS[9]
LAYOUT_0_9 = struct.pack("<II", 0xBEEFC0DE, 1)


def documents():
    integrity = "events.1.payload.graph_snapshot.integrity"
    return [*map(make_bundle, [*PAPERS[:6], INDEXED[0]]), make_record(PAPERS[6]),
            make_bundle(PAPERS[7], aliases=[("doi", "10.5555/made.up.7")]),
            make_bundle(PAPERS[8], key=OTHER_KEY),
            make_bundle(FLAGGED, fields={f"{integrity}.summary.critical": 1,
                                         f"{integrity}.clean": False})]


def unpack(pith, data, release="0.1.0"):
    with tarfile.open(data / f"pith-{release}.tar.gz") as archive:
        for member in archive:
            if not member.isdir():
                pith.write(member.name, archive.extractfile(member).read())
    pith.use(trust_keys=[TEST_KEY.base64, OTHER_KEY.base64])


@pytest.fixture
def listed(pith, data):
    """Unpacks the old files, and gives the rows that 0.1.0 printed for them."""
    unpack(pith, data)
    return [json.loads(line) for line in (pith.directory / "list.jsonl").read_text().splitlines()]


@pytest.fixture
def fresh(new_pith):
    """A cache with the same documents, written by this build."""
    runner = new_pith().use(trust_keys=[TEST_KEY.base64, OTHER_KEY.base64])
    runner.load(*documents())
    return runner


@pytest.fixture
def old(pith, listed, fresh):
    if records_file(fresh).read_bytes()[16:24] != LAYOUT_0_9:
        pytest.skip("this LMDB cannot read the files of LMDB 0.9 on x86-64")
    return listed


def facts(rows):
    return [{name: value for name, value in row.items() if name != "checked_at"} for row in rows]


def assert_keeps(rows, listed):
    """Every field that 0.1.0 printed is still there, with its value."""
    assert len(rows) == len(listed) == len(documents())
    for row, before in zip(rows, listed):
        assert row | before == row


def test_old_cache_gives_what_it_gave_and_the_new_facts(pith, old, fresh):
    (pith.cache / "index.mdb").unlink()
    for _ in ("migrating", "migrated"):
        rows = pith.rows("list", code=0)
        assert_keeps(rows, old)
        assert facts(rows) == facts(fresh.rows("list"))
        assert pith.row("cache", "check", code=0)["verified"] == len(old)


def test_old_cache_answers_each_kind_of_alias(pith, old):
    asked = [PAPERS[0].id, PAPERS[0].versioned_id, "10.5555/made.up.7", "10.5555/made.up.1",
             PAPERS[6].full_number, FLAGGED.number[:12]]
    result = pith.json("resolve", "--offline", *asked, code=0)
    assert answered(result) == numbers([INDEXED[0], *(PAPERS[n] for n in (0, 7, 1, 6)), FLAGGED])
    assert result.rows[-1]["integrity"]["critical"] == 1
    assert harm.stored_bytes(pith, PAPERS[2]) == harm.encoded(PAPERS[2])


def test_old_index_opens_whole(pith, old):
    assert pith.computed(*ids(INDEXED[10:])) == numbers(INDEXED[10:])
    assert pith.row("cache", "stats")["index_papers"] == len(INDEXED)
    pith.index(make_paper(20))
    assert pith.computed(*ids(INDEXED[10:])) == numbers(INDEXED[10:])
    pith("cache", "check", code=0)


def test_old_export_is_imported_whole(pith, listed, fresh):
    restored = pith.use(cache=pith.directory / "restored")
    restored("import", "export", code=0)
    assert facts(restored.rows("list")) == facts(fresh.rows("list"))


def test_check_calls_old_summaries_sound_and_writes_nothing(pith, old):
    before = records_file(pith).read_bytes()
    assert pith.row("cache", "check", code=0) == {
        "status": "ok", "verified": len(old), "failed": 0, "untrusted": 0}
    assert records_file(pith).read_bytes() == before


def damage_documents(path):
    data = path.read_bytes()
    for document in harm.stored_documents(path):
        data = data.replace(document, document[:100] + bytes(8) + document[108:])
    path.write_bytes(data)
    return data


def test_first_look_up_migrates_every_summary_once(pith, old):
    """Afterwards no look-up has need of a document, or writes."""
    pith("resolve", FLAGGED.id, code=0)
    data = damage_documents(records_file(pith))
    assert_keeps(pith.rows("list", code=0), old)
    assert records_file(pith).read_bytes() == data


def test_migration_passes_over_damaged_documents(pith, old):
    damage_documents(records_file(pith))
    assert "cache rebuild" in pith("resolve", PAPERS[2].id, code=6).err


def test_look_up_in_an_old_cache_waits_for_no_writer(pith, old):
    before = harm.contents(pith.cache)
    with open(records_file(pith)) as records, open(pith.cache / "index.mdb") as index:
        fcntl.flock(records, fcntl.LOCK_EX)
        fcntl.flock(index, fcntl.LOCK_EX)
        result = pith.json("resolve", FLAGGED.id, timeout=20, code=0)
    assert result.row["integrity"]["critical"] == 1 and result.err == ""
    assert harm.contents(pith.cache) == before


def test_read_only_old_cache_answers(old, data, new_pith, cleanup):
    pith, unprivileged = harm.guest(new_pith, cleanup)
    unpack(pith, data)
    harm.make_read_only(pith.cache)
    before = harm.contents(pith.cache)
    assert_keeps(pith.rows("list", code=0, **unprivileged), old)
    result = pith.json("resolve", "--offline", FLAGGED.id, INDEXED[-1].id, **unprivileged)
    assert result.rows[0]["integrity"]["critical"] == 1 and "warning" not in result.err
    assert result.rows[1]["computed_number"] == INDEXED[-1].full_number
    pith("cache", "check", code=0, **unprivileged)
    assert harm.contents(pith.cache) == before


def test_refresh_compares_with_an_old_summary(pith, old, registry):
    registry.publish(make_bundle(PAPERS[2], built_at=harm.LATER))
    assert pith.row("resolve", "--refresh", PAPERS[2].id, code=0)["change"] == "unchanged"
    pith("cache", "check", code=0)


def test_rebuild_converts_the_file_of_another_lmdb(pith, listed, fresh):
    """If this is LMDB 0.9, the two headers are moved to where 1.0 has them."""
    (pith.cache / "index.mdb").unlink()
    if records_file(fresh).read_bytes()[16:24] == LAYOUT_0_9:
        data = bytearray(records_file(pith).read_bytes())
        for at in (8, 4096 + 8):
            data[at:at + 200] = bytes(8) + data[at:at + 192]
            data[at + 20:at + 24] = (3).to_bytes(4, sys.byteorder)
        records_file(pith).write_bytes(data)
    error = pith("resolve", FLAGGED.id, code=6).err
    assert_mentions(error, "another version of the LMDB library", "convert", "pith cache rebuild")
    assert "damaged" not in error
    assert pith.row("cache", "rebuild", code=0)["lost"] == 0
    assert_keeps(pith.rows("list", code=0), listed)
