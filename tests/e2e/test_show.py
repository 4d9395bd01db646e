"""`show`: the record in full, and its stored bytes."""

import json
import re

import pytest

import support
from support import (OTHER_KEY, TEST_KEY, assert_mentions, damage, encode, make_bundle, make_event,
                     make_papers, make_record, protocol, snapshot_line)

SNAPSHOT = "events.1.payload.graph_snapshot"
INTEGRITY = f"{SNAPSHOT}.integrity"
RAN = {f"{INTEGRITY}.detectors_run": [{"name": "doi_check", "status": "completed"}]}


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


def finding(**changes):
    return {"detector": "doi_check", "finding_type": "broken_identifier", "severity": "critical",
            "verdict_class": "incontrovertible", "note": "The DOI does not resolve.",
            "detected_doi": "10.5555/gone", "detected_arxiv_id": None, "ref_index": 7,
            "audited_at": "2026-08-01T00:00:00Z", **changes}


def report(paper, day=1, evidence="e1", envelope="pith.integrity.v1", key=TEST_KEY, **changes):
    payload = {**finding(**changes), "event_type": "pith.integrity.v1", "evidence_hash": evidence}
    return make_event(paper, envelope, payload, key=key, created_at=f"2026-08-{day:02}T00:00:00Z")


RESCINDED = {"verdict_class": "rescinded"}


@pytest.mark.parametrize("listed, summary, events, counts", [
    ([], 0, [{}], (1, 0, 0)),
    ([], 0, [{"envelope": "integrity_finding"}], (1, 0, 0)),
    ([{}], 1, [], (1, 0, 0)),
    ([{}], 1, [{}], (1, 0, 0)),
    ([], 1, [{}], (1, 0, 0)),
    ([{}], 5, [{}], (5, 0, 0)),
    ([{}], 1, [{"ref_index": 8}], (2, 0, 0)),
    ([{"severity": "informational", "note": "x"}], 0, [{"severity": "advisory"}], (0, 1, 1)),
    ([{"severity": "unheard_of"}], 0, [], (0, 1, 0)),
    ([], 0, [{}, {"day": 2}], (1, 0, 0)),
    ([], 0, [{}, {"evidence": "e2"}], (2, 0, 0)),
    ([], 0, [{}, {"day": 2, "severity": "advisory"}], (0, 1, 0)),
    ([{}], 1, [{"day": 2, "note": "Our mistake.", **RESCINDED}, {}], (0, 0, 0)),
    ([], 0, [RESCINDED, {}], (0, 0, 0)),
    ([], 0, [{"day": 3}, {"day": 2, **RESCINDED}, {}], (1, 0, 0)),
    ([], 0, [{}, {"day": 2, "evidence": "e2", **RESCINDED}], (1, 0, 0)),
    ([RESCINDED], 1, [], (0, 0, 0)),
    ([RESCINDED], 0, [{}], (0, 0, 0)),
    ([], 0, [{"key": OTHER_KEY}], (1, 0, 0)),
    ([], 0, [{}, {"day": 2, "key": OTHER_KEY, **RESCINDED}], (1, 0, 0)),
    ([{}], 1, [{"key": OTHER_KEY, **RESCINDED}], (1, 0, 0)),
    ([{}], 1, [{"key": OTHER_KEY, "severity": "informational"}], (1, 0, 0)),
])
def test_findings_are_counted_over_snapshot_and_events(pith, paper, listed, summary, events,
                                                       counts):
    text = shown(pith, make_bundle(
        paper, events=[report(paper, **each) for each in events], public_keys=[OTHER_KEY],
        fields={f"{INTEGRITY}.findings": [finding(**each) for each in listed],
                f"{INTEGRITY}.summary.critical": summary}))
    assert pith.row("resolve", paper.id)["integrity"] == dict(
        zip(("critical", "advisory", "informational"), counts))
    assert "clean" not in text and "not checked" not in text
    assert ("critical" in text) == (counts[0] > 0)
    assert ("critical" in pith("resolve", paper.id).out) == (counts[0] > 0)


def test_a_finding_is_a_sentence(pith, paper):
    event = report(paper)
    text = shown(pith, make_bundle(paper, events=[event], fields=RAN))
    assert ("critical: broken identifier in reference 7, DOI 10.5555/gone. The DOI does not"
            " resolve. Found by doi_check on 2026-08-01 (incontrovertible).\n") in text
    assert "clean" not in text and "{" not in text
    assert pith.row("show", paper.id)["findings"] == [event["payload"]]


def test_no_findings_names_the_detectors_that_completed_and_the_day(pith, paper):
    bundle = make_bundle(paper, fields={f"{INTEGRITY}.detectors_run": [
        {"name": "doi_check", "status": "completed"}, {"name": "ai_text", "status": "skipped"}]})
    day = bundle["events"][1]["created_at"][:10]
    text = shown(pith, bundle)
    assert f"no findings by doi_check as of {day}\n" in text and "clean" not in text
    assert "ai_text (skipped)" in text


