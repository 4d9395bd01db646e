"""pith beside another build of itself, to show what a change has cost."""

import functools
import random
from collections.abc import Callable
from pathlib import Path

from .harness import Cost, Harness, disk_use, emptied, require
from .records import LATE_RECORDS, LATE_SECONDS, SPAWNS, Records
from .report import Report, duration, megabytes
from .workload import Bundles, Snapshot

MOST = 1.1  # The time, over the other build's, that still counts as no worse.


def _index(harness: Harness, snapshot: Snapshot, watch_heap: bool) -> Cost:
    cache = emptied(harness.scratch / "index")
    cost = harness.run(harness.pith(cache, "--json", "index", snapshot.lines),
                       watch_heap=watch_heap)
    require(next(harness.rows())["added"] == snapshot.count, "index: papers are missing")
    cost.disk = disk_use(cache)
    return cost


def compare(ours: Harness, theirs: Harness, report: Report, data: Path, records: int,
            papers: int) -> None:
    """Each build works on caches that it has written itself."""
    builds = [Records(harness, report, data, records, None) for harness in (ours, theirs)]
    bundles = Bundles(data, records)

    def line(work: str, new: float, old: float) -> None:
        report.line(work, duration(new), "baseline", duration(old), ratio=new / old,
                    target=f"at most {MOST}", met=new / old <= MOST)

    def race(work: str, contenders: list[Callable[[bool], Cost]]) -> list[Cost]:
        new, old = costs = ours.contest(*contenders)
        line(work, new.seconds, old.seconds)
        old.heap = contenders[1](True).heap
        report.line("  peak heap", megabytes(new.heap), "baseline", megabytes(old.heap),
                    ratio=new.heap / old.heap, target=f"at most {MOST}",
                    met=new.heap / old.heap <= MOST)
        return costs

    line("one cached resolve", *ours.spawn_medians(
        [harness.pith(build.full_cache, "resolve", paper.id)
         for harness, build in zip((ours, theirs), builds)]
        for paper in random.Random(1).choices(bundles.papers, k=SPAWNS)))
    race("offline look-ups, --json", [functools.partial(build.look_up, "pith") for build in builds])
    new, old = race("import", [build.import_all for build in builds])
    report.line("  disk for each bundle", f"{new.disk / records:,.0f} B", "baseline",
                f"{old.disk / records:,.0f} B", ratio=new.disk / old.disk,
                target=f"at most {MOST}", met=new.disk / old.disk <= MOST)
    for work, count, delay in (("cold fetch from nginx", records, 0.0),
                               ("cold fetch, late", min(records, LATE_RECORDS), LATE_SECONDS)):
        race(work, [functools.partial(build.cold_fetch, "pith", bundles, count, delay)
                    for build in builds])
    race("indexing a snapshot", [functools.partial(_index, harness, Snapshot(data, papers))
                                 for harness in (ours, theirs)])
