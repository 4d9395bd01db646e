"""Crossref and DataCite: what they are asked, in what order, and what is made of it."""

import pytest

from support import answers, assert_mentions, make_paper, make_papers
from support.catalogs import ArxivSearch, Crossref, DataCite, OpenAlex, SemanticScholar
from test_catalogs import link, service

DOI = "10.5555/journal.1"
PAPER = make_paper(title="Tidal Heating of Icy Moons",
                   authors=("Ada Example", "Bo Sample", "Cy Placeholder"))
OTHER = make_paper(1, title="A Census of Finite Groups", authors=("Di Stranger", "Ed Nobody"))
REPLY = make_paper(2, title=f'Reply to Comment on "{PAPER.title}"', authors=PAPER.authors,
                   dois=(DOI,))
TWIN = make_paper(3, title=PAPER.title, authors=OTHER.authors)


@pytest.fixture(autouse=True)
def published(pith, registry):
    """An address doubles the pace that the catalogs allow."""
    pith.use(mailto="ada@example.org")
    for paper in (PAPER, OTHER, REPLY, TWIN):
        registry.add(paper)


crossref = service(Crossref, "crossref")
datacite = service(DataCite, "datacite")
openalex = service(OpenAlex, "openalex")
scholar = service(SemanticScholar, "semantic_scholar")
search = service(ArxivSearch, "arxiv_search")


def kinds(row):
    return [problem["kind"] for problem in row["problems"]]


def entry(paper, key="k", **fields):
    fields = {"title": paper.title, "author": " and ".join(paper.authors)} | fields
    return "@article{%s, %s}\n" % (key, ", ".join(
        f"{name}={{{value}}}" for name, value in fields.items() if value))


def checked(pith, *entries, options=(), **expected):
    return pith.rows("check", *options, pith.write("a.bib", "".join(entries)), **expected)


def test_doi_is_linked_by_arxivs_own_word_and_the_throttled_are_spared(pith, crossref, datacite,
                                                                       scholar, search):
    crossref.add(PAPER.but(title="Why Europa Is Warm"), DOI)
    datacite.add(PAPER.but(dois=(DOI.upper(),)))
    for options in ([], [], ["--offline"]):
        assert link(pith.row("resolve", *options, DOI)) == (
            PAPER.full_number, "catalog", "datacite")
    assert (crossref.paths, len(datacite.log)) == ([f"/works/{DOI}"], 1)
    assert scholar.log == search.log == []


def test_recorded_answer_links_the_example_doi(pith, registry, datacite, samples):
    paper = make_paper(4, id="1304.1068", authors=("G. Kucsko", "P. C. Maurer"),
                       title="Nanometer scale quantum thermometry in a living cell")
    registry.add(paper)
    datacite.always("/dois", answers.body(
        (samples / "services" / "datacite-doi-to-arxiv.json").read_bytes()))
    assert pith.row("resolve", "10.1038/nature12373")["pith_number"] == paper.full_number
    assert pith.row("resolve", "10.1038/nature12374")["status"] == "not_found"


def test_doi_goes_on_by_its_title_and_subtitle(pith, crossref, datacite):
    crossref.add(PAPER.but(title="Tidal Heating"), DOI, subtitle=["Of <i>Icy</i> Moons"])
    datacite.add(PAPER, TWIN)
    assert link(pith.row("resolve", DOI)) == (PAPER.full_number, "catalog", "datacite")
    assert datacite.log[-1].query["query"] == "titles.title:(tidal heating of icy moons)"


@pytest.mark.parametrize("indexed", [False, True], ids=["catalog", "index"])
def test_reply_that_lists_the_doi_is_not_its_paper(pith, crossref, datacite, indexed):
    crossref.add(PAPER, DOI)
    datacite.add(REPLY, PAPER)
    if indexed:
        pith.index(REPLY, PAPER)
        assert pith.row("resolve", "--offline", DOI)["status"] == "not_cached"
    assert pith.row("resolve", DOI)["pith_number"] == PAPER.full_number


def test_reply_keeps_a_doi_that_is_its_own(pith, crossref):
    crossref.add(REPLY, DOI)
    pith.index(REPLY, PAPER)
    assert pith.row("resolve", DOI)["pith_number"] == REPLY.full_number


def test_doi_that_an_author_mistyped_is_not_their_papers(pith, crossref, datacite):
    crossref.add(PAPER, DOI)
    datacite.add(OTHER.but(dois=(DOI,)))
    row = pith.row("resolve", DOI, code=1)
    assert [each["arxiv"] for each in row["suggestions"]] == [OTHER.id]
    pith.index(OTHER.but(dois=(DOI,)))
    assert checked(pith, entry(PAPER, doi=DOI), code=0)[0]["verdict"] == "not_covered"


def test_wrong_paper_with_its_own_title_is_caught_by_the_agency(pith, crossref, openalex):
    crossref.add(PAPER, DOI)
    openalex.add(OTHER, DOI)
    assert_mentions(pith.row("resolve", DOI, code=1)["error"], "OpenAlex", OTHER.id)


