"""Made-up papers whose words and names are as unevenly spread as real ones (Zipf's law)."""

import functools
import json
import multiprocessing
import random
from pathlib import Path

from support import Paper, snapshot_line

from .workload import batches, kept, varied_paper

_FUNCTION_WORDS = "of the and in for a with on to from by an via at".split()
_SYLLABLES = [start + vowel for start in "b c d f g h k l m n p r s t v z br ch st tr".split()
              for vowel in "aeiou"]
_TITLE_WORDS, _FAMILIES, _GIVEN_NAMES = 1000000, 2000000, 100000


def _rank(rng: random.Random, count: int, flat: int) -> int:
    """One of `count`, with a chance in proportion to 1 / (rank + flat)."""
    return int(flat * (1 + count / flat) ** rng.random()) - flat


def _spelled(rank: int, endings: str) -> str:
    """A word of its own for each rank; rarer ones are longer, and some begin with others."""
    number, text = rank * 37 + len(_SYLLABLES), ""
    while number:
        number, digit = divmod(number, len(_SYLLABLES))
        text += _SYLLABLES[digit]
    return text + endings.split(",")[rank % 5]


def word(rank: int) -> str:
    """The word of titles that has this rank, from 0 for the commonest."""
    if rank < len(_FUNCTION_WORDS):
        return _FUNCTION_WORDS[rank]
    return _spelled(rank, "tion,,l,ng,c")


def _name(rng: random.Random) -> str:
    given = _spelled(_rank(rng, _GIVEN_NAMES, 10), "n,,,l,").title()
    endings = "v,,r,z,\u00e9" if rng.random() < 0.1 else "v,,r,z,"
    family = _spelled(_rank(rng, _FAMILIES, 8), endings)
    return f"{given[0] + '.' if rng.random() < 0.4 else given} {family.title()}"


def title_and_authors(seed: int) -> tuple[str, tuple[str, ...]]:
    """About ten words and 75 characters, and four or five authors; a few have TeX."""
    rng = random.Random(f"corpus {seed}")
    words = [word(_rank(rng, _TITLE_WORDS, 2)) for _ in range(rng.randint(5, 15))]
    if seed % 12 == 0:
        words[-1] = rf"$\mathrm{{{words[-1]}}}$"
    count = 1 + int(rng.expovariate(1 / 4))
    return " ".join(words).capitalize(), tuple(_name(rng) for _ in range(count))


def corpus_paper(seed: int) -> Paper:
    title, authors = title_and_authors(seed)
    return varied_paper(seed).but(title=title, authors=authors)


def _batch(seeds: range) -> tuple[str, str]:
    papers = [corpus_paper(seed) for seed in seeds]
    rows = (json.dumps([paper.id, paper.title.replace(r"\mathrm", ""), ", ".join(paper.authors)])
            for paper in papers)
    return "".join(map(snapshot_line, papers)), "".join(f"{row}\n" for row in rows)


def _write(folder: Path, count: int) -> None:
    with (multiprocessing.Pool() as pool, open(folder / "snapshot.jsonl", "w") as snapshot,
          open(folder / "text.jsonl", "w") as text):
        for lines, rows in pool.imap(_batch, batches(count)):
            snapshot.write(lines)
            text.write(rows)


class Corpus:
    """`count` papers in id order, as snapshot `lines` and as `text`: [id, title, authors]."""

    def __init__(self, data: Path, count: int) -> None:
        folder = kept(data / f"corpus-{count}", count, _write)
        self.count = count
        self.lines = folder / "snapshot.jsonl"
        self.text = folder / "text.jsonl"

    @functools.cached_property
    def sample(self) -> list[Paper]:
        """About 5,000 papers from all over the file, the last one included."""
        seeds = range(self.count - 1, -1, -(self.count // 5000 | 1))
        return [corpus_paper(seed) for seed in seeds]
