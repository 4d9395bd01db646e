"""Damaged, full, read-only and too new caches: a clear error or the right answer, and no other."""

import itertools
import os
import random
import shutil

import pytest

import harm
import support
from harm import MIB, PAGE, answered, cached, contents, ids, lines, numbers, papers, records_file

FIRST_VERSIONS = papers(60)
SECOND_VERSIONS = [paper.but(version=2) for paper in FIRST_VERSIONS[:10]]
STORED = FIRST_VERSIONS + SECOND_VERSIONS
EXTRA = papers(8, 60)
ASKED = {alias: paper for paper in STORED
         for alias in (paper.id, paper.versioned_id, f"pith:{paper.number[:8]}")}


@pytest.fixture(scope="module")
def sound(binary, authority, tmp_path_factory):
    """The bytes of a cache that was filled in several commits, so that it has free pages too."""
    pith = support.Pith(binary, tmp_path_factory.mktemp("sound"), authority.ca)
    for start in range(0, len(STORED), 14):
        harm.store(pith, STORED[start:start + 14])
    return records_file(pith).read_bytes()


@pytest.fixture
def filled(pith, sound):
    install(pith, sound)


def install(pith, data):
    shutil.rmtree(pith.cache, ignore_errors=True)
    pith.write("cache/records.mdb", data)


def assert_fine_or_reported(result):
    assert result.code in (0, 6), result
    assert result.code == 0 or "cache rebuild" in result.err + result.out, result


def assert_right(row, paper):
    assert (row["pith_number"], row["title"], row["authors"], row["version"]) == (
        paper.full_number, paper.title, paper.signed_authors, paper.version), row


def look_up(pith, asked):
    """Asserts that each answer is right or reports damage, and returns whether all were right."""
    result = pith.json("resolve", "-", stdin=lines(asked), timeout=20)
    assert len(result.rows) == len(asked), result
    for row, paper in zip(result.rows, asked.values()):
        if row["status"] == "ok":
            assert_right(row, paper)
        else:
            assert row["status"] == "storage_error" and "cache rebuild" in row["error"], row
    return result.code == 0


def read_everything(pith):
    all_right = look_up(pith, ASKED)
    listing = pith.json("list", timeout=20)
    assert_fine_or_reported(listing)
    if listing.code == 0:
        assert sorted(answered(listing)) == sorted(numbers(STORED))
    shutil.rmtree(pith.directory / "tree", ignore_errors=True)
    exported = pith("export", "tree", timeout=20)
    assert_fine_or_reported(exported)
    for paper in STORED:
        path = pith.directory / f"tree/pith/{paper.number}/bundle.json"
        if exported.code == 0 or path.exists():
            assert path.read_bytes() == harm.encoded(paper)
    check = pith("cache", "check", timeout=20)
    assert_fine_or_reported(check)
    assert check.code == 6 or (all_right and listing.code == exported.code == 0), check


def write_more(pith):
    """Returns the papers that were reported as stored."""
    result = pith.json("import", "-", stdin=harm.json_lines(EXTRA), timeout=20)
    assert_fine_or_reported(result)
    added = [paper for paper in EXTRA if paper.full_number in answered(result)]
    look_up(pith, ASKED | {paper.id: paper for paper in added})
    return added


def rebuild(pith, documents, added=()):
    """Every document that still lies whole in the file must come back, and nothing else."""
    damaged = records_file(pith).read_bytes()
    intact = sum(document in damaged for document in documents)
    result = pith("cache", "rebuild", timeout=20, code=0)
    pith("cache", "check", code=0)
    known = {paper.full_number: paper for paper in [*STORED, *EXTRA]}
    rows = pith.rows("list", code=0)
    for row in rows:
        assert_right(row, known[row["pith_number"]])
    recovered = {row["pith_number"] for row in rows}
    assert len(recovered & set(numbers(STORED))) == intact, result
    assert recovered >= set(numbers(added)), result
    return result


@pytest.fixture
def documents(pith, filled):
    return harm.stored_documents(records_file(pith))


@pytest.mark.parametrize("seed", range(50 if harm.LONG else 3))
@pytest.mark.parametrize("kind", harm.PAGE_DAMAGE)
def test_damaged_page(pith, sound, documents, kind, seed):
    rng = random.Random(f"{kind} {seed}")
    page = harm.choose_page(sound, rng)
    print(f"page {page} of {len(sound) // PAGE}")
    install(pith, harm.damage_page(sound, kind, page, rng))
    read_everything(pith)
    rebuild(pith, documents, write_more(pith))


