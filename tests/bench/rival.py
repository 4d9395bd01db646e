"""What a competent user would write in place of pith: json, PyNaCl, SQLite and 16 threads.

    python3 -m bench.rival DATABASE import FOLDER | fetch URL | resolve ALIAS | index FILE

It makes the same checks on a bundle, commits in batches, and prints the same JSON fields.
`fetch` and `resolve -` read aliases from standard input.  Keys and roots come from
PITH_TRUST_KEYS and PITH_CACERT.  Costly modules are imported only by the commands that need
them, so that a look-up does not pay for TLS or signatures.
"""

import json
import os
import re
import sqlite3
import sys
import time
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]
Checked = tuple[Row, bytes]     # A row to print and, if it is ok, the bundle to store.

THREADS = 16
FIELDS = ("pith_number", "canonical_sha256", "arxiv", "version", "doi", "title", "authors",
          "primary_cat", "submitted_at", "license", "built_at", "verified", "checked_at")
SCHEMA = f"""
    pragma journal_mode = wal;
    create table if not exists record (number text primary key, {", ".join(FIELDS)});
    create index if not exists record_arxiv on record (arxiv, version);
    create table if not exists bundle (number text primary key, body blob);
    create table if not exists paper (id text primary key, number, year, version, title, authors,
                                      updated);
    create index if not exists paper_number on paper (number);
    create table if not exists doi (doi text, id text, primary key (doi, id)) without rowid;
"""
SELECT = f"select {', '.join(FIELDS)} from record where"
ARXIV = re.compile(r"(?:arxiv:|10\.48550/arxiv\.)?(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(?:v(\d+))?", re.I)
NUMBER = re.compile(r"(?:pith:(?:\d{4}:)?)?([A-Z2-7]{8,26})", re.I)


def emit(row: Row) -> None:
    sys.stdout.write(json.dumps(row) + "\n")


def look_up(db: sqlite3.Connection, text: str) -> Row:
    if match := ARXIV.fullmatch(text):
        alias, how = f"arxiv:{text[match.start(1):]}", "record"
        found = db.execute(f"{SELECT} arxiv = ?1 and (?2 is null or version = ?2) order by version"
                           " desc limit 1", (match[1], match[2] and int(match[2]))).fetchall()
    elif match := NUMBER.fullmatch(text):
        prefix = match[1].upper()
        alias, how = f"pith:{prefix}", "prefix"
        found = db.execute(f"{SELECT} number between ? and ?", (prefix, prefix + "~")).fetchall()
    else:
        return {"status": "invalid"}
    if len(found) != 1:
        return {"status": "ambiguous" if found else "not_cached", "alias": alias}
    row = dict(zip(FIELDS, found[0]), status="ok", alias=alias, matched_by=how, stale=False,
               origin="cache")
    row["authors"] = json.loads(row["authors"])
    return row


def resolve(db: sqlite3.Connection, alias: str) -> None:
    for line, text in enumerate(map(str.strip, sys.stdin if alias == "-" else [alias]), 1):
        emit({"input": text, "line": line, **look_up(db, text)})


def check(body: bytes, origin: str, wanted: str | None = None) -> Checked:
    from support import verifier

    try:
        row = verifier.verify(json.loads(body), os.environ["PITH_TRUST_KEYS"].split()).row()
    except (verifier.Rejected, ValueError) as error:
        return {"status": "rejected", "error": str(error)}, b""
    if wanted not in (None, row["arxiv"]):
        return {"status": "rejected", "error": "another paper's bundle"}, b""
    row.update(status="ok", matched_by="record", stale=False, origin=origin,
               checked_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))
    return row, body


def store(db: sqlite3.Connection, row: Row, body: bytes) -> None:
    number = row["pith_number"][-26:]
    if db.execute("select 1 from record where number = ? and built_at > ?",
                  (number, row["built_at"])).fetchone():
        return
    values = [json.dumps(row[name]) if name == "authors" else row[name] for name in FIELDS]
    db.execute(f"replace into record values (?{', ?' * len(FIELDS)})", (number, *values))
    db.execute("replace into bundle values (?, ?)", (number, body))


