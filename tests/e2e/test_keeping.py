"""Nothing is lost or left out without a word."""

import pytest

import harm
from support import (OTHER_KEY, TEST_KEY, assert_mentions, make_bundle, make_paper, make_papers,
                     make_record)


@pytest.mark.parametrize("older", [make_record, lambda p: make_bundle(p, built_at=harm.EARLIER)],
                         ids=["record", "earlier-build"])
def test_rebuild_names_a_record_of_which_only_an_older_copy_survived(pith, paper, older):
    pith.load(older(paper))
    before, path = pith.row("list"), harm.records_file(pith)
    header = harm.stored_documents(path)[0][:17]
    pith.load(make_bundle(paper, built_at=harm.LATER))
    (best,) = (each for each in harm.stored_documents(path) if not each.startswith(header))
    path.write_bytes(path.read_bytes().replace(best, best[:200] + bytes(8) + best[208:]))
    result = pith("cache", "rebuild")
    assert_mentions(result.out + result.err, paper.number, "older copy", "--refresh")
    assert (result.out + result.err).count(paper.number) == 1, result
    assert pith.row("list") == before


@pytest.mark.parametrize("typo", ["faild.txt", "./faild.txt"])
def test_mistyped_file_leaves_the_failed_list_alone(pith, typo):
    listed = harm.lines(harm.ids(make_papers(2)))
    failed = pith.write("failed.txt", listed)
    result = pith("fetch", "--failed", failed, typo)
    assert result.code != 0 and typo in result.err
    assert failed.read_text() == listed


@pytest.mark.parametrize("exists", [True, False], ids=["old-list", "no-list-yet"])
def test_failed_list_is_written_through_a_symbolic_link(pith, paper, exists):
    target, link = pith.directory / "list.txt", pith.directory / "link"
    if exists:
        target.write_text("1501.09999\n")
    link.symlink_to(target.name)
    pith("fetch", "--failed", link, paper.id, code=1)
    assert link.is_symlink() and target.read_text() == f"{paper.id}\n"


def test_failed_list_sent_to_standard_output_replaces_nothing_there(pith, paper):
    log, link = pith.write("log", "earlier\n"), pith.directory / "stdout"
    link.symlink_to("/proc/self/fd/1")
    with log.open("ab") as output:
        pith("fetch", "--failed", link, paper.id, stdout=output, code=1)
    assert link.is_symlink() and log.read_text() == f"earlier\n{paper.id}\n"


@pytest.fixture
def distrusted(pith, paper):
    """A paper that is cached, beside `paper`, under a key that is no longer trusted."""
    other = make_paper(1, title=paper.title)
    pith.use(trust_keys=[TEST_KEY.base64, OTHER_KEY.base64])
    pith.load(make_bundle(paper), make_bundle(other, key=OTHER_KEY))
    pith.use(trust_keys=TEST_KEY.base64)
    return other


def test_export_says_what_it_left_out(pith, paper, distrusted):
    assert_mentions(pith("export", "tree", code=0).err, "1 record left out", "--trust-key")
    tree = pith.directory / "tree/pith"
    assert (tree / paper.number).exists() and not (tree / distrusted.number).exists()


def test_search_says_what_it_left_out(pith, paper, distrusted):
    result = pith.json("search", max(paper.title.split(), key=len), code=0)
    assert result.row["pith_number"] == paper.full_number
    assert_mentions(result.err, "1 record left out", "--trust-key")


def test_cache_remove_says_why_a_record_is_out_of_its_reach(pith, distrusted):
    assert_mentions(pith("cache", "remove", distrusted.id, code=1).err, "not trusted")


@pytest.fixture
def old_and_new(arxiv):
    """Two papers at arXiv, one from before 2026 and one from after."""
    both = [make_paper(0), make_paper(1, updated="2026-02-01")]
    arxiv.add(*both)
    arxiv.today = "2026-03-10"
    return both


def test_first_harvest_from_a_date_leaves_older_papers_to_the_next(pith, old_and_new):
    old, new = old_and_new
    pith("index", "--harvest", "--from", "2026-01-01", code=0)
    assert pith.computed(old.id, new.id) == [None, new.full_number]
    pith("index", "--harvest", code=0)
    assert pith.computed(old.id, new.id) == harm.numbers(old_and_new)


def test_harvest_from_a_date_after_a_snapshot_leaves_no_gap_to_fill(pith, arxiv, old_and_new):
    pith.index(old_and_new[0])
    pith("index", "--harvest", "--from", "2026-01-01", code=0)
    pith("index", "--harvest", code=0)
    assert arxiv.log[-1].query["from"] > "2026-03"


def test_harvest_from_a_date_twice_still_leaves_older_papers_to_the_next(pith, old_and_new):
    for _ in range(2):
        pith("index", "--harvest", "--from", "2026-01-01", code=0)
    pith("index", "--harvest", code=0)
    assert pith.computed(*harm.ids(old_and_new)) == harm.numbers(old_and_new)
