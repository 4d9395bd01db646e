"""Small files that once misled a reader, each with its right result in expected.tsv."""

import subprocess
from pathlib import Path

import pytest

from support import assert_mentions, make_bundle, make_paper

FILES = Path(__file__).parent.parent / "data" / "files"
AUTHORS = ("Ada Example", "Bo Sample", "Cy Placeholder")


def table(name):
    return [line.split("\t") for line in (FILES / name).read_text().splitlines()]


@pytest.fixture
def cited(pith):
    pith.load(*(make_bundle(make_paper(id=id, title=title, authors=AUTHORS,
                                       submitted_at="2025-01-01T00:00:00Z"),
                            aliases=[("doi", doi)] if doi else [])
                for id, title, doi in table("papers.tsv")))


def test_each_file_gives_its_result(pith, cited):
    wrong = {}
    for name, command, expected in table("expected.tsv"):
        result = pith(command, "--json", FILES / name)
        if expected == "fails":
            got = "fails" if result.code != 0 else "passes"
        elif command == "check":
            got = " ".join(row["verdict"] for row in result.rows)
        else:
            got = " ".join(dict.fromkeys(row.get("alias") or "invalid" for row in result.rows))
        if got != expected:
            wrong[name, command] = got
    assert wrong == {}


def test_encoding_can_be_named(pith):
    paper = make_paper(title="Łódź in Winter")
    pith.load(make_bundle(paper))
    pith.write("a.bib", f"@misc{{a, title={{{paper.title}}}, eprint={{{paper.id}}}}}"
               .encode("iso-8859-2"))
    assert "--encoding" in pith("check", "a.bib", code=1).out
    assert pith.row("check", "--encoding", "iso-8859-2", "a.bib")["verdict"] == "match"
    assert_mentions(pith("check", "--encoding", "nonesuch", "a.bib", code=2).err, "nonesuch")


def test_title_without_the_flag_names_it(pith):
    title = "Sparse kernels for graphs"
    for result in (pith("resolve", title, code=2), pith("fetch", title, code=2),
                   pith("resolve", "-", stdin=title, code=2)):
        assert "--title" in result.err


@pytest.mark.parametrize("style", ["plain", "alpha", "apalike", "ieeetr"])
def test_bibliography_as_bibtex_sets_it(pith, cited, style):
    titles = ["Sparse Kernels for Graphs", "An Invented Title About Something Else"]
    pith.write("refs.bib", "".join(
        f"@article{{k{n}, author={{{' and '.join(AUTHORS)}}}, title={{{title}}}, year=202{n + 4},"
        f" journal={{arXiv preprint arXiv:2501.0000{n}}}}}\n"
        for n, title in enumerate(titles, 1)))
    pith.write("p.aux", f"\\citation{{*}}\n\\bibstyle{{{style}}}\n\\bibdata{{refs}}\n")
    try:
        subprocess.run(["bibtex", "p"], cwd=pith.directory, check=True, capture_output=True)
    except FileNotFoundError:
        pytest.skip("bibtex is not installed")
    assert {row["key"]: row["verdict"] for row in pith.rows("check", "p.bbl", code=1)} == {
        "k1": "match", "k2": "title_mismatch"}