def test_two_papers_that_list_a_doi_are_told_apart_by_the_entry(pith, datacite):
    datacite.add(PAPER.but(dois=(DOI,)), OTHER.but(dois=(DOI,)))
    assert pith.row("resolve", DOI)["status"] == "ambiguous"
    path = pith.write("a.bib", entry(OTHER, doi=DOI))
    assert pith.row("fetch", path)["pith_number"] == OTHER.full_number


def test_cached_paper_does_not_hide_its_twin(pith, datacite):
    pith("fetch", PAPER.id, OTHER.id, code=0)
    datacite.add(PAPER, TWIN, OTHER)
    assert pith.json("resolve", "--title", PAPER.title, OTHER.title).statuses == ["ambiguous", "ok"]
    assert pith.row("fetch", pith.write("a.bib", entry(PAPER)))["pith_number"] == PAPER.full_number
    assert len(datacite.log) == 2


def test_one_best_guess_does_not_hide_a_twin(pith, scholar, search):
    scholar.add(PAPER)
    search.add(PAPER, TWIN)
    assert pith.row("resolve", "--title", PAPER.title)["status"] == "ambiguous"


def test_cached_title_answers_if_no_search_can_be_had(pith, search):
    pith("fetch", PAPER.id, code=0)
    search.always("*", answers.status(429))
    assert pith.row("resolve", "--title", PAPER.title)["pith_number"] == PAPER.full_number


def test_reference_with_no_title_is_found_by_its_place(pith, crossref, datacite):
    crossref.add(PAPER, DOI, venue="Phys. Rev. X", volume="71", page="4021", year=2016)
    datacite.add(PAPER.but(dois=(DOI,)))
    path = pith.write("a.bbl", "\\begin{thebibliography}{9}\n" + "".join(
        f"\\bibitem{{{key}}} A.~Example, B.~Sample, and C.~Placeholder, Phys. Rev. X"
        f" \\textbf{{71}}, {page} (2016).\n" for key, page in (("a", 4021), ("b", 977))))
    for options in ([], ["--offline"]):
        assert [row.get("arxiv") for row in pith.rows("check", *options, path)] == [PAPER.id, None]
    fields = {"title": "", "journal": "Phys. Rev. X", "volume": 71, "pages": 4021, "year": 2016}
    assert link(pith.row("fetch", pith.write("a.bib", entry(PAPER, **fields))))[::2] == (
        PAPER.full_number, "crossref")


def test_dois_of_a_bibliography_are_asked_in_batches(pith, crossref):
    papers = make_papers(60, 10)
    dois = [f"10.5555/{paper.id}" for paper in papers[1:]] + ["10.5555/a,b"]
    for paper, doi in zip(papers, dois):
        crossref.add(paper, doi)
    crossref.limited = True
    rows = checked(pith, *(entry(paper, paper.id, doi=doi) for paper, doi in zip(papers, dois)))
    assert [row["confirmed_by"] for row in rows] == ["crossref"] * 60
    assert len(crossref.log) <= 6 and {request.status for request in crossref.log} == {200}


@pytest.mark.parametrize("fault", [answers.status(400), answers.status(500)], ids=["400", "500"])
def test_batch_that_fails_loses_nothing(pith, crossref, fault):
    crossref.add(PAPER, DOI)
    crossref.add(OTHER, "10.5555/other")
    crossref.script("/works", fault)
    rows = checked(pith, entry(PAPER, doi=DOI), entry(OTHER, "o", doi="10.5555/other"), code=0)
    assert [row["confirmed_by"] for row in rows] == ["crossref"] * 2


def test_doi_is_unregistered_only_if_its_agency_says_so(pith, crossref, datacite):
    crossref.agencies = {"10.5555/c": "crossref", "10.5555/d": "datacite", "10.5555/m": "medra",
                         "10.5555/software": "datacite"}
    datacite.register(OTHER, "10.5555/software")
    dois = ["10.5555/none", *crossref.agencies]
    rows = checked(pith, *(f"@misc{{k{n}, doi={{{doi}}}}}\n" for n, doi in enumerate(dois)))
    assert [kinds(row) for row in rows] == [["unknown_doi"]] * 3 + [[], []]
    assert rows[-1]["confirmed_by"] == "datacite"


def test_software_is_not_the_paper_of_its_title(pith, datacite, openalex):
    datacite.add(PAPER)
    datacite.register(PAPER, DOI)
    openalex.always("*", answers.status(500))
    pith("fetch", PAPER.id, code=0)
    text = entry(PAPER, doi=DOI).replace("@article", "@misc")
    [row] = checked(pith, text, options=["--retries", 0], code=0)
    assert (row["verdict"], row["confirmed_by"]) == ("not_covered", "datacite")


def test_retraction_is_found_without_the_doi(pith, crossref, openalex, scholar):
    crossref.add(PAPER, DOI)
    scholar.add(PAPER, on_arxiv=False)
    openalex.add(PAPER, DOI, on_arxiv=False, retracted=True)
    for options in ([], [], ["--offline"]):
        assert kinds(checked(pith, entry(PAPER), options=options, code=1)[0]) == ["retracted"]