def test_skipped_detector_checks_nothing(pith, paper):
    text = shown(pith, make_bundle(paper, fields={
        f"{INTEGRITY}.detectors_run": [{"name": "doi_check", "status": "skipped"}]}))
    assert "not checked" in text and "clean" not in text and "no findings" not in text
    assert pith.row("resolve", paper.id)["integrity"] is None


def test_an_invalid_event_neither_makes_nor_rescinds_a_finding(pith, paper):
    forged = damage(report(paper, evidence="e2"), "payload.note", "Made up")
    pardon = damage(report(paper, day=2), "payload.verdict_class", "rescinded")
    assert "Made up" not in shown(pith, make_bundle(paper, events=[report(paper), forged, pardon]))
    row = pith.row("show", paper.id)
    assert (row["integrity"]["critical"], row["rescinded_findings"]) == (1, [])
    assert [each["note"] for each in row["findings"]] == [finding()["note"]]


def described(paper):
    return make_bundle(paper.but(abstract=50 * "Twelve more words. "), fields={
        f"{SNAPSHOT}.paper.headline": "Soil is wetter than was thought \u202e.",
        f"{SNAPSHOT}.claims": {"count": 1, "items": [
            {"claim_id": "C1", "kind": "strongest_claim", "text": "It rains. " + 60 * "雨",
             "status": "machine_extracted"}]},
        f"{SNAPSHOT}.references": {"count": 42, "resolved_work": 31, "internal_anchors": 5}})


def test_the_registrys_account_is_shown(pith, paper):
    bundle = described(paper.but(categories=("cs.PL", "cs.AR", "math.CO")))
    text = shown(pith, bundle)
    assert_mentions(text, "Soil is wetter", "excerpt", "machine-extracted", "cs.AR", "math.CO",
                    "strongest claim: It rains.", "42, 31 resolved", *bundle["links"].values(),
                    bundle["events"][0]["payload"]["receipt"]["first_computed_at"])
    assert len([line for line in text.split("\n") if "none " in line]) == 1
    result = pith.json("show", paper.id)
    snapshot = bundle["events"][1]["payload"]["graph_snapshot"]
    wanted = {"abstract_excerpt": snapshot["paper"]["abstract_excerpt"], "findings": [],
              "headline": snapshot["paper"]["headline"], "claims": snapshot["claims"],
              "references": snapshot["references"], "links": bundle["links"], "integrity": None,
              "cross_cats": ["cs.AR", "math.CO"], "corrections": 0,
              "bundle_sha256": bundle["bundle_signature"]["bundle_sha256"]}
    assert {name: result.row[name] for name in wanted} == wanted
    assert "\u202e" not in text + result.out


def test_a_lone_record_has_none_of_it(pith, paper):
    pith.load(make_record(paper.but(categories=("cs.PL", "cs.AR"))))
    row = pith.row("show", paper.id)
    assert row["cross_cats"] == ["cs.AR"]
    for name in ("abstract_excerpt", "headline", "claims", "findings", "links", "references",
                 "integrity", "corrections", "bundle_sha256"):
        assert row[name] is None


@pytest.mark.parametrize("width", [50, 100])
def test_text_wraps_at_words_on_a_terminal(pith, paper, width):
    piped = shown(pith, described(paper))
    screen = pith.on_terminal("show", paper.id, env={"COLUMNS": str(width)})
    lines = re.sub(r"\x1b\[\d+m", "", screen).split("\r\n")
    assert [line for line in lines
            if len(line) + line.count("雨") > width and len(line[15:].split()) > 1] == []
    assert any(len(line) > width - 8 and "Twelve" in line for line in lines)
    assert sum("Twelve" in line for line in piped.split("\n")) == 1
    assert " ".join(lines).split().count("Twelve") == piped.split().count("Twelve")
    assert max(line.count("雨") for line in lines) < 60 == screen.count("雨")


def test_show_takes_many(pith):
    first, second = papers = make_papers(2)
    bundles = [make_bundle(each) for each in papers]
    pith.load(*bundles)
    rows = pith.rows("show", second.id, "-", stdin=f"2502.04063\n{first.id}\n", code=1)
    assert [row.get("arxiv") for row in rows] == [second.id, None, first.id]
    assert rows[0]["checks"] != [] and len(rows[0]["checks"]) == len(rows[2]["checks"])
    assert f"\n\n{second.full_number}\n" in pith("show", first.id, second.id, code=0).out
    assert pith("show", "--bundle", first.id, second.id, code=0).rows == bundles


