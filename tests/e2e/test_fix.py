"""pith check --fix: it adds what is certain, and changes nothing else."""

import os
import random
import re
import shutil
import subprocess

import pytest

from support import assert_mentions, make_bundle, make_paper, make_papers

TITLE = "Sparse Kernels for Large Graphs"
DOI = "10.1234/made.up.1"
ADDED = r"(eprint|archivePrefix|primaryClass|doi|pith)\s*=\s*[{\"]([^}\"]*)"


@pytest.fixture
def paper():
    return make_paper(title=TITLE, authors=("Ada Example",))


def fixed(pith, text, code=0):
    """The identifiers in the file after two runs, of which the second must change nothing."""
    path = pith.write("refs.bib", text)
    pith("check", "--fix", "refs.bib", code=code)
    once = path.read_bytes(), path.stat().st_ino
    pith("check", "--fix", "refs.bib")
    assert (path.read_bytes(), path.stat().st_ino) == once
    return dict(re.findall(ADDED, path.read_text()))


def test_everything_is_added(pith, paper):
    pith.load(make_bundle(paper))
    pith.index(paper.but(dois=(DOI,)))
    assert fixed(pith, f"@article{{a,\n  title = {{{TITLE}}}\n}}\n") == {
        "eprint": paper.id, "archivePrefix": "arXiv", "primaryClass": paper.categories[0],
        "doi": DOI, "pith": paper.full_number}
    assert pith.row("check", "--strict", "refs.bib", code=0)["problems"] == []


def test_only_a_verified_record_gives_a_number(pith, paper):
    pith.index(paper.but(dois=(DOI, f"{DOI}.erratum")))
    assert fixed(pith, f"@article{{a, title = {{{TITLE}}}}}\n") == {
        "eprint": paper.id, "archivePrefix": "arXiv"}


def test_cited_version_is_kept(pith, paper):
    pith.load(make_bundle(paper), make_bundle(paper.but(version=2)))
    added = fixed(pith, f"@misc{{a, title = {{{TITLE}}}, url = {{arxiv.org/abs/{paper.id}v1}}}}\n")
    assert (added["eprint"], added["pith"]) == (paper.versioned_id, paper.full_number)


@pytest.mark.parametrize("fields, code", [
    (f"title = {{{TITLE} II}}", 0), (f"title = {{{TITLE}}}, author = {{Di Writer}}", 0),
    ("title = {Something Else}, url = {arxiv.org/abs/1501.00001}", 1),
    (f"title = {{{TITLE}}}, year = 2001, url = {{arxiv.org/abs/1501.00001}}", 0)])
def test_doubtful_entry_is_left_alone(pith, paper, fields, code):
    pith.load(make_bundle(paper))
    assert fixed(pith, f"@misc{{a, {fields}}}\n", code) == {}


def test_mode_and_link_stay(pith, paper):
    pith.load(make_bundle(paper))
    path = pith.write("real/refs.bib", f"@misc{{a, title = {{{TITLE}}}}}\n")
    path.chmod(0o640)
    (pith.directory / "link.bib").symlink_to(path)
    assert_mentions(pith("check", "--fix", "link.bib", code=0).err, "4 fields", "1 entry")
    assert (pith.directory / "link.bib").is_symlink() and paper.id in path.read_text()
    assert (path.stat().st_mode & 0o777, os.listdir(path.parent)) == (0o640, ["refs.bib"])


def test_only_bibtex_files(pith, paper):
    pith.load(make_bundle(paper))
    text = f"TY  - JOUR\nTI  - {TITLE}\nER  - \n"
    path = pith.write("refs.ris", text)
    assert_mentions(pith("check", "--fix", "refs.ris", code=2).err, "refs.ris", "BibTeX")
    assert path.read_text() == text
    assert_mentions(pith("check", "--fix", "-", stdin=text, code=2).err, "--fix", ".bib")
    assert_mentions(pith("check", "--fix", "gone.bib", code=2).err, "gone.bib")


def random_entry(rng, key, paper):
    opener, closer = rng.choice(["{}", "{}", "()"])
    gap = rng.choice(["", " ", "\n  ", "\n\t"])
    fields = [rng.choice(["title = {%s}", 'TITLE="%s"', "title={{%s}}"]) % paper.title,
              f"author = {{{' and '.join(paper.authors)}}}"]
    fields += rng.sample(["note = {café, {a}) b}", 'month = jan # "~1"', "volume = 7",
                          f"url = {{https://arxiv.org/abs/{paper.id}}}", "journal = j",
                          f"EPRINT = {{{paper.id}}}"], rng.randint(0, 4))
    rng.shuffle(fields)
    return (rng.choice(["", "% a comment\n", "Loose text.\n", "\n\n"])
            + f"@{rng.choice(['misc', 'MISC', 'misc '])}{opener}{key},{gap}"
            + f",{gap}".join(fields) + rng.choice(["", ",", " ,"]) + rng.choice(["", " ", "\n"])
            + closer + rng.choice(["\n", " ", "\n\n"]))


def is_subsequence(short, long):
    rest = iter(long)
    return all(byte in rest for byte in short)


@pytest.mark.parametrize("seed", range(8))
def test_it_only_inserts_and_bibtex_reads_the_result(pith, seed):
    rng, papers = random.Random(seed), make_papers(25)
    pith.load(*map(make_bundle, papers))
    text = "@string{j = {J. Knots}}\n" + "".join(
        random_entry(rng, f"k{n}", paper) for n, paper in enumerate(papers))
    ending = ("\n", "\r\n")[seed % 2]
    encoding = ("utf-8", "cp1252", "utf-8-sig", "utf-16")[seed // 2]
    before = text.replace("\n", ending).encode(encoding)
    path = pith.write("refs.bib", before)
    pith("check", "--fix", "refs.bib", code=0)
    after = path.read_bytes()
    assert is_subsequence(before, after)
    assert set(re.findall("\r?\n", after.decode(encoding))) == {ending}
    pith("check", "--fix", "--strict", "refs.bib", code=0)
    assert path.read_bytes() == after

    if shutil.which("bibtex") is None:
        pytest.skip("bibtex is not installed")
    pith.write("plain.bib", after.decode(encoding))
    pith.write("ids.bst", 'ENTRY {eprint pith} {} {} FUNCTION {misc} {eprint " " * pith * write$ '
                          'newline$} MACRO {jan} {"Jan."} READ ITERATE {call.type$}\n')
    pith.write("paper.aux", "\\citation{*}\n\\bibstyle{ids}\n\\bibdata{plain}\n")
    done = subprocess.run(["bibtex", "paper"], cwd=pith.directory, capture_output=True, text=True)
    assert done.returncode == 0 and "Warning" not in done.stdout, done.stdout
    assert (pith.directory / "paper.bbl").read_text().splitlines() == [
        f"{paper.id} {paper.full_number}" for paper in papers]
