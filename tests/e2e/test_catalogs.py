"""From a DOI or a title to a record, through catalogs that may be wrong, busy or broken."""

import json

import pytest

from harm import answered, numbers
from support import answers, assert_mentions, make_paper, make_papers
from support.catalogs import ArxivSearch, OpenAlex, SemanticScholar

DOI = "10.5555/journal.1"
PAPER = make_paper(title="Tidal Heating of Icy Moons",
                   authors=("Ada Example", "Bo Sample", "Cy Placeholder"))
OTHER = make_paper(1, title="A Census of Finite Groups", authors=("Di Stranger", "Ed Nobody"))
SEQUEL = make_paper(2, title=PAPER.title + " II", authors=PAPER.authors)
QUERY = "ti:tidal AND ti:heating AND ti:of AND ti:icy AND ti:moons"
KEYS = {"OPENALEX_API_KEY": "openalex-secret", "S2_API_KEY": "scholar-secret"}


@pytest.fixture(autouse=True)
def published(registry):
    for paper in (PAPER, OTHER, SEQUEL):
        registry.add(paper)


def service(kind, setting):
    @pytest.fixture
    def fixture(pith, authority, cleanup):
        server = cleanup.enter_context(kind(authority))
        pith.use(**{setting: server.endpoint})
        return server
    return fixture


openalex = service(OpenAlex, "openalex")
scholar = service(SemanticScholar, "semantic_scholar")
search = service(ArxivSearch, "arxiv_search")


def link(row):
    return row.get("pith_number"), row.get("matched_by"), row.get("via")


def entry(pith, paper):
    return pith.write("a.bib", f"@article{{k, title={{{paper.title}}},"
                               f" author={{{' and '.join(paper.authors)}}}}}\n")


def skip_pace(pith):
    """Spares the next run the wait for a catalog's turn."""
    for path in pith.cache.glob("pace-*"):
        path.unlink()


def suggested(row):
    assert row["status"] != "ok", row
    return [each["arxiv"] for each in row.get("suggestions") or []]


def test_link_is_asked_for_once_and_works_offline(pith, registry, openalex, scholar):
    openalex.add(PAPER, DOI)
    wanted = (PAPER.full_number, "catalog", "openalex")
    assert [link(row) for row in pith.rows("resolve", DOI, DOI.upper(), code=0)] == [wanted] * 2
    registry.forget()
    pith.index(OTHER)
    assert link(pith.row("resolve", DOI, code=0)) == wanted
    assert link(pith.row("resolve", "--offline", DOI, code=0)) == wanted
    assert (len(openalex.log), scholar.log, registry.log) == (1, [], [])
    assert_mentions(pith("show", DOI, code=0).out, "unsigned")


def test_what_is_signed_or_indexed_needs_no_catalog(pith, registry, openalex, scholar):
    openalex.add(OTHER, DOI)
    registry.add(PAPER, aliases=[("doi", DOI)])
    pith.index(SEQUEL.but(dois=("10.5555/indexed",)))
    rows = pith.rows("resolve", DOI, "10.5555/indexed", code=0)
    assert [row["matched_by"] for row in rows] == ["signed_alias", "arxiv_metadata"]
    assert answered(pith.json("resolve", "--title", PAPER.title, SEQUEL.title)) == numbers(
        [PAPER, SEQUEL])
    assert (openalex.log, scholar.log) == ([], [])


def test_reworded_paper_binds_by_its_authors(pith, openalex, scholar):
    scholar.add(PAPER.but(title="Tidal Heating in the Icy Moons of Jupiter",
                          authors=("A. Example", "B. Sample", "C. Placeholder")), DOI)
    assert link(pith.row("resolve", DOI)) == (PAPER.full_number, "catalog", "semantic-scholar")


@pytest.mark.parametrize("claim", [PAPER.but(title="Why Europa Is Warm"),
                                   PAPER.but(authors=OTHER.authors)], ids=["title", "authors"])
def test_link_that_the_record_contradicts_is_only_a_suggestion(pith, scholar, claim):
    scholar.add(claim, DOI)
    assert suggested(pith.row("resolve", DOI, code=1)) == [PAPER.id]


