"""Signed documents about made-up papers, in the registry's shapes.

Each is a plain dict, the same for the same arguments; protocol.encode() gives its bytes.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from . import protocol, sealing
from .keys import TEST_KEY, Key
from .papers import Paper
from .protocol import Json

# Nothing can listen on port 0, so a default hint that is followed reaches nobody.
NOWHERE = "https://127.0.0.1:0"
BUILT_AT = "2026-08-15T12:00:00Z"
_BUILDER = "made-up-paper-builder-2026-01-09-v1"


def _created_at(paper: Paper) -> str:
    """In July 2026, and later for a higher version."""
    hour, minute, second = paper.digest[-3:]
    return f"2026-07-{min(paper.version, 31):02}T{hour % 24:02}:{minute % 60:02}:{second % 60:02}Z"


def _receipt(paper: Paper, key: Key, created_at: str) -> Json:
    computed_at = sealing.precise(created_at, paper.digest)
    return {
        "kind": "pith_receipt",
        "key_id": key.id,
        "algorithm": "ed25519",
        "signed_at": sealing.precise(created_at, paper.digest[:16]),
        "signature_b64": key.sign(paper.digest),
        "signed_message": "canonical_sha256_bytes",
        "builder_version": _BUILDER,
        "receipt_version": "0.3",
        "canonical_sha256": paper.digest.hex(),
        "last_reissued_at": computed_at,
        "signature_status": "signed_v1",
        "first_computed_at": computed_at,
        "public_key_fingerprint": key.fingerprint,
    }


def _record_payload(paper: Paper, key: Key, created_at: str) -> Json:
    return {
        "canonical_record": paper.record,
        "canonical_sha256": paper.digest.hex(),
        "receipt": _receipt(paper, key, created_at),
        "source_kind": paper.kind,
        "source_id": paper.id,
        "source_version": paper.version,
        "attestation_state": "computed",
    }


def _description(paper: Paper) -> Json:
    return {
        "title": paper.title,
        "license": paper.license,
        "headline": "",
        "cross_cats": list(paper.categories[1:]),
        "primary_cat": paper.categories[0],
        "authors_text": ", ".join(paper.signed_authors),
        "submitted_at": paper.submitted_at,
        "abstract_excerpt": paper.abstract[:600],
    }


def _snapshot_payload(paper: Paper) -> Json:
    empty = hashlib.sha256(b"nothing").hexdigest()
    snapshot = {
        "paper": _description(paper),
        "claims": {"count": 0, "items": [], "snapshot_sha256": empty},
        "source": {"id": paper.id, "kind": paper.kind, "version": paper.version},
        "verdict": {"id": None, "model_set": {}, "created_at": None, "strongest_claim": "",
                    "one_line_summary": "", "pipeline_version": None, "weakest_assumption": "",
                    "pith_extraction_headline": ""},
        "integrity": {
            "clean": True,
            "summary": {"advisory": 0, "critical": 0, "by_detector": {}, "informational": 0},
            "endpoint": f"/pith/{paper.id}/integrity.json",
            "findings": [],
            "available": True,
            "detectors_run": [],
            "snapshot_sha256": hashlib.sha256(b"no findings").hexdigest(),
        },
        "references": {"count": 0, "sample": [], "resolved_work": 0, "snapshot_sha256": empty,
                       "internal_anchors": 0},
        "formal_canon": {"evidence_count": 0, "snapshot_sha256": empty},
        "author_claims": {"count": 0, "strong_count": 0, "snapshot_sha256": empty},
        "builder_version": _BUILDER,
    }
    return {"graph_snapshot": snapshot, "verdict_id": None}


def _unsealed_event(paper: Paper, event_type: str, target: str, payload: Json, key: Key,
                    created_at: str) -> Json:
    return {
        "event_type": event_type,
        "subject_pith_number": paper.full_number,
        "target": target,
        "payload": payload,
        "signer": {"signer_id": "test.invalid", "signer_type": "pith_registry",
                   "key_id": key.id, "public_key_fingerprint": key.fingerprint},
        "created_at": created_at,
        "supersedes": [],
        "prev_event": None,
        "signature": None,
        "content_sha256": None,
        "schema_version": "1.0",
    }


def make_event(paper: Paper, event_type: str, payload: Json, *, target: str = "record",
               key: Key = TEST_KEY, created_at: str = "2026-08-01T00:00:00Z",
               escaped: bool = False) -> Json:
    """A signed event of any type, for make_bundle(events=...)."""
    event = _unsealed_event(paper, event_type, target, payload, key, created_at)
    sealing.seal_event(event, BUILT_AT, key, escaped)
    return event


def _links(paper: Paper, base_url: str) -> dict[str, str]:
    page = f"{base_url}/pith/{paper.number}"
    return {"resolver": page, "bundle": f"{page}/bundle.json", "state": f"{page}/state.json",
            "well_known_bundle": f"{base_url}/.well-known/pith/{paper.number}/bundle.json"}


def make_hint(paper: Paper, base_url: str, status: str = "primary") -> Json:
    links = _links(paper, base_url)
    return {"mirror_type": "https", "name": "Test Registry", "base_url": base_url,
            "bundle_url": links["bundle"], "state_url": links["state"],
            "well_known_bundle_url": links["well_known_bundle"], "status": status}


def make_bundle(paper: Paper, *, key: Key = TEST_KEY, built_at: str = BUILT_AT,
                created_at: str | None = None, hints: Iterable[str | Json] = (NOWHERE,),
                aliases: Iterable[tuple[str, str]] = (), events: Iterable[Json] = (),
                public_keys: Iterable[Key] = (), fields: Mapping[str, Any] | None = None,
                escaped: bool = False) -> Json:
    """A genuine bundle, signed throughout by `key`.

    hints        base URLs (the first is primary), or whole hints from make_hint()
    aliases      (kind, value) pairs listed after the derived six
    events       events from make_event(), added as they are after the usual two
    public_keys  keys listed after `key`
    fields       path to value (or REMOVE), each set before the layer that holds it is sealed:
                 {"events.1.payload.score": 0.1, "state.equivocation_count": 1}
    escaped      hash events, state and bundle with non-ASCII text escaped
    """
    created_at = created_at or _created_at(paper)
    own_events = [
        _unsealed_event(paper, "record_created", "record",
                        _record_payload(paper, key, created_at), key, created_at),
        _unsealed_event(paper, "graph_snapshot", "graph", _snapshot_payload(paper), key,
                        created_at)]
    bundle: Json = {
        "bundle_type": "pith_open_graph_bundle",
        "bundle_version": "1.0",
        "pith_number": paper.full_number,
        "short_pith_number": f"pith:{paper.number[:8]}",
        "canonical_record": paper.record,
        "canonical_sha256": paper.digest.hex(),
        "source": {"kind": paper.kind, "id": paper.id, "version": paper.version},
        "source_aliases": [
            {"alias_kind": kind, "alias_value": value, "created_at": created_at}
            for kind, value in (*protocol.derived_aliases(paper.record).items(), *aliases)],
        "events": [*own_events, *events],
        "timestamp_proofs": [],
        "mirror_hints": [
            make_hint(paper, hint, "mirror" if rank else "primary") if isinstance(hint, str)
            else hint for rank, hint in enumerate(hints)],
        "public_keys": [listed.listing(NOWHERE) for listed in (key, *public_keys)],
        "merge_version": protocol.MERGE_VERSION,
        "built_at": built_at,
        "links": _links(paper, NOWHERE),
    }
    _put_fields(bundle, fields, in_state=False)
    for event in own_events:
        sealing.seal_event(event, built_at, key, escaped)
    bundle["state"] = protocol.merge(bundle, escaped)
    if fields:
        _put_fields(bundle, fields, in_state=True)
        sealing.seal_state(bundle["state"], escaped)
    sealing.seal_bundle(bundle, built_at, key, escaped)
    return bundle


def _put_fields(bundle: Json, fields: Mapping[str, Any] | None, in_state: bool) -> None:
    for path, value in (fields or {}).items():
        if path.startswith("state.") == in_state:
            sealing.put(bundle, path, value)


def make_state(paper: Paper, **options: Any) -> Json:
    """A lone state; the options are make_bundle()'s."""
    state: Json = make_bundle(paper, **options)["state"]
    return state


def make_record(paper: Paper, *, key: Key = TEST_KEY) -> Json:
    """A record with its receipt and title, as /pith/N.json may give it."""
    return record_of(make_bundle(paper, key=key))


def record_of(bundle: Json) -> Json:
    """The record-level document that goes with a bundle."""
    current = bundle["state"]["current"]
    snapshots = current["graph_snapshots"]
    return {
        "record_type": "pith_number_record",
        "pith_number": bundle["pith_number"],
        "canonical_sha256": bundle["canonical_sha256"],
        "paper": snapshots[-1]["payload"]["graph_snapshot"].get("paper", {}) if snapshots else {},
        "canonical_record": bundle["canonical_record"],
        "receipt": current["record_created"]["payload"]["receipt"],
    }
