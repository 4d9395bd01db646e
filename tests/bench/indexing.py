"""The measurements on the computed index: building it, looking up in it, searching it."""

import contextlib
import functools
import json
import random
import shutil
import sqlite3
import textwrap
from pathlib import Path

from support.papers import paper_id

from .corpus import Corpus, title_and_authors, word
from .harness import Command, Cost, Harness, disk_use, emptied, require, warm
from .report import Report, duration, megabytes
from .workload import Bundles

SPAWNS = 500
SEARCHES = 20
REFERENCES = 100
_NOT_CACHED = 1             # The exit code when only a computed number is known.
_JUDGED_FROM = 300000       # A smaller snapshot is over before its sorted runs are merged.


def _reference(seed: int) -> str:
    """An entry in an author-year style, as pdftotext gives it: wrapped, with no indent."""
    title, authors = title_and_authors(seed)
    names = ", ".join(f"{name.split()[-1]}, {name[0]}." for name in authors)
    title = title.replace(r"$\mathrm{", "").replace("}$", "")
    return textwrap.fill(f"{names} (2025). {title}. Journal of {word(seed % 500).title()}, "
                         f"{seed % 90 + 1}(2):{seed % 700 + 1}\u2013{seed % 700 + 12}.", 90)


class Indexing:
    def __init__(self, harness: Harness, report: Report, data: Path, count: int) -> None:
        self._harness = harness
        self._report = report
        self._data = data
        self._count = count
        self._best: dict[int, Cost] = {}

    @functools.cached_property
    def _snapshot(self) -> Corpus:
        return Corpus(self._data, self._count)

    def _cache(self, snapshot: Corpus) -> Path:
        return self._harness.scratch / f"index-{snapshot.count}"

    def _index_pith(self, snapshot: Corpus, watch_heap: bool) -> Cost:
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

    def loaded(self) -> Path:
        """A cache whose index holds the papers of corpus.title_and_authors, from seed 0."""
        if not self._cache(self._snapshot).is_dir():
            self._index_pith(self._snapshot, False)
        return self._cache(self._snapshot)

    def _index_script(self, snapshot: Corpus, _: bool) -> Cost:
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
                    target="under 420 B", met=pith.disk / count < 420)

    def _seconds_a_paper(self, snapshot: Corpus) -> float:
        if snapshot.count not in self._best:
            self._best[snapshot.count], = self._harness.contest(
                functools.partial(self._index_pith, snapshot))
        return self._best[snapshot.count].seconds / snapshot.count

    def scale(self) -> None:
        harness, fewer = self._harness, Corpus(self._data, self._count // 10)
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

    def _full_text(self) -> Path:
        """A database with the same titles and authors in FTS5, merged into one segment."""
        path = emptied(self._harness.scratch / "fts") / "papers.db"
        with contextlib.closing(sqlite3.connect(path)) as db, open(self._snapshot.text) as text:
            db.execute("create virtual table paper using fts5(id unindexed, title, authors)")
            db.executemany("insert into paper values (?, ?, ?)", map(json.loads, text))
            db.execute("insert into paper (paper) values ('optimize')")
            db.commit()
        return path

    def _search(self, work: str, cache: Path, database: Path, *words: str) -> None:
        """pith also finds longer words that start alike; sqlite3 is timed without those."""
        harness = self._harness

        def sqlite(query: str, ending: str) -> Command:
            return [str(shutil.which("sqlite3")), "-readonly", database,
                    f"select * from paper where paper match '{query}' {ending}"]

        harness.run(sqlite(" ".join(f"{each}*" for each in words), ""))
        wanted = {line.partition("|")[0] for line in harness.output.read_text().splitlines()}
        harness.run(harness.pith(cache, "search", "--json", *words))
        found = {row["arxiv"] for row in harness.rows()}
        require(found >= wanted if cache != self.loaded() else found == wanted,
                f"for {' '.join(words)}, pith found {len(found)} papers and sqlite3 {len(wanted)}")
        ours, theirs = harness.spawn_medians(SEARCHES * [[
            harness.pith(cache, "search", "--limit", "20", *words),
            sqlite(" ".join(words), "order by rank limit 20")]])
        self._report.line(f"{work}, {len(found):,} found", duration(ours), "sqlite3",
                          duration(theirs), ratio=ours / theirs, target="at most 1",
                          met=ours <= theirs)

    def search(self, records: int) -> None:
        require(shutil.which("sqlite3"), "the sqlite3 program is not installed")
        harness, cache, database = self._harness, self.loaded(), self._full_text()
        warm(cache)
        surnames = (paper.authors[0].split()[-1].lower() for paper in self._snapshot.sample)
        rare = max(filter(str.isascii, surnames), key=len)
        for words in ([rare], [word(30)], [word(0)], [word(1), word(500)]):
            self._search("search", cache, database, *words)
        both = emptied(harness.scratch / "both")
        for name in ("index.mdb", "search-index.mdb"):
            shutil.copy(cache / name, both)
        harness.run(harness.pith(both, "import", Bundles(self._data, records).root))
        for words in ([rare], [word(0)]):
            self._search("  with records", both, database, *words)

    def references(self) -> None:
        """Of the references, 70% are to papers in the index."""
        harness, cache, rng = self._harness, self.loaded(), random.Random(7)
        seeds = [self._count + key if key % 10 >= 7 else rng.randrange(self._count)
                 for key in range(REFERENCES)]
        path = harness.scratch / "paper.txt"
        path.write_text("\n".join(["References", *sorted(map(_reference, seeds)), ""]))
        wanted = {paper_id(seed) for seed in seeds if seed < self._count}

        def check(watch_heap: bool) -> Cost:
            cost = harness.run(harness.pith(cache, "check", "--offline", "--json", path),
                               watch_heap=watch_heap)
            found = {row["arxiv"] for row in harness.rows() if row.get("arxiv")}
            require(found <= wanted and len(found) >= 0.95 * len(wanted),
                    f"check identified {len(found & wanted)} of {len(wanted)} cited papers, "
                    f"and {len(found - wanted)} others")
            return cost

        warm(cache)
        cost, = harness.contest(check)
        self._report.line(f"a paper's {REFERENCES} references", duration(cost.seconds), "papers",
                          f"{self._count:,}", target="under 1 s", met=cost.seconds < 1)