def store_all(db: sqlite3.Connection, inputs: list[str], results: Iterable[Checked]) -> None:
    for line, (text, (row, body)) in enumerate(zip(inputs, results), 1):
        if body:
            store(db, row, body)
        emit({"input": text, "line": line, **row})
        if line % 1000 == 0:
            db.commit()


def import_folder(db: sqlite3.Connection, folder: str) -> None:
    def read(path: str) -> Checked:
        with open(path, "rb") as file:
            return check(file.read(), path)

    paths = sorted(os.path.join(above, name) for above, _, names in os.walk(folder)
                   for name in names)
    store_all(db, paths, map(read, paths))


def fetch(db: sqlite3.Connection, url: str) -> None:
    import concurrent.futures
    import http.client
    import ssl
    import threading

    context = ssl.create_default_context(cafile=os.environ["PITH_CACERT"])
    local = threading.local()

    def get(arxiv_id: str) -> Checked:
        if not hasattr(local, "connection"):
            local.connection = http.client.HTTPSConnection(url.removeprefix("https://"),
                                                           context=context, timeout=30)
        path = f"/pith/{arxiv_id}/bundle.json"
        local.connection.request("GET", path)
        response = local.connection.getresponse()
        body = response.read()
        if response.status != 200:
            return {"status": "not_found"}, b""
        row, body = check(body, url + path, arxiv_id)
        return {"alias": f"arxiv:{arxiv_id}", **row}, body

    wanted = [text for text in sys.stdin.read().split() if look_up(db, text)["status"] != "ok"]
    with concurrent.futures.ThreadPoolExecutor(THREADS) as pool:
        store_all(db, wanted, pool.map(get, wanted))


def index(db: sqlite3.Connection, path: str) -> None:
    from email.utils import parsedate

    from support import protocol

    def add(paper: Row) -> None:
        primary, *others = paper["categories"].split()
        version = len(paper["versions"])
        submitted = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(
            *parsedate(paper["versions"][0]["created"]) or ())
        number = protocol.number_of(protocol.digest({
            "schema_version": "1.0",
            "source": {"kind": "arxiv", "id": paper["id"], "version": version},
            "metadata": {"license": paper["license"] or "", "primary_cat": primary,
                         "cross_cats_sorted": sorted(others), "submitted_at": submitted,
                         "title_canon_sha256": protocol.text_hash(paper["title"]),
                         "abstract_canon_sha256": protocol.text_hash(paper["abstract"])}}))
        db.execute("insert into paper values (?1, ?2, ?3, ?4, ?5, ?6, ?7) on conflict do update set"
                   " (number, year, version, title, authors, updated) = (?2, ?3, ?4, ?5, ?6, ?7)"
                   " where updated <= ?7",
                   (paper["id"], number, submitted[:4], version, " ".join(paper["title"].split()),
                    " ".join(paper["authors"].split()), paper["update_date"]))
        for doi in (paper["doi"] or "").lower().split():
            db.execute("insert or ignore into doi values (?, ?)", (doi, paper["id"]))

    db.execute("pragma cache_size = -131072")
    with open(path, "rb") as file:
        for line, text in enumerate(file, 1):
            try:
                add(json.loads(text))
            except (LookupError, TypeError, ValueError) as error:
                print(f"{path}:{line}: {error!r}", file=sys.stderr)
            if line % 100000 == 0:
                db.commit()


def main() -> None:
    database, command, argument = sys.argv[1:]
    db = sqlite3.connect(database)
    db.executescript(SCHEMA)
    {"resolve": resolve, "import": import_folder, "fetch": fetch, "index": index}[command](
        db, argument)
    db.commit()
    db.close()


if __name__ == "__main__":
    main()
