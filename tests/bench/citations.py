"""Matching references by title: how often it is right, and how fast it is."""

import collections
import csv
import dataclasses
import random
from collections.abc import Iterable
from pathlib import Path

from support import Json
from support.papers import paper_id

from .corpus import title_and_authors
from .harness import Cost, Harness, emptied, require, warm
from .report import Report, rate

ENTRIES = 5000
_REAL = ("same", "doi", "reworded", "retitled")
# No record is cached, and real entries may be broken: neither is a failure of the run.
_TOLERANT = ["sh", "-c", '"$@"; test $? -le 2', "sh"]


@dataclasses.dataclass(frozen=True)
class Share:
    """A row of the table: `count` of `total` entries, and a bound on that in percent."""

    name: str
    count: int
    total: int
    bound: float
    at_least: bool

    @property
    def percent(self) -> float:
        return 100 * self.count / self.total

    @property
    def met(self) -> bool:
        return self.percent >= self.bound if self.at_least else self.percent <= self.bound


def score(rows: Iterable[Json], answers: Path) -> list[Share]:
    """Compares the rows of `check --json` with answers.tsv: key, arXiv id or "-", kind."""
    with open(answers, newline="") as file:
        truth = {key: (arxiv, kind) for key, arxiv, kind, _ in csv.reader(file, delimiter="\t")}
    counts: collections.Counter[str] = collections.Counter()
    for row in rows:
        arxiv, kind = truth.pop(row["key"])
        bound, suggested = row.get("arxiv"), [each["arxiv"] for each in row["suggestions"]]
        errors = {each["kind"] for each in row["problems"] if each["level"] == "error"}
        counts["all"] += 1
        # The answer for a real title with invented authors is "-": it names no paper.
        counts["wrong"] += bound not in (None, arxiv)
        if kind in _REAL:
            counts["real"] += 1
            counts["certain"] += bound == arxiv
            counts["first"] += bound == arxiv or (bound is None and suggested[:1] == [arxiv])
            counts["errors"] += bool(errors - {"year"})     # The corpus's dates are stand-ins.
        elif kind in ("absent", "fabricated"):
            counts["absent"] += 1
            counts["suggested"] += bool(suggested)
        elif kind == "wrong-authors":
            counts["wrong-authors"] += 1
            counts["reported"] += "authors" in errors
    require(not truth, f"check gave no row for {len(truth)} entries")
    return [Share(name, counts[part], counts[whole], bound, at_least)
            for name, part, whole, bound, at_least in (
                ("bound to a wrong paper", "wrong", "all", 0, False),
                ("real, identified for certain", "certain", "real", 95.5, True),
                ("  or as the first suggestion", "first", "real", 99, True),
                ("absent, with a suggestion", "suggested", "absent", 2.5, False),
                ("real, given an error", "errors", "real", 0.3, False),
                ("wrong authors, reported", "reported", "wrong-authors", 84, True))]


def accuracy(harness: Harness, report: Report, folder: Path) -> None:
    """`folder` holds corpus.jsonl.gz, citations.bib and answers.tsv."""
    require((folder / "answers.tsv").is_file(), f"{folder} has no answers.tsv")
    cache = emptied(harness.scratch / "citations")
    harness.run(harness.pith(cache, "index", folder / "corpus.jsonl.gz"))
    harness.run([*_TOLERANT,
                 *harness.pith(cache, "check", "--offline", "--json", folder / "citations.bib")])
    for share in score(harness.rows(), folder / "answers.tsv"):
        report.line(share.name, f"{share.percent:.2f}%", "entries", f"{share.count}/{share.total}",
                    target=f"at {'least' if share.at_least else 'most'} {share.bound}%",
                    met=share.met)


def _entry(key: int, seed: int, reworded: bool) -> str:
    title, authors = title_and_authors(seed)
    return (f"@article{{k{key}, title = {{{title}{' revisited' * reworded}}},\n"
            f"  author = {{{' and '.join(authors)}}}}}\n")


def speed(harness: Harness, report: Report, cache: Path, papers: int) -> None:
    """`cache` has an index of the corpus's first `papers` papers.

    Of the entries, 60% have a paper's title, 10% a reworded one, and 30% are not in the index.
    The last two kinds cost far more, as the word index is searched for them.
    """
    rng = random.Random(5)
    seeds = [papers + key if key % 10 >= 7 else rng.randrange(papers) for key in range(ENTRIES)]
    path = harness.scratch / "titles.bib"
    path.write_text("".join(_entry(key, seed, key % 10 == 6) for key, seed in enumerate(seeds)))
    wanted = [paper_id(seed) if key % 10 < 6 else None for key, seed in enumerate(seeds)]

    def check(watch_heap: bool) -> Cost:
        cost = harness.run(harness.pith(cache, "check", "--offline", "--json", path),
                           watch_heap=watch_heap)
        pairs = list(zip((row.get("arxiv") for row in harness.rows()), wanted, strict=True))
        require(all(found in (None, cited) for found, cited in pairs),
                "check identified other papers than those cited")
        # A made-up title can be generic, which with one author gives only a suggestion.
        require(sum(found != cited for found, cited in pairs) <= ENTRIES // 1000,
                "check missed papers that were cited")
        return cost

    warm(cache)
    cost, = harness.contest(check)
    report.line("entries matched by title", rate(ENTRIES, cost.seconds), "papers", f"{papers:,}",
                target="at least 1,000", met=ENTRIES / cost.seconds >= 1000)
