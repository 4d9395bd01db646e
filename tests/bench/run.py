"""Measures pith beside its rivals, and says which targets it meets.

The exit code is 1 if a measurement could not be made or a contender did not do its work.  A
missed target shows only in the table, since timings vary with the machine and its load.
"""

import argparse
import os
import platform
import re
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from bench import baseline, checking, citations, formatted, indexing  # noqa: E402
from bench import mirroring, records, removal, traffic  # noqa: E402
from bench.harness import Failure, Harness, emptied  # noqa: E402
from bench.report import Report  # noqa: E402

METHODS = {
    "import": "a folder of bundles into an empty cache.  The script has one thread.  The floor is "
              "four Ed25519 checks a bundle on all cores.  Disk is allocated blocks.",
    "resolve": f"the medians of {records.SPAWNS} interleaved posix_spawn runs, for random ids.",
    "lookups": "the six aliases of each record, shuffled and none twice, at most "
               f"{records.MOST_LOOK_UPS:,}, on standard input.",
    "fetch": f"arXiv ids into an empty cache, {records.JOBS} at a time, from one nginx worker on "
             "the same cores (TLS, no compression).  pith may use HTTP/2; the script keeps an "
             "HTTP/1.1 connection for each thread.",
    "late": f"the same for at most {records.LATE_RECORDS:,} ids, with nginx holding each answer "
            "back.  curl --parallel verifies and stores nothing.",
    "level": "import and fetch beside the same for a tenth of the records; judged only from "
             "--records 100000.",
    "index": "an uncompressed snapshot into an empty index.  The script has one thread.",
    "scale": "indexing, judged only from --papers 3000000, and one whole-process look-up (medians "
             f"of {indexing.SPAWNS}), beside the same for a tenth of the papers.",
    "search": "the best 20 papers for a rare surname, a common word, the commonest, and two words "
              f"(medians of {indexing.SEARCHES}); then with the records in the cache too.  The "
              "sqlite3 program has an FTS5 table of the same titles and authors, which follow "
              "Zipf's law, and both must find the same papers.",
    "citations": "real and invented citations with their ids taken out, through check --offline "
                 "with only the index of their corpus loaded.",
    "formatted": "samples of those citations typeset in real styles, the same way; each file is "
                 "compared with the same list as BibTeX.",
    "references": "100 author-year references as wrapped text, as pdftotext gives it, through "
                  "check --offline; 70% are to papers in the index.",
    "check": checking.METHOD,
    "traffic": traffic.METHOD,
    "titles": "entries with no identifier through check --offline: 60% have a paper's title, 10% "
              "a reworded one, and 30% are not in the index.",
    "remove": removal.METHOD,
    **mirroring.METHODS,
    "baseline": "the same work by the build given as --baseline, in turn; a ratio is of times.",
}


def samples_find() -> Path | None:
    """The published documents, where tests/run looks for them too."""
    beside = Path(__file__).resolve().parents[3] / "shared" / "data"
    folder = Path(os.environ.get("PITH_TEST_SAMPLES", beside))
    return folder if (folder / "citations").is_dir() else None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pith", type=Path, help="the pith binary")
    parser.add_argument("--floor", type=Path, metavar="PATH", help="the program built from floor.c")
    parser.add_argument("--baseline", type=Path, metavar="PATH",
                        help="another build of pith, such as the last release")
    parser.add_argument("--records", type=int, default=10000, metavar="N",
                        help="bundles to import and fetch (default %(default)s)")
    parser.add_argument("--papers", type=int, default=300000, metavar="N",
                        help="papers to index and search (default %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, metavar="N",
                        help="timed runs of each contender (default %(default)s)")
    parser.add_argument("--only", type=lambda text: text.split(","), metavar="NAMES",
                        help=f"some of {','.join(METHODS)} (default: all but carry)")
    parser.add_argument("--samples", type=Path, default=samples_find(),
                        metavar="DIR", help="the folder that holds citations/ and formatted/")
    parser.add_argument("--data", type=Path, metavar="DIR",
                        help="keep the generated input here, and use it again")
    options = parser.parse_args()
    for program in (options.pith, options.floor, options.baseline):
        if program and not program.is_file():
            parser.error(f"{program}: no such file; build it first")
    lacking = {name: flag for name, flag, given in (("baseline", "--baseline", options.baseline),
                                                    ("citations", "--samples", options.samples),
                                                    ("formatted", "--samples", options.samples))
               if not given}
    if options.only is None:
        options.only = [name for name in METHODS if name != "carry" and name not in lacking]
        for name, flag in lacking.items():
            print(f"{name}: skipped, as there is no {flag}")
    if asked := set(options.only) & set(lacking):
        parser.error(f"--only: {min(asked)} needs {lacking[min(asked)]}")
    if unknown := set(options.only) - set(METHODS):
        parser.error(f"--only: {min(unknown)} is none of {','.join(METHODS)}")
    if options.records < 10 or options.papers < 1000 or options.repeats < 1:
        parser.error("the least sizes are --records 10, --papers 1000 and --repeats 1")
    return options