@pytest.mark.parametrize("signed, published, binds", [
    ("Moons", "Moons II", False), ("Moons II", "Moons", False), ("Moons II", "Moons III", False),
    ("Moons. I. Europa", "Moons. II. Io", False), ("Moons, Part 1", "Moons, Part 2", False),
    ("MoonNet: Maps", "MoonNet++: Maps", False), ("Moons", "Moons. I. Europa", True),
    ("Moons II: Io", "Moons II: Warm Io", True), ("Moons II", "Moons II: Io", True)])
def test_authors_do_not_bind_another_paper_of_a_series(pith, registry, openalex, signed, published,
                                                       binds):
    paper = make_paper(3, title=signed, authors=PAPER.authors)
    registry.add(paper)
    openalex.add(paper.but(title=published), DOI)
    assert pith.row("resolve", DOI)["status"] == ("ok" if binds else "not_found")


def test_doi_with_no_preprint_location_goes_on_by_title(pith, openalex, search):
    openalex.add(PAPER.but(title="Tidal heating of <i>icy</i> moons"), DOI, on_arxiv=False)
    search.add(SEQUEL, PAPER)
    assert link(pith.row("resolve", DOI))[:2] == (PAPER.full_number, "catalog")
    assert search.log[0].query["search_query"] == QUERY
    assert pith.row("resolve", "--offline", DOI)["pith_number"] == PAPER.full_number


def test_doi_that_arxiv_lists_binds_under_another_title(pith, openalex, search):
    openalex.add(PAPER.but(title="Tidal Heating"), DOI, on_arxiv=False)
    search.add(SEQUEL, PAPER.but(dois=(DOI.upper(),)))
    assert pith.row("resolve", DOI)["pith_number"] == PAPER.full_number
    assert pith.row("resolve", "--offline", DOI)["pith_number"] == PAPER.full_number


@pytest.mark.parametrize("claim", [
    OTHER.but(id=PAPER.id), OTHER.but(id=PAPER.id, authors=()),
    OTHER.but(id=PAPER.id, authors=("Ada Example",)),
    OTHER.but(id=PAPER.id, authors=("Ada Example", "Bo Sample", "Di Stranger"))],
    ids=["others", "nobody", "one-author", "most-authors"])
def test_wrong_id_for_a_doi_is_only_a_suggestion(pith, openalex, claim):
    openalex.add(claim, DOI)
    for options in ([], ["--offline"]):
        row = pith.row("resolve", *options, DOI, code=1)
        assert suggested(row) == [PAPER.id] and row["suggestions"][0]["title"] == PAPER.title


@pytest.mark.parametrize("wrong_id", [OTHER.id, "1501.09999"], ids=["another", "none"])
def test_next_catalog_is_asked_when_one_lies(pith, openalex, scholar, wrong_id):
    openalex.add(PAPER.but(id=wrong_id), DOI)
    scholar.add(PAPER, DOI)
    assert link(pith.row("resolve", DOI)) == (PAPER.full_number, "catalog", "semantic-scholar")


def test_same_title_by_other_authors_is_not_the_dois_paper(pith, openalex, search):
    openalex.add(PAPER.but(authors=OTHER.authors), DOI, on_arxiv=False)
    search.add(PAPER)
    assert pith.row("resolve", DOI, code=1)["status"] == "not_found"


def test_doi_of_an_anonymous_editorial_binds_nothing(pith, registry, openalex, search):
    editorial = make_paper(3, title="Editorial")
    registry.add(editorial)
    search.add(editorial)
    openalex.add(editorial.but(authors=()), DOI, on_arxiv=False)
    assert "Editorial" in pith.row("resolve", DOI, code=1)["error"]


def test_title_is_asked_for_once(pith, scholar, search):
    scholar.add(PAPER)
    rows = pith.rows("resolve", "--title", "tidal heating of icy moons.", PAPER.title, code=0)
    assert [link(row)[:2] for row in rows] == [(PAPER.full_number, "title")] * 2
    assert pith.row("resolve", "--offline", "--title", PAPER.title)["status"] == "ok"
    assert (len(scholar.log), len(search.log)) == (1, 1)


@pytest.mark.parametrize("guess, suggestions", [
    (SEQUEL, [SEQUEL.id]), (OTHER, []), (PAPER.but(id=OTHER.id), [])],
    ids=["sequel", "unrelated", "lie"])
def test_poor_guess_at_a_title_is_no_answer(pith, scholar, guess, suggestions):
    scholar.add(guess)
    row = pith.row("resolve", "--title", PAPER.title, code=1)
    assert (row["status"], suggested(row)) == ("not_found", suggestions)


