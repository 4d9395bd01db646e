"""pith search, over verified records and the computed index."""

import pytest

import harm
from support import (OTHER_KEY, TEST_KEY, assert_mentions, make_bundle, make_paper, make_papers,
                     make_record)

PAPERS = [
    make_paper(0, title="A Compiler Backend for Sparse Kernels", authors=("Zora Quill",)),
    make_paper(1, title=r"Schr\"odinger Kernels", authors=("René Moss", "Zora Quill")),
    make_paper(2, title="Schrödinger's C++ (2.0)", authors=(r"Ren\'{e} Tarn", "Łucja Żak")),
    make_paper(3, title="Кошка и 量子計算", authors=("Abel Voß",), abstract="A compiler."),
]


def found(pith, *words):
    result = pith.json("search", *words)
    assert result.code == (0 if result.rows else 1), result
    return sorted(row["arxiv"] for row in result.rows)


@pytest.mark.parametrize("where", ["records", "index", "both"])
def test_words(pith, where):
    if where != "index":
        pith.load(*map(make_bundle, PAPERS))
    if where != "records":
        pith.index(*PAPERS)
    wanted = {
        "compiler": [0], "KERNELS": [0, 1], "backend compiler": [0], "kernels moss": [1],
        "quill": [0, 1], "schrodinger": [1, 2], "SCHRÖDINGER": [1, 2], r"Schr\"odinger": [1, 2],
        "schro\u0308dinger": [1, 2], "rene": [1, 2], "René": [1, 2], "lucja zak": [2],
        "c++": [2], "кошка": [3], "量子": [3], "voss": [3], "compiler moss": [], "k.rnels": [],
        "kernelszora": [],
    }
    assert {query: found(pith, *query.split()) for query in wanted} == {
        query: [PAPERS[each].id for each in seeds] for query, seeds in wanted.items()}
    assert found(pith, "sparse  compiler") == [PAPERS[0].id]


def test_verified_and_computed_are_told_apart(pith):
    cached, computed = PAPERS[:2]
    pith.load(make_bundle(cached))
    pith.index(cached, computed)
    first, second = pith.rows("search", "kernels", code=0)
    assert (first["status"], first["verified"]) == ("ok", "bundle")
    assert (first["pith_number"], first["title"]) == (cached.full_number, cached.title)
    assert (second["status"], second["verified"]) == ("not_cached", None)
    assert second["computed_number"] == computed.full_number and not second.get("pith_number")
    assert (second["title"], second["authors"]) == (computed.title, list(computed.authors))
    first, second = pith("search", "kernels", code=0).lines
    assert_mentions(first, cached.id, cached.title, "bundle")
    assert_mentions(second, computed.id, "computed")
    assert "computed" not in first and "bundle" not in second


def test_every_match_is_given(pith):
    papers = [paper.but(title=f"{paper.title} {'needle' * (seed % 3 == 0)}")
              for seed, paper in enumerate(make_papers(900))]
    pith.index(*papers)
    assert found(pith, "needle") == [paper.id for paper in papers[::3]]


def test_removed_and_untrusted_records_are_not_found(pith):
    pith.load(*map(make_bundle, PAPERS[:2]))
    pith("cache", "remove", PAPERS[0].id, code=0)
    assert found(pith, "kernels") == [PAPERS[1].id]
    assert found(pith.use(trust_keys=OTHER_KEY.base64), "kernels") == []


def test_no_match_asks_nobody(pith, registry, arxiv):
    registry.add(PAPERS[0])
    result = pith("search", "compiler", code=1)
    assert result.out == "" and "pith index" in result.err
    assert registry.connections == arxiv.connections == 0


@pytest.mark.parametrize("word", ["", "  ", "et al."])
def test_no_word(pith, word):
    pith.index(*PAPERS)
    result = pith("search", word, code=2)
    assert result.out == "" and "word" in result.err


def test_control_characters_are_escaped(pith):
    hostile = [paper.but(title="Clear \x1b[2J it\nnow") for paper in PAPERS[:2]]
    pith.load(make_bundle(hostile[0]))
    pith.index(hostile[1])
    result = pith("search", "clear", code=0)
    assert len(result.lines) == 2 and "\x1b" not in result.out


def ranked(pith, *words, **options):
    return [row["arxiv"] for row in pith.json("search", *words, **options).rows]


@pytest.mark.parametrize("where", ["records", "index"])
def test_best_match_comes_first(pith, where):
    best_first = [make_paper(seed, title=title, authors=(author,)) for seed, title, author in [
        (4, "BERT", "Ada Example"), (2, "Probing BERT.", "Ada Example"),
        (5, "What a long title about BERT can tell us", "Ada Example"),
        (0, "On Kernels", "Bert Sample"), (3, "BERTology", "Ada Example"),
        (1, "On Solitons", "Robert Sample")]]
    if where == "records":
        pith.load(*map(make_bundle, best_first))
    else:
        pith.index(*best_first)
    assert ranked(pith, "bert") == ranked(pith, "BERT.") == harm.ids(best_first[:5])
    assert ranked(pith, "--substring", "bert") == harm.ids(best_first)
    assert ranked(pith, "--limit", 2, "bert") == harm.ids(best_first[:2])


