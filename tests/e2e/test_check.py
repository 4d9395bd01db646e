"""pith check: verdicts, exit codes and notes."""

import json

import pytest

from support import (OTHER_KEY, answers, assert_mentions, colliding_papers, make_bundle, make_paper,
                     make_papers, make_record)

TITLE = "Sparse Kernels on GPUs"
DOI = "10.1234/made.up.1"


def entry(key, title=TITLE, **fields):
    """A BibTeX entry; keep to one field besides the title, and it takes four lines."""
    given = {"title": title, **fields}
    lines = [f"  {name} = {{{value}}},\n" for name, value in given.items() if value is not None]
    return f"@article{{{key},\n{''.join(lines)}}}\n"


def as_bibtex(entries):
    return "".join(entry(key, title, url=url) for key, title, url in entries)


def as_ris(entries):
    return "".join(f"TY  - JOUR\nID  - {key}\nTI  - {title}\nUR  - {url}\nER  - \n"
                   for key, title, url in entries)


def as_csl(entries):
    items = [json.dumps({"id": key, "type": "article", "title": title, "URL": url})
             for key, title, url in entries]
    return "[\n" + ",\n".join(items) + "\n]\n"


def check(pith, *entries, code):
    pith.write("refs.bib", "".join(entries))
    return pith.rows("check", "refs.bib", code=code)


def verdicts(rows):
    return [row["verdict"] for row in rows]


@pytest.fixture
def paper():
    return make_paper(title=TITLE)


@pytest.mark.parametrize("write, lines", [
    (as_bibtex, [1, 5, 9, 13]), (as_ris, [1, 6, 11, 16]), (as_csl, [2, 3, 4, 5])])
def test_each_format(pith, registry, write, lines):
    right, wrong, absent = make_papers(3)
    registry.add(right)
    registry.add(wrong)
    path = pith.write("refs", write([
        ("right", right.title, f"https://arxiv.org/abs/{right.id}"),
        ("wrong", "Something Else", f"https://arxiv.org/abs/{wrong.id}"),
        ("absent", absent.title, f"https://arxiv.org/abs/{absent.id}"),
        ("book", "A Book", "https://example.invalid/book")]))
    before = path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_ino
    rows = pith.rows("check", "refs", code=1)
    assert [(row["key"], row["verdict"]) for row in rows] == [
        ("right", "match"), ("wrong", "title_mismatch"), ("absent", "unresolved"),
        ("book", "no_identifier")]
    assert [row["line"] for row in rows] == lines
    assert (rows[0]["status"], rows[0]["pith_number"]) == ("ok", right.full_number)
    assert (rows[1]["cited_title"], rows[1]["title"]) == ("Something Else", wrong.title)
    assert rows[2]["status"] == "not_found"
    assert (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_ino) == before
    assert {each.name for each in pith.directory.iterdir()} == {"refs", "home", "cache"}
    assert verdicts(pith.rows("check", "--offline", "refs", code=1)) == verdicts(rows)


def test_mismatch_gives_both_titles_the_place_and_the_version(pith, paper):
    pith.load(make_bundle(paper.but(version=2)))
    pith.write("refs.bib", "% mine\n\n" + entry("quill15", "Dense Kernels", eprint=paper.id))
    result = pith("check", "refs.bib", code=1)
    assert_mentions(result.out, "refs.bib:3", "quill15", "title_mismatch", "Dense Kernels", TITLE,
                    "v2")
    assert_mentions(result.err, "1 checked", "1 title_mismatch")


def judged(pith, pairs, code):
    """The verdict for each pair of a signed and a cited title."""
    papers = [make_paper(seed, title=signed) for seed, (signed, _) in enumerate(pairs)]
    pith.load(*map(make_bundle, papers))
    rows = check(pith, *(entry(f"k{paper.id}", cited, eprint=paper.id)
                         for paper, (_, cited) in zip(papers, pairs)), code=code)
    return dict(zip(pairs, verdicts(rows), strict=True))


