"""Counts of the requests that a look-up and a refresh make, with only the confirmed routes."""

import datetime
import functools
import multiprocessing
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from support import (Arxiv, Nginx, Paper, encode, make_bundle, nginx, paper_page, route_path,
                     snapshot_line)

from .harness import Command, Harness, emptied, require
from .report import Report, duration
from .workload import batches, kept, varied_paper

COLD_IDS = 100
FIRST_TRIALS = 100      # A first run has this many under way before it learns which routes exist.
INTERRUPTED_PAPERS, INTERRUPTED_RATE = 300, 100
CHANGES_A_DAY, RECORDS_A_PAGE = 2500, 1300
REVISED_ONE_IN = 1000
REGISTRY_SECONDS, ARXIV_SECONDS = 0.1, 3
METHOD = ("requests, from the logs of an nginx with only the confirmed routes and of a mock of "
          "arXiv, with the rate limits off.  Each cold id is a run of its own, after a first one "
          "that finds which routes exist.  The refresh is of a cache and an index dated yesterday; "
          f"{CHANGES_A_DAY:,} papers have changed at arXiv since, among them one in "
          f"{REVISED_ONE_IN:,} of those cached.  Its time at the real limits is computed from the "
          f"counts.  The interrupted runs are of {INTERRUPTED_PAPERS} papers at --rate "
          f"{INTERRUPTED_RATE}, each stopped after 40% of its rows.")


def _day(ago: int) -> str:
    return str(datetime.datetime.now(datetime.timezone.utc).date() - datetime.timedelta(ago))


def _revised(paper: Paper) -> Paper:
    return paper.but(version=paper.version + 1, updated=_day(0))


def _put(root: Path, route: str, paper: Paper, content: bytes) -> None:
    path = root / route_path(route, paper).lstrip("/")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _publish(folder: Path, seeds: range) -> None:
    """Writes today's registry, and yesterday's bundles as JSON Lines."""
    with open(folder / "yesterday" / f"{seeds.start:08}.jsonl", "wb") as yesterday:
        for seed in seeds:
            paper = varied_paper(seed)
            bundle = encode(make_bundle(paper, built_at=f"{_day(1)}T00:00:00Z"))
            yesterday.write(bundle + b"\n")
            _put(folder / "registry", "bundle", paper, bundle)
            if seed % REVISED_ONE_IN == REVISED_ONE_IN - 1:
                paper = _revised(paper)
                _put(folder / "registry", "bundle", paper, encode(make_bundle(paper)))
            _put(folder / "registry", "paper_page", paper, paper_page([paper.number]))


def _generate(folder: Path, count: int) -> None:
    (folder / "yesterday").mkdir()
    with multiprocessing.Pool() as pool:
        pool.map(functools.partial(_publish, folder), batches(count), chunksize=1)


