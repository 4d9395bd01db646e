"""Kills at random moments, and many processes on one cache."""

import base64
import concurrent.futures
import json
import random
import shutil
import signal
import threading
import time

import harm
import support
from harm import answered, cached, ids, lines, numbers, papers


def reported(result):
    """The numbers in the whole rows that a killed run had printed."""
    rows = map(json.loads, result.stdout.split(b"\n")[:-1])
    return {row["pith_number"] for row in rows if row["status"] == "ok"}


def write_command(pith, kind, batch):
    if kind == "import":
        return ["import", "--json", pith.write("batch.jsonl", harm.json_lines(batch))]
    if kind == "fetch":
        return ["fetch", "--json", "--jobs", 4, *ids(batch)]
    return ["cache", "rebuild"]


def test_kills_lose_no_committed_record(pith, registry):
    """Only runs that were still going when the signal came are counted."""
    pool = harm.publish(registry, papers(200))
    kinds = ["import", "fetch", "rebuild"]
    duration = {kind: pith(*write_command(pith, kind, pool[n * 40:][:40]), code=0).seconds
                for n, kind in enumerate(kinds)}
    rng = random.Random(1)
    committed, kills = set(numbers(pool)), 0
    while kills < (200 if harm.LONG else 12):
        if len(committed) == len(pool):
            shutil.rmtree(pith.cache)
            committed = set()
        kind = rng.choice(kinds)
        batch = [paper for paper in pool if paper.full_number not in committed][:40]
        process = pith.start(*write_command(pith, kind, batch))
        time.sleep(rng.uniform(0, duration[kind]))
        result = process.kill()
        assert result.code in (0, -signal.SIGKILL), result
        kills += result.code != 0
        duration[kind] *= 1.1 if result.code else 0.8
        now = cached(pith)
        assert now >= committed | (set() if kind == "rebuild" else reported(result)), result
        pith("cache", "check", code=0)
        committed = now
    assert answered(pith.json("fetch", *ids(pool), code=0)) == numbers(pool)


def test_killed_export_leaves_only_whole_files(pith, new_pith):
    wanted = harm.store(pith, papers(100))
    tree = pith.directory / "tree"
    for paper in sorted(wanted, key=lambda each: each.digest)[10::30]:
        process = pith.start("export", tree)
        while process.popen.poll() is None and not (tree / "pith" / paper.number).exists():
            time.sleep(0.001)
        process.kill()
        whole = set(map(harm.encoded, wanted))
        assert all(path.read_bytes() in whole for path in tree.rglob("bundle.json"))
    pith("export", tree, code=0)
    restored = new_pith()
    restored("import", tree, code=0)
    assert cached(restored) == set(numbers(wanted))


def heavy_bundle(paper):
    """About 300 KB that does not compress."""
    ballast = base64.b64encode(random.Random(paper.id).randbytes(300_000)).decode()
    return support.encode(support.make_bundle(paper, fields={"ballast": ballast}))


def test_eight_writers_and_eight_readers_while_the_map_grows(pith):
    """The file grows to more than twice the room that a process maps beyond it at first."""
    first, *rest = everything = papers(129)
    committed = harm.store(pith, [first])
    documents = {paper: heavy_bundle(paper) for paper in rest}
    finished = threading.Event()

    def write(share):
        process = pith.start("import", "--json", "-")
        process.popen.stdin.write(b"".join(documents[paper] + b"\n" for paper in share[:8]))
        for paper in share[8:]:
            pith("import", "-", stdin=documents[paper], code=0)
            committed.append(paper)
        assert answered(process.finish()) == numbers(share[:8])
        committed.extend(share[:8])

    def read(process):
        while not finished.wait(0.005):
            paper = random.choice(committed)
            assert process.ask(paper.id).get("title") == paper.title
        assert [process.ask(paper.id).get("pith_number") for paper in rest] == numbers(rest)

    readers = [pith.start("resolve", "--json", "-") for _ in range(8)]
    assert all(process.ask(first.id)["status"] == "ok" for process in readers)
    with concurrent.futures.ThreadPoolExecutor(16) as threads:
        reading = [threads.submit(read, process) for process in readers]
        writing = [threads.submit(write, rest[n::8]) for n in range(8)]
        concurrent.futures.wait(writing)
        finished.set()
    for task in writing + reading:
        task.result()
    assert harm.records_file(pith).stat().st_size > 32 * harm.MIB
    assert cached(pith) == set(numbers(everything))
    pith("cache", "check", code=0)


def test_processes_race_to_create_the_cache(pith):
    wanted = papers(8)
    files = [pith.write(f"{paper.id}.json", harm.encoded(paper)) for paper in wanted]
    for _ in range(3):
        shutil.rmtree(pith.cache, ignore_errors=True)
        pairs = [(pith.start("import", path), pith.start("resolve", "--json", paper.id))
                 for path, paper in zip(files, wanted)]
        for writer, reader in pairs:
            assert writer.finish().code == 0, writer.result
            assert reader.finish().row["status"] in ("ok", "not_cached"), reader.result
        assert cached(pith) == set(numbers(wanted))


def test_latest_build_wins_whoever_writes_last(pith, paper):
    times = [f"2026-08-{day}T00:00:00Z" for day in range(28, 20, -1)]
    files = [pith.write(f"{n}.json", support.make_bundle(paper, built_at=built_at))
             for n, built_at in enumerate(times)]
    for process in [pith.start("import", path) for path in files]:
        assert process.finish().code == 0, process.result
    assert pith.row("resolve", paper.id)["built_at"] == times[0]


def test_rebuild_loses_nothing_that_is_written_meanwhile(pith):
    wanted = papers(120)
    harm.store(pith, wanted[:100])
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        writing = threads.map(lambda paper: harm.store(pith, [paper]), wanted[100:])
        for _ in range(3):
            pith("cache", "rebuild", code=0)
        list(writing)
    assert cached(pith) == set(numbers(wanted))


def test_more_readers_than_lmdb_has_slots_by_default(pith, paper):
    harm.store(pith, [paper])
    readers = [pith.start("resolve", "--json", "-") for _ in range(130)]
    assert all(process.ask(paper.id)["status"] == "ok" for process in readers)
    for process in readers:
        process.kill()
    wanted = harm.store(pith, papers(3))
    assert answered(pith.json("resolve", "-", stdin=lines(ids(wanted)))) == numbers(wanted)
