"""Reading one list of references as it is typeset in many styles, from text, PDF and .docx."""

import csv
import dataclasses
import gzip
import json
import shutil
import tarfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from support import Json

from .harness import Harness, emptied, require
from .report import Report

# No record is cached, and some references are invented: neither is a failure of the run.
_TOLERANT = ["sh", "-c", '"$@"; test $? -le 3', "sh"]
_CONVERTERS = {".pdf": "pdftotext", ".docx": "pandoc"}
_INVENTED = ("wrong-authors", "fabricated", "near-miss")


def _letters(title: str) -> str:
    """What is left of a title without its TeX, accents, case and punctuation."""
    head, *commands = unicodedata.normalize("NFKD", title).lower().split("\\")
    text = head + "".join(each.lstrip("abcdefghijklmnopqrstuvwxyz") for each in commands)
    return "".join(c for c in text if c.isascii() and c.isalnum())


@dataclasses.dataclass(frozen=True)
class Truth:
    """What one list of references cites."""

    references: int
    cited: frozenset[str]           # The ids of those that the corpus has.
    imitated: frozenset[str]        # Ids of papers whose titles invented entries have.
    misattributed: frozenset[str]   # Those of them that were given other authors.

    @classmethod
    def read(cls, path: Path, titles: dict[str, str]) -> "Truth":
        """The file has a key, an arXiv id or "-", a kind and a title on each line."""
        with open(path, newline="") as file:
            entries = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

        def papers(*kinds: str) -> frozenset[str]:
            wanted = {_letters(title) for _, _, kind, title in entries if kind in kinds}
            return frozenset(id for id, title in titles.items() if title in wanted)

        return cls(len(entries), frozenset(entry[1] for entry in entries if entry[1] != "-"),
                   papers(*_INVENTED), papers("wrong-authors"))


@dataclasses.dataclass(frozen=True)
class Score:
    rows: float      # For each 100 references.
    certain: float   # The percentage of the cited papers in the corpus that were identified.
    wrong: int       # Papers identified that were not cited.
    alarms: int      # Errors and mismatches on real references.
    caught: int      # Entries with invented authors that were reported as such.


def score(rows: Sequence[Json], truth: Truth) -> Score:
    identified, caught, alarms = set(), set(), 0
    for row in rows:
        errors = {each["kind"] for each in row.get("problems", ()) if each["level"] == "error"}
        suggested = next((each["arxiv"] for each in row.get("suggestions", ())), None)
        if row.get("arxiv"):
            identified.add(row["arxiv"])
        if suggested in truth.misattributed and "authors" in errors:
            caught.add(suggested)
        if suggested not in truth.imitated:
            unreadable = (row.get("verdict") == "unresolved" and row["status"] != "not_cached"
                          and not errors)
            # The corpus's dates are stand-ins, so `year` is no alarm.
            alarms += bool(errors - {"year"} or unreadable
                           or row.get("verdict") == "title_mismatch")
    # Where "et al." hides the invented authors, the paper is rightly identified.
    return Score(100 * len(rows) / truth.references,
                 100 * len(identified & truth.cited) / len(truth.cited),
                 len(identified - truth.cited - truth.misattributed), alarms, len(caught))


def misses(file: Path, got: Score, bibtex: Score) -> list[str]:
    """The names of the targets that a file misses, given the score of its list as BibTeX."""
    titleless = file.parent.name == "titleless"
    few_titles = file.name.startswith("iop.")
    certain = 75 if titleless else 60 if few_titles else bibtex.certain - 5
    met = {"rows": 90 <= round(got.rows) <= 110, "certain": got.certain >= certain,
           "wrong": got.wrong == 0, "alarms": got.alarms <= 3,
           "caught": titleless or few_titles or 2 * got.caught >= bibtex.caught}
    return [name for name, ok in met.items() if not ok]


def accuracy(harness: Harness, report: Report, data: Path) -> None:
    """`data` holds formatted/formatted.tar.xz and citations/corpus.jsonl.gz."""
    archive, corpus = data / "formatted/formatted.tar.xz", data / "citations/corpus.jsonl.gz"
    require(archive.is_file() and corpus.is_file(), f"{data} lacks {archive} or {corpus}")
    folder, cache = (emptied(harness.scratch / name) for name in ("formatted", "formatted-cache"))
    with tarfile.open(archive) as tar:
        for member in tar:
            if member.isfile():
                path = folder.joinpath(*Path(member.name).parts[-2:])
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(tar.extractfile(member).read())  # type: ignore[union-attr]
    with gzip.open(corpus, "rt") as lines:
        titles = {paper["id"]: _letters(paper["title"]) for paper in map(json.loads, lines)}
    harness.run(harness.pith(cache, "index", corpus))

    def check(file: Path, truth: Truth) -> Score:
        harness.run([*_TOLERANT, *harness.pith(cache, "check", "--offline", "--json", file)])
        return score(list(harness.rows()), truth)

    for name in ("titled", "titleless"):
        truth = Truth.read(folder / name / "truth.tsv", titles)
        bibtex = check(folder / name / "sample.bib", truth)
        files = sorted(path for path in (folder / name).iterdir()
                       if path.name not in ("truth.tsv", "sample.bib"))
        usable = [file for file in files if shutil.which(_CONVERTERS.get(file.suffix, "sh"))]
        require(usable == files, "pdftotext or pandoc is not installed")
        _summarise(report, name, {file: check(file, truth) for file in files}, bibtex)


def _summarise(report: Report, name: str, scores: dict[Path, Score], bibtex: Score) -> None:
    """Gives the range of each figure, and a line for each file that misses a target."""
    missed = {file: names for file, got in scores.items() if (names := misses(file, got, bibtex))}
    report.line(f"{name} lists that meet all targets", f"{len(scores) - len(missed)}", "files",
                f"{len(scores)}", target="all", met=not missed)
    for field in dataclasses.fields(Score):
        values = [getattr(got, field.name) for got in scores.values()]
        report.line(f"  {field.name}", f"{min(values):.3g} to {max(values):.3g}", "as BibTeX",
                    f"{getattr(bibtex, field.name):.3g}")
    for file, names in missed.items():
        report.line(f"  {file.name}",
                    ", ".join(f"{each} {getattr(scores[file], each):.3g}" for each in names),
                    "files", "1", target="as above", met=False)