class Traffic:
    def __init__(self, harness: Harness, report: Report, data: Path, count: int) -> None:
        self._harness = harness
        self._report = report
        self._folder = kept(data / f"traffic-{count}-{_day(0)}", count, _generate)
        self._papers = [varied_paper(seed) for seed in range(count)]
        self._revised = [_revised(paper)
                         for paper in self._papers[REVISED_ONE_IN - 1::REVISED_ONE_IN]]
        self._cache = harness.scratch / "traffic"

    def _start(self, index_age: int | None, papers: Sequence[Paper]) -> None:
        """Empties the cache, and loads an index of that many days ago."""
        emptied(self._cache)
        if index_age is not None:
            snapshot = self._harness.listing(
                snapshot_line(paper, update_date=_day(index_age)).rstrip() for paper in papers)
            self._harness.run(self._harness.pith(self._cache, "index", snapshot))

    def _registry(self) -> Nginx:
        return Nginx(self._harness.authority, self._folder / "registry",
                     emptied(self._harness.scratch / "nginx"))

    def _arxiv(self) -> Arxiv:
        arxiv, count = Arxiv(self._harness.authority), len(self._papers)
        arxiv.page_size = RECORDS_A_PAGE
        arxiv.add(*self._papers, *self._revised)
        arxiv.add(*(_revised(varied_paper(count + seed))
                    for seed in range(CHANGES_A_DAY - len(self._revised))))
        return arxiv

    def _command(self, registry: Nginx, arxiv: Arxiv, *arguments: str) -> Command:
        return self._harness.pith(self._cache, "--json", "--registry", registry.url, "--arxiv",
                                  arxiv.endpoint, *arguments)

    def _count(self, work: str, ours: float, most: float) -> None:
        self._report.line(work, f"{ours:.2f}", target=f"at most {most}", met=ours <= most)

    def cold(self, work: str, index_age: int | None, most: int) -> None:
        first, *papers = self._papers[:COLD_IDS + 1]
        self._start(index_age, papers)
        with self._arxiv() as arxiv, self._registry() as registry:
            for paper in (first, *papers):
                self._harness.run(self._command(registry, arxiv, "resolve", paper.id))
                require([row["pith_number"] for row in self._harness.rows()] == [paper.full_number],
                        f"pith resolved {paper.id} wrongly")
        later = [target for *_, target in registry.requests()
                 if first.id not in target and first.number not in target]
        self._count(work, (len(later) + len(arxiv.log)) / len(papers), most)

    def refresh(self, work: str, index_age: int | None, most: int) -> None:
        harness, count = self._harness, len(self._papers)
        self._start(index_age, self._papers)
        harness.run(harness.pith(self._cache, "import", *(self._folder / "yesterday").iterdir()))
        with self._arxiv() as arxiv, self._registry() as registry:
            cost = harness.run(self._command(registry, arxiv, "fetch", "--all", "--refresh"))
        rows = {row["arxiv"]: (row["pith_number"], row["stale"], row["checked_at"][:10])
                for row in harness.rows()}
        require(rows == {paper.id: (paper.full_number, False, _day(0))
                         for paper in (*self._papers, *self._revised)},
                "the refresh did not confirm the latest version of every paper")
        asked = len(registry.requests())
        trials = sum(status == 404 for status, *_ in registry.requests())
        allowed = FIRST_TRIALS + count // 100
        self._count(f"{work}, a paper", (asked - trials) / count, most)
        self._report.line("  and trials of absent routes", str(trials), target=f"at most {allowed}",
                          met=trials <= allowed)
        self._report.line("  requests to arXiv, in all", str(len(arxiv.log)), target="at most 5",
                          met=len(arxiv.log) <= 5)
        real = asked * REGISTRY_SECONDS + len(arxiv.log) * ARXIV_SECONDS
        self._report.line(f"  {asked:,} to the registry", duration(cost.seconds), "real limits",
                          f"{real / 60:.0f} min")

    def interrupted(self) -> None:
        harness, count = self._harness, min(INTERRUPTED_PAPERS, len(self._papers))
        self._start(1, self._papers[:count])
        bundles = min((self._folder / "yesterday").iterdir()).read_text().splitlines()
        harness.run(harness.pith(self._cache, "import", "-"), harness.listing(bundles[:count]))
        with self._arxiv() as arxiv, self._registry() as registry:
            command = self._command(registry, arxiv, "fetch", "--all", "--refresh", "--rate",
                                    str(INTERRUPTED_RATE))
            for _ in range(3):
                with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                      env=harness.env) as process:
                    assert process.stdout
                    for _ in range(count * 2 // 5):
                        process.stdout.readline()
                    process.send_signal(signal.SIGINT)
                    process.communicate()
        harness.run(harness.pith(self._cache, "--json", "list"))
        renewed = sum(row["checked_at"][:10] == _day(0) for row in harness.rows())
        self._report.line("three runs of 40% confirm", f"{renewed / count:.0%}", target="100%",
                          met=renewed == count)


def measure(harness: Harness, report: Report, data: Path, count: int) -> None:
    require(nginx.NGINX, "needs nginx")
    traffic = Traffic(harness, report, data, count)
    traffic.cold("requests, cold id, no index", None, 2)
    traffic.cold("  an old index", 200, 2)
    traffic.cold("  today's index", 0, 1)
    traffic.refresh("refresh with an index", 1, 1)
    traffic.refresh("refresh with none", None, 2)
    traffic.interrupted()
