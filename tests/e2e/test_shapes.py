"""Genuine documents are accepted in shapes that no sample shows."""

import pytest

import support
from support import (OTHER_KEY, REMOVE, TEST_KEY, assert_mentions, damage, encode, make_bundle,
                     make_event, make_paper, make_record, make_state, protocol)

PAPER = make_paper()
ACCENTED = make_paper(title="\u00c9tale \U0001d53d-points of \u0130\u00df\u03a3 \u6f22\u5b57",
                      authors=("Zo\u00eb \u0141ukasz", "\u674e \u660e"))
SNAPSHOT = "events.1.payload.graph_snapshot"


def crowded(paper):
    """Nineteen events of unknown types, and an equivocation."""
    events = [make_event(paper, f"novelty_{at}", {"weight": at / 7}) for at in range(19)]
    return make_bundle(paper, events=events, fields={
        "state.equivocation_count": 1,
        "state.equivocations": [{"event_ids": [event["event_id"] for event in events[:2]]}]})


SHAPES = {
    "floats": make_bundle(PAPER, fields={f"{SNAPSHOT}.scores": [0.1, 1.0, 1e-7, 1e16, -0.0]}),
    "non-ascii": make_bundle(ACCENTED),
    "non-ascii-hashed-escaped": make_bundle(ACCENTED, escaped=True),
    "crowded": crowded(PAPER),
    "extra-fields": make_bundle(PAPER.but(extra_metadata={"msc": ["14F20"], "score": 0.5}), fields={
        "novel": {"a": [None]}, "events.0.novel": 1, "events.0.payload.receipt.novel": True,
        "state.novel": [], "state.current.novel": {}}),
    "three-aliases": make_bundle(PAPER, fields={
        "source_aliases": make_bundle(PAPER)["source_aliases"][:3]}),
    "unknown-alias-kind": make_bundle(PAPER, aliases=[("isbn", "978-0-00-000000-2")]),
    "no-optional-parts": make_bundle(PAPER, fields=dict.fromkeys((
        f"{SNAPSHOT}.integrity", "short_pith_number", "source_aliases", "mirror_hints",
        "public_keys", "timestamp_proofs", "links"), REMOVE)),
    "no-snapshot": make_bundle(PAPER, fields={"events.1": REMOVE}),
    "no-licence": make_bundle(PAPER.but(license="")),
    "other-merge": make_bundle(PAPER, fields={
        "merge_version": "pith-open-graph-merge-v2", "bundle_version": "1.1",
        "state.merge_version": "pith-open-graph-merge-v2"}),
    "other-source-kind": make_bundle(PAPER.but(kind="hal", id="hal-01234567")),
    "odd-hints": make_bundle(PAPER, hints=[{"mirror_type": "ipfs", "cid": "x"}, {}]),
}


def report(pith, document):
    result = pith("verify", pith.write("document.json", document), code=0)
    return result.out + result.err


@pytest.mark.parametrize("name", SHAPES)
def test_unfamiliar_bundle_is_fetched_kept_and_shown(pith, registry, name):
    bundle = SHAPES[name]
    registry.publish(bundle)
    wanted = support.verify(bundle, [TEST_KEY.base64]).row()
    aliases = protocol.derived_aliases(bundle["canonical_record"]).values()
    for row in (pith.row("resolve", bundle["pith_number"], code=0),
                *pith.rows("resolve", "--offline", *aliases, code=0)):
        assert {field: row[field] for field in wanted} == wanted
    assert pith("show", "--bundle", bundle["pith_number"], code=0).stdout == encode(bundle)
    assert bundle["pith_number"] in pith("show", bundle["pith_number"], code=0).out


def test_id_of_another_source_kind_is_no_arxiv_id(pith):
    pith.load(make_bundle(PAPER.but(kind="other")))
    assert pith.row("resolve", PAPER.id, code=1)["status"] == "not_cached"


@pytest.mark.parametrize("name", ["floats", "non-ascii", "non-ascii-hashed-escaped"])
def test_known_merge_is_reproduced(pith, name):
    assert_mentions(report(pith, SHAPES[name]), "state reproduced")


def test_unknown_merge_and_equivocation_are_reported(pith):
    bundle = damage(SHAPES["crowded"], "state.current.novelties", [1], "state")
    assert_mentions(report(pith, bundle), "signed, not reproduced", "equivocation", "novelty_18")


def test_other_events_may_use_listed_keys_and_may_fail(pith):
    events = [make_event(PAPER, "by_listed", {}, key=OTHER_KEY),
              make_event(PAPER, "by_unlisted", {}, key=support.Key("unlisted")),
              damage(make_event(PAPER, "tampered", {"n": 1}), "payload.n"),
              make_event(make_paper(1), "misplaced", {})]
    lines = report(pith, make_bundle(PAPER, events=events, public_keys=[OTHER_KEY])).splitlines()
    invalid = [event["event_type"] for event in events
               if any(event["event_type"] in line and "invalid" in line for line in lines)]
    assert invalid == ["by_unlisted", "tampered", "misplaced"]


def test_title_that_misses_its_hash_is_a_warning_in_a_bundle(pith):
    bundle = make_bundle(PAPER, fields={f"{SNAPSHOT}.paper.title": "Another title"})
    assert_mentions(report(pith, bundle), "title", "misses")
    pith.load(bundle)
    assert pith.row("resolve", PAPER.id, code=0)["title"] == "Another title"


@pytest.mark.parametrize("offered, kept", [
    ("Another title", None), (" " + PAPER.title.replace(" ", "\n  "), PAPER.title)])
def test_lone_record_keeps_only_a_title_that_matches(pith, offered, kept):
    pith.load(damage(make_record(PAPER), "paper.title", offered))
    assert pith.row("resolve", PAPER.id, code=0)["title"] == kept


def test_what_anyone_can_forge_in_a_lone_state_is_dropped(pith):
    pith.load(make_state(PAPER, aliases=[("handle", "Forged alias")], fields={
        f"{SNAPSHOT}.paper.authors_text": "Forged Author",
        f"{SNAPSHOT}.paper.abstract_excerpt": "Forged abstract",
        "state.current.corrections": [{"note": "Forged correction"}]}))
    for options in ([], ["--json"], ["--bundle"], ["--state"]):
        assert "Forged" not in pith("show", *options, PAPER.id).out