def test_spelling_is_seen_through(pith):
    pairs = [
        (TITLE, "sparse kernels on gpus"), (TITLE, "{S}parse {Kernels} on {{GPU}s}"),
        (TITLE, "Sparse\n     Kernels  on~GPUs"), (TITLE, f"{TITLE}."),
        ("Why Sparse?", "Why sparse"),
        (TITLE, r"\emph{Sparse} Kernels on \textsc{GPUs}"),
        ("Schrödinger and Erdős", r"Schr{\"o}dinger and Erd\H{o}s"),
        (r"Poincar\'e Maps", "Poincaré Maps"), ("Poincaré Maps", "POINCARE\u0301 MAPS"),
        ("R&D at 100% in C#", r"R\&D at 100\% in C\#"), ("Bose–Einstein Gas", "Bose--Einstein gas"),
        (r"On $\alpha$-Stable Laws", r"On {$\alpha$}-stable laws"),
    ]
    assert judged(pith, pairs, code=0) == dict.fromkeys(pairs, "match")


def test_a_different_title_is_not(pith):
    pairs = [
        (TITLE, "Sparse Kernels on CPUs"), (TITLE, "Sparse Kernels"), (TITLE, f"{TITLE} Revisited"),
        (TITLE, "Kernels Sparse on GPUs"), ("Knots I", "Knots II"), ("Model 2", "Model 3"),
        (r"On $\alpha$ Decay", r"On $\beta$ Decay"), ("量子計算", "古典計算"), (TITLE, "?"),
    ]
    assert judged(pith, pairs, code=1) == dict.fromkeys(pairs, "title_mismatch")


def test_cited_version_is_the_one_compared(pith, paper):
    revised = paper.but(version=2, title="Kernels, Revised")
    pith.load(make_bundle(paper), make_bundle(revised))
    rows = check(pith, entry("a", TITLE, eprint=paper.versioned_id),
                 entry("b", revised.title, eprint=paper.versioned_id),
                 entry("c", revised.title, eprint=paper.id), code=1)
    assert [(row["verdict"], row["version"]) for row in rows] == [
        ("match", 1), ("title_mismatch", 1), ("match", 2)]
    assert_mentions(" ".join(rows[0]["notes"]), "newer version", "v2")


@pytest.mark.parametrize("cached", [False, True])
def test_other_version(pith, registry, paper, cached):
    bundle = registry.add(paper.but(version=3))
    if cached:
        pith.load(bundle)
    [row] = check(pith, entry("a", eprint=paper.versioned_id), code=0)
    assert (row["verdict"], row["version"]) == ("other_version", 3)
    assert_mentions(pith("check", "refs.bib", code=0).out, "other_version", "v1", "v3")
    [row] = check(pith, entry("a", "Something Else", eprint=paper.versioned_id), code=1)
    assert (row["verdict"], row["version"]) == ("title_mismatch", 3)


def test_nothing_to_look_up(pith, registry, paper):
    registry.add(paper)
    rows = check(pith, entry("book", publisher="Quill and Moss"),
                 entry("mention", "Other", abstract=f"We extend arXiv:{paper.id}."),
                 entry("journal", doi=DOI), code=0)
    assert verdicts(rows) == ["no_identifier", "no_identifier", "not_covered"]
    assert_mentions(pith("check", "--offline", "refs.bib", code=0).out, DOI, "pith index")


def test_publishers_doi_through_the_index(pith, registry, paper):
    pith.index(paper.but(dois=(DOI,)))
    [row] = check(pith, entry("a", doi=DOI), code=0)
    assert (row["verdict"], row["computed_number"]) == ("not_covered", paper.full_number)
    registry.add(paper)
    [row] = check(pith, entry("a", doi=DOI), code=0)
    assert (row["verdict"], row["matched_by"]) == ("match", "arxiv_metadata")
    assert_mentions(" ".join(row["notes"]), "unsigned")


def test_unsigned_title_is_no_match(pith, paper):
    pith.index(paper)
    [row] = check(pith, entry("a", eprint=paper.id), code=0)
    assert (row["verdict"], row["status"]) == ("not_covered", "not_cached")


@pytest.mark.parametrize("answer, status, code", [
    (answers.status(404), "not_found", 1),
    (answers.body(make_bundle(make_paper(title=TITLE), key=OTHER_KEY)), "rejected", 4),
    (answers.status(500), "network_error", 5),
], ids=["absent", "forged", "down"])
def test_unresolved_exits_as_its_status(pith, registry, paper, answer, status, code):
    cached = make_paper(1)
    pith.use(retries=0).load(make_bundle(cached))
    registry.always("*", answer)
    rows = check(pith, entry("a", eprint=paper.id), entry("b", "Wrong", eprint=cached.id),
                 code=code)
    assert verdicts(rows) == ["unresolved", "title_mismatch"]
    assert rows[0]["status"] == status and rows[0]["error"]


