"""The answer is the record that was asked for, in the best copy that was seen."""

import pytest

from support import (OTHER_KEY, TEST_KEY, answers, assert_mentions, colliding_papers, make_bundle,
                     make_paper, make_record, make_state)

EARLIER, LATER = "2026-08-01T00:00:00Z", "2026-09-01T00:00:00Z"
DOI = "10.5555/made-up.1"


def test_genuine_bundle_of_another_paper_is_rejected(pith, mirror, new_registry, paper):
    mirror.always("*", answers.body(make_bundle(make_paper(1))))
    aliases = [*paper.aliases, paper.full_number, DOI]
    result = pith.json("resolve", *aliases, code=4)
    assert result.statuses == len(aliases) * ["rejected"]
    assert_mentions(result.rows[0]["error"], mirror.port)
    assert pith.cached() == []
    good = new_registry()
    good.add(paper, aliases=[("doi", DOI)])
    rows = pith.rows("resolve", "--registry", good.url, *aliases, code=0)
    assert {row["pith_number"] for row in rows} == {paper.full_number}
    assert pith.cached() == [paper.full_number]


def test_number_named_for_an_alias_is_only_a_candidate(pith, registry, paper):
    other = make_paper(1)
    registry.add(other)
    registry.put("alias_record", paper, {"pith_number": other.full_number})
    assert pith.row("resolve", paper.id)["status"] in ("rejected", "not_found")


def test_other_version_is_not_the_version_asked_for(pith, registry, paper):
    registry.always("*.json", answers.body(make_bundle(paper.but(version=2))))
    assert_mentions(pith.row("resolve", f"{paper.id}v1", code=4)["error"], "v2")


def test_year_is_that_of_the_record(pith, registry):
    paper = make_paper(id="1801.00004", submitted_at="2017-12-29T10:00:00Z")
    registry.add(paper)
    assert pith.row("resolve", f"pith:2018:{paper.number}")["status"] != "ok"
    pith("resolve", f"pith:2017:{paper.number}", code=0)
    row = pith.row("resolve", "--offline", f"pith:2018:{paper.number}")
    assert row["status"] != "ok"
    assert_mentions(row["error"], "2017")


