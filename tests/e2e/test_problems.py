"""pith check: problems, entries found by title, running text, and what a terminal is shown."""

import json
import re

import pytest

from bench import citations
from support import answers, assert_mentions, make_bundle, make_paper, snapshot_line
from support.catalogs import Crossref, DataCite, OpenAlex, SemanticScholar

TITLE = "Sparse Kernels for Large Graphs"
AUTHORS = "Example, Ada and Sample, Bo"
DOI = "10.1234/made.up.1"


def entry(key="a", title=TITLE, **fields):
    given = {"title": title, **fields}
    return f"@misc{{{key},\n" + "".join(f"  {k} = {{{v}}},\n" for k, v in given.items()) + "}\n"


def check(pith, *entries, flags=(), code=0, name="refs.bib"):
    pith.write(name, "".join(entries))
    return pith.rows("check", *flags, name, code=code)


def kinds(row):
    return [problem["kind"] for problem in row["problems"]]


def message(row):
    [problem] = row["problems"]
    return problem["message"]


@pytest.fixture
def paper():
    return make_paper(title=TITLE, authors=("Bo Sample", "Ada Example"))


@pytest.fixture
def other():
    return make_paper(1, title="Strings on a Bent Lattice", authors=("Cy Placeholder",))


@pytest.fixture
def openalex(pith, authority):
    server = OpenAlex(authority)
    pith.use(openalex=server.endpoint)
    yield server
    server.close()


@pytest.fixture
def crossref(pith, authority, cleanup):
    server = cleanup.enter_context(Crossref(authority))
    pith.use(crossref=server.endpoint)
    return server


@pytest.fixture
def scholar(pith, authority):
    server = SemanticScholar(authority)
    pith.use(semantic_scholar=server.endpoint)
    yield server
    server.close()


def test_sound_entry_has_none(pith, paper):
    pith.load(make_bundle(paper))
    [row] = check(pith, entry(author=AUTHORS, year=2015, eprint=paper.id, pith=paper.full_number,
                              doi=paper.doi), flags=["--strict"])
    assert (row["verdict"], row["arxiv"]) == ("match", paper.id)
    assert row["problems"] == row["suggestions"] == []


@pytest.mark.parametrize("authors", [
    "Di Writer and Ed Scribe", f"{AUTHORS} and Di Writer and Ed Scribe and Flo Penman"])
def test_invented_authors(pith, paper, authors):
    pith.load(make_bundle(paper))
    [row] = check(pith, entry(author=authors, eprint=paper.id), code=1)
    assert (row["verdict"], kinds(row)) == ("unresolved", ["authors"])
    assert (row["problems"][0]["level"], row["error"]) == ("error", message(row))
    assert_mentions(message(row), "signed", "Ada Example")
    assert pith("check", "refs.bib", code=1).out.count("Ada Example") == 1


def test_invented_authors_bind_no_title(pith, paper):
    pith.index(paper)
    [row] = check(pith, entry(author="Di Writer and Ed Scribe"), code=1)
    assert (row["verdict"], kinds(row), row.get("arxiv")) == ("unresolved", ["authors"], None)
    assert_mentions(message(row), "unsigned", paper.id)


def test_authors_of_any_version_will_do(pith, paper):
    later = paper.but(version=2, authors=("Di Writer", "Ed Scribe"))
    pith.load(make_bundle(paper), make_bundle(later))
    pith.index(later.but(version=3, authors=("Flo Penman", "Gil Quill")))
    rows = check(pith, *(entry(f"k{n}", author=names, eprint=paper.id) for n, names in enumerate(
        (AUTHORS, "Di Writer and Ed Scribe", "Flo Penman and Gil Quill"))))
    assert [(row["verdict"], row["version"]) for row in rows] == [
        ("match", 1), ("match", 2), ("match", 2)]


def test_short_title_may_be_anyones(pith, paper):
    pith.index(paper.but(title="Sparse Kernels"))
    [row] = check(pith, entry(title="Sparse kernels", author="Di Writer"), flags=["--strict"])
    assert ("authors" in kinds(row), row.get("arxiv")) == (False, None)


@pytest.mark.parametrize("fields, wrong", [
    ({"year": 2014}, True), ({"year": 2015}, False), ({"year": 2016}, False),
    ({"year": 2019}, True), ({"year": 2019, "journal": "J. Kernels"}, False)])