def test_ambiguous_number(pith):
    twins = colliding_papers()
    pith.load(*map(make_bundle, twins))
    [row] = check(pith, entry("a", note=f"pith:{twins[0].number[:8]}"), code=3)
    assert (row["verdict"], row["status"]) == ("unresolved", "ambiguous")


@pytest.mark.parametrize("broken", ["@article{bad,\n  title = {Never closed,\n\n",
                                    entry("bad", eprint="1501.0001", archivePrefix="arXiv")],
                         ids=["unclosed", "damaged-id"])
def test_broken_entry_costs_only_itself(pith, paper, broken):
    pith.load(make_bundle(paper))
    rows = check(pith, entry("a", eprint=paper.id), broken, entry("z", eprint=paper.id), code=2)
    assert verdicts(rows) == ["match", "unresolved", "match"]
    assert (rows[1]["status"], rows[1]["line"], rows[1]["key"]) == ("invalid", 5, "bad")
    assert_mentions(pith("check", "refs.bib", code=2).out, "refs.bib:5", rows[1]["error"])


def test_entry_with_no_title(pith, paper):
    pith.load(make_bundle(paper))
    [row] = check(pith, entry("a", None, eprint=paper.id), code=1)
    assert row["verdict"] == "unresolved" and "no title" in row["error"]
    [row] = check(pith, entry("a", None, eprint=paper.id, author=" and ".join(paper.authors)),
                  code=0)
    assert row["verdict"] == "match"


def test_record_with_no_title(pith, paper):
    record = make_record(paper)
    del record["paper"]
    pith.load(record)
    [row] = check(pith, entry("a", eprint=paper.id), code=1)
    assert row["verdict"] == "unresolved" and "no verified title" in row["error"]


def test_note_of_a_newer_version(pith, paper):
    pith.load(make_bundle(paper))
    assert check(pith, entry("a", eprint=paper.id), code=0)[0]["notes"] == []
    pith.index(paper.but(version=4))
    assert_mentions(pith("check", "refs.bib", code=0).out, "match", "newer version", "v4")


def test_paper_is_cited_twice_only_within_one_file(pith, paper):
    pith.load(make_bundle(paper))
    pith.write("one.bib", entry("first", eprint=paper.id) + entry("again", doi=paper.doi))
    pith.write("two.ris", as_ris([("second", TITLE, f"https://doi.org/{paper.doi}")]))
    first, again, second = pith.rows("check", "one.bib", "two.ris", code=0)
    assert (first["notes"], second["file"], second["notes"]) == ([], "two.ris", [])
    assert_mentions(" ".join(again["notes"]), "twice", "one.bib:1", "first")


def test_note_of_integrity_findings(pith, paper):
    integrity = "events.1.payload.graph_snapshot.integrity"
    pith.load(make_bundle(paper, fields={
        f"{integrity}.clean": False, f"{integrity}.summary.critical": 2,
        f"{integrity}.findings": 2 * [{"severity": "critical", "detector": "made_up"}]}))
    [row] = check(pith, entry("a", eprint=paper.id), code=0)
    assert row["verdict"] == "match"
    assert_mentions(" ".join(row["notes"]), "2 integrity findings", "pith show")


@pytest.mark.parametrize("text", ["", "% only a comment\n", "@string{j = {Journal}}\n", "[]\n",
                                  "Dear editor,\n", b"\x89PNG\r\n\x1a\n\0\0"])
def test_file_with_no_entries(pith, text):
    pith.write("refs.bib", text)
    result = pith("check", "refs.bib", code=2)
    assert result.out == ""
    assert_mentions(result.err, "refs.bib", "BibTeX", "RIS", "CSL-JSON")


def test_missing_file_does_not_stop_the_next(pith, paper):
    pith.load(make_bundle(paper))
    result = pith("check", "gone.bib", "-", stdin=entry("piped", eprint=paper.id), code=2)
    assert_mentions(result.err, "gone.bib", "no such file")
    assert_mentions(result.out, "piped: match")


def test_control_characters_are_escaped(pith, paper):
    pith.load(make_bundle(paper.but(title="Signed \x1b[2J")))
    pith.write("refs", as_csl([("k\x1b[2J", "Cited \x1b[2J", f"arxiv.org/abs/{paper.id}")]))
    for flags in ([], ["--json"]):
        text = pith("check", *flags, "refs", code=1).out
        assert "\x1b" not in text and text.count("[2J") >= 3