def paragraph(label: str, text: str) -> None:
    print(textwrap.fill(text, 100, initial_indent=f"{label:<10}", subsequent_indent=" " * 10))


def describe(options: argparse.Namespace, scratch: Path) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    version = subprocess.run([options.pith.resolve(), "--version"], capture_output=True, text=True)
    paragraph("machine", f"{model[1] if model else platform.machine()}, "
              f"{len(os.sched_getaffinity(0))} cores, {memory / 2**30:.0f} GiB, "
              f"{platform.system()} {platform.release()}, load {os.getloadavg()[0]:.1f} at the "
              f"start; caches in {scratch.parent}")
    paragraph("programs", version.stdout.partition("\n")[0] + "; the script is rival.py on Python "
              f"{platform.python_version()} and SQLite {sqlite3.sqlite_version}")
    paragraph("method", f"{options.records:,} made-up bundles of about 14 KB, and "
              f"{options.papers:,} made-up papers.  Wall time of whole processes, taking turns, "
              f"the best of {options.repeats}, with a warm page cache.  The output of every run is "
              "checked.  Heap is anonymous resident memory, sampled in a further, untimed run.  A "
              "ratio is pith's figure over the other.")
    for name in options.only:
        paragraph(name, METHODS[name])
    print()


def measure(options: argparse.Namespace, scratch: Path) -> bool:
    """Makes the chosen measurements; false if any failed."""
    harness, report = Harness(options.pith, scratch, options.repeats), Report()
    data = (options.data or scratch / "data").resolve()
    signed = records.Records(harness, report, data, options.records, options.floor)
    computed = indexing.Indexing(harness, report, data, options.papers)
    mirrored = mirroring.Mirroring(harness, report, data, options.records, options.papers)
    measurements: dict[str, Callable[[], None]] = {
        "resolve": signed.resolve, "lookups": signed.lookups, "import": signed.importing,
        "fetch": signed.fetch, "late": signed.late, "level": signed.level,
        "index": computed.index, "scale": computed.scale,
        "search": lambda: computed.search(options.records),
        "citations": lambda: citations.accuracy(harness, report, options.samples / "citations"),
        "formatted": lambda: formatted.accuracy(harness, report, options.samples),
        "references": computed.references, "check": lambda: checking.measure(harness, report),
        "traffic": lambda: traffic.measure(harness, report, data, options.records),
        "titles": lambda: citations.speed(harness, report, computed.loaded(), options.papers),
        "remove": lambda: removal.measure(harness, report, data, options.records),
        "mirror": mirrored.mirror, "sync": mirrored.sync, "large": mirrored.large,
        "carry": mirrored.carry,
        "baseline": lambda: baseline.compare(
            harness, Harness(options.baseline, emptied(scratch / "baseline"), options.repeats),
            report, data, options.records, options.papers)}
    complete = True
    for name in options.only:
        try:
            measurements[name]()
        except Failure as failure:
            print(f"{name}: NOT MEASURED: {failure}", flush=True)
            complete = False
    report.finish()
    return complete


def main() -> int:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="pith-bench-") as name:
        describe(options, Path(name))
        return 0 if measure(options, Path(name)) else 1


if __name__ == "__main__":
    sys.exit(main())
