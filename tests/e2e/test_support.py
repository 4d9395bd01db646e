"""The Python side agrees with the real documents, and its servers and runner do as they say."""

import gzip
import http.client
import json
import ssl
import statistics
import sys
import urllib.parse
import zlib
from pathlib import Path
from xml.etree import ElementTree

import pytest

import support
from support import (OTHER_KEY, REMOVE, TEST_KEY, Rejected, answers, damage, encode, leaves,
                     make_bundle, make_event, make_paper, make_papers, protocol, route_path)

REAL_BUNDLES = ("2301.13062.bundle.json", "2505.21661.bundle.json")


def verify(document):
    return support.verify(document, [TEST_KEY.base64])


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(params=REAL_BUNDLES)
def real_bytes(request, samples):
    return (samples / "registry" / request.param).read_bytes()


def test_real_bundle_verifies_and_its_state_is_reproduced_byte_for_byte(real_bytes):
    bundle = json.loads(real_bytes)
    verified = support.verify(bundle)
    assert (verified.level, verified.reproduced) == ("bundle", True)
    assert verified.row()["pith_number"] == bundle["pith_number"]
    assert encode(bundle | {"state": protocol.merge(bundle)}) == real_bytes
    assert list(protocol.derived_aliases(verified.record).items()) == [
        (alias["alias_kind"], alias["alias_value"]) for alias in bundle["source_aliases"]]


def test_real_state_and_records_verify(samples):
    state = json.loads((samples / "registry/2502.04063.state.json").read_text())
    for document in (state, *read_lines(samples / "registry/signed-records.jsonl")):
        row = support.verify(document).row()
        assert (row["verified"], row["pith_number"]) == ("record", document["pith_number"])
        assert row["title"]


def test_real_unsigned_records_give_their_numbers_and_prove_nothing(samples):
    for document in read_lines(samples / "registry/unsigned-records.jsonl"):
        assert protocol.full_number_of(document["canonical_record"]) == document["pith_number"]
        with pytest.raises(Rejected):
            support.verify(document)


def test_shipped_record_verifies_under_the_pinned_key(data):
    verified = support.verify(json.loads((data / "2502.04063.record.json").read_text()))
    assert verified.row()["pith_number"] == "pith:2025:S7LOMCDFFAOHA62OLKBMD5VKGG"


def shape(document):
    return [(path, type(support.sealing.get(document, path))) for path in leaves(document)]


def test_made_up_bundle_has_the_real_fields_types_and_order(real_bytes):
    real = json.loads(real_bytes)
    crossed = len(real["canonical_record"]["metadata"]["cross_cats_sorted"])
    paper = make_paper(categories=("cs.DS", "math.CO")[:1 + crossed])
    assert shape(make_bundle(paper)) == shape(real)


def test_made_up_bundles_are_as_large_and_as_compressible_as_real_ones(real_bytes):
    bundles = [encode(make_bundle(paper)) for paper in make_papers(50)]
    for size in (len, lambda data: len(zlib.compress(data))):
        assert statistics.mean(map(size, bundles)) == pytest.approx(size(real_bytes), rel=0.05)


def test_snapshot_line_has_the_real_fields_and_size(samples):
    real = (samples / "arxiv/snapshot-200.jsonl").read_text().splitlines()
    lines = [support.snapshot_line(paper) for paper in make_papers(200)]
    assert list(json.loads(lines[0])) == list(json.loads(real[0]))
    assert sum(map(len, lines)) == pytest.approx(sum(map(len, real)), rel=0.2)


def test_papers_are_repeatable_and_distinct():
    papers = make_papers(300)
    assert papers == make_papers(300)
    for field in ("id", "number", "title", "abstract", "authors"):
        assert len({getattr(paper, field) for paper in papers}) == len(papers)


def test_made_up_documents_verify_only_under_their_key(paper):
    for make, level in ((make_bundle, "bundle"), (support.make_state, "record"),
                        (support.make_record, "record")):
        row = verify(make(paper)).row()
        assert (row["verified"], row["pith_number"]) == (level, paper.full_number)
        assert row["title"] == paper.title
        with pytest.raises(Rejected, match="key"):
            verify(make(paper, key=OTHER_KEY))


