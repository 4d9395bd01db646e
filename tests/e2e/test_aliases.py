"""Reading an alias, through the whole program."""

import re

import pytest

from support import assert_mentions, make_bundle, make_paper

# What the message must hold for each damaged input in aliases.tsv.
DAMAGE = {
    "2502.0406": ["five", "2502.04060", "2502.00406"],
    "704.0001": ["zero", "0704.0001"],
    "704.001": ["zero", "0704.0010"],
    "2502,04063": ["comma", "2502.04063"],
    "1412.06980": ["four", "1412.6980", "1412.0698"],
    "2502.040631": ["digit"],
    "2513.00001": ["month", "13"],
    "2502.00000": ["start"],
    "2502.04063v0": ["v1"],
    "9901001": ["archive", "hep-th/9901001"],
    "hep-th/990100": ["seven"],
    "hep-xx/9901001": ["archive", "hep-xx"],
    "2502.04063 2301.13062": ["2502.04063", "2301.13062"],
    "https://www.alphaxiv.org/abs/2609.some-title": ["no arXiv id"],
    "https://example.org/prices/2502.04063": ["host", "example.org"],
    "10.48550/arXiv.2502.0406": ["2502.04060"],
    "10.1145/ab c": ["space"],
    "https://doi.org/abc12": ["shortDOI"],
    "\u200b": ["empty", "U+200B"],
    "pith:J2UGH4KGL2": ["8", "12", "16", "26"],
    "pith:S7L0MCDF": ["base32", "letter O"],
}


@pytest.fixture
def table(data):
    """Input to normal form, or to "error"."""
    lines = (data / "aliases.tsv").read_text().rstrip("\n").split("\n")
    return {re.sub(r"\\u([0-9A-F]{4})", lambda found: chr(int(found[1], 16)), text): form
            for text, form, _ in (line.split("\t") for line in lines)}


def test_arguments_give_their_normal_forms(pith, table):
    rows = pith.rows("resolve", *table, code=2)
    assert {row["input"]: row.get("alias") or "error" for row in rows} == table


def test_lines_give_the_same_forms(pith, table):
    del table["\u200b"]
    rows = pith.rows("resolve", "-", stdin="\n".join(table), code=2)
    assert [row.get("alias") or "error" for row in rows] == list(table.values())


def test_normal_forms_read_as_themselves(pith, table):
    forms = sorted(set(table.values()) - {"error"})
    assert [row["alias"] for row in pith.rows("resolve", *forms, code=1)] == forms


def test_errors_name_the_damage(pith, table):
    assert set(DAMAGE) == {text for text, form in table.items() if form == "error"}
    for row in pith.rows("resolve", *DAMAGE, code=2):
        assert row["status"] == "invalid"
        assert_mentions(row["error"], *DAMAGE[row["input"]])


def test_other_kinds_of_input(pith):
    forms = {
        "oai:arXiv.org:2502.04063": "arxiv:2502.04063",
        "arxiv.org/abs/math.GT/0309136v2": "arxiv:math/0309136v2",
        "https://ar5iv.labs.arxiv.org/html/2502.04063": "arxiv:2502.04063",
        "\u201c2502.04063\u201d": "arxiv:2502.04063",
        "supr-con/9607001": "arxiv:supr-con/9607001",
        "10.5555/\u00c9A": "doi:10.5555/\u00c9a",
        "10.5555/a%2Fb": "doi:10.5555/a%2fb",
        "https://doi.org/10.5555/a%252Fb": "doi:10.5555/a%2fb",
        "0703.0001": None, "hep-th/0704001": None, "hep-th/9106001": None, "": None,
    }
    assert {row["input"]: row.get("alias") for row in pith.rows("resolve", *forms)} == forms


def test_repair_is_announced(pith):
    result = pith("resolve", "10.5555/j.\ufb01nance\u20132020", code=1)
    assert_mentions(result.err, "10.5555/j.finance-2020", "repair")


def test_damaged_id_is_refused_though_a_likely_reading_is_held(pith, registry):
    pith.load(make_bundle(make_paper(id="2502.04060")))
    assert pith.row("resolve", "2502.0406", code=2)["status"] == "invalid"
    assert registry.connections == 0


def test_link_is_parsed_and_never_visited(pith, new_registry, paper):
    proxy = new_registry()
    pith.load(make_bundle(paper))
    link = f"{proxy.url}/login?url=https://arxiv.org/abs/{paper.id}"
    assert pith.row("resolve", link, code=0)["pith_number"] == paper.full_number
    assert proxy.connections == 0


def test_long_dois_that_differ_only_at_the_end_stay_apart(pith, paper):
    stem = "10.5555/" + "x" * 900
    pith.load(make_bundle(paper, aliases=[("doi", stem + "a")]))
    assert pith.json("resolve", stem + "a", stem + "b").statuses == ["ok", "not_cached"]
