"""Genuine bundles made quickly, by putting each paper's values into the text of one model.

They are as large as make_bundle()'s, but share the model's dates of signing, its categories and
its licence.
"""

import contextlib
import functools
import hashlib
import json
import multiprocessing
import os
import re
from collections.abc import Iterator
from pathlib import Path

from support import TEST_KEY, Paper, encode, make_bundle, make_paper, protocol

_MODEL = make_paper(0)


def _paper_values(paper: Paper) -> dict[str, str]:
    return {
        "id": paper.id, "submitted_at": paper.submitted_at, "digest": paper.digest.hex(),
        "full_number": paper.full_number, "receipt": TEST_KEY.sign(paper.digest),
        **{f"number{length}": paper.number[:length] for length in (26, 16, 12, 8)},
        "title": json.dumps(paper.title), "authors": json.dumps(", ".join(paper.signed_authors)),
        "excerpt": json.dumps(paper.abstract[:600]), "title_hash": protocol.text_hash(paper.title),
        "abstract_hash": protocol.text_hash(paper.abstract)}


@functools.cache
def _templates() -> dict[str, list[str]]:
    """Each hashed part, innermost first, and then the document: text and names, by turns."""
    bundle = make_bundle(_MODEL)
    values = _paper_values(_MODEL) | {
        "state": bundle["state"]["state_sha256"],
        "bundle": bundle["bundle_signature"]["bundle_sha256"],
        "bundle signature": bundle["bundle_signature"]["signature_b64"]}
    parts = {}
    for at, event in enumerate(bundle["events"]):
        values[f"event{at}"] = event["content_sha256"]
        values[f"event{at} signature"] = event["signature"]["signature_b64"]
        parts[f"event{at}"] = protocol.canonical(protocol.event_body(event))
    parts["state"] = protocol.canonical(protocol.without(bundle["state"], "state_sha256"))
    parts["bundle"] = protocol.canonical(protocol.without(bundle, "bundle_signature"))
    parts["document"] = encode(bundle) + b"\n"
    names = {value: name for name, value in values.items()}
    pattern = f"({'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})"
    return {part: [names[piece] if at % 2 else piece
                   for at, piece in enumerate(re.split(pattern, text.decode()))]
            for part, text in parts.items()}


def _stamped(seed: int) -> bytes:
    values = _paper_values(make_paper(seed, categories=_MODEL.categories, license=_MODEL.license))
    for part, template in _templates().items():
        pieces = template.copy()
        pieces[1::2] = map(values.__getitem__, template[1::2])
        text = "".join(pieces).encode()
        if part != "document":
            digest = hashlib.sha256(text).digest()
            values[part] = digest.hex()
            if part != "state":
                values[f"{part} signature"] = TEST_KEY.sign(digest)
    return text


def _write(pipe: Path, count: int) -> None:
    with open(pipe, "wb") as file:
        file.writelines(map(_stamped, range(count)))


@contextlib.contextmanager
def stamped_lines(pipe: Path, count: int) -> Iterator[Path]:
    """A named pipe that gives `count` bundles as JSON Lines, so that none is kept on disk."""
    os.mkfifo(pipe)
    writer = multiprocessing.Process(target=_write, args=(pipe, count))
    writer.start()
    try:
        yield pipe
    finally:
        writer.kill()
        writer.join()
        pipe.unlink()
