"""Real documents and real arXiv metadata, under the pinned key alone."""

import email.utils
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

import support
from support import TEST_KEY, answers, assert_mentions, damage, make_bundle, protocol

PUBLISHED = {
    "2301.13062.bundle.json": "bundle", "2505.21661.bundle.json": "bundle",
    "2502.04063.state.json": "record", "2502.04063.record.json": "record"}
BUNDLES = [name for name, level in PUBLISHED.items() if level == "bundle"]


@pytest.fixture(autouse=True)
def pinned_key_alone(pith):
    pith.use(trust_keys=None)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def aliases_of(document):
    record = support.verify(document).record
    return [*protocol.derived_aliases(record).values(), document["pith_number"]]


def number_from(arxiv_id, title, abstract, categories, license, dates):
    """The full number for arXiv's metadata, computed in Python."""
    submitted = f"{email.utils.parsedate_to_datetime(dates[0]):%Y-%m-%dT%H:%M:%SZ}"
    return support.make_paper(
        id=arxiv_id, title=title, abstract=abstract, categories=tuple(categories.split()),
        license=license or "", version=len(dates), submitted_at=submitted).full_number


def numbers_in(path):
    """arXiv id to number for each record of an OAI-PMH answer."""
    return {raw.findtext("{*}id"): number_from(
        *(raw.findtext("{*}" + name) for name in "id title abstract categories license".split()),
        [date.text for date in raw.findall("{*}version/{*}date")])
        for raw in ElementTree.parse(path).findall(".//{*}arXivRaw")}


def test_shipped_record_resolves(pith, data):
    pith("import", data / "2502.04063.record.json", code=0)
    row = pith.row("resolve", "2502.04063", code=0)
    assert (row["pith_number"], row["verified"]) == (
        "pith:2025:S7LOMCDFFAOHA62OLKBMD5VKGG", "record")


def test_copy_under_the_pinned_key_beats_any_other(new_pith, data):
    real = json.loads((data / "2502.04063.record.json").read_text())

    class Copy(support.Paper):
        record = real["canonical_record"]

    copy = make_bundle(Copy(**vars(support.make_paper(
        id="2502.04063", submitted_at="2025-02-06T13:20:29Z", title="Not the title"))))
    for documents in ((real, copy), (copy, real)):
        pith = new_pith().use(trust_keys=TEST_KEY.base64)
        for document in documents:
            pith.load(document)
        assert pith.row("resolve", "2502.04063", code=0)["title"] == real["paper"]["title"]


@pytest.mark.parametrize("name", PUBLISHED)
def test_document_gives_the_published_facts(pith, samples, name):
    path = samples / "registry" / name
    document = json.loads(path.read_text())
    row, wanted = pith.row("verify", path, code=0), support.verify(document).row()
    assert {field: row[field] for field in wanted} == wanted
    assert (row["pith_number"], row["verified"]) == (document["pith_number"], PUBLISHED[name])
    assert ("state reproduced" in pith("verify", path).out) == (name in BUNDLES)
    altered = pith.write("altered.json", damage(document, "pith_number"))
    pith("verify", altered, code=4)


@pytest.mark.parametrize("command", ["verify", "import"])
def test_signed_and_unsigned_records(pith, samples, command):
    for name, code in (("signed", 0), ("unsigned", 4)):
        path = samples / f"registry/{name}-records.jsonl"
        for row, document in zip(pith.rows(command, path, code=code), read_lines(path),
                                 strict=True):
            assert (row["status"] == "ok") == (name == "signed")
            assert_mentions(json.dumps(row), document["canonical_sha256"], document["pith_number"])


@pytest.mark.parametrize("renamed", [False, True])
def test_import_then_every_alias_resolves_offline(pith, samples, renamed):
    paths = sorted((samples / "registry").glob("*.json"))
    if renamed:
        (pith.directory / "saved").mkdir()
        for path in paths:
            shutil.copyfile(path, pith.directory / "saved" / f"{path.stem}.txt")
    pith("import", *(["saved"] if renamed else paths), code=0)
    assert len(pith.cached()) == 3
    for path in paths:
        document = json.loads(path.read_text())
        rows = pith.rows("resolve", "--offline", *aliases_of(document), code=0)
        assert [row["pith_number"] for row in rows] == 7 * [document["pith_number"]]


@pytest.mark.parametrize("name", BUNDLES)
def test_every_alias_resolves_cold(new_pith, new_registry, samples, name):
    data, registry = (samples / "registry" / name).read_bytes(), new_registry()
    bundle = json.loads(data)
    registry.publish(bundle, data)
    for alias in aliases_of(bundle):
        pith = new_pith().use(registry=registry.url, trust_keys=None)
        assert pith.row("resolve", alias, code=0)["pith_number"] == bundle["pith_number"]
    assert pith("show", "--bundle", alias).stdout == data
    assert_mentions(pith("show", alias, code=0).out, "not checked", bundle["canonical_sha256"])


def test_published_numbers_are_computed(pith, samples):
    published = dict(re.findall(r"(\S+)\t(\S+)",
                                (samples / "arxiv/published-numbers.tsv").read_text()))
    assert len(published) == 50
    pith("index", samples / "arxiv/papers.jsonl", code=0)
    assert pith.computed(*published) == list(published.values())


def test_whole_snapshot_sample_is_read(pith, samples):
    path = samples / "arxiv/snapshot-200.jsonl"
    pith("index", path, code=0)
    lines = read_lines(path)
    assert pith.computed(*(line["id"] for line in lines)) == [number_from(
        *(line[name] for name in "id title abstract categories license".split()),
        [version["created"] for version in line["versions"]]) for line in lines]
    dois = [doi for line in lines for doi in (line["doi"] or "").split()]
    assert dois and None not in pith.computed(*dois)


def test_get_record_samples_are_read(pith, registry, arxiv, samples):
    paths = sorted((samples / "arxiv").glob("oai*-getrecord-*.xml"))
    assert len(paths) == 4
    for path in paths:
        [(arxiv_id, number)] = numbers_in(path).items()
        arxiv.script("/oai", answers.body(path.read_bytes(), "text/xml"))
        assert pith.row("resolve", arxiv_id, code=1)["computed_number"] == number


def test_list_records_sample_is_harvested(pith, arxiv, samples):
    path = samples / "arxiv/oai2015-listrecords.xml"
    arxiv.script("/oai", answers.body(path.read_bytes(), "text/xml"),
                 answers.body(support.oai_document("<ListRecords/>"), "text/xml"))
    pith("index", "--harvest", code=0)
    assert arxiv.log[1].query["resumptionToken"] == "726959|1001"
    numbers = numbers_in(path)
    assert pith.computed(*numbers) == list(numbers.values())


def test_error_samples_are_read(pith, registry, arxiv, samples):
    def answer(code):
        return answers.body((samples / f"arxiv/oai2015-error-{code}.xml").read_bytes(), "text/xml")

    arxiv.script("/oai", answer("idDoesNotExist"), answer("noRecordsMatch"))
    assert pith.row("resolve", "0801.2274", code=1)["status"] == "not_found"
    pith("index", "--harvest", "--from", "2026-01-01", code=0)
    arxiv.always("/oai", answer("badResumptionToken"))
    assert_mentions(pith("index", "--harvest", "--retries", 0, code=5).err, "token")