def test_outage_or_wrong_url_never_makes_a_doi_unregistered(pith, crossref, datacite):
    crossref.agencies = {DOI: "datacite"}
    datacite.always("*", answers.status(500))
    options = ["--retries", 0]
    assert kinds(checked(pith, f"@misc{{k, doi={{{DOI}}}}}", options=options)[0]) == ["unchecked"]
    datacite.forget()
    crossref.always("*", lambda exchange: exchange.send(404, b"<h1>Not Found</h1>", "text/html"))
    row = checked(pith, "@misc{k, doi={10.5555/other}}", options=options)[0]
    assert kinds(row) == ["unchecked"]
    assert_mentions(str(row), "--crossref")


def test_throttled_catalogs_are_dispensable_once_the_reliable_have_answered(pith, crossref,
                                                                            datacite, scholar,
                                                                            search):
    for server in (scholar, search):
        server.always("*", answers.status(429))
    assert pith.row("resolve", "--title", PAPER.title)["status"] == "not_found"
    assert datacite.log[0].time < scholar.log[0].time
    assert (len(scholar.log), len(search.log)) == (1, 1)
    assert kinds(checked(pith, entry(OTHER, year=2020), code=0)[0]) == ["unknown_title"]


def test_reliable_catalog_that_fails_is_an_outage(pith, datacite, scholar):
    datacite.always("*", answers.status(500))
    assert "DataCite" in pith.row("resolve", "--retries", 0, "--title", PAPER.title,
                                  code=5)["error"]


def test_address_goes_only_to_crossref_and_datacite(pith, registry, crossref, datacite, openalex,
                                                    scholar):
    pith("resolve", DOI, code=1)
    assert crossref.log[0].query["mailto"] == "ada@example.org"
    assert "ada@example.org" in datacite.log[0].headers["user-agent"]
    assert openalex.log and scholar.log
    assert "example.org" not in str(openalex.log + scholar.log + registry.log)


def test_published_rates_are_kept_without_an_address(pith, crossref):
    pith.use(mailto=None)
    crossref.limited = True
    checked(pith, entry(PAPER), entry(OTHER, "o"), "@misc{d, doi={10.5555/none}}")
    assert 429 not in {request.status for request in crossref.log} and crossref.most_at_once == 1
    assert "mailto" not in str(crossref.log)


def test_catalogs_off_beats_every_url(pith, crossref, datacite, openalex, scholar, search):
    checked(pith, entry(PAPER, doi=DOI), entry(OTHER, "o"), options=["--catalogs", "off"], code=0)
    pith("doctor", "--catalogs", "off", PAPER.id, code=0)
    assert not any(server.connections for server in (crossref, datacite, openalex, scholar, search))


def test_private_notes_are_compared_here_and_sent_nowhere(pith, crossref, datacite, scholar,
                                                          search):
    pith("fetch", PAPER.id, code=0)
    path = pith.write("notes.md", f"# Monday\n\nRead arXiv:{PAPER.id} again.\n\n"
                      "- Ask the dean about a raise before the summer of 2027.\n"
                      "- Tell Bo that the second referee is probably Di Stranger.\n")
    for command in ("check", "fetch"):
        assert pith.rows(command, path)[0]["pith_number"] == PAPER.full_number
    assert not any(server.connections for server in (crossref, datacite, scholar, search))


@pytest.mark.parametrize("items", [[], [PAPER.id, OTHER.id]], ids=["all", "named"])
def test_mirror_carries_only_descriptions_that_concern_a_paper(pith, new_pith, crossref, openalex,
                                                               items):
    book = make_paper(9, title="A Handbook of Knots")
    crossref.add(PAPER, DOI)
    crossref.add(book, "10.5555/mislinked")
    openalex.add(OTHER, "10.5555/mislinked")
    crossref.add(book, "10.5555/book")
    pith("fetch", PAPER.id, code=0)
    dois = [DOI, "10.5555/mislinked", "10.5555/book"]
    assert pith.json("resolve", *dois).statuses == ["ok", "not_found", "not_found"]
    pith("export", "--packs", "lab", *items, code=0)
    client = new_pith()
    client("sync", "--index", (pith.directory / "lab").as_uri(), code=0)
    rows = client.rows("resolve", "--offline", *dois)
    assert [row.get("pith_number") for row in rows] == [PAPER.full_number, None, None]
    assert "do not bear it out" in rows[1]["error"] and book.title not in rows[2]["error"]


def test_doctor_tries_both(pith, crossref, datacite):
    crossref.add(PAPER, "10.1038/nature12373")
    datacite.always("*", answers.status(500))
    rows = pith.rows("doctor", PAPER.id, code=0)
    assert {row["source"]: row["outcome"] for row in rows if row["route"] == "catalog"} == {
        "crossref": "answered", "datacite": "network_error"}