def test_authors_settle_a_shared_title(pith, registry, search):
    twin = make_paper(3, title=PAPER.title, authors=OTHER.authors)
    registry.add(twin)
    search.add(PAPER, twin)
    row = pith.row("resolve", "--title", PAPER.title)
    assert (row["status"], suggested(row)) == ("ambiguous", [PAPER.id, twin.id])
    path = pith.write("a.bib", f"@article{{k, title={{{PAPER.title}}},"
                               " author={Stranger, D. and Nobody, E.}}\n")
    assert pith.row("fetch", path, code=0)["pith_number"] == twin.full_number


def test_shared_title_stays_ambiguous_once_one_paper_is_cached(pith, registry, search):
    twin = make_paper(3, title=PAPER.title, authors=OTHER.authors)
    search.add(PAPER, twin)
    assert pith.row("fetch", entry(pith, PAPER), code=0)["pith_number"] == PAPER.full_number
    for options in ([], ["--offline"]):
        assert pith.row("resolve", *options, "--title", PAPER.title)["status"] == "ambiguous"


@pytest.mark.parametrize("routes", [None, {"alias_record", "record"}], ids=["bundle", "record"])
def test_title_link_does_not_answer_for_other_authors(pith, registry, scholar, routes):
    registry.routes = routes or registry.routes
    scholar.add(PAPER)
    pith("fetch", entry(pith, PAPER), code=0)
    for options in ([], ["--offline"]):
        row = pith.row("fetch", *options, entry(pith, PAPER.but(authors=OTHER.authors)))
        assert suggested(row) == [PAPER.id]
    assert len(scholar.log) == 1


def test_entry_whose_doi_leads_nowhere_is_found_by_title(pith, openalex, search):
    search.add(PAPER)
    path = pith.write("a.bib", f"@article{{k, title={{{PAPER.title}}}, doi={{{DOI}}}}}\n")
    assert link(pith.row("fetch", path, code=0))[:2] == (PAPER.full_number, "title")


def test_miss_is_remembered_until_a_refresh(pith, openalex):
    assert pith.row("resolve", "--offline", DOI)["status"] == "not_cached"
    assert pith.row("resolve", DOI)["status"] == "not_found"
    openalex.add(PAPER, DOI)
    assert pith.row("resolve", DOI)["status"] == "not_found"
    assert len(openalex.log) == 1
    pith("resolve", "--refresh", DOI, code=0)
    openalex.always("*", answers.status(500))
    pith("resolve", "--refresh", "--retries", 0, DOI, code=0)


FAULTS = {
    "500": answers.status(500), "429": answers.status(429), "401": answers.status(401),
    "html": answers.login_page(), "null": answers.body(b"null"), "empty": answers.body(b""),
    "endless": answers.endless(), "bomb": answers.gzip_bomb(9), "loop": answers.redirect_loop(),
    "http": answers.redirect("http://127.0.0.1:1/"), "words": answers.body(b"Rate exceeded.")}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_outage_is_never_a_miss(pith, openalex, search, fault):
    openalex.add(OTHER, DOI)
    search.add(PAPER)
    path = pith.write("a.bib", f"@misc{{a, doi={{{DOI}}}}} @misc{{b, title={{{PAPER.title}}}}}")
    for server in (openalex, search):
        server.always("*", fault)
    rows = pith.rows("fetch", "--retries", 0, path, code=5)
    assert [row["status"] for row in rows] == ["network_error"] * 2
    assert "OpenAlex" in rows[0]["error"] and "arXiv's search" in rows[1]["error"]
    for server in (openalex, search):
        server.forget()
    skip_pace(pith)
    assert answered(pith.json("fetch", path, code=0)) == numbers([OTHER, PAPER])


def test_outage_at_the_registry_is_no_miss_either(pith, registry, openalex):
    openalex.add(PAPER, DOI)
    registry.always(f"*{PAPER.id}*", answers.status(500))
    pith("resolve", "--retries", 0, DOI, code=5)


@pytest.mark.parametrize("fault", [answers.status(500), answers.status(429, {"Retry-After": "50"})],
                         ids=["500", "retry-after"])
