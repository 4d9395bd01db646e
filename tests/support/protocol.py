"""The protocol's pure rules: canonical JSON, digests, numbers, aliases and the merge."""

import base64
import hashlib
import json
from typing import Any

Json = dict[str, Any]

PINNED_KEY = "stVStoiQhXFxp4s2pdzPNoqVNBMojDU/fJ2db5S3CbM="
MERGE_VERSION = "pith-open-graph-merge-v1"
STATE_LISTS = ("author_attestations", "timestamp_anchors", "storage_attestations",
               "citation_signatures", "replication_records", "corrections", "mirror_hints")


def canonical(value: Any, escaped: bool = False) -> bytes:
    """The bytes that are hashed; `escaped` writes non-ASCII text as \\uxxxx."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=escaped).encode()


def encode(document: Any, escaped: bool = False) -> bytes:
    """A document as the registry sends it: compact, keys in their own order."""
    return json.dumps(document, separators=(",", ":"), ensure_ascii=escaped).encode()


def digest(value: Any, escaped: bool = False) -> bytes:
    return hashlib.sha256(canonical(value, escaped)).digest()


def without(document: Json, *keys: str) -> Json:
    return {key: value for key, value in document.items() if key not in keys}


def event_body(event: Json) -> Json:
    """The part of an event that its id and signature cover."""
    return without(event, "signature", "content_sha256", "event_id")


def text_hash(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).lower().encode()).hexdigest()


def fingerprint(public_key: bytes) -> str:
    return hashlib.sha256(public_key).hexdigest()[:32]


def number_of(record_digest: bytes) -> str:
    """The bare 26-character number."""
    return base64.b32encode(record_digest)[:26].decode()


def full_number_of(record: Json) -> str:
    return f"pith:{record['metadata']['submitted_at'][:4]}:{number_of(digest(record))}"


def derived_aliases(record: Json) -> dict[str, str]:
    """Alias kind to value, in the registry's order."""
    source, number = record["source"], number_of(digest(record))
    aliases = {}
    if source["kind"] == "arxiv":
        aliases = {"arxiv": source["id"], "arxiv_version": f"{source['id']}v{source['version']}",
                   "doi": f"10.48550/arxiv.{source['id']}"}
    return aliases | {f"pith_short_{length}": number[:length] for length in (12, 16, 8)}


def _applied(event: Json) -> Json:
    return {key: event[key] for key in ("event_id", "target", "created_at", "signer", "payload")}


def merged(bundle: Json) -> Json:
    """The state of a bundle whose events are all valid, less its digest.

    Only the merge of one record_created and one graph_snapshot is known.  Events of other
    types are counted and listed as applied, which is a guess.
    """
    events = sorted(bundle["events"], key=lambda event: (
        event["created_at"], event["event_type"] != "record_created", event["event_id"]))
    created = [_applied(event) for event in events if event["event_type"] == "record_created"]
    return {
        "state_type": "pith_open_graph_state",
        "state_version": "1.0",
        "pith_number": bundle["pith_number"],
        "merge_version": MERGE_VERSION,
        "event_count": len(events),
        "valid_event_count": len(events),
        "invalid_event_count": 0,
        "equivocation_count": 0,
        "current": {
            "canonical_record": bundle["canonical_record"],
            "source_aliases": bundle.get("source_aliases", []),
            "graph_snapshots": [_applied(event) for event in events
                                if event["event_type"] == "graph_snapshot"],
            **{name: [] for name in STATE_LISTS},
            "record_created": created[0] if created else None,
        },
        "equivocations": [],
        "invalid_events": [],
        "applied_event_ids": [event["event_id"] for event in events],
    }


def merge(bundle: Json, escaped: bool = False) -> Json:
    """The whole state, sharing nothing with the bundle, its keys in the registry's order."""
    state = merged(bundle)
    current = state["current"]
    for holder in (*current["graph_snapshots"], current["record_created"] or {}, current):
        for key in holder.keys() & {"signer", "payload", "canonical_record", "source_aliases"}:
            holder[key] = json.loads(canonical(holder[key]))
    return state | {"state_sha256": digest(state, escaped).hex()}
