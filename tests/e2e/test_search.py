"""pith search, over verified records and the computed index."""

import pytest

from support import OTHER_KEY, assert_mentions, make_bundle, make_paper, make_papers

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
    held, computed = PAPERS[:2]
    pith.load(make_bundle(held))
    pith.index(held, computed)
    first, second = pith.rows("search", "kernels", code=0)
    assert (first["status"], first["verified"]) == ("ok", "bundle")
    assert (first["pith_number"], first["title"]) == (held.full_number, held.title)
    assert (second["status"], second["verified"]) == ("not_cached", None)
    assert second["computed_number"] == computed.full_number and not second.get("pith_number")
    assert (second["title"], second["authors"]) == (computed.title, list(computed.authors))
    first, second = pith("search", "kernels", code=0).lines
    assert_mentions(first, held.id, held.title, "bundle")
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


@pytest.mark.parametrize("word", ["", "  "])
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