@pytest.mark.parametrize("escaped", [False, True])
def test_unfamiliar_bundle_verifies(escaped):
    paper = make_paper(title="\u00c9tale \U0001d53d-points")
    events = [make_event(paper, "note", {"n": 0.1}, key=key, escaped=escaped)
              for key in (TEST_KEY, OTHER_KEY, support.Key("unlisted"))]
    bundle = make_bundle(paper, escaped=escaped, events=events, public_keys=[OTHER_KEY], fields={
        "events.1.payload.graph_snapshot.integrity": REMOVE, "state.equivocation_count": 1})
    verified = verify(bundle)
    assert (verified.title, verified.reproduced, verified.invalid_events) == (paper.title, False, 1)
    body = protocol.without(bundle, "bundle_signature")
    assert bundle["bundle_signature"]["bundle_sha256"] != protocol.digest(body, not escaped).hex()


def test_damage_to_any_signed_field_is_rejected(paper):
    bundle = make_bundle(paper)
    for path in leaves(protocol.without(bundle, "bundle_signature")):
        with pytest.raises(Rejected, match="bundle digest"):
            verify(damage(bundle, path))


@pytest.mark.parametrize("path, layer, fault", [
    ("bundle_signature.signature_b64", None, "bundle signature"),
    ("canonical_record.source.version", "bundle", "record digest"),
    ("pith_number", "bundle", "number"),
    ("short_pith_number", "bundle", "short number"),
    ("state.event_count", "bundle", "state digest"),
    ("state.pith_number", "state", "state number"),
    ("events.1.payload.graph_snapshot.paper.title", "merge", "event digest"),
    ("events.1.event_id", "merge", "event id"),
    ("events.1.signature.signature_b64", "merge", "event signature"),
    ("events.1.subject_pith_number", "events", "event subject"),
    ("events.0.payload.receipt.signature_b64", "events", "receipt signature"),
])
def test_resealing_leaves_the_inner_fault(paper, path, layer, fault):
    with pytest.raises(Rejected, match=f"^{fault}$"):
        verify(damage(make_bundle(paper), path, reseal_from=layer))


def test_resealing_a_sound_bundle_changes_nothing(paper):
    assert support.reseal(make_bundle(paper), "events") == make_bundle(paper)


@pytest.fixture
def get(authority, cleanup):
    """Makes one request; the response is returned unread."""
    def request(server, target, headers={}):
        connection = http.client.HTTPSConnection("127.0.0.1", server.port, timeout=20,
                                                 context=authority.client_context)
        cleanup.callback(connection.close)
        connection.request("GET", target, headers=headers)
        return connection.getresponse()
    return request


@pytest.mark.parametrize("route", support.ROUTES)
def test_registry_routes_switch_one_by_one(new_registry, get, paper, route):
    registry = new_registry(routes=[route])
    registry.add(paper)
    for other in support.ROUTES:
        response = get(registry, route_path(other, paper))
        assert response.status == (200 if other == route else 404)
        assert (paper.number.encode() in response.read()) == (other == route)


def test_registry_compresses_revalidates_and_logs(new_registry, get, paper):
    registry, path = new_registry(), route_path("bundle", paper)
    bundle = registry.add(paper)
    registry.gzip = True
    response = get(registry, path, {"Accept-Encoding": "gzip"})
    assert gzip.decompress(response.read()) == encode(bundle)
    assert get(registry, path, {"If-None-Match": response.headers["ETag"]}).status == 304
    assert [(entry.path, entry.status) for entry in registry.log] == [(path, 200), (path, 304)]


def test_scripted_faults_come_in_order(new_registry, get):
    server = new_registry()
    server.script("/a*", answers.status(429, {"Retry-After": "7"}), answers.reset(),
                  answers.cut(b"12345678"), answers.endless(), answers.drip(0.001),
                  answers.gzip_bomb(3), answers.delay(0.001, answers.redirect_loop()))
    assert get(server, "/a").headers["Retry-After"] == "7"
    with pytest.raises(OSError):
        get(server, "/a")
    with pytest.raises(http.client.IncompleteRead):
        get(server, "/a").read()
    assert len(get(server, "/a").read(1 << 20)) == 1 << 20
    assert get(server, "/a").read(3) == b"{  "
    assert len(gzip.decompress(get(server, "/a").read())) == 1 + (3 << 20)
    assert get(server, "/a?b").headers["Location"] == "/a?b"
    assert get(server, "/a").status == 404


