"""pith check on tests/data/references: references that look like a paper, and may not be it.

The files are model-written.  papers.jsonl lists the made-up papers.  expected.tsv gives a file,
its topic, and a word for each row: the paper's id or "-", then "!" before each error or
title_mismatch.
"""

import json
import re
from pathlib import Path

import pytest

from support import make_bundle, make_paper

FOLDER = Path(__file__).resolve().parent.parent / "data" / "references"
CASES = [line.split("\t") for line in (FOLDER / "expected.tsv").read_text().splitlines()]


def listed_paper(arxiv_id, title, authors="Ada Example, Bo Sample, Cy Placeholder", doi=None,
                 version=1):
    year, month = re.search(r"(\d\d)(\d\d)", arxiv_id).groups()
    day = f"{19 if year > '90' else 20}{year}-{month}-01"
    return make_paper(id=arxiv_id, title=title, authors=tuple(authors.split(", ")), version=version,
                      dois=(doi,) if doi else (), submitted_at=f"{day}T00:00:00Z", updated=day)


def word(row):
    faults = [problem["kind"] for problem in row["problems"] if problem["level"] == "error"]
    faults += ["title_mismatch"] * (row["verdict"] == "title_mismatch")
    return "!".join([row.get("arxiv") or "-", *faults])


@pytest.mark.parametrize("name, expected", [(name, expected) for name, _, expected in CASES],
                         ids=[name for name, _, _ in CASES])
def test_row(pith, name, expected):
    papers = [listed_paper(**json.loads(line))
              for line in (FOLDER / "papers.jsonl").read_text().splitlines()]
    pith.load(*map(make_bundle, papers))
    pith.index(*papers)
    original = (FOLDER / name).read_bytes()
    path = pith.write(name, original)
    code = int("!" in expected)

    def checked(*flags):
        result = pith("check", "--offline", "--json", *flags, name)
        return " ".join(map(word, result.rows)), result.code

    assert checked() == (expected, code)
    if name.endswith(".bib"):
        assert checked("--fix") == checked() == (expected, code)
    else:
        pith("check", "--offline", "--fix", name, code=2)
    if expected == "-" or code != 0 or not name.endswith(".bib") or b"crossref" in original:
        assert path.read_bytes() == original
    else:
        assert b"pith:2025:" in path.read_bytes()