def test_year(pith, paper, other, fields, wrong):
    pith.load(make_bundle(paper))
    pith.index(paper, other.but(updated="2024-01-01"))
    [row] = check(pith, entry(eprint=paper.id, **fields), code=int(wrong))
    assert (row["verdict"], kinds(row)) == ("unresolved" if wrong else "match", ["year"] * wrong)


def test_year_does_not_assume_that_no_version_came_later(pith, paper):
    late = entry(eprint=paper.id, year=2019)
    pith.load(make_bundle(paper))
    assert kinds(check(pith, late)[0]) == []
    pith.index(paper)
    assert kinds(check(pith, late)[0]) == [], "the index ends in 2015"
    assert kinds(check(pith, entry(eprint=paper.id, year=2099), code=1)[0]) == ["year"]


def test_ignore(pith, paper):
    pith.load(make_bundle(paper))
    wrong = {"eprint": paper.id, "author": "Di Writer and Ed Scribe", "year": 2001}
    assert kinds(check(pith, entry(**wrong), code=1)[0]) == ["authors", "year"]
    assert kinds(pith.row("check", "--ignore", "year", "refs.bib", code=1)) == ["authors"]
    for flags in (["--ignore=year,authors"], ["--ignore", "year", "--ignore", "authors"]):
        row = pith.row("check", *flags, "refs.bib", code=0)
        assert (row["verdict"], kinds(row), row.get("error")) == ("match", [], None)
    result = pith("check", "--ignore", "yaer", "refs.bib", code=2)
    assert result.out == ""
    assert_mentions(result.err, "--ignore", "yaer", "year", "title_mismatch")


