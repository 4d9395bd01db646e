"""`index --harvest`: OAI-PMH ListRecords, resumable and incremental."""

import signal

import pytest

from support import answers, assert_mentions, make_paper, make_papers, oai_error, snapshot_line

PAPERS = make_papers(10)
FIRST = {"verb": "ListRecords", "metadataPrefix": "arXivRaw"}


@pytest.fixture
def arxiv(arxiv):
    """One that lists PAPERS on four pages."""
    arxiv.add(*PAPERS)
    arxiv.page_size = 3
    arxiv.today = "2026-03-10"
    return arxiv


def harvest(pith, *options, code=0):
    return pith("index", "--harvest", *options, code=code)


def indexed(pith, papers=PAPERS):
    numbers = pith.computed(*(paper.id for paper in papers))
    return [paper for paper, number in zip(papers, numbers) if number == paper.full_number]


def interrupt_at_third_page(pith, arxiv, number=signal.SIGKILL):
    """Returns the request that went unanswered."""
    arxiv.script("/oai", answers.normal(), answers.normal(), answers.silence())
    process = pith.start("index", "--harvest")
    arxiv.wait_for_requests(3)
    assert process.kill(number).code != 0
    unanswered = arxiv.log[-1].query
    arxiv.forget()
    return unanswered


def test_harvest_follows_the_tokens_at_arxivs_pace(pith, arxiv):
    paper = make_paper(50, id="hep-th/9901001", license="", dois=("10.5555/A", "10.5555/b"))
    arxiv.add(paper)
    result = harvest(pith, "--arxiv-delay", 0.2)
    assert_mentions(result.out + result.err, 11)
    assert indexed(pith) == PAPERS
    assert pith.computed(paper.id, paper.number[:8], *paper.dois) == 4 * [paper.full_number]
    assert arxiv.log[0].query == FIRST
    assert (len(arxiv.log), arxiv.connections) == (4, 1)
    assert arxiv.log[3].time - arxiv.log[1].time > 0.3


def test_set_and_from_are_passed_on(pith, arxiv):
    wanted = make_paper(50, categories=("hep-lat",), updated="2026-01-02")
    arxiv.add(wanted)
    harvest(pith, "--set", "physics:hep-lat", "--from", "2026-01-01")
    assert arxiv.log[0].query == FIRST | {"set": "physics:hep-lat", "from": "2026-01-01"}
    assert indexed(pith, [*PAPERS, wanted]) == [wanted]


def test_next_harvest_asks_only_for_what_changed(pith, arxiv):
    harvest(pith)
    revised = PAPERS[0].but(version=2, updated="2026-03-10")
    arxiv.add(revised)
    arxiv.forget()
    arxiv.today = "2026-04-20"
    harvest(pith)
    [request] = arxiv.log
    assert "2026-03-08" <= request.query["from"] <= "2026-03-10"
    assert indexed(pith, [revised, *PAPERS]) == [revised, *PAPERS[1:]]
    harvest(pith)
    assert "2026-04-18" <= arxiv.log[-1].query["from"] <= "2026-04-20"


def test_harvest_from_a_later_day_leaves_no_gap(pith, arxiv):
    harvest(pith)
    between = make_paper(50, updated="2026-04-01")
    arxiv.add(between)
    arxiv.today = "2026-06-01"
    harvest(pith, "--from", "2026-05-01")
    harvest(pith)
    assert indexed(pith, [between]) == [between]


def test_harvest_of_one_set_does_not_pass_for_a_whole_one(pith, arxiv):
    arxiv.add(make_paper(50, categories=("cs.PL",), updated="2026-02-01"))
    harvest(pith, "--set", "cs")
    harvest(pith)
    assert indexed(pith) == PAPERS


def test_clear_forgets_how_far_the_harvest_came(pith, arxiv):
    harvest(pith)
    pith("index", "--clear", code=0)
    harvest(pith)
    assert indexed(pith) == PAPERS


def test_deleted_record_leaves_the_index(pith, arxiv):
    doomed = PAPERS[0].but(dois=("10.5555/gone",))
    arxiv.add(doomed)
    arxiv.delete(PAPERS[4])
    harvest(pith)
    assert indexed(pith) == PAPERS[:4] + PAPERS[5:]
    arxiv.delete(doomed.but(updated="2026-03-11"))
    harvest(pith)
    assert pith.computed(doomed.id, doomed.number[:8], *doomed.dois) == 3 * [None]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_killed_harvest_resumes_where_it_was(pith, arxiv, number):
    unanswered = interrupt_at_third_page(pith, arxiv, number)
    assert indexed(pith) == PAPERS[:6]
    arxiv.today = "2026-03-20"
    harvest(pith)
    assert arxiv.log[0].query == unanswered and len(arxiv.log) == 2
    assert pith.computed(*(paper.number[:8] for paper in PAPERS)) == [
        paper.full_number for paper in PAPERS]
    harvest(pith)
    assert arxiv.log[-1].query["from"] <= "2026-03-10"


def test_token_that_expired_between_runs(pith, arxiv):
    interrupt_at_third_page(pith, arxiv)
    arxiv.expire_tokens()
    harvest(pith)
    assert indexed(pith) == PAPERS


def test_token_that_expires_during_a_run(pith, arxiv):
    arxiv.script("/oai", answers.normal(), oai_error("badResumptionToken"))
    harvest(pith)
    assert indexed(pith) == PAPERS


