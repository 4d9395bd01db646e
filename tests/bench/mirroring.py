"""The measurements on packs and mirrors: disk, export, sync, and importing large bundles."""

import functools
import json
import os
import resource
import shutil
from collections.abc import Iterable
from pathlib import Path

from support import Json, Nginx, encode, make_bundle, make_event, nginx
from support.packs import PackMirror

from .harness import Cost, Harness, disk_use, emptied, require
from .report import Report, duration, megabytes, rate
from .stamping import stamped_lines
from .workload import Bundles, Snapshot, varied_paper

CHANGES = 100
LARGE_BUNDLES = 400
_LARGE_BYTES = 300000
_JUDGED_FROM = 10000    # With fewer records than this, start-up dominates.

METHODS = {
    "mirror": "export --packs of the imported bundles, then again after "
              f"{CHANGES} changes, half of them new records and half with a new DOI.  The index "
              "is that of --papers.  Disk is allocated blocks.",
    "sync": "that mirror into an empty cache, from one nginx worker on the same cores, beside "
            "import of the same records as one pack; then with nothing new, and with "
            f"{CHANGES} new records.  The heap is set beside that for a tenth of the records.",
    "large": f"import of {LARGE_BUNDLES} bundles of 300 KB, on all cores and on one.",
    "carry": "pack, export --packs and sync, once each with the heap being sampled, for "
             "--records and for a tenth of them.  Its bundles are stamped from a template, so "
             "that a million take minutes to make.",
}


def _large_bundle(seed: int) -> bytes:
    """A bundle with many events, each carrying the text of other papers."""
    paper = varied_paper(seed)
    events: list[Json] = []
    size = len(encode(make_bundle(paper)))
    while size < _LARGE_BYTES:
        quoted = [varied_paper(seed + len(events) * 5 + at) for at in range(5)]
        events.append(make_event(paper, "note", {"references": [
            {"id": each.id, "title": each.title, "authors": each.authors, "abstract": each.abstract}
            for each in quoted]}))
        size += len(encode(events[-1]))
    return encode(make_bundle(paper, events=events))


