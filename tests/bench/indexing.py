"""The measurements on the computed index: building it, looking up in it, searching it."""

import functools
import random
from pathlib import Path

from .harness import Cost, Harness, disk_use, emptied, require, warm
from .report import Report, duration, megabytes
from .workload import Snapshot

SPAWNS = 500
COMMON_WORD = "soliton"     # In about one title in forty, and part of no other word.
_NOT_CACHED = 1             # The exit code when only a computed number is known.
_JUDGED_FROM = 300000       # A smaller snapshot is over before its sorted runs are merged.


class Indexing:
    def __init__(self, harness: Harness, report: Report, data: Path, count: int) -> None:
        self._harness = harness
        self._report = report
        self._data = data
        self._count = count
        self._best: dict[int, Cost] = {}

    @functools.cached_property
    def _snapshot(self) -> Snapshot:
        return Snapshot(self._data, self._count)

    def _cache(self, snapshot: Snapshot) -> Path:
        return self._harness.scratch / f"index-{snapshot.count}"

    def _index_pith(self, snapshot: Snapshot, watch_heap: bool) -> Cost:
        """Builds an index from nothing, then asks it for a sample, by id and by DOI."""
        harness, cache = self._harness, emptied(self._cache(snapshot))
        cost = harness.run(harness.pith(cache, "index", snapshot.lines), watch_heap=watch_heap)
        cost.disk = disk_use(cache)
        asked = {alias: paper.full_number for paper in snapshot.sample
                 for alias in (paper.id, *paper.dois)}
        harness.run(harness.pith(cache, "resolve", "--offline", "--json", "-"),
                    harness.listing(asked), _NOT_CACHED)
        require({row["input"]: row.get("computed_number") for row in harness.rows()} == asked,
                "pith's index gives wrong numbers, or lacks papers")
        return cost

    def _index_script(self, snapshot: Snapshot, _: bool) -> Cost:
        harness, cache = self._harness, emptied(self._harness.scratch / "script")
        cost = harness.run(harness.script(cache, "index", snapshot.lines))
        cost.disk = disk_use(cache)
        last = snapshot.sample[0]
        require(harness.script_query(cache, "select count(*) from paper") == snapshot.count
                and harness.script_query(cache, "select number from paper where id = ?", last.id)
                == last.number, "the script's index gives wrong numbers, or lacks papers")
        return cost

    def index(self) -> None:
        report, count = self._report, self._count
        pith, script = self._harness.contest(functools.partial(self._index_pith, self._snapshot),
                                             functools.partial(self._index_script, self._snapshot))
        self._best[count] = pith
        report.speed("index", count, pith.seconds, "script", script.seconds, 2)
        report.line("  peak heap", megabytes(pith.heap), target="under 256 MB",
                    met=pith.heap < 256e6)
        report.line("  disk for each paper", f"{pith.disk / count:,.0f} B", "script",
                    f"{script.disk / count:,.0f} B", ratio=pith.disk / script.disk,
                    target="at most 500 B", met=pith.disk / count <= 500)

    def _seconds_a_paper(self, snapshot: Snapshot) -> float:
        if snapshot.count not in self._best:
            self._best[snapshot.count], = self._harness.contest(
                functools.partial(self._index_pith, snapshot))
        return self._best[snapshot.count].seconds / snapshot.count

    def scale(self) -> None:
        harness, fewer = self._harness, Snapshot(self._data, self._count // 10)
        against = f"at {fewer.count:,}"
        large, small = map(self._seconds_a_paper, (self._snapshot, fewer))
        self._report.growth("index, time for each paper", duration(large), against,
                            duration(small), large / small, fewer.count >= _JUDGED_FROM)
        for each in (self._snapshot, fewer):
            warm(self._cache(each))
        rng = random.Random(3)
        large, small = harness.spawn_medians(
            ([harness.pith(self._cache(each), "resolve", "--offline", rng.choice(each.sample).id)
              for each in (self._snapshot, fewer)] for _ in range(SPAWNS)), _NOT_CACHED)
        self._report.growth("one look-up in the index", duration(large), against, duration(small),
                            large / small, True)

    def _search(self, word: str, found: dict[str, list[str]], who: str, watch_heap: bool) -> Cost:
        """Searches, and notes in `found` the ids that came out."""
        harness = self._harness
        if who == "grep":
            cost = harness.run(["grep", "-i", word, self._snapshot.text])
            found[who] = [line.split("\t")[0] for line in harness.output.read_text().splitlines()]
        else:
            cost = harness.run(harness.pith(self._cache(self._snapshot), "search", "--json", word),
                               watch_heap=watch_heap)
            found[who] = sorted(row["arxiv"] for row in harness.rows())
        return cost

    def search(self) -> None:
        if self._count not in self._best:
            self._index_pith(self._snapshot, False)
        surnames = (paper.authors[0].split()[-1].lower() for paper in self._snapshot.sample)
        for word in (max(surnames, key=len), COMMON_WORD):
            found: dict[str, list[str]] = {}
            pith, grep = self._harness.contest(*(
                functools.partial(self._search, word, found, who) for who in ("pith", "grep")))
            require(found["pith"] == found["grep"], f"for {word}, pith found "
                    f"{len(found['pith'])} papers and grep {len(found['grep'])}")
            self._report.line(f"search, {len(found['grep']):,} found", duration(pith.seconds),
                              "grep -i", duration(grep.seconds), ratio=pith.seconds / grep.seconds)
