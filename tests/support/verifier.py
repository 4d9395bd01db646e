"""A verifier that shares nothing with the C program, to hold its answers against."""

import base64
import dataclasses
import functools
from collections.abc import Iterable, Mapping

import nacl.exceptions
import nacl.signing

from . import protocol
from .protocol import Json

Keyring = Mapping[str, nacl.signing.VerifyKey]
_CORE_EVENTS = ("record_created", "graph_snapshot")


class Rejected(Exception):
    """The document proves nothing; the message names the check that failed."""


@dataclasses.dataclass
class Verified:
    level: str                          # "bundle" or "record".
    record: Json
    digest: bytes
    title: str | None = None
    authors: list[str] | None = None
    built_at: str | None = None
    reproduced: bool = False            # The state equals the merge of the events.
    invalid_events: int = 0

    def row(self) -> Json:
        """The fields of pith's --json output that the document alone decides."""
        source, metadata = self.record["source"], self.record["metadata"]
        from_arxiv = source["kind"] == "arxiv"
        return {
            "pith_number": f"pith:{metadata['submitted_at'][:4]}:{protocol.number_of(self.digest)}",
            "canonical_sha256": self.digest.hex(),
            "arxiv": source["id"] if from_arxiv else None,
            "version": source["version"],
            "doi": f"10.48550/arxiv.{source['id']}" if from_arxiv else None,
            "title": self.title,
            "authors": self.authors,
            "primary_cat": metadata.get("primary_cat"),
            "submitted_at": metadata["submitted_at"],
            "license": metadata.get("license"),
            "built_at": self.built_at,
            "verified": self.level,
        }


def verify(document: Json, trusted: Iterable[str] = ()) -> Verified:
    """Verifies a bundle, state or record under the pinned key and the `trusted` base64 keys."""
    keys = _keyring((protocol.PINNED_KEY, *trusted))
    try:
        if "bundle_signature" in document or "bundle_type" in document:
            return _verify_bundle(document, keys)
        if "state_sha256" in document:
            return _verify_state(document, keys)
        return _verify_record(document, document.get("paper", {}), keys)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Rejected(f"malformed document: {error!r}") from error


@functools.cache
def _keyring(encoded: tuple[str, ...]) -> Keyring:
    keys = [base64.b64decode(text, validate=True) for text in encoded]
    return {protocol.fingerprint(key): nacl.signing.VerifyKey(key) for key in keys}


def _require(holds: object, what: str) -> None:
    if not holds:
        raise Rejected(what)


def _check_digest(value: Json, claimed: str, what: str) -> bytes:
    for escaped in (False, True):
        digest = protocol.digest(value, escaped)
        if digest.hex() == claimed:
            return digest
    raise Rejected(f"{what} digest")


def _check_signature(block: Json, digest: bytes, keys: Keyring, what: str) -> None:
    _require(block["public_key_fingerprint"] in keys, f"{what} key")
    try:
        keys[block["public_key_fingerprint"]].verify(
            digest, base64.b64decode(block["signature_b64"], validate=True))
    except nacl.exceptions.BadSignatureError:
        raise Rejected(f"{what} signature") from None


def _check_record(holder: Json) -> bytes:
    """Checks the shape of holder's record and what holder says of it; returns its digest."""
    record = holder["canonical_record"]
    _require({"schema_version", "source", "metadata"} <= record.keys()
             and {"submitted_at", "title_canon_sha256", "abstract_canon_sha256"}
             <= record["metadata"].keys(), "record shape")
    digest = protocol.digest(record)
    _require(holder.get("canonical_sha256", digest.hex()) == digest.hex(), "record digest")
    if "pith_number" in holder:
        year = record["metadata"]["submitted_at"][:4]
        _require(holder["pith_number"] == f"pith:{year}:{protocol.number_of(digest)}", "number")
    return digest


def _proven_title(record: Json, paper: Json) -> str | None:
    title = " ".join(paper.get("title", "").split())
    return title if protocol.text_hash(title) == record["metadata"]["title_canon_sha256"] else None


def _verify_record(holder: Json, paper: Json, keys: Keyring) -> Verified:
    digest = _check_record(holder)
    _check_signature(holder["receipt"], digest, keys, "receipt")
    record = holder["canonical_record"]
    return Verified("record", record, digest, _proven_title(record, paper))


def _latest_paper(snapshots: list[Json]) -> Json:
    if not snapshots:
        return {}
    latest = max(snapshots, key=lambda event: str(event["created_at"]))
    paper: Json = latest["payload"].get("graph_snapshot", {}).get("paper", {})
    return paper


def _check_state(state: Json) -> None:
    _check_digest(protocol.without(state, "state_sha256"), state["state_sha256"], "state")


def _verify_state(state: Json, keys: Keyring) -> Verified:
    _check_state(state)
    current = state["current"]
    holder = current["record_created"]["payload"] | {"pith_number": state["pith_number"]}
    _require(holder["canonical_record"] == current["canonical_record"], "state record")
    return _verify_record(holder, _latest_paper(current.get("graph_snapshots", [])), keys)


def _check_event(event: Json, number: str, keys: Keyring) -> None:
    digest = _check_digest(protocol.event_body(event), event["content_sha256"], "event")
    _require(event["event_id"] == f"sha256:{digest.hex()}", "event id")
    _require(event["subject_pith_number"] == number, "event subject")
    _check_signature(event["signature"], digest, keys, "event")


def _count_invalid(events: list[Json], bundle: Json, keys: Keyring) -> int:
    """Events of other types may be signed by a listed key, and may fail."""
    invalid = 0
    for event in events:
        try:
            listed = _keyring(tuple(key["public_key_b64"] for key in bundle["public_keys"]))
            _check_event(event, bundle["pith_number"], {**listed, **keys})
        except (Rejected, LookupError, TypeError, ValueError):
            invalid += 1
    return invalid


def _check_core_events(events: list[Json], number: str, digest: bytes, keys: Keyring) -> None:
    for event in events:
        _check_event(event, number, keys)
    created = [event["payload"] for event in events if event["event_type"] == "record_created"
               and _check_record(event["payload"]) == digest]
    _require(created, "no record_created event for the record")
    _check_signature(created[0]["receipt"], digest, keys, "receipt")


def _verify_bundle(bundle: Json, keys: Keyring) -> Verified:
    signature, state = bundle["bundle_signature"], bundle["state"]
    record, number = bundle["canonical_record"], bundle["pith_number"]
    body = protocol.without(bundle, "bundle_signature")
    _check_signature(signature, _check_digest(body, signature["bundle_sha256"], "bundle"), keys,
                     "bundle")
    digest = _check_record(bundle)
    short = f"pith:{protocol.number_of(digest)[:8]}"
    _require(bundle.get("short_pith_number", short) == short, "short number")
    core = [event for event in bundle["events"] if event["event_type"] in _CORE_EVENTS]
    others = [event for event in bundle["events"] if event["event_type"] not in _CORE_EVENTS]
    _check_core_events(core, number, digest, keys)
    _check_state(state)
    _require(state["pith_number"] == number, "state number")
    _require(state["current"]["canonical_record"] == record, "state record")
    paper = _latest_paper([event for event in core if event["event_type"] == "graph_snapshot"])
    return Verified(
        "bundle", record, digest, title=paper.get("title"), built_at=bundle["built_at"],
        authors=paper["authors_text"].split(", ") if paper.get("authors_text") else None,
        reproduced=not others and protocol.without(state, "state_sha256")
        == protocol.merged(bundle),
        invalid_events=_count_invalid(others, bundle, keys))
