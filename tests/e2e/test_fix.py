"""pith check --fix: it adds what is certain, and changes nothing else."""

import gzip
import os
import random
import re
import shutil
import subprocess

import pytest

from support import assert_mentions, make_bundle, make_paper, make_papers, snapshot_line
from support.catalogs import Crossref

TITLE = "Sparse Kernels for Large Graphs"
DOI = "10.1234/made.up.1"
NAMED = f"title = {{{TITLE}}}, author = {{Ada Example}}"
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
    assert fixed(pith, f"@article{{a, {NAMED}, journal = {{J. Knots}}}}\n") == {
        "eprint": paper.id, "archivePrefix": "arXiv", "primaryClass": paper.categories[0],
        "doi": DOI, "pith": paper.full_number}
    assert pith.row("check", "--strict", "refs.bib", code=0)["problems"] == []


def test_only_a_verified_record_gives_a_number(pith, paper):
    pith.index(paper.but(dois=(DOI, f"{DOI}.erratum")))
    assert fixed(pith, f"@article{{a, {NAMED}, journal = {{J. Knots}}}}\n") == {
        "eprint": paper.id, "archivePrefix": "arXiv"}


def test_strict_adds_no_id_that_it_would_then_fail(pith, paper):
    pith.index(paper)
    text = f"@misc{{a, {NAMED}}}\n"
    path = pith.write("refs.bib", text)
    pith("check", "--fix", "--strict", "refs.bib", code=0)
    assert path.read_text() == text


def test_publishers_doi_needs_a_venue(pith, paper):
    pith.load(make_bundle(paper))
    pith.index(paper.but(dois=(DOI,)))
    assert set(fixed(pith, f"@misc{{a, {NAMED}}}\n")) == {
        "eprint", "archivePrefix", "primaryClass", "pith"}
    assert [problem["kind"] for problem in pith.row("check", "refs.bib")["problems"]] == [
        "published"]


@pytest.mark.parametrize("registered_for", [None, "Soil Moisture in Peru", TITLE])
def test_doi_that_a_catalog_disputes_is_not_added(pith, authority, cleanup, paper, registered_for):
    crossref = cleanup.enter_context(Crossref(authority))
    pith.use(crossref=crossref.endpoint).load(make_bundle(paper))
    pith.index(paper.but(dois=(DOI,)))
    if registered_for:
        crossref.add(paper.but(title=registered_for), DOI)
    added = fixed(pith, f"@article{{a, {NAMED}, journal = {{J. Knots}}}}\n")
    assert (added["eprint"], "doi" in added) == (paper.id, registered_for == TITLE)
    pith("check", "--strict", "refs.bib", code=0)


@pytest.mark.parametrize("described", [False, True])
@pytest.mark.parametrize("head, meant", [
    ("article{a, journal = {J. Knots}, volume = 12, pages = {345--356}", True),
    ("article{a, journal = {J. Other}, volume = 99, pages = 7", False),
    ("article{a, journal = {Submitted}", False),
    ("inproceedings{a, booktitle = {Workshop on Knots}", False)])
def test_doi_of_another_publication_is_not_added(pith, authority, cleanup, paper, head, meant,
                                                 described):
    pith.load(make_bundle(paper))
    place = {} if described else {"journal-ref": "J. Knots 12, 345 (2016)"}
    pith("index", "-", stdin=snapshot_line(paper.but(dois=(DOI,)), **place), code=0)
    if described:
        crossref = cleanup.enter_context(Crossref(authority))
        crossref.add(paper, DOI, "J. Knots")
        pith.use(crossref=crossref.endpoint)
    added = fixed(pith, f"@{head}, {NAMED}}}\n")
    assert (added["eprint"], "doi" in added) == (paper.id, meant)


def test_cited_version_is_kept(pith, paper):
    pith.load(make_bundle(paper), make_bundle(paper.but(version=2)))
    added = fixed(pith, f"@misc{{a, title = {{{TITLE}}}, url = {{arxiv.org/abs/{paper.id}v1}}}}\n")
    assert (added["eprint"], added["pith"]) == (paper.versioned_id, paper.full_number)


@pytest.mark.parametrize("fields, code", [
    (f"title = {{{TITLE}}}", 0), (f"title = {{{TITLE} II}}, author = {{Ada Example}}", 0),
    (f"title = {{{TITLE}}}, author = {{Di Writer}}", 1), (f"{NAMED}, year = 2014", 0),
    ("title = {Something Else}, url = {arxiv.org/abs/1501.00001}", 1),
    ("title = {Something Else}, url = {arxiv.org/abs/1501.00001}, pithignore = {title_mismatch}",
     0),
    (f"title = {{{TITLE}}}, year = 2001, url = {{arxiv.org/abs/1501.00001}}", 1)])
def test_doubtful_entry_is_left_alone(pith, paper, fields, code):
    pith.load(make_bundle(paper))
    assert fixed(pith, f"@misc{{a, {fields}}}\n", code) == {}


@pytest.mark.parametrize("order", [1, -1])
def test_parent_is_left_alone_as_bibtex_would_give_its_id_to_the_child(pith, paper, order):
    pith.load(make_bundle(paper))
    entries = [f"@misc{{Parent, {NAMED}}}\n",
               "@misc{child, title = {Slides}, crossref = {parent}}\n"]
    assert fixed(pith, "".join(entries[::order])) == {}