def test_throttling_is_waited_out(pith, arxiv):
    arxiv.script("/oai", answers.status(429), answers.normal(),
                 answers.status(503, {"Retry-After": "1"}))
    harvest(pith)
    assert indexed(pith) == PAPERS
    assert arxiv.log[3].time - arxiv.log[2].time > 0.95


@pytest.mark.parametrize("answer, fact", [
    (answers.status(500), "500"), (oai_error("badArgument"), "badArgument"),
    (answers.login_page(), "web page")], ids=["500", "error-inside-200", "html"])
def test_failed_harvest_keeps_its_pages_and_carries_on_later(pith, arxiv, answer, fact):
    arxiv.script("/oai", answers.normal())
    arxiv.always("/oai", answer)
    assert_mentions(harvest(pith, "--retries", 0, code=5).err, fact)
    assert indexed(pith) == PAPERS[:3]
    arxiv.forget()
    harvest(pith)
    assert indexed(pith) == PAPERS and len(arxiv.log) == 3


def test_bad_record_costs_only_itself(pith, arxiv):
    arxiv.add(PAPERS[1].but(version=0))
    assert PAPERS[1].id in harvest(pith, code=None).err
    assert indexed(pith) == PAPERS[:1] + PAPERS[2:]


@pytest.mark.parametrize("options, fact", [(["--offline"], "offline"), (["--arxiv=off"], "arxiv")])
def test_harvest_needs_arxiv(pith, arxiv, options, fact):
    result = harvest(pith, *options, code=None)
    assert result.code != 0 and arxiv.connections == 0
    assert_mentions(result.err, fact)


def test_verbose_traces_the_harvest(pith, arxiv):
    errors = harvest(pith, "--verbose").err
    assert all(arxiv.url + request.target in errors for request in arxiv.log)


@pytest.mark.parametrize("junk", ["\x01", "\x0b", "\uffff"])
def test_record_that_spoils_its_page_costs_only_itself(pith, arxiv, junk):
    arxiv.add(PAPERS[4].but(abstract=f"Before{junk}after"))
    result = pith.json("index", "--harvest", code=0)
    assert PAPERS[4].id in result.err and (result.row["added"], result.row["skipped"]) == (9, 1)
    assert indexed(pith) == PAPERS[:4] + PAPERS[5:]


@pytest.mark.parametrize("answer", [
    answers.status(429), answers.status(503), answers.status(403), answers.status(406),
    answers.body(b"Rate exceeded.", "text/plain")], ids=["429", "503", "403", "406", "200"])
def test_lasting_throttling_is_met_with_a_long_wait_that_a_signal_ends(pith, arxiv, answer):
    arxiv.script("/oai", answers.normal())
    arxiv.always("/oai", answer)
    process = pith.start("index", "--harvest", "--retries", 1)
    process.wait_for_error("waiting 60 s")
    assert process.kill(signal.SIGINT).code != 0
    assert indexed(pith) == PAPERS[:3]


def test_harvest_goes_on_when_throttling_outlasts_the_retries(pith, arxiv):
    arxiv.script("/oai", answers.normal(), *2 * [answers.status(503, {"Retry-After": "1"})])
    assert "throttling" in harvest(pith, "--retries", 1).err
    assert indexed(pith) == PAPERS


@pytest.mark.parametrize("options", [["--set", "cs.AI"], ["--from", "1999-01-01"]])
def test_refused_set_or_date_is_a_usage_error(pith, arxiv, options):
    arxiv.always("/oai", oai_error("badArgument"))
    result = harvest(pith, *options, code=2)
    assert_mentions(result.err, options[0], "physics:hep-th", "2005-09-16")
    assert len(arxiv.log) == 1 and "carries on" not in result.err


@pytest.mark.parametrize("before", [["resolve", PAPERS[0].id],
                                    ["index", "--harvest", "--set", "physics:hep-lat"]])
def test_other_papers_in_the_index_do_not_pass_for_a_snapshot(pith, arxiv, registry, before):
    arxiv.add(make_paper(50, categories=("hep-lat",)))
    pith(*before)
    assert pith.row("cache", "stats")["index_papers"] == 1
    harvest(pith, "--from", "2026-01-01")
    harvest(pith)
    assert indexed(pith) == PAPERS


def test_gap_after_a_snapshot_is_named(pith, arxiv):
    pith.index(PAPERS[0])
    assert PAPERS[0].updated in harvest(pith, "--from", "2026-01-01").err


def test_search_completes_a_killed_harvest(pith, arxiv):
    interrupt_at_third_page(pith, arxiv)
    assert pith.rows("search", PAPERS[5].title, code=0)[0]["arxiv"] == PAPERS[5].id
    assert pith.computed(PAPERS[5].number[:8]) == [PAPERS[5].full_number]


def test_arxiv_is_thanked(pith, arxiv):
    thanks = "Thank you to arXiv for use of its open access interoperability."
    assert thanks in harvest(pith).err and thanks in pith("--help").lines


def test_index_says_up_to_when_it_is_current(pith, arxiv):
    old = snapshot_line(PAPERS[0], update_date="2026-01-01")
    assert "as of 2026-01-01" in pith("index", "-", stdin=old, code=0).err
    assert "as of 2026-01-01" in harvest(pith, "--from", "2026-02-01").err
    assert "as of 2026-01-01" in harvest(pith, "--set", "cs").err
    assert "as of 2026-03-10" in harvest(pith, "--from", "2026-01-01").err
