"""The verifier refuses each kind of damage by name, and nothing damaged is stored."""

import base64
import json

import pytest

from support import (ALTER, OTHER_KEY, PINNED_KEY, REMOVE, TEST_KEY, answers, assert_mentions,
                     damage, encode, leaves, make_bundle, make_paper, make_record, make_state,
                     protocol, reseal)

PAPER, OTHER = make_paper(), make_paper(1)
BUNDLE = make_bundle(PAPER)
RECEIPT = "events.0.payload.receipt"
SHORT_SIGNATURE = base64.b64encode(bytes(63)).decode()

# The field, its new value, the innermost layer that is made good again, and the error's facts.
FAULTS = [
    ("built_at", ALTER, None, ["bundle: bundle_sha256", "altered"]),
    ("bundle_signature", REMOVE, None, ["bundle_signature is missing"]),
    ("bundle_signature.bundle_sha256", ALTER, None,
     ["bundle_sha256", BUNDLE["bundle_signature"]["bundle_sha256"]]),
    ("bundle_signature.signature_b64", ALTER, None, ["bundle: the signature does not hold"]),
    ("bundle_signature.signature_b64", SHORT_SIGNATURE, None, ["bundle:", "64 bytes"]),
    ("bundle_signature.public_key_fingerprint", ALTER, None, ["bundle:", "unknown key"]),
    ("canonical_record.source.version", ALTER, "bundle", ["record: canonical_sha256"]),
    ("canonical_record.metadata.title_canon_sha256", REMOVE, "bundle",
     ["not a record", "title_canon_sha256"]),
    ("canonical_sha256", ALTER, "bundle", ["record: canonical_sha256", PAPER.digest.hex()]),
    ("pith_number", OTHER.full_number, "bundle", [OTHER.full_number, PAPER.full_number]),
    ("pith_number", f"pith:1999:{PAPER.number}", "bundle", ["pith:1999:", PAPER.full_number]),
    ("short_pith_number", ALTER, "bundle", ["short_pith_number"]),
    ("events.0", REMOVE, "merge", ["no record_created"]),
    ("events.0.payload", make_bundle(OTHER)["events"][0]["payload"], "events",
     ["no record_created", "this record"]),
    *((f"events.{at}.{path}", ALTER, layer, [f"event {at + 1} ({kind})", fact])
      for at, kind in enumerate(("record_created", "graph_snapshot"))
      for path, layer, fact in (
          ("created_at", "merge", "content_sha256"), ("content_sha256", "merge", "content_sha256"),
          ("event_id", "merge", "event_id"),
          ("subject_pith_number", "events", "subject_pith_number"),
          ("signature.signature_b64", "merge", "does not hold"),
          ("signature.public_key_fingerprint", "merge", "unknown key"))),
    (RECEIPT, REMOVE, "events", ["receipt", "missing"]),
    (f"{RECEIPT}.signature_b64", ALTER, "events", ["receipt: the signature does not hold"]),
    (f"{RECEIPT}.canonical_sha256", ALTER, "events", ["receipt: canonical_sha256"]),
    (f"{RECEIPT}.public_key_fingerprint", ALTER, "events", ["receipt:", "unknown key"]),
    ("state", REMOVE, "bundle", ["state is missing"]),
    ("state.event_count", ALTER, "bundle", ["state: state_sha256"]),
    ("state.pith_number", OTHER.full_number, "state", ["state: pith_number", OTHER.full_number]),
    ("state.current.canonical_record", OTHER.record, "state", ["state:", "canonical_record"]),
]


def posing_as_a_record():
    """A bundle's body and signature, in the places of a record and its receipt."""
    signature = BUNDLE["bundle_signature"]
    return {"canonical_record": protocol.without(BUNDLE, "bundle_signature"),
            "canonical_sha256": signature["bundle_sha256"],
            "receipt": signature | {"signed_message": "canonical_sha256_bytes"}}


def event_signed_by_a_listed_key():
    bundle = make_bundle(PAPER, public_keys=[OTHER_KEY])
    bundle["events"][1] = make_bundle(PAPER, key=OTHER_KEY)["events"][1]
    return reseal(bundle, "merge")