@pytest.mark.parametrize("where", ["records", "index"])
def test_sign_that_is_part_of_a_name_is_matched(pith, where):
    papers = [make_paper(n, title=title, authors=("Ada C. Example",)) for n, title in enumerate(
        ["Safe C/C++11 Code", r"Safe C\# Code", r"Simple $C^\ast$-algebras", "Safe C Code",
         "UNet++: Code", "UNet Code", "A* Search"])]
    if where == "records":
        pith.load(*map(make_bundle, papers))
    else:
        pith.index(*papers)
    wanted = {"C++": [0], "code (c++).": [0], "C#": [1], "C*-algebras": [2], "safe c": [0, 1, 3],
              "unet++": [4], "unet": [4, 5], "A*": [6], "unet*": [4, 5], "c++ c#": []}
    for options in ([], ["--substring"]):
        assert {query: found(pith, *options, query) for query in wanted} == {
            query: [papers[each].id for each in seeds] for query, seeds in wanted.items()}


def test_whole_title_beats_the_same_words_in_another_order(pith):
    papers = [make_paper(0, title="Is Tea All You Need?"),
              make_paper(1, title="Tea is all you need")]
    pith.index(*papers)
    assert ranked(pith, "Tea Is All You Need.") == harm.ids(papers[::-1])


def test_verified_records_come_first_even_if_only_the_index_has_the_word(pith):
    papers = [make_paper(seed, authors=("Zora Quill",)) for seed in range(3)]
    pith.index(*papers)
    pith.load(make_record(papers[2]), make_bundle(papers[1]))
    rows = pith.rows("search", "quill", code=0)
    assert [(row["arxiv"], row["verified"]) for row in rows] == [
        (papers[1].id, "bundle"), (papers[2].id, "record"), (papers[0].id, None)]


def test_limit_keeps_verified_records_first(pith):
    papers = [make_paper(seed, authors=("Zora Quill",)) for seed in range(9)]
    pith.index(*papers)
    pith.load(make_record(papers[7]), make_record(papers[5]))
    assert ranked(pith, "--limit", 1, "quill") == [papers[5].id]
    result = pith.json("search", "--limit", 3, "quill", code=0)
    assert [row["verified"] for row in result.rows] == ["record", "record", None]
    assert "6 more" in result.err


@pytest.mark.parametrize("where", ["records", "index"])
def test_hyphens_and_et_al_do_not_matter(pith, where):
    papers = [make_paper(n, title=title, authors=("Zora Quill", "Al Moss")[:1 + n % 2])
              for n, title in enumerate(["Pre-training GPT4", "Pretraining GPT\u20114",
                                         "Pre and Post Training", "Tea"])]
    if where == "records":
        pith.load(*map(make_bundle, papers))
    else:
        pith.index(*papers)
    wanted = {"pretraining": [0, 1], "pretrain": [0, 1], "Pre-training": [0, 1, 2], "GPT-4": [0, 1],
              "gpt4": [0, 1], "GPT-5": [], "Quill et al. training": [0, 2], "al": [1, 3]}
    assert {query: found(pith, *query.split()) for query in wanted} == {
        query: [papers[each].id for each in seeds] for query, seeds in wanted.items()}


def test_records_that_are_not_arxivs_are_found(pith):
    others = [make_paper(seed, title="Needle").but(kind="other", id=f"report-{seed}")
              for seed in range(2)]
    pith.load(*map(make_record, others))
    assert sorted(row["pith_number"] for row in pith.rows("search", "needle")) == sorted(
        harm.numbers(others))


@pytest.mark.parametrize("others", [0, 1001])
def test_running_resolve_sees_what_other_processes_store(pith, others):
    imported, indexed = PAPERS[:2]
    pith.load(make_bundle(PAPERS[3]), *map(make_record, make_papers(others + 10)[10:]))
    process = pith.start("resolve", "--offline", "--json", "--title", "-")
    assert "arxiv" not in process.ask(imported.title)
    pith.load(make_bundle(imported))
    assert process.ask(imported.title)["pith_number"] == imported.full_number
    assert "arxiv" not in process.ask(indexed.title)
    pith.index(indexed)
    assert process.ask(indexed.title)["computed_number"] == indexed.full_number