def test_failing_registry_does_not_stop_a_mirror(pith, registry, mirror, openalex, fault):
    openalex.add(PAPER, DOI)
    mirror.add(PAPER)
    registry.always("*", fault)
    assert link(pith.row("resolve", DOI, timeout=20)) == (PAPER.full_number, "catalog", "openalex")
    assert len(registry.log) == 1


def test_sources_get_their_retries_once_the_catalogs_have_missed(pith, registry, openalex):
    registry.add(PAPER, aliases=[("doi", DOI)])
    registry.script("*", answers.status(500))
    assert pith.row("resolve", DOI)["matched_by"] == "signed_alias"
    assert registry.log[0].time < openalex.log[0].time < registry.log[1].time
    registry.script("*", answers.status(500))
    assert pith.row("resolve", "10.5555/none")["status"] == "not_found"
    registry.always("*", answers.status(500))
    assert pith.row("resolve", "--retries", 0, "10.5555/none")["status"] == "network_error"


def test_route_that_keeps_missing_is_asked_only_after_the_catalogs(pith, registry, openalex):
    wanted = make_papers(9, 10)
    dois = [f"10.5555/{paper.id}" for paper in wanted]
    for paper, doi in zip(wanted, dois):
        registry.add(paper)
        openalex.add(paper, doi)
    registry.add(PAPER, aliases=[("doi", DOI)])
    assert answered(pith.json("resolve", "-j", 1, *dois, DOI)) == numbers([*wanted, PAPER])
    assert [doi for doi in dois if doi in str(registry.paths)] == dois[:8]


def test_signed_alias_is_reviewed_at_first_sight(pith, registry, openalex):
    registry.add(PAPER, aliases=[("doi", DOI)])
    openalex.add(PAPER, DOI, retracted=True)
    row = pith.row("check", pith.write("a.bib", f"@misc{{k, doi={{{DOI}}}}}"))
    assert [problem["kind"] for problem in row["problems"]] == ["retracted"]


def test_check_learns_of_a_retraction_despite_another_catalogs_link(pith, openalex, scholar):
    openalex.add(PAPER, DOI, retracted=True)
    openalex.script("*", answers.status(500))
    scholar.add(PAPER, DOI)
    for _ in range(2):
        assert pith.row("resolve", DOI)["via"] == "semantic-scholar"
    row = pith.row("check", pith.write("a.bib", f"@misc{{k, doi={{{DOI}}}}}"))
    assert [problem["kind"] for problem in row["problems"]] == ["retracted"]
    assert (len(openalex.log), len(scholar.log)) == (2, 1)


def test_host_that_hangs_holds_up_nothing(new_pith, new_registry, registry, openalex, scholar,
                                          search):
    """Each case has to wait a little, so they run side by side."""
    def start(*words, **settings):
        runner = new_pith().use(**{"registry": registry.url, "timeout": 600} | settings)
        return runner.start("resolve", "--json", *words)

    wanted = make_papers(20, 10)
    for paper in wanted:
        registry.add(paper)
    search.add(*wanted)
    openalex.add(PAPER, DOI)
    scholar.add(PAPER, DOI)
    hung, slow = new_registry(), new_registry()
    hung.always("*", answers.silence())
    slow.add(PAPER, aliases=[("doi", "10.5555/slow")])
    slow.script("*", answers.silence())
    runs = [
        (wanted, start("-j", 1, "--title", *[paper.title for paper in wanted],
                       semantic_scholar=hung.url, arxiv_search=search.endpoint)),
        ([PAPER], start(DOI, openalex=hung.url, semantic_scholar=scholar.endpoint)),
        ([PAPER], start(DOI, registry=hung.url, mirrors=registry.url, openalex=openalex.url)),
        ([PAPER], start("10.5555/slow", registry=slow.url, retries=0, openalex=openalex.url))]
    for papers, run in runs:
        assert answered(run.finish(timeout=30)) == numbers(papers)
    assert len(hung.log) == 3


def test_nulls_are_a_miss(pith, openalex, scholar):
    nulls = dict.fromkeys(["title", "authorships", "locations", "externalIds", "authors"])
    for server in (openalex, scholar):
        server.always("*", answers.body(json.dumps(nulls).encode()))
    assert pith.row("resolve", DOI)["status"] == "not_found"


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "50"}], ids=["bare", "retry-after"])
def test_throttled_catalog_holds_up_nothing(pith, registry, scholar, search, headers):
    wanted = [make_paper(n, title=f"Notes on Sample {n}x") for n in range(10, 50)]
    for paper in wanted:
        registry.add(paper)
    search.add(*wanted)
    scholar.always("*", answers.status(429, headers))
    result = pith.json("resolve", "--title", *[paper.title for paper in wanted], timeout=30)
    assert answered(result) == numbers(wanted)
    assert len(scholar.log) <= 4


