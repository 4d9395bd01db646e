"""The measurements on signed records: look-ups, import, fetching, disk and heap."""

import functools
import random
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from support import Nginx, Paper, nginx, route_path

from .harness import Command, Cost, Harness, disk_use, emptied, require
from .report import Report, duration, megabytes, rate
from .workload import Bundles

JOBS = 16
LATE_SECONDS = 0.05
LATE_RECORDS = 2000
MOST_LOOK_UPS = 200000
SPAWNS = 1000
_JUDGED_FROM = 10000    # With fewer records than this, start-up and half-filled buffers dominate.


class Records:
    def __init__(self, harness: Harness, report: Report, data: Path, count: int,
                 floor: Path | None) -> None:
        self._harness = harness
        self._report = report
        self._data = data
        self._count = count
        self._floor = floor

    @functools.cached_property
    def _bundles(self) -> Bundles:
        return Bundles(self._data, self._count)

    def _check_rows(self, who: str, papers: Sequence[Paper], ordered: bool = True) -> None:
        """The last run must have printed each paper, fully verified, with the right fields."""
        fields = ("status", "verified", "arxiv", "pith_number", "title", "authors")
        got = [tuple(map(row.get, fields)) for row in self._harness.rows()]
        require(len(got) == len(papers), f"{who}: {len(got)} rows for {len(papers)} inputs")
        for row, paper in zip(got if ordered else sorted(got, key=lambda row: str(row[2])), papers):
            require(row == ("ok", "bundle", paper.id, paper.full_number, paper.title,
                            paper.signed_authors), f"{who}: for {paper.id} it printed {row}")

    def _fill_pith(self, papers: Sequence[Paper], arguments: Command, watch_heap: bool,
                   name: str = "pith") -> Cost:
        """Fills an empty cache, then checks what was printed and what was stored."""
        harness, cache = self._harness, emptied(self._harness.scratch / name)
        cost = harness.run(harness.pith(cache, "--json", *arguments),
                           harness.listing(paper.id for paper in papers), watch_heap=watch_heap)
        self._check_rows("pith", papers, ordered=arguments[0] != "import")
        cost.disk = disk_use(cache)
        harness.run(harness.pith(cache, "--json", "list"))
        self._check_rows("pith list", papers, ordered=False)
        return cost

    def _fill_script(self, papers: Sequence[Paper], arguments: Command,
                     name: str = "script") -> Cost:
        harness, cache = self._harness, emptied(self._harness.scratch / name)
        cost = harness.run(harness.script(cache, *arguments),
                           harness.listing(paper.id for paper in papers))
        self._check_rows("the script", papers)
        cost.disk = disk_use(cache)
        require(harness.script_query(cache, "select count(*) from bundle") == len(papers),
                "the script did not store every bundle")
        return cost

    def import_all(self, watch_heap: bool) -> Cost:
        return self._fill_pith(self._bundles.papers, ["import", str(self._bundles.root)],
                               watch_heap, "pith-full")

    def _import_script(self, _: bool) -> Cost:
        return self._fill_script(self._bundles.papers, ["import", str(self._bundles.root)],
                                 "script-full")

    def _filled(self, name: str, fill: Callable[[bool], Cost]) -> Path:
        """A cache that holds every bundle; the last import's, if there was one."""
        if not (self._harness.scratch / name).is_dir():
            fill(False)
        return self._harness.scratch / name

    @functools.cached_property
    def full_cache(self) -> Path:
        return self._filled("pith-full", self.import_all)

    @functools.cached_property
    def _script_cache(self) -> Path:
        return self._filled("script-full", self._import_script)

    def resolve(self) -> None:
        harness, ours, theirs = self._harness, self.full_cache, self._script_cache
        papers = random.Random(1).choices(self._bundles.papers, k=SPAWNS)
        harness.run(harness.pith(ours, "resolve", papers[0].id))
        require(papers[0].number in harness.output.read_text(), "pith resolve printed no number")
        pith, true = harness.spawn_medians(
            [harness.pith(ours, "resolve", paper.id), ["/bin/true"]] for paper in papers)
        script, = harness.spawn_medians(
            [harness.script(theirs, "resolve", paper.id)] for paper in papers[:21])
        self._report.line("one cached resolve", duration(pith), "/bin/true", duration(true),
                          ratio=pith / true, target="at most 3", met=pith / true <= 3)
        self._report.line("", "", "script", duration(script), ratio=pith / script)

    @functools.cached_property
    def _asked(self) -> list[tuple[str, Paper]]:
        asked = [(alias, paper) for paper in self._bundles.papers for alias in paper.aliases]
        return random.Random(2).sample(asked, min(len(asked), MOST_LOOK_UPS))

    def look_up(self, who: str, watch_heap: bool) -> Cost:
        harness = self._harness
        command = (harness.pith(self.full_cache, "resolve", "--offline", "--json", "-")
                   if who == "pith" else harness.script(self._script_cache, "resolve", "-"))
        cost = harness.run(command, harness.listing(alias for alias, _ in self._asked),
                           watch_heap=watch_heap)
        self._check_rows(who, [paper for _, paper in self._asked])
        return cost

    def lookups(self) -> None:
        pith, script = self._harness.contest(
            *(functools.partial(self.look_up, who) for who in ("pith", "the script")))
        self._report.speed("offline look-ups, --json", len(self._asked), pith.seconds, "script",
                           script.seconds, 8)
        self._report.line("  peak heap", megabytes(pith.heap))

    def _signatures(self, _: bool) -> Cost:
        """The time that the floor's rate gives for all the bundles."""
        assert self._floor
        self._harness.run([self._floor.resolve()])
        return Cost(self._count / float(self._harness.output.read_text()))

    def importing(self) -> None:
        pith, script, *floor = self._harness.contest(
            self.import_all, self._import_script, *[self._signatures] if self._floor else [])
        report, count = self._report, self._count
        report.speed("import", count, pith.seconds, "script", script.seconds, 2)
        if floor:
            report.line("", rate(count, pith.seconds), "floor", rate(count, floor[0].seconds),
                        ratio=floor[0].seconds / pith.seconds)
        else:
            report.line("  floor: skipped, no --floor", "")
        report.line("  peak heap", megabytes(pith.heap))
        report.line("  disk for each bundle", f"{pith.disk / count:,.0f} B", "script",
                    f"{script.disk / count:,.0f} B", ratio=pith.disk / script.disk)

    def cold_fetch(self, who: str, bundles: Bundles, count: int, delay: float,
                   watch_heap: bool) -> Cost:
        """One cold fetch from a fresh nginx, whose log must show each bundle being sent."""
        harness, papers = self._harness, bundles.papers[:count]
        with Nginx(harness.authority, bundles.root, emptied(harness.scratch / "nginx"),
                   delay=delay) as server:
            if who == "pith":
                cost = self._fill_pith(
                    papers, ["fetch", "--registry", server.url, "--jobs", str(JOBS), "-"],
                    watch_heap)
            elif who == "script":
                cost = self._fill_script(papers, ["fetch", server.url])
            else:
                cost = self._curl(papers, server.url)
        sent = {target for status, _, _, target in server.requests() if status == 200}
        require(len(sent) == count, f"{who}: nginx sent {len(sent)} bundles of {count}")
        # nginx's timers can fire a little early.
        require(cost.seconds >= 0.95 * count * delay / JOBS,
                f"{who}: too quick for {JOBS} requests in flight")
        return cost

    def _curl(self, papers: Sequence[Paper], url: str) -> Cost:
        harness = self._harness
        config = harness.listing(f'url = "{url}{route_path("alias_bundle", paper)}"\n'
                                 'output = "/dev/null"' for paper in papers)
        cost = harness.run(["curl", "--disable", "--no-progress-meter", "--parallel",
                            "--parallel-max", str(JOBS), "--cacert", harness.authority.ca,
                            "--write-out", "%{http_code}\n", "--config", config])
        require(harness.output.read_text().split() == ["200"] * len(papers), "curl missed bundles")
        return cost

    def _fetch_contest(self, work: str, rival: str, count: int, delay: float, least: float) -> None:
        ours, theirs = self._harness.contest(*(
            functools.partial(self.cold_fetch, who, self._bundles, count, delay)
            for who in ("pith", rival)))
        self._report.speed(work, count, ours.seconds, rival, theirs.seconds, least)
        self._report.line("  peak heap", megabytes(ours.heap))

    def fetch(self) -> None:
        require(nginx.NGINX, "needs nginx")
        self._fetch_contest("cold fetch from nginx", "script", self._count, 0, 4)

    def late(self) -> None:
        require(nginx.NGINX and nginx.ECHO_MODULE.exists() and shutil.which("curl"),
                "needs curl, nginx and its echo module (libnginx-mod-http-echo)")
        self._fetch_contest(f"cold fetch, {LATE_SECONDS * 1000:.0f} ms late", "curl",
                            min(self._count, LATE_RECORDS), LATE_SECONDS, 0.85)

    def _costs(self, bundles: Bundles) -> list[Cost]:
        """pith's import and fetch of the bundles."""
        return [self._harness.contest(work)[0] for work in (
            functools.partial(self._fill_pith, bundles.papers, ["import", str(bundles.root)]),
            functools.partial(self.cold_fetch, "pith", bundles, bundles.count, 0))]

    def level(self) -> None:
        require(nginx.NGINX, "needs nginx")
        fewer = Bundles(self._data, self._count // 10)
        against, judged = f"at {fewer.count:,}", fewer.count >= _JUDGED_FROM
        for work, large, small in zip(("import", "fetch"), self._costs(self._bundles),
                                      self._costs(fewer)):
            ours, theirs = large.seconds / self._count, small.seconds / fewer.count
            self._report.growth(f"{work}, time for each record", duration(ours), against,
                                duration(theirs), ours / theirs, judged)
            self._report.growth("  peak heap", megabytes(large.heap), against,
                                megabytes(small.heap), large.heap / max(small.heap, 1), judged)