def test_server_stops_and_starts_on_one_port(new_registry, get):
    server = new_registry()
    assert get(server, "/").status == 404
    server.stop()
    with pytest.raises(ConnectionRefusedError):
        get(server, "/")
    server.start()
    assert get(server, "/").status == 404


def test_other_authority_is_not_trusted(new_registry, get, untrusted_authority):
    with pytest.raises(ssl.SSLCertVerificationError):
        get(new_registry(authority=untrusted_authority), "/")


def test_arxiv_pages_filters_and_expires(authority, cleanup, get):
    def ask(verb="ListRecords", **query):
        target = "/oai?" + urllib.parse.urlencode({"verb": verb, **query})
        root = ElementTree.parse(get(arxiv, target))
        found = root.findall(".//{*}id") + root.findall(".//{*}error")
        return [each.get("code", each.text) for each in found], root.findtext(
            ".//{*}resumptionToken")

    arxiv = cleanup.enter_context(support.Arxiv(authority))
    one, two, three = make_papers(3)
    arxiv.add(one, two, three.but(categories=("hep-lat",), updated="2026-01-02"))
    arxiv.delete(two)
    arxiv.page_size = 2
    raw = {"metadataPrefix": "arXivRaw"}
    ids, token = ask(**raw)
    assert ids == [one.id] and "%" in token
    assert ask(resumptionToken=token) == ([three.id], "")
    assert ask(**raw, set="physics:hep-lat") == ask(**raw, **{"from": "2026-01-02"}) == (
        [three.id], None)
    assert ask("GetRecord", **raw, identifier=f"oai:arXiv.org:{one.id}")[0] == [one.id]
    assert ask("GetRecord", **raw, identifier="oai:arXiv.org:1")[0] == ["idDoesNotExist"]
    arxiv.expire_tokens()
    assert ask(resumptionToken=token)[0] == ["badResumptionToken"]


def test_nginx_serves_a_folder(new_nginx, get, tmp_path):
    (tmp_path / "a.json").write_text("{}")
    nginx = new_nginx(tmp_path)
    assert get(nginx, "/a.json").read() == b"{}"
    nginx.close()
    assert [(status, target) for status, _, _, target in nginx.requests()] == [(200, "/a.json")]


@pytest.fixture
def python(authority, tmp_path, cleanup, monkeypatch):
    """The runner, with Python in the place of pith."""
    monkeypatch.setenv("https_proxy", support.NOWHERE)
    runner = support.Pith(Path(sys.executable), tmp_path, authority.ca)
    cleanup.callback(runner.close)
    return runner


def test_runner_scrubs_the_environment(python):
    seen = python("-c", "import json, os; print(json.dumps(dict(os.environ)))", code=0).row
    assert "https_proxy" not in seen
    assert seen["PITH_REGISTRY"] == seen["PITH_ARXIV"] == seen["PITH_HINTS"] == "off"


@pytest.mark.parametrize("program, complaint, timeout", [
    ("import os; os.kill(os.getpid(), 15)", "killed by a signal", 60),
    ("import sys; sys.exit('==1==ERROR: LeakSanitizer: leaks')", "sanitizer report", 60),
    ("import sys; sys.exit('a.c:1:2: runtime error: overflow')", "sanitizer report", 60),
    ("import time; time.sleep(60)", "still running", 0.05),
])
def test_runner_fails_on_a_bad_end(python, program, complaint, timeout):
    with pytest.raises(AssertionError, match=complaint):
        python("-c", program, timeout=timeout)


def test_runner_talks_to_a_live_process_and_sees_its_heap(python):
    process = python.start("-uc", "import time\nheld = b'x' * (40 << 20)\ntime.sleep(0.2)\n"
                           "while True: print(input())", watch_heap=True)
    assert process.ask('{"a": 1}') == {"a": 1}
    assert process.kill().peak_heap > 40 << 20
