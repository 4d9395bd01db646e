"""Sealing a bundle layer by layer, and damaging one field under intact outer layers.

A path names a field with dots: "events.0.payload.receipt.signature_b64".  In a made-up bundle
event 0 is record_created and event 1 is graph_snapshot.
"""

import json
from collections.abc import Iterator
from typing import Any

from . import protocol
from .keys import TEST_KEY, Key
from .protocol import Json

LAYERS = ("events", "merge", "state", "bundle")     # Innermost first.
ALTER = object()    # As a value: the old one, changed a little and still well formed.
REMOVE = object()   # As a value: delete the field.


def precise(timestamp: str, digest: bytes) -> str:
    """The timestamp with microseconds, which look random but follow from the digest."""
    return f"{timestamp[:-1]}.{int.from_bytes(digest[-4:], 'big') % 1000000:06}Z"


def seal_event(event: Json, signed_at: str, key: Key = TEST_KEY, escaped: bool = False) -> None:
    digest = protocol.digest(protocol.event_body(event), escaped)
    event["signature"] = key.signature(digest, "open_graph_event_sha256_bytes",
                                       precise(signed_at, digest))
    event["content_sha256"] = digest.hex()
    event["event_id"] = f"sha256:{digest.hex()}"


def seal_state(state: Json, escaped: bool = False) -> None:
    state["state_sha256"] = protocol.digest(protocol.without(state, "state_sha256"), escaped).hex()


def seal_bundle(bundle: Json, signed_at: str, key: Key = TEST_KEY, escaped: bool = False) -> None:
    digest = protocol.digest(protocol.without(bundle, "bundle_signature"), escaped)
    signature = key.signature(digest, "bundle_sha256_bytes", precise(signed_at, digest))
    bundle["bundle_signature"] = signature | {"bundle_sha256": digest.hex()}


def reseal(document: Json, layer: str, key: Key = TEST_KEY, escaped: bool = False) -> Json:
    """A copy of a bundle with `layer`, and every layer outside it, made good again.

    "events" gives every event a new id and signature, "merge" rebuilds the state from the
    events, "state" recomputes the state's digest, and "bundle" signs the whole.  A lone state
    has only the layer "state".
    """
    document = json.loads(json.dumps(document))
    layers = LAYERS[LAYERS.index(layer):]
    if "bundle_signature" not in document:
        seal_state(document, escaped)
        return document
    signed_at = document["bundle_signature"]["signed_at"][:19] + "Z"
    if "events" in layers:
        for event in document["events"]:
            seal_event(event, signed_at, key, escaped)
    if "merge" in layers:
        document["state"] = protocol.merge(document, escaped)
    if "state" in layers:
        seal_state(document["state"], escaped)
    seal_bundle(document, signed_at, key, escaped)
    return document


def damage(document: Json, path: str, value: Any = ALTER, reseal_from: str | None = None,
           key: Key = TEST_KEY) -> Json:
    """A copy with one field changed, then resealed from the given layer outwards, if any.

    damage(bundle, "built_at") breaks the bundle's signature, while
    damage(bundle, "events.0.payload.receipt.signature_b64", reseal_from="events") leaves a bad
    receipt as the only fault.
    """
    document = json.loads(json.dumps(document))
    put(document, path, value)
    return reseal(document, reseal_from, key) if reseal_from else document


def get(document: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        document = document[int(step) if isinstance(document, list) else step]
    return document


def put(document: Json, path: str, value: Any) -> None:
    """Sets, adds, alters (ALTER) or deletes (REMOVE) a field in place."""
    above, _, last = path.rpartition(".")
    parent = get(document, above)
    step = int(last) if isinstance(parent, list) else last
    if value is REMOVE:
        del parent[step]
    else:
        parent[step] = _altered(parent[step]) if value is ALTER else value


def leaves(value: Any, prefix: str = "") -> Iterator[str]:
    """The path of every scalar and every empty list or object."""
    if not value or not isinstance(value, (dict, list)):
        yield prefix[:-1]
        return
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(child, f"{prefix}{step}.")


def _altered(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        return value + 1
    if isinstance(value, list):
        return value + ["altered"]
    if isinstance(value, dict):
        return value | {"altered": True}
    if not value:
        return "altered"
    # Hex, base32, base64 and the year of a date all stay well formed.
    at = 3 if value[:4].isdigit() else len(value) // 2
    return value[:at] + ("3" if value[at] == "2" else "2") + value[at + 1:]