def test_writer_that_crashes_names_the_file(pith, sound):
    """Sizes within a page, which LMDB trusts when it changes its copy, can overrun the heap."""
    if harm.is_sanitized(pith):
        pytest.skip("the sanitizer stops the overrun itself")
    pages = harm.tree_pages(sound)[2:]
    for seed in range(2000 if harm.LONG else 100):
        rng, data = random.Random(seed), bytearray(sound)
        for page in rng.sample(pages, 3):
            for _ in range(10):
                data[page * PAGE + rng.randrange(16, rng.choice((160, PAGE)))] = rng.randrange(256)
        install(pith, data)
        result = pith("cache", "remove", *ids(rng.sample(FIRST_VERSIONS, 20)), timeout=20)
        assert result.code in (0, 1, 6), (seed, result)
        assert result.code != 6 or "records.mdb" in result.err and "cache rebuild" in result.err


def test_sound_page_in_the_wrong_place_hides_no_record(pith, sound):
    pages = harm.tree_pages(sound)[2:]
    for one, other in zip(pages, pages[1:]):
        install(pith, harm.swapped(sound, one, other))
        look_up(pith, ASKED)


def test_damaged_header_does_not_bring_back_an_earlier_commit(pith, sound):
    """LMDB keeps two headers, and chooses between them by the number of their commit."""
    variants = [harm.swapped(sound, 0, 1)]
    for page, bit in itertools.product((0, 1), range(5)):
        data = bytearray(sound)
        data[page * PAGE + harm.page_header(sound) + 128] ^= 1 << bit
        variants.append(bytes(data))
    for data in variants:
        install(pith, data)
        look_up(pith, ASKED)


@pytest.mark.parametrize("share", [0, 0.0001, 0.02, 0.5, 0.9])
def test_cut_file(pith, sound, documents, share):
    install(pith, sound[:int(len(sound) * share)])
    for command in (["resolve", STORED[0].id], ["show", STORED[0].id], ["list"], ["search", "the"],
                    ["cache", "check"], ["cache", "stats"], ["cache", "remove", STORED[0].id],
                    ["export", "tree"], ["import", pith.write("new.json", harm.encoded(EXTRA[0]))]):
        assert "cache rebuild" in pith(*command, code=6).err
    rebuild(pith, documents)


def test_file_cut_under_a_running_process(pith, filled):
    process = pith.start("resolve", "--json", "-")
    assert process.ask(STORED[20].id)["status"] == "ok"
    os.truncate(records_file(pith), 2 * PAGE)
    row = process.ask(STORED[40].id)
    assert row["status"] == "storage_error" and "cache rebuild" in row["error"]
    assert process.finish().code == 6


def test_damaged_lock_file_is_harmless(pith, filled):
    pith.write("cache/records.mdb-lock", random.Random(1).randbytes(8192))
    assert look_up(pith, ASKED)


def test_rebuild_needs_no_help_from_lmdb(pith, sound, documents):
    install(pith, bytes(2 * PAGE) + sound[2 * PAGE:])
    assert not look_up(pith, ASKED)
    result = rebuild(pith, documents)
    assert harm.mentions(result.out + result.err, len(STORED)), result
    assert look_up(pith, ASKED)


def test_check_finds_and_rebuild_names_a_damaged_document(pith, sound, documents):
    chosen = documents[7]
    install(pith, sound.replace(chosen, chosen[:500] + bytes(8) + chosen[508:]))
    assert "cache rebuild" in pith("cache", "check", code=6).err
    result = rebuild(pith, documents)
    (lost,) = set(numbers(STORED)) - cached(pith)
    said = result.out + result.err
    assert lost.rpartition(":")[2] in said and "removed" in said, result


def test_rebuild_keeps_the_best_copy_and_the_time_of_the_last_check(pith):
    upgraded, rebuilt, lone = papers(3)
    pith.load(*map(support.make_record, (upgraded, lone)), harm.bundle(rebuilt))
    pith.load(harm.bundle(upgraded), support.make_bundle(rebuilt, built_at=harm.LATER))
    before = pith.rows("list")
    pith("cache", "rebuild", code=0)
    assert pith.rows("list") == before


def test_rebuild_does_not_lose_records_whose_key_was_left_out(pith, filled):
    pith("cache", "rebuild", env={"PITH_TRUST_KEYS": None})
    assert look_up(pith, ASKED)