def test_catalog_that_fails_once_is_asked_again_when_no_other_knows(pith, openalex, scholar):
    openalex.add(PAPER, DOI)
    openalex.script("*", answers.status(429))
    assert pith.row("resolve", DOI)["via"] == "openalex"
    assert openalex.log[0].time < scholar.log[0].time < openalex.log[1].time


def test_each_catalog_has_its_own_pace(pith, openalex, scholar):
    pith("resolve", *[f"10.5555/{n}" for n in range(2)], code=1)
    assert openalex.log[1].time - openalex.log[0].time >= 0.03
    assert scholar.log[1].time - scholar.log[0].time >= 0.8


def test_search_shares_the_pace_of_oai(pith, registry, arxiv, search):
    registry.routes = {"bundle"}
    arxiv.add(PAPER, OTHER)
    search.add(PAPER, OTHER)
    pith("resolve", "--arxiv-delay", 0.2, "--title", PAPER.title, OTHER.title, code=0)
    times = sorted(request.time for request in arxiv.log + search.log)
    assert len(times) == 4 and min(b - a for a, b in zip(times, times[1:])) >= 0.19


def test_keys_go_only_to_their_own_host(pith, registry, openalex, scholar, new_registry):
    elsewhere = new_registry()
    openalex.script("*", answers.redirect("/works/W2", 301), answers.redirect(elsewhere.url))
    scholar.always("*", answers.status(403, text=b"bad key scholar-secret"))
    result = pith.json("resolve", "-v", DOI, env=KEYS, code=5)
    assert "S2_API_KEY" in result.row["error"]
    assert [request.headers["authorization"] for request in openalex.log] == [
        "Bearer openalex-secret"] * 2
    assert scholar.log[0].headers["x-api-key"] == "scholar-secret"
    skip_pace(pith)
    doctor = pith("doctor", "-v", env=KEYS)
    assert_mentions(doctor.out, openalex.url, scholar.url)
    assert elsewhere.log and "secret" not in "".join(
        [str(elsewhere.log), str(registry.log), result.out, result.err, doctor.out, doctor.err])
    assert "scholar-secret" not in str(openalex.log) and "openalex-secret" not in str(scholar.log)
    assert not any(b"secret" in path.read_bytes() for path in pith.cache.iterdir())


def test_doi_and_title_stay_text(pith, registry, openalex, search):
    doi = "10.5555/../a?b=c&d#e%2f<f>/"
    odd = make_paper(3, title='Why "x" OR au:(y) & z=100% #1?')
    registry.add(odd)
    openalex.add(PAPER, doi)
    search.add(odd)
    assert pith.row("resolve", f"doi:{doi}")["pith_number"] == PAPER.full_number
    assert pith.row("resolve", "--title", odd.title)["pith_number"] == odd.full_number
    assert set(search.log[0].query) == {"search_query", "max_results"}


def test_check_draws_no_conclusion_from_an_outage(pith, scholar):
    scholar.always("*", answers.status(500))
    path = pith.write("a.bib", f"@article{{k, title={{{PAPER.title}}}}}\n")
    row = pith.row("check", "--retries", 0, path, code=0)
    assert row["verdict"] == "no_identifier"
    assert [problem["kind"] for problem in row["problems"]] == ["unchecked"]


def test_running_text_is_found_by_its_title_and_only_that_is_sent(pith, search):
    search.add(SEQUEL, PAPER)
    path = pith.write("a.bbl", "\\begin{thebibliography}{1}\n\\bibitem{k} A.~Example, B.~Sample"
                      f" and C.~Placeholder.\n\\newblock {PAPER.title}.\n"
                      "\\newblock {\\em J. Moons}, 2015.\n\\end{thebibliography}\n")
    row = pith.row("check", path, code=0)
    assert (row["verdict"], row["arxiv"]) == ("match", PAPER.id)
    assert [each.query["search_query"] for each in search.log] == [QUERY]