def _child_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Mirroring:
    def __init__(self, harness: Harness, report: Report, data: Path, records: int,
                 papers: int) -> None:
        self._harness = harness
        self._report = report
        self._data = data
        self._count = records
        self._papers = papers
        self._judged = records >= _JUDGED_FROM

    def _folder(self, name: str) -> Path:
        return emptied(self._harness.scratch / name)

    def _pith(self, cache: Path, *arguments: str | Path, watch_heap: bool = False) -> Cost:
        return self._harness.run(self._harness.pith(cache, *arguments), watch_heap=watch_heap)

    def _import(self, cache: Path, documents: Iterable[bytes]) -> None:
        self._pith(cache, "import", self._harness.listing(map(bytes.decode, documents)))

    def _filled(self, name: str, count: int) -> Path:
        cache = self._folder(name)
        self._pith(cache, "import", Bundles(self._data, count).root)
        return cache

    def _check(self, cache: Path, count: int) -> None:
        self._pith(cache, "--json", "list")
        listed = sum(row["verified"] == "bundle" for row in self._harness.rows())
        require(listed == count, f"{cache.name} has {listed} bundles of {count}")

    def _export(self, cache: Path, root: Path, count: int, watch_heap: bool = False) -> Cost:
        cost = self._pith(cache, "--json", "export", "--packs", root, watch_heap=watch_heap)
        added = json.loads(self._harness.output.read_bytes())["documents"]
        require(added == count, f"export added {added} documents of {count}")
        return cost

    def _cold(self, count: int, command: str, source: str | Path, watch_heap: bool) -> Cost:
        """An import or a sync into an empty cache."""
        cache = self._folder("client")
        cost = self._pith(cache, command, source, watch_heap=watch_heap)
        self._check(cache, count)
        return cost

    def _nginx(self, root: Path) -> Nginx:
        require(nginx.NGINX, "needs nginx")
        return Nginx(self._harness.authority, root, self._folder("nginx"))

    def mirror(self) -> None:
        report, count = self._report, self._count
        cache, root = self._filled("lab", count), self._harness.scratch / "mirror"
        first, = self._harness.contest(
            lambda watch_heap: self._export(cache, emptied(root), count, watch_heap))
        packs = PackMirror(root)
        disk, files = disk_use(packs.folder) / count, len(os.listdir(packs.folder))
        report.line("export --packs", rate(count, first.seconds))
        report.line("  peak heap", megabytes(first.heap))
        report.line("  disk for each record", f"{disk:,.0f} B", target="at most 2000 B",
                    met=disk <= 2000)
        report.line("  files", str(files), target="at most 50", met=files <= 50)
        rounds = iter(range(1, 60))

        def update(_: bool) -> Cost:
            turn, half = next(rounds), min(CHANGES // 2, count)
            seeds = [*range(half), *range(count + turn * half, count + (turn + 1) * half)]
            self._import(cache, (encode(make_bundle(
                varied_paper(seed), built_at=f"2026-09-01T00:00:{turn:02}Z",
                aliases=[("doi", f"10.5555/{seed}.{turn}")])) for seed in seeds))
            os.sync()
            return self._export(cache, root, len(seeds))

        later, = self._harness.contest(update)
        ratio = later.seconds / first.seconds
        report.line(f"  after {CHANGES} changes", duration(later.seconds), "the first",
                    duration(first.seconds), ratio=ratio, target="under 0.05" * self._judged,
                    met=ratio < 0.05 if self._judged else None)
        self._pith(cache, "index", Snapshot(self._data, self._papers).lines)
        self._export(cache, root, 0)
        size = sum(path.stat().st_size for path in packs.paths("index")) / self._papers
        require(size > 0, "the index was not exported")
        report.line("  the index, for each paper", f"{size:,.0f} B", target="at most 150 B",
                    met=size <= 150)

    def _sync_traffic(self, root: Path, client: Path, server: Nginx) -> tuple[int, int]:
        """The requests of one sync, and the bytes of the files that they were for."""
        before = len(server.requests())
        self._pith(client, "sync", server.url)
        asked = [target for *_, target in server.requests()[before:]]
        return len(asked), sum((root / target[1:]).stat().st_size for target in asked)

    def sync(self) -> None:
        harness, report, count = self._harness, self._report, self._count
        root, pack = self._folder("mirror"), harness.scratch / "all.pack"
        self._export(self._filled("lab", count // 10), root, count // 10)
        with self._nginx(root) as server:
            small = self._cold(count // 10, "sync", server.url, True)
        cache = self._filled("lab", count)
        self._export(cache, emptied(root), count)
        self._pith(cache, "pack", pack)
        with self._nginx(root) as server:
            ours, imported = harness.contest(
                functools.partial(self._cold, count, "sync", server.url),
                functools.partial(self._cold, count, "import", pack))
            report.speed("cold sync from nginx", count, ours.seconds, "import", imported.seconds,
                         0.9)
            report.growth("  peak heap", megabytes(ours.heap), f"at {count // 10:,}",
                          megabytes(small.heap), ours.heap / max(small.heap, 1),
                          count // 10 >= _JUDGED_FROM)
            client = harness.scratch / "client"
            self._pith(client, "sync", server.url)
            requests, _ = self._sync_traffic(root, client, server)
            report.line("sync with nothing new", f"{requests} request{'s' * (requests != 1)}",
                        target="one", met=requests == 1)
            self._import(cache, (encode(make_bundle(varied_paper(count + at)))
                                 for at in range(CHANGES)))
            self._export(cache, root, CHANGES)
            _, size = self._sync_traffic(root, client, server)
            self._check(client, count + CHANGES)
            report.line(f"sync with {CHANGES} new records", megabytes(size), target="under 1 MB",
                        met=size < 1e6)

    def large(self) -> None:
        require(shutil.which("taskset"), "needs taskset")
        harness, count = self._harness, min(LARGE_BUNDLES, self._count)
        lines = harness.scratch / "large.jsonl"
        lines.write_bytes(b"\n".join(map(_large_bundle, range(count))))
        cores, busy = os.sched_getaffinity(0), [0.0]

        def load(allowed: set[int], watch_heap: bool) -> Cost:
            cache, before = self._folder("client"), _child_cpu()
            cost = harness.run(["taskset", "-c", ",".join(map(str, allowed)),
                                *harness.pith(cache, "import", lines)], watch_heap=watch_heap)
            busy.append((_child_cpu() - before) / cost.seconds)
            self._check(cache, count)
            return cost

        every, one = harness.contest(functools.partial(load, cores),
                                     functools.partial(load, {min(cores)}))
        self._report.speed("import of 300 KB bundles", count, every.seconds, "one core",
                           one.seconds, round(0.75 * min(len(cores), 8), 2))
        self._report.line("  cores busy", f"{max(busy):.1f} of {len(cores)}")
        self._report.line("  peak heap", megabytes(every.heap))

    def _carry_costs(self, count: int) -> list[Cost]:
        harness, cache, root = self._harness, self._folder("lab"), self._folder("mirror")
        pack = harness.scratch / "all.pack"
        with stamped_lines(harness.scratch / "pipe", count) as pipe:
            self._pith(cache, "import", pipe)
        os.sync()
        packed = self._pith(cache, "--json", "pack", pack, watch_heap=True)
        require(json.loads(harness.output.read_bytes())["documents"] == count, "the pack is short")
        pack.unlink()
        exported = self._export(cache, root, count, True)
        emptied(cache)
        with self._nginx(root) as server:
            return [packed, exported, self._cold(count, "sync", server.url, True)]

    def carry(self) -> None:
        count, fewer = self._count, self._count // 10
        against, judged = f"at {fewer:,}", fewer >= _JUDGED_FROM
        for work, small, large in zip(("pack", "export --packs", "sync"), self._carry_costs(fewer),
                                      self._carry_costs(count)):
            ours, theirs = large.seconds / count, small.seconds / fewer
            self._report.line(f"{work} of {count:,}", duration(large.seconds), against,
                              duration(small.seconds))
            self._report.growth("  time for each record", duration(ours), against,
                                duration(theirs), ours / theirs, judged)
            self._report.growth("  peak heap", megabytes(large.heap), against,
                                megabytes(small.heap), large.heap / max(small.heap, 1), judged)