def test_failed_rebuild_keeps_the_damaged_file(pith, sound, documents):
    install(pith, bytes(PAGE) + sound[PAGE:])
    before = contents(pith.cache)
    pith("cache", "rebuild", wrapper=harm.ulimit("-f", len(sound) // 4), code=6)
    assert contents(pith.cache) == before
    rebuild(pith, documents)


@pytest.mark.parametrize("kind", ["cut", "empty", "noise", "pages"])
def test_damaged_index_is_reported_and_stops_no_verified_answer(pith, filled, registry, kind):
    snapshot = lines(support.snapshot_line(paper).rstrip("\n") for paper in papers(200))
    pith("index", "-", stdin=snapshot, code=0)
    index = pith.cache / "index.mdb"
    data = index.read_bytes()
    noise = random.Random(1).randbytes(len(data))
    index.write_bytes({"cut": data[:len(data) // 2], "empty": b"", "noise": noise,
                       "pages": data[:2 * PAGE] + noise[2 * PAGE:]}[kind])
    assert look_up(pith, ASKED)
    result = pith.json("fetch", *ids(harm.publish(registry, EXTRA)), code=0)
    assert answered(result) == numbers(EXTRA)
    assert result.err.count("index --clear") == 1, result
    assert "index" in pith("cache", "check", code=6).err
    pith("index", "--clear", code=0)
    pith("cache", "check", code=0)


@pytest.mark.parametrize("command", ["import", "fetch"])
def test_full_disk_is_reported_and_keeps_what_was_committed(pith, sound, filled, registry, command):
    more = harm.publish(registry, papers(100, 100))
    stdin = harm.json_lines(more) if command == "import" else lines(ids(more))
    limit = harm.ulimit("-f", len(sound) + 16 * PAGE)
    result = pith.json(command, "-", stdin=stdin, wrapper=limit, code=6)
    assert len(result.rows) == len(more), result
    errors = [row["error"] for row in result.rows if row["status"] != "ok"]
    assert errors and all("records.mdb" in error and "full" in error for error in errors), result
    assert cached(pith) == {*numbers(STORED), *answered(result)} - {"storage_error"}
    pith("cache", "check", code=0)
    pith(command, "-", stdin=stdin, code=0)
    assert cached(pith) == set(numbers(STORED + more))


@pytest.mark.parametrize("room", [1, 2, 4])
def test_full_disk_at_creation_leaves_nothing_in_the_way(pith, paper, room):
    pith("import", "-", stdin=harm.encoded(paper), wrapper=harm.ulimit("-f", room * PAGE), code=6)
    harm.store(pith, [paper])
    assert cached(pith) == {paper.full_number}


@pytest.mark.parametrize("lock_file", ["kept", "absent"])
def test_read_only_cache_answers_offline(new_pith, cleanup, lock_file):
    pith, unprivileged = harm.guest(new_pith, cleanup)
    wanted = harm.store(pith, papers(3))
    if lock_file == "absent":
        (pith.cache / "records.mdb-lock").unlink()
    harm.make_read_only(pith.cache)
    before = contents(pith.cache)
    result = pith.json("resolve", "--offline", *ids(wanted), EXTRA[0].id, **unprivileged)
    assert answered(result) == [*numbers(wanted), "not_cached"] and result.code == 1
    for command in (["list"], ["show", wanted[0].id], ["cache", "check"], ["cache", "stats"]):
        pith("--offline", *command, code=0, **unprivileged)
    for command in (["import", "-"], ["cache", "remove", wanted[0].id], ["cache", "rebuild"]):
        result = pith(*command, stdin=harm.encoded(EXTRA[0]), code=6, **unprivileged)
        assert "Permission denied" in result.err and "cache rebuild" not in result.err, result
    assert contents(pith.cache) == before


def test_cache_that_is_a_plain_file_is_a_storage_error(pith, paper):
    pith.write("cache", "notes")
    assert str(pith.cache) in pith("import", "-", stdin=harm.encoded(paper), code=6).err
    assert pith.cache.read_text() == "notes"


@pytest.fixture
def address_space(pith):
    """Makes a wrapper that limits it to so many MiB."""
    if harm.is_sanitized(pith):
        pytest.skip("a sanitizer needs terabytes of address space")
    return lambda size: harm.ulimit("-v", size * MIB)


def test_limited_address_space_is_enough(pith, filled, registry, address_space):
    limit = address_space(256)
    more = harm.publish(registry, papers(100, 100))
    for command in (["resolve", *ASKED], ["fetch", *ids(more)], ["cache", "check"],
                    ["cache", "rebuild"], ["export", "tree"], ["import", "tree"]):
        pith(*command, wrapper=limit, code=0)
    assert cached(pith) == set(numbers(STORED + more))


@pytest.mark.parametrize("size", [16, 24, 32, 48, 64])
def test_too_little_address_space_is_an_error_and_no_crash(pith, filled, address_space, size):
    result = pith("import", "-", stdin=harm.json_lines(EXTRA), wrapper=address_space(size))
    assert result.code == 0 or (result.code == 6 and "memory" in result.err), result
    pith("cache", "check", code=0)


def test_newer_format_is_refused_untouched(pith, filled, registry):
    harm.set_format(records_file(pith), 77)
    harm.publish(registry, EXTRA)
    before = contents(pith.cache)
    for command in (["resolve", STORED[0].id], ["fetch", EXTRA[0].id], ["import", "-"], ["list"],
                    ["export", "tree"], ["cache", "check"], ["cache", "rebuild"],
                    ["cache", "remove", STORED[0].id]):
        result = pith(*command, stdin=harm.encoded(EXTRA[0]), code=6)
        assert harm.mentions(result.err, 77) and "upgrade" in result.err, result
        assert "cache rebuild" not in result.err
        assert contents(pith.cache) == before