def test_every_character_of_a_number_counts(pith, paper):
    pith.load(make_bundle(paper))
    near = [paper.number[:length - 1] + letter for length in (8, 12, 16, 26)
            for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567" if letter != paper.number[length - 1]]
    assert set(pith.json("resolve", *(f"pith:{each}" for each in near)).statuses) == {"not_cached"}


def test_bare_id_gives_the_highest_version_and_a_versioned_id_its_own(pith, paper):
    versions = [paper.but(version=version) for version in (2, 10, 1)]
    pith.load(*map(make_bundle, versions))
    rows = pith.rows("resolve", paper.id, paper.doi, f"{paper.id}v1", f"{paper.id}v2", code=0)
    assert [row["version"] for row in rows] == [10, 10, 1, 2]
    assert_mentions(pith.row("resolve", f"{paper.id}v3", code=1)["error"], "v1", "v2", "v10")


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_numbers_for_one_version_the_later_created_is_current(pith, paper, order):
    recategorised = paper.but(categories=(*paper.categories, "q-fin.GN"))
    for bundle in [make_bundle(paper, created_at=EARLIER, built_at="2026-12-01T00:00:00Z"),
                   make_bundle(recategorised, created_at=LATER, built_at=LATER)][::order]:
        pith.load(bundle)
    rows = pith.rows("resolve", paper.id, paper.versioned_id, paper.number, code=0)
    assert [row["pith_number"] for row in rows] == [
        recategorised.full_number, recategorised.full_number, paper.full_number]


def test_publishers_doi_binds_through_a_signed_bundle(pith, registry, paper):
    registry.add(paper, aliases=[("doi", DOI)])
    for options in ([], ["--offline"]):
        row = pith.row("resolve", *options, DOI.upper(), code=0)
        assert (row["pith_number"], row["matched_by"]) == (paper.full_number, "signed_alias")
        assert (row["alias"], row["doi"]) == (f"doi:{DOI}", paper.doi)


def test_doi_listed_in_a_lone_state_binds_nothing(pith, paper):
    pith.load(make_state(paper, aliases=[("doi", DOI)]))
    assert pith.row("resolve", DOI, code=1)["status"] == "not_cached"


def test_doi_that_a_later_bundle_drops_no_longer_binds(pith, paper):
    pith.load(make_bundle(paper, built_at=EARLIER, aliases=[("doi", DOI)]))
    pith.load(make_bundle(paper, built_at=LATER))
    assert pith.row("resolve", DOI, code=1)["status"] == "not_cached"


def test_listed_alias_never_shadows_a_derived_one(pith, paper):
    other = make_paper(1)
    claims = [("arxiv", paper.id), ("doi", paper.doi), ("pith_short_8", paper.number[:8])]
    aliases = [value for _, value in claims]
    pith.load(make_bundle(other, aliases=claims))
    assert set(pith.json("resolve", *aliases).statuses) == {"not_cached"}
    pith.load(make_bundle(paper))
    assert {row["pith_number"] for row in pith.rows("resolve", *aliases)} == {paper.full_number}


def test_short_numbers_that_collide_are_ambiguous(pith):
    one, two = colliding_papers()
    pith.load(make_bundle(one))
    assert pith.row("resolve", two.number[:8], code=0)["pith_number"] == one.full_number
    pith.load(make_record(two))
    row = pith.row("resolve", one.number[:8], code=3)
    assert row["status"] == "ambiguous"
    assert sorted(row["candidates"]) == sorted([one.full_number, two.full_number])
    assert_mentions(pith("resolve", one.number[:8], code=3).err, one.number, two.number)
    rows = pith.rows("resolve", one.number[:12], two.number[:12], code=0)
    assert [row["pith_number"] for row in rows] == [one.full_number, two.full_number]


def test_doi_of_two_papers_is_ambiguous_but_not_of_two_versions(pith, paper):
    revised, other = paper.but(version=2), make_paper(1)
    pith.load(*(make_bundle(each, aliases=[("doi", DOI)]) for each in (revised, paper)))
    assert pith.row("resolve", DOI, code=0)["pith_number"] == revised.full_number
    pith.load(make_bundle(other, aliases=[("doi", DOI)]))
    assert {revised.full_number, other.full_number} <= set(
        pith.row("resolve", DOI, code=3)["candidates"])


@pytest.mark.parametrize("older, newer", [
    (EARLIER, LATER), ("2026-09-01T00:00:00Z", "2026-09-01T00:00:00.5Z")])
@pytest.mark.parametrize("order", [1, -1])
def test_later_bundle_is_kept_whatever_the_order(pith, paper, older, newer, order):
    for built_at in [older, newer][::order]:
        pith.load(make_bundle(paper, built_at=built_at))
    assert pith.row("resolve", paper.id)["built_at"] == newer


def test_unsigned_time_of_signing_does_not_make_a_bundle_later(pith, paper):
    older = make_bundle(paper, built_at=EARLIER)
    older["bundle_signature"]["signed_at"] = "2030-01-01T00:00:00Z"
    pith.load(make_bundle(paper, built_at=LATER))
    pith.load(older)
    assert pith.row("resolve", paper.id)["built_at"] == LATER


@pytest.mark.parametrize("order", [1, -1])
def test_bundle_replaces_a_record_and_never_the_reverse(pith, paper, order):
    for document in [make_state(paper), make_bundle(paper), make_record(paper)][::order]:
        pith.load(document)
    assert [row["verified"] for row in pith.rows("list")] == ["bundle"]


def test_refresh_passes_over_a_lagging_source(pith, registry, mirror, paper):
    pith.load(make_bundle(paper))
    registry.add(paper, built_at=EARLIER)
    assert pith.row("resolve", "--refresh", paper.number, code=0)["built_at"] != EARLIER
    mirror.add(paper, built_at=LATER)
    assert pith.row("resolve", "--refresh", paper.number, code=0)["built_at"] == LATER
    assert registry.log[0].time < mirror.log[0].time


def test_refresh_finds_the_number_afresh_for_a_bare_id(pith, registry, paper):
    pith.load(make_bundle(paper))
    registry.add(paper.but(version=2))
    assert pith.row("resolve", paper.id)["version"] == 1
    assert pith.row("resolve", "--refresh", paper.id, code=0)["version"] == 2


def test_refresh_does_not_go_back_to_an_older_version(pith, registry, paper):
    pith.load(make_bundle(paper.but(version=2)))
    registry.add(paper)
    assert pith.row("resolve", "--refresh", paper.id, code=0)["version"] == 2


def test_refresh_that_reaches_nobody_gives_the_cached_answer(pith, registry, paper):
    registry.add(paper)
    checked_at = pith.row("resolve", paper.id)["checked_at"]
    registry.stop()
    result = pith.json("resolve", "--refresh", "--retries", 0, paper.id, code=0)
    assert (result.row["stale"], result.row["checked_at"]) == (True, checked_at)
    assert paper.id in result.err


def test_record_under_a_key_no_longer_trusted_is_absent(pith, paper):
    pith.load(make_bundle(paper, aliases=[("doi", DOI)]))
    pith.use(trust_keys=None)
    assert set(pith.json("resolve", *paper.aliases, DOI, code=1).statuses) == {"not_cached"}
    assert not pith("show", "--bundle", paper.id, code=1).out
    assert pith.cached() == []
    pith("resolve", "--trust-key", TEST_KEY.base64, paper.id, code=0)


def test_copy_under_a_distrusted_key_blocks_nothing(pith, registry, paper):
    pith.use(trust_keys=OTHER_KEY.base64)
    pith.load(make_bundle(paper, key=OTHER_KEY, built_at=LATER),
              make_bundle(paper.but(version=2), key=OTHER_KEY))
    pith.use(trust_keys=TEST_KEY.base64)
    registry.add(paper, built_at=EARLIER)
    for options in ([], ["--offline"]):
        row = pith.row("resolve", *options, paper.id, code=0)
        assert (row["version"], row["built_at"]) == (1, EARLIER)
