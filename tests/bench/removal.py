"""The measurement of `cache remove`, beside the import of the same records."""

from pathlib import Path

from .harness import Cost, Harness, emptied, require
from .report import Report, duration
from .workload import Bundles

METHOD = ("every record by its arXiv id, on standard input, beside the import that has just "
          "filled the cache.")


def measure(harness: Harness, report: Report, data: Path, count: int) -> None:
    bundles, cache = Bundles(data, count), harness.scratch / "removal"

    def require_cached(wanted: int) -> None:
        harness.run(harness.pith(cache, "--json", "cache", "stats"))
        found = next(harness.rows())["records"]
        require(found == wanted, f"the cache has {found} records, and not {wanted}")

    def fill(_: bool) -> Cost:
        cost = harness.run(harness.pith(emptied(cache), "import", bundles.root))
        require_cached(count)
        return cost

    def remove(_: bool) -> Cost:
        cost = harness.run(harness.pith(cache, "cache", "remove", "-"),
                           harness.listing(paper.id for paper in bundles.papers))
        require_cached(0)
        return cost

    filled, removed = harness.contest(fill, remove)
    ratio = removed.seconds / filled.seconds
    report.line(f"cache remove of {count:,}", duration(removed.seconds), "import",
                duration(filled.seconds), ratio=ratio, target="under 1", met=ratio < 1)
