"""An entry's `pith` field pins its record, for every command that reads entries."""

import pytest

from support import assert_mentions, make_bundle, make_paper

FIRST = make_paper(1)
SECOND = FIRST.but(version=2, abstract="A later abstract.")
OTHER = make_paper(2)


def bibliography(pith, eprint=FIRST.id, pin=FIRST.full_number):
    return pith.write("refs.bib", f"@misc{{k, title = {{{FIRST.title}}}, eprint = {{{eprint}}},\n"
                                  f"  pith = {{{pin}}}}}\n")


def test_every_command_takes_the_pinned_record(pith):
    pith.load(*map(make_bundle, (FIRST, SECOND)))
    path = bibliography(pith)
    for command in (["fetch"], ["check"], ["pack", "paper.pack"]):
        row = pith.row(*command, path, code=0)
        assert (row["pith_number"], row["alias"]) == (FIRST.full_number, f"arxiv:{FIRST.id}")
    assert pith.row("verify", "paper.pack", code=0)["pith_number"] == FIRST.full_number
    cited = pith("cite", "--keep-keys", path, code=0).out
    assert FIRST.number in cited and SECOND.number not in cited


def test_pinned_record_is_fetched_though_a_later_one_is_cached(pith, registry):
    pith.load(make_bundle(SECOND))
    path = bibliography(pith)
    assert_mentions(pith("pack", "paper.pack", path, code=1).err, FIRST.number)
    assert not (pith.directory / "paper.pack").exists()
    assert pith.row("check", "--offline", path, code=0)["verdict"] == "other_version"
    pith("fetch", "--offline", "--failed", "failed.txt", path, code=1)
    registry.add(FIRST)
    assert pith.row("fetch", "failed.txt", code=0)["pith_number"] == FIRST.full_number
    assert pith.row("pack", "paper.pack", path, code=0)["pith_number"] == FIRST.full_number


@pytest.mark.parametrize("eprint, pin, fact", [
    (FIRST.id, OTHER.full_number, OTHER.id), (f"{FIRST.id}v2", FIRST.full_number, "v1"),
], ids=["paper", "version"])
def test_pin_and_eprint_must_agree(pith, eprint, pin, fact):
    pith.load(*map(make_bundle, (FIRST, SECOND, OTHER)))
    path = bibliography(pith, eprint, pin)
    for command in (["fetch"], ["cite"], ["pack", "paper.pack"]):
        result = pith(*command, path, code=2)
        assert_mentions(result.err, "refs.bib:1", fact)
        assert result.out == ""
    row = pith.row("check", path, code=1)
    assert "identifier_conflict" in [problem["kind"] for problem in row["problems"]]


def test_damaged_pin_is_not_passed_over(pith):
    pith.load(*map(make_bundle, (FIRST, SECOND)))
    path = bibliography(pith, pin=FIRST.full_number[:-1])
    assert pith.row("pack", "paper.pack", path, code=2)["status"] == "invalid"


@pytest.mark.parametrize("format", ["bibtex", "biblatex", "csl-json", "ris"])
def test_what_cite_writes_stays_pinned(pith, format):
    pith.load(make_bundle(FIRST))
    path = pith.write("refs", pith("cite", "--format", format, FIRST.id, code=0).out)
    pith.load(make_bundle(SECOND))
    assert pith.row("pack", "paper.pack", path, code=0)["pith_number"] == FIRST.full_number
