"""`show`: the record in full, and its stored bytes."""

import json

import pytest

import support
from support import (TEST_KEY, assert_mentions, damage, encode, make_bundle, make_event,
                     make_record, protocol)

INTEGRITY = "events.1.payload.graph_snapshot.integrity"


def shown(pith, bundle):
    pith.load(bundle)
    return pith("show", bundle["pith_number"], code=0).out


def test_show_gives_the_record_in_full(pith, paper):
    bundle = make_bundle(paper, aliases=[("doi", "10.5555/x"), ("isbn", "978-0-00")],
                         hints=[support.NOWHERE + "/hinted"])
    assert_mentions(
        shown(pith, bundle), paper.full_number, paper.digest.hex(), paper.title, *paper.authors,
        *paper.categories, paper.license, "receipt", TEST_KEY.fingerprint, *paper.aliases,
        "10.5555/x", "978-0-00", "record_created", "graph_snapshot", support.NOWHERE + "/hinted",
        support.BUILT_AT[:10], "ago")


def test_show_gives_each_list_in_the_state(pith, paper):
    lists = [name for name in protocol.STATE_LISTS if name != "mirror_hints"]
    bundle = make_bundle(paper, fields={
        f"state.current.{name}": [{"payload": {"note": f"entry-{at}"}}]
        for at, name in enumerate(lists)})
    assert_mentions(shown(pith, bundle), "attestation", "timestamp", "storage", "citation",
                    "replication", "correction", *(f"entry-{at}" for at in range(len(lists))))


def test_clean_with_no_detectors_is_not_checked(pith, paper):
    text = shown(pith, make_bundle(paper))
    assert "not checked" in text and "clean" not in text


def test_integrity_findings_are_shown(pith, paper):
    text = shown(pith, make_bundle(paper, fields={
        f"{INTEGRITY}.clean": False, f"{INTEGRITY}.detectors_run": ["doi_check"],
        f"{INTEGRITY}.findings": [{"severity": "critical", "message": "reference 7 is unknown"}]}))
    assert_mentions(text, "critical", "reference 7 is unknown")
    assert "not checked" not in text


def test_invalid_event_is_reported_and_never_shown_as_fact(pith, paper):
    event = damage(make_event(paper, "correction", {"note": "fine"}), "payload.note", "Retracted")
    entry = {name: event[name] for name in ("event_id", "created_at", "payload")}
    text = shown(pith, make_bundle(paper, events=[event], fields={
        "state.current.corrections": [entry], "state.equivocation_count": 1}))
    assert_mentions(text, "invalid", "equivocation", "not reproduced")
    assert "Retracted" not in text


def test_record_level_says_why_there_are_no_authors(pith, paper):
    text = shown(pith, make_record(paper))
    assert_mentions(text, paper.title, "receipt", "authors", "signed", *paper.aliases)
    assert paper.authors[0] not in text


def test_show_fetches_on_a_miss_and_prints_the_bytes_unchanged(pith, registry, paper):
    bundle = make_bundle(paper)
    data = json.dumps(bundle, indent=3).encode()
    registry.publish(bundle, data)
    registry.gzip = True
    assert pith("show", "--bundle", paper.id, code=0).stdout == data
    assert pith.row("show", "--offline", paper.id, code=0)["pith_number"] == paper.full_number


def test_state_is_the_signed_one_and_verifies(pith, paper):
    bundle = make_bundle(paper, fields={"state.scores": [0.1, 1e16, "\u00e9\x1b"]})
    pith.load(bundle)
    state = pith("show", "--state", paper.id, code=0).stdout
    assert json.loads(state) == bundle["state"]
    assert pith.row("verify", pith.write("state.json", state))["verified"] == "record"


def test_record_level_has_no_state(pith, paper):
    pith.load(make_record(paper))
    result = pith("show", "--state", paper.id)
    assert result.code != 0 and not result.out
    assert_mentions(result.err, "bundle")


@pytest.mark.parametrize("arguments, code", [
    (["2502.04063"], 1), (["2502.0406"], 2), ([], 2), (["--bundle", "--state", "1501.00001"], 2)])
def test_failure_prints_no_result(pith, paper, arguments, code):
    pith("import", "-", stdin=encode(make_bundle(paper)), code=0)
    result = pith("show", *arguments, code=code)
    assert result.err and not result.out