def test_mode_and_link_stay(pith, paper):
    pith.load(make_bundle(paper))
    path = pith.write("real/refs.bib", f"@misc{{a, {NAMED}}}\n")
    path.chmod(0o640)
    (pith.directory / "link.bib").symlink_to(path)
    assert_mentions(pith("check", "--fix", "link.bib", code=0).err, "4 fields", "1 entry")
    assert (pith.directory / "link.bib").is_symlink() and paper.id in path.read_text()
    assert (path.stat().st_mode & 0o777, os.listdir(path.parent)) == (0o640, ["refs.bib"])


def test_hard_links_stay(pith, paper):
    pith.load(make_bundle(paper))
    text = f"@misc{{a, {NAMED}}}\n% the end\n"
    plain, path = pith.write("plain.bib", text), pith.write("real/refs.bib", text)
    twin = path.with_name("twin.bib")
    os.link(path, twin)
    pith("check", "--fix", plain, path, twin, code=0)
    assert twin.samefile(path) and twin.read_text() == plain.read_text() != text
    assert sorted(os.listdir(path.parent)) == ["refs.bib", "twin.bib"]


def test_only_bibtex_files(pith, paper):
    pith.load(make_bundle(paper))
    text = f"TY  - JOUR\nTI  - {TITLE}\nER  - \n"
    path = pith.write("refs.ris", text)
    assert_mentions(pith("check", "--fix", "refs.ris", code=2).err, "refs.ris", "BibTeX")
    assert path.read_text() == text
    assert_mentions(pith("check", "--fix", "-", stdin=text, code=2).err, "--fix", ".bib")
    packed = gzip.compress(f"@misc{{a, {NAMED}}}\n".encode(), compresslevel=0)
    path = pith.write("refs.bib.gz", packed)
    assert_mentions(pith("check", "--fix", path, code=2).err, "refs.bib.gz", "compressed")
    assert path.read_bytes() == packed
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


def varied_entry(rng, key, paper, other, keys):
    """An entry that is right, wrong or silent about each thing that check looks at."""
    choices = {
        "title": 6 * [paper.title] + [f"On {paper.title}", f"{paper.title} II", other.title, None],
        "author": 5 * [" and ".join(paper.authors)] + [
            f"{paper.authors[0]} and others", "Di Writer and Ed Scribe", None],
        "year": [2015, 2016, 2014, 2019, 1990, None, None, None],
        "journal": ["J. Knots", "arXiv preprint", None, None],
        "eprint": [paper.id, f"{paper.id}v1", f"{paper.id}v2", other.id] + 8 * [None],
        "url": [f"https://arxiv.org/abs/{paper.id}", "https://example.org/"] + 8 * [None],
        "doi": [*paper.dois, *paper.dois, *other.dois, paper.doi] + 10 * [None],
        "pith": [paper.full_number] + 10 * [None],
        "crossref": [rng.choice(keys)] + 5 * [None],
        "pithignore": ["year", "authors,title_mismatch"] + 12 * [None]}
    fields = {name: rng.choice(values) for name, values in choices.items()}
    kind = rng.choice(["misc", "misc", "article", "article", "inproceedings", "book", "software"])
    return f"@{kind}{{{key},\n" + "".join(
        f"  {name} = {{{value}}},\n" for name, value in fields.items() if value) + "}\n"


@pytest.mark.parametrize("seed", range(6))
def test_a_fixed_file_never_checks_worse(pith, seed):
    rng = random.Random(seed)
    papers = [paper.but(dois=rng.choice([(), (f"{DOI}{n}",), (f"{DOI}{n // 2}",)]))
              for n, paper in enumerate(make_papers(120, first=seed * 120))]
    versions = [[paper, paper.but(version=2, **rng.choice([{}, {"title": f"New {paper.title}"}]))]
                for paper in papers]
    pith.load(*(make_bundle(version) for each in versions
                for version in each[:rng.choice([0, 1, 1, 2])]))
    pith.index(*(rng.choice(each) for each in versions if rng.random() < 0.9),
               make_paper(9999, updated="2024-01-01"))
    keys = [f"k{n}" for n in range(400)]
    path = pith.write("refs.bib", "".join(
        varied_entry(rng, key, *rng.sample(papers, 2), keys) for key in keys))
    flags = ["--offline", "--strict"][:1 + seed % 2]

    def faults(row):
        """What fails an entry, and its other notes."""
        kinds = {problem["kind"] for problem in row["problems"]}
        failing = {problem["kind"] for problem in row["problems"] if problem["level"] == "error"}
        failing |= {row["verdict"]} & {"title_mismatch", "unresolved"}
        failing |= kinds & {"reworded", "no_record"} if "--strict" in flags else set()
        return failing, kinds - failing

    before = pith.rows("check", *flags, "--fix", "refs.bib")
    once = path.read_text()
    after = pith.rows("check", *flags, "--fix", "refs.bib")
    assert path.read_text() == once and once.count("archivePrefix") > 20
    for old, new, text in zip(before, after, once.split("\n@"), strict=True):
        (old_faults, old_notes), (new_faults, new_notes) = faults(old), faults(new)
        assert new_faults == old_faults and new_notes >= old_notes, (text, old, new)
        assert new.get("arxiv") == old.get("arxiv"), text
        assert new["verdict"] == old["verdict"] or old["verdict"] == "no_identifier", text