def test_card_and_cite_mention_what_a_reader_must_know(pith, paper):
    pith.load(make_bundle(paper, events=[report(paper)], fields={
        "state.current.corrections": [{"payload": {"note": "Table 2 is wrong"}}]}))
    pith("index", "-", code=0, stdin=snapshot_line(
        paper.but(version=2, dois=("10.5555/x",)), comments="This paper has been withdrawn",
        **{"journal-ref": "J. Soil 3 (2016) 1"}))
    for text in (pith("resolve", paper.id).out, pith("show", paper.id).out,
                 pith("cite", "--quiet", paper.id, code=0).err):
        assert_mentions(text, "critical", "correction", "withdrawn")
    for row in (pith.row("resolve", paper.id), pith.row("list")):
        assert [row[name] for name in ("corrections", "withdrawn", "journal_ref", "publisher_dois")
                ] == [1, True, "J. Soil 3 (2016) 1", ["10.5555/x"]]
    assert pith("resolve", "--field", "corrections,withdrawn,publisher_dois", paper.id).lines == [
        "1\ttrue\t10.5555/x"]


def test_checked_at_of_an_import_is_when_the_bundle_was_built(pith):
    pith.load(*map(make_bundle, make_papers(2)))
    assert [row["checked_at"] for row in pith.rows("list")] == [support.BUILT_AT] * 2


@pytest.mark.parametrize("odd", [None, 7, 0.5, "\x1b[2J", [], [None, [{}]], {"\x1b": {"a": [1]}}],
                         ids=repr)
def test_parts_of_any_shape_are_shown(pith, paper, odd):
    members = dict.fromkeys(finding(), odd)
    text = shown(pith, make_bundle(paper, events=[
        make_event(paper, "pith.integrity.v1", odd),
        make_event(paper, "pith.integrity.v1", {**members, "evidence_hash": odd})], fields={
        f"{INTEGRITY}.findings": [odd, members, {**members, "note": "x"}],
        f"{INTEGRITY}.summary": odd, f"{INTEGRITY}.detectors_run": [odd, {"name": odd}],
        f"{SNAPSHOT}.claims": {"items": [odd, {"kind": odd, "text": odd, "claim_id": odd}]},
        f"{SNAPSHOT}.references": {"count": 1, "resolved_work": odd}, "links": odd,
        f"{SNAPSHOT}.paper.headline": odd, "state.equivocations": [odd],
        "state.current.corrections": [odd, {"payload": odd, "created_at": odd, "signer": odd}]}))
    assert "\x1b" not in text and "clean" not in text
    row = pith.row("show", paper.id)
    assert (row["links"], row["corrections"]) == (odd, 2) and row["integrity"]["advisory"] > 0


def test_a_title_that_has_no_record_still_names_its_paper(pith, paper):
    pith.index(paper)
    row = pith.row("show", "--offline", "--title", paper.title, code=1)
    assert (row["status"], row["arxiv"], row["computed_number"]) == (
        "not_cached", paper.id, paper.full_number)


def test_claims_and_findings_carry_their_date_and_version(pith, paper):
    bundle = make_bundle(
        paper.but(version=2),
        events=[report(paper.but(version=2), day=9, audited_at=None, paper_version=1),
                report(paper.but(version=2), evidence="e2", ref_index=8, paper_version="v2")],
        fields={f"{SNAPSHOT}.claims": {"items": [{"claim_id": "C1", "text": "It works."}]}})
    made = bundle["events"][1]["created_at"]
    text = shown(pith, bundle)
    assert f"machine-extracted, as of {made[:10]}" in text
    assert "no later than 2026-08-09 in v1, not in this version" in text
    assert text.count("not in this version") == 1
    assert "2 critical; 1 found in another version" in pith("resolve", paper.id).out
    assert pith.row("show", paper.id)["snapshot_at"] == made


def test_url_names_the_version_that_the_row_describes(pith, paper):
    pith.load(make_bundle(paper), make_bundle(paper.but(version=2)))
    for alias, version in ((paper.id, 2), (f"{paper.id}v1", 1)):
        url = f"https://arxiv.org/abs/{paper.id}v{version}"
        assert pith.row("resolve", alias)["url"] == url
        assert pith("resolve", "--field", "url", alias).out == f"{url}\n"
        assert re.search(rf"^  url +{re.escape(url)}$", pith("resolve", alias).out, re.M)


@pytest.mark.parametrize("indexed, line", [
    (None, "Ada Example, Zoe Sample (alphabetical)"),
    (("Zoe Sample", "Ada Example"), "Zoe Sample, Ada Example (in arXiv's order)"),
    (("Zoe Sample", "Cy Placeholder"), "Ada Example, Zoe Sample (alphabetical)")])
def test_the_index_orders_the_signed_authors_and_never_replaces_them(pith, paper, indexed, line):
    paper = paper.but(authors=("Zoe Sample", "Ada Example"))
    pith.load(make_bundle(paper))
    if indexed:
        pith.index(paper.but(authors=indexed))
    assert f" {line}\n" in pith("resolve", paper.id).out


def test_link_to_a_citation_is_explained(pith):
    link = "https://pith.science/citations/0b6f8c1e-5d0a-4c57-9d55-3f1f6e0c2a77"
    assert_mentions(pith("resolve", link, code=2).err, link, "citation", "names no paper")