def test_index_makes_and_clears_its_file_of_words(pith):
    papers, words = make_papers(1001), pith.cache / "search-index.mdb"
    pith.index(*papers)
    inode = words.stat().st_ino
    pith.index(PAPERS[0].but(id="2001.00001"))
    assert found(pith, "compiler", "quill") == ["2001.00001"] and words.stat().st_ino == inode
    pith("index", "--clear", code=0)
    assert not words.exists() and found(pith, "compiler") == []


@pytest.mark.parametrize("has_room", [True, False])
def test_read_only_cache_is_searched_without_its_files_of_words(new_pith, cleanup, has_room):
    pith, unprivileged = harm.guest(new_pith, cleanup)
    pith.index(*make_papers(1010)[4:], *PAPERS)
    (pith.cache / "search-index.mdb").unlink()
    harm.make_read_only(pith.cache)
    (temporary := pith.cache.parent / "temporary").mkdir()
    temporary.chmod(0o777 if has_room else 0o555)
    before = harm.contents(pith.cache)
    assert ranked(pith, "kernels", "quill", env={"TMPDIR": str(temporary)},
                  **unprivileged) == harm.ids(PAPERS[1::-1])
    assert harm.contents(pith.cache) == before and not list(temporary.iterdir())


def test_terminal_gets_twenty_and_a_count_of_the_rest(pith):
    papers = [paper.but(title="Needle") for paper in make_papers(33)]
    pith.index(*papers)
    pith.load(make_bundle(papers[30]))
    shown = pith.on_terminal("search", "needle", code=0)
    assert shown.count("Needle") == 20 and "13 more" in shown
    assert pith.on_terminal("search", "--limit", 33, "needle").count("Needle") == 33
    result = pith("search", "needle", code=0)
    assert len(result.lines) == 33 and result.err == ""


def test_words_follow_the_paper(pith, arxiv, registry):
    paper = make_paper(title="Alpha Draft")
    pith.index(paper)
    arxiv.add(paper.but(title="Beta Draft", version=2, updated="2026-01-01"))
    pith("index", "--harvest", code=0)
    assert (found(pith, "alpha"), found(pith, "beta")) == ([], [paper.id])
    arxiv.add(make_paper(1, title="Gamma Draft"))
    pith("resolve", make_paper(1).id, code=1)
    assert len(found(pith, "draft")) == 2


def test_index_is_not_advised_once_it_is_loaded(pith):
    pith.index(*PAPERS)
    errors = pith("search", "ernels", code=1).err
    assert "pith index" not in errors and "--substring" in errors


def test_large_cache_is_searched_through_a_file_that_follows_it(pith):
    papers = [make_paper(seed, title=f"Straw {'needle' * (seed % 500 == 0)}", abstract="A")
              for seed in range(2002)]
    needles, words = papers[::500], pith.cache / "search.mdb"
    pith.use(trust_keys=[TEST_KEY.base64, OTHER_KEY.base64])
    pith.load(*map(make_record, papers))
    assert found(pith, "needle") == harm.ids(needles) and words.exists()
    inode = words.stat().st_ino
    pith.load(make_bundle(added := make_paper(3000, title="Needle"), key=OTHER_KEY))
    assert ranked(pith, "needle") == harm.ids([added, *needles]) and words.stat().st_ino == inode
    pith("cache", "remove", needles[-1].id, code=0)
    pith.load(make_bundle(needles[0].but(authors=("Zora Quill",))))
    assert found(pith, "quill") == [needles[0].id]
    assert "4 more" in pith("search", "--limit", 1, "needle").err
    result = pith.use(trust_keys=TEST_KEY.base64)("search", "--limit", 1, "needle")
    assert_mentions(result.err, "3 more", "1 record left out")
    words.write_bytes(words.read_bytes()[:9000])
    assert found(pith, "needle") == harm.ids(needles[:-1])


def test_titles_in_a_large_cache_are_found_through_the_same_file(pith):
    def answer(title):
        row, = pith.json("resolve", "--offline", "--title", title).rows
        return row["status"], row.get("arxiv"), [each["arxiv"] for each in
                                                 row.get("suggestions", [])]

    papers = [make_paper(seed, title=f"Straw bale {seed}", abstract="A") for seed in range(2000)]
    needle, words = make_paper(3000, title="A Needle in Many Haystacks"), pith.cache / "search.mdb"
    pith.load(*map(make_record, papers), make_bundle(needle))
    assert answer("a needle in many haystacks.") == ("ok", needle.id, []) and words.exists()
    assert answer("The Needle in Many Haystack") == ("not_cached", None, [needle.id])
    pith.load(make_bundle(twin := make_paper(3001, title=needle.title)))
    assert answer(needle.title)[0] == "ambiguous"
    pith("cache", "remove", needle.id, code=0)
    assert answer(needle.title) == ("ok", twin.id, [])
    for keep in (9000, words.stat().st_size // 2):
        words.write_bytes(words.read_bytes()[:keep])
        assert answer("Straw bale 1999") == ("ok", papers[-1].id, [])