FORGERIES = {
    **{f"{path}-{at}": (damage(BUNDLE, path, value, layer), facts)
       for at, (path, value, layer, facts) in enumerate(FAULTS)},
    "own-embedded-key": (make_bundle(PAPER, key=OTHER_KEY), [
        "unknown key", OTHER_KEY.fingerprint, "/pith-signing-key.json", "--trust-key"]),
    "borrowed-fingerprint": (
        damage(make_bundle(PAPER, key=OTHER_KEY), "bundle_signature.public_key_fingerprint",
               TEST_KEY.fingerprint), ["does not hold"]),
    "posing-as-a-record": (posing_as_a_record(), ["not a record"]),
    "snapshot-by-a-listed-key": (event_signed_by_a_listed_key(), ["event 2", "unknown key"]),
    "receipt-beside-a-failed-bundle": (
        BUNDLE | {"receipt": make_record(PAPER)["receipt"]}, ["bundle_sha256"]),
    "lone-state-digest": (damage(make_state(PAPER), "event_count"), ["state_sha256"]),
    "lone-state-receipt": (
        damage(make_state(PAPER), "current.record_created.payload.receipt.signature_b64",
               reseal_from="state"), ["receipt", "does not hold"]),
    "lone-state-record": (
        damage(make_state(PAPER), "current.canonical_record", OTHER.record, "state"),
        ["canonical_record"]),
    "lone-record": (damage(make_record(PAPER), "canonical_record.metadata.license"),
                    ["canonical_sha256"]),
    "lone-record-number": (damage(make_record(PAPER), "pith_number"), ["pith_number"]),
    "lone-record-key": (make_record(PAPER, key=OTHER_KEY), ["receipt", OTHER_KEY.fingerprint]),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_forgery_is_refused_by_name_and_a_good_source_answers(pith, mirror, new_registry, name):
    forged, facts = FORGERIES[name]
    mirror.always("*", answers.body(forged))
    path = pith.write("forged.json", forged)
    for command in (["verify", path], ["import", path], ["resolve", PAPER.number]):
        row = pith.row(*command, code=4)
        assert row["status"] == "rejected"
        assert_mentions(row["error"], *facts)
    assert pith.cached() == []
    good = new_registry()
    good.publish(BUNDLE)
    row = pith.row("resolve", "--registry", good.url, PAPER.number, code=0)
    assert row["verified"] == "bundle" and row["origin"].startswith(good.url)


def test_damage_to_any_signed_field_leaves_the_cache_unchanged(pith):
    pith.load(BUNDLE)
    before = pith.rows("list")
    later = make_bundle(PAPER, built_at="2027-01-01T00:00:00Z")
    paths = list(leaves(protocol.without(later, "bundle_signature")))
    rows = pith.rows("import", "-", code=4,
                     stdin=b"".join(encode(damage(later, path)) + b"\n" for path in paths))
    assert len(rows) == len(paths)
    assert [path for path, row in zip(paths, rows) if "bundle_sha256" not in row["error"]] == []
    assert pith.rows("list") == before
    assert pith("show", "--bundle", PAPER.id).stdout.rstrip() == encode(BUNDLE)


def test_key_is_found_by_fingerprint_and_never_by_id(pith):
    renamed = damage(BUNDLE, "bundle_signature.key_id", "pith-v1-2026-05")
    stranger = damage(make_bundle(PAPER, key=OTHER_KEY), "bundle_signature.key_id", TEST_KEY.id)
    result = pith.json("verify", pith.write("a", renamed), pith.write("b", stranger))
    assert result.statuses == ["ok", "rejected"]


def test_verify_prints_a_line_for_each_check_and_stores_nothing(pith):
    result = pith("verify", pith.write("one.json", BUNDLE), code=0)
    checks = ["bundle digest", PAPER.digest.hex(), "record_created", "graph_snapshot", "receipt",
              "state digest", "state reproduced", "title hash"]
    places = {next(at for at, line in enumerate(result.lines) if check in line) for check in checks}
    assert len(places) == len(checks)
    assert_mentions(result.out, "one.json", PAPER.full_number, TEST_KEY.fingerprint)
    assert not pith.cache.exists()


def test_verify_claims_no_check_that_it_did_not_make(pith):
    result = pith("verify", pith.write("state.json", make_state(PAPER)), code=0)
    assert_mentions(result.out + result.err, "receipt", "authors", "dropped")
    assert "reproduced" not in result.out and "bundle digest" not in result.out


def test_verify_goes_on_after_a_bad_file(pith):
    pith.write("bad.json", damage(BUNDLE, "built_at"))
    pith.write("good.json", BUNDLE)
    rows = pith.rows("verify", "bad.json", "absent.json", "good.json")
    assert [row["input"] for row in rows] == ["bad.json", "absent.json", "good.json"]
    assert [row["status"] == "ok" for row in rows] == [False, False, True]
    assert_mentions(rows[1]["error"], "no such file")
    assert (rows[2]["pith_number"], rows[2]["verified"]) == (PAPER.full_number, "bundle")
    result = pith("verify", "bad.json", "good.json", code=4)
    assert_mentions(result.out + result.err, "bad.json", "altered", "good.json")


def test_record_with_no_receipt_shows_its_digest_and_number_and_is_refused(pith):
    result = pith("verify", pith.write("bare.json", {"canonical_record": PAPER.record}), code=4)
    assert_mentions(result.out + result.err, PAPER.digest.hex(), PAPER.full_number, "receipt")


@pytest.mark.parametrize("content, fact", [
    (b"", "empty"), (b"[]", "not a Pith document"), (b'{"a": 1}', "not a Pith document"),
    (encode(BUNDLE)[:5000], "JSON"), (b'{"built_at":"2030",' + encode(BUNDLE)[1:], "duplicate"),
    (encode(BUNDLE).replace(b'"version":1', b'"version":1\0', 1), "NUL"),
    (encode(BUNDLE).replace(b"Test Registry", b"Test \xff"), "JSON"),
], ids=["empty", "list", "object", "cut", "duplicate-key", "nul", "not-utf8"])
def test_what_is_no_document_is_rejected(pith, content, fact):
    assert_mentions(pith.row("verify", pith.write("odd.json", content), code=4)["error"], fact)


def test_keys_lists_the_pinned_key_and_the_added_ones(pith):
    pinned = "8d4b5ee74e4693bcd1df2446408b0d54"
    assert_mentions(pith("keys", code=0).out, pinned, PINNED_KEY, "pinned", TEST_KEY.fingerprint)
    rows = pith.rows("keys", "--trust-key", TEST_KEY.base64, "--trust-key", PINNED_KEY, code=0)
    assert len(rows) == 2
    assert_mentions(json.dumps(rows[0]), pinned, PINNED_KEY)
    assert TEST_KEY.fingerprint not in pith.use(trust_keys=None)("keys", code=0).out