def test_pithignore_holds_for_one_entry(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    rows = check(pith, entry("a", "Another Name", eprint=paper.id, year=2001,
                             pithignore="title_mismatch, year"),
                 entry("b", "Another Name", eprint=other.id), code=1)
    assert [row["verdict"] for row in rows] == ["match", "title_mismatch"]
    pith("check", "--ignore", "title_mismatch", "refs.bib", code=0)
    pith.write("refs.bib", entry(eprint=paper.id, year=2001, pithignore="yaer"))
    assert_mentions(pith("check", "refs.bib", code=1).err, "refs.bib:1", "pithignore", "yaer")


def test_reworded(pith, paper):
    pith.load(make_bundle(paper))
    title = "Sparse Kernels for Very Large Graphs"
    [row] = check(pith, entry(title=title, author=AUTHORS, eprint=paper.id))
    assert (row["verdict"], kinds(row)) == ("match", ["reworded"])
    assert_mentions(pith("check", "--strict", "refs.bib", code=1).out, title, TITLE)
    pith("check", "--strict", "--ignore", "reworded", "refs.bib", code=0)
    rows = check(pith, entry("anonymous", title, eprint=paper.id),
                 entry("unrelated", "Soil Moisture in Peru", author=AUTHORS, eprint=paper.id),
                 entry("sequel", f"{TITLE} II", author=AUTHORS, eprint=paper.id), code=1)
    assert [row["verdict"] for row in rows] == 3 * ["title_mismatch"]


def test_title_of_a_sister_paper_is_no_rewording(pith, paper, other):
    sister = other.but(title="Sparse Kernels for Very Large Graphs", authors=paper.authors)
    pith.load(make_bundle(paper), make_bundle(sister))
    [row] = check(pith, entry(title=sister.title, author=AUTHORS, eprint=paper.id), code=1)
    assert (row["verdict"], kinds(row)) == ("title_mismatch", ["similar_title"])
    assert sister.id in message(row)


@pytest.mark.parametrize("flags", [[], ["--offline"]])
def test_no_record(pith, registry, paper, flags):
    pith.index(paper)
    [row] = check(pith, entry(author=AUTHORS, eprint=paper.id), flags=flags)
    assert (row["verdict"], kinds(row)) == ("not_covered", ["no_record"])
    pith("check", "--strict", *flags, "refs.bib", code=1)
    rows = check(pith, entry("title", "Soil Moisture in Peru", eprint=paper.id),
                 entry("authors", author="Di Writer and Ed Scribe", eprint=paper.id),
                 entry("version", eprint=f"{paper.id}v7"), flags=flags, code=1)
    assert [row["verdict"] for row in rows] == 3 * ["unresolved"]
    assert not any("no_record" in kinds(row) for row in rows)


def test_title_of_a_version_that_has_no_record_yet(pith, paper):
    pith.load(make_bundle(paper.but(title="An Early Draft")))
    pith.index(paper.but(version=2))
    [row] = check(pith, entry(author=AUTHORS, eprint=paper.id))
    assert (row["verdict"], kinds(row)) == ("not_covered", ["no_record"])
    assert check(pith, entry(eprint=paper.versioned_id), code=1)[0]["verdict"] == "title_mismatch"


def test_work_that_is_not_on_arxiv(pith, crossref, paper, other):
    crossref.add(paper, DOI)
    crossref.add(other, f"{DOI}0")
    entries = [entry("doi", author=AUTHORS, doi=DOI),
               entry("title", other.title, author="C. Placeholder", journal="J. Examples"),
               entry("authors", author="Di Writer and Ed Scribe", doi=DOI),
               entry("swapped", "Soil Moisture in Peru", doi=f"{DOI}0"),
               entry("invented", "Knots That Never Were", author="Di Writer", journal="J. Knots")]
    rows = check(pith, *entries, code=1)
    assert [(row["verdict"], kinds(row), row.get("confirmed_by")) for row in rows] == [
        ("not_covered", [], "crossref"), ("no_identifier", [], "crossref"),
        ("unresolved", ["authors"], None), ("unresolved", ["doi_title"], None),
        ("no_identifier", ["unknown_title"], None)]
    result = pith("check", "refs.bib", code=1)
    assert_mentions(result.out, "confirmed by Crossref", "Crossref has Bo Sample")
    assert_mentions(result.err, "2 confirmed by a catalog", "1 found nowhere", "2 errors")


def test_release_of_a_program_may_have_another_title(pith, authority, cleanup, crossref, other):
    datacite = cleanup.enter_context(DataCite(authority))
    datacite.register(other.but(title="placeholder/knots: v2.1"), "10.5281/zenodo.1")
    crossref.agencies["10.5281/zenodo.1"] = "datacite"
    pith.use(datacite=datacite.endpoint)
    fields = {"author": AUTHORS, "doi": "10.5281/zenodo.1"}
    rows = check(pith, entry("a", "placeholder/knots: v2.1", **fields),
                 entry("b", "A Library for Tangles", **fields).replace("@misc", "@software"),
                 entry("c", journal="J. Knots", **fields), code=1)
    assert [(kinds(row), row.get("confirmed_by")) for row in rows] == [
        ([], "datacite"), (["similar_title"], None), (["doi_title"], None)]


def test_doi_of_a_namesake(pith, crossref, paper, other):
    pith.load(make_bundle(paper))
    crossref.add(other.but(title=TITLE, authors=("Di Writer", "Ed Scribe")), DOI)
    [row] = check(pith, entry(author=AUTHORS, eprint=paper.id, doi=DOI), code=1)
    assert_mentions(message(row), DOI, "Crossref has Di Writer")


@pytest.mark.parametrize("found_by", ["crossref", "index", "datacite"])
def test_retraction_is_found_without_the_doi(pith, authority, cleanup, registry, crossref, openalex,
                                             paper, found_by):
    paper = paper.but(dois=(DOI,))
    registry.add(paper)
    crossref.add(paper, DOI)
    openalex.add(paper, DOI, on_arxiv=False, retracted=True)
    if found_by == "index":
        pith.index(paper)
    elif found_by == "datacite":
        datacite = cleanup.enter_context(DataCite(authority))
        datacite.add(paper)
        pith.use(datacite=datacite.endpoint)
    [row] = check(pith, entry(author=AUTHORS, journal="J. Examples"), code=1)
    assert kinds(row) == ["retracted"]


@pytest.mark.parametrize("fields", [{"year": 2019}, {"author": "Di Writer and Ed Scribe"}])
@pytest.mark.parametrize("revised", [False, True])
def test_arxiv_is_asked_whether_a_later_version_explains_it(pith, arxiv, paper, fields, revised):
    pith.load(make_bundle(paper))
    later = paper.but(version=40, updated="2019-05-09", authors=("Di Writer", "Ed Scribe"))
    arxiv.add(later if revised else paper)      # It puts 40 days between versions.
    check(pith, entry(author=AUTHORS, year=2015, eprint=paper.id))
    assert arxiv.log == []
    check(pith, entry(eprint=paper.id, **fields), code=int(not revised))


@pytest.mark.parametrize("with_eprint", [False, True])
def test_unknown_doi(pith, crossref, paper, with_eprint):
    pith.load(make_bundle(paper))
    pith.index(paper.but(dois=(DOI,)))
    crossref.add(paper, DOI)
    fields = {"eprint": paper.id} if with_eprint else {}
    [row] = check(pith, entry(author=AUTHORS, doi="10.1234/invented", **fields), code=1)
    assert (row["verdict"], kinds(row)) == ("unresolved", ["unknown_doi"])
    assert_mentions(message(row), "10.1234/invented", DOI)


def test_unknown_doi_of_a_work_that_is_not_on_arxiv(pith, crossref, paper):
    crossref.add(paper, DOI)
    pith.write("refs.bib", entry(author=AUTHORS, journal="J. Examples", doi="10.1234/invented"))
    result = pith("check", "refs.bib", code=1)
    assert_mentions(result.out, "10.1234/invented", "not registered", DOI)
    assert "found nowhere" not in result.err


@pytest.mark.parametrize("doi, wrong", [("10.1234/made", False), ("10.1234/invented", True)])
def test_doi_that_a_line_end_cut_short_is_no_error(pith, crossref, paper, doi, wrong):
    crossref.add(paper, DOI)
    [row] = check(pith, f"References\n[1] A. Example and B. Sample. {TITLE}. J. Examples, 2020."
                  f" doi:{doi}\n", name="paper.txt", code=int(wrong))
    assert kinds(row) == ["unknown_doi"] * wrong


def test_doi_that_may_be_cut_is_unchecked_if_the_work_is_unknown(pith, crossref):
    [row] = check(pith, f"References\n[1] A. Example. {TITLE}. J. Examples, 2020. doi:10.1234/ma\n"
                  "de up.\n", name="paper.txt")
    assert kinds(row) == ["unchecked", "unknown_title"]


def test_outage_is_said(pith, openalex, scholar, paper):
    pith.use(retries=0).load(make_bundle(paper))
    pith.index(paper.but(dois=(DOI,)))
    for server in (openalex, scholar):
        server.always("*", answers.status(500))
    rows = check(pith, entry(author=AUTHORS, doi=DOI),
                 entry("b", "Knots That Never Were", author="Di Writer", year=2015))
    assert [(row["verdict"], kinds(row)) for row in rows] == [
        ("match", ["unchecked"]), ("no_identifier", ["unchecked"])]
    assert_mentions(message(rows[0]), "OpenAlex")
    assert_mentions(pith("check", "--strict", "refs.bib", code=5).err, "2 unchecked")
    assert list(map(kinds, pith.rows("check", "--strict", "--offline", "refs.bib", code=0))) == [
        [], []]


def test_outage_of_the_registry_is_said(pith, registry, paper):
    pith.use(retries=0).load(make_bundle(paper))
    registry.always("*", answers.status(500))
    for text, flags in ((entry(eprint=paper.id, doi=DOI), []),
                        (entry(eprint=paper.id), ["--refresh"])):
        [row] = check(pith, text, flags=flags)
        assert (row["verdict"], kinds(row)) == ("match", ["unchecked"])
        pith("check", "--strict", *flags, "refs.bib", code=5)


def test_totals_of_each_file(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    pith.write("one.bib", entry(eprint=paper.id) + entry("b", other.title, eprint=other.id))
    pith.write("two.bib", entry(eprint=paper.id, year=2001))
    assert pith("check", "one.bib", "two.bib", code=1).err.splitlines() == [
        "pith: one.bib: 2 checked: 2 match",
        "pith: two.bib: 1 checked: 1 unresolved; 1 error, 0 notes",
        "pith: 3 checked: 2 match, 1 unresolved; 1 error, 0 notes"]


def test_conflict_among_many_identifiers(pith, paper, other):
    dois = [f"{DOI}{n}" for n in range(7)]
    pith.load(make_bundle(paper), make_bundle(other))
    pith.index(paper.but(dois=tuple(dois)))
    links = [f"https://doi.org/{doi}" for doi in dois] + [f"pith:{other.number}"]
    [row] = check(pith, "TY  - JOUR\n", f"TI  - {TITLE}\nUR  - arxiv.org/abs/{paper.id}\n",
                  *(f"UR  - {link}\n" for link in links), "ER  - \n", name="refs.ris", code=1)
    assert kinds(row) == ["identifier_conflict"] and other.id in message(row)


def test_doi_that_two_papers_list_is_no_conflict(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    pith.index(paper.but(dois=(DOI,)), other.but(dois=(DOI,)))
    rows = check(pith, entry(eprint=paper.id, doi=DOI),
                 entry("b", other.title, eprint=other.id, doi=DOI))
    assert list(map(kinds, rows)) == [[], []]


@pytest.mark.parametrize("field", ["pith", "doi"])
def test_identifiers_of_two_papers(pith, registry, paper, other, field):
    registry.add(paper)
    registry.add(other)
    pith.index(other.but(dois=(DOI,)))
    value = {"pith": other.full_number, "doi": DOI}[field]
    first, second = check(pith, entry(eprint=paper.id, **{field: value}),
                          entry("b", other.title, eprint=other.id, journal="J"), code=1)
    assert (first["verdict"], kinds(first)) == ("unresolved", ["identifier_conflict"])
    assert_mentions(message(first), field, paper.id, other.id)
    assert (second["verdict"], kinds(second)) == ("match", [])


def test_two_arxiv_ids(pith, paper, other):
    [row] = check(pith, entry(eprint=paper.id, url=f"https://arxiv.org/abs/{other.id}"), code=2)
    assert (row["verdict"], kinds(row)) == ("unresolved", ["identifier_conflict"])


def test_number_pins_the_version(pith, paper):
    pith.load(make_bundle(paper), make_bundle(paper.but(version=2)))
    [row] = check(pith, entry(eprint=paper.id, pith=paper.full_number))
    assert (row["verdict"], row["version"], kinds(row)) == ("match", 1, ["newer_version"])
    [row] = check(pith, entry(eprint=f"{paper.id}v2", pith=paper.full_number), code=1)
    assert kinds(row) == ["identifier_conflict"]


def test_id_of_another_paper_offers_the_right_one(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    [row] = check(pith, entry(author=AUTHORS, eprint=other.id), code=1)
    assert (row["verdict"], kinds(row)) == ("title_mismatch", ["similar_title"])
    assert row["suggestions"] == [{"arxiv": paper.id, "title": TITLE}]
    assert paper.id in message(row)


def test_withdrawn(pith, paper):
    pith.load(make_bundle(paper))
    pith("index", "-", stdin=snapshot_line(paper, comments="This paper has been withdrawn"), code=0)
    [row] = check(pith, entry(eprint=paper.id), code=1)
    assert (row["verdict"], kinds(row)) == ("match", ["withdrawn"])


def test_correction_and_findings(pith, paper, other):
    integrity = "events.1.payload.graph_snapshot.integrity.findings"
    pith.load(make_bundle(paper, fields={integrity: [{"severity": "critical", "detector": "a"}],
                                         "state.current.corrections": [{"note": "made up"}]}),
              make_bundle(other, fields={integrity: [{"severity": "advisory", "detector": "a"}]}))
    grave, slight = check(pith, entry(eprint=paper.id), entry("b", other.title, eprint=other.id),
                          flags=["--strict"])
    assert (kinds(grave), kinds(slight)) == (["correction", "integrity"], [])
    assert_mentions(" ".join(slight["notes"]), "1 integrity finding")


@pytest.mark.parametrize("with_eprint", [False, True])
def test_retracted(pith, registry, openalex, paper, with_eprint):
    registry.add(paper)
    openalex.add(paper, DOI, retracted=True)
    fields = {"eprint": paper.id} if with_eprint else {}
    [row] = check(pith, entry(doi=DOI, **fields), code=1)
    assert (row["verdict"], kinds(row)) == ("match", ["retracted"])


def test_doi_of_an_unrelated_work(pith, registry, openalex, other):
    openalex.add(other, DOI, on_arxiv=False)
    [row] = check(pith, entry(doi=DOI), code=1)
    assert (row["verdict"], kinds(row)) == ("unresolved", ["doi_title"])
    assert_mentions(message(row), other.title)


@pytest.mark.parametrize("with_eprint", [False, True])
@pytest.mark.parametrize("title", [TITLE, "A Wholly New Name"])
def test_retitled_on_publication(pith, registry, openalex, paper, title, with_eprint):
    registry.add(paper)
    openalex.add(paper.but(title="A Wholly New Name"), DOI)
    fields = {"eprint": paper.id} if with_eprint else {}
    [row] = check(pith, entry(title=title, doi=DOI, **fields))
    # A catalog's link to a paper with an unrelated title needs the entry to name that paper too.
    bound = with_eprint or title == TITLE
    assert (row["verdict"], row.get("arxiv"), row.get("confirmed_by")) == (
        ("match", paper.id, None) if bound else ("not_covered", None, "openalex"))
    assert kinds(row) == [] or (not bound and kinds(row) == ["similar_title"])


def test_repeated_key_and_paper(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    rows = check(pith, entry("Key", eprint=paper.id), entry("key", other.title, eprint=other.id),
                 entry("again", author=AUTHORS), code=1)
    assert list(map(kinds, rows)) == [[], ["duplicate_key"], ["cited_twice"]]
    pith.write("more.bib", entry("again", eprint=paper.id))
    assert kinds(pith.rows("check", "refs.bib", "more.bib", code=1)[-1]) == []


def test_published(pith, paper):
    pith.load(make_bundle(paper))
    pith.index(paper.but(dois=(DOI,)))
    [row] = check(pith, entry(eprint=paper.id), flags=["--strict"])
    assert kinds(row) == ["published"] and DOI in message(row)
    assert kinds(check(pith, entry(eprint=paper.id, doi=DOI))[0]) == []


def test_found_by_title_is_a_match_once_verified(pith, paper):
    pith.index(paper)
    [row] = check(pith, entry(author=AUTHORS))
    assert (row["verdict"], row["arxiv"], kinds(row)) == ("no_identifier", paper.id, [])
    pith.load(make_bundle(paper))
    [row] = check(pith, entry(author=AUTHORS))
    assert (row["verdict"], row["matched_by"]) == ("match", "title")


@pytest.mark.parametrize("known", ["cache", "index"])
@pytest.mark.parametrize("title", [f"{TITLE} II", f"{TITLE}++", f"{TITLE}: A Survey",
                                   "Sparse kernel for larger graphs"])
def test_near_title_is_only_suggested(pith, paper, known, title):
    if known == "cache":
        pith.load(make_bundle(paper))
    else:
        pith.index(paper)
    [row] = check(pith, entry(title=title, author=AUTHORS), flags=["--strict"])
    assert (row["verdict"], row.get("arxiv")) == ("no_identifier", None)
    assert (kinds(row), row["suggestions"][0]["arxiv"]) == (["similar_title"], paper.id)


def test_two_papers_with_one_title(pith, paper, other):
    pith.index(paper, other.but(title=TITLE))
    bare, named = check(pith, entry("bare"), entry("named", author="C. Placeholder"))
    assert (bare.get("arxiv"), len(bare["suggestions"]), named["arxiv"]) == (None, 2, other.id)


def test_title_is_unknown_only_if_a_catalog_was_asked(pith, crossref, other):
    pith.index(other)
    assert kinds(check(pith, entry(), flags=["--offline"])[0]) == []
    assert kinds(check(pith, entry())[0]) == ["unknown_title"]


def test_title_that_a_catalog_knows_is_not_unknown(pith, registry, scholar, paper):
    scholar.add(paper, on_arxiv=False)
    rows = check(pith, entry(author=AUTHORS), entry("b", "Knots That Never Were"))
    assert list(map(kinds, rows)) == [[], ["unknown_title"]]


def test_subtitle_may_be_left_off_but_not_added(pith, paper, other):
    pith.load(make_bundle(paper.but(title=f"{TITLE}: A Survey")), make_bundle(other))
    rows = check(pith, entry(eprint=paper.id),
                 entry("b", f"{other.title}: A Survey", eprint=other.id), code=1)
    assert [row["verdict"] for row in rows] == ["match", "title_mismatch"]


def test_running_text(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    rows = check(pith, f"""References
[1] A. Example and B. Sample. Sparse kernels for large graphs. In Proc. Graphs, 2015.
[2] C. Placeholder, Phys. Rev. D 12, 345 (2015), arXiv:{other.id}.
[3] D. Writer. {other.title}. arXiv:{other.id}, 2015.
[4] C. Placeholder. Strings on a bent lattice II. arXiv:{other.id}, 2015.
""", name="paper.txt", code=1)
    assert [(row["verdict"], row["arxiv"], "authors" in kinds(row)) for row in rows] == [
        ("match", paper.id, False), ("match", other.id, False), ("unresolved", other.id, True),
        ("title_mismatch", other.id, False)]


def test_title_that_reads_as_a_name_is_found_locally(pith, scholar, paper):
    pith.load(make_bundle(paper.but(title="Segment Graphs")))
    rows = check(pith, "[1] A. Example, Segment Graphs, J. Knots 3 (2015), 1-20.\n"
                 "[2] A. Example, J. Knots 4 (2016), 1-20.\n", name="paper.txt")
    assert [(row["verdict"], kinds(row)) for row in rows] == [("match", []), ("no_identifier", [])]
    assert scholar.log == []


def test_mention_is_no_mismatch(pith, paper):
    pith.load(make_bundle(paper))
    rows = check(pith, f"We build on the method of arXiv:{paper.id}, which is slow.\n\n"
                 f"- [Kernels](https://arxiv.org/abs/{paper.id}): The paper that began it all\n",
                 name="notes.md")
    assert [(row["verdict"], kinds(row)) for row in rows] == 2 * [("match", [])]


@pytest.mark.parametrize("text", ["{id}\n", "id,title\n{id},{title}\n", "year,arxiv\n2015,{id}\n"])
def test_lists_and_tables(pith, paper, text):
    pith.load(make_bundle(paper))
    [row] = check(pith, text.format(id=paper.id, title=TITLE), name="list")
    assert (row["verdict"], kinds(row)) == ("match", [])


def test_mismatch_names_the_encoding(pith, paper):
    pith.load(make_bundle(paper.but(title="Łódź Kernels")))
    pith.write("refs.bib", entry(title="Łódź Kernels", eprint=paper.id).encode("iso-8859-2"))
    assert_mentions(pith("check", "refs.bib", code=1).out, "title_mismatch", "--encoding")
    pith("check", "--encoding", "iso-8859-2", "refs.bib", code=0)


def test_only_problems_are_listed_for_people(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    pith.write("refs.bib", entry("sound", eprint=paper.id) + entry("book", "A Book")
               + entry("forged", other.title, author="Di Writer", eprint=other.id))

    def listed(text):
        return re.findall(r"refs\.bib:\d+: (\w+)", text)

    shown = pith.on_terminal("check", "refs.bib", code=1)
    assert listed(shown) == listed(pith("check", "--problems", "refs.bib").out) == ["forged"]
    assert_mentions(shown, "Cy Placeholder", "3 checked", "1 error")
    assert [row["key"] for row in pith.rows("check", "--problems", "refs.bib")] == ["forged"]
    assert (listed(pith.on_terminal("check", "-v", "refs.bib")) == ["sound", "book", "forged"]
            == listed(pith("check", "refs.bib").out))


def test_files_seen_in_the_wild(pith, samples):
    folder = samples / "inputs" / "files"
    papers = [line.split("\t") for line in (folder / "papers.tsv").read_text().splitlines()]
    pith.load(*(make_bundle(make_paper(id=id, title=title, submitted_at="2025-01-01T00:00:00Z",
                                       authors=("Ada Example", "Bo Sample", "Cy Placeholder")),
                            aliases=[("doi", doi)] if doi else []) for id, title, doi in papers))
    for line in (folder / "expected.tsv").read_text().splitlines():
        name, command, expected = line.split("\t")
        if command == "check":
            result = pith("check", "--json", folder / name)
            verdicts = " ".join(row["verdict"] for row in result.rows)
            assert result.code != 0 if expected == "fails" else verdicts == expected, name


def test_real_citations(pith, samples):
    folder = samples / "citations"
    pith("index", folder / "corpus.jsonl.gz", code=0)
    rows = map(json.loads, pith("check", "--offline", "--json", folder / "citations.bib").lines)
    assert [share for share in citations.score(rows, folder / "answers.tsv") if not share.met] == []


@pytest.mark.parametrize("style", [
    r"\bibitem{k} {\sc %s and %s}, {\em %s}, (2015).",
    r"\bibitem{k} %s {\em and} %s, ``%s,'' 2015.",
    r"\harvarditem{X}{2015}{k} %s \harvardand\ %s \harvardyearleft 2015\harvardyearright , `%s'.",
    "\\bibitem [{X}]{%%\nk}\n\\APACinsertmetastar {%%\nk}%%\n%s \\BBA {} %s\n\\newblock\n"
    "\\APACrefatitle {Any Copy} {%s}.",
])
def test_styles_of_bibtex(pith, paper, style):
    pith.index(paper)
    real, invented = (
        check(pith, style % (first, second, TITLE) + "\n", name="paper.bbl", code=code)[0]
        for first, second, code in (("A.~Example", "B.~Sample", 0), ("Z.~Example", "D.~Writer", 1)))
    assert (real["key"], real["arxiv"], kinds(real)) == ("k", paper.id, [])
    assert (invented.get("arxiv"), kinds(invented)) == (None, ["authors"])


def test_amsrefs(pith, paper):
    pith.index(paper)
    item = "\\bib{%s}{article}{\n  author={Example, Ada},\n  author={Sample, Bo},\n" \
        "  title={%s},\n  date={2015},\n}\n"
    rows = check(pith, item % ("a", TITLE), item % ("b", "Knots That Never Were"), name="a.bbl")
    assert [(row["key"], row.get("arxiv")) for row in rows] == [("a", paper.id), ("b", None)]


@pytest.mark.parametrize("name, text", [
    ("refs.bib", entry(author="{Z. Example, D. Writer and E. Scribe}")),
    ("paper.txt", f'[1] Example, Zed, Di Writer, and Ed Scribe (2015) "{TITLE}."\n'),
    ("list.md", f"- **{TITLE}.** _Zed Example, Di Writer, Ed Scribe._ 2015.\n"),
])
def test_one_family_name_among_others_binds_no_title(pith, paper, name, text):
    pith.index(paper)
    assert "arxiv" not in check(pith, text, name=name, code=None)[0]


def test_list_of_people_in_braces_is_no_collaboration(pith, paper):
    pith.index(paper)
    assert check(pith, entry(author="{Ada Example and Bo Sample}"))[0]["arxiv"] == paper.id


def test_invented_reference_in_running_text(pith, crossref, paper):
    pith.index(paper)
    rows = check(pith, "\\bibitem{a} Di Writer. \\newblock Knots that never were, 2015.\n"
                 "\\bibitem{b} Zed Example, Di Writer, and Ed Scribe. \\newblock"
                 " Sparse kernels for small trees. \\newblock 2015.\n", name="paper.bbl")
    assert list(map(kinds, rows)) == [["unknown_title"]] * 2


def test_unknown_title_needs_no_action_where_it_is_expected(pith, crossref):
    entries = [entry("page", url="https://example.org/"), entry("book").replace("@misc", "@book"),
               entry("paper", journal="Nature"),
               entry("preprint", journal="arXiv preprint", url="https://example.org/")]
    assert list(map(kinds, check(pith, *entries))) == [[]] + [["unknown_title"]] * 3
    assert [row["key"] for row in check(pith, *entries, flags=["--problems"])] == [
        "paper", "preprint"]


def test_reworded_title_is_not_offered_a_less_likely_paper(pith, paper, other):
    pith.load(make_bundle(paper.but(title=f"Fast {TITLE}")))
    pith.index(other.but(title="Sparse Kernels for Graphs", authors=paper.authors))
    [row] = check(pith, entry(eprint=paper.id), code=1)
    assert (row["verdict"], kinds(row)) == ("title_mismatch", [])


def test_entry_without_a_key_is_named_once(pith, paper):
    pith.write("list.md", f"- [{TITLE}](https://arxiv.org/abs/{paper.id})\n")
    assert pith("check", "--offline", "list.md", code=None).out.count(paper.id) == 1


@pytest.mark.parametrize("names", ["Example, 2015", "Example et al., at the Graph Days of 2015",
                                   "_Ada Example, Bo Sample._ Graph Days 2015"])
def test_authors_after_the_title(pith, paper, names):
    pith.index(paper)
    assert check(pith, f"- **{TITLE}.** {names}\n", name="list.md")[0]["arxiv"] == paper.id


def test_pdftotext_of_bitmap_fonts(pith, paper):
    pith.load(make_bundle(paper.but(title="Efficient Flows for Classification")))
    [row] = check(pith, "[1] A. Example and B. Sample, \x10E\x1ecient \x1dows for classi\x1ccation,"
                  f"\x11 pp. 1\x159, arXiv:{paper.id}.\n", name="paper.txt")
    assert (row["verdict"], row["problems"]) == ("match", [])
    assert not any("no title" in note for note in row["notes"])


@pytest.mark.parametrize("above", ["", "# Reading\n\nThese are the ones to read first.\n\n"])
def test_comment_in_a_table_is_no_title(pith, paper, above):
    pith.load(make_bundle(paper))
    link = f"(https://arxiv.org/abs/{paper.id})"
    rows = check(pith, above, "| Model | Paper | Description |\n|---|---|---|\n",
                 f"| SK | [Link]{link} | Reduces the variance of wide graphs |\n",
                 f"| SK | [Strings on a bent lattice]{link} | Reduces it |\n",
                 name="list.md", code=1)
    assert [row["verdict"] for row in rows] == ["match", "title_mismatch"]


def test_entry_in_conflict_cites_no_paper_twice(pith, paper, other):
    pith.load(make_bundle(paper), make_bundle(other))
    rows = check(pith, entry(eprint=paper.id, pith=other.full_number), entry("b", eprint=paper.id),
                 code=1)
    assert list(map(kinds, rows)) == [["identifier_conflict"], []]
